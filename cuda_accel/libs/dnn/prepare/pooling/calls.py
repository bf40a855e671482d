"""Checks a pooling call, and plans it once for each layout."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.dtypes import as_dtype
from .....core.layout import Layout, Shape, layout_of
from .....tensor.base import TensorPart
from .....tensor.planning import Formula
from ...._shared.arguments import check_dtype, integer
from ...actor import DnnActor
from ...actor.generated import Launch, run, run_max_backward
from ..arguments import check_operand
from ..call import FLOATS, Call, Step, apply, dense, is_channels_last
from ..repeats import ColdCall
from . import kernels
from .kernels import Windows, launch_of

_LARGEST = (1 << 31) - 1

Sizes = int | tuple[int | None, ...] | None


class Request(NamedTuple):
    """A call's arguments, fit to be a key."""

    #: "max", "average" or "adaptive". For the last, `kernel_size` is the output's size.
    kind: str
    rank: int
    kernel_size: Sizes
    stride: Sizes = None
    padding: Sizes = 0
    dilation: Sizes = 1
    ceil_mode: bool = False
    count_include_pad: bool = False
    divisor: Sizes = None


class PoolingPlan(NamedTuple):
    x: Layout
    y: Layout
    indices: Layout
    #: By kernel. There are none for an empty input.
    launches: dict[str, Launch]
    forward: Step
    #: If the result is simply the mean of the pooled axes.
    mean: Formula | None


def maximum(
    rank: int, kernel_size: Any, stride: Any, padding: Any, dilation: Any, ceil: bool
) -> Request:
    return Request(
        "max", rank, _sizes(kernel_size, "kernel_size"), _sizes(stride, "stride"),
        _sizes(padding, "padding"), _sizes(dilation, "dilation"), bool(ceil),
    )  # fmt: skip


def average(
    rank: int, kernel_size: Any, stride: Any, padding: Any, ceil: bool, padded: bool, divisor: Any
) -> Request:
    return Request(
        "average", rank, _sizes(kernel_size, "kernel_size"), _sizes(stride, "stride"),
        _sizes(padding, "padding"), 1, bool(ceil), bool(padded),
        _sizes(divisor, "divisor_override"),
    )  # fmt: skip


def adaptive(rank: int, output_size: Any) -> Request:
    return Request("adaptive", rank, _sizes(output_size, "output_size"))


def _sizes(value: Any, name: str) -> Sizes:
    if type(value) is int or value is None:
        return value
    try:
        if isinstance(value, tuple | list) or np.ndim(value):
            return tuple(n if n is None else operator.index(n) for n in value)
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an int or a sequence of ints, not {value!r}") from None


def _per_axis(value: Sizes, name: str, rank: int, least: int, default: Shape = ()) -> Shape:
    given = value if isinstance(value, tuple) else (value,)
    given = given * rank if len(given) == 1 else given
    if len(given) != rank:
        raise ValueError(f"{name} needs one value or {rank}, not {value}")
    found = []
    for axis, n in enumerate(given):
        if n is None and not default:
            raise TypeError(f"{name} must be an int or a sequence of ints, not {value!r}")
        found.append(default[axis] if n is None else n)
        if n is not None and not least <= n <= _LARGEST:
            raise ValueError(f"{name} must be from {least} to {_LARGEST:,}, not {value}")
    return tuple(found)


def _sliding(what: str, request: Request, space: Shape) -> tuple[Windows, Shape]:
    rank = request.rank
    kernel = _per_axis(request.kernel_size, "kernel_size", rank, 1)
    stride = _per_axis(None if request.stride == () else request.stride, "stride", rank, 1, kernel)
    padding = _per_axis(request.padding, "padding", rank, 0)
    dilation = _per_axis(request.dilation, "dilation", rank, 1)
    pooled = []
    for n, k, s, p, d in zip(space, kernel, stride, padding, dilation, strict=True):
        if p > k // 2:
            raise ValueError(f"padding {padding} is more than half of kernel_size {kernel}")
        room = n + 2 * p - d * (k - 1) - 1
        steps = -(-room // s) if request.ceil_mode else room // s
        # No window starts in the padding at the end.
        pooled.append(steps + (steps * s < n + p))
    if min(pooled) < 1:
        raise ValueError(
            f"{what}: kernel_size {kernel} with dilation {dilation} does not fit in {space} with "
            f"padding {padding}"
        )
    windows = Windows(kernel, stride, dilation, padding, padding, False, request.count_include_pad)
    return windows, tuple(pooled)


def _shared_out(request: Request, space: Shape) -> tuple[Windows, Shape]:
    pooled = _per_axis(request.kernel_size, "output_size", request.rank, 1, space)
    ones, zeros = (1,) * request.rank, (0,) * request.rank
    kernel = tuple(n // m for n, m in zip(space, pooled, strict=True))
    even = not any(n % m for n, m in zip(space, pooled, strict=True))
    # Small, equal windows are worth compiling in.
    if not even or math.prod(kernel) > kernels.MOST_UNROLLED:
        return Windows(ones, ones, ones, zeros, zeros, adaptive=True), pooled
    return Windows(kernel, kernel, ones, zeros, zeros), pooled


@functools.cache
def _mean(what: str, axes: Shape) -> Formula:
    return Formula(what, lambda x: x.mean(axes, keepdims=True))


@functools.lru_cache(maxsize=1024)
def _plan(what: str, request: Request, given: Layout) -> PoolingPlan:
    check_dtype(what, "x", given.dtype, FLOATS)
    rank, shape = request.rank, given.shape
    if len(shape) - rank not in (1, 2):
        raise ValueError(
            f"{what} takes a batch, which may be left out, channels and {rank} more axes, but x "
            f"has shape {shape}"
        )
    leading, space = shape[:-rank], shape[-rank:]
    if not all(space):
        raise ValueError(f"{what} cannot pool an empty axis, and x has shape {shape}")
    divisor = 0
    if request.divisor is not None:
        divisor = integer(request.divisor, "divisor_override", -_LARGEST)
    if request.divisor is not None and not divisor:
        raise ValueError("divisor_override must be one int and not zero")
    adapts = request.kind == "adaptive"
    windows, pooled = _shared_out(request, space) if adapts else _sliding(what, request, space)

    added = (1,) * (2 - len(leading))
    last = is_channels_last(given.with_axes(added + shape, added + given.strides))

    def laid_out(lengths: Shape, dtype: Any) -> Layout:
        strides = dense(added + leading + lengths, dtype, last).strides[len(added) :]
        return layout_of(leading + lengths, strides, dtype, True)

    x, inner = laid_out(space, given.dtype), leading[-1] if last else 1
    names = kernels.MAXIMA if request.kind == "max" else kernels.AVERAGES
    launches = {
        name: launch_of(name, windows, x, pooled, inner, divisor)
        for name in (names if x.size else ())
    }
    covered = adapts or (windows.kernel == space and not any(windows.before))
    is_mean = request.kind != "max" and covered and math.prod(pooled) == 1 and not divisor
    mean = _mean(what, tuple(range(len(leading), len(shape)))) if is_mean and x.size else None
    y, indices = laid_out(pooled, given.dtype), laid_out(pooled, as_dtype(np.int64))
    return PoolingPlan(
        x, y, indices, launches, Step(what, launches.get(names[0]), (("x", x),), y), mean
    )


def forward(
    cold: ColdCall, x: GpuBuffer, out: GpuBuffer | None, what: str, kind: Callable[..., Request],
    *options: Any,
) -> GpuBuffer:  # fmt: skip
    cold.port.read(x, "x")
    plan = _plan(what, kind(*options), x._layout)
    if plan.mean:
        # A reduction shares one large window out among threads.
        return cold.port.parts[TensorPart]._evaluate(plan.mean, (x,), out, DnnActor)  # type: ignore[no-any-return]
    return apply(cold, plan.forward, (x,), out)


def with_indices(
    port: Port, x: GpuBuffer, out: GpuBuffer | None, what: str, kind: Callable[..., Request],
    *options: Any,
) -> tuple[GpuBuffer, GpuBuffer]:  # fmt: skip
    port.read(x, "x")
    plan, call = _plan(what, kind(*options), x._layout), Call(port, what)
    source = call.read(x, "x", plan.x)
    (y, target), (indices, places) = call.write(out, plan.y), call.write(None, plan.indices)
    if plan.launches:
        call.run(run, plan.launches["max_and_places"], source, target, places)
    return y, indices


def backward(
    port: Port, what: str, request: Request, grad: GpuBuffer, x: GpuBuffer, out: GpuBuffer | None
) -> GpuBuffer:
    port.read(x, "x")
    plan, call = _plan(what, request, x._layout), Call(port, what)
    check_operand(port, what, "grad", grad, plan.y.shape, plan.y.dtype)
    launches, dy = plan.launches, call.read(grad, "grad", plan.y)
    source = call.read(x, "x", plan.x) if request.kind == "max" else 0
    dx, target = call.write(out, plan.x)
    if "average_backward" in launches:
        call.run(run, launches["average_backward"], dy, target)
    elif launches:
        steps = launches["places"], launches["max_backward"]
        call.run(run_max_backward, *steps, plan.y.size, dy, source, target)
    return dx
