"""Computes a temporary where it is read, if that is cheaper than a kernel and a trip to memory."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Hashable, Sequence
from typing import NamedTuple

from ...core.layout import Shape, coalesce
from ...driver.graph.script import Memory
from .kernels import Kernel, View, Work, reaches, writes_of

# A longer expression is stored. Grouping then puts it in the same kernel as its readers, if it can.
_MOST_NODES, _MOST_LOADS = 64, 12
_MOST_READS = 8

# Costs are in the time of one addition, on a GPU of about 50 TFLOP/s and 3 TB/s.
_LAUNCH, _BYTE = 30_000_000, 8
_FREE = frozenset({"input", "scalar", "constant", "real", "imag"})
_CHEAP = frozenset({
    "add", "subtract", "multiply", "negative", "positive", "absolute", "square", "cast", "where",
    "maximum", "minimum", "equal", "not_equal", "less", "less_equal", "greater", "greater_equal",
    "logical_and", "logical_or", "logical_not", "bitwise_and", "bitwise_or", "bitwise_xor",
    "invert", "isfinite", "narrow",
})  # fmt: skip
_COSTLY = 40


class _Source(NamedTuple):
    kernel: Kernel
    position: int


def inlined(works: Sequence[Work], movable: Collection[Memory]) -> list[Work]:
    """The kernels whose results are no longer read are still there."""
    writers = Counter(memory for work in works for memory in writes_of(work))
    reads, elements = Counter[Memory](), Counter[Memory]()
    for work in works:
        for view in work.loads if isinstance(work, Kernel) else ():
            reads[view.memory] += 1
            elements[view.memory] += work.size  # type: ignore[union-attr]
    sources: dict[Memory, _Source] = {}
    written: dict[Hashable, int] = {}
    done: list[Work] = []
    for position, work in enumerate(works):
        if isinstance(work, Kernel):
            if any(view.memory in sources for view in work.loads):
                work = _with_sources(work, sources, written)
            memory = work.outputs[0].memory
            alone = len(work.stores) == 1 and not work.reductions and writers[memory] == 1
            if alone and memory in movable and _pays(work, reads[memory], elements[memory]):
                sources[memory] = _Source(work, position)
            written.update((view.space, position) for view in work.outputs)
        else:
            written.update((memory.space, position) for memory in work.writes)
        if reaches(work):
            sources.clear()
        done.append(work)
    return done


def _pays(source: Kernel, reads: int, elements: int) -> bool:
    """Its result is read so many times, by kernels that have so many elements in all."""
    if len(source.nodes) > _MOST_NODES or len(source.loads) > _MOST_LOADS or reads > _MOST_READS:
        return False
    steps = sum(1 if n.op in _CHEAP else _COSTLY for n in source.nodes if n.op not in _FREE)
    # Each reader has its own copy of the code, which takes time to compile.
    if reads > 1 and steps > _COSTLY + 4:
        return False
    loaded = sum(view.nbytes(source.shape) for view in source.loads)
    stored = source.outputs[0].nbytes(source.shape)
    traffic = loaded * (reads - 1) - stored * (reads + 1)
    return (steps + len(source.loads)) * (elements - source.size) + _BYTE * traffic <= _LAUNCH


def _with_sources(
    reader: Kernel, sources: dict[Memory, _Source], written: dict[Hashable, int]
) -> Kernel:
    new, outputs, shape = Kernel(reader.shape, []), reader.outputs, reader.shape
    stores = [view for view, _ in reader.stores]

    def is_safe(view: View) -> bool:
        met = (each for each in outputs if view.meets(each, shape))
        return all(each in stores and view.in_step(each) for each in met)

    def load(view: View) -> int:
        source, position = sources.get(view.memory) or (None, 0)
        if source is None or any(written.get(v.space, -1) > position for v in source.loads):
            return new.load(view)
        room = len(new.loads) + len(source.loads) + len(reader.loads) <= 2 * _MOST_LOADS
        room &= len(new.nodes) + len(reader.nodes) <= 2 * _MOST_NODES
        seen = _seen_through(source, view, shape) if room else None
        if seen is None or not all(map(is_safe, seen.values())):
            return new.load(view)
        new.calls += source.calls[:_MOST_NODES]
        return new.splice(source.nodes, lambda own: new.load(seen[own]))[source.stores[0][1]]

    new.take(reader, new.splice(reader.nodes, load))
    new.calls += reader.calls
    return new


def _seen_through(source: Kernel, view: View, shape: Shape) -> dict[View, View] | None:
    """For each input of `source`, the view over `shape` that has what `view`'s elements come from.

    None if strides cannot say that, as where `view` joins axes that an input does not.
    """
    store = source.stores[0][0]
    if view.dtype != store.dtype:
        return None
    if shape == source.shape and view.in_step(store):
        return {each: each for each in source.loads}
    order = sorted(range(len(source.shape)), key=lambda axis: -store.strides[axis])
    columns = source.shape, store.strides, *(each.strides for each in source.loads)
    axes = coalesce(*(tuple([column[axis] for axis in order]) for column in columns))
    if any(steps[0] <= 0 for _, steps in axes):
        return None

    def indices(distance: int) -> list[int] | None:
        found, rest = [], abs(distance)
        for _, steps in axes:
            index, rest = divmod(rest, steps[0])
            found.append(index if distance > 0 else -index)
        return None if rest else found

    moves = [indices(distance) for distance in (view.address - store.address, *view.strides)]
    if None in moves:
        return None
    first, *along = (move for move in moves if move is not None)
    for axis, (length, _) in enumerate(axes):
        ends = [(n - 1) * move[axis] for n, move in zip(shape, along, strict=True)]
        least, most = sum(end for end in ends if end < 0), sum(end for end in ends if end > 0)
        if first[axis] + least < 0 or first[axis] + most >= length:
            return None

    def distance(move: list[int], operand: int) -> int:
        return sum(index * steps[operand] for index, (_, steps) in zip(move, axes, strict=True))

    return {
        each: each._replace(
            address=each.address + distance(first, k),
            strides=tuple([distance(move, k) for move in along]),
        )
        for k, each in enumerate(source.loads, 1)
    }
