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
_BANKS, _WORD = 32, 4
#: Beyond the words of a whole cluster's shared memory.
_BANK_SHIFT = 26


def _firsts(ordered: Array) -> Array:
    """Where each row has a value for the first time."""
    flat, first = ordered.ravel(), np.empty(ordered.shape, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=first.ravel()[1:])
    first[:, 0] = ordered[:, 0] >= 0
    return first


def _packed(flags: Array, lanes: int = 32) -> Array:
    return np.packbits(flags, bitorder="little").view(f"<u{lanes // 8}")


def _in_each_warp(flags: Array) -> Array:
    counts: Array = np.bitwise_count(_packed(flags))
    return counts.astype(np.int32)


def sectors(table: Array, width: int) -> tuple[Array, Array]:
    """Those that it touches. At best its distinct bytes would lie together."""
    table = np.sort(table)
    needed = _in_each_warp(_firsts(table)) * width
    return _in_each_warp(_firsts(table >> 5)), needed + (SECTOR - 1) >> 5


def local_sectors(table: Array, width: int) -> tuple[Array, Array]:
    """Local memory is interleaved by words, so a sector holds one word of each of eight lanes."""
    count = _in_each_warp(_firsts(np.sort(table.reshape(-1, 8) >> 2))) * max(width // _WORD, 1)
    return count, count


def _passes(table: Array, width: int, lanes: int, merges: bool = True) -> tuple[Array, Array]:
    """Each phase of so many lanes takes a pass for each word of its busiest bank."""
    size = max(width, _WORD)
    cells = table.reshape(-1, lanes) >> size.bit_length() - 1
    cells |= (cells & _BANKS * _WORD // size - 1) << _BANK_SHIFT
    cells.sort()
    # A bit for each lane, now in order of banks: those that need a pass, and each bank's ends.
    waiting = _packed(_firsts(cells) if merges else cells >= 0, lanes)
    first = _packed(_firsts(cells >> _BANK_SHIFT), lanes)
    last = first >> 1 | 1 << lanes - 1
    used, passes = waiting != 0, np.zeros(len(cells), np.int32)
    while np.count_nonzero(waiting):
        passes += waiting != 0
        waiting &= (waiting | last) - first  # It serves the lowest lane of every bank.
    phases = np.ones(32 // lanes, np.int32)
    return passes.reshape(len(table), -1) @ phases, used.reshape(len(table), -1) @ phases


def _phase(width: int) -> int:
    """As many lanes as move a word for each bank."""
    return max(_BANKS * _WORD // max(width, _WORD), 8)


def shared_stores(table: Array, width: int) -> tuple[Array, Array]:
    return _passes(table, width, _phase(width))


def shared_loads(table: Array, width: int) -> tuple[Array, Array]:
    """Phases are twice as wide where each lane reads what its neighbour, or the next, does."""
    cost, least = _passes(table, width, _phase(width))
    if width > _WORD:
        paired = _agree(table, 1) | _agree(table, 2)
        if paired.any():
            cost[paired], least[paired] = _passes(table[paired], width, 2 * _phase(width))
    return cost, least


def _agree(table: Array, distance: int) -> Array:
    """The warps in which no lane differs from the one whose number differs by this bit."""
    flat, differs = table.ravel(), np.zeros(table.size, np.bool_)
    own, other = flat[:-distance], flat[distance:]
    np.logical_and(own != other, own | other >= 0, out=differs[:-distance])
    lower = 0x55555555 if distance == 1 else 0x33333333
    agree: Array = _packed(differs) & lower == 0
    return agree


def shared_atomics(table: Array, width: int) -> tuple[Array, Array]:
    """Lanes at one address take turns too."""
    return _passes(table, width, _phase(width), merges=False)
