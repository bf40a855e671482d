"""What a call that is being recorded does to Python's objects: found, and then taken back.

A recording repeats the assignments and appends. If there was more, the plain function runs instead.
"""

from __future__ import annotations

import collections
import operator
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.varying import Varying
from ..tensor.attributes import MISSING
from .followers import follower
from .inputs import Inputs
from .places import Place

#: Held from before a call's stand-ins are put in place until they are gone, and by each walk.
lock = threading.RLock()

_CONTAINERS = (collections.OrderedDict, dict, list, set, np.ndarray)
_RESIZED = "it changes a host array or a set, or the size or the keys of a container that it reads"


class Unrepeatable(Exception):
    """A replay would not do all that the function did. The text says why."""


class Effects:
    """Made before the call."""

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs
        mutables = inputs.mutables().values()
        self._containers = [(x, _contents(x)) for x in mutables if isinstance(x, _CONTAINERS)]
        self._lengths = {at: len(log) for at, log in inputs.logs.items()}
        self._before = {expression: place.get() for expression, place in inputs.places.items()}
        #: What the function finds in each place.
        self._given = self._before.copy()
        attributes = (Place(value, name) for value in mutables for name in inputs.stored_names)
        self._absent = [place for place in attributes if place.get() is MISSING]

    def stand_in(self, numbers: Sequence[Any]) -> Sequence[Any]:
        """Put these in the places of the call's numbers, and give the arguments."""
        inputs = self._inputs
        given = {expression: make(numbers) for expression, make in inputs.makers.items()}
        if Varying in map(type, numbers):
            # Of a module that it may pass on or compare, it must have the real one.
            whole = set(map(id, inputs.mutables().values()))
            whole.update(() if inputs.converts else [id(np)])
            others = {key: follower(x) for key, x in self._before.items() if id(x) not in whole}
            given |= {key: value for key, value in others.items() if value is not None}
        self._given |= given
        for expression, value in given.items():
            inputs.places[expression].set(value)
        return inputs.arguments(numbers)  # type: ignore[no-any-return]

    def changes(self) -> dict[str, Any]:
        """By their expressions, what the places hold that have been assigned to."""
        now = {expression: place.get() for expression, place in self._inputs.places.items()}
        return {key: value for key, value in now.items() if value is not self._given[key]}

    def appended(self) -> dict[str, list[Any]]:
        return {at: log[self._lengths[at] :] for at, log in self._inputs.logs.items()}

    def undo(self) -> str:
        """Gives the reason, if any, why `changes` and `appended` were not all that happened."""
        inputs, reason = self._inputs, ""
        containers = {id(container) for container, _ in self._containers}
        for expression, place in inputs.places.items():
            was, now = self._before[expression], place.get()
            step = place.step if isinstance(place.step, str) else place.step[0]
            is_its_own = (
                id(place.holder) in containers
                or expression in inputs.assigned
                or step in inputs.stored_names
            )
            if now is was and now is self._given[expression]:
                continue
            if now is not self._given[expression] and not is_its_own:
                reason = "another thread changed what it reads"
            elif now is MISSING:
                reason = _RESIZED
            elif was is not MISSING:
                place.set(was)
        for place in self._absent:
            if place.get() is not MISSING:
                reason = f"it adds the attribute {place.step}"
                place.set(MISSING)
        for container, contents in self._containers:
            if not _same(_contents(container), contents):
                reason = _RESIZED
                _restore(container, contents)
        for at, log in inputs.logs.items():
            del log[self._lengths[at] :]
        return reason


def _base(container: Any) -> Any:
    """Through it, a subclass runs none of its code."""
    return next(base for base in _CONTAINERS if isinstance(container, base))


def _contents(container: Any) -> Any:
    base = _base(container)
    if base is np.ndarray:
        return container.copy()
    if issubclass(base, dict):
        return [part for pair in base.items(container) for part in pair]
    return list(base.__iter__(container))


def _same(now: Any, was: Any) -> bool:
    if isinstance(was, np.ndarray):
        return bool(now.tobytes() == was.tobytes())
    return len(now) == len(was) and all(map(operator.is_, now, was))


def _restore(container: Any, contents: Any) -> None:
    base = _base(container)
    if base in (np.ndarray, list):
        base.__setitem__(container, slice(None) if base is list else ..., contents)
        return
    base.clear(container)
    if base is set:
        base.update(container, contents)
    else:
        for key, value in zip(contents[::2], contents[1::2], strict=True):
            base.__setitem__(container, key, value)
