"""NVTX ranges around operations, for Nsight."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from ...core.protocols import KernelOp
from ...raw.library import Library
from .actor import Actor


class Ranges:
    """An `Observer`. A profiler ties each range to the device work that was queued inside it."""

    def __init__(self, nvtx: Library) -> None:
        self._nvtx = nvtx

    @contextlib.contextmanager
    def around(self, actor: Actor, op: KernelOp, stream: int | None) -> Iterator[None]:
        self._nvtx.nvtxRangePushA(f"{actor.name}: {op.name}".encode(errors="replace"))
        try:
            yield
        finally:
            self._nvtx.nvtxRangePop()
