"""Lets a rank's unfinished calls end before its program does: other programs wait for them."""

from __future__ import annotations

import atexit
import os
import sys
import weakref

from ....actors.closing import log_unseen
from ....core.errors import GpuRuntimeError
from ....core.protocols import Backend, KernelOp
from ..actor import NcclActor

_backends = weakref.WeakSet[Backend]()


def finish_at_exit(backend: Backend) -> None:
    _backends.add(backend)
    # Last in, so that it runs before the ranks and the backends shut down.
    atexit.unregister(_at_exit)
    atexit.register(_at_exit)


def _at_exit() -> None:
    # As at the end of a `with` block, an uncaught exception gives the calls up.
    if hasattr(sys, "last_value"):
        return
    for backend in list(_backends):
        if backend.health() == "ready":
            try:
                backend.run(KernelOp("exit", NcclActor, NcclActor.finish_all))
            except GpuRuntimeError as error:
                log_unseen([error])


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_backends.clear)
