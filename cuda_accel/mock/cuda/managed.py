"""Advice about managed memory. Nothing moves, since the host and the GPUs share its bytes."""

from __future__ import annotations

import mmap
from functools import cached_property
from typing import NamedTuple

from ..lib import Ptr, Status
from ..memory import POISON, Region, Span
from .pools import Pools

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_CPU, _NO_DEVICE = -1, -2


class _Place(NamedTuple):
    """As `CUmemLocation`."""

    type: int
    id: int


_NOWHERE = _Place(0, _NO_DEVICE)
#: A property's name, and for ACCESSED_BY a device's number.
_Key = tuple[str, int]


class Managed(Pools):
    @cached_property
    def _advice(self) -> dict[Region, dict[_Key, list[_Place]]]:
        """Each property's value for each page."""
        return {}

    def _managed(self, address: int, size: int) -> Span:
        if not size or (span := self.machine.span(address, size)).region.kind != "managed":
            raise Status(_INVALID, f"the {size} bytes at {address:#x} are not managed memory")
        return span

    def _pages(self, span: Span, key: _Key) -> tuple[list[_Place], slice]:
        if span.region not in self._advice:
            for freed in [region for region in self._advice if region.freed]:
                del self._advice[freed]
        known, size = self._advice.setdefault(span.region, {}), mmap.PAGESIZE
        if key not in known:
            known[key] = [_NOWHERE] * -(-span.region.size // size)
        return known[key], slice(span.low // size, -(-span.high // size))

    def _advise(self, span: Span, key: _Key, place: _Place) -> None:
        pages, part = self._pages(span, key)
        pages[part] = [place] * (part.stop - part.start)

    def _shared(self, span: Span, key: _Key) -> _Place:
        pages, part = self._pages(span, key)
        return pages[part.start] if len(set(pages[part])) == 1 else _NOWHERE

    def _where(self, location: Ptr) -> _Place:
        self.located(location)
        kinds = self.ffi.typeof("CUmemLocationType").elements
        if not location.type:
            raise Status(_INVALID, "the location has no type")
        if kinds[location.type].endswith("CURRENT"):
            return _Place(self.constants["CU_MEM_LOCATION_TYPE_HOST_NUMA"], 0)
        return _Place(location.type, _CPU if kinds[location.type].endswith("HOST") else location.id)

    def _device(self, place: _Place) -> int:
        return _CPU if place.type == self.constants["CU_MEM_LOCATION_TYPE_HOST_NUMA"] else place.id

    def _of_device(self, device: int) -> _Place:
        kind = "HOST" if device == _CPU else "DEVICE"
        return _Place(self.constants[f"CU_MEM_LOCATION_TYPE_{kind}"], device)

    def cuMemPrefetchAsync(self, address: int, size: int, device: int, handle: int) -> None:
        self.cuMemPrefetchAsync_v2(address, size, self._of_device(device), 0, handle)

    def cuMemPrefetchAsync_v2(
        self, address: int, size: int, location: Ptr, flags: int, handle: int
    ) -> None:
        span, stream = self._managed(address, size), self.machine.stream(handle)
        self._advise(span, ("LAST_PREFETCH_LOCATION", 0), self._where(location))
        self.machine.enqueue(stream, "cuMemPrefetchAsync", lambda: None)

    def cuMemPrefetchBatchAsync(
        self, addresses: Ptr, sizes: Ptr, count: int,
        locations: Ptr, starts: Ptr, location_count: int, flags: int, handle: int,
    ) -> None:  # fmt: skip
        if not location_count or starts[0]:
            raise Status(_INVALID, "the first location must be that of the first range")
        for index in range(count):
            location = locations[sum(start <= index for start in starts[0:location_count]) - 1]
            self.cuMemPrefetchAsync_v2(addresses[index], sizes[index], location, 0, handle)

    def cuMemDiscardBatchAsync(
        self, addresses: Ptr, sizes: Ptr, count: int, flags: int, handle: int
    ) -> None:
        spans = [self._managed(addresses[index], sizes[index]) for index in range(count)]

        def discard() -> None:
            for span in spans:
                span.data.fill(POISON)

        self.machine.enqueue(self.machine.stream(handle), "a discard", discard, writes=spans)

    def cuMemDiscardAndPrefetchBatchAsync(
        self, addresses: Ptr, sizes: Ptr, count: int,
        locations: Ptr, starts: Ptr, location_count: int, flags: int, handle: int,
    ) -> None:  # fmt: skip
        self.cuMemDiscardBatchAsync(addresses, sizes, count, flags, handle)
        targets = locations, starts, location_count
        self.cuMemPrefetchBatchAsync(addresses, sizes, count, *targets, flags, handle)

    def cuMemAdvise(self, address: int, size: int, advice: int, device: int) -> None:
        self.cuMemAdvise_v2(address, size, advice, self._of_device(device))

    def cuMemAdvise_v2(self, address: int, size: int, advice: int, location: Ptr) -> None:
        self.check_enum("CUmem_advise", advice)
        words = self.ffi.typeof("CUmem_advise").elements[advice].removeprefix("CU_MEM_ADVISE_")
        (verb, _, name), span = words.partition("_"), self._managed(address, size)
        needs_place = name == "ACCESSED_BY" or words == "SET_PREFERRED_LOCATION"
        place = self._where(location) if needs_place else self._of_device(_CPU)
        key = name, self._device(place) if name == "ACCESSED_BY" else 0
        self._advise(span, key, place if verb == "SET" else _NOWHERE)

    def cuMemRangeGetAttribute(
        self, out: Ptr, room: int, attribute: int, address: int, size: int
    ) -> None:
        self.check_enum("CUmem_range_attribute", attribute)
        name = self.ffi.typeof("CUmem_range_attribute").elements[attribute]
        name, span = name.removeprefix("CU_MEM_RANGE_ATTRIBUTE_"), self._managed(address, size)
        if name == "ACCESSED_BY":
            devices = range(_CPU, len(self.machine.gpus))
            values = [n for n in devices if self._shared(span, (name, n)) != _NOWHERE]
            values = (values + [_NO_DEVICE] * room)[: room // 4]
        else:
            place = self._shared(span, (name.removesuffix("_TYPE").removesuffix("_ID"), 0))
            answers = {"MOSTLY": place != _NOWHERE, "TYPE": place.type, "ID": place.id}
            values = [answers.get(name.rpartition("_")[2], self._device(place))]
        if not values or room != 4 * len(values):
            raise Status(_INVALID, f"{name} does not take {room} bytes")
        self.ffi.cast("int*", out)[0 : len(values)] = values

    def cuStreamAttachMemAsync(self, handle: int, address: int, size: int, flags: int) -> None:
        self.check_enum("CUmemAttach_flags", flags)
        self._managed(address, size or 1)
        self.machine.stream(handle)
