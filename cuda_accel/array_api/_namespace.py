"""How libraries come by the namespace, and what they find in it beyond the standard."""

from __future__ import annotations

import sys
from types import SimpleNamespace
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.overrides import MAKERS, ROUTINES
from ..routines.devices import namespace_asked_of
from ..routines.views import sliding_window_view

VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


def for_buffer(buffer: GpuBuffer, api_version: str | None) -> Any:
    if api_version is not None and api_version not in VERSIONS:
        raise ValueError(f"api_version must be one of {', '.join(VERSIONS)}, not {api_version!r}")
    namespace_asked_of(buffer._device)
    return sys.modules[__name__.rpartition(".")[0]]


def numpys(name: str) -> Any:
    """NumPy's other functions, as they are for buffers. xarray expects `pad` and more here."""
    if name == "lib":
        return SimpleNamespace(
            stride_tricks=SimpleNamespace(sliding_window_view=sliding_window_view)
        )
    function = vars(np).get(name)
    if callable(function) and (found := ROUTINES.get(function) or MAKERS.get(function)):
        return found
    raise AttributeError(f"module 'cuda_accel.array_api' has no attribute {name!r}")
