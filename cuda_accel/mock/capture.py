"""Graphs, and stream capture: what is recorded in place of running, and what a capture forbids."""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from .lib import Status

if TYPE_CHECKING:
    from .objects import Context, Stream, Work

UNSUPPORTED = "CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED"


class Step(NamedTuple):
    name: str
    run: Callable[[Work], None]
    long: bool
    #: The handles that must still be alive when it runs.
    needs: tuple[int, ...]


@dataclass(eq=False)
class UserObject:
    destroy: Callable[[], object]
    references: int

    def release(self, count: int) -> None:
        self.references -= count
        if count and not self.references:
            self.destroy()


@dataclass(eq=False)
class Condition:
    """What a conditional node goes by, which kernels set."""

    context: Context
    #: Its value at the start of each launch, if any.
    default: int | None
    value: int = 0
    used: bool = False


@dataclass(eq=False)
class Node:
    #: The end of its name in `CUgraphNodeType`.
    kind: str = "KERNEL"
    steps: tuple[Step, ...] = ()
    #: Its `CUgraphNodeParams`, unless a library's call made it, and what they point to.
    params: Any = None
    kept: object = None
    #: A child graph, or a conditional's bodies.
    bodies: tuple[Graph, ...] = ()
    condition: Condition | None = None
    after: list[Node] = field(default_factory=list, repr=False)
    graph: Graph | None = field(default=None, repr=False)
    handle: int = 0
    #: The handle of the node that it is a copy of.
    original: int = 0
    enabled: bool = True

    @property
    def name(self) -> str:
        return self.steps[0].name if self.steps else self.kind.lower()


@dataclass(eq=False)
class Graph:
    nodes: list[Node] = field(default_factory=list)
    held: Counter[UserObject] = field(default_factory=Counter)
    conditions: dict[int, Condition] = field(default_factory=dict)
    handle: int = 0
    #: Whether it belongs to another graph's node.
    nested: bool = False

    def family(self) -> list[Graph]:
        """It, and all the graphs inside it."""
        return [self, *(g for node in self.nodes for body in node.bodies for g in body.family())]

    def in_order(self) -> list[Node]:
        """Each node after those that it follows."""
        places = {node: place for place, node in enumerate(self.nodes)}
        if all(places[other] < places[node] for node in self.nodes for other in node.after):
            return list(self.nodes)
        try:
            return list(TopologicalSorter({n: n.after for n in self.nodes}).static_order())
        except CycleError:
            raise Status("CUDA_ERROR_INVALID_VALUE", "the graph has a cycle") from None

    def latest_first(self) -> list[Node]:
        """As `in_order`, but as unlike the order of their making as it can be.

        So a missing edge gives a wrong result.
        """
        places = {node: -place for place, node in enumerate(self.in_order())}
        sorter = TopologicalSorter({node: node.after for node in self.nodes})
        sorter.prepare()
        ready: list[tuple[int, Node]] = []
        ordered: list[Node] = []
        while sorter.is_active():
            for node in sorter.get_ready():
                heapq.heappush(ready, (places[node], node))
            ordered.append(heapq.heappop(ready)[1])
            sorter.done(ordered[-1])
        return ordered


@dataclass(eq=False)
class Capture:
    origin: Stream
    #: "GLOBAL", "THREAD_LOCAL" or "RELAXED".
    mode: str
    thread: int
    graph: Graph
    #: For each stream that takes part, the nodes that its next one will follow.
    ends: dict[Stream, tuple[Node, ...]]
    number: int = 0
    #: Whether it records a single node that the user has described.
    explicit: bool = False
    #: What `cuStreamGetCaptureInfo` last pointed its caller to, for each stream.
    lent: dict[Stream, object] = field(default_factory=dict)
    #: Why it was invalidated.
    invalid: str = ""

    def check(self) -> None:
        if self.invalid:
            raise Status("CUDA_ERROR_STREAM_CAPTURE_INVALIDATED", self.invalid)

    def add(self, stream: Stream, *steps: Step) -> Node:
        self.check()
        node = Node(steps=steps, after=list(self.ends[stream]), graph=self.graph)
        self.graph.nodes.append(node)
        self.ends[stream] = (node,)
        return node

    def follow(self, stream: Stream, nodes: Iterable[Node]) -> None:
        self.ends[stream] = tuple(dict.fromkeys((*self.ends.get(stream, ()), *nodes)))

    def forbid(self, why: str, status: str = UNSUPPORTED) -> NoReturn:
        self.invalid = self.invalid or why
        raise Status(status, why)

    def joined(self) -> bool:
        """Whether the first stream has waited for all the others."""
        reached, stack = set[Node](), list(self.ends[self.origin])
        while len(self.ends) > 1 and stack:
            if (node := stack.pop()) not in reached:
                reached.add(node)
                stack += node.after
        return all(reached >= set(ends) for s, ends in self.ends.items() if s is not self.origin)
