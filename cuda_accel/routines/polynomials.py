"""Polynomials, as their coefficients from the highest power down."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..tensor.fusion import fuse
from .calculus import convolve
from .joining import concatenate
from .linalg import inv, lstsq
from .norms import norm
from .operands import (
    INT64,
    Operand,
    as_buffer,
    as_column,
    need_rank,
    result_dtype,
    table_on,
)
from .products import matmul, outer
from .ranges import arange
from .table import routine
from .views import atleast_1d, trim_zeros


@fuse
def _horner(y: Any, x: Any, coefficient: Any) -> Any:
    return y * x + coefficient


@routine
def polyval(p: Any, x: GpuBuffer) -> GpuBuffer:
    coefficients, y = table_on(x.device, p), x.device.zeros(x.shape, x.dtype)
    for k in range(len(coefficients)):
        y = _horner(y, x, coefficients[k, ...])
    return y


def _aligned(a1: GpuBuffer, a2: GpuBuffer) -> list[GpuBuffer]:
    pair, pad = atleast_1d(a1, a2), a1.device.tensor.pad
    return [pad(a, (max(map(len, pair)) - len(a), 0)) for a in pair]


@routine
def polyadd(a1: GpuBuffer, a2: GpuBuffer) -> GpuBuffer:
    return operator.add(*_aligned(a1, a2))


@routine
def polysub(a1: GpuBuffer, a2: GpuBuffer) -> GpuBuffer:
    return operator.sub(*_aligned(a1, a2))


@routine
def polymul(a1: GpuBuffer, a2: GpuBuffer) -> GpuBuffer:
    first, second = (trim_zeros(a, "f") if a.any() else a[:1] for a in atleast_1d(a1, a2))
    return convolve(first, second)


def _order(m: int) -> range:
    if m < 0:
        raise ValueError(f"the order cannot be negative, but is {m}")
    return range(m)


@routine
def polyder(p: GpuBuffer, m: int = 1) -> GpuBuffer:
    for _ in _order(m):
        p = p[:-1] * arange(len(p) - 1, 0, -1, device=p.device)
    return p


@routine
def polyint(p: GpuBuffer, m: int = 1, k: Operand | None = None) -> GpuBuffer:
    constants = atleast_1d(as_buffer(p.device, 0.0 if k is None else k, "k"))
    if 1 != len(constants) < m:
        raise ValueError(f"k must be one constant, or {m} of them, not {len(constants)}")
    for step in _order(m):
        raised = p / arange(len(p), 0, -1, device=p.device)
        p = concatenate((raised, constants[step % len(constants)][None]))
    return p


@routine
def vander(x: GpuBuffer, N: int | None = None, increasing: bool = False) -> GpuBuffer:
    need_rank(x, "x", 1)
    result = x.device.ones((len(x), len(x) if N is None else N), result_dtype(x, INT64))
    powers = (result if increasing else result[:, ::-1])[:, 1:]
    x[:, None].broadcast_to(powers.shape).cumprod(1, result.dtype, powers)
    return result


@routine
def polyfit(
    x: GpuBuffer, y: GpuBuffer, deg: int, rcond: float | None = None, full: bool = False,
    w: GpuBuffer | None = None, cov: Any = False,
) -> Any:  # fmt: skip
    terms = len(_order(int(deg))) + 1
    if x.ndim != 1 or not x.size or y.ndim not in (1, 2) or len(y) != len(x):
        raise TypeError(f"polyfit needs a row of y for each x, not shapes {x.shape} and {y.shape}")
    x, y = x + 0.0, y + 0.0
    rcond = len(x) * float(np.finfo(x.dtype).eps) if rcond is None else rcond
    powers = vander(x, terms)
    if w is not None:
        if w.shape != x.shape:
            raise TypeError(f"w has shape {w.shape}, but x has {x.shape}")
        powers, y = powers * w[:, None], y * as_column(w, 0, y.ndim)
    scale = norm(powers, axis=0)
    powers /= scale
    scaled, residuals, rank, values = lstsq(powers, y, rcond)
    coefficients = scaled / as_column(scale, 0, y.ndim)
    if full:
        return coefficients, residuals, rank, values, rcond
    if not cov:
        return coefficients
    spread = inv(matmul(powers.T, powers)) / outer(scale, scale)
    if cov != "unscaled" and len(x) <= terms:
        raise ValueError(f"scaling the covariance needs more than {terms} points, not {len(x)}")
    factor = 1 if cov == "unscaled" else residuals / (len(x) - terms)
    return coefficients, (spread if y.ndim == 1 else spread[..., None]) * factor
