"""Finding and opening devices."""

from __future__ import annotations

import contextlib
import operator
import threading
import weakref
from collections import deque
from typing import Any, Literal, Self

from .core.errors import GpuRuntimeError, Unrecoverable
from .core.info import DeviceProperties
from .core.options import DeviceOptions, RestartPolicy
from .core.protocols import Backend, CompletionStrategy
from .device import Device
from .driver.properties import describe, device_count, start
from .driver.session import Session
from .mock.options import MockOptions
from .raw.platform import REAL, MockPlatform, choose_backend

MockChoice = bool | MockOptions | Literal["refuse"]

# The backends of devices that were dropped without being closed.
_abandoned: deque[list[Backend]] = deque()


def open_device(
    device_id: int = 0,
    *,
    backend: str | None = None,
    isolate: bool = False,
    dispatch: str = "auto",
    mock: MockChoice = False,
    completion: str | CompletionStrategy = "blocking",
    streams: str = "per_actor",
    mailbox_size: int = 1024,
    restarts: RestartPolicy = RestartPolicy(),  # noqa: B008 (it is immutable)
    synchronous: bool = False,
) -> Device:
    """Open a GPU, or the mock. The device is a context manager.

    Args:
        backend: "cuda" or "mock". None reads `CUDA_ACCEL_BACKEND`, and otherwise takes CUDA. Only
            where no driver is installed at all does it take the mock, with a warning.
        isolate: run the actors in a worker process, to outlive a kernel's crash.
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
    """
    options = DeviceOptions(dispatch, completion, streams, mailbox_size, restarts, synchronous)
    return _open(device_id, _choose(backend, mock, fall_back=True), mock, isolate, options)


def _choose(backend: str | None, mock: MockChoice, fall_back: bool) -> str:
    if not isinstance(mock, bool | MockOptions) and mock != "refuse":
        raise ValueError(f"mock must be True, False, a MockOptions or 'refuse', not {mock!r}")
    if mock and backend not in (None, "mock"):
        raise ValueError(f"mock={mock!r} contradicts backend={backend!r}")
    return "mock" if mock else choose_backend(backend, fall_back=fall_back, stacklevel=4)


def _open(
    device_id: int,
    backend: str,
    mock: MockChoice,
    isolate: bool,
    options: DeviceOptions,
    name: str | None = None,
    shared_mock: MockPlatform | None = None,
) -> Device:
    device_id = operator.index(device_id)
    _close_abandoned()
    if isolate:
        raise NotImplementedError
    platform = REAL
    if backend == "mock":
        platform = (shared_mock or MockPlatform()).latest()
        settings = mock if isinstance(mock, MockOptions) else MockOptions()
        platform.machine.configure(device_id, settings, refuse=mock == "refuse")
    device = Device(Session(platform, device_id, options), name)
    weakref.finalize(device, _abandoned.append, device._port.current).atexit = False
    return device


def _close_abandoned() -> None:
    # A finalizer may run anywhere, so it cannot do this itself.
    with contextlib.suppress(IndexError):
        while True:
            with contextlib.suppress(GpuRuntimeError):
                _abandoned.popleft()[0].close()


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
    """Whether `open_device(backend="webgpu")` would work."""
    try:
        return choose_backend("webgpu") == "webgpu"
    except GpuRuntimeError:
        return False


class System:
    """Owns several devices, and closes them together. Its mock devices share one mock process."""

    def __init__(self, name: str | None = None) -> None:
        self._name = "cuda-accel" if name is None else name
        self._devices: list[Device] = []
        self._mock: MockPlatform | None = None
        self._lock = threading.Lock()
        self._closed = False

    @classmethod
    def open(cls, name: str | None = None) -> Self:
        return cls(name)

    @property
    def name(self) -> str:
        return self._name

    @property
    def devices(self) -> tuple[Device, ...]:
        return tuple(self._devices)

    def spawn_device(
        self,
        device_id: int = 0,
        name: str | None = None,
        mock: MockChoice = False,
        *,
        backend: str | None = None,
        isolate: bool = False,
        **options: Any,
    ) -> Device:
        """As `open_device`, except that it never falls back to the mock by itself."""
        chosen, settings = _choose(backend, mock, fall_back=False), DeviceOptions(**options)
        with self._lock:
            if self._closed:
                raise Unrecoverable(f"the system {self._name!r} is closed")
            if chosen == "mock":
                self._mock = self._mock or MockPlatform()
            device = _open(device_id, chosen, mock, isolate, settings, name, self._mock)
            self._devices.append(device)
        return device

    def close(self) -> None:
        with self._lock:
            self._closed = True
        with contextlib.ExitStack() as closing:
            for device in self._devices:
                closing.callback(device.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<System {self._name!r} with {len(self._devices)} devices>"
