"""The device for calls that name none."""

from __future__ import annotations

import os
import threading

from .device import Device
from .opening import open_device

# Reentrant, since a finalizer or a signal handler may ask while its thread is opening the device.
_lock = threading.RLock()
_default: Device | None = None


def default_device() -> Device:
    """The process's own device, for calls that name none and for unpickling.

    It is opened on first use, as by `open_device()`, and again if it has been closed. All threads
    get the same one. A forked child does not inherit it.
    """
    global _default
    if (device := _default) is not None and not device._closed:
        return device
    with _lock:
        if _default is None or _default._closed:
            _default = open_device()
        return _default


def set_default_device(device: Device | None) -> Device | None:
    """Make `device` the default until it is closed. With None, the next use opens another.

    Returns the former default, if there was one, and leaves it open.
    """
    global _default
    if device is not None:
        if not isinstance(device, Device):
            raise TypeError(f"the default must be a Device, not {device!r}: see ca.open_device")
        if device._closed:
            raise ValueError(f"{device!r} cannot be the default: open another")
    with _lock:
        former, _default = _default, device
    return None if former is None or former._closed else former


def _after_fork() -> None:
    global _default, _lock
    _default, _lock = None, threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
