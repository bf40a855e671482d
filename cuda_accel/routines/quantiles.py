"""Medians and quantiles, from a sorted copy."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer, as_result
from ..core.dtypes import DType
from ..tensor.fusion import fuse
from .operands import (
    FLOAT64,
    INT64,
    Out,
    axes_of,
    delivered,
    in_rows,
    inexact,
    kept_shape,
    on_host,
    one_of,
    result_dtype,
    table_on,
)
from .table import implements, routine
from .views import moveaxis

#: Hyndman and Fan's alpha and beta.
_CONTINUOUS = {
    "interpolated_inverted_cdf": (0, 1), "hazen": (0.5, 0.5), "weibull": (0, 0),
    "median_unbiased": (1 / 3, 1 / 3), "normal_unbiased": (3 / 8, 3 / 8),
}  # fmt: skip
_DISCRETE = ("inverted_cdf", "closest_observation", "lower", "higher", "nearest")
_METHODS = ("linear", "midpoint", "averaged_inverted_cdf", *_CONTINUOUS, *_DISCRETE)


def _place(n: Any, q: Any, method: str) -> Any:
    """Where a quantile lies among `n` sorted values, counted from 0."""
    if method in _CONTINUOUS:
        alpha, beta = _CONTINUOUS[method]
        return n * q + (alpha + q * (1 - alpha - beta)) - 1
    if method == "inverted_cdf":
        return np.ceil(n * q - 1)
    if method == "averaged_inverted_cdf":
        return (np.ceil(n * q - 1) + np.floor(n * q)) / 2
    if method == "closest_observation":
        return np.rint(n * q) - 1
    place = (n - 1) * q
    if method == "midpoint":
        return (np.floor(place) + np.ceil(place)) / 2
    if method == "linear":
        return place
    return (np.floor if method == "lower" else np.ceil if method == "higher" else np.rint)(place)


def _neighbours(n: Any, q: Any, scale: Any, method: str) -> Any:
    """The two elements that a quantile lies between, and the second's weight."""
    last = np.maximum(n - 1, 0)
    place = np.minimum(np.maximum(_place(n, q.astype(FLOAT64) / scale, method), 0), last)
    below = np.floor(place)
    return below.astype(INT64), np.minimum(below + 1, last).astype(INT64), place - below


_neighbours_of_each = fuse(_neighbours)


@functools.lru_cache(maxsize=256)
def _neighbours_of_one(n: int, q: float, scale: int, method: str) -> Any:
    return _neighbours(n, np.float64(q), scale, method)


@fuse
def _between(a: Any, b: Any, weight: Any, last: Any, dtype: DType, discrete: bool) -> Any:
    """The result is NaN where `last` is."""
    a, b = a.astype(dtype), b.astype(dtype)
    if not discrete:
        weight = weight.astype(dtype)
        a = np.where(weight >= 0.5, b - (b - a) * (1 - weight), a + (b - a) * weight)
    return np.where(np.isnan(last), last.astype(dtype), a)


@fuse
def _middle(a: Any, b: Any, last: Any, dtype: DType) -> Any:
    wide = np.promote_types(dtype, np.float32)
    middle = np.where(a == b, a, (a.astype(wide) + b.astype(wide)) / 2)
    return np.where(np.isnan(last), np.nan, middle).astype(dtype)


@fuse
def _numbers(x: Any) -> Any:
    return (x == x).sum(-1, keepdims=True)


def _sorted_rows(a: GpuBuffer, axis: Axis) -> GpuBuffer:
    """NaN comes last. A row of no elements becomes one of NaN."""
    rows = in_rows(a, axes_of(a, axis))
    if not rows.shape[-1]:
        return a.device.full((*rows.shape[:-1], 1), np.nan, inexact(a.dtype))
    return a.device.tensor.sort(rows, -1)


def _median(a: GpuBuffer, axis: Axis, out: Out, keepdims: bool, skips: bool) -> GpuBuffer:
    rows = _sorted_rows(a, axis)
    if skips:
        n, pick = _numbers(rows), a.device.tensor.take_along_axis
        low, high = (pick(rows, k // 2, -1, mode="clip")[..., 0] for k in (n - 1, n))
    else:
        low, high = rows[..., (rows.shape[-1] - 1) // 2], rows[..., rows.shape[-1] // 2]
    result = _middle(low, high, high if skips else rows[..., -1], inexact(a.dtype))
    return delivered(result.reshape(kept_shape(a, axes_of(a, axis))) if keepdims else result, out)


@routine
def median(
    a: GpuBuffer, axis: Axis = None, out: Out = None, overwrite_input: bool = False,
    keepdims: bool = False,
) -> GpuBuffer:  # fmt: skip
    return _median(a, axis, out, keepdims, False)


@routine
def nanmedian(
    a: GpuBuffer, axis: Axis = None, out: Out = None, overwrite_input: bool = False,
    keepdims: bool = False,
) -> GpuBuffer:  # fmt: skip
    return _median(a, axis, out, keepdims, True)


def _quantiles(name: str, scale: int, skips: bool) -> Callable[..., GpuBuffer]:
    def quantiles(
        a: GpuBuffer, q: Any, axis: Axis = None, out: Out = None, overwrite_input: bool = False,
        method: str = "linear", keepdims: bool = False,
    ) -> GpuBuffer:  # fmt: skip
        one_of(method, "method", *_METHODS)
        if a.dtype.kind == "c":
            raise TypeError(f"{name} takes real numbers, not {a.dtype}")
        weak = type(q) in (int, float)
        levels = q if isinstance(q, GpuBuffer) else np.asarray(on_host(q))
        if not (0 <= q <= scale if weak else ((levels >= 0) & (levels <= scale)).all()):
            raise ValueError(f"a {name} must be in the range [0, {scale}], but q is {q}")
        whole = scale == 1 and method == "linear" and levels.dtype.kind in "iu"
        rows, discrete = _sorted_rows(a, axis), whole or method in _DISCRETE
        dtype = rows.dtype if discrete else inexact(rows.dtype)
        dtype = dtype if discrete or weak else result_dtype(rows, inexact(levels.dtype))
        if weak and not skips:
            below, above, weight = _neighbours_of_one(rows.shape[-1], q, scale, method)
            low, high, last = rows[..., int(below)], rows[..., int(above)], rows[..., -1]
            values = _between(low, high, weight, last, dtype, discrete)
        else:
            n, pick = _numbers(rows) if skips else rows.shape[-1], a.device.tensor.take_along_axis
            flat = table_on(a.device, levels).reshape(*[1] * (rows.ndim - 1), levels.size)
            below, above, weight = _neighbours_of_each(n, flat, scale, method)
            low, high = (pick(rows, places, -1, mode="clip") for places in (below, above))
            values = _between(low, high, weight, low if skips else rows[..., -1:], dtype, discrete)
            values = moveaxis(values, -1, 0)
        shape = kept_shape(a, axes_of(a, axis)) if keepdims else rows.shape[:-1]
        return delivered(as_result(values.reshape((*levels.shape, *shape))), out)

    quantiles.__name__ = quantiles.__qualname__ = name
    return implements(name)(quantiles)


quantile, percentile = _quantiles("quantile", 1, False), _quantiles("percentile", 100, False)
nanquantile = _quantiles("nanquantile", 1, True)
nanpercentile = _quantiles("nanpercentile", 100, True)
