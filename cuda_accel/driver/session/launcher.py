"""The memory that cuLaunchKernelEx reads: a configuration and a parameter block."""

from __future__ import annotations

import itertools
import struct
from typing import Any

from ...raw.library import Library

Dim3 = tuple[int, int, int]

#: The start of a CUlaunchConfig: grid, block and dynamic shared memory.
GEOMETRY = struct.Struct("<7I")
MOST_PARAMETER_BYTES = 32764


def flat_geometry(blocks: int, threads: int, shared: int = 0) -> bytes:
    """The geometry of a launch along one axis."""
    return GEOMETRY.pack(blocks, 1, 1, threads, 1, 1, shared)


class Launcher:
    """For one thread at a time. Parameters lie end to end: the driver copies each by itself."""

    def __init__(self, cu: Library, parameter_bytes: int = MOST_PARAMETER_BYTES) -> None:
        self._cu = cu
        self._ffi = ffi = cu.ffi
        self.call = cu.unchecked("cuLaunchKernelEx")
        self.config = ffi.new("CUlaunchConfig*")
        self.config_address = self._address(self.config)
        self.geometry = memoryview(ffi.buffer(self.config))[: GEOMETRY.size]
        self._attributes = self.config.attrs = ffi.new("CUlaunchAttribute[2]")
        self._storage = ffi.new("char[]", parameter_bytes + 1)
        self.parameters = memoryview(ffi.buffer(self._storage))
        self._set: tuple[int, int] | None = None
        self._tables: dict[tuple[int, ...], tuple[int, Any]] = {}

    def _address(self, pointer: Any) -> int:
        return int(self._ffi.cast("uintptr_t", pointer))

    def table(self, sizes: tuple[int, ...]) -> int:
        """The address of `kernelParams` for parameters of these sizes."""
        if not (known := self._tables.get(sizes)):
            starts = itertools.accumulate(sizes, initial=self._address(self._storage))
            table = self._ffi.new("uintptr_t[]", list(starts))
            known = self._tables[sizes] = self._address(table), table
        return known[0]

    def launch(
        self,
        function: int,
        stream: int,
        geometry: bytes,
        sizes: tuple[int, ...],
        parameters: bytes,
        cooperative: bool = False,
        cluster: Dim3 | None = None,
    ) -> None:
        cu, count = self._cu, 0
        if cooperative:
            self._attributes[count].id = cu.CU_LAUNCH_ATTRIBUTE_COOPERATIVE
            self._attributes[count].value.cooperative = 1
            count += 1
        if cluster:
            self._attributes[count].id = cu.CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION
            self._attributes[count].value.clusterDim = cluster
            count += 1
        if (count, stream) != self._set:
            self._set = None
            self.config.numAttrs, self.config.hStream = count, stream
            self._set = count, stream
        self.geometry[:] = geometry
        self.parameters[: len(parameters)] = parameters
        if status := self.call(self.config_address, function, self.table(sizes), 0):
            raise cu.error("cuLaunchKernelEx", status)
