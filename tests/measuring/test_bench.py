"""`dev.bench`. The mock has no times, so there the same steps run from below its refusal."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import needs_in_process, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.core.info import spelled_seconds
from cuda_accel.driver.control.stopwatch import Span
from cuda_accel.measuring.bench import Bench, busy_seconds
from kernels import PTX


def bench(dev, call, cold=False, setup=None):
    if dev.backend == "mock":
        return dev._port.parts[Bench].measure(call, cold, setup, 0)
    return dev.bench(call, cold=cold, setup=setup, budget=0)


def test_the_mock_refuses_and_points_to_profile(mock):
    with pytest.raises(ca.NotSupported, match=r"dev\.profile"):
        mock.bench(mock.zeros, 3)


def test_a_kernel_takes_its_own_arguments(dev):
    if dev.backend == "mock":
        pytest.skip("the mock has no times")
    x, y = dev.ones(300, np.float32), dev.zeros(300, np.float32)
    timing = dev.bench(dev.load_module(PTX)["saxpy"], 2.0, x, y, 300, grid=2, block=256, budget=0)
    assert 0 < timing.low <= timing.median <= timing.high
    assert (y.numpy() == 2 * (timing.calls + 1)).all()


@pytest.mark.parametrize("cold", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_setup_comes_before_each_call_and_is_not_counted(dev, rng, cold):
    host = rng.standard_normal(300, np.float32)
    x, y, saxpy = dev.upload(host), dev.empty(300, np.float32), dev.load_module(PTX)["saxpy"]
    timing = bench(dev, lambda: saxpy(2.0, x, y, 300, grid=2, block=256), cold, lambda: y.fill(1))
    np.testing.assert_allclose(y.numpy(), 2 * host + 1, atol=1e-6)
    assert list(timing.operations) == ["kernel saxpy"]
    assert timing.calls == 5
    assert timing.low <= timing.median <= timing.high
    assert "in 5 calls" in repr(timing)


@needs_nvrtc
def test_work_on_every_stream_counts_and_the_function_may_wait(dev, rng):
    host = rng.standard_normal((20, 15), np.float32)
    x, y, saxpy = dev.upload(host), dev.zeros(300, np.float32), dev.load_module(PTX)["saxpy"]
    stream, sums = dev.stream(), []

    def call():
        saxpy(1.0, x, y, 300, grid=2, block=256, stream=stream)
        product = dev.submit(dev.blas.matmul, x, x.T).result()
        dev.synchronize()
        sums.append(float(product.sum()))

    timing = bench(dev, call)
    assert {"kernel saxpy", "matmul", "sum", "download"} <= set(timing.operations)
    np.testing.assert_allclose(sums, (host @ host.T).sum(), rtol=1e-4)


def test_a_call_may_have_more_operations_than_one_hold_takes(dev):
    x, counter = dev.zeros(8, np.int32), itertools.count(1)
    timing = bench(dev, lambda: [x.fill(next(counter)) for _ in range(70)])
    assert (x.numpy() == 70 * (timing.calls + 1)).all()


@needs_in_process
def test_raw_work_counts_inside_external(dev):
    x, cu = dev.zeros(16, np.uint8), dev.raw("cuda")

    def call():
        with dev.external(writes=x) as stream:
            cu.cuMemsetD8Async(x.ptr, 7, 16, stream)

    assert list(bench(dev, call).operations) == ["external work"]
    assert (x.numpy() == 7).all()


def test_a_graph_is_one_operation(dev):
    x = dev.zeros(5)
    with dev.capture() as graph:
        x.fill(3)
        with pytest.raises(ca.CaptureError, match=r"dev\.bench"):
            bench(dev, graph.launch)
    assert list(bench(dev, graph.launch).operations) == ["graph"]


def test_what_cannot_be_timed_is_refused(dev):
    x = dev.zeros(5)
    with pytest.raises(ValueError, match="no work to time"):
        bench(dev, lambda: x[1:])
    with pytest.raises(RuntimeError, match=r"cannot call dev\.bench"):
        bench(dev, lambda: bench(dev, lambda: x.fill(1)))
    with pytest.raises(ValueError, match="budget"):
        dev._port.parts[Bench].measure(lambda: x.fill(1), False, None, float("nan"))


@needs_in_process
@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_the_device_is_as_before_after_the_function_raises(dev, error):
    x, counter = dev.zeros(5), itertools.count()

    def call():
        x.fill(1)
        if next(counter) == 2:
            raise error

    bench(dev, lambda: x.fill(1))
    busy = dev._port.backend.scheduler.busy
    with testing.leak_check(dev), pytest.raises(error):
        bench(dev, call)
    assert dev._port.backend.scheduler.busy == busy
    assert list(bench(dev, lambda: x.fill(2)).operations) == ["fill"]


@given(st.lists(st.tuples(st.integers(-20, 20), st.integers(0, 9))))
def test_overlapping_work_counts_once(pairs):
    covered = {tick for start, length in pairs for tick in range(start, start + length)}
    assert busy_seconds(Span("", start, start + n) for start, n in pairs) == len(covered)


def test_times_are_spelled_with_three_digits():
    spelled = map(spelled_seconds, (4e-6, 123.4e-6, 999.6e-6, 0.0215, 12.0))
    assert list(spelled) == ["4.00 µs", "123 µs", "1.00 ms", "21.5 ms", "12.00 s"]
