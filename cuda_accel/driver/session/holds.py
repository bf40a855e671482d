"""Puts off destroying plans and handles for as long as a graph refers to them."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Protocol


class Holder(Protocol):
    def release(self) -> None:
        """Destroy what refers to the held things, and then call `Holds.let_go`."""


class Holds:
    """Things are told apart by identity. Call it inside the context."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._held: dict[Holder, dict[int, object]] = {}
        self._put_off: dict[int, Callable[[], object]] = {}

    def hold(self, holder: Holder, thing: object) -> None:
        with self._lock:
            self._held.setdefault(holder, {})[id(thing)] = thing

    def dispose(self, thing: object, destroy: Callable[[], object]) -> None:
        """Call `destroy` now, or when the last holder of `thing` lets go."""
        with self._lock:
            if self._is_held(id(thing)):
                self._put_off[id(thing)] = destroy
                return
        destroy()

    def let_go(self, holder: Holder) -> None:
        with self._lock:
            things = self._held.pop(holder, {})
            # Backwards, since a plan is held after the handle that made it.
            free = [k for k in reversed(things) if k in self._put_off and not self._is_held(k)]
            due = [self._put_off.pop(key) for key in free]
        for destroy in due:
            destroy()

    def close(self) -> None:
        """Release every holder. The device is idle."""
        for holder in list(self._held):
            holder.release()

    def _is_held(self, key: int) -> bool:
        return any(key in things for things in self._held.values())
