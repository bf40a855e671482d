"""Decides which lanes of a batch run next, and runs them."""

from __future__ import annotations

import heapq
import itertools
from typing import TYPE_CHECKING

import numpy as np

from .flow import Block
from .interface import ILLEGAL_INSTRUCTION, LAUNCH_TIMEOUT
from .lanes import Frame, Group, merge
from .sanitizer.undefined import FirstUndefined
from .syntax import Array

if TYPE_CHECKING:
    from .batch import Batch

#: A group this wide that runs for longer than the grid's allowance is narrowed to one block.
_WIDE = 2048
#: How many turns a loop that polls and changes memory takes before other lanes get one.
_TURNS_ALONE = 32

#: Groups merge if they stand at one block of one frame, and are of one team.
_Key = tuple[Frame, Block, int]


class Scheduler:
    """Runs the lanes that are furthest behind, so that diverged lanes meet again.

    Lanes in a loop that may be a spin wait step aside. A long run is first tried
    on a single block, so that an endless kernel meets its step budget at a narrow array's speed.
    """

    #: The chance that a group is interrupted after a block.
    _restless = 0.0

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._ready: dict[_Key, list[Group]] = {}
        self._order: list[tuple[tuple[int, ...], int, _Key]] = []
        self._tickets = itertools.count()
        self._polling: list[Group] = []
        self._changes = self._busy_turns = 0
        #: The lanes that alone may run, and the groups that wait for them.
        self._focus: tuple[int, int] | None = None
        self._parked: list[Group] = []
        #: The most steps that a finished thread took.
        self.longest = 0
        frame = Frame(batch, batch.grid.program.codes[batch.grid.kernel.function], None)
        self.add(frame.start(0))

    def add(self, group: Group) -> None:
        key = group.frame, group.block, self._team(group)
        if groups := self._ready.get(key):
            groups.append(group)
            return
        self._ready[key] = [group]
        priority = (*self._path(group), 2 * group.block.rank)
        heapq.heappush(self._order, (priority, next(self._tickets), key))

    def _team(self, group: Group) -> int:
        return 0

    def _path(self, group: Group) -> tuple[int, ...]:
        return group.frame.path

    def _interrupts(self) -> bool:
        """Whether the running group stops for no reason of its own."""
        return False

    def run(self, most_turns: int, patience: int) -> bool:
        """Returns True when all threads have ended, or False if others should get a turn.

        It pauses after `most_turns` turns of spin waits, or `patience` in which no memory changed.
        """
        batch, grid = self._batch, self._batch.grid
        turns = idle = 0
        changes = grid.changes
        while True:
            while self._order:
                key = heapq.heappop(self._order)[2]
                if group := self._within_focus(merge(self._ready.pop(key))):
                    self._execute(group)
            if not batch.alive_count:
                return True
            if batch.warps.release() or batch.barriers.release():
                continue
            if not self._polling:
                if self._focus is None:
                    stuck = batch.warps.deadlock() or batch.convergence.deadlock()
                    raise stuck or batch.register_pool.deadlock() or batch.barriers.deadlock()
                grid.allowance = 2 * max(grid.allowance, self.longest)
                self._widen()
                continue
            turns += 1
            idle = idle + 1 if changes == grid.changes else 0
            changes = grid.changes
            if idle and not self._parked:
                batch.mbarriers.check_progress(self._polling, idle)
            pause = idle >= patience or turns >= most_turns
            if pause or (not idle and turns % _TURNS_ALONE == 0):
                self._widen()
            elif self._focus is None:
                self._consider_narrowing(max(self._polling, key=lambda group: group.size))
            while self._polling:
                self.add(self._polling.pop())
            if pause:
                return False

    def _steps_aside(self, group: Group, latch: Block) -> bool:
        """A loop that changes memory is getting somewhere, so those that left it can wait."""
        before, self._changes = self._changes, self._batch.grid.changes
        self._busy_turns += 1
        # Without a register that one turn hands to the next, it can only be waiting.
        working = before != self._changes and not latch.loop_writes.isdisjoint(latch.live)
        if (
            working
            and self._busy_turns < _TURNS_ALONE
            and group.steps <= self._batch.grid.allowance
        ):
            return False
        self._busy_turns = 0
        return True

    def _consider_narrowing(self, group: Group) -> bool:
        grid = self._batch.grid
        if group.steps <= grid.allowance or self._batch.alive_count < _WIDE or self._focus:
            return False
        threads = grid.threads * grid.cluster_size
        first = int(group.lanes[0]) // threads * threads
        self._focus = (first, first + threads)
        return True

    def _widen(self) -> None:
        self._focus = None
        while self._parked:
            self.add(self._parked.pop())

    def _within_focus(self, group: Group) -> Group | None:
        if self._focus is None:
            return group
        low, high = self._focus
        if low <= group.lanes[0] and group.lanes[-1] < high:
            return group
        inside = (group.lanes >= low) & (group.lanes < high)
        if not inside.any():
            self._parked.append(group)
            return None
        group.flush(group.block.live)
        self._parked.append(group.part(~inside, group.block))
        return group.part(inside, group.block)

    def _execute(self, group: Group) -> None:
        """Run a group until it splits, waits, ends, or draws level with another."""
        grid, barriers, order = self._batch.grid, self._batch.barriers, self._order
        budget, path, block = grid.settings.step_budget, self._path(group), group.block
        undefined, restless, tally = self._batch.undefined, self._restless, grid.tally
        while True:
            if tally is not None:
                tally.enter(group, block)
            group.steps += block.steps
            if group.steps > budget:
                detail = (
                    f"the thread has taken over {budget} steps. If the kernel is not "
                    "endless, raise MockOptions.step_budget"
                )
                raise group.fault(LAUNCH_TIMEOUT, block.last, 0, "step budget exceeded", detail)
            if barriers.waiting:
                barriers.check_not_skipped(group)
            done = None
            if not undefined.companions:
                try:
                    for run in block.runs:
                        run(group)
                except FirstUndefined as first:
                    done = first.op
            if undefined.companions:
                undefined.run(group, block, done)
            if group.rows is not None:
                group.dirty |= block.writes
            successors = block.successors
            if block.condition is not None:
                taken = block.condition(group)
                count = np.count_nonzero(taken)
                if 0 < count < len(taken):
                    if tally is not None:
                        tally.branch(group, block, taken)
                    self._split(group, [(~taken, successors[0]), (taken, successors[1])])
                    return
                group.block = successors[1 if count else 0]
            elif block.selector is not None:
                self._switch(group, block.selector(group))
                return
            elif successors:
                group.block = successors[0]
            if block.transfer is not None:
                if not block.transfer(group):
                    return
            elif block.latch:
                grid.check_cancelled()
                grid.history.keep_within_bounds()
                if block.polls and self._steps_aside(group, block):
                    self._polling.append(group)
                    return
                if not block.polls and self._consider_narrowing(group):
                    break
            block = group.block
            if (order and order[0][0] <= (*path, 2 * block.rank)) or (
                restless and self._interrupts()
            ):
                break
        self.add(group)

    def _split(self, group: Group, ways: list[tuple[Array, Block]]) -> None:
        group.flush(set().union(*(block.live for _, block in ways)))
        for chosen, block in ways:
            part = group.part(chosen, block)
            if block.exits:
                if tally := self._batch.grid.tally:
                    tally.enter(part, block)
                self._batch.finish(part)
            else:
                self.add(part)

    def _switch(self, group: Group, index: Array) -> None:
        block, index = group.block, group.spread(index)
        if index.max() >= len(block.successors):
            detail = f"index {index.max()} into a table of {len(block.successors)} labels"
            position = int(index.argmax())
            raise group.fault(ILLEGAL_INSTRUCTION, block.last, position, "bad branch", detail)
        if tally := self._batch.grid.tally:
            tally.branch(group, block, index)
        self._split(group, [(index == i, block.successors[i]) for i in np.unique(index).tolist()])
