"""A rank's calls that are on the stream, and not yet known to have finished."""

from __future__ import annotations

import bisect
import time
from dataclasses import dataclass

from ....driver.session.tracker import EventMarker, StreamTracker, TrackedStream


@dataclass(slots=True)
class Run:
    """One call, or a burst of them that shares a marker, which costs half as much as a call."""

    name: str
    since: float
    stream: TrackedStream
    #: The streams' time at its first call, and how many calls came before that.
    stamp: int
    number: int
    marker: EventMarker | None = None


class Backlog:
    """One thread at a time may `begin` and `seal`, and one may `retire`, inside the context."""

    def __init__(self, tracker: StreamTracker) -> None:
        self.runs: list[Run] = []
        #: The last run, for as long as it has no marker and so can take more calls.
        self.open: Run | None = None
        #: How many calls there have ever been.
        self.made = 0
        self.last_progress = time.monotonic()
        self._tracker = tracker

    def unfinished(self) -> int:
        return sum(self.made - oldest.number for oldest in self.runs[:1])

    def begin(self, name: str, stream: TrackedStream) -> None:
        """Call it before the run's first call."""
        self.seal()
        tracker = self._tracker
        with tracker.lock:
            # So that no earlier work has the run's stamp.
            stamp = tracker.now = tracker.now + 1
        self.open = Run(name, time.monotonic(), stream, stamp, self.made)
        self.runs.append(self.open)

    def seal(self) -> None:
        if run := self.open:
            run.marker = self._tracker.mark(run.stream)
            self.open = None

    def retire(self) -> None:
        """Forget the finished runs."""
        runs = self.runs
        if count := bisect.bisect(runs, False, key=lambda r: not (r.marker and r.marker.query())):
            for run in runs[:count]:
                assert run.marker
                run.marker.abandon()
            self.last_progress = time.monotonic()
            del runs[:count]
