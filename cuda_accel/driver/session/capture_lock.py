"""Keeps stream captures apart from calls that synchronise the whole context, which break them."""

from __future__ import annotations

import contextlib
import threading
import weakref
from collections.abc import Iterator
from typing import Protocol


class OpenCapture(Protocol):
    def pause(self) -> None:
        """End the stream capture so that it can be resumed, if the driver is able to."""

    def resume(self) -> None: ...


class CaptureLock:
    """One for each CUDA context, whichever devices share it. Call it inside the context."""

    def __init__(self) -> None:
        #: Held while operations are being recorded. Its holder never waits for an actor's turn.
        self.lock = threading.RLock()
        #: None is open once the lock is free, except where the driver cannot pause them.
        self.open: set[OpenCapture] = set()

    @contextlib.contextmanager
    def no_capture(self) -> Iterator[None]:
        """For a library call that may synchronise the context. The caller may be recording."""
        with self.lock:
            captures = list(self.open)
            try:
                for capture in captures:
                    capture.pause()
                yield
            finally:
                for capture in captures:
                    capture.resume()


_by_context = weakref.WeakValueDictionary[int, CaptureLock]()
_registry_lock = threading.Lock()


def capture_lock_of(context: int) -> CaptureLock:
    with _registry_lock:
        return _by_context.setdefault(context, CaptureLock())
