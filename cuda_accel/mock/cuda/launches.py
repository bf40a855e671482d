"""Launches: checked as the driver checks them, then run by the PTX interpreter."""

from __future__ import annotations

import math
from dataclasses import replace
from functools import partial
from typing import Any

from ...core.errors import NotSupported
from .. import ptx
from ..gpus import LARGEST_BLOCK, MULTIPROCESSORS
from ..hazards import Mode
from ..lib import Ptr, Status
from ..memory import Span
from ..objects import Work
from ..profiler import counting_on
from ..ptx.ops.launches import LAUNCHERS
from ..ptx.segments import LARGEST_STACK
from ..ptx.syntax import round_up
from ..running import settings_for
from .devices import ATTRIBUTES
from .families import run_family
from .functions import Function, Functions
from .limits import ContextLimits, check_stacks_fit
from .modules import Module
from .peers import Peers

Dim3 = tuple[int, int, int]

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_BAD_CLUSTER = "CUDA_ERROR_INVALID_CLUSTER_SIZE"
_ILLEGAL_ADDRESS = 700


class Launches(Functions, ContextLimits, Peers):
    def cuLaunchKernel(
        self, handle: int, gx: int, gy: int, gz: int, bx: int, by: int, bz: int,
        shared: int, stream: int, params: Ptr, extra: Ptr,
    ) -> None:  # fmt: skip
        self._launch(handle, (gx, gy, gz), (bx, by, bz), shared, stream, params, extra)

    def cuLaunchCooperativeKernel(
        self, handle: int, gx: int, gy: int, gz: int, bx: int, by: int, bz: int,
        shared: int, stream: int, params: Ptr,
    ) -> None:  # fmt: skip
        self._launch(handle, (gx, gy, gz), (bx, by, bz), shared, stream, params, cooperative=True)

    def cuLaunchKernelEx(self, config: Ptr, handle: int, params: Ptr, extra: Ptr) -> None:
        options: dict[str, Any] = {}
        for attribute in (config.attrs[index] for index in range(config.numAttrs)):
            if attribute.id == self.constants["CU_LAUNCH_ATTRIBUTE_COOPERATIVE"]:
                options["cooperative"] = bool(attribute.value.cooperative)
            elif attribute.id == self.constants["CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION"]:
                size = attribute.value.clusterDim
                options["cluster"] = (size.x, size.y, size.z)
            else:
                self.modelled(
                    "CUlaunchAttributeID", attribute.id, "CU_LAUNCH_", {"ATTRIBUTE_IGNORE": 0}
                )
        grid = (config.gridDimX, config.gridDimY, config.gridDimZ)
        block = (config.blockDimX, config.blockDimY, config.blockDimZ)
        shared, stream = config.sharedMemBytes, config.hStream
        self._launch(handle, grid, block, shared, stream, params, extra, **options)

    def _launch(
        self,
        handle: int,
        grid: Dim3,
        block: Dim3,
        shared: int,
        stream_handle: int,
        params: Ptr,
        extra: Ptr = None,
        cooperative: bool = False,
        cluster: Dim3 | None = None,
    ) -> None:
        # The context comes from the stream, so none need be current.
        machine = self.machine
        stream = machine.stream(stream_handle)
        function = self.function(handle, stream.context)
        module, info, gpu = function.module, function.info, stream.context.gpu
        if module.context is not stream.context:
            raise Status("CUDA_ERROR_INVALID_HANDLE", "the kernel and stream differ in context")
        if gpu.refuse and module.text not in (path.read_text() for path in machine.copy_kernels):
            machine.check_computes(gpu, f"launching {info.name}")
        arguments = self._arguments(info, params, extra)
        cluster = cluster or info.required_cluster
        limits, const = stream.context.limits, function.const or frozenset()
        launch = ptx.Launch(
            grid, block, shared, arguments, cluster, cooperative, limits, function.frames, const
        )
        _check(function, launch)
        limits.warps = module.model.threads_per_multiprocessor // 32
        limits.stack = max(limits.stack, round_up(function.stack_bytes, 16))
        limits.in_use |= function.externals
        launches_kernels = not function.externals.isdisjoint(LAUNCHERS)

        def run(work: Work) -> None:
            settings = replace(
                settings_for(machine, gpu, MULTIPROCESSORS),
                find_object=lambda handle: machine.object_in(stream.context, handle),
                counting=counting_on(gpu, lambda name: machine.objects[module.functions[name]]),
            )
            try:
                if launches_kernels:
                    of_child = partial(self._of_child, module)
                    footprints = run_family(module, info.name, launch, settings, of_child)
                else:
                    footprints = iter([module.instance.launch(info.name, launch, settings)])
                for footprint in footprints:
                    with machine.lock:
                        self._account(work, footprint)
            except ptx.Fault as fault:
                machine.engine.crash(fault.code, fault.message)

        machine.enqueue_work(stream, f"kernel {info.name}", run, long=True, needs=[handle])

    def _of_child(self, module: Module, child: ptx.Child) -> ptx.Launch:
        with self.machine.lock:
            function = self.machine.objects[self.function_of(module, child.name)]
        cluster, limits = function.info.required_cluster, module.context.limits
        launch = ptx.Launch(
            child.grid, child.block, child.shared, child.params, cluster, False, limits,
            function.frames,
        )  # fmt: skip
        _check(function, launch)
        module.program.entry(child.name)
        return launch

    def _account(self, work: Work, footprint: ptx.Footprint) -> None:
        machine = self.machine
        modes: dict[Mode, Any] = {
            "reads": footprint.reads,
            "writes": footprint.writes,
            "updates": footprint.atomics,
        }
        for mode, extents in modes.items():
            machine.note(work, [Span(region, *extent) for region, extent in extents.items()], mode)
            for region in extents:
                if region.kind == "device" and not self.reaches(work.stream.context, region):
                    why = f"{work.name} {mode} {region.describe()}, which is on another device"
                    machine.engine.crash(_ILLEGAL_ADDRESS, why)

    def _arguments(self, info: ptx.KernelInfo, params: Ptr, extra: Ptr) -> bytes:
        ffi = self.ffi
        if params and extra:
            raise Status(_INVALID, "both kernelParams and extra are given")
        if extra:
            options, index = {}, 0
            while extra[index]:
                options[int(ffi.cast("uintptr_t", extra[index]))] = extra[index + 1]
                index += 2
            data = options.pop(self.constants["CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT"], None)
            size = options.pop(self.constants["CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT"], None)
            if options:
                raise NotSupported(f"the mock does not model the launch extras {list(options)}")
            if not (data and size and ffi.cast("size_t*", size)[0] >= info.param_bytes):
                raise Status(_INVALID, f"the kernel takes {info.param_bytes} bytes of parameters")
            return bytes(ffi.buffer(data, info.param_bytes))
        packed = bytearray(info.param_bytes)
        for index, (offset, size) in enumerate(info.params):
            if not (params and params[index]):
                raise Status(_INVALID, f"parameter {index} is missing")
            packed[offset : offset + size] = ffi.buffer(params[index], size)[:]
        return bytes(packed)


def _check(function: Function, launch: ptx.Launch) -> None:
    info, threads = function.info, math.prod(launch.block)
    for what, dims in (("GRID", launch.grid), ("BLOCK", launch.block)):
        for axis, n in zip("XYZ", dims, strict=True):
            if not 0 < n <= ATTRIBUTES[f"MAX_{what}_DIM_{axis}"]:
                raise Status(_INVALID, f"the {what.lower()} {dims} is out of range")
    if threads > (most := min(info.max_threads or LARGEST_BLOCK, LARGEST_BLOCK)):
        raise Status(_INVALID, f"a block has at most {most} threads, not {threads}")
    if info.required_block not in (None, launch.block):
        raise Status(_INVALID, f"the kernel needs a block of {info.required_block}")
    if not function.has_registers_for(threads):
        why = (
            f"too many resources requested for launch: with {function.registers} registers a "
            f"thread, a block has at most {function.max_threads} threads, not {threads}"
        )
        raise Status("CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", why)
    if launch.dynamic_shared > function.max_dynamic_shared:
        limit = function.max_dynamic_shared
        raise Status(_INVALID, f"the kernel may have {limit} bytes of dynamic shared memory")
    _check_cluster(function, launch)
    _check_local_memory(function, launch)
    if launch.cooperative:
        most = function.resident_blocks(threads, launch.dynamic_shared) * MULTIPROCESSORS
        if math.prod(launch.grid) > most:
            why = f"{most} such blocks fit on the device at once, not {math.prod(launch.grid)}"
            raise Status("CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE", why)


def _check_cluster(function: Function, launch: ptx.Launch) -> None:
    cluster, most, required = launch.cluster, function.max_cluster, function.info.required_cluster
    if cluster is None:
        if function.needs_cluster:
            raise Status(_BAD_CLUSTER, "the kernel must be launched with a cluster size")
    elif not most:
        raise Status(_BAD_CLUSTER, f"sm_{function.module.model.capability} has no clusters")
    elif required not in (None, cluster):
        raise Status(_BAD_CLUSTER, f"the kernel needs a cluster of {required}")
    elif not 0 < math.prod(cluster) <= most or any(
        n % size for n, size in zip(launch.grid, cluster, strict=True)
    ):
        why = f"a cluster must divide the grid, and have at most {most} blocks"
        raise Status(_BAD_CLUSTER, why)


def _check_local_memory(function: Function, launch: ptx.Launch) -> None:
    """The driver sets a stack aside for every thread that the device can hold."""
    module, each = function.module, function.stack_bytes
    if each > LARGEST_STACK:
        why = f"a thread has at most {LARGEST_STACK} bytes of local memory, not {each}"
        raise Status(_INVALID, why)
    if each > launch.limits.stack:
        check_stacks_fit(module.context.gpu, each)
