"""Layouts as matrices."""

from __future__ import annotations

from typing import NamedTuple

from ...core.layout import Layout, Shape, broadcast_shapes


class ColumnMajor(NamedTuple):
    """How a library that knows only column-major matrices sees one."""

    #: The memory holds the transpose.
    transposed: bool
    #: The leading dimension, in elements.
    ld: int


def column_major(layout: Layout) -> ColumnMajor | None:
    """How the last two axes can be passed as they lie, or None if that takes a copy."""
    itemsize = layout.dtype.itemsize
    axes = list(zip(layout.shape[-2:], layout.strides[-2:], strict=True))
    for transposed, ((rows, down), (columns, across)) in ((False, axes), (True, axes[::-1])):
        if not layout.size or (columns == 1 and (rows == 1 or down == itemsize)):
            return ColumnMajor(transposed, max(rows, 1))
        if (rows == 1 or down == itemsize) and across >= rows * itemsize and not across % itemsize:
            return ColumnMajor(transposed, across // itemsize)
    return None


def product_shape(a: Shape, b: Shape) -> tuple[Shape, Shape]:
    """The shape of the batch of NumPy's `a @ b`, and that of its result. Sizes may be symbols."""
    refusal, inner = f"cannot multiply shapes {a} and {b}", b[-2:][0]
    if a[-1] != inner:
        raise ValueError(f"{refusal}: the inner sizes, {a[-1]} and {inner}, differ")
    if (batch := broadcast_shapes(a[:-2], b[:-2])) is None:
        raise ValueError(f"{refusal}: their batch axes do not broadcast")
    return batch, batch + a[-2:-1] + (b[-1:] if len(b) > 1 else ())


def with_axis(layout: Layout, at: int) -> Layout:
    shape, strides = layout.shape, layout.strides
    return layout.with_axes((*shape[:at], 1, *shape[at:]), (*strides[:at], 0, *strides[at:]))
