"""Elements chosen, or set, by indices and conditions."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core.buffer import GpuBuffer
from ..core.layout import ShapeLike, as_shape, c_strides
from .joining import resize, stack
from .operands import (
    INT64,
    Buffers,
    Operand,
    Out,
    Target,
    as_buffer,
    as_column,
    as_operand,
    delivered,
    indices_on,
    need_rank,
    one_of,
    result_dtype,
)
from .ranges import iota
from .table import routine
from .views import broadcast_arrays, moveaxis


def _recordable(a: GpuBuffer, mode: str) -> str | None:
    """A recording cannot wait, so there a bad index raises by the next wait."""
    return None if mode == "raise" and a.device._port.recording() else mode


@routine
def take(
    a: GpuBuffer, indices: Any, axis: int | None = None, out: Out = None, mode: str = "raise"
) -> GpuBuffer:
    one_of(mode, "mode", "raise", "wrap", "clip")
    return a.device.tensor.take(a, indices, axis, mode=_recordable(a, mode), out=out)


@routine
def take_along_axis(arr: GpuBuffer, indices: Any, axis: int | None = -1) -> GpuBuffer:
    return arr.device.tensor.take_along_axis(arr, indices, axis, mode=_recordable(arr, "raise"))


def _in_range(indices: GpuBuffer, length: int, mode: str) -> GpuBuffer:
    """For "raise" they are left to the caller's check."""
    one_of(mode, "mode", "raise", "wrap", "clip")
    indices = indices.astype(INT64, casting="same_kind", copy=False)
    if mode == "raise":
        return indices
    return indices % length if mode == "wrap" else indices.clip(0, length - 1)


def _set_flat(a: GpuBuffer, key: GpuBuffer, values: GpuBuffer) -> None:
    flat = a.reshape(-1)
    flat[key] = values
    if flat._allocation is not a._allocation:
        a[...] = flat.reshape(a.shape)


@routine
def put(a: Target, ind: Any, v: GpuBuffer, mode: str = "raise") -> None:
    places = _in_range(indices_on(a.device, ind).reshape(-1), a.size, mode)
    if v.size:
        _set_flat(a, places, resize(v, places.size))


@routine
def put_along_axis(arr: Target, indices: Any, values: Operand, axis: int | None) -> None:
    indices = indices_on(arr.device, indices)
    need_rank(indices, "indices", 1 if axis is None else arr.ndim)
    if indices.dtype.kind not in "iu":
        raise IndexError(f"indices must be integers, not {indices.dtype}")
    if axis is None:
        return _set_flat(arr, indices, values)
    key = [as_column(iota(arr.device, n), each, arr.ndim) for each, n in enumerate(arr.shape)]
    key[normalize_axis_index(axis, arr.ndim)] = indices
    arr[tuple(key)] = values


def _mask_for(a: GpuBuffer, mask: GpuBuffer) -> GpuBuffer:
    if mask.size != a.size:
        raise ValueError(f"the mask has {mask.size} elements, but the buffer has {a.size}")
    return mask.reshape(a.shape).astype(bool, copy=False)


@routine
def putmask(a: Target, /, mask: GpuBuffer, values: GpuBuffer) -> None:
    mask = _mask_for(a, mask)
    if values.size:
        values = values.reshape(()) if values.size == 1 else resize(values, a.shape)
        a.device.tensor.where(mask, values.astype(a.dtype, copy=False), a, out=a)


@routine
def place(arr: Target, mask: GpuBuffer, vals: GpuBuffer) -> None:
    places = flatnonzero(_mask_for(arr, mask))
    if places.size and not vals.size:
        raise ValueError("there are places to fill, but vals is empty")
    put(arr, places, vals)


@routine
def nonzero(a: GpuBuffer) -> tuple[GpuBuffer, ...]:
    return a.device.tensor.nonzero(a)


@routine
def flatnonzero(a: GpuBuffer) -> GpuBuffer:
    return a.device.tensor.flatnonzero(a)


@routine
def argwhere(a: GpuBuffer) -> GpuBuffer:
    return stack(nonzero(a), 1) if a.ndim else argwhere(a[None])[:, :0]


@routine
def where(condition: Operand, x: Operand | None = None, y: Operand | None = None, /) -> Any:
    if x is None or y is None:
        if x is not y:
            raise ValueError("where takes both x and y, or neither")
        return nonzero(condition)
    known = condition if type(condition) is GpuBuffer else x if type(x) is GpuBuffer else y
    return known._compute("where", (condition, x, y))


@routine
def compress(
    condition: GpuBuffer, a: GpuBuffer, axis: int | None = None, out: Out = None
) -> GpuBuffer:
    need_rank(condition, "condition", 1)
    return take(a, flatnonzero(condition), axis, out)


@routine
def extract(condition: GpuBuffer, arr: GpuBuffer) -> GpuBuffer:
    return take(arr, flatnonzero(condition))


@routine
def choose(a: GpuBuffer, choices: Any, out: Out = None, mode: str = "raise") -> GpuBuffer:
    choices = [as_operand(a.device, choice, "a choice") for choice in choices]
    dtype, places = result_dtype(*choices), _in_range(a, len(choices), mode)
    if mode == "raise" and ((places < 0) | (places >= len(choices))).any():
        raise ValueError(f"there are {len(choices)} choices, and an index names none of them")
    places, *arrays = broadcast_arrays(places, *choices)
    table = stack(arrays, dtype=dtype, casting="unsafe")
    return delivered(a.device.tensor.take_along_axis(table, places[None], 0)[0, ...], out)


@routine
def select(condlist: Buffers, choicelist: Sequence[Any], default: Operand = 0) -> GpuBuffer:
    if not len(condlist) == len(choicelist) > 0:
        raise ValueError(f"there are {len(condlist)} conditions and {len(choicelist)} choices")
    device = condlist[0].device
    choices = [as_operand(device, choice, "a choice") for choice in choicelist]
    result = device.full(np.shape(default), default, result_dtype(default, *choices))
    for condition, choice in zip(condlist[::-1], choices[::-1], strict=True):
        if condition.dtype.kind != "b":
            raise TypeError(f"a condition must be bool, not {condition.dtype}")
        result = where(condition, choice, result)
    return result


@routine
def piecewise(
    x: GpuBuffer, condlist: Any, funclist: Sequence[Any], *args: Any, **kw: Any
) -> GpuBuffer:
    masks = as_buffer(x.device, condlist, "condlist").astype(bool)
    masks = masks[None] if masks.ndim == x.ndim else masks
    if len(funclist) - len(masks) not in (0, 1):
        raise ValueError(f"there are {len(masks)} conditions and {len(funclist)} functions")
    result = x.device.zeros(x.shape, x.dtype)
    for mask, function in zip([*masks, ~masks.any(0)], funclist, strict=False):
        if not callable(function):
            result[mask] = function
        elif (values := x[mask]).size:
            result[mask] = function(values, *args, **kw)
    return result


def _steps(shape: ShapeLike, order: str) -> list[tuple[int, int]]:
    """Each axis's length, and its stride in elements."""
    one_of(order, "order", "C", "F")
    shape = as_shape(shape)
    strides = c_strides(shape, 1) if order == "C" else c_strides(shape[::-1], 1)[::-1]
    return list(zip(shape, strides, strict=True))


@routine
def unravel_index(indices: GpuBuffer, shape: ShapeLike, order: str = "C") -> tuple[GpuBuffer, ...]:
    flat = _in_range(indices, 0, "raise")
    if ((flat < 0) | (flat >= math.prod(as_shape(shape)))).any():
        raise ValueError(f"an index is out of bounds for shape {shape}")
    return tuple(flat // step % n for n, step in _steps(shape, order))


@routine
def ravel_multi_index(
    multi_index: Buffers, dims: ShapeLike, mode: Any = "raise", order: str = "C"
) -> GpuBuffer:
    steps = _steps(dims, order)
    modes = [mode] * len(steps) if isinstance(mode, str) else mode
    if not len(multi_index) == len(modes) == len(steps):
        raise ValueError(f"shape {dims} needs {len(steps)} indices, and as many modes or one")
    total: Any = 0
    for index, each, (n, step) in zip(multi_index, modes, steps, strict=True):
        index = _in_range(index, n, each)
        if each == "raise" and ((index < 0) | (index >= n)).any():
            raise ValueError(f"an index is out of bounds for shape {dims}")
        total = total + index * step
    return total


@routine
def apply_along_axis(
    func1d: Callable[..., Any], axis: int, arr: GpuBuffer, *args: Any, **kwargs: Any
) -> GpuBuffer:
    axis, rows = normalize_axis_index(axis, arr.ndim), moveaxis(arr, axis, -1)
    if not math.prod(outer := rows.shape[:-1]):
        raise ValueError(f"shape {arr.shape} has no rows along axis {axis} to apply a function to")
    results = [func1d(rows[*at, :], *args, **kwargs) for at in np.ndindex(outer)]
    joined = as_buffer(arr.device, results, "what the function returns")
    joined, new = joined.reshape(*outer, *joined.shape[1:]), range(joined.ndim - 1)
    return moveaxis(joined, [len(outer) + k for k in new], [axis + k for k in new])


@routine
def apply_over_axes(func: Callable[..., Any], a: GpuBuffer, axes: Any) -> GpuBuffer:
    for axis in as_shape(axes):
        axis = normalize_axis_index(axis, a.ndim)
        result = func(a, axis)
        need_rank(result, "what the function returns", a.ndim - 1, a.ndim)
        a = result if result.ndim == a.ndim else result[*[slice(None)] * axis, None]
    return a
