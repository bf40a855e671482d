"""Some blocks of a grid, run together as one wide array of lanes."""

from __future__ import annotations

import bisect
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from .barriers import Barriers
from .ordering import Ordering
from .races import Tracker
from .scheduler import Scheduler
from .segments import Segment
from .syntax import Array
from .warps import Warps

if TYPE_CHECKING:
    from .grid import Grid
    from .lanes import Group


class Batch:
    """Lane `b * threads + t` is thread `t` of the batch's block `b`."""

    def __init__(self, grid: Grid, first_block: int, blocks: int) -> None:
        self.grid: Grid = grid
        self.first_block = first_block
        self.blocks = blocks
        self.first_thread: int = first_block * grid.threads
        self.size: int = blocks * grid.threads
        self.alive_count = self.size
        self.lanes: Array = grid.lanes[: self.size]
        self.alive = np.ones(self.size, np.bool_)
        self.specials: dict[str, Array] = {}
        self._shared: dict[int, Segment] = {}
        self.ordering = Ordering(self)
        self.barriers = Barriers(self)
        self.warps = Warps(self)
        self.scheduler = Scheduler(self)

    @cached_property
    def block_of(self) -> Array:
        return self.lanes // self.grid.threads

    @cached_property
    def slot_of(self) -> Array:
        """Each lane's number if every block were padded to whole warps."""
        padding = -self.grid.threads % 32
        return self.lanes + self.block_of * padding if padding else self.lanes

    @cached_property
    def warp_of(self) -> Array:
        return self.slot_of >> 5

    @cached_property
    def lane_in_warp(self) -> Array:
        return self.slot_of & 31

    @property
    def warp_count(self) -> int:
        return self.blocks * -(-self.grid.threads // 32)

    def nearest_shared(self, address: int) -> Segment:
        layout = self.grid.shared_layout
        which = max(bisect.bisect_right(layout, address, key=lambda item: item[0]) - 1, 0)
        base, size, _ = layout[which]
        if which + 1 < len(layout) and layout[which + 1][0] - address < address - base - size:
            which += 1
        if which not in self._shared:
            grid, (base, size, label) = self.grid, layout[which]
            segment = self._shared[which] = Segment.replicated(
                "shared", label, base, size, self.blocks, grid.checks_uninitialized
            )
            if grid.checks_races:
                segment.tracker = Tracker(len(segment.data), 0)
        return self._shared[which]

    def synchronize(self, level: str, lanes: Array, everyone: bool = False) -> None:
        """Tell the race check of a barrier. `everyone` if no live lane of the batch missed it."""
        grid = self.grid
        if not grid.checks_races:
            return
        self.ordering.synchronize(level, lanes)
        if everyone and (level == "cluster" or grid.cluster_size == 1):
            for segment in self._shared.values():
                if segment.tracker is not None:
                    segment.tracker.forget(grid.history.now)

    def acquire(self, group: Group) -> None:
        if self.grid.checks_races:
            self.ordering.acquire(group.lanes)

    def release(self, group: Group, scope: str) -> None:
        if self.grid.checks_races:
            self.ordering.release(group.lanes, scope != "cta")

    def finish(self, group: Group) -> None:
        """End the threads of a group."""
        group.frame.alive -= group.size
        self.alive_count -= group.size
        if self.alive_count:
            self.alive[group.lanes] = False
            if self.grid.checks_races:
                self.ordering.end(group.lanes)
        self.scheduler.longest = max(self.scheduler.longest, group.steps)

    def close(self) -> None:
        """Drop the batch's memory now. Its parts refer to one another, which would delay that."""
        self.ordering.retire()
        vars(self).clear()
