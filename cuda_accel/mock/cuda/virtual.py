"""Virtual memory management. An allocation is a file, so other processes can map it."""

from __future__ import annotations

import mmap
import os
import stat
import tempfile
from dataclasses import dataclass
from typing import IO

import numpy as np

from ...core.errors import NotSupported
from ..lib import Ptr, Status
from ..memory import Region
from ..objects import Gpu
from .devices import DriverPart

GRANULARITY = 2 << 20

_INVALID = "CUDA_ERROR_INVALID_VALUE"


@dataclass(eq=False)
class Physical:
    """The file holds the bytes, and then one more: the GPU's ordinal."""

    gpu: Gpu
    size: int
    file: IO[bytes]
    exportable: bool
    #: Its handle and its mappings.
    users: int = 1

    def __del__(self) -> None:
        self.file.close()


@dataclass(eq=False)
class Reservation:
    base: int
    size: int


@dataclass(eq=False)
class Mapping:
    physical: Physical
    region: Region
    accessible: bool = False


def _new_file() -> IO[bytes]:
    if hasattr(os, "memfd_create"):
        return open(os.memfd_create("cuda_accel-mock"), "r+b", buffering=0)
    return tempfile.TemporaryFile(buffering=0)


def _check_sizes(size: int, *offsets: int) -> None:
    if not size or any(value % GRANULARITY for value in (size, *offsets)):
        raise Status(_INVALID, f"sizes and addresses must be multiples of {GRANULARITY}")


class Virtual(DriverPart):
    def _location(self, location: Ptr) -> Gpu:
        self.modelled("CUmemLocationType", location.type, "CU_MEM_LOCATION_TYPE_", {"DEVICE": 0})
        return self.gpu(location.id)

    def _is_descriptor(self, kind: int) -> bool:
        table = {"NONE": 0, "POSIX_FILE_DESCRIPTOR": 1}
        return bool(self.modelled("CUmemAllocationHandleType", kind, "CU_MEM_HANDLE_TYPE_", table))

    def _things(self, kind: type) -> dict[int, Ptr]:
        return {h: thing for h, thing in self.machine.objects.items() if isinstance(thing, kind)}

    def _overlapping(self, address: int, size: int) -> dict[int, Mapping]:
        return {
            handle: mapping
            for handle, mapping in self._things(Mapping).items()
            if address - mapping.region.size < mapping.region.base < address + size
        }

    def _covering(self, address: int, size: int) -> dict[int, Mapping]:
        found = self._overlapping(address, size)
        regions = [mapping.region for mapping in found.values()]
        if sum(r.size for r in regions) != size or min(r.base for r in regions) != address:
            raise Status(_INVALID, f"the {size} bytes at {address:#x} are not whole mappings")
        return found

    def _add(self, physical: Physical) -> int:
        physical.gpu.used += physical.size
        return self.machine.add(physical)

    def _drop(self, physical: Physical) -> None:
        physical.users -= 1
        if not physical.users:
            physical.gpu.used -= physical.size
            physical.file.close()

    def cuMemGetAllocationGranularity(self, out: Ptr, properties: Ptr, option: int) -> None:
        self._location(properties.location)
        out[0] = GRANULARITY

    def cuMemCreate(self, out: Ptr, size: int, properties: Ptr, flags: int) -> None:
        _check_sizes(size)
        if flags or properties.type != self.constants["CU_MEM_ALLOCATION_TYPE_PINNED"]:
            raise Status(_INVALID, "the type must be pinned, and the flags 0")
        gpu = self._location(properties.location)
        exportable = self._is_descriptor(properties.requestedHandleTypes)
        if gpu.used + size > gpu.options.memory:
            raise Status("CUDA_ERROR_OUT_OF_MEMORY")
        file = _new_file()
        file.seek(size)
        file.write(bytes([gpu.ordinal]))
        Region(0, size, "device", np.frombuffer(mmap.mmap(file.fileno(), size), np.uint8)).poison()
        out[0] = self._add(Physical(gpu, size, file, exportable))

    def cuMemRelease(self, handle: int) -> None:
        self._drop(self.machine.get(handle, Physical, _INVALID))
        del self.machine.objects[handle]

    def cuMemExportToShareableHandle(self, out: Ptr, handle: int, kind: int, flags: int) -> None:
        physical = self.machine.get(handle, Physical, _INVALID)
        if flags or not (self._is_descriptor(kind) and physical.exportable):
            raise Status(_INVALID, "the allocation was not made for this type of handle")
        self.ffi.cast("int*", out)[0] = os.dup(physical.file.fileno())

    def cuMemImportFromShareableHandle(self, out: Ptr, number: int, kind: int) -> None:
        try:
            status = os.fstat(number)
        except (OSError, OverflowError):
            raise Status(_INVALID, f"{number} is not an open descriptor") from None
        size = status.st_size - 1
        if not (self._is_descriptor(kind) and stat.S_ISREG(status.st_mode)) or size % GRANULARITY:
            raise Status(_INVALID, f"descriptor {number} is not an exported allocation")
        with mmap.mmap(number, size + 1) as contents:
            gpu = self.gpu(contents[size])
        file = open(os.dup(number), "r+b", buffering=0)  # noqa: SIM115 (the allocation owns it)
        out[0] = self._add(Physical(gpu, size, file, exportable=True))

    def cuMemAddressReserve(
        self, out: Ptr, size: int, alignment: int, hint: int, flags: int
    ) -> None:
        _check_sizes(size, hint)
        if flags or alignment & (alignment - 1):
            raise Status(_INVALID, "the alignment must be a power of two, and the flags 0")
        start = self.machine.space.reserve(size + alignment)
        out[0] = base = start + -start % (alignment or 1)
        self.machine.add(Reservation(base, size))

    def cuMemAddressFree(self, address: int, size: int) -> None:
        for handle, reserved in self._things(Reservation).items():
            if (reserved.base, reserved.size) == (address, size):
                if self._overlapping(address, size):
                    raise Status(_INVALID, "the range is still mapped")
                del self.machine.objects[handle]
                return
        raise Status(_INVALID, f"the {size} bytes at {address:#x} are not a reservation")

    def cuMemMap(self, address: int, size: int, offset: int, handle: int, flags: int) -> None:
        physical = self.machine.get(handle, Physical, _INVALID)
        _check_sizes(size, address)
        if offset or size != physical.size:
            raise Status("CUDA_ERROR_NOT_SUPPORTED", "only a whole allocation can be mapped")
        reservations = self._things(Reservation).values()
        reserved = any(r.base <= address <= r.base + r.size - size for r in reservations)
        if flags or not reserved or self._overlapping(address, size):
            raise Status(_INVALID, f"the {size} bytes at {address:#x} are not reserved and unused")
        if self.machine.space.find(address):
            raise NotSupported("the mock does not model mapping an address a second time")
        data = np.frombuffer(mmap.mmap(physical.file.fileno(), size), np.uint8)
        physical.users += 1
        self.machine.add(Mapping(physical, Region(address, size, "device", data)))

    def cuMemSetAccess(self, address: int, size: int, access: Ptr, count: int) -> None:
        for mapping in self._covering(address, size).values():
            for wanted in (access[index] for index in range(count)):
                if self._location(wanted.location) is not mapping.physical.gpu:
                    raise NotSupported("the mock does not model access from another device")
                table = {"READ": 0, "READWRITE": 1}
                prefix = "CU_MEM_ACCESS_FLAGS_PROT_"
                writable = self.modelled("CUmemAccess_flags", wanted.flags, prefix, table)
                mapping.region.writable = bool(writable)
                if not mapping.accessible:
                    mapping.accessible = True
                    self.machine.space.add(mapping.region)

    def cuMemUnmap(self, address: int, size: int) -> None:
        for handle, mapping in self._covering(address, size).items():
            del self.machine.objects[handle]
            if mapping.accessible:
                self.machine.forget(mapping.region)
                self.machine.space.release(mapping.region)
            self._drop(mapping.physical)
