"""What the driver knows of an address."""

from __future__ import annotations

import mmap

from ..lib import Ptr, Status
from ..memory import DEVICE_START, Region
from .peers import Peers
from .virtual import GRANULARITY

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_POINTER = "CU_POINTER_ATTRIBUTE_"
#: These are ints, and the others have 64 bits.
_NARROW = (
    *("MEMORY_TYPE", "SYNC_MEMOPS", "IS_MANAGED", "DEVICE_ORDINAL", "MAPPED", "ACCESS_FLAGS"),
    *("IS_LEGACY_CUDA_IPC_CAPABLE", "IS_GPU_DIRECT_RDMA_CAPABLE", "IS_HW_DECOMPRESS_CAPABLE"),
)
_WIDE = (
    *("CONTEXT", "DEVICE_POINTER", "HOST_POINTER", "BUFFER_ID", "RANGE_START_ADDR", "RANGE_SIZE"),
    *("ALLOWED_HANDLE_TYPES", "MEMPOOL_HANDLE", "MAPPING_SIZE", "MAPPING_BASE_ADDR"),
    "MEMORY_BLOCK_ID",
)


class Pointers(Peers):
    def cuPointerGetAttribute(self, out: Ptr, attribute: int, address: int) -> None:
        region, name = self.machine.span(address, 1).region, self._name(attribute)
        if name == "DEVICE_POINTER":
            self.machine.context()
        value = self._of_region(region, address).get(name, 0)
        if name.endswith("_POINTER") and not value:
            raise Status(_INVALID, f"{region.describe()} has no {name}")
        self._answer(out, name, value)

    def cuPointerGetAttributes(self, count: int, attributes: Ptr, outs: Ptr, address: int) -> None:
        """Memory that the driver does not know has zeros, the device -2, and no range."""
        region = self.machine.space.find(address)
        values = {"DEVICE_ORDINAL": -2, "HOST_POINTER": address}
        if live := region and not region.freed:
            values = self._of_region(region, address)
        for index in range(count):
            if not (name := self._name(attributes[index])).startswith("RANGE") or live:
                self._answer(outs[index], name, values.get(name, 0))

    def _name(self, attribute: int) -> str:
        names = (*_NARROW, *_WIDE)
        places = {name: place for place, name in enumerate(names)}
        return names[self.modelled("CUpointer_attribute", attribute, _POINTER, places)]

    def _answer(self, out: Ptr, name: str, value: int) -> None:
        self.ffi.cast("int*" if name in _NARROW else "uint64_t*", out)[0] = value

    def _of_region(self, region: Region, address: int) -> dict[str, int]:
        """Those that are left out are 0."""
        machine, kind, pooled = self.machine, region.kind, region.pool is not None
        gpu = machine.allocations.get(region)
        context = region.origin.context if region.origin else (gpu or self.gpu(0)).primary
        unit = mmap.PAGESIZE if region.base < DEVICE_START else GRANULARITY
        current = machine.thread.contexts[-1] if machine.thread.contexts else None
        hidden = kind == "pinned" and current and not self.reaches(current, region)
        return {
            "CONTEXT": context.handle if context and not pooled else 0,
            "MEMORY_TYPE": self.constants[
                f"CU_MEMORYTYPE_{'HOST' if kind == 'pinned' else 'DEVICE'}"
            ],
            "DEVICE_POINTER": 0 if hidden else address,
            "HOST_POINTER": address if address < DEVICE_START else 0,
            "IS_MANAGED": kind == "managed",
            "SYNC_MEMOPS": kind == "managed",
            "BUFFER_ID": region.number,
            "MEMORY_BLOCK_ID": region.number,
            "DEVICE_ORDINAL": gpu.ordinal if gpu else 0,
            "IS_LEGACY_CUDA_IPC_CAPABLE": kind == "device" and bool(gpu) and not pooled,
            "RANGE_START_ADDR": 0 if hidden else region.base,
            "RANGE_SIZE": region.size,
            "MAPPED": 1,
            "ACCESS_FLAGS": 3 if region.writable else 1,
            "MEMPOOL_HANDLE": self.pool_of(region) if pooled else 0,
            "MAPPING_BASE_ADDR": region.base - region.base % unit,
            "MAPPING_SIZE": -(-(region.base % unit + region.size) // unit) * unit,
        }
