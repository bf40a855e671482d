"""The bounded cache in which an actor keeps its plans."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable
from typing import TypeVar

from ...driver.session.actor import Actor

K = TypeVar("K")
V = TypeVar("V")


class PlanCache(OrderedDict[K, V]):
    """The first plan is the next to go. Use it in the actor's turn.

    A warm call uses `get` and `move_to_end`, which run no Python.

    Give `actor` if queued work or a graph refers to the plans. One that is evicted is then
    destroyed after a wait, unless `is_idle`, and once no graph holds it.
    """

    def __init__(
        self,
        most: int,
        destroy: Callable[[V], object] = lambda plan: None,
        *,
        nbytes: Callable[[V], int] | None = None,
        most_bytes: int = 0,
        actor: Actor | None = None,
        is_idle: Callable[[V], bool] = lambda plan: False,
    ) -> None:
        super().__init__()
        self.most, self.most_bytes = most, most_bytes
        self._destroy, self._nbytes = destroy, nbytes
        self._actor, self._is_idle = actor, is_idle

    @property
    def nbytes(self) -> int:
        return sum(map(self._nbytes, self.values())) if self._nbytes else 0

    def make_room(self, nbytes: int = 0) -> None:
        """For a plan that is yet to be made. One that is too large stays until the next."""
        self.shrink(self.most - 1, self.most_bytes - nbytes)

    def add(self, key: K, plan: V) -> None:
        """For a plan that exists already. One that is too large goes at once."""
        self[key] = plan
        self.shrink(self.most, self.most_bytes)

    def shrink(self, count: int, nbytes: int) -> None:
        while self and (len(self) > count or self.nbytes > nbytes):
            self.evict()

    def evict(self) -> None:
        if self._actor is None:
            self._destroy(self.popitem(last=False)[1])
            return
        # It stays until the wait is over, which Ctrl-C may end.
        key, plan = next(iter(self.items()))
        if not self._is_idle(plan):
            self._actor.drain()
        del self[key]
        self._actor.dispose(plan, functools.partial(self._destroy, plan))

    def close(self) -> None:
        """Destroy them all. The stream is idle."""
        while self:
            self._destroy(self.popitem()[1])
