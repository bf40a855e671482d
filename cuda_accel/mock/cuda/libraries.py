"""Libraries and their kernels, which belong to no context. Each context gets its own module."""

from __future__ import annotations

from dataclasses import dataclass, field

from ..lib import Ptr, Status
from ..limits import Limits
from ..objects import Context
from .contexts import Contexts
from .functions import Function
from .launches import Launches
from .modules import Module


@dataclass(eq=False)
class Library:
    image: bytes
    modules: dict[Context, int] = field(default_factory=dict)
    kernels: dict[str, int] = field(default_factory=dict)


@dataclass(eq=False)
class Kernel:
    library: int
    name: str


class Libraries(Launches, Contexts):
    def cuLibraryLoadData(
        self, out: Ptr, image: int, keys: Ptr, values: Ptr, count: int,
        own_keys: Ptr, own_values: Ptr, own_count: int,
    ) -> None:  # fmt: skip
        """As with the driver's lazy loading, a bad image shows at its first use."""
        out[0] = self.machine.add(Library(self.image(image)))

    def cuLibraryLoadFromFile(
        self, out: Ptr, path: Ptr, keys: Ptr, values: Ptr, count: int,
        own_keys: Ptr, own_values: Ptr, own_count: int,
    ) -> None:  # fmt: skip
        out[0] = self.machine.add(Library(self.file(path)))

    def _any_context(self) -> Context:
        return self.machine.context() if self.machine.thread.contexts else self.primary(0)

    def _module(self, handle: int, context: Context) -> int:
        library = self.machine.get(handle, Library)
        if library.modules.get(context) not in self.machine.objects:
            library.modules[context] = self.load(context, library.image)
            self.machine.objects[library.modules[context]].in_library = True
        return library.modules[context]

    def _kernel_names(self, handle: int) -> list[str]:
        module = self.machine.get(self._module(handle, self._any_context()), Module)
        return list(module.program.kernels)

    def _kernel(self, handle: int, name: str) -> int:
        kernels = self.machine.get(handle, Library).kernels
        if name not in kernels:
            kernels[name] = self.machine.add(Kernel(handle, name))
        return kernels[name]

    def _function_in(self, context: Context, handle: int) -> int:
        kernel = self.machine.get(handle, Kernel)
        module = self.machine.get(self._module(kernel.library, context), Module)
        return self.function_of(module, kernel.name)

    def function(self, handle: int, context: Context | None = None) -> Function:
        """A kernel serves for launches and occupancy, and not for `cuFuncGetAttribute`."""
        if isinstance(self.machine.objects.get(handle), Kernel):
            handle = self._function_in(context or self._any_context(), handle)
        return super().function(handle)

    def cuLibraryUnload(self, handle: int) -> None:
        library = self.machine.get(handle, Library)
        for module in self.machine.objects.keys() & library.modules.values():
            self.unload(module)
        for own in (handle, *library.kernels.values()):
            del self.machine.objects[own]

    def cuDevicePrimaryCtxReset_v2(self, device: int) -> None:
        """What it had ends, and so does it until it is retained. Pools and libraries stay."""
        machine, context = self.machine, self.primary(device)
        machine.synchronize(context)
        for handle, thing in list(machine.objects.items()):
            if isinstance(thing, Module) and thing.context is context:
                self.unload(handle)
            elif machine.object_in(context, handle):
                del machine.objects[handle]
        for region, gpu in list(machine.allocations.items()):
            owned = region.origin.context is context if region.origin else gpu is context.gpu
            if owned and region.pool is None:
                machine.release(region)
        context.limits = Limits()
        machine.objects.pop(context.handle, None)

    def cuLibraryGetModule(self, out: Ptr, handle: int) -> None:
        out[0] = self._module(handle, self.machine.context())

    def cuLibraryGetGlobal(self, address: Ptr, size: Ptr, handle: int, name: Ptr) -> None:
        if not (address or size):
            raise Status("CUDA_ERROR_INVALID_VALUE", "both the address and the size are NULL")
        self.cuModuleGetGlobal_v2(address, size, self._module(handle, self.machine.context()), name)

    def cuLibraryGetKernel(self, out: Ptr, handle: int, name: Ptr) -> None:
        symbol = self.ffi.string(name).decode("latin-1")
        if symbol not in self._kernel_names(handle):
            raise Status("CUDA_ERROR_NOT_FOUND", f"the library has no kernel {symbol!r}")
        out[0] = self._kernel(handle, symbol)

    def cuLibraryGetKernelCount(self, out: Ptr, handle: int) -> None:
        out[0] = len(self._kernel_names(handle))

    def cuLibraryEnumerateKernels(self, out: Ptr, count: int, handle: int) -> None:
        for index, name in enumerate(self._kernel_names(handle)[:count]):
            out[index] = self._kernel(handle, name)

    def cuKernelGetFunction(self, out: Ptr, handle: int) -> None:
        out[0] = self._function_in(self.machine.context(), handle)

    def cuKernelGetLibrary(self, out: Ptr, handle: int) -> None:
        out[0] = self.machine.get(handle, Kernel).library

    def cuKernelGetName(self, out: Ptr, handle: int) -> None:
        out[0] = self.text(self.machine.get(handle, Kernel).name)

    def cuKernelGetParamInfo(self, handle: int, index: int, offset: Ptr, size: Ptr) -> None:
        function = self._function_in(self.machine.context(), handle)
        self.cuFuncGetParamInfo(function, index, offset, size)

    def _on_device(self, handle: int, device: int) -> int:
        context = self._any_context()
        own = context.gpu is self.gpu(device)
        return self._function_in(context if own else self.primary(device), handle)

    def cuKernelGetAttribute(self, out: Ptr, attribute: int, handle: int, device: int) -> None:
        self.cuFuncGetAttribute(out, attribute, self._on_device(handle, device))

    def cuKernelSetAttribute(self, attribute: int, value: int, handle: int, device: int) -> None:
        self.cuFuncSetAttribute(self._on_device(handle, device), attribute, value)

    def cuKernelSetCacheConfig(self, handle: int, config: int, device: int) -> None:
        self.cuFuncSetCacheConfig(self._on_device(handle, device), config)
