"""Integer arithmetic, with and without carry."""

import numpy as np

from .table import DTYPES, Array, Form, Function, Name, instruction, paired, uniform, width

INTEGERS = "u16|u32|u64|s16|s32|s64"
_LOW_WORD = 0xFFFFFFFF


def unsigned(x: Array) -> Array:
    return x.view(f"u{x.itemsize}")


def _doubled(type_name: str) -> str:
    return f"{type_name[0]}{2 * width(type_name)}"


def _saturate_s32(wide: Array) -> Array:
    return np.clip(wide, -(2**31), 2**31 - 1).astype(np.int32)


def _high_product_64(a: Array, b: Array) -> Array:
    x, y = unsigned(a), unsigned(b)
    x1, x0, y1, y0 = x >> 32, x & _LOW_WORD, y >> 32, y & _LOW_WORD
    middle = x1 * y0 + (x0 * y0 >> 32)
    high: Array = x1 * y1 + (middle >> 32) + ((x0 * y1 + (middle & _LOW_WORD)) >> 32)
    if a.dtype.kind == "u":
        return high
    signed: Array = high.view(np.int64) - (a >> 63 & b) - (b >> 63 & a)
    return signed


def _product(name: Name) -> Function:
    """The part of a product that `.lo`, `.hi` or `.wide` selects."""
    bits = width(name.type)
    if "lo" in name:
        return np.multiply
    if bits == 64:
        return _high_product_64
    wide = DTYPES[_doubled(name.type)]
    if "wide" in name:
        return lambda a, b: a.astype(wide) * b.astype(wide)
    return lambda a, b: (np.multiply(a, b, dtype=wide) >> bits).astype(a.dtype)


def _product_24(name: Name) -> Function:
    shift = 16 if "hi" in name else 0

    def apply(a: Array, b: Array) -> Array:
        product: Array = np.multiply(a << 8 >> 8, b << 8 >> 8, dtype=np.int64)
        return (product >> shift).astype(a.dtype)

    return apply


_BINARY: dict[str, Function] = {
    "add": np.add,
    "sub": np.subtract,
    "min": np.minimum,
    "max": np.maximum,
}


@instruction(
    f"add|sub|min|max {INTEGERS}",
    "add|min|max u16x2|s16x2",
    "min|max relu s32|s16x2",
)
def _binary(name: Name) -> Form:
    plain = _BINARY[name.opcode]
    apply = (lambda a, b: np.maximum(plain(a, b), 0)) if "relu" in name else plain
    if name.type.endswith("x2"):
        apply = paired(apply, DTYPES[name.type.removesuffix("x2")].type)
    return uniform(name.type, 2, apply)


@instruction("add|sub sat s32")
def _saturating(name: Name) -> Form:
    plain = _BINARY[name.opcode]
    return uniform("s32", 2, lambda a, b: _saturate_s32(plain(a, b, dtype=np.int64)))


@instruction("abs|neg s16|s32|s64")
def _sign(name: Name) -> Form:
    return uniform(name.type, 1, np.abs if name.opcode == "abs" else np.negative)


@instruction(
    f"mul|mad lo|hi {INTEGERS}",
    "mul|mad wide u16|u32|s16|s32",
    "mul24|mad24 lo|hi u32|s32",
    "mad|mad24 hi sat s32",
)
def _multiply(name: Name) -> Form:
    product = _product_24(name) if name.opcode.endswith("24") else _product(name)
    result = _doubled(name.type) if "wide" in name else name.type
    if name.opcode.startswith("mul"):
        return Form((result,), (name.type, name.type), product)
    if "sat" in name:
        return uniform("s32", 3, lambda a, b, c: _saturate_s32(product(a, b).astype(np.int64) + c))
    return Form((result,), (name.type, name.type, result), lambda a, b, c: product(a, b) + c)


@instruction(f"sad {INTEGERS}")
def _sum_of_absolute_difference(name: Name) -> Form:
    return uniform(name.type, 3, lambda a, b, c: np.maximum(a, b) - np.minimum(a, b) + c)


def _quotient(a: Array, b: Array) -> Array:
    """Division that truncates, where NumPy's floors."""
    if a.dtype.kind == "u":
        return a // b
    magnitude = (unsigned(np.abs(a)) // unsigned(np.abs(b))).view(a.dtype)
    return np.where(a ^ b < 0, -magnitude, magnitude)


@instruction(f"div|rem {INTEGERS}")
def _divide(name: Name) -> Form:
    all_ones = ~DTYPES[name.type].type(0)

    def apply(a: Array, b: Array) -> Array:
        quotient = _quotient(a, b)
        result = quotient if name.opcode == "div" else a - quotient * b
        return result if b.all() else np.where(b == 0, all_ones, result)

    return uniform(name.type, 2, apply)


@instruction("dp4a u32|s32 u32|s32", "dp2a lo|hi u32|s32 u32|s32")
def _dot_product(name: Name) -> Form:
    result = "s32" if "s32" in name else "u32"
    count, first_byte = 4 if name.opcode == "dp4a" else 2, 2 if "hi" in name else 0

    def element(x: Array, index: int, bits: int) -> Array:
        return (x << (32 - bits * (index + 1)) >> (32 - bits)).view(DTYPES[result])

    def apply(a: Array, b: Array, c: Array) -> Array:
        for i in range(count):
            c = c + element(a, i, 32 // count) * element(b, first_byte + i, 8)
        return c

    return Form((result,), (*name.types, result), apply)


@instruction(
    "add|sub cc u32|s32|u64|s64",
    "addc|subc {cc} u32|s32|u64|s64",
    "mad lo|hi cc u32|s32|u64|s64",
    "madc lo|hi {cc} u32|s32|u64|s64",
)
def _with_carry(name: Name) -> Form:
    """The GPU subtracts by adding the complement, so there a set flag means "no borrow"."""
    carry_in, carry_out = name.opcode.endswith("c"), "cc" in name
    subtracts = name.opcode.startswith("sub")
    product = _product(name) if name.opcode.startswith("mad") else None

    def apply(*operands: Array) -> Array | tuple[Array, Array]:
        a, b = (product(*operands[:2]), operands[2]) if product else operands[:2]
        partial = unsigned(a) + unsigned(~b if subtracts else b)
        total: Array = partial + (operands[-1] if carry_in else subtracts)
        if not carry_out:
            return total.view(a.dtype)
        return total.view(a.dtype), (partial < unsigned(a)) | (total < partial)

    return Form((name.type,), (name.type,) * (3 if product else 2), apply, carry_in, carry_out)
