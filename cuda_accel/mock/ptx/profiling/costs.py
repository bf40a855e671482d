"""What an access costs a warp, by the rules that Nsight Compute shows on an H100.

A rule takes a table of addresses, with a row for each warp and -1 for lanes that take no part, and
the bytes that each lane moves. It gives each warp's cost, and the least that that could be. No
cost changes when all of a warp's addresses move by whole sectors.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..syntax import Array

Rule = Callable[[Array, int], tuple[Array, Array]]

SECTOR = 32
#: The bytes of a bank's word, and of all 32 banks.
_WORD, PASS = 4, 128
#: Beyond the words of a whole cluster's shared memory.
_BANK_SHIFT = 26


def firsts(ordered: Array) -> Array:
    """Where each row has a value for the first time."""
    flat, first = ordered.ravel(), np.empty(ordered.shape, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=first.ravel()[1:])
    first[:, 0] = ordered[:, 0] >= 0
    return first


def _packed(flags: Array, lanes: int = 32) -> Array:
    return np.packbits(flags, bitorder="little").view(f"<u{lanes // 8}")


def in_each_warp(flags: Array) -> Array:
    counts: Array = np.bitwise_count(_packed(flags))
    return counts.astype(np.int32)


def with_ideal(cost: Array, table: Array, width: int, unit: int) -> tuple[Array, Array]:
    """At best the lanes' bytes would fill whole units. Those at one address may beat that."""
    return cost, np.minimum(cost, (in_each_warp(table >= 0) * width + (unit - 1)) // unit)


def sectors(table: Array, width: int) -> tuple[Array, Array]:
    touched = table >> 5
    touched.sort()
    return with_ideal(in_each_warp(firsts(touched)), table, width, SECTOR)


def local_sectors(table: Array, width: int) -> tuple[Array, Array]:
    """Local memory is interleaved by words, so a sector holds one word of each of eight lanes."""
    count = in_each_warp(firsts(np.sort(table.reshape(-1, 8) >> 2))) * max(width // _WORD, 1)
    return count, count


def _passes(table: Array, width: int, lanes: int, merges: bool = True) -> Array:
    """Each phase of so many lanes takes a pass for each word of its busiest bank."""
    size = max(width, _WORD)
    cells = table.reshape(-1, lanes) >> size.bit_length() - 1
    cells |= (cells & PASS // size - 1) << _BANK_SHIFT
    cells.sort()
    # A bit for each lane, now in order of banks: those that need a pass, and each bank's ends.
    waiting = _packed(firsts(cells) if merges else cells >= 0, lanes)
    first = _packed(firsts(cells >> _BANK_SHIFT), lanes)
    last = first >> 1 | 1 << lanes - 1
    passes = np.zeros(len(cells), np.int32)
    while np.count_nonzero(waiting):
        passes += waiting != 0
        waiting &= (waiting | last) - first  # It serves the lowest lane of every bank.
    return passes


def _summed(values: Array, rows: int) -> Array:
    table = values.reshape(rows, -1)
    sums: Array = table @ np.ones(table.shape[1], np.int32)  # `sum` is slow on short rows.
    return sums


def _phase(width: int) -> int:
    """As many lanes as move a word for each bank."""
    return max(PASS // max(width, _WORD), 8)


def shared_stores(table: Array, width: int) -> tuple[Array, Array]:
    cost = _summed(_passes(table, width, _phase(width)), len(table))
    return with_ideal(cost, table, width, PASS)


def shared_atomics(table: Array, width: int) -> tuple[Array, Array]:
    """Lanes at one address take turns too."""
    cost = _summed(_passes(table, width, _phase(width), merges=False), len(table))
    return with_ideal(cost, table, width, PASS)


def shared_loads(table: Array, width: int) -> tuple[Array, Array]:
    """Two phases take one pass if that has no conflict, and their lanes read in pairs."""
    if width <= _WORD:
        return shared_stores(table, width)
    lanes = 2 * _phase(width)
    both = table.reshape(-1, lanes)
    cost = _summed(_passes(table, width, lanes // 2), len(both))
    if len(paired := (_agree(both, 1) | _agree(both, 2)).nonzero()[0]):
        cost[paired[_passes(both[paired], width, lanes) == 1]] = 1
    cost = _summed(cost, len(table))
    # So do up to 16 lanes at one address.
    few = ((cost == 2) & (in_each_warp(table >= 0) <= 16)).nonzero()[0]
    cost[few[in_each_warp(firsts(np.sort(table[few]))) == 1]] = 1
    return with_ideal(cost, table, width, PASS)


def _agree(table: Array, distance: int) -> Array:
    """The rows in which no lane differs from the one whose number differs by this bit."""
    flat, differs = table.ravel(), np.zeros(table.size, np.bool_)
    own, other = flat[:-distance], flat[distance:]
    np.logical_and(own != other, own | other >= 0, out=differs[:-distance])
    lower = (0x55555555 if distance == 1 else 0x33333333) >> 32 - table.shape[1]
    agree: Array = _packed(differs, table.shape[1]) & lower == 0
    return agree
