"""Integer instructions against Python's integers."""

from fractions import Fraction

import numpy as np
import pytest

from cuda_accel.mock.ptx import alu

# Each takes the type's width, then the operands. Results wrap to the result's type.
REFERENCES = {
    "mul.hi": lambda n, a, b: a * b >> n,
    "mad.lo": lambda n, a, b, c: a * b + c,
    "mad.hi": lambda n, a, b, c: (a * b >> n) + c,
    "div": lambda n, a, b: int(Fraction(a, b)) if b else -1,
    "rem": lambda n, a, b: a - b * int(Fraction(a, b)) if b else -1,
    "sad": lambda n, a, b, c: abs(a - b) + c,
    "shr": lambda n, a, count: a >> count,
}
BIT_REFERENCES = {
    "shl": lambda n, a, count: a << min(count, n),
    "popc": lambda n, a: a.bit_count(),
    "clz": lambda n, a: n - a.bit_length(),
    "brev": lambda n, a: int(f"{a:0{n}b}"[::-1], 2),
}


def integers(rng, type_name, count=500):
    dtype = alu.DTYPES[type_name]
    values = rng.integers(-(2**63), 2**63, count) >> rng.integers(0, 64, count)
    limits = np.iinfo(dtype)
    edges = rng.choice(np.array([limits.min, limits.max, 0, 1, limits.bits], dtype), count)
    return np.where(rng.random(count) < 0.3, edges, values.astype(dtype))


@pytest.mark.parametrize(
    ("name", "type_name"),
    [(name, f"{kind}{bits}") for name in REFERENCES for kind in "us" for bits in (16, 32, 64)]
    + [(name, type_name) for name in BIT_REFERENCES for type_name in ("b32", "b64")],
)
def test_against_python(name, type_name):
    reference, rng = (REFERENCES | BIT_REFERENCES)[name], np.random.default_rng(0)
    opcode, *modifiers = name.split(".")
    form = alu.decode(opcode, (*modifiers, type_name), reference.__code__.co_argcount - 1, 1)
    operands = [integers(rng, source) for source in form.sources]
    with np.errstate(all="ignore"):
        result = form.apply(*operands)
    lanes = zip(*(x.tolist() for x in operands), strict=True)
    expected = [reference(int(type_name[1:]), *lane) % 2**64 for lane in lanes]
    np.testing.assert_array_equal(result, np.array(expected, np.uint64).astype(result.dtype))


@pytest.mark.parametrize(("opcode", "sign"), [("add", 1), ("sub", -1)])
def test_a_carry_chain_does_128_bit_arithmetic(opcode, sign):
    rng = np.random.default_rng(1)
    a_low, a_high, b_low, b_high = (integers(rng, "u64") for _ in range(4))
    low, carry = alu.decode(opcode, ("cc", "u64"), 2, 1).apply(a_low, b_low)
    high = alu.decode(f"{opcode}c", ("u64",), 2, 1).apply(a_high, b_high, carry)

    def whole(high, low):
        return high.astype(object) << 64 | low.astype(object)

    expected = (whole(a_high, a_low) + sign * whole(b_high, b_low)) % 2**128
    assert whole(high, low).tolist() == expected.tolist()
