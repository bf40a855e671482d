"""What one access by some warps costs, by the rules that Nsight Compute shows on an H100.

Each rule takes the lanes' slots, which rise, their addresses, and the bytes that each moves.
"""

from __future__ import annotations

import functools
from collections.abc import Callable

import numpy as np

from ..syntax import Array
from .warps import FEW_LANES, Slots, distinct, first_of_equal_rows

#: The cost, and the least that it could be.
Cost = tuple[int, int]
Rule = Callable[[Array, Array, int], Cost]

_SECTOR, _BANKS = 32, 32


def cost_of(rule: Rule, slots: Slots, addresses: Array, width: int) -> Cost:
    """No rule's result changes when all of a warp's addresses move by whole sectors."""
    period, times = _SECTOR if rule in _GLOBAL_RULES else max(width, 4), 1
    if slots.blocks > 1:
        first = addresses
        if len(addresses) > 1:
            first = first_of_equal_rows(addresses, slots.blocks, period)  # type: ignore[assignment]
        if first is not None:
            slots, addresses, times = slots.first, first, slots.blocks
    addresses = addresses - (addresses.item(0) & -period)
    if len(slots.numbers) > FEW_LANES:
        return rule(slots.numbers, np.broadcast_to(addresses, slots.numbers.shape), width)
    cost, least = _remembered(rule, slots, addresses.tobytes(), width)
    return cost * times, least * times


@functools.lru_cache(maxsize=256)
def _remembered(rule: Rule, slots: Slots, addresses: bytes, width: int) -> Cost:
    values = np.frombuffer(addresses, np.int64)
    return rule(slots.numbers, np.broadcast_to(values, slots.numbers.shape), width)


def _pairs(owners: Array, values: Array) -> tuple[Array, int]:
    """The distinct pairs in order, each as one number, and how many low bits hold the value.

    Values keep their remainders by 32.
    """
    low = values.item(values.argmin()) & -32
    bits = min(max((values.item(values.argmax()) - low).bit_length(), 5), 44)
    kind: type[np.signedinteger] = np.int32 if bits + owners.item(-1).bit_length() < 32 else np.int64
    keys: Array = owners.astype(kind) << bits
    keys |= (values - low).astype(kind) & (1 << bits) - 1
    if np.count_nonzero(keys[1:] <= keys[:-1]):
        keys.sort()
        keys = keys[np.concatenate(([True], keys[1:] != keys[:-1]))]
    return keys, bits


def _units(counts: Array, per_unit: int) -> int:
    return int(((counts + (per_unit - 1)) // per_unit).sum())


def sectors(slots: Array, addresses: Array, width: int) -> Cost:
    """Those that each warp touches. At best its distinct bytes would lie together."""
    shift = width.bit_length() - 1
    keys, bits = _pairs(slots >> 5, addresses >> shift)
    return distinct(keys >> 5 - shift), _units(np.bincount(keys >> bits), _SECTOR // width)


def local_sectors(slots: Array, addresses: Array, width: int) -> Cost:
    """Local memory is interleaved by words, so a sector holds one word of each of eight lanes."""
    count = len(_pairs(slots >> 3, addresses >> 2)[0]) * max(width // 4, 1)
    return count, count


def _passes(phases: Array, addresses: Array, width: int) -> Cost:
    """A phase takes a pass for each distinct word of its busiest bank."""
    size = max(width, 4)
    keys, bits = _pairs(phases, addresses >> size.bit_length() - 1)
    columns = _BANKS * 4 // size
    return _busiest(keys >> bits, keys & columns - 1, columns)


def _busiest(phases: Array, banks: Array, columns: int) -> Cost:
    if phases.item(-1) * columns > 8 * len(phases):
        phases = np.concatenate(([0], np.cumsum(phases[1:] != phases[:-1])))
    count = phases.item(-1) + 1
    most = np.bincount(banks * count + phases, minlength=count * columns).reshape(-1, count).max(0)
    return int(most.sum()), int(np.count_nonzero(most))


def _phase_bits(width: int) -> int:
    """A phase has as many lanes as move 128 bytes."""
    return 8 - max(width, 4).bit_length()


def shared_stores(slots: Array, addresses: Array, width: int) -> Cost:
    return _passes(slots >> _phase_bits(width), addresses, width)


def shared_loads(slots: Array, addresses: Array, width: int) -> Cost:
    """Phases are twice as wide where each lane reads what its neighbour, or the next, does."""
    if width <= 4:
        return _passes(slots >> 5, addresses, width)
    warps = slots >> 5
    paired = np.zeros(warps.item(-1) + 1, np.bool_)
    for partner in (1, 2):
        other = np.minimum(slots.searchsorted(slots ^ partner), len(slots) - 1)
        differs = (slots.take(other) == slots ^ partner) & (addresses.take(other) != addresses)
        paired |= np.bincount(warps[differs], minlength=len(paired)) == 0
    phases = slots >> _phase_bits(width)
    return _passes(phases & ~paired.take(warps).astype(np.int64), addresses, width)


def shared_atomics(slots: Array, addresses: Array, width: int) -> Cost:
    """Lanes at one address take turns too."""
    columns = _BANKS * 4 // max(width, 4)
    banks = addresses // max(width, 4) & columns - 1
    return _busiest(slots >> _phase_bits(width), banks, columns)


_GLOBAL_RULES = (sectors,)
