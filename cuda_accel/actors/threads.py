"""Threads on demand, for tasks that must not wait for one another."""

from __future__ import annotations

import logging
import os
import queue
import threading
from collections.abc import Callable

log = logging.getLogger("cuda_accel")

_IDLE_SECONDS = 1.0


class Threads:
    """Gives each task an idle thread or a new one, up to `limit`. Idle threads end.

    `ThreadPoolExecutor` does not fit: its threads never end, and exit waits for them.
    """

    def __init__(self, name: str, limit: int) -> None:
        self._name = name
        self._limit = limit
        self._reset()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._tasks: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
        self._lock = threading.RLock()
        self._threads = 0
        self._unfinished = 0

    def start(self, task: Callable[[], object]) -> None:
        with self._lock:
            self._unfinished += 1
            self._tasks.put(task)
            while self._threads < min(self._unfinished, self._limit):
                self._threads += 1
                threading.Thread(target=self._serve, name=self._name, daemon=True).start()

    def _serve(self) -> None:
        while True:
            try:
                task = self._tasks.get(timeout=_IDLE_SECONDS)
            except queue.Empty:
                with self._lock:
                    if self._threads > self._unfinished:
                        self._threads -= 1
                        return
                continue
            try:
                task()
            except BaseException:
                log.exception("a task on thread %s raised", self._name)
            del task  # It may hold the last reference to a buffer.
            with self._lock:
                self._unfinished -= 1
