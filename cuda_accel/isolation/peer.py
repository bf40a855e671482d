"""Calls from one process to another, in both directions and from any number of threads.

Each call in progress has a channel to itself, with a thread behind it at the other end, so a call
that waits holds up no other. The control channel carries only new channels.
"""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable
from typing import Any

from ..actors.threads import log
from ..actors.waiting import Deadline
from ..core.errors import GpuRuntimeError
from .channel import BlockTable, Channel, Disconnected, Message, decode, encode, encode_plain

_CALLS, _NOTICES = b"calls", b"notices"
_MOST_IDLE = 32
_NONE: Message = (b"", ())

#: Runs a request that came over a channel.
Handler = Callable[[Channel, Any], Any]


class Peer:
    """Small calls go from the parent to the worker, so only their two ends spin."""

    def __init__(
        self, control: Channel, blocks: BlockTable, handle: Handler, is_parent: bool
    ) -> None:
        self._is_parent = is_parent
        #: The channel that carried the latest message of a call, in either direction.
        self._latest: Channel | None = None
        self._control = control
        self._blocks = blocks
        self._handle = handle
        self._lock = threading.RLock()
        self._all: set[Channel] = set()
        self._idle: list[Channel] = []
        self._hung_up = False
        self._notices: Channel | None = None
        self._notifying = threading.Lock()

    def call(self, request: Any, deadline: Deadline | None = None) -> Any:
        """What the other side's handler returns or raises."""
        message = encode_plain(request, self._blocks)
        try:
            channel = self._idle.pop()
        except IndexError:
            channel = self._connect(_CALLS)
        try:
            channel.send(*message)
            self._latest = channel
            if self._is_parent:
                self._spin(channel)
            if deadline:
                channel.wait(deadline)
            message = channel.receive()
        except BaseException:
            # After Ctrl-C or a timeout the answer is still to come, so the channel is of no use.
            self._discard(channel)
            raise
        (self._idle.append if len(self._idle) < _MOST_IDLE else self._discard)(channel)
        if self._hung_up:
            self._close_idle()
        if not message[0]:
            return None
        result, error = decode(message, self._blocks)
        if error is None:
            return result
        try:
            raise error
        finally:
            del error  # A cycle through this frame would keep the caller's buffers alive.

    def notify(self, request: Any) -> None:
        """As `call`, with no answer. Notices are handled in order."""
        message = encode(request, self._blocks)
        with self._notifying:
            self._notices = self._notices or self._connect(_NOTICES)
            self._notices.send(*message)

    def accept(self) -> None:
        """Wait for the other side to open a channel, and start serving it."""
        purpose, ends = self._control.receive()
        for end in ends:
            args = (self._register(Channel.over(end)), purpose == _CALLS)
            threading.Thread(None, self._serve, "cuda_accel-channel", args, daemon=True).start()

    def hang_up(self) -> None:
        """End every call, now and from now on, with `Disconnected`."""
        with self._lock:
            self._hung_up = True
            for channel in list(self._all):
                channel.hang_up()
        self._close_idle()

    def _spin(self, channel: Channel) -> None:
        # Once another thread has work, spinning would only fight it for the GIL.
        channel.spin(lambda: self._latest is channel)

    def _close_idle(self) -> None:
        with contextlib.suppress(IndexError):
            while True:
                self._discard(self._idle.pop())

    def _connect(self, purpose: bytes) -> Channel:
        channel, theirs = Channel.pair()
        try:
            with self._lock:
                self._register(channel)
                self._control.send(purpose, [theirs])
        except BaseException:
            self._discard(channel)
            raise
        finally:
            theirs.close()
        return channel

    def _register(self, channel: Channel) -> Channel:
        with self._lock:
            if self._hung_up:
                channel.close()
                raise Disconnected
            self._all.add(channel)
        return channel

    def _discard(self, channel: Channel) -> None:
        self._all.discard(channel)
        channel.close()

    def _serve(self, channel: Channel, answers: bool) -> None:
        try:
            with contextlib.suppress(Disconnected):
                while True:
                    (self._answer if answers else self._take_notice)(channel, channel.receive())
                    if not self._is_parent:
                        self._spin(channel)
        finally:
            self._discard(channel)

    def _take_notice(self, channel: Channel, message: Message) -> None:
        try:
            self._handle(channel, decode(message, self._blocks))
        except Exception:
            log.exception("a notice from the worker process could not be handled")

    def _answer(self, channel: Channel, message: Message) -> None:
        names: list[Any] = []
        self._latest = channel
        try:
            channel.send(*self._outcome(channel, message, names))
        except Disconnected:
            self._blocks.unname(names)
            raise

    def _outcome(self, channel: Channel, message: Message, names: list[Any]) -> Message:
        try:
            result = self._handle(channel, decode(message, self._blocks))
            if type(result) is bytes:
                return encode_plain((result, None), self._blocks)
            return _NONE if result is None else encode((result, None), self._blocks, names)
        except BaseException as error:
            return encode((None, portable(error, self._blocks)), self._blocks)


def portable(error: BaseException, blocks: BlockTable) -> BaseException:
    """The error, or its description if it would not arrive in one piece."""
    # Its frames hold blocks, which must go when the other side drops them.
    error.__traceback__ = None
    try:
        decode(encode(error, blocks), blocks)
    except Exception:
        return GpuRuntimeError(repr(error))
    return error
