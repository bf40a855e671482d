"""The one array type."""

from __future__ import annotations

import numbers
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import layout as layouts
from .dtypes import DType, as_dtype
from .layout import Layout, Shape, ShapeLike
from .memory import FREED, Allocation, Block

if TYPE_CHECKING:
    from ..device import Device


class GpuBuffer:
    """An array in a device's memory. Devices make them: see `upload`, `empty` and `zeros`.

    Indexing, `T`, `transpose`, `view` and, where it can, `reshape` give views, as in NumPy. The
    memory is freed with the last view, or by `free`. Any thread may use or drop a buffer. One that
    was freed, or whose device was closed, failed or restarted, raises `GpuRefStale`.
    """

    __slots__ = ("__weakref__", "_allocation", "_device", "_layout", "_offset")

    # NumPy must not pull a buffer to the host to compute with it.
    __array_ufunc__ = None

    def __init__(self, device: Device, allocation: Allocation, offset: int, layout: Layout) -> None:
        self._device = device
        self._allocation = allocation
        self._offset = offset
        self._layout = layout

    @property
    def shape(self) -> Shape:
        return self._layout.shape

    @property
    def dtype(self) -> DType:
        return self._layout.dtype

    @property
    def strides(self) -> Shape:
        """In bytes."""
        return self._layout.strides

    @property
    def ndim(self) -> int:
        return len(self._layout.shape)

    @property
    def size(self) -> int:
        return self._layout.size

    @property
    def len(self) -> int:
        """The number of elements, under atomr-accel's name."""
        return self._layout.size

    @property
    def itemsize(self) -> int:
        return self._layout.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self._layout.nbytes

    @property
    def c_contiguous(self) -> bool:
        return self._layout.c_contiguous

    @property
    def f_contiguous(self) -> bool:
        return self._layout.f_contiguous

    @property
    def readonly(self) -> bool:
        return not self._layout.writable

    @property
    def ptr(self) -> int:
        """The first element's device address. Use it inside `dev.external` to keep work ordered."""
        return self._block().ptr + self._offset

    @property
    def device(self) -> Device:
        return self._device

    @property
    def device_id(self) -> int:
        return self._device.device_id

    def is_stale(self) -> bool:
        """Whether using the buffer would raise `GpuRefStale`."""
        return self._allocation.block.life.ended is not None

    def free(self) -> None:
        """Free the memory behind this buffer and all its views, once accepted work is done."""
        self._allocation.block = FREED

    def numpy(self, out: NDArray[Any] | None = None) -> NDArray[Any]:
        """Wait, and copy to a new NumPy array, or to `out` of the same shape and dtype."""
        return self._device._arrays.download(self, out)

    def item(self) -> Any:
        """Wait, and return the only element as a Python value."""
        if self.size != 1:
            raise ValueError(f"need exactly one element, but the buffer's shape is {self.shape}")
        return self._device._arrays.download(self, None, lambda array: array.item())

    def copy_from(self, src: GpuBuffer | ArrayLike) -> None:
        """Copy from a buffer or a host array, broadcasting and casting as `numpy.copyto` does."""
        self._device._arrays.assign(self, src, "same_kind")

    def copy(self, order: str = "K") -> GpuBuffer:
        """A contiguous copy in "C" or "F" order. "K" keeps Fortran order and is otherwise C."""
        return self._device._arrays.converted(self, self.dtype, order)

    def astype(self, dtype: DTypeLike, order: str = "K") -> GpuBuffer:
        """A copy converted to `dtype`, as NumPy converts."""
        return self._device._arrays.converted(self, as_dtype(dtype), order)

    def fill(self, value: Any) -> None:
        """Set every element to `value`."""
        self._device._arrays.fill(self, value)

    @property
    def T(self) -> GpuBuffer:
        return self._view(layouts.transposed(self._layout))

    def transpose(self, *axes: Any) -> GpuBuffer:
        """A view with the axes permuted; reversed if none are given."""
        if not axes or axes[0] is None:
            return self.T
        order = layouts.as_shape(axes[0] if len(axes) == 1 else axes)
        return self._view(layouts.transposed(self._layout, order))

    def reshape(self, *shape: Any, order: str = "C") -> GpuBuffer:
        """The same elements in another shape: a view where strides allow it, else a copy."""
        wanted = layouts.as_shape(shape[0] if len(shape) == 1 else shape)
        wanted = layouts.resolve_shape(wanted, self.size)
        if order == "F":
            return self.T.reshape(wanted[::-1]).T
        if order != "C":
            raise ValueError(f"order must be 'C' or 'F', not {order!r}")
        layout = layouts.reshaped(self._layout, wanted)
        return self.copy("C").reshape(wanted) if layout is None else self._view(layout)

    def ravel(self, order: str = "C") -> GpuBuffer:
        """The elements as one contiguous axis: a view if they already lie that way."""
        flat = self.reshape(self.size, order=order)
        return flat if flat.c_contiguous else flat.copy()

    def broadcast_to(self, shape: ShapeLike) -> GpuBuffer:
        """A read-only view that repeats elements."""
        return self._view(layouts.broadcast(self._layout, layouts.as_shape(shape)))

    def view(self, dtype: DTypeLike) -> GpuBuffer:
        """The same bytes as another dtype. Another item size changes the last axis."""
        new, shape, strides = as_dtype(dtype), self.shape, self.strides
        if new.itemsize != self.itemsize:
            if not shape or (shape[-1] > 1 and strides[-1] != self.itemsize):
                raise ValueError("changing the item size needs a contiguous last axis")
            length, rest = divmod(shape[-1] * self.itemsize, new.itemsize)
            if rest:
                raise ValueError(f"a last axis of {shape[-1]} {self.dtype} is not whole {new}s")
            shape, strides = (*shape[:-1], length), (*strides[:-1], new.itemsize)
        # A device needs complex numbers aligned to their whole size, unlike the host.
        alignment = new.itemsize if new.kind == "c" else new.alignment
        if any(step % alignment for step in (self.ptr, *strides)):
            raise ValueError(f"this view is not aligned to {alignment} bytes, as {new} needs")
        return self._view(layouts.layout_of(shape, strides, new, self._layout.writable))

    def __getitem__(self, key: Any) -> GpuBuffer:
        return self._view(*layouts.indexed(self._layout, key))

    def __setitem__(self, key: Any, value: GpuBuffer | ArrayLike) -> None:
        self._device._arrays.assign(self[key], value, "unsafe")

    def __matmul__(self, other: GpuBuffer) -> GpuBuffer:
        # A sparse matrix knows how to; a host array gets matmul's advice to upload it.
        if not isinstance(other, (GpuBuffer, np.ndarray)):
            return NotImplemented
        return self._device.blas.matmul(self, other)

    def __imatmul__(self, other: GpuBuffer) -> GpuBuffer:
        return self._device.blas.matmul(self, other, out=self)

    def __eq__(self, other: object) -> bool:
        # Comparing by identity would make `buf == 0` quietly false.
        if isinstance(other, GpuBuffer | numbers.Number | np.ndarray | np.generic):
            raise TypeError("buffers are not compared on the device: compare .numpy() or .item()")
        return NotImplemented

    __hash__ = object.__hash__

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("a 0-d buffer has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[GpuBuffer]:
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError("a GpuBuffer is not copied to the host implicitly: call .numpy()")

    def __copy__(self) -> GpuBuffer:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> GpuBuffer:
        return self.copy()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a GpuBuffer cannot be pickled: pickle its .numpy()")

    def __repr__(self) -> str:
        notes = ", stale" * self.is_stale() + ", read-only" * self.readonly
        device = f"{self._device.backend}:{self.device_id}"
        return f"GpuBuffer(shape={self.shape}, dtype={self.dtype}, device={device}{notes})"

    def _block(self) -> Block:
        block = self._allocation.block
        block.life.check()
        return block

    def _view(self, layout: Layout, offset: int = 0) -> GpuBuffer:
        self._block()
        return GpuBuffer(self._device, self._allocation, self._offset + offset, layout)


def overlap(a: GpuBuffer, b: GpuBuffer) -> bool:
    """Whether the spans of two buffers meet. Interleaved views count as overlapping."""
    if a._allocation.block is not b._allocation.block or not (a.size and b.size):
        return False
    (a_low, a_high), (b_low, b_high) = a._layout.extent(), b._layout.extent()
    return a._offset + a_low < b._offset + b_high and b._offset + b_low < a._offset + a_high
