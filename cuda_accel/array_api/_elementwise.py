"""The elementwise functions, each of which is the ufunc that NumPy has under that name."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..core.buffer import GpuBuffer
from ..routines import maths
from ..routines.operands import Operand, device_among


def _unary(name: str) -> Callable[[GpuBuffer], GpuBuffer]:
    ufunc = getattr(np, name).__name__

    def function(x: GpuBuffer, /) -> GpuBuffer:
        device = x._device if type(x) is GpuBuffer else device_among((x,), name)
        return device.tensor._compute(ufunc, (x,))

    function.__name__ = function.__qualname__ = name
    return function


def _binary(name: str) -> Callable[[Operand, Operand], GpuBuffer]:
    ufunc = getattr(np, name).__name__

    def function(x1: Operand, x2: Operand, /) -> GpuBuffer:
        device = x1._device if type(x1) is GpuBuffer else device_among((x1, x2), name)
        return device.tensor._operate(ufunc, (x1, x2), None)

    function.__name__ = function.__qualname__ = name
    return function


abs, acos, acosh, asin, asinh, atan = map(_unary, ("abs", "acos", "acosh", "asin", "asinh", "atan"))
atanh, bitwise_invert, ceil, conj = map(_unary, ("atanh", "bitwise_invert", "ceil", "conj"))
cos, cosh, exp, expm1, floor = map(_unary, ("cos", "cosh", "exp", "expm1", "floor"))
isfinite, isinf, isnan, log, log1p = map(_unary, ("isfinite", "isinf", "isnan", "log", "log1p"))
log2, log10, logical_not, negative = map(_unary, ("log2", "log10", "logical_not", "negative"))
positive, reciprocal, sign, signbit = map(_unary, ("positive", "reciprocal", "sign", "signbit"))
sin, sinh, square, sqrt, tan, tanh = map(_unary, ("sin", "sinh", "square", "sqrt", "tan", "tanh"))
trunc = _unary("trunc")

add, atan2, bitwise_and = map(_binary, ("add", "atan2", "bitwise_and"))
bitwise_left_shift, bitwise_or = map(_binary, ("bitwise_left_shift", "bitwise_or"))
bitwise_right_shift, bitwise_xor = map(_binary, ("bitwise_right_shift", "bitwise_xor"))
copysign, divide, equal = map(_binary, ("copysign", "divide", "equal"))
floor_divide, greater, greater_equal = map(_binary, ("floor_divide", "greater", "greater_equal"))
hypot, less, less_equal, logaddexp = map(_binary, ("hypot", "less", "less_equal", "logaddexp"))
logical_and, logical_or, logical_xor = map(_binary, ("logical_and", "logical_or", "logical_xor"))
maximum, minimum, multiply = map(_binary, ("maximum", "minimum", "multiply"))
nextafter, not_equal, pow, remainder = map(_binary, ("nextafter", "not_equal", "pow", "remainder"))
subtract = _binary("subtract")


def clip(x: GpuBuffer, /, min: Operand | None = None, max: Operand | None = None) -> GpuBuffer:
    # Unlike NumPy's, it keeps the dtype of x.
    return maths.clip(x, min, max).astype(x.dtype, copy=False)
