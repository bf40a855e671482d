"""Floating-point arithmetic that is exactly specified."""

import numpy as np

from . import exact
from .formats import (
    FORMATS,
    canonical,
    element_type,
    flush,
    quiet,
    register_of,
    relu,
    saturate,
    value_of,
)
from .table import Array, Form, Function, Name, instruction, paired, uniform

_ROUND = "rn|rz|rm|rp"
_F64_NAN = np.array(0xFFF8 << 48, np.uint64).view(np.float64)
_ARITY = {"add": 2, "sub": 2, "mul": 2, "div": 2, "fma": 3, "mad": 3, "rcp": 1, "sqrt": 1}
# Of several f64 NaN operands, the last in this order gives its payload.
_NAN_ORDER = {"div": (1, 0), "fma": (0, 2, 1), "mad": (0, 2, 1)}

_NEAREST_F32: dict[str, Function] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "fma": exact.fma_f32,
    "mad": exact.fma_f32,
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
}
# For operands of 24 bits or fewer, these float64 results round as the exact ones would.
_WIDE: dict[str, Function] = {
    "add": exact.sum_to_odd,
    "sub": lambda a, b, mode: exact.sum_to_odd(a, -b, mode),
    "mul": lambda a, b, mode: a * b,
    "div": lambda a, b, mode: a / b,
    "fma": lambda a, b, c, mode: exact.sum_to_odd(a * b, c, mode),
    "mad": lambda a, b, c, mode: exact.sum_to_odd(a * b, c, mode),
    "rcp": lambda a, mode: 1 / a,
    "sqrt": lambda a, mode: np.sqrt(a),
}
_F64: dict[str, Function] = {
    "add": exact.add_f64,
    "sub": lambda a, b, mode: exact.add_f64(a, -b, mode),
    "mul": exact.multiply_f64,
    "div": exact.divide_f64,
    "fma": exact.fma_f64,
    "mad": exact.fma_f64,
    "rcp": lambda a, mode: exact.divide_f64(np.ones(1), a, mode),
    "sqrt": exact.sqrt_f64,
}


def elementwise(name: Name, n_sources: int, apply: Function) -> Form:
    """The form that applies a function to each element of its type, packed or not."""
    return uniform(name.type, n_sources, paired(apply) if name.type.endswith("x2") else apply)


def reader(name: Name, type_name: str) -> Function:
    """The function from a source register to its value, flushed under `.ftz`."""
    if "ftz" in name:
        return lambda register: flush(value_of(register, type_name), type_name)
    return lambda register: value_of(register, type_name)


def rounder(name: Name, type_name: str) -> Function:
    """The function that rounds a result in a given mode, flushing it under `.ftz`."""
    return FORMATS[type_name].round_flushing if "ftz" in name else FORMATS[type_name].round


def with_f64_nans(fresh: Array, *operands: Array) -> Array:
    """Give NaN results the payload of the last NaN operand, or else the GPU's default."""
    nan = np.isnan(fresh)
    if np.count_nonzero(nan):
        fresh[nan] = _F64_NAN
        for operand in operands:
            np.copyto(fresh, quiet(operand), where=np.isnan(operand))
    return fresh


@instruction(
    f"add|sub|mul {{{_ROUND}}} {{ftz}} {{sat}} f32",
    f"fma|mad {_ROUND} {{ftz}} {{sat}} f32",
    f"div|rcp|sqrt {_ROUND} {{ftz}} f32",
    "add|sub|mul {rn} {ftz} {sat} f16|f16x2",
    "add|sub|mul {rn} bf16|bf16x2",
    "fma rn {ftz} {sat|relu} f16|f16x2",
    "fma rn {relu} bf16|bf16x2",
)
def _narrow_arithmetic(name: Name) -> Form:
    if name.modifiers in (("f32",), ("rn", "f32")):
        nearest = _NEAREST_F32[name.opcode]
        return uniform("f32", _ARITY[name.opcode], lambda *xs: canonical(nearest(*xs)))
    element, mode, compute = element_type(name.type), name.rounding, _WIDE[name.opcode]
    read = reader(name, element)
    round_ = rounder(name, element)
    clamp = {"sat": saturate, "relu": relu}.get(name.choice("sat", "relu"))

    def apply(*operands: Array) -> Array:
        wide = compute(*(read(x).astype(np.float64) for x in operands), mode)
        value = round_(wide, mode)
        return register_of(clamp(value) if clamp else value, element)

    return elementwise(name, _ARITY[name.opcode], apply)


@instruction(
    f"add|sub|mul {{{_ROUND}}} f64",
    f"fma|mad|div|sqrt {_ROUND} f64",
    f"rcp {_ROUND} {{ftz}} f64",  # the GPU ignores this .ftz
)
def _f64_arithmetic(name: Name) -> Form:
    compute, mode, arity = _F64[name.opcode], name.rounding, _ARITY[name.opcode]
    order = _NAN_ORDER.get(name.opcode, range(arity))

    def apply(*operands: Array) -> Array:
        return with_f64_nans(compute(*operands, mode), *(operands[i] for i in order))

    return uniform("f64", arity, apply)


@instruction("abs|neg {ftz} f32|f16|f16x2", "abs|neg f64|bf16|bf16x2")
def _sign(name: Name) -> Form:
    change = np.abs if name.opcode == "abs" else np.negative
    if name.type == "f64":
        return uniform("f64", 1, lambda a: with_f64_nans(change(a), a))
    element = element_type(name.type)
    read = reader(name, element)
    return elementwise(name, 1, lambda a: register_of(change(read(a)), element))


@instruction("copysign f32|f64")
def _copysign(name: Name) -> Form:
    return uniform(name.type, 2, lambda sign, magnitude: np.copysign(magnitude, sign))


@instruction(
    "min|max {ftz} {NaN} f32|f16|f16x2",
    "min|max {ftz} {NaN} xorsign abs f32|f16|f16x2",
    "min|max {NaN} bf16|bf16x2",
    "min|max {NaN} xorsign abs bf16|bf16x2",
    "min|max f64",
)
def _extreme(name: Name) -> Form:
    element = element_type(name.type)
    read = reader(name, element)
    is_min, keeps_nan, xorsign = name.opcode == "min", "NaN" in name, "xorsign" in name
    beats = np.less if is_min else np.greater

    def pick(a: Array, b: Array) -> Array:
        # -0 counts as less than +0, which NumPy leaves to the platform.
        first = beats(a, b) | ((a == b) & (np.signbit(a) == is_min))
        return np.where(first | np.isnan(a if keeps_nan else b), a, b)

    def apply(a: Array, b: Array) -> Array:
        a, b = read(a), read(b)
        if xorsign:
            value = pick(np.abs(a), np.abs(b))
            value = np.where(np.signbit(a) != np.signbit(b), -value, value)
        else:
            value = pick(a, b)
        if element == "f64":
            return np.where(np.isnan(value), quiet(b), value)
        return register_of(value, element)

    return elementwise(name, 2, apply)
