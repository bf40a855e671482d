"""Sizes past 32 bits, and past the 65,535 blocks that a grid is high."""

import numpy as np
import pytest
import scipy.sparse as sp
from sparse_support import assert_buffer, put
from support import BACKEND

LONG = 66_000 if BACKEND == "mock" else 4_500_000

needs_gpu_speed = pytest.mark.skipif(BACKEND == "mock", reason="too slow in the interpreter")


@pytest.mark.huge
def test_the_tail_of_a_vector_past_32_bits(dev):
    length = 2**32 + 8
    x = dev.zeros(length, "float16")
    x[-1], x[7] = 3, 5
    a = dev.sparse.upload_csr([2, 1], [length - 1, 7], [0, 1, 2], (2, length), dtype="float16")
    assert (a @ x).numpy().tolist() == [6, 5]


@pytest.mark.huge
def test_the_tail_of_a_dense_matrix_past_32_bits(dev):
    dense = dev.zeros((2**16 + 1, 2**16), "float16")
    dense[-1, -1], dense[0, 7] = 3, 5
    a = dev.sparse.from_dense(dense)
    assert (a.indices.numpy().tolist(), a.data.numpy().tolist()) == ([7, 2**16 - 1], [5, 3])
    x = dev.full((2**16, 2**16 + 8), 2, "float16")
    assert (a @ x)[-1, -2:].numpy().tolist() == [6, 6]
    dense.fill(1)
    assert a.to_dense(dense)[-1, -2:].numpy().tolist() == [0, 3]


def assert_same(buffer, expected):
    """The data are small integers, so every sum is exact."""
    assert np.array_equal(buffer.numpy(), expected)


def digits(rng, shape, order="C"):
    return np.asarray(rng.integers(1, 9, shape, np.int8), np.float32, order)


@pytest.mark.parametrize("order", "CF")
def test_very_wide_dense_operands(dev, rng, order):
    dense, x = digits(rng, (4, 4)), digits(rng, (4, LONG), order)
    xs, expected = dev.upload(x), dense @ x
    for layout in ("csr", "csc", "coo", "bsr"):
        assert_same(put(dev, dense, layout) @ xs, expected)
    out = dev.zeros((4, LONG), "float16", "C")
    dev.sparse.matmul(put(dev, dense.astype("float16"), "ell"), xs.astype("float16"), out)
    assert_same(out, expected)
    b = dev.upload((np.tril(dense) @ x[:, :66_000]).copy(order))
    assert_buffer(dev.sparse.solve_triangular(put(dev, dense), b), x[:, :66_000], ulps=500)


@needs_gpu_speed
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "ell"])
def test_very_tall_matrices(dev, rng, format):
    dense, x = digits(rng, (LONG, 2)), digits(rng, (2, 3))
    blocksize = 2 if format in ("bsr", "ell") else None
    a = dev.sparse.from_dense(dev.upload(dense), format, blocksize)
    assert_same(a.to_dense(), dense)
    assert_same(a @ dev.upload(x[:, 0]), dense @ x[:, 0])
    expected = dense @ x
    for dtype in ("float32", "float16"):
        for order in "CF":
            assert_same(a.astype(dtype) @ dev.upload(x.copy(order), dtype), expected)


@needs_gpu_speed
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("shape", [(2, LONG), (LONG, 2)])
def test_long_thin_dense_matrices(dev, rng, shape, order):
    dense, x = digits(rng, shape, order), digits(rng, (shape[0], 1))
    a = dev.sparse.from_dense(dev.upload(dense))
    assert_same(a.data, dense.ravel())
    assert_same(a.to_dense(dev.zeros(shape, "float32", order)), dense)
    found = dev.sparse.sddmm(a, dev.upload(x), dev.upload(dense[:1]))
    assert_same(found.data, (x @ dense[:1]).ravel())


def test_a_very_long_inner_dimension(dev, rng):
    a, b = digits(rng, (2, LONG)) % 2, digits(rng, (LONG, 3)) % 2
    pattern = dev.sparse.upload(sp.csr_array(np.ones((2, 3), np.float32)))
    assert_same(dev.sparse.sddmm(pattern, dev.upload(a), dev.upload(b)).data, (a @ b).ravel())
