"""What takes a caller's operations in place of the backend, and whose it takes."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import cached_property
from threading import get_ident
from types import CodeType, FrameType
from typing import Protocol

from ..core.buffer import GpuBuffer
from ..core.errors import uncapturable
from ..core.memory import Block
from ..core.protocols import KernelOp
from . import reentry


class Recorder(Protocol):
    """Collects the operations of a `with dev.capture()` block."""

    #: The user's file and line, for the call in progress.
    place: str

    def append(self, op: KernelOp, /) -> None: ...

    def allocate(self, nbytes: int, shared: bool) -> Block:
        """`shared` memory may serve the graph's other temporaries, before and after this one."""

    def check_set_up(self, op: KernelOp) -> None:
        """Raise unless `op` can run at once, being no part of the graph."""

    def before_write(self, block: Block, call: Callable[[], None]) -> None:
        """Call it ahead of the next recorded write to `block`, or else as the capture ends."""

    def per_launch(self, nbytes: int, value: Callable[[], bytes]) -> GpuBuffer: ...


class Submission:
    """The operations of one submitted call, which `base` makes."""

    __slots__ = ("append", "base", "ops")

    def __init__(self, base: FrameType) -> None:
        self.ops: list[KernelOp] = []
        self.append = self.ops.append
        self.base = base

    def is_callers(self) -> bool:
        return not reentry.stray(sys._getframe(2), self.base)


class Capture:
    """A recorder, for the thread and the task that began its block in the frame `base`."""

    def __init__(self, recorder: Recorder, base: FrameType) -> None:
        self.recorder = recorder
        self.append = recorder.append
        self._thread, self._task = get_ident(), current_task()
        self._base: FrameType | None = base

    @cached_property
    def _handlers(self) -> set[CodeType]:
        return reentry.handlers()

    def end(self) -> None:
        """Tasks that began in the block go on knowing this object."""
        self._base = self._task = None
        del self.recorder, self.append

    def is_callers(self) -> bool:
        if self._base is None or get_ident() != self._thread:
            return False
        if frame := reentry.stray(sys._getframe(2), self._base):
            on_top = reentry.interruption(frame, self._base, self._handlers)
            # The whole block may be in a handler.
            if on_top and on_top is not reentry.interruption(self._base, None, self._handlers):
                return False
        caller = frame or self._base
        self.recorder.place = f"{caller.f_code.co_filename}:{caller.f_lineno}"
        if self._task is not None and current_task() is not self._task:
            raise uncapturable(
                "a call from a task or a callback that began inside the block",
                "await its coroutine directly, or start it before the block",
            )
        return True


def current_task() -> object:
    asyncio = sys.modules.get("asyncio")
    return asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
