"""Weighted means, and how variables vary together."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer
from ..core.dtypes import DType
from ..core.layout import Shape
from ..tensor.fusion import fuse
from .diagonals import diagonal
from .joining import concatenate
from .operands import FLOAT64, axes_of, kept_shape, need_rank, result_dtype
from .products import matmul
from .table import routine
from .views import atleast_2d


@fuse
def _weighted(x: Any, w: Any, axes: Shape, dtype: DType, keepdims: bool) -> Any:
    w = w.astype(dtype)
    return (x.astype(dtype) * w).sum(axes, keepdims=keepdims), w.sum(axes, keepdims=keepdims)


@routine
def average(
    a: GpuBuffer, axis: Axis = None, weights: GpuBuffer | None = None, returned: bool = False, *,
    keepdims: bool = False,
) -> Any:  # fmt: skip
    axes = axes_of(a, axis)
    if weights is None:
        result = a.mean(axes, keepdims=keepdims)
        count = a.size / max(result.size, 1)
        return (result, a.device.full(result.shape, count, result.dtype)) if returned else result
    if weights.shape != a.shape:
        if axis is None:
            raise TypeError(f"weights of shape {weights.shape} for shape {a.shape} need an axis")
        if weights.shape != tuple(a.shape[each] for each in axes):
            raise ValueError(f"weights of shape {weights.shape} do not fit {axis=} of {a.shape}")
        others = tuple(each for each in range(a.ndim) if each not in axes)
        weights = weights.transpose(np.argsort(axes)).reshape(kept_shape(a, others))
    dtype = result_dtype(a, weights, *[FLOAT64] * (a.dtype.kind in "biu"))
    total, scale = _weighted(a, weights.broadcast_to(a.shape), axes, dtype, bool(keepdims))
    if not scale.all():
        raise ZeroDivisionError("the weights sum to zero, so they cannot be normalised")
    return (total / scale, scale) if returned else total / scale


def _checked_weights(weights: GpuBuffer, name: str, count: int) -> GpuBuffer:
    if weights.shape != (count,):
        raise RuntimeError(f"{name} has shape {weights.shape}, but there are {count} observations")
    weights = weights.astype(FLOAT64)
    if name == "fweights" and (weights != weights.round()).any():
        raise TypeError("fweights must be whole numbers")
    if (weights < 0).any():
        raise ValueError(f"{name} cannot be negative")
    return weights


@routine
def cov(
    m: GpuBuffer, y: GpuBuffer | None = None, rowvar: bool = True, bias: bool = False,
    ddof: int | None = None, fweights: GpuBuffer | None = None, aweights: GpuBuffer | None = None,
    *, dtype: DTypeLike | None = None,
) -> GpuBuffer:  # fmt: skip
    if ddof is not None and ddof != int(ddof):
        raise ValueError(f"ddof must be a whole number, not {ddof}")
    ddof = int(not bias) if ddof is None else ddof
    parts = [m] if y is None else [m, y]
    dtype = result_dtype(*parts, FLOAT64) if dtype is None else dtype
    for part in parts:
        need_rank(part, "the observations", 0, 1, 2)
    rows = [atleast_2d(part) if rowvar or part.ndim < 2 else part.T for part in parts]
    x = rows[0].astype(dtype, copy=False) if y is None else concatenate(rows, dtype=dtype)
    count, weights = x.shape[1], None
    if fweights is not None:
        weights = _checked_weights(fweights, "fweights", count)
    if aweights is not None:
        aweights = _checked_weights(aweights, "aweights", count)
        weights = aweights if weights is None else weights * aweights
    x = x - average(x, 1, weights, keepdims=True).astype(dtype, copy=False)
    freedom: Any = max(count - ddof, 0)
    if weights is not None:
        lost = ddof if aweights is None else ddof * (weights * aweights).sum() / weights.sum()
        freedom = (weights.sum() - lost).clip(0)
    others = x if weights is None else x * weights
    result = matmul(x, (others.conj() if x.dtype.kind == "c" else others).T)
    result /= freedom
    return result.squeeze()


@fuse
def _correlation(c: Any, first: Any, second: Any) -> Any:
    c = c / np.sqrt(first.real) / np.sqrt(second.real)
    if c.dtype.kind == "c":
        return np.clip(c.real, -1, 1) + 1j * np.clip(c.imag, -1, 1)
    return np.clip(c, -1, 1)


@routine
def corrcoef(
    x: GpuBuffer, y: GpuBuffer | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> GpuBuffer:
    c = cov(x, y, rowvar, dtype=dtype)
    if not c.ndim:
        return c / c
    variances = diagonal(c)
    return _correlation(c, variances[:, None], variances)
