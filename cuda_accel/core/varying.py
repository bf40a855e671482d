"""Stand-ins for a jitted function's numbers, which note what is computed from them.

An operator on one gives another. Elementwise calls, fills and kernels take one as a parameter that
can change. Any other use pins its value, as a comparison pins its outcome: the recording then
serves only calls in which that is the same.
"""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NoReturn

import numpy as np

_ARITHMETIC = (
    "add", "sub", "mul", "truediv", "floordiv", "mod", "pow",
    "lshift", "rshift", "and", "or", "xor",
)  # fmt: skip
_NUMPYS = (np.integer, np.inexact)
_ON_HOST = (np.ndarray, np.generic)
_COMPARISONS = ("lt", "le", "eq", "ne", "gt", "ge")


def can_vary(value: Any) -> bool:
    kind = type(value)
    return kind in (int, float, complex) or (issubclass(kind, _NUMPYS) and value.dtype.kind != "m")


class Tape:
    """A list of values: a call's numbers, and then constants and the results of steps."""

    def __init__(self, numbers: Sequence[Any]) -> None:
        self.values = list(numbers)
        self.open = True
        #: The places whose stand-ins went where their type mattered, which spoils the recording.
        self.misused: set[int] = set()
        self._errors = np.geterr()
        self._count = len(numbers)
        #: Each result's place, its function and operands' places, and its type.
        self._steps: list[tuple[int, Callable[..., Any], tuple[int, ...], type]] = []
        self._known: dict[tuple[Any, ...], int] = {}
        self._pinned: dict[int, str] = {}

    def stand_in(self, index: int) -> Varying:
        return Varying(self, index)

    def pin(self, index: int) -> Any:
        value = self.values[index]
        if self.open:
            # Unlike `==`, this tells 0.0 from -0.0, and finds NaN the same.
            self._pinned[index] = _spelled(value)
        return value

    def step(self, function: Callable[..., Any], *operands: Any) -> int:
        """The place of `function(*operands)`."""
        places = tuple(map(self._place, operands))
        errors = np.geterr()
        if (key := (function, places, *errors.values())) not in self._known:
            if errors != self._errors:
                function = np.errstate(**errors)(function)
            result = function(*[self.values[place] for place in places])
            self._known[key] = len(self.values)
            self._steps.append((len(self.values), function, places, type(result)))
            self.values.append(result)
        return self._known[key]

    def _place(self, operand: Any) -> int:
        if type(operand) is Varying and operand._tape is self:
            return operand._index
        operand = pinned(operand)
        if (key := (_spelled(operand),)) not in self._known:
            self._known[key] = len(self.values)
            self.values.append(operand)
        return self._known[key]

    def sources(self, places: set[int]) -> set[int]:
        """The call's numbers that those were computed from."""
        places = set(places)
        for place, _, operands, _ in reversed(self._steps):
            places.update(operands if place in places else ())
        return {place for place in places if place < self._count}

    def close(self) -> None:
        self.open, self._known = False, {}

    def run(self, numbers: Sequence[Any]) -> list[Any] | None:
        """The values for other numbers. None if the function would not go the same way."""
        values = self.values.copy()
        values[: self._count] = numbers
        try:
            for place, function, operands, kind in self._steps:
                values[place] = result = function(*[values[operand] for operand in operands])
                if type(result) is not kind:
                    return None
        except (ArithmeticError, TypeError, ValueError):
            return None
        for place, spelled in self._pinned.items():
            if _spelled(values[place]) != spelled:
                return None
        return values


def _spelled(value: Any) -> str:
    # NumPy's print options can shorten a repr.
    return f"{type(value)}{value.tobytes()!r}" if isinstance(value, np.generic) else repr(value)


class Varying:
    """To `isinstance` it is its number."""

    __slots__ = ("_index", "_tape")

    def __init__(self, tape: Tape, index: int) -> None:
        self._tape, self._index = tape, index

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(present(self))

    def _derived(self, function: Callable[..., Any], *operands: Any) -> Any:
        tape = self._tape
        if not all(type(x) in (Varying, bool, np.bool_) or can_vary(x) for x in operands):
            return NotImplemented
        if not tape.open:
            return function(*map(pinned, operands))
        place = tape.step(function, *operands)
        return Varying(tape, place) if can_vary(tape.values[place]) else tape.pin(place)

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Any:
        kinds = map(type, (*args, *options.get("out", ())))
        if any(hasattr(kind, "__dlpack__") and not issubclass(kind, _ON_HOST) for kind in kinds):
            return NotImplemented
        if method == "__call__" and not options:
            # NumPy's scalars make arrays of themselves to compare.
            args = tuple([x[()] if type(x) is np.ndarray and not x.ndim else x for x in args])
            result = self._derived(ufunc, *args)
            if result is not NotImplemented:
                return result
        return getattr(ufunc, method)(*map(pinned, args), **options)

    def __array__(self, dtype: Any = None, copy: Any = None) -> Any:
        if self._tape.open and dtype is None and not isinstance(self, np.generic):
            self._refuse()
        return np.array(pinned(self), dtype)

    def _refuse(self) -> NoReturn:
        """As an array, a Python number would no longer take the other operand's dtype."""
        self._tape.misused.add(self._index)
        raise TypeError("a jitted function's number was made into an array")

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        getattr(present(self), name)
        return present(self).dtype if name == "dtype" else getattr(pinned(self), name)

    def __bool__(self) -> bool:
        return bool(self._derived(bool, self))

    def __divmod__(self: Any, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __reduce__(self) -> tuple[Any, ...]:
        return operator.pos, (pinned(self),)


def _binary(function: Callable[..., Any], reflected: bool) -> Callable[..., Any]:
    def method(self: Varying, other: Any) -> Any:
        operands = (other, self) if reflected else (self, other)
        if type(other) in (list, tuple, str, np.ndarray):
            return function(*map(pinned, operands))
        return self._derived(function, *operands)

    return method


def following(function: Callable[..., Any]) -> Callable[..., Any]:
    """The function, which now gives a stand-in for stand-ins, where it would have pinned them."""

    def follower(*args: Any, **options: Any) -> Any:
        first = next((arg for arg in args if type(arg) is Varying), None)
        result = NotImplemented if first is None or options else first._derived(function, *args)
        return function(*map(pinned, args), **options) if result is NotImplemented else result

    return follower


def _pinning(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *rest: function(pinned(self), *rest)


for _name in _ARITHMETIC:
    setattr(Varying, f"__{_name}__", _binary(getattr(operator, f"__{_name}__"), False))
    setattr(Varying, f"__r{_name}__", _binary(getattr(operator, f"__{_name}__"), True))
for _name in _COMPARISONS:
    setattr(Varying, f"__{_name}__", _binary(getattr(operator, _name), False))
_FUNCTIONS: tuple[Callable[..., Any], ...] = (
    operator.neg, operator.pos, abs, operator.invert, round, math.floor, math.ceil, math.trunc,
)  # fmt: skip
for _each in _FUNCTIONS:
    setattr(Varying, f"__{_each.__name__}__", following(_each))
# Python insists that these give a real number or text.
_CONVERSIONS: tuple[Callable[..., Any], ...] = (
    int, float, complex, operator.index, hash, format, str, repr,
)  # fmt: skip
for _each in _CONVERSIONS:
    setattr(Varying, f"__{_each.__name__}__", _pinning(_each))


def present(value: Any) -> Any:
    """A stand-in's number in this call, for what depends only on its type. Else `value`."""
    return value._tape.values[value._index] if type(value) is Varying else value


def pinned(value: Any) -> Any:
    """As `present`, for a use that cannot follow a change."""
    return value._tape.pin(value._index) if type(value) is Varying else value


class Changing(bytes):
    """Parameters of which some come from a tape. Whoever does not follow them must pin them."""

    #: Each part's offset, and its place on the tape.
    parts: tuple[tuple[int, Tape, int], ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return bytes, (bytes(self),)


def encoded(function: Callable[..., bytes], *operands: Any) -> bytes:
    """`function(*operands)`, as `Changing` bytes if a stand-in is among them."""
    tape = next((x._tape for x in operands if type(x) is Varying and x._tape.open), None)
    if tape is None:
        return function(*map(present, operands))
    place = tape.step(function, *operands)
    data = Changing(tape.values[place])
    data.parts = ((0, tape, place),)
    return data


def joined(pieces: Sequence[bytes]) -> bytes:
    data, parts, start = Changing(b"".join(pieces)), [], 0
    for piece in pieces:
        parts += [(start + at, *source) for at, *source in getattr(piece, "parts", ())]
        start += len(piece)
    data.parts = tuple(parts)
    return data if parts else bytes(data)


def fixed(data: bytes) -> bytes:
    """For a use that cannot follow a change."""
    for _, tape, place in getattr(data, "parts", ()):
        tape.pin(place)
    return bytes(data)
