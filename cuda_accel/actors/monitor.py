"""Locking that Ctrl-C cannot leave locked.

`threading.Condition` is entered through Python code, so Ctrl-C can arrive when its lock is taken
and the `with` block has not begun. Entering a C lock has no such gap, and is faster.
"""

from __future__ import annotations

import _thread
import queue
import threading
from collections import deque
from typing import Any


class Monitor(_thread.RLock):  # type: ignore[misc]
    """A re-entrant lock that is its own condition variable."""

    def __init__(self) -> None:
        self._waiters: deque[Any] = deque()

    def wait(self, timeout: float | None = None) -> bool:
        return threading.Condition.wait(self, timeout)  # type: ignore[arg-type]

    def notify_all(self) -> None:
        waiters = self._waiters
        while waiters:
            # Removed only once released, so that an interrupted call can be repeated.
            if waiters[0].locked():
                waiters[0].release()
            waiters.popleft()

    notify = notify_all


class Mailbox(queue.Queue[Any]):
    """The scheduler bounds it, so that all of a call's operations are posted together."""

    def __init__(self) -> None:
        super().__init__()
        monitor: Any = Monitor()
        self.mutex = self.not_empty = self.not_full = self.all_tasks_done = monitor
