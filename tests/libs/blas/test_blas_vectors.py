"""Level 1 against NumPy."""

import numpy as np
import pytest
from blas_support import CLASSIC, EXTENDED, assert_close, number, random, wide

# How to reach 7 elements of 21: the view, BLAS's increment, and the elements that they pick.
WALKS = [
    (np.s_[:7], 1, np.s_[:7]),
    (np.s_[:], 3, np.s_[::3]),
    (np.s_[:], -3, np.s_[18::-3]),
    (np.s_[1::3], 1, np.s_[1::3]),
    (np.s_[::-3], 1, np.s_[::-3]),
    (np.s_[::-1], -3, np.s_[2::3]),
]


def pairs(dev, rng, dtype):
    """For each walk of x beside another of y: the buffers, the arguments and the host's views."""
    for (view_x, incx, in_x), (view_y, incy, in_y) in zip(
        WALKS, WALKS[2:] + WALKS[:2], strict=True
    ):
        host = random(rng, (2, 21), dtype)
        both, expected = dev.upload(host), wide(host)
        args = {"x": both[0, view_x], "y": both[1, view_y], "incx": incx, "incy": incy}
        yield args, expected[0, in_x], expected[1, in_y]
        assert_close(both, expected)


@pytest.mark.parametrize("dtype", EXTENDED)
def test_axpy(dev, rng, dtype):
    for args, x, y in pairs(dev, rng, dtype):
        dev.blas.axpy(number(dtype), **args)
        y += number(dtype) * x


@pytest.mark.parametrize("dtype", EXTENDED)
def test_scal(dev, rng, dtype):
    for args, x, _ in pairs(dev, rng, dtype):
        dev.blas.scal(number(dtype), args["x"], incx=args["incx"])
        x *= number(dtype)


@pytest.mark.parametrize("dtype", CLASSIC)
def test_copy(dev, rng, dtype):
    for args, x, y in pairs(dev, rng, dtype):
        dev.blas.copy(**args)
        y[:] = x


@pytest.mark.parametrize("dtype", CLASSIC)
def test_swap(dev, rng, dtype):
    for args, x, y in pairs(dev, rng, dtype):
        dev.blas.swap(**args)
        x[:], y[:] = y.copy(), x.copy()


@pytest.mark.parametrize("dtype", CLASSIC)
def test_rot(dev, rng, dtype):
    c, s = 0.5, number(dtype)
    for args, x, y in pairs(dev, rng, dtype):
        dev.blas.rot(c=c, s=s, **args)
        x[:], y[:] = c * x + s * y, c * y - np.conj(s) * x


@pytest.mark.parametrize("dtype", EXTENDED)
def test_dot_and_nrm2(dev, rng, dtype):
    for args, x, y in pairs(dev, rng, dtype):
        assert_close(dev.blas.dot(**args), np.dot(x, y))
        assert_close(dev.blas.dotc(**args), np.vdot(x, y))
        norm = dev.blas.nrm2(args["x"], incx=args["incx"])
        assert norm.dtype == np.zeros(0, dtype).real.dtype
        assert_close(norm, np.linalg.norm(x))


@pytest.mark.parametrize("dtype", CLASSIC)
def test_asum_iamax_and_iamin(dev, rng, dtype):
    for args, x, _ in pairs(dev, rng, dtype):
        magnitudes, one = np.abs(x.real) + np.abs(x.imag), (args["x"], None, args["incx"])
        assert_close(dev.blas.asum(*one), magnitudes.sum())
        assert dev.blas.iamax(*one).item() == magnitudes.argmax()
        assert dev.blas.iamin(*one).item() == magnitudes.argmin()


def test_indices_count_from_zero_and_take_the_first_of_equals(dev):
    x = dev.upload([-4.0, 1.0, 4.0, 1.0, 2.0])
    found = [search(view) for view in (x, x[::-1]) for search in (dev.blas.iamax, dev.blas.iamin)]
    assert [index.item() for index in found] == [0, 1, 2, 1]
    assert (found[0].shape, found[0].dtype) == ((), np.int64)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_empty_vectors(dev, dtype):
    empty, x = dev.empty(0, dtype), dev.full(3, 2, dtype)
    dev.blas.axpy(2, empty, empty)
    dev.blas.scal(5, x, n=0)
    assert [dev.blas.dot(empty, empty).item(), dev.blas.nrm2(empty).item()] == [0, 0]
    assert x.numpy().tolist() == [2, 2, 2]
    assert dev.blas.asum(dev.empty(0)).item() == 0
    with pytest.raises(ValueError, match="at least one element"):
        dev.blas.iamax(dev.empty(0))


def test_matrices_columns_and_broadcasts_serve_as_vectors(dev, rng):
    a, b = random(rng, (3, 5), "float64"), random(rng, (3, 5), "float64")
    x, y = dev.upload(a), dev.upload(b)
    assert_close(dev.blas.dot(x.T, y.T), np.vdot(a, b))
    assert_close(dev.blas.dot(x[:, 1:2], y[0], n=3), a[:, 1] @ b[0, :3])
    assert_close(dev.blas.dot(x[0, 0].broadcast_to(5), y[1]), a[0, 0] * b[1].sum())


def test_columns_of_one_matrix_can_be_swapped(dev, rng):
    host = random(rng, (5, 3), "float32")
    a = dev.upload(host)
    dev.blas.swap(a[:, 0], a[:, 2])
    assert_close(a, host[:, ::-1])


def test_an_input_that_overlaps_the_output_is_read_first(dev, rng):
    host = random(rng, 100_000, "float64")
    x = dev.upload(host)
    dev.blas.axpy(2, x[:-1], x[1:])
    host[1:] += 2 * host[:-1]
    dev.blas.copy(x[::-1], x)
    dev.blas.scal(x[0], x)
    assert_close(x, host[::-1] * host[-1])


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_every_kind_of_scalar(dev, rng, dtype):
    host = random(rng, 9, dtype)
    on_device = [dev.upload(2.0), dev.upload(np.int32(2)), dev.full(1, 2, dtype)]
    for alpha in (2, 2.0, np.float16(2), np.int8(2), np.array(2.0), *on_device):
        x = dev.upload(host)
        dev.blas.scal(alpha, x)
        assert_close(x, 2 * wide(host))


def test_a_result_serves_as_a_scalar(dev, rng):
    a, b = random(rng, 50, "float32"), random(rng, 50, "float32")
    x, y = dev.upload(a), dev.upload(b)
    dev.blas.axpy(dev.blas.dot(x, y), x, y)
    assert_close(y, b + (wide(a) @ b) * a)
    assert_close(x @ x, wide(a) @ a)


def test_bad_arguments(dev):
    blas, x, y = dev.blas, dev.zeros(6, "float32"), dev.zeros(6, "float32")
    for call, kind, message in [
        (lambda: blas.axpy(1, x, y[:5]), ValueError, "x gives 6 elements and y gives 5"),
        (lambda: blas.axpy(1, x, y, n=7), ValueError, "x has 6 elements, but 7"),
        (lambda: blas.dot(x, y, n=4, incy=-2), ValueError, "4 with incy=-2 need 7"),
        (lambda: blas.dot(x, y, n=2**32 + 1), ValueError, "x has 6 elements"),
        (lambda: blas.dot(x, y, n=2**64 + 1), OverflowError, "64 bits"),
        (lambda: blas.dot(x, y, n=-1), ValueError, "n must be at least 0"),
        (lambda: blas.dot(x, y, n=2.0), TypeError, "n must be an int"),
        (lambda: blas.nrm2(x, incx=0), ValueError, "incx cannot be 0"),
        (lambda: blas.nrm2(x.reshape(2, 3)[:, :2]), ValueError, "contiguous or have one axis"),
        (lambda: blas.dot(x.reshape(2, 3), y.reshape(3, 2).T), ValueError, "Fortran order"),
        (lambda: blas.dot(x, dev.zeros(6)), TypeError, "x is float32 and y is float64"),
        (lambda: blas.asum(dev.zeros(6, "float16")), TypeError, "x is float16"),
        (lambda: blas.scal(1j, x), TypeError, "alpha is complex128"),
        (lambda: blas.scal(dev.upload(1j), x), TypeError, "alpha is complex128"),
        (lambda: blas.scal("2", x), TypeError, "alpha must be a number"),
        (lambda: blas.scal(y, x), ValueError, "alpha must be one number"),
        (lambda: blas.scal(1e39, x), OverflowError, "too large for float32"),
        (lambda: blas.scal(2, x.broadcast_to(6)), ValueError, "x is read-only"),
        (lambda: blas.swap(x[:4], x[2:]), ValueError, "cannot overlap"),
        (lambda: blas.rot(x, x, 1, 0), ValueError, "cannot overlap"),
    ]:
        with pytest.raises(kind, match=message):
            call()


@pytest.mark.huge
@pytest.mark.parametrize("n", [2**31 - 1, 2**31 + 5, 2**32 + 5])
def test_lengths_beyond_32_bits(dev, n):
    if dev.stats().free_bytes < 9 * n:
        pytest.skip("needs more memory")
    x, y = dev.zeros(n, "float32"), dev.zeros(n, "float32")
    x[-1] = 3
    dev.blas.axpy(2, x, y)
    dev.blas.scal(-1, y)
    assert y[-2:].numpy().tolist() == [0, -6]
    found = dev.blas.dot(x, y), dev.blas.nrm2(y), dev.blas.asum(y), dev.blas.iamax(y)
    assert [value.item() for value in found] == [-18, 6, 6, n - 1]
    assert dev.blas.dot(x, y, incx=n - 1, incy=n - 1).item() == -18
