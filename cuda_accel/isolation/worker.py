"""The worker process: an ordinary session that serves its parent's requests."""

from __future__ import annotations

import contextlib
import functools
import io
import logging
import os
import sys
import threading
import time
import warnings
from collections.abc import Iterable
from typing import Any

from ..actors.threads import log
from ..actors.waiting import Deadline, WouldWait, without_waiting
from ..core import imports
from ..core.errors import GpuRuntimeError, OutOfMemory
from ..core.info import DeviceProperties
from ..core.memory import Block
from ..core.protocols import KernelOp
from ..driver.memory.keep import Descriptor
from ..driver.session import Session
from ..raw.platform import platform_for
from . import channel as channels
from .blocks import Originals
from .channel import Channel, Disconnected
from .operations import unpack
from .peer import Peer, portable
from .settings import Settings, join_parent
from .transfers import abandoned, share_slots
from .warm_up import warm_up

# An operation that starts sooner than this has waited for nothing.
_PROMPT_SECONDS = 1e-3


class _WorkerSession(Session):
    server: Server

    def trim(self) -> None:
        self.relieve(in_turn=False, out_of_memory=False)

    def relieve(self, in_turn: bool, out_of_memory: bool = True) -> None:
        self.server.blocks.release(self.server.ask("make_room", out_of_memory))
        super().relieve(in_turn)


class _RemoteReply:
    """Implements `Reply` for a future in the parent, which alone knows if it was cancelled."""

    def __init__(self, server: Server, ticket: int) -> None:
        self._server = server
        self._ticket = ticket
        self._lock = threading.Lock()
        self._running: bool | None = None

    def begin(self) -> bool:
        with self._lock:
            if self._running is None:
                self._running = self._server.ask("begin", self._ticket)
            return bool(self._running)

    def end(self, result: Any, error: BaseException | None) -> None:
        error = error and portable(error, self._server.blocks)
        with contextlib.suppress(Disconnected):
            try:
                self._server.peer.notify(("end", self._ticket, result, error))
            except TypeError as uncrossable:
                self._server.peer.notify(("end", self._ticket, None, uncrossable))


class Server:
    """A request names one of these methods, or else one of the session's."""

    session: Session

    def __init__(self, control: Channel) -> None:
        self.blocks = Originals()
        self.peer = Peer(control, self.blocks, self._handle, is_parent=False)

    def ask(self, *request: Any) -> Any:
        """Call the parent."""
        try:
            return self.peer.call(request)
        except Disconnected:
            raise abandoned() from None

    def _handle(self, channel: Channel, request: tuple[Any, ...]) -> Any:
        dropped, name, *args = request
        if dropped:
            self.blocks.release(dropped)
        if name == "run":
            return self._run(channel, unpack(args, self.blocks))
        return (getattr(self, name, None) or getattr(self.session, name))(*args)

    def _run(self, channel: Channel, op: KernelOp) -> Any:
        run, arrived = op.run, time.perf_counter()

        def unless_abandoned(*args: Any) -> Any:
            # After Ctrl-C the caller has hung up and moved on, and its later calls may have run.
            if time.perf_counter() - arrived > _PROMPT_SECONDS and channel.readable(0):
                raise abandoned()
            return run(*args)

        op.run = unless_abandoned
        return self.session.run(op)

    def open(self, settings: Settings, window: Descriptor) -> DeviceProperties:
        _forward_output(self, settings.log_level)
        report = functools.partial(self.ask, "finding")
        platform = platform_for(settings.backend, settings.device_id, settings.mock, report)
        self.session = session = _WorkerSession(platform, settings.device_id, settings.options)
        session.server = self
        share_slots(session, window, functools.partial(self.ask, "copy"))
        return session.properties

    def promote(self, generation: int) -> None:
        self.session.generation = generation

    def allocate(self, nbytes: int, most: int, may_wait: bool) -> list[Block]:
        allocate = self.session.allocate
        blocks = [allocate(nbytes) if may_wait else without_waiting(allocate, nbytes)]
        with contextlib.suppress(OutOfMemory, WouldWait):
            while len(blocks) < most:
                blocks.append(without_waiting(allocate, nbytes))
        return blocks

    def post(self, ticket: int, ops: Iterable[tuple[Any, ...]], wait: bool) -> bool:
        unpacked = [unpack(op, self.blocks) for op in ops]
        return self.session.post(unpacked, _RemoteReply(self, ticket), wait)

    def warm_up(self, kind: type) -> None:
        warm_up(self.session, kind)

    def collect(self) -> None:
        """For a request that is there only to carry frees."""
        with contextlib.suppress(GpuRuntimeError):
            self.session.pool.collect()
            # Kept and pinned memory can go only if the device is idle, which is not waited for.
            self.session.resources.release_after(
                lambda: self.session.tracker.wait_idle(Deadline(0))
            )


class _Stdout(io.TextIOBase):
    def __init__(self, server: Server) -> None:
        self._server = server

    def write(self, text: str) -> int:
        self._server.ask("write", text)
        return len(text)


class _LogHandler(logging.Handler):
    def __init__(self, server: Server) -> None:
        super().__init__()
        self._server = server

    def emit(self, record: logging.LogRecord) -> None:
        with contextlib.suppress(GpuRuntimeError):
            self._server.ask("log", record.name, record.levelno, self.format(record))


def _forward_output(server: Server, log_level: int) -> None:
    """The parent's filters, handlers and `sys.stdout` decide what becomes of it."""

    def show(message: Any, category: type[Warning], filename: str, lineno: int, *_: Any) -> None:
        server.ask("warn", str(message), category, filename, lineno)

    warnings.simplefilter("always")
    warnings.showwarning = show  # type: ignore[assignment]
    log.addHandler(_LogHandler(server))
    log.setLevel(log_level)
    sys.stdout = _Stdout(server)


def main(parent: int) -> None:
    """Serve the control channel for as long as the parent lives."""
    channels.unpickling = imports.lock
    control = join_parent()
    server = Server(control)
    with contextlib.suppress(Disconnected):
        # The parent may have gone before the signal was asked for.
        while os.getppid() == parent:
            server.peer.accept()
    # A normal exit would wait for the running kernel.
    os._exit(0)
