"""Reductions and running totals, with the keywords that `dev.tensor` lacks."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer
from ..core.dtypes import DType
from ..core.layout import Shape
from ..tensor.fusion import fuse
from ..tensor.rules import reduced_dtype
from .joining import concatenate
from .operands import INT64, Operand, Out, as_buffer, axes_of, delivered, inexact
from .table import implements, routine

DTypeOrNone = DTypeLike | None
_COMBINED_BY = {"sum": "add", "prod": "multiply", "min": "minimum", "max": "maximum"}


@fuse
def _masked(
    x: Any, mask: Any, blank: Any, name: str, axes: Shape, dtype: Any, keepdims: bool
) -> Any:
    return np.where(mask, x, blank)._reduce(name, axes, dtype, None, keepdims)


def _mask_for(a: GpuBuffer, where: Operand) -> GpuBuffer:
    if (mask := as_buffer(a.device, where, "where")).dtype.kind != "b":
        raise TypeError(f"where must be bool, not {mask.dtype}")
    return mask.broadcast_to(a.shape)


def reduce(
    name: str, a: GpuBuffer, axis: Axis, dtype: DTypeOrNone, out: Out, keepdims: bool,
    initial: Any, where: Any,
) -> GpuBuffer:  # fmt: skip
    if initial is None and where is True:
        return a._device.tensor._reduce(name, a, axis, dtype, out, keepdims)
    t, axes, chooses = a.device.tensor, axes_of(a, axis), name in ("min", "max")
    if chooses and initial is None:
        raise ValueError(f"the {name} of no elements is not defined, so where= needs initial=")
    if chooses and not math.prod(a.shape[each] for each in axes):
        shape = a.any(axes, keepdims=keepdims).shape
        return delivered(a.device.full(shape, initial, a.dtype), out)
    if where is True:
        result = t._reduce(name, a, axes, dtype, None, keepdims)
    else:
        blank = a.device.full((), initial if chooses else name in ("prod", "all"), a.dtype)
        dtype = None if dtype is None else np.dtype(dtype)
        result = _masked(a, _mask_for(a, where), blank, name, axes, dtype, bool(keepdims))
    if initial is not None:
        first = a.device.full((), initial, result.dtype)
        result = t._compute(_COMBINED_BY[name], (result, first))
    return delivered(result, out)


@routine
def sum(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None,
    keepdims: bool = False, initial: Any = None, where: Any = True,
) -> GpuBuffer:  # fmt: skip
    return reduce("sum", a, axis, dtype, out, keepdims, initial, where)


@routine
def prod(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None,
    keepdims: bool = False, initial: Any = None, where: Any = True,
) -> GpuBuffer:  # fmt: skip
    return reduce("prod", a, axis, dtype, out, keepdims, initial, where)


@implements("min", "amin")
def min(
    a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False, initial: Any = None,
    where: Any = True,
) -> GpuBuffer:  # fmt: skip
    return reduce("min", a, axis, None, out, keepdims, initial, where)


@implements("max", "amax")
def max(
    a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False, initial: Any = None,
    where: Any = True,
) -> GpuBuffer:  # fmt: skip
    return reduce("max", a, axis, None, out, keepdims, initial, where)


@routine
def any(
    a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> GpuBuffer:
    return reduce("any", a, axis, None, out, keepdims, None, where)


@routine
def all(
    a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False, *, where: Any = True
) -> GpuBuffer:
    return reduce("all", a, axis, None, out, keepdims, None, where)


@routine
def argmin(
    a: GpuBuffer, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GpuBuffer:
    return a.argmin(axis, out, keepdims)


@routine
def argmax(
    a: GpuBuffer, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GpuBuffer:
    return a.argmax(axis, out, keepdims)


@fuse
def _extremes(x: Any, axes: Shape, keepdims: bool) -> Any:
    return x.max(axes, keepdims=keepdims), x.min(axes, keepdims=keepdims)


@routine
def ptp(a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False) -> GpuBuffer:
    most, least = _extremes(a, axes_of(a, axis), bool(keepdims))
    return delivered(most - least, out)


@fuse
def _count(x: Any, axes: Shape, keepdims: bool) -> Any:
    return (x != 0).sum(axes, keepdims=keepdims)


@routine
def count_nonzero(a: GpuBuffer, axis: Axis = None, *, keepdims: bool = False) -> GpuBuffer:
    return _count(a, axes_of(a, axis), bool(keepdims))


@fuse
def _total_and_count(x: Any, mask: Any, axes: Shape, dtype: DType, keepdims: bool) -> Any:
    total = np.where(mask, x.astype(dtype), 0).sum(axes, dtype, keepdims=keepdims)
    return total, mask.sum(axes, INT64, keepdims=keepdims)


@fuse
def _share(total: Any, count: Any, dtype: DType) -> Any:
    return (total / count).astype(dtype)


def _wide(dtype: DType) -> DType:
    """A sum of halves would soon overflow."""
    return dtype if dtype.kind in "iu" or dtype.itemsize > 2 else np.dtype(np.float32)


@routine
def mean(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None,
    keepdims: bool = False, *, where: Any = True,
) -> GpuBuffer:  # fmt: skip
    if where is True:
        return a._device.tensor._reduce("mean", a, axis, dtype, out, keepdims)
    wanted, axes = inexact(a.dtype) if dtype is None else np.dtype(dtype), axes_of(a, axis)
    parts = _total_and_count(a, _mask_for(a, where), axes, _wide(wanted), bool(keepdims))
    return delivered(_share(*parts, wanted), out)


@fuse
def _deviations(x: Any, centre: Any, mask: Any, axes: Shape, keepdims: bool) -> Any:
    squares = np.where(mask, np.square(abs(x - centre)), 0)
    return squares.sum(axes, keepdims=keepdims), mask.sum(axes, keepdims=keepdims)


@fuse
def _finished(total: Any, count: Any, ddof: Any, name: str, dtype: DType, strict: bool) -> Any:
    variance = total / np.maximum(count - ddof, 0)
    variance = np.where(count > ddof, variance, np.nan) if strict else variance
    return (np.sqrt(variance) if name == "std" else variance).astype(dtype)


def spread(
    name: str, a: GpuBuffer, axis: Axis, dtype: DTypeOrNone, out: Out, ddof: float, keepdims: bool,
    where: Any, centre: Any, correction: float | None, strict: bool = False,
) -> GpuBuffer:  # fmt: skip
    """The "var" or the "std". If `strict`, too few elements give NaN and never an infinity."""
    if correction is not None:
        if ddof:
            raise ValueError(f"{name} takes ddof or correction, not both")
        ddof = correction
    if where is True and centre is None:
        return a._device.tensor._spread(name, a, axis, dtype, out, ddof, keepdims)
    wanted, axes = inexact(a.dtype) if dtype is None else np.dtype(dtype), axes_of(a, axis)
    if centre is None:
        centre = mean(a, axes, _wide(wanted), keepdims=True, where=where)
    parts = _deviations(a, centre, _mask_for(a, where), axes, bool(keepdims))
    real = reduced_dtype("sum_squares", wanted)
    return delivered(_finished(*parts, ddof, name, real, strict), out)


@routine
def var(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None, ddof: float = 0,
    keepdims: bool = False, *, where: Any = True, mean: Operand | None = None,
    correction: float | None = None,
) -> GpuBuffer:  # fmt: skip
    return spread("var", a, axis, dtype, out, ddof, keepdims, where, mean, correction)


@routine
def std(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None, ddof: float = 0,
    keepdims: bool = False, *, where: Any = True, mean: Operand | None = None,
    correction: float | None = None,
) -> GpuBuffer:  # fmt: skip
    return spread("std", a, axis, dtype, out, ddof, keepdims, where, mean, correction)


@routine
def cumsum(
    a: GpuBuffer, axis: int | None = None, dtype: DTypeOrNone = None, out: Out = None
) -> GpuBuffer:
    return a.cumsum(axis, dtype, out)


@routine
def cumprod(
    a: GpuBuffer, axis: int | None = None, dtype: DTypeOrNone = None, out: Out = None
) -> GpuBuffer:
    return a.cumprod(axis, dtype, out)


def _running(
    name: str, x: GpuBuffer, axis: int | None, dtype: DTypeOrNone, out: Out, initial: bool
) -> GpuBuffer:
    if axis is None and x.ndim > 1:
        raise ValueError(f"a cumulative {name} of shape {x.shape} needs an axis")
    result = x.device.tensor._running(name, x, axis, dtype, None if initial else out)
    if not initial:
        return result
    shape = list(result.shape)
    shape[axis := normalize_axis_index(axis or 0, result.ndim)] = 1
    return concatenate((x.device.full(shape, int(name == "prod"), result.dtype), result), axis, out)


@routine
def cumulative_sum(
    x: GpuBuffer, /, *, axis: int | None = None, dtype: DTypeOrNone = None, out: Out = None,
    include_initial: bool = False,
) -> GpuBuffer:  # fmt: skip
    return _running("sum", x, axis, dtype, out, include_initial)


@routine
def cumulative_prod(
    x: GpuBuffer, /, *, axis: int | None = None, dtype: DTypeOrNone = None, out: Out = None,
    include_initial: bool = False,
) -> GpuBuffer:  # fmt: skip
    return _running("prod", x, axis, dtype, out, include_initial)
