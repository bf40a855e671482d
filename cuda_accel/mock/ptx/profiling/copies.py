"""What `cp.async` costs, which depends on where each lane reads and where it writes.

These rules are as those in `costs`, but each number in their tables holds both addresses.
"""

from __future__ import annotations

import numpy as np

from ..syntax import Array
from .costs import PASS, SECTOR, firsts, in_each_warp, shared_atomics, with_ideal

_SOURCE_BITS, _TARGET_BITS = 36, 18


def joined(sources: Array, targets: Array) -> Array:
    both: Array = (targets & (1 << _TARGET_BITS) - 1) << _SOURCE_BITS
    both |= sources & (1 << _SOURCE_BITS) - 1
    return both


def _apart(table: Array) -> tuple[Array, Array]:
    return table & (1 << _SOURCE_BITS) - 1 | table >> 63, table >> _SOURCE_BITS


def cached_passes(table: Array, width: int) -> tuple[Array, Array]:
    """With `.ca` the bytes come out of the cache, which has the same banks."""
    cost = np.maximum(*(shared_atomics(end % PASS | end >> 63, width)[0] for end in _apart(table)))
    return with_ideal(cost, table, width, PASS)


def _pieces(table: Array) -> tuple[Array, Array]:
    """The lanes in order of target, but for those whose target another has, and their pieces.

    With `.cg` the bytes go straight from a sector of global memory to one of shared memory. Two
    lanes make one piece if they fill the latter from the former.
    """
    table = np.sort(table)
    table[~firsts(table >> _SOURCE_BITS)] = -1
    table.sort()
    pieces = table >= 0
    pieces[:, 1:] &= table[:, 1:] ^ table[:, :-1] != 16 << _SOURCE_BITS | 16
    return table, pieces


def direct_sectors(table: Array, width: int) -> tuple[Array, Array]:
    table, pieces = _pieces(table)
    return with_ideal(in_each_warp(pieces), table, width, SECTOR)


def direct_passes(table: Array, width: int) -> tuple[Array, Array]:
    """A pass moves pieces of one shape from a 128-byte line to another, turned or mirrored."""
    table, pieces = _pieces(table)
    sources, targets = _apart(table)
    whole = np.roll(~pieces, -1, 1)
    whole[:, -1] = False
    shapes = (sources >> 4 & 1) << 2 | (targets >> 4 & 1) << 1 | whole
    lines = (sources >> 7 << _TARGET_BITS | targets >> 7) << 3 | shapes
    counts = []
    for way in (targets >> 5) - (sources >> 5), (targets >> 5) + (sources >> 5):
        keys = np.sort(np.where(pieces, lines << 2 | way & 3, -1))
        starts = firsts(keys >> 2).ravel().nonzero()[0]
        counts.append(np.add.reduceat(firsts(keys).ravel(), starts, dtype=np.intp))
    cost = np.bincount(starts >> 5, np.minimum(*counts), len(table)).astype(np.intp)
    return with_ideal(cost, table, width, PASS)


RULES = (cached_passes, direct_sectors, direct_passes)
