"""Which device a new buffer goes on."""

from __future__ import annotations

import sys
import weakref
from contextvars import ContextVar
from types import FrameType
from typing import Any

from ..core.buffer import GpuBuffer
from ..default import default_device
from ..device import Device

# They make arrays with no `device=`, to use with the buffers that they have been given.
_NAME_NO_DEVICE = ("scipy", "sklearn", "xarray")
_last_asked = ContextVar[weakref.ref[Device] | None]("last_asked", default=None)


def namespace_asked_of(device: Device) -> None:
    _last_asked.set(weakref.ref(device))


def chosen(device: Any, usual: GpuBuffer | None = None) -> Device:
    """What `device=` means."""
    if device is None:
        return _unnamed() if usual is None else usual._device
    if not isinstance(device, Device):
        raise ValueError(f"device must be a Device, such as buf.device, not {device!r}")
    return device


def _unnamed() -> Device:
    """The default, but for those libraries that of the buffer whose namespace they last took."""
    device = (asked := _last_asked.get()) and asked()
    if device and not device._closed and _calling_package() in _NAME_NO_DEVICE:
        return device
    return default_device()


def _calling_package() -> str:
    frame: FrameType | None = sys._getframe(1)
    while frame:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if package != "cuda_accel":
            return package
        frame = frame.f_back
    return ""
