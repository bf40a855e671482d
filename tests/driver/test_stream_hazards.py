"""The mock reports unordered use of memory, and so proves that each of our waits is needed."""

import concurrent.futures
import inspect
import textwrap
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest

import cuda_accel as ca
from cuda_accel.actors.scheduler import Scheduler
from cuda_accel.driver.session import bins, ordering, pool
from cuda_accel.testing import stall
from kernels import saxpy_of

WAIT = 30


class Raw:
    """Two streams and 64 bytes, through the driver alone."""

    def __init__(self, cu):
        self.cu = cu
        self.a, self.b, self.c = (
            self.create("cuStreamCreate", cu.CU_STREAM_NON_BLOCKING) for _ in range(3)
        )
        self.event = self.create("cuEventCreate", 0)
        self.memory = self.create("cuMemAlloc_v2", 64)

    def create(self, function, *args):
        out = self.cu.ffi.new("uintptr_t*")
        getattr(self.cu, function)(self.cu.ffi.cast("void*", out), *args)
        return out[0]

    def write(self, stream, start=0, size=64):
        self.cu.cuMemsetD8Async(self.memory + start, 1, size, stream)

    def read(self, stream):
        self.cu.cuMemcpyDtoDAsync_v2(self.create("cuMemAlloc_v2", 64), self.memory, 64, stream)

    def follow(self, stream, earlier):
        self.cu.cuEventRecord(self.event, earlier)
        self.cu.cuStreamWaitEvent(stream, self.event, 0)

    def finish(self):
        self.cu.cuCtxSynchronize()


@pytest.fixture
def raw(mock):
    with mock._port.backend.context.current():
        yield Raw(mock.raw("cuda"))


CONFLICTS = [("write", "read"), ("read", "write"), ("write", "write")]
ORDERS = {
    "event": lambda raw: raw.follow(raw.b, raw.a),
    "third stream": lambda raw: (raw.follow(raw.c, raw.a), raw.follow(raw.b, raw.c)),
    "stream synchronised": lambda raw: raw.cu.cuStreamSynchronize(raw.a),
    "stream queried": lambda raw: raw.cu.cuStreamQuery(raw.a),
    "context synchronised": lambda raw: raw.finish(),
}
NO_ORDERS = {
    "nothing": lambda raw: None,
    "wrong way": lambda raw: raw.follow(raw.a, raw.b),
    "event from before": lambda raw: raw.cu.cuStreamWaitEvent(raw.b, raw.event, 0),
    "other stream synchronised": lambda raw: raw.cu.cuStreamSynchronize(raw.c),
}


@pytest.mark.parametrize(("first", "second"), CONFLICTS)
@pytest.mark.parametrize("between", NO_ORDERS)
def test_unordered_use_is_reported_with_both_streams(raw, first, second, between):
    raw.cu.cuEventRecord(raw.event, raw.a)
    getattr(raw, first)(raw.a)
    NO_ORDERS[between](raw)
    message = (
        f"unordered use.* {second}s them on stream {raw.b:#x}.* {first}s them on stream {raw.a:#x}"
    )
    with pytest.raises(ca.KernelFault, match=message):
        getattr(raw, second)(raw.b)
        raw.finish()


@pytest.mark.parametrize(("first", "second"), CONFLICTS)
@pytest.mark.parametrize("between", ORDERS)
def test_ordered_use_is_accepted(raw, first, second, between):
    getattr(raw, first)(raw.a)
    ORDERS[between](raw)
    getattr(raw, second)(raw.b)
    assert raw.cu.cuCtxSynchronize() == 0


def test_two_readers_and_disjoint_writers_need_no_order_but_one_shared_byte_does(raw):
    raw.read(raw.a)
    raw.read(raw.b)
    raw.finish()
    raw.write(raw.a, 0, 32)
    raw.write(raw.b, 32, 32)
    with pytest.raises(ca.KernelFault, match="bytes 31 to 32"):
        raw.write(raw.b, 31, 1)
        raw.finish()


def test_a_writer_must_follow_every_reader(raw):
    raw.read(raw.a)
    raw.read(raw.b)
    raw.follow(raw.c, raw.b)
    with pytest.raises(ca.KernelFault, match=f"reads them on stream {raw.a:#x}"):
        raw.write(raw.c)
        raw.finish()


def test_a_kernel_is_judged_by_what_it_touched(mock):
    saxpy, streams = saxpy_of(mock).kernel, [mock.stream(), mock.stream()]
    x, y, z = (mock.zeros(8, np.float32) for _ in range(3))
    mock.synchronize()

    def launch(out, stream):
        pointers = ca.Pointer(x.ptr), ca.Pointer(out.ptr)
        saxpy(1.0, *pointers, 8, grid=1, block=8, stream=stream, uses=())

    launch(y, streams[0])
    launch(z, streams[1])
    with pytest.raises(ca.KernelFault, match=r"unordered use.*kernel saxpy"):
        launch(y, streams[1])
        mock.synchronize()


def test_the_check_can_be_turned_off():
    with ca.open_device(mock=ca.MockOptions(checks={"streams": False})) as device:  # noqa: SIM117
        with device.external():
            raw = Raw(device.raw("cuda"))
            raw.write(raw.a)
            raw.write(raw.b)
            assert raw.cu.cuCtxSynchronize() == 0


OLD, NEW = np.arange(8.0), -np.arange(8.0)


def first_use(dev, x, y):
    return dev.upload(np.tile(NEW, 2)), np.tile(NEW, 2)


def read_after_write(dev, x, y):
    x.copy_from(NEW)
    y.copy_from(x)
    return y, NEW


def write_after_read(dev, x, y):
    y.copy_from(x)
    x.copy_from(NEW)
    return y, OLD


def write_after_write(dev, x, y):
    x.fill(0)
    x.copy_from(NEW)
    return x, NEW


def pool_reuse(dev, x, y):
    y.copy_from(x)
    address = x.ptr
    x.free()
    assert dev.upload(NEW).ptr == address
    return y, OLD


def eviction(dev, x, y):
    y.copy_from(x)
    x.free()
    dev.trim()
    return y, OLD


def mailboxes(dev, x, y, patience=0.05):
    with stall(dev, "cuMemcpyHtoDAsync_v2", where="host") as upload:
        dev.submit(x.copy_from, NEW)
        assert upload.reached.wait(WAIT)
        concurrent.futures.wait([dev.submit(y.copy_from, x)], patience)
    return y, NEW


class Wait(NamedTuple):
    program: Callable
    #: The function that waits, the code in it that does, and what is left without.
    function: Callable
    code: str
    without: str
    #: What the mock then says.
    report: str


AFTER_USES = ordering.take_over, "tracker.follow(stream, other, stamp)", "pass"
WAITS = [
    Wait(first_use, *AFTER_USES, "an upload writes.* its allocation writes"),
    Wait(write_after_read, *AFTER_USES, "an upload writes.* a copy reads"),
    Wait(write_after_write, *AFTER_USES, "an upload writes.* a memset writes"),
    Wait(
        read_after_write,
        ordering.order,
        "tracker.follow(stream, writer, block.uses[writer])",
        "pass",
        "a copy reads.* an upload writes",
    ),
    Wait(
        pool_reuse,
        bins.PoolBlock.__del__,
        "self.uses, self.writer, self.owner",
        "{}, None, None",
        "an upload writes.* a copy reads",
    ),
    Wait(
        eviction,
        pool.Pool._evict,
        "take_over(self._tracker, stream, block)",
        "pass",
        "cuMemFreeAsync writes.* a copy reads",
    ),
]


def remove(monkeypatch, function, code, without):
    """Take a piece out of the product's own source, for the length of the test."""
    source = textwrap.dedent(inspect.getsource(function))
    assert source.count(code) == 1, f"{function.__qualname__} has changed: update this test"
    namespace = {}
    exec("from __future__ import annotations\n" + source.replace(code, without), namespace)
    monkeypatch.setattr(function, "__code__", namespace[function.__name__].__code__)


def check(dev, operands, program, *args):
    buffer, expected = program(dev, *operands, *args)
    np.testing.assert_array_equal(buffer.numpy(), expected)
    dev.synchronize()


@pytest.fixture
def operands(mock):
    buffers = mock.upload(OLD), mock.upload(np.ones(8))
    mock.synchronize()
    return buffers


@pytest.mark.parametrize("program", [*(wait.program for wait in WAITS), mailboxes])
def test_with_every_wait_the_program_is_right(mock, operands, program):
    check(mock, operands, program)


@pytest.mark.parametrize("wait", WAITS, ids=lambda wait: wait.program.__name__)
def test_without_its_wait_the_program_fails(mock, operands, monkeypatch, wait):
    remove(monkeypatch, wait.function, wait.code, wait.without)
    with pytest.raises(ca.KernelFault, match=f"unordered use.*{wait.report}"):
        check(mock, operands, wait.program)


def test_without_waiting_for_another_mailbox_a_copy_overtakes(mock, operands, monkeypatch):
    wait = "self._wait(lambda: self._messages.isdisjoint(after))"
    remove(monkeypatch, Scheduler._await_others, wait, "pass")
    copied, _ = mailboxes(mock, *operands, WAIT)
    np.testing.assert_array_equal(copied.numpy(), OLD)
