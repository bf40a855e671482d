"""Modules, their functions and their variables."""

from __future__ import annotations

import ctypes
import functools
from dataclasses import dataclass, field

from ...core.errors import NotSupported
from .. import ptx
from ..lib import Ptr, Status
from ..nvrtc import embedded_ptx
from ..objects import Context
from .devices import ATTRIBUTES, DriverPart

_TARGET = 10 * ATTRIBUTES["COMPUTE_CAPABILITY_MAJOR"] + ATTRIBUTES["COMPUTE_CAPABILITY_MINOR"]
_BINARY_MARKS = (b"\x7fELF", b"\x50\xed\x55\xba")
_INVALID = "CUDA_ERROR_INVALID_VALUE"

_parse = functools.lru_cache(maxsize=128)(ptx.parse)


@dataclass(eq=False)
class Module:
    context: Context
    text: str
    program: ptx.Program
    instance: ptx.Instance
    functions: dict[str, int] = field(default_factory=dict)


@dataclass(eq=False)
class Function:
    module: Module
    info: ptx.KernelInfo
    max_dynamic_shared: int

    @property
    def max_threads(self) -> int:
        limit = ATTRIBUTES["MAX_THREADS_PER_BLOCK"]
        return min(self.info.max_threads or limit, limit)

    def resident_blocks(self, threads: int, dynamic_shared: int) -> int:
        """How many blocks fit on one multiprocessor. The mock has registers without limit."""
        if threads > self.max_threads or dynamic_shared > self.max_dynamic_shared:
            return 0
        shared = self.info.static_shared + dynamic_shared
        return min(
            ATTRIBUTES["MAX_BLOCKS_PER_MULTIPROCESSOR"],
            ATTRIBUTES["MAX_THREADS_PER_MULTIPROCESSOR"] // (-(-threads // 32) * 32),
            ATTRIBUTES["MAX_SHARED_MEMORY_PER_MULTIPROCESSOR"]
            // (shared + ATTRIBUTES["RESERVED_SHARED_MEMORY_PER_BLOCK"]),
        )


class Modules(DriverPart):
    def cuModuleLoadData(self, out: Ptr, image: int) -> None:
        context = self.machine.context()
        if not image:
            raise Status(_INVALID, "the image is NULL")
        text = embedded_ptx(image)
        compiled = text is not None
        if text is None:
            data = ctypes.string_at(image)
            if data.startswith(_BINARY_MARKS):
                raise NotSupported(
                    "the mock cannot run a cubin or fatbin that was built elsewhere: "
                    "give it PTX or CUDA C++"
                )
            text = data.decode("latin-1")
        try:
            program = _parse(text)
        except ptx.PtxError as error:
            raise Status("CUDA_ERROR_INVALID_PTX", str(error)) from None
        # CUDA 13.x reads PTX 9.x.
        newest = (self.machine.cuda_version[0] - 4, self.machine.cuda_version[1])
        if program.version > newest and not compiled:
            why = "PTX {}.{} is newer than {}.{}".format(*program.version, *newest)
            raise Status("CUDA_ERROR_UNSUPPORTED_PTX_VERSION", why)
        if program.target > _TARGET:
            status = "CUDA_ERROR_NO_BINARY_FOR_GPU" if compiled else "CUDA_ERROR_INVALID_PTX"
            raise Status(status, f"its target sm_{program.target} is higher than sm_{_TARGET}")
        if program.variable_bytes > context.gpu.options.memory - context.gpu.used:
            why = f"the module's variables take {program.variable_bytes} bytes"
            raise Status("CUDA_ERROR_OUT_OF_MEMORY", why)
        instance = ptx.Instance(program, self.machine.space)
        out[0] = self.machine.add(Module(context, text, program, instance))

    def cuModuleLoadDataEx(self, out: Ptr, image: int, count: int, keys: Ptr, values: Ptr) -> None:
        options = {keys[index]: values[index] for index in range(count)}
        try:
            self.cuModuleLoadData(out, image)
        except Status as status:
            if log := options.get(self.constants["CU_JIT_ERROR_LOG_BUFFER"]):
                size = options.get(self.constants["CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES"], 0)
                self.write_text(log, int(self.ffi.cast("size_t", size)), status.why)
            raise

    def cuModuleLoad(self, out: Ptr, path: Ptr) -> None:
        try:
            with open(self.ffi.string(path), "rb") as file:
                image = self.ffi.new("char[]", file.read())
        except OSError as error:
            raise Status("CUDA_ERROR_FILE_NOT_FOUND", str(error)) from None
        self.cuModuleLoadData(out, int(self.ffi.cast("uintptr_t", image)))

    def cuModuleUnload(self, handle: int) -> None:
        self.machine.synchronize(self.machine.get(handle, Module).context)
        module = self.machine.objects.pop(handle)
        for function in module.functions.values():
            del self.machine.objects[function]
        for region in module.instance.variables.values():
            self.machine.forget(region)
        module.instance.release()

    def cuModuleGetFunction(self, out: Ptr, handle: int, name: Ptr) -> None:
        module, symbol = self.machine.get(handle, Module), self.ffi.string(name).decode("latin-1")
        if symbol not in module.program.kernels:
            raise Status("CUDA_ERROR_NOT_FOUND", f"the module has no kernel {symbol!r}")
        if symbol not in module.functions:
            info = module.program.kernels[symbol]
            room = ATTRIBUTES["MAX_SHARED_MEMORY_PER_BLOCK"] - info.static_shared
            module.functions[symbol] = self.machine.add(Function(module, info, room))
        out[0] = module.functions[symbol]

    def cuModuleGetGlobal_v2(self, address: Ptr, size: Ptr, handle: int, name: Ptr) -> None:
        symbol = self.ffi.string(name).decode("latin-1")
        region = self.machine.get(handle, Module).instance.variables.get(symbol)
        if region is None:
            raise Status("CUDA_ERROR_NOT_FOUND", f"the module has no variable {symbol!r}")
        for out, value in ((address, region.base), (size, region.size)):
            if out:
                out[0] = value

    def cuFuncGetAttribute(self, out: Ptr, attribute: int, handle: int) -> None:
        function = self.machine.get(handle, Function)
        width, height, depth = function.info.required_cluster or (0, 0, 0)
        table = {
            "MAX_THREADS_PER_BLOCK": function.max_threads,
            "SHARED_SIZE_BYTES": function.info.static_shared,
            "LOCAL_SIZE_BYTES": function.info.local_bytes,
            "MAX_DYNAMIC_SHARED_SIZE_BYTES": function.max_dynamic_shared,
            "REQUIRED_CLUSTER_WIDTH": width,
            "REQUIRED_CLUSTER_HEIGHT": height,
            "REQUIRED_CLUSTER_DEPTH": depth,
            "PTX_VERSION": function.module.program.target,
            "BINARY_VERSION": _TARGET,
        }
        out[0] = self.modelled("CUfunction_attribute", attribute, "CU_FUNC_ATTRIBUTE_", table)

    def cuFuncSetAttribute(self, handle: int, attribute: int, value: int) -> None:
        function = self.machine.get(handle, Function)
        room = ATTRIBUTES["MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"] - function.info.static_shared
        if attribute == self.constants["CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT"]:
            if not -1 <= value <= 100:
                raise Status(_INVALID, f"a carveout is a percentage or -1, not {value}")
            return
        table = {"MAX_DYNAMIC_SHARED_SIZE_BYTES": room}
        self.modelled("CUfunction_attribute", attribute, "CU_FUNC_ATTRIBUTE_", table)
        if not 0 <= value <= room:
            raise Status(_INVALID, f"the kernel has room for {room} bytes, not {value}")
        function.max_dynamic_shared = value

    def cuFuncSetCacheConfig(self, handle: int, config: int) -> None:
        self.machine.get(handle, Function)
        self.check_enum("CUfunc_cache", config)

    def cuFuncGetName(self, out: Ptr, handle: int) -> None:
        out[0] = self.text(self.machine.get(handle, Function).info.name)

    def cuFuncGetParamInfo(self, handle: int, index: int, offset: Ptr, size: Ptr) -> None:
        params = self.machine.get(handle, Function).info.params
        if index >= len(params):
            raise Status(_INVALID, f"the kernel has {len(params)} parameters")
        offset[0], size[0] = params[index]

    def cuOccupancyMaxActiveBlocksPerMultiprocessor(
        self, out: Ptr, handle: int, threads: int, shared: int
    ) -> None:
        if threads <= 0:
            raise Status(_INVALID, f"a block cannot have {threads} threads")
        out[0] = self.machine.get(handle, Function).resident_blocks(threads, shared)

    def cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        self, out: Ptr, handle: int, threads: int, shared: int, flags: int
    ) -> None:
        self.check_enum("CUoccupancy_flags", flags)
        self.cuOccupancyMaxActiveBlocksPerMultiprocessor(out, handle, threads, shared)

    def cuOccupancyMaxPotentialBlockSize(
        self, grid: Ptr, block: Ptr, handle: int, callback: Ptr, shared: int, limit: int
    ) -> None:
        function = self.machine.get(handle, Function)
        most = min(limit or function.max_threads, function.max_threads)
        blocks = {
            threads: function.resident_blocks(threads, callback(threads) if callback else shared)
            for threads in (most, *range(most // 32 * 32, 0, -32))
        }
        block[0] = max(blocks, key=lambda threads: threads * blocks[threads])
        grid[0] = blocks[block[0]] * ATTRIBUTES["MULTIPROCESSOR_COUNT"]
