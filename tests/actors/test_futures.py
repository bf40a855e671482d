"""Mailboxes, futures, await, timeouts and cancellation."""

import asyncio
import concurrent.futures
import functools
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BACKEND, output_of

import cuda_accel as ca
from cuda_accel import testing
from kernels import held, saxpy_of

SOON = 20


@pytest.fixture
def mock():
    with ca.open_device(backend="mock", mailbox_size=4) as dev:
        yield dev


def test_submit_gives_each_calls_result(dev, rng):
    host = rng.random((3, 5), np.float32)
    future = dev.submit(dev.upload, host)
    assert isinstance(future, concurrent.futures.Future)
    x = future.result(SOON)
    assert dev.submit(x[0].fill, value=2).result(SOON) is None
    host[0] = 2
    assert_array_equal(dev.submit(x[:, ::2].numpy).result(SOON), host[:, ::2])
    assert dev.submit(x[1, 2].item).result(SOON) == host[1, 2]
    assert dev.submit(functools.partial(x.astype, "i4")).result(SOON).dtype == np.int32
    assert dev.submit(dev.zeros, 0).result(SOON).size == 0


def test_what_cannot_be_submitted(dev):
    x = dev.zeros(4)
    with pytest.raises(TypeError, match="cannot submit"):
        dev.submit(lambda: x.numpy() + 1)
    with pytest.raises(ValueError, match="shape"):
        dev.submit(x.copy_from, np.zeros(5))
    with ca.open_device(backend=BACKEND) as other, pytest.raises(ValueError, match="another"):
        other.submit(x.numpy)
    assert_array_equal(x.numpy(), 0)


def test_a_future_is_done_only_when_the_device_is(mock):
    x = mock.zeros(4)
    with testing.stall(mock, "cuMemsetD8Async"):
        future = mock.submit(x.fill, 0)
        for wait in (future.result, future.exception, mock.synchronize):
            with pytest.raises(ca.AskTimeout) as raised:
                wait(0.02)
            assert isinstance(raised.value, TimeoutError)
        assert not future.done()
    mock.synchronize()
    assert future.done()
    assert not future.cancelled()


def test_a_slow_stream_holds_up_no_other_future(dev):
    saxpy, x, other = saxpy_of(dev), dev.full(8, 1, np.float32), dev.zeros(8, np.float32)
    saxpy(0.0, x, other)
    dev.submit(other.numpy).result(SOON)
    with held(dev):
        slow = dev.submit(saxpy.kernel, 1.0, x, x, 8, grid=1, block=8)
        dev.submit(other.fill, 3).result(5)
        assert_array_equal(dev.submit(other.numpy).result(5), 3)
        assert not slow.done()
        assert dev.stats().busy_streams >= 1
    slow.result(SOON)
    assert_array_equal(x.numpy(), 2)


def test_cancelling_drops_only_unstarted_work(mock):
    x = mock.zeros(4, np.float32)
    with testing.stall(mock, "cuMemsetD32Async", where="host") as stalled:
        started = mock.submit(x.fill, 1.1)
        stalled.reached.wait(SOON)
        waiting = mock.submit(x.fill, 2.2)
        assert mock.stats().queue_depth == 2
        assert (started.cancel(), waiting.cancel()) == (False, True)
    assert_array_equal(x.numpy(), np.float32(1.1))
    assert concurrent.futures.wait([started, waiting], SOON).not_done == set()


def test_a_full_mailbox_pushes_back(mock):
    x, accepted = mock.zeros(4, np.int32), threading.Event()
    with testing.stall(mock, "cuMemsetD32Async", where="host"):
        for value in range(1, 5):
            mock.submit(x.fill, value)
        thread = threading.Thread(target=lambda: (mock.submit(x.fill, 5), accepted.set()))
        thread.start()
        assert not accepted.wait(0.1)
    thread.join(SOON)
    assert_array_equal(x.numpy(), 5)


def test_ask_keeps_the_loop_running_and_its_order_on_a_full_mailbox(mock):
    x = mock.zeros(4, np.int32)

    async def main():
        with testing.stall(mock, "cuMemsetD32Async", where="host"):
            asks = [asyncio.create_task(mock.ask(x.fill, value)) for value in range(1, 30)]
            for _ in range(5):
                await asyncio.sleep(0.01)
            assert not any(ask.done() for ask in asks)
        await asyncio.gather(*asks)
        return await mock.submit(x.numpy)

    assert_array_equal(asyncio.run(main()), 29)


def test_two_event_loops_may_ask_at_once(mock):
    """The second loop starts asking while the first is between preparing and posting."""
    x, preparing, go_on = mock.zeros(4, np.int32), threading.Event(), threading.Event()

    class Slow:
        def __int__(self):
            preparing.set()
            go_on.wait(10)
            return 7

    async def first():
        asked = asyncio.create_task(mock.ask(x.fill, Slow(), timeout=10))
        await asyncio.sleep(0)
        stalled.release()
        await asked

    async def second():
        asks = [asyncio.create_task(mock.ask(x.fill, value)) for value in range(1, 30)]
        await asyncio.sleep(0)
        go_on.set()
        await asyncio.gather(*asks)

    with (
        concurrent.futures.ThreadPoolExecutor(1) as pool,
        testing.stall(mock, "cuMemsetD32Async", where="host") as stalled,
    ):
        other = pool.submit(asyncio.run, first())
        other.add_done_callback(lambda _: stalled.release())
        assert preparing.wait(10)
        asyncio.run(second())
        other.result()


def test_an_ask_that_never_found_room_says_that_it_was_dropped(mock):
    x = mock.zeros(4, np.int32)

    async def main():
        asks = [mock.ask(x.fill, value, timeout=0.05) for value in range(1, 30)]
        return await asyncio.gather(*asks, return_exceptions=True)

    with testing.stall(mock, "cuMemsetD32Async", where="host"):
        errors = asyncio.run(main())
    assert all(isinstance(error, ca.AskTimeout) for error in errors)
    accepted = sum("its work goes on" in str(error) for error in errors)
    assert "dropped" in str(errors[-1])
    assert_array_equal(x.numpy(), accepted)


def test_asking_to_synchronize_keeps_the_loop_running(mock):
    async def main():
        with testing.stall(mock, "cuMemsetD32Async"):
            mock.full(4, 3, np.int32)
            waiting = asyncio.create_task(mock.ask(mock.synchronize, 10))
            await asyncio.sleep(0.02)
            assert not waiting.done()
        await waiting

    asyncio.run(main())
    with pytest.raises(TypeError, match=r"to_thread\(dev.close\)"):
        mock.submit(mock.close)


def test_an_endless_timeout_is_no_timeout(mock):
    x = mock.zeros(4, np.int32)
    with testing.stall(mock, "cuMemsetD32Async") as stalled:
        future = mock.submit(x.fill, 3)
        threading.Timer(0.05, stalled.release).start()
        assert future.result(timeout=float("inf")) is None


def test_a_cancelled_or_timed_out_await_leaves_started_work_running(dev):
    saxpy, x, y = saxpy_of(dev), dev.full(8, 1, np.float32), dev.zeros(8, np.float32)
    saxpy(0.0, x, y)

    async def main(x):
        ask = functools.partial(dev.ask, saxpy.kernel, 1.0, x, y, 8, grid=1, block=8)
        with pytest.raises(ca.AskTimeout):
            await ask(timeout=0.05)
        task = asyncio.create_task(ask())
        await asyncio.sleep(0)
        while dev.stats().queue_depth:
            await asyncio.sleep(0.01)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    with held(dev):
        asyncio.run(main(x))
        x.free()
        dev.full(8, 100, np.float32)
    assert_array_equal(y.numpy(), 2)


def test_a_callback_may_wait_and_call_the_device(mock):
    x, go, results = mock.zeros(4, np.int32), threading.Event(), concurrent.futures.Future()

    def callback(_):
        go.wait(SOON)
        results.set_result(mock.submit(x.numpy).result(SOON))

    with testing.stall(mock, "cuMemsetD32Async"):
        mock.submit(x.fill, 1).add_done_callback(callback)
    other_ran = threading.Event()
    mock.submit(x.fill, 2).add_done_callback(lambda _: other_ran.set())
    assert other_ran.wait(SOON)
    go.set()
    assert_array_equal(results.result(SOON), 2)


def failed_fill(dev, buffer):
    with testing.fail(dev, "cuMemsetD32Async", "CUDA_ERROR_UNKNOWN"):
        future = dev.submit(buffer.fill, 1)
        concurrent.futures.wait([future], SOON)
    return future


def test_a_failure_that_nobody_awaited_surfaces_once(mock):
    failed_fill(mock, mock.zeros(4, np.int32))
    with pytest.raises(ca.LibraryError, match="cuMemsetD32Async"):
        mock.synchronize()
    mock.synchronize()


def test_a_failure_that_was_seen_does_not_surface_again(mock):
    error = failed_fill(mock, mock.zeros(4, np.int32)).exception()
    assert (error.library, error.function) == ("cuda", "cuMemsetD32Async")
    assert (error.code, error.name) == (999, "CUDA_ERROR_UNKNOWN")
    mock.synchronize()


def test_the_outputs_of_a_failed_call_raise_its_error_until_replaced(mock):
    x, y = mock.zeros(4, np.float32), mock.zeros(4, np.float32)
    saxpy = saxpy_of(mock)
    failed_fill(mock, x)
    mock.submit(y.copy_from, x)
    for use in (x.numpy, y.numpy, lambda: saxpy(1.0, x, y), lambda: x[1:].fill(0)):
        with pytest.raises(ca.LibraryError, match="cuMemsetD32Async"):
            use()
    x.fill(5)
    y.copy_from(np.ones(4, np.float32))
    saxpy(1.0, x, y)
    assert_array_equal(y.numpy(), 6)
    mock.synchronize()


def test_a_failure_unseen_at_close_is_logged(mock, caplog):
    failed_fill(mock, mock.zeros(4, np.int32))
    mock.close()
    assert "cuMemsetD32Async" in caplog.text


def test_a_custom_completion_strategy_is_used():
    class Counting:
        waits = 0

        def wait(self, marker):
            self.waits += 1
            marker.block()

    strategy = Counting()
    with ca.open_device(backend="mock", completion=strategy) as dev:
        with testing.stall(dev, "cuMemsetD8Async"):
            future = dev.submit(dev.zeros, 4)
            concurrent.futures.wait([future], 0.1)
        assert_array_equal(future.result(SOON).numpy(), 0)
    assert strategy.waits == 1


@pytest.mark.slow
def test_completions_need_no_python_on_the_drivers_threads():
    """A driver callback that wanted the GIL would deadlock with a thread that holds it."""
    script = """
        import asyncio, ctypes, threading

        def wait_holding_the_gil(dev, done):
            driver = ctypes.PyDLL("libcuda.so.1") if dev.backend == "cuda" else None
            with dev.external():
                while not done.wait(0.001):
                    assert driver is None or driver.cuCtxSynchronize() == 0

        async def main(dev):
            buffers, threads = [dev.empty(1 << 16, np.int32) for _ in range(200)], set()
            futures = [dev.submit(x.fill, n) for n, x in enumerate(buffers)]
            for future in futures:
                future.add_done_callback(lambda _: threads.add(type(threading.current_thread())))
            await asyncio.gather(*map(asyncio.wrap_future, futures))
            assert threads and threading._DummyThread not in threads
            print(sum(int(x[-1].item()) for x in buffers))

        with ca.open_device() as dev:
            done = threading.Event()
            waiter = threading.Thread(target=wait_holding_the_gil, args=(dev, done), daemon=True)
            waiter.start()
            asyncio.run(main(dev))
            done.set()
            waiter.join()
        """
    assert int(output_of(script, timeout=60)) == sum(range(200))
