"""Which stream each actor, and each stream from outside, works on."""

from __future__ import annotations

from .tracker import StreamTracker, TrackedStream

_POOLED = 4
_STAND_INS = 8
# These must never wait behind an actor's work, unless there is to be only one stream.
_HOUSEKEEPING = ("idle", "free", "join", "trace", "bench")


class Streams:
    """Makes streams on first use. Call it inside the context."""

    def __init__(self, tracker: StreamTracker, policy: str) -> None:
        self._tracker = tracker
        self._policy = policy
        self._named: dict[str, TrackedStream] = {}
        self._pool: list[TrackedStream] = []
        self._actors = 0
        self._stand_ins: dict[int, TrackedStream] = {}
        self._spare: list[TrackedStream] = []

    def named(self, name: str) -> TrackedStream:
        """The stream of an actor, or of one of the housekeeping tasks."""
        if name not in self._named:
            with self._tracker.lock:
                if name not in self._named:
                    self._named[name] = self._assign(name)
        return self._named[name]

    def _assign(self, name: str) -> TrackedStream:
        size = {"single": 1, "pooled": 0 if name in _HOUSEKEEPING else _POOLED}.get(self._policy)
        if not size:
            stream = self._tracker.create()
            stream.idle = name == "idle"
            return stream
        if len(self._pool) < size:
            self._pool.append(self._tracker.create())
        self._actors += 1
        return self._pool[(self._actors - 1) % size]

    def lend(self) -> TrackedStream:
        """A stream for a user."""
        with self._tracker.lock:
            return self._spare.pop() if self._spare else self._tracker.create(shared=True)

    def take_back(self, stream: TrackedStream) -> None:
        self._spare.append(stream)

    def for_handle(self, handle: int) -> TrackedStream:
        """The stream with this handle, or one that stands in for another library's stream.

        Such a stream may be destroyed at any time, so nothing can be recorded on it later.
        """
        if stream := self._tracker.all.get(handle):
            return stream
        with self._tracker.lock:
            stream = self._stand_ins.pop(handle, None)
            if stream is None and len(self._stand_ins) == _STAND_INS:
                stream = self._stand_ins.pop(next(iter(self._stand_ins)))
                stream.waits = True
            stream = self._stand_ins[handle] = stream or self._tracker.create()
            return stream
