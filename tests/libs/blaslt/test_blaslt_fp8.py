"""Scaled fp8 products."""

import numpy as np
import pytest
from blas_support import random, wide
from blaslt_support import (
    E4M3,
    E5M2,
    EPILOGUES,
    FP8_SUM_TOLERANCE,
    assert_near,
    check,
    gelu,
    side_operands,
)


def operands(dev, rng, a, b, m=24, n=48, k=32, batch=()):
    """Both lie along k, as fp8 kernels need."""
    weights = dev.upload(random(rng, (*batch, n, k), b))
    return dev.upload(random(rng, (*batch, m, k), a)), weights.transpose(*range(len(batch)), -1, -2)


@pytest.mark.parametrize(
    ("a", "b", "d", "side"),
    [
        (E4M3, E4M3, "bfloat16", "bfloat16"),
        (E4M3, E5M2, "float16", "float16"),
        (E5M2, E4M3, "float32", "bfloat16"),
        (E4M3, E4M3, "float32", "float32"),
        (E4M3, E4M3, E4M3, "float16"),
        (E5M2, E4M3, E4M3, "bfloat16"),
        (E5M2, E4M3, E5M2, "bfloat16"),
        (E4M3, E4M3, E5M2, "bfloat16"),
        (E5M2, E5M2, "bfloat16", "bfloat16"),
    ],
)
def test_every_epilogue_with_every_scale(dev, rng, a, b, d, side):
    left, right = operands(dev, rng, a, b, m=9)
    c = dev.upload(random(rng, (9, 48), side))
    numbers = dict(zip("abcd", (0.5, 0.375, 3, 4), strict=True))
    scales = {key: dev.upload(np.float32(number)) for key, number in numbers.items()}
    keywords = {"amax": dev.full((), 1e9, "float32")}
    if d not in (E4M3, E5M2):
        del scales["d"], keywords["amax"]
    for epilogue in EPILOGUES:
        sides = side_operands(dev, rng, epilogue, c.shape, side)
        result = check(dev, left, right, epilogue, c=c, scales=scales, dtype=d, **keywords, **sides)
        assert result.dtype == d


@pytest.mark.parametrize("dtype", [None, "float32", E4M3])
@pytest.mark.parametrize("sizes", [(1, 1, 1), (5, 13, 32), (1, 16, 21), (3, 20, 16), (4, 6, 0)])
def test_any_size_order_and_alignment(dev, rng, sizes, dtype):
    m, n, k = sizes
    for batch in ((), (2,)):
        keywords = side_operands(dev, rng, "bias", (n,), "bfloat16") | {"dtype": dtype}
        check(dev, *operands(dev, rng, E4M3, E4M3, m, n, k, batch), "relu_aux_bias", **keywords)
        a = dev.upload(random(rng, (*batch, m, k + 1), E5M2))[..., 1:]
        b = dev.upload(random(rng, (*batch, k, n), E4M3))
        assert check(dev, a, b, "gelu_aux_bias", **keywords).dtype == (dtype or "bfloat16")


@pytest.mark.parametrize("dtype", ["float16", "float32", E4M3])
def test_scales_and_amax_from_anywhere(dev, rng, dtype):
    a, b = operands(dev, rng, E4M3, E4M3)
    table = dev.upload(np.float32([9, 0.5, 0.25, 2, 7]))
    check(
        dev,
        a,
        b,
        scales={"a": table[1], "b": table[2], "d": table[3]},
        dtype=dtype,
        amax=table[4, ...],
    )
    check(dev, a, b, scales={"a": 0.5, "b": dev.upload(0.25), "d": 3}, dtype=dtype, amax=table[1:2])
    check(dev, a, b, alpha=table[2], scales={"a": 2}, dtype=dtype, amax=dev.empty(1, "float64"))
    assert table[0].item() == 9


@pytest.mark.parametrize("n", [16, 13])
@pytest.mark.parametrize(("dtype", "largest"), [(E4M3, 448), (E5M2, 57344)])
def test_an_fp8_result_saturates_and_amax_tells(dev, rng, dtype, largest, n):
    amax = dev.empty((), "float32")
    result = check(dev, *operands(dev, rng, dtype, E4M3, n=n), alpha=1e5, dtype=dtype, amax=amax)
    values = wide(result.numpy())
    assert (values.min(), values.max()) == (-largest, largest)
    assert amax.item() > largest


@pytest.mark.parametrize("n", [16, 1])
@pytest.mark.parametrize("dtype", [E4M3, E5M2])
def test_an_fp8_result_is_rounded_to_nearest_even(dev, dtype, n):
    codes = np.arange(256, dtype=np.uint8).view(dtype)
    values = codes[np.abs(wide(codes)) < 200]
    a, b = np.zeros((len(values), 16), dtype), np.ones((n, 16), E4M3)
    a[:, 0] = values
    result = dev.blaslt.matmul(dev.upload(a), dev.upload(b).T, alpha=1.5, dtype=dtype)
    np.testing.assert_array_equal(
        wide(result.numpy()[:, 0]), wide((1.5 * wide(values)).astype(dtype))
    )


def test_fast_accumulation(dev, rng):
    check(dev, *operands(dev, rng, E4M3, E4M3, k=256), fast_accumulate=True)


@pytest.mark.parametrize("dtype", [E4M3, "float16"])
def test_linear_with_quantised_weights(dev, rng, dtype):
    x, weight = random(rng, (2, 5, 32), dtype), random(rng, (16, 32), E4M3)
    bias = random(rng, 16, "float16")
    arguments = map(dev.upload, (x, weight, bias))
    result = dev.blaslt.linear(*arguments, "gelu", scales={"b": 0.25}, dtype="float16")
    assert_near(result, gelu(wide(x) @ wide(weight).T / 4 + wide(bias)), FP8_SUM_TOLERANCE)


def test_a_gpu_without_fp8_kernels_multiplies_halves(dev, rng, monkeypatch):
    monkeypatch.setattr(dev.blaslt, "_has_fp8", False)
    a, b = operands(dev, rng, E4M3, E4M3)
    check(dev, a, b, "gelu", scales={"a": 0.5})
    check(dev, a, b, scales={"a": dev.upload(0.5), "d": 2}, dtype=E4M3, amax=dev.empty((), "f4"))
