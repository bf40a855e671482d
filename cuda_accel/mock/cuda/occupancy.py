"""How many of a kernel's blocks fit on the device at once."""

from __future__ import annotations

import math

from ..gpus import MULTIPROCESSORS
from ..lib import Ptr, Status
from .functions import Functions

_INVALID = "CUDA_ERROR_INVALID_VALUE"


class Occupancy(Functions):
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

    def cuOccupancyAvailableDynamicSMemPerBlock(
        self, out: Ptr, handle: int, blocks: int, threads: int
    ) -> None:
        function = self.function(handle)
        if threads < 1 or not 0 < blocks <= function.resident_blocks(threads, 0):
            raise Status(_INVALID, f"{blocks} blocks of {threads} threads do not fit")
        # As an H200's driver does, it forgets what the system takes in each block.
        share = function.module.model.shared_per_multiprocessor // blocks // 128 * 128
        out[0] = min(share - function.info.static_shared, function.max_dynamic_shared)

    def _blocks_at_once(self, handle: int, config: Ptr) -> int:
        threads = config.blockDimX * config.blockDimY * config.blockDimZ
        self.cuOccupancyMaxActiveBlocksPerMultiprocessor(
            each := [0], handle, threads, config.sharedMemBytes
        )
        return each[0] * MULTIPROCESSORS

    def cuOccupancyMaxPotentialClusterSize(self, out: Ptr, handle: int, config: Ptr) -> None:
        function = self.function(handle)
        size = math.prod(function.info.required_cluster or (function.max_cluster,))
        out[0] = min(size, self._blocks_at_once(handle, config))

    def cuOccupancyMaxActiveClusters(self, out: Ptr, handle: int, config: Ptr) -> None:
        function = self.function(handle)
        cluster = function.info.required_cluster or (1, 1, 1)
        for attribute in (config.attrs[index] for index in range(config.numAttrs)):
            if attribute.id == self.constants["CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION"]:
                size = attribute.value.clusterDim
                cluster = size.x, size.y, size.z
        if not 0 < math.prod(cluster) <= function.max_cluster:
            why = f"it needs a cluster of 1 to {function.max_cluster} blocks, not {cluster}"
            raise Status("CUDA_ERROR_INVALID_CLUSTER_SIZE", why)
        out[0] = self._blocks_at_once(handle, config) // math.prod(cluster)
