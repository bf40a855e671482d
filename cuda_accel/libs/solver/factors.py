"""LU, Cholesky and QR."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from .._shared import choice
from . import lapack
from .call import Call, Out
from .job import REAL_DIAGONAL, WARP, ZERO_ABOVE, ZERO_BELOW, Job
from .matrices import INT32, Matrices

_QR_MODES = {mode: mode for mode in ("reduced", "complete", "r", "raw")}


class QRResult(NamedTuple):
    """`Q` has orthonormal columns, and `R` is upper triangular."""

    Q: GpuBuffer
    R: GpuBuffer


class Factors:
    _port: Port

    def lu_factor(
        self, a: GpuBuffer, *, out: Out = None, check: bool = True
    ) -> tuple[GpuBuffer, GpuBuffer]:
        """`(lu, piv)` as in SciPy: row i was swapped with row `piv[i]`, counted from 0."""
        call = Call(self._port, "lu_factor", a, square=False)
        m, n = call.m, call.n
        results = call.result(m, n, by_columns=True), call.result(min(m, n), dtype=INT32)
        lu, piv = call.run(_lu, call.input(a), *results, out=out, check=check)
        return lu, piv

    def cholesky(
        self, a: GpuBuffer, *, upper: bool = False, out: Out = None, check: bool = True
    ) -> GpuBuffer:
        """The L with LLᴴ = A, or the U with UᴴU = A. It reads only that triangle of `a`."""
        call = Call(self._port, "cholesky", a)
        source, factor = call.input(a), call.result(call.n, call.n)
        if upper:
            source, factor = source.T, factor.T
        return call.run(_cholesky, source, factor, out=out, check=check, with_care=True)[0]

    def cho_factor(
        self, a: GpuBuffer, lower: bool = False, *, out: Out = None, check: bool = True
    ) -> tuple[GpuBuffer, bool]:
        """`cholesky` as SciPy has it, for `cho_solve`."""
        return self.cholesky(a, upper=not lower, out=out, check=check), bool(lower)

    @overload
    def qr(
        self, a: GpuBuffer, mode: Literal["reduced", "complete"] = ..., *, out: Out = ...,
        check: bool = ...,
    ) -> QRResult: ...  # fmt: skip

    @overload
    def qr(self, a: GpuBuffer, mode: str, *, out: Out = ..., check: bool = ...) -> Any: ...

    def qr(
        self, a: GpuBuffer, mode: str = "reduced", *, out: Out = None, check: bool = True
    ) -> Any:
        """`(Q, R)`, "reduced" or "complete"; R alone for "r"; or LAPACK's `(h, tau)` for "raw".

        It cannot fail, so it never waits.
        """
        call, mode = Call(self._port, "qr", a, square=False), choice(mode, "mode", _QR_MODES)
        m, n, source = call.m, call.n, call.input(a)
        k = m if mode == "complete" else min(m, n)
        if mode == "raw":
            h, tau = call.result(n, m), call.result(k)
            return tuple(call.run(_reflectors, source, h.T, tau, out=out, check=False))
        q = None if mode == "r" else call.result(m, k)
        results = call.run(qr_of, source, q, call.result(k, n), out=out, check=False)
        return results[0] if q is None else QRResult(*results)


def _lu(job: Job, a: Matrices, lu: Matrices, piv: Matrices) -> None:
    job.copy(lu, a)
    lapack.getrf(job, lu, piv.ptr)
    job.launch("export_pivots", piv.size, piv.ptr, piv.size)


def _cholesky(job: Job, a: Matrices, lower: Matrices) -> None:
    if a.rows <= WARP:
        lapack.small_potrf(job, lower, a)
    elif a.members == 1 and lower.ld:
        job.copy(lower, a, ZERO_ABOVE | REAL_DIAGONAL)
        lapack.potrf(job, lower)
        lapack.doubt_cholesky(job, lower, a)
    else:
        factor = job.load(a, ZERO_ABOVE | REAL_DIAGONAL)
        lapack.potrf(job, factor)
        lapack.doubt_cholesky(job, factor, a)
        job.copy(lower, factor, ZERO_ABOVE)


def _reflectors(job: Job, a: Matrices, factors: Matrices, tau: Matrices) -> None:
    job.copy(factors, a)
    lapack.geqrf(job, factors, tau)


def qr_of(job: Job, a: Matrices, q: Matrices | None, r: Matrices) -> None:
    # A complete Q is formed in place, and may be wider than `a`.
    factors = job.empty(a.rows, max(a.columns, r.rows), a.members)._replace(columns=a.columns)
    tau = job.empty(min(a.rows, a.columns), 1, a.members)
    _reflectors(job, a, factors, tau)
    job.copy(r, factors, ZERO_BELOW)
    if q is not None:
        lapack.orgqr(job, q, factors, tau)
