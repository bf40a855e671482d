"""Happens-before between threads.

The interpreter runs one instruction at a time, so a launch has one clock. Instead of a vector
clock, each lane keeps the times up to which it has seen its warp, its block and its cluster, and
the time of its last acquire. That can order too much, and so miss a race, but never too little.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .shadow import ATOMIC, TIME_SHIFT, thread_of
from .syntax import Array

if TYPE_CHECKING:
    from .batch import Batch
    from .decoder import Op


class History:
    """What the batches of a launch share: the clock, and who has fenced."""

    def __init__(self) -> None:
        #: The instruction behind each time, or None for a barrier.
        self.events: list[Op | None] = [None]
        self.fencing: list[Ordering] = []
        #: The latest device-wide fence by any batch that has finished.
        self.retired = 0

    @property
    def now(self) -> int:
        return len(self.events)

    def record(self, op: Op | None) -> int:
        self.events.append(op)
        return len(self.events) - 1


class Ordering:
    """What the lanes of one batch know. A level is "warp", "block" or "cluster"."""

    def __init__(self, batch: Batch) -> None:
        self._batch = batch
        self._history = batch.grid.history
        self._seen: dict[str, Array] = {}
        self._acquired: Array | None = None
        self._ended: Array | None = None
        #: The times before which fences have published the accesses of each thread, or of each
        #: unit of a level. The key's flag is true for what is visible outside the block.
        self._released: dict[tuple[str, bool], Array] = {}

    def _times(self) -> Array:
        return np.zeros(self._batch.size, np.int64)

    def _units(self, level: str, lanes: Array) -> Array:
        batch = self._batch
        if level == "thread":
            return lanes
        if level == "warp":
            return batch.warp_of.take(lanes)
        blocks = batch.block_of.take(lanes)
        return blocks if level == "block" else blocks // batch.grid.cluster_size

    def synchronize(self, level: str, lanes: Array) -> None:
        """`lanes` have met the others of their unit."""
        if level not in self._seen:
            self._seen[level] = self._times()
        self._history.record(None)
        self._seen[level][_all_or(lanes, self._batch.size)] = self._history.now
        if self._acquired is not None:
            units = self._units(level, lanes)
            latest = np.zeros(int(units.max()) + 1, np.int64)
            np.maximum.at(latest, units, self._acquired.take(lanes))
            self._acquired[lanes] = latest.take(units)

    def end(self, lanes: Array) -> None:
        """`lanes` have ended, and so count as present at every later meeting of their warp."""
        if self._ended is None:
            self._ended = np.full(self._batch.size, np.iinfo(np.int64).max)
        self._ended[lanes] = self._history.now

    def acquire(self, lanes: Array) -> None:
        """`lanes` have read a value through which another thread may have signalled."""
        if self._acquired is None:
            self._acquired = self._times()
        self._acquired[_all_or(lanes, self._batch.size)] = self._history.now

    def release(self, lanes: Array, beyond_block: bool) -> None:
        """`lanes` have fenced, which publishes their accesses and all that they have seen."""
        if not self._released:
            self._history.fencing.append(self)
        for level in ("thread", *self._seen):
            times = self._history.now if level == "thread" else self._seen[level].take(lanes)
            for wide in {False, beyond_block}:
                if (level, wide) not in self._released:
                    self._released[level, wide] = self._times()
                np.maximum.at(self._released[level, wide], self._units(level, lanes), times)

    def retire(self) -> None:
        history = self._history
        if self._released:
            history.fencing.remove(self)
        if ("thread", True) in self._released:
            history.retired = max(history.retired, int(self._released["thread", True].max()))

    def _published(self, threads: Array, wide: bool) -> Array:
        """The time before which each of the grid's `threads` has had its accesses published."""
        times = np.full(len(threads), self._history.retired if wide else 0)
        for batch in self._batch.grid.resident:
            lanes = threads - batch.first_thread
            times[(lanes >= 0) & (lanes < batch.size)] = 0
        for ordering in self._history.fencing:
            lanes = threads - ordering._batch.first_thread
            here = ((lanes >= 0) & (lanes < ordering._batch.size)).nonzero()[0]
            for (level, reach), released in ordering._released.items():
                if reach == wide:
                    units = ordering._units(level, lanes[here])
                    times[here] = np.maximum(times[here], released.take(units))
        return times

    def has_fenced(self, threads: Array) -> Array:
        return (self._published(threads, False) > 0) | (self._published(threads, True) > 0)

    def unordered(self, stamps: Array, lanes: Array) -> Array:
        """The positions where the stamped access does not happen before the lane's next one."""
        batch = self._batch
        others = thread_of(stamps) - batch.first_thread
        left: Array = (others != lanes).nonzero()[0]
        for level in ("block", "warp", "cluster"):
            if level not in self._seen or not len(left):
                continue
            mine, theirs, times = lanes[left], others[left], stamps[left] >> TIME_SHIFT
            known = (theirs >= 0) & (theirs < batch.size) & (times < self._seen[level].take(mine))
            theirs = theirs * known
            known &= self._units(level, theirs) == self._units(level, mine)
            if level == "warp":
                seen = self._seen[level]
                met = times < seen.take(theirs)
                if self._ended is not None:
                    met |= self._ended.take(theirs) < seen.take(mine)
                known &= met
            left = left[~known]
        if self._acquired is None or not len(left):
            return left
        mine, theirs, times = lanes[left], others[left], stamps[left] >> TIME_SHIFT
        threads, size = theirs + batch.first_thread, batch.grid.threads
        published = (stamps[left] & ATOMIC != 0) | (times < self._published(threads, True))
        published |= (theirs // size == mine // size) & (times < self._published(threads, False))
        racing: Array = left[~(published & (times < self._acquired.take(mine)))]
        return racing


def _all_or(lanes: Array, size: int) -> Array | slice:
    return slice(None) if len(lanes) == size else lanes
