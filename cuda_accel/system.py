"""Several devices with one owner."""

from __future__ import annotations

import contextlib
import itertools
import threading
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Self

from . import peers
from .core import imports
from .core.buffer import GpuBuffer
from .core.errors import GpuRuntimeError, Unrecoverable
from .core.info import DeviceLoad
from .core.options import DeviceOptions
from .device import Device
from .mock.options import MockOptions
from .opening import choose, open_chosen
from .raw.platform import MockChoice, MockPlatform

if TYPE_CHECKING:
    from .libs.nccl import Communicator

_POLICIES = ("least_loaded", "round_robin")


class System:
    """Owns several devices, and closes them together.

    Its mock devices act as the GPUs of one process: they can share memory, and a kernel's fault
    fails them all.
    """

    def __init__(self, name: str | None = None) -> None:
        self._name = "cuda-accel" if name is None else name
        self._devices: list[Device] = []
        self._mock: MockPlatform | None = None
        self._mock_settings: dict[Device, MockChoice] = {}
        self._communicators: weakref.WeakSet[Communicator] = weakref.WeakSet()
        #: The position of the device that `choose_device` last gave.
        self._chosen = -1
        self._lock = threading.Lock()
        self._closed = False

    @classmethod
    def open(cls, name: str | None = None) -> Self:
        """A system with no devices yet. It is a context manager."""
        return cls(name)

    @property
    def name(self) -> str:
        """What errors call it."""
        return self._name

    @property
    def devices(self) -> tuple[Device, ...]:
        """In the order of spawning, closed ones included."""
        return tuple(self._devices)

    def spawn_device(
        self,
        device_id: int = 0,
        name: str | None = None,
        mock: MockChoice = False,
        *,
        backend: str | None = None,
        isolate: bool = False,
        standby: bool | int = True,
        **options: Any,
    ) -> Device:
        """As `open_device`, except that it never falls back to the mock by itself."""
        chosen, settings = choose(backend, mock, fall_back=False), DeviceOptions(**options)
        with self._lock:
            self._check_open()
            shares_mock = chosen == "mock" and not isolate
            if shares_mock:
                mock = MockOptions() if isinstance(mock, bool) else mock
                self._check_agrees(device_id, mock)
                self._mock = self._mock or MockPlatform()
            device = open_chosen(
                device_id, chosen, mock, isolate, standby, settings, name, self._mock
            )
            self._devices.append(device)
            if shares_mock:
                self._mock_settings[device] = mock
        return device

    def _check_agrees(self, device_id: int, mock: MockChoice) -> None:
        """The settings belong to the mock GPU, so its other devices would get them too."""
        for device, theirs in self._mock_settings.items():
            if device.device_id == device_id and theirs != mock and device.health() != "closed":
                raise ValueError(
                    f"mock={mock!r} differs from mock={theirs!r} of {device!r}, which is on the "
                    "same mock GPU: use another device_id, or another System"
                )

    def communicators(
        self, devices: Iterable[Device] | None = None, *, timeout: float | None = 300.0
    ) -> list[Communicator]:
        """Join `devices`, or all of them, as the NCCL ranks 0, 1 and so on.

        This thread may call a collective on one rank after another, and must do so on all before
        it uses their devices again. Or each rank may have another thread of its own.
        Its calls go through mailboxes, so they cost more than those of `dev.nccl.join`'s ranks.
        """
        with imports.lock:
            from .libs.nccl.api.joining import join_all

        self._check_open()
        ranks = self.devices if devices is None else [self._own(each) for each in devices]
        made = join_all([each.nccl for each in ranks], timeout)
        self._communicators.update(made)
        return made

    def copy(self, src: GpuBuffer, to: Device | GpuBuffer) -> GpuBuffer:
        """Copy a buffer to a device, or into a buffer of any device, and return the result.

        It is ordered with the other uses of both. With an isolated device or two backends it goes
        through the host, and waits for `src`. It also waits if `src`'s device has used NCCL.
        It keeps Fortran order, or broadcasts and casts as `copy_from` does, and cannot be submitted
        or captured.
        """
        if isinstance(to, GpuBuffer):
            peers.copy_into(src, to)
            return to
        if not isinstance(to, Device):
            raise TypeError(f"to must be a Device or a GpuBuffer, not {type(to).__name__}")
        return peers.copy_to(src, to)

    def can_access_peer(self, device: Device, peer: Device) -> bool:
        """Whether `device` could reach `peer`'s memory directly."""
        return peers.link(self._own(device), self._own(peer)).access

    def enable_peer_access(self, device: Device | None = None, peer: Device | None = None) -> None:
        """Let `device` access `peer`'s memory. With no arguments, enable every pair that can.

        A kernel can then take `ca.Pointer(other.ptr)`. Devices order only their own work, so
        synchronize the buffer's device before that launch, and the kernel's after it.
        """
        if device is not None or peer is not None:
            peers.enable(self._own(device), self._own(peer))
            return
        working = [each for each in self.devices if each.health() == "ready"]
        for pair in itertools.permutations(working, 2):
            if peers.link(*pair).access:
                peers.enable(*pair)

    def topology(self) -> list[list[peers.PeerLink]]:
        """A matrix whose `[i][j]` is the link from `devices[i]` to the memory of `devices[j]`."""
        devices = self.devices
        return [[peers.link(device, peer) for peer in devices] for device in devices]

    def choose_device(
        self,
        policy: str = "least_loaded",
        *,
        min_free_bytes: int = 0,
        min_compute_capability: tuple[int, int] = (0, 0),
    ) -> Device:
        """A ready device with at least this much free memory and this compute capability.

        "least_loaded" takes the one with the fewest queued operations and busy streams, and among
        those the one whose buffers hold least. Ties, and "round_robin", go to the next in turn.
        Other programs' use of a GPU shows only in its free memory.
        """
        self._check_open()
        if policy not in _POLICIES:
            raise ValueError(f"policy must be {' or '.join(map(repr, _POLICIES))}, not {policy!r}")
        if not (isinstance(min_compute_capability, tuple) and len(min_compute_capability) == 2):
            raise TypeError(
                f"min_compute_capability is a pair such as (8, 0), not {min_compute_capability!r}"
            )
        devices, costs, refusals = self.devices, {}, []
        for index, device in enumerate(devices):
            load = _assess(device, min_free_bytes, min_compute_capability)
            if isinstance(load, str):
                refusals.append(f"{device!r} {load}")
            elif policy == "round_robin":
                costs[index] = (0, 0)
            else:
                costs[index] = (load.queue_depth + load.busy_streams, load.allocated_bytes)
        if not costs:
            raise GpuRuntimeError(f"no device fits: {'; '.join(refusals) or 'there are none'}")
        with self._lock:
            self._chosen = min(costs, key=lambda i: (costs[i], i <= self._chosen, i))
            return devices[self._chosen]

    def _own(self, device: Device | None) -> Device:
        if not isinstance(device, Device):
            raise TypeError(f"expected one of the system's devices, not {device!r}")
        if device not in self._devices:
            raise ValueError(f"{device!r} is not a device of the system {self._name!r}")
        return device

    def _check_open(self) -> None:
        if self._closed:
            raise Unrecoverable(f"the system {self._name!r} is closed")

    def close(self) -> None:
        """Close every device. Closing again does nothing."""
        with self._lock:
            self._closed = True
        for comm in list(self._communicators):
            comm._abort_if_stranded()
        with contextlib.ExitStack() as closing:
            for device in self._devices:
                closing.callback(device.close)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        devices = ", ".join(f"{each.backend}:{each.device_id}" for each in self.devices)
        return f"<System {self._name!r} with {devices or 'no devices'}{', closed' * self._closed}>"


def _assess(device: Device, free_bytes: int, capability: tuple[int, int]) -> DeviceLoad | str:
    """Its load, or why it does not fit."""
    if (health := device.health()) != "ready":
        return f"is {health}"
    if (found := device.properties.compute_capability) < capability:
        return f"has compute capability {found}, not {capability}"
    try:
        load = device.stats()
    except GpuRuntimeError as error:
        return f"has just failed: {error}"
    if load.free_bytes < free_bytes:
        return f"has {load.free_bytes:,} bytes free, not {free_bytes:,}"
    return load
