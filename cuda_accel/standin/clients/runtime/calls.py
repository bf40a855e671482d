"""The runtime's functions for devices, memory, streams, events and graphs."""

from __future__ import annotations

import ctypes
import struct
import sys
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...contexts import INVALID_DEVICE

if TYPE_CHECKING:
    from ...process import StandIn

_NOT_READY = 600
#: The start of cudaPointerAttributes: the kind of memory, the device, and two addresses.
_POINTER = struct.Struct("iiQQ")
_UNREGISTERED, _HOST, _DEVICE, _MANAGED = range(4)

#: Those that take the same arguments as a function of the driver's, and need a context.
_SAME = {
    "cudaDeviceSynchronize": "cuCtxSynchronize",
    "cudaDeviceGetLimit": "cuCtxGetLimit",
    "cudaDeviceSetLimit": "cuCtxSetLimit",
    "cudaDeviceGetStreamPriorityRange": "cuCtxGetStreamPriorityRange",
    "cudaEventCreateWithFlags": "cuEventCreate",
    "cudaFree": "cuMemFree_v2",
    "cudaFreeHost": "cuMemFreeHost",
    "cudaHostAlloc": "cuMemHostAlloc",
    "cudaHostRegister": "cuMemHostRegister_v2",
    "cudaHostUnregister": "cuMemHostUnregister",
    "cudaMallocHost": "cuMemAllocHost_v2",
    "cudaMallocManaged": "cuMemAllocManaged",
    "cudaMallocAsync": "cuMemAllocAsync",
    "cudaFreeAsync": "cuMemFreeAsync",
    "cudaMemGetInfo": "cuMemGetInfo_v2",
    "cudaStreamCreateWithFlags": "cuStreamCreate",
    "cudaStreamDestroy": "cuStreamDestroy_v2",
    "cudaStreamBeginCapture": "cuStreamBeginCapture_v2",
    "cudaEventDestroy": "cuEventDestroy_v2",
    "cudaGraphInstantiate": "cuGraphInstantiateWithFlags",
    "cudaGraphAddDependencies": "cuGraphAddDependencies_v2",
    "cudaGraphExecUpdate": "cuGraphExecUpdate_v2",
    "cudaStreamGetCaptureInfo": "cuStreamGetCaptureInfo_v3",
    "cudaHostGetDevicePointer": "cuMemHostGetDevicePointer_v2",
    "cudaHostGetFlags": "cuMemHostGetFlags",
    "cudaMallocFromPoolAsync": "cuMemAllocFromPoolAsync",
    "cudaIpcOpenMemHandle": "cuIpcOpenMemHandle_v2",
    "cudaFreeArray": "cuArrayDestroy",
    "cudaDestroyTextureObject": "cuTexObjectDestroy",
    "cudaDestroySurfaceObject": "cuSurfObjectDestroy",
    "cudaGetDeviceFlags": "cuCtxGetFlags",
    "cudaSetDeviceFlags": "cuCtxSetFlags",
    **{
        f"cuda{name}": f"cu{name}"
        for name in (
            "EventElapsedTime", "EventQuery", "EventRecord", "EventRecordWithFlags",
            "EventSynchronize", "StreamCreateWithPriority", "StreamGetFlags", "StreamGetPriority",
            "StreamQuery", "StreamSynchronize", "StreamWaitEvent", "StreamIsCapturing",
            "StreamEndCapture", "LaunchHostFunc", "GraphInstantiateWithFlags", "GraphLaunch",
            "GraphUpload", "GraphDestroy", "GraphExecDestroy", "DeviceCanAccessPeer",
            "DeviceGetAttribute", "DeviceGetPCIBusId", "DeviceGetByPCIBusId",
            "DeviceGetDefaultMemPool", "DeviceGetMemPool", "ProfilerStart", "ProfilerStop",
            "DeviceSetMemPool", "MemPoolCreate", "MemPoolDestroy", "MemPoolGetAttribute",
            "MemPoolSetAttribute", "MemPoolTrimTo", "MemPoolSetAccess", "StreamAddCallback",
            "StreamAttachMemAsync", "IpcGetMemHandle", "IpcCloseMemHandle", "IpcGetEventHandle",
            "IpcOpenEventHandle", "GraphCreate", "GraphClone", "GraphGetNodes", "GraphGetRootNodes",
            "GraphNodeGetType", "GraphAddEmptyNode", "GraphAddHostNode", "GraphAddChildGraphNode",
            "GraphDestroyNode", "GraphDebugDotPrint",
        )
    },
}  # fmt: skip


class _Thread(threading.local):
    last_error = 0


class Calls:
    """Pointers and handles arrive as integers."""

    def __init__(self, stand_in: StandIn) -> None:
        self._stand_in, self._cu, self._ffi = stand_in, stand_in.driver, stand_in.driver.ffi
        self._thread = _Thread()
        self._contexts = stand_in.contexts

    def function(self, name: str) -> Callable[..., int] | None:
        own = getattr(self, name, None)
        if name.endswith(("Error", "ErrorName", "ErrorString")) or not (own or name in _SAME):
            return own
        target, thread = own or getattr(self._cu, _SAME[name]), self._thread

        def call(*arguments: int) -> int:
            # Arrays are freed to the very end, when nothing more can be imported.
            status = 0 if sys.is_finalizing() else self._contexts.start() or target(*arguments)
            if status not in (0, _NOT_READY):
                thread.last_error = status
            return status

        return call

    def _put(self, address: int, value: int, ctype: str = "int") -> int:
        self._ffi.cast(f"{ctype}*", address)[0] = value
        return 0

    def cudaGetLastError(self) -> int:
        status, self._thread.last_error = self._thread.last_error, 0
        return status

    def cudaPeekAtLastError(self) -> int:
        return self._thread.last_error

    def _text(self, function: Callable[..., int], status: int) -> int:
        function(status, text := self._ffi.new("char**"))
        return int(self._ffi.cast("uintptr_t", text[0]))

    def cudaGetErrorName(self, status: int) -> int:
        return self._text(self._cu.cuGetErrorName, status)

    def cudaGetErrorString(self, status: int) -> int:
        return self._text(self._cu.cuGetErrorString, status)

    def cudaDriverGetVersion(self, out: int) -> int:
        return self._cu.cuDriverGetVersion(out)

    cudaRuntimeGetVersion = cudaDriverGetVersion

    def cudaGetDeviceCount(self, out: int) -> int:
        return self._cu.cuDeviceGetCount(out)

    def cudaGetDevice(self, out: int) -> int:
        return self._cu.cuCtxGetDevice(out)

    def _in_context(self, device: int, function: Callable[..., int], *arguments: int) -> int:
        context = self._contexts.of(device)
        return function(context, *arguments) if context else INVALID_DEVICE

    def cudaSetDevice(self, device: int) -> int:
        return self._contexts.enter(device)

    def cudaDeviceReset(self) -> int:
        ordinal = self._stand_in.machine.thread.contexts[-1].gpu.ordinal
        return self._cu.cuDevicePrimaryCtxReset_v2(ordinal)

    def cudaDeviceEnablePeerAccess(self, device: int, flags: int) -> int:
        return self._in_context(device, self._cu.cuCtxEnablePeerAccess, flags)

    def cudaDeviceDisablePeerAccess(self, device: int) -> int:
        return self._in_context(device, self._cu.cuCtxDisablePeerAccess)

    def cudaMemcpyPeer(self, target: int, to: int, source: int, device: int, size: int) -> int:
        return self._cu.cuMemcpyPeer(
            target, self._contexts.of(to), source, self._contexts.of(device), size
        )

    def cudaMemcpyPeerAsync(
        self, target: int, to: int, source: int, device: int, size: int, stream: int
    ) -> int:
        ends = target, self._contexts.of(to), source, self._contexts.of(device)
        return self._cu.cuMemcpyPeerAsync(*ends, size, stream)

    def cudaMemAdvise(self, address: int, size: int, advice: int, place: Any) -> int:
        advise = self._cu.cuMemAdvise if isinstance(place, int) else self._cu.cuMemAdvise_v2
        return advise(address, size, advice, place)

    def cudaMemPrefetchAsync(self, address: int, size: int, place: Any, *rest: int) -> int:
        """CUDA 12's takes a device's number, and no flags."""
        older = isinstance(place, int)
        prefetch = self._cu.cuMemPrefetchAsync if older else self._cu.cuMemPrefetchAsync_v2
        return prefetch(address, size, place, *rest)

    def cudaGraphAddMemsetNode(self, *arguments: int) -> int:
        return self._cu.cuGraphAddMemsetNode(*arguments, 0)

    def cudaMalloc(self, out: int, size: int) -> int:
        return self._cu.cuMemAlloc_v2(out, size) if size else self._put(out, 0, "uintptr_t")

    def cudaMemcpy(self, target: int, source: int, size: int, kind: int) -> int:
        return self._cu.cuMemcpy(target, source, size)

    def cudaMemcpyAsync(self, target: int, source: int, size: int, kind: int, stream: int) -> int:
        return self._cu.cuMemcpyAsync(target, source, size, stream)

    def cudaMemset(self, target: int, value: int, size: int) -> int:
        return self.cudaMemsetAsync(target, value, size, 0)

    def cudaMemsetAsync(self, target: int, value: int, size: int, stream: int) -> int:
        return self._cu.cuMemsetD8Async(target, value & 0xFF, size, stream)

    def cudaStreamCreate(self, out: int) -> int:
        return self._cu.cuStreamCreate(out, 0)

    def cudaEventCreate(self, out: int) -> int:
        return self._cu.cuEventCreate(out, 0)

    def cudaPointerGetAttributes(self, out: int, address: int) -> int:
        machine = self._stand_in.machine
        region = machine.space.find(address)
        if region is None or region.freed:
            values = _UNREGISTERED, -2, 0, address
        else:
            kind = {"pinned": _HOST, "managed": _MANAGED}.get(region.kind, _DEVICE)
            gpu = machine.allocations.get(region)
            values = kind, gpu.ordinal if gpu else 0, address, 0 if kind == _DEVICE else address
        ctypes.memmove(out, _POINTER.pack(*values), _POINTER.size)
        return 0
