"""Pooling and its gradients."""

import dnn_layers_support as reference
import numpy as np
import pytest
from dnn_layers_support import LAYOUTS, assert_close, every_dtype, place, sample
from support import needs_nvrtc

from cuda_accel.libs.dnn.prepare.pooling import calls, kernels

pytestmark = needs_nvrtc

# Shape, kernel_size, stride, padding, dilation and ceil_mode.
WINDOWS = [
    ((2, 3, 11), (3,), (2,), (1,), (1,), False),
    ((2, 4, 10), (4,), (3,), (2,), (2,), True),
    ((2, 3, 7, 9), (3, 2), (2, 1), (1, 0), (1, 2), False),
    ((1, 8, 6, 5), (2, 2), (2, 2), (1, 1), (1, 1), True),
    ((2, 2, 9, 8), (2, 3), (4, 3), (0, 0), (1, 1), True),
    ((2, 2, 9, 12), (7, 6), (2, 3), (3, 2), (1, 2), True),
    ((2, 2, 5, 6, 7), (2, 3, 2), (1, 2, 3), (1, 1, 0), (2, 1, 1), True),
]


def method(dev, name, rank, suffix=""):
    return getattr(dev.dnn, f"{name}{rank}d{suffix}")


def axes_of(shape, kernel, stride, padding, dilation, ceil_mode):
    per_axis = zip(shape[-len(kernel) :], kernel, stride, padding, dilation, strict=True)
    return [reference.sliding(*axis, ceil_mode) for axis in per_axis]


def check_max(dev, rng, shape, *window, dtype="float32", layout="first", indices=True):
    rank, host = len(window[0]), sample(rng, shape, dtype)
    expected, places, backward = reference.max_pool(host, axes_of(shape, *window))
    x, grad = place(dev, host, layout), sample(rng, expected.shape, dtype)
    assert_close(method(dev, "max_pool", rank)(x, *window), expected, 0)
    if indices:
        y, found = method(dev, "max_pool", rank)(x, *window, return_indices=True)
        assert_close(y, expected, 0)
        np.testing.assert_array_equal(found.numpy(), places, strict=True)
    dx = method(dev, "max_pool", rank, "_backward")(dev.upload(grad), x, *window)
    assert_close(dx, backward(grad))
    np.testing.assert_array_equal(x.numpy(), host)


def check_average(dev, rng, shape, *window, dtype="float32", layout="first", rule=(True, None)):
    kernel, stride, padding, _, ceil_mode = window
    rank, host = len(kernel), sample(rng, shape, dtype)
    axes = axes_of(shape, kernel, stride, padding, (1,) * rank, ceil_mode)
    expected, backward = reference.avg_pool(host, axes, *rule)
    x, grad = place(dev, host, layout), sample(rng, expected.shape, dtype)
    options = kernel, stride, padding, ceil_mode, *rule
    assert_close(method(dev, "avg_pool", rank)(x, *options), expected)
    dx = method(dev, "avg_pool", rank, "_backward")(dev.upload(grad), x, *options)
    assert_close(dx, backward(grad))


@pytest.mark.parametrize("case", range(len(WINDOWS)))
def test_windows(dev, rng, case):
    layout = LAYOUTS[case % 2]
    check_max(dev, rng, *WINDOWS[case], layout=layout)
    check_average(dev, rng, *WINDOWS[case], layout=layout)
    check_average(dev, rng, *WINDOWS[case], layout=layout, rule=(False, None))


def test_divisor_override(dev, rng):
    check_average(dev, rng, *WINDOWS[2], rule=(True, -3))
    check_average(dev, rng, (2, 3, 2, 3), (2, 3), (1, 1), (0, 0), (1, 1), False, rule=(True, 1))


@every_dtype
def test_dtypes(dev, rng, dtype):
    check_max(dev, rng, *WINDOWS[3], dtype=dtype, layout="last", indices=dtype == "float16")
    check_average(dev, rng, *WINDOWS[3], dtype=dtype, layout="last")


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(dev, rng, layout):
    check_max(dev, rng, *WINDOWS[2], layout=layout)
    check_average(dev, rng, *WINDOWS[2], layout=layout)


def test_without_a_batch(dev, rng):
    shape, *window = WINDOWS[2]
    check_max(dev, rng, shape[1:], *window)
    check_average(dev, rng, shape[1:], *window, layout="fortran")


def test_wide_positions(dev, rng, monkeypatch):
    """What arrays of a billion elements take."""
    monkeypatch.setattr(kernels, "_NARROW", 1)
    calls._plan.cache_clear()
    check_max(dev, rng, *WINDOWS[2], indices=False)
    check_average(dev, rng, *WINDOWS[2])
    calls._plan.cache_clear()


def test_a_huge_window_visits_only_the_input(dev, rng):
    host = sample(rng, (2, 3, 5), "float32")
    x, window = dev.upload(host), ((1 << 30) + 1, 1, 1 << 29)
    assert_close(dev.dnn.max_pool1d(x, *window), host.max(2, keepdims=True).repeat(5, 2))
    dx = dev.dnn.avg_pool1d_backward(x, x, *window, count_include_pad=False)
    assert_close(dx, host.mean(2, keepdims=True).repeat(5, 2))


@pytest.mark.parametrize(
    ("shape", "size", "layout"),
    [
        ((2, 3, 10), (4,), "first"),
        ((2, 4, 7, 9), (3, None), "last"),
        ((2, 3, 3, 4), (5, 7), "first"),
        ((3, 6, 8), (3, 2), "first"),
        ((2, 8, 7, 5), (1, 1), "last"),
        ((2, 3, 7, 5), (1, 1), "strided"),
        ((2, 2, 5, 4, 6), (2, 3, 4), "last"),
    ],
)
def test_adaptive(dev, rng, shape, size, layout):
    rank, host = len(size), sample(rng, shape, "float32")
    axes = [reference.adaptive(n, m or n) for n, m in zip(shape[-rank:], size, strict=True)]
    expected, backward = reference.avg_pool(host, axes)
    x, grad = place(dev, host, layout), sample(rng, expected.shape, "float32")
    assert_close(method(dev, "adaptive_avg_pool", rank)(x, size), expected)
    dx = method(dev, "adaptive_avg_pool", rank, "_backward")(dev.upload(grad), x)
    assert_close(dx, backward(grad))


def test_a_half_mean_does_not_overflow(dev):
    x = dev.full((1, 2, 40, 50), 60000, np.float16)
    for size in (1, 3):
        assert (dev.dnn.adaptive_avg_pool2d(x, size).numpy() == 60000).all()


def test_ties_nans_and_infinities(dev):
    inf, nan = np.inf, np.nan
    x = dev.upload(np.array([[[2, 2, 1, nan, 9, nan, -inf, -inf, -inf]]], np.float32))
    y, indices = dev.dnn.max_pool1d(x, 3, return_indices=True)
    np.testing.assert_array_equal(y.numpy(), [[[2, nan, -inf]]])
    np.testing.assert_array_equal(dev.dnn.max_pool1d(x, 3).numpy(), y.numpy())
    assert indices.numpy().tolist() == [[[0, 5, 6]]]
    dx = dev.dnn.max_pool1d_backward(dev.upload(np.float32([[[1, 2, 3]]])), x, 3)
    assert dx.numpy().tolist() == [[[1, 0, 0, 0, 0, 2, 3, 0, 0]]]


@pytest.mark.parametrize("layout", ["first", "last"])
def test_the_memory_order_is_kept(dev, rng, layout):
    x = place(dev, sample(rng, (2, 4, 6, 8), "float32"), layout)
    y = dev.dnn.max_pool2d(x, 2)
    assert y.strides == place(dev, y.numpy(), layout).strides
    assert dev.dnn.max_pool2d_backward(y, x, 2).strides == x.strides


@pytest.mark.parametrize("layout", LAYOUTS)
def test_out(dev, rng, layout):
    host = sample(rng, (2, 3, 4, 6), "float32")
    x = dev.upload(host)
    for size, expected in [
        ((2, 3), host.reshape(2, 3, 2, 2, 3, 2).mean((3, 5))),
        (1, host.mean((2, 3), keepdims=True)),
    ]:
        out = place(dev, np.zeros_like(expected), layout)
        assert dev.dnn.adaptive_avg_pool2d(x, size, out=out) is out
        assert_close(out, expected)


def test_out_may_be_the_input(dev, rng):
    host = sample(rng, (2, 3, 600), "float32")
    x = dev.upload(host)
    dev.dnn.max_pool1d(x, 3, 1, 1, out=x)
    assert_close(x, reference.max_pool(host, [reference.sliding(600, 3, 1, 1, 1, False)])[0])


def test_an_empty_batch(dev):
    x = dev.empty((0, 3, 6, 4), np.float32)
    y, indices = dev.dnn.max_pool2d(x, 2, return_indices=True)
    assert y.shape == indices.shape == dev.dnn.avg_pool2d(x, 2).shape == (0, 3, 3, 2)
    assert dev.dnn.max_pool2d_backward(y, x, 2).shape == x.shape
    assert dev.dnn.adaptive_avg_pool2d(x, 1).shape == (0, 3, 1, 1)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda d, x: d.max_pool2d(x.astype("i4"), 2), TypeError, "x is int32"),
        (lambda d, x: d.max_pool2d(np.zeros(x.shape), 2), TypeError, "dev.upload"),
        (lambda d, x: d.max_pool1d(x, 2), ValueError, r"has shape \(2, 3, 4, 5\)"),
        (lambda d, x: d.max_pool2d(x, 2.0), TypeError, "kernel_size must be an int"),
        (lambda d, x: d.max_pool2d(x, None), TypeError, "kernel_size must be an int"),
        (lambda d, x: d.max_pool2d(x, (2, 2, 2)), ValueError, "one value or 2"),
        (lambda d, x: d.max_pool2d(x, 2, 0), ValueError, "stride must be from 1"),
        (lambda d, x: d.max_pool2d(x, 2, 1 << 40), ValueError, "stride must be from 1"),
        (lambda d, x: d.max_pool2d(x, 3, padding=2), ValueError, "more than half"),
        (lambda d, x: d.max_pool2d(x, 3, dilation=2), ValueError, "does not fit"),
        (lambda d, x: d.avg_pool2d(x, 2, divisor_override=0), ValueError, "not zero"),
        (lambda d, x: d.adaptive_avg_pool2d(x, 0), ValueError, "output_size must be from 1"),
        (lambda d, x: d.adaptive_avg_pool2d(x[:, :, :0], 1), ValueError, "empty axis"),
        (lambda d, x: d.avg_pool2d(x, 2, out=x), ValueError, "out has shape"),
        (lambda d, x: d.avg_pool2d_backward(x, x, 2), ValueError, r"grad of shape \(2, 3, 2, 2\)"),
        (lambda d, x: d.max_pool2d_backward(x.astype("f8"), x, 1), TypeError, "grad of float32"),
    ],
)
def test_refusals(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.dnn, dev.zeros((2, 3, 4, 5), np.float32))
