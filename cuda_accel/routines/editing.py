"""Copies with elements put in or left out."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core.buffer import GpuBuffer
from .joining import concatenate
from .operands import INT64, Operand, along, indices_on, need_rank
from .ranges import arange, iota
from .table import routine
from .views import moveaxis


def _on_axis(arr: GpuBuffer, axis: int | None) -> tuple[GpuBuffer, int]:
    return (arr.reshape(-1), 0) if axis is None else (arr, normalize_axis_index(axis, arr.ndim))


def _position(index: int, length: int, end: int) -> int:
    if not -length <= index < end:
        raise IndexError(f"index {index} is out of bounds for an axis of size {length}")
    return index + length if index < 0 else index


def _around(arr: GpuBuffer, axis: int, end: int, start: int, *between: GpuBuffer) -> GpuBuffer:
    parts = along(arr, axis, slice(end)), *between, along(arr, axis, slice(start, None))
    return concatenate(parts, axis)


@routine
def delete(arr: GpuBuffer, obj: Any, axis: int | None = None) -> GpuBuffer:
    arr, axis = _on_axis(arr, axis)
    length = arr.shape[axis]
    if isinstance(obj, int | np.integer) and not isinstance(obj, bool):
        at = _position(int(obj), length, length)
        return _around(arr, axis, at, at + 1)
    kept = arr.device.ones(length, bool)
    kept[obj if isinstance(obj, slice) else indices_on(arr.device, obj)] = False
    return along(arr, axis, kept)


@routine
def insert(arr: GpuBuffer, obj: Any, values: Operand, axis: int | None = None) -> GpuBuffer:
    arr, axis = _on_axis(arr, axis)
    device, length = arr.device, arr.shape[axis]

    def with_length(n: int) -> GpuBuffer:
        return device.empty((*arr.shape[:axis], n, *arr.shape[axis + 1 :]), arr.dtype)

    if isinstance(obj, slice):
        obj = arange(*obj.indices(length), device=device)
    elif not isinstance(obj, int | np.integer):
        need_rank(obj := indices_on(device, obj), "obj", 0, 1)
        obj = device.tensor.flatnonzero(obj) if obj.dtype.kind == "b" else obj
    if np.size(obj) == 1:
        at = _position(int(obj), length, length + 1)
        new = device.full(np.shape(values), values, arr.dtype)
        new = new[*[None] * (arr.ndim - new.ndim), ...]
        new = new if np.ndim(obj) else moveaxis(new, 0, axis)
        (between := with_length(new.shape[axis]))[...] = new
        return _around(arr, axis, at, at, between)
    if (outside := (obj < -length) | (obj > length)).any():
        _position(int(obj[outside][0]), length, length + 1)
    places = device.tensor.where(obj < 0, obj + length, obj).astype(INT64, casting="same_kind")
    places[device.tensor.argsort(places)] += iota(device, obj.size)
    result, old = with_length(length + obj.size), device.ones(length + obj.size, bool)
    old[places] = False
    result[*[slice(None)] * axis, places] = values
    result[*[slice(None)] * axis, old] = arr
    return result
