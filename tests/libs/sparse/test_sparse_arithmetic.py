"""Scaling, sums and diagonals, against SciPy's sparse arrays."""

import operator

import ml_dtypes
import numpy as np
import pytest
import scipy.sparse
from blas_support import wide
from sparse_support import LAYOUTS, SHAPE, assert_buffer, assert_near, dense_of, put, thin
from support import needs_nvrtc

import cuda_accel as ca

pytestmark = needs_nvrtc


def slow(cases):
    return [pytest.param(case, marks=pytest.mark.slow) for case in cases]


def assert_same(found, expected):
    assert (found.shape, found.dtype, found.nnz) == (expected.shape, expected.dtype, expected.nnz)
    assert_near(dense_of(found), expected.toarray(), found.dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_scaling(dev, rng, layout):
    a = put(dev, thin(rng), layout)
    host = a.to_scipy()
    for scale in (lambda a, s: a * s, lambda a, s: s * a, lambda a, s: -(a / s)):
        for number in (2.5, np.float64(2.5), dev.full((), 2.5)):
            new = scale(a, number)
            assert (new.format, new.blocksize) == (a.format, a.blocksize)
            assert_same(new, scale(host, 2.5))
    new.data.fill(0)
    new.free()
    assert_same(a, host)


@pytest.mark.slow
@pytest.mark.parametrize("number", [3, True, 1.5j, np.float64(2), np.array(2, np.int8)], ids=repr)
def test_scaling_promotes_as_numpy_does(dev, rng, number):
    a = put(dev, thin(rng, dtype="float32"))
    assert_same(number * a, a.to_scipy() * number)


@pytest.mark.parametrize("layout", ["csr", "coo", "ell"])
def test_scaling_in_place_reaches_views_and_later_products(dev, rng, layout):
    dense, x = thin(rng), dev.ones(SHAPE[1])
    alias = a = put(dev, dense, layout)
    view = a.T if layout == "csr" else None
    assert_buffer(a @ x, dense.sum(1))
    a *= 6
    a /= dev.full((), 2.0)
    assert a is alias
    assert_buffer(a @ x, 3 * dense.sum(1))
    if view:
        assert_near(dense_of(view), 3 * dense.T, a.dtype)
    with pytest.raises(TypeError, match="complex"):
        a *= 1j


def test_an_infinite_factor_leaves_what_is_not_stored(dev):
    dense = np.diag([1.0, 0, 2, 0]) + np.eye(4, k=2)
    a = dev.sparse.upload(scipy.sparse.csr_array(dense), "ell", 1) * np.inf
    expected = np.where(dense, np.inf, 0)
    np.testing.assert_array_equal(a.to_dense().numpy(), expected)
    np.testing.assert_array_equal(a.sum(1).numpy(), expected.sum(1))
    assert a.sum().item() == np.inf


@pytest.mark.slow
@pytest.mark.parametrize("left", LAYOUTS)
def test_sums_of_matrices(dev, rng, left):
    dense = thin(rng, density=0.2)
    a = put(dev, dense, left)
    names = list(LAYOUTS)
    for number, right in enumerate(names[names.index(left) - step] for step in (0, 1, 3)):
        # Some elements cancel.
        function, sign = ((operator.add, -1), (operator.sub, 1))[number % 2]
        b = put(dev, np.where(rng.random(SHAPE) < 0.5, sign * dense, thin(rng)), right)
        total, expected = function(a, b), function(a.to_scipy(), b.to_scipy())
        assert total.format == ("ell" if a.format == "ell" else expected.format)
        assert total.blocksize == a.blocksize
        assert_same(total, expected)
    assert (a - a).nnz == 0
    assert_near(dense_of(sum([a, a - a, a])), 2 * dense, a.dtype)


@pytest.mark.parametrize("dtype", slow(["float16", ml_dtypes.bfloat16, "float32", "complex64"]))
def test_other_dtypes(dev, rng, dtype):
    one, other = thin(rng, dtype=dtype, density=0.3), thin(rng, dtype=dtype, density=0.3)
    a, b = put(dev, one, "csc"), put(dev, other, index_dtype=np.int64)
    total = a * 2 - b
    assert (total.dtype, total.index_dtype) == (dtype, np.int64)
    assert_near(dense_of(total), 2 * wide(one) - wide(other), dtype)
    for axis in (None, 0, 1):
        assert a.sum(axis).dtype == dtype
        assert_buffer(a.sum(axis), wide(one).sum(axis))
    assert_buffer(a.diagonal(1), wide(one).diagonal(1))
    assert (a + put(dev, thin(rng))).dtype == np.promote_types(wide(one).dtype, np.float64)


def test_a_sum_drops_what_cancels(dev):
    a = dev.sparse.upload_csr([1.0, 2, 3], [0, 2, 1], [0, 2, 3], (2, 3))
    b = dev.sparse.upload_csr([5.0, 2, 1], [1, 2, 1], [0, 2, 3], (2, 3))
    assert_same(a - b, a.to_scipy() - b.to_scipy())


def test_a_dense_operand_gives_a_dense_sum(dev, rng):
    dense, row = thin(rng), rng.random(SHAPE[1])
    a, x = put(dev, dense), dev.upload(row)
    for function in (operator.add, operator.sub):
        assert_buffer(function(a, x), function(dense, row))
        assert_buffer(function(x, a), function(row, dense))


@pytest.mark.parametrize("layout", ["csc", *slow(each for each in LAYOUTS if each != "csc")])
def test_sums_along_axes_and_diagonals(dev, rng, layout):
    a = put(dev, thin(rng, density=0.4), layout)
    host = a.to_scipy()
    for axis in (None, 0, 1, -1, -2, (0, 1)):
        assert_buffer(a.sum(axis), np.asarray(host.toarray().sum(axis)))
    out = dev.empty(SHAPE[1])
    assert a.sum(0, out=out) is out
    assert_buffer(out, host.sum(0))
    for k in (0, 5, -13, 35, -23, 36, -24, 1 << 70):
        expected = host.diagonal(k) if k < 99 else np.zeros(0)
        np.testing.assert_array_equal(a.diagonal(k).numpy(), expected, strict=True)


@pytest.mark.parametrize("shape", [(0, 3), (3, 0), (3, 4)])
@pytest.mark.parametrize("format", ["csr", "csc", "coo"])
def test_a_matrix_that_stores_nothing(dev, shape, format):
    host = scipy.sparse.csr_array(shape)
    a = dev.sparse.upload(host, format)
    assert_same(-a * 2 + a, host)
    for axis in (None, 0, 1):
        assert_buffer(a.sum(axis), np.zeros(shape).sum(axis))
    assert_buffer(a.diagonal(), np.zeros(min(shape)))


def test_scaling_and_sums_along_axes_can_be_captured(dev, rng):
    dense, factor = thin(rng), dev.full((), 1.0)
    a = put(dev, dense)
    (a * factor).sum(1)
    with dev.capture() as graph:
        sums = (a * factor).sum(1)
    factor.fill(3)
    graph.launch()
    assert_buffer(sums, 3 * dense.sum(1))
    with pytest.raises(ca.CaptureError, match="waits"), dev.capture():
        a + a


def test_refusals(dev, mock, rng):
    a, freed = put(dev, thin(rng)), put(dev, thin(rng))
    freed.free()
    for error, words, call in [
        (TypeError, "use @", lambda: a * a),
        (TypeError, r"shape \(36,\)", lambda: dev.ones(36) * a),
        (TypeError, "unsupported operand", lambda: 1 / a),
        (TypeError, "would fill it", lambda: a + 1),
        (TypeError, "dev.upload", lambda: np.ones(SHAPE) + a),
        (ValueError, r"\(24, 36\) and \(36, 24\)", lambda: a + a.T),
        (ValueError, r"cannot add shape \(24,\)", lambda: a + dev.ones(24)),
        (ValueError, "another device", lambda: a + put(mock, thin(rng))),
        (ValueError, "another device", lambda: a * mock.ones(())),
        (ValueError, "out of bounds", lambda: a.sum(2)),
        (TypeError, "integer", lambda: a.diagonal(1.0)),
        (ca.GpuRefStale, "freed", lambda: a - freed),
        (ca.GpuRefStale, "freed", lambda: -freed),
    ]:
        with pytest.raises(error, match=words):
            call()
