"""Sizes as symbols: run a planner once on them, and get its arithmetic back as a function.

A symbol has a value, so the planner takes its usual course. Each comparison on the way becomes a
condition of the function. A symbol is not an int and has no hash, so a use that cannot be followed
raises `TypeError`: wrap that step in `opaque`.

Most of a planner's comparisons follow from earlier ones, or from the layouts being contiguous. So a
trace keeps bounds on each symbol, and leaves out the conditions that those decide.

Only names and numbers made in this package go into the generated code.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from . import layout as layouts
from .dtypes import DType
from .layout import Layout, Shape

_P = ParamSpec("_P")
_R = TypeVar("_R")

#: An expression, and its truth.
Condition = tuple[str, bool]
#: The least and the most that a number can be.
Bounds = tuple[float, float]

_ANY: Bounds = -math.inf, math.inf
_USUAL_LENGTHS = 2, (1 << 31) - 1


class Names:
    """Traces that share these give the same expression the same name."""

    def __init__(self) -> None:
        self.constants: dict[str, Any] = {}
        #: For each name, its expression and the names in that.
        self.definitions: dict[str, tuple[str, list[str]]] = {}
        self._known: dict[str, str] = {}
        self._numbers = itertools.count()

    def of(self, template: str, *parts: Any) -> str:
        used: list[str] = []
        text = template.format(*(self._spelled(part, used) for part in parts))
        name = self._known.setdefault(text, f"v{next(self._numbers)}")
        self.definitions[name] = text, used
        return name

    def _spelled(self, part: Any, used: list[str]) -> str:
        if isinstance(part, Symbol | _SymbolicLayout):
            used.append(part.name)
            return part.name
        if type(part) is int:
            return f"({part})"
        if type(part) is tuple:
            return f"({''.join(f'{self._spelled(item, used)}, ' for item in part)})"
        if _trace_in((part,)):
            raise TypeError(f"a {type(part).__name__} of symbols must be made by `opaque`")
        self.constants[name := f"c{id(part)}"] = part
        return name


class Trace:
    def __init__(self, names: Names) -> None:
        self.names = names
        self._conditions: dict[str, bool] = {}
        self._bounds: dict[str, Bounds] = {}
        #: The layouts so far that are just as `packed` would make them.
        self.packed: list[_SymbolicLayout] = []

    def argument(self, values: Sequence[Any]) -> tuple[Any, ...]:
        """The function's argument, with symbols for the sizes of the layouts in it."""
        return tuple(
            self.result(value, "key[{}]", k) if type(value) is Layout else value
            for k, value in enumerate(values)
        )

    def result(self, value: Any, template: str, *parts: Any) -> Any:
        symbol = Symbol(self, self.names.of(template, *parts), value)
        if type(value) is tuple:
            return tuple(self.result(item, "{}[{}]", symbol, k) for k, item in enumerate(value))
        return self._layout(symbol) if type(value) is Layout else symbol

    def _layout(self, symbol: Symbol) -> _SymbolicLayout:
        value = symbol.value
        shape = tuple(map(self._length, self.result(value.shape, "{}.shape", symbol)))
        strides = self.result(value.strides, "{}.strides", symbol)
        if self.decide(value.c_contiguous, "{}.c_contiguous", symbol) and value.size:
            dense = layouts.c_strides(shape, value.dtype.itemsize)
            # An axis of length one may have any stride.
            strides = tuple((dense if n > 1 else strides)[k] for k, n in enumerate(value.shape))
        layout = _SymbolicLayout(symbol, shape, strides)
        layout.c_contiguous = value.c_contiguous
        if value.c_contiguous and value.writable and min(value.shape, default=2) > 1:
            self.packed.append(layout)
        return layout

    def _length(self, n: Symbol) -> Any:
        least, most = _USUAL_LENGTHS
        if self.decide(least <= n.value <= most, "{} <= {} <= {}", least, n, most):
            return self.bound(n, _USUAL_LENGTHS)
        return n.value if n.value < least and n == n.value else n

    def bounds(self, number: Any) -> Bounds:
        if type(number) is Symbol:
            return self._bounds.get(number.name, _ANY)
        return (number, number) if isinstance(number, int | float) else _ANY

    def bound(self, symbol: Symbol, bounds: Bounds) -> Symbol:
        least, most = self.bounds(symbol)
        self._bounds[symbol.name] = max(least, bounds[0]), min(most, bounds[1])
        return symbol

    def decide(self, truth: bool, template: str, *parts: Any) -> bool:
        self._conditions[self.names.of(template, *parts)] = truth
        return truth

    def function(
        self, result: Any, known: Collection[Condition]
    ) -> tuple[Callable[[Any], Any], list[Condition]]:
        """It gives `result`, or the number of the first of its conditions that does not hold."""
        definitions, lines, defined = self.names.definitions, [], set()

        def spelled(name: str) -> str:
            text, used = definitions[name]
            for each in used:
                if each not in defined:
                    defined.add(each)
                    lines.append(f"{each} = {spelled(each)}")
            return text

        conditions = [each for each in self._conditions.items() if each not in known]
        for number, (name, truth) in enumerate(conditions):
            lines.append(f"if {'not ' * truth}({spelled(name)}): return {number}")
        lines.append(f"return {spelled(self.names.of('{}', result))}")
        made: dict[str, Any] = dict(self.names.constants)
        exec(compile("\n ".join(["def sizes(key):", *lines]), "<cuda_accel sizes>", "exec"), made)
        return made.pop("sizes"), conditions


def _sum(a: Bounds, b: Bounds) -> Bounds:
    return a[0] + b[0], a[1] + b[1]


def _difference(a: Bounds, b: Bounds) -> Bounds:
    return a[0] - b[1], a[1] - b[0]


def _product(a: Bounds, b: Bounds) -> Bounds:
    return (a[0] * b[0], a[1] * b[1]) if min(a[0], b[0]) > 0 else _ANY


def _quotient(a: Bounds, b: Bounds) -> Bounds:
    return (a[0] // b[1], a[1] // b[0]) if min(a[0], b[0]) > 0 and a[1] + b[1] < math.inf else _ANY


_BOUNDS = {"+": _sum, "-": _difference, "*": _product, "//": _quotient}


def _arithmetic(sign: str, function: Any, neutral: int | None, reflected: bool = False) -> Any:
    def method(self: Symbol, other: Any) -> Any:
        if type(other) is int and other == neutral:
            return self
        trace, pair = self.trace, (other, self) if reflected else (self, other)
        if sign == "*" and type(other) is int and not other:
            return 0
        if sign == "*" and type(other) is Symbol and other.name < self.name:
            pair = other, self
        result = trace.result(function(*map(value_of, pair)), f"{{}} {sign} {{}}", *pair)
        if sign in _BOUNDS:
            trace.bound(result, _BOUNDS[sign](*map(trace.bounds, pair)))
        return result

    return method


def _comparison(sign: str, function: Any) -> Any:
    def method(self: Symbol, other: Any) -> bool:
        trace, truth = self.trace, bool(function(self.value, value_of(other)))
        if type(other) is Symbol and other.name == self.name:
            return truth
        (least, most), (other_least, other_most) = trace.bounds(self), trace.bounds(other)
        if sign == "==":
            settled = most < other_least or least > other_most
        else:
            settled = function(least, other_most) == function(most, other_least)
        if settled:
            return truth
        trace.decide(truth, f"{{}} {sign} {{}}", self, other)
        if sign == "==" and truth and type(other) is Symbol:
            # From here on they are one, so that what is made of them has one name too.
            self.name = other.name = trace.bound(other, (least, most)).name
        elif sign != "==" and type(other) is int and type(self.value) is int:
            gap = not function(other, other) if truth else function(other, other)
            below = truth == ("<" in sign)
            trace.bound(self, (-math.inf, other - gap) if below else (other + gap, math.inf))
        return truth

    return method


class Symbol:
    __slots__ = ("name", "trace", "value")

    def __init__(self, trace: Trace, name: str, value: Any) -> None:
        self.trace, self.name, self.value = trace, name, value

    __add__ = _arithmetic("+", operator.add, 0)
    __radd__ = _arithmetic("+", operator.add, 0, reflected=True)
    __sub__ = _arithmetic("-", operator.sub, 0)
    __rsub__ = _arithmetic("-", operator.sub, None, reflected=True)
    __mul__ = __rmul__ = _arithmetic("*", operator.mul, 1)
    __floordiv__ = _arithmetic("//", operator.floordiv, 1)
    __rfloordiv__ = _arithmetic("//", operator.floordiv, None, reflected=True)
    __mod__ = _arithmetic("%", operator.mod, None)
    __rrshift__ = _arithmetic(">>", operator.rshift, None, reflected=True)
    __eq__ = _comparison("==", operator.eq)
    __lt__, __gt__ = _comparison("<", operator.lt), _comparison(">", operator.gt)
    __le__, __ge__ = _comparison("<=", operator.le), _comparison(">=", operator.ge)
    __hash__ = None  # type: ignore[assignment]

    def __neg__(self) -> Any:
        least, most = self.trace.bounds(self)
        return self.trace.bound(self.trace.result(-self.value, "-{}", self), (-most, -least))

    def __abs__(self) -> Any:
        if self.trace.bounds(self)[0] >= 0:
            return self
        return self.trace.result(abs(self.value), "abs({})", self)

    def __bool__(self) -> bool:
        least, most = self.trace.bounds(self)
        return least > 0 or most < 0 or self.trace.decide(bool(self.value), "{}", self)


class _SymbolicLayout(Layout):
    """Its `form` is fixed. It lacks the attributes that it does not follow."""

    __slots__ = ("name", "trace", "value")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, symbol: Symbol, shape: Shape, strides: Shape) -> None:
        self.trace, self.name, self.value = symbol.trace, symbol.name, symbol.value
        self.dtype, self.writable = self.value.dtype, self.value.writable
        self.shape, self.strides, self.size = shape, strides, math.prod(shape)
        self.nbytes = self.size * self.dtype.itemsize

    def with_axes(self, shape: Sequence[int], strides: Sequence[int]) -> Layout:
        """The generated code makes it only if it is needed whole."""
        axes = tuple(shape), tuple(strides)
        name = self.trace.names.of("{}.with_axes({}, {})", self, *axes)
        return _SymbolicLayout(
            Symbol(self.trace, name, self.value.with_axes(*value_of(axes))), *axes
        )


def packed(shape: Shape, dtype: DType) -> Layout:
    """As `layout.packed`, for lengths that may be symbols."""
    if (trace := _trace_in(shape)) is None:
        return layouts.packed(shape, dtype)
    names = [getattr(n, "name", None) for n in shape]
    for known in trace.packed:
        if known.dtype == dtype and [getattr(n, "name", "") for n in known.shape] == names:
            return known
    value = layouts.packed(value_of(shape), dtype)
    symbol = Symbol(trace, trace.names.of("{}({}, {})", layouts.packed, shape, dtype), value)
    return _SymbolicLayout(symbol, shape, layouts.c_strides(shape, dtype.itemsize))


def assume(truth: bool) -> None:
    """For what holds of the call that is traced. The comparisons in it become conditions."""
    assert truth


def opaque(function: Callable[_P, _R]) -> Callable[_P, _R]:
    """Given symbols, it is called again by the generated code instead of being followed.

    It must be pure, take its arguments by position, and always give a result of one form.
    """

    @functools.wraps(function, updated=())
    def call(*args: Any) -> Any:
        run = cast(Any, function)
        if (trace := _trace_in(args)) is None:
            return run(*args)
        template = f"{{}}({', '.join(['{}'] * len(args))})"
        return trace.result(run(*map(value_of, args)), template, function, *args)

    return cast(Callable[_P, _R], call)


def _trace_in(parts: tuple[Any, ...]) -> Trace | None:
    for part in parts:
        if type(part) is int:
            continue
        if isinstance(part, Symbol | _SymbolicLayout):
            return part.trace
        if isinstance(part, tuple | list) and (trace := _trace_in(tuple(part))):
            return trace
    return None


def value_of(part: Any) -> Any:
    if type(part) is tuple:
        return tuple(map(value_of, part))
    return part.value if isinstance(part, Symbol | _SymbolicLayout) else part
