"""Plans kernels/tensor/resolve.cuh, and the gather or the scatter that follows it."""

from __future__ import annotations

import functools
import math
import struct
from typing import Literal, NamedTuple

from ...core.layout import Layout, Shape, broadcast_strides, layout_of, packed
from ..structure import lookups, windows
from ..structure.lookups import Action, Rule, plan_lookup
from ..structure.windows import Windows
from .jobs import NULL, THREADS, Job, Pointer, index_type, moved, operands, source, walk
from .sorting import INT64

#: What becomes of the places: only a write needs them all to be good, and only updates that
#: differ need the last of equal places to win.
Care = Literal["read", "write", "last"]

#: One block resolves up to so many indices, in one launch.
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
def plan_move(action: Action, care: Care, indexed: Indexed, dense: Layout, alignment: int) -> Job:
    """Its operands are the indices, what it reads, what it writes, and a token for each index."""
    count = len(indexed.indices)
    job, pointers = Job("gather" if action == "GATHER" else "scatter"), operands(2 * count + 2)
    places = _resolve(job, care, indexed, None, pointers[:count] + pointers[count + 2 :])
    read, written = pointers[count : count + 2]
    other, view = (written, read) if action == "GATHER" else (read, written)
    span = span_of(indexed)
    walked = windows.along(span.layout.shape, indexed.shape, indexed.axis)
    rule = Rule("CLAMP" if action == "GATHER" else "DROP")
    layouts = dense, span.layout, packed(indexed.shape, INT64)
    _lookup(job, action, rule, walked, layouts, alignment, other, moved(view, span.offset), places)
    return job


@functools.lru_cache(maxsize=1024)
def plan_places(indexed: Indexed) -> Job:
    """Its operands are the indices, the places to write along the span, and the tokens."""
    count = len(indexed.indices)
    job, pointers = Job("index"), operands(2 * count + 1)
    _resolve(job, "write", indexed, pointers[count], pointers[:count] + pointers[count + 1 :])
    return job


@functools.lru_cache(maxsize=1024)
def plan_put(
    rule: Rule, view: Layout, axis: int, indices: Layout, values: Layout, alignment: int
) -> Job:
    """For a mask, or for indices that are good and distinct. Its operands are they, the values
    and the view."""
    if rule.name == "MASK":
        every, rank = tuple(range(len(view.shape))), len(indices.shape)
        masked = tuple(a - axis if 0 <= a - axis < rank else None for a in every)
        walked = Windows(view.shape, every, masked, None, ())
    else:
        walked = windows.along(view.shape, indices.shape, axis)
    job, (at, dense, operand) = Job("scatter"), operands(3)
    _lookup(job, "SET", rule, walked, (values, view, indices), alignment, dense, operand, at)
    return job


def with_constant(job: Job, item: bytes) -> Job:
    """A scatter whose values are null, made to write `item` instead."""
    new, last = Job(job.name), job.steps[-1]
    new.scratch, new.cleared = job.scratch, job.cleared
    new.steps = [*job.steps[:-1], last._replace(tail=last.tail[:-16] + item.ljust(16, b"\0"))]
    return new


def repeated(shape: Shape, view: Layout) -> Layout:
    """That of one element of the view's dtype, broadcast."""
    return layout_of(shape, (0,) * len(shape), view.dtype, False)


def _lookup(
    job: Job,
    action: Action,
    rule: Rule,
    walked: Windows,
    layouts: tuple[Layout, Layout, Layout],
    alignment: int,
    *pointers: Pointer,
) -> None:
    if layouts[0].size:
        variant, blocks, tail = plan_lookup(action, rule, walked, *layouts, alignment)
        code = lookups.source_of, variant
        job.launch(code, "lookup", blocks, (*pointers, NULL, NULL), tail, lookups.THREADS)


def _resolve(
    job: Job, care: Care, indexed: Indexed, places: Pointer | None, given: list[Pointer]
) -> Pointer:
    """`given` is the indices and then the tokens. Without `places`, they go to scratch memory."""
    span, count, rank = span_of(indexed), math.prod(indexed.shape), len(indexed.shape)
    slots = shift = 0
    if care == "last":
        bits, slots = (2 * count - 1).bit_length(), span.layout.shape[indexed.axis]
        if slots > 1 << bits:
            slots, shift = 1 << bits, 64 - bits
    index, alone = index_type(max(count, slots)), count <= ONE_BLOCK
    table = NULL if care == "read" else job.room((slots + 1) * int(index[1:]) // 8, not alone)
    places = places or job.room(8 * count)

    walk_rank, walked = walk(indexed.shape, *(broadcast_strides(x, rank) for x in indexed.indices))
    axes = b""
    for k, (x, step) in enumerate(zip(indexed.indices, span.steps, strict=True)):
        size = -x.dtype.itemsize if x.dtype.kind == "i" else x.dtype.itemsize
        axes += struct.pack("<3q", indexed.view.shape[indexed.axis + k], step, size)
    names = {"OPERANDS": len(indexed.indices), "RANK": walk_rank}
    code = source("walk.cuh", "report.cuh", "resolve.cuh", Index=index, **names)
    phases = [_PLACE, *[_CLAIM] * (care == "last"), *[_SETTLE] * (care != "read")]
    blocks = 1 if alone else min(-(-count // THREADS), _MOST_BLOCKS)
    for phase in [sum(phases) + _CLEAR * (care != "read")] if alone else phases:
        tail = struct.pack("<Qq2Q", phase, span.origin, slots, shift) + axes + walked
        job.launch(code, "resolve", blocks, (places, table, *given), tail)
    return places
