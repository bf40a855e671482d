"""A module's kernels: their attributes, and how many of their blocks fit on a multiprocessor."""

from __future__ import annotations

from functools import cached_property

from ...core.errors import NotSupported
from ..gpus import LARGEST_BLOCK, MULTIPROCESSORS, PORTABLE_CLUSTER, PORTABLE_SHARED, warps_with
from ..lib import Ptr, Status
from ..objects import Context
from ..ptx.segments import LARGEST_STACK
from .modules import Module, Modules

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_MOST_REGISTERS = 255
#: The percentage of a multiprocessor's most shared memory that each cache preference asks for.
_CACHE_CARVEOUTS = {"CU_FUNC_CACHE_PREFER_L1": 0, "CU_FUNC_CACHE_PREFER_EQUAL": 50}


class Function:
    """It asks for the assembler's counts only where they can change the answer."""

    def __init__(self, module: Module, name: str) -> None:
        self.module = module
        self._kernel = module.program.entries[name]
        self.info = self._kernel.info
        # Static memory beyond the portable size opts in to the rest.
        static = self.info.static_shared
        room = PORTABLE_SHARED if static <= PORTABLE_SHARED else module.model.shared_per_block
        self.max_dynamic_shared = room - static
        self.carveout = -1
        self.cache_carveout = 100
        self.non_portable_cluster = False
        #: The positions of its parameters that are pointers to `const`, if that is known.
        self.const: frozenset[int] | None = None
        self.needs_cluster = "explicitcluster" in self._kernel.function.directives
        #: The names of the functions that it calls, and that the module does not define.
        self.externals = {
            callee.name
            for code in self._kernel.codes
            for callee in code.callees
            if callee.body is None
        }

    def declare(self, const: frozenset[int]) -> None:
        """Launches do not say which of several signatures they follow."""
        self.const = const if self.const is None else self.const & const

    @property
    def registers(self) -> int | None:
        usage = self.module.resources.usage(self.info.name)
        return usage.registers if usage else None

    @cached_property
    def local_bytes(self) -> int:
        resources = self.module.resources
        usage = None if resources.is_light(self.info.name) else resources.usage(self.info.name)
        return usage.local_bytes if usage else self.info.local_bytes

    @cached_property
    def stack_bytes(self) -> int:
        """What a launch sets aside for each thread. For raw PTX, its arrays are close enough."""
        if self._kernel.private_bytes > LARGEST_STACK:
            return self._kernel.private_bytes
        return self.local_bytes if self.module.resources.cubin else self.info.local_bytes

    @cached_property
    def frames(self) -> dict[str, int]:
        return self.module.resources.frames(self.info.name)

    @cached_property
    def max_threads(self) -> int:
        most = min(self.info.max_threads or LARGEST_BLOCK, LARGEST_BLOCK)
        if most <= 32 * warps_with(_MOST_REGISTERS) or self.module.resources.is_light(
            self.info.name
        ):
            return most
        return min(most, 32 * warps_with(self.registers or 0))

    def has_registers_for(self, threads: int) -> bool:
        return threads <= 32 * warps_with(_MOST_REGISTERS) or threads <= self.max_threads

    @property
    def max_cluster(self) -> int:
        most = self.module.model.largest_cluster
        if not self.non_portable_cluster:
            most = min(most, PORTABLE_CLUSTER)
        return min((most, *self._kernel.function.directives.get("maxclusterrank", ())))

    def resident_blocks(self, threads: int, dynamic_shared: int) -> int:
        """How many blocks fit on one multiprocessor."""
        if threads > self.max_threads or dynamic_shared > self.max_dynamic_shared:
            return 0
        shared = self.info.static_shared + dynamic_shared
        usage = self.module.resources.usage(self.info.name)
        limits = self.module.model.block_limits(threads, shared, self.preferred_carveout, usage)
        return min(limits.values())

    @property
    def preferred_carveout(self) -> int:
        return self.cache_carveout if self.carveout < 0 else self.carveout


class Functions(Modules):
    def cuModuleGetFunction(self, out: Ptr, handle: int, name: Ptr) -> None:
        module, symbol = self.machine.get(handle, Module), self.ffi.string(name).decode("latin-1")
        if symbol not in module.program.kernels:
            raise Status("CUDA_ERROR_NOT_FOUND", f"the module has no kernel {symbol!r}")
        out[0] = self.function_of(module, symbol)

    def cuModuleGetFunctionCount(self, out: Ptr, handle: int) -> None:
        out[0] = len(self.machine.get(handle, Module).program.kernels)

    def cuModuleEnumerateFunctions(self, out: Ptr, count: int, handle: int) -> None:
        module = self.machine.get(handle, Module)
        for index, symbol in enumerate(list(module.program.kernels)[:count]):
            out[index] = self.function_of(module, symbol)

    def function(self, handle: int, context: Context | None = None) -> Function:
        return self.machine.get(handle, Function)

    def function_of(self, module: Module, symbol: str) -> int:
        if symbol not in module.functions:
            module.functions[symbol] = self.machine.add(Function(module, symbol))
        return module.functions[symbol]

    def _is(self, attribute: int, name: str) -> bool:
        return attribute == self.constants[f"CU_FUNC_ATTRIBUTE_{name}"]

    def cuFuncGetAttribute(self, out: Ptr, attribute: int, handle: int) -> None:
        function = self.function(handle)
        if self._is(attribute, "MAX_THREADS_PER_BLOCK"):
            out[0] = function.max_threads
        elif self._is(attribute, "LOCAL_SIZE_BYTES"):
            out[0] = function.local_bytes
        elif self._is(attribute, "NUM_REGS"):
            if function.registers is None:
                raise NotSupported(
                    "the mock cannot count this kernel's registers: that needs NVRTC, from "
                    "cuda-accel[nvrtc], and PTX that its assembler takes"
                )
            out[0] = function.registers
        else:
            table = _declared(function)
            out[0] = self.modelled("CUfunction_attribute", attribute, "CU_FUNC_ATTRIBUTE_", table)

    def cuFuncSetAttribute(self, handle: int, attribute: int, value: int) -> None:
        function = self.function(handle)
        if self._is(attribute, "PREFERRED_SHARED_MEMORY_CARVEOUT"):
            if not -1 <= value <= 100:
                raise Status(_INVALID, f"a carveout is a percentage or -1, not {value}")
            function.carveout = value
        elif self._is(attribute, "NON_PORTABLE_CLUSTER_SIZE_ALLOWED"):
            function.non_portable_cluster = bool(value)
        else:
            room = function.module.model.shared_per_block - function.info.static_shared
            table = {"MAX_DYNAMIC_SHARED_SIZE_BYTES": room}
            self.modelled("CUfunction_attribute", attribute, "CU_FUNC_ATTRIBUTE_", table)
            if not 0 <= value <= room:
                raise Status(_INVALID, f"the kernel has room for {room} bytes, not {value}")
            function.max_dynamic_shared = value

    def cuFuncSetCacheConfig(self, handle: int, config: int) -> None:
        function = self.function(handle)
        self.check_enum("CUfunc_cache", config)
        name = self.ffi.typeof("CUfunc_cache").elements[config]
        function.cache_carveout = _CACHE_CARVEOUTS.get(name, 100)

    def cuFuncSetBlockShape(self, handle: int, x: int, y: int, z: int) -> None:
        """It is for cuLaunchGrid, which is not modelled. PyCUDA calls it before every launch."""
        if min(x, y, z) < 1 or x * y * z > self.function(handle).max_threads:
            raise Status(_INVALID, f"the kernel cannot have a block of {x, y, z}")

    def cuFuncGetName(self, out: Ptr, handle: int) -> None:
        out[0] = self.text(self.function(handle).info.name)

    def cuFuncGetParamInfo(self, handle: int, index: int, offset: Ptr, size: Ptr) -> None:
        params = self.function(handle).info.params
        if index >= len(params):
            raise Status(_INVALID, f"the kernel has {len(params)} parameters")
        offset[0], size[0] = params[index]

    def cuOccupancyMaxActiveBlocksPerMultiprocessor(
        self, out: Ptr, handle: int, threads: int, shared: int
    ) -> None:
        if threads <= 0:
            raise Status(_INVALID, f"a block cannot have {threads} threads")
        out[0] = self.function(handle).resident_blocks(threads, shared)

    def cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
        self, out: Ptr, handle: int, threads: int, shared: int, flags: int
    ) -> None:
        self.check_enum("CUoccupancy_flags", flags)
        self.cuOccupancyMaxActiveBlocksPerMultiprocessor(out, handle, threads, shared)

    def cuOccupancyMaxPotentialBlockSize(
        self, grid: Ptr, block: Ptr, handle: int, callback: Ptr, shared: int, limit: int
    ) -> None:
        function = self.function(handle)
        most = min(limit or function.max_threads, function.max_threads)
        blocks = {
            threads: function.resident_blocks(threads, callback(threads) if callback else shared)
            for threads in (most, *range(most // 32 * 32, 0, -32))
        }
        block[0] = max(blocks, key=lambda threads: threads * blocks[threads])
        grid[0] = blocks[block[0]] * MULTIPROCESSORS


def _declared(function: Function) -> dict[str, int]:
    """The attributes that need no assembler."""
    width, height, depth = function.info.required_cluster or (0, 0, 0)
    variables = function.module.instance.variables.values()
    return {
        "SHARED_SIZE_BYTES": function.info.static_shared,
        "MAX_DYNAMIC_SHARED_SIZE_BYTES": function.max_dynamic_shared,
        "PREFERRED_SHARED_MEMORY_CARVEOUT": function.carveout,
        "CLUSTER_SIZE_MUST_BE_SET": int(function.needs_cluster),
        "REQUIRED_CLUSTER_WIDTH": width,
        "REQUIRED_CLUSTER_HEIGHT": height,
        "REQUIRED_CLUSTER_DEPTH": depth,
        "NON_PORTABLE_CLUSTER_SIZE_ALLOWED": int(function.non_portable_cluster),
        "CONST_SIZE_BYTES": sum(region.size for region in variables if region.kind == "const"),
        "CACHE_MODE_CA": 0,
        "PTX_VERSION": function.module.program.target.capability,
        "BINARY_VERSION": function.module.binary_version,
    }
