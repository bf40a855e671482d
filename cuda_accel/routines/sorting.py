"""Sorting and searching. A sorted axis is also partitioned, at every place."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core.buffer import GpuBuffer
from ..core.layout import as_shape
from .operands import Buffers, Operand, on_host, one_of
from .table import routine


@routine
def sort(
    a: GpuBuffer, axis: int | None = -1, kind: str | None = None, order: None = None, *,
    stable: bool | None = None, descending: bool = False,
) -> GpuBuffer:  # fmt: skip
    return a.device.tensor.sort(a, axis, kind, order, stable=stable, descending=descending)


@routine
def argsort(
    a: GpuBuffer, axis: int | None = -1, kind: str | None = None, order: None = None, *,
    stable: bool | None = None, descending: bool = False,
) -> GpuBuffer:  # fmt: skip
    return a.device.tensor.argsort(a, axis, kind, order, stable=stable, descending=descending)


@routine
def sort_complex(a: GpuBuffer) -> GpuBuffer:
    narrow = a.dtype == np.complex64 or (a.dtype.kind in "iu" and a.itemsize <= 2)
    return sort(a).astype(np.complex64 if narrow else np.complex128, copy=False)


def _check_kth(a: GpuBuffer, kth: Any, axis: int | None, kind: str) -> None:
    one_of(kind, "kind", "introselect")
    length = a.size if axis is None else a.shape[normalize_axis_index(axis, a.ndim)]
    for k in as_shape(on_host(kth)):
        if a.size and not -length <= k < length:
            raise ValueError(f"kth {k} is out of bounds for an axis of size {length}")


@routine
def partition(
    a: GpuBuffer, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> GpuBuffer:
    _check_kth(a, kth, axis, kind)
    return sort(a, axis, order=order)


@routine
def argpartition(
    a: GpuBuffer, kth: Any, axis: int | None = -1, kind: str = "introselect", order: None = None
) -> GpuBuffer:
    _check_kth(a, kth, axis, kind)
    return argsort(a, axis, order=order)


@routine
def lexsort(keys: Buffers, axis: int = -1) -> GpuBuffer:
    return keys[0].device.tensor.lexsort(keys, axis)


@routine
def searchsorted(a: GpuBuffer, v: Operand, side: str = "left", sorter: Any = None) -> GpuBuffer:
    return a.device.tensor.searchsorted(a, v, side, sorter)
