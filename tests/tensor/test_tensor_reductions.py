"""Reductions against NumPy: any axes and layout, accuracy, NaN, and the same bits every time."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import needs_nvrtc
from tensor_support import BFLOAT16, DTYPES, assert_same, placed, random

import cuda_accel as ca

pytestmark = needs_nvrtc

NAMES = ("sum", "prod", "mean", "min", "max", "argmin", "argmax", "any", "all")


def place_over(function, host, axes, keepdims):
    """NumPy's argmax takes one axis: this counts over several."""
    kept = [axis for axis in range(host.ndim) if axis not in axes]
    shape = [host.shape[axis] for axis in kept]
    found = function(host.transpose(*kept, *sorted(axes)).reshape(*shape, -1), axis=-1)
    return np.expand_dims(found, tuple(axes)) if keepdims else found


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_every_reduction_of_every_dtype(dev, rng, dtype):
    host = random(rng, (5, 7), dtype)
    found = ca.fuse(lambda x: [getattr(x, name)(1) for name in NAMES])(dev.upload(host))
    # NumPy accumulates floats less well than a device does, so it is given wider ones.
    wide = host if dtype.kind in "biu" else host.astype(complex if dtype.kind == "c" else float)
    for name, buffer in zip(NAMES, found, strict=True):
        expected = getattr(wide, name)(1)
        if wide is not host and expected.dtype == wide.dtype:
            expected = expected.astype(dtype)
        assert_same(buffer, expected, ulps=1 if dtype.itemsize < 8 else 16, note=name)


@settings(max_examples=25)
@given(st.data(), st.lists(st.integers(1, 6), max_size=4), st.booleans())
def test_any_axes_of_any_view(dev, rng, data, shape, keepdims):
    host, x = placed(dev, rng, data, shape, "i4")
    axes = tuple(data.draw(st.permutations(range(len(shape))))[: data.draw(st.integers(0, 4))])
    total, place = both(x, axes, keepdims)
    assert_same(total, host.sum(axes, keepdims=keepdims))
    assert_same(place, place_over(np.argmax, host // 50, axes, keepdims))


@ca.fuse
def both(x, axes, keepdims):
    return x.sum(axes, keepdims=keepdims), (x // 50).argmax(axes, keepdims=keepdims)


@pytest.mark.parametrize(
    ("shape", "axes", "view"),
    [
        ((70_000,), (0,), np.s_[:]),
        ((70_001,), (0,), np.s_[1:]),
        ((3, 40_000), (1,), np.s_[:]),
        ((2_000, 24), (0,), np.s_[:]),
        ((20_001, 3), (0,), np.s_[:]),
        ((5, 9_000), (0,), np.s_[:]),
        ((1_100, 36), (1,), np.s_[:, 4:]),
        ((40, 3, 500), (0, 2), np.s_[::-1]),
    ],
    ids=str,
)
def test_work_shared_among_threads_and_blocks(dev, rng, shape, axes, view):
    host = random(rng, shape, "i4")
    total, place = both(dev.upload(host)[view], axes, False)
    assert_same(total, host[view].sum(axes))
    assert_same(place, place_over(np.argmax, host[view] // 50, axes, False))


def test_sums_are_accurate_and_repeatable(dev, rng):
    host = (rng.standard_normal(40_000) * 1e4).astype("f4")
    host = rng.permutation(np.concatenate([host, -host, np.full(1000, 0.1, "f4")]))
    x = dev.upload(host)
    assert x.sum().item() == pytest.approx(math.fsum(host), rel=2e-6)
    assert len({x.sum().numpy().tobytes() for _ in range(3)}) == 1
    assert dev.upload(np.array([1e16, 1, -1e16, 1, 0.5])).sum().item() == 2.5


@pytest.mark.parametrize("dtype", [np.dtype("f2"), BFLOAT16], ids=str)
def test_halves_are_not_accumulated_as_halves(dev, dtype):
    x = dev.full(8192, 300, dtype)
    found = ca.fuse(lambda x: (x.mean(), (x / 300).sum()))(x)
    assert [buffer.item() for buffer in found] == [300, 8192]


def test_nans_and_infinities(dev):
    inf, nan = np.inf, np.nan
    host = np.float32(
        [[1, nan, 3, nan], [inf, 1, inf, 2], [inf, -inf, 0, 0], [-inf] * 4, [inf] * 4]
    )
    names = ("sum", "min", "max", "argmin", "argmax", "any", "all", "mean")
    found = ca.fuse(lambda x: [getattr(x, name)(1) for name in names])(dev.upload(host))
    for name, buffer in zip(names, found, strict=True):
        with np.errstate(invalid="ignore"):
            assert_same(buffer, getattr(host, name)(1), note=name)


def test_reductions_of_nothing(dev):
    x = dev.empty((3, 0), "f4")
    found = ca.fuse(lambda x: (x.sum(1), x.prod(1), x.mean(1), x.any(1), x.all(1)))(x)
    expected = [*np.float32([0, 1, np.nan]), False, True]
    for buffer, value in zip(found, expected, strict=True):
        assert_same(buffer, np.full(3, value))
    assert x.max(0).shape == x.sum(0).shape == (0,)
    for name in ("min", "max", "argmin", "argmax"):
        with pytest.raises(ValueError, match=f"no {name} of no elements"):
            getattr(x, name)(1)


def test_a_0d_buffer_has_a_first_axis_to_reduce_but_a_bool_is_no_axis(dev):
    x = dev.full((), 3, "f4")
    assert np.add.reduce(x).item() == x.max(-1).item() == 3
    with pytest.raises(TypeError, match="not True"):
        dev.tensor.sum(dev.zeros((2, 3)), True)


def test_the_ways_to_ask(dev, rng):
    host = random(rng, (4, 6), "f4")
    x, t = dev.upload(host), dev.tensor
    for found in (t.sum(x, 0), t.reduce_sum(x, [0]), np.sum(x, axis=-2), np.add.reduce(x)):
        assert_same(found, host.sum(0), atol=1e-6)
    assert_same(t.sum(x, 0, True), host.sum(0, keepdims=True), atol=1e-6)
    assert_same(np.mean(x), host.mean(), atol=1e-6)
    assert_same(np.argmax(x, axis=1, keepdims=True), host.argmax(1, keepdims=True))
    assert_same(t.reduce_max(x, (0, 1)), host.max())
    assert bool(np.all(x)) is True


@pytest.mark.parametrize("name", ["sum", "prod", "min", "max"])
def test_tenferros_names(dev, rng, name):
    host = rng.integers(-9, 9, (2, 3, 4))
    found = getattr(dev.tensor, f"reduce_{name}")(dev.upload(host), [0, 2])
    assert_same(found, getattr(host, name)((0, 2)))


def test_sum_of_squares(dev, rng):
    host = random(rng, (3, 9), "c8")
    assert_same(dev.tensor.reduce_sum_squares(dev.upload(host), 1), (abs(host) ** 2).sum(1), 4)
    assert dev.tensor.sum_squares(dev.upload(np.int8([100, -100]))).item() == 20_000
    # Each square is too small for a half.
    assert dev.tensor.sum_squares(dev.full(4096, 2.0**-13, "f2")).item() == 2.0**-14


def test_dtype_and_out(dev, rng):
    host = random(rng, (4, 50), "i1")
    x = dev.upload(host)
    assert_same(x.sum(1, "i1"), host.sum(1, "i1"))
    assert_same(x.sum(1, bool), host.any(1))
    out = dev.zeros((4, 2), "f4")
    column = out[::-1, 1]
    assert x.sum(1, out=column) is column
    assert_same(out, np.float32([[0, total] for total in host.sum(1)[::-1]]))
    x.max(1, out=x[:, 7])
    host[:, 7] = host.max(1)
    assert_same(x, host)


def test_bad_reductions_are_refused(dev):
    x = dev.zeros((2, 3), "f4")
    for call, error, message in [
        (lambda: x.sum(2), np.exceptions.AxisError, "axis 2 is out of bounds"),
        (lambda: x.sum((0, -2)), ValueError, "repeated axis"),
        (lambda: x.sum(0.5), TypeError, "axis must be None, an int or a tuple"),
        (lambda: x.sum(0, out=dev.empty(2, "f4")), ValueError, r"shape \(2,\).*is \(3,\)"),
        (lambda: x.sum(0, out=dev.empty(3, "i4")), TypeError, "cannot hold a result of float32"),
        (lambda: dev.tensor.sum(x, 0, np.float64), TypeError, "give dtype by keyword"),
        (lambda: dev.tensor.sum(np.ones(3)), TypeError, "dev.upload"),
    ]:
        with pytest.raises(error, match=message):
            call()
