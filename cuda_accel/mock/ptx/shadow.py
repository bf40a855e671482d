"""Who last touched each byte of a segment, kept as cheaply as the accesses allow.

Accesses first go to a log, which costs almost nothing. They are spread into per-byte shadow
arrays only when another access may conflict with them, which in many kernels never happens.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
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
_MOST_CELLS = 1 << 24
_MOST_EDGES = 4096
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
    #: Whether no two lanes share a cell, once that has been worked out.
    distinct: bool | None = None

    def stamps(self) -> Array:
        common = self.time << TIME_SHIFT | (self.first & THREAD_MASK) << THREAD_SHIFT
        stamps: Array = (self.lanes << THREAD_SHIFT) + (common | self.atomic * ATOMIC)
        return stamps if self.same_value is False else stamps | self.same_value * SAME_VALUE

    def repeats(self, other: Access) -> bool:
        """Whether both give each thread the same cell, and one that is its alone."""
        if (
            self.lanes is not other.lanes
            or (self.low, self.high, self.width) != (other.low, other.high, other.width)
            or (self.first, self.atomic) != (other.first, other.atomic)
        ):
            return False
        if isinstance(self.index, slice) or isinstance(other.index, slice):
            return isinstance(self.index, slice) and isinstance(other.index, slice)
        if self.high - self.low < len(self.index) * self.width or self.atomic:
            return False
        if np.count_nonzero(self.index != other.index):
            return False
        if other.distinct is None:
            ordered = np.sort(self.index)
            other.distinct = not np.count_nonzero(ordered[1:] == ordered[:-1])
        self.distinct = other.distinct
        return self.distinct

    def weight(self) -> int:
        # The lanes of a whole batch are a view of one array that all batches share.
        parts = (self.index, self.same_value, self.lanes if self.lanes.base is None else 0)
        return _ENTRY_BYTES + sum(part.nbytes for part in parts if isinstance(part, np.ndarray))


def _overlap(a: Access, b: Access) -> bool:
    return a.low < b.high and b.low < a.high


Fold = Callable[[Access], None]


class Ranges:
    """The bytes that some accesses span, or more if that would take too many pieces."""

    __slots__ = ("edges",)

    def __init__(self) -> None:
        #: Where each piece starts and ends, in order.
        self.edges: list[int] = []

    def add(self, access: Access) -> None:
        edges = self.edges
        first, last = bisect_left(edges, access.low), bisect_right(edges, access.high)
        edges[first:last] = [access.low] * (first % 2 == 0) + [access.high] * (last % 2 == 0)
        if len(edges) > _MOST_EDGES:
            del edges[1:-1]

    def meets(self, access: Access) -> bool:
        first = bisect_right(self.edges, access.low)
        return first % 2 == 1 or (first < len(self.edges) and self.edges[first] < access.high)


class Log:
    """The reads, or the writes, that have not yet been folded into the shadow."""

    def __init__(self) -> None:
        self.recent: list[Access] = []
        self._older: deque[Access] = deque()
        self._older_bytes = 0
        #: The bytes that all its accesses cover, the older ones, and those already folded.
        self._all, self._older_extent, self._folded = Ranges(), Ranges(), Ranges()
        self._latest_folded = 0

    @property
    def used(self) -> bool:
        return bool(self._all.edges)

    def add(self, access: Access, fold: Fold | None) -> None:
        """If the log is full its oldest access is folded or, without `fold`, forgotten."""
        self._all.add(access)
        recent = self.recent
        if recent and access.repeats(recent[-1]):
            recent.pop()
        recent.append(access)
        if len(recent) <= _MOST_RECENT:
            return
        oldest = recent.pop(0)
        self._older.append(oldest)
        self._older_extent.add(oldest)
        self._older_bytes += oldest.weight()
        while self._older_bytes > _LOG_BYTES and len(self._older) > 1:
            oldest = self._older.popleft()
            self._older_bytes -= oldest.weight()
            if fold is not None:
                self._settle(oldest, fold)

    def expose(self, access: Access, fold: Fold, since: int = 0) -> bool:
        """Fold what `access` may conflict with. Returns whether the shadow must be checked.

        What happened up to the time `since` is known not to conflict.
        """
        if not self._all.meets(access):
            return False
        clash = any(
            other.time > since and _overlap(access, other) and not access.repeats(other)
            for other in self.recent
        )
        if clash or (self._older_extent.meets(access) and self._older[-1].time > since):
            while self._older:
                self._settle(self._older.popleft(), fold)
            self._older_bytes, self._older_extent = 0, Ranges()
        if clash:
            for other in self.recent:
                self._settle(other, fold)
            self.recent.clear()
        return self._latest_folded > since and self._folded.meets(access)

    def _settle(self, access: Access, fold: Fold) -> None:
        self._folded.add(access)
        self._latest_folded = access.time
        fold(access)


class Shadow:
    """For each cell, the stamps of its last "write", its last "read" and an "other read".

    A cell is as large as the narrowest access so far. A segment with too many gets cells only for
    the pages in use, and starts afresh when even those are too many.
    """

    def __init__(self, size: int, grain: int) -> None:
        self._size = size
        self._begin(grain)

    def _begin(self, grain: int) -> None:
        self._grain = grain
        self._stamps: dict[str, Array] = {}
        self._room = self._size // grain + 1
        self._pages: Array | None = None
        if self._room > _MOST_CELLS:
            self._pages = np.zeros(self._size // _PAGE + 1, np.int32)
            self._room = _MOST_CELLS
        self._pages_used = 1

    def __getitem__(self, kind: str) -> Array:
        """The system backs only those parts of the array with memory that are used."""
        if kind not in self._stamps:
            self._stamps[kind] = np.zeros(self._room, np.int64)
        return self._stamps[kind]

    def cells(self, access: Access) -> tuple[Array, int]:
        """The cells of an access, lane by lane, and how many each lane has."""
        if access.width < self._grain:
            self._refine(access.width)
        index = access.index
        cells = np.arange(index.start, index.stop) if isinstance(index, slice) else index
        each = access.width // self._grain
        if each > 1:
            cells = (cells[:, None] * each + np.arange(each)).ravel()
        return (cells if self._pages is None else self._translate(cells)), each

    def _refine(self, grain: int) -> None:
        finer = self._grain // grain
        if self._room * finer > _MOST_CELLS:
            self._begin(grain)
            return
        self._grain, self._room = grain, self._room * finer
        self._stamps = {kind: stamps.repeat(finer) for kind, stamps in self._stamps.items()}

    def _translate(self, cells: Array) -> Array:
        assert self._pages is not None
        per_page = _PAGE // self._grain
        page = cells >> per_page.bit_length() - 1
        fresh = np.unique(page[self._pages.take(page) == 0])
        if (self._pages_used + len(fresh)) * per_page > self._room:
            self._begin(self._grain)
            fresh = np.unique(page)
            self._room = max(self._room, (len(fresh) + 1) * per_page)
        self._pages[fresh] = np.arange(self._pages_used, self._pages_used + len(fresh))
        self._pages_used += len(fresh)
        start: Array = self._pages.take(page).astype(np.int64) * per_page
        start += cells & per_page - 1
        return start
