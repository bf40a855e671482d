"""Graphs: their edges, their copies, and the user's objects that they keep alive."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ...core.errors import NotSupported
from ..capture import Capture, Graph, Node, UserObject
from ..lib import Ptr, Status
from .devices import DriverPart

_INVALID = "CUDA_ERROR_INVALID_VALUE"
MEMORY_NODES = ("MEM_ALLOC", "MEM_FREE")


class Graphs(DriverPart):
    def graph(self, handle: int) -> Graph:
        return self.machine.get(handle, Graph, _INVALID)

    def node(self, handle: int, kind: str = "") -> Node:
        node = self.machine.get(handle, Node, _INVALID)
        if kind not in ("", node.kind):
            raise Status(_INVALID, f"the node's type is {node.kind}, not {kind}")
        return node

    def handle_of(self, thing: Node | Graph) -> int:
        """Most never need one."""
        thing.handle = thing.handle or self.machine.add(thing)
        return thing.handle

    def nodes_of(self, graph: Graph, handles: Ptr, count: int, edges: Ptr = None) -> list[Node]:
        if edges and any(self.ffi.buffer(edges, count * self.ffi.sizeof("CUgraphEdgeData"))[:]):
            raise NotSupported("the mock does not model the data of edges")
        if count and not handles:
            raise Status(_INVALID, "the list of nodes is NULL")
        nodes = [self.node(handles[index]) for index in range(count)]
        if any(node.graph is not graph for node in nodes):
            raise Status(_INVALID, "a dependency is not a node of the graph")
        return nodes

    def copy_of(self, graph: Graph, nested: bool = False) -> Graph:
        copy = Graph(held=Counter(graph.held), conditions=dict(graph.conditions), nested=nested)
        for thing, count in copy.held.items():
            thing.references += count
        twins = {
            node: replace(node, graph=copy, handle=0, original=self.handle_of(node))
            for node in graph.nodes
        }
        for twin in twins.values():
            twin.after = [twins[other] for other in twin.after]
            twin.bodies = tuple(self.copy_of(body, nested=True) for body in twin.bodies)
        copy.nodes = list(twins.values())
        return copy

    def destroy(self, graph: Graph) -> None:
        for each in graph.family():
            for handle in (each.handle, *(node.handle for node in each.nodes)):
                self.machine.objects.pop(handle, None)
            while each.held:
                thing, count = each.held.popitem()
                thing.release(count)

    def abandon(self, capture: Capture) -> None:
        self.machine.end_capture(capture)
        if not capture.graph.nested:
            self.destroy(capture.graph)

    def cuGraphCreate(self, out: Ptr, flags: int) -> None:
        if flags:
            raise Status(_INVALID, "flags must be 0")
        out[0] = self.handle_of(Graph())

    def cuGraphDestroy(self, handle: int) -> None:
        graph = self.graph(handle)
        if graph.nested or any(capture.graph is graph for capture in self.machine.captures):
            raise Status(_INVALID, "the graph belongs to a node, or to a capture")
        self.destroy(graph)

    def clone(self, handle: int, nested: bool = False) -> Graph:
        graph = self.graph(handle)
        for node in (node for each in graph.family() for node in each.nodes):
            if node.kind in (*MEMORY_NODES, "CONDITIONAL"):
                why = f"a graph with a node of type {node.kind} cannot be copied"
                raise Status("CUDA_ERROR_NOT_SUPPORTED", why)
        return self.copy_of(graph, nested)

    def cuGraphClone(self, out: Ptr, handle: int) -> None:
        out[0] = self.handle_of(self.clone(handle))

    def twin_in(self, graph: Graph, handle: int) -> Node:
        for node in (node for each in graph.family() for node in each.nodes):
            if node.original == handle != 0:
                return node
        raise Status(_INVALID, f"the graph has no copy of the node {handle:#x}")

    def cuGraphNodeFindInClone(self, out: Ptr, node: int, handle: int) -> None:
        out[0] = self.handle_of(self.twin_in(self.graph(handle), node))

    def _list(self, nodes: Sequence[Node], out: Ptr, count: Ptr, edges: Ptr = None) -> None:
        room = count[0] if out else 0
        for index in range(room):
            out[index] = self.handle_of(nodes[index]) if index < len(nodes) else 0
        if edges:
            size = room * self.ffi.sizeof("CUgraphEdgeData")
            self.ffi.memmove(edges, bytes(size), size)
        count[0] = min(room, len(nodes)) if out else len(nodes)

    def cuGraphGetNodes(self, handle: int, out: Ptr, count: Ptr) -> None:
        self._list(self.graph(handle).nodes, out, count)

    def cuGraphGetRootNodes(self, handle: int, out: Ptr, count: Ptr) -> None:
        self._list([node for node in self.graph(handle).nodes if not node.after], out, count)

    def cuGraphGetEdges_v2(self, handle: int, start: Ptr, end: Ptr, edges: Ptr, count: Ptr) -> None:
        nodes = self.graph(handle).nodes
        self._list([other for node in nodes for other in node.after], start, [count[0]])
        self._list([node for node in nodes for _ in node.after], end, count, edges)

    def cuGraphNodeGetDependencies_v2(self, handle: int, out: Ptr, edges: Ptr, count: Ptr) -> None:
        self._list(self.node(handle).after, out, count, edges)

    def cuGraphNodeGetDependentNodes_v2(
        self, handle: int, out: Ptr, edges: Ptr, count: Ptr
    ) -> None:
        node = self.node(handle)
        assert node.graph
        self._list([other for other in node.graph.nodes if node in other.after], out, count, edges)

    def _edges(
        self, handle: int, starts: Ptr, ends: Ptr, edges: Ptr, count: int, present: bool
    ) -> list[tuple[Node, Node]]:
        graph = self.graph(handle)
        both = (self.nodes_of(graph, handles, count, edges) for handles in (starts, ends))
        pairs = list(zip(*both, strict=True))
        if len(set(pairs)) < count or any(a is b or (a in b.after) != present for a, b in pairs):
            why = "is missing" if present else "is there already, or leads from a node to itself"
            raise Status(_INVALID, f"an edge {why}")
        return pairs

    def cuGraphAddDependencies_v2(
        self, handle: int, starts: Ptr, ends: Ptr, edges: Ptr, count: int
    ) -> None:
        for start, end in self._edges(handle, starts, ends, edges, count, present=False):
            end.after.append(start)

    def cuGraphRemoveDependencies_v2(
        self, handle: int, starts: Ptr, ends: Ptr, edges: Ptr, count: int
    ) -> None:
        self._check_removable(self.graph(handle))
        for start, end in self._edges(handle, starts, ends, edges, count, present=True):
            end.after.remove(start)

    def _check_removable(self, graph: Graph) -> None:
        if any(node.kind in MEMORY_NODES for node in graph.nodes):
            raise Status("CUDA_ERROR_NOT_SUPPORTED", "a graph with memory nodes can only grow")

    def cuGraphDestroyNode(self, handle: int) -> None:
        node = self.node(handle)
        assert node.graph
        self._check_removable(node.graph)
        node.graph.nodes.remove(node)
        for other in node.graph.nodes:
            other.after = [each for each in other.after if each is not node]
        self.destroy(Graph([node]))

    def cuGraphNodeGetType(self, handle: int, out: Ptr) -> None:
        out[0] = self.constants[f"CU_GRAPH_NODE_TYPE_{self.node(handle).kind}"]

    def cuGraphDebugDotPrint(self, handle: int, path: Ptr, flags: int) -> None:
        places, lines = {node: place for place, node in enumerate(self.graph(handle).nodes)}, []
        for node, place in places.items():
            lines.append(f'"node_{place}"[label={json.dumps(node.name)}];\n')
            before = sorted(places[other] for other in node.after)
            lines += [f'"node_{other}" -> "node_{place}";\n' for other in before]
        try:
            file = Path(os.fsdecode(self.ffi.string(path)))
            file.write_text(f"digraph dot {{\n{''.join(lines)}}}\n", "utf-8")
        except OSError as error:
            raise Status("CUDA_ERROR_OPERATING_SYSTEM", str(error)) from None

    def cuUserObjectCreate(self, out: Ptr, data: Ptr, destroy: Ptr, count: int, flags: int) -> None:
        if not (destroy and count) or flags != self.constants["CU_USER_OBJECT_NO_DESTRUCTOR_SYNC"]:
            why = "it needs a destructor, a reference, and CU_USER_OBJECT_NO_DESTRUCTOR_SYNC"
            raise Status(_INVALID, why)

        def end() -> None:
            del self.machine.objects[handle]
            destroy(data)

        out[0] = handle = self.machine.add(UserObject(end, count))

    def _counted(self, handle: int, count: int, taken: bool = False) -> UserObject:
        thing = self.machine.get(handle, UserObject, _INVALID)
        if not count or (taken and count > thing.references):
            raise Status(_INVALID, f"the count is {count}, and it has {thing.references}")
        return thing

    def cuUserObjectRetain(self, handle: int, count: int) -> None:
        self._counted(handle, count).references += count

    def cuUserObjectRelease(self, handle: int, count: int) -> None:
        self._counted(handle, count, taken=True).release(count)

    def cuGraphRetainUserObject(self, graph: int, handle: int, count: int, flags: int) -> None:
        moves = flags == self.constants["CU_GRAPH_USER_OBJECT_MOVE"]
        thing = self._counted(handle, count, taken=moves)
        self.graph(graph).held[thing] += count
        thing.references += 0 if moves else count

    def cuGraphReleaseUserObject(self, graph: int, handle: int, count: int) -> None:
        held, thing = self.graph(graph).held, self._counted(handle, count)
        if count > held[thing]:
            raise Status(_INVALID, f"the graph has {held[thing]} references, not {count}")
        held -= Counter({thing: count})
        thing.release(count)
