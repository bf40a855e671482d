"""What the tests of elementwise functions, reductions and fusion share."""

import ml_dtypes
import numpy as np
from hypothesis import strategies as st

BFLOAT16 = np.dtype(ml_dtypes.bfloat16)
INTEGERS = [np.dtype(f"{kind}{size}") for kind in "iu" for size in (1, 2, 4, 8)]
FLOATS = [np.dtype("f2"), BFLOAT16, np.dtype("f4"), np.dtype("f8")]
COMPLEX = [np.dtype("c8"), np.dtype("c16")]
DTYPES = [np.dtype(bool), *INTEGERS, *FLOATS, *COMPLEX]


def random(rng, shape, dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    if dtype.kind in "iu":
        return np.asarray(rng.integers(0 if dtype.kind == "u" else -100, 100, shape), dtype)
    values = rng.standard_normal(shape)
    if dtype.kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return np.asarray(values).astype(dtype)


def edges(dtype):
    """The values at which functions go wrong."""
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        values = [info.min, info.min + 1, -7, -2, -1, 0, 1, 2, 3, 7, 8, 31, 64, info.max]
        return np.array([value for value in values if value >= info.min], dtype)
    info = ml_dtypes.finfo(dtype)
    huge = 0.6 * float(info.max)
    sizes = [0, float(info.smallest_subnormal), 0.3, 0.5, 1, 2, 2.5, 3, 70, huge, np.inf]
    return np.array([*sizes, *(-float(size) for size in sizes), np.nan]).astype(dtype)


def assert_same(buffer, expected, ulps=0, atol=0, note=""):
    """Dtype, shape and values, with NaNs in the same places."""
    found, expected = buffer.numpy(), np.asarray(expected)
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), note
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(found, expected, note)
        return
    info = ml_dtypes.finfo(expected.dtype)
    wide = complex if expected.dtype.kind == "c" else float
    with np.errstate(all="ignore"):
        np.testing.assert_allclose(
            found.astype(wide),
            expected.astype(wide),
            rtol=ulps * float(info.eps),
            atol=atol + ulps * float(info.smallest_subnormal),
            err_msg=note,
        )


@st.composite
def views(draw, shape):
    """A base's shape, and a function that takes a view of `shape` from an array or a buffer."""
    order = draw(st.permutations(range(len(shape))))
    steps = [draw(st.sampled_from([1, 1, 1, 2, -1])) for _ in shape]
    starts = [draw(st.sampled_from([0, 0, 1, 4])) for _ in shape]
    lengths = [shape[axis] for axis in order]
    base = tuple(s + n * abs(step) for n, step, s in zip(lengths, steps, starts, strict=True))

    def view(array):
        array = array[(*(slice(start, None) for start in starts), ...)]
        array = array[(*(slice(None, None, step) for step in steps), ...)]
        return array.transpose([order.index(axis) for axis in range(len(shape))])

    return base, view


def placed(dev, rng, data, shape, dtype):
    """The same random view on the host and on the device."""
    base, view = data.draw(views(shape))
    host = random(rng, base, dtype)
    return view(host), view(dev.upload(host))
