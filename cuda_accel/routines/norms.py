"""Norms of vectors and matrices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer
from ..core.errors import LinAlgError
from ..core.layout import Shape
from ..tensor.fusion import fuse
from .linalg import need_square, svdvals
from .operands import as_inexact, axes_of, kept_shape, need_axes, one_of
from .table import in_linalg
from .views import moveaxis

_OF_MATRICES = (None, "fro", "f", "nuc", 1, -1, 2, -2, math.inf, -math.inf)


@fuse
def _of_magnitudes(x: Any, name: str, axes: Shape, keepdims: bool) -> Any:
    if name == "count":
        return (x != 0).sum(axes, abs(x).dtype, keepdims=keepdims)
    return abs(x)._reduce(name, axes, None, None, keepdims)


@fuse
def _sum_of_powers(x: Any, power: Any, axes: Shape, keepdims: bool) -> Any:
    return (abs(x) ** power).sum(axes, keepdims=keepdims)


def _of_vectors(x: GpuBuffer, ord: Any, axes: Shape, keepdims: bool) -> GpuBuffer:
    t, x, keepdims = x.device.tensor, as_inexact(x), bool(keepdims)
    if ord is None or ord == 2:
        return t.sqrt(t._reduce("sum_squares", x, axes, None, None, keepdims))
    if isinstance(ord, str):
        raise ValueError(f"{ord!r} is no order of a vector's norm")
    if name := {0: "count", 1: "sum", math.inf: "max", -math.inf: "min"}.get(ord):
        return _of_magnitudes(x, "sum" if name == "max" and not x.size else name, axes, keepdims)
    return _sum_of_powers(x, float(ord), axes, keepdims) ** (1 / float(ord))


def _of_matrices(x: GpuBuffer, ord: Any, axes: Shape, keepdims: bool) -> GpuBuffer:
    one_of(ord, "the order of a matrix's norm", *_OF_MATRICES)
    if ord in (None, "fro", "f"):
        return _of_vectors(x, 2, axes, keepdims)
    matrices = moveaxis(x, axes, (-2, -1))
    if ord in ("nuc", 2, -2):
        values = svdvals(matrices)
    else:
        values = _of_vectors(matrices, 1, (-2 if abs(ord) == 1 else -1,), False)
    result = _of_vectors(values, 1 if ord == "nuc" else math.copysign(math.inf, ord), (-1,), False)
    return result.reshape(kept_shape(x, axes)) if keepdims else result


@in_linalg
def norm(x: GpuBuffer, ord: Any = None, axis: Axis = None, keepdims: bool = False) -> GpuBuffer:
    axes = axes_of(x, axis)
    if len(axes) == 1 or (ord is None and axis is None):
        return _of_vectors(x, ord, axes, keepdims)
    if len(axes) != 2:
        raise ValueError(f"a norm is over one axis or two, not {len(axes)}: see vector_norm")
    return _of_matrices(x, ord, axes, keepdims)


@in_linalg
def vector_norm(
    x: GpuBuffer, /, *, axis: Axis = None, keepdims: bool = False, ord: float = 2
) -> GpuBuffer:
    return _of_vectors(x, ord, axes_of(x, axis), keepdims)


@in_linalg
def matrix_norm(x: GpuBuffer, /, *, keepdims: bool = False, ord: Any = "fro") -> GpuBuffer:
    need_axes(x, "matrix_norm", 2)
    return _of_matrices(x, ord, (x.ndim - 2, x.ndim - 1), keepdims)


@in_linalg
def cond(x: GpuBuffer, p: Any = None) -> GpuBuffer:
    if 0 in x.shape[-2:]:
        raise LinAlgError(f"an empty matrix, of shape {x.shape}, has no condition number")
    t = x.device.tensor
    if p in (None, 2, -2):
        values = svdvals(x)
        ratio = values[..., -1] / values[..., 0] if p == -2 else values[..., 0] / values[..., -1]
    else:
        need_square(x, "cond")
        ratio = matrix_norm(x, ord=p) * matrix_norm(x.device.solver.inv(x, check=False), ord=p)
    return t.where(t.isnan(ratio) & ~t.isnan(x).any((-2, -1)), np.inf, ratio)
