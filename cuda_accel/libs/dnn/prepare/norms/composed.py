"""The norms from elementwise and reducing kernels, for any layout and float type.

The variance is summed from differences to the mean, in a pass of its own, so that a mean far from
zero costs no digits.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.layout import Layout, Shape, reshaped
from .....tensor.fusion import fuse
from .....tensor.tracing import call
from ...._shared.dtypes import widened
from ...actor import DnnActor
from ..gradients import delivered
from .grouping import Grouping, Operands, Statistics

_view_of = functools.lru_cache(maxsize=4096)(reshaped)


def forward(
    port: Port, g: Grouping, given: Operands, eps: float, momentum: float, out: GpuBuffer | None,
    save: bool,
) -> tuple[GpuBuffer, Statistics | None]:  # fmt: skip
    x, weights = _shaped(given.x, g.shape), g.weights
    weight, bias, *running = (None if p is None else _shaped(p, weights) for p in given[1:])
    mean, variance = running if g.frozen else _moments(g, x)
    y = _into(port, g, out, _normalised, x, mean, variance, eps, weight, bias)
    if g.frozen:
        return y, None
    kept = Statistics(mean, _run(_inverse_root, variance, eps)) if save else None
    if given.running_mean is not None:
        unbiased = g.samples / (g.samples - 1)
        for target, value, factor in zip(running, (mean, variance), (1.0, unbiased), strict=True):
            average = value if g.kind == "batch" else _run(_mean, value, (0,))
            _run(_blended, target, average, 1 - momentum, momentum * factor, out=target)
    return y, kept


def statistics(g: Grouping, given: Operands, eps: float) -> Statistics:
    """What the forward pass normalises with."""
    if g.frozen:
        mean, variance = (_shaped(p, g.weights) for p in given[3:] if p is not None)
        return Statistics(mean, _run(_inverse_root, variance, eps))
    centre, variance = _moments(g, _shaped(given.x, g.shape))
    return Statistics(centre, _run(_inverse_root, variance, eps))


def backward(
    port: Port, g: Grouping, given: Operands, grad: GpuBuffer, kept: Statistics,
    out: GpuBuffer | None,
) -> tuple[GpuBuffer, GpuBuffer | None, GpuBuffer | None]:  # fmt: skip
    """The gradient of x, and those of the weight and bias in the compute type, if needed."""
    common = _shaped(grad, g.shape), _shaped(given.x, g.shape), *kept
    weight = None if given.weight is None else _shaped(given.weight, g.weights)
    d_bias = d_weight = None
    # A batch norm's weight is the same for all that share statistics, so one pass gives all sums.
    shared = g.kind == "batch" and not g.frozen
    if shared or given.weight is not None or given.bias is not None:
        d_bias, d_weight = _run(_sums, *common, None, g.weight_axes)
    if g.frozen:
        d_x = _into(port, g, out, _rescaled, common[0], kept.rstd, weight)
    elif shared:
        d_x = _into(port, g, out, _projected, *common, None, d_bias, d_weight, g.samples, weight)
    else:
        sums = _run(_sums, *common, weight, g.axes)
        d_x = _into(port, g, out, _projected, *common, weight, *sums, g.samples, None)
    return d_x, d_weight, d_bias


def _moments(g: Grouping, x: GpuBuffer) -> tuple[GpuBuffer | None, GpuBuffer]:
    mean = None if g.kind == "rms" else _run(_mean, x, g.axes)
    return mean, _run(_mean_square, x, mean, g.axes)


def _shaped(x: GpuBuffer, shape: Shape) -> GpuBuffer:
    layout: Layout | None = _view_of(x._layout, shape)
    return x._view(layout) if layout else x.reshape(shape)


def _run(function: Any, *args: Any, out: GpuBuffer | None = None) -> Any:
    return function._on(DnnActor)(*args, out=out)


def _into(
    port: Port, g: Grouping, out: GpuBuffer | None, function: Callable[..., Any], *args: Any
) -> GpuBuffer:
    """Runs a function whose result has x's shape."""
    direct = out is not None and out.dtype == g.result.dtype and _view_of(out._layout, g.shape)
    result = out if out is not None and direct else port.empty(g.result)
    _run(function, *args, out=_shaped(result, g.shape))
    return result if result is out else delivered(port, result, result.dtype, out)


def _centred(x: Any, mean: Any) -> Any:
    return widened(x) if mean is None else widened(x) - widened(mean)


def _weighted(x: Any, weight: Any) -> Any:
    return x if weight is None else x * widened(weight)


@fuse
def _mean(x: Any, axes: Shape) -> Any:
    return widened(x).mean(axes, keepdims=True)


@fuse
def _mean_square(x: Any, mean: Any, axes: Shape) -> Any:
    difference = _centred(x, mean)
    return (difference * difference).mean(axes, keepdims=True)


@fuse
def _inverse_root(variance: Any, eps: Any) -> Any:
    return call("rsqrt", widened(variance) + eps)


@fuse
def _normalised(x: Any, mean: Any, variance: Any, eps: Any, weight: Any, bias: Any) -> Any:
    y = _weighted(_centred(x, mean) * call("rsqrt", widened(variance) + eps), weight)
    return (y if bias is None else y + widened(bias)).astype(x.dtype)


@fuse
def _blended(running: Any, value: Any, old: Any, new: Any) -> Any:
    return (widened(running) * old + value * new).astype(running.dtype)


@fuse
def _sums(grad: Any, x: Any, mean: Any, rstd: Any, weight: Any, axes: Shape) -> Any:
    """Of the weighted gradient, and of its product with the normalised x."""
    pull = _weighted(widened(grad), weight)
    return pull.sum(axes, keepdims=True), (pull * _centred(x, mean) * rstd).sum(axes, keepdims=True)


@fuse
def _projected(
    grad: Any, x: Any, mean: Any, rstd: Any, weight: Any, total: Any, along: Any, count: Any,
    late_weight: Any,
) -> Any:  # fmt: skip
    """The gradient, less its parts that would only move the mean or the variance."""
    taken = _centred(x, mean) * rstd * along
    rest = _weighted(widened(grad), weight) - (taken if mean is None else taken + total) / count
    return _weighted(rest * rstd, late_weight).astype(x.dtype)


@fuse
def _rescaled(grad: Any, rstd: Any, weight: Any) -> Any:
    return _weighted(widened(grad) * rstd, weight).astype(grad.dtype)
