"""Shapes and strides: the arithmetic behind views."""

from __future__ import annotations

import functools
import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, Literal, SupportsIndex

import numpy as np

from .dtypes import HASHABLE, DType, exact_dtype

Shape = tuple[int, ...]
ShapeLike = SupportsIndex | Iterable[SupportsIndex]

MAX_RANK = 32
_INT = frozenset([int])
_BASIC = (slice, int, np.integer, type(None), type(...))


class Layout:
    """How elements lie in memory, and whether they may be written. Strides count bytes.

    Layouts are immutable and hash by identity. `layout_of` gives equal ones the same object, so
    they are cheap keys for anything planned per shape.
    """

    __slots__ = (
        "c_contiguous", "dense", "dense_target", "dtype", "f_contiguous", "form", "nbytes",
        "shape", "size", "strides", "writable",
    )  # fmt: skip

    def __init__(self, shape: Shape, strides: Shape, dtype: DType, writable: bool) -> None:
        self.shape = shape
        self.strides = strides
        self.dtype = dtype
        self.writable = writable
        self.size = size = math.prod(shape)
        self.nbytes: int = size * (itemsize := dtype.itemsize)
        #: What it has in common with layouts of other sizes.
        self.form = dtype, len(shape), writable
        if len(shape) == 1:
            self.c_contiguous = self.f_contiguous = strides[0] == itemsize or size < 2
        elif len(shape) == 2 and 1 not in shape:
            self.c_contiguous = strides == (itemsize * shape[1], itemsize) or not size
            self.f_contiguous = strides == (itemsize, itemsize * shape[0]) or not size
        else:
            self.c_contiguous = _is_dense(shape[::-1], strides[::-1], itemsize) or not size
            self.f_contiguous = _is_dense(shape, strides, itemsize) or not size
        #: The dtype if a `const` pointer may take it, and if any pointer may. Otherwise None.
        self.dense = dtype if self.c_contiguous else None
        self.dense_target = self.dense if writable else None

    def with_axes(self, shape: Sequence[int], strides: Sequence[int]) -> Layout:
        return layout_of(tuple(shape), tuple(strides), self.dtype, self.writable)

    def extent(self) -> tuple[int, int]:
        """The bytes [low, high) that the elements span, relative to the first element."""
        if self.size == 0:
            return 0, 0
        reach = [(n - 1) * step for n, step in zip(self.shape, self.strides, strict=True)]
        return sum(r for r in reach if r < 0), sum(r for r in reach if r > 0) + self.dtype.itemsize


def _is_dense(shape: Shape, strides: Shape, step: int) -> bool:
    """With the first axis the fastest."""
    for axis, n in enumerate(shape):
        if strides[axis] != step and n != 1:
            return False
        step *= n
    return True


@functools.lru_cache(maxsize=4096)
def layout_of(shape: Shape, strides: Shape, dtype: DType, writable: bool) -> Layout:
    if len(shape) > MAX_RANK:
        raise ValueError(f"a buffer has at most {MAX_RANK} axes, not {len(shape)}")
    return Layout(shape, strides, dtype, writable)


@functools.lru_cache(maxsize=4096)
def packed(shape: Shape, dtype: DType, order: str = "C") -> Layout:
    """The layout of a fresh buffer."""
    if order not in ("C", "F"):
        raise ValueError(f"order must be 'C' or 'F', not {order!r}")
    if shape and min(shape) < 0:
        raise ValueError(f"negative dimensions are not allowed: {shape}")
    if order == "C":
        return layout_of(shape, c_strides(shape, dtype.itemsize), dtype, True)
    return layout_of(shape, c_strides(shape[::-1], dtype.itemsize)[::-1], dtype, True)


def packed_in(order: Sequence[int], shape: Shape, dtype: DType) -> Layout:
    """With no gaps, and the axes lying in `order` from the outermost in."""
    layout = packed(tuple(shape[axis] for axis in order), dtype)
    return transposed(layout, [order.index(axis) for axis in range(len(order))])


def fresh_layout(shape: Any, dtype: Any, order: str) -> Layout:
    """As `packed`, from a user's arguments."""
    try:
        if type(shape) is int:
            return _fresh_by_ints(dtype, order, shape)
        if type(shape) is tuple:
            return _fresh_by_ints(dtype, order, *shape)
    except TypeError:
        pass
    return packed(as_shape(shape), exact_dtype(dtype), order)


@functools.lru_cache(maxsize=4096, typed=True)
def _fresh_by_ints(dtype: Any, order: str, *shape: int) -> Layout:
    """It raises `TypeError` for arguments that may equal others of another meaning."""
    if not _INT.issuperset(map(type, shape)) or not isinstance(dtype, HASHABLE):
        raise TypeError
    return packed(shape, exact_dtype(dtype), order)


def as_shape(shape: Any) -> Shape:
    try:
        if isinstance(shape, (tuple, list)) or (isinstance(shape, np.ndarray) and shape.ndim):
            return tuple(map(operator.index, shape))
        return (operator.index(shape),)
    except TypeError:
        raise TypeError(f"a shape is an int or a tuple of ints, not {shape!r}") from None


def c_strides(shape: Shape, itemsize: int) -> Shape:
    strides: Shape = (itemsize,) if shape else ()
    for n in shape[:0:-1]:
        itemsize *= n or 1
        strides = itemsize, *strides
    return strides


def is_basic(key: Any) -> bool:
    """Whether an index has only ints, slices, None and an ellipsis."""
    for item in key if isinstance(key, tuple) else (key,):
        if not isinstance(item, _BASIC) or isinstance(item, bool):
            return False
    return True


def indexed(layout: Layout, key: Any) -> tuple[Layout, int]:
    """NumPy's basic indexing: the view's layout, and its offset in bytes."""
    items = key if isinstance(key, tuple) else (key,)
    rank = len(layout.shape)
    used, ellipses = len(items), 0
    for item in items:
        if item is None or item is ...:
            used, ellipses = used - 1, ellipses + (item is ...)
    if used > rank:
        raise IndexError(f"too many indices: the buffer has {rank} axes, but {used} were indexed")
    if ellipses > 1:
        raise IndexError("an index can hold only one ellipsis")
    shape: list[int] = []
    strides: list[int] = []
    offset = axis = 0
    for item in items if ellipses or used == rank else (*items, ...):
        if item is None:
            shape.append(1)
            strides.append(0)
        elif item is ...:
            shape += layout.shape[axis : axis + rank - used]
            strides += layout.strides[axis : axis + rank - used]
            axis += rank - used
        else:
            n, stride = layout.shape[axis], layout.strides[axis]
            if isinstance(item, slice):
                chosen = range(n)[item]
                shape.append(len(chosen))
                strides.append(stride * chosen.step if len(chosen) > 1 else stride)
                offset += stride * chosen.start if chosen else 0
            else:
                offset += stride * _position(item, n, axis)
            axis += 1
    return layout_of(tuple(shape), tuple(strides), layout.dtype, layout.writable), offset


def _position(item: Any, n: int, axis: int) -> int:
    if not -n <= item < n:
        raise IndexError(f"index {item} is out of bounds for axis {axis} with size {n}")
    return int(item) % n


def transposed(layout: Layout, axes: Sequence[int] | None = None) -> Layout:
    rank = len(layout.shape)
    if axes is None:
        return layout.with_axes(layout.shape[::-1], layout.strides[::-1])
    if sorted(axis + rank if axis < 0 else axis for axis in axes) != list(range(rank)):
        raise ValueError(f"axes {tuple(axes)} are not a permutation of {rank} axes")
    return layout.with_axes([layout.shape[a] for a in axes], [layout.strides[a] for a in axes])


def broadcast(layout: Layout, shape: Shape) -> Layout:
    """A read-only layout of `shape` over the same elements."""
    extra = len(shape) - len(layout.shape)
    if extra < 0 or any(n not in (1, m) for n, m in zip(layout.shape, shape[extra:], strict=True)):
        raise ValueError(f"cannot broadcast shape {layout.shape} to {shape}")
    return layout_of(shape, broadcast_strides(layout, len(shape)), layout.dtype, False)


def broadcast_shapes(*shapes: Shape) -> Shape | None:
    """As NumPy's, or None if they do not fit together."""
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, n in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = n
            elif n not in (1, result[axis]):
                return None
    return tuple(result)


def broadcast_strides(layout: Layout, rank: int) -> Shape:
    kept = [0 if n == 1 else step for n, step in zip(layout.shape, layout.strides, strict=True)]
    return (0,) * (rank - len(kept)) + tuple(kept)


def resolve_shape(shape: Shape, size: int) -> Shape:
    """`shape` with its -1 filled in, checked to hold `size` elements."""
    resolved = shape
    if shape.count(-1) == 1 and (known := -math.prod(shape)) > 0:
        resolved = tuple(size // known if n == -1 else n for n in shape)
    if math.prod(resolved) != size or (resolved and min(resolved) < 0):
        raise ValueError(f"cannot reshape a buffer of size {size} into shape {shape}")
    return resolved


def reshaped(layout: Layout, shape: Shape) -> Layout | None:
    """The same elements in C order under another shape, or None if that takes a copy."""
    if layout.c_contiguous:
        return layout.with_axes(shape, c_strides(shape, layout.dtype.itemsize))
    runs = [(n, steps[0]) for n, steps in coalesce(layout.shape, layout.strides)]
    strides: list[int] = []
    left, stride = runs.pop()
    for n in reversed(shape):
        if left == 1 and n != 1:
            left, stride = runs.pop()
        if left % n:
            return None
        strides.append(stride)
        left, stride = left // n, stride * n
    return layout.with_axes(shape, strides[::-1])


@functools.lru_cache(maxsize=1024, typed=True)
def reshaped_by_ints(layout: Layout, *shape: int) -> Layout | None:
    """As `reshaped`, from a user's arguments. It raises `TypeError` unless they are plain ints."""
    if not _INT.issuperset(map(type, shape)):
        raise TypeError
    return reshaped(layout, resolve_shape(shape, layout.size))


def coalesce(shape: Shape, *operands: Shape) -> list[tuple[int, Shape]]:
    """The fewest axes that walk the operands in C order: a length and each operand's stride."""
    axes: list[tuple[int, Shape]] = []
    for n, *steps in zip(shape, *operands, strict=True):
        if n == 1:
            continue
        if axes and axes[-1][1] == tuple(step * n for step in steps):
            n *= axes.pop()[0]
        axes.append((n, tuple(steps)))
    return axes


def kept_order(layout: Layout) -> Literal["C", "F"]:
    """What order "K" means for a copy."""
    return "F" if layout.f_contiguous and not layout.c_contiguous else "C"


def memory_order(layout: Layout) -> list[int]:
    """The axes, from the longest stride to the shortest."""
    return sorted(range(len(layout.shape)), key=lambda axis: -abs(layout.strides[axis]))
