"""How the lanes of a group fall into warps."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from ..syntax import Array

if TYPE_CHECKING:
    from ..lanes import Group

#: What is worked out for so many lanes is remembered, since loops and blocks repeat it.
_FEW_LANES = 1024
_MOST_RECENT = 24


def _distinct(ordered: Array) -> int:
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def shifts_of_rows(values: Array, rows: int) -> Array | None:
    """If each of so many equal parts is the first plus a number, those numbers."""
    table = values.reshape(rows, -1)
    shifts: Array = table[:, 0] - values[0]
    last = table[-1] - shifts[-1]
    if np.count_nonzero(last != table[0]) or np.count_nonzero(table - shifts[:, None] != table[0]):
        return None
    return shifts


class Slots:
    """Lanes, numbered as if every block were padded to whole warps.

    They are the same threads of each of `blocks` blocks, and `first` holds the first block's.
    """

    def __init__(self, numbers: Array, per_block: int = 0) -> None:
        self.numbers, self.first, self.blocks = numbers, self, 1
        if per_block:
            count = int(numbers.searchsorted((numbers[0] // per_block + 1) * per_block))
            blocks, rest = divmod(len(numbers), count)
            shifts = None if rest else shifts_of_rows(numbers, blocks)
            if shifts is not None and not np.count_nonzero(
                shifts // per_block * per_block - shifts
            ):
                self.first, self.blocks = _few(numbers[:count]), blocks
        self.warps: int = _distinct(numbers >> 5) if self.blocks == 1 else self.first.warps * blocks

    @functools.cached_property
    def octets(self) -> int:
        """How many runs of eight lanes have any of these. Each shares a sector of local memory."""
        return _distinct(self.first.numbers >> 3) * self.blocks

    @functools.cached_property
    def active(self) -> Array:
        """32 flags for each warp that has any of these."""
        if len(self.numbers) == 32 * self.warps:
            return np.ones(len(self.numbers), np.bool_)
        numbers = self.numbers - (self.numbers.item(0) & -32)
        flags = np.zeros((numbers.item(-1) | 31) + 1, np.bool_)
        flags[numbers] = True
        used: Array = flags.reshape(-1, 32)[np.packbits(flags).view(np.uint32) != 0]
        return used.ravel()

    def divergent(self, ways: Array) -> int:
        """How many warps have lanes that differ in `ways`."""
        after = (ways[1:] != ways[:-1]).nonzero()[0]
        warps = self.numbers.take(after) >> 5
        warps = warps[warps == self.numbers.take(after + 1) >> 5]
        return _distinct(warps) if len(warps) else 0


@functools.lru_cache(maxsize=256)
def _from_bytes(numbers: bytes) -> Slots:
    return Slots(np.frombuffer(numbers, np.intp))


def _few(numbers: Array) -> Slots:
    return _from_bytes(numbers.tobytes())


class RecentSlots:
    """Those of one launch, whose batches and loops mostly part into the same groups again."""

    def __init__(self) -> None:
        self._known: dict[tuple[int, int, int], tuple[Array, Slots]] = {}

    def slots_of(self, group: Group) -> Slots:
        lanes, threads = group.lanes, group.batch.grid.threads
        key = first, last, size = lanes.item(0), lanes.item(-1), group.size
        known = self._known.get(key)
        if known and (last - first + 1 == size or not np.count_nonzero(known[0] != lanes)):
            return known[1]
        numbers = group.batch.slot_of.take(lanes) if threads % 32 else lanes
        if size <= _FEW_LANES:
            return _few(numbers)
        if len(self._known) >= _MOST_RECENT:
            self._known.clear()
        slots = Slots(numbers, threads + -threads % 32)
        self._known[key] = lanes, slots
        return slots
