"""Runs a Python function on stand-ins for its arguments, to learn what it computes."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn, Self

import numpy as np
from numpy.typing import DTypeLike

from ..core.arithmetic import Arithmetic, Axis, clip
from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, as_dtype, exact_dtype
from ..core.layout import Shape
from ..core.overrides import by_numpy
from ..core.varying import pinned
from . import host_steps, rules
from .functions import CASTINGS
from .values import Number, Reduced, Trace, Value

#: What the operators do to Python numbers.
_ON_HOST: dict[str, Callable[..., Any]] = {
    "add": operator.add, "subtract": operator.sub, "multiply": operator.mul,
    "divide": operator.truediv, "floor_divide": operator.floordiv, "remainder": operator.mod,
    "power": operator.pow, "left_shift": operator.lshift, "right_shift": operator.rshift,
    "bitwise_and": operator.and_, "bitwise_or": operator.or_, "bitwise_xor": operator.xor,
}  # fmt: skip

# NumPy's own code for these uses only what a tracer has.
_GENERIC = {
    np.all, np.amax, np.amin, np.any, np.argmax, np.argmin, np.around, np.can_cast, np.common_type,
    np.fix, np.imag, np.iscomplexobj, np.isneginf, np.isposinf, np.isreal, np.isrealobj, np.max,
    np.mean, np.min, np.prod, np.ptp, np.real, np.result_type, np.round, np.sum,
}  # fmt: skip

_NO_VALUE = "a fused function is traced without its arguments' values, so it cannot {}. {}"
_STATIC = "For a number that is fixed, close over it or pass it in a tuple"


class Tracer(Arithmetic):
    """Stands for a buffer or a number inside a fused function."""

    __slots__ = ("_argument", "_held", "_trace")

    def __init__(
        self, trace: Trace, held: Value | Number | Reduced, argument: bool = False
    ) -> None:
        self._trace = trace
        self._held = held
        self._argument = argument

    @property
    def dtype(self) -> DType:
        return as_dtype(self._held.kind) if isinstance(self._held, Number) else self._held.dtype

    @property
    def real(self) -> Tracer:
        return call("real", self)  # type: ignore[no-any-return]

    @property
    def imag(self) -> Tracer:
        return call("imag", self)  # type: ignore[no-any-return]

    def astype(self, dtype: DTypeLike) -> Tracer:
        trace, to = self._trace, exact_dtype(dtype)
        if isinstance(self._held, Reduced):
            return Tracer(trace, self._held._replace(dtype=to, casts=(*self._held.casts, to)))
        return Tracer(trace, rules.cast(trace, _operand(trace, self), to))

    def _compute(self, name: str, args: tuple[Any, ...], out: Any = None, **options: Any) -> Any:
        _refuse_out(out)
        return call(name, *args, **options)

    def _operate(self, name: str, args: tuple[Any, Any], out: Any) -> Any:
        trace = self._trace
        a, b = (_operand(trace, arg) for arg in args)
        if isinstance(a, Number) and isinstance(b, Number) and name in _ON_HOST:
            return _on_host(trace, _ON_HOST[name], a, b)
        result = call(name, *args)
        if out is None or isinstance(a, Number) or a.node not in trace.arrays:
            return result
        if self._argument:
            raise TypeError(
                "a fused function cannot change its arguments: return the result, and call it "
                "with out="
            )
        rules.check_fits(result.dtype, self.dtype, "same_kind")
        self._held = trace.typed(result._held, self.dtype)
        return self

    def _reduce(self, name: str, axis: Axis, dtype: Any, out: Any, keepdims: bool) -> Self:
        _refuse_out(out)
        trace = self._trace
        x = rules.concrete(trace, _operand(trace, self))
        dtype = None if dtype is None else as_dtype(dtype)
        held = rules.reduce(trace, name, x, rules.as_axes(axis), dtype, bool(keepdims))
        return type(self)(trace, held)

    def _spread(
        self, name: str, axis: Shape | None, dtype: DType | None, keepdims: bool, ddof: float
    ) -> Tracer:
        x = rules.concrete(self._trace, _operand(self._trace, self))
        dtype = rules.spread_dtype(x.dtype, dtype)
        # Elements are not rounded to halves first.
        x = rules.cast(self._trace, x, np.promote_types(dtype, np.float32))
        return Tracer(self._trace, Reduced(name, name, x, dtype, axis, keepdims, ddof=ddof))

    def _has_elements(self) -> bool:
        return isinstance(self._held, Value) and self._held.node in self._trace.arrays

    def _sign_operator(self, name: str, function: Callable[..., Any]) -> Any:
        if isinstance(self._held, Number):
            return _on_host(self._trace, function, self._held)
        return call(name, self)

    def __neg__(self) -> Any:
        return self._sign_operator("negative", operator.neg)

    def __pos__(self) -> Any:
        return self._sign_operator("positive", operator.pos)

    def __abs__(self) -> Any:
        return self._sign_operator("absolute", abs)

    def __bool__(self) -> NoReturn:
        advice = "Use np.where for `if`, & and | for `and` and `or`, np.maximum for max"
        raise TypeError(_NO_VALUE.format("branch on one", advice))

    def __index__(self) -> NoReturn:
        raise TypeError(_NO_VALUE.format("use one as a Python int", _STATIC))

    def __float__(self) -> NoReturn:
        advice = f"Use NumPy's ufuncs in place of the math module. {_STATIC}"
        raise TypeError(_NO_VALUE.format("use one as a Python float", advice))

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.where and len(args) == 3:
            return self._compute("where", args)
        if function is np.clip:
            return clip(self._compute, *args, **kwargs)
        return by_numpy(function, args, kwargs) if function in _GENERIC else self.__array__()

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        advice = "Only operators, ufuncs, where, clip and a final reduction can be fused"
        raise TypeError(_NO_VALUE.format("make a NumPy array of one", advice))

    def __getitem__(self, key: Any) -> NoReturn:
        raise TypeError("a fused function cannot index or iterate: pass the views as arguments")

    def __matmul__(self, other: Any) -> NoReturn:
        raise TypeError("a matrix product cannot be fused: pass its result as an argument")

    __rmatmul__ = __matmul__

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(
            f"a value in a fused function has no {name!r}: it has a dtype but no shape or "
            "contents, and takes operators, ufuncs, astype, clip and a final reduction"
        )

    def __repr__(self) -> str:
        return f"<traced {self.dtype}>"


def _refuse_out(out: Any) -> None:
    if out is not None:
        raise TypeError("out= is not for use inside a fused function: call the function with it")


def _on_host(trace: Trace, function: Callable[..., Any], *args: Number) -> Tracer:
    trace.count_step()
    return Tracer(trace, host_steps.step(function, *args))


def as_number(value: Any, what: str) -> Any:
    """A Python number of exactly a built-in type, or a NumPy scalar."""
    if isinstance(value, np.ndarray) and not value.ndim:
        value = value[()]
    if isinstance(value, np.generic):
        return value
    if isinstance(value, bool):
        return np.bool_(value)
    kinds: tuple[type[Any], ...] = int, float, complex
    for kind in kinds:
        if isinstance(value, kind):
            return kind(value)
    raise TypeError(
        f"{what} must be a GpuBuffer or a number, not {type(value).__name__}: see dev.upload"
    )


def _held(trace: Trace, x: Any, what: str) -> Value | Number | Reduced:
    if isinstance(x, Tracer):
        if x._trace is not trace or not trace.open:
            raise TypeError("this value belongs to another call of a fused function")
        return x._held
    if isinstance(x, GpuBuffer):
        raise TypeError("a fused function can use only the buffers that are its arguments")
    number = as_number(pinned(x), what)
    held = Number(type(number), value=number)
    return trace.typed(held, as_dtype(number.dtype)) if isinstance(number, np.generic) else held


def _operand(trace: Trace, x: Any) -> Value | Number:
    held = _held(trace, x, "an operand")
    if isinstance(held, Reduced):
        raise TypeError(
            f"a reduction ends a fused function, so nothing can be computed from this "
            f"{held.name}: return it, and go on in another function"
        )
    return held


def call(name: str, *args: Any, dtype: DTypeLike | None = None, casting: str = "same_kind") -> Any:
    """The elementwise function `name` of `args`, among which is a `Tracer`."""
    if casting not in CASTINGS:
        raise ValueError(f"casting must be one of {', '.join(CASTINGS)}, not {casting!r}")
    trace = next(arg._trace for arg in args if isinstance(arg, Tracer))
    operands = [_operand(trace, arg) for arg in args]
    values = rules.apply(trace, name, operands, None if dtype is None else as_dtype(dtype), casting)
    results = tuple(Tracer(trace, value) for value in values)
    return results[0] if len(results) == 1 else results


class Traced(NamedTuple):
    trace: Trace
    outputs: tuple[Value | Reduced, ...]
    #: Whether the function returned a tuple.
    several: bool


def trace_function(function: Callable[..., Any], kinds: Sequence[DType | type]) -> Traced:
    """A dtype stands for a buffer, and a type for a Python number or a NumPy scalar."""
    trace = Trace()
    tracers = []
    for position, kind in enumerate(kinds):
        held: Value | Number
        if isinstance(kind, type):
            held = Number(kind, position=position)
            if issubclass(kind, np.generic):
                held = trace.typed(held, as_dtype(kind))
        else:
            held = trace.add("input", kind, value=position)
        tracers.append(Tracer(trace, held, argument=not isinstance(kind, type)))
    try:
        returned = function(*tracers)
        several = isinstance(returned, tuple | list)
        results = [
            _held(trace, each, "what a fused function returns")
            for each in (returned if several else (returned,))
        ]
        outputs = (rules.concrete(trace, r) if isinstance(r, Number) else r for r in results)
        return Traced(trace, tuple(outputs), several)
    finally:
        trace.open = False
