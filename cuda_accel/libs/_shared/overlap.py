"""Whether two views have memory in common."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from ...core.buffer import GpuBuffer, overlap

# How hard NumPy may try to prove that two views are apart.
_OVERLAP_EFFORT = 10_000


def shares_memory(a: GpuBuffer, b: GpuBuffer) -> bool:
    """Whether two buffers may have a byte in common. Two columns of one matrix do not."""
    if not overlap(a, b):
        return False
    try:
        return bool(np.shares_memory(_outline(a), _outline(b), _OVERLAP_EFFORT))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _outline(buffer: GpuBuffer) -> Any:
    """An array with the buffer's addresses, for NumPy to reason about and never to read."""
    interface = {
        "version": 3,
        "data": (buffer._address, True),
        "typestr": f"|V{buffer.itemsize}",
        "shape": buffer.shape,
        "strides": buffer.strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
