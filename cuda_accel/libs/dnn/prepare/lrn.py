"""Local response normalisation, across channels."""

from __future__ import annotations

import functools
from typing import Any, NamedTuple

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import as_dtype
from ....core.layout import Layout, packed
from ....tensor.fusion import fuse
from ..._shared.arguments import check_dtype, integer
from ..._shared.dtypes import HALF, name_of, widened
from ..actor import DnnActor
from ..actor.generated import run
from ..actor.legacy import MOST_ELEMENTS, LrnOptions, Packed, run_lrn, run_lrn_backward
from .arguments import check_operand, check_target, dense_like, finite
from .call import FLOATS, Call
from .pooling import kernels

# cuDNN's limits.
_MOST_CHANNELS, _LEAST_BETA, _LEAST_K = 16, 0.01, 1e-5


class LrnPlan(NamedTuple):
    layout: Layout
    #: The memory as (outer, channels, inner, 1).
    tensor: Packed
    #: Whether cuDNN computes what PyTorch does. It puts an even window's odd channel ahead.
    native: bool


@functools.lru_cache(maxsize=1024)
def _plan(what: str, given: Layout, options: LrnOptions) -> LrnPlan:
    check_dtype(what, "x", given.dtype, FLOATS)
    if len(given.shape) < 3:
        raise ValueError(f"{what} needs x of shape (batch, channels, ...), not {given.shape}")
    layout, channels = dense_like(given, given.dtype), given.shape[1]
    inner = layout.strides[1] // layout.dtype.itemsize
    tensor = Packed(
        name_of(given.dtype), (given.size // max(channels * inner, 1), channels, inner, 1)
    )
    in_range = (
        options.size <= _MOST_CHANNELS and options.beta >= _LEAST_BETA and options.k >= _LEAST_K
    )
    takes = tensor.dtype != "bfloat16" and given.size <= MOST_ELEMENTS
    return LrnPlan(layout, tensor, takes and in_range and options.size % 2 == 1)


@fuse
def _squared(x: Any) -> Any:
    return np.square(widened(x))


@fuse
def _normalised(x: Any, mean: Any, alpha: Any, beta: Any, k: Any) -> Any:
    return (widened(x) / (k + alpha * mean) ** beta).astype(x.dtype)


@fuse
def _pull(grad: Any, x: Any, mean: Any, alpha: Any, beta: Any, k: Any) -> Any:
    """The gradient of the mean square."""
    base = k + alpha * mean
    return -(widened(grad) * widened(x) * alpha * beta) / (base**beta * base)


@fuse
def _gradient(grad: Any, x: Any, mean: Any, pulled: Any, alpha: Any, beta: Any, k: Any) -> Any:
    return (widened(grad) / (k + alpha * mean) ** beta + 2 * widened(x) * pulled).astype(x.dtype)


def _over_windows(
    port: Port, plan: LrnPlan, size: int, kernel: str, fused: Any, *args: Any
) -> GpuBuffer:
    """Average pooling along the channels, or its gradient, of what `fused` gives."""
    dtype = as_dtype(np.float32) if plan.tensor.dtype in HALF else plan.layout.dtype
    layout, (outer, channels, inner, _) = dense_like(plan.layout, dtype), plan.tensor.shape
    values = fused._on(DnnActor)(*args, out=port.empty(layout))
    before, after = min(size // 2, channels), min((size - 1) // 2, channels)
    windows = kernels.Windows((before + 1 + after,), (1,), (1,), (before,), (after,))
    rows = packed((outer, inner, channels), dtype)
    launch = kernels.launch_of(kernel, windows, rows, (channels,), inner, size)
    call = Call(port, "local_response_norm")
    source = call.read(values, "x", layout)
    result, target = call.write(None, layout)
    call.run(run, launch, source, target)
    return result


def checked(size: Any, alpha: Any, beta: Any, k: Any) -> LrnOptions:
    return LrnOptions(
        integer(size, "size", 1), finite(alpha, "alpha"), finite(beta, "beta"), finite(k, "k")
    )


def forward(port: Port, x: GpuBuffer, options: LrnOptions, out: GpuBuffer | None) -> GpuBuffer:
    what = "local_response_norm"
    port.read(x, "x")
    plan, call = _plan(what, x._layout, options), Call(port, what)
    if plan.layout.size and not plan.native:
        check_target(port, out, x.shape, x.dtype)
        mean = _over_windows(port, plan, options.size, "average", _squared, x)
        return _normalised._on(DnnActor)(x, mean, *options[1:], out=out)  # type: ignore[no-any-return]
    source = call.read(x, "x", plan.layout)
    y, target = call.write(out, plan.layout)
    if plan.layout.size:
        call.run(run_lrn, options, plan.tensor, source, target)
    return y


def backward(
    port: Port, grad: GpuBuffer, x: GpuBuffer, options: LrnOptions, out: GpuBuffer | None
) -> GpuBuffer:
    what = "local_response_norm_backward"
    port.read(x, "x")
    plan, call = _plan(what, x._layout, options), Call(port, what)
    check_operand(port, what, "grad", grad, x.shape, x.dtype)
    if plan.layout.size and not plan.native:
        check_target(port, out, x.shape, x.dtype)
        given = grad, x, _over_windows(port, plan, options.size, "average", _squared, x)
        pulled = _over_windows(
            port, plan, options.size, "average_backward", _pull, *given, *options[1:]
        )
        return _gradient._on(DnnActor)(*given, pulled, *options[1:], out=out)  # type: ignore[no-any-return]
    sources = call.read(grad, "grad", plan.layout), call.read(x, "x", plan.layout)
    dx, target = call.write(out, plan.layout)
    if plan.layout.size:
        call.run(run_lrn_backward, options, plan.tensor, x.nbytes, *sources, target)
    return dx
