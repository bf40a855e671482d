"""Messages between two processes: pickles and descriptors, over a socket pair."""

from __future__ import annotations

import array
import contextlib
import errno
import io
import os
import pickle
import select
import socket
import threading
import time
import weakref
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from ..actors.waiting import Deadline
from ..core.memory import Block
from ..core.pickles import internally
from ..driver.memory.keep import Descriptor
from ..driver.memory.staging import CORES

# A packet must fit the socket's buffer. Its first byte says whether the message goes on.
_PACKET = 96 << 10
_LAST, _MORE = b"\0", b"\1"
# Comes before a pickle that may refer to blocks or descriptors.
_REFERS = b"r"
_MOST_DESCRIPTORS = 16
_LONGEST_POLL = 3600.0
_SPIN_SECONDS = 200e-6
# With few cores, a spinning thread takes the one that its answer needs.
_CAN_SPIN = CORES >= 4

#: A pickle, and the descriptors that it refers to.
Message = tuple[bytes, Sequence[Descriptor]]

_channels: weakref.WeakSet[Channel] = weakref.WeakSet()


class Disconnected(Exception):
    """The other end has gone, or this one was hung up."""


class Channel:
    """One end of a socket pair, for one thread at a time. Any thread may hang it up."""

    def __init__(self, end: socket.socket) -> None:
        # The program may have set a default timeout.
        end.setblocking(True)
        self._socket = end
        self._buffer = memoryview(bytearray(1 + _PACKET))
        self._room = socket.CMSG_SPACE(4 * _MOST_DESCRIPTORS)
        self._closing = threading.Lock()
        self._poller = select.poll()
        self._poller.register(end, select.POLLIN)
        _channels.add(self)

    @classmethod
    def pair(cls) -> tuple[Channel, Descriptor]:
        """A channel, and its other end, to hand to another process."""
        ours, theirs = socket.socketpair(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        return cls(ours), Descriptor(theirs.detach())

    @classmethod
    def over(cls, end: Descriptor) -> Channel:
        return cls(socket.socket(fileno=end.detach()))

    def send(self, data: bytes, descriptors: Sequence[Descriptor] = ()) -> None:
        try:
            start = 0
            while len(data) - start > _PACKET:
                self._socket.send(_MORE + data[start : start + _PACKET], socket.MSG_NOSIGNAL)
                start += _PACKET
            if descriptors:
                numbers = array.array("i", [descriptor.number for descriptor in descriptors])
                extras = [(socket.SOL_SOCKET, socket.SCM_RIGHTS, numbers)]
                self._socket.sendmsg((_LAST, data[start:]), extras, socket.MSG_NOSIGNAL)
            else:
                self._socket.send(_LAST + data[start:], socket.MSG_NOSIGNAL)
        except OSError as error:
            raise Disconnected from error

    def receive(self) -> Message:
        parts, buffer = [], self._buffer
        while True:
            try:
                size, extras, _, _ = self._socket.recvmsg_into(
                    (buffer,), self._room, socket.MSG_CMSG_CLOEXEC
                )
            except (ConnectionError, BlockingIOError) as error:
                raise Disconnected from error
            if not size:
                raise Disconnected
            parts.append(buffer[1:size].tobytes())
            if not buffer[0]:
                numbers = array.array("i", extras[0][2]) if extras else ()
                return b"".join(parts), [Descriptor(number) for number in numbers]

    def readable(self, seconds: float) -> bool:
        """Whether a message or the end arrives within that time."""
        return bool(self._poller.poll(1000 * seconds))

    def spin(self, worthwhile: Callable[[], bool]) -> None:
        """Stay awake briefly for a message: waking a thread takes longer than a small call does."""
        if _CAN_SPIN:
            poll, until = self._poller.poll, time.perf_counter() + _SPIN_SECONDS
            while not poll(0) and worthwhile() and time.perf_counter() < until:
                pass

    def wait(self, deadline: Deadline) -> None:
        while (left := deadline.left()) and not self.readable(min(left, _LONGEST_POLL)):
            pass

    def hang_up(self) -> None:
        """End the waits at both ends."""
        with self._closing, contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        with self._closing:
            self._socket.close()


class BlockTable(Protocol):
    """One side's view of the blocks that have crossed."""

    def name(self, block: Any) -> Any:
        """What stands for a block in a message."""

    def find(self, name: Any) -> Block:
        """The block for a name that the other side gave."""

    def unname(self, names: list[Any]) -> None:
        """The message with these names never arrived."""


class _Pickler(pickle.Pickler):
    blocks: BlockTable
    descriptors: list[Descriptor]
    names: list[Any]

    def persistent_id(self, value: Any) -> Any:
        if not isinstance(value, _BY_REFERENCE):
            return None
        if isinstance(value, Block):
            self.names.append(name := self.blocks.name(value))
            return name
        self.descriptors.append(value)
        return "descriptor"


_BY_REFERENCE = (Block, Descriptor)


class _Unpickler(pickle.Unpickler):
    blocks: BlockTable
    descriptors: list[Descriptor]

    def persistent_load(self, name: Any) -> Any:
        if name != "descriptor":
            return self.blocks.find(name)
        if not self.descriptors:
            # The kernel drops those that the receiver has no room for.
            raise OSError(errno.EMFILE, os.strerror(errno.EMFILE))
        return self.descriptors.pop(0)


def encode_plain(value: Any, blocks: BlockTable) -> Message:
    """As `encode`, but quicker. It relies on blocks and descriptors refusing to be pickled."""
    try:
        return internally(pickle.dumps, value, pickle.HIGHEST_PROTOCOL), ()
    except (pickle.PicklingError, AttributeError, TypeError):
        return encode(value, blocks)


def encode(value: Any, blocks: BlockTable, names: list[Any] | None = None) -> Message:
    """`names` receives those of the blocks in it."""
    file = io.BytesIO()
    file.write(_REFERS)
    pickler = _Pickler(file, pickle.HIGHEST_PROTOCOL)
    pickler.blocks, pickler.descriptors = blocks, []
    pickler.names = [] if names is None else names
    try:
        internally(pickler.dump, value)
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise _uncrossable(error) from None
    return file.getvalue(), pickler.descriptors


#: Unpickling imports, so a worker sets this to `imports.lock`. Its parent has imported what it
#: meets, and may hold no such lock under a signal handler that waits for a reply.
unpickling: contextlib.AbstractContextManager[object] = contextlib.nullcontext()


def decode(message: Message, blocks: BlockTable) -> Any:
    data, descriptors = message
    try:
        with unpickling:
            if not data.startswith(_REFERS):
                return pickle.loads(data)
            unpickler = _Unpickler(io.BytesIO(data[1:]))
            unpickler.blocks, unpickler.descriptors = blocks, list(descriptors)
            return unpickler.load()
    except (ImportError, AttributeError) as error:
        raise _uncrossable(error) from None


def _uncrossable(error: Exception) -> TypeError:
    return TypeError(
        f"this cannot pass between an isolated device and its worker process: {error}. It must "
        "be picklable, with its classes and functions in an importable module, not in __main__"
    )


def _after_fork() -> None:
    # While the child held these, neither end would see the other go.
    for channel in list(_channels):
        channel._closing = threading.Lock()
        channel.close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
