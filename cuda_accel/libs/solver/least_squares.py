"""Least squares by the SVD, which copes with any rank."""

from __future__ import annotations

import math
import numbers
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...driver.memory.arrays import Arrays
from .._shared import choice
from . import iterative, lapack
from .call import Call, Out
from .factors import qr_of
from .job import Job, bits_of
from .matrices import INT32, Matrices
from .systems import sides

#: x, the residuals, the rank and the singular values.
Fit = tuple[GpuBuffer, GpuBuffer, Any, GpuBuffer]

_EPSILON = float(np.finfo(np.float64).eps)


class LeastSquares:
    _port: Port

    def lstsq(
        self, a: GpuBuffer, b: GpuBuffer, rcond: float | None = None, *, method: str = "auto",
        out: Out = None, check: bool = True,
    ) -> Fit:  # fmt: skip
        """`(x, residuals, rank, s)` as in NumPy, where x is the shortest of the best solutions.

        Singular values up to `rcond` times the largest count as zero. `out` is for x, and `method`
        is that of `svd`. The rank comes to the host, except that with `check=False` it is a buffer,
        and then a tall matrix has residuals whatever its rank.
        """
        call = Call(self._port, "lstsq", a, b, square=False)
        m, n = call.m, call.n
        cutoff, method = _cutoff(rcond, max(m, n)), choice(method, "method", iterative.SVD_METHODS)
        if call.type.real.itemsize == 4:
            # As NumPy does. A line through years or prices is too ill-conditioned for less.
            call.widen()
            if method == "auto":
                method = iterative.for_rounded_results(m, n)
        args, real = (call.input(a), method), call.type.real
        right, unknowns = sides(call, b)
        results = (
            call.result(right.columns if m > n else 0, dtype=real),
            call.result(dtype=INT32),
            call.result(min(m, n), dtype=real),
        )
        x, residuals, rank, s = call.run(
            _lstsq, *args, cutoff, right, unknowns, *results, out=out, check=check, outputs=1
        )
        if not check:
            return x, residuals, rank, s

        def finish(ranks: NDArray[Any]) -> Any:
            return x, residuals if (ranks == n).all() else residuals[..., :0], ranks[()], s

        if not rank.size:
            return x, residuals, np.empty(rank.shape, rank.dtype), s
        return self._port.parts[Arrays].download(rank, None, finish)  # type: ignore[return-value]


def _cutoff(rcond: Any, longest: int) -> float:
    if rcond is None:
        return _EPSILON * longest
    if not isinstance(rcond, numbers.Real):
        raise TypeError(f"rcond must be a real number or None, not {type(rcond).__name__}")
    if math.isnan(rcond):
        raise ValueError("rcond cannot be NaN")
    # NumPy hands it to LAPACK, which takes its own epsilon in place of any other.
    return float(rcond) if 0 < float(rcond) < 1 else _EPSILON / 2


def _lstsq(
    job: Job, a: Matrices, method: str, cutoff: float, b: Matrices, x: Matrices,
    residuals: Matrices, rank: Matrices, s: Matrices,
) -> None:  # fmt: skip
    k, columns, members = s.rows, b.columns, b.members
    if method == "jacobi" and iterative.quicker_after_qr(a.rows, a.columns):
        q, r, u = job.empty(k, a.rows, members).T, *(job.empty(m, k, members) for m in (k, a.rows))
        qr_of(job, a, q, r)
        turned, v = iterative.svd(job, r, s, method, vectors=True, full=False)
        lapack.gemm(job, u, q, turned)
    else:
        u, v = iterative.svd(job, a, s, method, vectors=True, full=False)
    b = job.load(b)
    kept, scaled = job.empty(k, columns, members), job.empty(k, columns, members)
    lapack.gemm(job, kept, u.H, b)
    job.zero(rank.ptr, 4 * members)
    job.launch(
        f"divide_rows_{job.type.letter}", members * (columns + 1) * k, scaled.ptr, kept.ptr, s.ptr,
        rank.ptr, bits_of(cutoff), k, columns, members,
    )  # fmt: skip
    by_columns = job.empty(x.rows, columns, members)
    lapack.gemm(job, by_columns, v, scaled)
    job.copy(x, by_columns)
    if residuals.size:
        lapack.gemm(job, b, u, kept, alpha=-1, beta=1)
        lapack.sum_squares(job, residuals.ptr, b)
