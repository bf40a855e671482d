"""Random operands in every kind of layout, for the tests of structure and contraction."""

import numpy as np
from hypothesis import strategies as st

seeds = st.integers(0, 2**32 - 1)


def values(rng, shape, dtype):
    """Small whole numbers, whose sums and products are exact in any order."""
    dtype = np.dtype(dtype)
    if dtype.kind == "V" and dtype.type is np.void:
        return rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    real, imaginary = rng.integers(0 if dtype.kind in "bu" else -3, 4, (2, *shape))
    return np.asarray(real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def scattered(dev, rng, host, backwards=True):
    """A buffer equal to `host`, with its axes in any order in memory, and perhaps with gaps."""
    order = rng.permutation(host.ndim)
    steps = rng.choice([1, 1, 1, 1, 2, -1 if backwards else 1], host.ndim).tolist()
    margins = rng.choice([0, 0, 1], host.ndim).tolist()
    permuted = host.transpose(order)
    axes = list(zip(permuted.shape, steps, margins, strict=True))
    whole = np.zeros([n * abs(step) + margin for n, step, margin in axes], host.dtype)
    inside = (..., *(slice(margin, None) for margin in margins))
    stepped = (..., *(slice(None, None, step) for step in steps))
    whole[inside][stepped] = permuted
    return dev.upload(whole)[inside][stepped].transpose(np.argsort(order).tolist())


def operand(dev, rng, shape, dtype):
    host = values(rng, shape, dtype)
    return host, scattered(dev, rng, host)


def maybe_out(dev, rng, expected):
    return operand(dev, rng, expected.shape, expected.dtype)[1] if rng.random() < 0.5 else None


def assert_equal(buffer, expected):
    expected = np.asarray(expected)
    assert (buffer.shape, buffer.dtype) == (expected.shape, expected.dtype)
    found = buffer.numpy()
    assert np.array_equal(found, expected), f"{found}\nis not\n{expected}"


def check(dev, rng, expected, function, *args, **options):
    """Calls it, as often as not with an `out` of any layout."""
    out = maybe_out(dev, rng, np.asarray(expected))
    result = function(*args, **options, out=out)
    assert out is None or result is out
    assert_equal(result, expected)
