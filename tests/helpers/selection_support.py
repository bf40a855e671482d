"""What the tests of sorting, counting and advanced indexing share."""

import numpy as np
import pytest
from tensor_support import BFLOAT16, DTYPES, edges, random


def each_dtype(*quick, among=DTYPES):
    """All but the `quick` ones are slow, since each is compiled."""
    slow = pytest.mark.slow
    cases = [pytest.param(d, id=d.name, marks=[] if d.name in quick else slow) for d in among]
    return pytest.mark.parametrize("dtype", cases)


def awkward(rng, shape, dtype):
    """Random values with many ties, the extremes, zeros of both signs and several NaNs."""
    dtype = np.dtype(dtype)
    if dtype.kind == "c":
        parts = awkward(rng, (*shape, 2), f"f{dtype.itemsize // 2}")
        return parts.view(dtype)[..., 0]
    special = edges(dtype)
    if dtype.kind in "iu":
        usual = rng.integers(0, 256, (*shape, dtype.itemsize), np.uint8).view(dtype)[..., 0]
    else:
        usual = random(rng, shape, dtype)
    if dtype.kind not in "biu":
        bits = np.array([-1, -2, 2 ** (8 * dtype.itemsize - 1) - 1], f"i{dtype.itemsize}")
        special = np.concatenate([special, bits.view(dtype)])
    return np.where(rng.random(shape) < 0.5, usual, special[rng.integers(0, len(special), shape)])


def comparable(host):
    """NumPy's sorts do not know bfloat16's NaNs."""
    return host.astype(np.float32) if host.dtype == BFLOAT16 else host


def order_of(host, axis=-1, descending=False):
    """NumPy's stable `argsort`. Before 2.5 it has no `descending`."""
    keys = comparable(host)
    if descending:
        keys = ~keys if keys.dtype.kind in "biu" else -keys
    return np.argsort(keys, axis, kind="stable")


def assert_identical(buffer, expected):
    """Bit for bit."""
    expected, found = np.asarray(expected), buffer.numpy()
    assert (found.shape, found.dtype) == (expected.shape, expected.dtype)
    assert found.tobytes() == expected.tobytes(), f"{found}\nis not\n{expected}"
