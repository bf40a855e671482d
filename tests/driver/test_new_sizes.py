"""Calls of new sizes are replayed, and give the bits that the general path gives."""

import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.driver.session.replay import Replays, sizes
from cuda_accel.tensor import execute, schedule

pytestmark = needs_nvrtc


def into_a_column_block(x, y):
    out = x * 0
    np.add(x[:, :1], y[:, -1:], out=out[:, :1])
    return out


def in_place(x, y):
    z = x.copy()
    z -= y[0]
    return z


def assigned(x, y):
    z = x.copy()
    z[1:] = 0
    z[:, ::2] = y[:, ::-2]
    z[-1:] = y[0, :1]
    return z


def taken(x, indices, axis):
    if isinstance(x, np.ndarray):
        return x.take(indices, axis)
    indices = x.device.upload(indices) if isinstance(indices, np.ndarray) else indices
    return x.device.tensor.take(x, indices, axis)


CALLS = {
    "add": lambda x, y: x + y,
    "number": lambda x, y: x * x.shape[0],
    "broadcast": lambda x, y: x[:, :1] - y[0],
    "transposed": lambda x, y: x.T * y.T,
    "mixed order": lambda x, y: x[:, None] + y.T[None, :, :1].transpose(0, 2, 1),
    "reversed": lambda x, y: x[::-1, ::2] + y[:, ::2],
    "unaligned": lambda x, y: x.ravel()[1:] + y.ravel()[:-1],
    "sometimes equal strides": lambda x, y: np.where(x[:, :13] > 0, y[:, :13], x[:, :13].copy()),
    "out": into_a_column_block,
    "in place": in_place,
    "sum": lambda x, y: x.sum(),
    "down": lambda x, y: x.mean(axis=0),
    "along": lambda x, y: x.max(axis=1, keepdims=True),
    "argmax": lambda x, y: x.T.argmax(),
    "copy": lambda x, y: x.copy(),
    "strided copy": lambda x, y: x[::-1, 1:].copy(),
    "transposed copy": lambda x, y: y.T.copy(),
    "cast": lambda x, y: x[:, ::2].astype("f8"),
    "assignment": assigned,
    "running sum": lambda x, y: x.cumsum(),
    "running product": lambda x, y: x.cumprod(axis=0),
    "take": lambda x, y: taken(x, np.arange(1 - y.shape[1], 1) % x.shape[0], 0),
    "take of columns": lambda x, y: taken(x.T, -(y > 0).astype("i2"), -1),
    "variance": lambda x, y: x.var(axis=0),
    "deviation": lambda x, y: x.T.std(axis=0, keepdims=True),
    "joined rows": lambda x, y: np.concatenate([x, y[1:], x[:1]]),
    "joined columns": lambda x, y: np.concatenate([x, y], axis=-1),
    "product": lambda x, y: x @ y.T,
    "thin product": lambda x, y: x.T @ y[:, 0],
    "stacked product": lambda x, y: x[:, :, None] @ y[:, None, :2],
    "product into": lambda x, y: np.matmul(x.T, y, out=x.T @ x),
}


@pytest.fixture
def served(monkeypatch):
    """Whether each call that had no replay of its own was served by its family."""
    outcomes, resized = [], Replays.resized

    def watched(*args):
        outcomes.append((result := resized(*args)) is not None)
        return result

    monkeypatch.setattr(Replays, "resized", watched)
    monkeypatch.setattr(sizes, "_MISSES_BEFORE_TRACING", 0)
    return outcomes


@pytest.mark.parametrize("name", CALLS)
def test_new_sizes_give_what_planning_gives(dev, rng, served, monkeypatch, name):
    # So that both sides of it are met.
    monkeypatch.setattr(schedule, "SMALL", 200)
    call, cases = CALLS[name], []
    for _ in range(30):
        shape = rng.choice([1, 2, 4, 5, 8, 12, 13, 20, 36], 2)
        hosts = rng.normal(size=(2, *shape)).astype("f4")
        buffers = [dev.upload(host) for host in hosts]
        cases.append((buffers, call(*buffers)))
        assert_allclose(cases[-1][1].numpy(), call(*hosts), rtol=1e-4, atol=1e-4)
    assert dev._port.backend.isolated or sum(served) >= 5

    monkeypatch.setattr(Replays, "get", lambda *_: None)
    monkeypatch.setattr(Replays, "resized", lambda *_: None)
    for buffers, result in cases:
        planned = call(*buffers)
        assert (result.shape, result.strides) == (planned.shape, planned.strides)
        assert_array_equal(result.numpy(), planned.numpy())


def test_sums_of_new_lengths_that_take_two_launches(dev, rng, served):
    host = rng.normal(size=30_000).astype("f4")
    x = dev.upload(host)
    for n in rng.integers(9_000, host.size, 6).tolist():
        assert_allclose(x[:n].sum().item(), host[:n].sum(dtype="f8"), atol=1e-3)
    assert dev._port.backend.isolated or served[1:] == [True] * 5


def test_sizes_that_do_not_fit_are_refused_as_ever(dev, served):
    for n in range(2, 6):
        x = dev.ones((n, n + 1), "f4")
        results = x + x, np.add(x, x, out=x), x @ x.T, x.max(axis=1)
    assert_array_equal(results[2].numpy(), 4 * 6)
    with pytest.raises(ValueError, match="cannot broadcast"):
        x + x[1:]
    with pytest.raises(ValueError, match="out has shape"):
        np.add(x, x, out=x.copy()[1:])
    with pytest.raises(ValueError, match="read-only"):
        np.add(x[1:], x[1:], out=x.copy()[1:].broadcast_to((4, 6)))
    with pytest.raises(ValueError, match="inner sizes"):
        x @ x.T[1:]
    with pytest.raises(ValueError, match="no max of no elements"):
        x[:, :0].max(axis=1)
    assert (x[:0] + x[:0]).shape == (0, 6)


def test_a_result_too_large_to_launch_is_out_of_memory(dev, served):
    one = dev.ones(1, "f4")
    for n in (1 << 15, 1 << 16):
        assert (one.broadcast_to(n) + one).size == n
    with pytest.raises(ca.OutOfMemory):
        one.broadcast_to(1 << 50) + one


def test_an_overlap_of_a_new_size_reads_before_it_writes(dev, served):
    host = np.arange(600, dtype="f4")
    x, apart = dev.upload(host), dev.empty(600, "f4")
    for n in range(500, 504):
        np.add(x[:n], 1, out=apart[:n])
    np.add(x[:-4], 1, out=x[4:])
    assert_array_equal(x[4:].numpy(), host[:-4] + 1)


def test_a_restart_drops_the_families(served):
    with ca.open_device(backend="mock") as dev:
        for _ in range(2):
            served.clear()
            for n in range(2, 6):
                assert_array_equal((dev.upload(np.ones(n, "f4")) + 1).numpy(), 2)
            assert served == [False, True, True, True]
            dev.restart()


def test_replays_do_not_keep_an_ended_session(served):
    with ca.open_device(backend="mock") as dev:
        for n in range(2, 5):
            x = dev.ones((n, n), "f4")
            assert_array_equal((x @ x + 1).copy().numpy(), n + 1)
        del x
        ended = weakref.ref(dev._port.backend)
        dev.restart()
        dev.synchronize()
        gc.collect()
        assert ended() is None


def test_many_sizes_stop_reaching_the_driver_s_allocator(rng):
    with ca.open_device(backend="mock") as dev:

        def allocate():
            for n in rng.integers(1, 2 << 20, 400).tolist():
                held = [dev.empty(n, "u1") for _ in range(4)]
            return held

        for _ in range(3):
            allocate()
        with testing.call_log(dev) as log:
            allocate()
        assert log.names().count("cuMemAllocFromPoolAsync") <= 16


@pytest.mark.parametrize("first", [0, 1])
def test_misaligned_views_are_replayed_with_a_kernel_of_their_own(mock, rng, monkeypatch, first):
    monkeypatch.setattr(schedule, "SMALL", 200)
    host = rng.normal(size=260).astype("f4")
    x, sums = mock.upload(host), {}
    for turn in range(6):
        if turn == 2:
            monkeypatch.setattr(execute, "run", None)
        start = (first + turn) % 2
        view, part = x[start : start + 256], host[start : start + 256]
        assert_array_equal((view - 1).numpy(), part - 1)
        assert sums.setdefault(start, view.sum().item()) == view.sum().item()
        assert sums[start] == pytest.approx(part.sum(dtype="f8"))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_four_operators_share_a_kernel_in_either_order(mock, rng, dtype):
    hosts = rng.normal(size=(2, 3, 5)).astype(dtype)
    x, y = map(mock.upload, hosts)
    with testing.call_log(mock) as log:
        for operator in (np.add, np.subtract, np.multiply, np.divide):
            assert_array_equal(operator(x, y).numpy(), operator(*hosts))
            assert_array_equal(operator(x, 0.3).numpy(), operator(hosts[0], 0.3))
            assert_array_equal(operator(0.3, x).numpy(), operator(0.3, hosts[0]))
    assert log.names().count("cuModuleLoadData") == 2


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_the_commonest_functions_share_a_kernel(mock, rng, dtype):
    host = rng.uniform(0.1, 3, (3, 5)).astype(dtype)
    x = mock.upload(host)
    with testing.call_log(mock) as log:
        for function in (np.negative, np.absolute, np.square, np.sqrt, np.exp, np.log):
            np.testing.assert_allclose(function(x).numpy(), function(host), rtol=1e-6)
    assert log.names().count("cuModuleLoadData") == 1


def test_zeros_of_new_sizes(dev, served):
    for n in (5, 9, 0, 300, 1, 12):
        dev.ones((n, 3), "f4")
        assert_array_equal(dev.zeros((n, 3), "f4").numpy(), np.zeros((n, 3), "f4"), strict=True)
    assert dev._port.backend.isolated or any(served)


def test_a_replayed_take_still_reports_a_bad_index(dev, rng):
    host = rng.normal(size=(7, 5)).astype("f4")
    x = dev.upload(host)
    for start in (0, 0, 1, 0, 1):
        rows = rng.integers(-6, 6, (2, 3))
        found = dev.tensor.take(x[start : start + 6], dev.upload(rows), 0)
        assert_array_equal(found.numpy(), host[start : start + 6][rows])
    dev.tensor.take(x[:6], dev.upload(np.full((2, 3), 6)), 0)
    with pytest.raises(IndexError, match="index 6 is out of bounds"):
        dev.synchronize()
