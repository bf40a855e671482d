"""The mocked libraries, by their names in `raw.load`. Each is imported on first use."""

from __future__ import annotations

import importlib
import threading
from collections.abc import Callable
from typing import Any

from .lib import Declared, MockLib

# They import each other's modules, in which two devices' threads could wait for one another.
_importing = threading.RLock()


def _lazy(module: str, name: str) -> Callable[[Any, Declared], MockLib]:
    def make(machine: Any, declared: Declared) -> MockLib:
        with _importing:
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
