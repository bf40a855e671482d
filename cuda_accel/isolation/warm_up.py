"""What a standby worker does while it waits, so that its first calls are as quick as later ones."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core import imports
from ..core.dtypes import as_dtype
from ..core.errors import GpuRuntimeError
from ..core.layout import packed
from ..core.protocols import KernelOp
from ..driver.memory.transfers import DownloadActor, UploadActor
from ..driver.session import Session
from ..driver.session.actor import Actor

# Small and large products take different paths into cuBLAS.
_SIDES = (64, 1040)
_DTYPES = ("float32", "float16", "float64")


def _upload(actor: UploadActor, ptr: int) -> None:
    zeros = np.zeros(1, np.uint8)
    actor.upload(ptr, zeros, zeros.dtype)


def _download(actor: DownloadActor, ptr: int) -> None:
    actor.cu.cuMemsetD8Async(ptr, 0, 1, actor.stream)
    actor.download(ptr, np.empty(1, np.uint8), np.dtype(np.uint8))


def _multiply(actor: Actor, ptr: int) -> None:
    # cuBLAS loads a dtype's heuristics at its first product, which takes about 100 ms.
    with imports.lock:
        from ..libs.blas.prepare.plans import plan_matmul

    for side, dtype in itertools.product(_SIDES, _DTYPES):
        square = packed((side, side), as_dtype(dtype))
        launch = plan_matmul(square, square, None, False).launch
        assert launch
        actor.cu.cuMemsetD8Async(ptr, 0, square.nbytes, actor.stream)
        launch.run(actor, launch.product, ptr, ptr, ptr + square.nbytes, *launch.more)


#: A first use and the scratch bytes that it needs, by the actor's name. For any other actor it is
#: enough to be made, which loads its library.
_FIRST_USES: dict[str, tuple[Callable[[Any, int], None], int]] = {
    "upload": (_upload, 1),
    "download": (_download, 1),
    "blas": (_multiply, 2 * 8 * max(_SIDES) ** 2),
}


def warm_up(session: Session, kind: type) -> None:
    """An actor that cannot work says so at its first real call."""
    use, nbytes = _FIRST_USES.get(getattr(kind, "name", ""), (lambda actor, ptr: None, 1))
    with contextlib.suppress(GpuRuntimeError):
        scratch = session.allocate(nbytes)
        session.run(KernelOp("warm-up", kind, use, (scratch.ptr,), (), (scratch,)))
        session.synchronize()
