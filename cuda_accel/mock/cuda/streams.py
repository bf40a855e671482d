"""Streams and events."""

from __future__ import annotations

import time

from ..capture import Capture, Node
from ..lib import Ptr, Status
from ..objects import Clock, Event, Stream, Work, merge
from .graphs import Graphs

_HIGHEST_PRIORITY = -5


class Streams(Graphs):
    def cuCtxGetStreamPriorityRange(self, least: Ptr, greatest: Ptr) -> None:
        self.machine.context()
        least[0], greatest[0] = 0, _HIGHEST_PRIORITY

    def cuStreamCreate(self, out: Ptr, flags: int) -> None:
        self.cuStreamCreateWithPriority(out, flags, 0)

    def cuStreamCreateWithPriority(self, out: Ptr, flags: int, priority: int) -> None:
        if flags not in (0, self.constants["CU_STREAM_NON_BLOCKING"]):
            raise Status("CUDA_ERROR_INVALID_VALUE", f"unknown flags {flags:#x}")
        context = self.machine.context()
        stream = Stream(context, not flags, priority=min(max(priority, _HIGHEST_PRIORITY), 0))
        context.streams.append(stream)
        out[0] = stream.handle = self.machine.add(stream)

    def cuStreamDestroy_v2(self, handle: int) -> None:
        stream = self.machine.get(handle, Stream)
        del self.machine.objects[handle]
        if stream.capture and stream.capture.origin is stream:
            self.abandon(stream.capture)
        # Its queued work still runs, and still counts for cuCtxSynchronize.
        if not stream.queue:
            self.machine.engine.query(stream.clock)
            stream.context.streams.remove(stream)

    def cuStreamGetPriority(self, handle: int, out: Ptr) -> None:
        out[0] = self.machine.stream(handle).priority

    def cuStreamGetFlags(self, handle: int, out: Ptr) -> None:
        blocking = self.machine.stream(handle).blocking
        out[0] = 0 if blocking else self.constants["CU_STREAM_NON_BLOCKING"]

    def cuLaunchHostFunc(self, handle: int, function: Ptr, data: Ptr) -> None:
        if not function:
            raise Status("CUDA_ERROR_INVALID_VALUE", "the function is NULL")
        stream = self.machine.stream(handle)
        self.machine.enqueue_work(stream, "a host function", lambda _: function(data), long=True)
        self.describe(stream, "HOST", lambda: {"host": {"fn": function, "userData": data}})

    def cuStreamAddCallback(self, handle: int, function: Ptr, data: Ptr, flags: int) -> None:
        if flags or not function:
            raise Status("CUDA_ERROR_INVALID_VALUE", "it needs a function, and flags of 0")
        self.machine.stream(handle).uncapturable("cuStreamAddCallback")
        self.cuLaunchHostFunc(handle, lambda given: function(handle, 0, given), data)

    def cuStreamGetDevice(self, handle: int, out: Ptr) -> None:
        out[0] = self.machine.stream(handle).context.gpu.ordinal

    def cuStreamGetCtx_v2(self, handle: int, out: Ptr, green: Ptr) -> None:
        self.cuStreamGetCtx(handle, out)
        if green:
            green[0] = 0

    def cuStreamGetCtx(self, handle: int, out: Ptr) -> None:
        out[0] = self.machine.stream(handle).context.handle

    def cuStreamQuery(self, handle: int) -> None:
        if not self.machine.engine.query(self._position(handle)):
            raise Status("CUDA_ERROR_NOT_READY")

    def cuStreamSynchronize(self, handle: int) -> None:
        self.machine.engine.wait(self._position(handle))

    def _position(self, handle: int) -> Clock:
        stream = self.machine.stream(handle)
        stream.uncapturable("a query or a wait")
        return self.machine.engine.position(stream)

    def cuStreamWaitEvent(self, handle: int, event_handle: int, flags: int) -> None:
        stream, event = self.machine.stream(handle), self.machine.get(event_handle, Event)
        self.check_enum("CUevent_wait_flags", flags)
        if flags:
            self._event_node(handle, "WAIT_EVENT", "eventWait", event_handle)
        elif event.captured:
            self._join(stream, *event.captured)
        elif stream.capture and event.clock is not None:
            why = "a capturing stream cannot wait for work outside the capture"
            stream.capture.forbid(why, "CUDA_ERROR_STREAM_CAPTURE_ISOLATION")
        else:
            merge(stream.clock, event.clock or {})

    def _join(self, stream: Stream, capture: Capture, nodes: tuple[Node, ...]) -> None:
        if capture not in self.machine.captures:
            raise Status("CUDA_ERROR_INVALID_VALUE", "the event's capture has ended")
        if stream.capture not in (None, capture):
            capture.forbid("two captures would merge", "CUDA_ERROR_STREAM_CAPTURE_MERGE")
        if stream is stream.context.defaults.get(None):
            capture.forbid("the legacy stream cannot join", "CUDA_ERROR_STREAM_CAPTURE_IMPLICIT")
        stream.capture = capture
        capture.follow(stream, nodes)

    def cuEventCreate(self, out: Ptr, flags: int) -> None:
        timed = not flags & self.constants["CU_EVENT_DISABLE_TIMING"]
        out[0] = self.machine.add(Event(self.machine.context(), timed))

    def cuEventDestroy_v2(self, handle: int) -> None:
        self.machine.get(handle, Event)
        del self.machine.objects[handle]

    def cuEventRecord(self, handle: int, stream_handle: int) -> None:
        event, stream = self.machine.get(handle, Event), self.machine.stream(stream_handle)
        if event.context is not stream.context:
            raise Status("CUDA_ERROR_INVALID_HANDLE", "the event and stream differ in context")

        if capture := stream.capture:
            capture.check()
            event.captured = capture, capture.ends[stream]
            return

        def stamp(work: Work) -> None:
            event.time = time.perf_counter()

        self.machine.enqueue_work(stream, "cuEventRecord", stamp)
        event.clock, event.captured = dict(stream.clock), None

    def cuEventRecordWithFlags(self, handle: int, stream: int, flags: int) -> None:
        self.check_enum("CUevent_record_flags", flags)
        if flags:
            self._event_node(stream, "EVENT_RECORD", "eventRecord", handle)
        else:
            self.cuEventRecord(handle, stream)

    def _event_node(self, handle: int, kind: str, member: str, event: int) -> None:
        self.machine.get(event, Event)
        if not (stream := self.machine.stream(handle)).capture:
            raise Status("CUDA_ERROR_ILLEGAL_STATE", "only a capture has external events")
        stream.capture.add(stream)
        self.describe(stream, kind, lambda: {member: {"event": event}})

    def cuEventQuery(self, handle: int) -> None:
        if not self.machine.engine.query(self._clock(handle)):
            raise Status("CUDA_ERROR_NOT_READY")

    def cuEventSynchronize(self, handle: int) -> None:
        self.machine.engine.wait(self._clock(handle))

    def _clock(self, handle: int) -> Clock:
        event = self.machine.get(handle, Event)
        if event.captured:
            event.captured[0].forbid("the event is a capture's", "CUDA_ERROR_CAPTURED_EVENT")
        return event.clock or {}

    def cuEventElapsedTime(self, out: Ptr, start: int, end: int) -> None:
        events = [self.machine.get(handle, Event) for handle in (start, end)]
        if not all(event.timed and event.clock is not None for event in events):
            raise Status("CUDA_ERROR_INVALID_HANDLE", "both events must be timed and recorded")
        self.cuEventQuery(start)
        self.cuEventQuery(end)
        out[0] = (events[1].time - events[0].time) * 1000

    cuEventElapsedTime_v2 = cuEventElapsedTime
