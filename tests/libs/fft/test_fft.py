"""`dev.fft`'s functions against `numpy.fft`."""

import ml_dtypes
import numpy as np
import pytest
from blas_support import random, wide
from fft_support import assert_close
from hypothesis import given, settings
from hypothesis import strategies as st

ONE_AXIS = ["fft", "ifft", "rfft", "irfft"]
NAMES = [name + suffix for suffix in ("", "2", "n") for name in ONE_AXIS]
NORMS = [None, "backward", "ortho", "forward"]


def dtype_for(name, double=False):
    return np.dtype(f"{'f' if name[0] == 'r' else 'c'}{(4 if name[0] == 'r' else 8) << double}")


def check(dev, name, host, *args, view=(), **options):
    """Compares with NumPy, and sees that the input is kept."""
    whole = dev.upload(host)
    result = getattr(dev.fft, name)(whole[view], *args, **options)
    assert_close(result, getattr(np.fft, name)(wide(host[view]), *args, **options))
    np.testing.assert_array_equal(whole.numpy(), host)
    return result


@pytest.mark.parametrize("double", [False, True])
@pytest.mark.parametrize("name", NAMES)
def test_each_function_with_each_norm(dev, rng, name, double):
    host = random(rng, (3, 5, 6), dtype_for(name, double))
    for norm in NORMS:
        result = check(dev, name, host, norm=norm)
        assert result.dtype == getattr(np.fft, name)(host).dtype
        assert result.c_contiguous


@st.composite
def views(draw, shape):
    """The shape of a buffer, and a function that takes a view of `shape` from it."""
    style = draw(st.sampled_from(["C", "F", "permuted", "sliced", "both"]))
    order = list(range(len(shape)))[:: -1 if style == "F" else 1]
    if style in ("permuted", "both"):
        order = draw(st.permutations(order))
    cuts = [(0, 1)] * len(shape)
    if style in ("sliced", "both"):
        cuts = [
            draw(st.sampled_from([(0, 1), (1, 1), (2, 1), (0, 2), (1, 3), (0, -1)])) for _ in shape
        ]
    outer = [start + n * abs(step) for n, (start, step) in zip(shape, cuts, strict=True)]
    key = tuple(slice(start if step > 0 else None, None, step) for start, step in cuts)
    back = np.argsort(order).tolist()
    return [outer[axis] for axis in order], lambda array: array.transpose(back)[key]


@settings(max_examples=150)
@given(data=st.data(), name=st.sampled_from(NAMES[-4:]), norm=st.sampled_from(NORMS))
def test_any_axes_lengths_and_views(dev, data, name, norm):
    rng, draw = np.random.default_rng(0), data.draw
    shape = draw(st.lists(st.sampled_from([2, 3, 4, 5, 1]), min_size=1, max_size=5))
    axis = st.integers(-len(shape), len(shape) - 1)
    distinct = st.lists(axis, min_size=1, unique_by=lambda a: a % len(shape))
    axes = draw(distinct | distinct | st.lists(axis, min_size=1, max_size=4))
    s = draw(st.none() | st.tuples(*[st.sampled_from([-1, 1, 2, 3, 4, 6])] * len(axes)))
    if name == "irfftn" and s is None and shape[axes[-1]] == 1:
        s = [-1] * len(axes)
    dtype = dtype_for(draw(st.sampled_from([name, name, "rfft"])), draw(st.booleans()))
    outer, view = draw(views(shape))
    host = random(rng, outer, dtype)
    expected = getattr(np.fft, name)(wide(view(host)), s, axes, norm)
    whole, function = dev.upload(host), getattr(dev.fft, name)
    result = function(view(whole), s, axes, norm)
    assert_close(result, expected)

    outer, out_view = draw(views(expected.shape))
    around = dev.zeros(outer, result.dtype)
    out = out_view(around)
    assert function(view(whole), s, axes, norm, out) is out
    out_view(padded := np.zeros(outer, expected.dtype))[...] = expected
    assert_close(around, padded)
    np.testing.assert_array_equal(whole.numpy(), host)


@pytest.mark.parametrize("name", ONE_AXIS)
def test_one_axis_of_three_cut_or_padded(dev, rng, name):
    # Some take one call, some several, and some a copy into another order.
    for shape in ((18, 5, 20), (2, 5, 19), (19, 6, 2)):
        host = random(rng, shape, dtype_for(name))
        for axis, n in ((1, None), (0, 7), (-1, 23), (1, 1)):
            check(dev, name, host, n, axis)


@pytest.mark.parametrize("n", [4096, 4099, 8190, 1 << 15])
def test_long_and_prime_lengths(dev, rng, n):
    for name in ONE_AXIS:
        check(dev, name, random(rng, (2, n), dtype_for(name)), n)
    check(dev, "rfft", random(rng, (n, 3), "float32"), axis=0)


@pytest.mark.parametrize("s", [(6, 8), (6, 7), (5, 8), (5, 2), (4, 1), (1, 6), (128, 256)])
def test_an_inverse_real_transform_keeps_its_input_and_ignores_what_numpy_does(dev, rng, s):
    host = random(rng, (2, s[0], s[1] // 2 + 1), "complex128")
    spectrum = dev.upload(host)
    first, second = (dev.fft.irfft2(spectrum, s).numpy() for _ in range(2))
    np.testing.assert_array_equal(first, second)
    np.testing.assert_array_equal(spectrum.numpy(), host)
    assert_close(first, np.fft.irfft2(host, s))


def test_ignored_imaginary_parts_may_be_anything(dev, rng):
    host = random(rng, 5, "complex64")
    host.imag[[0, -1]] = np.nan, np.inf
    check(dev, "irfft", host)


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float32", "float64"])
def test_real_and_integer_input_promotes_as_in_numpy(dev, rng, dtype):
    host = rng.integers(0, 2 if dtype == "bool" else 100, (3, 6)).astype(dtype)
    for name in ("fft", "ifft2", "rfft", "irfft"):
        assert check(dev, name, host).dtype == getattr(np.fft, name)(host).dtype


@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16])
def test_half_precision_is_computed_in_single(dev, rng, dtype):
    host = random(rng, (3, 6), dtype)
    assert [check(dev, name, host).dtype for name in ONE_AXIS] == ["c8", "c8", "c8", "f4"]


def test_real_data_that_is_not_aligned_as_complex(dev, rng):
    host = random(rng, 13, "float32")
    spectrum = check(dev, "rfft", host, view=np.s_[1:])
    out = dev.zeros(13, "float32")
    dev.fft.irfft(spectrum, out=out[1:])
    assert_close(out, np.r_[0, host[1:]])


def test_broadcast_input_and_fortran_order(dev, rng):
    host = random(rng, (6, 1, 5), "float64")
    repeated = dev.upload(host).broadcast_to((6, 4, 5))
    assert_close(dev.fft.rfftn(repeated), np.fft.rfftn(np.broadcast_to(host, (6, 4, 5))))
    for name in NAMES[4:8]:
        assert check(dev, name, np.asfortranarray(host[:, 0])).f_contiguous


def test_empty_arrays_and_no_axes(dev, rng):
    assert dev.fft.rfft(dev.zeros((0, 6))).shape == (0, 4)
    for name in ONE_AXIS:
        assert not getattr(dev.fft, name)(dev.zeros((3, 0)), 4).numpy().any()
    assert not dev.fft.rfftn(dev.zeros((0, 2, 2, 2)), (3, 2, 2, 2), range(4)).numpy().any()
    assert_close(dev.fft.fftn(dev.upload(np.float32(3))), np.array(3.0))
    check(dev, "ifftn", random(rng, (2, 3), "complex64"), axes=())


def test_lengths_without_axes_are_those_of_the_last_axes(dev, rng):
    host = random(rng, (2, 3, 4), "complex128")
    a = dev.upload(host)
    assert_close(dev.fft.fftn(a, (5, 2)), np.fft.fftn(host, (5, 2), (1, 2)))
    assert_close(dev.fft.irfft2(a, [5, None]), np.fft.irfft2(host, (5, 6)))
    assert_close(dev.fft.fft2(a, np.array([2, 2]), range(2)), np.fft.fft2(host, (2, 2), (0, 1)))


@pytest.mark.parametrize("name", ["fft", "ifft", "ifft2", "fftn"])
@pytest.mark.parametrize("view", [np.s_[:], np.s_[..., ::2], np.s_[::-1]])
def test_in_place(dev, rng, name, view):
    host = random(rng, (3, 2, 5, 4), "complex64")
    whole = dev.upload(host)
    getattr(dev.fft, name)(whole[view], out=whole[view])
    host[view] = getattr(np.fft, name)(host[view])
    assert_close(whole, host)


def test_out_may_overlap_the_input_or_have_another_dtype(dev, rng):
    host = random(rng, 12, "complex128")
    a = dev.upload(host)
    assert_close(dev.fft.ifft(a, out=dev.empty(12, "complex64")), np.fft.ifft(host))
    assert_close(dev.fft.irfft(a, out=dev.empty(22, "complex128")), np.fft.irfft(host))
    assert_close(dev.fft.fft(a[:5], 12, out=a), np.fft.fft(host[:5], 12))
    a.copy_from(host)
    assert_close(dev.fft.rfft(a.view("f8")[:22], out=a), np.fft.rfft(host.view("f8")[:22]))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda f, a: f.fft(np.zeros(3)), TypeError, "a must be a GpuBuffer"),
        (lambda f, a: f.fft(a, 0), ValueError, "along axis 1 must be at least 1, not 0"),
        (lambda f, a: f.fft(a, -1), ValueError, "at least 1, not -1"),
        (lambda f, a: f.fft(a, 4.0), TypeError, "must be ints, not 4.0"),
        (lambda f, a: f.fft(a, 1 << 64), OverflowError, "64 bits"),
        (lambda f, a: f.ifft(a, 1 << 62), OverflowError, "size in bytes"),
        (lambda f, a: f.fft(a, 1 << 58), MemoryError, "cannot allocate"),
        (lambda f, a: f.fft(a[:, :0]), ValueError, "at least 1, not 0"),
        (lambda f, a: f.irfft(a[:, :1]), ValueError, "at least 1, not 0"),
        (lambda f, a: f.fft(a, axis=2), IndexError, "axis 2 is out of bounds"),
        (lambda f, a: f.fft(a[0, 0]), IndexError, "out of bounds"),
        (lambda f, a: f.fft2(a[0]), IndexError, "out of bounds"),
        (lambda f, a: f.fft(a, norm="unit"), ValueError, "norm must be .* not 'unit'"),
        (lambda f, a: f.rfft2(a), TypeError, "takes real numbers, but a is complex64: use fft2"),
        (lambda f, a: f.fft(a.view("S8")), TypeError, "takes numbers"),
        (lambda f, a: f.fft2(a, (3,)), ValueError, "s has 1 lengths, but there are 2 axes"),
        (lambda f, a: f.fftn(a, 3), TypeError, "s must be a sequence of ints"),
        (lambda f, a: f.irfftn(a, axes=()), ValueError, "at least one axis"),
        (lambda f, a: f.fft(a, out=a.T), ValueError, r"out has shape \(4, 3\)"),
        (lambda f, a: f.fft(a, out=a.view("f8")), TypeError, "cannot hold"),
        (lambda f, a: f.fft(a, out=a[0].broadcast_to((3, 4))), ValueError, "read-only"),
    ],
)
def test_bad_arguments(dev, call, error, message):
    with pytest.raises(error, match=message):
        call(dev.fft, dev.zeros((3, 4), "complex64"))


@pytest.mark.huge
def test_more_than_two_billion_elements(dev, rng):
    tail = random(rng, (2, 64), "complex64")
    a = dev.zeros(((1 << 25) + 2, 64), "complex64")
    a[-2:] = tail
    dev.fft.ifft(a, out=a)
    assert_close(a[-2:], np.fft.ifft(tail))
