"""NVIDIA's C libraries, whole and status checked, for low-level scripts."""

from __future__ import annotations

import threading

from .library import Library
from .platform import REAL, MockPlatform, choose_backend

__all__ = ["Library", "load"]

_mock: MockPlatform | None = None
_mock_lock = threading.Lock()


def load(name: str, backend: str | None = None) -> Library:
    """The library `name`, such as "cuda" (the driver), "nvrtc" or "cublas".

    `backend` is chosen as in `open_device`, except that NVRTC, which needs no driver, is never a
    reason to fall back to the mock. The mock libraries given out here share one mock process,
    apart from every device's: use `dev.raw(name)` beside a device's buffers.
    """
    global _mock
    if choose_backend(backend, fall_back=name != "nvrtc") == "cuda":
        return REAL.load(name)
    with _mock_lock:
        _mock = _mock or MockPlatform()
    return _mock.load(name)
