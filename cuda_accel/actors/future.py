"""The future of a submitted call."""

from __future__ import annotations

import concurrent.futures
import threading
from collections.abc import Callable, Generator
from typing import Any, TypeVar

from .failures import Failures
from .monitor import Monitor
from .threads import Threads
from .waiting import timed_out

T = TypeVar("T")

_CALLBACKS = Threads("cuda_accel-callback", 256)
_PENDING = vars(concurrent.futures.Future())


class DeviceFuture(concurrent.futures.Future[T]):
    """Done when the device is. It can be awaited, and its waits raise `AskTimeout`.

    Callbacks run in order on a thread of their own, so they may wait or call the device.
    """

    def __init__(self, failures: Failures) -> None:
        # What `Future.__init__` sets, but with a condition that Ctrl-C cannot leave locked.
        self.__dict__.update(_PENDING)
        self._condition = Monitor()  # type: ignore[assignment]
        self._waiters = []
        self._done_callbacks: list[Any] = []
        self._failures = failures
        self._callbacks: list[Callable[[Any], object]] = []

    def exception(self, timeout: float | None = None) -> BaseException | None:
        """Waits, and returns the error or None. `dev.synchronize` will not raise it again."""
        if timeout is not None and timeout >= threading.TIMEOUT_MAX:
            timeout = None
        try:
            error = super().exception(timeout)
        except TimeoutError:
            raise timed_out(timeout) from None
        if error is not None:
            self._failures.seen(error)
        return error

    def result(self, timeout: float | None = None) -> T:
        """Waits, and returns the result or raises the error. A timeout cancels nothing."""
        if (error := self.exception(timeout)) is None:
            return self._result  # type: ignore[return-value]
        try:
            raise error
        finally:
            del error, self  # The traceback refers to this frame, and the future to the error.

    def add_done_callback(self, fn: Callable[[concurrent.futures.Future[T]], object]) -> None:
        """Calls `fn(future)` when it is done, or at once and on this thread if it is already."""
        with self._condition:
            if not self.done():
                if not self._callbacks:
                    super().add_done_callback(_hand_over)
                self._callbacks.append(fn)
                return
        super().add_done_callback(fn)

    def __await__(self) -> Generator[Any, None, T]:
        import asyncio

        return asyncio.wrap_future(self).__await__()

    def _run_callbacks(self) -> None:
        while self._callbacks:
            # The future is done, so this calls at once and logs what the callback raises.
            super().add_done_callback(self._callbacks.pop(0))


def _hand_over(future: Any) -> None:
    _CALLBACKS.start(future._run_callbacks)


class FutureReply:
    """Completes a future from a backend's reports."""

    def __init__(self, failures: Failures, finish: Callable[[Any], Any], keep: object) -> None:
        self.future: DeviceFuture[Any] = DeviceFuture(failures)
        self._failures = failures
        self._finish = finish
        self._keep = keep
        self._lock = threading.RLock()
        self._running: bool | None = None
        self._ended = False

    def begin(self) -> bool:
        with self._lock:
            if self._running is None:
                self._running = self.future.set_running_or_notify_cancel()
            return self._running

    def end(self, result: Any, error: BaseException | None) -> None:
        running = self._running or self.begin()
        with self._lock:
            if self._ended or not running:
                return
            self._ended = True
        if error is None:
            try:
                result = self._finish(result)
            except Exception as raised:
                error = raised
        # A waiter that drops the result must be dropping the last reference to it.
        del self._finish, self._keep
        if error is None:
            self.future.set_result(result)
        else:
            self._failures.add(error, unless_known=True)
            self.future.set_exception(error)
