"""The WebGPU `Backend`: the scheduler of every backend, over one queue."""

from __future__ import annotations

import atexit
import contextlib
import os
import threading
import time
import weakref
from collections.abc import Sequence
from typing import Any, NoReturn

from ..actors.scheduler import Scheduler
from ..actors.waiting import Deadline, poll
from ..core.errors import GpuRuntimeError, NotSupported, Unrecoverable
from ..core.info import DeviceLoad
from ..core.memory import Block, Lifetime
from ..core.options import DeviceOptions
from ..core.protocols import Health, KernelOp, Reply
from . import operations
from .adapters import FORKED, adapter
from .gpu import Gpu, unsupported
from .queue import Queue

_EXIT_SECONDS = 1.0

_backends: weakref.WeakSet[WebGpu] = weakref.WeakSet()


class _Marker:
    def __init__(self, queue: Queue) -> None:
        self.timeline = queue
        self._point = queue.submitted

    def ready(self) -> bool:
        return self.timeline.reached(self._point)

    def block(self) -> None:
        # The library's own wait would hold up every submission meanwhile.
        poll(self.ready)

    def glance(self, seconds: float) -> bool:
        end = time.perf_counter() + seconds
        while not self.ready():
            if time.perf_counter() >= end:
                return False
        return True

    def release(self) -> None:
        """It holds nothing."""


class _Executor:
    """The queue runs work in order, so there are no hazards to track."""

    def __init__(self, gpu: Gpu, synchronous: bool) -> None:
        self._gpu = gpu
        self._synchronous = synchronous

    def open(self, kind: type) -> Gpu:
        return self._gpu

    def discard(self, state: Gpu) -> None:
        """An actor has nothing of its own."""

    def execute(self, state: Gpu, op: KernelOp) -> Any:
        try:
            result = operations.find(op)(state, *op.args)
        except NotSupported as refusal:
            refusal.args = (f"{op.name}: {refusal}",)
            raise
        if self._synchronous:
            state.queue.wait()
        return result

    def settle(self, op: KernelOp) -> None:
        self._gpu.queue.wait()

    def mark(self, state: Gpu, op: KernelOp) -> _Marker:
        return _Marker(state.queue)


class WebGpu:
    """Implements `Backend`."""

    name = "webgpu"
    generation = 0
    isolated = restarting = False

    def __init__(self, device_id: int, options: DeviceOptions) -> None:
        if options.nvtx:
            raise unsupported("nvtx=True")
        chosen = adapter(device_id)
        self.properties = chosen.properties
        self._life = Lifetime()
        self._closing = threading.Lock()
        self._closed = False
        self._gpu = Gpu(chosen, self._life, lambda error: self._end(error, "its device was lost"))
        self._scheduler = Scheduler(_Executor(self._gpu, options.synchronous), options)
        _backends.add(self)

    def check(self) -> None:
        self._scheduler.check()

    def allocate(self, nbytes: int) -> Block:
        self.check()
        return self._gpu.pool.allocate(nbytes)

    def pinned(self, nbytes: int) -> NoReturn:
        raise unsupported("page-locked memory")

    def trim(self) -> None:
        self.check()
        self._scheduler.flush()
        self._gpu.pool.trim()

    def run(self, op: KernelOp) -> Any:
        operations.find(op)
        return self._scheduler.run(op)

    def post(self, ops: Sequence[KernelOp], reply: Reply, wait: bool = True) -> bool:
        for op in ops:
            operations.find(op)
        return self._scheduler.post(ops, reply, wait)

    def synchronize(self, timeout: float | None = None) -> None:
        deadline = Deadline(timeout)
        self.check()
        self._scheduler.finish(deadline)
        self._gpu.queue.wait(deadline)

    def stats(self) -> DeviceLoad:
        self.check()
        pool, queue = self._gpu.pool, self._gpu.queue
        pool.collect()
        return DeviceLoad(
            free_bytes=0,
            total_bytes=0,
            active_streams=1,
            queue_depth=self._scheduler.depth,
            compute_cap_major=0,
            compute_cap_minor=0,
            busy_streams=int(not queue.reached(queue.submitted)),
            allocated_bytes=pool.held_bytes - pool.cached_bytes,
            cached_bytes=pool.cached_bytes,
            staging_bytes=self._gpu.staging[1],
            actor_restarts=sum(
                supervisor.restarts for supervisor in list(self._scheduler.supervisors.values())
            ),
            generation=self.generation,
        )

    def health(self) -> Health:
        if self._closed:
            return "closed"
        dead = any(supervisor.dead for supervisor in list(self._scheduler.supervisors.values()))
        return "failed" if dead or self._gpu.queue.error else "ready"

    def supports(self, name: str) -> bool:
        return name in operations.FEATURES

    def restart(self) -> NoReturn:
        raise unsupported("restart", "close the device and open another")

    def close(self, timeout: float | None = None) -> None:
        deadline = Deadline(timeout)
        if self._closed or not self._closing.acquire(blocking=False):
            return
        self._closed = True
        closed = Unrecoverable(f"device {self.properties.device_id} is closed")
        self._scheduler.refuse(closed)
        try:
            self._scheduler.finish(deadline)
            self._scheduler.wait_alone(deadline)
            self._gpu.queue.wait(deadline)
        finally:
            self._end(closed, "its device was closed")
        self._gpu.destroy()

    def _end(self, error: GpuRuntimeError, stale_because: str) -> None:
        self._gpu.queue.error = self._gpu.queue.error or error
        self._life.end(stale_because)
        self._scheduler.fail(error)


def _after_fork() -> None:
    # The parent's threads are gone and may have held any lock, so this only sets attributes.
    for backend in _backends:
        backend._closed = True
        backend._gpu.queue.error = backend._scheduler.refusal = Unrecoverable(FORKED)
        backend._gpu.queue.lock = threading.RLock()
        backend._scheduler.busy += 1
        backend._life.end(FORKED)
    _backends.clear()


def _at_exit() -> None:
    # A driver may crash if it is unloaded while at work, or while a thread of ours is inside it.
    deadline = Deadline(_EXIT_SECONDS)
    for backend in list(_backends):
        backend._closed = True
        exiting = Unrecoverable("the interpreter is exiting")
        backend._scheduler.fail(exiting)
        with backend._gpu.queue.lock, contextlib.suppress(GpuRuntimeError):
            try:
                backend._gpu.queue.wait(deadline)
            finally:
                backend._end(exiting, str(exiting))


atexit.register(_at_exit)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
