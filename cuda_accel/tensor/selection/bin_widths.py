"""The rules by which `numpy.histogram` chooses a number of bins, from statistics of a buffer."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...core.buffer import GpuBuffer

_RULES = ("auto", "doane", "fd", "rice", "scott", "sqrt", "sturges")
_Sort = Callable[[GpuBuffer], GpuBuffer]


def bin_count(rule: str, x: GpuBuffer, ends: NDArray[Any], sort: _Sort) -> int:
    """For the elements of `x` that lie between the two `ends`."""
    if rule not in _RULES:
        raise ValueError(f"bins must be a number, edges or one of {', '.join(_RULES)}: {rule!r}")
    inside = x[(x >= ends[0]) & (x <= ends[1])]
    if not inside.size:
        return 1
    real = inside if x.dtype.kind == "f" else inside.astype(np.float64)
    if not (width := _width(rule, real, sort)):
        return 1
    return int(np.ceil((ends[1] - ends[0]) / (max(width, 1) if x.dtype.kind in "biu" else width)))


def _width(rule: str, x: GpuBuffer, sort: _Sort) -> Any:
    n, spread = x.size, _value(x.max() - x.min())
    if rule == "auto":
        fd, sqrt, sturges = (_width(each, x, sort) for each in ("fd", "sqrt", "sturges"))
        return min(max(fd, sqrt / 2), sturges)
    if rule == "fd":
        ordered = sort(x)
        return 2.0 * (_quantile(ordered, 0.75) - _quantile(ordered, 0.25)) * n ** (-1 / 3)
    if rule == "scott":
        return (24.0 * math.sqrt(math.pi) / n) ** (1 / 3) * _value(x.std())
    if rule == "doane":
        if n < 3 or not (deviation := _value(x.std())):
            return 0
        skew = _value((((x - x.mean()) / deviation) ** 3).mean())
        usual = np.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
        return spread / (1 + np.log2(n) + np.log2(1 + abs(skew) / usual))
    return spread / {"rice": 2 * n ** (1 / 3), "sqrt": np.sqrt(n), "sturges": np.log2(n) + 1}[rule]


def _quantile(ordered: GpuBuffer, share: float) -> Any:
    at, part = divmod(share * (ordered.size - 1), 1)
    pair = ordered[int(at) : int(at) + 2].numpy()
    return pair[0] + (pair[-1] - pair[0]) * np.float64(part)


def _value(x: GpuBuffer) -> Any:
    """A NumPy scalar, so that the arithmetic on it rounds as NumPy's does."""
    return x.numpy()[()]
