"""Graphs as cuda.core and cuda-bindings make them, on the mock as on a GPU."""

import threading

import numpy as np
import pytest
from driver_support import driver, fails

from kernels import HEADER

COUNTDOWN = (
    HEADER.replace("8.0", "8.4")
    + """.extern .func cudaGraphSetConditional(.param .b64 handle, .param .b32 value);
.visible .entry count(.param .u64 y, .param .u32 last, .param .u64 handle) {
    .reg .b32 %n, %last; .reg .b64 %y, %handle;
    ld.param.u64 %y, [y]; ld.param.u32 %last, [last]; ld.param.u64 %handle, [handle];
    ld.global.u32 %n, [%y]; add.u32 %n, %n, 1; st.global.u32 [%y], %n; sub.u32 %n, %last, %n;
    { .param .b64 a; .param .b32 b; st.param.b64 [a], %handle; st.param.b32 [b], %n;
      call.uni cudaGraphSetConditional, (a, b); }
    ret;
}"""
)


@pytest.fixture
def cu():
    with driver() as cu:
        cu.graph, cu.stream = cu.get("cuGraphCreate", 0), cu.get("cuStreamCreate", 0)
        cu.y = cu.address("cuMemAlloc_v2", 16)
        cu.cuMemsetD32_v2(cu.y, 0, 4)
        yield cu
        cu.cuMemFree_v2(cu.y)


def add(cu, kind, graph, *after, **members):
    members["type"] = getattr(cu, f"CU_GRAPH_NODE_TYPE_{kind}")
    cu.params = cu.ffi.new("CUgraphNodeParams*", members)
    return cu.get("cuGraphAddNode_v2", graph, list(after) or None, None, len(after), cu.params)


def fill(cu, graph, address, value, *after):
    context = cu.get("cuCtxGetCurrent")
    members = {"dst": address, "value": value, "elementSize": 4, "width": 1, "height": 1}
    return add(cu, "MEMSET", graph, *after, memset=members | {"ctx": context})


def launch_of(cu, function, *values):
    dims = {f"{what}Dim{axis}": 1 for what in ("grid", "block") for axis in "XYZ"}
    return {"func": function, "kernelParams": cu.pointers(*values), **dims}


def instantiate(cu, graph=None, flags=0):
    return cu.get("cuGraphInstantiateWithFlags", graph or cu.graph, flags)


def run(cu, executable=None):
    cu.cuGraphLaunch(executable or instantiate(cu), cu.stream)
    return cu.read(cu.y)[0]


def nodes(cu, function, handle):
    getattr(cu, function)(
        handle, out := cu.ffi.new("CUgraphNode[8]"), n := cu.ffi.new("size_t*", 8)
    )
    return list(out[0 : n[0]])


def test_edges_order_the_nodes(cu):
    first, second = (fill(cu, cu.graph, cu.y, value) for value in (1, 2))
    cu.cuGraphAddDependencies_v2(cu.graph, [second], [first], None, 1)
    assert (run(cu), nodes(cu, "cuGraphGetRootNodes", cu.graph)) == (1, [second])
    with fails("INVALID_VALUE"):
        cu.cuGraphAddDependencies_v2(cu.graph, [second], [first], None, 1)
    cu.cuGraphAddDependencies_v2(cu.graph, [first], [second], None, 1)
    with fails("INVALID_VALUE"):
        instantiate(cu)
    cu.cuGraphRemoveDependencies_v2(cu.graph, [second], [first], None, 1)
    assert run(cu) == 2
    cu.cuGraphDestroyNode(second)
    assert (run(cu), nodes(cu, "cuGraphGetNodes", cu.graph)) == (1, [first])


def test_a_captured_kernel_gets_other_arguments(cu):
    store = cu.kernel()
    cu.cuStreamBeginCapture_v2(cu.stream, cu.CU_STREAM_CAPTURE_MODE_RELAXED)
    cu.launch(store, cu.y, 5, 0, stream=cu.stream)
    cu.cuStreamEndCapture(cu.stream, graph := cu.ffi.new("CUgraph*"))
    [node], executable = nodes(cu, "cuGraphGetNodes", graph[0]), instantiate(cu, graph[0])
    cu.cuGraphKernelNodeGetParams_v2(node, found := cu.ffi.new("CUDA_KERNEL_NODE_PARAMS*"))
    assert (found.func, cu.ffi.cast("int*", found.kernelParams[1])[0]) == (store, 5)

    found.kernelParams = cu.pointers(cu.y, 6, 0)
    cu.cuGraphKernelNodeSetParams_v2(node, found)
    assert run(cu, executable) == 5
    cu.cuGraphExecUpdate_v2(
        executable, graph[0], info := cu.ffi.new("CUgraphExecUpdateResultInfo*")
    )
    assert run(cu, executable) == 6
    found.kernelParams = cu.pointers(cu.y, 7, 0)
    cu.cuGraphExecKernelNodeSetParams_v2(executable, node, found)
    cu.cuGraphNodeSetEnabled(executable, node, 0)
    assert run(cu, executable) == 6
    cu.cuGraphNodeSetEnabled(executable, node, 1)
    assert run(cu, executable) == 7

    add(cu, "EMPTY", graph[0], node)
    with fails("GRAPH_EXEC_UPDATE_FAILURE"):
        cu.cuGraphExecUpdate_v2(executable, graph[0], info)
    assert info.result == cu.CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED


def test_a_child_is_added_in_the_middle_of_a_capture(cu):
    ffi = cu.ffi
    fill(cu, cu.graph, cu.y, 2)
    cu.cuStreamBeginCapture_v2(cu.stream, cu.CU_STREAM_CAPTURE_MODE_RELAXED)
    cu.cuMemsetD32Async(cu.y, 1, 1, cu.stream)
    status, graph = ffi.new("CUstreamCaptureStatus*"), ffi.new("CUgraph*")
    ends, count = ffi.new("CUgraphNode**"), ffi.new("size_t*")
    cu.cuStreamGetCaptureInfo_v3(cu.stream, status, None, graph, ends, None, count)
    child = cu.get("cuGraphAddChildGraphNode", graph[0], ends[0], count[0], cu.graph)
    cu.cuGraphDestroy(cu.graph)
    cu.cuStreamUpdateCaptureDependencies_v2(
        cu.stream, [child], None, 1, cu.CU_STREAM_SET_CAPTURE_DEPENDENCIES
    )
    cu.cuMemcpyAsync(cu.y + 4, cu.y, 4, cu.stream)
    cu.cuStreamEndCapture(cu.stream, ended := ffi.new("CUgraph*"))
    run(cu, instantiate(cu, graph[0]))
    assert (ended[0], cu.read(cu.y, 2)) == (graph[0], [2, 2])


def test_a_copy_node_reads_pageable_memory_at_each_launch(cu):
    host = np.uint32([1])
    copy = {"WidthInBytes": 4, "Height": 1, "Depth": 1, "dstDevice": cu.y}
    copy |= {"srcMemoryType": cu.CU_MEMORYTYPE_HOST, "dstMemoryType": cu.CU_MEMORYTYPE_DEVICE}
    copy["srcHost"] = cu.ffi.from_buffer(host)
    add(cu, "MEMCPY", cu.graph, memcpy={"copyParams": copy, "copyCtx": cu.get("cuCtxGetCurrent")})
    executable = instantiate(cu)
    host[0] = 8
    assert run(cu, executable) == 8


def test_a_users_object_lives_as_long_as_any_copy_of_its_graph(cu):
    ended = threading.Event()
    destroy = cu.ffi.callback("void(void*)", lambda _: ended.set())
    thing = cu.get("cuUserObjectCreate", None, destroy, 1, cu.CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
    cu.cuGraphRetainUserObject(cu.graph, thing, 1, cu.CU_GRAPH_USER_OBJECT_MOVE)
    fill(cu, cu.graph, cu.y, 3)
    clone = cu.get("cuGraphClone", cu.graph)
    cu.cuGraphDestroy(cu.graph)
    executable = instantiate(cu, clone)
    cu.cuGraphDestroy(clone)
    assert run(cu, executable) == 3 and not ended.is_set()
    cu.cuGraphExecDestroy(executable)
    cu.cuCtxSynchronize()
    assert ended.wait(20)


def conditional(cu, kind, size, default):
    context = cu.get("cuCtxGetCurrent")
    handle = cu.get(
        "cuGraphConditionalHandleCreate", cu.graph, context, default,
        cu.CU_GRAPH_COND_ASSIGN_DEFAULT, ctype="CUgraphConditionalHandle",
    )  # fmt: skip
    members = {"handle": handle, "type": getattr(cu, f"CU_GRAPH_COND_TYPE_{kind}"), "size": size}
    add(cu, "CONDITIONAL", cu.graph, conditional=members | {"ctx": context})
    return handle, list(cu.params.conditional.phGraph_out[0:size])


@pytest.mark.parametrize(
    ("kind", "size", "value", "expected"),
    [("IF", 1, 0, 0), ("IF", 2, 0, 2), ("IF", 2, 5, 1), ("SWITCH", 3, 2, 3), ("SWITCH", 3, 3, 0)],
)
def test_a_condition_chooses_a_body(cu, kind, size, value, expected):
    for number, body in enumerate(conditional(cu, kind, size, value)[1], 1):
        fill(cu, body, cu.y, number)
    assert run(cu) == expected


def test_a_kernel_ends_a_loop(cu):
    handle, [body] = conditional(cu, "WHILE", 1, 1)
    add(cu, "KERNEL", body, kernel=launch_of(cu, cu.kernel(b"count", COUNTDOWN), cu.y, 4, handle))
    executable = instantiate(cu)
    for _ in range(2):
        cu.cuMemsetD32_v2(cu.y, 0, 1)
        assert run(cu, executable) == 4


@pytest.mark.parametrize("frees", ["the graph", "the caller", "the next launch", "nothing"])
def test_a_graphs_allocation_must_be_freed_before_its_next_launch(cu, frees):
    cu.cuStreamBeginCapture_v2(cu.stream, cu.CU_STREAM_CAPTURE_MODE_RELAXED)
    own = cu.address("cuMemAllocAsync", 4, cu.stream)
    cu.cuMemsetD32Async(own, 9, 1, cu.stream)
    cu.cuMemcpyAsync(cu.y, own, 4, cu.stream)
    if frees == "the graph":
        cu.cuMemFreeAsync(own, cu.stream)
    cu.cuStreamEndCapture(cu.stream, graph := cu.ffi.new("CUgraph*"))
    flags = cu.CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH * (frees == "the next launch")
    executable = instantiate(cu, graph[0], flags)
    assert run(cu, executable) == 9
    if frees == "the caller":
        cu.cuMemFreeAsync(own, cu.stream)
    if frees == "nothing":
        with fails("INVALID_VALUE"):
            run(cu, executable)
    else:
        assert run(cu, executable) == 9
    cu.cuGraphExecDestroy(executable)
    cu.cuGraphDestroy(graph[0])
    if frees != "the graph":
        assert cu.read(own) == [9]
        cu.cuMemFree_v2(own)


def test_an_event_node_orders_another_stream(cu):
    event, other = cu.get("cuEventCreate", 0), cu.get("cuStreamCreate", cu.CU_STREAM_NON_BLOCKING)
    add(cu, "EVENT_RECORD", cu.graph, fill(cu, cu.graph, cu.y, 4), eventRecord={"event": event})
    cu.cuGraphLaunch(instantiate(cu), cu.stream)
    cu.cuStreamWaitEvent(other, event, 0)
    cu.cuMemcpyAsync(cu.y + 4, cu.y, 4, other)
    assert cu.read(cu.y, 2) == [4, 4]
