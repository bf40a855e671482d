"""Which lane each actor, and each stream from outside, works on."""

from __future__ import annotations

from .lanes import Lane, Lanes

_POOLED = 4
_STAND_INS = 8
# These must never wait behind an actor's work, unless there is to be only one stream.
_HOUSEKEEPING = ("idle", "free", "join", "trace")


class Streams:
    """Makes lanes on first use. Call it inside the context."""

    def __init__(self, lanes: Lanes, policy: str) -> None:
        self._lanes = lanes
        self._policy = policy
        self._named: dict[str, Lane] = {}
        self._pool: list[Lane] = []
        self._actors = 0
        self._stand_ins: dict[int, Lane] = {}
        self._spare: list[Lane] = []

    def named(self, name: str) -> Lane:
        """The lane of an actor, or of one of the housekeeping tasks."""
        if name not in self._named:
            with self._lanes.lock:
                if name not in self._named:
                    self._named[name] = self._assign(name)
        return self._named[name]

    def _assign(self, name: str) -> Lane:
        size = {"single": 1, "pooled": 0 if name in _HOUSEKEEPING else _POOLED}.get(self._policy)
        if not size:
            lane = self._lanes.create()
            lane.idle = name == "idle"
            return lane
        if len(self._pool) < size:
            self._pool.append(self._lanes.create())
        self._actors += 1
        return self._pool[(self._actors - 1) % size]

    def lend(self) -> Lane:
        """A lane for a user."""
        with self._lanes.lock:
            return self._spare.pop() if self._spare else self._lanes.create(shared=True)

    def take_back(self, lane: Lane) -> None:
        self._spare.append(lane)

    def for_handle(self, handle: int) -> Lane:
        """The lane with this handle, or one that stands in for another library's stream.

        Such a stream may be destroyed at any time, so nothing can be recorded on it later.
        """
        if lane := self._lanes.all.get(handle):
            return lane
        with self._lanes.lock:
            lane = self._stand_ins.pop(handle, None)
            if lane is None and len(self._stand_ins) == _STAND_INS:
                lane = self._stand_ins.pop(next(iter(self._stand_ins)))
                lane.waits = True
            lane = self._stand_ins[handle] = lane or self._lanes.create()
            return lane
