"""A NumPy reference for the epilogues, and a check of one call against it."""

import ml_dtypes
import numpy as np
from blas_support import random, wide

E4M3, E5M2 = "float8_e4m3fn", "float8_e5m2"
DTYPES = ["float16", "bfloat16", "float32", "float64"]
FORWARD = [
    "none", "bias", "relu", "relu_bias", "relu_aux", "relu_aux_bias",
    "gelu", "gelu_bias", "gelu_aux", "gelu_aux_bias",
]  # fmt: skip
EPILOGUES = [*FORWARD, "drelu", "drelu_bgrad", "dgelu", "dgelu_bgrad", "bgrad_a", "bgrad_b"]

# cuBLASLt's GELU has constants of single precision.
_LEAST_TOLERANCE = {"float32": 2e-5, "float64": 2e-9}
#: The tensor cores add fp8 products with about 14 bits.
FP8_SUM_TOLERANCE = 2e-3


def gelu(x):
    return x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2


def gelu_slope(x):
    """By a complex step, so that it shares no formula with the code."""
    return gelu(x + 1e-30j).imag / 1e-30


def assert_near(buffer, expected, least=0.0):
    """Tight enough to fail if float32 is computed in TF32, or GELU with erf."""
    assert buffer.shape == np.shape(expected)
    eps = float(ml_dtypes.finfo(buffer.dtype).eps)
    tolerance = max(eps, least, _LEAST_TOLERANCE.get(buffer.dtype.name, 0))
    scale = np.abs(np.nan_to_num(expected)).max(initial=1)
    np.testing.assert_allclose(wide(buffer.numpy()), expected, rtol=0, atol=tolerance * scale)


def side_operands(dev, rng, epilogue, shape, dtype):
    """What the epilogue takes besides a and b, for a result of this shape."""
    if epilogue.endswith("bias"):
        return {"bias": dev.upload(random(rng, shape[-1], dtype))}
    if epilogue.startswith("drelu"):
        return {"aux": dev.upload(np.packbits(rng.random(shape) < 0.5, -1, "little"))}
    return {"aux": dev.upload(random(rng, shape, dtype))} if epilogue.startswith("dgelu") else {}


def host(value):
    return wide(value.numpy() if hasattr(value, "numpy") else value)


def check(dev, a, b, epilogue="none", call=None, **keywords):
    """Call `matmul`, and hold everything that it gives to the reference. Returns the result."""
    scales = {key: host(keywords.get("scales", {}).get(key, 1)) for key in "abcd"}
    alpha, beta = (host(keywords.get(name, 1)) for name in ("alpha", "beta"))
    c, bias = (host(keywords.get(name, 0)) for name in ("c", "bias"))
    left, right = host(a), host(b)
    before = alpha * scales["a"] * scales["b"] * (left @ right) + beta * scales["c"] * c + bias
    after = before
    if epilogue.startswith("drelu"):
        after = before * np.unpackbits(keywords["aux"].numpy(), -1, before.shape[-1], "little")
    elif epilogue.startswith("dgelu"):
        after = before * gelu_slope(host(keywords["aux"]))
    elif epilogue.startswith(("relu", "gelu")):
        after = gelu(before) if epilogue[0] == "g" else np.maximum(before, 0)

    found = (call or dev.blaslt.matmul)(a, b, epilogue=epilogue, **keywords)
    assert isinstance(found, tuple) == ("aux" in epilogue or "bgrad" in epilogue)
    result, extra = found if isinstance(found, tuple) else (found, None)
    least = FP8_SUM_TOLERANCE if a.itemsize == b.itemsize == 1 else 0
    if max(a.itemsize, b.itemsize) < 8:
        least = max(least, _LEAST_TOLERANCE["float32"])
    largest = float(ml_dtypes.finfo(result.dtype).max)
    assert_near(result, np.clip(after * scales["d"], -largest, largest), least)
    if "amax" in keywords:
        assert_near(keywords["amax"].reshape(()), np.abs(after).max(initial=0), least)
    if epilogue.startswith("relu_aux"):
        assert extra.shape == (*before.shape[:-1], -(-before.shape[-1] // 8))
        bits = np.unpackbits(extra.numpy(), -1, before.shape[-1], "little")
        clear = np.abs(before) > 0.01 * np.abs(before).max(initial=0)
        np.testing.assert_array_equal(bits[clear], before[clear] > 0)
    elif "aux" in epilogue:
        assert_near(extra, before, least)
    elif extra is not None:
        sums = {"bgrad_a": lambda: left.sum(-1), "bgrad_b": lambda: right.sum(-2)}
        expected = sums.get(epilogue, lambda: after.sum(-2))()
        # Some kernels add up the result after it has been rounded.
        rounding = 2 * float(ml_dtypes.finfo(extra.dtype).eps)
        shape = (*before.shape[:-2], expected.shape[-1])
        assert_near(extra, np.broadcast_to(expected, shape), max(least, rounding))
    return result
