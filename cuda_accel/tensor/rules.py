"""NumPy's meaning of each function and reduction, as nodes of a trace."""

from __future__ import annotations

import math
import operator
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, as_dtype
from ..core.overrides import IN_DOUBLE
from .functions import COMPARISONS, UFUNCS, can_cast, common, loop
from .values import Number, Reduced, Trace, Value

Operand = Value | Number

_BOOL, _INT64, _UINT64 = map(as_dtype, (np.bool_, np.int64, np.uint64))
_SINGLE, _DOUBLE = map(as_dtype, (np.float32, np.float64))


def concrete(trace: Trace, x: Operand) -> Value:
    """A Python number as NumPy's default type for it."""
    return trace.typed(x, as_dtype(x.kind))


def cast(trace: Trace, x: Operand, dtype: DType) -> Value:
    value = concrete(trace, x)
    if value.dtype.kind == "c" and dtype.kind not in "cb":
        message = "casting complex values to real discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=2)
    return trace.typed(value, dtype)


def check_fits(dtype: DType, out: DType, casting: str) -> None:
    if not can_cast(dtype, out, casting):
        raise TypeError(
            f"out is {out}, which cannot hold a result of {dtype} by the rule {casting!r}"
        )


def apply(
    trace: Trace, name: str, args: Sequence[Operand], dtype: DType | None, casting: str
) -> tuple[Value, ...]:
    """The results of an elementwise function."""
    if name in _COMPOSED:
        if dtype is not None:
            raise TypeError(f"{name} does not take dtype")
        return (_COMPOSED[name](trace, *args),)
    if name not in UFUNCS:
        raise TypeError(f"{name} is not computed on a device: call it on .numpy()")
    ufunc, ops = UFUNCS[name]
    if len(args) != ufunc.nin:
        raise TypeError(f"{name} takes {ufunc.nin} operands, not {len(args)}")
    if all(isinstance(arg, Number) for arg in args):
        args = [concrete(trace, arg) for arg in args]
    dtypes = loop(name, [arg.kind for arg in args], dtype, casting)
    if name.startswith("logical"):
        dtypes = (_BOOL,) * len(dtypes)
    if dtypes[0].kind in "iu" and any(isinstance(arg, Number) for arg in args):
        if name in COMPARISONS:
            return (_compare_exactly(trace, name, args, dtypes[0]),)
        if name == "power" and isinstance(args[1], Number):
            args = [args[0], args[1].then(_natural)]
    if name == "power" and dtypes[0].kind == "i" and isinstance(args[1], Value):
        # The kernel checks an exponent that is computed. This makes a NumPy scalar one.
        args = [args[0], trace.add("positive", dtypes[1], (trace.typed(args[1], dtypes[1]),))]
    typed = tuple(map(trace.typed, args, dtypes))
    results = zip(ops, dtypes[len(args) :], strict=True)
    values = tuple(trace.add(op, to, typed) for op, to in results)
    if name == "power" and dtypes[0].kind not in "biuc" and typed[1].node not in trace.arrays:
        return (_root_if_half(trace, typed[0], typed[1], values[0]),)
    return values


def _root_if_half(trace: Trace, x: Value, exponent: Value, power: Value) -> Value:
    """NumPy takes the square root for a lone exponent of 0.5, which differs at -0.0 and -inf."""
    zero, half, nan = (trace.typed(Number(float, value=n), x.dtype) for n in (0.0, 0.5, math.nan))
    if trace.nodes[exponent.node].op == "constant" and exponent != half:
        return power
    cases = trace.add("equal", _BOOL, (exponent, half)), trace.add("less_equal", _BOOL, (x, zero))
    root = _where(trace, trace.add("equal", _BOOL, (x, zero)), x, nan)
    return _where(trace, trace.add("logical_and", _BOOL, cases), root, power)


def _natural(exponent: int) -> int:
    if exponent < 0:
        raise ValueError(f"integers cannot be raised to a negative integer power, {exponent}")
    return exponent


def _saturated(x: Operand, dtype: DType) -> Operand:
    if isinstance(x, Value) or dtype.kind not in "iu":
        return x
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    return x.then(lambda number: min(max(number, low), high))


def _compare_exactly(trace: Trace, name: str, args: Sequence[Operand], dtype: DType) -> Value:
    """An int beyond the dtype's range compares with every element as it does with zero."""
    (number,) = (arg for arg in args if isinstance(arg, Number))
    compare = getattr(operator, _SYMBOLS[name])
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    fits = number.then(lambda n: low <= n <= high)
    verdict = number.then(lambda n: compare(n, 0) if number is args[0] else compare(0, n))
    compared = trace.add(name, _BOOL, tuple(trace.typed(_saturated(x, dtype), dtype) for x in args))
    return _where(trace, trace.typed(fits, _BOOL), compared, trace.typed(verdict, _BOOL))


def _where(trace: Trace, condition: Operand, a: Operand, b: Operand) -> Value:
    dtype = common([a.kind, b.kind])
    args = trace.typed(condition, _BOOL), trace.typed(a, dtype), trace.typed(b, dtype)
    return trace.add("where", dtype, args)


def _clipper(*ops: str) -> Callable[..., Value]:
    def clip(trace: Trace, x: Operand, *bounds: Operand) -> Value:
        dtype = common([each.kind for each in (x, *bounds)])
        value = trace.typed(x, dtype)
        for op, bound in zip(ops, bounds, strict=True):
            value = trace.add(op, dtype, (value, trace.typed(_saturated(bound, dtype), dtype)))
        return value

    return clip


def _part(op: str) -> Callable[..., Value]:
    def part(trace: Trace, x: Operand) -> Value:
        value = concrete(trace, x)
        return trace.add(op, real_dtype(value.dtype), (value,))

    return part


def _in_double(op: str) -> Callable[..., Value]:
    def special(trace: Trace, *args: Operand) -> Value:
        if len(args) != IN_DOUBLE[op]:
            raise TypeError(f"{op} takes {IN_DOUBLE[op]} operands, not {len(args)}")
        if (dtype := common([arg.kind for arg in args])).kind == "c":
            raise TypeError(f"{op} on a device takes real numbers, not {dtype}")
        value = trace.add(op, _DOUBLE, tuple(trace.typed(arg, _DOUBLE) for arg in args))
        return value if dtype.kind in "biu" else trace.typed(value, common([dtype, _SINGLE]))

    return special


def real_dtype(dtype: DType) -> DType:
    return as_dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


_SYMBOLS = dict(zip(COMPARISONS, ("eq", "ne", "lt", "le", "gt", "ge"), strict=True))
_COMPOSED: dict[str, Callable[..., Value]] = {
    "where": _where,
    "copy": concrete,
    "clip": _clipper("maximum", "minimum"),
    "clip_below": _clipper("maximum"),
    "clip_above": _clipper("minimum"),
    "real": _part("real"),
    "imag": _part("imag"),
    **{name: _in_double(name) for name in IN_DOUBLE},
}


def as_axes(axis: Any) -> tuple[int, ...] | None:
    if axis is None:
        return None
    if type(axis) is int:
        return (axis,)
    if isinstance(axis, bool):
        raise TypeError(f"axis must be None, an int or a tuple of ints, not {axis}")
    try:
        return tuple(map(operator.index, axis if isinstance(axis, tuple | list) else (axis,)))
    except TypeError as error:
        raise TypeError(f"axis must be None, an int or a tuple of ints: {error}") from None


def reduce(
    trace: Trace,
    name: str,
    x: Value,
    axis: tuple[int, ...] | None,
    dtype: DType | None,
    keepdims: bool,
) -> Reduced:
    op = "sum" if name == "sum_squares" else name
    if name in ("any", "all"):
        op, dtype = "sum" if name == "any" else "prod", _BOOL
    elif dtype is None:
        dtype = reduced_dtype(name, x.dtype)
    if name == "sum_squares":
        x = _squared(trace, x, dtype)
    elif not name.startswith("arg"):
        x = cast(trace, x, dtype)
    if dtype == _BOOL:
        if op == "mean":
            raise TypeError("a mean cannot have dtype bool")
        op = {"sum": "max", "prod": "min"}.get(op, op)
    return Reduced(name, op, x, dtype, axis, keepdims)


def reduced_dtype(name: str, dtype: DType) -> DType:
    if name.startswith("arg"):
        return _INT64
    if name in ("min", "max") or dtype.kind not in "biu":
        return real_dtype(dtype) if name == "sum_squares" else dtype
    return as_dtype(np.float64) if name == "mean" else _UINT64 if dtype.kind == "u" else _INT64


def spread_dtype(dtype: DType, asked: DType | None) -> DType:
    """What a variance is computed in."""
    wanted = reduced_dtype("mean", dtype) if asked is None else asked
    if wanted.kind in "biu" or (dtype.kind == "c") != (wanted.kind == "c"):
        raise TypeError(f"the variance of {dtype} cannot be computed in {wanted}")
    return wanted


def accumulated_in(name: str, dtype: DType, out: Any) -> DType:
    """As in NumPy, integers on their way to an `out` of floats are floats, and so do not wrap."""
    if isinstance(out, GpuBuffer) and dtype.kind in "biu" and out.dtype.kind not in "biu":
        return common([dtype, out.dtype])
    return reduced_dtype(name, dtype)


def _squared(trace: Trace, x: Value, dtype: DType) -> Value:
    """The squared magnitude, in at least float32: a half's would soon overflow or vanish."""
    wide = dtype if dtype.kind in "biu" else common([dtype, as_dtype(np.float32)])
    parts = [_part(op)(trace, x) for op in ("real", "imag")] if x.dtype.kind == "c" else [x]
    squares = tuple(trace.add("square", wide, (trace.typed(part, wide),)) for part in parts)
    return squares[0] if len(squares) == 1 else trace.add("add", wide, squares)
