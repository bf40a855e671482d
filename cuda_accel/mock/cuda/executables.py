"""Instantiated graphs. A launch queues the nodes one after another, in an order that is legal."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass

from ...core.errors import NotSupported
from ..capture import Graph, Node, Step
from ..lib import Ptr, Status
from ..objects import Context, Work
from .graphs import MEMORY_NODES
from .nodes import Nodes

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_FLAG = "CUDA_GRAPH_INSTANTIATE_FLAG_"
_ILLEGAL_ADDRESS, _TIMEOUT = 700, 702
_NOT_IN_A_BODY = (*MEMORY_NODES, "HOST", "EVENT_RECORD", "WAIT_EVENT")
#: A loop that never ends meets this, as a kernel meets the step budget.
_MOST_TURNS = 20_000


@dataclass(eq=False)
class Executable:
    graph: Graph
    context: Context
    flags: int


def _flattened(graph: Graph) -> Iterator[Node]:
    for node in graph.latest_first():
        if node.kind == "GRAPH":
            yield from _flattened(node.bodies[0])
        elif node.enabled:
            yield node


def _difference(old: Graph, new: Graph) -> tuple[str, Node | None] | None:
    """Why one cannot be updated to the other. Nodes pair up in the order of their making."""
    if len(old.nodes) != len(new.nodes):
        return "TOPOLOGY_CHANGED", None
    twins = dict(zip(old.nodes, new.nodes, strict=True))
    for was, node in twins.items():
        if [twins[other] for other in was.after] != node.after:
            return "TOPOLOGY_CHANGED", node
        if was.kind != node.kind:
            return "NODE_TYPE_CHANGED", node
        if len(was.bodies) != len(node.bodies):
            return "PARAMETERS_CHANGED", node
        if found := next(filter(None, map(_difference, was.bodies, node.bodies)), None):
            return found
    return None


class Executables(Nodes):
    def _executable(self, handle: int) -> Executable:
        return self.machine.get(handle, Executable, _INVALID)

    def cuGraphInstantiateWithFlags(self, out: Ptr, handle: int, flags: int) -> None:
        if flags & self.constants[f"{_FLAG}DEVICE_LAUNCH"]:
            raise NotSupported("the mock does not model graphs that kernels launch")
        graph, context = self.graph(handle), self.machine.context()
        for each in graph.family():
            if not all(condition.used for condition in each.conditions.values()):
                raise Status(_INVALID, "a condition belongs to no node")
            for body in (
                body for node in each.in_order() if node.condition for body in node.bodies
            ):
                if kinds := {node.kind for node in _flattened(body)}.intersection(_NOT_IN_A_BODY):
                    raise Status(_INVALID, f"a conditional's body cannot have {min(kinds)} nodes")
        out[0] = self.machine.add(Executable(self.copy_of(graph), context, flags))

    def cuGraphInstantiateWithParams(self, out: Ptr, handle: int, params: Ptr) -> None:
        params.result_out = self.constants["CUDA_GRAPH_INSTANTIATE_ERROR"]
        params.hErrNode_out = 0
        self.cuGraphInstantiateWithFlags(out, handle, params.flags)
        params.result_out = self.constants["CUDA_GRAPH_INSTANTIATE_SUCCESS"]

    def cuGraphExecGetFlags(self, handle: int, out: Ptr) -> None:
        out[0] = self._executable(handle).flags & ~self.constants[f"{_FLAG}UPLOAD"]

    def cuGraphExecDestroy(self, handle: int) -> None:
        self.destroy(self._executable(handle).graph)
        del self.machine.objects[handle]

    def cuGraphUpload(self, handle: int, stream: int) -> None:
        self._executable(handle)
        self.machine.stream(stream).uncapturable("uploading a graph")

    def cuGraphLaunch(self, handle: int, stream_handle: int) -> None:
        machine, executable = self.machine, self._executable(handle)
        stream, family = machine.stream(stream_handle), executable.graph.family()
        stream.uncapturable("launching a graph")
        if executable.context is not stream.context:
            raise Status(_INVALID, "the graph and the stream differ in context")
        nodes = list(_flattened(executable.graph))
        self._move_memory(nodes, executable.flags)
        # The user's objects stay until the launch has ended.
        held = [thing for graph in family for thing in graph.held]
        for thing in held:
            thing.references += 1
        if conditions := [each for graph in family for each in graph.conditions.values()]:

            def reset(work: Work) -> None:
                for each in conditions:
                    each.value = each.value if each.default is None else each.default

            machine.enqueue_work(stream, "a graph's conditions", reset)
        for node in nodes:
            if node.kind == "EVENT_RECORD":
                self.cuEventRecord(node.params.eventRecord.event, stream_handle)
            elif node.kind == "WAIT_EVENT":
                self.cuStreamWaitEvent(stream_handle, node.params.eventWait.event, 0)
            for step in self._steps(node):
                run = functools.partial(self._replay, step)
                machine.enqueue_work(stream, step.name, run, step.long)

        def end() -> None:
            for thing in held:
                thing.release(1)

        if held:
            machine.enqueue(stream, "a graph's end", end)

    def _move_memory(self, nodes: list[Node], flags: int) -> None:
        frees_first = flags & self.constants[f"{_FLAG}AUTO_FREE_ON_LAUNCH"]
        changes: dict[int, bool] = {}
        for node in (node for node in nodes if node.kind in MEMORY_NODES):
            allocates = node.kind == "MEM_ALLOC"
            address = node.params.alloc.dptr if allocates else node.params.free.dptr
            if changes.get(address, self.in_graphs[address].live) == allocates and not (
                allocates and frees_first
            ):
                state = "has not been freed since its last launch" if allocates else "is not live"
                raise Status(_INVALID, f"the graph's allocation at {address:#x} {state}")
            changes[address] = allocates
        for address, live in changes.items():
            self.in_graphs[address].live = live

    def _steps(self, node: Node) -> tuple[Step, ...]:
        if not node.condition:
            return node.steps
        condition, kind = node.condition, node.params.conditional.type
        bodies = [[s for n in _flattened(body) for s in self._steps(n)] for body in node.bodies]
        loops, switches = (
            kind == self.constants[f"CU_GRAPH_COND_TYPE_{name}"] for name in ("WHILE", "SWITCH")
        )

        def run(work: Work) -> None:
            engine = self.machine.engine
            for _ in range(_MOST_TURNS):
                chosen = condition.value if switches else int(not condition.value)
                if chosen >= len(bodies):
                    return
                for step in bodies[chosen]:
                    with contextlib.nullcontext() if step.long else self.machine.lock:
                        self._replay(step, work)
                    if engine.fault:
                        return
                if not loops:
                    return
            engine.crash(_TIMEOUT, f"a graph's loop has taken over {_MOST_TURNS} turns")

        return (Step("a conditional node", run, True, ()),)

    def _replay(self, step: Step, work: Work) -> None:
        if gone := [handle for handle in step.needs if handle not in self.machine.objects]:
            why = f"a graph runs {step.name}, whose module or plan {gone[0]:#x} was destroyed"
            self.machine.engine.crash(_ILLEGAL_ADDRESS, why)
        else:
            step.run(work)

    def cuGraphExecUpdate_v2(self, handle: int, graph: int, info: Ptr) -> None:
        executable, new = self._executable(handle), self.graph(graph)
        info.result = info.errorNode = info.errorFromNode = 0
        if found := _difference(executable.graph, new):
            info.result = self.constants[f"CU_GRAPH_EXEC_UPDATE_ERROR_{found[0]}"]
            info.errorNode = self.handle_of(found[1]) if found[1] else 0
            raise Status("CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE", found[0].replace("_", " ").lower())
        old, executable.graph = executable.graph, self.copy_of(new)
        for before, after in zip(old.family(), executable.graph.family(), strict=True):
            for was, node in zip(before.nodes, after.nodes, strict=True):
                node.original, node.enabled = was.original, was.enabled
        self.destroy(old)

    def cuGraphExecNodeSetParams(self, handle: int, node: int, params: Ptr) -> None:
        self.change(self.twin_in(self._executable(handle).graph, node), params)

    def cuGraphExecKernelNodeSetParams_v2(self, handle: int, node: int, kernel: Ptr) -> None:
        self.cuGraphExecNodeSetParams(handle, node, self.general("KERNEL", kernel))

    def cuGraphExecHostNodeSetParams(self, handle: int, node: int, host: Ptr) -> None:
        self.cuGraphExecNodeSetParams(handle, node, self.general("HOST", host))

    def cuGraphExecMemcpyNodeSetParams(self, handle: int, node: int, copy: Ptr, own: int) -> None:
        self.cuGraphExecNodeSetParams(handle, node, self.general("MEMCPY", copy))

    def cuGraphExecMemsetNodeSetParams(self, handle: int, node: int, fill: Ptr, own: int) -> None:
        self.cuGraphExecNodeSetParams(handle, node, self.general("MEMSET", fill))

    def _switchable(self, handle: int, node: int) -> Node:
        twin = self.twin_in(self._executable(handle).graph, node)
        if twin.kind not in ("KERNEL", "MEMCPY", "MEMSET"):
            raise Status(_INVALID, f"a node of type {twin.kind} cannot be turned off")
        return twin

    def cuGraphNodeSetEnabled(self, handle: int, node: int, enabled: int) -> None:
        self._switchable(handle, node).enabled = bool(enabled)

    def cuGraphNodeGetEnabled(self, handle: int, node: int, out: Ptr) -> None:
        out[0] = self._switchable(handle, node).enabled
