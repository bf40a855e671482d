"""One launch: its geometry, its view of memory, and the batches that it is run in."""

from __future__ import annotations

import itertools
import math
import random
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from ...core.mangling import variable_name
from ..memory import Region
from .batch import Batch
from .decoder import Op
from .interface import LAUNCH_FAILED, Dim3, Fault, Footprint, Launch, Settings
from .program import Kernel
from .sanitizer.history import History
from .sanitizer.races import Tracker
from .sanitizer.reports import Reports
from .sanitizer.roles import DEVICE
from .schedules import shuffled_batches
from .segments import PARAM_START, WINDOWS, Segment
from .specials import coordinate
from .syntax import Array, Function, Variable

if TYPE_CHECKING:
    from .instance import Instance
    from .profiling.tally import Tally

#: Wide enough to hide Python's cost for each instruction, and narrow enough to stay in cache.
_BATCH_LANES = 1 << 15
#: Lanes that fight over a lock cost the square of their number, and recursion has no known depth.
_NARROW_BATCH_LANES = 1 << 11
_BATCH_BYTES = 4 << 20
#: How many steps a wide batch runs before one of its blocks is tried alone.
_FIRST_ALLOWANCE = 10_000
#: Turns of a spin wait that a batch takes before the next batch gets some.
_FEW_TURNS, _MANY_TURNS = 2, 1024
_BLOCKS_PER_MULTIPROCESSOR, _THREADS_PER_MULTIPROCESSOR = 32, 2048
_WORKSPACE_BYTES = 64
_PAGE_BITS = 20
#: How far outside its buffer a pointer may start.
_NEAR = 1 << 20
_LOWEST_POINTER = 1 << 32

_serials = itertools.count(1)


class Grid:
    """Blocks are numbered cluster by cluster, so that a batch holds whole clusters."""

    def __init__(
        self,
        instance: Instance,
        kernel: Kernel,
        launch: Launch,
        settings: Settings,
        tally: Tally | None = None,
    ) -> None:
        self.instance = instance
        self.program = instance.program
        self.kernel = kernel
        self.launch: Launch = launch
        self.settings: Settings = settings
        self.tally: Tally | None = tally
        self.serial: int = next(_serials)
        self.threads: int = math.prod(launch.block)
        self.blocks = math.prod(launch.grid)
        cluster = launch.cluster or kernel.info.required_cluster
        self.explicit_cluster: bool = cluster is not None
        self.cluster: Dim3 = cluster or (1, 1, 1)
        self.cluster_size: int = math.prod(self.cluster)
        x, y, z = (whole // part for whole, part in zip(launch.grid, self.cluster, strict=True))
        self.clusters: Dim3 = (x, y, z)
        if x * y * z * self.cluster_size != self.blocks:
            raise ValueError(f"the grid {launch.grid} is no multiple of the cluster {cluster}")
        self.checks = settings.checks
        self.checks_races = "races" in self.checks
        self.checks_uninitialized = "uninitialized" in self.checks
        self.history = History(self)
        self.reports = Reports(self)
        self.schedule = None if settings.seed is None else random.Random(settings.seed)
        #: Rises whenever memory that another thread can see may have changed.
        self.changes = 0
        self.clock_reads = 0
        self.allowance = _FIRST_ALLOWANCE
        self.resident: list[Batch] = []
        self._batch_blocks = self._blocks_in_a_batch()
        self.lanes = np.arange(self._batch_blocks * self.threads)
        self._segments: dict[Region, Segment] = {}
        #: The segment that was last found in each page.
        self._by_page: dict[int, Segment] = {}
        self._workspace: Region | None = None

    def _blocks_in_a_batch(self) -> int:
        if self.launch.cooperative:
            return self.blocks
        kernel = self.kernel
        lanes = _NARROW_BATCH_LANES if kernel.recursive or kernel.contends else _BATCH_LANES
        shared = kernel.info.static_shared + self.launch.dynamic_shared
        block_bytes = max(shared + self.threads * kernel.private_bytes // 8, 1)
        blocks = min(lanes // self.threads, _BATCH_BYTES // block_bytes)
        return min(max(blocks // self.cluster_size, 1) * self.cluster_size, self.blocks)

    def run(self) -> Footprint:
        try:
            with np.errstate(all="ignore"):
                self._run_batches()
            for segment in self._segments.values():
                segment.is_all_written()
            return self._footprint()
        except Fault as fault:
            if fault.finding is not None:
                self.settings.report(fault.finding)
            raise
        finally:
            for batch in self.resident:
                batch.close()
            self.resident.clear()
            for segment in self._segments.values():
                segment.tracker = None
            if self._workspace is not None:
                self.instance.space.release(self._workspace)

    def _run_batches(self) -> None:
        """Run batch after batch. While some spin, start as many more as a device would hold."""
        per_multiprocessor = _THREADS_PER_MULTIPROCESSOR // self.threads
        room = self.settings.multiprocessors * min(_BLOCKS_PER_MULTIPROCESSOR, per_multiprocessor)
        batches = self._batches(room)
        waiting, patience = next(batches, None), _FEW_TURNS
        while self.resident or waiting:
            self.check_cancelled()
            if not self.resident:
                self.history.between_batches()
            self.history.keep_within_bounds()
            held = sum(-(-batch.alive_count // self.threads) for batch in self.resident)
            if waiting and (held < room or not self.resident):
                self.resident.append(Batch(self, *waiting))
                waiting, patience = next(batches, None), _FEW_TURNS
            changes = self.changes
            for i, batch in enumerate(list(self.resident)):
                # If all wait for ever, the first batch spends its step budget for all of them.
                if batch.scheduler.run(_FEW_TURNS if i else _MANY_TURNS, patience):
                    self.resident.remove(batch)
                    batch.close()
            stuck = changes == self.changes
            patience = min(2 * patience, _MANY_TURNS) if stuck else _FEW_TURNS

    def _batches(self, room: int) -> Iterator[tuple[int, int]]:
        """The first block and the size of each batch."""
        most = self._batch_blocks
        if self.schedule is None or self.launch.cooperative:
            return (
                (first, min(most, self.blocks - first)) for first in range(0, self.blocks, most)
            )
        return shuffled_batches(self.schedule, self.blocks, most, self.cluster_size, room)

    def trackers(self) -> list[Tracker]:
        found = [segment.tracker for segment in self._segments.values() if segment.tracker]
        return found + [tracker for batch in self.resident for tracker in batch.trackers()]

    def _footprint(self) -> Footprint:
        footprint = Footprint()
        kinds = {"read": footprint.reads, "write": footprint.writes, "atomic": footprint.atomics}
        for region, segment in self._segments.items():
            if region is not self._workspace:
                for kind, extent in segment.extents.items():
                    kinds[kind][region] = extent
        return footprint

    def check_cancelled(self) -> None:
        if self.settings.cancelled():
            raise Fault(LAUNCH_FAILED, f"kernel '{self.kernel.info.name}' was cancelled")

    def _is_const(self, region: Region) -> bool:
        """Whether the parameters lead into the region, and only by pointers to `const`."""
        params, info = self.launch.params, self.kernel.info
        if region.name or not self.launch.const:
            return False
        found = [
            position in self.launch.const
            for position, (offset, size) in enumerate(info.params)
            for start in range(offset, offset + size - 7, 8)
            if 0 <= int.from_bytes(params[start : start + 8], "little") - region.base <= region.size
        ]
        return bool(found) and all(found)

    @cached_property
    def _written_pointers(self) -> list[int] | None:
        """The addresses that the kernel's writes start from, if the parameters tell them all."""
        found = []
        for roots in self.kernel.written:
            starts = [self._pointer(*root) for root in roots if root is not None]
            if None in roots or max(starts) < _LOWEST_POINTER:
                return None
            found += starts
        return found

    def _pointer(self, variable: Variable, offset: int) -> int:
        """A field of a parameter, or else the generic address of a variable."""
        if variable in self.kernel.params:
            start = self.kernel.params[variable] + offset
            return int.from_bytes(self.launch.params[start : start + 8], "little")
        return WINDOWS.get(variable.space, WINDOWS["local"]) or self.address_of(variable)

    def _may_write(self, region: Region) -> bool:
        pointers, base, end = self._written_pointers, region.base, region.base + region.size
        return pointers is None or any(base - _NEAR <= at <= end + _NEAR for at in pointers)

    def segment_in_use(self, region: Region) -> Segment | None:
        return self._segments.get(region)

    def nearest_segment(self, address: int) -> Segment | None:
        near = self._by_page.get(address >> _PAGE_BITS)
        if near is not None and 0 <= address - near.base < near.size:
            return near
        space = self.instance.space
        region = space.find(address) or space.nearest(address)
        if region is None:
            return None
        segment = self._segments.get(region)
        if segment is None:
            segment = self._segments[region] = Segment.of_region(region)
            if not self.checks_uninitialized and segment.written is not None:
                region.written = segment.written = None
            segment.const = "read_only" in self.checks and self._is_const(region)
            if self.checks_races and segment.writable:
                segment.tracker = Tracker(self, segment.size, DEVICE, self._may_write(region))
        self._by_page[address >> _PAGE_BITS] = segment
        return segment

    @cached_property
    def param_segment(self) -> Segment:
        data = np.frombuffer(self.launch.params, np.uint8).copy()
        return Segment("param", "parameters", PARAM_START, self.kernel.info.param_bytes, data)

    @cached_property
    def shared_layout(self) -> list[tuple[int, int, str]]:
        """The address, size and description of each piece of shared memory, in order."""
        kernel = self.kernel
        return [
            *(
                (kernel.shared_addresses[v], v.size, f"shared variable '{variable_name(v.name)}'")
                for v in kernel.static_shared
            ),
            (kernel.dynamic_address, self.launch.dynamic_shared, "dynamic shared memory"),
        ]

    @cached_property
    def workspace_address(self) -> int:
        """Where cooperative groups keep the grid's barrier. Null tells them that there is none."""
        if not self.launch.cooperative:
            return 0
        self._workspace = self.instance.allocate_zeroed(_WORKSPACE_BYTES, "device", "")
        return self._workspace.base

    def address_of(self, target: Variable | Function) -> int:
        if isinstance(target, Variable) and target.space == "shared":
            return self.kernel.shared_addresses[target]
        if isinstance(target, Variable) and target.space == "param":
            return PARAM_START + self.kernel.params[target]
        return self.instance.address_of(target)

    def block_coordinate(self, blocks: Array, axis: int) -> Array | int:
        if self.cluster_size == 1:
            return coordinate(blocks, self.launch.grid, axis)
        cluster = coordinate(blocks // self.cluster_size, self.clusters, axis)
        within = coordinate(blocks % self.cluster_size, self.cluster, axis)
        return cluster * self.cluster[axis] + within

    def describe_thread(self, thread: int) -> str:
        block, within = np.divmod(np.array([thread]), self.threads)
        blocks = tuple(int(np.sum(self.block_coordinate(block, axis))) for axis in range(3))
        threads = tuple(int(np.sum(coordinate(within, self.launch.block, i))) for i in range(3))
        return f"block {blocks}, thread {threads}"

    def fault(
        self, code: int, op: Op, thread: int, problem: str, detail: str, check: str = "fault"
    ) -> Fault:
        """For what ends the launch, whatever the settings."""
        finding = self.reports.finding(check, op, thread, problem, detail)
        return Fault(code, finding.message, finding)
