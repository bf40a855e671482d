"""`GpuWorker`: a GPU for each worker of a `distributed` cluster."""

from __future__ import annotations

import itertools
import os
import socket
from collections.abc import Iterable
from typing import Any, NamedTuple

import locket
from dask.utils import parse_bytes
from distributed import WorkerPlugin
from distributed.spill import SpillBuffer

from .. import default, opening
from ..device import Device
from .chunks import rechunk_by_tasks
from .watch import Watch


class _Opened(NamedTuple):
    device: Device
    settings: object
    #: A lock on a file, which tells the host's other workers. It ends with the process.
    claim: Any


_opened: _Opened | None = None


class GpuWorker(WorkerPlugin):  # type: ignore[misc]
    """Pass it to `client.register_plugin`, before any work.

    Each worker opens the GPU that the fewest workers of its host have, of `devices` or else of all,
    as its default device. `options` go to `open_device`. A task ends when its work on the device
    does. If the device fails, so does the task, and the worker closes for its nanny to replace.

    Chunks beyond `memory_limit`, in bytes or such as "20 GiB", are spilled to disk. By default
    that is 60% of what other processes leave of the GPU.

    The worker's own limit also holds, and both count all chunks. A result that is a view of at most
    half a buffer is copied. With several threads, any running task may get a crash's error.
    """

    name = "cuda_accel"

    def __init__(
        self,
        devices: Iterable[int] | None = None,
        *,
        memory_limit: int | str | None = None,
        **options: Any,
    ) -> None:
        self._devices = None if devices is None else tuple(devices)
        if self._devices == ():
            raise ValueError("devices is empty: list the GPUs' ids, or pass None for all")
        if "device_id" in options:
            raise TypeError("each worker chooses its own device_id: pass devices=[...]")
        self._limit = None if memory_limit is None else parse_bytes(memory_limit)
        if self._limit is not None and self._limit < 2:
            raise ValueError(f"memory_limit is a number of bytes, not {memory_limit!r}")
        rechunk_by_tasks()
        self._options = options
        self._watch: Watch | None = None

    def setup(self, worker: Any) -> None:
        """Dask calls this on each worker."""
        if self._limit is not None and not isinstance(worker.data, SpillBuffer):
            raise ValueError(
                "this worker does not spill, so it cannot keep to memory_limit: give the worker "
                "a memory_limit of its own"
            )
        self._watch = Watch(worker, self._device_for(worker), self._limit)

    def teardown(self, worker: Any) -> None:
        """The device stays, since chunks may be on it."""
        if self._watch:
            self._watch.stop()
            self._watch = None

    def _device_for(self, worker: Any) -> Device:
        global _opened
        former, settings = default._default, (self._devices, self._options)
        if former is not None and former.health() == "ready":
            if _opened and (_opened.device, _opened.settings) == (former, settings):
                return former
            if former.stats().allocated_bytes:
                if settings == (None, {}):
                    return former
                raise ValueError(
                    f"this worker has buffers on {former!r} already: register GpuWorker before "
                    "any work, or call client.restart() first"
                )
        if _opened:
            _opened.claim.release()
            _opened = None
        on_mock = self._options.get("mock") or self._options.get("backend") not in (None, "cuda")
        ids = self._devices or range(1 if on_mock else len(opening.devices()) or 1)
        device_id, claim = _claimed(os.path.dirname(worker.local_directory), ids)
        try:
            device = opening.open_device(device_id, **self._options)
        except BaseException:
            claim.release()
            raise
        _opened = _Opened(device, settings, claim)
        default.set_default_device(device)
        return device


def _claimed(folder: str, ids: Iterable[int]) -> tuple[int, Any]:
    """Every GPU gets one worker before any gets a second."""
    for turn in itertools.count():
        for device_id in ids:
            name = f"cuda_accel-{socket.gethostname()}-{device_id}-{turn}.claim"
            claim = locket.lock_file(os.path.join(folder, name), timeout=0)
            try:
                claim.acquire()
            except locket.LockError:
                continue
            return device_id, claim
    raise AssertionError
