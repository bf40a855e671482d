"""Dask's array backend "cuda_accel": arrays that are made on, or moved to, default devices."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import dask
import dask.array as da
import numpy as np
from dask.array.backends import ArrayBackendEntrypoint, array_creation_dispatch

from .. import random
from ..core.buffer import GpuBuffer
from ..default import default_device
from .chunks import rechunk_by_tasks


def register() -> None:
    array_creation_dispatch.register_backend("cuda_accel", Backend())


def uploaded(chunk: Any) -> GpuBuffer:
    return chunk if isinstance(chunk, GpuBuffer) else default_device().upload(chunk)


def _made_like(name: str, keyword: str) -> Callable[..., Any]:
    """Dask's own function, with a buffer to show the type of its chunks."""

    def make(self: Backend, *args: Any, **options: Any) -> Any:
        rechunk_by_tasks()
        if options.get(keyword) is None:
            options[keyword] = default_device().zeros(0)
        with dask.config.set({"array.backend": "numpy"}):
            return getattr(da, name)(*args, **options)

    make.__name__ = name
    return make


class Backend(ArrayBackendEntrypoint):  # type: ignore[misc]
    ones, zeros, empty, full = (
        _made_like(name, "meta") for name in ("ones", "zeros", "empty", "full")
    )
    arange = _made_like("arange", "like")

    @property
    def RandomState(self) -> type:
        rechunk_by_tasks()
        return random.RandomState

    @property
    def default_bit_generator(self) -> type:
        rechunk_by_tasks()
        return random.Philox

    @classmethod
    def to_backend_dispatch(cls) -> Callable[[Any], GpuBuffer]:
        return uploaded

    @classmethod
    def to_backend(cls, data: Any, **options: Any) -> Any:
        rechunk_by_tasks()
        if isinstance(data._meta, GpuBuffer):
            return data
        meta = uploaded(np.zeros((0,) * data.ndim, data.dtype))
        return data.map_blocks(uploaded, **{"meta": meta, **options})
