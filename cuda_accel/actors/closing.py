"""The ends of a device other than a plain `close`: dropped, left open, or closed in a handler."""

from __future__ import annotations

import atexit
import concurrent.futures
import contextlib
import functools
import os
import sys
import threading
import time
import traceback
import weakref
from collections import deque
from collections.abc import Callable, Iterable

from ..core.errors import AskTimeout, GpuRuntimeError, Unrecoverable
from ..core.protocols import Backend
from . import reentry
from .failures import Failures
from .threads import log

_PATIENCE_SECONDS = 1.0

#: A list that holds a device's backend, and its failures. Neither keeps the device alive.
_Remains = tuple[list[Backend], Failures]

_open = weakref.WeakKeyDictionary[object, _Remains]()
_abandoned: deque[_Remains] = deque()
_hooked: set[int] = set()


def look_after(device: object, backend: list[Backend], failures: Failures) -> None:
    _open[device] = remains = backend, failures
    weakref.finalize(device, _abandoned.append, remains).atexit = False
    # Last in, so that it runs before the backends shut down.
    atexit.unregister(_at_exit)
    atexit.register(_at_exit)
    # A child that `multiprocessing` forked ends without `atexit`.
    util = sys.modules.get("multiprocessing.util")
    if util and util.process.parent_process() and os.getpid() not in _hooked:
        _hooked.add(os.getpid())
        util.Finalize(None, _at_exit, exitpriority=0)


def close_abandoned() -> None:
    """A finalizer may run anywhere, so it cannot do this itself."""
    while True:
        try:
            (backend,), failures = _abandoned.popleft()
        except IndexError:
            return
        with contextlib.suppress(GpuRuntimeError):
            grave, others = failures.at_the_end(backend.close)
            log_unseen(grave + others)


def log_unseen(errors: Iterable[BaseException]) -> None:
    for error in errors:
        log.error("a call failed, and nothing waited for it: %s", error)


def beside_calls(close: Callable[[float | None], None], timeout: float | None) -> None:
    """`close(timeout)`, which waits for calls in progress, even if this thread is in one.

    That call cannot end before a signal handler or a finalizer on top of it has returned. So then
    another thread closes, and this one waits only for a moment.
    """
    if not reentry.interrupts_a_call(sys._getframe()):
        close(timeout)
        return
    future = concurrent.futures.Future[None]()

    def run() -> None:
        try:
            close(timeout)
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)

    threading.Thread(None, run, "cuda_accel-close", daemon=True).start()
    if concurrent.futures.wait([future], _PATIENCE_SECONDS).done:
        future.result()
    else:
        future.add_done_callback(lambda _: log_unseen(filter(None, [future.exception()])))


def _last_wait(backend: Backend, until: float) -> None:
    with contextlib.suppress(AskTimeout, Unrecoverable):
        if not backend.restarting:
            backend.synchronize(max(until - time.monotonic(), 0))


def _at_exit() -> None:
    until = time.monotonic() + _PATIENCE_SECONDS
    for (backend,), failures in [*_abandoned, *_open.values()]:
        with contextlib.suppress(GpuRuntimeError):
            grave, others = failures.at_the_end(functools.partial(_last_wait, backend, until))
            # Not logged: the program's handlers may be closed by now, or never have shown it.
            for error in grave + [e for e in others if not isinstance(e, Unrecoverable)]:
                text = "".join(traceback.format_exception_only(error))
                print(
                    f"cuda_accel: nothing waited for this error:\n{text}", end="", file=sys.stderr
                )


def _after_fork() -> None:
    _open.clear()
    _abandoned.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
