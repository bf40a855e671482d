"""A generated kernel as the passes see it: nodes whose leaves are views of memory."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ...core.layout import Shape
from ...driver.graph.script import Call, Memory
from ..program import ITEMSIZES, Node, Reduction


class View(NamedTuple):
    """An operand, over its kernel's shape."""

    memory: Memory
    #: Equal for all views that may overlap.
    space: Hashable
    address: int
    strides: Shape
    dtype: str

    def extent(self, shape: Shape) -> tuple[int, int]:
        low, high = self.address, self.address + ITEMSIZES[self.dtype]
        for n, step in zip(shape, self.strides, strict=True):
            low, high = (low + (n - 1) * step, high) if step < 0 else (low, high + (n - 1) * step)
        return low, high

    def meets(self, other: View, shape: Shape) -> bool:
        if self.space != other.space:
            return False
        (low, high), (their_low, their_high) = self.extent(shape), other.extent(shape)
        return low < their_high and their_low < high

    def in_step(self, other: View) -> bool:
        """Whether each thread has the same element of both."""
        return self[1:] == other[1:]

    def nbytes(self, shape: Shape) -> int:
        lengths = (n for n, step in zip(shape, self.strides, strict=True) if step)
        return math.prod(lengths) * ITEMSIZES[self.dtype]


class Number(NamedTuple):
    """A scalar node's value. Those that change are equal only if they always will be."""

    data: bytes
    parts: tuple[Any, ...]


@dataclass(eq=False)
class Kernel:
    """It reads all its inputs before it writes. No axis has length 1."""

    shape: Shape
    #: The calls that it does the work of.
    calls: list[Call]
    #: An input's value is a `View`, and a scalar's a `Number`.
    nodes: list[Node] = field(default_factory=list)
    stores: list[tuple[View, int]] = field(default_factory=list)
    reductions: list[tuple[View, Reduction]] = field(default_factory=list)
    axes: Shape = ()
    loads: list[View] = field(default_factory=list)
    scalars: int = 0
    #: As `Task.backwards`.
    backwards: bool = False
    _numbers: dict[Node, int] = field(default_factory=dict)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def outputs(self) -> list[View]:
        return [view for view, _ in (*self.stores, *self.reductions)]

    def add(self, op: str, dtype: str, args: tuple[int, ...] = (), value: Any = None) -> int:
        """The node's number. It has each distinct one once."""
        node = Node(op, dtype, args, value)
        if (number := self._numbers.get(node)) is None:
            number = self._numbers[node] = len(self.nodes)
            self.nodes.append(node)
            if op == "input":
                self.loads.append(value)
            self.scalars += op == "scalar"
        return number

    def load(self, view: View) -> int:
        return self.add("input", view.dtype, (), view)

    def splice(self, nodes: Sequence[Node], load: Callable[[Any], int]) -> list[int]:
        """Add another's nodes, with what `load` gives for each input. Returns their numbers."""
        numbers: list[int] = []
        for op, dtype, args, value in nodes:
            if op == "input":
                numbers.append(load(value))
            else:
                numbers.append(self.add(op, dtype, tuple([numbers[arg] for arg in args]), value))
        return numbers

    def take(self, other: Kernel, numbers: Sequence[int] | dict[int, int]) -> None:
        """Write `other`'s outputs too, whose nodes have these numbers here."""
        self.stores += [(view, numbers[node]) for view, node in other.stores]
        self.reductions += [
            (view, each._replace(node=numbers[each.node])) for view, each in other.reductions
        ]
        self.axes = other.axes if other.reductions else self.axes

    def pruned(self) -> Kernel:
        """Without the nodes that no output needs."""
        needed = {node for _, node in self.stores} | {each.node for _, each in self.reductions}
        for number in reversed(range(len(self.nodes))):
            if number in needed:
                needed.update(self.nodes[number].args)
        if len(needed) == len(self.nodes):
            return self
        new, numbers = Kernel(self.shape, self.calls), dict[int, int]()
        for number in sorted(needed):
            op, dtype, args, value = self.nodes[number]
            numbers[number] = new.add(op, dtype, tuple([numbers[arg] for arg in args]), value)
        new.take(self, numbers)
        return new


#: A call that is not a `Kernel` stays as it is.
Work = Kernel | Call


def memories(views: Iterable[View]) -> tuple[Memory, ...]:
    return tuple([view.memory for view in views])


def reads_of(work: Work) -> tuple[Memory, ...]:
    """All whose earlier contents it may need."""
    if isinstance(work, Kernel):
        return memories(work.loads)
    return work.reads if work.replaces else work.reads + work.writes


def writes_of(work: Work) -> tuple[Memory, ...]:
    return memories(work.outputs) if isinstance(work, Kernel) else work.writes


def reaches(work: Work) -> bool:
    return not isinstance(work, Kernel) and work.step.reaches
