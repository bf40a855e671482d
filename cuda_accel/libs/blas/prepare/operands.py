"""Turns a buffer and BLAS's sizes into a view of exactly the elements that a routine touches.

Making the view is the bounds check. From then on its shape and strides are the truth.
"""

from __future__ import annotations

import functools

from ....core.buffer import GpuBuffer
from ....core.layout import Layout
from ..._shared.arguments import integer
from ..._shared.matrices import column_major

_LOWEST = -(1 << 63)


def vector(buffer: GpuBuffer, name: str, n: int | None, inc: int) -> GpuBuffer:
    """Every `inc`-th element, `n` times or as often as fits. A negative `inc` reverses them."""
    n = None if n is None else integer(n, "n")
    return buffer._view(*_vector(buffer._layout, name, n, integer(inc, f"inc{name}", _LOWEST)))


def vectors(
    x: GpuBuffer, y: GpuBuffer, n: int | None, incx: int, incy: int
) -> tuple[GpuBuffer, GpuBuffer]:
    """Two vectors whose elements pair up."""
    xs, ys = vector(x, "x", n, incx), vector(y, "y", n, incy)
    if xs.size != ys.size:
        raise ValueError(f"x gives {xs.size} elements and y gives {ys.size}: pass n to use fewer")
    if _order(x._layout) * _order(y._layout) < 0:
        raise ValueError(
            "one of x and y is in C order and the other in Fortran order, so their elements do "
            "not pair up in memory: use copy(order)"
        )
    return xs, ys


def matrix(
    buffer: GpuBuffer,
    name: str,
    rows: int,
    columns: int,
    ld: int | None,
    batch: tuple[int, int] | None = None,
) -> GpuBuffer:
    """A column-major matrix. With `batch`, a count and a stride, there is a third axis of them."""
    ld = None if ld is None else integer(ld, f"ld{name}", max(rows, 1))
    return buffer._view(_matrix(buffer._layout, name, rows, columns, ld, batch))


@functools.lru_cache(maxsize=1024)
def _vector(layout: Layout, name: str, n: int | None, inc: int) -> tuple[Layout, int]:
    """The view's layout, and its offset in bytes."""
    if inc == 0:
        raise ValueError(f"inc{name} cannot be 0: to repeat one element, use broadcast_to")
    itemsize = layout.dtype.itemsize
    steps = [step for length, step in zip(layout.shape, layout.strides, strict=True) if length > 1]
    if layout.c_contiguous or layout.f_contiguous:
        step = itemsize
    elif len(steps) == 1:
        step = steps[0]
    else:
        raise ValueError(f"{name} must be contiguous or have one axis, but {_described(layout)}")
    most = -(-layout.size // abs(inc))
    n = most if n is None else n
    if n > most:
        raise ValueError(
            f"{name} has {layout.size} elements, but {n} with inc{name}={inc} need "
            f"{(n - 1) * abs(inc) + 1}"
        )
    if n <= 1:
        return layout.with_axes((n,), (itemsize,)), 0
    return layout.with_axes((n,), (inc * step,)), 0 if inc > 0 else (n - 1) * -inc * step


@functools.lru_cache(maxsize=1024)
def _matrix(
    layout: Layout,
    name: str,
    rows: int,
    columns: int,
    ld: int | None,
    batch: tuple[int, int] | None,
) -> Layout:
    count, stride = batch or (1, 0)
    if layout.c_contiguous or layout.f_contiguous:
        if ld is None:
            _refuse_row_major(layout, name, rows, columns)
        ld = ld or max(rows, 1)
        needed = (count - 1) * stride + (columns - 1) * ld + rows
        if rows and columns and count and needed > layout.size:
            what = f"{count} matrices, {stride} apart," if batch else "a matrix"
            raise ValueError(
                f"{name} has {layout.size} elements, but it takes {needed} to hold {what} of "
                f"{rows} by {columns} with ld{name}={ld}"
            )
    elif batch:
        raise ValueError(f"{name} must be contiguous, but {_described(layout)}: matmul takes views")
    else:
        ld = _window(layout, name, rows, columns, ld)
    rank = 3 if batch else 2
    strides = [step * layout.dtype.itemsize for step in (1, ld, stride)]
    return layout.with_axes((rows, columns, count)[:rank], strides[:rank])


def _refuse_row_major(layout: Layout, name: str, rows: int, columns: int) -> None:
    """Read by columns, such a buffer is neither the matrix that it holds nor its transpose."""
    oblong = rows != columns and min(rows, columns) > 1
    if oblong and layout.shape[-2:] == (rows, columns) and layout.c_contiguous:
        raise ValueError(
            f"BLAS's matrices are column-major, but {name} is {rows} by {columns} in C order, so "
            f'its elements would be scrambled: use order="F", or matmul. If its memory does hold '
            f"columns, pass ld{name}={rows}"
        )


def _window(layout: Layout, name: str, rows: int, columns: int, ld: int | None) -> int:
    """The leading dimension of a block cut from a larger matrix, whose gaps are not ours."""
    form = column_major(layout) if len(layout.shape) == 2 else None
    if form is None:
        raise ValueError(
            f"{name} must be contiguous or a block of a matrix, but {_described(layout)}: copy it"
        )
    height, width = layout.shape[::-1] if form.transposed else layout.shape
    if rows > height or columns > width or ld not in (None, form.ld):
        raise ValueError(
            f"in column-major terms {name} is {height} by {width} with ld{name}={form.ld}, which "
            f"does not hold {rows} by {columns} with ld{name}={ld or form.ld}"
        )
    return form.ld


def _order(layout: Layout) -> int:
    """1 for C order, -1 for Fortran order, and 0 for both or neither."""
    return layout.c_contiguous - layout.f_contiguous


def _described(layout: Layout) -> str:
    return f"its shape is {layout.shape} and its strides are {layout.strides}"
