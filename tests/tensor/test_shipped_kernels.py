"""The kernels that ship as PTX, through the buffer methods that launch them."""

import hashlib

import ml_dtypes
import numpy as np
import pytest

from cuda_accel.compiler import read_image
from cuda_accel.raw.resources import kernel_file

SMALL_FLOATS = [np.float16, ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn, ml_dtypes.float8_e5m2]
NAMES = (
    "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float32 float64 complex64 complex128"
)
DTYPES = [np.dtype(item) for item in (*NAMES.split(), *SMALL_FLOATS)]
UNITS = ["uint8", "int16", "float32", "int64", "complex128"]
VIEWS = [
    np.s_[:, :, ::2],
    np.s_[::-1, 1:4, ::-3],
    np.s_[1, :, 2],
    np.s_[:, 3:4, 1:],
]

pytestmark = pytest.mark.filterwarnings(
    "ignore::numpy.exceptions.ComplexWarning", "ignore:.*encountered in cast:RuntimeWarning"
)

# Before 0.7, ml_dtypes converts by way of float32, so it is no reference for wider values.
ROUNDS_TWICE = tuple(map(int, ml_dtypes.__version__.split(".")[:2])) < (0, 7)


def test_the_ptx_matches_its_source_and_suits_every_driver():
    image = read_image(kernel_file("generated/layout.ptx"))
    source = kernel_file("layout.cu").read_text(encoding="utf-8")
    assert hashlib.sha256(source.encode()).hexdigest() in image.ptx, "run kernels/generate.py"
    assert image.ptx_version == (8, 0)
    movers = {f"{verb}_{size}" for verb in ("copy", "fill") for size in (1, 2, 4, 8, 16)}
    assert image.kernels.keys() == movers | {"convert"}


def samples(dtype):
    """Every kind of value, and those just beside a tie in each narrower format."""
    rng = np.random.default_rng(0)
    if dtype.kind == "b":
        return np.array([True, False, True])
    if dtype.itemsize == 1:
        return np.arange(256, dtype=np.uint8).view(dtype)
    noise = rng.integers(0, 256, 100 * dtype.itemsize, np.uint8).view(dtype)
    if dtype.kind in "iu":
        ties = [(1 << top) + (1 << top - bits) for top in (30, 62) for bits in (8, 24)]
        ties += [(1 << 63) + (1 << 39), (1 << 62) + (1 << 9), 17, 19, 464, 2049, 61440, 65520]
        near = [sign * (tie + step) for tie in ties for step in (-1, 0, 1) for sign in (1, -1)]
        edges = np.array([n % 2**64 for n in (0, 1, -1, 2**63, *near)], np.uint64)
        return np.concatenate([noise, edges.astype(dtype)])
    ties = [1 + odd * 2.0**-bits for bits in (3, 4, 8, 11, 24) for odd in (1, 3)]
    ties += [2.0**-10, 2.0**-17, 2.0**-25, 2.0**-134, 2.0**-150, 464, 61440, 65520]
    near = np.outer(ties, [1 - 2.0**-40, 1, 1 + 2.0**-40]).ravel()
    edges = [0, 0.5, 1.5, 127, 255.9, 2.0**31, 2.0**63, 1.5 * 2.0**63, np.inf, np.nan, *near]
    real = np.concatenate([edges, np.negative(edges), rng.normal(0, 50, 50)])
    values = np.concatenate([noise, real.astype(dtype)])
    return np.append(values, [2j, 1 - 3j]).astype(dtype) if dtype.kind == "c" else values


def where_defined(values, target):
    """C leaves a float that does not fit its integer undefined."""
    if values.dtype.kind in "biu" or target.kind not in "iu":
        return values
    real, limits = values.astype(np.complex128).real, np.iinfo(target)
    return values[(real >= limits.min) & (real < float(limits.max + 1))]


def assert_identical(actual, expected):
    assert actual.dtype == expected.dtype
    if expected.dtype.kind in "biu":
        np.testing.assert_array_equal(actual, expected)
        return
    actual, expected = (x.astype(np.complex128).view(np.float64) for x in (actual, expected))
    np.testing.assert_array_equal(actual, expected)
    numbers = ~np.isnan(expected)
    np.testing.assert_array_equal(np.signbit(actual[numbers]), np.signbit(expected[numbers]))


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_astype_is_numpys(dev, source):
    for target in DTYPES:
        values = where_defined(samples(source), target)
        if ROUNDS_TWICE and np.dtype(target).type.__module__ == "ml_dtypes":
            with np.errstate(all="ignore"):
                values = values[values.astype(np.complex64) == values.astype(np.clongdouble)]
        assert_identical(dev.upload(values).astype(target).numpy(), values.astype(target))


@pytest.mark.parametrize("target", ["uint8", "uint16", "uint32", "uint64"])
def test_negative_floats_wrap_to_unsigned(dev, target):
    values = np.array([-0.9, -1, -2.5, -100], np.float32)
    expected = values.astype(np.int64).astype(target)
    assert_identical(dev.upload(values).astype(target).numpy(), expected)


@pytest.mark.parametrize("dtype", UNITS)
def test_strided_copy_fill_and_astype(dev, dtype):
    host = np.random.default_rng(1).integers(0, 100, (3, 5, 7)).astype(dtype)
    value = 3 - 2j if dtype == "complex128" else 101
    for view in VIEWS:
        buffer, expected = dev.upload(host), host.copy()
        assert_identical(buffer[view].copy().numpy().ravel(), host[view].ravel())
        assert_identical(buffer[view].astype("f8").numpy().ravel(), host[view].astype("f8").ravel())
        buffer[view].fill(value)
        expected[view] = value
        assert_identical(buffer.numpy(), expected)
