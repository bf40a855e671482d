"""Plans gathers and scatters by several arrays: kernels/tensor/lookup.cuh and resolve.cuh."""

from __future__ import annotations

import functools
import math
import struct
from typing import NamedTuple

from ...core.layout import Layout, Shape, broadcast_strides, layout_of, packed
from ..structure import lookups, windows
from ..structure.lookups import Action, Rule, plan_lookup
from ..structure.windows import Windows
from .jobs import NULL, THREADS, Job, Pointer, index_type, is_aligned, moved, operands, source, walk
from .sorting import INT64

#: One block resolves up to so many indices, in one launch. A power of two.
ONE_BLOCK = 2048
_CLEAR, _PLACE, _CLAIM, _SETTLE = 1, 2, 4, 8
_MOST_BLOCKS = 1 << 16


class Indexed(NamedTuple):
    """A view, and the arrays of integers that index its axes from `axis` on."""

    view: Layout
    axis: int
    indices: tuple[Layout, ...]
    #: That to which they broadcast.
    shape: Shape

    @property
    def result(self) -> Shape:
        whole, stop = self.view.shape, self.axis + len(self.indices)
        return whole[: self.axis] + self.shape + whole[stop:]


class Span(NamedTuple):
    """The view, with one axis that passes through all the elements of those that are indexed."""

    layout: Layout
    #: Its first element's bytes from the view's, and the place in it of the view's first.
    offset: int
    origin: int
    steps: Shape


@functools.lru_cache(maxsize=1024)
def span_of(indexed: Indexed) -> Span:
    view, first, stop = indexed.view, indexed.axis, indexed.axis + len(indexed.indices)
    lengths, strides = view.shape[first:stop], broadcast_strides(view, len(view.shape))[first:stop]
    unit = math.gcd(*strides) or view.dtype.itemsize
    steps = tuple(stride // unit for stride in strides)
    reach = [(n - 1) * step for n, step in zip(lengths, steps, strict=True)]
    shape = (*view.shape[:first], sum(map(abs, reach)) + 1, *view.shape[stop:])
    origin = -sum(each for each in reach if each < 0)
    layout = view.with_axes(shape, (*view.strides[:first], unit, *view.strides[stop:]))
    return Span(layout, -origin * unit, origin, steps)


@functools.lru_cache(maxsize=1024)
def plan_gather(indexed: Indexed, alignment: int) -> Job:
    """For indices of one dtype. Its operands are the view, they, the result and a token."""
    view, axis, indices, shape = indexed
    stop, dtype = axis + len(indices), indices[0].dtype
    steps = broadcast_strides(view, len(view.shape))
    before, after = (0,) * axis, (0,) * len(steps[stop:])
    vectors = lookups.Vectors(
        f"{dtype.kind}{8 * dtype.itemsize}",
        tuple(before + broadcast_strides(x, len(shape)) + after for x in indices),
        components=tuple((steps[k], view.shape[k] - 1) for k in range(axis, stop)),
    )
    within, result = (
        steps[:axis] + (0,) * len(shape) + steps[stop:],
        packed(indexed.result, view.dtype),
    )
    planned = lookups.plan_walk(
        "GATHER", Rule("CLAMP", True, True), result, within, vectors, alignment
    )
    job, (operand, *at, dense, token) = Job("gather"), operands(*[True] * (len(indices) + 3))
    _lookup(job, planned, dense, operand, *at, NULL, token, NULL, NULL)
    return job


@functools.lru_cache(maxsize=1024)
def plan_scatter(action: Action, indexed: Indexed, values: Layout | None, alignment: int) -> Job:
    """Its operands are the indices, the values, the view, a token for each index, and then two
    words of a constant if there are no values."""
    every, span, axis = [True] * len(indexed.indices), span_of(indexed), indexed.axis
    job, pointers = Job("scatter"), operands(*every, values, True, *every, not values, not values)
    at, (dense, view, *tokens) = pointers[: len(every)], pointers[len(every) : -2]
    values = values or _repeated(indexed.result, indexed.view)
    # Only where the values differ does it matter which wins.
    contested = action == "SET" and any(values.strides[axis : axis + len(indexed.shape)])
    single = len(indexed.view.shape) == len(every) and math.prod(indexed.shape) <= ONE_BLOCK
    if action == "SET" and single and is_aligned(span.layout, math.gcd(alignment, *values.strides)):
        _resolve(job, contested, indexed, None, [view, *at, dense, *tokens, *pointers[-2:]], values)
        return job
    places = _resolve(job, contested, indexed, None, [NULL, *at, NULL, *tokens, NULL, NULL])
    walked = windows.along(span.layout.shape, indexed.shape, axis)
    layouts = values, span.layout, packed(indexed.shape, INT64)
    planned = plan_lookup(action, Rule("DROP"), walked, *layouts, alignment)
    _lookup(job, planned, dense, moved(view, span.offset), places, NULL, NULL, *pointers[-2:])
    return job


@functools.lru_cache(maxsize=1024)
def plan_places(indexed: Indexed) -> Job:
    """Its operands are the indices, the places to write along the span, and the tokens."""
    count = len(indexed.indices)
    job, pointers = Job("index"), operands(*[True] * (2 * count + 1))
    given = [NULL, *pointers[:count], NULL, *pointers[count + 1 :], NULL, NULL]
    _resolve(job, False, indexed, pointers[count], given)
    return job


@functools.lru_cache(maxsize=1024)
def plan_put(view: Layout, axis: int, at: Layout, values: Layout | None, alignment: int) -> Job:
    """As `plan_scatter` with no tokens, for a mask or for indices that are good and distinct."""
    if at.dtype.kind == "b":
        every, rank = tuple(range(len(view.shape))), len(at.shape)
        masked = tuple(a - axis if 0 <= a - axis < rank else None for a in every)
        rule, walked = Rule("MASK"), Windows(view.shape, every, masked, None, ())
    else:
        rule, walked = Rule("CLAMP"), windows.along(view.shape, at.shape, axis)
    indices, dense, operand, *constant = operands(True, values, True, not values, not values)
    values = values or _repeated(walked.shape, view)
    planned, job = plan_lookup("SET", rule, walked, values, view, at, alignment), Job("scatter")
    _lookup(job, planned, dense, operand, indices, NULL, NULL, *constant)
    return job


def _repeated(shape: Shape, view: Layout) -> Layout:
    return layout_of(shape, (0,) * len(shape), view.dtype, False)


def _lookup(job: Job, planned: lookups.Launch, *pointers: Pointer) -> None:
    code = lookups.source_of, planned.variant
    job.launch(code, "lookup", planned.blocks, pointers, planned.tail, lookups.THREADS)


def _resolve(
    job: Job,
    contested: bool,
    indexed: Indexed,
    places: Pointer | None,
    given: list[Pointer],
    values: Layout | None = None,
) -> Pointer:
    """`given` is a `Resolve`'s fields from `target` to `constant`. With `values` it moves them.
    Otherwise the places go to `places`, or to scratch memory."""
    span, count, rank = span_of(indexed), math.prod(indexed.shape), len(indexed.shape)
    slots = shift = 0
    if contested:
        bits, slots = (2 * count - 1).bit_length(), span.layout.shape[indexed.axis]
        if slots > 1 << bits:
            slots, shift = 1 << bits, 64 - bits
    index, alone = index_type(max(count, slots)), count <= ONE_BLOCK
    table = NULL if values else job.room((slots + 1) * int(index[1:]) // 8, not alone)
    places = NULL if values else places or job.room(8 * count)

    arrays = (*indexed.indices, values) if values else indexed.indices
    walk_rank, walked = walk(indexed.shape, *(broadcast_strides(x, rank) for x in arrays))
    axes = b""
    for k, (x, step) in enumerate(zip(indexed.indices, span.steps, strict=True)):
        size = -x.dtype.itemsize if x.dtype.kind == "i" else x.dtype.itemsize
        axes += struct.pack("<3q", indexed.view.shape[indexed.axis + k], step, size)
    code = source(
        "walk.cuh",
        "report.cuh",
        "resolve.cuh",
        Index=index,
        Item=lookups.UNITS[values.dtype.itemsize if values else 1],
        ARRAYS=len(indexed.indices),
        OPERANDS=len(arrays),
        RANK=walk_rank,
        MOVES=int(bool(values)),
        MOST_ALONE=ONE_BLOCK,
    )
    target = span.offset, span.layout.strides[indexed.axis]
    phases = [_PLACE, *[_CLAIM] * contested, _SETTLE]
    blocks = 1 if alone else min(-(-count // THREADS), _MOST_BLOCKS)
    threads = min(-(-count // 32) * 32, 1024) if alone else THREADS
    for phase in [sum(phases) + _CLEAR] if alone else phases:
        tail = struct.pack("<2qQq2Q", *target, phase, span.origin, slots, shift) + axes + walked
        job.launch(code, "resolve", blocks, (places, table, *given), tail, threads)
    return places
