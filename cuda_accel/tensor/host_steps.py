"""Python numbers in a trace, and the steps by which the host works them out for each call."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

#: From a call's arguments to a number, or to its bytes.
Getter = Callable[[tuple[Any, ...]], Any]


class Number:
    """A constant, an argument, or a function of earlier numbers. Equal only to itself."""

    __slots__ = ("args", "constant", "function", "kind", "position", "value")

    def __init__(
        self,
        kind: type,
        *,
        value: Any = None,
        position: int | None = None,
        function: Callable[..., Any] | None = None,
        args: tuple[Number, ...] = (),
    ) -> None:
        self.kind = kind
        self.value = value
        self.position = position
        self.function = function
        self.args = args
        self.constant = position is None and function is None

    def then(self, function: Callable[[Any], Any]) -> Number:
        """What `function` makes of it. It still promotes as this kind."""
        if self.constant:
            return Number(self.kind, value=function(self.value))
        return Number(self.kind, function=function, args=(self,))


def step(function: Callable[..., Any], *args: Number) -> Number:
    """An operator's result, whose type the trace goes on to rely on."""
    kind = type(function(*(arg.value if arg.constant else arg.kind(1) for arg in args)))

    def checked(*values: Any) -> Any:
        result = function(*values)
        if result.__class__ is not kind:
            raise TypeError(
                f"a step on numbers gave {result!r} where the trace has {kind.__name__}: pass "
                f"them as {type(result).__name__}"
            )
        return result

    return Number(kind, function=checked, args=args)


def program(numbers: Sequence[Number]) -> Callable[[tuple[Any, ...]], list[Any]]:
    """From a call's arguments to these numbers, taking each step once."""
    order = _in_order(numbers)
    slots = {number: slot for slot, number in enumerate(order)}
    constants = [number.value for number in order]
    loads = [(slots[n], n.position) for n in order if n.position is not None]
    steps = [
        (slots[n], n.function, slots[n.args[0]], slots[n.args[1]] if n.args[1:] else None)
        for n in order
        if n.function is not None
    ]
    wanted = [slots[number] for number in numbers]

    def run(args: tuple[Any, ...]) -> list[Any]:
        values = constants.copy()
        for slot, position in loads:
            values[slot] = args[position]
        for slot, function, a, b in steps:
            values[slot] = function(values[a]) if b is None else function(values[a], values[b])
        return [values[slot] for slot in wanted]

    return run


def getter(number: Number) -> Getter:
    if number.position is not None:
        return operator.itemgetter(number.position)
    run = program([number])
    return lambda args: run(args)[0]


def _in_order(numbers: Sequence[Number]) -> list[Number]:
    """These and all that they come from, each after its own arguments."""
    done: dict[Number, None] = {}
    stack = list(numbers)
    while stack:
        if waiting := [arg for arg in stack[-1].args if arg not in done]:
            stack += waiting
        else:
            done[stack.pop()] = None
    return list(done)
