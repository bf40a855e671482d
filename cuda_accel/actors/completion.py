"""Tells when submitted work is done on the device."""

from __future__ import annotations

import functools
import threading
from collections import deque
from collections.abc import Callable, Hashable

from ..core.protocols import CompletionStrategy
from .reentry import while_engaged
from .supervisor import Tracked
from .threads import Threads

Done = Callable[[BaseException | None], None]

_WAITERS = Threads("cuda_accel-waiter", 1024)

# Waking another thread takes longer than a small kernel does.
_GLANCE = 50e-6


class Completions:
    """Waits on one thread per timeline, so that a slow stream holds up no other."""

    def __init__(self, strategy: CompletionStrategy) -> None:
        self._strategy = strategy
        self._lock = threading.Lock()
        self._waiting: dict[Hashable, deque[tuple[Tracked, Done]]] = {}

    def watch(self, marker: Tracked, done: Done, spare_time: bool) -> None:
        """Call `done` once the device has passed `marker`, from this thread if that is soon."""
        if spare_time and marker.timeline not in self._waiting:
            try:
                ready = marker.glance(_GLANCE)
            except Exception as error:
                done(error)
                return
            if ready:
                marker.release()
                done(None)
                return
        with self._lock:
            line = self._waiting.setdefault(marker.timeline, deque())
            line.append((marker, done))
            if len(line) == 1:
                _WAITERS.start(functools.partial(while_engaged, self._follow, marker.timeline))

    def _follow(self, timeline: Hashable) -> None:
        line = self._waiting[timeline]
        while True:
            self._wait(*line[0])
            with self._lock:
                line.popleft()
                if not line:
                    del self._waiting[timeline]
                    return

    def _wait(self, marker: Tracked, done: Done) -> None:
        try:
            self._strategy.wait(marker)
        except Exception as error:
            done(error)
        else:
            marker.release()
            done(None)
