"""The variants to try, and what the user's functions make of each."""

from __future__ import annotations

import inspect
import itertools
import math
import random
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from .results import Params

_MACRO = re.compile(r"[A-Za-z_]\w*", re.ASCII)


class Space:
    def __init__(self, space: Mapping[str, Iterable[Any]]) -> None:
        if not isinstance(space, Mapping):
            raise TypeError(f"space maps macro names to their values, and is not {space!r}")
        self._values = {name: _checked(name, values) for name, values in space.items()}
        self.size = math.prod(map(len, self._values.values()))

    def variants(self, seed: int | None) -> Iterator[Params]:
        """Each one once: with the last macro varying fastest, or shuffled by `seed`."""
        columns = self._values.values()
        rows = itertools.product(*columns) if seed is None else map(self._at, self._shuffled(seed))
        return (dict(zip(self._values, row, strict=True)) for row in rows)

    def _shuffled(self, seed: int) -> Iterator[int]:
        """Fisher and Yates's shuffle, which stores only the places that it has changed."""
        draw, moved = random.Random(seed).randrange, dict[int, int]()
        for place in range(self.size):
            other = draw(place, self.size)
            yield moved.get(other, other)
            moved[other] = moved.pop(place, place)

    def _at(self, number: int) -> tuple[Any, ...]:
        row = []
        for values in self._values.values():
            number, index = divmod(number, len(values))
            row.append(values[index])
        return tuple(row)

    def function(self, given: Any, what: str) -> Callable[[Params], Any]:
        """`given` is a value, or takes the macros by their names, or as one dict."""
        if not callable(given):
            return lambda params: given
        parameters = list(inspect.signature(given).parameters.values())
        if any(each.kind is each.VAR_KEYWORD for each in parameters):
            return lambda params: given(**params)
        names = [each.name for each in parameters if each.name in self._values]
        needed = [each.name for each in parameters if each.default is each.empty]
        if set(needed) <= set(names):
            return lambda params: given(**{name: params[name] for name in names})
        if len(needed) == 1:
            return lambda params: given(dict(params))
        unknown = next(name for name in needed if name not in names)
        raise TypeError(
            f"{what} takes {unknown!r}, which is not in space: it may take some of "
            f"{', '.join(self._values)} by name, or all as one dict"
        )


def _checked(name: Any, given: Any) -> list[Any]:
    if not (isinstance(name, str) and _MACRO.fullmatch(name)):
        raise ValueError(f"{name!r} in space is not the name of a macro")
    if isinstance(given, str | bytes) or not isinstance(given, Iterable):
        raise TypeError(f"space[{name!r}] is a list of values, not {given!r}: put it in brackets")
    values = [each.item() if isinstance(each, np.generic) else each for each in given]
    if not values:
        raise ValueError(f"space[{name!r}] has no values")
    for value in values:
        if not isinstance(value, int | float | str):
            raise TypeError(f"space[{name!r}] holds {value!r}: a value is a number or C++ as a str")
        if isinstance(value, str) and ("\n" in value or "\0" in value):
            raise ValueError(f"space[{name!r}] holds {value!r}: a macro's value is one line")
    return list({_spelled(value): value for value in values}.values())


def _spelled(value: Any) -> str:
    return str(int(value) if isinstance(value, int) else value)


def definitions(params: Params) -> tuple[str, ...]:
    return tuple(f"-D{name}={_spelled(value)}" for name, value in params.items())
