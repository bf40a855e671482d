"""Floating-point instructions against rational arithmetic, in every rounding mode."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest

from cuda_accel.mock.ptx import alu

MODES = ("rn", "rz", "rm", "rp")
FIELDS = {"f16": (5, 10), "bf16": (8, 7), "f32": (8, 23), "f64": (11, 52)}
OPERATIONS = {
    "add": (2, operator.add),
    "sub": (2, operator.sub),
    "mul": (2, operator.mul),
    "div": (2, operator.truediv),
    "fma": (3, lambda a, b, c: a * b + c),
    "rcp": (1, lambda a: 1 / a),
}


def run(name, *operands):
    opcode, *modifiers = name.split(".")
    with np.errstate(all="ignore"):
        return alu.decode(opcode, tuple(modifiers), len(operands), 1).apply(*operands)


def finite_floats(rng, type_name, count=400):
    """Nonzero values of every size, many near 1 and many with few bits, as registers."""
    exponent_bits, fraction_bits = FIELDS[type_name]
    bias = 2 ** (exponent_bits - 1) - 1
    near, anywhere = bias + rng.integers(-9, 9, count), rng.integers(0, 2 * bias + 1, count)
    exponent = np.choose(rng.integers(0, 5, count), [near, near, anywhere, 0, 2 * bias])
    dropped = rng.integers(0, fraction_bits, count) * rng.integers(0, 2, count)
    fraction = (rng.integers(0, 2**fraction_bits, count) >> dropped | 1) << dropped
    sign = rng.integers(0, 2, count) << exponent_bits + fraction_bits
    dtype = alu.DTYPES[type_name]
    return (sign | exponent << fraction_bits | fraction).astype(f"u{dtype.itemsize}").view(dtype)


def floats(register, type_name):
    if type_name == "bf16":
        return (register.astype(np.uint32) << 16).view(np.float32).tolist()
    return (register.view(np.float16) if type_name == "f16" else register).tolist()


def rationals(register, type_name):
    return [Fraction(value) for value in floats(register, type_name)]


def rounded(value, type_name, mode):
    exponent_bits, fraction_bits = FIELDS[type_name]
    bias, size = 2 ** (exponent_bits - 1) - 1, abs(Fraction(value))
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, 1 - bias) - fraction_bits)
    away = mode == ("rp" if value > 0 else "rm")
    size = (round if mode == "rn" else math.ceil if away else math.floor)(size / step) * step
    largest = 2 ** (bias + 1) - 2 ** (bias - fraction_bits)
    if size > largest:
        size = math.inf if mode == "rn" or away else largest
    return float(size) if value > 0 else -float(size)


@pytest.mark.parametrize(
    ("opcode", "mode", "type_name"),
    [(op, mode, t) for op in OPERATIONS for mode in MODES for t in ("f32", "f64")]
    + [(op, "rn", t) for op in ("add", "sub", "mul", "fma") for t in ("f16", "bf16")],
)
def test_arithmetic_rounds_once(opcode, mode, type_name):
    rng = np.random.default_rng(1)
    count, exact = OPERATIONS[opcode]
    operands = [finite_floats(rng, type_name) for _ in range(count)]
    values = map(exact, *(rationals(x, type_name) for x in operands))
    result = run(f"{opcode}.{mode}.{type_name}", *operands)
    assert floats(result, type_name) == [rounded(value, type_name, mode) for value in values]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("type_name", ["f32", "f64"])
def test_square_root(type_name, mode):
    x = np.abs(finite_floats(np.random.default_rng(2), type_name))
    scale = 2**700
    # An inexact root is stood in for by a value between the same two floats.
    roots = [(math.isqrt(n), n) for n in (int(v * scale**2) for v in rationals(x, type_name))]
    expected = [
        rounded(Fraction(2 * r + (r * r < n), 2 * scale), type_name, mode) for r, n in roots
    ]
    assert run(f"sqrt.{mode}.{type_name}", x).tolist() == expected


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("type_name", ["f32", "f64"])
def test_fma_recovers_the_error_of_a_product(type_name, mode):
    a, b = np.random.default_rng(3).normal(size=(2, 300)).astype(alu.DTYPES[type_name])
    errors = run(f"fma.{mode}.{type_name}", a, b, -(a * b))
    for x, y, product, error in zip(
        *(rationals(v, "") for v in (a, b, a * b, errors)), strict=True
    ):
        assert x * y == product + error


@pytest.mark.parametrize("scale", [1.0, 2.0**-126])
def test_fma_f32_is_not_fooled_by_a_float64_tie(scale):
    # The sum lies just short of a tie, by less than float64 can hold.
    a, b, c = np.float32(
        [[2.0**-12 * (1 + 2**-23)], [2.0**-12 * (1 - 2**-23)], [(1 + 2**-23) * scale]]
    )
    a, b = a * np.float32(scale**0.5), b * np.float32(scale**0.5)
    assert (a.astype(float) * b + c).astype(np.float32) != c
    assert run("fma.rn.f32", a, b, c) == c


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("type_name", ["f32", "f64"])
def test_an_exact_zero_is_negative_only_when_rounding_down(type_name, mode):
    x = np.array([1.5, 0.0], alu.DTYPES[type_name])
    for zeros in run(f"sub.{mode}.{type_name}", x, x), run(f"fma.{mode}.{type_name}", x, x, -x * x):
        assert np.signbit(zeros).tolist() == [mode == "rm"] * 2


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("source", ["f64", "s64", "u64", "s32"])
@pytest.mark.parametrize("result", ["f16", "bf16", "f32"])
def test_conversion_to_float(result, source, mode):
    rng = np.random.default_rng(4)
    if source == "f64":
        x = finite_floats(rng, "f64") * 2.0 ** rng.integers(-140, 1, 400)
    else:
        x = (rng.integers(-(2**63), 2**63, 400) >> rng.integers(0, 64, 400)).astype(
            alu.DTYPES[source]
        )
    expected = [rounded(value, result, mode) for value in x.tolist()]
    assert floats(run(f"cvt.{mode}.{result}.{source}", x), result) == expected


@pytest.mark.parametrize("result", ["u8", "s16", "u32", "s32", "u64", "s64"])
@pytest.mark.parametrize(
    ("mode", "whole"), [("rni", round), ("rzi", int), ("rmi", math.floor), ("rpi", math.ceil)]
)
def test_conversion_to_integer_clamps(result, mode, whole):
    limits = np.iinfo(alu.DTYPES[result])
    x = np.append(finite_floats(np.random.default_rng(5), "f32"), np.float32(limits.max))
    expected = [min(max(whole(value), limits.min), limits.max) for value in x.tolist()]
    assert run(f"cvt.{mode}.{result}.f32", x).tolist() == expected
