"""What this backend does in place of each `KernelOp.run`. Each takes the same arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core.protocols import KernelOp
from ..driver.memory import copies as cuda_copies
from ..driver.memory.transfers import DownloadActor, UploadActor
from ..libs.blas.actor import BlasActor
from ..libs.fft.actor import FftActor, Step
from ..libs.fft.actor import kernels as fft_kernels
from ..libs.fft.actor.spec import Spec
from ..tensor import execute
from . import copies, products, programs, transfers, transforms
from .gpu import Gpu, unsupported

#: What `supports` says yes to: three actors, which are there in part, and those parts.
FEATURES = frozenset(
    {"tensor", "blas", "fft", "elementwise", "reductions", "fuse", "matmul", "gemm", "contraction"}
)


def _perform(gpu: Gpu, steps: Sequence[Step], addresses: Sequence[int]) -> None:
    # A refusal must come before any step has written to the output.
    for spec in (arg for step in steps for arg in step.args if isinstance(arg, Spec)):
        transforms.check(spec)
    for run, dst, src, args in steps:
        TABLE[run](gpu, addresses[dst], addresses[src], *args)


def _clear(gpu: Gpu, dst: int, _: int, nbytes: int) -> None:
    copies.memset(gpu, dst, nbytes, bytes(4))


TABLE: dict[Callable[..., Any], Callable[..., Any]] = {
    UploadActor.upload: transfers.upload,
    DownloadActor.download: transfers.download,
    cuda_copies.copy: copies.copy,
    cuda_copies.convert: copies.convert,
    cuda_copies.fill: copies.fill,
    cuda_copies.memset: copies.memset,
    execute.run: programs.run,
    BlasActor.multiply: products.multiply,
    BlasActor.multiply_stacks: products.multiply,
    BlasActor.routine: products.routine,
    FftActor.prepare: transforms.prepare,
    FftActor.perform: _perform,
    FftActor.transform: transforms.transform,
    FftActor.transform_each: transforms.transform,
    fft_kernels.in_place: transforms.scale,
    fft_kernels.across: transforms.scale,
    fft_kernels.clear: _clear,
}


def find(op: KernelOp) -> Callable[..., Any]:
    if op.run not in TABLE:
        raise unsupported(repr(op.name), "`dev.supports` says what it has")
    return TABLE[op.run]
