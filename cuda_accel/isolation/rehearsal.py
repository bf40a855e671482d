"""What a standby worker does while it waits, so that its first calls are as quick as later ones."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.errors import GpuRuntimeError
from ..core.protocols import KernelOp
from ..driver.session import Session
from ..driver.transfers import DownloadActor, UploadActor

_SIDE = 64
_MATRIX_BYTES = 4 * _SIDE * _SIDE


def _upload(actor: UploadActor, ptr: int) -> None:
    zeros = np.zeros(1, np.uint8)
    actor.upload(ptr, zeros, zeros.dtype)


def _download(actor: DownloadActor, ptr: int) -> None:
    actor.cu.cuMemsetD8Async(ptr, 0, 1, actor.stream)
    actor.download(ptr, np.empty(1, np.uint8), np.dtype(np.uint8))


def _multiply(actor: Any, ptr: int) -> None:
    # cuBLAS loads its heuristics at the first product, which takes longer than all else together.
    actor.cu.cuMemsetD8Async(ptr, 0, _MATRIX_BYTES, actor.stream)
    one, zero, n = np.float32(1).tobytes(), bytes(4), _SIDE
    product = (0, 0, n, n, n, one, ptr, n, ptr, n, zero, ptr + _MATRIX_BYTES, n)
    actor.routine("cublasSgemm_v2_64", False, *product)


#: By the actor's name. For any other it is enough to be made, which loads its library.
_FIRST_USES: dict[str, Callable[[Any, int], None]] = {
    "upload": _upload,
    "download": _download,
    "blas": _multiply,
}


def rehearse(session: Session, kind: type) -> None:
    """An actor that cannot work says so at its first real call."""
    use = _FIRST_USES.get(getattr(kind, "name", ""), lambda actor, ptr: None)
    with contextlib.suppress(GpuRuntimeError):
        scratch = session.allocate(2 * _MATRIX_BYTES)
        session.run(KernelOp("rehearsal", kind, use, (scratch.ptr,), (), (scratch,)))
        session.synchronize()
