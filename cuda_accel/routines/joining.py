"""Buffers put side by side, with others or with themselves."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index, normalize_axis_tuple
from numpy.typing import DTypeLike

from ..core.buffer import GpuBuffer
from ..core.layout import ShapeLike, as_shape
from ..device import Device
from .operands import (
    Buffers,
    Out,
    along,
    as_buffer,
    as_operand,
    device_among,
    on_host,
    result_dtype,
)
from .table import routine
from .views import atleast_3d, expand_dims


@routine
def concatenate(
    arrays: Any, /, axis: int | None = 0, out: GpuBuffer | None = None, *,
    dtype: DTypeLike | None = None, casting: Any = "same_kind",
) -> GpuBuffer:  # fmt: skip
    parts = list(arrays)
    if not parts:
        raise ValueError("need at least one array to join")
    if out is not None and dtype is not None:
        raise TypeError("concatenate takes out or dtype, not both")
    for part in parts:
        if type(part) is not GpuBuffer:
            device = device_among((parts, out), "concatenate")
            parts = [as_operand(device, part, "each of the arrays") for part in parts]
            common = result_dtype(*parts)
            parts = [x if type(x) is GpuBuffer else device.full((), x, common) for x in parts]
            break
    if casting != "same_kind":
        to = out.dtype if out is not None else result_dtype(*parts) if dtype is None else dtype
        parts = [part.astype(to, casting=casting, copy=False) for part in parts]
    return parts[0]._device.tensor.concatenate(parts, axis, out=out, dtype=dtype)


@routine
def stack(
    arrays: Buffers, axis: int = 0, out: Out = None, *, dtype: DTypeLike | None = None,
    casting: Any = "same_kind",
) -> GpuBuffer:  # fmt: skip
    if len(shapes := {a.shape for a in arrays}) > 1:
        raise ValueError(f"stack needs one shape, but the arrays have {sorted(shapes)}")
    parts = [expand_dims(a, axis) for a in arrays]
    return concatenate(parts, axis, out, dtype=dtype, casting=casting)


@routine
def vstack(
    tup: Buffers, *, dtype: DTypeLike | None = None, casting: Any = "same_kind"
) -> GpuBuffer:
    rows = [a if a.ndim > 1 else a.reshape(1, a.size) for a in tup]
    return concatenate(rows, dtype=dtype, casting=casting)


@routine
def hstack(
    tup: Buffers, *, dtype: DTypeLike | None = None, casting: Any = "same_kind"
) -> GpuBuffer:
    parts = [a if a.ndim else a[None] for a in tup]
    return concatenate(parts, int(parts[0].ndim > 1), dtype=dtype, casting=casting)


@routine
def dstack(tup: Buffers) -> GpuBuffer:
    return concatenate([atleast_3d(a) for a in tup], 2)


@routine
def column_stack(tup: Buffers) -> GpuBuffer:
    return concatenate([a if a.ndim > 1 else a.reshape(a.size, 1) for a in tup], 1)


@routine
def block(arrays: Any) -> GpuBuffer:
    leaves: list[tuple[GpuBuffer, int]] = []
    nested = _blocks(device_among((arrays,), "block"), arrays, 0, leaves)
    if len(depths := {depth for _, depth in leaves}) > 1:
        raise ValueError(f"the blocks must all lie equally deep in lists, not at {sorted(depths)}")
    rank = max(*depths, *(leaf.ndim for leaf, _ in leaves))

    def joined(item: Any, axis: int) -> GpuBuffer:
        if isinstance(item, GpuBuffer):
            return item[*[None] * (rank - item.ndim), ...]
        return concatenate([joined(each, axis + 1) for each in item], axis)

    return joined(nested, -depths.pop()) if isinstance(nested, list) else nested.copy()


def _blocks(device: Device, item: Any, depth: int, leaves: list[tuple[GpuBuffer, int]]) -> Any:
    if isinstance(item, tuple):
        raise TypeError("blocks are arranged by lists, not by tuples")
    if not isinstance(item, list):
        leaves.append((leaf := as_buffer(device, item, "a block"), depth))
        return leaf
    if not item:
        raise ValueError("a list of blocks cannot be empty")
    return [_blocks(device, each, depth + 1, leaves) for each in item]


@routine
def append(arr: GpuBuffer, values: GpuBuffer, axis: int | None = None) -> GpuBuffer:
    return concatenate((arr, values), axis)


@routine
def tile(A: GpuBuffer, reps: ShapeLike) -> GpuBuffer:
    counts = as_shape(on_host(reps))
    if min(counts, default=0) < 0:
        raise ValueError(f"negative dimensions are not allowed: {counts}")
    rank = max(len(counts), A.ndim)
    counts, shape = ((1,) * (rank - len(each)) + each for each in (counts, A.shape))
    pairs = list(zip(counts, shape, strict=True))
    spaced = A.reshape([n for length in shape for n in (1, length)])
    tiles = spaced.broadcast_to([n for pair in pairs for n in pair])
    return tiles.copy().reshape([count * length for count, length in pairs])


@routine
def repeat(a: GpuBuffer, repeats: Any, axis: int | None = None) -> GpuBuffer:
    return a.device.tensor.repeat(a, repeats, axis)


@routine
def resize(a: GpuBuffer, new_shape: ShapeLike) -> GpuBuffer:
    if min(shape := as_shape(new_shape), default=0) < 0:
        raise ValueError(f"negative dimensions are not allowed: {shape}")
    if not a.size:
        return a.device.zeros(shape, a.dtype)
    size = math.prod(shape)
    return tile(a.reshape(-1)[:size], -(-size // a.size))[:size].reshape(shape)


@routine
def roll(a: GpuBuffer, shift: Any, axis: int | Sequence[int] | None = None) -> GpuBuffer:
    if axis is None:
        return roll(a.reshape(-1), shift, 0).reshape(a.shape)
    if type(shift) is type(axis) is int:
        shifts = {normalize_axis_index(axis, a.ndim): shift}
    else:
        shifts = dict.fromkeys(axes := normalize_axis_tuple(axis, a.ndim, "axis", True), 0)
        for amount, each in np.broadcast(on_host(shift), axes):
            shifts[each] += int(amount)
    for each, amount in shifts.items():
        cut = -amount % (a.shape[each] or 1)
        a = concatenate((along(a, each, slice(cut, None)), along(a, each, slice(cut))), each)
    return a if shifts else a.copy()
