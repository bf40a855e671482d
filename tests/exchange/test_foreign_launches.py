"""Launches on PyTorch's and CuPy's arrays, with stand-ins for both so that no GPU is needed."""

import contextlib
import sys
import weakref

import numpy as np
import pytest
from foreign_support import N, as_cupy, as_pytorch
from numpy.testing import assert_array_equal
from support import BACKEND, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.driver.control import array_interface
from kernels import held, saxpy_of

LAUNCH = {"grid": 2, "block": 256}
on_the_mock = pytest.mark.skipif(BACKEND != "mock", reason="only the mock logs its calls")
only_pytorch = pytest.mark.parametrize("make", ["torch"], indirect=True)


@pytest.fixture(params=["torch", "cupy"])
def make(request, library, monkeypatch):
    module, make = {"torch": as_pytorch, "cupy": as_cupy}[request.param](library)
    monkeypatch.setitem(sys.modules, request.param, module)
    monkeypatch.setattr(array_interface, "_torch_streams", {})
    return make


@pytest.fixture
def kernel(ours, make):
    """It has had that library's arrays, so its later launches are replays."""
    kernel, spare = saxpy_of(ours).kernel, make(np.zeros(N, np.float32))
    for _ in range(2):
        kernel(0.0, spare, spare, N, **LAUNCH)
    ours.synchronize()
    return kernel


@pytest.fixture(params=["legacy", "its own"])
def current(request, library):
    own = library.dev.stream()
    library.stream = 1 if request.param == "legacy" else int(own)
    return own


def test_a_replay_is_ordered_with_their_work_and_ours(ours, library, make, kernel, current, rng):
    host = rng.random(N, np.float32)
    x, y, total = make(host), make(host), ours.zeros(N, np.float32)
    with held(ours, total):
        library.double(x)
        kernel(1.0, x, total, N, **LAUNCH)
        library.double(x)
        kernel(1.0, total, y, N, **LAUNCH)
        total.fill(7)
        library.double(y)
    assert_array_equal(library.read(y), 2 * (2 * host + host))
    assert_array_equal(library.read(x), 4 * host)
    assert_array_equal(total.numpy(), 7)


def test_launches_under_two_streams_keep_their_order(ours, library, make, kernel, rng):
    host, streams = rng.random(N, np.float32), [library.dev.stream() for _ in range(2)]
    x = make(host)
    with held(library.dev, stream=streams[0]):
        for library.stream in (int(streams[0]), 1, int(streams[1])):
            kernel(1.0, x, x, N, **LAUNCH)
    assert_array_equal(library.read(x), 8 * host)


def test_synchronize_and_events_cover_a_replay(ours, library, make, kernel, current):
    x, event = make(np.ones(N, np.float32)), ours.event()
    with held(library.dev, stream=library.stream):
        kernel(1.0, x, x, N, **LAUNCH)
        event.record()
        assert not event.query()
        with pytest.raises(ca.AskTimeout):
            ours.synchronize(timeout=0.02)
    ours.synchronize()
    assert_array_equal(x.buffer.numpy(), 2)


@on_the_mock
@only_pytorch
def test_a_replay_on_the_default_stream_needs_no_event(ours, make, kernel):
    x, y = make(np.ones(N, np.float32)), make(np.ones(N, np.float32))
    kernel(1.0, x, y, N, **LAUNCH)
    with testing.call_log(ours) as log:
        kernel(1.0, x, y, N, **LAUNCH)
    assert log.names() == ["cuCtxPushCurrent_v2", "cuLaunchKernelEx", "cuCtxPopCurrent_v2"]


def test_an_arrays_memory_is_kept_for_the_work(ours, library, make, kernel, current):
    x, total = make(np.ones(N, np.float32)), ours.zeros(N, np.float32)
    memory, alive, recorded = x.buffer, weakref.ref(x), getattr(x, "recorded", None)
    with held(ours, total):
        kernel(1.0, x, total, N, **LAUNCH)
        del x
        # PyTorch's allocator is told, and CuPy's array is held.
        assert alive() if recorded is None else recorded == {library.stream} and not alive()
    ours.synchronize()
    assert alive() is None
    assert_array_equal(total.numpy(), memory.numpy())


@only_pytorch
@pytest.mark.parametrize(
    ("change", "error", "words"),
    [
        ({"dtype": "<i4"}, TypeError, "buffer of float32, not of int32"),
        ({"contiguous": False}, ValueError, "not C-contiguous"),
        ({"conjugated": True}, ValueError, "resolve_conj"),
        ({"address": 0}, ValueError, "not this backend's memory"),
    ],
)
def test_a_replay_refuses_what_a_first_launch_does(make, kernel, change, error, words):
    x = make(np.ones(N, np.float32))
    vars(x).update(change)
    with pytest.raises(error, match=words):
        kernel(1.0, x, x, N, **LAUNCH)


@only_pytorch
def test_a_tensor_over_another_librarys_memory_is_held(ours, make, kernel):
    x, total = make(np.ones(N, np.float32)), ours.zeros(N, np.float32)
    x.wraps, alive = True, weakref.ref(x)
    with held(ours, total):
        kernel(1.0, x, total, N, **LAUNCH)
        del x
        assert alive()
    ours.synchronize()
    assert alive() is None
    assert_array_equal(total.numpy(), 1)


@only_pytorch
def test_a_parameter_is_taken_at_every_launch(ours, library, make):
    kernel, x = saxpy_of(ours).kernel, sys.modules["torch"].nn.Parameter(np.ones(N, np.float32))
    for _ in range(3):
        kernel(1.0, x, x, N, **LAUNCH)
    assert_array_equal(library.read(x), 8)


@contextlib.contextmanager
def their_graph(library):
    """Gives a function that launches what the block has recorded."""
    cu, own, current = library.cu, library.dev.stream(), library.dev._port.backend.context.current
    graph, runnable = cu.ffi.new("CUgraph*"), cu.ffi.new("CUgraphExec*")

    def launch():
        with current():
            cu.cuGraphLaunch(runnable[0], own)

    library.stream = int(own)
    with current():
        cu.cuStreamBeginCapture_v2(own, cu.CU_STREAM_CAPTURE_MODE_GLOBAL)
    try:
        yield launch
    finally:
        with current():
            cu.cuStreamEndCapture(own, graph)
            cu.cuGraphInstantiateWithFlags(runnable, graph[0], 0)
            cu.cuGraphDestroy(graph[0])


@pytest.mark.parametrize("warm", [False, True])
def test_a_launch_is_recorded_into_their_graph_and_outlives_us(ours, library, make, warm):
    kernel, x = saxpy_of(ours).kernel, make(np.ones(N, np.float32))
    for _ in range(2 * warm):
        kernel(0.0, x, x, N, **LAUNCH)
    ours.synchronize()
    with their_graph(library) as launch:
        kernel(2.0, x, x, N, **LAUNCH)
        library.double(x)
    assert_array_equal(library.read(x), 1)
    del kernel
    ours.close()
    launch()
    launch()
    assert_array_equal(library.read(x), 36)


def test_their_graph_refuses_our_buffers_and_stays_whole(ours, library, make, kernel):
    x, mine = make(np.ones(N, np.float32)), ours.zeros(N, np.float32)
    with their_graph(library) as launch:
        library.double(x)
        with pytest.raises(ca.CaptureError, match="can hold no GpuBuffer"):
            kernel(1.0, x, mine, N, **LAUNCH)
        with pytest.raises(ca.CaptureError, match="another library is capturing"):
            ours.submit(kernel, 1.0, x, x, N, **LAUNCH)
    launch()
    assert_array_equal(library.read(x), 2)


@needs_nvrtc
def test_their_graph_and_a_modules_variables_exclude_each_other(ours, library, make):
    source = "__device__ float k; __global__ void add(float* x) { x[threadIdx.x] += k; }"
    taken, recorded, x = ours.compile(source), ours.compile(source), make(np.ones(N, np.float32))
    taken.get_global("k", np.float32)
    refused, accepted = taken["add"], recorded["add"]
    with their_graph(library):
        with pytest.raises(ca.CaptureError, match="get_global"):
            refused(x, grid=1, block=4)
        accepted(x, grid=1, block=4)
    with pytest.raises(ValueError, match="another library's graph"):
        recorded.get_global("k", np.float32)
