"""Buffers as the chunks of `dask.array`. Importing this imports Dask, and registers them."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import backend, chunks

if TYPE_CHECKING:
    from .worker import GpuWorker

__all__ = ["GpuWorker"]

chunks.register()
backend.register()


def __getattr__(name: str) -> Any:
    # Only this needs `distributed`.
    if name != "GpuWorker":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from .worker import GpuWorker

    return GpuWorker


async def dask_setup(worker: Any) -> None:
    """For `dask worker --preload cuda_accel.dask`."""
    from .worker import GpuWorker

    await worker.plugin_add(GpuWorker(), catch_errors=False)
