"""Unlike NumPy's, these do not wait: an index that is out of range raises at the next wait."""

from __future__ import annotations

from typing import Any

from ..core.buffer import GpuBuffer
from ..routines.table import on_buffers


@on_buffers
def take(x: GpuBuffer, indices: Any, /, *, axis: int | None = None) -> GpuBuffer:
    return x.device.tensor.take(x, indices, axis)


@on_buffers
def take_along_axis(x: GpuBuffer, indices: Any, /, *, axis: int = -1) -> GpuBuffer:
    return x.device.tensor.take_along_axis(x, indices, axis)
