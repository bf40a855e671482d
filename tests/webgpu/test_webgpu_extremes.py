"""Values at which a plain shader would be silently wrong."""

import numpy as np
import pytest
from portable_support import webgpu  # noqa: F401

import cuda_accel as ca


@pytest.mark.parametrize("dtype", ["float32", "complex64"])
@pytest.mark.parametrize("pairs", [3, 1500])
def test_a_product_neither_overflows_nor_vanishes_on_the_way(webgpu, rng, dtype, pairs):  # noqa: F811
    large = 10 ** rng.uniform(20, 37, (3, pairs)) * rng.choice([-1, 1], (3, pairs))
    if dtype == "complex64":
        large = large * np.exp(6j * rng.random((3, pairs)))
    host = np.stack([large, 1 / large], axis=-1).reshape(3, -1).astype(dtype)
    host[1, 0] = 0
    host[2, -1] *= 1e10
    expected = host.astype(complex).prod(axis=1)
    for x, axis in ((webgpu.upload(host), 1), (webgpu.upload(host.T.copy()), 0)):
        np.testing.assert_allclose(x.prod(axis).numpy(), expected, rtol=1e-4)


@pytest.mark.parametrize(
    "factors",
    [
        [0] + [1e10] * 3000,
        [-0.0] + [1e10] * 300,
        [-1e10] + [1e10] * 3000,
        [1e-10] * 3000,
        [np.inf, -2, 1e-30, 1e-30],
        [0, np.inf],
        [2, np.nan, 0],
        [2.0**-140],
        [2.0**-140, 2.0**100],
        [2.0**-100, 2.0**-40],
    ],
    ids=lambda factors: str(factors[:3]),
)
def test_a_product_at_the_ends_of_the_range(webgpu, factors):  # noqa: F811
    host = np.float32(factors)
    found = webgpu.upload(host).prod().numpy()
    with np.errstate(all="ignore"):
        np.testing.assert_equal(found[()], host.prod())


@pytest.mark.parametrize("dtype", ["int8", "int32"])
@pytest.mark.parametrize("shape", [(), (7, 300)])
def test_a_negative_power_of_an_integer_is_refused(webgpu, rng, dtype, shape):  # noqa: F811
    a, b = (np.asarray(rng.integers(0, 4, shape), dtype) for _ in range(2))
    x, y = webgpu.upload(a), webgpu.upload(b)
    np.testing.assert_array_equal((x**y).numpy(), a**b)
    y[(-1,) * len(shape)] = -3
    for power in (np.power, ca.fuse(lambda x, y: (x ** (y * 1)).sum())):
        with pytest.raises(ValueError, match="negative integer power, -3"):
            power(x, y).numpy()
    assert (x[None][:0] ** y).numpy().size == 0
    np.testing.assert_array_equal((x * x).numpy(), a * a)
