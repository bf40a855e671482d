"""Streams, and markers in them."""

from __future__ import annotations

import threading
import time
from functools import cached_property

from ...actors.waiting import NEVER, Deadline, poll
from ...core.errors import uncapturable
from ...raw.status import NOT_READY
from .context import Context

#: CUDA's legacy default stream, as the driver, DLPack and the array interface all name it.
LEGACY_STREAM = 1
#: The handle that means, to each thread, a default stream of its own.
PER_THREAD_STREAM = 2


class TrackedStream:
    """A stream, and what is known of its progress. Times are values of `StreamTracker.now`."""

    __slots__ = (
        "done", "event", "handle", "hosts", "idle", "recent", "recorded", "seen", "shared", "waits",
    )  # fmt: skip

    def __init__(self, handle: int, event: int, shared: bool) -> None:
        self.handle = handle
        #: Whether users have the handle, and so may put work on it that is noted nowhere.
        self.shared = shared
        #: Its device's streams, if other actors' calls that depend on its work may join it.
        self.hosts: StreamTracker | None = None
        #: Whether it never has work that takes time.
        self.idle = False
        #: For other streams to wait on, and when it was last recorded. A capture's stream has none.
        self.event = event
        self.recorded = 0
        #: All work from before this time is finished.
        self.done = 0
        #: For other streams, the time before which their work is ordered ahead of this stream's.
        self.seen: dict[TrackedStream, int] = {}
        #: Whether it has been told to wait for another stream, since that was last cleared.
        self.waits = False
        #: When each operation that may be unfinished was last queued, by name.
        self.recent: dict[str, int] = {}


class EventMarker:
    """Behind all the work that a stream had when it was made."""

    __slots__ = ("_event", "_home", "_time", "_tracker", "timeline")

    def __init__(
        self, tracker: StreamTracker, stream: TrackedStream, event: int, home: list[int], at: int
    ) -> None:
        self.timeline = stream
        self._home = home
        self._tracker = tracker
        self._event = event
        self._time = at

    def ready(self) -> bool:
        return self._tracker.context.call(self.query)

    def query(self) -> bool:
        """As `ready`, for a caller that is already inside the context."""
        status = self._tracker.query_event(self._event)
        if status and status != NOT_READY:
            raise self._tracker.context.cu.error("cuEventQuery", status)
        return not status

    def glance(self, seconds: float) -> bool:
        """Whether the device passes it within this time."""
        return self._tracker.context.call(self._spin, time.perf_counter() + seconds)

    def _spin(self, until: float) -> bool:
        while not self.query():
            if time.perf_counter() > until:
                return False
        return True

    def block(self) -> None:
        context = self._tracker.context
        context.call(context.cu.cuEventSynchronize, self._event)

    def release(self) -> None:
        """Give it back, now that the device has passed it."""
        stream = self.timeline
        if stream.done < self._time:
            stream.done = self._time
        recent = stream.recent
        for name in list(recent):
            # No call between the test and the removal, so no other thread can come between.
            if name in recent and recent[name] < stream.done:
                del recent[name]
        self.abandon()

    def abandon(self) -> None:
        self._home.append(self._event)

    def wait(self, deadline: Deadline = NEVER) -> None:
        """Wait in a way that Ctrl-C can end, and give it back."""
        try:
            poll(self.ready, deadline)
            if self._tracker.prints:
                # The driver shows what kernels have printed in a wait, and not in a query.
                self.block()
        except BaseException:
            self.abandon()
            raise
        self.release()


class StreamTracker:
    """All of a device's streams and their events. Call it inside the context, except to wait."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.all: dict[int, TrackedStream] = {}
        #: Advances just before each event is recorded. Work is stamped with it just after being
        #: queued, so an event covers exactly the work with a smaller stamp.
        self.now = 1
        self.lock = threading.RLock()
        # Unused events: plain ones, and those that a thread can sleep on, which cost an interrupt.
        self._spare: tuple[list[int], list[int]] = [], []
        #: The stream that every new one starts behind.
        self.fence: TrackedStream | None = None
        #: Whether a module that may call `printf` has been loaded.
        self.prints = False
        self._events: list[int] = []
        self._record = context.checked("cuEventRecord")
        self._wait = context.checked("cuStreamWaitEvent")
        self._is_capturing = context.checked("cuStreamIsCapturing")
        self.query_event = context.cu.unchecked("cuEventQuery")

    @cached_property
    def default(self) -> TrackedStream:
        """CUDA's legacy default stream, where other libraries work."""
        return TrackedStream(LEGACY_STREAM, self._event(), False)

    def adopt_default(self) -> TrackedStream:
        """Make the default stream one of `all`, so that work of ours may go on it."""
        if LEGACY_STREAM not in self.all:
            self.all[LEGACY_STREAM] = self.default
            if self.fence:
                self.follow(self.default, self.fence, 0)
        return self.default

    def create(self, shared: bool = False) -> TrackedStream:
        cu, event = self.context.cu, self._event()
        handle = self.context.create("cuStreamCreate", cu.CU_STREAM_NON_BLOCKING)
        stream = self.all[handle] = TrackedStream(handle, event, shared)
        if self.fence:
            self.follow(stream, self.fence, 0)
        return stream

    def _event(self, for_sleeping: bool = False) -> int:
        try:
            return self._spare[for_sleeping].pop()
        except IndexError:
            cu = self.context.cu
            flags = cu.CU_EVENT_DISABLE_TIMING | cu.CU_EVENT_BLOCKING_SYNC * for_sleeping
            self._events.append(event := self.context.create("cuEventCreate", flags))
            return event

    def mark(self, stream: TrackedStream, for_sleeping: bool = False) -> EventMarker:
        if not stream.event:
            raise uncapturable("a call that waits for the device", "move it out of the block")
        event = self._event(for_sleeping)
        with self.lock:
            at = self.now = self.now + 1
        self._record(event, stream.handle)
        return EventMarker(self, stream, event, self._spare[for_sleeping], at)

    def follow(self, stream: TrackedStream, other: TrackedStream, stamp: int) -> None:
        """Order `stream`'s next work after `other`'s work with `stamp`, unless it already is."""
        if other is stream or stamp < other.done or stamp < stream.seen.get(other, 0):
            return
        with self.lock:
            if other.recorded <= stamp:
                self.now += 1
                self._record(other.event, other.handle)
                other.recorded = self.now
            self._wait(stream.handle, other.event, 0)
            stream.seen[other] = other.recorded
            stream.waits = True

    def bridge(self, stream: int, after: int) -> None:
        """Order one stream after another, where either may be another library's."""
        event = self._event()
        try:
            self._record(event, after)
            self._wait(stream, event, 0)
        finally:
            self._spare[False].append(event)

    def is_captured(self, stream: int) -> bool:
        ffi = self.context.cu.ffi
        status = ffi.new("int*")
        self._is_capturing(stream, int(ffi.cast("uintptr_t", status)))
        return bool(status[0])

    def refuse_captured(self, stream: int) -> None:
        """A bridge would draw a stream into another library's capture, or break that."""
        if self.is_captured(stream):
            raise uncapturable(
                "this call", "another library is capturing its stream. Make it outside that capture"
            )

    def maybe_busy(self) -> list[TrackedStream]:
        return [stream for stream in list(self.all.values()) if stream.recent or stream.shared]

    def busy(self) -> int:
        """How many streams have unfinished work."""
        cu = self.context.cu
        statuses = [cu.unchecked("cuStreamQuery")(stream.handle) for stream in self.maybe_busy()]
        if failed := [status for status in statuses if status not in (0, NOT_READY)]:
            raise cu.error("cuStreamQuery", failed[0])
        return statuses.count(NOT_READY)

    def wait_idle(self, deadline: Deadline = NEVER) -> None:
        """Wait for all the work queued so far."""
        markers = [self.context.call(self.mark, stream) for stream in self.maybe_busy()]
        try:
            while markers:
                markers.pop().wait(deadline)
        finally:
            for marker in markers:
                marker.abandon()

    def in_flight(self) -> list[str]:
        """The operations not known to have finished, oldest first."""
        noted = [item for stream in list(self.all.values()) for item in list(stream.recent.items())]
        return list(dict.fromkeys(name for name, _ in sorted(noted, key=lambda item: item[1])))

    def close(self) -> None:
        for handle in self.all.keys() - {LEGACY_STREAM}:
            self.context.cu.cuStreamDestroy_v2(handle)
        for event in self._events:
            self.context.cu.cuEventDestroy_v2(event)
