"""Processes that compile variants side by side. One that crashes or stalls costs that variant."""

from __future__ import annotations

import contextlib
import functools
import os
import pickle
import queue
import signal
import subprocess
import threading
from concurrent.futures import Future, InvalidStateError
from typing import Any, NamedTuple

from ..actors.waiting import Deadline
from ..compiler import Source, compile_source
from ..compiler.compiled import Compiled
from ..compiler.effects import only_stored_through
from ..core.errors import AskTimeout, CompileError
from ..isolation.channel import Channel, Disconnected
from ..isolation.settings import Spawner, join_parent
from ..raw.platform import REAL, MockPlatform, Platform

_Worker = tuple[Channel, subprocess.Popen[bytes]]


class Request(NamedTuple):
    source: Source
    name: str
    #: For `compile_source`.
    settings: dict[str, Any]
    backend: str


class Built(NamedTuple):
    compiled: Compiled
    #: The positions of the parameters through which the kernel reads nothing.
    unread: set[int]


class Compilers:
    """A process starts when there is work for it, and has a thread here to itself."""

    def __init__(self, most: int, timeout: float) -> None:
        self._spawner = Spawner("tuning.compilers")
        self._most, self._timeout = most, timeout
        self._jobs = queue.SimpleQueue[tuple[Request, Future[Built]] | None]()
        self._threads: list[threading.Thread] = []
        self._unfinished: dict[Future[Built], _Worker | None] = {}

    def submit(self, request: Request) -> Future[Built]:
        """It fails with `AskTimeout` at the deadline, and with `CompileError` after a crash."""
        self._unfinished[future := Future[Built]()] = None
        self._jobs.put((request, future))
        if len(self._threads) < self._most:
            thread = threading.Thread(None, self._tend, "cuda_accel-compiler", daemon=True)
            thread.start()
            self._threads.append(thread)
        return future

    def cancel(self) -> None:
        """Drop the requests so far, and stop the processes that are busy with them."""
        for future in list(self._unfinished):
            if not future.cancel() and (busy := self._unfinished.get(future)):
                busy[0].hang_up()

    def close(self) -> None:
        self.cancel()
        for _ in range(self._most):
            self._jobs.put(None)
        for thread in self._threads:
            thread.join()

    def _tend(self) -> None:
        with contextlib.ExitStack() as life:
            worker: _Worker | None = None
            while job := self._jobs.get():
                request, future = job
                try:
                    # An idle one has something to say only if it has gone.
                    if worker and worker[0].readable(0):
                        life.close()
                        worker = None
                    if not future.cancelled():
                        worker = self._unfinished[future] = worker or self._start(life)
                    if worker and future.set_running_or_notify_cancel():
                        built, error = self._ask(*worker, request)
                        future.set_exception(error) if error else future.set_result(built)
                except Exception as failure:
                    life.close()
                    worker = None
                    with contextlib.suppress(InvalidStateError):
                        future.set_exception(failure)
                del self._unfinished[future]

    def _start(self, life: contextlib.ExitStack) -> _Worker:
        channel, theirs = Channel.pair()
        life.callback(channel.close)
        with contextlib.closing(theirs):
            process = self._spawner.spawn(theirs)
        life.callback(process.wait)
        # nvcc's own processes are in its group.
        life.callback(_kill_group, process)
        return channel, process

    def _ask(self, channel: Channel, process: subprocess.Popen[bytes], request: Request) -> Any:
        try:
            channel.send(pickle.dumps(request))
            channel.wait(Deadline(self._timeout))
            return pickle.loads(channel.receive()[0])
        except AskTimeout:
            raise AskTimeout(f"it was still compiling after {self._timeout:g} s") from None
        except Disconnected:
            _kill_group(process)
            raise CompileError(f"the compiler crashed, with status {process.wait()}") from None


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)


@functools.cache
def _platform(backend: str) -> Platform:
    return MockPlatform() if backend == "mock" else REAL


def _build(request: Request) -> Built:
    source, name, settings, backend = request
    nvrtc = None if settings["compiler"] == "nvcc" else _platform(backend).load("nvrtc")
    compiled = compile_source(source, names=name if "<" in name else (), nvrtc=nvrtc, **settings)
    return Built(compiled, only_stored_through(compiled.ptx, compiled.symbols.get(name, name)))


def main(parent: int) -> None:
    """A compiling process."""
    channel = join_parent()
    # The process that times the variants comes first.
    os.nice(10)
    with contextlib.suppress(Disconnected):
        while os.getppid() == parent:
            request = pickle.loads(channel.receive()[0])
            try:
                outcome = pickle.dumps((_build(request), None))
            except Exception as error:
                outcome = pickle.dumps((None, error))
            channel.send(outcome)
    os._exit(0)
