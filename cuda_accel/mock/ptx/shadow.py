"""Who last touched each byte of a segment, kept as cheaply as the accesses allow.

Accesses first go to a log, which costs almost nothing. They are spread into per-byte shadow
arrays only when another access may conflict with them, which in many kernels never happens.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .syntax import Array

#: A stamp packs the time of an access, its thread and two flags. Zero means none.
TIME_SHIFT = 36
THREAD_SHIFT = 2
THREAD_MASK = (1 << TIME_SHIFT - THREAD_SHIFT) - 1
ATOMIC = 1
#: The write left the value as it was, or as another thread also made it.
SAME_VALUE = 2

_PAGE = 512
_LARGEST_UNPAGED = 4 << 20
_MOST_CELLS = 8 << 20
_MOST_RECENT = 12
_LOG_BYTES = 12 << 20
_ENTRY_BYTES = 400


def thread_of(stamps: Array) -> Array:
    return stamps >> THREAD_SHIFT & THREAD_MASK


@dataclass(slots=True)
class Access:
    """One instruction's access to one segment."""

    time: int
    #: The grid-wide number of the batch's first thread, and the lanes within the batch.
    first: int
    lanes: Array
    index: Array | slice
    width: int
    low: int
    high: int
    atomic: bool = False
    same_value: Array | bool = False

    def stamps(self) -> Array:
        common = self.time << TIME_SHIFT | (self.first & THREAD_MASK) << THREAD_SHIFT
        stamps: Array = (self.lanes << THREAD_SHIFT) + (common | self.atomic * ATOMIC)
        return stamps if self.same_value is False else stamps | self.same_value * SAME_VALUE

    def repeats(self, other: Access) -> bool:
        """Whether both give each thread the same cell, and one that is its alone."""
        return (
            self.lanes is other.lanes
            and self.atomic == other.atomic
            and isinstance(self.index, slice)
            and isinstance(other.index, slice)
            and (self.index, self.width, self.first) == (other.index, other.width, other.first)
        )

    def weight(self) -> int:
        # The lanes of a whole batch are a view of one array that all batches share.
        parts = (self.index, self.same_value, self.lanes if self.lanes.base is None else 0)
        return _ENTRY_BYTES + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))


class Extent:
    """The smallest range of bytes that covers some accesses."""

    __slots__ = ("high", "low")

    def __init__(self) -> None:
        self.low, self.high = 1 << 62, 0

    def add(self, access: Access) -> None:
        self.low, self.high = min(self.low, access.low), max(self.high, access.high)

    def meets(self, access: Access) -> bool:
        return access.low < self.high and self.low < access.high


class Log:
    """The reads, or the writes, that `fold` has not yet put into the shadow."""

    def __init__(self, fold: Callable[[Access], None]) -> None:
        self._fold = fold
        self._recent: list[Access] = []
        self._older: deque[Access] = deque()
        self._older_bytes = 0
        self._older_extent = Extent()
        self._folded = Extent()
        self.extent = Extent()

    def add(self, access: Access, may_forget: bool) -> None:
        self.extent.add(access)
        recent = self._recent
        if recent and access.repeats(recent[-1]):
            recent.pop()
        recent.append(access)
        if len(recent) <= _MOST_RECENT:
            return
        oldest = recent.pop(0)
        self._older.append(oldest)
        self._older_extent.add(oldest)
        self._older_bytes += oldest.weight()
        while self._older_bytes > _LOG_BYTES:
            oldest = self._older.popleft()
            self._older_bytes -= oldest.weight()
            if not may_forget:
                self._settle(oldest)

    def expose(self, access: Access) -> bool:
        """Fold whatever `access` may conflict with. Returns whether the shadow must be checked."""
        if not self.extent.meets(access):
            return False
        clash = any(
            access.low < other.high and other.low < access.high and not access.repeats(other)
            for other in self._recent
        )
        if clash or self._older_extent.meets(access):
            while self._older:
                self._settle(self._older.popleft())
            self._older_bytes, self._older_extent = 0, Extent()
        if clash:
            for other in self._recent:
                self._settle(other)
            self._recent.clear()
        return self._folded.meets(access)

    def _settle(self, access: Access) -> None:
        self._folded.add(access)
        self._fold(access)


class Shadow:
    """For each cell, the stamps of its last write, its last read and a read by another thread.

    A cell is as large as the narrowest access so far. A large segment gets cells only for the
    pages in use, and starts afresh when they become too many.
    """

    def __init__(self, size: int, grain: int) -> None:
        self._grain = grain
        self._pages = None if size <= _LARGEST_UNPAGED else np.zeros(size // _PAGE + 1, np.int32)
        self._pages_used = 1
        cells = (size if self._pages is None else _PAGE) // grain + 1
        self.writes, self.reads, self.others = np.zeros((3, cells), np.int64)

    def cells(self, access: Access) -> tuple[Array, int]:
        """The cells of an access, lane by lane, and how many each lane has."""
        if access.width < self._grain:
            finer, self._grain = self._grain // access.width, access.width
            self._replace(lambda stamps: stamps.repeat(finer))
        index = access.index
        cells = np.arange(index.start, index.stop) if isinstance(index, slice) else index
        each = access.width // self._grain
        if each > 1:
            cells = (cells[:, None] * each + np.arange(each)).ravel()
        return (cells if self._pages is None else self._translate(self._pages, cells)), each

    def _replace(self, change: Callable[[Array], Array]) -> None:
        self.writes, self.reads = change(self.writes), change(self.reads)
        self.others = change(self.others)

    def _translate(self, pages: Array, cells: Array) -> Array:
        per_page = _PAGE // self._grain
        page = cells >> per_page.bit_length() - 1
        slots = pages.take(page)
        if not slots.all():
            fresh = np.unique(page[slots == 0])
            if (self._pages_used + len(fresh)) * per_page > _MOST_CELLS:
                self._pages = pages = np.zeros(len(pages), np.int32)
                self._replace(lambda stamps: stamps[:0].copy())
                self._pages_used, fresh = 1, np.unique(page)
            pages[fresh] = np.arange(self._pages_used, self._pages_used + len(fresh))
            self._pages_used += len(fresh)
            needed = self._pages_used * per_page
            if needed > len(self.writes):
                room = max(needed, min(4 * needed, _MOST_CELLS))
                self._replace(lambda stamps: _grown(stamps, room))
            slots = pages.take(page)
        translated: Array = slots.astype(np.int64) * per_page + (cells & per_page - 1)
        return translated


def _grown(stamps: Array, length: int) -> Array:
    grown = np.zeros(length, np.int64)
    grown[: len(stamps)] = stamps
    return grown
