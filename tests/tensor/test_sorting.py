"""Sorts, top-k and searches give what NumPy's stable sort does, bit for bit."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from selection_support import assert_identical, awkward, comparable, each_dtype, order_of
from structure_support import scattered, seeds
from support import BACKEND, needs_nvrtc

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.tensor.selection import rows
from cuda_accel.tensor.structure import lookups

pytestmark = needs_nvrtc


def check_sorts(dev, x, host, axis=-1, descending=False):
    order = order_of(host, axis, descending)
    assert_identical(dev.tensor.argsort(x, axis, descending=descending), order)
    ordered = dev.tensor.sort(x, axis, descending=descending)
    assert ordered.c_contiguous
    assert_identical(
        ordered, np.take_along_axis(host.ravel() if axis is None else host, order, axis)
    )


def check_top(dev, x, host, k, axis=-1, largest=True):
    order = order_of(host, axis, largest).take(np.arange(k), axis)
    values, indices = dev.tensor.topk(x, k, axis, largest)
    assert_identical(indices, order)
    assert_identical(values, np.take_along_axis(host, order, axis))


@settings(max_examples=20)
@given(array_shapes(min_side=0, max_side=11), seeds, st.booleans(), st.data())
def test_any_axis_of_any_view(dev, shape, seed, descending, data):
    rng = np.random.default_rng(seed)
    host, axis = awkward(rng, shape, "f4"), data.draw(st.integers(-len(shape), len(shape) - 1))
    x = scattered(dev, rng, host)
    check_sorts(dev, x, host, data.draw(st.sampled_from([axis, axis, None])), descending)
    check_top(dev, x, host, data.draw(st.integers(0, shape[axis])), axis, descending)


@each_dtype("int16")
def test_short_rows(dev, rng, dtype):
    host = awkward(rng, (5, 77), dtype)
    for descending in False, True:
        check_sorts(dev, dev.upload(host), host, -1, descending)
        check_top(dev, dev.upload(host), host, 30, -1, descending)


@each_dtype("float32")
def test_long_rows(dev, rng, dtype):
    host, descending = awkward(rng, (2, 16001), dtype), dtype.num % 2 == 0
    check_sorts(dev, dev.upload(host), host, -1, descending)
    check_top(dev, dev.upload(host), host, 700, -1, not descending)


@pytest.mark.slow
@pytest.mark.parametrize(
    "shape", [(700, 1), (300, 9), (99, 10), (3, 2305), (8192,), (8193,), (15360,)]
)
def test_lengths_at_the_limits(dev, rng, shape):
    host = awkward(rng, shape, "f4")
    check_sorts(dev, dev.upload(host), host)


@pytest.mark.slow
@pytest.mark.parametrize("k", [1, 5000, 9000, 30000, 40001])
@pytest.mark.parametrize("kind", ["awkward", "normal", "equal"])
def test_top_of_rows_in_chunks(dev, rng, k, kind):
    host = awkward(rng, (2, 40001), "f4")
    if kind != "awkward":
        host = rng.standard_normal(host.shape, np.float32) * (kind == "normal")
    check_top(dev, dev.upload(host), host, k)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_in_any_schedule(dev, rng, seed):
    host = awkward(rng, (33000,), "f2")
    x = dev.upload(host)
    with testing.schedule(dev, seed):
        check_sorts(dev, x, host)
        check_top(dev, x, host, 200)


@pytest.mark.slow
@pytest.mark.parametrize("gpu", ["sm_75", "sm_120"])
def test_on_other_gpus(rng, gpu):
    host = awkward(rng, (9001,), "f8")
    with ca.open_device(mock=ca.MockOptions(gpu=gpu)) as dev:
        check_sorts(dev, dev.upload(host), host)
        check_top(dev, dev.upload(host), host, 50)


@pytest.mark.slow
def test_counts_of_64_bits(dev, rng, monkeypatch):
    monkeypatch.setattr(lookups, "WIDE", 1000)
    host = awkward(rng, (12345,), "i2")
    check_sorts(dev, dev.upload(host), host)
    rows.plan_sort.cache_clear()


@pytest.mark.skipif(BACKEND != "cuda", reason="too large for the mock")
@pytest.mark.parametrize("shape", [(3_000_001,), (37, 70001), (20011, 101), (600, 9999)])
@pytest.mark.parametrize("dtype", ["u1", "f2", "f4", "i8"])
def test_millions_of_elements(dev, rng, shape, dtype):
    host = awkward(rng, shape, dtype)
    check_sorts(dev, dev.upload(host), host)
    check_top(dev, dev.upload(host), host, 100)


@pytest.mark.huge
def test_more_than_2_to_the_32_elements(dev):
    t, n = dev.tensor, 2**32 + 5
    x = dev.ones(n, np.uint8)
    x[[7, n - 2, n - 1]] = [0, 9, 0]
    ordered = t.sort(x)
    assert ordered[[0, 1, 2, -2, -1]].numpy().tolist() == [0, 0, 1, 1, 9]
    assert t.searchsorted(ordered, 9).item() == n - 1
    del ordered
    assert t.topk(x, 3, largest=False)[1].numpy().tolist() == [7, n - 1, 0]
    assert t.bincount(x).numpy().tolist() == [2, n - 3, *[0] * 7, 1]
    assert t.flatnonzero(x != 1).numpy().tolist() == [7, n - 2, n - 1]
    assert x[x > 1].numpy().tolist() == [9]


@pytest.mark.parametrize("size", [1, 2, 4, 8])
@pytest.mark.parametrize("shape", [(999, 4915), (999, 8193), (99, 9217), (9, 32769), (1, 10**9)])
def test_scratch_memory_is_as_documented(size, shape):
    order, n = rows.order_of(np.dtype(f"i{size}"), False), shape[0] * shape[1]
    assert rows.plan_sort(order, *shape, True, False).scratch <= (size + 3) * n
    assert rows.plan_sort(order, *shape, False, True).scratch <= (2 * size + 11) * n
    assert rows.plan_top(order, *shape, 1).scratch <= 4 * n


def test_no_axes(dev):
    x = dev.upload(np.float32(3))
    assert_identical(dev.tensor.argsort(x), np.argsort(np.float32(3)))
    assert_identical(dev.tensor.sort(x, None), np.float32([3]))
    with pytest.raises(np.exceptions.AxisError):
        dev.tensor.sort(x)


@pytest.mark.slow
@pytest.mark.parametrize("axis", [0, -1])
def test_lexsort(dev, rng, axis):
    keys = rng.integers(0, 3, (3, 9, 20)).astype(np.float32)
    assert_identical(dev.tensor.lexsort(dev.upload(keys), axis), np.lexsort(keys, axis))
    pair = keys[0], keys[1].astype(np.int16)
    assert_identical(dev.tensor.lexsort([*map(dev.upload, pair)], axis), np.lexsort(pair, axis))


@each_dtype("float32")
def test_searchsorted(dev, rng, dtype):
    host, sought = awkward(rng, (200,), dtype), awkward(rng, (7, 30), dtype)
    order = order_of(host)
    a, v = scattered(dev, rng, host[order]), scattered(dev, rng, sought)
    for side in "left", "right":
        expected = np.searchsorted(comparable(host[order]), comparable(sought), side)
        assert_identical(dev.tensor.searchsorted(a, v, side), expected)


@pytest.mark.slow
@pytest.mark.parametrize("v", [2, 2.5, 300, [], [[-1, 3]], np.float32(np.nan)], ids=str)
def test_searchsorted_promotes_host_values(dev, v):
    host = np.uint8([200, 2, 3, 2])
    found = dev.tensor.searchsorted(dev.upload(host), v, sorter=dev.upload(order_of(host)))
    assert_identical(found, np.searchsorted(host, v, sorter=order_of(host)))
    assert_identical(dev.tensor.searchsorted(dev.upload(host[:0]), v), np.searchsorted([], v))


def test_captured_and_submitted(dev, rng):
    x = dev.zeros(16001, np.float32)
    with dev.capture() as graph:
        ordered, (_, best) = dev.tensor.sort(x), dev.tensor.topk(x, 3)
    for _ in range(2):
        x.copy_from(host := rng.standard_normal(x.shape, np.float32))
        graph.launch()
        assert_identical(ordered, np.sort(host))
        assert_identical(best, order_of(host, descending=True)[:3])
    assert_identical(dev.submit(dev.tensor.sort, x[:50]).result(), np.sort(host[:50]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t, x: t.sort(x, 2), np.exceptions.AxisError, "axis 2"),
        (lambda t, x: t.sort(x, kind="fast"), ValueError, "kind must be"),
        (lambda t, x: t.sort(x, kind="stable", stable=True), ValueError, "not both"),
        (lambda t, x: t.argsort(x, order="f"), ValueError, "records"),
        (lambda t, x: t.sort(x.view("S4")), TypeError, "S4"),
        (lambda t, x: t.sort(np.ones(3)), TypeError, "must be a GpuBuffer"),
        (lambda t, x: t.topk(x, 4), ValueError, "from 0 to 3"),
        (lambda t, x: t.topk(x, -1), ValueError, "from 0 to 3"),
        (lambda t, x: t.lexsort([x, x.T]), ValueError, "one shape"),
        (lambda t, x: t.searchsorted(x, 1), ValueError, "one axis"),
        (lambda t, x: t.searchsorted(x[0], 1, "up"), ValueError, "side must be"),
        (lambda t, x: t.searchsorted(x[0], 1, sorter=[0]), ValueError, "sorter has shape"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.tensor, dev.zeros((2, 3), np.float32))
