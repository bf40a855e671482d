"""Loads and stores by a group of lanes. Values travel as unsigned bits."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from ..memory import POISON
from .addressing import Misaligned, Span, locate
from .decoder import Op, Pointer
from .interface import LAUNCH_FAILED
from .syntax import UNSIGNED, Array

if TYPE_CHECKING:
    from .lanes import Group


def poison(lanes: int, dtype: np.dtype[Any], count: int = 1) -> Array:
    values = np.full((lanes, count * dtype.itemsize), POISON, np.uint8).view(dtype)
    return values if count > 1 else values[:, 0]


def gather(cells: Array, index: Array | slice) -> Array:
    return cells[index].copy() if isinstance(index, slice) else cells.take(index, axis=0)


def _byte(pointer: Pointer, byte: int) -> Pointer:
    return Pointer(pointer.space, pointer.base, pointer.offset + byte)


def load(
    group: Group, op: Op, pointer: Pointer, dtype: np.dtype[Any], count: int, strong: bool
) -> Array:
    """Each lane's value, or row of `count` values. A `strong` load is one that cannot race."""
    width = dtype.itemsize * count
    try:
        spans = locate(group, op, pointer.space, pointer.base(group), pointer.offset, width, "read")
    except Misaligned:
        parts = [load(group, op, _byte(pointer, i), UNSIGNED[1], 1, strong) for i in range(width)]
        values = np.stack([group.spread(part) for part in parts], axis=1).view(dtype)
        return values if count > 1 else values[:, 0]
    for span in spans:
        check_written(group, op, span, width)
        if span.segment.tracker is not None and not strong:
            span.segment.tracker.read(group, op, span, width)
    if len(spans) == 1 and spans[0].pick is None:
        return gather(spans[0].segment.cells(dtype, count), spans[0].index)
    values = poison(group.size, dtype, count)
    for span in spans:
        values[span.pick] = span.segment.cells(dtype, count)[span.index]
    return values


def check_written(group: Group, op: Op, span: Span, width: int) -> None:
    if not group.batch.grid.checks_uninitialized or span.segment.written is None:
        return
    # Compilers copy padding along with a struct's fields, so one written byte is enough.
    written = span.segment.written_cells(width)[span.index].any(axis=1)
    if not written.all():
        which = int(written.argmin())
        detail = (
            f"{width}-byte read at offset {span.offset(which, width)} of "
            f"{span.segment.describe()}, which was never written"
        )
        raise group.fault(LAUNCH_FAILED, op, span.position(which), "uninitialized read", detail)


def store(group: Group, op: Op, pointer: Pointer, values: Array, strong: bool) -> None:
    """Write each lane's value, or row of values. At one address, the last lane's stays."""
    count = 1 if values.ndim == 1 else values.shape[1]
    width = values.itemsize * count
    addresses = pointer.base(group)
    try:
        spans = locate(group, op, pointer.space, addresses, pointer.offset, width, "write")
    except Misaligned:
        octets = np.ascontiguousarray(values).view(np.uint8).reshape(-1, width)
        for i in range(width):
            store(group, op, _byte(pointer, i), octets[:, i], strong)
        return
    for span in spans:
        segment, index, mine = span.segment, span.index, span.share(values)
        cells = segment.cells(values.dtype, count)
        tracker = None if strong else segment.tracker
        if tracker is not None:
            tracker.write(group, op, span, width, _differ(cells[index], mine))
        if isinstance(index, slice):
            cells[index] = mine
        else:
            cells[index] = mine if len(index) == len(mine) else mine[-1:]
            if tracker is not None and len(mine) > 1:
                lost = _differ(cells.take(index, axis=0), mine)
                if lost.any():
                    raise tracker.collision(group, op, span, width, int(lost.argmax()))
        if segment.written is not None:
            segment.written_cells(width)[index] = True
        if segment.space != "local":
            group.batch.grid.changes += 1


def _differ(a: Array, b: Array) -> Array:
    different: Array = a != b
    return different if different.ndim == 1 else np.logical_or.reduce(different, axis=1)
