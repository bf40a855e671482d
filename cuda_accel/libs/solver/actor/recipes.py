"""The routines that make up each of the solver's methods. Each writes its steps to a `Job`."""

from __future__ import annotations

from . import iterative, lapack
from .failures import NOT_FINITE
from .job import REAL_DIAGONAL, WARP, ZERO_ABOVE, ZERO_BELOW, Job, bits_of
from .lapack import LOWER
from .matrices import Matrices


def solve(job: Job, a: Matrices, b: Matrices, x: Matrices) -> None:
    if not lapack.small_gesv(job, x, a, b):
        _substitute(job, lapack.N, *_factored(job, a), b, x)


def inv(job: Job, a: Matrices, x: Matrices) -> None:
    # The inverse of the transpose, by columns, is the inverse by rows.
    job.identity(x)
    lapack.getrs(job, lapack.T, *_factored(job, a), x.T)


def lu_solve(job: Job, lu: Matrices, piv: Matrices, op: int, b: Matrices, x: Matrices) -> None:
    pivots = lapack.import_pivots(job, piv)
    lapack.check_diagonal(job, lu, "lu")
    _substitute(job, op, lu if lu.ld else job.load(lu), pivots, b, x)


def cho_solve(job: Job, lower: Matrices, b: Matrices, x: Matrices) -> None:
    lapack.check_diagonal(job, lower, "c")
    job.copy(x, b)
    lapack.trsm(job, lower, True, False, x)
    lapack.trsm(job, lower.H, False, False, x)


def solve_triangular(
    job: Job, a: Matrices, lower: bool, unit: bool, b: Matrices, x: Matrices
) -> None:
    if not unit:
        lapack.check_diagonal(job, a, "a")
    job.copy(x, b)
    lapack.trsm(job, a, lower, unit, x)


def _factored(job: Job, a: Matrices) -> tuple[Matrices, int]:
    lu, pivots = job.load(a), job.scratch(4 * a.rows * a.members)
    lapack.getrf(job, lu, pivots)
    lapack.doubt_lu(job, lu)
    return lu, pivots


def _substitute(job: Job, op: int, lu: Matrices, pivots: int, b: Matrices, x: Matrices) -> None:
    if x.ld:
        job.copy(x, b)
        lapack.getrs(job, op, lu, pivots, x)
    else:
        by_columns = job.load(b)
        lapack.getrs(job, op, lu, pivots, by_columns)
        job.copy(x, by_columns)


def lu_factor(job: Job, a: Matrices, lu: Matrices, piv: Matrices) -> None:
    job.copy(lu, a)
    lapack.getrf(job, lu, piv.ptr)
    job.launch("export_pivots", piv.size, piv.ptr, piv.size)


def cholesky(job: Job, a: Matrices, lower: Matrices) -> None:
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


def reflectors(job: Job, a: Matrices, factors: Matrices, tau: Matrices) -> None:
    job.copy(factors, a)
    lapack.geqrf(job, factors, tau)


def qr(job: Job, a: Matrices, q: Matrices | None, r: Matrices) -> None:
    # A complete Q is formed in place, and may be wider than `a`.
    factors = job.empty(a.rows, max(a.columns, r.rows), a.members)._replace(columns=a.columns)
    tau = job.empty(min(a.rows, a.columns), 1, a.members)
    reflectors(job, a, factors, tau)
    job.copy(r, factors, ZERO_BELOW)
    if q is not None:
        lapack.orgqr(job, q, factors, tau)


def eigh(
    job: Job, a: Matrices, b: Matrices | None, kind: int, uplo: int, w: Matrices, v: Matrices | None
) -> None:
    changes = REAL_DIAGONAL | (ZERO_ABOVE if uplo == LOWER else ZERO_BELOW)
    finite = job.info(a.members, NOT_FINITE, zeroed=True)
    a = job.load(a, changes, finite)
    if b is None:
        iterative.syevd(job, a, uplo, w, v is not None)
    else:
        iterative.sygvd(job, kind, a, job.load(b, changes, finite), uplo, w, v is not None)
    if v is not None:
        job.copy(v, a)


def eig(job: Job, a: Matrices, w: Matrices, v: Matrices | None) -> None:
    a = job.load(a, finite=job.info(a.members, NOT_FINITE, zeroed=True))
    # The QR iteration may never return from a NaN.
    job.verify()
    vectors = job.empty(a.rows, a.rows, 0 if v is None else a.members)
    iterative.geev(job, a, w, vectors)
    if v is not None:
        job.copy(v, vectors)


def singular_values(job: Job, a: Matrices, method: str, s: Matrices) -> None:
    iterative.svd(job, a, s, method, vectors=False, full=False)


def svd(
    job: Job, a: Matrices, method: str, full: bool, u: Matrices, s: Matrices, vh: Matrices
) -> None:
    left, right = iterative.svd(job, a, s, method, vectors=True, full=full)
    job.copy(u, left)
    job.copy(vh, right.H)


def lstsq(
    job: Job, a: Matrices, method: str, cutoff: float, b: Matrices, x: Matrices,
    residuals: Matrices, rank: Matrices, s: Matrices,
) -> None:  # fmt: skip
    k, columns, members = s.rows, b.columns, b.members
    if method == "jacobi" and iterative.quicker_after_qr(a.rows, a.columns):
        q, r, u = job.empty(k, a.rows, members).T, *(job.empty(m, k, members) for m in (k, a.rows))
        qr(job, a, q, r)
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
