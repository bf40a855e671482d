"""Primary contexts, which NVIDIA's runtime and what is built on it start unasked."""

from __future__ import annotations

from ..mock.machine import Machine
from .driver import Driver

INVALID_DEVICE = 101


class PrimaryContexts:
    def __init__(self, driver: Driver, machine: Machine) -> None:
        self._cu, self._machine = driver, machine
        self._retained: dict[int, int] = {}

    def of(self, device: int) -> int:
        """0 if there is no such device."""
        if self._retained.get(device) not in self._machine.objects:
            if self._cu.cuDevicePrimaryCtxRetain(out := self._cu.ffi.new("CUcontext*"), device):
                return 0
            self._retained[device] = out[0]
        return self._retained[device]

    def enter(self, device: int) -> int:
        context = self.of(device)
        return self._cu.cuCtxSetCurrent(context) if context else INVALID_DEVICE

    def start(self) -> int:
        """A thread with no context gets that of device 0, and one that was reset starts again."""
        if not (contexts := self._machine.thread.contexts):
            return self._cu.cuInit(0) or self.enter(0)
        alive = contexts[-1].handle in self._machine.objects
        return 0 if alive else self.enter(contexts[-1].gpu.ordinal)
