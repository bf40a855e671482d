"""A `c` that is more precise than the result is not rounded before it is added."""

import ml_dtypes
import numpy as np
import pytest


@pytest.mark.parametrize("size", [1e-9, 1e9])
@pytest.mark.parametrize("c_dtype", ["float32", "float64", ml_dtypes.bfloat16])
def test_beta_brings_it_into_the_results_range(dev, rng, c_dtype, size):
    a, b = rng.random((5, 7)).astype("f2"), rng.random((7, 3)).astype("f2")
    c = (size * (1 + rng.random((5, 3)))).astype(c_dtype)
    found = dev.blaslt.matmul(dev.upload(a), dev.upload(b), c=dev.upload(c), beta=1 / size)
    assert found.dtype == np.float16
    expected = a.astype(float) @ b + c.astype(float) / size
    np.testing.assert_allclose(found.numpy(), expected, rtol=2e-3)


@pytest.mark.parametrize(
    ("dtype", "result", "c_dtype"),
    [
        ("float16", None, "float32"),
        (ml_dtypes.bfloat16, None, "float32"),
        (ml_dtypes.float8_e4m3fn, None, "float32"),
        (ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e4m3fn, "float32"),
        ("float64", "float32", "float64"),
    ],
)
def test_a_residual_keeps_its_digits(dev, rng, dtype, result, c_dtype):
    a, b = rng.integers(4, 8, (2, 5, 16)), rng.integers(4, 8, (16, 3))
    residual = rng.integers(1, 8, (2, 5, 3)) / (32 if c_dtype == "float32" else 2**30)
    x, y = (dev.upload(each.astype(dtype)) for each in (a, b))
    c = dev.upload(a @ b + residual, c_dtype)
    found = dev.blaslt.matmul(x, y, c=c, alpha=-1, dtype=result)
    np.testing.assert_array_equal(found.numpy().astype(float), residual)
