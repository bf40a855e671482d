"""Factorisations, inverses and determinants."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType
from ..core.errors import LinAlgError
from ..libs.solver.api import EighResult, SVDResult
from ..tensor.fusion import fuse
from .diagonals import eye, last_diagonal
from .joining import roll
from .operands import FLOAT64, Operand, as_inexact, inexact, result_dtype
from .products import matmul
from .ranges import iota
from .table import in_linalg, on_buffers
from .views import moveaxis

#: Whether NumPy gives a real matrix's eigenvalues as real numbers if they all are.
_DROPS_IMAG = np.linalg.eigvals(np.ones((1, 1))).dtype.kind == "f"


class EigResult(NamedTuple):
    eigenvalues: GpuBuffer
    eigenvectors: GpuBuffer


class SlogdetResult(NamedTuple):
    sign: GpuBuffer
    logabsdet: GpuBuffer


@in_linalg
def solve(a: GpuBuffer, b: GpuBuffer) -> GpuBuffer:
    return a.device.solver.solve(a, b)


@in_linalg
def inv(a: GpuBuffer) -> GpuBuffer:
    return a.device.solver.inv(a)


@in_linalg
def cholesky(a: GpuBuffer, /, *, upper: bool = False) -> GpuBuffer:
    return a.device.solver.cholesky(a, upper=upper)


@in_linalg
def qr(a: GpuBuffer, mode: str = "reduced") -> Any:
    return a.device.solver.qr(a, mode)


@in_linalg
def eigh(a: GpuBuffer, UPLO: str = "L") -> EighResult:
    return a.device.solver.eigh(a, UPLO.upper())


@in_linalg
def eigvalsh(a: GpuBuffer, UPLO: str = "L") -> GpuBuffer:
    return a.device.solver.eigvalsh(a, UPLO.upper())


@fuse
def _unpacked(value: Any, before: Any, column: Any, after: Any) -> Any:
    """A conjugate pair's two columns are the real and imaginary parts of its first vector."""
    second = np.where(value.imag < 0, before - 1j * column, column)
    return np.where(value.imag > 0, column + 1j * after, second)


@on_buffers
def complex_eig(a: GpuBuffer, /) -> EigResult:
    w, v = a.device.solver._eig(a, True)
    if v.dtype.kind != "c":
        v = _unpacked(w[..., None, :], roll(v, 1, -1), v, roll(v, -1, -1))
    return EigResult(w, v)


@on_buffers
def complex_eigvals(a: GpuBuffer, /) -> GpuBuffer:
    return a.device.solver._eig(a, False)[0]


def _all_real(a: GpuBuffer, eigenvalues: GpuBuffer) -> bool:
    return _DROPS_IMAG and a.dtype.kind != "c" and not eigenvalues.imag.any()


@in_linalg
def eig(a: GpuBuffer) -> EigResult:
    w, v = result = complex_eig(a)
    return EigResult(w.real.copy(), v.real.copy()) if _all_real(a, w) else result


@in_linalg
def eigvals(a: GpuBuffer) -> GpuBuffer:
    return w.real.copy() if _all_real(a, w := complex_eigvals(a)) else w


@in_linalg
def lstsq(a: GpuBuffer, b: GpuBuffer, rcond: float | None = None) -> Any:
    return a.device.solver.lstsq(a, b, rcond)


@in_linalg
def svd(
    a: GpuBuffer, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> Any:
    if not hermitian:
        return a.device.solver.svd(a, full_matrices, compute_uv)
    t = a.device.tensor
    if not compute_uv:
        return t.sort(abs(eigvalsh(a)), descending=True)
    values, vectors = eigh(a)
    order = t.argsort(abs(values), descending=True)
    values, u = t.take_along_axis(values, order), t.take_along_axis(vectors, order[..., None, :])
    return SVDResult(u, abs(values), t.where(values[..., None, :] < 0, -u, u).conj().mT)


@in_linalg
def svdvals(x: GpuBuffer, /) -> GpuBuffer:
    return x.device.solver.svdvals(x)


def need_square(a: GpuBuffer, call: str) -> None:
    if a.ndim < 2 or a.shape[-1] != a.shape[-2]:
        raise LinAlgError(f"{call} needs a square matrix, or a stack of them, not shape {a.shape}")


@fuse
def _of_pivots(pivot: Any, row: Any, place: Any, logarithm: bool) -> Any:
    """Whether one is zero, after which the others mean nothing, and what their product needs."""
    pivot = np.where(row == place, pivot, -pivot)
    if logarithm:
        return (pivot == 0).any(-1), np.sign(pivot).prod(-1), np.log(abs(pivot)).sum(-1)
    return (pivot == 0).any(-1), pivot.prod(-1)


@fuse
def _unless(singular: Any, blank: Any, value: Any, dtype: DType) -> Any:
    return np.where(singular, blank, value).astype(dtype)


def _pivots(a: GpuBuffer, logarithm: bool) -> tuple[GpuBuffer, ...]:
    need_square(a, "a determinant")
    # In double precision, as in NumPy.
    lu, rows = a.device.solver.lu_factor(
        a.astype(result_dtype(a, FLOAT64), copy=False), check=False
    )
    return _of_pivots(last_diagonal(lu), rows, iota(a.device, a.shape[-1]), logarithm)


@in_linalg
def det(a: GpuBuffer) -> GpuBuffer:
    singular, product = _pivots(a, False)
    return _unless(singular, 0, product, inexact(a.dtype))


@in_linalg
def slogdet(a: GpuBuffer) -> SlogdetResult:
    (singular, sign, logarithm), dtype = _pivots(a, True), inexact(a.dtype)
    size = _unless(singular, -np.inf, logarithm, np.finfo(dtype).dtype)
    return SlogdetResult(_unless(singular, 0, sign, dtype), size)


@in_linalg
def matrix_power(a: GpuBuffer, n: int) -> GpuBuffer:
    need_square(a, "matrix_power")
    if not (n := operator.index(n)):
        return eye(a.shape[-1], dtype=a.dtype, device=a.device).broadcast_to(a.shape).copy()
    result = a = inv(a) if n < 0 else a
    for bit in f"{abs(n):b}"[1:]:
        result = matmul(result, result)
        result = matmul(result, a) if bit == "1" else result
    return result


def _per_matrix(tolerance: Operand) -> Operand:
    return tolerance[..., None] if isinstance(tolerance, GpuBuffer) else tolerance


def usual_tolerance(a: GpuBuffer) -> float:
    return max(a.shape[-2:]) * float(np.finfo(inexact(a.dtype)).eps)


@in_linalg
def matrix_rank(
    A: GpuBuffer, tol: Operand | None = None, hermitian: bool = False, *,
    rtol: Operand | None = None,
) -> GpuBuffer:  # fmt: skip
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank takes tol or rtol, not both")
    if A.ndim < 2:
        return A.any().astype(np.int64)
    values = svd(A, compute_uv=False, hermitian=hermitian)
    if tol is not None:
        return (values > _per_matrix(tol)).sum(-1)
    rtol = usual_tolerance(A) if rtol is None else rtol
    return (values > values[..., :1] * _per_matrix(rtol)).sum(-1)


@fuse
def _divided(u: Any, s: Any, cutoff: Any) -> Any:
    return np.where(s > cutoff, np.conj(u) / s, 0)


_UNSET: Any = object()


@in_linalg
def pinv(
    a: GpuBuffer, rcond: Operand | None = None, hermitian: bool = False, *, rtol: Any = _UNSET
) -> GpuBuffer:
    if rcond is not None and rtol is not _UNSET:
        raise ValueError("pinv takes rcond or rtol, not both")
    if rcond is None:
        rcond = 1e-15 if rtol is _UNSET else usual_tolerance(a) if rtol is None else rtol
    u, s, vh = svd(as_inexact(a), False, hermitian=hermitian)
    cutoff = s[..., :1] * _per_matrix(rcond)
    return matmul(vh.conj().mT, _divided(u.mT, s[..., None], cutoff[..., None]))


@in_linalg
def tensorinv(a: GpuBuffer, ind: int = 2) -> GpuBuffer:
    if ind <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    return inv(a.reshape(-1, math.prod(a.shape[ind:]))).reshape(*a.shape[ind:], *a.shape[:ind])


@in_linalg
def tensorsolve(a: GpuBuffer, b: GpuBuffer, axes: Sequence[int] | None = None) -> GpuBuffer:
    if axes is not None:
        a = moveaxis(a, axes, list(range(-len(axes), 0)))
    shape = a.shape[b.ndim :]
    if a.size != (n := math.prod(shape)) ** 2:
        raise LinAlgError(f"shapes {a.shape} and {b.shape} do not make a square system")
    return solve(a.reshape(n, n), b.reshape(-1)).reshape(shape)
