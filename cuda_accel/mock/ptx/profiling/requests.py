"""Gathers accesses, so that a rule works on many warps at once however few each access has."""

from __future__ import annotations

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from ..syntax import Array
from . import copies
from .costs import SECTOR, Rule
from .warps import Slots, shifts_of_rows

#: So many warps are worth a rule's fixed cost, and stay in the processor's cache.
_WARPS = 512
_MANY_LANES, _PATTERNS = 2048, 24
#: An address that is about to fault may be anything.
_FAR = 1 << 62
_ALONE = Slots(np.zeros(1, np.intp))


class _Request(NamedTuple):
    slots: Slots
    addresses: Array
    #: How many blocks made it, and where its cost and its ideal are summed.
    times: int
    sums: tuple[list[int], ...]


class Requests:
    def __init__(self) -> None:
        self._waiting: dict[tuple[Rule, int], list[_Request]] = defaultdict(list)
        self._warps = 0
        #: Addresses less their first, and their costs. The last is the one used last.
        self._known: dict[object, tuple[Array | None, list[int]]] = {}
        #: Which of those costs may still wait for a part.
        self._unsettled: set[int] = set()

    def add(
        self, rule: Rule, width: int, slots: Slots, bases: Array, offset: int, sums: list[int]
    ) -> None:
        """`sums` will have the costs by the next `flush`."""
        if rule in copies.RULES:
            return self._append(rule, width, _Request(slots, bases, 1, (sums,)))
        if len(bases) <= _MANY_LANES:
            return self._queue(rule, width, slots, bases, offset, sums)
        # Loops and batches repeat a pattern, which is far cheaper to recognise than to count.
        first, step = bases.item(0), len(bases) // 7
        start = first + offset & SECTOR - 1
        key = rule, width, slots, start, *(bases[1::step] - first).tolist()
        # One that is seen for the first time may well be random, and is not worth keeping.
        pattern = bases - first if key in self._known else None
        known, costs = self._known.pop(key, (None, [0, 0]))
        if known is None or np.count_nonzero(known != pattern):
            costs = [0, 0]
            self._queue(rule, width, slots, bases, offset, sums, costs)
            self._unsettled.add(id(costs))
        else:
            if id(costs) in self._unsettled:
                self.flush()
            sums[0] += costs[0]
            sums[1] += costs[1]
            pattern = known
        self._known[key] = pattern, costs
        if len(self._known) > _PATTERNS:
            del self._known[next(iter(self._known))]

    def _queue(
        self, rule: Rule, width: int, slots: Slots, bases: Array, offset: int, *sums: list[int]
    ) -> None:
        starts = [slots.blocks]
        if len(bases) == 1:
            slots, bases = slots.first, bases.repeat(len(slots.first.numbers))
        elif slots.warps == len(bases):
            # A lane alone in its warp costs the same wherever it goes.
            slots, bases, starts = _ALONE, bases[:1], [len(bases)]
        elif slots.blocks > 1:
            # Blocks mostly repeat one pattern, and then differ only in their start in a sector.
            if (shifts := shifts_of_rows(bases, slots.blocks)) is None:
                starts = [1]
            else:
                slots, bases = slots.first, bases[: len(slots.first.numbers)]
                starts = np.bincount(shifts & SECTOR - 1).tolist()
        offset -= bases.item(0) + offset & -SECTOR
        for shift, times in enumerate(starts):
            if times:
                addresses = bases + max(min(offset + shift, _FAR), -_FAR)
                self._append(rule, width, _Request(slots, addresses, times, sums))

    def _append(self, rule: Rule, width: int, request: _Request) -> None:
        self._waiting[rule, width].append(request)
        self._warps += request.slots.warps
        if self._warps >= _WARPS:
            self.flush()

    def flush(self) -> None:
        for (rule, width), requests in self._waiting.items():
            starts = np.cumsum([0, *(each.slots.warps for each in requests[:-1])])
            table = _table(requests, movable=rule not in copies.RULES)
            costs = (np.add.reduceat(each, starts).tolist() for each in rule(table, width))
            for request, cost, least in zip(requests, *costs, strict=True):
                for sums in request.sums:
                    sums[0] += cost * request.times
                    sums[1] += least * request.times
        self._waiting.clear()
        self._unsettled.clear()
        self._warps = 0


def _table(requests: list[_Request], movable: bool) -> Array:
    parts = [each.addresses for each in requests]
    addresses = parts[0] if len(parts) == 1 else np.concatenate(parts)
    if movable:
        addresses -= addresses.item(addresses.argmin()) & -SECTOR
        if addresses.view(np.uint64).max() < 1 << 31:
            addresses = addresses.astype(np.int32)
    if len(addresses) == 32 * sum(each.slots.warps for each in requests):
        return addresses.reshape(-1, 32)
    active = np.concatenate([each.slots.active for each in requests])
    table = np.full(len(active), -1, addresses.dtype)
    table[active] = addresses
    return table.reshape(-1, 32)
