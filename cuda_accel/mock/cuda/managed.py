"""Advice about managed memory. Nothing moves, since the host and the GPUs share its bytes."""

from __future__ import annotations

from ..lib import Ptr, Status
from .pools import Pools

_INVALID = "CUDA_ERROR_INVALID_VALUE"


class Managed(Pools):
    def _managed(self, address: int, size: int) -> None:
        if self.machine.span(address, size).region.kind != "managed":
            raise Status(_INVALID, f"{address:#x} is not managed memory")

    def cuMemPrefetchAsync(self, address: int, size: int, device: int, handle: int) -> None:
        self._managed(address, size)
        self.machine.enqueue(self.machine.stream(handle), "cuMemPrefetchAsync", lambda: None)

    def cuMemPrefetchAsync_v2(
        self, address: int, size: int, location: Ptr, flags: int, handle: int
    ) -> None:
        self.located(location)
        self.cuMemPrefetchAsync(address, size, location.id, handle)

    def cuMemPrefetchBatchAsync(
        self, addresses: Ptr, sizes: Ptr, count: int,
        locations: Ptr, starts: Ptr, location_count: int, flags: int, handle: int,
    ) -> None:  # fmt: skip
        for index in range(location_count):
            self.located(locations[index])
        for index in range(count):
            self.cuMemPrefetchAsync(addresses[index], sizes[index], 0, handle)

    def cuMemAdvise(self, address: int, size: int, advice: int, device: int) -> None:
        self.check_enum("CUmem_advise", advice)
        self._managed(address, size)

    def cuMemAdvise_v2(self, address: int, size: int, advice: int, location: Ptr) -> None:
        self.cuMemAdvise(address, size, advice, location.id)

    def cuStreamAttachMemAsync(self, handle: int, address: int, size: int, flags: int) -> None:
        self.check_enum("CUmemAttach_flags", flags)
        self._managed(address, size or 1)
        self.machine.stream(handle)
