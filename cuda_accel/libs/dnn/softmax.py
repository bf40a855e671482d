"""Softmax and its logarithm along any axis, and their gradients."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Sequence
from typing import NamedTuple

from numpy.lib.array_utils import normalize_axis_tuple

from ...core.buffer import GpuBuffer
from ...core.errors import NotSupported
from ...core.layout import Layout, Shape, memory_order, packed_in
from .._shared import check_dtype, name_of
from . import softmax_rows
from .actor import DnnActor
from .arguments import check_operand, dense_like
from .base import DnnBase
from .call import FLOATS, Call
from .generated import Step, apply
from .legacy import MOST_ELEMENTS, Packed, described
from .repeats import ColdCall

#: Several are taken together, as if they were one.
Axes = int | Sequence[int]

_ACCURATE, _LOG = 1, 2
_CHANNEL = 1


class Pieces(NamedTuple):
    """A call for cuDNN."""

    layout: Layout
    algorithm: int
    #: Tensors that are small enough for it, and their offsets in bytes.
    parts: tuple[tuple[Packed, int], ...]


def _axes(axis: Axes) -> Shape:
    try:
        return tuple(map(operator.index, axis if isinstance(axis, Sequence) else (axis,)))
    except TypeError:
        raise TypeError(f"axis must be an int or a tuple of ints, not {axis!r}") from None


def _together(given: Layout, axes: Shape) -> Layout:
    """A dense layout in which no other axis lies between these: like the given one, if that can."""
    layout = dense_like(given, given.dtype)
    order = [axis for axis in memory_order(layout) if layout.shape[axis] > 1]
    places = [place for place, axis in enumerate(order) if axis in axes]
    if not places or places[-1] - places[0] < len(places):
        return layout
    return packed_in(sorted(memory_order(layout), key=axes.__contains__), given.shape, given.dtype)


@functools.lru_cache(maxsize=1024)
def _plan(what: str, given: Layout, axes: Shape) -> Step | Pieces:
    """Dense memory in any order is (outer, the axes, inner), which cuDNN takes as N, C and H."""
    log, backward = what.startswith("log"), what.endswith("backward")
    shape, dtype = given.shape, given.dtype
    check_dtype(what, "y" if backward else "x", dtype, FLOATS)
    axes = normalize_axis_tuple(axes, len(shape) or 1)
    layout, long = _together(given, axes), [axis for axis in axes if shape and shape[axis] > 1]
    length = math.prod(shape[axis] for axis in long)
    inner = min((layout.strides[axis] // dtype.itemsize for axis in long), default=1)
    if inner == 1 or not given.size:
        launch = softmax_rows.launch_of(layout, length, log, backward) if given.size else None
        inputs = (("y", layout), ("grad", layout)) if backward else (("x", layout),)
        return Step(what, launch, inputs, layout)
    each = length * inner
    if each > MOST_ELEMENTS:
        raise NotSupported(
            f"{what} takes at most {MOST_ELEMENTS:,} elements along the axis and those after it "
            f"in memory, but shape {shape} has {each:,}: split it"
        )
    outer, step, name = given.size // each, MOST_ELEMENTS // each, name_of(dtype)
    parts = tuple(
        (Packed(name, (min(step, outer - first), length, inner, 1)), first * each * dtype.itemsize)
        for first in range(0, outer, step)
    )
    return Pieces(layout, _LOG if log else _ACCURATE, parts)


def _run(
    actor: DnnActor,
    algorithm: int,
    parts: tuple[tuple[Packed, int], ...],
    target: int,
    *sources: int,
) -> None:
    symbol = "cudnnSoftmaxBackward" if len(sources) > 1 else "cudnnSoftmaxForward"
    for tensor, at in parts:
        d, one, zero = described(actor, tensor)
        inputs = [word for source in sources for word in (d, source + at)]
        actor.call(symbol, algorithm, _CHANNEL, one, *inputs, zero, d, target + at)


def _apply(
    cold: ColdCall, what: str, operands: tuple[GpuBuffer, ...], axis: Axes, out: GpuBuffer | None
) -> GpuBuffer:
    """`operands` are x alone, or y and its gradient."""
    plan = _plan(what, operands[0]._layout, _axes(axis))
    if isinstance(plan, Step):
        return apply(cold, plan, operands, out)
    call = Call(cold.port, what)
    sources = [call.read(operand, "an operand", plan.layout) for operand in operands]
    result, target = call.write(out, plan.layout)
    call.run(_run, plan.algorithm, plan.parts, target, *sources)
    return result


def _forward(
    cold: ColdCall, x: GpuBuffer, out: GpuBuffer | None, what: str, axis: Axes
) -> GpuBuffer:
    cold.port.read(x, "x")
    return _apply(cold, what, (x,), axis, out)


def _backward(
    cold: ColdCall, y: GpuBuffer, grad: GpuBuffer, out: GpuBuffer | None, what: str, axis: Axes
) -> GpuBuffer:
    cold.port.read(y, "y")
    check_operand(cold.port, what, "grad", grad, y.shape, y.dtype)
    return _apply(cold, what, (y, grad), axis, out)


class Softmax(DnnBase):
    def softmax(self, x: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """exp(x) over its sum along `axis`, or over a tuple of axes.

        The result lies in memory as x does, unless another axis lies between those.
        """
        return self._repeat(_forward, (x,), out, ("softmax", axis))

    def log_softmax(
        self, x: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The logarithm of `softmax`, which stays finite where that underflows."""
        return self._repeat(_forward, (x,), out, ("log_softmax", axis))

    def softmax_backward(
        self, grad: GpuBuffer, y: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of the *result* `y = softmax(x, axis)`."""
        return self._repeat(_backward, (y, grad), out, ("softmax_backward", axis))

    def log_softmax_backward(
        self, grad: GpuBuffer, y: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of the *result* `y = log_softmax(x, axis)`."""
        return self._repeat(_backward, (y, grad), out, ("log_softmax_backward", axis))
