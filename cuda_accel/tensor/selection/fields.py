"""`x["name"]`, for a buffer of structs."""

from __future__ import annotations

from typing import Any

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.layout import Layout, layout_of, packed
from ...driver.memory.arrays import Arrays

_BYTE = as_dtype("u1")


def get_field(port: Port, x: GpuBuffer, name: str) -> GpuBuffer:
    """A view, or a read-only copy where the field is not aligned as the device needs."""
    view = _field(x, name)
    if _is_aligned(view):
        return view
    copy = port.empty(packed(view.shape, view.dtype))
    port.parts[Arrays].copy(_bytes_of(copy), _bytes_of(view))
    return copy._view(layout_of(copy.shape, copy.strides, copy.dtype, False))


def set_field(port: Port, x: GpuBuffer, name: str, value: Any) -> None:
    arrays, view = port.parts[Arrays], _field(x, name)
    target = view if _is_aligned(view) else port.empty(packed(view.shape, view.dtype))
    arrays.assign(target, value, "unsafe")
    if target is not view:
        arrays.copy(_bytes_of(view), _bytes_of(target))


def _field(x: GpuBuffer, name: str) -> GpuBuffer:
    fields: Any = x.dtype.fields
    if name not in fields:
        raise ValueError(f"there is no field {name!r}, only {', '.join(x.dtype.names or ())}")
    dtype, offset = fields[name][:2]
    return _with_items(x, packed(dtype.shape, as_dtype(dtype.base)), offset)


def _bytes_of(x: GpuBuffer) -> GpuBuffer:
    return _with_items(x, packed((x.itemsize,), _BYTE), 0)


def _with_items(x: GpuBuffer, item: Layout, offset: int) -> GpuBuffer:
    """With that layout at `offset` in each element."""
    shape, strides = x.shape + item.shape, x.strides + item.strides
    return x._view(layout_of(shape, strides, item.dtype, not x.readonly), offset)


def _is_aligned(x: GpuBuffer) -> bool:
    dtype = x.dtype
    alignment = dtype.itemsize if dtype.kind == "c" else dtype.alignment
    return not any(step % alignment for step in (x._address, *x.strides))
