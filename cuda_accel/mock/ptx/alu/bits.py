"""Logic, shifts and bit fields.

NumPy defines a shift by the type's width or more as PTX does: every bit is shifted out.
"""

import numpy as np

from .integer import INTEGERS, unsigned
from .table import DTYPES, Array, Form, Function, Name, instruction, join, uniform, width

LOGIC: dict[str, Function] = {"and": np.bitwise_and, "or": np.bitwise_or, "xor": np.bitwise_xor}
_NOT_FOUND = np.uint32(0xFFFFFFFF)
_REVERSED_BYTES = np.array([int(f"{byte:08b}"[::-1], 2) for byte in range(256)], np.uint8)

# Each mode of prmt is four ordinary selectors, chosen by the operand's two low bits.
_PERMUTE_MODES = {
    "f4e": (0x3210, 0x4321, 0x5432, 0x6543),
    "b4e": (0x5670, 0x6701, 0x7012, 0x0123),
    "rc8": (0x0000, 0x1111, 0x2222, 0x3333),
    "ecl": (0x3210, 0x3211, 0x3222, 0x3333),
    "ecr": (0x0000, 0x1110, 0x2210, 0x3210),
    "rc16": (0x1010, 0x3232, 0x1010, 0x3232),
}


def _low_mask(count: Array, dtype: np.dtype[np.generic]) -> Array:
    ones: Array = ~np.zeros(1, dtype)
    return ~(ones << count.astype(dtype))


def _bit_length(x: Array) -> Array:
    for step in range((x.itemsize * 8).bit_length() - 1):
        x = x | x >> (1 << step)
    return np.bitwise_count(x).astype(np.uint32)


def _concatenate(high: Array, low: Array) -> Array:
    return join(high.astype(np.uint64), low, 32)


@instruction("and|or|xor pred|b16|b32|b64")
def _logic(name: Name) -> Form:
    return uniform(name.type, 2, LOGIC[name.opcode])


@instruction("not pred|b16|b32|b64")
def _not(name: Name) -> Form:
    return uniform(name.type, 1, np.invert)


@instruction("cnot b16|b32|b64")
def _logical_not(name: Name) -> Form:
    return uniform(name.type, 1, lambda a: (a == 0).astype(a.dtype))


def _look_up(a: Array, b: Array, c: Array, table: Array) -> Array:
    result = np.zeros(np.broadcast_shapes(a.shape, b.shape, c.shape, table.shape), np.uint32)
    for row in range(8):
        if table.flat[0] >> row & 1:  # the table is always an immediate
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


@instruction("lop3 {and|or} b32")
def _lop3(name: Name) -> Form:
    combine = LOGIC.get(name.choice("and", "or"))
    if combine is None:
        return uniform("b32", 4, _look_up)

    def apply(a: Array, b: Array, c: Array, table: Array, q: Array) -> tuple[Array, Array]:
        result = _look_up(*np.broadcast_arrays(a, b, c, table, q)[:4])
        return result, combine(result != 0, q)

    return Form(("b32", "pred"), ("b32", "b32", "b32", "b32", "pred"), apply)


@instruction("shl b16|b32|b64", f"shr b16|b32|b64|{INTEGERS}")
def _shift(name: Name) -> Form:
    shift = np.left_shift if name.opcode == "shl" else np.right_shift
    dtype, bits = DTYPES[name.type], np.uint32(width(name.type))

    def apply(a: Array, count: Array) -> Array:
        shifted: Array = shift(a, np.minimum(count, bits).astype(dtype))
        return shifted

    return Form((name.type,), (name.type, "u32"), shift if dtype == np.uint32 else apply)


def _limited(name: Name) -> Function:
    """How `.clamp` or `.wrap` brings a bit count into range."""
    return (lambda n: np.minimum(n, 32)) if "clamp" in name else (lambda n: n & 31)


@instruction("shf l|r clamp|wrap b32")
def _funnel_shift(name: Name) -> Form:
    limit, left = _limited(name), "l" in name

    def apply(low: Array, high: Array, count: Array) -> Array:
        count = limit(count)
        shifted: Array = _concatenate(high, low) >> (32 - count if left else count)
        return shifted.astype(np.uint32)

    return Form(("b32",), ("b32", "b32", "u32"), apply)


@instruction("popc b32|b64")
def _population_count(name: Name) -> Form:
    return Form(("u32",), (name.type,), lambda a: np.bitwise_count(a).astype(np.uint32))


@instruction("clz b32|b64")
def _leading_zeros(name: Name) -> Form:
    bits = width(name.type)
    return Form(("u32",), (name.type,), lambda a: bits - _bit_length(a))


@instruction("bfind {shiftamt} u32|u64|s32|s64")
def _find_highest(name: Name) -> Form:
    def apply(a: Array) -> Array:
        length = _bit_length(unsigned(np.where(a < 0, ~a, a)))
        found = width(name.type) - length if "shiftamt" in name else length - 1
        return np.where(length == 0, _NOT_FOUND, found)

    return Form(("u32",), (name.type,), apply)


@instruction("fns b32")
def _find_nth_set(name: Name) -> Form:
    def apply(mask: Array, base: Array, offset: Array) -> Array:
        found = np.where((offset == 0) & (mask >> base & 1 == 1), base, _NOT_FOUND)
        step, remaining = np.sign(offset).view(np.uint32), unsigned(np.abs(offset))
        position = base
        for _ in range(32):
            hit = (mask >> position & 1 == 1) & (remaining > 0)
            found = np.where(hit & (remaining == 1), position, found)
            position, remaining = position + step, remaining - hit
        # The ISA leaves a base past 31 undefined. The GPU finds bit 0 at the lowest offset.
        return np.where(offset == -(2**31), 0, np.where(base < 32, found, _NOT_FOUND))

    return Form(("b32",), ("b32", "u32", "s32"), apply)


@instruction("brev b32|b64")
def _reverse(name: Name) -> Form:
    def apply(a: Array) -> Array:
        return _REVERSED_BYTES[np.ascontiguousarray(a).view(np.uint8)].view(a.dtype).byteswap()

    return uniform(name.type, 1, apply)


def _field(name: Name, start: Array, length: Array) -> tuple[Array, Array]:
    # The ISA keeps the low byte of each, but the GPU does so only in the 32-bit forms.
    return (start & 0xFF, length & 0xFF) if width(name.type) == 32 else (start, length)


@instruction("bfe u32|u64|s32|s64")
def _extract(name: Name) -> Form:
    dtype, bits = DTYPES[name.type], width(name.type)

    def apply(a: Array, start: Array, length: Array) -> Array:
        start, length = _field(name, start, length)
        spare = (bits - np.minimum(length, bits)).astype(dtype)
        field: Array = a >> start.astype(dtype) << spare >> spare
        return field

    return Form((name.type,), (name.type, "u32", "u32"), apply)


@instruction("bfi b32|b64")
def _insert(name: Name) -> Form:
    def apply(field: Array, base: Array, start: Array, length: Array) -> Array:
        start, length = _field(name, start, length)
        mask = _low_mask(length, base.dtype) << start
        merged: Array = base & ~mask | field << start & mask
        return merged

    return Form((name.type,), (name.type, name.type, "u32", "u32"), apply)


@instruction("bmsk clamp|wrap b32")
def _mask(name: Name) -> Form:
    limit = _limited(name)
    return uniform("b32", 2, lambda start, n: _low_mask(limit(n), n.dtype) << limit(start))


@instruction("szext clamp|wrap u32|s32")
def _extend(name: Name) -> Form:
    limit = _limited(name)

    def apply(a: Array, length: Array) -> Array:
        spare = (32 - limit(length)).view(a.dtype)
        extended: Array = a << spare >> spare
        return extended

    return Form((name.type,), (name.type, "u32"), apply)


def _permute_bytes(a: Array, b: Array, selector: Array) -> Array:
    source = _concatenate(b, a)
    result: Array = np.zeros(1, np.uint32)
    for index in range(4):
        nibble = selector >> 4 * index
        byte = (source >> (nibble & 7) * 8).astype(np.int8)
        byte = byte >> np.where(nibble & 8, np.int8(7), np.int8(0))
        result = result | byte.view(np.uint8).astype(np.uint32) << 8 * index
    return result


@instruction(f"prmt b32 {{{'|'.join(_PERMUTE_MODES)}}}")
def _permute(name: Name) -> Form:
    mode = name.choice(*_PERMUTE_MODES)
    if not mode:
        return uniform("b32", 3, _permute_bytes)
    selectors = np.array(_PERMUTE_MODES[mode], np.uint32)
    return uniform("b32", 3, lambda a, b, c: _permute_bytes(a, b, selectors[c & 3]))
