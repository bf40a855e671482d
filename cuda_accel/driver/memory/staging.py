"""Page-locked slots that transfers pass through, and the threads that fill them."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...actors.threads import Threads
from ...actors.waiting import poll
from ..session.context import Context
from ..session.tracker import EventMarker

if TYPE_CHECKING:
    from ..session import Session

SLOT_BYTES = 8 << 20
MOST_SLOTS = 13
# How many filled slots may wait for the device before the oldest is waited for.
_AHEAD = 3
_LEAST_PIECE = 1 << 20

# One thread copies about 10 GB/s, and fewer into fresh pages. The link carries five times that.
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
_WORKERS = min(CORES, MOST_SLOTS - _AHEAD)
_HELPERS = Threads("cuda_accel-transfer", 64)

#: A part of a host array, and where it starts in the packed array, in elements.
Piece = tuple[int, NDArray[Any]]


class Slot:
    __slots__ = ("address", "data", "marker")

    def __init__(self, address: int, data: NDArray[np.uint8]) -> None:
        self.address = address
        self.data = data
        #: Behind the device's last use of it.
        self.marker: EventMarker | None = None


class Staging:
    """One actor's slots, made as needed, up to a fixed number. Call it inside the context."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._lock = threading.Lock()
        self._all: list[Slot] = []
        self._idle: list[Slot] = []
        self._busy: deque[Slot] = deque()

    def take(self, check: Callable[[], object] = lambda: None) -> Slot:
        """A slot that the device has finished with. `check` may raise, to end the wait."""
        # Each C call hands the GIL to another thread, so this makes one, and not under the lock.
        with self._lock:
            if self._idle:
                return self._idle.pop()
            if not self._busy or (len(self._busy) < _AHEAD and len(self._all) < MOST_SLOTS):
                return self._create()
            slot = self._busy.popleft()
        if marker := slot.marker:
            try:
                self.wait(marker, check)
            except BaseException:
                self._busy.appendleft(slot)
                raise
        return slot

    def wait(self, marker: EventMarker, check: Callable[[], object]) -> None:
        """Sleeps between looks, which leaves the GIL to the other threads."""

        def passed() -> bool:
            check()
            self._session.context.check()
            return marker.query()

        poll(passed, spin=0)
        marker.release()

    def give(self, slot: Slot, marker: EventMarker | None) -> None:
        slot.marker = marker
        (self._busy if marker else self._idle).append(slot)

    def recover(self, marker: Callable[[], EventMarker]) -> None:
        """After a failure or Ctrl-C, take back the slots that were out."""
        for slot in self._all:
            if slot not in self._idle and slot not in self._busy:
                self.give(slot, marker())

    def _create(self) -> Slot:
        context = self._session.context
        address = context.create("cuMemHostAlloc", SLOT_BYTES, 0)
        memory = context.cu.ffi.buffer(context.cu.ffi.cast("char*", address), SLOT_BYTES)
        self._all.append(Slot(address, np.frombuffer(memory, np.uint8)))
        self._session.staging_bytes += SLOT_BYTES
        return self._all[-1]

    def close(self) -> None:
        while self._all:
            self._session.context.cu.cuMemFreeHost(self._all.pop().address)
            self._session.staging_bytes -= SLOT_BYTES


def pieces(array: NDArray[Any], itemsize: int) -> Iterator[Piece]:
    """Views that fit a slot at `itemsize` bytes an element, and follow one another in C order."""
    share = min(max(array.size * itemsize // _WORKERS, _LEAST_PIECE), SLOT_BYTES)
    flat = array.reshape(-1) if array.flags.c_contiguous else array
    return _split(flat, 0, max(share // itemsize, 1))


def _split(array: NDArray[Any], start: int, most: int) -> Iterator[Piece]:
    row = array.size // len(array)
    if row > most:
        for index in range(len(array)):
            yield from _split(array[index], start + index * row, most)
    else:
        for index in range(0, len(array), most // row):
            yield start + index * row, array[index : index + most // row]


class _Stopped(Exception):
    pass


class Crew:
    """Works through pieces on the calling thread and some helpers."""

    def __init__(
        self, context: Context, work: Iterator[Any], move: Callable[[Any, Crew], None]
    ) -> None:
        self._context = context
        self._work = work
        self._move = move
        self._lock = threading.Lock()
        self._helping = 0
        self._stopped = False
        self._error: BaseException | None = None

    def check(self) -> None:
        if self._stopped:
            raise _Stopped

    def run(self, nbytes: int) -> None:
        """Returns or raises only once no helper can touch the array or the stream any more."""
        try:
            for _ in range(min(_WORKERS, nbytes // _LEAST_PIECE) - 1):
                _HELPERS.start(self._help)
            self._work_through()
            poll(lambda: not self._helping, spin=0)
        except _Stopped:
            pass
        finally:
            with self._lock:
                self._stopped = True
            poll(lambda: not self._helping, spin=0)
        if self._error:
            raise self._error

    def _work_through(self) -> None:
        while True:
            with self._lock:
                self.check()
                piece = next(self._work, None)
            if piece is None:
                return
            self._move(piece, self)

    def _help(self) -> None:
        with self._lock:
            if self._stopped:
                return
            self._helping += 1
        try:
            self._context.call(self._work_through)
        except _Stopped:
            pass
        except BaseException as error:
            self._error, self._stopped = self._error or error, True
        finally:
            with self._lock:
                self._helping -= 1
