"""A buffer's present value, copied only if it is needed after the buffer has changed."""

from __future__ import annotations

import contextlib
import copy
import weakref
from collections.abc import Callable
from typing import Any

from ..actors.recording import Recorder
from ..core.buffer import GpuBuffer
from ..core.errors import OutOfMemory
from ..core.layout import Layout, layout_of, packed
from ..core.memory import Allocation, Block, Value
from ..core.protocols import KernelOp


class Snapshot(Value):
    """Watches its source, and copies it ahead of the next write or when its own block is needed."""

    __slots__ = ("__weakref__", "_block", "_error", "_layout", "_recorded", "_watched", "source")

    def __init__(self, source: GpuBuffer, layout: Layout, recorder: Recorder | None) -> None:
        """With a `recorder` it is the value at this point of a graph, and the copy is recorded."""
        #: A view of the watched memory, until there is a copy.
        self.source: GpuBuffer | None = source
        self._layout = layout
        self._error: Exception | None = None
        self._block = source._allocation.block
        self._recorded = recorder is not None
        self._watched = None if recorder else self._block
        if recorder:
            recorder.before_write(self._block, _Watcher(self).copy)
        else:
            self._block.watch(id(self), _Watcher(self))

    @property
    def block(self) -> Block:
        if self.source is not None and not self._block.life.ended:
            self.copy()
        if self._error:
            raise copy.copy(self._error)
        return self._block

    @block.setter
    def block(self, block: Block) -> None:
        self._block, self.source, self._error = block, None, None
        self._leave()

    def peek(self) -> Block:
        return self._block

    def copy(self) -> None:
        """Threads may race here. One that writes the source gets past only once a copy is kept."""
        if (source := self.source) is None:
            return
        port, error = source._device._port, None
        with contextlib.nullcontext() if self._recorded else port.unrecorded():
            target = port.empty(packed(source.shape, source.dtype, _order(self._layout)))
            try:
                source._device._arrays.copy(target, source)
            except OutOfMemory:
                raise
            except Exception as raised:
                # The source was never written. That concerns its readers, and not its next writer.
                error = copy.copy(raised)
        if self.source is not None:
            self._block, self.source, self._error = target._allocation.block, None, error
            self._leave()

    def _leave(self) -> None:
        if watched := self._watched:
            self._watched = None
            watched.unwatch(id(self))

    __del__ = _leave


class _Watcher(weakref.ref[Snapshot]):
    __slots__ = ()

    def before(self, op: KernelOp, writes: bool) -> KernelOp:
        self.copy()
        return op

    def copy(self) -> None:
        if snapshot := self():
            snapshot.copy()


def snapshot(view: GpuBuffer) -> GpuBuffer:
    """A contiguous, read-only buffer that keeps the values which `view` has now."""
    device, layout = view._device, view._layout
    block, port = view._block(), device._port
    frozen = _frozen(layout)
    if type(view._allocation) is not Allocation and not (layout.writable or layout.shape):
        return view  # Kept memory, or already a value.
    recorder = port.recorder() if port.captures else None
    # Nothing tells of writes by the host, by other libraries, or by operations that are held back.
    if block.shared or block.managed or not block.holds_data or (port.recordings and not recorder):
        value = Value()
        value.block = device._arrays.converted(view, layout.dtype, _order(layout))._block()
        return GpuBuffer(device, value, 0, frozen)
    # Of its own, so that `view.free()` leaves the value alone.
    allocation = Allocation()
    allocation.block = block
    source = GpuBuffer(device, allocation, view._offset, layout)
    return GpuBuffer(device, Snapshot(source, frozen, recorder), 0, frozen)


def current(buffer: GpuBuffer) -> GpuBuffer:
    """The values of a snapshot with no copy, for a read that is queued before any other call."""
    allocation = buffer._allocation
    source = allocation.source if type(allocation) is Snapshot else None
    return buffer if source is None else source


def read(buffer: GpuBuffer, download: Callable[[GpuBuffer], Any]) -> Any:
    """`download` of a snapshot, straight from its source if no other thread writes meanwhile."""
    source = current(buffer)
    if source is not buffer and not buffer._device._port.recordings:
        result = download(source)
        if current(buffer) is source:
            return result
    return download(buffer._device._port.wrap(buffer._block(), buffer._layout, buffer._offset))


def _order(layout: Layout) -> str:
    return "F" if layout.f_contiguous and not layout.c_contiguous else "C"


def _frozen(layout: Layout) -> Layout:
    strides = packed(layout.shape, layout.dtype, _order(layout)).strides if layout.shape else ()
    return layout_of(layout.shape, strides, layout.dtype, False)
