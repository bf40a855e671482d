"""The methods of ufuncs."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import DTypeLike

from ..core.arithmetic import REDUCTION_OF, Axis
from ..core.buffer import GpuBuffer, as_result
from ..core.dtypes import DType
from ..tensor.rules import reduced_dtype
from . import reductions
from .joining import concatenate
from .operands import (
    INT64,
    Operand,
    Out,
    Target,
    axes_of,
    delivered,
    in_rows,
    indices_on,
    kept_shape,
    need_rank,
)
from .ranges import iota
from .table import implements
from .views import moveaxis

#: Their operands may be grouped in any way, so they take a launch for each doubling.
_ASSOCIATIVE = {
    *REDUCTION_OF, "bitwise_and", "bitwise_or", "bitwise_xor", "fmax", "fmin", "gcd", "hypot",
    "logaddexp", "logaddexp2", "logical_xor",
}  # fmt: skip


def _need_two_operands(ufunc: np.ufunc, method: str) -> None:
    if (ufunc.nin, ufunc.nout) != (2, 1) or ufunc.signature:
        raise ValueError(f"{method} is for elementwise functions of two operands, not {ufunc!r}")


def _dtype_for(ufunc: np.ufunc, a: GpuBuffer, dtype: DTypeLike | None) -> DType:
    if dtype is not None:
        return np.dtype(dtype)
    if ufunc in (np.add, np.multiply):
        return reduced_dtype("sum", a.dtype)
    return ufunc.resolve_dtypes((a.dtype, a.dtype, None))[-1]


@implements("ufunc.outer")
def outer(ufunc: np.ufunc, A: GpuBuffer, B: GpuBuffer, /, **options: Any) -> Any:
    if ufunc.nin != 2:
        raise ValueError(f"outer is for functions of two operands, not {ufunc!r}")
    return ufunc(A[..., *[None] * B.ndim], B, **options)


@implements("ufunc.at")
def at(ufunc: np.ufunc, a: Target, indices: Any, b: Operand | None = None, /) -> None:
    a.device.tensor.at(ufunc, a, indices, b)


@implements("ufunc.reduce")
def reduce(
    ufunc: np.ufunc, array: GpuBuffer, axis: Axis = 0, dtype: DTypeLike | None = None,
    out: Out = None, keepdims: bool = False, initial: Any = None, where: Any = True,
) -> GpuBuffer:  # fmt: skip
    _need_two_operands(ufunc, "reduce")
    name = ufunc.__name__
    if name in REDUCTION_OF and not (name.startswith("logical") and initial is not None):
        options = dtype, out, keepdims, initial, where
        return reductions.reduce(REDUCTION_OF[name], array, axis, *options)
    if where is not True:
        raise TypeError(f"{name}.reduce on a device does not take where")
    axes, dtype = axes_of(array, axis if array.ndim else None), _dtype_for(ufunc, array, dtype)
    if len(axes) > 1 and name not in _ASSOCIATIVE:
        raise ValueError(f"the order of {name}'s operands counts, so it reduces only one axis")
    rows = moveaxis(in_rows(array, axes), -1, 0).astype(dtype, copy=False)
    if initial is None and (not len(rows) or name in ("gcd", "hypot")):
        if (initial := ufunc.identity) is None:
            raise ValueError(f"{name} has no identity, so a reduction of no elements needs initial")
        initial = np.array(initial).astype(dtype)
    if initial is not None:
        rows = concatenate((array.device.full((1, *rows.shape[1:]), initial, dtype), rows))
    while len(rows) > 1 and name in _ASSOCIATIVE:
        half = len(rows) // 2
        merged = ufunc(rows[:half], rows[half : 2 * half])
        rows = concatenate((merged, rows[-1:])) if len(rows) % 2 else merged
    result = rows[0, ...].copy()
    for k in range(1, len(rows)):
        ufunc(result, rows[k, ...], out=result)
    return delivered(
        as_result(result.reshape(kept_shape(array, axes)) if keepdims else result), out
    )


@implements("ufunc.accumulate")
def accumulate(
    ufunc: np.ufunc, array: GpuBuffer, axis: int = 0, dtype: DTypeLike | None = None,
    out: Out = None,
) -> GpuBuffer:  # fmt: skip
    _need_two_operands(ufunc, "accumulate")
    axis, dtype = normalize_axis_index(axis, array.ndim), _dtype_for(ufunc, array, dtype)
    if ufunc in (np.add, np.multiply) and dtype.kind != "b":
        return (array.cumsum if ufunc is np.add else array.cumprod)(axis, dtype, out)
    rows = (result := array.astype(dtype)).swapaxes(0, axis)
    if ufunc.__name__ in _ASSOCIATIVE:
        _scan(ufunc, rows)
    else:
        for k in range(1, len(rows)):
            ufunc(rows[k - 1 : k], rows[k : k + 1], out=rows[k : k + 1])
    return delivered(result, out)


def _scan(ufunc: np.ufunc, rows: GpuBuffer) -> None:
    """In place, from the running totals of pairs, so that the work is linear."""
    if len(rows) > 1:
        pairs = ufunc(rows[:-1:2], rows[1::2])
        _scan(ufunc, pairs)
        rows[1::2] = pairs
        ufunc(pairs[: (len(rows) - 1) // 2], rows[2::2], out=rows[2::2])


@implements("ufunc.reduceat")
def reduceat(
    ufunc: np.ufunc, array: GpuBuffer, indices: Any, axis: int = 0,
    dtype: DTypeLike | None = None, out: Out = None,
) -> GpuBuffer:  # fmt: skip
    _need_two_operands(ufunc, "reduceat")
    device, starts = array.device, indices_on(array.device, indices)
    need_rank(starts, "indices", 1)
    starts = starts.astype(INT64, casting="same_kind", copy=False)
    rows = moveaxis(array, axis, 0).astype(_dtype_for(ufunc, array, dtype), copy=False)
    if ((starts < 0) | (starts >= len(rows))).any():
        raise IndexError(f"an index of reduceat is out of bounds for an axis of size {len(rows)}")
    result = rows[starts]
    if starts.size:
        # Each segment has its first row now, and takes the rest one by one.
        rest = (concatenate((starts[1:], [len(rows)])) - starts - 1).clip(0)
        segment = iota(device, len(starts)).repeat(rest)
        source = iota(device, len(segment)) + (starts + 1 + rest - rest.cumsum())[segment]
        at(ufunc, result, segment, rows[source])
    return delivered(moveaxis(result, 0, axis), out)
