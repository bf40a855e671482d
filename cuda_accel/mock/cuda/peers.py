"""Access from one GPU to another's memory."""

from __future__ import annotations

from functools import cached_property

from ..lib import Ptr, Status
from ..memory import Region
from ..objects import Context, Gpu
from .pools import Pool, Pools

# GPUs 0 to 3 reach one another, and so do 4 to 7, as on a board with two sockets.
_ISLAND = 4
_INVALID_CONTEXT = "CUDA_ERROR_INVALID_CONTEXT"
_INVALID_DEVICE = "CUDA_ERROR_INVALID_DEVICE"


def _linked(gpu: Gpu, peer: Gpu) -> bool:
    return gpu is not peer and gpu.ordinal // _ISLAND == peer.ordinal // _ISLAND


class Peers(Pools):
    @cached_property
    def _grants(self) -> set[tuple[Context, Context] | tuple[Gpu, Pool]]:
        """Who may reach into what."""
        return set()

    def reaches(self, context: Context, region: Region) -> bool:
        """Whether a kernel in `context` may touch a region. A pool's has rules of its own."""
        owner = self.machine.allocations.get(region, context.gpu)
        if owner is context.gpu or region.kind == "managed":
            return True
        if region.pool is not None and (pool := self.pool_of(region)):
            return (context.gpu, self.machine.objects[pool]) in self._grants
        if owner is None:
            return True
        return (context, owner.primary) in self._grants

    def cuDeviceCanAccessPeer(self, out: Ptr, device: int, peer: int) -> None:
        out[0] = _linked(self.gpu(device), self.gpu(peer))

    def cuDeviceGetP2PAttribute(self, out: Ptr, attribute: int, device: int, peer: int) -> None:
        if self.gpu(device) is self.gpu(peer):
            raise Status(_INVALID_DEVICE, "a device is not its own peer")
        linked = int(_linked(self.gpu(device), self.gpu(peer)))
        table = {
            "PERFORMANCE_RANK": 0,
            "ACCESS_SUPPORTED": linked,
            "NATIVE_ATOMIC_SUPPORTED": linked,
        }
        out[0] = self.modelled(
            "CUdevice_P2PAttribute", attribute, "CU_DEVICE_P2P_ATTRIBUTE_", table
        )

    def cuCtxEnablePeerAccess(self, handle: int, flags: int) -> None:
        context, peer = self.machine.context(), self.machine.get(handle, Context, _INVALID_CONTEXT)
        if flags:
            raise Status("CUDA_ERROR_INVALID_VALUE", "flags must be 0")
        if not _linked(context.gpu, peer.gpu):
            why = f"device {context.gpu.ordinal} cannot reach device {peer.gpu.ordinal}"
            raise Status("CUDA_ERROR_PEER_ACCESS_UNSUPPORTED", why)
        if (context, peer) in self._grants:
            raise Status("CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED")
        self._grants.add((context, peer))

    def cuCtxDisablePeerAccess(self, handle: int) -> None:
        grant = self.machine.context(), self.machine.get(handle, Context, _INVALID_CONTEXT)
        if grant not in self._grants:
            raise Status("CUDA_ERROR_PEER_ACCESS_NOT_ENABLED")
        self._grants.remove(grant)

    def cuMemPoolSetAccess(self, handle: int, entries: Ptr, count: int) -> None:
        pool = self.machine.get(handle, Pool, "CUDA_ERROR_INVALID_VALUE")
        for entry in (entries[index] for index in range(count)):
            gpu = self.gpu(entry.location.id)
            if pool.gpu and gpu is not pool.gpu and not _linked(gpu, pool.gpu):
                why = f"device {gpu.ordinal} cannot reach device {pool.gpu.ordinal}"
                raise Status(_INVALID_DEVICE, why)
            table = {"NONE": 0, "READWRITE": 1}
            if self.modelled("CUmemAccess_flags", entry.flags, "CU_MEM_ACCESS_FLAGS_PROT_", table):
                self._grants.add((gpu, pool))
            else:
                self._grants.discard((gpu, pool))

    def cuMemPoolGetAccess(self, out: Ptr, handle: int, location: Ptr) -> None:
        pool = self.machine.get(handle, Pool, "CUDA_ERROR_INVALID_VALUE")
        if gpu := self.located(location):
            allowed = (gpu is pool.gpu and pool.kind == "device") or (gpu, pool) in self._grants
        else:
            allowed = pool.kind == "pinned"
        out[0] = self.constants[f"CU_MEM_ACCESS_FLAGS_PROT_{'READWRITE' if allowed else 'NONE'}"]
