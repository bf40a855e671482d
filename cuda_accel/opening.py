"""Finding and opening devices."""

from __future__ import annotations

import operator

import numpy as np

from .actors import closing
from .actors.threads import log
from .core import imports
from .core.errors import GpuRuntimeError
from .core.findings import Findings
from .core.info import DeviceProperties
from .core.options import DeviceOptions, RestartPolicy
from .core.protocols import CompletionStrategy
from .device import Device
from .driver.session import Session
from .driver.session.properties import describe, device_count, start
from .mock.options import MockOptions
from .raw.discovery import DriverAbsent
from .raw.platform import (
    REAL,
    MockChoice,
    MockPlatform,
    choose_backend,
    platform_for,
    requested_backend,
    warn_of_fallback,
)

# A worker starts in about the time that the driver takes to report two or three faults.
_STANDBYS, _MOST_STANDBYS = 3, 64


def open_device(
    device_id: int = 0,
    *,
    backend: str | None = None,
    isolate: bool = False,
    standby: bool | int = True,
    dispatch: str = "auto",
    mock: MockChoice = False,
    completion: str | CompletionStrategy = "blocking",
    streams: str = "per_actor",
    mailbox_size: int = 1024,
    restarts: RestartPolicy = RestartPolicy(),  # noqa: B008 (it is immutable)
    synchronous: bool = False,
    nvtx: bool = False,
) -> Device:
    """Open a GPU, or the mock. The device is a context manager.

    Args:
        device_id: which GPU. The mock has eight.
        backend: "cuda", "mock" or "webgpu". None reads `CUDA_ACCEL_BACKEND`, and otherwise takes
            CUDA. Only where no driver is installed at all does it take the mock, with a warning.
        isolate: run the actors in a worker process, to outlive a kernel's crash.
        standby: with `isolate`, how many more workers to hold ready. True is three. Each costs a
            context's memory, and all but one give way if the device runs out.
        dispatch: "auto" runs a call on the calling thread if its actor is idle. "worker" sends
            every call through the actor's mailbox.
        mock: True, a `MockOptions` or "refuse" chooses the mock. The last only allocates and
            copies.
        completion: how futures learn that the device is done: "blocking", "polling" or a
            `CompletionStrategy`.
        streams: "per_actor", "pooled" (actors share four) or "single".
        mailbox_size: how many operations may wait for one actor before callers have to wait.
        restarts: how often an actor that dies is restarted.
        synchronous: wait for the device after each operation, so that a fault names its cause.
        nvtx: put an NVTX range around each operation, for Nsight.
    """
    options = DeviceOptions(
        dispatch, completion, streams, mailbox_size, restarts, synchronous, nvtx
    )
    # An isolated device's caller never loads the driver, so there the worker looks for it.
    chosen = choose(backend, mock, fall_back=not isolate)
    try:
        return open_chosen(device_id, chosen, mock, isolate, standby, options)
    except DriverAbsent:
        if requested_backend(backend):
            raise
    warn_of_fallback()
    return open_chosen(device_id, "mock", mock, isolate, standby, options)


def choose(backend: str | None, mock: MockChoice, fall_back: bool) -> str:
    if not isinstance(mock, bool | MockOptions) and mock != "refuse":
        raise ValueError(f"mock must be True, False, a MockOptions or 'refuse', not {mock!r}")
    if mock and backend not in (None, "mock"):
        raise ValueError(f"mock={mock!r} contradicts backend={backend!r}")
    return "mock" if mock else choose_backend(backend, fall_back=fall_back)


def open_chosen(
    device_id: int,
    backend: str,
    mock: MockChoice,
    isolate: bool,
    standby: bool | int,
    options: DeviceOptions,
    name: str | None = None,
    shared_mock: MockPlatform | None = None,
) -> Device:
    if isinstance(device_id, str):
        raise TypeError(
            f"device_id is a GPU's number, not {device_id!r}. To choose a backend, pass "
            "backend='cuda', 'mock' or 'webgpu'"
        )
    device_id = operator.index(device_id)
    standbys = _STANDBYS * bool(standby) if isinstance(standby, bool | np.bool_) else standby
    if not 0 <= operator.index(standbys) <= _MOST_STANDBYS:
        raise ValueError(f"standby is True, False or a count up to {_MOST_STANDBYS}, not {standby}")
    closing.close_abandoned()
    findings = Findings(isinstance(mock, MockOptions) and mock.on_finding == "collect")
    if backend == "webgpu":
        with imports.lock:
            from .webgpu.backend import WebGpu
            from .webgpu.gpu import unsupported

        if isolate:
            raise unsupported("isolate=True")
        device = Device(WebGpu(device_id, options), name)
    elif isolate:
        from .isolation.backend import IsolatedBackend

        isolated = IsolatedBackend(backend, device_id, mock, options, standbys, findings.add)
        device = Device(isolated, name)
        isolated.serve(device._port)
    else:
        platform = platform_for(backend, device_id, mock, findings.add, shared_mock)
        device = Device(Session(platform, device_id, options), name)
    device._findings = findings
    closing.look_after(device, device._port.current, device._port.failures)
    log.info("opened %r", device)
    return device


def devices() -> list[DeviceProperties]:
    """The GPUs that CUDA can use. Empty without a working driver."""
    try:
        cu = start(REAL)
        return [describe(cu, device_id) for device_id in range(device_count(cu))]
    except GpuRuntimeError:
        return []


def gpu_available() -> bool:
    """Whether there is a GPU that CUDA can use."""
    return bool(devices())


def webgpu_available() -> bool:
    """Whether `open_device(backend="webgpu")` would find an adapter, if only a software one."""
    with imports.lock:
        from .webgpu.adapters import adapter

    try:
        adapter(0)
    except GpuRuntimeError:
        return False
    return True
