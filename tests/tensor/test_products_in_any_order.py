"""A product's factors are grouped as the kernel likes, which must not decide the result."""

import numpy as np
import pytest
from support import needs_nvrtc
from tensor_support import assert_same

import cuda_accel as ca

pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("ignore::RuntimeWarning")]

# NumPy, going from left to right, stays in range on each, or ends at the true limit.
FACTORS = {
    "zero first": [0] + [1e10] * 3000,
    "infinity first": [np.inf] + [1e-10] * 3000,
    "alternating": [1e30, -1e-30] * 1501,
    "alternating runs": ([1e-30] + [1e15] * 4 + [1e-30]) * 700,
    "overflow": [1e10] * 3000,
    "underflow": [-1e-10] * 3001,
    "nan": [np.nan, 0] + [1e10] * 3000,
    "zero times infinity": [0] + [1e10] * 3000 + [np.inf],
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("case", FACTORS)
def test_real_products(dev, case, dtype):
    host = np.array(FACTORS[case], dtype)
    x, running = dev.upload(host), host.cumprod(dtype=float).astype(dtype)
    ulps = 1 if dtype == "float32" else host.size
    assert_same(x.prod(), running[-1], ulps)
    assert_same(x.cumprod(), running, ulps)


@pytest.mark.parametrize("dtype", ["float64", "complex128"])
def test_factors_from_the_whole_range(dev, rng, dtype):
    # The running product wanders over the range, and so products of other stretches leave it.
    levels = rng.integers(-480, 480, (1300, 3))
    host = np.ldexp(1.0, np.diff(levels, axis=0, prepend=0)).astype(dtype)
    host *= rng.choice([1, -1, 1j] if dtype == "complex128" else [1, -1], host.shape)
    x = dev.upload(host)
    assert_same(x.prod(0), host.prod(0))
    assert_same(x.cumprod(0), host.cumprod(0))
    assert_same(x.T.copy("C").prod(1), host.prod(0))
    assert_same(ca.fuse(lambda x: (-x).prod(0))(x), host.prod(0))


def test_a_product_that_several_blocks_share(dev):
    host = np.tile([2.0**900, 2.0**-900], 20_000)
    assert dev.upload(host).prod().item() == 1
    host[0], host[1:] = 0, 1e300
    assert dev.upload(host).prod().item() == 0


def test_only_the_result_is_rounded_to_the_range(dev):
    tiny = np.finfo(float).smallest_subnormal
    assert dev.upload([tiny, tiny, 2.0**1000, 2.0**1000, 3 * 2.0**148]).prod().item() == 3
    assert dev.upload([2.0**-600, 2.0**-600, 2.0**126]).prod().item() == tiny
    assert dev.upload([1e300, 1e300, 0]).cumprod().numpy().tolist() == [1e300, np.inf, 0]


def test_integers_for_an_out_of_floats_do_not_wrap(dev):
    host = np.arange(1, 31)
    x = dev.upload(host)
    assert_same(x.prod(out=dev.empty(())), host.prod(out=np.empty(())), 30)
    assert_same(x.cumprod(out=dev.empty(30)), host.cumprod(out=np.empty(30)), 30)
    large = np.full(5, 2**62)
    assert_same(dev.upload(large).sum(out=dev.empty(())), large.sum(out=np.empty(())))
