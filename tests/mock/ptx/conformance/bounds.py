"""How far the ISA lets an approximate instruction stray from the true result."""

import numpy as np

from cuda_accel.mock.ptx.alu.formats import FORMATS, element_type, value_of


def _ulp(value, element):
    format_ = FORMATS[element]
    exponent = np.frexp(np.maximum(np.abs(value), format_.smallest_normal))[1]
    return np.ldexp(1.0, exponent - format_.precision)


def _sine(result, x):
    size = np.abs(x)
    return np.select([size <= 2 * np.pi, size <= 100 * np.pi], [2**-20.5, 2**-14.7], 2.0)


# The largest error, given the size of the result and the operands.
_BOUNDS = {
    ("rcp", "f32"): lambda result, x: _ulp(result, "f32"),
    ("div", "f32"): lambda result, a, b: 2 * _ulp(result, "f32"),
    ("ex2", "f32"): lambda result, x: 2 * _ulp(result, "f32"),
    ("sqrt", "f32"): lambda result, x: result * 2**-23,
    ("rsqrt", "f32"): lambda result, x: result * 2**-22.9,
    ("sin", "f32"): _sine,
    ("cos", "f32"): _sine,
    ("lg2", "f32"): lambda result, x: np.maximum(result, 1) * 2**-22,
    ("tanh", "f32"): lambda result, x: result * 2**-11,
    ("tanh", "f16"): lambda result, x: 2**-10.987,
    ("tanh", "bf16"): lambda result, x: 2**-8,
    ("ex2", "f16"): lambda result, x: np.maximum(result * 2**-9.9, 2**-24),  # or one subnormal
    ("ex2", "bf16"): lambda result, x: result * 2**-7,
    # The ISA gives no figure for f64. The .ftz forms keep 20 bits of the fraction.
    ("rcp", "f64"): lambda result, x: result * 2**-19,
    ("rsqrt", "f64"): lambda result, x: result * 2**-19,
}


def _values(register, type_name):
    element = element_type(type_name)
    halves = register.view(np.uint16) if element != type_name else register
    return value_of(halves, element).astype(np.float64)


def outside_bound(name):
    """A `Snippet.differs` for an approximate form, and None for an exact one."""
    opcode, *modifiers, type_name = name.split(".")
    if "approx" not in modifiers and "full" not in modifiers:
        return None
    element = element_type(type_name)

    @np.errstate(all="ignore")
    def differs(*registers):
        ours, recorded, *sources = (_values(register, type_name) for register in registers)
        # The mock's result is the true one, but for its rounding.
        bound = _BOUNDS[opcode, element](np.abs(ours), *sources) + _ulp(ours, element) / 2
        close = np.isfinite(ours) & (np.abs(ours - recorded) <= bound)
        return ~(close | (ours == recorded) | (np.isnan(ours) & np.isnan(recorded)))

    return differs
