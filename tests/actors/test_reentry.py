"""Calls from signal handlers, finalizers and other tasks are right, or are refused."""

import asyncio
import itertools
import os
import signal
import sys

import numpy as np
import pytest
from support import needs_nvrtc

import cuda_accel as ca
from kernels import saxpy_of

PACKAGE = os.path.dirname(ca.__file__)
# A handler waits for a real C call to return, and the mock stands for one.
C_CALLS = (os.path.join(PACKAGE, "mock"), os.path.join(PACKAGE, "raw"))
# Python runs handlers as a function starts, and as a call returns.
POINTS = ("call", "return", "c_return")


def interrupted(call, handler, step):
    """Whether `call()` took so many steps, and so had `handler()` run on top of it."""
    steps, depth, done = itertools.count(), 0, []

    def profile(frame, event, _):
        nonlocal depth
        name = frame.f_code.co_filename
        if name.startswith(C_CALLS) and event in ("call", "return"):
            depth += 1 if event == "call" else -1
        elif event in POINTS and not depth and name != __file__ and next(steps) == step:
            done.append(handler())

    sys.setprofile(profile)
    try:
        call()
    finally:
        sys.setprofile(None)
    return bool(done)


class Program:
    """Each call checks that it has had its own effect, and no other."""

    def __init__(self, dev, seed):
        self.dev, self.saxpy = dev, saxpy_of(dev)
        self.host = np.random.default_rng(seed).integers(1, 99, 6).astype(np.float32)
        self.x, self.y = dev.upload(self.host), dev.zeros(6, np.float32)
        self.factor = float(seed + 2)
        self.expected = []

    def download(self):
        assert np.array_equal(self.x.numpy(), self.host)

    def element(self):
        assert self.x[3].item() == self.host[3]

    def upload(self):
        self.expected.append((self.dev.upload(self.host), self.host))

    def copy(self):
        self.expected.append((self.x.copy(), self.host))

    def launch(self):
        self.saxpy(self.factor, self.x, self.y)
        self.expected.append((self.y, self.factor * self.host))

    def operator(self):
        self.expected.append((self.x * self.factor, self.factor * self.host))

    def library(self):
        self.expected.append((self.dev.blas.dot(self.x, self.x), self.host @ self.host))

    def submit(self):
        assert np.array_equal(self.dev.submit(self.x.numpy).result(20), self.host)

    def synchronize(self):
        self.dev.synchronize(20)

    def check(self):
        for buffer, expected in self.expected:
            assert np.array_equal(buffer.numpy(), expected)
        self.expected.clear()

    def warm(self, name):
        """Leaves the next such call to its fast path, if it has one."""
        for _ in range(2):
            getattr(self, name)()
        self.expected.clear()
        if name == "launch":
            self.saxpy(-1.0, self.y, self.y)


CALLS = ["download", "element", "upload", "copy", "launch", "operator", "library", "submit"]
PAIRS = sorted(
    {(name, name) for name in CALLS}
    | {(name, "download") for name in (*CALLS, "synchronize")}
    | {("download", name) for name in (*CALLS, "synchronize")}
    | {
        ("submit", "copy"),
        ("submit", "synchronize"),
        ("synchronize", "submit"),
        ("launch", "copy"),
        ("copy", "launch"),
    }
)


@needs_nvrtc
@pytest.mark.parametrize(("beneath", "on_top"), PAIRS)
def test_a_handler_at_every_step_of_a_call(dev, beneath, on_top):
    outer, inner, refusals = Program(dev, 1), Program(dev, 2), []
    inner.saxpy = outer.saxpy

    def handler():
        try:
            getattr(inner, on_top)()
        except (ca.GpuRuntimeError, TypeError) as error:
            refusals.append(str(error))

    for step in itertools.count():
        inner.warm(on_top), outer.warm(beneath)
        if not interrupted(getattr(outer, beneath), handler, step):
            break
        outer.check(), inner.check()
    assert step > 3
    assert all("signal handler or a finalizer" in each for each in refusals), set(refusals)
    # Saving a checkpoint is what such handlers are for.
    assert not refusals or on_top not in ("download", "element")


def test_a_checkpoint_of_what_is_being_written_is_never_torn(dev):
    weights, saxpy, seen = dev.ones(600, np.float32), saxpy_of(dev), set()

    def save():
        try:
            seen.add(len(set(weights.numpy().tolist())))
        except ca.GpuRuntimeError as error:
            assert "signal handler" in str(error)

    def update():
        saxpy(1.0, weights, weights)
        saxpy(-0.5, weights, weights)
        weights.copy_from(np.ones(600, np.float32))

    for step in itertools.count():
        if not interrupted(update, save, step):
            break
    assert seen == {1}


@pytest.mark.parametrize("step", [5, 25, 45])
def test_close_on_top_of_a_call_returns(step):
    with ca.open_device(backend="mock") as dev:
        x = dev.ones(8)
        x.copy().numpy()
        with pytest.raises((ca.Unrecoverable, ca.GpuRefStale)):
            assert interrupted(lambda: x.copy().numpy(), dev.close, step)
            x.numpy()
        assert dev.health() == "closed"


class Dies:
    def __init__(self, last_words):
        self.last_words = last_words

    def __del__(self):
        self.last_words()


@pytest.mark.skipif(os.name != "posix", reason="needs SIGUSR1")
def test_handlers_and_finalizers_are_no_part_of_a_capture(dev):
    x, by_handler, by_finalizer = (dev.zeros(2) for _ in range(3))
    before = signal.signal(signal.SIGUSR1, lambda *_: by_handler.fill(2))
    try:
        with dev.capture() as graph:
            x.fill(1)
            signal.raise_signal(signal.SIGUSR1)
            Dies(lambda: by_finalizer.fill(3))
    finally:
        signal.signal(signal.SIGUSR1, before)
    assert graph.operations == ("fill",)
    assert [each[0].item() for each in (x, by_handler, by_finalizer)] == [0, 2, 3]


def test_each_task_has_its_own_capture(dev):
    buffers = [dev.zeros(2) for _ in range(3)]

    async def capture(x, value):
        with dev.capture() as graph:
            await asyncio.sleep(0)
            x.fill(value)
            await asyncio.sleep(0)
        return graph

    async def bystander(x):
        await asyncio.sleep(0)
        x.fill(7)
        return x[0].item(), (await dev.ask(x.numpy))[1]

    async def main():
        a, b, c = buffers
        return await asyncio.gather(capture(a, 1), capture(b, 2), bystander(c))

    first, second, seen = asyncio.run(main())
    first.launch()
    assert (seen, first.operations, second.operations) == ((7, 7), ("fill",), ("fill",))
    assert [each[0].item() for each in buffers] == [1, 0, 7]


def test_a_task_begun_in_a_capture_is_refused_until_that_ends(dev):
    x, y = dev.zeros(2), dev.zeros(2)

    async def fill(buffer):
        buffer.fill(1)

    async def main():
        with dev.capture() as graph:
            with pytest.raises(ca.CaptureError, match="await its coroutine directly"):
                await asyncio.create_task(fill(x))
            await fill(x)
            later = asyncio.create_task(fill(y))
        await later
        return graph.operations

    assert asyncio.run(main()) == ("fill",)
    assert (x[0].item(), y[0].item()) == (0, 1)


def test_a_thread_that_inherits_the_context_is_not_captured(dev):
    x = dev.zeros(2)

    async def main():
        with dev.capture() as graph:
            await asyncio.to_thread(x.fill, 4)
        return graph.operations

    assert (asyncio.run(main()), x[0].item()) == ((), 4)
