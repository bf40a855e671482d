"""QR, eigenproblems, the SVD and least squares, against NumPy and SciPy."""

import numpy as np
import pytest
import scipy.linalg
from blas_support import CLASSIC, random, wide
from solver_support import (
    adjoint,
    close,
    definite,
    each,
    of_rank,
    one_triangle,
    orthonormal,
    real_of,
)

import cuda_accel as ca

OBLONG = [
    (5, 3),
    (3, 5),
    (4, 4),
    (2, 3, 6, 2),
    (4, 2, 7),
    (3, 40, 3),
    (3, 2, 40),
    (2, 70, 35),
    (2, 35, 70),
    (1, 3),
    (3, 1),
]
dtypes = pytest.mark.parametrize("dtype", CLASSIC)


@dtypes
@pytest.mark.parametrize("shape", OBLONG)
def test_qr_is_numpys_in_every_mode(dev, rng, dtype, shape):
    a = random(rng, shape, dtype)
    on_device = dev.upload(a)
    for mode in ("reduced", "complete", "raw"):
        found, expected = dev.solver.qr(on_device, mode), np.linalg.qr(wide(a), mode)
        assert getattr(found, "_fields", None) == getattr(expected, "_fields", None)
        for ours, theirs in zip(found, expected, strict=True):
            close(ours, theirs, dtype)
    close(dev.solver.qr(on_device, "r"), np.linalg.qr(wide(a), "r"), dtype)
    np.testing.assert_array_equal(on_device.numpy(), a)


@pytest.mark.parametrize("batch", [(), (3,)])
@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_qr_of_any_rank_and_scale(dev, rng, batch, rank, scale):
    a = of_rank(rng, (*batch, 6, 4), rank, "float32") * np.float32(scale)
    q, r = (factor.numpy() for factor in dev.solver.qr(dev.upload(a)))
    orthonormal(q)
    close(q @ r, a)


@dtypes
@pytest.mark.parametrize("shape", [(6, 6), (1, 1), (2, 3, 4, 4), (2, 32, 32), (2, 40, 40)])
@pytest.mark.parametrize("triangle", "LU")
def test_eigh_reads_one_triangle(dev, rng, dtype, shape, triangle):
    a = random(rng, shape, dtype)
    half, expected = dev.upload(one_triangle(a, triangle == "L")), np.linalg.eigh(wide(a), triangle)
    found = dev.solver.eigh(half, triangle)
    assert found._fields == expected._fields
    close(found.eigenvalues, expected.eigenvalues, real_of(dtype))
    close(dev.solver.eigvalsh(half, triangle), expected.eigenvalues, real_of(dtype))
    rebuilt = [
        (v * w[..., None, :]) @ adjoint(v) for w, v in ([x.numpy() for x in found], expected)
    ]
    close(*rebuilt, dtype)
    orthonormal(found.eigenvectors.numpy())


@dtypes
@pytest.mark.parametrize("kind", [1, 2, 3])
@pytest.mark.parametrize(("shape", "triangle"), [((6, 6), "L"), ((2, 5, 5), "U")])
def test_generalised_eigh_is_scipys(dev, rng, dtype, kind, shape, triangle):
    a, b = random(rng, shape, dtype), definite(rng, shape, dtype)
    a += adjoint(a)
    left, right = (dev.upload(one_triangle(x, triangle == "L")) for x in (a, b))
    w, v = dev.solver.eigh(left, triangle, b=right, type=kind)
    a, b = wide(a), wide(b)
    expected = each(lambda x, y: scipy.linalg.eigh(x, y, type=kind)[0], a, b)
    close(w, expected, real_of(dtype))
    close(dev.solver.eigvalsh(left, triangle, b=right, type=kind), expected)
    vectors = each(lambda x, y: scipy.linalg.eigh(x, y, type=kind)[1], a, b)
    # Each vector is SciPy's, scale included, up to a phase.
    close(abs(np.linalg.solve(vectors, v.numpy())), np.zeros(shape) + np.eye(shape[-1]), dtype, 4)


def check_svd(found, a, full, slack=1):
    expected = np.linalg.svd(wide(a), full)
    assert found._fields == expected._fields
    assert [x.shape for x in found] == [x.shape for x in expected]
    close(found.S, expected.S, real_of(a.dtype), slack)
    u, s, vh = (x.numpy() for x in found)
    k = s.shape[-1]
    close((u[..., :k] * s[..., None, :]) @ vh[..., :k, :], a, a.dtype, slack)
    orthonormal(u)
    orthonormal(adjoint(vh))


@dtypes
@pytest.mark.parametrize("shape", OBLONG)
def test_svd(dev, rng, dtype, shape):
    a = random(rng, shape, dtype)
    on_device = dev.upload(a)
    for full in (True, False):
        check_svd(dev.solver.svd(on_device, full), a, full)
    close(dev.solver.svdvals(on_device), np.linalg.svdvals(wide(a)), real_of(dtype))
    np.testing.assert_array_equal(on_device.numpy(), a)


@pytest.mark.parametrize("method", ["qr", "jacobi", "polar"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((2, 3, 5), "complex64"), ((40, 7), "float32"), ((2, 6, 36), "complex128")]
)
def test_each_svd_method(dev, rng, method, shape, dtype):
    a = random(rng, shape, dtype)
    for full in (True, False):
        check_svd(dev.solver.svd(dev.upload(a), full, method=method), a, full)
    close(dev.solver.svdvals(dev.upload(a), method=method), np.linalg.svdvals(wide(a)))


@pytest.mark.parametrize("shape", [(2, 6, 4), (50, 40)])
@pytest.mark.parametrize("rank", [0, 2])
@pytest.mark.parametrize("scale", [1e-25, 1, 1e25])
def test_spectra_of_any_rank_and_scale(dev, rng, shape, rank, scale):
    a = of_rank(rng, shape, rank, "float32") * np.float32(scale)
    check_svd(dev.solver.svd(dev.upload(a)), a, True)
    square = a[..., : shape[-1], :]
    close(dev.solver.eigh(dev.upload(square)).eigenvalues, np.linalg.eigvalsh(wide(square)))


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("decades", [1, 7, 14, 30])
def test_a_large_svd_is_accurate_however_ill_conditioned(dev, rng, dtype, decades):
    u, v = (np.linalg.qr(random(rng, (m, 64), dtype)).Q for m in (70, 64))
    a = (u * np.logspace(0, -decades, 64) @ v).astype(dtype)
    check_svd(dev.solver.svd(dev.upload(a), False), a, False, slack=0.25)


def test_a_large_matrix_of_low_rank(dev, rng):
    check_lstsq(dev, of_rank(rng, (64, 80), 5, "float32"), random(rng, 64, "float32"), 1e-5)


def test_gesvd_never_sees_a_nan(dev):
    with pytest.raises(ca.LinAlgError, match="an infinity or a NaN"):
        dev.solver.svd(dev.full((40, 3), np.nan), check=False)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("n", [3, 40])
def test_an_iteration_refuses_what_is_not_finite(dev, rng, value, n):
    a = definite(rng, (3, n, n), "float32")
    a[1, 2, 1] = value
    solver, b = dev.solver, dev.zeros(n, "float32")
    for call in (solver.svd, solver.svdvals, solver.eigh, lambda a: solver.lstsq(a, b)):
        with pytest.raises(
            ca.LinAlgError, match=r"input\[1\] holds an infinity or a NaN"
        ) as caught:
            call(dev.upload(a))
        assert (caught.value.index, caught.value.batch) == (None, (1,))


def check_lstsq(dev, a, b, rcond=None):
    x, residuals, rank, s = dev.solver.lstsq(dev.upload(a), dev.upload(b), rcond)
    expected = np.linalg.lstsq(wide(a), b, rcond)
    assert (rank, type(rank)) == (expected[2], np.int32)
    close(x, expected[0], a.dtype, slack=4)
    close(residuals, expected[1], real_of(a.dtype))
    close(s, expected[3], real_of(a.dtype))


@dtypes
@pytest.mark.parametrize("shape", [(9, 4), (4, 9), (5, 5), (60, 8), (8, 60)])
@pytest.mark.parametrize("rank", [None, 2, 0])
def test_lstsq_is_numpys_for_any_rank(dev, rng, dtype, shape, rank):
    a = random(rng, shape, dtype) if rank is None else of_rank(rng, shape, rank, dtype)
    # Rounding to single precision gives it full rank by the default cutoff.
    rcond = 1e-5 if rank and real_of(a.dtype) == np.float32 else None
    check_lstsq(dev, a, random(rng, shape[0], dtype), rcond)
    check_lstsq(dev, a, random(rng, (shape[0], 3), dtype), rcond)


@pytest.mark.parametrize("rcond", [-1, 0, 1e-4, 0.5])
def test_rcond_decides_the_rank(dev, rng, rcond):
    a = np.eye(6, 4) * [1, 0.1, 1e-3, 1e-6]
    check_lstsq(dev, a, random(rng, 6, "float64"), rcond)


def test_lstsq_on_a_stack(dev, rng):
    a, b = random(rng, (3, 7, 4), "complex128"), random(rng, (3, 7, 2), "complex128")
    x, residuals, rank, _ = dev.solver.lstsq(dev.upload(a), dev.upload(b))
    close(x, np.linalg.pinv(a) @ b)
    close(residuals, (abs(a @ x.numpy() - b) ** 2).sum(-2))
    assert rank.tolist() == [4, 4, 4]
    a[1, :, 0] = a[1, :, 1]
    x, residuals, rank, _ = dev.solver.lstsq(dev.upload(a), dev.upload(b))
    close(x, np.linalg.pinv(a) @ b)
    assert (residuals.shape, rank.tolist()) == ((3, 0), [4, 3, 4])
    x, residuals, rank, _ = dev.solver.lstsq(dev.upload(a), dev.upload(b), check=False)
    close(residuals, (abs(a @ x.numpy() - b) ** 2).sum(-2))
    assert rank.numpy().tolist() == [4, 3, 4]


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0), (0, 3, 2), (2, 0, 3)])
def test_empty_matrices(dev, shape):
    a = np.ones(shape)
    for name, argument in (
        ("qr", "reduced"), ("qr", "complete"), ("qr", "raw"), ("svd", True), ("svd", False),
    ):  # fmt: skip
        found = getattr(dev.solver, name)(dev.upload(a), argument)
        for ours, theirs in zip(found, getattr(np.linalg, name)(a, argument), strict=True):
            close(ours, theirs)
    square = dev.zeros((*shape[:-2], min(shape[-2:]), min(shape[-2:])))
    assert dev.solver.inv(square).shape == dev.solver.cholesky(square).shape == square.shape
    assert dev.solver.eigh(square).eigenvalues.shape == square.shape[:-1]
    assert dev.solver.lu_factor(dev.upload(a))[1].shape == square.shape[:-1]


@pytest.mark.parametrize(("m", "n", "columns"), [(0, 0, 1), (0, 3, 2), (3, 0, 2), (4, 2, 0)])
def test_empty_least_squares(dev, rng, m, n, columns):
    check_lstsq(dev, random(rng, (m, n), "float64"), random(rng, (m, columns), "float64"))
