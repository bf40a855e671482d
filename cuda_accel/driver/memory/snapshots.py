"""A buffer's present value, copied only if it is needed after the buffer has changed."""

from __future__ import annotations

import contextlib
import copy
import functools
import weakref
from typing import TYPE_CHECKING

from ...actors.recording import Recorder
from ...core.buffer import GpuBuffer
from ...core.errors import GpuRuntimeError, OutOfMemory
from ...core.layout import Layout, kept_order, layout_of, packed
from ...core.memory import Allocation, Block, Value
from ...core.protocols import KernelOp

if TYPE_CHECKING:
    from ...device import Device

_View = tuple["Device", int, Layout]


class Snapshot(Value):
    """Watches its source, and copies it ahead of the next write or when its own block is needed."""

    __slots__ = ("__weakref__", "_block", "_error", "_recorded", "_view", "pending")

    def __init__(self, block: Block, view: _View, recorder: Recorder | None) -> None:
        """With a `recorder` it is the value at this point of a graph, and the copy is recorded."""
        #: Whether `_block` is still the source's.
        self.pending = True
        self._block, self._view, self._recorded = block, view, recorder is not None
        self._error: Exception | None = None
        if recorder:
            recorder.before_write(block, _Watcher(self).copy)
        else:
            block.watch(id(self), _Watcher(self))

    @property
    def block(self) -> Block:
        if self.pending and not self._block.life.ended:
            self.copy()
        if self._error:
            raise copy.copy(self._error)
        return self._block

    @block.setter
    def block(self, block: Block) -> None:
        self._become(block, None)

    def peek(self) -> Block:
        return self._block

    def source(self) -> GpuBuffer | None:
        """A view of the watched memory, until there is a copy."""
        allocation = Allocation()
        allocation.block, (device, offset, layout) = self._block, self._view
        return GpuBuffer(device, allocation, offset, layout) if self.pending else None

    def copy(self) -> None:
        """Threads may race here. One that writes the source gets past only once a copy is kept."""
        if (source := self.source()) is None:
            return
        port, error = source._device._port, None
        with contextlib.nullcontext() if self._recorded else port.unrecorded():
            target = port.empty(packed(source.shape, source.dtype, kept_order(source._layout)))
            try:
                target.copy_from(source)
            except OutOfMemory:
                raise
            except Exception as raised:
                # The source was never written. That concerns its readers, and not its next writer.
                error = copy.copy(raised)
        if self.pending:
            self._become(target._allocation.block, error)

    def _become(self, block: Block, error: Exception | None) -> None:
        old, self._block, self._error, self.pending = self._block, block, error, False
        old.unwatch(id(self))

    def __del__(self) -> None:
        if self.pending:
            self._block.unwatch(id(self))


class _Watcher(weakref.ref[Snapshot]):
    __slots__ = ()

    def before(self, op: KernelOp, writes: bool) -> KernelOp:
        self.copy()
        return op

    def copy(self) -> None:
        if snapshot := self():
            snapshot.copy()


def snapshot(buffer: GpuBuffer, layout: Layout | None = None, offset: int = 0) -> GpuBuffer:
    """A contiguous, read-only buffer that keeps the present values of `buffer`, or of a view."""
    device, allocation, layout = buffer._device, buffer._allocation, layout or buffer._layout
    block, port = buffer._block(), device._port
    if type(allocation) is not Allocation and block.holds_data:  # noqa: SIM102
        if not (layout.writable or layout.shape):
            return buffer._view(layout, offset)  # Kept memory, or already a value.
    recorder = port.recorder() if port.captures else None
    # Nothing tells of writes by the host, by other libraries, or by operations that are held back.
    if block.shared or block.managed or not block.holds_data or (port.recordings and not recorder):
        value, view = Value(), buffer._view(layout, offset)
        value.block = view.copy("K")._block()
    else:
        value = Snapshot(block, (device, buffer._offset + offset, layout), recorder)
    return GpuBuffer(device, value, 0, _frozen(layout))


def copy_out(block: Block) -> None:
    """Let no snapshot keep this memory from being freed."""
    for watcher in list(block.watchers.values()) if block.watchers else ():
        if type(watcher) is _Watcher and not block.life.ended:
            with contextlib.suppress(GpuRuntimeError):
                watcher.copy()


def current(buffer: GpuBuffer) -> GpuBuffer:
    """The values of a snapshot with no copy, for a read that is queued before any other call."""
    allocation = buffer._allocation
    source = allocation.source() if type(allocation) is Snapshot else None
    return buffer if source is None else source


@functools.lru_cache(maxsize=1024)
def _frozen(layout: Layout) -> Layout:
    strides = packed(layout.shape, layout.dtype, kept_order(layout)).strides if layout.shape else ()
    return layout_of(layout.shape, strides, layout.dtype, False)
