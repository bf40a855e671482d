"""Diagonals and triangles."""

from __future__ import annotations

import operator
from typing import Any

from numpy.typing import DTypeLike

from ..core.buffer import GpuBuffer
from ..device import Device
from .devices import chosen
from .joining import resize
from .operands import Operand, Out, Target, need_axes, need_rank, strided
from .ranges import iota
from .table import implements, maker, routine


@routine
def diagonal(a: GpuBuffer, offset: int = 0, axis1: int = 0, axis2: int = 1) -> GpuBuffer:
    need_axes(a, "diagonal", 2)
    if a.ndim == 2 and (offset, axis1, axis2) == (0, 0, 1):
        return strided(a, (min(a.shape),), (sum(a.strides),))
    view = a.device.tensor.diagonal(a, offset, axis1, axis2)
    return strided(view, view.shape, view.strides)


@implements("linalg.diagonal")
def last_diagonal(x: GpuBuffer, /, *, offset: int = 0) -> GpuBuffer:
    return diagonal(x, offset, -2, -1)


@routine
def trace(
    a: GpuBuffer, offset: int = 0, axis1: int = 0, axis2: int = 1, dtype: DTypeLike | None = None,
    out: Out = None,
) -> GpuBuffer:  # fmt: skip
    return diagonal(a, offset, axis1, axis2).sum(-1, dtype, out)


@implements("linalg.trace")
def last_trace(x: GpuBuffer, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> GpuBuffer:
    return trace(x, offset, -2, -1, dtype)


def _writable_diagonal(matrix: GpuBuffer, k: int) -> GpuBuffer:
    corner = matrix[max(-k, 0) :, max(k, 0) :] if k else matrix
    return strided(corner, (min(corner.shape),), (sum(corner.strides),), True)


@routine
def diag(v: GpuBuffer, k: int = 0) -> GpuBuffer:
    need_rank(v, "v", 1, 2)
    return diagonal(v, k) if v.ndim == 2 else diagflat(v, k)


@routine
def diagflat(v: GpuBuffer, k: int = 0) -> GpuBuffer:
    result = v.device.zeros((v.size + abs(k),) * 2, v.dtype)
    _writable_diagonal(result, k).copy_from(v.reshape(-1))
    return result


@maker
def eye(
    N: int, M: int | None = None, k: int = 0, dtype: DTypeLike | None = None, order: str = "C", *,
    device: Device | None = None,
) -> GpuBuffer:  # fmt: skip
    shape = N, N if M is None else M
    result = chosen(device).zeros(shape, float if dtype is None else dtype, order)
    _writable_diagonal(result, operator.index(k)).fill(1)
    return result


@maker
def identity(n: int, dtype: DTypeLike | None = None, *, device: Device | None = None) -> GpuBuffer:
    return eye(n, dtype=dtype, device=device)


@maker
def tri(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike = float,
    *,
    device: Device | None = None,
) -> GpuBuffer:
    return tril(chosen(device).ones((), dtype).broadcast_to((N, N if M is None else M)), k)


@routine
def tril(m: GpuBuffer, k: int = 0) -> GpuBuffer:
    return m.device.tensor.tril(m, k)


@routine
def triu(m: GpuBuffer, k: int = 0) -> GpuBuffer:
    return m.device.tensor.triu(m, k)


def _need_cube(a: GpuBuffer, call: str) -> None:
    need_axes(a, call, 2)
    if len(set(a.shape)) > 1:
        raise ValueError(f"{call} needs axes of one length, but the shape is {a.shape}")


@routine
def fill_diagonal(a: Target, val: Operand, wrap: bool = False) -> None:
    if a.ndim != 2:
        _need_cube(a, "fill_diagonal")
    # A tall matrix starts again after a blank row.
    starts = range(0, len(a), a.shape[1] + 1) if wrap and a.ndim == 2 else [0]
    views = [strided(a[i:], (min(a[i:].shape),), (sum(a.strides),), True) for i in starts]
    if isinstance(val, GpuBuffer):
        if not val.size:
            return
        val = resize(val, sum(map(len, views)))
    for number, view in enumerate(views):
        view[...] = val[number * a.shape[1] :][: len(view)] if isinstance(val, GpuBuffer) else val


@routine
def diag_indices_from(arr: GpuBuffer) -> tuple[GpuBuffer, ...]:
    _need_cube(arr, "diag_indices_from")
    return (iota(arr.device, len(arr)),) * arr.ndim


def _where_kept(triangle: Any, arr: GpuBuffer, k: int) -> tuple[GpuBuffer, ...]:
    need_rank(arr, "arr", 2)
    return triangle(arr.device.ones((), bool).broadcast_to(arr.shape), k).nonzero()


@routine
def tril_indices_from(arr: GpuBuffer, k: int = 0) -> tuple[GpuBuffer, ...]:
    return _where_kept(tril, arr, k)


@routine
def triu_indices_from(arr: GpuBuffer, k: int = 0) -> tuple[GpuBuffer, ...]:
    return _where_kept(triu, arr, k)
