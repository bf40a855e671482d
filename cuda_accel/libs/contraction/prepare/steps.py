"""What a contraction is made of. Each step writes `out`, from views that were planned for it."""

from __future__ import annotations

from typing import Any

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType
from ....core.layout import Shape
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ....driver.session.actor import Actor
from ....driver.session.replay import attempt
from ....tensor.fusion import fuse
from ..._shared.arguments import Scalar
from ..._shared.dtypes import EXTENDED, widened
from ...blas.actor import ANY_ALGORITHM, BlasActor, Product
from ...blas.prepare.call import Call, is_zero
from .gemm import Gemm


def zero(port: Port, out: GpuBuffer) -> None:
    port.parts[Arrays].repeat(out, bytes(out.itemsize))


def copy(port: Port, out: GpuBuffer, x: GpuBuffer, actor: type[Actor]) -> None:
    port.parts[Arrays].copy(out, x, actor)


def conjugate(port: Port, out: GpuBuffer, x: GpuBuffer) -> None:
    _product(x, None, (True, False), (), out=out)


def total(port: Port, out: GpuBuffer, x: GpuBuffer, axes: Shape) -> None:
    _product(x, None, (False, False), axes, out=out)


def summed_product(
    port: Port, out: GpuBuffer, a: GpuBuffer, b: GpuBuffer, conj: tuple[bool, bool], axes: Shape
) -> None:
    _product(a, b, conj, axes, out=out)


def accumulate(port: Port, out: GpuBuffer, x: GpuBuffer, alpha: Scalar, beta: Scalar) -> None:
    alpha, beta = (s.reshape(()) if isinstance(s, GpuBuffer) else s for s in (alpha, beta))
    _scaled(x, alpha, None if is_zero(beta) else out, beta, out.dtype, out=out)


def gemm(port: Port, out: GpuBuffer, a: GpuBuffer, b: GpuBuffer, plan: Gemm) -> None:
    """The buffers give only addresses: `plan` has the shapes."""
    left, right, block = a._block(), b._block(), out._block()
    addresses = left.ptr + a._offset, right.ptr + b._offset, block.ptr + out._offset
    args: tuple[Any, ...] = plan.product, *addresses
    run: Any = BlasActor.multiply
    if plan.batches:
        run, args = BlasActor.multiply_stacks, (*args, plan.batches, out.itemsize)
    if not attempt(port, BlasActor, "matmul", run, args, (left, right), (block,)):
        whole = out._layout.nbytes == block.nbytes
        port.run(KernelOp("matmul", BlasActor, run, args, (left, right), (block,), whole))


def scaled_gemm(
    port: Port,
    out: GpuBuffer,
    a: GpuBuffer,
    b: GpuBuffer,
    product: Product,
    alpha: Scalar,
    beta: Scalar,
) -> None:
    """Each buffer is a column-major matrix, with a third axis for the batch."""
    call = Call(port, "matmul", EXTENDED, a=a, b=b, out=out)
    c, left, right = call.writes(out, "out", is_zero(beta)), call.reads(a), call.reads(b)
    p, q = call.scalars(alpha=alpha, beta=beta)
    call.run(
        "GemmStridedBatchedEx", *product[:5], p, left.ptr, call.code, left.step, left.stride,
        right.ptr, call.code, right.step, right.stride, q, c.ptr, call.code, c.step, c.stride,
        out.shape[2], product.compute, ANY_ALGORITHM,
    )  # fmt: skip


@fuse
def _product(a: Any, b: Any, conj: tuple[bool, bool], axes: Shape) -> Any:
    terms = widened(np.conj(a) if conj[0] else a)
    if b is not None:
        terms = terms * widened(np.conj(b) if conj[1] else b)
    if not axes:
        return terms.astype(a.dtype)
    return terms.any(axes) if a.dtype == np.bool_ else terms.sum(axes, dtype=terms.dtype)


@fuse
def _scaled(x: Any, alpha: Any, old: Any, beta: Any, dtype: DType) -> Any:
    value = alpha * widened(x)
    if old is not None:
        # As in BLAS, a beta of zero discards even a NaN.
        value = np.where(beta == 0, value, value + beta * widened(old))
    return value.astype(dtype)
