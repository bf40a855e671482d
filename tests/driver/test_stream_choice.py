"""A dependent plain call joins the stream that it would wait for. No other call does."""

import concurrent.futures

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import needs_nvrtc

from cuda_accel import testing
from cuda_accel.libs.blas.prepare import plans
from kernels import held, saxpy_of

pytestmark = needs_nvrtc


def test_warm_layers_need_no_events(mock, rng):
    hosts = [rng.normal(size=shape).astype("f4") for shape in ((3, 5), (5, 5), (5,))]
    x, w, b = map(mock.upload, hosts)

    def layers(h, w, b):
        for _ in range(3):
            h = np.maximum(h @ w + b, 0)
        return h

    for _ in range(4):
        layers(x, w, b)
    with testing.call_log(mock) as log:
        result = layers(x, w, b)
    assert len(log) <= 18 and not {"cuEventRecord", "cuStreamWaitEvent"} & set(log.names())
    assert_allclose(result.numpy(), layers(*hosts), rtol=1e-5)


@pytest.mark.parametrize("warm", [False, True])
def test_independent_work_passes_a_stream_that_it_has_joined_before(dev, warm):
    saxpy, x, slow = saxpy_of(dev), dev.ones(8, np.float32), dev.zeros(8, np.float32)
    for _ in range(3 if warm else 1):
        saxpy(1.0, x, x)
        (x + 1).copy()
    expected = x.numpy() + 1
    dev.synchronize()
    with concurrent.futures.ThreadPoolExecutor() as pool, held(dev, slow):
        behind = slow + 1
        assert_array_equal(pool.submit(lambda: (x + 1).copy().numpy()).result(20), expected)
    assert_array_equal(behind.numpy(), 1)


def test_a_call_that_joins_a_stream_brings_no_other_wait_with_it(dev):
    a, slow, stream = dev.ones((4, 4), np.float32), dev.zeros((4, 4), np.float32), dev.stream()
    for _ in range(3):
        (a @ a + slow).numpy()
    with concurrent.futures.ThreadPoolExecutor() as pool, held(dev, slow, stream=stream):
        product = a @ a
        total = product + slow
        assert_array_equal(pool.submit(lambda: (a @ a).numpy()).result(20), 4)
    assert_array_equal(total.numpy(), 4)


def test_submitted_calls_keep_their_actors_streams(mock):
    a = mock.ones((4, 4), np.float32)

    def stream_of_the_copy(call):
        product = a @ a
        with testing.call_log(mock) as log:
            call(product.copy)
            mock.synchronize()
        (copy,) = [each for each in log if each.function == "cuMemcpyDtoDAsync_v2"]
        return copy.args[-1]

    plain = {stream_of_the_copy(lambda f: f()) for _ in range(3)}
    submitted = {stream_of_the_copy(mock.submit) for _ in range(3)}
    assert len(submitted) == 1 and plain - submitted


def streams_of(log, function):
    return [call.args[-1] for call in log if call.function == function]


def test_small_products_on_two_streams_share_no_workspace(mock, rng):
    """The mock would report a race between their long sums."""
    hosts = [rng.normal(size=shape).astype("f4") for shape in ((3, 2048), (2048, 5))]
    a, b = map(mock.upload, hosts)
    doubled, first, second = a * 2, a @ b, a @ b
    for _ in range(3):
        mock.synchronize()
        with testing.call_log(mock) as log:
            np.multiply(a, 2, out=doubled)
            np.matmul(doubled, b, out=first)
            np.matmul(a, b, out=second)
    assert len(set(streams_of(log, "cublasLtMatmul"))) == 2
    assert_allclose(first.numpy(), 2 * second.numpy(), rtol=1e-6)
    assert_allclose(second.numpy(), hosts[0] @ hosts[1], atol=1e-3)


def test_a_large_product_overlaps_with_independent_work(dev, monkeypatch):
    monkeypatch.setattr(plans, "MOST_WORK", 0)
    a, x = dev.ones((11, 13), np.float32), dev.ones(8, np.float32)
    slow, product = dev.zeros((13, 17), np.float32), dev.empty((11, 17), np.float32)
    doubled = a * 2
    for _ in range(3):
        np.matmul(doubled, slow, out=product)
    kept = x + 1  # So that its kernel is loaded.
    stream = dev.stream()
    with concurrent.futures.ThreadPoolExecutor() as pool, held(dev, slow, stream=stream):
        np.multiply(a, 2, out=doubled)
        np.matmul(doubled, slow, out=product)
        assert_array_equal(pool.submit(lambda: (x + 1).numpy()).result(20), kept.numpy())
    assert_array_equal(product.numpy(), 0)


def test_submitted_work_of_two_actors_overlaps(dev):
    a, x = dev.ones((4, 6), np.float32), dev.ones(8, np.float32)
    slow, stream = dev.ones((6, 5), np.float32), dev.stream()
    for _ in range(3):
        dev.submit(dev.blas.matmul, a * 1, slow).result(20)
    assert_array_equal((x + 1).numpy(), 2)
    dev.synchronize()
    with held(dev, slow, stream=stream):
        product = dev.submit(dev.blas.matmul, a * 1, slow)
        assert_array_equal(dev.submit(dev.tensor.add, x, 1).result(20).numpy(), 2)
        assert not product.done()
    assert_array_equal(product.result(20).numpy(), 6)
