"""Views, copies and fills, against NumPy."""

import copy

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst
from numpy.testing import assert_allclose, assert_array_equal
from support import BACKEND, needs_nvrtc

import cuda_accel as ca

shapes = npst.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5)
RECORD = np.dtype([("id", "u1"), ("weight", "f8"), ("tag", "S3")])


def counting(shape, dtype=np.int32):
    return np.arange(np.prod(shape, dtype=int)).astype(dtype).reshape(shape)


def view_of(array, key):
    """As `array[key]`, but never a scalar."""
    key = key if isinstance(key, tuple) else (key,)
    return array[key if any(item is ... for item in key) else (*key, ...)]


def indices(shape):
    return npst.basic_indices(shape, allow_newaxis=True)


@given(shapes, st.sampled_from("CF"), st.data())
def test_views_of_views_are_numpys(dev, shape, order, data):
    host = np.array(counting(shape), order=order)
    buffer = dev.upload(host)
    for _ in range(2):
        key = data.draw(indices(host.shape))
        host, buffer = view_of(host, key), buffer[key]
        axes = data.draw(st.permutations(range(host.ndim)))
        host, buffer = host.transpose(axes), buffer.transpose(axes)
    assert (buffer.shape, buffer.size, buffer.nbytes) == (host.shape, host.size, host.nbytes)
    assert buffer.c_contiguous == host.flags.c_contiguous
    assert buffer.f_contiguous == host.flags.f_contiguous
    assert_array_equal(buffer.numpy(), host, strict=True)
    assert_array_equal(buffer.copy().numpy(), host, strict=True)


@given(st.data(), st.sampled_from("CF"))
def test_reshape_is_a_view_exactly_when_numpys_is(dev, data, order):
    base = counting((4, 6, 2, 3))
    key = data.draw(indices(base.shape))
    host, whole = view_of(base, key), dev.upload(base)
    shape, left = [], host.size
    for _ in range(data.draw(st.integers(0, 3)) if left else 0):
        shape.append(data.draw(st.sampled_from([n for n in range(1, left + 1) if left % n == 0])))
        left //= shape[-1]
    expected = host.reshape(*shape, -1, order=order)
    result = view_of(whole, key).reshape(*shape, -1, order=order)
    assert_array_equal(result.numpy(), expected, strict=True)
    result.fill(-1)
    expected.fill(-1)
    assert_array_equal(whole.numpy(), base)


@given(shapes, st.data(), st.sampled_from(["host", "buffer", "row", "scalar"]))
def test_assignment_changes_what_numpys_does(dev, shape, data, kind):
    host = counting(shape, np.float32)
    buffer, key = dev.upload(host), data.draw(indices(shape))
    target = view_of(host, key).shape
    value = 2.5 if kind == "scalar" else -counting(target[-1:] if kind == "row" else target)
    buffer[key] = dev.upload(value) if kind == "buffer" else value
    view_of(host, key)[...] = value
    assert_array_equal(buffer.numpy(), host)


@pytest.mark.parametrize(
    ("to", "source"),
    [(np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:]), (np.s_[:], np.s_[::-1]), (..., ...)],
)
def test_overlapping_copies(dev, to, source):
    host = counting(3001)
    buffer = dev.upload(host)
    buffer[to] = buffer[source]
    host[to] = host[source]
    assert_array_equal(buffer.numpy(), host)


def test_more_axes_than_one_launch_walks(dev):
    host = counting((2,) * 10)
    assert_array_equal(dev.upload(host).T.copy("C").numpy(), host.T)


@pytest.mark.parametrize(
    ("dtype", "value"),
    [
        (bool, True),
        (np.int8, -3),
        (np.uint16, 258),
        (np.float32, 1.5),
        (np.float64, -0.0),
        (np.int64, 2**40 + 1),
        (np.complex128, 1 - 2j),
        (ml_dtypes.bfloat16, 3.0),
        (RECORD, (7, 0.25, b"abc")),
        ("datetime64[s]", "2024-02-29"),
    ],
)
@pytest.mark.parametrize("key", [np.s_[:], np.s_[1:4], np.s_[::2, 1:], np.s_[:, 2]])
def test_fill_leaves_the_neighbours(dev, dtype, value, key):
    buffer, host = dev.zeros((5, 7), dtype), np.zeros((5, 7), dtype)
    buffer[key].fill(value)
    host[key] = value
    assert buffer.numpy().tobytes() == host.tobytes()


def test_constructors(dev):
    assert dev.empty((3, 5), np.int16, order="F").strides == (2, 6)
    assert dev.empty(np.array([2, 3]), "bfloat16").dtype == ml_dtypes.bfloat16
    assert_array_equal(dev.zeros((2, 3)).numpy(), np.zeros((2, 3)), strict=True)
    assert_array_equal(dev.full(3, 7).numpy(), np.full(3, 7), strict=True)
    assert_array_equal(dev.full(3, dev.upload(1.5), np.float32).numpy(), [1.5] * 3)
    assert dev.zeros((0, 4), np.float32).numpy().shape == (0, 4)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda dev: dev.empty(-1), ValueError, "negative"),
        (lambda dev: dev.empty(2.0), TypeError, "shape"),
        (lambda dev: dev.empty((2, 3.0)), TypeError, "shape"),
        (lambda dev: dev.empty(2, object), TypeError, "Python objects"),
        (lambda dev: dev.empty(2, order="K"), ValueError, "order"),
        (lambda dev: dev.full(2, 300, np.uint8), OverflowError, "300"),
        (lambda dev: dev.full(2, None, np.float32), TypeError, "None"),
        (lambda dev: dev.zeros(4)[4], IndexError, "out of bounds"),
        (lambda dev: dev.zeros(4)[0, 0], IndexError, "too many"),
        (lambda dev: dev.zeros(4)[1.0], IndexError, "float"),
        (lambda dev: dev.zeros(4).reshape(3), ValueError, "size 4"),
        (lambda dev: dev.zeros((2, 2)).transpose(0, 0), ValueError, "permutation"),
        (lambda dev: dev.zeros(4).item(), ValueError, "one element"),
        (lambda dev: bool(dev.zeros(0)), ValueError, "one element"),
        (lambda dev: dev.zeros(4).copy_from(np.zeros(5)), ValueError, r"\(5,\)"),
        (lambda dev: dev.zeros(4, int).copy_from(np.zeros(4)), TypeError, "astype"),
        (lambda dev: dev.zeros(4, int).copy_from(1.5), TypeError, "astype"),
        (lambda dev: dev.zeros(4).broadcast_to((2, 4)).fill(1), ValueError, "read-only"),
        (lambda dev: dev.zeros(4, RECORD).astype(int), TypeError, "cannot convert"),
        (lambda dev: dev.zeros(9, np.uint8)[1:].view(np.int32), ValueError, "aligned"),
        (lambda dev: np.asarray(dev.zeros(4)), TypeError, r"\.numpy\(\)"),
    ],
)
def test_refusals_name_the_cause(dev, call, error, words):
    with pytest.raises(error, match=words):
        call(dev)


def test_one_element_converts_to_a_number(dev):
    buffer = dev.upload([[0.0, 2.5]])
    assert (float(buffer[0, 1]), int(buffer[0, 1]), buffer[:, 1].item()) == (2.5, 2, 2.5)
    assert [bool(element) for element in buffer[0]] == [False, True]


def test_view_as_another_dtype(dev, rng):
    host = rng.random((3, 4), np.float32)
    for dtype in (np.uint8, np.int32, np.complex64):
        assert_array_equal(dev.upload(host)[1:].view(dtype).numpy(), host[1:].view(dtype))


def test_copies_are_independent(dev):
    buffer = dev.upload(counting(5))
    copies = [buffer.copy(), copy.copy(buffer), copy.deepcopy(buffer), buffer.astype(np.int32)]
    buffer.fill(0)
    for each in copies:
        assert_array_equal(each.numpy(), counting(5))


def test_freeing_makes_every_view_stale(dev):
    buffer, other = dev.zeros(8, np.float32), dev.zeros(4, np.float32)
    view = buffer[::2]
    buffer.free()
    buffer.free()
    assert view.is_stale()
    assert "stale" in repr(view)
    for use in (view.numpy, view.copy, lambda: view.ptr, lambda: view[0], lambda: view.fill(1)):
        with pytest.raises(ca.GpuRefStale, match="freed"):
            use()
    with pytest.raises(ca.GpuRefStale):
        other.copy_from(view)


def test_another_devices_buffer_is_refused(dev):
    with (
        ca.open_device(backend=BACKEND) as other,
        pytest.raises(ValueError, match="another device"),
    ):
        dev.zeros(4).copy_from(other.zeros(4))


@pytest.mark.huge
@pytest.mark.parametrize("length", [2**31 - 1, 2**31 + 1, 2**32 + 5])
def test_lengths_beyond_32_bits(dev, length):
    buffer = dev.full(length, 3, np.uint8)
    buffer[-4:] = [1, 2, 3, 4]
    assert_array_equal(buffer.copy()[-5:].numpy(), [3, 1, 2, 3, 4])
    assert_array_equal(buffer[::-1].copy()[:5].numpy(), [4, 3, 2, 1, 3])
    assert_array_equal(buffer.astype(np.int8)[-5:].numpy(), [3, 1, 2, 3, 4])
    buffer[::-1].fill(9)
    assert (buffer[0].item(), buffer[-1].item()) == (9, 9)


def test_full_broadcasts_an_array(dev):
    row = np.array([1.5, 2.5, 3.5])
    for value in (row, row.tolist(), dev.upload(row)):
        assert_array_equal(dev.full((2, 3), value).numpy(), np.full((2, 3), row), strict=True)
    assert_array_equal(dev.full((2, 3), row, np.int8, "F").numpy(), np.full((2, 3), row, np.int8))


def test_ones(dev):
    assert_array_equal(
        dev.ones((2, 3), np.int8, "F").numpy(), np.ones((2, 3), np.int8), strict=True
    )


@pytest.mark.parametrize("axis", [None, 0, -2, (0, 2), ()])
def test_squeeze(dev, axis):
    host = np.arange(6).reshape(1, 3, 1, 2)
    buffer = dev.upload(host)
    view = np.squeeze(buffer, axis)
    assert_array_equal(view.numpy(), host.squeeze(axis), strict=True)
    assert view.ptr == buffer.ptr
    with pytest.raises(ValueError, match="not 1"):
        buffer.squeeze(1)


def test_a_format_asks_for_the_value(dev):
    buffer = dev.upload([0.5, 2.25])
    assert f"{buffer[1]:6.1e} {buffer}" == "2.2e+00 [0.5  2.25]"
    with pytest.raises(ValueError, match="one element"):
        format(buffer, ".2f")


@needs_nvrtc
@pytest.mark.parametrize("dtype", [np.float32, np.complex128, np.int16, bool])
@pytest.mark.parametrize(
    "options", [{}, {"axis": 0, "ddof": 1}, {"axis": (0, -1), "keepdims": True}], ids=str
)
def test_variance(dev, rng, dtype, options):
    host = rng.normal(1000, 9, (5, 3, 14)).view(complex)
    host = host.real > 1000 if dtype is bool else host if dtype is np.complex128 else host.real
    host = host.astype(dtype)
    for function in (np.var, np.std):
        found = function(dev.upload(host), **options).numpy()
        assert_allclose(found, function(host, **options), rtol=1e-4, strict=True)


@needs_nvrtc
def test_variance_at_its_edges(dev, rng):
    host = rng.normal(0, 500, 300).astype(np.float16)
    buffer, expected = dev.upload(host), host.std(dtype=np.float64)
    assert_array_equal(buffer.std().numpy(), np.float16(expected), strict=True)
    assert_allclose(dev.submit(buffer.std, dtype=np.float64).result(60).item(), expected)
    out = dev.empty((), np.float32)
    assert buffer.var(out=out) is out
    assert_allclose(out.item(), expected**2, rtol=1e-5)
    assert np.isnan(buffer[:0].var().item()) and np.isnan(buffer[:1].var(ddof=1).item())
    with pytest.raises(ValueError, match="out has shape"):
        buffer.var(out=dev.empty(2))
    with pytest.raises(TypeError, match="cannot be computed in int32"):
        buffer.var(dtype=np.int32)


@needs_nvrtc
@pytest.mark.parametrize("count", [7, 20_000])
def test_variance_loses_nothing_to_a_far_mean_or_a_first_outlier(dev, rng, count):
    host = rng.normal(1e9, 1e-3, (3, count))
    host[1, 0], host[2] = 1e12, host[2, 0]
    exact = (host.astype(np.longdouble) - host[:, 1:2]).var(axis=1).astype(float)
    assert_allclose(dev.upload(host).var(axis=1).numpy(), exact, rtol=1e-12)
    assert_allclose(dev.upload(host.T.copy()).std(axis=0).numpy(), exact**0.5, rtol=1e-12)


@needs_nvrtc
def test_variance_of_what_is_not_finite(dev):
    host = np.array([[1, np.inf, 2], [np.nan, 1, 2], [1e200, -1e200, 3], [np.inf] * 3, [1, 2, 4]])
    with np.errstate(all="ignore"):
        assert_allclose(dev.upload(host).var(axis=1).numpy(), host.var(axis=1))
    assert dev.upload(host[-1]).var(ddof=5).item() == np.inf
    assert_allclose(dev.upload(host[-1]).std(ddof=0.5).item(), host[-1].std(ddof=0.5))
