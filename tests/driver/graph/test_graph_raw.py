"""The driver's own rules for stream capture, which the mock must enforce as the hardware does."""

import numpy as np
import pytest
from support import BACKEND, needs_in_process

import cuda_accel as ca
from kernels import saxpy_of

pytestmark = needs_in_process


class Capturing:
    """A stream that is being captured, and has filled the first of four bytes with 7."""

    def __init__(self, dev, data, mode="RELAXED"):
        self.cu, self.data = dev.raw("cuda"), data
        self.stream, self.other, self.event = dev.stream(), dev.stream(), dev.event().handle
        mode = getattr(self.cu, f"CU_STREAM_CAPTURE_MODE_{mode}")
        self.cu.cuStreamBeginCapture_v2(self.stream, mode)
        self.fill(self.stream, 0)

    def fill(self, stream, index):
        self.cu.cuMemsetD8Async(self.data.ptr + index, 7, 1, stream)

    def follow(self, stream, after):
        self.cu.cuEventRecord(self.event, after)
        self.cu.cuStreamWaitEvent(stream, self.event, 0)

    def end(self):
        graph = self.cu.ffi.new("CUgraph*")
        self.cu.cuStreamEndCapture(self.stream, graph)
        return graph[0]

    def launch(self, graph, stream):
        executable = self.cu.ffi.new("CUgraphExec*")
        self.cu.cuGraphInstantiateWithFlags(executable, graph, 0)
        self.cu.cuGraphDestroy(graph)
        self.cu.cuGraphLaunch(executable[0], stream)
        self.cu.cuGraphExecDestroy(executable[0])


@pytest.fixture
def data(dev):
    return dev.zeros(4, np.uint8)


@pytest.fixture
def capture(dev, data):
    with dev.external():
        yield Capturing(dev, data)


def test_a_fork_that_is_joined_is_part_of_the_graph(dev, data, capture):
    capture.follow(capture.other, after=capture.stream)
    capture.fill(capture.other, 1)
    capture.follow(capture.stream, after=capture.other)
    graph = capture.end()
    assert not data.numpy().any()
    with dev.external(writes=data) as stream:
        capture.launch(graph, stream)
    assert data.numpy().tolist() == [7, 7, 0, 0]


def test_a_fork_must_be_joined(capture):
    capture.follow(capture.other, after=capture.stream)
    capture.fill(capture.other, 1)
    with pytest.raises(ca.LibraryError, match="CAPTURE_UNJOINED"):
        capture.end()


def query_event(c):
    c.cu.cuEventRecord(c.event, c.stream)
    c.cu.cuEventQuery(c.event)


@pytest.mark.parametrize(
    ("call", "status"),
    [
        (lambda c: c.cu.cuStreamSynchronize(c.stream), "CAPTURE_UNSUPPORTED"),
        (lambda c: c.cu.cuStreamQuery(c.stream), "CAPTURE_UNSUPPORTED"),
        (lambda c: c.cu.cuCtxSynchronize(), "CAPTURE_UNSUPPORTED"),
        (lambda c: c.follow(c.stream, after=c.other), "CAPTURE_ISOLATION"),
        (query_event, "CAPTURED_EVENT"),
    ],
)
def test_what_invalidates_a_capture(capture, call, status):
    with pytest.raises(ca.LibraryError, match=status):
        call(capture)
    with pytest.raises(ca.LibraryError, match="CAPTURE_INVALIDATED"):
        capture.fill(capture.stream, 1)
    with pytest.raises(ca.LibraryError, match="CAPTURE_INVALIDATED"):
        capture.end()
    capture.cu.cuStreamSynchronize(capture.stream)


def test_a_strict_mode_forbids_allocating(dev, data):
    with dev.external():
        capture = Capturing(dev, data, "THREAD_LOCAL")
        with pytest.raises(ca.LibraryError, match="CAPTURE_UNSUPPORTED"):
            capture.cu.cuMemAlloc_v2(capture.cu.ffi.new("CUdeviceptr*"), 16)
        with pytest.raises(ca.LibraryError, match="CAPTURE_INVALIDATED"):
            capture.end()


def test_the_legacy_stream_cannot_be_captured(dev):
    cu = dev.raw("cuda")
    with dev.external(), pytest.raises(ca.LibraryError, match="CAPTURE_UNSUPPORTED"):
        cu.cuStreamBeginCapture_v2(0, cu.CU_STREAM_CAPTURE_MODE_RELAXED)


@pytest.mark.skipif(BACKEND != "mock", reason="only the mock can tell")
@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        ("order", "unordered use.*kernel saxpy"),
        ("memory", "which was freed"),
        ("module", "kernel saxpy, whose module or plan .* was destroyed"),
    ],
)
def test_the_mock_checks_a_launch_that_it_is_not_told_about(misuse, message):
    with ca.open_device(backend="mock") as dev:
        cu, saxpy, x = dev.raw("cuda"), saxpy_of(dev), dev.zeros(4, "f4")
        with dev.capture() as graph:
            x.fill(1)
            saxpy(1.0, x.copy(), x)
        dev.synchronize()
        with pytest.raises(ca.KernelFault, match=message), dev.external() as stream:
            if misuse == "order":
                cu.cuGraphLaunch(graph.handle, dev.stream())
            elif misuse == "memory":
                cu.cuMemFree_v2(x.ptr)
            else:
                cu.cuModuleUnload(saxpy.kernel._typed.code.block().ptr)
            cu.cuGraphLaunch(graph.handle, stream)
            dev.synchronize()
