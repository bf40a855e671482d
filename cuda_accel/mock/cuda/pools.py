"""Memory that is allocated and freed in a stream's order."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

from ..lib import Ptr, Status
from ..memory import Kind, Region, Span
from ..objects import Gpu, Work
from .memory import Memory

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_ATTRIBUTE = "CU_MEMPOOL_ATTR_"
#: These are ints, and the other attributes have 64 bits.
_SWITCHES = (
    "REUSE_FOLLOW_EVENT_DEPENDENCIES",
    "REUSE_ALLOW_OPPORTUNISTIC",
    "REUSE_ALLOW_INTERNAL_DEPENDENCIES",
)
_PEAKS = ("RESERVED_MEM_HIGH", "USED_MEM_HIGH")
_GRANULE = 32 << 20


@dataclass(eq=False)
class Pool:
    """It keeps nothing in reserve: freed memory goes straight back to the GPU."""

    gpu: Gpu | None
    kind: Kind
    limit: int = 0
    handle: int = 0
    regions: set[Region] = field(default_factory=set)
    attributes: dict[str, int] = field(
        default_factory=lambda: (
            dict.fromkeys(_SWITCHES, 1) | dict.fromkeys(("RELEASE_THRESHOLD", *_PEAKS), 0)
        )
    )

    @property
    def used(self) -> int:
        return sum(region.size for region in self.regions)


class Pools(Memory):
    @cached_property
    def _defaults(self) -> dict[tuple[Gpu | None, Kind], Pool]:
        return {}

    @cached_property
    def _chosen(self) -> dict[tuple[Gpu | None, Kind], Pool]:
        return {}

    def located(self, location: Ptr) -> Gpu | None:
        """None for the host, which has one NUMA node."""
        self.check_enum("CUmemLocationType", location.type)
        if location.type == self.constants["CU_MEM_LOCATION_TYPE_DEVICE"]:
            return self.gpu(location.id)
        if location.type == self.constants["CU_MEM_LOCATION_TYPE_HOST_NUMA"] and location.id:
            raise Status(_INVALID, f"the host has no NUMA node {location.id}")
        return None

    def _place(self, location: Ptr, kind: int) -> tuple[Gpu | None, Kind]:
        gpu, constants = self.located(location), self.constants
        if kind == constants["CU_MEM_ALLOCATION_TYPE_MANAGED"]:
            return gpu, "managed"
        vague = location.type in (0, constants["CU_MEM_LOCATION_TYPE_HOST_NUMA_CURRENT"])
        if kind == constants["CU_MEM_ALLOCATION_TYPE_PINNED"] and not vague:
            return gpu, "device" if gpu else "pinned"
        raise Status(_INVALID, f"no pool has the type {kind} and the location {location.type}")

    def _handle(self, pool: Pool) -> int:
        pool.handle = pool.handle or self.machine.add(pool)
        return pool.handle

    def _pool(self, handle: int) -> Pool:
        return self.machine.get(handle, Pool, _INVALID)

    def _default(self, place: tuple[Gpu | None, Kind]) -> Pool:
        return self._defaults.setdefault(place, Pool(*place))

    def _current(self, place: tuple[Gpu | None, Kind]) -> Pool:
        return self._chosen.get(place) or self._default(place)

    def _choose(self, place: tuple[Gpu | None, Kind], handle: int) -> None:
        if ((pool := self._pool(handle)).gpu, pool.kind) != place:
            raise Status(_INVALID, "the pool is of another place, or another type of memory")
        self._chosen[place] = pool

    def cuDeviceGetDefaultMemPool(self, out: Ptr, device: int) -> None:
        out[0] = self._handle(self._default((self.gpu(device), "device")))

    def cuDeviceGetMemPool(self, out: Ptr, device: int) -> None:
        out[0] = self._handle(self._current((self.gpu(device), "device")))

    def cuDeviceSetMemPool(self, device: int, handle: int) -> None:
        self._choose((self.gpu(device), "device"), handle)

    def cuMemGetDefaultMemPool(self, out: Ptr, location: Ptr, kind: int) -> None:
        out[0] = self._handle(self._default(self._place(location, kind)))

    def cuMemGetMemPool(self, out: Ptr, location: Ptr, kind: int) -> None:
        out[0] = self._handle(self._current(self._place(location, kind)))

    def cuMemSetMemPool(self, location: Ptr, kind: int, handle: int) -> None:
        self._choose(self._place(location, kind), handle)

    def pool_like(self, properties: Ptr) -> Pool:
        gpu, kind = self._place(properties.location, properties.allocType)
        if properties.handleTypes:
            raise Status("CUDA_ERROR_NOT_SUPPORTED", "the mock's pools cannot be exported")
        return Pool(gpu, kind, -(-properties.maxSize // _GRANULE) * _GRANULE)

    def pool_of(self, region: Region) -> int:
        pools = (*self._defaults.values(), *self.machine.objects.values())
        found = (each for each in pools if isinstance(each, Pool) and each.regions is region.pool)
        return next(map(self._handle, found), 0)

    def cuMemPoolCreate(self, out: Ptr, properties: Ptr) -> None:
        out[0] = self._handle(self.pool_like(properties))

    def cuMemPoolDestroy(self, handle: int) -> None:
        if (pool := self._pool(handle)) in self._defaults.values():
            raise Status(_INVALID, "a default pool cannot be destroyed")
        if self._chosen.get((pool.gpu, pool.kind)) is pool:
            del self._chosen[pool.gpu, pool.kind]
        del self.machine.objects[handle]

    def _attribute(self, attribute: int, value: Ptr) -> tuple[str, Ptr]:
        self.check_enum("CUmemPool_attribute", attribute)
        name = self.ffi.typeof("CUmemPool_attribute").elements[attribute].removeprefix(_ATTRIBUTE)
        return name, self.ffi.cast("int*" if name in _SWITCHES else "uint64_t*", value)

    def cuMemPoolSetAttribute(self, handle: int, attribute: int, value: Ptr) -> None:
        pool, (name, given) = self._pool(handle), self._attribute(attribute, value)
        if name not in pool.attributes or (name in _PEAKS and given[0]):
            raise Status(_INVALID, f"{name} cannot be set to {given[0]}")
        pool.attributes[name] = pool.used if name in _PEAKS else given[0]

    def cuMemPoolGetAttribute(self, handle: int, attribute: int, out: Ptr) -> None:
        pool, (name, result) = self._pool(handle), self._attribute(attribute, out)
        result[0] = pool.attributes.get(name, pool.used)

    def cuMemPoolTrimTo(self, handle: int, keep: int) -> None:
        self._pool(handle)

    def cuMemAllocFromPoolAsync(self, out: Ptr, size: int, handle: int, stream: int) -> None:
        self.allocate_async(out, size, self._pool(handle), stream)

    def cuMemAllocAsync(self, out: Ptr, size: int, stream: int) -> None:
        pool = self._current((self.machine.stream(stream).context.gpu, "device"))
        self.allocate_async(out, size, pool, stream)

    def allocate_async(self, out: Ptr, size: int, pool: Pool, handle: int) -> None:
        machine, stream = self.machine, self.machine.stream(handle)
        out[0] = 0
        if not size:
            return
        used = pool.used + size
        if pool.limit and used > pool.limit:
            raise Status("CUDA_ERROR_OUT_OF_MEMORY", f"the pool holds at most {pool.limit} bytes")
        region = machine.allocate(size, pool.kind, pool.gpu)
        out[0], whole = region.base, [Span(region, 0, size)]
        pool.regions.add(region)
        region.pool = pool.regions
        pool.attributes |= {name: max(pool.attributes[name], used) for name in _PEAKS}
        machine.enqueue_work(stream, "its allocation", lambda w: machine.note(w, whole, "writes"))

    def cuMemFreeAsync(self, address: int, handle: int) -> None:
        machine, stream = self.machine, self.machine.stream(handle)
        if not address:
            return
        region = self._allocation(address, "device", "pinned", "managed")
        if region.pool is None and region.kind != "device":
            raise Status("CUDA_ERROR_NOT_SUPPORTED", f"{region.describe()} is from no pool")
        if stream.capture:
            raise Status(_INVALID, f"a graph cannot free {region.describe()}, which is no graph's")

        def free(work: Work) -> None:
            machine.note(work, [Span(region, 0, region.size)], "writes")
            machine.release(region)

        machine.enqueue_work(stream, "cuMemFreeAsync", free)

    def cuMemFree_v2(self, address: int) -> None:
        region = self.machine.space.find(address)
        if region and region.pool is not None:
            self._free(address, region.kind)
        else:
            super().cuMemFree_v2(address)
