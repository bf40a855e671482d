"""The lock under which the package imports its own parts on first use.

Python locks a module before it imports the module's package. So two threads that begin at different
modules of one package can each hold what the other needs, and one then gets an error or a half-made
module. Write `with imports.lock:`, since a forked child gets a new one.
"""

from __future__ import annotations

import os
import threading

lock = threading.RLock()


def _after_fork() -> None:
    global lock
    lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
