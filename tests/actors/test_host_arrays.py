"""When `submit`, `ask` and graphs read a host array."""

import array
import asyncio
import collections
import ctypes
import functools
import threading

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

import cuda_accel as ca
from cuda_accel import testing

SHAPES = {"small": (3, 5), "large": (300, 1000)}


@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
@pytest.mark.parametrize("view", [lambda a: a, lambda a: a.T, lambda a: a[::2, 1:]])
def test_submit_takes_the_values_at_the_call(dev, rng, shape, view):
    batch, calls = np.empty(shape), []
    for _ in range(6):
        batch[...] = rng.random(shape)
        target = dev.empty(view(batch).shape)
        dev.submit(target.copy_from, view(batch))
        calls.append((dev.submit(dev.upload, view(batch)), target, view(batch).copy("K")))
    for future, target, expected in calls:
        assert future.result().f_contiguous == expected.flags.f_contiguous
        assert_array_equal(future.result().numpy(), expected)
        assert_array_equal(target.numpy(), expected)


def test_ask_takes_them_before_its_coroutine_starts(dev):
    async def main():
        host, values, target, asks = np.zeros(4), [0.0] * 4, dev.zeros((5, 4)), []
        for i in range(5):
            host[:] = values[:] = [i] * 4
            asks += [dev.ask(dev.upload, host), dev.ask(dev.upload, array=values)]
            asks += [dev.ask(functools.partial(dev.upload, host))]
            asks += [dev.ask(target[i].copy_from, host)]
        results = await asyncio.gather(*asks)
        return [each.numpy()[0] for each in results if each is not None], target.numpy()[:, 0]

    uploaded, assigned = asyncio.run(main())
    assert (uploaded, assigned.tolist()) == (np.repeat(range(5), 3).tolist(), list(range(5)))


def test_ask_still_writes_to_the_array_it_is_given(dev):
    async def main(x, first, second):
        assert await dev.ask(x.numpy, first) is first
        assert await dev.ask(x.numpy, out=second) is second
        return first.tolist() + second.tolist()

    assert asyncio.run(main(dev.full(2, 7.0), np.zeros(2), np.zeros(2))) == [7] * 4


def test_a_sparse_matrix_is_taken_at_the_call_too(dev, rng):
    host = scipy.sparse.random_array((5, 7), density=0.5, format="csr", rng=rng)
    expected, x = host.toarray().sum(axis=1), dev.ones(7)
    submitted, asked = dev.submit(dev.sparse.upload, host), dev.ask(dev.sparse.upload, host)
    host.data[:] = 0
    for matrix in (submitted.result(), asyncio.run(asked)):
        np.testing.assert_allclose((matrix @ x).numpy(), expected)


def test_a_pinned_array_is_borrowed():
    with ca.open_device(backend="mock") as dev:
        pinned, x = dev.pinned_empty(1 << 16), dev.zeros(1 << 16)
        pinned[:] = 1
        with testing.stall(dev, "cuMemcpyHtoDAsync_v2") as stalled:
            dev.submit(x.copy_from, pinned)
            assert stalled.reached.wait(10)
            pinned[:] = 2
        assert (x.numpy() == 2).all()


FEEDS = {
    "copy_from": lambda dev, host, y: y.copy_from(host),
    "upload": lambda dev, host, y: y.copy_from(dev.upload(host, np.float32)),
    "strided": lambda dev, host, y: y.__setitem__(..., host[::-1]),
    "one row": lambda dev, host, y: y.__setitem__(..., host[1]),
    "one element": lambda dev, host, y: y.__setitem__(..., host[1, :1]),
    "fill": lambda dev, host, y: y.fill(host[0, 0, ...]),
}


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize("feed", FEEDS)
def test_a_graph_reads_a_pinned_array_at_each_launch(dev, rng, feed, nested):
    host, y = dev.pinned_empty((3, 5), np.float32), dev.zeros((3, 5), np.float32)
    with dev.capture() as graph:
        FEEDS[feed](dev, host, y)
    if nested:
        inner = graph
        with dev.capture() as graph:
            inner.launch()
        inner.close()
    batches, results = rng.random((4, 3, 5), np.float32), []
    for batch in batches:
        host[...] = batch
        graph.launch()
        results.append(y.copy())
    for batch, result in zip(batches, results, strict=True):
        sources = {"strided": batch[::-1], "one row": batch[1], "one element": batch[1, 0]}
        source = (sources | {"fill": batch[0, 0]}).get(feed, batch)
        assert_array_equal(result.numpy(), np.broadcast_to(source, (3, 5)))


def test_a_graph_keeps_an_ordinary_arrays_values(dev):
    host, y = np.ones(3), dev.zeros(3)
    with dev.capture() as graph:
        y.copy_from(host)
    host[:] = 5
    graph.launch()
    assert y.numpy().tolist() == [1, 1, 1]


def test_short_of_memory_ask_waits_off_the_loop():
    async def main(dev, release):
        with pytest.raises(ca.AskTimeout, match="dropped"):
            await dev.ask(dev.zeros, 40 << 20, np.uint8, timeout=0.05)
        release()
        with pytest.raises(ca.OutOfMemory):
            await dev.ask(dev.zeros, 40 << 20, np.uint8)
        held.free()
        return (await dev.ask(dev.zeros, 41 << 20, np.uint8)).nbytes

    with ca.open_device(mock=ca.MockOptions(memory=64 << 20)) as dev:
        held, y = dev.zeros(40 << 20, np.uint8), dev.zeros(8)
        y.copy()
        with testing.stall(dev, "cuMemcpyDtoDAsync_v2") as stalled:
            dev.submit(y.copy)
            assert stalled.reached.wait(10)
            # Only so that a blocked loop fails the test, and does not hang it.
            (rescue := threading.Timer(20, stalled.release)).start()
            try:
                assert asyncio.run(main(dev, stalled.release)) == 41 << 20
            finally:
                rescue.cancel()


@pytest.mark.slow
def test_so_it_does_on_an_isolated_device():
    async def main(dev):
        with pytest.raises(ca.OutOfMemory):
            await dev.ask(dev.zeros, 40 << 20, np.uint8)
        held.free()
        return (await dev.ask(dev.zeros, 41 << 20, np.uint8)).nbytes

    with ca.open_device(mock=ca.MockOptions(memory=64 << 20), isolate=True, standby=False) as dev:
        held = dev.zeros(40 << 20, np.uint8)
        assert asyncio.run(main(dev)) == 41 << 20


SOURCES = {
    "array": lambda: array.array("d", [1, 1]),
    "memoryview": lambda: memoryview(np.ones(2)),
    "ctypes": lambda: (ctypes.c_double * 2)(1, 1),
    "deque": lambda: collections.deque([1.0, 1.0]),
}


@pytest.mark.parametrize("make", SOURCES.values(), ids=SOURCES)
def test_ask_takes_any_other_host_data_at_the_call(dev, make):
    asked = dev.ask(dev.upload, source := make())
    source[0] = 5.0
    assert asyncio.run(asked).numpy().tolist() == [1, 1]
