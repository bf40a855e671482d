"""Matrices and comparisons for the cuSPARSE tests."""

import ml_dtypes
import numpy as np
import scipy.sparse
from blas_support import random, wide

#: Each format with a block size that tiles `SHAPE`, and some that cuSPARSE does not multiply.
LAYOUTS = {
    "csr": ("csr", None),
    "csc": ("csc", None),
    "coo": ("coo", None),
    "bsr": ("bsr", 4),
    "bsr 3x2": ("bsr", (3, 2)),
    "ell": ("ell", 4),
    "ell 3": ("ell", 3),
}
SHAPE = (24, 36)


def thin(rng, shape=SHAPE, dtype="float64", density=0.06):
    """A dense array that is mostly zeros, with some rows and columns that are all zeros."""
    dense = random(rng, shape, dtype)
    dense[rng.random(shape) >= density] = 0
    dense[4:12] = dense[:, -1:] = 0
    return dense


def put(dev, dense, layout="csr", **options):
    matrix = scipy.sparse.csr_array(wide(dense))
    return dev.sparse.upload(matrix, *LAYOUTS[layout], dtype=dense.dtype, **options)


def assert_near(found, expected, dtype, ulps=32):
    """Tight enough to fail if float32 is computed in TF32."""
    assert found.shape == expected.shape
    ulps = 2 if np.dtype(dtype).itemsize == 2 else ulps
    tolerance = float(ml_dtypes.finfo(dtype).eps) * ulps * np.abs(expected).max(initial=1)
    np.testing.assert_allclose(wide(found), expected, rtol=0, atol=tolerance, equal_nan=False)


def assert_buffer(buffer, expected, ulps=32):
    assert_near(buffer.numpy(), expected, buffer.dtype, ulps)


def dense_of(matrix):
    """By way of SciPy, which also checks that the indices are sound and in order."""
    host = matrix.to_scipy()
    if host.format == "coo":
        assert (np.diff(host.row.astype(np.int64) * host.shape[1] + host.col) > 0).all()
    else:
        host.check_format(full_check=True)
        assert host.has_canonical_format
    assert host.nnz == matrix.nnz
    return host.toarray()


def laplacian(side):
    line = scipy.sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    return scipy.sparse.kronsum(line, line, format="csr")
