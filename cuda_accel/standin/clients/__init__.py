"""What a few libraries need beyond the driver. Each is adapted if, and when, it is imported."""

from __future__ import annotations

import importlib
import importlib.util
import sys
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..process import StandIn

#: Their modules, and the module and function here that adapt each.
_ADAPTERS = {
    "cuda.bindings.cyruntime": ("runtime", "replace_functions"),
    "cuda.bindings.nvml": ("nvml", "load"),
    "cupy": ("cupy", "adapt"),
    "numba.cuda.dispatcher": ("numba", "adapt"),
    "pycuda": ("pycuda", "load_curand"),
    "pycuda.compiler": ("pycuda", "adapt"),
    "torch": ("torch", "adapt"),
    "triton": ("triton", "adapt"),
}


class _Finder:
    def __init__(self, stand_in: StandIn) -> None:
        self._stand_in = stand_in
        self._waiting = set(_ADAPTERS)

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self._waiting:
            return None
        self._waiting.remove(name)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._waiting.add(name)
        if spec and spec.loader:
            loader: Any = spec.loader
            execute = loader.exec_module

            def execute_and_adapt(module: ModuleType) -> None:
                execute(module)
                self.adapt(name, module)

            loader.exec_module = execute_and_adapt
        return spec

    def adapt(self, name: str, module: ModuleType) -> None:
        self._waiting.discard(name)
        ours, function = _ADAPTERS[name]
        getattr(importlib.import_module(f"{__name__}.{ours}"), function)(module, self._stand_in)


def watch_for(stand_in: StandIn) -> None:
    sys.meta_path.insert(0, finder := _Finder(stand_in))
    for name in _ADAPTERS.keys() & sys.modules.keys():
        finder.adapt(name, sys.modules[name])
