"""Memory that a graph's nodes allocate and free."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

from ..capture import UserObject
from ..lib import Ptr, Status
from ..memory import Region, Span
from ..objects import Gpu, Work
from .pools import Pool, Pools

_INVALID = "CUDA_ERROR_INVALID_VALUE"


@dataclass(eq=False)
class InGraph:
    """An allocation of a graph's, which has the same address at each launch."""

    region: Region
    #: What keeps the address: each graph that names it.
    owner: UserObject
    #: Whether a launch has allocated it, and nothing that has been queued frees it.
    live: bool = False


class GraphMemory(Pools):
    @cached_property
    def in_graphs(self) -> dict[int, InGraph]:
        return {}

    @cached_property
    def _of_graphs(self) -> dict[Gpu, dict[str, int]]:
        return {}

    def allocate_async(self, out: Ptr, size: int, pool: Pool, handle: int) -> None:
        machine, stream = self.machine, self.machine.stream(handle)
        if not (stream.capture and size):
            return super().allocate_async(out, size, pool, handle)
        stream.capture.check()
        region = machine.allocate(size, pool.kind, pool.gpu)
        out[0], region.pool = region.base, set()

        def disown() -> None:
            if not self.in_graphs.pop(region.base).live:
                machine.release(region)

        def allocate(work: Work) -> None:
            machine.note(work, [Span(region, 0, size)], "writes")
            region.freed = False
            region.poison()
            if pool.gpu:
                taken = self._graph_memory(pool.gpu.ordinal)
                least = max(size, self._live_in_graphs(pool.gpu.ordinal))
                taken |= {name: max(value, least) for name, value in taken.items()}

        self.in_graphs[region.base] = InGraph(region, owner := UserObject(disown, 1))
        stream.capture.graph.held[owner] = 1
        machine.enqueue_work(stream, "its allocation", allocate)
        self.describe(stream, "MEM_ALLOC", lambda: {"alloc": {"bytesize": size, "dptr": out[0]}})

    def cuMemFreeAsync(self, address: int, handle: int) -> None:
        if not (found := self.in_graphs.get(address)):
            return super().cuMemFreeAsync(address, handle)
        machine, stream, region = self.machine, self.machine.stream(handle), found.region
        if not (stream.capture or found.live):
            raise Status(_INVALID, f"no launch has allocated {region.describe()}")
        in_graph = bool(stream.capture)

        def free(work: Work) -> None:
            machine.note(work, [Span(region, 0, region.size)], "writes")
            region.freed = True
            if not in_graph:
                found.owner.release(1)

        found.owner.references += 1
        if stream.capture:
            stream.capture.graph.held[found.owner] += 1
        else:
            found.live = False
        machine.enqueue_work(stream, "cuMemFreeAsync", free)
        self.describe(stream, "MEM_FREE", lambda: {"free": {"dptr": address}})

    def cuMemFree_v2(self, address: int) -> None:
        if address not in self.in_graphs:
            return super().cuMemFree_v2(address)
        self.machine.synchronize(context := self.machine.context())
        self.cuMemFreeAsync(address, 0)
        self.machine.synchronize(context)

    def _graph_memory(self, device: int) -> dict[str, int]:
        """What graphs have taken stays theirs until it is trimmed."""
        return self._of_graphs.setdefault(self.gpu(device), {"CURRENT": 0, "HIGH": 0})

    def _graph_attribute(self, attribute: int) -> str:
        self.check_enum("CUgraphMem_attribute", attribute)
        return str(self.ffi.typeof("CUgraphMem_attribute").elements[attribute].rpartition("_")[2])

    def _live_in_graphs(self, device: int) -> int:
        gpu, owners = self.gpu(device), self.machine.allocations
        regions = (each.region for each in self.in_graphs.values() if each.live)
        return sum(region.size for region in regions if owners[region] is gpu)

    def cuDeviceGetGraphMemAttribute(self, device: int, attribute: int, out: Ptr) -> None:
        value = self._graph_memory(device)[self._graph_attribute(attribute)]
        self.ffi.cast("uint64_t*", out)[0] = value

    def cuDeviceSetGraphMemAttribute(self, device: int, attribute: int, value: Ptr) -> None:
        if self._graph_attribute(attribute) != "HIGH" or self.ffi.cast("uint64_t*", value)[0]:
            raise Status(_INVALID, "only a peak can be set, and only to 0")
        self._graph_memory(device)["HIGH"] = self._graph_memory(device)["CURRENT"]

    def cuDeviceGraphMemTrim(self, device: int) -> None:
        self._graph_memory(device)["CURRENT"] = self._live_in_graphs(device)
