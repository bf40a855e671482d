"""`numpy.linalg` computes float32 in float64, and its users' matrices rely on that."""

import numpy as np
import pytest

import cuda_accel as ca

SINGLE = ["float32", "complex64"]


def conditioned(rng, shape, dtype, digits, definite=False):
    """Its singular values fall evenly by so many powers of ten."""

    def unitary():
        values = rng.standard_normal(shape)
        if dtype == "complex64":
            values = values + 1j * rng.standard_normal(shape)
        return np.linalg.qr(values).Q

    u = unitary()
    v = u if definite else unitary()
    return (u * np.logspace(0, -digits, shape[-1]) @ v.conj().swapaxes(-1, -2)).astype(dtype)


def assert_rounded(found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    np.testing.assert_allclose(found.numpy(), expected, 1e-6, 1e-6 * abs(expected).max(initial=0))


@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize(("first", "count", "degree"), [(1990, 31, 1), (1000, 200, 2), (0, 20, 5)])
def test_a_polynomial_fit(dev, rng, dtype, first, count, degree):
    a = np.vander(np.arange(first, first + count), degree + 1).astype(dtype)
    b = (2 * np.arange(count) + 1e4 + rng.standard_normal(count)).astype(dtype)
    x, residuals, rank, s = dev.solver.lstsq(dev.upload(a), dev.upload(b))
    expected = np.linalg.lstsq(a, b)
    assert rank == expected[2] == degree + 1
    for ours, theirs in zip(
        (x, residuals, s), (expected[0], expected[1], expected[3]), strict=True
    ):
        assert ours.dtype == theirs.dtype
        np.testing.assert_allclose(ours.numpy(), theirs, 1e-4)
    unchecked = dev.solver.lstsq(dev.upload(a), dev.upload(b), check=False)
    np.testing.assert_allclose(unchecked[0].numpy(), expected[0], 1e-4)


@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("shape", [(9, 4), (4, 9), (300, 40), (100, 70)])
def test_columns_that_depend_on_others_exactly(dev, rng, dtype, shape):
    m, n = shape
    a = (rng.integers(-5, 6, (m, 3)) @ rng.integers(-5, 6, (3, n))).astype(dtype)
    b = rng.standard_normal(m).astype(dtype)
    x, _, rank, _ = dev.solver.lstsq(dev.upload(a), dev.upload(b))
    assert rank == 3
    assert_rounded(x, np.linalg.lstsq(a, b)[0])


@pytest.mark.parametrize("rcond", [None, -1, 0, 1e-30, 1e-2, 1, 5])
def test_rcond_is_numpys(dev, rcond):
    a, b = np.eye(5, 4, dtype="f4") * np.float32([1, 1e-3, 1e-10, 1e-20]), np.ones(5, "f4")
    x, _, rank, _ = dev.solver.lstsq(dev.upload(a), dev.upload(b), rcond)
    expected = np.linalg.lstsq(a, b, rcond)
    assert rank == expected[2]
    assert_rounded(x, expected[0])


@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("shape", [(5, 5), (3, 7, 7), (40, 40), (2, 35, 35)])
def test_ill_conditioned_systems(dev, rng, dtype, shape):
    a, n = conditioned(rng, shape, dtype, 5), shape[-1]
    for sides in [(n,), (n, 3), (n, 6), (*shape[:-2], n, 2), (2, 1, n, 1)]:
        b = rng.standard_normal(sides).astype(dtype)
        assert_rounded(dev.solver.solve(dev.upload(a), dev.upload(b)), np.linalg.solve(a, b))
    assert_rounded(dev.solver.inv(dev.upload(a)), np.linalg.inv(a))
    view = dev.upload(a)[..., ::-1, :]
    assert_rounded(dev.submit(dev.solver.inv, view).result(), np.linalg.inv(a[..., ::-1, :]))


@pytest.mark.parametrize("upper", [False, True])
@pytest.mark.parametrize("dtype", SINGLE)
@pytest.mark.parametrize("shape", [(5, 5), (3, 7, 7), (40, 40), (2, 35, 35)])
def test_nearly_indefinite_matrices(dev, rng, dtype, shape, upper):
    a = conditioned(rng, shape, dtype, 6, definite=True)
    found, expected = (
        dev.solver.cholesky(dev.upload(a), upper=upper),
        np.linalg.cholesky(a, upper=upper),
    )
    assert_rounded(found, expected)
    np.testing.assert_allclose(found.numpy()[..., -1, -1], expected[..., -1, -1], 1e-6)


def test_a_matrix_that_is_singular_only_in_single_precision(dev):
    a, b = np.float32([[3, 1], [1, 1 / 3]]), np.float32([1, 2])
    assert_rounded(dev.solver.solve(dev.upload(a), dev.upload(b)), np.linalg.solve(a, b))
    assert_rounded(dev.solver.cholesky(dev.upload(a)), np.linalg.cholesky(a))


@pytest.mark.parametrize("n", [4, 40])
def test_a_failure_names_the_singular_matrix_and_not_a_doubtful_one(dev, rng, n):
    a = conditioned(rng, (3, n, n), "float32", 5)
    a[2, :, 1] = 0
    with pytest.raises(ca.LinAlgError, match="singular") as caught:
        dev.solver.solve(dev.upload(a), dev.ones(n, "float32"))
    assert (caught.value.batch, caught.value.index) == ((2,), 1)


@pytest.mark.parametrize("n", [6, 40])
def test_a_well_conditioned_matrix_is_done_once(dev, rng, n):
    a = dev.upload(conditioned(rng, (n, n), "float32", 0.5, definite=True))
    b = dev.upload(rng.standard_normal(n).astype("float32"))
    for call, args in [
        (dev.solver.solve, (a, b)),
        (dev.solver.inv, (a,)),
        (dev.solver.cholesky, (a,)),
    ]:
        np.testing.assert_array_equal(call(*args).numpy(), call(*args, check=False).numpy())
