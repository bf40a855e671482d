"""The `.approx` and `.full` instructions.

The GPU's tables are not published, so these give the nearest result, which lies within the
bounds that the ISA states.
"""

import numpy as np

from .floating import elementwise, reader, rounder, with_f64_nans
from .formats import element_type, flush, register_of
from .table import Array, Form, Function, Name, instruction, uniform

_FUNCTIONS: dict[str, Function] = {
    "rcp": np.reciprocal,
    "sqrt": np.sqrt,
    "rsqrt": lambda a: 1 / np.sqrt(a),
    "sin": lambda a: np.sin(flush(a, "f32")),
    "cos": np.cos,
    "lg2": np.log2,
    "ex2": np.exp2,
    "tanh": np.tanh,
    "div": np.divide,
}


def _fast_divide(a: Array, b: Array) -> Array:
    # This is a * (1 / b), and the reciprocal of a huge divisor is flushed to zero.
    return np.where(np.abs(b) > 2.0**126, a * np.copysign(0.0, b), a / b)


@instruction(
    "rcp|sqrt|rsqrt|sin|cos|lg2|ex2 approx {ftz} f32",
    "div approx|full {ftz} f32",
    "tanh approx f32|f16|f16x2|bf16|bf16x2",
    "ex2 approx f16|f16x2",
    "ex2 approx ftz bf16|bf16x2",
)
def _narrow(name: Name) -> Form:
    element = element_type(name.type)
    round_ = rounder(name, element)
    read = reader(name, element)
    divides = name.opcode == "div"
    compute = _fast_divide if divides and "approx" in name else _FUNCTIONS[name.opcode]

    def apply(*operands: Array) -> Array:
        value = compute(*(read(x).astype(np.float64) for x in operands))
        return register_of(round_(value, "rn"), element)

    return elementwise(name, 2 if divides else 1, apply)


@instruction("rsqrt approx f64")
def _rsqrt_f64(name: Name) -> Form:
    return uniform("f64", 1, lambda a: with_f64_nans(1 / np.sqrt(a), a))


@instruction("rcp|rsqrt approx ftz f64")
def _upper_word(name: Name) -> Form:
    """These read and write only the upper 32 bits."""
    compute, upper = _FUNCTIONS[name.opcode], np.uint64(0xFFFFFFFF << 32)

    def apply(a: Array) -> Array:
        value = flush(compute(flush((a.view(np.uint64) & upper).view(np.float64), "f64")), "f64")
        bits = np.where(np.isnan(value), np.uint64(0x7FFFFFFF << 32), value.view(np.uint64) & upper)
        return bits.view(np.float64)

    return uniform("f64", 1, apply)
