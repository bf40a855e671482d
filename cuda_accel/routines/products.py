"""Products of vectors, matrices and tensors."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np
from numpy.linalg import LinAlgError
from numpy.typing import DTypeLike

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType
from ..core.layout import Shape
from ..libs._shared.dtypes import widened
from ..libs._shared.matrices import product_shape
from ..tensor.fusion import fuse
from .joining import stack
from .operands import (
    Buffers,
    Out,
    as_buffer,
    delivered,
    device_among,
    need_axes,
    need_rank,
    result_dtype,
)
from .table import implements, in_linalg, routine
from .views import moveaxis


@fuse
def summed_product(a: Any, b: Any, axes: Shape, dtype: DType, conjugated: bool) -> Any:
    a, b = widened(a.astype(dtype)), widened(b.astype(dtype))
    terms = (np.conj(a) if conjugated and dtype.kind == "c" else a) * b
    return terms.any(axes) if dtype.kind == "b" else terms.sum(axes, terms.dtype).astype(dtype)


@implements("matmul", "linalg.matmul")
def matmul(
    x1: GpuBuffer, x2: GpuBuffer, /, out: Out = None, *, dtype: DTypeLike | None = None
) -> GpuBuffer:
    if dtype is not None:
        x1, x2 = (x.astype(dtype, casting="same_kind", copy=False) for x in (x1, x2))
    if x1._layout.dtype.kind not in "biu" and x2._layout.dtype.kind not in "biu":
        return x1._device.blas.matmul(x1, x2, out)
    if (common := result_dtype(x1, x2)).kind not in "biu":
        return matmul(x1.astype(common, copy=False), x2.astype(common, copy=False), out)
    need_axes(x1, "matmul", 1)
    need_axes(x2, "matmul", 1)
    product_shape(x1.shape, x2.shape)
    if x2.ndim == 1:
        return delivered(summed_product(x1, x2, (-1,), common, False), out)
    rows, columns = (x1[:, None], x2) if x1.ndim == 1 else (x1[..., None], x2[..., None, :, :])
    return delivered(summed_product(rows, columns, (-2,), common, False), out)


@routine
def dot(a: GpuBuffer, b: GpuBuffer, out: Out = None) -> GpuBuffer:
    if not a.shape or not b.shape:
        return delivered(a * b, out)
    if b.ndim <= 2 or a.ndim == 1:
        return matmul(a, b, out)
    # Unlike matmul, it pairs every matrix of a stack with every other.
    return a.device.tensor.tensordot(a, b, (-1, -2), out=out)


@routine
def inner(a: GpuBuffer, b: GpuBuffer, /) -> GpuBuffer:
    return dot(a, b.mT if a.ndim and b.ndim > 1 else b)


@routine
def vdot(a: GpuBuffer, b: GpuBuffer, /) -> GpuBuffer:
    return vecdot(a.reshape(-1), b.reshape(-1))


@implements("vecdot", "linalg.vecdot")
def vecdot(x1: GpuBuffer, x2: GpuBuffer, /, out: Out = None, *, axis: int = -1) -> GpuBuffer:
    if axis != -1 or not (x1.ndim and x2.ndim):
        x1, x2 = moveaxis(x1, axis, -1), moveaxis(x2, axis, -1)
    if x1.shape[-1] != x2.shape[-1]:
        raise ValueError(f"the vectors' lengths differ: {x1.shape[-1]} and {x2.shape[-1]}")
    dtype = x1.dtype if x1.dtype is x2.dtype else result_dtype(x1, x2)
    return summed_product(x1, x2, (-1,), dtype, True, out=out)


@routine
def matvec(x1: GpuBuffer, x2: GpuBuffer, /, out: Out = None) -> GpuBuffer:
    need_axes(x1, "matvec", 2)
    need_axes(x2, "matvec", 1)
    return delivered(matmul(x1, x2[..., None])[..., 0], out)


@routine
def vecmat(x1: GpuBuffer, x2: GpuBuffer, /, out: Out = None) -> GpuBuffer:
    return matvec(x2.mT, x1.conj(), out)


@routine
def outer(a: GpuBuffer, b: GpuBuffer, out: Out = None) -> GpuBuffer:
    return a._operate("multiply", (a.reshape(a.size, 1), b.reshape(b.size)), out)


@implements("linalg.outer")
def outer_of_vectors(x1: GpuBuffer, x2: GpuBuffer, /) -> GpuBuffer:
    need_rank(x1, "x1", 1)
    need_rank(x2, "x2", 1)
    return outer(x1, x2)


@implements("tensordot", "linalg.tensordot")
def tensordot(a: GpuBuffer, b: GpuBuffer, axes: Any = 2, **options: Any) -> GpuBuffer:
    return a.device.tensor.tensordot(a, b, axes, **options)


@routine
def einsum(*operands: Any, **options: Any) -> GpuBuffer:
    device = device_among((*operands, options.get("out")), "einsum")
    if isinstance(operands[0], str):
        operands = operands[0], *(as_buffer(device, x, "an operand") for x in operands[1:])
    return device.tensor.einsum(*operands, **options)


@routine
def einsum_path(*operands: Any, optimize: Any = "greedy") -> Any:
    # Only the shapes count.
    outlines = (np.broadcast_to(0, x.shape) if isinstance(x, GpuBuffer) else x for x in operands)
    return np.einsum_path(*outlines, optimize=optimize)


@routine
def kron(a: GpuBuffer, b: GpuBuffer) -> GpuBuffer:
    rank = max(a.ndim, b.ndim)
    outside, inside = ((1,) * (rank - x.ndim) + x.shape for x in (a, b))
    a = a.reshape([n for length in outside for n in (length, 1)])
    b = b.reshape([n for length in inside for n in (1, length)])
    return (a * b).reshape([m * n for m, n in zip(outside, inside, strict=True)])


@fuse
def _determinant(a: Any, b: Any, c: Any, d: Any) -> Any:
    return a * d - b * c


@routine
def cross(
    a: GpuBuffer, b: GpuBuffer, axisa: int = -1, axisb: int = -1, axisc: int = -1,
    axis: int | None = None,
) -> GpuBuffer:  # fmt: skip
    if axis is not None:
        axisa = axisb = axisc = axis
    a, b = moveaxis(a, axisa, 0), moveaxis(b, axisb, 0)
    if not {len(a), len(b)} <= {2, 3}:
        raise ValueError(f"a cross product is of 2 or 3 components, not of {len(a)} and {len(b)}")
    u, v = ([x[i, ...] if i < len(x) else 0 for i in range(3)] for x in (a, b))
    if len(a) == len(b) == 2:
        return _determinant(u[0], u[1], v[0], v[1])
    return stack([_determinant(u[i], u[j], v[i], v[j]) for i, j in ((1, 2), (2, 0), (0, 1))], axisc)


@implements("linalg.cross")
def cross_in_space(x1: GpuBuffer, x2: GpuBuffer, /, *, axis: int = -1) -> GpuBuffer:
    if (lengths := (x1.shape[axis], x2.shape[axis])) != (3, 3):
        raise ValueError(f"the vectors must have 3 components, not {lengths}")
    return cross(x1, x2, axis=axis)


@in_linalg
def multi_dot(arrays: Buffers, *, out: Out = None) -> GpuBuffer:
    if len(arrays) < 2:
        raise ValueError(f"multi_dot needs at least two arrays, not {len(arrays)}")
    if len(arrays) == 2:
        return dot(arrays[0], arrays[1], out)
    first, *middle, last = arrays
    if not {first.ndim, last.ndim} <= {1, 2} or any(x.ndim != 2 for x in middle):
        raise LinAlgError(f"multi_dot takes matrices, not shapes {[x.shape for x in arrays]}")
    for left, right in itertools.pairwise(arrays):
        product_shape(left.shape, right.shape)
    labels = [[k, k + 1] for k in range(len(arrays))]
    labels[0], labels[-1] = labels[0][-first.ndim :], labels[-1][: last.ndim]
    operands = [each for pair in zip(arrays, labels, strict=True) for each in pair]
    return einsum(*operands, labels[0][:-1] + labels[-1][1:], out=out, order="C")
