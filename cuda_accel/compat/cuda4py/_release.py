"""Releases that destructors ask for, carried out in order and only where that is safe.

The collector may run a destructor on any thread and in the middle of any call. On a thread that
runs the mock's kernels, or inside a driver's callback, a release would wait for its own thread. So
it happens at once only on a thread that uses this package and is not inside one of its C calls.
Otherwise the next call does it.
"""

from __future__ import annotations

import contextlib
import sys
import threading
from collections import deque
from collections.abc import Callable


class _Thread(threading.local):
    between_calls = False
    draining = False


thread = _Thread()
pending: deque[Callable[[], object]] = deque()
# One at a time, so that a context goes only after what was in it.
_draining = threading.RLock()


def release(action: Callable[[], object]) -> None:
    # At exit the system takes everything back, and other threads can no longer be waited for.
    if not sys.is_finalizing():
        pending.append(action)
        if thread.between_calls:
            drain()


def drain() -> None:
    if thread.draining:
        return
    try:
        thread.draining = True
        if _draining.acquire(blocking=False):
            while pending:
                # It fails after a kernel's fault and in a forked child, with nothing left to free.
                with contextlib.suppress(RuntimeError):
                    pending.popleft()()
    finally:
        thread.draining = False
        # The lock is re-entrant, so only its owner can release it.
        try:  # noqa: SIM105 (Ctrl-C can arrive inside `suppress`)
            _draining.release()
        except RuntimeError:
            pass
