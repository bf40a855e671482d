"""Describes strided arrays to cuFFT, where its advanced layout can."""

from __future__ import annotations

import itertools
import math

from ....core.layout import Layout, Shape, coalesce, memory_order
from ....driver.memory.copies import Axes
from ..actor.spec import Side, Spec
from .request import Pass

# A plan has one batch axis, and the others take a call for each index. Beyond this many calls, each
# on fewer bytes than this, it is quicker to copy the array into an order that needs one.
_MANY_CALLS = 16
_FEW_BYTES = 1 << 20
# Neighbouring transforms that fill a cache line are worth keeping in one call.
_LINE = 128


def plan_axes(transform: Pass, dst: Layout) -> Shape:
    """The axes that a plan needs, outermost first. A halved axis must be the last."""
    halved = transform.axes[-1:] if transform.kind.real else ()
    others = (axis for axis in memory_order(dst) if axis in transform.axes and axis not in halved)
    return (*(axis for axis in others if dst.shape[axis] > 1), *halved) or transform.axes[-1:]


def describe(transform: Pass, src: Layout, dst: Layout) -> tuple[Spec, Axes] | None:
    """The plan, and the axes to repeat it along. None if an array must be copied first."""
    kind, axes = transform.kind, plan_axes(transform, dst)
    for layout in (src, dst):
        steps = (step for n, step in zip(layout.shape, layout.strides, strict=True) if n > 1)
        if any(step <= 0 or step % layout.dtype.itemsize for step in steps):
            return None
    others = [axis for axis in memory_order(dst) if axis not in axes]
    columns = (tuple(each[a] for a in others) for each in (dst.shape, dst.strides, src.strides))
    for (batch, (to, source)), rest in _choices(coalesce(*columns), dst.dtype.itemsize):
        calls = math.prod(n for n, _ in rest)
        if calls > _MANY_CALLS and dst.nbytes < calls * _FEW_BYTES:
            continue
        if any(step % kind.alignment for _, steps in rest for step in steps):
            continue
        sides = _side(src, axes, source), _side(dst, axes, to)
        if sides[0] and sides[1]:
            lengths = tuple(transform.lengths[transform.axes.index(axis)] for axis in axes)
            return Spec(kind.name, lengths, batch, sides[0], sides[1]), rest
    return None


def _choices(batch: Axes, itemsize: int) -> list[tuple[tuple[int, Shape], Axes]]:
    """Each axis that is fit to be the plan's batch, with the rest. The best comes first."""
    if not batch:
        return [((1, (0, 0)), [])]
    *outer, inner = batch
    choices = [(inner, outer)] if inner[0] * itemsize >= _LINE else []
    *shorter, longest = sorted(batch)
    if inner == longest or inner[0] <= _MANY_CALLS or inner[1][0] > itemsize:
        choices.append((longest, shorter))
    return choices


def _side(layout: Layout, axes: Shape, dist: int) -> Side | None:
    """`dist` is in bytes, and 0 for a batch of one."""
    shape, itemsize = [layout.shape[axis] for axis in axes], layout.dtype.itemsize
    strides = [layout.strides[axis] // itemsize if layout.shape[axis] > 1 else 1 for axis in axes]
    embed = shape[:1]
    for n, (outer, inner) in zip(shape[1:], itertools.pairwise(strides), strict=True):
        if outer % inner or outer < n * inner:
            return None
        embed.append(outer // inner)
    return Side(tuple(embed), strides[-1], dist // itemsize or shape[0] * strides[0])
