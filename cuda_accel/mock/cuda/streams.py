"""Streams and events."""

from __future__ import annotations

import time

from ..lib import Ptr, Status
from ..objects import Event, Stream, Work, merge
from .devices import DriverPart

_HIGHEST_PRIORITY = -5


class Streams(DriverPart):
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
        # Its queued work still runs, and still counts for cuCtxSynchronize.
        if not stream.queue:
            self.machine.engine.query(stream.clock)
            stream.context.streams.remove(stream)

    def cuStreamGetPriority(self, handle: int, out: Ptr) -> None:
        out[0] = self.machine.stream(handle).priority

    def cuStreamGetFlags(self, handle: int, out: Ptr) -> None:
        blocking = self.machine.stream(handle).blocking
        out[0] = 0 if blocking else self.constants["CU_STREAM_NON_BLOCKING"]

    def cuStreamIsCapturing(self, handle: int, out: Ptr) -> None:
        self.machine.stream(handle)
        out[0] = self.constants["CU_STREAM_CAPTURE_STATUS_NONE"]

    def cuLaunchHostFunc(self, handle: int, function: Ptr, data: Ptr) -> None:
        if not function:
            raise Status("CUDA_ERROR_INVALID_VALUE", "the function is NULL")
        stream = self.machine.stream(handle)
        self.machine.enqueue_work(stream, "a host function", lambda _: function(data), long=True)

    def cuStreamGetCtx(self, handle: int, out: Ptr) -> None:
        out[0] = self.machine.stream(handle).context.handle

    def cuStreamQuery(self, handle: int) -> None:
        engine = self.machine.engine
        if not engine.query(engine.position(self.machine.stream(handle))):
            raise Status("CUDA_ERROR_NOT_READY")

    def cuStreamSynchronize(self, handle: int) -> None:
        engine = self.machine.engine
        engine.wait(engine.position(self.machine.stream(handle)))

    def cuStreamWaitEvent(self, handle: int, event: int, flags: int) -> None:
        merge(self.machine.stream(handle).clock, self.machine.get(event, Event).clock or {})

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

        def stamp(work: Work) -> None:
            event.time = time.perf_counter()

        self.machine.enqueue_work(stream, "cuEventRecord", stamp)
        event.clock = dict(stream.clock)

    def cuEventRecordWithFlags(self, handle: int, stream: int, flags: int) -> None:
        self.modelled("CUevent_record_flags", flags, "CU_EVENT_RECORD_", {"DEFAULT": 0})
        self.cuEventRecord(handle, stream)

    def cuEventQuery(self, handle: int) -> None:
        if not self.machine.engine.query(self.machine.get(handle, Event).clock or {}):
            raise Status("CUDA_ERROR_NOT_READY")

    def cuEventSynchronize(self, handle: int) -> None:
        self.machine.engine.wait(self.machine.get(handle, Event).clock or {})

    def cuEventElapsedTime(self, out: Ptr, start: int, end: int) -> None:
        events = [self.machine.get(handle, Event) for handle in (start, end)]
        if not all(event.timed and event.clock is not None for event in events):
            raise Status("CUDA_ERROR_INVALID_HANDLE", "both events must be timed and recorded")
        self.cuEventQuery(start)
        self.cuEventQuery(end)
        out[0] = (events[1].time - events[0].time) * 1000

    cuEventElapsedTime_v2 = cuEventElapsedTime
