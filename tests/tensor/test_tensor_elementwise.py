"""Elementwise calls: operators, NumPy's protocols, promotion, broadcasting, layouts and `out`."""

import itertools
import operator

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import BACKEND, needs_nvrtc
from tensor_support import BFLOAT16, DTYPES, assert_same, placed, random

import cuda_accel as ca
from cuda_accel.tensor.functions import UFUNCS

pytestmark = needs_nvrtc

ARITHMETIC = [
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and_", "or_",
    "xor",
]  # fmt: skip
COMPARISONS = ["eq", "ne", "lt", "le", "gt", "ge"]
STANDARD = [dtype for dtype in DTYPES if dtype != BFLOAT16]


@pytest.mark.parametrize("name", ARITHMETIC + COMPARISONS)
def test_operators(dev, rng, name):
    function = getattr(operator, name)
    a, b = rng.integers(1, 9, (2, 3, 5)).astype("f8" if name == "truediv" else "i8")
    x, y = dev.upload(a), dev.upload(b)
    assert_same(function(x, y), function(a, b))
    assert_same(function(5, y), function(5, b))
    if name in ARITHMETIC:
        assert getattr(operator, f"i{name.rstrip('_')}")(x, y) is x
        assert_same(x, function(a, b))


def test_unary_operators_and_divmod(dev, rng):
    host = random(rng, 9, "i4")
    x = dev.upload(host)
    for function in (operator.neg, operator.pos, abs, operator.invert):
        assert_same(function(x), function(host))
    for found, expected in zip(divmod(x, -7), divmod(host, -7), strict=True):
        assert_same(found, expected)


def test_every_function_is_a_method_under_each_name(dev, rng):
    t, (a, b) = dev.tensor, random(rng, (2, 7), "f4")
    assert all(getattr(t, name).__name__ == name for name in UFUNCS)
    x, y = dev.upload(a), dev.upload(b)

    def ours(x, y):
        return (
            t.sub(x, y), t.mul(x, y), t.div(x, y), t.rem(x, y), t.neg(x), t.abs(x), t.pow(x, 2),
            t.select(t.compare(x, y, "Le"), x, 0), t.clamp(x, -0.5, y), t.conj(x), t.imag(x),
        )  # fmt: skip

    expected = (
        a - b, a * b, a / b, np.fmod(a, b), -a, abs(a), a * a,
        np.where(a <= b, a, 0), np.clip(a, -0.5, b), a, a.imag,
    )  # fmt: skip
    for found, want in zip(ca.fuse(ours)(x, y), expected, strict=True):
        assert_same(found, want)


def test_result_dtypes_are_numpys(dev):
    """Empty buffers launch nothing, so this can try every pair."""
    numbers = [True, 3, 2.5, 1j, np.int8(3), np.float64(2), np.array(2, "u4")]
    hosts = [np.empty(0, dtype) for dtype in STANDARD]
    sides = [(host, dev.upload(host)) for host in hosts] + [(n, n) for n in numbers]
    functions = [np.subtract, np.divide, np.less, np.arctan2, lambda a, b: np.where(True, a, b)]
    for function, (a, x), (b, y) in itertools.product(functions, sides[: len(hosts)], sides):
        try:
            expected = function(a, b).dtype
        except TypeError:
            with pytest.raises(TypeError, match="is not defined for"):
                function(x, y)
        else:
            assert function(x, y).dtype == function(y, x).dtype == expected, (function, a, b)


def test_bfloat16_is_promoted_like_float16(dev):
    x = dev.empty(0, BFLOAT16)
    others = [2.5, *(dev.empty(0, dtype) for dtype in ("i1", "i2", "f2", "f8", "c8"))]
    assert [(x * other).dtype for other in others] == [BFLOAT16, BFLOAT16, "f4", "f4", "f8", "c8"]
    assert np.add(x, dev.empty(0, "f2"), dtype=BFLOAT16).dtype == BFLOAT16


def test_python_numbers_are_weak_but_never_wrap(dev):
    host = np.uint8([0, 200, 255])
    x = dev.upload(host)
    assert_same(x + 100, host + 100)
    assert_same(x / 1000, host / 1000)
    assert_same(x + np.int16(-300), host + np.int16(-300))
    for number in (-1, 0, 255, 256, 10**30):
        assert_same(x < number, host < number)
        assert_same(x == number, host == number)
    assert_same(np.greater(-1, x), np.greater(-1, host))
    assert_same(x.clip(-5, 1000), host)
    for _ in range(2):
        with pytest.raises(OverflowError, match="300 out of bounds for uint8"):
            x += 300
    assert_same(x, host)


@given(st.data(), st.lists(st.integers(0, 5), max_size=4))
def test_any_layouts_broadcast_together(dev, rng, data, shape):
    def operand(dtype):
        kept = shape[data.draw(st.integers(0, len(shape))) :]
        return placed(dev, rng, data, [data.draw(st.sampled_from([n, n, 1])) for n in kept], dtype)

    (a, x), (b, y) = operand("i2"), operand(data.draw(st.sampled_from(["i2", "f8"])))
    assert_same(x - y, a - b)
    host, out = placed(dev, rng, data, shape, "f8")
    assert np.subtract(x, y, out=out) is out
    assert_same(out, np.subtract(a, b, out=host))
    assert_same(x, a)


@pytest.mark.parametrize("dtype", ["?", "i1", "f2", "f4", "c8", "c16"])
def test_large_operands_move_in_packs(dev, rng, dtype):
    a, b = random(rng, (2, 130, 272), dtype)
    x, y = dev.upload(a), dev.upload(b)
    assert_same(x + y, a + b)
    assert_same(x[:, 16:] + y[:, 3:4], a[:, 16:] + b[:, 3:4])


def test_large_operands_that_do_not_move_in_packs(dev, rng):
    host = random(rng, 40_004, "f4")
    x = dev.upload(host)
    # One layout at two alignments, often enough to take the short way.
    for start in (0, 0, 0, 1, 1, 4):
        assert_same(x[start:][:40_000] > 0, host[start:][:40_000] > 0)
    assert_same(x[:-1] > 0, host[:-1] > 0)
    assert_same(x[::-1] > 0, host[::-1] > 0)


def test_results_keep_their_inputs_order(dev):
    host = np.zeros((2, 3, 4), "f4")
    x = dev.upload(host)
    for axes in itertools.permutations(range(3)):
        assert (x.transpose(axes) + 1).strides == (host.transpose(axes) + 1).strides
    assert (x.T + x.T.copy("C")).c_contiguous


@pytest.mark.parametrize(
    ("target", "source"),
    [
        (np.s_[1:], np.s_[:-1]),
        (np.s_[:-1], np.s_[1:]),
        (np.s_[:], np.s_[::-1]),
        (np.s_[:], np.s_[3]),
        (np.s_[:], np.s_[:]),
        (np.s_[::2], np.s_[1::2]),
    ],
    ids=str,
)
def test_out_may_overlap_the_inputs(dev, rng, target, source):
    host = random(rng, (40, 30), "i4")
    x = dev.upload(host)
    for _ in range(3):
        x[target] += x[source]
        host[target] += host[source]
    assert_same(x, host)


def test_out_may_be_an_input_transposed(dev, rng):
    host = random(rng, (33, 33), "i4")
    x, other = dev.upload(host), dev.upload(host)
    for source in (other, other, x):
        x += source.T
    assert_same(x, (host + 2 * host.T) + (host + 2 * host.T).T)


def test_ufunc_keywords(dev, rng):
    a, b = random(rng, (2, 6), "f4")
    x, y = dev.upload(a), dev.upload(b)
    assert_same(np.multiply(x, y, dtype="f8"), np.multiply(a, b, dtype="f8"))
    out = dev.zeros(6, "i2")
    np.multiply(x, 9, out=out, casting="unsafe")
    assert_same(out, (a * 9).astype("i2"))
    dev.tensor.sqrt(x, y, where=x > 0)
    assert_same(y, np.sqrt(a, out=b, where=a > 0))
    fraction, whole = np.modf(x, None, y)
    assert whole is y
    assert_same(fraction, np.modf(a)[0])


@pytest.mark.parametrize("casting", ["no", "equiv"])
def test_casting_can_be_forbidden(dev, casting):
    x, other = dev.full(3, 1, "f2"), dev.full(3, 1, BFLOAT16)
    assert_same(np.add(x, x, out=x, casting=casting), np.full(3, 2, "f2"))
    for b, out in ((x, other), (x.astype("f4"), None)):
        with pytest.raises(TypeError, match=casting):
            np.add(x, b, out=out, casting=casting)


def test_numpys_functions_reach_the_device(dev, rng):
    host = random(rng, (3, 4), "f4")
    x = dev.upload(host)
    assert_same(np.float32(2) * x, 2 * host)
    assert_same(np.where(x > 0, x, -1), np.where(host > 0, host, -1))
    assert_same(np.clip(x, None, 0.5), np.clip(host, None, 0.5))
    assert_same(x.clip(min=0), host.clip(min=0))
    assert_same(np.matmul(x, x.T), host @ host.T, atol=1e-5)
    assert np.shape(np.transpose(x)) == (4, 3)
    with pytest.raises(TypeError, match=r"call \.numpy\(\)"):
        np.roots(x)


def test_real_and_imag_are_views(dev, rng):
    host = random(rng, (3, 4), "c8")
    z = dev.upload(host)
    z.T.imag[1] += z.T.real[2]
    host.T.imag[1] += host.T.real[2]
    z.real, host.real = 7, 7
    assert_same(z, host)
    assert_same(z.real.imag, host.real.imag)


def test_bad_calls_are_refused(dev):
    x, n, freed = dev.zeros((2, 3), "f4"), dev.zeros(3, "i4"), dev.zeros((2, 3), "f4")
    for _ in range(3):
        x + freed
    freed.free()
    for call, error, message in [
        (lambda: x + np.ones(3), TypeError, "argument 2 of add .* not ndarray: see dev.upload"),
        (lambda: np.ones(3) + x, TypeError, "argument 1 of add .* not ndarray: see dev.upload"),
        (lambda: x == [1, 2, 3], TypeError, "not list: see dev.upload"),
        (lambda: x + "1", TypeError, "unsupported operand"),
        (lambda: x + x.T, ValueError, r"shapes \(2, 3\) and \(3, 2\)"),
        (lambda: x & x, TypeError, "bitwise_and is not defined for float32 and float32"),
        (lambda: operator.iadd(n, 0.5), TypeError, "out is int32, which cannot hold .* float64"),
        (lambda: operator.iadd(x[0], x), ValueError, r"out has shape \(3,\)"),
        (lambda: operator.iadd(x[0].broadcast_to((2, 3)), 1), ValueError, "out is read-only"),
        (lambda: np.exp(x, out=np.ones((2, 3))), TypeError, "out must be a GpuBuffer"),
        (lambda: np.exp(x, where=x > 0), TypeError, "where= needs out="),
        (lambda: np.exp(x, out=x, where=x), TypeError, "where must be bool"),
        (lambda: np.exp(x, order="F"), TypeError, "not order"),
        (lambda: dev.tensor.compare(x, x, "<"), ValueError, "direction must be one of eq, ne"),
        (lambda: -dev.zeros(1, "M8[s]"), TypeError, "no arithmetic on datetime64"),
        (lambda: x + freed, ca.GpuRefStale, "argument 2 of add is stale"),
        (lambda: bool(x == x), ValueError, "need exactly one element"),
    ]:
        with pytest.raises(error, match=message):
            call()
    assert_same(x == None, np.zeros(x.shape, bool))  # noqa: E711
    with (
        ca.open_device(backend=BACKEND) as other,
        pytest.raises(ValueError, match="another device"),
    ):
        x + other.zeros((2, 3), "f4")
