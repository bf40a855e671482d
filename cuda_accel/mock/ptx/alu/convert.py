"""`cvt`, in all its forms."""

import itertools

import numpy as np

from . import exact
from .formats import (
    FORMATS,
    TO_INTEGER,
    element_type,
    flush,
    quiet,
    register_of,
    relu,
    saturate,
    value_of,
)
from .table import DTYPES, Array, Form, Function, Name, instruction, join, join_halves, width

_INTEGERS = "u8|u16|u32|u64|s8|s16|s32|s64"
_ROUND = "rn|rz|rm|rp"
_WHOLE = "rni|rzi|rmi|rpi"
_TF32_STEP, _TF32_BITS = 0x2000, 0xFFFFE000


def _fits(source: str, result: str) -> bool:
    inner, outer = np.iinfo(DTYPES[source]), np.iinfo(DTYPES[result])
    return outer.min <= inner.min and inner.max <= outer.max


def _reader(name: Name, source: str) -> Function:
    # In a conversion .ftz concerns f32 values alone, and the GPU ignores it on the way to f16.
    if "ftz" in name and source == "f32" and name.type != "f16":
        return lambda a: register_of(flush(a, "f32"), "f32")
    return lambda a: value_of(a, source)


def _whole_rounder(name: Name) -> Function | None:
    return TO_INTEGER.get(name.choice(*_WHOLE.split("|")).removesuffix("i"))


def _limit(name: Name, value: Array, result: str) -> Array:
    """Apply the modifiers that act on a rounded result."""
    if "satfinite" in name:
        value = np.clip(value, -FORMATS[result].largest, FORMATS[result].largest)
    if "sat" in name:
        return saturate(value)
    return relu(value) if "relu" in name else value


def _round(name: Name, value: Array, result: str) -> Array:
    mode = "rn" if result == "f64" else name.rounding  # every float widens to f64 exactly
    if "ftz" in name and result == "f32":
        return _limit(name, FORMATS[result].round_flushing(value, mode), result)
    return _limit(name, FORMATS[result].round(value, mode), result)


def _narrowed_nan(a: Array, result: str) -> Array:
    """The bits that an f64 NaN keeps: its sign and the top of its payload."""
    bits, fraction_bits = quiet(a).view(np.uint64), FORMATS[result].precision - 1
    sign = 1 << width(result) - 1
    payload = bits >> 52 - fraction_bits & (1 << fraction_bits) - 1
    narrowed: Array = (bits >> 63) * sign | sign - (1 << fraction_bits) | payload
    return narrowed.astype(f"u{DTYPES[result].itemsize}").view(DTYPES[result])


@instruction(
    *(
        f"cvt {'' if _fits(source, result) else '{sat}'} {result} {source}"
        for result, source in itertools.product(_INTEGERS.split("|"), repeat=2)
    )
)
def _integer_from_integer(name: Name) -> Form:
    result, source = name.types
    dtype = DTYPES[result]
    if "sat" not in name:
        return Form((result,), (source,), lambda a: a.astype(dtype))
    ranges = np.iinfo(dtype), np.iinfo(DTYPES[source])
    low, high = max(r.min for r in ranges), min(r.max for r in ranges)
    return Form((result,), (source,), lambda a: np.clip(a, low, high).astype(dtype))


@instruction(
    f"cvt {_WHOLE} {{ftz}} {{sat}} {_INTEGERS} f32",
    f"cvt {_WHOLE} {{sat}} {_INTEGERS} f16|f64",
    f"cvt {_WHOLE} {_INTEGERS} bf16",
)
def _integer_from_float(name: Name) -> Form:
    result, source = name.types
    dtype, read, rounder = DTYPES[result], _reader(name, source), _whole_rounder(name)
    assert rounder is not None
    limits = np.iinfo(dtype)
    # NaN gives 0, except that a 64-bit source or result gives the top bit alone.
    from_nan = np.array(1 << limits.bits - 1 if source == "f64" or limits.bits == 64 else 0)

    def apply(a: Array) -> Array:
        whole = rounder(read(a))
        converted: Array = np.maximum(whole, limits.min).astype(dtype)
        converted[whole >= float(limits.max + 1)] = limits.max
        converted[np.isnan(whole)] = from_nan.astype(dtype)
        return converted

    return Form((result,), (source,), apply)


@instruction(
    f"cvt {_ROUND} {{ftz}} {{sat}} f32 {_INTEGERS}",
    f"cvt {_ROUND} {{sat}} f16|f64 {_INTEGERS}",
    f"cvt {_ROUND} bf16 {_INTEGERS}",
)
def _float_from_integer(name: Name) -> Form:
    result, source = name.types
    if name.modifiers[:2] == ("rn", "f32") and DTYPES[source].itemsize < 8:
        return Form((result,), (source,), lambda a: a.astype(np.float32))

    def apply(a: Array) -> Array:
        if result == "f64":
            return _limit(name, exact.integer_to_f64(a, name.rounding), result)
        return register_of(_round(name, exact.integer_to_odd(a), result), result)

    return Form((result,), (source,), apply)


@instruction(
    f"cvt {{{_WHOLE}}} {{ftz}} {{sat}} f32 f32",
    f"cvt {{{_WHOLE}}} {{sat}} f64 f64",
    f"cvt {{{_WHOLE}}} {{sat}} f16 f16",
    f"cvt {{{_WHOLE}}} bf16 bf16",
    "cvt {ftz} {sat} f64 f32",
    "cvt {ftz} {sat} f32 f16",
    "cvt {sat} f64 f16",
    f"cvt {{{_ROUND}}} {{ftz}} f32 bf16",
    f"cvt {{{_ROUND}}} f64 bf16",
    f"cvt {_ROUND} {{ftz}} {{sat}} f32 f64",
    f"cvt {_ROUND} {{ftz}} {{sat}} f16 f32",
    f"cvt {_ROUND} {{sat}} f16 f64",
    f"cvt {_ROUND} {{ftz}} bf16 f32",
    f"cvt {_ROUND} bf16 f64",
    f"cvt {{{_ROUND}}} bf16 f16",
    f"cvt {{{_ROUND}}} f16 bf16",
    "cvt rn|rz {relu} {satfinite} f16|bf16 f32",
)
def _float_from_float(name: Name) -> Form:
    result, source = name.types
    read, rounder = _reader(name, source), _whole_rounder(name)
    only_moves_bits = name.types in (("f32", "f32"), ("f64", "f64"), ("f32", "bf16"))
    if only_moves_bits and not (rounder or name.choice("ftz", "sat")):
        return Form((result,), (source,), read)

    def apply(a: Array) -> Array:
        value = _round(name, rounder(read(a)) if rounder else read(a), result)
        if result == "f64":
            return quiet(value)
        register, nan = register_of(value, result), np.isnan(value)
        if source == "f64" and nan.any():
            register[nan] = _narrowed_nan(a[nan], result)
        return register

    return Form((result,), (source,), apply)


@instruction("cvt rn|rz {relu} {satfinite} f16x2|bf16x2 f32")
def _pair_from_floats(name: Name) -> Form:
    element = element_type(name.type)

    def half(a: Array) -> Array:
        return register_of(_round(name, a, element), element)

    return Form((name.type,), ("f32", "f32"), lambda a, b: join_halves(half(a), half(b)))


@instruction("cvt rn|rz {relu} tf32 f32")
def _tf32_from_float(name: Name) -> Form:
    def apply(a: Array) -> Array:
        return register_of(_round(name, a, "tf32"), "f32").view(np.uint32) & _TF32_BITS

    return Form(("tf32",), ("f32",), apply)


@instruction("cvt rna {satfinite} tf32 f32")
def _tf32_ties_away(name: Name) -> Form:
    """The GPU does this with integer arithmetic, which shows in what becomes of a NaN."""

    def apply(a: Array) -> Array:
        bits: Array = a.view(np.uint32)
        bits = np.where(np.isfinite(a), bits + _TF32_STEP // 2, bits) & _TF32_BITS
        if "satfinite" in name:
            bits[~np.isfinite(bits.view(np.float32))] -= _TF32_STEP
        return bits

    return Form(("tf32",), ("f32",), apply)


def _fp8_values(element: str) -> Array:
    """The value of each of the 256 codes."""
    if element == "e5m2":
        return value_of(np.arange(256, dtype=np.uint16) << 8, "f16")
    # Moved to f16's fields, an e4m3 code is too small by the difference of the biases.
    magnitudes = value_of(np.arange(128, dtype=np.uint16) << 7, "f16") * 2**8
    magnitudes[0x7F] = np.nan
    return np.concatenate([magnitudes, -magnitudes])


@instruction("cvt rn satfinite {relu} e4m3x2|e5m2x2 f32|f16x2")
def _fp8_from_floats(name: Name) -> Form:
    element = element_type(name.type)
    values = _fp8_values(element)[:128]
    finite = values[np.isfinite(values)]

    def byte(a: Array) -> Array:
        value = _round(name, a, element)
        code = np.searchsorted(finite, np.abs(value)) + 0x80 * np.signbit(value)
        return np.where(np.isnan(value), 0x7F, code).astype(np.uint16)

    def from_floats(a: Array, b: Array) -> Array:
        return join(byte(a), byte(b), 8)

    def from_pair(a: Array) -> Array:
        return from_floats(*(value_of(x.astype(np.uint16), "f16") for x in (a >> 16, a)))

    if "f32" in name:
        return Form((name.type,), ("f32", "f32"), from_floats)
    return Form((name.type,), ("f16x2",), from_pair)


@instruction("cvt rn {relu} f16x2 e4m3x2|e5m2x2")
def _pair_from_fp8(name: Name) -> Form:
    source = name.types[1]
    halves = register_of(_limit(name, _fp8_values(element_type(source)), "f16"), "f16")
    return Form(("f16x2",), (source,), lambda a: join_halves(halves[a >> 8], halves[a & 0xFF]))


@instruction("cvt pack sat u16|s16 s32", "cvt pack sat u8|s8|u4|s4|u2|s2 s32 b32")
def _pack(name: Name) -> Form:
    bits = int(name.type[1:])
    mask = (1 << bits) - 1
    low = -(1 << bits - 1) if name.type.startswith("s") else 0

    def field(a: Array) -> Array:
        return np.clip(a, low, low + mask).view(np.uint32) & mask

    def pair(a: Array, b: Array) -> Array:
        return join(field(a), field(b), bits)

    if bits == 16:
        return Form(("u32",), ("s32", "s32"), pair)
    return Form(("u32",), ("s32", "s32", "b32"), lambda a, b, c: join(c, pair(a, b), 2 * bits))
