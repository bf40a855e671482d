"""The actors that move host arrays to and from contiguous device memory.

The driver's own path for ordinary memory uses one thread, and blocks where Ctrl-C cannot reach.
So it serves only for middling uploads, where it is fastest, and when it cannot have to wait.
Other arrays go through staging slots, unless they are page-locked.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ...core.dtypes import DType
from ..session.actor import Actor
from ..session.tracker import LEGACY_STREAM, EventMarker, StreamTracker, TrackedStream
from .staging import SLOT_BYTES, Crew, Piece, Slot, Staging, pieces

if TYPE_CHECKING:
    from ..session import Session

# Below this, asking whether an array is page-locked costs more than it can save.
_WORTH_ASKING = 128 << 10
# Up to this, one thread is done before others would have woken.
_ONE_THREAD = 2 << 20
_ALIGNMENT = 256
_GLANCES = range(50)


def _address(array: NDArray[Any], dtype: DType) -> int | None:
    """The array's address, if the driver could take it as it is and that might pay."""
    if array.nbytes >= _WORTH_ASKING and array.dtype == dtype and array.flags.c_contiguous:
        return array.ctypes.data
    return None


class _Transfer(Actor):
    def __init__(self, session: Session, stream: TrackedStream) -> None:
        super().__init__(session, stream)
        self._staging = Staging(session)
        #: The slot of small transfers.
        self._slot: Slot | None = None
        self._query = self.cu.unchecked("cuStreamQuery")
        self._ask = self.cu.unchecked("cuPointerGetAttribute")
        self._answer = self.cu.ffi.new("int*")
        self._answer_at = int(self.cu.ffi.cast("uintptr_t", self._answer))

    def _mark(self) -> EventMarker:
        return self.session.tracker.mark(self.tracked)

    def _is_pinned(self, first: int, nbytes: int) -> bool:
        cu = self.cu
        for address in (first, first + nbytes - 1):
            unknown = self._ask(self._answer_at, cu.CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address)
            if unknown or self._answer[0] != cu.CU_MEMORYTYPE_HOST:
                return False
        return True

    def _in_pieces(
        self, array: NDArray[Any], dtype: DType, move: Callable[[Piece, Crew], None]
    ) -> None:
        if self._slot:
            slot, self._slot = self._slot, None
            self._staging.give(slot, self._mark())
        crew = Crew(self.context, pieces(array, dtype.itemsize), move)
        try:
            crew.run(array.size * dtype.itemsize)
        except BaseException:
            self._staging.recover(self._mark)
            raise

    def close(self) -> None:
        self._staging.close()


class UploadActor(_Transfer):
    name = "upload"

    def __init__(self, session: Session, stream: TrackedStream) -> None:
        super().__init__(session, stream)
        self._copy = self.context.checked("cuMemcpyHtoDAsync_v2")
        self._used = 0

    def _unobstructed(self) -> bool:
        """Whether the stream holds nothing but uploads, so that a copy cannot have long to wait."""
        stream = self.tracked
        if stream.waits or not stream.recent.keys() <= {self.name}:
            if self._query(self.stream):
                return False
            stream.waits = False
        return True

    def upload(self, ptr: int, array: NDArray[Any], dtype: DType) -> None:
        """Write `array` at `ptr`, in C order and as `dtype`. Afterwards it may be changed."""
        nbytes = array.size * dtype.itemsize
        address = _address(array, dtype)
        if address and self._is_pinned(address, nbytes):
            self._copy(ptr, address, nbytes, self.stream)
            self._mark().wait()
        elif address and nbytes <= _ONE_THREAD and self._unobstructed():
            self._copy(ptr, address, nbytes, self.stream)
        elif nbytes <= _ONE_THREAD:
            # Small uploads fill a slot one after another, so most need no event.
            slot = self._slot
            if slot is None or self._used + nbytes > SLOT_BYTES:
                if slot:
                    self._slot = None
                    self._staging.give(slot, self._mark())
                slot = self._slot = self._staging.take()
                self._used = 0
            start = self._used
            self._used += -(-nbytes // _ALIGNMENT) * _ALIGNMENT
            np.ndarray(array.shape, dtype, slot.data, start)[...] = array
            self._copy(ptr, slot.address + start, nbytes, self.stream)
        elif dtype.itemsize > SLOT_BYTES:
            packed = np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8)
            self.upload(ptr, packed, packed.dtype)
        else:

            def move(piece: Piece, crew: Crew) -> None:
                start, part = piece
                slot, size = self._staging.take(crew.check), dtype.itemsize
                np.ndarray(part.shape, dtype, slot.data)[...] = part
                self._copy(ptr + start * size, slot.address, part.size * size, self.stream)
                self._staging.give(slot, self._mark())

            self._in_pieces(array, dtype, move)


class DownloadActor(_Transfer):
    name = "download"

    def __init__(self, session: Session, stream: TrackedStream) -> None:
        super().__init__(session, stream)
        self._copy = self.context.checked("cuMemcpyDtoHAsync_v2")

    @classmethod
    def aside(cls, run: Callable[..., Any]) -> Callable[..., None] | None:
        return _download_aside if run is cls.download else None

    def _finish(self) -> None:
        # An event would add a microsecond to a copy that takes eight.
        for _ in _GLANCES:
            if not self._query(self.stream):
                return
        self._mark().wait()

    def download(self, ptr: int, array: NDArray[Any], dtype: DType) -> None:
        """Fill `array` from the elements of `dtype` at `ptr`, which are in C order."""
        nbytes = array.nbytes
        address = nbytes >= _WORTH_ASKING and _address(array, dtype)
        if address and self._is_pinned(address, nbytes):
            self._copy(address, ptr, nbytes, self.stream)
            self._finish()
        elif nbytes <= _ONE_THREAD:
            slot = self._slot = self._slot or self._staging.take()
            self._copy(slot.address, ptr, nbytes, self.stream)
            staged = np.ndarray(array.shape, dtype, slot.data)
            self._finish()
            array[...] = staged
        elif dtype.itemsize > SLOT_BYTES:
            packed = np.empty(nbytes, np.uint8)
            self.download(ptr, packed, packed.dtype)
            array[...] = packed.view(dtype).reshape(array.shape)
        else:

            def move(piece: Piece, crew: Crew) -> None:
                start, part = piece
                slot = self._staging.take(crew.check)
                self._copy(slot.address, ptr + start * dtype.itemsize, part.nbytes, self.stream)
                self._staging.wait(self._mark(), crew.check)
                part[...] = np.ndarray(part.shape, dtype, slot.data)
                self._staging.give(slot, None)

            self._in_pieces(array, dtype, move)


def _download_aside(
    tracker: StreamTracker, peers: tuple[int, ...], ptr: int, array: NDArray[Any], dtype: DType
) -> None:
    """As `DownloadActor.download`, from on top of another call, as when a signal handler saves a
    checkpoint. That call may have queued work that is noted nowhere yet, so it waits for all."""
    for peer in peers:
        tracker.bridge(LEGACY_STREAM, after=peer)
    for stream in [*tracker.all.values(), tracker.default]:
        tracker.mark(stream).wait()
    staged = np.empty(array.shape, dtype)
    tracker.context.cu.cuMemcpyDtoH_v2(staged.ctypes.data, ptr, staged.nbytes)
    array[...] = staged
