"""An index that is out of range raises by the next wait, and the device goes on."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import wait as wait_for

import numpy as np
import pytest
from support import BACKEND, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from kernels import held

pytestmark = needs_nvrtc

CALLS = {
    "take": lambda t, x, i: t.take(x, i, axis=1),
    "take_along_axis": lambda t, x, i: t.take_along_axis(x, i.reshape(1, -1), 1),
    "index_add": lambda t, x, i: t.index_add(x, i, 1.0, axis=1),
    "index_add in place": lambda t, x, i: t.index_add(x, i, 1.0, axis=1, out=x),
}
WAITS = {
    "numpy": lambda dev, result: result.numpy(),
    "item of what follows": lambda dev, result: result.copy()[0, 0].item(),
    "synchronize": lambda dev, result: dev.synchronize(),
    "event": lambda dev, result: dev.event().record().synchronize(),
    "future": lambda dev, result: dev.submit(result.numpy).result(),
    "ask": lambda dev, result: asyncio.run(dev.ask(dev.synchronize)),
}


@pytest.fixture
def x(dev, rng):
    return dev.upload(rng.random((3, 5)))


@pytest.mark.parametrize("wait", WAITS.values(), ids=WAITS)
@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_the_next_wait_raises_once(dev, x, call, wait):
    wait(dev, call(dev.tensor, x, dev.upload([4, -5])))
    for bad in (5, -6):
        result = call(dev.tensor, x, dev.upload([1, bad]))
        with pytest.raises(IndexError, match=f"index {bad} is out of bounds for an axis of size 5"):
            wait(dev, result)
        dev.synchronize()
    assert dev.health() == "ready"


def test_the_call_itself_does_not_wait(dev, x):
    good, bad = dev.upload([1]), dev.upload([15])
    dev.tensor.take(x, good)
    with held(dev, x):
        dev.tensor.take(x, bad)
    with pytest.raises(IndexError):
        dev.synchronize()


def test_one_bad_index_among_many_and_many_bad(dev, x, rng):
    indices = rng.integers(-15, 15, 5000)
    indices[3777] = 15
    for host in (indices, indices + 100):
        with pytest.raises(IndexError):
            dev.tensor.take(x, dev.upload(host)).numpy()


def test_only_the_submitted_call_with_the_bad_index_fails(dev, x):
    futures = [dev.submit(dev.tensor.take, x, dev.upload([i])) for i in (1, 99, 2)]
    assert [type(each.exception()) for each in futures] == [type(None), IndexError, type(None)]
    assert futures[2].result().item() == x[0, 2].item()


def test_a_graph_checks_at_each_launch(dev, x):
    indices = dev.upload([0, 1])
    with dev.capture() as graph:
        result = dev.tensor.take(x, indices)
    for _ in range(2):
        indices.fill(15)
        graph.launch()
        with pytest.raises(IndexError, match="index 15"):
            result.numpy()
        indices.fill(14)
        graph.launch()
        assert result[0].item() == x[2, 4].item()


def test_another_threads_wait_does_not_use_up_the_error(dev, x):
    result = dev.tensor.take(x, dev.upload([99]))
    with ThreadPoolExecutor(1) as other:
        assert isinstance(other.submit(result.numpy).exception(), IndexError)
    with pytest.raises(IndexError):
        result.numpy()


@pytest.mark.parametrize("submitted", [False, True])
def test_closing_raises_what_nothing_waited_for(submitted):
    with pytest.raises(IndexError), ca.open_device(backend=BACKEND) as dev:
        args = dev.zeros(3), dev.upload([3])
        dev.submit(dev.tensor.take, *args) if submitted else dev.tensor.take(*args)
    assert dev.health() == "closed"


def test_xlas_functions_keep_xlas_rules(dev, x):
    window = dev.tensor.dynamic_slice(x, dev.upload([9, -9]), (1, 2))
    np.testing.assert_array_equal(window.numpy(), x.numpy()[2:, :2])


def test_it_outlives_a_restart_and_is_no_leak():
    with ca.open_device(backend="mock") as dev:
        for _ in range(2):
            with testing.leak_check(dev), pytest.raises(IndexError):
                dev.tensor.take(dev.zeros(3), dev.upload([3])).numpy()
            dev.restart()


def test_another_tasks_wait_does_not_use_it_up_either(dev, x):
    async def careless(done):
        result = dev.tensor.take(x, dev.upload([99]))
        await done.wait()
        return result.numpy()

    async def bystander(done):
        try:
            await dev.ask(dev.synchronize)
        finally:
            done.set()

    async def main():
        done = asyncio.Event()
        return await asyncio.gather(careless(done), bystander(done), return_exceptions=True)

    assert isinstance(asyncio.run(main())[0], IndexError)


@pytest.mark.parametrize("submitted", [False, True])
def test_nor_does_a_future_that_nobody_reads(dev, x, submitted):
    out, bad = dev.zeros(1), dev.upload([99])
    dev.submit(dev.tensor.take, x, bad, out=out) if submitted else dev.tensor.take(x, bad, out=out)
    wait_for([dev.submit(out.numpy)])
    with pytest.raises(IndexError):
        out.numpy()
    dev.synchronize()


def test_nor_does_a_restart():
    with ca.open_device(backend="mock") as dev:
        dev.tensor.take(dev.zeros(3), dev.upload([3]))
        while dev.stats().busy_streams:
            pass
        dev.restart()
        with pytest.raises(IndexError, match="index 3"):
            dev.tensor.take(dev.zeros(3), dev.upload([0])).numpy()
