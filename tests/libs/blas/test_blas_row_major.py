"""A C-order matrix, handed to a column-major routine, is refused rather than scrambled."""

import numpy as np
import pytest
from blas_support import assert_close, random

M, N, K = 3, 5, 4


@pytest.mark.parametrize(
    ("name", "call"),
    [
        ("a", lambda blas, c, f: blas.gemm(c(M, K), f(K, N), f(M, N), M, N, K)),
        ("b", lambda blas, c, f: blas.gemm(f(M, K), c(N, K), f(M, N), M, N, K, trans_b="T")),
        ("c", lambda blas, c, f: blas.gemm_f64(f(M, K), f(K, N), c(M, N), M, N, K)),
        ("a", lambda blas, c, f: blas.gemv(c(M, N), f(N), f(M), M, N)),
        ("a", lambda blas, c, f: blas.ger(f(M), f(N), c(M, N), M, N)),
        ("b", lambda blas, c, f: blas.trsm(f(M, M), c(M, N), M, N)),
        ("a", lambda blas, c, f: blas.syrk(c(N, K), f(N, N), N, K)),
        (
            "a",
            lambda blas, c, f: blas.gemm_strided_batched(
                c(2, M, K), f(K, N), f(M, N, 2), M, N, K, M * K, 0, M * N, 2
            ),
        ),
    ],
)
def test_it_is_refused(dev, name, call):
    def maker(order):
        return lambda *shape: dev.full(shape, 1, np.float64, order)

    with pytest.raises(ValueError, match=f"{name} is . by . in C order.*pass ld{name}="):
        call(dev.blas, maker("C"), maker("F"))


def test_the_transposed_view_of_it_and_an_explicit_ld_are_taken(dev, rng):
    a, b = random(rng, (M, K), "float32"), random(rng, (K, N), "float32")
    x, y, z = dev.upload(a), dev.upload(b), dev.empty((M, N), "float32")
    dev.blas.gemm(y, x, z, N, M, K)
    assert_close(z, a @ b)
    dev.blas.gemm(x, y, z, M, N, K, trans_a="T", trans_b="T", ldc=M)
    assert_close(z.reshape(N, M).T, a @ b)
