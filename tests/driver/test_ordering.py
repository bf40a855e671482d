"""A call that has returned comes before every later call on the same memory."""

import concurrent.futures
import gc
import threading

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BACKEND

import cuda_accel as ca
from cuda_accel import testing
from kernels import held, saxpy_of

OPTIONS = [
    {},
    {"dispatch": "worker"},
    {"streams": "pooled", "completion": "polling"},
    {"streams": "single"},
    {"synchronous": True},
    {"mailbox_size": 1},
]


@pytest.mark.parametrize("options", OPTIONS, ids=str)
def test_a_chain_through_every_actor_and_mailbox(options, rng):
    with ca.open_device(backend=BACKEND, **options) as dev:
        saxpy, n = saxpy_of(dev).kernel, 3000
        hosts = [rng.integers(9, size=n).astype(np.float32) for _ in range(3)]
        buffers, downloads = [dev.upload(host) for host in hosts], []
        for _ in range(150):
            call = dev.submit if rng.random() < 0.5 else lambda f, *a, **k: f(*a, **k)
            (i, j), kind = rng.choice(3, 2, replace=False), rng.integers(4)
            if kind == 0:
                call(saxpy, -1.0, buffers[i], buffers[j], n, grid=12, block=256)
                hosts[j] = hosts[j] - hosts[i]
            elif kind == 1:
                call(buffers[j].copy_from, buffers[i][::-1])
                hosts[j] = hosts[i][::-1]
            elif kind == 2:
                hosts[j] = rng.integers(9, size=n).astype(np.float32)
                call(buffers[j].copy_from, hosts[j])
            else:
                downloads.append((dev.submit(buffers[i].numpy), hosts[i]))
        for future, expected in downloads:
            assert_array_equal(future.result(20), expected)
        if options.get("streams") == "single":
            assert dev.stats().active_streams == 1


def test_a_plain_call_comes_after_a_message_in_another_mailbox():
    with ca.open_device(backend="mock") as dev, concurrent.futures.ThreadPoolExecutor() as pool:
        x, other = dev.zeros(4, np.int32), dev.full(4, 1, np.int32)
        with testing.stall(dev, "cuMemsetD32Async", where="host"):
            dev.submit(x.fill, 7)
            assert_array_equal(other.numpy(), 1)
            download = pool.submit(x.numpy)
            assert not concurrent.futures.wait([download], 0.05).done
        assert_array_equal(download.result(20), 7)


def test_independent_work_passes_a_slow_kernel(dev):
    saxpy, x, slow = saxpy_of(dev), dev.full(8, 1, np.float32), dev.zeros(8, np.float32)
    saxpy(1.0, x, x)
    x.copy().numpy()
    dev.synchronize()
    with concurrent.futures.ThreadPoolExecutor() as pool, held(dev, slow):
        waiting = pool.submit(slow.numpy)
        assert_array_equal(x.copy().numpy(), 2)
        assert_array_equal(dev.upload([1, 2]).numpy(), [1, 2])
        assert not waiting.done()
    assert_array_equal(waiting.result(), 0)


def test_calls_on_one_stream_need_no_events():
    with ca.open_device(backend="mock") as dev:
        saxpy, x, y = saxpy_of(dev), dev.zeros(8, np.float32), dev.zeros(8, np.float32)
        saxpy(1.0, x, y)
        with testing.call_log(dev) as log:
            for _ in range(5):
                saxpy(1.0, x, y)
        assert log.names() == ["cuLaunchKernelEx"] * 5


@pytest.mark.parametrize("dispatch", ["auto", "worker"])
def test_which_thread_makes_the_call(dispatch):
    with ca.open_device(backend="mock", dispatch=dispatch) as dev:
        x = dev.empty(4)
        with testing.call_log(dev) as log:
            x.fill(0)
        (call,) = [call for call in log if call.function == "cuMemsetD8Async"]
        assert (call.thread == threading.current_thread().name) == (dispatch == "auto")


def test_eight_threads_update_one_buffer_through_different_actors(dev):
    saxpy, ones = saxpy_of(dev), dev.full(2000, 1, np.float32)
    total = dev.zeros(2000, np.float32)

    def work(index):
        for step in range(30):
            if (index + step) % 3 == 0:
                total.copy_from(total[::-1][::-1])
                snapshot = total.numpy()
                assert (snapshot == snapshot[0]).all()
            if index % 2:
                dev.blas.axpy(1.0, ones, total)
            else:
                saxpy(1.0, ones, total)
        return dev.upload([index])

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        made = list(pool.map(work, range(8)))
        assert [buffer.item() for buffer in made] == list(range(8))
        pool.submit(lambda: (made.clear(), gc.collect())).result()
    assert_array_equal(total.numpy(), 240)


@pytest.mark.parametrize("own_context", [False, True])
def test_the_callers_context_is_left_as_it_was(own_context):
    def work():
        with ca.open_device(backend=BACKEND) as dev:
            cu = dev.raw("cuda")
            mine, current = cu.ffi.new("CUcontext*"), cu.ffi.new("CUcontext*")
            if own_context:
                cu.cuCtxCreate_v2(mine, 0, dev.device_id)
            saxpy, x = saxpy_of(dev), dev.full((4, 4), 1, np.float32)
            saxpy(1.0, x, x)
            saxpy(1.0, x, x)
            assert_array_equal((x @ x).numpy(), 64)
            with pytest.raises(ca.OutOfMemory):
                dev.empty(1 << 50)
            with dev.external():
                pass
        cu.cuCtxGetCurrent(current)
        assert current[0] == mine[0]
        if own_context:
            cu.cuCtxDestroy_v2(mine[0])

    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        pool.submit(work).result()
