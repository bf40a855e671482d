"""Binary floating-point formats, and rounding a float64 to one of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .table import Array, Function

F32_NAN = np.array(0x7FFFFFFF, np.uint32).view(np.float32)
HALF_NAN = 0x7FFF

TO_INTEGER: dict[str, Function] = {
    "rn": np.rint,
    "rz": np.trunc,
    "rm": np.floor,
    "rp": np.ceil,
}


@dataclass(frozen=True)
class Format:
    precision: int
    min_exponent: int
    largest: float
    native: type[np.floating[Any]] | None = None

    @property
    def smallest_normal(self) -> float:
        return 2.0**self.min_exponent

    def round(self, x: Array, mode: str) -> Array:
        """`x` rounded to this format, as floats at least as wide."""
        if self.native and mode == "rn":
            return x.astype(self.native)
        x = x.astype(np.float64, copy=False)
        exponent = np.maximum(np.frexp(x)[1], self.min_exponent + 1) - self.precision
        rounded: Array = np.ldexp(TO_INTEGER[mode](np.ldexp(x, -exponent)), exponent)
        overflow = np.abs(rounded) > self.largest
        if not np.count_nonzero(overflow):
            return rounded
        above = self.largest if mode in ("rz", "rm") else np.inf
        below = -self.largest if mode in ("rz", "rp") else -np.inf
        return np.where(overflow & np.isfinite(x), np.where(x > 0, above, below), rounded)

    def round_flushing(self, x: Array, mode: str) -> Array:
        """As `round`, but zero where the result, rounded to full precision, is below normal."""
        tiny = np.abs(self.round(2 * x, mode)) < 2 * self.smallest_normal
        return self.round(np.where(tiny, x * 0, x), mode)


FORMATS = {
    "f64": Format(53, -1022, float(np.finfo(np.float64).max), np.float64),
    "f32": Format(24, -126, float(np.finfo(np.float32).max), np.float32),
    "tf32": Format(11, -126, (2 - 2**-10) * 2.0**127),
    "bf16": Format(8, -126, (2 - 2**-7) * 2.0**127),
    "f16": Format(11, -14, 65504.0, np.float16),
    "e5m2": Format(3, -14, 57344.0),
    "e4m3": Format(4, -6, 448.0),
}


def element_type(type_name: str) -> str:
    return type_name.removesuffix("x2")


def value_of(register: Array, type_name: str) -> Array:
    """A register's contents as NumPy floats: float32, unless the type is f64."""
    if type_name == "f16":
        return register.view(np.float16).astype(np.float32)
    if type_name == "bf16":
        return (register.astype(np.uint32) << 16).view(np.float32)
    return register


def register_of(value: Array, type_name: str) -> Array:
    """The register for floats that the type holds exactly. NaN is canonical, except in f64."""
    if type_name == "f64":
        return value
    if type_name == "f32":
        return canonical(value.astype(np.float32))
    if type_name == "f16":
        bits = value.astype(np.float16).view(np.uint16)
    else:
        bits = (value.astype(np.float32).view(np.uint32) >> 16).astype(np.uint16)
    bits[np.isnan(value)] = HALF_NAN
    return bits


def canonical(fresh: Array) -> Array:
    """Give the NaNs of a float32 array the GPU's one bit pattern, in place."""
    nan = np.isnan(fresh)
    if np.count_nonzero(nan):
        fresh[nan] = F32_NAN
    return fresh


def quiet(x: Array) -> Array:
    """Set the quiet bit of float64 NaNs."""
    return np.where(np.isnan(x), (x.view(np.uint64) | 1 << 51).view(np.float64), x)


def flush(value: Array, type_name: str) -> Array:
    """Replace what is subnormal in the type by a zero of the same sign."""
    subnormal = np.abs(value) < FORMATS[type_name].smallest_normal
    return np.where(subnormal, value * 0, value) if np.count_nonzero(subnormal) else value


def saturate(value: Array) -> Array:
    """Clamp to [+0, 1]; NaN becomes +0."""
    return np.where(value > 0, np.minimum(value, 1), 0)


def relu(value: Array) -> Array:
    return np.where(value <= 0, 0, value)
