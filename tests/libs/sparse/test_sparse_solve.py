"""Triangular and general sparse systems against SciPy and NumPy."""

import numpy as np
import pytest
import scipy.sparse as sp
from blas_support import CLASSIC, op, random, wide
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse.linalg import spsolve
from sparse_support import LAYOUTS, assert_buffer, laplacian, put, thin

import cuda_accel as ca
from cuda_accel.libs.sparse.actor.symbolic import Pattern
from cuda_accel.testing import call_log

METHODS = ["lu", "cholesky", "qr"]
N = 24


def well_posed(rng, dtype, method="lu"):
    dense = wide(thin(rng, (N, N), dtype, 0.2))
    if method == "cholesky":
        dense = dense + dense.conj().T
    return (dense + np.diag(np.abs(dense).sum(axis=1) + 1)).astype(dtype)


@pytest.mark.parametrize("trans", "NTC")
@pytest.mark.parametrize("lower", [True, False])
@pytest.mark.parametrize("dtype", ["float16", *CLASSIC])
def test_triangular_solves_see_only_their_triangle(dev, rng, dtype, lower, trans):
    dense = well_posed(rng, dtype)
    a, triangle = put(dev, dense), (np.tril if lower else np.triu)(wide(dense))
    for unit in (False, True):
        if unit:
            np.fill_diagonal(triangle, 1)
        for more, order in (((), "C"), ((3,), "C"), ((3,), "F")):
            b = random(rng, (N, *more), dtype).copy(order)
            x = dev.sparse.solve_triangular(
                a, dev.upload(b), lower, unit_diagonal=unit, trans=trans
            )
            assert x.dtype == dtype
            assert_buffer(x, np.linalg.solve(op(trans, triangle), wide(b)))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_solves_take_every_format_and_views(dev, rng, layout):
    dense, b = well_posed(rng, "float32"), rng.random((2 * N, 3))
    a, bs = put(dev, dense, layout, index_dtype="int64"), dev.upload(b)
    assert_buffer(dev.sparse.solve(a, bs[::2, 1:]), np.linalg.solve(dense, b[::2, 1:]))
    column = bs[::-2, 1]
    assert dev.sparse.solve_triangular(a, column, out=column) is column
    b[::-2, 1] = np.linalg.solve(np.tril(dense), b[::-2, 1])
    assert_buffer(bs, b)


@pytest.mark.parametrize("stored", [True, False])
def test_a_zero_on_a_triangles_diagonal(dev, rng, stored):
    dense, b = np.tril(well_posed(rng, "float64")), rng.random(N)
    dense[[7, 15], [7, 15]] = 0
    a = put(dev, dense, "bsr" if stored else "csr")
    with pytest.raises(ca.LinAlgError, match="0 at index 7") as caught:
        dev.sparse.solve_triangular(a, dev.upload(b))
    assert caught.value.index == 7
    if stored:
        x = dev.sparse.solve_triangular(a, dev.upload(b), check=False).numpy()
        assert np.isfinite(x[:4]).all() and not np.isfinite(x[7])
    np.fill_diagonal(dense, 1)
    x = dev.sparse.solve_triangular(a, dev.upload(b), unit_diagonal=True)
    assert_buffer(x, np.linalg.solve(dense, b))


@pytest.mark.parametrize("dtype", ["bfloat16", *CLASSIC])
@pytest.mark.parametrize("method", METHODS)
def test_each_method(dev, rng, method, dtype):
    dense, b = well_posed(rng, dtype, method), random(rng, (N, 2), dtype)
    a, bs = put(dev, dense), dev.upload(b)
    x = dev.sparse.solve(a, bs, method)
    assert x.dtype == dtype
    assert_buffer(x, np.linalg.solve(wide(dense), wide(b)))
    np.testing.assert_array_equal(bs.numpy(), b)
    np.testing.assert_array_equal(a.to_dense().numpy(), dense)


@pytest.mark.parametrize("method", METHODS)
def test_poissons_equation(dev, rng, method):
    host = laplacian(12 if dev.backend == "mock" else 60)
    b = rng.random(host.shape[0])
    x = dev.sparse.solve(dev.sparse.upload(host), dev.upload(b), method)
    assert_buffer(x, spsolve(host, b), ulps=2000)


@settings(max_examples=15)
@given(n=st.integers(1, 30), seed=st.integers(0, 99), method=st.sampled_from(["lu", "qr"]))
def test_matrices_that_need_pivoting(dev, n, seed, method):
    rng = np.random.default_rng(seed)
    dense = thin(rng, (n, n), density=0.2)
    dense = (dense + np.diag(np.abs(dense).sum(axis=1) + 1))[rng.permutation(n)]
    dense += np.eye(n) * rng.choice([0, 1e-13, 1e-6])
    b = rng.random(n)
    assert_buffer(
        dev.sparse.solve(put(dev, dense), dev.upload(b), method), np.linalg.solve(dense, b)
    )


def test_lu_turns_to_qr_only_when_it_must(rng):
    with ca.open_device(backend="mock") as dev:
        for dense, needs_qr in ((laplacian(6).toarray(), False), (np.eye(36)[::-1], True)):
            with call_log(dev) as log:
                dev.sparse.solve(put(dev, dense), dev.full(36, 1.0))
            called = " ".join(call.function for call in log)
            assert "csrilu02" in called
            assert ("csrqrFactor" in called) == needs_qr


def test_the_fill_is_that_of_gaussian_elimination(rng):
    host = sp.csr_array(thin(rng, (40, 40)))
    pattern = Pattern.of_csr(host.indptr, host.indices).symmetric()
    expected = (host.toarray() != 0) | (host.toarray().T != 0) | np.eye(40, dtype=bool)
    for k in range(40):
        expected[k:, k:] |= np.outer(expected[k:, k], expected[k, k:])
    np.testing.assert_array_equal(pattern.filled().keys, np.flatnonzero(expected))


@pytest.mark.parametrize("method", METHODS)
def test_rows_of_very_different_sizes_are_not_singular(dev, rng, method):
    dense, x = well_posed(rng, "float64", method), rng.random(N)
    dense[3, 3] = 1e30
    assert_buffer(dev.sparse.solve(put(dev, dense), dev.upload(dense @ x), method), x)


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("method", METHODS)
def test_a_singular_matrix_raises_with_its_own_index(dev, rng, method, dtype):
    dense = well_posed(rng, dtype, method)
    dense[17], dense[:, 17] = 0, 0
    with pytest.raises(ca.LinAlgError, match="index 17") as caught:
        dev.sparse.solve(put(dev, dense), dev.zeros(N, dtype), method)
    assert caught.value.index == 17
    assert dev.stats().actor_restarts == 0


@pytest.mark.parametrize("method", ["cholesky", "qr"])
def test_the_index_is_right_wherever_the_fault_is(dev, rng, method):
    for index in range(0, N, 3):
        dense = well_posed(rng, "float64", method)
        if method == "qr":
            dense[:, index] = 0
        else:
            dense[index, index] = -1
        with pytest.raises(ca.LinAlgError) as caught:
            dev.sparse.solve(put(dev, dense), dev.zeros(N), method)
        assert caught.value.index == index


@pytest.mark.parametrize("method", ["lu", "qr"])
def test_dependent_columns_are_singular_even_for_a_consistent_system(dev, rng, method):
    dense = well_posed(rng, "float64")
    dense[:, 5] = dense[:, 20] / 3
    with pytest.raises(np.linalg.LinAlgError, match=r"singular.*index (5|20) "):
        dev.sparse.solve(put(dev, dense), dev.upload(dense.sum(axis=1)), method)


def test_tol_says_what_is_singular(dev):
    a, b = put(dev, np.array([[1, 1], [1, 1 + 2.0**-20]])), dev.upload([2, 2 + 2.0**-20])
    assert_buffer(dev.sparse.solve(a, b), np.ones(2), ulps=2**23)
    with pytest.raises(ca.LinAlgError):
        dev.sparse.solve(a, b, tol=1e-3)


def test_cholesky_refuses_indefinite_and_unsymmetric_matrices(dev, rng):
    dense, b = well_posed(rng, "float64", "cholesky"), dev.upload(rng.random(N))
    for triangle in (np.tril, np.triu):
        with pytest.raises(ca.LinAlgError, match="not symmetric"):
            dev.sparse.solve(put(dev, triangle(dense)), b, "cholesky")
    dense[13, 13] = -1
    with pytest.raises(ca.LinAlgError, match=r"not positive definite.*index 13"):
        dev.sparse.solve(put(dev, dense), b, "cholesky")


@pytest.mark.parametrize("method", METHODS)
def test_small_empty_and_non_finite_systems(dev, method):
    def solve(dense, b):
        return dev.sparse.solve(put(dev, np.array(dense, float)), dev.upload(b), method).numpy()

    assert solve([[4]], [2]) == pytest.approx([0.5])
    assert solve([[4, 1], [1, 3]], [0, 0]).tolist() == [0, 0]
    assert solve(np.zeros((0, 0)), []).shape == (0,)
    assert solve(np.eye(2), np.zeros((2, 0))).shape == (2, 0)
    assert np.isnan(solve([[4, 1], [1, 3]], [1, np.nan])).all()
    for index in range(3):
        with pytest.raises(ca.LinAlgError, match=f"index {index}"):
            solve(np.diag(np.arange(3) != index), np.ones(3))
    with pytest.raises(ca.LinAlgError, match="index 0"):
        solve([[0]], [1])
    with pytest.raises(ValueError, match="NaN or an infinity"):
        solve([[1, 0], [0, np.nan]], [1, 1])


def test_a_triangle_with_no_elements(dev):
    a, b = put(dev, np.zeros((3, 3))), dev.upload([1.0, 2.0, 3.0])
    assert_buffer(dev.sparse.solve_triangular(a, b, unit_diagonal=True), b.numpy())
    with pytest.raises(ca.LinAlgError, match="index 0"):
        dev.sparse.solve_triangular(a, b, check=False)


def test_wrong_arguments(dev, rng):
    a, b, solve = put(dev, np.eye(3)), dev.zeros(3), dev.sparse.solve
    for message, call in [
        ("square", lambda: solve(put(dev, thin(rng)), b)),
        (r"3 rows, not of shape \(2,\)", lambda: dev.sparse.solve_triangular(a, b[1:])),
        ("method must be one of", lambda: solve(a, b, "cg")),
        ("tol must be", lambda: solve(a, b, tol=np.nan)),
        ("tol is for", lambda: solve(a, b, "cholesky", tol=0)),
        ("out has shape", lambda: solve(a, b, out=b[1:])),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
