"""Moves each kernel into an earlier one of the same shape, where nothing between them objects."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from ...core.layout import Shape
from ..planning import MOST_REDUCTIONS
from ..schedule import walking_order
from .kernels import Kernel, View, Work, reaches

# These bound a kernel's registers, its parameters, and the time that it takes to compile.
_MOST_NODES, _MOST_OPERANDS, _MOST_SCALARS = 256, 32, 64
# Up to this size a kernel costs only its launch, so even unrelated ones are worth joining.
_SMALL = 1 << 14


def grouped(works: Sequence[Work]) -> list[Work]:
    groups: list[Work] = []
    # The last group that writes each space, that uses it, and that has each shape.
    writer: dict[Hashable, int] = {}
    user: dict[Hashable, int] = {}
    of_shape: dict[Shape, int] = {}
    barrier = -1
    for work in works:
        if isinstance(work, Kernel):
            read, written = ({view.space for view in x} for x in (work.loads, work.outputs))
        else:
            read, written = ({memory.space for memory in x} for x in (work.reads, work.writes))
        place = len(groups)
        if isinstance(work, Kernel):
            first = max(
                barrier, *(writer.get(s, -1) for s in read), *(user.get(s, -1) for s in written)
            )
            others = {user.get(space, -1) for space in read} | {of_shape.get(work.shape, -1)}
            choices = (at for at in (first, *sorted(others)) if at >= max(first, 0))
            place = next((at for at in choices if _accepts(groups[at], work)), place)
            of_shape[work.shape] = max(place, of_shape.get(work.shape, -1))
            if place == len(groups):
                groups.append(Kernel(work.shape, []))
            _join(groups[place], work)  # type: ignore[arg-type]
        else:
            groups.append(work)
            barrier = place if reaches(work) else barrier
        writer.update(dict.fromkeys(written, place))
        user.update((space, max(place, user.get(space, -1))) for space in read | written)
    return groups


def _accepts(group: Work, kernel: Kernel) -> bool:
    shape = kernel.shape
    if not isinstance(group, Kernel) or group.shape != shape:
        return False
    own, theirs = group.loads + group.outputs, kernel.loads + kernel.outputs
    if (
        len(group.nodes) + len(kernel.nodes) > _MOST_NODES
        or len(own) + len(theirs) > _MOST_OPERANDS
        or group.scalars + kernel.scalars > _MOST_SCALARS
        or len(group.reductions) + len(kernel.reductions) > MOST_REDUCTIONS
        or (group.reductions and kernel.reductions and group.axes != kernel.axes)
    ):
        return False
    if kernel.size > _SMALL:
        shares = not {view[1:] for view in own}.isdisjoint(view[1:] for view in theirs)
        if not shares or _order(group) != _order(kernel):
            return False
    return _leaves_alone(group, theirs) and _leaves_alone(kernel, own)


def _order(kernel: Kernel) -> list[int]:
    views = [view for view, _ in kernel.stores] or kernel.loads
    return walking_order(kernel.shape, [view.strides for view in views])


def _leaves_alone(kernel: Kernel, views: Sequence[View]) -> bool:
    """Whether it writes no element of these but each thread's own."""
    shape = kernel.shape
    for store, _ in kernel.stores:
        if any(store.meets(view, shape) and not store.in_step(view) for view in views):
            return False
    return not any(result.meets(view, shape) for result, _ in kernel.reductions for view in views)


def _join(group: Kernel, kernel: Kernel) -> None:
    stored = {view[1:]: node for view, node in group.stores}

    def load(view: View) -> int:
        return stored[view[1:]] if view[1:] in stored else group.load(view)

    numbers = group.splice(kernel.nodes, load)
    replaced = {view[1:] for view, _ in kernel.stores}
    group.stores = [each for each in group.stores if each[0][1:] not in replaced]
    group.take(kernel, numbers)
    group.calls += kernel.calls
