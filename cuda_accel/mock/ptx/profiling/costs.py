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


def _firsts(ordered: Array) -> Array:
    """Where each row has a value for the first time."""
    flat, first = ordered.ravel(), np.empty(ordered.shape, np.bool_)
    np.not_equal(flat[1:], flat[:-1], out=first.ravel()[1:])
    first[:, 0] = ordered[:, 0] >= 0
    return first


def _in_each_warp(flags: Array) -> Array:
    counts: Array = np.bitwise_count(np.packbits(flags).view(np.uint32))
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
    cells, columns = table.reshape(-1, lanes) >> size.bit_length() - 1, _BANKS * _WORD // size
    if merges:
        cells = np.sort(cells)
    counted = _firsts(cells) if merges else cells >= 0
    # Rows of a power of two would all meet in the processor's cache.
    pitch = len(cells) | 16
    keys = np.where(counted, cells & columns - 1, columns) * pitch
    keys += np.arange(len(cells), dtype=keys.dtype)[:, None]
    loads = np.bincount(keys.ravel(), minlength=columns * pitch)[: columns * pitch]
    most = loads.reshape(columns, pitch)[:, : len(cells)].max(0).reshape(len(table), -1)
    return most.sum(1), np.count_nonzero(most, 1)


def _phase(width: int) -> int:
    """As many lanes as move a word for each bank."""
    return _BANKS * _WORD // max(width, _WORD)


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
    other = table[:, np.arange(32) ^ distance]
    agree: Array = _in_each_warp((table != other) & (table | other >= 0)) == 0
    return agree


def shared_atomics(table: Array, width: int) -> tuple[Array, Array]:
    """Lanes at one address take turns too."""
    return _passes(table, width, _phase(width), merges=False)
