"""Sorting and searching. Every sort is stable, so it serves for any `kind`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core.buffer import GpuBuffer
from ..core.layout import as_shape
from .operands import Buffers, Operand, on_host, one_of
from .table import routine

_KINDS = (None, "quicksort", "mergesort", "heapsort", "stable")


def _check(kind: str | None, order: Any) -> None:
    one_of(kind, "kind", *_KINDS)
    if order is not None:
        raise ValueError("records are not sorted on a device, so order must be None")


@routine
def sort(
    a: GpuBuffer, axis: int | None = -1, kind: str | None = None, order: None = None, *,
    stable: bool | None = None, descending: bool = False,
) -> GpuBuffer:  # fmt: skip
    _check(kind, order)
    return a.device.tensor.sort(a, axis, descending=bool(descending))


@routine
def argsort(
    a: GpuBuffer, axis: int | None = -1, kind: str | None = None, order: None = None, *,
    stable: bool | None = None, descending: bool = False,
) -> GpuBuffer:  # fmt: skip
    _check(kind, order)
    return a.device.tensor.argsort(a, axis, descending=bool(descending))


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
    if not keys:
        raise TypeError("lexsort needs at least one key")
    if len(shapes := {key.shape for key in keys}) > 1:
        raise ValueError(f"the keys need one shape, but have {sorted(shapes)}")
    pick, places = keys[0].device.tensor.take_along_axis, argsort(keys[0], axis)
    for key in keys[1:]:
        places = pick(places, argsort(pick(key, places, axis), axis), axis)
    return places


@routine
def searchsorted(a: GpuBuffer, v: Operand, side: str = "left", sorter: Any = None) -> GpuBuffer:
    return a.device.tensor.searchsorted(a, v, side, sorter)
