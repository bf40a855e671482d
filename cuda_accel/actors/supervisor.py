"""One actor: its turn, its mailbox, its state and its restarts."""

from __future__ import annotations

import copy
import threading
import time
from collections import deque
from collections.abc import Hashable
from typing import Any, Protocol

from ..core.errors import GpuRuntimeError, LibraryError, Unrecoverable
from ..core.options import RestartPolicy
from ..core.protocols import KernelOp, Marker
from .monitor import Mailbox
from .threads import log

#: These fail the call that raised them. Any other exception means that the actor has died.
_CALL_ERRORS = (GpuRuntimeError, ValueError, TypeError, OverflowError, KeyError, MemoryError)


class Tracked(Marker, Protocol):
    """A marker that the scheduler waits for once, and then gives back."""

    #: Markers of one timeline are passed in the order in which they were made.
    @property
    def timeline(self) -> Hashable: ...

    def glance(self, seconds: float) -> bool:
        """Whether the device passes it within this time."""

    def release(self) -> None: ...


class Executor(Protocol):
    """What a backend does for the scheduler."""

    def open(self, kind: type) -> Any:
        """Make an actor's state."""

    def discard(self, state: Any) -> None:
        """Destroy the state of an actor that died."""

    def execute(self, state: Any, op: KernelOp) -> Any:
        """Order `op` after the work it depends on, and run it."""

    def settle(self, op: KernelOp) -> None:
        """Wait until the device has written `op.reads`."""

    def mark(self, state: Any, op: KernelOp) -> Tracked:
        """A marker behind `op`, which has just run."""


class Supervisor:
    """Holds an actor's state, made on first use and again after the actor dies."""

    def __init__(self, kind: type, executor: Executor, policy: RestartPolicy) -> None:
        self.kind = kind
        self.name: str = getattr(kind, "name", kind.__name__)
        self.turn = threading.Lock()
        self.mailbox = Mailbox()
        #: Its unfinished messages.
        self.backlog = 0
        self.worker: threading.Thread | None = None
        self.state: Any = None
        self.restarts = 0
        #: Set once the restarts are used up.
        self.dead: Unrecoverable | None = None
        self._executor = executor
        self._policy = policy
        self._recent: deque[float] = deque()

    def perform(self, op: KernelOp) -> Any:
        """Run `op`. The caller has the actor to itself."""
        state = self.state or self._start()
        try:
            return self._executor.execute(state, op)
        except _CALL_ERRORS:
            raise
        except Exception as error:
            self.state = None
            self._executor.discard(state)
            self._restart(error)
            raise GpuRuntimeError(
                f"the {self.name} actor died in {op.name}, and was restarted: {error!r}"
            ) from error

    def _start(self) -> Any:
        if self.dead:
            raise copy.copy(self.dead)
        while self.state is None:
            try:
                self.state = self._executor.open(self.kind)
            except Exception as error:
                if isinstance(error, _CALL_ERRORS) and not isinstance(error, LibraryError):
                    raise
                self._restart(error)
        return self.state

    def _restart(self, cause: Exception) -> None:
        now, policy = time.monotonic(), self._policy
        while self._recent and now - self._recent[0] > policy.window:
            self._recent.popleft()
        if len(self._recent) >= policy.max_restarts:
            self.dead = Unrecoverable(
                f"the {self.name} actor failed again after {policy.max_restarts} restarts in "
                f"{policy.window:g} s: {cause}"
            )
            log.error("%s", self.dead)
            raise copy.copy(self.dead) from cause
        self._recent.append(now)
        self.restarts += 1
        log.warning("restarting the %s actor after %r", self.name, cause)
