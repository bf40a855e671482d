"""`nonzero`, `unique`, `bincount`, `histogram` and `repeat` give what NumPy's do."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes
from selection_support import assert_identical, awkward, comparable, each_dtype
from structure_support import scattered, seeds, values
from support import BACKEND, needs_nvrtc
from tensor_support import FLOATS, INTEGERS, assert_same, random

import cuda_accel as ca
from cuda_accel import testing
from cuda_accel.tensor.selection.bins import edges_between

pytestmark = needs_nvrtc
slow = pytest.mark.slow
EVERYTHING = {"return_index": True, "return_inverse": True, "return_counts": True}
#: Enough for several chunks, and on a GPU for several tiles in each.
MANY = 20_000_003 if BACKEND == "cuda" else 20_003


def assert_all_identical(buffers, expected):
    for buffer, array in zip(buffers, expected, strict=True):
        assert_identical(buffer, array)


@slow
@settings(max_examples=25)
@given(array_shapes(min_side=0, max_side=14), seeds, st.sampled_from([0, 0.1, 0.9, 1]))
def test_nonzero_of_any_view(dev, shape, seed, share):
    rng = np.random.default_rng(seed)
    x = scattered(dev, rng, host := rng.random(shape) < share)
    assert_all_identical(dev.tensor.nonzero(x), np.nonzero(host))
    assert_identical(dev.tensor.flatnonzero(x), np.flatnonzero(host))


@each_dtype("float32")
def test_nonzero_and_unique(dev, rng, dtype):
    host = awkward(rng, (9, 150), dtype)
    x = dev.upload(host)
    assert_all_identical(dev.tensor.nonzero(x), np.nonzero(comparable(host)))
    for equal_nan in True, False:
        _, index, *rest = np.unique(comparable(host), **EVERYTHING, equal_nan=equal_nan)
        found = dev.tensor.unique(x, **EVERYTHING, equal_nan=equal_nan)
        assert_all_identical(found, (host.ravel()[index], index, *rest))
        assert_identical(dev.tensor.unique(x, equal_nan=equal_nan), host.ravel()[index])


@slow
@pytest.mark.parametrize("shape", [(), (0,), (1,), (0, 3), (3, 0), (30, 2), (2, 25, 2)], ids=str)
def test_unique_along_each_axis(dev, rng, shape):
    host = rng.integers(0, 2, shape).astype(np.float32)
    host[rng.random(shape) < 0.05] = np.nan
    for axis in None, *range(len(shape)):
        found = dev.tensor.unique(scattered(dev, rng, host), **EVERYTHING, axis=axis)
        assert_all_identical(found, np.unique(host, **EVERYTHING, axis=axis))


@slow
@pytest.mark.parametrize("gpu", [None, "sm_75"])
def test_many_elements_in_another_schedule(dev, rng, gpu):
    host = rng.integers(0, 999, 20_003 if gpu else MANY).astype(np.int16)
    with ca.open_device(mock=ca.MockOptions(gpu=gpu or "sm_90")) as posed:
        dev = posed if gpu else dev
        x, t = dev.upload(host), dev.tensor
        with testing.schedule(dev, 1):
            assert_identical(t.flatnonzero(x), np.flatnonzero(host))
            assert_identical(x[x < 300], host[host < 300])
            assert_all_identical(t.unique(x, **EVERYTHING), np.unique(host, **EVERYTHING))
            assert_identical(t.bincount(x), np.bincount(host))
            assert_all_identical(t.histogram(x, 50), np.histogram(host, 50))


@each_dtype("int64", among=[np.dtype(bool), *INTEGERS])
def test_bincount(dev, rng, dtype):
    host = rng.integers(0, 100, 500).astype(dtype)
    x, host = scattered(dev, rng, host), host.astype(np.int64)
    assert_identical(dev.tensor.bincount(x), np.bincount(host))
    assert_identical(dev.tensor.bincount(x[:0], minlength=3), np.zeros(3, np.int64))


@slow
@pytest.mark.parametrize("bins", [10, 6000, 50000])
def test_bincount_of_weights_and_many_bins(dev, rng, bins):
    host, weights = rng.integers(0, bins, 9000), values(rng, (9000,), "f4")
    x = dev.upload(host)
    assert_identical(dev.tensor.bincount(x, minlength=20), np.bincount(host, minlength=20))
    assert_identical(dev.tensor.bincount(x, dev.upload(weights)), np.bincount(host, weights))


@each_dtype("float32", among=[*INTEGERS[::3], *FLOATS])
def test_histogram(dev, rng, dtype):
    host = random(rng, (40, 130), dtype)
    x, host = scattered(dev, rng, host), comparable(host)
    for options in {}, {"bins": 7, "range": (-1, 1.3)}:
        assert_all_identical(dev.tensor.histogram(x, **options), np.histogram(host, **options))


@slow
@pytest.mark.parametrize("bins", [1, 30, 1000, 20000])
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_elements_on_and_beside_the_edges(dev, bins, dtype):
    edges = np.linspace(0.1, 0.7, bins + 1, dtype=dtype)
    host = np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, 1)])
    host[:3] = np.nan, np.inf, -np.inf
    found = dev.tensor.histogram(dev.upload(host), bins, (0.1, 0.7))
    assert_all_identical(found, np.histogram(host, bins, (0.1, 0.7)))


@slow
@pytest.mark.parametrize("edges", [[-2, 0, 0, 1, 3], [-np.inf, 0.5, np.inf], [1, 1], [0]], ids=str)
def test_histogram_with_edges(dev, rng, edges):
    host = values(rng, (300,), "i4")
    for bins in edges, dev.upload(edges):
        assert_all_identical(
            dev.tensor.histogram(dev.upload(host), bins), np.histogram(host, edges)
        )


@slow
@pytest.mark.parametrize("dtype", ["f4", "i2", "c16"])
@pytest.mark.parametrize("density", [False, True])
def test_histogram_of_weights(dev, rng, dtype, density):
    host, weights = rng.standard_normal((3, 2000)), values(rng, (3, 2000), dtype) + 1
    found, _ = dev.tensor.histogram(dev.upload(host), 9, None, density, dev.upload(weights))
    assert_same(found, np.histogram(host, 9, None, density, weights)[0], ulps=4 * density)


@slow
@pytest.mark.parametrize("rule", ["auto", "doane", "fd", "rice", "scott", "sqrt", "sturges"])
def test_rules_for_the_number_of_bins(dev, rng, rule):
    for host, ends in (rng.gamma(2, size=700), None), (rng.integers(0, 30, 900), (2, 20)):
        found = dev.tensor.histogram_bin_edges(dev.upload(host), rule, ends)
        assert_identical(found, np.histogram_bin_edges(host, rule, ends))


@given(st.sampled_from("fd"), st.integers(1, 3000), st.data())
def test_edges_are_numpys_to_the_bit(code, bins, data):
    numbers = st.floats(width=32, allow_nan=False, min_value=-(2.0**110), max_value=2.0**110)
    ends = np.sort(np.array([data.draw(numbers), data.draw(numbers)], code))
    try:
        expected = np.histogram_bin_edges(ends, bins)
    except ValueError:
        with pytest.raises(ValueError, match="Too many bins"):
            edges_between(ends, bins)
    else:
        np.testing.assert_array_equal(edges_between(ends, bins), expected, strict=True)


@pytest.mark.parametrize("host", [np.float32([]), np.float32([2, 2]), np.float32(5)], ids=str)
def test_histogram_with_no_spread(dev, host):
    assert_all_identical(dev.tensor.histogram(dev.upload(host), 3), np.histogram(host, 3))


@slow
@settings(max_examples=25)
@given(array_shapes(min_dims=0, min_side=0), seeds, st.data())
def test_repeat(dev, shape, seed, data):
    rng = np.random.default_rng(seed)
    host, axis = values(rng, shape, "f4"), data.draw(st.sampled_from([None, *range(len(shape))]))
    length = host.size if axis is None else shape[axis]
    counts = rng.integers(0, 4, data.draw(st.sampled_from([(), (1,), (length,), (length,)])))
    for repeats in counts.tolist(), scattered(dev, rng, np.asarray(counts)):
        found = dev.tensor.repeat(scattered(dev, rng, host), repeats, axis)
        assert_identical(found, np.repeat(host, counts, axis))


WAITING = {
    "nonzero": lambda t, x: (t.nonzero, x),
    "flatnonzero": lambda t, x: (t.flatnonzero, x),
    "unique": lambda t, x: (t.unique, x),
    "bincount": lambda t, x: (t.bincount, x),
    "histogram": lambda t, x: (t.histogram, x),
    "repeat": lambda t, x: (t.repeat, x, x),
}


@pytest.mark.parametrize("name", WAITING)
def test_what_waits_is_neither_captured_nor_submitted(dev, name):
    function, *args = WAITING[name](dev.tensor, dev.ones(4, np.int64))
    with pytest.raises(ca.CaptureError, match=f"{name}.*waits for the device"), dev.capture():
        function(*args)
    with pytest.raises(TypeError, match=f"{name}.*cannot be submitted"):
        dev.submit(function, *args).result()


def test_a_histogram_with_a_range_is_captured(dev, rng):
    x = dev.zeros(5000, np.float32)
    with dev.capture() as graph:
        found = dev.tensor.histogram(x, 8, (0, 1))
    for _ in range(2):
        x.copy_from(host := rng.random(x.shape, np.float32))
        graph.launch()
        assert_all_identical(found, np.histogram(host, 8, (0, 1)))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda t, x, i: t.nonzero(x[0]), ValueError, "0-d"),
        (lambda t, x, i: t.unique(x, axis=1), np.exceptions.AxisError, "axis 1"),
        (lambda t, x, i: t.bincount(x), TypeError, "counts integers"),
        (lambda t, x, i: t.bincount(i), ValueError, "x has -1"),
        (lambda t, x, i: t.bincount(i[2:]), ValueError, "more than any device holds"),
        (lambda t, x, i: t.bincount(i, x[:2]), ValueError, "weights has shape"),
        (lambda t, x, i: t.bincount(i, minlength=-1), ValueError, "minlength"),
        (lambda t, x, i: t.histogram(x), ValueError, "not finite"),
        (lambda t, x, i: t.histogram(x, 0, (0, 1)), ValueError, "positive"),
        (lambda t, x, i: t.histogram(x, [2, 1]), ValueError, "monotonically"),
        (lambda t, x, i: t.histogram(x, "stone", (0, 1)), ValueError, "one of auto"),
        (lambda t, x, i: t.repeat(x, i), ValueError, "one is -1"),
        (lambda t, x, i: t.repeat(x, x), TypeError, "must be integers"),
        (lambda t, x, i: t.repeat(x, [1, 2]), ValueError, "axis has length 3"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.tensor, dev.upload(np.float32([1, np.nan, 2])), dev.upload([0, -1, 2**62]))
