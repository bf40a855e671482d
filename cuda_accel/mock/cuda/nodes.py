"""A graph's nodes, from their parameters. Each records the call that does the same on a stream."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core.errors import NotSupported
from ..capture import Capture, Condition, Graph, Node, UserObject
from ..lib import Ptr, Status
from ..objects import Context, Event, Stream
from .graph_memory import GraphMemory
from .libraries import Libraries
from .pitched import Pitched
from .streams import Streams

_INVALID = "CUDA_ERROR_INVALID_VALUE"
#: Where a `CUgraphNodeParams` has what the older functions of each type take.
_MEMBERS = {
    "KERNEL": ("kernel",),
    "MEMCPY": ("memcpy", "copyParams"),
    "MEMSET": ("memset",),
    "HOST": ("host",),
    "MEM_ALLOC": ("alloc",),
    "MEM_FREE": ("free", "dptr"),
    "GRAPH": ("graph", "graph"),
    "EVENT_RECORD": ("eventRecord", "event"),
    "WAIT_EVENT": ("eventWait", "event"),
}


def _adder(kind: str) -> Callable[..., None]:
    def add(self: Nodes, out: Ptr, graph: int, after: Ptr, count: int, value: Ptr) -> None:
        self.cuGraphAddNode_v2(out, graph, after, None, count, params := self.general(kind, value))
        if kind == "MEM_ALLOC":
            value.dptr = params.alloc.dptr

    return add


def _getter(kind: str) -> Callable[..., None]:
    def get(self: Nodes, handle: int, out: Ptr) -> None:
        self.node(handle, kind)
        self.cuGraphNodeGetParams(handle, params := self.ffi.new("CUgraphNodeParams*"))
        self.ffi.memmove(out, self.member(params, kind), self.ffi.sizeof(self.ffi.typeof(out).item))

    return get


def _setter(kind: str) -> Callable[..., None]:
    def set_params(self: Nodes, handle: int, value: Ptr) -> None:
        self.cuGraphNodeSetParams(handle, self.general(kind, value))

    return set_params


class Nodes(GraphMemory, Libraries, Pitched, Streams):
    def member(self, params: Ptr, kind: str) -> Ptr:
        return self.ffi.addressof(params[0], *_MEMBERS[kind])

    def general(self, kind: str, value: Any) -> Ptr:
        """`value` is a handle or an address, or points to a struct."""
        params = self.ffi.new("CUgraphNodeParams*", [self.constants[f"CU_GRAPH_NODE_TYPE_{kind}"]])
        if isinstance(value, int):
            self.member(params, kind)[0] = value
        elif value:
            self.ffi.memmove(self.member(params, kind), value, self.ffi.sizeof(value[0]))
        else:
            raise Status(_INVALID, "the parameters are NULL")
        return params

    def _kind(self, params: Ptr) -> str:
        self.check_enum("CUgraphNodeType", params.type)
        name: str = self.ffi.typeof("CUgraphNodeType").elements[params.type]
        return name.removeprefix("CU_GRAPH_NODE_TYPE_")

    def _made(self, graph: Graph, params: Ptr) -> Node:
        node = Node(self._kind(params), params=self.ffi.new("CUgraphNodeParams*", params[0]))
        if node.kind == "GRAPH":
            if params.graph.ownership:
                raise NotSupported("the mock does not model moving a graph into another")
            node.bodies = (self.clone(params.graph.graph, nested=True),)
        elif node.kind == "CONDITIONAL":
            if not graph.nested and params.conditional.handle not in graph.conditions:
                raise Status(_INVALID, "the condition was made for another graph")
            self._make_bodies(node, params.conditional)
        elif node.kind in ("EVENT_RECORD", "WAIT_EVENT"):
            self.machine.get(self.member(params, node.kind)[0], Event)
        elif node.kind != "EMPTY":
            self._record(node, graph, params)
        return node

    def _record(self, node: Node, graph: Graph, params: Ptr) -> None:
        machine, scratch = self.machine, Graph(held=graph.held)
        named = params.kernel.ctx if node.kind == "KERNEL" else 0
        stream = Stream(machine.get(named, Context) if named else machine.context(), False)
        stream.capture = Capture(stream, "RELAXED", 0, scratch, {stream: ()}, explicit=True)
        handle = machine.add(stream)
        try:
            self._queue(node.kind, params, handle)
        finally:
            del machine.objects[handle]
        if not scratch.nodes:
            raise Status(_INVALID, f"the node of type {node.kind} has a size of 0")
        node.steps = tuple(step for each in scratch.nodes for step in each.steps)
        if node.kind == "KERNEL":
            node.params, node.kept = scratch.nodes[0].params, scratch.nodes[0].kept
        elif node.kind == "MEM_ALLOC":
            node.params.alloc.dptr = params.alloc.dptr

    def _queue(self, kind: str, params: Ptr, stream: int) -> None:
        if kind == "KERNEL":
            it = params.kernel
            self.cuLaunchKernel(
                it.func or it.kern, it.gridDimX, it.gridDimY, it.gridDimZ, it.blockDimX,
                it.blockDimY, it.blockDimZ, it.sharedMemBytes, stream, it.kernelParams, it.extra,
            )  # fmt: skip
        elif kind == "MEMCPY":
            self.cuMemcpy3DAsync_v2(params.memcpy.copyParams, stream)
        elif kind == "MEMSET":
            it = params.memset
            if it.elementSize not in (1, 2, 4):
                raise Status(_INVALID, f"the element size must be 1, 2 or 4, not {it.elementSize}")
            value = it.value % (1 << 8 * it.elementSize)
            self._set_rows(it.dst, it.pitch, value, it.width, it.height, stream, it.elementSize)
        elif kind == "HOST":
            self.cuLaunchHostFunc(stream, params.host.fn, params.host.userData)
        elif kind == "MEM_ALLOC":
            it = params.alloc
            pool = self.pool_like(it.poolProps)
            self.allocate_async(self.ffi.addressof(it, "dptr"), it.bytesize, pool, stream)
        elif kind == "MEM_FREE":
            self.cuMemFreeAsync(params.free.dptr, stream)
        else:
            raise NotSupported(f"the mock does not model a graph's nodes of type {kind}")

    def cuGraphConditionalHandleCreate(
        self, out: Ptr, handle: int, context: int, default: int, flags: int
    ) -> None:
        graph, owner = self.graph(handle), self.machine.get(context, Context, _INVALID)
        resets = flags & self.constants["CU_GRAPH_COND_ASSIGN_DEFAULT"]
        out[0] = own = self.machine.add(condition := Condition(owner, default if resets else None))
        graph.conditions[own] = condition
        graph.held[UserObject(lambda: self.machine.objects.pop(own, None), 1)] = 1

    def _make_bodies(self, node: Node, given: Ptr) -> None:
        condition = self.machine.get(given.handle, Condition, _INVALID)
        sizes = {"IF": 2, "WHILE": 1, "SWITCH": 1 << 16}
        most = self.modelled("CUgraphConditionalNodeType", given.type, "CU_GRAPH_COND_TYPE_", sizes)
        if condition.used or not 0 < given.size <= most:
            raise Status(_INVALID, f"it needs a condition of its own, and 1 to {most} bodies")
        node.condition, condition.used = condition, True
        node.bodies = tuple(Graph(nested=True) for _ in range(given.size))
        node.kept = self.ffi.new("CUgraph[]", [self.handle_of(body) for body in node.bodies])
        given.phGraph_out = node.params.conditional.phGraph_out = node.kept

    def cuGraphAddNode_v2(
        self, out: Ptr, handle: int, after: Ptr, edges: Ptr, count: int, params: Ptr
    ) -> None:
        graph = self.graph(handle)
        if len(set(before := self.nodes_of(graph, after, count, edges))) < count:
            raise Status(_INVALID, "a dependency is given twice")
        graph.nodes.append(node := self._made(graph, params))
        node.graph, node.after = graph, before
        out[0] = self.handle_of(node)

    def cuGraphNodeGetParams(self, handle: int, out: Ptr) -> None:
        node = self.node(handle)
        if node.params is None:
            raise NotSupported(f"the mock has no parameters for the node of {node.name}")
        out[0] = node.params[0]
        if node.kind == "GRAPH":
            out.graph.graph = self.handle_of(node.bodies[0])

    def change(self, node: Node, params: Ptr) -> None:
        if node.kind != self._kind(params):
            raise Status(_INVALID, f"the node's type is {node.kind}, not {self._kind(params)}")
        if node.kind in ("MEM_ALLOC", "MEM_FREE", "CONDITIONAL"):
            raise Status("CUDA_ERROR_NOT_SUPPORTED", f"a node of type {node.kind} cannot change")
        assert node.graph
        new, old = self._made(node.graph, params), node.bodies
        node.steps, node.params, node.kept, node.bodies = (
            new.steps,
            new.params,
            new.kept,
            new.bodies,
        )
        for body in old:
            self.destroy(body)

    def cuGraphNodeSetParams(self, handle: int, params: Ptr) -> None:
        self.change(self.node(handle), params)

    def cuGraphAddEmptyNode(self, out: Ptr, graph: int, after: Ptr, count: int) -> None:
        params = self.ffi.new("CUgraphNodeParams*", [self.constants["CU_GRAPH_NODE_TYPE_EMPTY"]])
        self.cuGraphAddNode_v2(out, graph, after, None, count, params)

    def cuGraphAddMemcpyNode(
        self, out: Ptr, graph: int, after: Ptr, count: int, copy: Ptr, context: int
    ) -> None:
        self.cuGraphAddNode_v2(out, graph, after, None, count, self.general("MEMCPY", copy))

    def cuGraphAddMemsetNode(
        self, out: Ptr, graph: int, after: Ptr, count: int, fill: Ptr, context: int
    ) -> None:
        self.cuGraphAddNode_v2(out, graph, after, None, count, self.general("MEMSET", fill))

    cuGraphAddKernelNode_v2 = _adder("KERNEL")
    cuGraphAddHostNode = _adder("HOST")
    cuGraphAddMemAllocNode = _adder("MEM_ALLOC")
    cuGraphAddMemFreeNode = _adder("MEM_FREE")
    cuGraphAddChildGraphNode = _adder("GRAPH")
    cuGraphAddEventRecordNode = _adder("EVENT_RECORD")
    cuGraphAddEventWaitNode = _adder("WAIT_EVENT")

    cuGraphKernelNodeGetParams_v2 = _getter("KERNEL")
    cuGraphMemcpyNodeGetParams = _getter("MEMCPY")
    cuGraphMemsetNodeGetParams = _getter("MEMSET")
    cuGraphHostNodeGetParams = _getter("HOST")
    cuGraphMemAllocNodeGetParams = _getter("MEM_ALLOC")
    cuGraphMemFreeNodeGetParams = _getter("MEM_FREE")
    cuGraphChildGraphNodeGetGraph = _getter("GRAPH")
    cuGraphEventRecordNodeGetEvent = _getter("EVENT_RECORD")
    cuGraphEventWaitNodeGetEvent = _getter("WAIT_EVENT")

    cuGraphKernelNodeSetParams_v2 = _setter("KERNEL")
    cuGraphMemcpyNodeSetParams = _setter("MEMCPY")
    cuGraphMemsetNodeSetParams = _setter("MEMSET")
    cuGraphHostNodeSetParams = _setter("HOST")
    cuGraphEventRecordNodeSetEvent = _setter("EVENT_RECORD")
    cuGraphEventWaitNodeSetEvent = _setter("WAIT_EVENT")
