"""SpMV, SpMM, SpGEMM and SDDMM against NumPy."""

import numpy as np
import pytest
from blas_support import CLASSIC, EXTENDED, number, op, random, wide
from hypothesis import given
from hypothesis import strategies as st
from sparse_support import LAYOUTS, SHAPE, assert_buffer, assert_near, dense_of, put, thin

M, K = SHAPE


@pytest.mark.parametrize("index_dtype", ["int32", "int64"])
@pytest.mark.parametrize("dtype", EXTENDED)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_format_times_vectors_and_matrices(dev, rng, layout, dtype, index_dtype):
    dense = thin(rng, dtype=dtype)
    a = put(dev, dense, layout, index_dtype=index_dtype)
    for trans in "NTC":
        matrix = op(trans, wide(dense))
        for more, order in (((), "C"), ((5,), "C"), ((5,), "F")):
            x = random(rng, (matrix.shape[1], *more), dtype).copy(order)
            found = dev.sparse.matmul(a, dev.upload(x), trans=trans)
            assert found.dtype == dtype
            assert_buffer(found, matrix @ wide(x))


@pytest.mark.parametrize("more", [(), (3,)])
@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr", "ell"])
def test_alpha_and_beta_from_the_host_or_the_device(dev, rng, layout, dtype, more):
    dense, x, y = thin(rng, dtype=dtype), *(random(rng, (n, *more), dtype) for n in (K, M))
    a, alpha, product = put(dev, dense, layout), number(dtype), wide(dense) @ wide(x)
    for scalars in ((alpha, -2), (dev.upload(alpha), np.int8(-2)), (alpha, dev.upload(-2.0))):
        out = dev.upload(y)
        assert dev.sparse.matmul(a, dev.upload(x), out, alpha=scalars[0], beta=scalars[1]) is out
        assert_buffer(out, alpha * product - 2 * wide(y))
    out.fill(np.nan)
    assert_buffer(dev.sparse.matmul(a, dev.upload(x), out), product)


@st.composite
def views(draw, shape):
    """The shape and order of an array, and the slices that cut `shape` from it."""
    cuts = [(draw(st.sampled_from([0, 1, 2])), draw(st.sampled_from([1, 1, 2, -1]))) for _ in shape]
    whole = [n * abs(step) + start for n, (start, step) in zip(shape, cuts, strict=True)]
    key = tuple(np.s_[start::step] if step > 0 else np.s_[-1 - start :: -1] for start, step in cuts)
    return whole, draw(st.sampled_from("CF")), key


@given(data=st.data())
def test_any_views_and_sizes(dev, data):
    rng = np.random.default_rng(data.draw(st.integers(0, 99)))
    m, k, n = (data.draw(st.integers(0, 13)) for _ in range(3))
    more, beta = data.draw(st.sampled_from([(), (n,)])), data.draw(st.sampled_from([0, 0.5]))
    dense = thin(rng, (m, k), density=data.draw(st.sampled_from([0, 0.4, 1])))
    a = put(dev, dense, data.draw(st.sampled_from(["csr", "csc", "coo"])))
    (x, x_key), (y, y_key) = (
        (random(rng, whole, "float64").copy(order), key)
        for whole, order, key in (data.draw(views((rows, *more))) for rows in (k, m))
    )
    xs, ys = dev.upload(x), dev.upload(y)
    dev.sparse.matmul(a, xs[x_key], ys[y_key], beta=beta)
    y[y_key] = dense @ x[x_key] + beta * y[y_key]
    assert_buffer(ys, y)
    assert_buffer(xs, x)


@pytest.mark.parametrize(
    ("sparse", "other", "result"),
    [
        ("float32", "float64", "float64"),
        ("float64", "complex64", "complex128"),
        ("complex64", "float32", "complex64"),
        ("float16", "bfloat16", "float32"),
        ("float32", "int32", "float64"),
    ],
)
def test_dtypes_promote(dev, rng, sparse, other, result):
    dense, x = thin(rng, dtype=sparse), random(rng, K, other)
    found = put(dev, dense) @ dev.upload(x)
    assert found.dtype == result
    assert_buffer(found, wide(dense) @ wide(x))


def test_out_may_be_an_input_or_of_another_dtype(dev, rng):
    dense, x = np.diag(rng.random(9) + 1)[::-1], rng.random(9)
    a, xs = put(dev, dense), dev.upload(x)
    assert_buffer(dev.sparse.matmul(a, xs, dev.empty(9, "float32")), dense @ x)
    assert_buffer(dev.sparse.matmul(a, xs, dev.full(9, 1j), beta=1), dense @ x + 1j)
    assert_buffer(dev.sparse.matmul(a, xs, xs, beta=1), x := dense @ x + x)
    assert_buffer(dev.sparse.matmul(a, xs, a.data), dense @ x)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_repeated_product_follows_the_values(dev, rng, layout):
    dense = thin(rng)
    a = put(dev, dense, layout)
    for scale in (1, 2, 4):
        x = rng.random(K)
        assert_buffer(a @ dev.upload(x), scale * dense @ x)
        dev.blas.scal(2, a.data)


def test_a_matrix_and_its_transpose_do_not_share_a_plan(dev, rng):
    dense, x = thin(rng, (20, 20), density=0.3), rng.random(20)
    a, xs = put(dev, dense), dev.upload(x)
    for _ in range(2):
        assert_buffer(a @ xs, dense @ x)
        assert_buffer(a.T @ xs, dense.T @ x)


@pytest.mark.parametrize("more", [(), (5,)])
def test_dense_times_sparse(dev, rng, more):
    dense, x, y = thin(rng), rng.random((*more, M)), rng.random((*more, K))
    a, out = put(dev, dense), dev.empty((*more, M))
    assert_buffer(dev.sparse.matmul(dev.upload(x), a), x @ dense)
    assert_buffer(dev.upload(x) @ a, x @ dense)
    assert dev.sparse.matmul(dev.upload(y), a, out, trans="T") is out
    assert_buffer(out, y @ dense.T)


@pytest.mark.parametrize("dtype", EXTENDED)
@pytest.mark.parametrize("layouts", [("csr", "csr"), ("coo", "csc"), ("ell", "bsr")])
def test_sparse_times_sparse(dev, rng, layouts, dtype):
    a, b = thin(rng, dtype=dtype, density=0.2), thin(rng, (K, 16), dtype, 0.2)
    found = put(dev, a, layouts[0]) @ put(dev, b, layouts[1], index_dtype="int64")
    assert (found.format, found.dtype, found.index_dtype) == ("csr", dtype, np.int64)
    assert_near(dense_of(found), wide(a) @ wide(b), dtype)


def test_a_sparse_product_may_be_empty(dev):
    a = put(dev, np.array([[0, 1.0], [0, 0]]))
    assert (a @ a).nnz == 0
    assert not dense_of(a @ a).any()


@pytest.mark.parametrize("dtype", EXTENDED)
@pytest.mark.parametrize("layout", ["csr", "csc", "coo", "bsr 3x2", "ell"])
def test_sddmm(dev, rng, layout, dtype):
    dense, a, b = thin(rng, dtype=dtype), random(rng, (M, 7), dtype), random(rng, (7, K), dtype)
    pattern = put(dev, dense, layout)
    stored = pattern.to_scipy()
    stored.data[...] = 1
    product = stored.toarray() * (wide(a) @ wide(b))
    found = dev.sparse.sddmm(pattern, dev.upload(a), dev.upload(b), alpha=2, beta=dev.upload(0.5))
    assert (found.format, found.dtype, found.nnz) == (pattern.format, dtype, pattern.nnz)
    assert_near(dense_of(found), 2 * product + wide(dense) / 2, dtype)
    np.testing.assert_array_equal(dense_of(pattern), wide(dense))


@pytest.mark.parametrize("inner", [0, 1, 33])
@pytest.mark.parametrize("orders", ["CF", "FC", "FF"])
@pytest.mark.parametrize("dtype", CLASSIC[::3])
def test_sddmm_in_any_order_ignores_the_patterns_values(dev, rng, dtype, orders, inner):
    dense, a, b = (
        thin(rng, dtype=dtype),
        random(rng, (M, inner), dtype),
        random(rng, (inner, K), dtype),
    )
    pattern = put(dev, dense, index_dtype="int64")
    pattern.data.fill(np.nan)
    found = dev.sparse.sddmm(pattern, dev.upload(a.copy(orders[0])), dev.upload(b.copy(orders[1])))
    assert_near(dense_of(found), (dense != 0) * (wide(a) @ wide(b)), dtype)


def test_wrong_arguments(dev, rng):
    a, x, matmul = put(dev, thin(rng)), dev.zeros(K), dev.sparse.matmul
    for error, message, call in [
        (ValueError, r"\(24, 36\) by shape \(24,\)", lambda: a @ dev.zeros(M)),
        (ValueError, r"by shape \(36, 2, 2\)", lambda: a @ dev.zeros((K, 2, 2))),
        (ValueError, r"shape \(36,\) by a sparse", lambda: matmul(x, a)),
        (ValueError, "sparse matrices of shapes", lambda: a @ a),
        (ValueError, "needs out=", lambda: matmul(a, x, beta=1)),
        (ValueError, "out has shape", lambda: matmul(a, x, x)),
        (ValueError, "trans must be", lambda: matmul(a, x, trans="H")),
        (ValueError, "read-only", lambda: matmul(a, x, x[0].broadcast_to(M))),
        (ValueError, "pattern's shape", lambda: dev.sparse.sddmm(a, x, x)),
        (TypeError, "cannot hold", lambda: matmul(a, x, dev.zeros(M, "int64"))),
        (TypeError, "alpha is complex128", lambda: matmul(a, x, alpha=1j)),
        (TypeError, "takes no out", lambda: matmul(a, a.T, alpha=2)),
        (TypeError, "dev.upload", lambda: a @ np.zeros(K)),
        (TypeError, "dev.upload", lambda: np.zeros(M) @ a),
        (TypeError, "must be a SparseMatrix", lambda: matmul(x, x)),
        (TypeError, "takes numbers", lambda: a @ dev.zeros(K, "S2")),
    ]:
        with pytest.raises(error, match=message):
            call()
