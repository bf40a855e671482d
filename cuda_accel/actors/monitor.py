"""Locking that Ctrl-C cannot leave locked.

`threading.Condition` is entered through Python code, so Ctrl-C can arrive when its lock is taken
and the `with` block has not begun. Entering a C lock has no such gap, and is faster.
"""

from __future__ import annotations

import _thread
import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

# What `threading.Condition` uses to let go of a lock that is held several times over.
_release_fully = vars(_thread.RLock)["_release_save"]
_acquire_again = vars(_thread.RLock)["_acquire_restore"]


class Monitor(_thread.RLock):  # type: ignore[misc]
    """A re-entrant lock that is its own condition variable."""

    # Most of a future's are never waited on.
    _waiters: Any = ()

    def wait(self, timeout: float | None = None) -> bool:
        waiter, woken = _thread.allocate_lock(), False
        held: list[Any] = []
        waiter.acquire()
        try:
            if self._waiters == ():
                self._waiters = deque()
            self._waiters.append(waiter)
            # In one C call, since Ctrl-C can come between a call and the storing of its result.
            held.extend(map(_release_fully, (self,)))
            woken = waiter.acquire(True, -1 if timeout is None else max(timeout, 0))
            return woken
        finally:
            if held:
                _acquire_again(self, held[0])
            if not woken and waiter in self._waiters:
                self._waiters.remove(waiter)

    def wait_for(self, predicate: Callable[[], object], timeout: float | None = None) -> object:
        return threading.Condition.wait_for(self, predicate, timeout)  # type: ignore[arg-type]

    def notify_all(self) -> None:
        waiters = self._waiters
        while waiters:
            # Removed only once released, so that an interrupted call can be repeated.
            if waiters[0].locked():
                waiters[0].release()
            waiters.popleft()

    notify = notify_all


class Mailbox(queue.Queue[Any]):
    """For one reader. The scheduler bounds it, so that a call's operations are posted together.

    It takes no lock, which Ctrl-C could leave locked, and its reader sleeps in C.
    """

    def __init__(self) -> None:
        super().__init__()
        self._bell: queue.SimpleQueue[None] = queue.SimpleQueue()

    def put(self, item: Any, block: bool = True, timeout: float | None = None) -> None:
        self.queue.append(item)
        if self._bell.empty():
            self._bell.put(None)

    def get(self, block: bool = True, timeout: float | None = None) -> Any:
        while not self.queue:
            self._bell.get(block, timeout)
        return self.queue.popleft()
