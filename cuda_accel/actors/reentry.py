"""Tells when code that a call did not ask for is running on top of it.

Python runs signal handlers and finalizers between any two steps of a thread, ours included.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import contextlib
import functools
import os
import weakref
from collections.abc import Callable
from threading import get_ident
from types import CodeType, FrameType
from typing import Any, TypeVar

import numpy as np

from ..core.errors import GpuRuntimeError

T = TypeVar("T")

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
#: How the file names of our own code start, the generated code's too.
OURS = (_PACKAGE, "<cuda_accel")
# What our calls pass through on their way back to us.
_ON_THE_WAY = (
    *OURS,
    os.path.dirname(np.__file__) + os.sep,
    contextlib.__file__,
    functools.__file__,
)
# These call users' code, and hold nothing meanwhile.
_CALLERS = tuple(_PACKAGE + name for name in ("testing", "cli", "__main__"))
_FINALIZE = weakref.finalize.__call__.__code__

#: The threads that are in the middle of work which their own further calls would wait for.
engaged: set[int] = set()


def while_engaged(function: Callable[..., T], *args: Any) -> T:
    thread = get_ident()
    if thread in engaged:
        return function(*args)
    try:
        engaged.add(thread)
        return function(*args)
    finally:
        engaged.discard(thread)


def refusal(what: str) -> GpuRuntimeError:
    return GpuRuntimeError(
        f"{what} was called from a signal handler or a finalizer, in the middle of another call "
        "on this thread. Set a flag there and make the call afterwards, or use another thread"
    )


def is_users(frame: FrameType) -> bool:
    """Whether an error raised into it goes to the user as it is."""
    name = frame.f_code.co_filename
    return not name.startswith(OURS) or name.startswith(_PACKAGE + "compat")


def is_on_the_way(filename: str) -> bool:
    """Whether it is this package's code, or what our calls pass through."""
    return filename.startswith(_ON_THE_WAY)


def stray(frame: FrameType | None, base: FrameType) -> FrameType | None:
    """The first frame of anyone else's code, from `frame` up to `base`."""
    while frame and frame is not base:
        if not frame.f_code.co_filename.startswith(_ON_THE_WAY):
            return frame
        frame = frame.f_back
    return None


def interrupts_a_call(frame: FrameType | None) -> bool:
    """Whether the code that called our `frame` is itself running on top of one of our calls."""
    while frame and frame.f_code.co_filename.startswith(_ON_THE_WAY):
        frame = frame.f_back
    while frame and frame.f_code.co_name != "_run_callbacks":
        name = frame.f_code.co_filename
        if name.startswith(OURS) and not name.startswith(_CALLERS):
            return True
        frame = frame.f_back
    return False


def handlers() -> set[CodeType]:
    """The code of this process's signal handlers."""
    found = set()
    # The `signal` module makes an enum of each answer, which takes twenty times as long.
    for handler in filter(callable, map(_signal.getsignal, range(1, _signal.NSIG))):
        while isinstance(handler, functools.partial):
            handler = handler.func
        for function in (handler, type(handler).__call__):
            if code := getattr(function, "__code__", None):
                found.add(code)
    return found


def interruption(
    frame: FrameType | None, base: FrameType | None, known: set[CodeType]
) -> FrameType | None:
    """The innermost finalizer, or handler among `known`, from `frame` up to `base`."""
    while frame and frame is not base:
        code = frame.f_code
        if code.co_name == "__del__" or code is _FINALIZE or (known and code in known):
            return frame
        frame = frame.f_back
    return None
