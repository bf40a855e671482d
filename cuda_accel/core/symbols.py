"""Sizes as symbols: run a planner once on them, and get its arithmetic back as a function.

A symbol has a value, so the planner takes its usual course. Each comparison on the way becomes a
condition of the function. A symbol is not an int and has no hash, so a use that cannot be followed
raises `TypeError`: wrap that step in `opaque`.

Only names and numbers made in this package go into the generated code.
"""

from __future__ import annotations

import functools
import itertools
import math
import operator
from collections.abc import Callable, Collection, Sequence
from typing import Any, ParamSpec, TypeVar, cast

from .layout import Layout, Shape

_P = ParamSpec("_P")
_R = TypeVar("_R")

#: An expression, and its truth.
Condition = tuple[str, bool]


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
        return _SymbolicLayout(symbol) if type(value) is Layout else symbol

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


def _arithmetic(sign: str, function: Any, neutral: int | None, reflected: bool = False) -> Any:
    def method(self: Symbol, other: Any) -> Any:
        if type(other) is int and other == neutral:
            return self
        pair = (other, self) if reflected else (self, other)
        return self.trace.result(function(*map(_value, pair)), f"{{}} {sign} {{}}", *pair)

    return method


def _comparison(sign: str, function: Any) -> Any:
    def method(self: Symbol, other: Any) -> bool:
        truth = bool(function(self.value, _value(other)))
        if type(other) is Symbol and other.name == self.name:
            return truth
        return self.trace.decide(truth, f"{{}} {sign} {{}}", self, other)

    return method


class Symbol:
    __slots__ = ("name", "trace", "value")

    def __init__(self, trace: Trace, name: str, value: Any) -> None:
        self.trace, self.name, self.value = trace, name, value

    __add__ = _arithmetic("+", operator.add, 0)
    __radd__ = _arithmetic("+", operator.add, 0, reflected=True)
    __sub__ = _arithmetic("-", operator.sub, 0)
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
        return self.trace.result(-self.value, "-{}", self)

    def __abs__(self) -> Any:
        return self.trace.result(abs(self.value), "abs({})", self)

    def __bool__(self) -> bool:
        return self.trace.decide(bool(self.value), "{}", self)


class _SymbolicLayout(Layout):
    """Its `form` is fixed. It lacks the attributes that it does not follow."""

    __slots__ = ("name", "trace", "value")
    __hash__ = None  # type: ignore[assignment]

    def __init__(self, symbol: Symbol, *axes: Shape) -> None:
        self.trace, self.name, self.value = symbol.trace, symbol.name, symbol.value
        self.dtype, self.writable = self.value.dtype, self.value.writable
        self.shape, self.strides = axes or (self._follow("shape"), self._follow("strides"))
        self.size = math.prod(self.shape) if axes else self._follow("size")
        self.nbytes = self.size * self.dtype.itemsize

    def _follow(self, name: str) -> Any:
        return self.trace.result(getattr(self.value, name), f"{{}}.{name}", self)

    def with_axes(self, shape: Sequence[int], strides: Sequence[int]) -> Layout:
        """The generated code makes it only if it is needed whole."""
        axes = tuple(shape), tuple(strides)
        name = self.trace.names.of("{}.with_axes({}, {})", self, *axes)
        return _SymbolicLayout(Symbol(self.trace, name, self.value.with_axes(*_value(axes))), *axes)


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
        return trace.result(run(*map(_value, args)), template, function, *args)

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


def _value(part: Any) -> Any:
    if type(part) is tuple:
        return tuple(map(_value, part))
    return part.value if isinstance(part, Symbol | _SymbolicLayout) else part
