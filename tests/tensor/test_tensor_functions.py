"""Each elementwise function and cast against NumPy, on random values and at the edges.

One fused kernel holds many functions, since compiling takes longer than anything else here.
"""

import warnings

import ml_dtypes
import numpy as np
import pytest
import scipy.special
from support import needs_nvrtc
from tensor_support import BFLOAT16, COMPLEX, DTYPES, FLOATS, INTEGERS, assert_same, edges, random

import cuda_accel as ca
from cuda_accel.tensor.functions import UFUNCS

pytestmark = needs_nvrtc

NUMPYS = sorted(name for name in UFUNCS if hasattr(np, name))
EXACT = [
    "add", "subtract", "negative", "positive", "conjugate", "maximum", "minimum", "fmax", "fmin",
    "floor", "ceil", "trunc", "rint", "copysign", "heaviside", "nextafter", "spacing", "fmod",
    "remainder", "ldexp", "modf", "frexp", "fabs",
]  # fmt: skip


def defined(ufunc, dtype):
    stand_in = np.dtype("f2") if dtype == BFLOAT16 else dtype
    try:
        found = ufunc.resolve_dtypes((stand_in,) * ufunc.nin + (None,) * ufunc.nout)
    except TypeError:
        return False
    # A function that only converts its operands is tested with the dtype that it converts to.
    return found[0] == stand_in or ufunc.__name__.startswith("logical")


def flat(results):
    return [x for result in results for x in (result if isinstance(result, tuple) else [result])]


def reference(ufunc, *args):
    """NumPy's answer. Its bfloat16 is a guest with few rules, so that goes through float32."""
    with np.errstate(all="ignore"):
        if args[0].dtype != BFLOAT16 or ufunc is np.nextafter:
            return flat([ufunc(*args)])
        results = flat([ufunc(*(arg.astype("f4") for arg in args))])
        return [x.astype(BFLOAT16) if x.dtype == "f4" else x for x in results]


def check_all(dev, names, a, b, ulps):
    ufuncs = [getattr(np, name) for name in names]
    together = ca.fuse(lambda *args: flat(f(*args[: f.nin]) for f in ufuncs))
    found = iter(together(dev.upload(a), dev.upload(b)))
    failures = []
    for name, ufunc in zip(names, ufuncs, strict=True):
        for expected in reference(ufunc, *(a, b)[: ufunc.nin]):
            # These may end in a cancellation, so their error is not relative to the result.
            atol = 4 * float(ml_dtypes.finfo(a.dtype).eps) if name.startswith("logadd") else 0
            try:
                assert_same(next(found), expected, 0 if name in EXACT else ulps, atol, name)
            except AssertionError as error:
                failures.append(str(error))
    assert not failures, "\n".join(failures)


def pairs(rng, dtype, values):
    a, b = np.meshgrid(values, values)
    return [np.concatenate([x.ravel(), random(rng, 101, dtype)]) for x in (a, b)]


@pytest.mark.parametrize("dtype", [np.dtype(bool), *INTEGERS, *FLOATS], ids=str)
def test_real_functions(dev, rng, dtype):
    names = [name for name in NUMPYS if defined(getattr(np, name), dtype)]
    # NumPy refuses negative integer powers, and leaves an integer's 1 / 0 to the processor.
    skipped = ("power", "reciprocal") if dtype.kind in "iu" else ()
    skipped += ("spacing",) if dtype == BFLOAT16 else ()
    names = [name for name in names if name not in skipped]
    check_all(dev, names, *pairs(rng, dtype, edges(dtype)), ulps=2 if dtype.itemsize == 2 else 6)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_functions(dev, rng, dtype):
    """The axes, with both zeros, cross every branch cut."""
    parts = [0.0, -0.0, 0.4, -0.4, 2.0, -2.0, 7.0]
    values = np.array([complex(re, im) for re in parts for im in parts if re or im], dtype)
    names = [name for name in NUMPYS if defined(getattr(np, name), dtype)]
    check_all(dev, names, *pairs(rng, dtype, values), ulps=60)


@pytest.mark.parametrize("dtype", COMPLEX, ids=str)
def test_complex_functions_far_from_one(dev, rng, dtype):
    info = np.finfo(dtype)
    sizes = [float(info.tiny) * 4, 1e-12, 1e12, float(info.max) / 2]
    a = np.array([s * z for s in sizes for z in (1 + 0.5j, -0.3 - 1j, -1 + 0j, 1j)], dtype)
    names = "sqrt log absolute sign arcsin arccos arctan arcsinh arccosh arctanh tanh divide"
    check_all(dev, names.split(), a, a * dtype.type(0.5 + 0.25j), ulps=8)


def test_complex_infinities_and_nans(dev):
    parts = [0.0, 1.0, -1.0, np.inf, -np.inf, np.nan]
    values = np.array([complex(re, im) for re in parts for im in parts], "c8")
    a, b = (x.ravel() for x in np.meshgrid(values, values))
    names = "isnan isinf isfinite equal not_equal less less_equal greater greater_equal absolute"
    check_all(dev, [*names.split(), "maximum", "minimum", "fmax", "fmin", "sqrt"], a, b, ulps=2)


def test_zeros_keep_their_signs(dev):
    a, b = (x.ravel() for x in np.meshgrid(*[np.float32([0.0, -0.0, 2, -2, -0.25])] * 2))

    def signed(a, b):
        return -a, abs(a), a * b, a % b, a // b, np.trunc(a), np.modf(a)[0], np.sign(a)

    with np.errstate(all="ignore"):
        expected = signed(a, b)
    for found, want in zip(ca.fuse(signed)(dev.upload(a), dev.upload(b)), expected, strict=True):
        zero = want == 0
        np.testing.assert_array_equal(np.signbit(found.numpy()[zero]), np.signbit(want[zero]))


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_functions_that_numpy_lacks(dev, rng, dtype):
    host = np.concatenate([random(rng, 50, dtype) * 3, np.array([-80, 80, np.inf, np.nan], dtype)])
    t, special = dev.tensor, scipy.special
    found = ca.fuse(lambda x: (t.rsqrt(abs(x)), t.erf(x), special.erfc(x), special.expit(x)))(
        dev.upload(host)
    )
    expected = 1 / np.sqrt(abs(host)), special.erf(host), special.erfc(host), special.expit(host)
    for buffer, want in zip(found, expected, strict=True):
        assert_same(buffer, want, ulps=40)


def test_integer_powers(dev):
    a, b = np.int32([[-3], [-1], [0], [1], [2], [77]]), np.int32([0, 1, 2, 5, 31, 40])
    assert_same(dev.upload(a) ** dev.upload(b), a**b)
    with pytest.raises(ValueError, match=r"negative integer power, -[12]"):
        (dev.upload(a) ** dev.upload(np.int32([-1, -2]))).numpy()
    assert_same(np.reciprocal(dev.upload(a)), np.int32([[0], [-1], [0], [1], [0], [0]]))
    with pytest.raises(ValueError, match="negative integer power, -1"):
        dev.upload(a) ** -1


def test_ldexp_takes_any_exponent(dev):
    a, b = np.float32([[1.5], [-1e-40], [0]]), np.int64([0, 3, -140, 200, 2**40, -(2**40)])
    with np.errstate(over="ignore"):
        assert_same(np.ldexp(dev.upload(a), dev.upload(b)), np.ldexp(a, b))


def test_signed_and_unsigned_compare_exactly(dev):
    a, b = np.int64([[-1], [0], [2**63 - 1]]), np.uint64([0, 2**63 - 1, 2**63, 2**64 - 1])

    def compared(a, b):
        return a < b, a == b, a >= b, b <= a, b != a, b > a

    found = ca.fuse(compared)(dev.upload(a), dev.upload(b))
    for buffer, expected in zip(found, compared(a, b), strict=True):
        assert_same(buffer, expected)


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_casts(dev, rng, source):
    host = random(rng, 200, source)
    if source.kind in "iu":
        host = np.concatenate([host, edges(source)])
    elif source.kind != "b":
        host = np.concatenate([host, (abs(host) * 20).astype(source)])
    with warnings.catch_warnings(action="ignore"):
        found = ca.fuse(lambda x: [x.astype(dtype) for dtype in DTYPES])(dev.upload(host))
        for buffer, dtype in zip(found, DTYPES, strict=True):
            # A negative float has no defined unsigned value, but wraps on most hosts.
            wraps = dtype.kind == "u" and source.kind not in "biu"
            expected = (host.astype("i8") if wraps else host).astype(dtype)
            assert_same(buffer, expected, note=str(dtype))


def test_a_double_is_rounded_to_a_half_once(dev):
    for dtype, step in ((np.dtype("f2"), 2.0**-10), (BFLOAT16, 2.0**-7)):
        host = 1 + step / 2 + np.array([-(2.0**-40), 0, 2.0**-40])
        assert_same(dev.tensor.cast(dev.upload(host), dtype), np.array([1, 1, 1 + step], dtype))


def test_convert_refuses_what_could_lose_data(dev):
    host = np.int16([-300, 7])
    x = dev.upload(host)
    assert_same(dev.tensor.convert(x, "f4"), host.astype("f4"))
    assert_same(dev.tensor.cast(x, "u1"), host.astype("u1"))
    for dtype in ("u1", "u8", "f2", BFLOAT16, bool):
        with pytest.raises(TypeError, match="could lose data: use cast"):
            dev.tensor.convert(x, dtype)
    for _ in range(2):
        with pytest.warns(np.exceptions.ComplexWarning):
            assert dev.tensor.cast(dev.upload(np.complex64([2 + 3j])), "f4").item() == 2


def test_fp8_is_cast_but_not_computed_with(dev):
    x = dev.tensor.cast(dev.upload(np.float32([1.5, -3])), "float8_e4m3fn")
    assert_same(dev.tensor.cast(x, "f4", out=dev.empty(2, "f4")), np.float32([1.5, -3]))
    with pytest.raises(TypeError, match=r"no arithmetic on float8_e4m3fn.*use astype"):
        x + x
