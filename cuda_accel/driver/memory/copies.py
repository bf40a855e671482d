"""Copies, fills and conversions within a device. Any actor can run them, on its own stream."""

from __future__ import annotations

import functools
import itertools
import math
import struct
from typing import Any, NamedTuple

from ...core.dtypes import DType
from ...core.layout import Layout, Shape, coalesce, memory_order
from ...core.symbols import assume, opaque, value_of
from ..session import Session
from ..session.actor import Actor
from ..session.launcher import flat_geometry
from ..session.replay import Launch
from ..session.shipped import shipped_kernel
from .tiling import LARGEST_TILE, tiling

#: The dtypes that `convert` knows, in the order of kernels/layout.cu.
CONVERTIBLE = (
    "bool", "int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64", "float16",
    "bfloat16", "float32", "float64", "complex64", "complex128", "float8_e4m3fn", "float8_e5m2",
)  # fmt: skip
FILL_SIZES = (1, 2, 4, 8, 16)

#: Each axis's length, and its stride in the destination and the source.
Axes = list[tuple[int, Shape]]

_RANK = 8
_WALK = struct.Struct(f"<qi4x{3 * _RANK}q")
_THREADS = 256
_MOST_BLOCKS = 1 << 20
# A smaller copy takes no longer than its launch, and emptier tiles cost more than they save.
_FEWEST_TILED = 1 << 16
_LEAST_FILLED = 0.1
_FEWEST_REORDERED = 1 << 22


class MemoryActor(Actor):
    name = "memory"
    follows = True


def walk(dst: Layout, src_strides: Shape, item_axis: bool = False) -> Axes:
    """The axes in the order that writes `dst` sequentially, perhaps with an item's bytes last."""
    order = memory_order(dst)
    columns = [tuple(column[a] for a in order) for column in (dst.shape, dst.strides, src_strides)]
    if item_axis:
        columns = [(*c, last) for c, last in zip(columns, (dst.dtype.itemsize, 1, 1), strict=True)]
    return coalesce(*columns)


class Move(NamedTuple):
    """A launch of one of the shipped kernels, which take the destination and any source first."""

    file: str
    name: str
    geometry: bytes
    #: To add to each address.
    offsets: tuple[int, ...]
    #: The other parameters.
    rest: tuple[bytes, ...]


def copy(actor: Actor, dst: int, src: int, axes: Axes) -> None:
    """`axes` walks bytes."""
    if is_dense(axes):
        copy_bytes(actor, axes[0][0] if axes else 1, (dst, src))
    else:
        _perform(actor, plan_copy(tuple(axes), math.gcd(16, dst, src))[1], (dst, src))


def is_dense(axes: Axes) -> bool:
    return not axes or (len(axes) == 1 and axes[0][1] == (1, 1))


def copy_bytes(actor: Actor, nbytes: int, ends: tuple[int, ...]) -> None:
    if status := actor.cu.unchecked("cuMemcpyDtoDAsync_v2")(*ends, nbytes, actor.stream):
        raise actor.cu.error("cuMemcpyDtoDAsync_v2", status)


@functools.lru_cache(maxsize=1024)
def plan_copy(axes: tuple[tuple[int, Shape], ...], alignment: int) -> tuple[int, tuple[Move, ...]]:
    """The widest unit that the copy can move, and its launches, which use tiles if those pay."""
    units = list(axes)
    run = units.pop()[0] if units[-1][1] == (1, 1) else 1
    unit = math.gcd(alignment, run, *(step for _, steps in units for step in steps))
    if run > unit:
        units.append((run // unit, (unit, unit)))
    count, deep = math.prod(n for n, _ in units), len(units) > _RANK
    if count >= (LARGEST_TILE if deep else _FEWEST_TILED):
        tiles = tiling(units, unit)
        if deep or tiles.filled >= _LEAST_FILLED:
            geometry = flat_geometry(tiles.blocks, _THREADS)
            return unit, (Move("tiles", f"tiles_{unit}", geometry, (0, 0), (tiles.packed,)),)
    return unit, _moves(f"copy_{unit}", units, 2)


def scatters(axes: Axes) -> bool:
    """Whether `convert` would be so slow on this walk that it pays to `copy` into order first."""
    reads = [abs(source) for _, (_, source) in axes if source]
    across = bool(reads) and reads[-1] > min(reads)
    return len(axes) > _RANK or (across and math.prod(n for n, _ in axes) >= _FEWEST_REORDERED)


def convert(actor: Actor, dst: int, src: int, axes: Axes, to_dtype: DType, dtype: DType) -> None:
    _perform(actor, plan_conversion(tuple(axes), to_dtype, dtype), (dst, src))


@functools.lru_cache(maxsize=1024)
def plan_conversion(axes: tuple[tuple[int, Shape], ...], *dtypes: DType) -> tuple[Move, ...]:
    codes = [struct.pack("<i", CONVERTIBLE.index(each.name)) for each in dtypes]
    return _moves("convert", list(axes), 2, *codes)


def fill(actor: Actor, dst: int, axes: Axes, item: bytes) -> None:
    """The item's size is one of `FILL_SIZES`, and `dst` is aligned to it."""
    _perform(actor, plan_fill(axes, item), (dst,))


def plan_fill(axes: Axes, item: bytes) -> tuple[Move, ...]:
    value = item.ljust(16, b"\0")
    return _moves(f"fill_{len(item)}", axes, 1, value[:8], value[8:])


def memset(actor: Actor, dst: int, nbytes: int, pattern: bytes) -> None:
    """The pattern has 1, 2 or 4 bytes."""
    set_bytes(actor, plan_memset(nbytes, pattern), (dst,))


def plan_memset(nbytes: int, pattern: bytes) -> tuple[str, int, int]:
    width = len(pattern)
    return f"cuMemsetD{8 * width}Async", int.from_bytes(pattern, "little"), nbytes // width


def set_bytes(actor: Actor, plan: tuple[str, int, int], ends: tuple[int, ...]) -> None:
    if status := actor.cu.unchecked(plan[0])(ends[0], plan[1], plan[2], actor.stream):
        raise actor.cu.error(plan[0], status)


def _moves(name: str, axes: Axes, ends: int, *more: bytes) -> tuple[Move, ...]:
    """One, unless there are too many axes for a `Walk`."""
    outer, inner = axes[:-_RANK], axes[-_RANK:] or [(1, (0, 0))]
    columns = zip(*((n, *steps) for n, steps in inner), strict=True)
    padded = [value for column in columns for value in (*column, *[0] * (_RANK - len(inner)))]
    count = math.prod(n for n, _ in inner)
    rest = _WALK.pack(count, len(inner), *padded), *more
    geometry, moves = flat_geometry(min(-(-count // _THREADS), _MOST_BLOCKS), _THREADS), []
    for index in itertools.product(*(range(n) for n, _ in outer)):
        offsets = tuple(
            sum(i * steps[side] for i, (_, steps) in zip(index, outer, strict=True))
            for side in range(ends)
        )
        moves.append(Move("layout", name, geometry, offsets, rest))
    return tuple(moves)


def _perform(actor: Actor, moves: tuple[Move, ...], ends: tuple[int, ...]) -> None:
    for file, name, geometry, offsets, rest in moves:
        addresses = [(at + by).to_bytes(8, "little") for at, by in zip(ends, offsets, strict=True)]
        parameters, function = (*addresses, *rest), shipped_kernel(actor, file, name)
        sizes = tuple(map(len, parameters))
        actor.launcher.launch(function, actor.stream, geometry, sizes, b"".join(parameters))


def as_launch(session: Session, moves: tuple[Move, ...]) -> Launch | None:
    """For a replay, if it is one launch of a kernel that has been loaded."""
    (file, name, geometry, offsets, rest), *more = moves
    if more or (file, name) not in session.kept:
        return None
    head, sizes = f"<{len(offsets)}Q", (8,) * len(offsets) + tuple(map(len, rest))
    return Launch(session.kept[file, name], None, geometry, head, b"".join(rest), sizes)


def measure_copy(alignment: int, key: tuple[Any, ...]) -> tuple[Any, ...]:
    """For `Replays.remember`, of a copy or a conversion between two layouts of one shape."""
    dst, src = key[:2]
    assume(dst.shape == src.shape and dst.size > 0)
    axes = walk(dst, src.strides, dst.dtype == src.dtype)
    if dst.dtype != src.dtype:
        assume(not scatters(axes))
        kernel, *sized = _one_launch(tuple(axes), 0, dst.dtype, src.dtype)
    elif is_dense(axes):
        return dst, axes[0][0] if axes else 1
    else:
        kernel, *sized = _one_launch(tuple(axes), alignment)
    assume(kernel == value_of(kernel))
    return dst, *sized


@opaque
def _one_launch(axes: Any, alignment: int, *dtypes: DType) -> tuple[str, bytes, bytes]:
    first, *more = plan_conversion(axes, *dtypes) if dtypes else plan_copy(axes, alignment)[1]
    return "" if more else first.name, first.geometry, b"".join(first.rest)


def measure_memset(pattern: bytes, key: tuple[Any, ...]) -> tuple[Any, ...]:
    """The same, of a `memset`."""
    assume(key[0].size > 0)
    return key[0], plan_memset(key[0].nbytes, pattern)
