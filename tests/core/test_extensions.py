"""The cache for other packages' handles and plans."""

import threading

import numpy as np
import pytest
from support import BACKEND, needs_in_process

import cuda_accel as ca


def touch(cache, key, closed, nbytes=0):
    with cache.use(key, lambda: [key], close=closed.extend, nbytes=nbytes) as value:
        return value


def test_the_least_recently_used_goes_first(dev):
    cache, closed = dev.extensions, []
    first = touch(cache, 0, closed)
    for key in range(1, 18):
        assert touch(cache, 0, closed) is first
        touch(cache, key, closed)
    assert (closed, cache.stats()) == ([1, 2], (16, 0))
    cache.clear()
    assert sorted(closed) == list(range(18))


def test_limits_hold_but_never_take_a_value_in_use():
    with ca.open_device(backend=BACKEND) as dev:
        cache, closed = dev.extensions, []
        cache.max_bytes = 100
        for key, nbytes in (("a", 60), ("huge", 101), ("b", 40), ("c", 1)):
            touch(cache, key, closed, nbytes)
        assert (closed, cache.stats().retained_bytes) == (["huge", "a"], 41)
        with cache.use("b", list):
            cache.max_entries = 0
            assert closed[2:] == ["c"]
        assert closed[2:] == ["c", "b"]
        with pytest.raises(ValueError, match="max_entries cannot be negative"):
            cache.max_entries = -1


def test_a_failed_creation_leaves_nothing_and_threads_share_one(dev):
    with pytest.raises(ZeroDivisionError), dev.extensions.use("key", lambda: 1 / 0):
        pass
    values = []
    threads = [
        threading.Thread(target=lambda: values.append(touch(dev.extensions, "key", [])))
        for _ in range(8)
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert (len(values), len(set(map(id, values)))) == (8, 1)
    dev.extensions.clear()


@needs_in_process
def test_a_raw_handle_is_made_and_destroyed_in_the_context(rng):
    host, statuses = rng.random(100, np.float32), []
    with ca.open_device(backend=BACKEND) as dev:
        blas, x = dev.raw("cublas"), dev.upload(host)

        def create():
            out = blas.ffi.new("cublasHandle_t*")
            blas.cublasCreate_v2(out)
            return out[0]

        def close(handle):
            statuses.append(blas.unchecked("cublasDestroy_v2")(handle))

        for _ in range(2):
            with dev.extensions.use("blas", create, close=close) as h, dev.external(writes=x) as s:
                blas.cublasSetStream_v2(h, s)
                blas.cublasSscal_v2(h, 100, blas.ffi.new("float*", 2), x.ptr, 1)
        np.testing.assert_array_equal(x.numpy(), 4 * host)
    assert statuses == [0]
    with pytest.raises(ca.Unrecoverable, match="closed"):
        touch(dev.extensions, "key", [])


def test_a_restart_drops_values_unclosed():
    with ca.open_device(backend="mock") as dev:
        closed = []
        first = touch(dev.extensions, "key", closed)
        dev.restart()
        assert touch(dev.extensions, "key", closed) is not first
    assert closed == ["key"]
