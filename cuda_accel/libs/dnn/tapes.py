"""Keeps a forward call's operands for the backward call, whatever is written to them meanwhile."""

from __future__ import annotations

from typing import overload

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...driver.memory.snapshots import current, snapshot


@overload
def kept(buffer: GpuBuffer) -> GpuBuffer: ...
@overload
def kept(buffer: GpuBuffer | None) -> GpuBuffer | None: ...
def kept(buffer: GpuBuffer | None) -> GpuBuffer | None:
    """Call it before the forward work, whose `out` may be this very buffer."""
    return None if buffer is None else snapshot(buffer)


@overload
def recalled(port: Port, buffer: GpuBuffer) -> GpuBuffer: ...
@overload
def recalled(port: Port, buffer: GpuBuffer | None) -> GpuBuffer | None: ...
def recalled(port: Port, buffer: GpuBuffer | None) -> GpuBuffer | None:
    """The values that were `kept`, for a call that reads them now."""
    if buffer is None:
        return None
    # A graph would go on reading the original after that has changed.
    values = buffer if port.capturing() else current(buffer)
    port.read(values, "tape")
    return values
