"""Order with other libraries' work, which is fixed on the caller's thread."""

from __future__ import annotations

import contextlib
import dataclasses
from typing import Any, cast

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.memory import EVERY_USE, Block
from ...core.protocols import KernelOp
from ..session import Session
from ..session.tracker import LEGACY_STREAM, PER_THREAD_STREAM
from .array_interface import current_stream, library_of

_WITH_CURRENT_STREAMS = ("torch", "cupy")


def local(port: Port, what: str) -> Session:
    """The device's session, for what works only in this process."""
    port.require("raw", what)
    return cast(Session, port.backend)


def joinable(session: Session, stream: int) -> int:
    """A handle by which any thread can order work both ways with this thread's `stream`."""
    if stream > LEGACY_STREAM:
        session.context.call(session.tracker.refuse_captured, stream)
    # The legacy stream and every thread's own default stream wait for each other.
    return stream if stream > PER_THREAD_STREAM else LEGACY_STREAM


def lend_stream(port: Port, stream: object, handle: int, reads: list[Block]) -> int:
    """The handle to use for another library's `stream=`."""
    session = local(port, "another library's stream")
    if port.recordings:
        # The work is queued later, when the caller may have dropped the stream.
        reads.append(block := session.borrow(stream, 0, 0))
        block.watch(EVERY_USE, Joining())
    return joinable(session, handle) if handle == PER_THREAD_STREAM else handle


class Joining:
    """Watches something of another library's, whose later work must follow each use."""

    def before(self, op: KernelOp, writes: bool) -> KernelOp:
        op.joins = True
        return op


class Sharing(Joining):
    """Watches memory that another library has too, and adds that one's streams to each use.

    The legacy stream is not among them, since every use of a shared block is ordered with it.
    """

    def __init__(self, session: Session, array: Any = None) -> None:
        self.session = session
        library, on_gpu = library_of(array), session.name == "cuda"
        # On a GPU any of them may have the memory by now. The mock is not theirs to work on.
        self._libraries = [name for name in _WITH_CURRENT_STREAMS if on_gpu or name == library]
        self._producer = None if library or isinstance(array, GpuBuffer) else array

    def streams(self) -> set[int]:
        """Raises `CaptureError` if one is being captured."""
        session = self.session
        found = {current_stream(name, session.properties.device_id) for name in self._libraries}
        if self._producer is not None:
            found.add(_ask_again(self._producer))
        return {joinable(session, stream) for stream in found} - {LEGACY_STREAM}

    def before(self, op: KernelOp, writes: bool) -> KernelOp:
        if more := self.streams().difference(op.peers):
            op = dataclasses.replace(op, peers=(*op.peers, *more))
        return super().before(op, writes)


def _ask_again(array: Any) -> int:
    # A producer that has since let go of the array has no more work on it.
    with contextlib.suppress(Exception):
        interface = getattr(array, "__cuda_array_interface__", None) or {}
        if stream := interface.get("stream"):
            return int(stream)
        array.__dlpack__(stream=LEGACY_STREAM)
    return LEGACY_STREAM
