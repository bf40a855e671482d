"""Cuts a strided copy into the tiles of kernels/tiles.cu, which explains the terms."""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from ...core.layout import Shape

#: In units.
LARGEST_TILE = 4096

_DST, _SRC = 0, 1
_THREAD_BITS = 8
#: For each size of unit, the bits of a thread's step.
_STEP_BITS = {1: 4, 2: 4, 4: 4, 8: 3, 16: 2}
_SECTOR, _LONG_ROW, _LONG_RUN_BITS = 32, 1024, 7
_MOST_STEPS, _MOST_AXES = 16, 31
_MOVE, _AXIS, _EDGES = struct.Struct("<qII"), struct.Struct("<qq4I"), struct.Struct("<IIi4x")

#: One bit of one coordinate: the axis, and the bit's position.
_Bit = tuple[int, int]


class Tiling(NamedTuple):
    blocks: int
    #: The kernel's struct.
    packed: bytes
    #: The share of the tiles' places that hold an element.
    filled: float


def tiling(axes: Sequence[tuple[int, Shape]], unit: int) -> Tiling:
    """`axes` has each axis's length and its two strides. They hold at least a tile of units."""
    lengths = [n for n, _ in axes]
    orders = [_fastest_first([steps[side] for _, steps in axes]) for side in (_DST, _SRC)]
    size = _THREAD_BITS + _STEP_BITS[unit]
    widths = _widths(lengths, orders, size, _ragged(axes, orders))

    guards = corner = 0
    places = [0] * len(axes)
    grid: list[bytes] = []
    blocks = 1
    for axis in orders[_DST]:
        side, steps = 1 << widths[axis], axes[axis][1]
        tiles, lacking = -(-lengths[axis] // side), -lengths[axis] % side
        if lacking:
            places[axis] = 1 << guards.bit_length()
            guards |= side * places[axis]
            corner |= (side - 1) * places[axis]
        cut = lacking * places[axis]
        if tiles > 1:
            grid.append(_AXIS.pack(*(step * side for step in steps), tiles, *divider(tiles), cut))
            blocks *= tiles
        else:
            corner -= cut

    bits = [[(axis, bit) for axis in order for bit in range(widths[axis])] for order in orders]
    slots = _slots(bits[_SRC], bits[_DST], unit)
    packed = b"".join(
        _order([(axes[a][1][side] << b, places[a] << b, slots[a, b]) for a, b in bits[side]])
        for side in (_SRC, _DST)
    )
    packed += _EDGES.pack(guards, corner | guards, len(grid))
    packed += b"".join(grid).ljust(_MOST_AXES * _AXIS.size, b"\0")
    return Tiling(blocks, packed, math.prod(lengths) / (blocks << size))


def divider(divisor: int) -> tuple[int, int]:
    """(m, s) for which n // divisor is ((n * m >> 32) + n) >> s, if n is below 2^31."""
    shift = (divisor - 1).bit_length()
    return (((1 << shift) - divisor) << 32) // divisor + 1, shift


def _fastest_first(strides: list[int]) -> list[int]:
    """An axis that repeats elements brings in no new memory, so it comes last."""
    return sorted(range(len(strides)), key=lambda axis: abs(strides[axis]) or math.inf)


def _ragged(axes: Sequence[tuple[int, Shape]], orders: list[list[int]]) -> bool:
    """Whether it is a transposition into long rows that start anywhere within a sector."""
    first, *others = orders[_DST]
    transposes = first != orders[_SRC][0] and axes[first][0] >= _LONG_ROW
    return transposes and any(axes[axis][1][_DST] % _SECTOR for axis in others)


def _widths(lengths: list[int], orders: list[list[int]], size: int, ragged: bool) -> list[int]:
    """Shares out a tile's `size` bits, each time to the side whose runs of memory are shorter.

    Writing part of a sector is slow, so `ragged` rows are written in long runs.
    """
    widths = [0] * len(lengths)

    def run(order: list[int]) -> tuple[int, int]:
        """The elements in a run, and the axis that would lengthen it."""
        elements = 1
        for axis in order:
            if 1 << widths[axis] < lengths[axis]:
                break
            elements *= lengths[axis]
        return elements << widths[axis], axis

    widths[orders[_DST][0]] = _LONG_RUN_BITS * ragged
    for _ in range(size - sum(widths)):
        _, axis = min(map(run, orders), key=lambda found: found[0])
        widths[axis] += 1
    return widths


def _slots(read: list[_Bit], write: list[_Bit], unit: int) -> dict[_Bit, int]:
    """Shared memory is in reading order, swizzled so that writing meets no bank twice either."""
    slots = {bit: unit << position for position, bit in enumerate(read)}
    # The 32 banks are 4 bytes wide. Wider units are served for a part of the warp at a time.
    banks = [slot for slot in slots.values() if 4 <= slot < 128]
    lanes = write[: len(banks)]
    spare = [slot for slot in banks if slot not in map(slots.get, lanes)]
    for bit in lanes:
        if slots[bit] >= 128:
            slots[bit] |= spare.pop()
    return slots


def _order(bits: list[tuple[int, int, int]]) -> bytes:
    """An `Order`, from the `Move` of each bit."""
    steps = [(0, 0, 0)]
    for offset, place, slot in bits[_THREAD_BITS:]:
        steps += [(o + offset, p + place, s ^ slot) for o, p, s in steps]
    moves = b"".join(_MOVE.pack(*move) for move in bits[:_THREAD_BITS] + steps)
    return moves.ljust((_THREAD_BITS + _MOST_STEPS) * _MOVE.size, b"\0")
