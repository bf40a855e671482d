"""Device, managed and page-locked memory, and copies."""

from __future__ import annotations

import mmap
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ._base import CU, Handle, InContext, Pointer
from ._cffi import driver, ffi
from ._constants import CU_MEM_ATTACH_GLOBAL, CU_MEMHOSTALLOC_DEVICEMAP, CU_MEMHOSTALLOC_PORTABLE

if TYPE_CHECKING:
    from ._context import Context

HOST_FLAGS = CU_MEMHOSTALLOC_PORTABLE | CU_MEMHOSTALLOC_DEVICEMAP


def _host_range(host_array: Pointer, size: int | None) -> tuple[int, int]:
    """A view may serve as a pointer into its array, but no copy may leave that array."""
    address, size = CU.extract_ptr_and_size(host_array, size)
    _check_reach(host_array, address, size)
    return address, size


def _check_reach(host_array: Pointer, address: int, size: int) -> None:
    if (room := room_from(host_array, address)) is not None and size > max(room, 0):
        raise ValueError(f"the copy takes {size} bytes, but the host array ends after {room}")


def room_from(host_array: Pointer, address: int) -> int | None:
    """The bytes from `address` to the end of the memory under an array, where that is known."""
    if isinstance(host_array, np.generic):
        return host_array.nbytes
    owner = host_array
    while (
        inner := getattr(owner, "obj" if type(owner) is memoryview else "base", None)
    ) is not None:
        owner = inner
    if isinstance(owner, bytes | bytearray | mmap.mmap | ffi.buffer):
        owner = np.frombuffer(owner, np.uint8)
    elif not (isinstance(owner, np.ndarray) and owner.flags.owndata):
        return None
    return CU.extract_ptr(owner) + int(owner.nbytes) - address


class Memory(CU, InContext):
    """Takes a size in bytes, or an array to upload. Copies treat an array as raw bytes."""

    def __init__(self, context: Context, size_or_ndarray: Any, flags: int = 0) -> None:
        self._join(context)
        self._size: int = getattr(size_or_ndarray, "nbytes", size_or_ndarray)
        self._flags = flags
        self._device_alloc()
        if hasattr(size_or_ndarray, "nbytes"):
            self.to_device(size_or_ndarray)

    @property
    def size(self) -> int:
        return self._size

    @property
    def flags(self) -> int:
        return self._flags

    def to_host(self, host_array: Pointer, offs: int = 0, size: int | None = None) -> None:
        address, size = _host_range(host_array, size)
        driver.call("cuMemcpyDtoH_v2", address, self._at(offs), size)

    def to_device(self, host_array: Pointer, offs: int = 0, size: int | None = None) -> None:
        driver.call("cuMemcpyHtoD_v2", self._at(offs), *_host_range(host_array, size))

    def to_device_async(
        self, host_array: Pointer, offs: int = 0, size: int | None = None, stream: Handle = None
    ) -> None:
        driver.call("cuMemcpyHtoDAsync_v2", self._at(offs), *_host_range(host_array, size), stream)

    def from_device_async(
        self, src: Handle, dst_offs: int = 0, size: int | None = None, stream: Handle = None
    ) -> None:
        size = self.size - int(dst_offs) if size is None else size
        driver.call("cuMemcpyDtoDAsync_v2", self._at(dst_offs), src, size, stream)

    def memset32_async(
        self, value: int = 0, offs: int = 0, size: int | None = None, stream: Handle = None
    ) -> None:
        """`offs` and `size` count 32-bit words."""
        size = self.size // 4 - int(offs) if size is None else size
        driver.call("cuMemsetD32Async", self._at(4 * int(offs)), value, size, stream)

    def memcpy_3d_async(
        self, src_origin: Sequence[int], dst_origin: Sequence[int], region: Sequence[int],
        src_pitch: int = 0, src_height: int = 0, dst_pitch: int = 0, dst_height: int = 0,
        src: Pointer = None, dst: Pointer = None, stream: Handle = None,
    ) -> None:  # fmt: skip
        """Origins and the region are (bytes, rows, slices).

        `src` and `dst` are this memory unless given. An array is on the host, and all else on the
        device. A pitch or height of 0 is the least that holds the region.
        """
        width, rows, slices = map(int, region[:3])
        fields = {"WidthInBytes": width, "Height": rows, "Depth": slices}
        for side, end, origin, pitch, height in (
            ("src", src, src_origin, src_pitch, src_height),
            ("dst", dst, dst_origin, dst_pitch, dst_height),
        ):
            x, y, z = map(int, origin[:3])
            pitch, height = int(pitch) or x + width, int(height) or y + rows
            address = CU.extract_ptr(self if end is None else end)
            if width and rows and slices:
                last_row = (z + slices - 1) * height + y + rows - 1
                _check_reach(end, address, last_row * pitch + x + width)
            where = "Host" if hasattr(end, "__array_interface__") else "Device"
            kind = getattr(driver.library, f"CU_MEMORYTYPE_{where.upper()}")
            values = {"XInBytes": x, "Y": y, "Z": z, "Pitch": pitch, "Height": height}
            values |= {"MemoryType": kind, where: address}
            fields |= {side + name: value for name, value in values.items()}
        driver.call("cuMemcpy3DAsync_v2", ffi.new("CUDA_MEMCPY3D*", fields), stream)

    def _at(self, offset: int) -> int:
        return int(self) + int(offset)

    def _device_alloc(self) -> None:
        raise NotImplementedError("use MemAlloc, MemAllocManaged or MemHostAlloc")

    def _allocate(self, symbol: str, *flags: int) -> None:
        # The driver refuses 0 bytes, which today's libraries often ask for as their work space.
        with self.context:
            self._handle = driver.make("uintptr_t", symbol, self.size or 1, *flags)

    def _destroy(self, handle: int) -> Callable[[], object]:
        return partial(driver.status, "cuMemFree_v2", handle)


class MemPtr(Memory):
    """Memory at an address that something else owns. It keeps `owner` alive."""

    def __init__(self, context: Context, ptr: Handle, owner: object = None, size: int = 0) -> None:
        self._join(context)
        self._handle, self._size, self._flags = int(ptr), size, 0
        self.owner = owner

    def _release(self) -> None:
        self._handle = None


class MemAlloc(Memory):
    """From cuMemAlloc."""

    def _device_alloc(self) -> None:
        self._allocate("cuMemAlloc_v2")


class MemAllocManaged(Memory):
    """From cuMemAllocManaged."""

    def __init__(
        self, context: Context, size_or_ndarray: Any, flags: int = CU_MEM_ATTACH_GLOBAL
    ) -> None:
        super().__init__(context, size_or_ndarray, flags)

    def _device_alloc(self) -> None:
        self._allocate("cuMemAllocManaged", self.flags)


class MemHostAlloc(Memory):
    """From cuMemHostAlloc. Its handle is a host address."""

    def __init__(self, context: Context, size_or_ndarray: Any, flags: int = HOST_FLAGS) -> None:
        super().__init__(context, size_or_ndarray, flags)

    @property
    def device_pointer(self) -> int:
        return driver.make("CUdeviceptr", "cuMemHostGetDevicePointer_v2", self, 0)

    @property
    def buffer(self) -> Any:
        """The bytes, for `numpy.frombuffer` and the like. It keeps this memory alive."""
        return ffi.buffer(ffi.gc(ffi.cast("void*", int(self)), lambda _: self), self.size)

    def _device_alloc(self) -> None:
        self._allocate("cuMemHostAlloc", self.flags)

    def _destroy(self, handle: int) -> Callable[[], object]:
        return partial(driver.status, "cuMemFreeHost", handle)
