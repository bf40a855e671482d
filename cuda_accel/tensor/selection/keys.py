"""Reads a key of NumPy's advanced indexing: which view its arrays index, and along which axes."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.layout import Shape, indexed, transposed
from ...driver.memory.arrays import Arrays, host_array
from ..structure.assembly import Assembly

#: Integers or a mask, on the device or the host.
Array = GpuBuffer | NDArray[Any]

_ALL, _NOWHERE = slice(None), np.empty(0, np.int64)
_KINDS = "ints, slices, ..., None, and arrays or buffers of integers or bools"


class Key(NamedTuple):
    #: What the rest of the key selects. The axes that the arrays index lie side by side in it.
    view: GpuBuffer
    #: The first of those. The arrays' common shape takes their place in the result.
    axis: int
    #: A mask indexes as many axes as it has, which is at least one.
    arrays: list[Array]
    #: Whether a result with no axes is a scalar.
    scalar: bool


def parse(port: Port, x: GpuBuffer, key: Any) -> Key:
    """With no array among its items, the view is all that it selects."""
    items = [_item(port, item) for item in (key if isinstance(key, tuple) else (key,))]
    shape = x._layout.shape
    rest = len(shape) - sum(map(_axes_used, items))
    basic: list[Any] = []
    arrays: list[Array] = []
    axes: list[int] = []
    masks: list[tuple[int, Shape]] = []
    # As in NumPy, ints count among the arrays for where the result's new axes go.
    axis, runs, in_run, first = 0, 0, False, 0
    for item in items:
        advanced = not (item is None or item is ... or type(item) is slice)
        if advanced and not in_run:
            runs, first = runs + 1, axis
        in_run = advanced
        if not advanced or type(item) is int:
            basic.append(item)
            axis += rest if item is ... else not advanced
            continue
        is_mask = item.dtype.kind == "b"
        taken: list[Any] = [_ALL] * _axes_used(item)
        if not taken:
            item, taken = item.reshape(1), [None]
        if is_mask:
            masks.append((axis, item.shape))
        basic += taken
        # NumPy lets a mask's axis of length 0 stand for any.
        arrays += [_NOWHERE] * len(taken) if is_mask and not item.size else [item]
        axes += range(axis, axis + len(taken))
        axis += len(taken)
    layout, offset = indexed(x._layout, tuple(basic))
    for at, found in masks:
        wanted = layout.shape[at : at + len(found)]
        if found != wanted and any(n not in (0, m) for n, m in zip(found, wanted, strict=True)):
            raise IndexError(f"a mask of shape {found} cannot index axes of shape {wanted}")
    if runs > 1:
        others = [axis for axis in range(len(layout.shape)) if axis not in axes]
        layout, first = transposed(layout, axes + others), 0
    return Key(x._view(layout, offset), first, arrays, not any(item is ... for item in items))


def _item(port: Port, item: Any) -> Any:
    if item is None or item is ... or type(item) in (slice, int):
        return item
    if not isinstance(item, GpuBuffer | np.ndarray):
        if hasattr(item, "__index__") and not (isinstance(item, bool | np.bool_) or np.ndim(item)):
            return operator.index(item)
        given, item = item, as_array(port, item, None)
        if not item.shape and item.dtype.kind != "b":
            raise IndexError(f"a buffer is indexed by {_KINDS}, not by {type(given).__name__}")
        item = item if item.size else item.astype(np.int64)
    if item.dtype.kind not in "biu":
        raise IndexError(f"an index must hold integers or bools, not {item.dtype}")
    return item


def as_array(port: Port, value: Any, dtype: DType | None) -> Array:
    """A list with buffers in it, such as `[k, x.argmax()]`, is put together on their device."""
    try:
        return host_array(value, dtype)
    except TypeError:
        if not isinstance(value, list | tuple):
            raise
        parts = [v if type(v) is GpuBuffer else as_array(port, v, dtype) for v in value]
        if not any(type(part) is GpuBuffer for part in parts):
            raise
    upload = port.parts[Arrays].upload
    return port.parts[Assembly].stack([p if isinstance(p, GpuBuffer) else upload(p) for p in parts])


def _axes_used(item: Any) -> int:
    if item is None or item is ...:
        return 0
    return 1 if type(item) in (slice, int) or item.dtype.kind != "b" else len(item.shape)


def check_bounds(indices: NDArray[Any], length: int) -> None:
    for index in int(indices.min()), int(indices.max()):
        if not -length <= index < length:
            raise IndexError(f"index {index} is out of bounds for an axis of size {length}")
