"""Gives other libraries their arrays back soon after the work on them is done."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable

from ...actors.waiting import may_wait, poll
from .tracker import EventMarker, StreamTracker

# Once this much has gathered, a new loan first waits for the batch before.
_MOST_BYTES = 128 << 20
_FEWEST_LOANS, _MOST_LOANS = 32, 512


class Loans:
    """Those that have ended go in two batches: one behind markers, and one that gathers meanwhile.

    So a wait for the first leaves the device the second's work to do.
    """

    def __init__(self, tracker: StreamTracker, release: Callable[[list[int]], None]) -> None:
        #: Where finalizers put their keys.
        self.ended: deque[int] = deque()
        #: By key: the address, and how many bytes it holds.
        self.sizes: dict[int, tuple[int, int]] = {}
        self._tracker = tracker
        self._release = release
        self._lock = threading.Lock()
        self._marked: list[int] = []
        self._markers: list[EventMarker] = []
        # The bytes at each address, among the first so many of `ended`.
        self._gathered: dict[int, int] = {}
        self._counted = self._bytes = 0

    @property
    def pending(self) -> bool:
        return bool(self.ended or self._marked)

    def return_if_idle(self) -> None:
        """Call it inside the context, after a wait that may have left the device idle."""
        # Taken first: one that ends after the query may still be in use.
        keys = self.take_all()
        try:
            if keys and not self._tracker.busy():
                self._release(keys)
        finally:
            self.ended.extend(keys)

    def make_room(self) -> None:
        """Call it inside the context, before each new loan."""
        if not self.pending or self._lock.locked():
            return
        with self._lock:
            too_many = self._too_many()
            # Markers cost more than a launch does, so small loans share them.
            if self._counted < _FEWEST_LOANS and self._bytes < _MOST_BYTES // _FEWEST_LOANS:
                return
            if self._marked:
                if too_many and may_wait():
                    poll(self._passed)
                elif not self._passed():
                    return
                self._release(self._marked)
            keys = self._take_ended()
            try:
                self._markers += map(self._tracker.mark, self._tracker.maybe_busy() if keys else ())
            except BaseException:
                self.ended.extend(keys)
                raise
            self._marked = keys

    def take_all(self) -> list[int]:
        """For a caller that is about to wait for the whole device."""
        if not (self.ended or self._marked) or self._lock.locked():
            return []
        with self._lock:
            keys, self._marked = self._marked + self._take_ended(), []
            while self._markers:
                self._markers.pop().abandon()
            return keys

    def _take_ended(self) -> list[int]:
        self._gathered, self._counted, self._bytes = {}, 0, 0
        return [self.ended.popleft() for _ in range(len(self.ended))]

    def _passed(self) -> bool:
        self._tracker.context.check()
        while self._markers and self._markers[-1].query():
            self._markers.pop().release()
        return not self._markers

    def _too_many(self) -> bool:
        # An array that is passed again and again holds its memory just once.
        while self._counted < len(self.ended):
            address, nbytes = self.sizes.get(self.ended[self._counted], (0, 0))
            self._bytes += nbytes - self._gathered.get(address, 0)
            self._gathered[address] = nbytes
            self._counted += 1
        return self._bytes >= _MOST_BYTES or self._counted >= _MOST_LOANS
