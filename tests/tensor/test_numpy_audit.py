"""Whatever NumPy or SciPy is given a buffer for gives their own result, or is refused."""

import copy
import operator
import re
import unittest.mock
from pathlib import Path

import numpy as np
import pytest
import scipy.special
from numpy.testing.overrides import get_overridable_numpy_array_functions
from support import needs_nvrtc
from tensor_support import assert_same, random

import cuda_accel as ca
from cuda_accel.core.buffer import overlap
from cuda_accel.routines import table

pytestmark = [needs_nvrtc, pytest.mark.filterwarnings("ignore")]


def assert_alike(found, expected, pairs, note):
    """`pairs` has each argument as a buffer and as an array."""
    if isinstance(expected, tuple | list):
        assert len(found) == len(expected), note
        for ours, theirs in zip(found, expected, strict=True):
            assert_alike(ours, theirs, pairs, note)
    elif isinstance(expected, np.ndarray | np.generic):
        assert isinstance(found, ca.GpuBuffer), note
        assert_same(found, expected, 16, 1e-6, note)
        if isinstance(expected, np.ndarray) and expected.size:
            assert found.readonly == (not expected.flags.writeable), note
            for buffer, host in pairs:
                assert overlap(found, buffer) == np.may_share_memory(expected, host), note
    else:
        assert (type(found), found) == (type(expected), expected), note


def compare(dev, call, hosts, note=""):
    buffers = [dev.upload(host) for host in hosts]
    hosts = [host.copy("K") for host in hosts]
    found, expected = call(*buffers), call(*hosts)
    assert_alike(found, expected, list(zip(buffers, hosts, strict=True)), note)
    for buffer, host in zip(buffers, hosts, strict=True):
        assert_same(buffer, host, 16, note=note)
    return found, expected


@pytest.mark.slow
def test_every_function_that_dispatches(dev, rng):
    forms = [
        lambda f, x, y: f(x),
        lambda f, x, y: f(x, y),
        lambda f, x, y: f(x, 1),
        lambda f, x, y: f([x, y]),
        lambda f, x, y: f(x > 0, x, y),
        lambda f, x, y: f(2, like=x),
        lambda f, x, y: f(2, 3, like=x),
    ]
    hosts, worked = [random(rng, (3, 4), "f4") for _ in range(2)], set()
    buffers = [dev.upload(host) for host in hosts]
    for function in get_overridable_numpy_array_functions():
        name = function.__name__
        # The set also has the inner halves of those that take like=.
        if function.__module__ == "numpy" and getattr(np, name, None) is not function:
            continue
        if name.startswith(("empty", "save", "load", "genfrom", "fromfile")):
            continue
        # Their signs, order, rounding or flags are free. tests/routines has them, with what holds.
        free = ("argpartition", "broadcast_arrays", "partition", "polyfit", "unique_values")
        if name in free or function.__module__ in ("numpy.fft", "numpy.linalg"):
            continue
        for number, form in enumerate(forms):
            try:
                form(function, *buffers)
                form(function, *copy.deepcopy(hosts))
            except (TypeError, ValueError, IndexError, AttributeError):
                continue
            call = lambda x, y: form(function, x, y)  # noqa: B023, E731
            compare(dev, call, hosts, f"{name}, form {number}")
            worked.add(name)
    assert {"sum", "flip", "concatenate", "where", "diagonal", "copy", "pad", "ptp"} <= worked


@pytest.mark.skipif(not np.__version__.startswith("2.4."), reason="the manual lists NumPy 2.4's")
def test_the_manual_names_the_functions_that_are_missing():
    served = {function.__name__ for function in (*table.FUNCTIONS, *table.MAKERS)}
    modules = ("numpy", "numpy.linalg", "numpy.fft", "numpy.lib.scimath")
    every = {f.__name__ for f in get_overridable_numpy_array_functions() if f.__module__ in modules}
    dates = {"busday_count", "busday_offset", "datetime_as_string", "is_busday"}
    page = (Path(__file__).parents[2] / "docs/libraries/numpy.md").read_text("utf-8")
    listed = re.findall(r"`(\w+)`", page.split("**except for these**")[1].split("\n\n")[1])
    assert every - served - dates == set(listed)


CALLS = {
    "copy": lambda x, y: (x.copy(), x.copy("F"), np.copy(x), copy.copy(x), x.astype("c16")),
    "views": lambda x, y: (x.T, x.real, x[None, ..., ::-1], x.squeeze(), x.reshape(-1), x.ravel()),
    "reductions": lambda x, y: (x.sum(), x.prod(-1), x.any(0), x.mean(), x.var(), x.cumsum()),
    "choices": lambda x, y: (np.where(x != y, x, 1), np.maximum(x, y), x.clip(0, 1)),
    "operators": lambda x, y: (x + y, x * 2, x / 300, x**3, x < 0.5, abs(x)),
    "in place": lambda x, y: operator.imul(x, y[..., ::-1]),
    "no number": lambda x, y: (x == None, x != "a", x != None, x == b"a", x == object()),  # noqa: E711
    "contains": lambda x, y: (1 in x, None in x, "a" in x, y in x, x in x),
    "assembly": lambda x, y: (np.pad(x, 1), np.stack([x, y], 1), np.tril(x), np.diagonal(x[None])),
}


@pytest.mark.parametrize("dtype", ["bool", "int8", "float32", "complex128"])
@pytest.mark.parametrize("name", CALLS)
def test_methods_and_operators(dev, rng, name, dtype):
    for shape, view in [((4, 3), lambda x: x.T), ((0, 3), lambda x: x), ((7,), lambda x: x[::-2])]:
        hosts = [random(rng, shape, dtype) for _ in range(2)]
        compare(dev, lambda x, y: CALLS[name](view(x), view(y)), hosts, str(shape))  # noqa: B023


def test_a_bool_conjugate_is_bool(dev):
    assert_same(dev.upload([True, False]).conj(), np.array([True, False]))


def test_equality_with_other_objects(dev):
    x = dev.upload([1.0, np.nan])
    assert_same(x == None, np.zeros(2, bool))  # noqa: E711
    assert_same(ca.fuse(lambda x, by: x if by == "auto" else x * by)(x, 2), [2, np.nan])
    assert_same(ca.fuse(lambda x: x != "a")(x), np.ones(2, bool))
    assert x == unittest.mock.ANY
    for other in (range(2), {1.0}, bytearray(2), memoryview(b"ab")):
        for compared in (operator.eq, operator.ne):
            with pytest.raises(TypeError, match="compared with buffers and numbers"):
                compared(x, other)
    with pytest.raises(TypeError, match="no arithmetic"):
        operator.eq(dev.upload(np.array([b"a"])), b"a")


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint16", "int64", "float16", "float32"])
@pytest.mark.parametrize("name", ["erf", "erfc", "expit", "log1p"])
def test_scipys_functions_have_scipys_dtypes(dev, rng, name, dtype):
    function, host = getattr(scipy.special, name), (5 * rng.random(9)).astype(dtype)
    x = dev.upload(host)
    assert_same(function(x), function(host), 16)
    assert_same(ca.fuse(lambda x: function(x))(x), function(host), 16)
    if host.dtype.kind != "f" and name != "log1p":
        assert_same(getattr(dev.tensor, name)(x), function(host.astype(float)), 16)


def test_a_ufunc_is_not_known_by_its_name(dev):
    class Namesake:
        """As Numba's `vectorize` makes, of a function that the user has called `add`."""

        __name__ = "add"

    x = dev.ones(3)
    for ufunc, args in [(Namesake(), (x, x)), (scipy.special.dawsn, (x,))]:
        for method in ("__call__", "reduce"):
            with pytest.raises(TypeError, match="is not computed on a device"):
                x.__array_ufunc__(ufunc, method, *args)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_powers_that_are_made_of_roots(dev, rng, dtype):
    limits = np.finfo(dtype)
    special = [-np.inf, -4, -0.0, 0, limits.smallest_subnormal, limits.max, np.inf, np.nan]
    host = np.concatenate([special, 2 ** rng.uniform(limits.minexp, limits.maxexp - 1, 300)])
    x = dev.upload(host := host.astype(dtype))
    for exponent in (-0.5, 1.5, -1.5):
        with np.errstate(all="ignore"):
            expected = (host.astype(np.longdouble) ** exponent).astype(dtype)
        np.testing.assert_allclose(
            (x**exponent).numpy(), expected, 2 * limits.eps, 2 * limits.smallest_subnormal
        )


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "complex64"])
def test_the_power_of_one_half_is_the_root(dev, dtype):
    host = np.array([-np.inf, -4, -0.0, 0, 4, np.inf, np.nan], dtype)
    x, expected = dev.upload(host), np.sqrt(host)
    fused, fixed = ca.fuse(lambda x, p: x**p), ca.fuse(lambda x: x**0.5)
    for found in (x**0.5, operator.ipow(x.copy(), 0.5), fused(x, 0.5), fixed(x)):
        assert_same(found, expected)
        assert np.signbit(found.numpy()[2].real) == np.signbit(expected[2].real)
    if dtype != "complex64":
        assert_same(fused(x, 1.5), host**1.5, 4)
        assert_same(x ** dev.full(7, 0.5, dtype), host ** np.full(7, 0.5, dtype))


@pytest.mark.parametrize(
    "name", ["exp", "sinh", "cosh", "tanh", "sin", "cos", "tan", "arcsin", "arccos", "arctanh"]
)
def test_complex_functions_of_infinities_and_nans(dev, name):
    parts = [0.0, -0.0, 2.5, -800, np.inf, -np.inf, np.nan]
    host = np.array([complex(re, im) for re in parts for im in parts])
    found, expected = getattr(np, name)(dev.upload(host)).numpy(), getattr(np, name)(host)
    np.testing.assert_allclose(found.view(float), expected.view(float), 1e-14, 1e-300)


def test_numpys_pad_does_not_crop(dev):
    x = dev.upload(np.arange(12).reshape(3, 4))
    for widths in (-1, (1, -1), [[0, 0], [-2, 0]], np.int8(-1)):
        with pytest.raises(ValueError, match="no negative width"):
            np.pad(x, widths)
    with pytest.raises(ValueError, match="interior"):
        np.pad(x, 1, interior=1)


def test_numpys_diagonal_is_read_only(dev):
    for view in (np.diagonal(dev.zeros((3, 4))), np.linalg.diagonal(dev.zeros((2, 3, 4)))):
        with pytest.raises(ValueError, match="read-only"):
            view += 1


def test_a_copy_is_in_c_order_unless_asked(dev, rng):
    host = rng.random((3, 5))
    w = dev.upload(host).T
    for found, expected in [
        (w.copy(), "C"),
        (w.copy("K"), "F"),
        (w.copy("A"), "F"),
        (np.copy(w), "F"),
        (copy.copy(w), "F"),
        (copy.deepcopy(w), "F"),
        (w.astype(float), "F"),
    ]:
        assert found.numpy().tobytes("A") == host.T.tobytes(expected)


@pytest.mark.parametrize("dtype", [">u2", ">f4", np.dtype([("a", "<u2"), ("b", ">u2")])], ids=str)
def test_the_other_byte_order_is_refused(dev, dtype):
    x = dev.upload(np.arange(1, 9, dtype=np.uint8))
    for call in [
        lambda: x.view(dtype),
        lambda: x.astype(dtype),
        lambda: dev.tensor.cast(x, dtype),
        lambda: x.sum(dtype=dtype),
        lambda: np.concatenate([x, x], dtype=dtype),
        lambda: dev.zeros(2, dtype),
        lambda: dev.upload([1], dtype),
        lambda: ca.fuse(lambda x: x.astype(dtype))(x),
        lambda: dev.pinned_empty(2, dtype),
    ]:
        with pytest.raises(TypeError, match="byte order"):
            call()
    host = np.arange(8, dtype=np.uint8).view(dtype)
    assert dev.upload(host).numpy().tolist() == host.tolist()
