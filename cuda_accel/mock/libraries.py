"""The mocked libraries, by their names in `raw.load`. Each is imported on first use."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

from ..core import imports
from .lib import Declared, MockLib


def _lazy(module: str, name: str) -> Callable[[Any, Declared], MockLib]:
    def make(machine: Any, declared: Declared) -> MockLib:
        with imports.lock:
            kind: type[MockLib] = getattr(importlib.import_module(module, __package__), name)
        return kind(machine, declared)

    return make


LIBRARIES = {
    "cuda": _lazy(".cuda", "MockDriver"),
    "cublas": _lazy(".cublas", "MockCublas"),
    "cublasLt": _lazy(".cublaslt", "MockCublasLt"),
    "cudnn": _lazy(".cudnn", "MockCudnn"),
    "cufft": _lazy(".cufft", "MockCufft"),
    "curand": _lazy(".curand", "MockCurand"),
    "cusolver": _lazy(".cusolver", "MockCusolver"),
    "cusparse": _lazy(".cusparse", "MockCusparse"),
    "cutensor": _lazy(".cutensor", "MockCutensor"),
    "nccl": _lazy(".nccl", "MockNccl"),
    "nvtx": _lazy(".nvtx", "MockNvtx"),
}
