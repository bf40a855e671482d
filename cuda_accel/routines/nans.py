"""Reductions that pass over NaN."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer
from ..core.layout import Shape
from ..tensor.fusion import fuse
from .operands import Operand, Out, axes_of, delivered
from .reductions import DTypeOrNone, mean, reduce, spread
from .table import routine


@fuse
def _replaced(x: Any, blank: Any) -> Any:
    return np.where(np.isnan(x), blank, x)


@fuse
def _skipping(x: Any, blank: Any, name: str, axes: Shape, keepdims: bool) -> Any:
    return _replaced(x, blank)._reduce(name, axes, None, None, keepdims)


@fuse
def _choosing(x: Any, blank: Any, name: str, axes: Shape, keepdims: bool) -> Any:
    return _skipping(x, blank, name, axes, keepdims), np.isnan(x).all(axes, keepdims=keepdims)


def _is_exact(a: GpuBuffer) -> bool:
    return a.dtype.kind in "biu"


def _without(a: GpuBuffer, blank: float) -> GpuBuffer:
    return a if _is_exact(a) else _replaced(a, blank)


def _present(a: GpuBuffer, where: Any) -> Any:
    return where if _is_exact(a) else a == a if where is True else (a == a) & where


def _total(
    name: str, a: GpuBuffer, axis: Axis, dtype: DTypeOrNone, out: Out, keepdims: bool,
    initial: Any, where: Any,
) -> GpuBuffer:  # fmt: skip
    blank = int(name == "prod")
    if dtype is initial is None and where is True and not _is_exact(a):
        return _skipping(a, blank, name, axes_of(a, axis), bool(keepdims), out=out)
    return reduce(name, _without(a, blank), axis, dtype, out, keepdims, initial, where)


@routine
def nansum(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None,
    keepdims: bool = False, initial: Any = None, where: Operand = True,
) -> GpuBuffer:  # fmt: skip
    return _total("sum", a, axis, dtype, out, keepdims, initial, where)


@routine
def nanprod(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None,
    keepdims: bool = False, initial: Any = None, where: Operand = True,
) -> GpuBuffer:  # fmt: skip
    return _total("prod", a, axis, dtype, out, keepdims, initial, where)


def _chosen(name: str, a: GpuBuffer, axis: Axis, keepdims: bool) -> tuple[GpuBuffer, GpuBuffer]:
    """The reduction, and where it had only NaN to choose from."""
    blank = np.inf if name.endswith("min") else -np.inf
    return _choosing(a, blank, name, axes_of(a, axis), bool(keepdims))


def _extreme(
    name: str, a: GpuBuffer, axis: Axis, out: Out, keepdims: bool, initial: Any, where: Any
) -> GpuBuffer:
    if _is_exact(a):
        return reduce(name, a, axis, None, out, keepdims, initial, where)
    if initial is not None or where is not True:
        return reduce(name, a, axis, None, out, keepdims, initial, _present(a, where))
    values, none = _chosen(name, a, axis, keepdims)
    return delivered(a.device.tensor.where(none, np.nan, values), out)


@routine
def nanmin(
    a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False, initial: Any = None,
    where: Operand = True,
) -> GpuBuffer:  # fmt: skip
    return _extreme("min", a, axis, out, keepdims, initial, where)


@routine
def nanmax(
    a: GpuBuffer, axis: Axis = None, out: Out = None, keepdims: bool = False, initial: Any = None,
    where: Operand = True,
) -> GpuBuffer:  # fmt: skip
    return _extreme("max", a, axis, out, keepdims, initial, where)


def _place(name: str, a: GpuBuffer, axis: Axis, out: Out, keepdims: bool) -> GpuBuffer:
    if _is_exact(a):
        return reduce(name, a, axis, None, out, keepdims, None, True)
    places, none = _chosen(name, a, axis, keepdims)
    if none.any():
        raise ValueError(f"nan{name} has nothing to choose from in an all-NaN slice")
    return delivered(places, out)


@routine
def nanargmin(
    a: GpuBuffer, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GpuBuffer:
    return _place("argmin", a, axis, out, keepdims)


@routine
def nanargmax(
    a: GpuBuffer, axis: int | None = None, out: Out = None, *, keepdims: bool = False
) -> GpuBuffer:
    return _place("argmax", a, axis, out, keepdims)


@routine
def nancumsum(
    a: GpuBuffer, axis: int | None = None, dtype: DTypeOrNone = None, out: Out = None
) -> GpuBuffer:
    return _without(a, 0).cumsum(axis, dtype, out)


@routine
def nancumprod(
    a: GpuBuffer, axis: int | None = None, dtype: DTypeOrNone = None, out: Out = None
) -> GpuBuffer:
    return _without(a, 1).cumprod(axis, dtype, out)


@routine
def nanmean(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None,
    keepdims: bool = False, *, where: Operand = True,
) -> GpuBuffer:  # fmt: skip
    if dtype is None and where is True and a.dtype.kind == "f" and a.device.supports("kernels"):
        return reduce("nanmean", a, axis, None, out, keepdims, None, True)
    return mean(a, axis, dtype, out, keepdims, where=_present(a, where))


@routine
def nanvar(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None, ddof: float = 0,
    keepdims: bool = False, *, where: Operand = True, mean: Operand | None = None,
    correction: float | None = None,
) -> GpuBuffer:  # fmt: skip
    options = _present(a, where), mean, correction, not _is_exact(a)
    return spread("var", a, axis, dtype, out, ddof, keepdims, *options)


@routine
def nanstd(
    a: GpuBuffer, axis: Axis = None, dtype: DTypeOrNone = None, out: Out = None, ddof: float = 0,
    keepdims: bool = False, *, where: Operand = True, mean: Operand | None = None,
    correction: float | None = None,
) -> GpuBuffer:  # fmt: skip
    options = _present(a, where), mean, correction, not _is_exact(a)
    return spread("std", a, axis, dtype, out, ddof, keepdims, *options)
