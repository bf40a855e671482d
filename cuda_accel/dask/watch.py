"""Keeps a worker in step with its device: when tasks end, when to spill, and when to give up."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from distributed.core import Status
from distributed.spill import SpillBuffer
from distributed.threadpoolexecutor import ThreadPoolExecutor
from tornado.ioloop import PeriodicCallback

from ..actors.threads import log
from ..core.buffer import GpuBuffer
from ..core.errors import GpuRuntimeError
from ..device import Device

# Of the memory that a worker could get. The rest is for the running tasks.
_SHARE_FOR_CHUNKS = 0.6
_EVERY_MS = 100


class Watch:
    """All but `run` is called on the worker's event loop."""

    def __init__(self, worker: Any, device: Device, limit: int | None) -> None:
        self._worker, self._device, self._generation = worker, device, device.generation
        self._limit = limit
        self._hosts_limit = worker.data.n if isinstance(worker.data, SpillBuffer) else None
        self._running, self._closing = 0, False
        self._replaced = worker.executors["default"], worker.handlers["get_data"]
        worker.executors["default"] = _WatchedThreadPoolExecutor(self, worker.state.nthreads)
        worker.handlers["get_data"] = self._get_data
        worker.close = self._close_worker
        self._timer = PeriodicCallback(self._look, _EVERY_MS)
        self._timer.start()
        self._look()

    def stop(self) -> None:
        worker = self._worker
        self._timer.stop()
        if worker.status != Status.closing:
            del worker.close
            worker.executors["default"].shutdown(wait=False)
            worker.executors["default"], worker.handlers["get_data"] = self._replaced
            if self._hosts_limit is not None:
                worker.data.n = self._hosts_limit

    def admits(self) -> bool:
        """Whether the task that the caller is about to start may run."""
        if self._is_dead():
            return False
        # Users may submit to the executor too, from anywhere.
        with contextlib.suppress(RuntimeError):
            if execution := asyncio.current_task():
                # This comes after the worker's own callback, which tells the scheduler.
                execution.add_done_callback(self._ended)
                self._running += 1
        return True

    def run(self, task: Callable[[], Any]) -> Any:
        """`task` gives the worker's account of a task, with its result or its exception."""
        outcome = task()
        account = outcome if isinstance(outcome, dict) else {}
        if isinstance(account.get("result"), GpuBuffer):
            account["result"] = _without_surplus(account["result"])
        try:
            self._device.synchronize()
        except GpuRuntimeError:
            if "exception" not in account:
                raise
        return outcome

    def _is_dead(self) -> bool:
        """An isolated device restarts by itself, but without its buffers."""
        return self._device.health() != "ready" or self._device.generation != self._generation

    def _ended(self, _: object) -> None:
        self._running -= 1
        if self._is_dead():
            self._close()

    async def _get_data(self, comm: Any, **request: Any) -> Any:
        # A failure to pickle would count against the chunk, which can be computed again.
        return {"status": "busy"} if self._is_dead() else await self._replaced[1](comm, **request)

    def _look(self) -> None:
        if self._is_dead():
            # A running task first reports the fault, or else it would be tried again for ever.
            if not self._running:
                self._close()
        elif self._hosts_limit is not None:
            with contextlib.suppress(GpuRuntimeError):
                self._worker.data.n = min(self._hosts_limit, self._limit or self._room())

    def _room(self) -> int:
        load = self._device.stats()
        return int(_SHARE_FOR_CHUNKS * (load.free_bytes + load.allocated_bytes))

    def _close(self) -> None:
        if not self._closing:
            self._closing, worker = True, self._worker
            log.error("%r has lost its buffers, so worker %s closes", self._device, worker.name)
            worker.loop.add_callback(worker.close, reason="gpu-failed")

    async def _close_worker(self, *args: Any, **options: Any) -> Any:
        """The worker also closes itself if a new task cannot be unpickled for its dead device.

        It would then tell its nanny to start no other.
        """
        if self._is_dead() and not args:
            options |= {"nanny": False, "executor_wait": False}
        return await type(self._worker).close(self._worker, *args, **options)


def _without_surplus(chunk: GpuBuffer) -> GpuBuffer:
    """A small view of a large buffer would hold all of that, and spilling it would free nothing."""
    held = chunk._allocation.peek().nbytes
    return chunk.copy("K") if held and 2 * chunk.nbytes <= held else chunk


# The worker looks for the end of this name, to tell threads from processes.
class _WatchedThreadPoolExecutor(ThreadPoolExecutor):  # type: ignore[misc]
    def __init__(self, watch: Watch, threads: int) -> None:
        super().__init__(threads, thread_name_prefix="Dask-Default-Threads")
        self._watch = watch

    def submit(self, fn: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
        if not self._watch.admits():
            # It is not to blame. Once this worker has gone, the scheduler gives it to another.
            return Future()
        return super().submit(self._watch.run, lambda: fn(*args, **kwargs))
