"""The entry point that Dask calls while it is being imported, so that users need import nothing.

`dask.array` has no entry point that it loads unasked, and cannot be imported this early. So
`cuda_accel.dask` is imported just after it, or when Dask first measures something of ours.
"""

from __future__ import annotations

import contextlib
import importlib
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from .actors.threads import log


def register(sizeof: Any) -> None:
    sizeof.register_lazy("cuda_accel", _load)
    sys.meta_path.insert(0, _AfterDaskArray())


def _load() -> None:
    try:
        importlib.import_module("cuda_accel.dask")
    except (ImportError, AttributeError) as error:
        # A program that has no use for buffers must not fail for that.
        log.warning("this Dask cannot take buffers (%s): install cuda-accel[dask]", error)


class _AfterDaskArray:
    def find_spec(self, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec: Any = name == "dask.array" and PathFinder.find_spec(name, path, target)
        if not spec:
            return None
        execute = spec.loader.exec_module

        def and_then_ours(module: Any) -> None:
            execute(module)
            with contextlib.suppress(ValueError):
                sys.meta_path.remove(self)
            _load()

        spec.loader.exec_module = and_then_ours
        return spec  # type: ignore[no-any-return]
