"""Sparse matrices to and from SciPy and dense buffers, and between formats."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from blas_support import EXTENDED, random, wide
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from sparse_support import LAYOUTS, SHAPE, dense_of, put, thin

import cuda_accel as ca


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "lil", "dok"])
def test_every_scipy_class_goes_up_and_comes_back(dev, rng, format, kind):
    dense = thin(rng)
    options = {"blocksize": (3, 2)} if format == "bsr" else {}
    a = dev.sparse.upload(getattr(sp, f"{format}_{kind}")(dense, **options))
    assert a.format == a.to_scipy().format == (format if format in LAYOUTS else "csr")
    assert (a.shape, a.dtype, a.index_dtype, a.device) == (SHAPE, np.float64, np.int32, dev)
    assert_array_equal(dense_of(a), dense)


def untidy(rng, format):
    indptr = np.r_[0, np.sort(rng.integers(0, 30, 3)), 30]
    indices, data = rng.integers(0, 5, 30), rng.standard_normal(30)
    if format == "coo":
        return sp.coo_array((data, (rng.integers(0, 4, 30), indices)), (4, 5))
    if format == "bsr":
        return sp.bsr_array((np.asfortranarray(rng.random((30, 2, 3))), indices, indptr), (8, 15))
    csr = sp.csr_array((data, indices, indptr), (4, 5))
    return csr if format == "csr" else csr.T


@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr"])
def test_unsorted_and_repeated_indices_are_tidied_in_a_copy(dev, rng, format):
    host = untidy(rng, format)
    expected = host.toarray()
    host.has_canonical_format = True
    before = pickle.dumps(host)
    np.testing.assert_allclose(dense_of(dev.sparse.upload(host)), expected, atol=1e-14)
    assert pickle.dumps(host) == before


@pytest.mark.parametrize(
    ("format", "name", "value", "message"),
    [
        ("csr", "indices", [0, 3, 1], r"indices\[1\] is 3, outside \[0, 3\)"),
        ("csr", "indices", [0, 2, -1], r"indices\[2\] is -1"),
        ("csr", "indices", [0, 2**32 + 1, 1], "is 4294967297"),
        ("csr", "indices", [0.0, 2.0, 1.0], "must be integers"),
        ("csr", "indptr", [0, 3], "has 2 elements, but must have 3"),
        ("csr", "indptr", [1, 2, 3], "starts at 1"),
        ("csr", "indptr", [0, 9, 3], r"indptr\[2\] is 3, less than the 9"),
        ("csr", "indptr", [0, 2, 4], "ends at 4, but there are 3"),
        ("csr", "data", [1.0, 2.0], r"data has shape \(2,\)"),
        ("csc", "indices", [0, 2, 0], r"outside \[0, 2\)"),
        ("bsr", "indices", [0, 7, 1], r"indices\[1\] is 7"),
        ("bsr", "data", np.ones((3, 1, 2)), "do not tile"),
        ("coo", "row", [0, 0, 2], r"row\[2\] is 2"),
        ("coo", "col", [0, -2, 1], r"col\[1\] is -2"),
        ("coo", "data", [1.0], "have the shapes"),
    ],
)
def test_a_malformed_matrix_is_refused_before_anything_is_allocated(
    dev, format, name, value, message
):
    host = sp.csr_array([[1.0, 0, 2], [0, 3, 0]]).asformat(format)
    setattr(host, name, np.array(value))
    before = dev.stats().allocated_bytes
    with pytest.raises(ValueError, match=f"malformed: .*{message}"):
        dev.sparse.upload(host)
    assert dev.stats().allocated_bytes <= before


def test_raw_arrays_may_be_lists_unsigned_or_have_spare_room(dev):
    indices, indptr = np.uint64([2, 0, 1, 99]), np.uint64([0, 2, 3])
    a = dev.sparse.upload_csr([1, 2, 3, 4], indices, indptr, (2, 3), dtype="float32")
    assert_array_equal(dense_of(a), [[2, 0, 1], [0, 3, 0]])
    assert dev.sparse.upload_csr([], [], [0, 0], (1, 5)).nnz == 0


@pytest.mark.parametrize("index_dtype", ["int32", "int64"])
@pytest.mark.parametrize("source", LAYOUTS)
def test_every_format_converts_to_every_other(dev, rng, source, index_dtype):
    dense = thin(rng, dtype="float32")
    a = put(dev, dense, source, index_dtype=index_dtype)
    for format, blocksize in LAYOUTS.values():
        b = a.asformat(format, blocksize)
        assert (b.format, b.index_dtype) == (format, index_dtype)
        assert_array_equal(dense_of(b), dense)
        b.data.fill(0)
    assert_array_equal(dense_of(a.T), dense.T)
    assert a.T.blocksize == a.blocksize[::-1]


@pytest.mark.parametrize("dtype", EXTENDED)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr 3x2", "ell"])
def test_to_and_from_dense(dev, rng, layout, dtype):
    dense = thin(rng, dtype=dtype)
    a = dev.sparse.from_dense(dev.upload(dense), *LAYOUTS[layout])
    assert a.dtype == dense.dtype
    assert_array_equal(dense_of(a), wide(dense))
    assert_array_equal(a.to_dense().numpy(), dense)
    wider = a.asformat(a.format, index_dtype="int64")
    assert_array_equal(wider.to_dense(dev.full(SHAPE, 7, dtype, "F")).numpy(), dense)


@pytest.mark.parametrize("view", [np.s_[:, :], np.s_[::2, :9], np.s_[1:, 1:], np.s_[::-1, ::3]])
@pytest.mark.parametrize("order", "CF")
def test_dense_views(dev, rng, view, order):
    dense = thin(rng, density=0.3).copy(order)
    a = dev.sparse.from_dense(dev.upload(dense)[view], index_dtype="int64")
    assert a.nnz == np.count_nonzero(dense[view])
    out, expected = dev.full(SHAPE, 7.0, order=order), np.full(SHAPE, 7.0)
    a.to_dense(out[view])
    expected[view] = dense[view]
    assert_array_equal(out.numpy(), expected)


@pytest.mark.parametrize("dtype", ["complex64", "complex128"])
def test_an_imaginary_number_is_not_a_zero(dev, dtype):
    a = dev.sparse.from_dense(dev.upload([[2j, complex(-0.0, -0.0), 3]], dtype))
    assert_array_equal(a.data.numpy(), [2j, 3])


def test_a_nan_is_not_a_zero(dev):
    a = dev.sparse.from_dense(dev.upload([[np.nan, -0.0, 0], [0, 0, np.inf]]))
    assert_array_equal(a.data.numpy(), [np.nan, np.inf])


@settings(max_examples=25)
@given(data=st.data())
def test_any_shape_and_block_size_gives_scipys_blocks(dev, data):
    height, width, down, across = (data.draw(st.integers(1, most)) for most in (5, 5, 300, 4))
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    dense = thin(rng, (height * down, width * across), density=data.draw(st.floats(0, 0.2)))
    found = put(dev, dense).asformat("bsr", (height, width))
    expected = sp.bsr_array(sp.csr_array(dense), blocksize=(height, width)).sorted_indices()
    for name in ("data", "indices", "indptr"):
        assert_array_equal(getattr(found, name).numpy(), getattr(expected, name))
    assert_array_equal(dense_of(found.asformat("coo")), dense)


def test_blocked_ell_pads_with_minus_one(dev):
    dense = np.array([[0, 0, 1, 2], [0, 0, 3, 0], [4, 0, 0, 0], [0, 0, 0, 5.0]])
    a = dev.sparse.upload(sp.coo_array(dense), "ell", 2)
    assert_array_equal(a.indices.numpy(), [[1, -1], [0, 1]])
    assert_array_equal(a.data.numpy(), [[1, 2, 0, 0], [3, 0, 0, 0], *dense[2:]])
    assert a.nnz == 12


@pytest.mark.parametrize("shape", [(0, 0), (0, 12), (12, 0), (12, 24)])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "ell"])
def test_empty_matrices(dev, layout, shape):
    dense = np.zeros(shape)
    for a in (put(dev, dense, layout), dev.sparse.from_dense(dev.zeros(shape), *LAYOUTS[layout])):
        assert (a.nnz, a.to_scipy().shape, a.T.shape) == (0, shape, shape[::-1])
        assert_array_equal(a.to_dense(dev.full(shape, 1.0)).numpy(), dense)
        assert_array_equal((a @ dev.full(shape[1], 1.0)).numpy(), np.zeros(shape[0]))
        assert (a @ a.T).nnz == 0


@pytest.mark.parametrize("columns", [2**31 - 1, 2**31, 2**32 + 6])
def test_indices_past_32_bits_are_kept_or_refused(dev, columns):
    host = sp.coo_array(([1.0, 2.0], ([0, 2], [columns - 1, 5])), (3, columns))
    a = dev.sparse.upload(host, "csr")
    assert a.index_dtype == (np.int32 if columns < 2**31 else np.int64)
    assert a.asformat("bsr", (3, 1)).indices.numpy().tolist() == [5, columns - 1]
    assert a.asformat("coo").to_scipy().col.tolist() == [columns - 1, 5]
    if columns >= 2**31:
        for refused in (
            lambda: dev.sparse.upload(host, index_dtype="int32"),
            lambda: a.asformat("csc"),
            lambda: a @ a.T,
        ):
            with pytest.raises(OverflowError, match=f"32-bit indices.*needs {columns:,}"):
                refused()


def test_values_may_change_but_indices_may_not(dev, rng):
    dense = thin(rng)
    a = put(dev, dense)
    view, copies = a.T, [a.copy(), copy.deepcopy(a), a.astype("complex128")]
    dev.blas.scal(2, a.data)
    assert_array_equal(dense_of(view), 2 * dense.T)
    for each in copies:
        assert_array_equal(dense_of(each), dense)
    for indices in (a.indices, a.indptr, a.asformat("coo").row):
        with pytest.raises(ValueError, match="read-only"):
            indices.fill(99)
    assert not hasattr(a, "row")
    a.free()
    assert view.is_stale() and "stale" in repr(view)
    with pytest.raises(ca.GpuRefStale, match="freed"):
        view.to_scipy()
    assert_array_equal(dense_of(copies[0]), dense)


def test_wrong_arguments(dev, rng):
    host = sp.csr_array(thin(rng))
    a, upload = dev.sparse.upload(host), dev.sparse.upload
    complex_host = sp.csr_array(random(rng, (2, 2), "complex64"))
    for error, message, call in [
        (TypeError, "from_dense", lambda: upload(np.eye(2))),
        (TypeError, "not int64: pass one as dtype=", lambda: upload(host.astype(np.int64))),
        (TypeError, "cannot hold", lambda: upload(complex_host, dtype="float64")),
        (TypeError, "int32 or int64", lambda: upload(host, index_dtype="uint32")),
        (ValueError, "two axes", lambda: upload(sp.coo_array(np.ones(3)))),
        (ValueError, "two axes", lambda: dev.sparse.from_dense(dev.zeros(3))),
        (ValueError, "format must be one of", lambda: a.asformat("dia")),
        (ValueError, "needs a blocksize", lambda: a.asformat("bsr")),
        (ValueError, "blocksize is for", lambda: a.asformat("coo", 2)),
        (ValueError, "at least 1", lambda: a.asformat("bsr", 0)),
        (ValueError, "5 by 5 do not tile", lambda: a.asformat("bsr", 5)),
        (ValueError, "square blocks", lambda: a.asformat("ell", (2, 3))),
        (ValueError, "out has shape", lambda: a.to_dense(dev.empty(3))),
        (TypeError, "must be a SparseMatrix", lambda: dev.sparse.to_dense(host)),
        (TypeError, "to_scipy", lambda: np.asarray(a)),
    ]:
        with pytest.raises(error, match=message):
            call()
