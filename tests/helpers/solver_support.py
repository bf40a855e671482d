"""Data and tolerances for the solver's tests."""

import numpy as np
from blas_support import random, wide


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def regular(rng, shape, dtype):
    """Well conditioned, and in need of pivoting."""
    q = np.linalg.qr(wide(random(rng, shape, dtype))).Q
    return (q * rng.uniform(1, 3, shape[-1])).astype(dtype)


def definite(rng, shape, dtype):
    a = wide(regular(rng, shape, dtype))
    return (a @ adjoint(a)).astype(dtype)


def of_rank(rng, shape, rank, dtype):
    *batch, m, n = shape
    left, right = (wide(random(rng, (*batch, *s), dtype)) for s in ((m, rank), (rank, n)))
    return (left @ right).astype(dtype)


def one_triangle(a, lower, diagonal=True):
    """NaN wherever a routine must not look."""
    kept = np.tri(a.shape[-1], k=0 if diagonal else -1, dtype=bool)
    return np.where(kept if lower else kept.T, a, np.nan).astype(a.dtype)


def unfactored(lu, piv):
    a = (np.tril(lu, -1) + np.eye(*lu.shape))[:, : len(piv)] @ np.triu(lu)[: len(piv)]
    for i in reversed(range(len(piv))):
        a[[i, piv[i]]] = a[[piv[i], i]]
    return a


def each(function, *stacks):
    """SciPy's answer for each member."""
    if stacks[0].ndim == 2:
        return function(*stacks)
    return np.array([each(function, *members) for members in zip(*stacks, strict=True)])


def close(found, expected, dtype=None, slack=1):
    """Tight enough to fail if float32 is computed in TF32."""
    if not isinstance(found, np.ndarray):
        assert dtype is None or found.dtype == dtype
        found = found.numpy()
    assert found.shape == np.shape(expected)
    tolerance = 200 * slack * np.finfo(dtype or found.dtype).eps
    scale = np.abs(expected).max(initial=0) or 1
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance * scale, equal_nan=False)


def orthonormal(q):
    product = adjoint(wide(q)) @ q
    close(product, np.broadcast_to(np.eye(q.shape[-1]), product.shape), q.dtype)


def real_of(dtype):
    return np.finfo(dtype).dtype
