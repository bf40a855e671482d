"""Contexts, and which one is current on which thread."""

from __future__ import annotations

from ...core.errors import NotSupported
from ..lib import Ptr, Status
from ..objects import Context
from .devices import DriverPart

_INVALID = "CUDA_ERROR_INVALID_CONTEXT"


class Contexts(DriverPart):
    def _create(self, device: int) -> Context:
        context = Context(self.gpu(device))
        context.handle = self.machine.add(context)
        return context

    def primary(self, device: int) -> Context:
        gpu = self.gpu(device)
        gpu.primary = gpu.primary or self._create(device)
        return gpu.primary

    def cuDevicePrimaryCtxRetain(self, out: Ptr, device: int) -> None:
        context = self.primary(device)
        context.retained += 1
        self.machine.objects[context.handle] = context
        out[0] = context.handle

    def cuDevicePrimaryCtxRelease_v2(self, device: int) -> None:
        context = self.gpu(device).primary
        if not (context and context.retained):
            raise Status(_INVALID, "the primary context is not retained")
        context.retained -= 1
        if not context.retained:
            self.machine.objects.pop(context.handle, None)

    def cuDevicePrimaryCtxGetState(self, device: int, flags: Ptr, active: Ptr) -> None:
        context = self.gpu(device).primary
        flags[0], active[0] = (
            (context.flags, context.handle in self.machine.objects and context.retained > 0)
            if context
            else (0, 0)
        )

    def cuCtxCreate_v2(self, out: Ptr, flags: int, device: int) -> None:
        context = self._create(device)
        context.flags = flags
        self.machine.thread.contexts.append(context)
        out[0] = context.handle

    def cuCtxCreate_v4(self, out: Ptr, params: Ptr, flags: int, device: int) -> None:
        if params and (params.numExecAffinityParams or params.cigParams):
            raise NotSupported("the mock does not model a context's creation parameters")
        self.cuCtxCreate_v2(out, flags, device)

    def cuCtxDestroy_v2(self, handle: int) -> None:
        context = self.machine.get(handle, Context, _INVALID)
        if context is context.gpu.primary:
            raise Status(_INVALID, "a primary context is released, not destroyed")
        del self.machine.objects[handle]
        if self.machine.thread.contexts[-1:] == [context]:
            self.machine.thread.contexts.pop()

    cuCtxDetach = cuCtxDestroy_v2

    def cuCtxPushCurrent_v2(self, handle: int) -> None:
        self.machine.thread.contexts.append(self._known(handle))

    def cuCtxPopCurrent_v2(self, out: Ptr) -> None:
        if not self.machine.thread.contexts:
            raise Status(_INVALID, "this thread has no current context")
        context = self.machine.thread.contexts.pop()
        if out:
            out[0] = context.handle

    def cuCtxSetCurrent(self, handle: int) -> None:
        self.machine.thread.contexts[-1:] = [self._known(handle)] if handle else []

    def _known(self, handle: int) -> Context:
        """A primary context can be current while it is reset."""
        for context in (gpu.primary for gpu in self.machine.gpus):
            if context and context.retained and context.handle == handle:
                return context
        return self.machine.get(handle, Context, _INVALID)

    def cuCtxGetCurrent(self, out: Ptr) -> None:
        contexts = self.machine.thread.contexts
        out[0] = contexts[-1].handle if contexts else 0

    def cuCtxGetDevice(self, out: Ptr) -> None:
        self.cuCtxGetDevice_v2(out, 0)

    def cuCtxSynchronize(self) -> None:
        self.cuCtxSynchronize_v2(0)

    def _named(self, handle: int) -> Context:
        """NULL stands for the current one."""
        return self.machine.get(handle, Context, _INVALID) if handle else self.machine.context()

    def cuCtxGetDevice_v2(self, out: Ptr, handle: int) -> None:
        self.cuCtxGetCurrent(current := [0])
        out[0] = self._known(handle or current[0]).gpu.ordinal

    def cuCtxSynchronize_v2(self, handle: int) -> None:
        context = self._named(handle)
        self.machine.forbid_captures(context, "cuCtxSynchronize")
        self.machine.synchronize(context)

    def cuCtxGetApiVersion(self, handle: int, out: Ptr) -> None:
        self._named(handle)
        out[0] = 3020

    def cuCtxSetCacheConfig(self, config: int) -> None:
        self.check_enum("CUfunc_cache", config)
        self.machine.context().cache_config = config

    def cuCtxGetCacheConfig(self, out: Ptr) -> None:
        out[0] = self.machine.context().cache_config

    def cuCtxSetFlags(self, flags: int) -> None:
        self.machine.context().flags = flags

    def cuDevicePrimaryCtxSetFlags_v2(self, device: int, flags: int) -> None:
        self.primary(device).flags = flags

    def cuCtxGetFlags(self, out: Ptr) -> None:
        out[0] = self.machine.context().flags
