"""Levels 2 and 3 against NumPy and SciPy."""

import itertools

import numpy as np
import pytest
import scipy.linalg
from blas_support import (
    CLASSIC,
    COMPLEX,
    EXTENDED,
    assert_close,
    number,
    op,
    padded,
    random,
    wide,
)

M, N, K = 3, 5, 4


def fortran(dev, matrix):
    return dev.upload(np.asfortranarray(matrix))


@pytest.mark.parametrize("dtype", EXTENDED)
def test_gemm(dev, rng, dtype):
    alpha, beta = number(dtype), number(dtype, -1.5, 0.25)
    for trans_a, trans_b in itertools.product("NTC", repeat=2):
        a, b, c = (random(rng, shape, dtype) for shape in ((M, K), (K, N), (M, N)))
        stored = [padded(op(trans_a, a), 1), padded(op(trans_b, b), 2), padded(c, 3)]
        buffers = [dev.upload(matrix) for matrix in stored]
        dev.blas.gemm(*buffers, M, N, K, alpha, beta, trans_a, trans_b, *map(len, stored))
        assert_close(buffers[2], padded(alpha * wide(a) @ wide(b) + beta * wide(c), 3))


def test_gemm_is_column_major_over_memory_whatever_the_shape(dev, rng):
    a, b = random(rng, (M, K), "float32"), random(rng, (K, N), "float32")
    c = dev.empty(M * N, "float32")
    dev.blas.gemm(dev.upload(a.ravel("F")), dev.upload(b.T.copy()), c, M, N, K)
    assert_close(c, (wide(a) @ b).ravel("F"))
    dev.sgemm(dev.upload(b), dev.upload(a), c, N, M, K)
    assert_close(c, (wide(a) @ b).ravel())


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "complex128"])
@pytest.mark.parametrize("beta", [0, 0.5])
def test_scalars_on_the_host_and_the_device_in_any_mix(dev, rng, dtype, beta):
    a, b, c = (random(rng, shape, dtype) for shape in ((M, K), (K, N), (M, N)))
    alpha = number(dtype)
    for scalars in itertools.product((alpha, dev.upload(alpha)), (beta, dev.upload(beta))):
        out = fortran(dev, c if beta else np.full_like(c, np.nan))
        dev.blas.gemm(fortran(dev, a), fortran(dev, b), out, M, N, K, *scalars)
        assert_close(out, alpha * wide(a) @ wide(b) + beta * wide(c))


@pytest.mark.parametrize("dtype", CLASSIC)
def test_a_zero_beta_does_not_read_the_output(dev, rng, dtype):
    a, x = random(rng, (M, K), dtype), random(rng, K, dtype)
    matrix = fortran(dev, a)
    for zero in (0, dev.zeros((), dtype)):
        y, c, d = (dev.full(shape, np.nan, dtype, "F") for shape in (M, (M, M), (M, K)))
        dev.blas.gemv(matrix, dev.upload(x), y, M, K, beta=zero)
        dev.blas.syrk(matrix, c, M, K, beta=zero)
        dev.blas.geam(matrix, d, d, M, K, beta=zero)
        assert_close(y, wide(a) @ x)
        assert_close(c, np.where(np.tri(M), wide(a) @ a.T, np.nan))
        assert_close(d, a)


@pytest.mark.parametrize("dtype", ["float16", "float32", "complex128"])
def test_an_empty_sum_leaves_beta_times_the_output(dev, dtype):
    empty = dev.empty(0, dtype)
    for beta, old in ((0.5, 4), (dev.upload(0.5), 4), (0, np.nan)):
        c, new = dev.full(12, old, dtype), 0 if np.isnan(old) else 2
        dev.blas.gemm(empty, empty, c[:6], 2, 3, 0, beta=beta)
        dev.blas.gemm_strided_batched(empty, empty, c[6:], 1, 3, 0, 0, 0, 3, 2, beta=beta)
        assert c.numpy().tolist() == [new] * 12
        if dtype != "float16":
            c.fill(old)
            dev.blas.gemv(empty, empty, c[10:0:-2], 5, 0, beta=beta)
            dev.blas.syrk(empty, c[:1], 1, 0, beta=beta)
            assert_close(c, [new, old] * 6)
    dev.blas.gemm(empty, c, empty, 0, 3, 4)


def test_blocks_of_one_matrix(dev, rng):
    host = np.asfortranarray(random(rng, (7, 9), "float64"))
    a = dev.upload(host)
    dev.blas.gemm(a[2:, :2], a[:2, 2:], a[2:, 2:], 5, 7, 2, alpha=-1, beta=1)
    assert dev.stats().cached_bytes == 0
    host[2:, 2:] -= host[2:, :2] @ host[:2, 2:]
    assert_close(a, host)


def test_an_input_that_overlaps_the_output_is_read_first(dev, rng):
    host = random(rng, (200, 200), "float64")
    a = fortran(dev, host)
    dev.blas.gemm(a, a, a, 200, 200, 200, beta=1)
    host = host @ host + host
    dev.blas.geam(a, a, a, 200, 200, beta=-2, trans_b="T")
    assert_close(a, host - 2 * host.T)


@pytest.mark.parametrize("dtype", EXTENDED)
def test_gemm_strided_batched(dev, rng, dtype):
    a, b, c = (random(rng, shape, dtype) for shape in ((6, M, K), (K, N), (6, N + 1, M)))
    out, expected, alpha = dev.upload(c), wide(c), number(dtype)
    dev.blas.gemm_strided_batched(
        dev.upload(a), fortran(dev, b), out, M, N, K, M * K, 0, (N + 1) * M, 6, alpha, 2, "T"
    )
    expected[:, :N] = op("T", alpha * wide(a) @ wide(b)) + 2 * expected[:, :N]
    assert_close(out, expected)


@pytest.mark.parametrize("dtype", CLASSIC)
@pytest.mark.parametrize("trans", "NTC")
def test_gemv(dev, rng, dtype, trans):
    a = random(rng, (M, N), dtype)
    rows, columns = op(trans, a).shape
    x, y = random(rng, 2 * columns, dtype), random(rng, rows, dtype)
    out, alpha = dev.upload(y), number(dtype)
    dev.blas.gemv(dev.upload(padded(a)), dev.upload(x), out, M, N, alpha, 2, trans, M + 2, 2, -1)
    assert_close(out, (alpha * op(trans, wide(a)) @ x[::2])[::-1] + 2 * y)


@pytest.mark.parametrize("dtype", CLASSIC)
def test_ger(dev, rng, dtype):
    a, x, y = (random(rng, shape, dtype) for shape in ((M, N), M, 2 * N))
    for routine, row in ((dev.blas.ger, y[::2]), (dev.blas.gerc, y[::2].conj())):
        out = dev.upload(padded(a))
        routine(dev.upload(x)[::-1], dev.upload(y), out, M, N, number(dtype), M + 2, incy=2)
        assert_close(out, padded(a + number(dtype) * np.outer(wide(x[::-1]), row)))


@pytest.mark.parametrize("dtype", CLASSIC)
def test_geam(dev, rng, dtype):
    a, b = random(rng, (M, N), dtype), random(rng, (M, N), dtype)
    for trans_a, trans_b in itertools.product("NTC", repeat=2):
        left, right = fortran(dev, op(trans_a, a)), fortran(dev, op(trans_b, b))
        out = dev.full((M + 2, N), np.nan, dtype, "F")
        dev.blas.geam(left, right, out, M, N, number(dtype), -2, trans_a, trans_b, ldc=M + 2)
        assert_close(out, padded(number(dtype) * wide(a) - 2 * b))


@pytest.mark.parametrize("dtype", CLASSIC)
@pytest.mark.parametrize(("routine", "flip"), [("syrk", "T"), ("herk", "C")])
def test_syrk_and_herk_write_one_triangle(dev, rng, dtype, routine, flip):
    a, c = random(rng, (N, K), dtype), random(rng, (N, N), dtype)
    np.fill_diagonal(c, c.diagonal().real)
    alpha = number(dtype) if routine == "syrk" else 0.75
    for uplo, trans in itertools.product("LU", ("N", flip)):
        out = fortran(dev, c)
        getattr(dev.blas, routine)(fortran(dev, op(trans, a)), out, N, K, alpha, 2, uplo, trans)
        triangle = np.tri(N) if uplo == "L" else np.tri(N).T
        assert_close(out, np.where(triangle, alpha * wide(a) @ op(flip, a) + 2 * c, c))


@pytest.mark.parametrize("dtype", CLASSIC)
def test_trsm(dev, rng, dtype):
    b, alpha = random(rng, (M, N), dtype), number(dtype)
    for side, uplo, trans, diag in itertools.product("LR", "LU", "NTC", "NU"):
        order = M if side == "L" else N
        a = random(rng, (order, order), dtype) / 4 + 2 * np.eye(order, dtype=dtype)
        out = dev.upload(padded(b))
        dev.blas.trsm(fortran(dev, a), out, M, N, alpha, side, uplo, trans, diag, ldb=M + 2)
        inverse = scipy.linalg.solve_triangular(
            wide(a), np.eye(order), trans, lower=uplo == "L", unit_diagonal=diag == "U"
        )
        assert_close(out, padded(alpha * (inverse @ b if side == "L" else b @ inverse)))


def test_bad_arguments(dev):
    blas = dev.blas
    a, b, c, z = (dev.zeros(n, "float32") for n in (M * K, K * N, M * N, 100))
    window, wave = z.reshape(10, 10).T[:4, :4], dev.zeros(50, COMPLEX[0])
    for call, kind, message in [
        (lambda: blas.gemm(a, b, c, M, N, K + 1), ValueError, "a has 12 elements, but it takes 15"),
        (lambda: blas.gemm(a, b, c, M, N, K, ldc=4), ValueError, "takes 19 .* with ldc=4"),
        (lambda: blas.gemm(a, b, c, M, N, K, lda=2), ValueError, "lda must be at least 3"),
        (lambda: blas.gemm(a, b, c, M, N, K, trans_a="T", lda=3), ValueError, "at least 4"),
        (lambda: blas.gemm(a, b, c, 2**32 + M, N, K), ValueError, "c has 15 elements"),
        (lambda: blas.gemm(a, b, c, M, N, K, ldb=2**32 + K), ValueError, "b has 20 elements"),
        (lambda: blas.gemm(a, b, c, M, -1, K), ValueError, "n must be at least 0"),
        (lambda: blas.gemm(a, b, c, M, N, K, trans_b=True), ValueError, "trans_b must be one of"),
        (lambda: blas.gemm(a, b, dev.zeros(15), M, N, K), TypeError, "c is float64"),
        (lambda: blas.gemm(z[::2], b, c, M, N, K), ValueError, "contiguous or a block"),
        (lambda: blas.gemm(a, b, window, M, N, K), ValueError, "4 by 4 with ldc=10"),
        (lambda: blas.gemm(window, b, c, M, N, K, lda=3), ValueError, "4 by 4 with lda=10"),
        (lambda: blas.gemm_strided_batched(a, b, z, M, N, K, 0, 1, 15, 2), ValueError, "takes 21"),
        (lambda: blas.gemm_strided_batched(a, b, z, M, N, K, 0, 0, 14, 2), ValueError, "stride_c"),
        (lambda: blas.gemm_strided_batched(a, b, z, M, N, K, -1, 0, 15, 2), ValueError, "stride_a"),
        (lambda: blas.gemv(a, z[:3], c, M, K), ValueError, "x has 3 elements"),
        (lambda: blas.trsm(a, c, M, N, side="R"), ValueError, "a has 12 elements"),
        (lambda: blas.syrk(wave, wave, 2, 2, trans="C"), ValueError, "one of 'N', 'T', not 'C'"),
        (lambda: blas.herk(wave, wave, 2, 2, alpha=1j), TypeError, "must convert to float32"),
    ]:
        with pytest.raises(kind, match=message):
            call()
