"""The pool, running out of memory, and managed memory."""

import gc
import itertools
import sys
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import BACKEND

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.driver.session import bins, pool
from cuda_accel.driver.session.actor import Actor
from cuda_accel.mock.cuda.devices import ATTRIBUTES
from kernels import held, saxpy_of

MB = 1 << 20


@pytest.fixture
def small():
    with ca.open_device(mock=ca.MockOptions(memory=64 * MB)) as dev:
        yield dev


def test_stats_follow_allocations(dev):
    # Other processes on the GPU change what is free, too, so one look may mislead.
    for _ in range(10):
        buffer = None
        before = dev.stats()
        buffer = dev.empty(32 * MB, np.uint8)
        during = dev.stats()
        if during.free_bytes < before.free_bytes:
            break
    assert during.allocated_bytes == before.allocated_bytes + 32 * MB
    assert 0 < during.free_bytes < during.total_bytes == dev.properties.total_memory
    assert during.free_bytes < before.free_bytes
    capability = (during.compute_cap_major, during.compute_cap_minor)
    assert capability == dev.properties.compute_capability
    del buffer
    assert dev.stats().allocated_bytes == before.allocated_bytes
    dev.trim()
    assert dev.stats().cached_bytes == 0


def test_a_dropped_block_is_reused_behind_its_last_use(dev, rng):
    saxpy, host = saxpy_of(dev), rng.random(5000, np.float32)
    x, y = dev.upload(host), dev.zeros(5000, np.float32)
    saxpy(0.0, x, y)
    with held(dev):
        saxpy(1.0, x, y)
        address = x.ptr
        del x
        reused = dev.full(5000, -1, np.float32)
        assert reused.ptr == address
    assert_array_equal(y.numpy(), host)
    assert_array_equal(reused.numpy(), -1)


class Scribbler(Actor):
    name = "scribbler"

    def scribble(self):
        block = self.scratch(4096)
        # As another thread's `synchronize` might, between the borrowing and the work.
        self.session.tracker.mark(self.tracked).wait()
        self.cu.cuMemsetD8Async(block.ptr, 7, 4096, self.stream)
        return block.ptr


def test_an_actors_scratch_is_reused_behind_its_work(small):
    with testing.stall(small, "cuMemsetD8Async"):
        address = small._port.backend.run(ca.KernelOp("scribble", Scribbler, Scribbler.scribble))
        reused = small.upload(np.ones(4096, np.uint8))
        assert reused.ptr == address
    assert_array_equal(reused.numpy(), 1)


def test_too_much_is_refused_and_the_device_goes_on(dev):
    kept = dev.full(4, 7)
    for nbytes in (dev.properties.total_memory, 1 << 50, 1 << 80):
        with pytest.raises(ca.OutOfMemory, match=f"{nbytes:,} bytes") as raised:
            dev.empty(nbytes, np.uint8)
        assert isinstance(raised.value, MemoryError)
    assert dev.health() == "ready"
    assert_array_equal(kept.numpy(), 7)


def test_cached_memory_is_given_back_before_failing(small):
    blocks = [small.zeros(MB, np.uint8) for _ in range(7)]
    del blocks
    assert small.stats().cached_bytes == 7 * MB
    assert small.zeros(63 * MB, np.uint8)[-1].item() == 0


def test_garbage_is_collected_before_failing(small):
    gc.disable()
    try:
        cycle = [small.empty(40 * MB, np.uint8)]
        cycle.append(cycle)
        del cycle
        assert small.empty(41 * MB, np.uint8).size == 41 * MB
    finally:
        gc.enable()


def test_the_cache_is_bounded_over_many_sizes(dev):
    for size in range(200):
        dev.empty(MB + size, np.uint8)
    assert dev.stats().cached_bytes <= 64 * MB


def test_fresh_and_reused_mock_memory_is_poisoned(small):
    assert np.isnan(small.empty(100, np.float32).numpy()).all()
    small.zeros(100, np.float32)
    assert np.isnan(small.empty(100, np.float32).numpy()).all()


def test_a_device_without_memory_pools(monkeypatch):
    monkeypatch.setitem(ATTRIBUTES, "MEMORY_POOLS_SUPPORTED", 0)
    with ca.open_device(mock=ca.MockOptions(memory=64 * MB)) as dev:
        for size in (40, 41, 42):
            assert dev.full(size * MB, size, np.uint8)[-1].item() == size


def test_managed_memory_is_shared_with_the_host(rng):
    values = rng.random((3, 50), np.float32)
    with ca.open_device(backend=BACKEND) as dev:
        buffer = dev.managed_empty((3, 50), np.float32)
        view = dev.host_view(buffer)
        view[...] = values
        saxpy_of(dev)(2.0, dev.upload(values), buffer)
        assert_array_equal(dev.host_view(buffer.T), buffer.numpy().T)
        with pytest.raises(ValueError, match="managed_empty"):
            dev.host_view(dev.zeros(1))
    np.testing.assert_allclose(view, 3 * values, rtol=1e-6)


def test_new_sizes_need_no_trip_to_the_driver(rng):
    with ca.open_device(backend="mock") as dev:
        for n in range(4096, 8193, 64):
            dev.empty(n, np.uint8)
        with testing.call_log(dev) as log:
            for n in rng.integers(4097, 8192, 200).tolist():
                host = rng.integers(256, size=n, dtype=np.uint8)
                assert np.array_equal(dev.upload(host).copy().numpy(), host)
        # The second buffer of each class.
        assert log.names().count("cuMemAllocFromPoolAsync") <= 8
        kept = dev.empty(5000, np.uint8)
        assert dev.stats().allocated_bytes == kept.nbytes


@pytest.mark.parametrize("before", [None, 1020, 990])
def test_the_mock_checks_a_recycled_blocks_bounds_to_the_byte(before):
    with ca.open_device(backend="mock") as dev:
        saxpy = saxpy_of(dev).kernel
        if before:
            dev.zeros(before, np.float32)
        x = dev.zeros(1000, np.float32)
        saxpy(1.0, x, x, 1000, grid=4, block=256)
        dev.synchronize()
        with pytest.raises(ca.KernelFault, match="4000-byte"):
            saxpy(1.0, x, x, 1001, grid=4, block=256)
            dev.synchronize()


def interrupted_at(step, action):
    """Press Ctrl-C at that entry to, or return into, the pool's code. False if there are fewer."""
    steps = itertools.count()

    def interrupt(frame, kind, _):
        where = frame.f_back if kind == "return" else frame
        ours = kind != "c_call" and where.f_code.co_filename in (pool.__file__, bins.__file__)
        if ours and where.f_code.co_name != "__del__" and next(steps) == step:
            raise KeyboardInterrupt

    sys.setprofile(interrupt)
    try:
        action()
    except KeyboardInterrupt:
        return True
    finally:
        sys.setprofile(None)
    return False


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("action", ["new", "resized", "evicted"])
def test_ctrl_c_anywhere_in_the_pool_frees_nothing_twice(rng, action):
    values = rng.standard_normal((5, 25))
    for step in itertools.count():
        with ca.open_device(backend="mock") as dev:
            dev.empty(1001, np.uint8)
            sizes = {"new": 5000, "resized": 1002}
            act = partial(dev.empty, sizes[action], np.uint8) if action in sizes else dev.trim
            if not interrupted_at(step, act):
                break
            assert_array_equal(dev.upload(values).numpy(), values)
    assert step > 10


@pytest.mark.parametrize("checked", [True, False])
def test_small_allocations_bring_the_cache_back_within_its_limit(monkeypatch, rng, checked):
    """On a GPU no memory checker listens, and a dropped block goes straight to its bin."""
    with ca.open_device(mock=ca.MockOptions(memory=64 * MB)) as dev:
        if not checked:
            monkeypatch.setattr(dev._port.backend.pool, "_observer", None)
        dev.empty(100, np.uint8)
        large = [dev.empty(MB + n, np.uint8) for n in range(30)]
        with testing.call_log(dev) as log:
            del large
            dev.empty(100, np.uint8)
        assert log.names().count("cuMemFreeAsync") >= 22
        assert "cuMemAllocFromPoolAsync" not in log.names()
        for n in rng.integers(1, 3000, 100).tolist():
            host = rng.integers(256, size=n, dtype=np.uint8)
            assert_array_equal(dev.upload(host).copy().numpy(), host)
        stats = dev.stats()
        assert stats.allocated_bytes == 0 and 0 < stats.cached_bytes <= 8 * MB
