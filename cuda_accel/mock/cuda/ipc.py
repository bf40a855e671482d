"""Memory and events between processes, real or mock. A handle names a temporary file."""

from __future__ import annotations

import contextlib
import mmap
import os
import re
import tempfile
import threading
import time
import weakref
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..lib import Ptr, Status
from ..memory import Region
from ..objects import Event, Stream, Work, merge
from .pools import Pools
from .streams import Streams

_INVALID = "CUDA_ERROR_INVALID_VALUE"
_PREFIX = "cuda_accel-ipc-"
_POLL_SECONDS = 0.002
#: The words of an event's file: how many records were queued, and how many have been passed.
_QUEUED, _PASSED = 0, 1


@dataclass(eq=False)
class _File:
    name: str
    data: NDArray[np.uint8]


def _remove(path: str, creator: int) -> None:
    if os.getpid() == creator:
        with contextlib.suppress(OSError):
            os.remove(path)


def _create(size: int) -> _File:
    """It can be opened for as long as the result lives."""
    number, path = tempfile.mkstemp(prefix=_PREFIX)
    with open(number, "r+b") as file:
        file.truncate(size)
        made = _File(os.path.basename(path), np.frombuffer(mmap.mmap(number, size), np.uint8))
    weakref.finalize(made, _remove, path, os.getpid())
    return made


class Ipc(Pools, Streams):
    @cached_property
    def _files(self) -> dict[Region | Event, _File]:
        """For what this process made."""
        return {}

    @cached_property
    def _opened(self) -> dict[Region, int]:
        return {}

    @cached_property
    def _counts(self) -> dict[Event, NDArray[np.int64]]:
        """For each interprocess event."""
        return {}

    def _open(self, handle: Any) -> NDArray[np.uint8]:
        name = self.ffi.string(handle.reserved).decode("ascii", "replace")
        if any(file.name == name for file in self._files.values()):
            raise Status("CUDA_ERROR_INVALID_CONTEXT", "this process made the handle")
        with contextlib.suppress(OSError):
            if re.fullmatch(rf"{_PREFIX}\w+", name):
                with open(os.path.join(tempfile.gettempdir(), name), "r+b") as file:
                    return np.frombuffer(mmap.mmap(file.fileno(), 0), np.uint8)
        raise Status(_INVALID, "the handle names nothing that is alive")

    def cuIpcGetMemHandle(self, out: Ptr, address: int) -> None:
        machine, region = self.machine, self._allocation(address, "device")
        if region.pool is not None:
            raise Status(_INVALID, "a pool's memory has no such handle")
        if region not in self._files:
            machine.synchronize(machine.context())
            self._files[region] = file = _create(region.size)
            file.data[:] = region.data
            region.data, region.tracked, region.written = file.data, False, None
        out.reserved = self._files[region].name.encode()

    def cuMemFree_v2(self, address: int) -> None:
        region = self.machine.space.find(address)
        super().cuMemFree_v2(address)
        if region:
            self._files.pop(region, None)

    def cuIpcOpenMemHandle_v2(self, out: Ptr, handle: Any, flags: int) -> None:
        self.machine.context()
        if flags != self.constants["CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS"]:
            raise Status(_INVALID, "the flags must be CU_IPC_MEM_LAZY_ENABLE_PEER_ACCESS")
        data, space = self._open(handle), self.machine.space
        region = Region(space.reserve(data.size), data.size, "device", data)
        space.add(region)
        self._opened[region] = out[0] = region.base

    def cuIpcCloseMemHandle(self, address: int) -> None:
        machine, region = self.machine, self.machine.space.find(address)
        if region is None or self._opened.get(region) != address:
            raise Status(_INVALID, f"{address:#x} is not from cuIpcOpenMemHandle")
        machine.synchronize(machine.context())
        del self._opened[region]
        machine.forget(region)
        machine.space.release(region)

    def cuEventCreate(self, out: Ptr, flags: int) -> None:
        interprocess = flags & self.constants["CU_EVENT_INTERPROCESS"]
        if interprocess and not flags & self.constants["CU_EVENT_DISABLE_TIMING"]:
            raise Status(_INVALID, "an interprocess event needs CU_EVENT_DISABLE_TIMING")
        super().cuEventCreate(out, flags)
        if interprocess:
            event = self.machine.get(out[0], Event)
            self._files[event] = file = _create(16)
            self._counts[event] = file.data.view(np.int64)

    def cuEventDestroy_v2(self, handle: int) -> None:
        event = self.machine.get(handle, Event)
        super().cuEventDestroy_v2(handle)
        self._files.pop(event, None)
        self._counts.pop(event, None)

    def cuIpcGetEventHandle(self, out: Ptr, handle: int) -> None:
        if (file := self._files.get(self.machine.get(handle, Event))) is None:
            raise Status("CUDA_ERROR_INVALID_HANDLE", "it was not made with CU_EVENT_INTERPROCESS")
        out.reserved = file.name.encode()

    def cuIpcOpenEventHandle(self, out: Ptr, handle: Any) -> None:
        event = Event(self.machine.context(), timed=False)
        self._counts[event] = self._open(handle)[:16].view(np.int64)
        out[0] = self.machine.add(event)

    def cuEventRecord(self, handle: int, stream_handle: int) -> None:
        if (counts := self._counts.get(self.machine.get(handle, Event))) is not None:
            stream = self.machine.stream(stream_handle)
            counts[_QUEUED] = number = counts[_QUEUED] + 1

            def passed(work: Work) -> None:
                counts[_PASSED] = max(counts[_PASSED], number)

            self.machine.enqueue_work(stream, "cuEventRecord", passed)
        super().cuEventRecord(handle, stream_handle)

    def cuEventQuery(self, handle: int) -> None:
        super().cuEventQuery(handle)
        counts = self._counts.get(self.machine.get(handle, Event))
        if counts is not None and counts[_PASSED] < counts[_QUEUED]:
            raise Status("CUDA_ERROR_NOT_READY")

    def cuEventSynchronize(self, handle: int) -> None:
        self._follow_others(handle)
        super().cuEventSynchronize(handle)

    def cuStreamWaitEvent(self, handle: int, event: int, flags: int) -> None:
        self._follow_others(event)
        super().cuStreamWaitEvent(handle, event, flags)

    def _follow_others(self, handle: int) -> None:
        """Put the event behind work that ends when its latest record, in any process, is passed."""
        event, engine = self.machine.get(handle, Event), self.machine.engine
        counts = self._counts.get(event)
        if counts is None or counts[_PASSED] >= (awaited := int(counts[_QUEUED])):
            return

        def ready() -> bool:
            return bool(counts[_PASSED] >= awaited)

        def watch() -> None:
            while not (ready() or engine.fault):
                time.sleep(_POLL_SECONDS)
            with self.machine.lock:
                engine.advance()

        stand_in = Stream(event.context, blocking=False)
        engine.enqueue(stand_in, "another process's work", lambda _: None, False, ready)
        event.clock = dict(event.clock or {})
        merge(event.clock, stand_in.clock)
        threading.Thread(target=watch, name="cuda_accel-mock-ipc", daemon=True).start()
