"""LAPACK's direct routines on stacks, in place: one batched call, or one call for each matrix.

Matrices are column-major unless a function says otherwise.
"""

from __future__ import annotations

import numpy as np

from ....driver.launch.loader import DEFAULT_SHARED
from .failures import BAD_PIVOT, LOST_DIGITS, SINGULAR, indefinite, zero_diagonal
from .job import THREADS, WARP, Job, bits_of
from .matrices import LIMIT, Matrices

#: `cublasOperation_t` and `cublasFillMode_t`.
N, T, C = 0, 1, 2
LOWER, UPPER = 0, 1

_INDEFINITE = indefinite("a")
_LARGEST_BATCHED = 512
# The steps that one thread takes in our batched QR: at most, and in the time of one cuSOLVER call.
_MOST_QR_STEPS, _QR_STEPS_PER_CALL = 1 << 16, 1 << 10
_MOST_COLUMNS = 65535
# Our kernel for small systems substitutes one column after another.
_MOST_SMALL_COLUMNS = 4
# Batched cuBLAS reports bad arguments on the host, and also by its status, which is enough.
_IGNORED = np.zeros(1, np.int32)
_HOST_INFO: int = _IGNORED.ctypes.data


def _together(members: int, n: int) -> bool:
    """Whether a batched routine, which gives each matrix few threads, beats a loop."""
    return members > 1 and n <= min(_LARGEST_BATCHED, 32 * members)


def _reflected_together(members: int, m: int, n: int) -> bool:
    steps = m * min(m, n) * -(-n // WARP)
    return members > 1 and steps <= min(_MOST_QR_STEPS, _QR_STEPS_PER_CALL * members)


def getrf(job: Job, a: Matrices, pivots: int) -> None:
    m, n, k = a.rows, a.columns, min(a.rows, a.columns)
    info = job.info(a.members, SINGULAR)
    if m == n and _together(a.members, n):
        table = job.table(a, a.members)
        for i, count in a.runs():
            job.blas("getrfBatched", n, table + 8 * i, n, pivots + 4 * k * i, info + 4 * i, count)
        return
    symbol = job.named("getrf")
    work, _ = job.workspace(symbol, (m, n, a.ptr, m))
    for i in range(a.members):
        job.call(symbol, m, n, a.at(i), m, work, pivots + 4 * k * i, info + 4 * i)


def getrs(job: Job, op: int, lu: Matrices, pivots: int, b: Matrices) -> None:
    """`b` has no gaps, and `lu` has as many members or one."""
    n, ld = lu.rows, lu.ld
    if not b.size:
        return
    if _together(lu.members, n) and b.columns <= _MOST_COLUMNS:
        lus, bs = job.table(lu, b.members), job.table(b, b.members)
        for i, count in b._replace(columns=max(n, b.columns)).runs():
            job.blas(
                "getrsBatched", op, n, b.columns, lus + 8 * i, ld, pivots + 4 * n * i,
                bs + 8 * i, n, _HOST_INFO, count,
            )  # fmt: skip
        return
    symbol, info = job.named("getrs"), job.info(1)
    # For a lone `lu`, the members of `b` are one wide matrix.
    columns = b.columns * b.members // lu.members
    most = min(_MOST_COLUMNS, LIMIT // n)
    for i in range(lu.members):
        for j in range(0, columns, most):
            width, sides = min(most, columns - j), b.at(i) + j * n * b.itemsize
            job.call(symbol, op, n, width, lu.at(i), ld, pivots + 4 * n * i, sides, n, info)


def import_pivots(job: Job, piv: Matrices) -> int:
    """LAPACK's pivots from columns of SciPy's."""
    n, members = piv.rows, piv.members
    pivots, info = job.scratch(4 * n * members), job.info(members, BAD_PIVOT)
    args = pivots, piv.ptr, piv.down, piv.step, n, members, info
    job.launch(f"import_pivots_{piv.itemsize}", WARP * members, *args)
    return pivots


def check_diagonal(job: Job, a: Matrices, name: str) -> None:
    """For any layout. The triangular solvers divide by zero without a word."""
    if not job.checked:
        return
    info = job.info(a.members, zero_diagonal(name))
    args = info, a.ptr, a.down + a.across, a.step, a.rows, a.members
    job.launch(f"find_zero_{job.type.letter}", WARP * a.members, *args)


def _margin(job: Job, n: int) -> int:
    """How small a pivot may be beside what it came from. Larger matrices gather more errors."""
    return bits_of(min(max(n, WARP) / 2048, 0.25) if job.doubting else 0)


def doubt_lu(job: Job, lu: Matrices) -> None:
    """`lu` is square, and has no gaps."""
    if job.doubting:
        n, info = lu.rows, job.info(lu.members, LOST_DIGITS, zeroed=True)
        args = info, lu.ptr, n, lu.members, _margin(job, n)
        job.launch(f"doubt_lu_{job.type.letter}", WARP * n * lu.members, *args)


def doubt_cholesky(job: Job, factor: Matrices, a: Matrices) -> None:
    """`factor` has no gaps, and `a` has any layout."""
    if job.doubting:
        n, info = a.rows, job.info(a.members, LOST_DIGITS, zeroed=True)
        args = info, factor.ptr, a.ptr, a.down + a.across, a.step, n, a.members, _margin(job, n)
        job.launch(f"doubt_cholesky_{job.type.letter}", n * a.members, *args)


def small_gesv(job: Job, x: Matrices, a: Matrices, b: Matrices) -> bool:
    """Solves in one kernel, from any layouts into a row-major `x`. False if that does not suit."""
    n, columns = a.rows, b.columns
    shared = THREADS // WARP * n * (n + columns | 1) * job.itemsize
    suits = n <= WARP and columns <= _MOST_SMALL_COLUMNS and shared <= DEFAULT_SHARED
    if not (suits and b.size and a.members == b.members):
        return False
    job.launch(
        f"solve_{job.type.letter}", WARP * a.members, x.ptr, a.ptr, a.down, a.across, a.step,
        b.ptr, b.down, b.across, b.step, n, columns, a.members, job.info(a.members, SINGULAR),
        _margin(job, n), shared=shared,
    )  # fmt: skip
    return True


def small_potrf(job: Job, lower: Matrices, a: Matrices) -> None:
    """From `a`, of any layout and of order up to `WARP`, into `lower`, which has no gaps.

    The copies that cuSOLVER would need take longer than this kernel.
    """
    if a.size:
        ends = lower.ptr, lower.down, lower.across, a.ptr, a.down, a.across, a.step
        info = job.info(a.members, _INDEFINITE)
        args = *ends, a.rows, a.members, info, _margin(job, a.rows)
        job.launch(f"cholesky_{job.type.letter}", WARP * a.members, *args)


def potrf(job: Job, a: Matrices) -> None:
    """The lower form, which is much the faster. A stack may lose its upper triangles."""
    n, code, info = a.rows, job.type.code, job.info(a.members, _INDEFINITE)
    if _together(a.members, n):
        table = job.table(a, a.members)
        for i, count in a.runs():
            job.call(job.named("potrfBatched"), LOWER, n, table + 8 * i, n, info + 4 * i, count)
        return
    symbol, params = "cusolverDnXpotrf", job.actor.params
    work = job.workspaces(symbol, (LOWER, n, code, a.ptr, n, code))
    for i in range(a.members):
        job.call(symbol, params, LOWER, n, code, a.at(i), n, code, *work, info + 4 * i)


def trsm(job: Job, a: Matrices, lower: bool, unit: bool, b: Matrices) -> None:
    """b = a⁻¹b. `a` has any layout, and as many members as `b` or one. `b` has either order."""
    if not b.size:
        return
    right = not b.ld
    if right:
        a, b, lower = a.T, b.T, not lower
    a, op = _as_operand(job, a)
    uplo = LOWER if lower == (op == N) else UPPER
    form = int(right), uplo, op, int(unit), b.rows, b.columns, job.scalar(1)
    if _together(b.members, a.rows):
        triangles, bs = job.table(a, b.members), job.table(b, b.members)
        for i, count in b.runs():
            job.blas("trsmBatched_64", *form, triangles + 8 * i, a.ld, bs + 8 * i, b.ld, count)
    else:
        for i in range(b.members):
            job.blas("trsm_v2_64", *form, a.at(i % a.members), a.ld, b.at(i), b.ld)


def gemm(job: Job, c: Matrices, a: Matrices, b: Matrices, alpha: int = 1, beta: int = 0) -> None:
    """c = alpha a b + beta c. `a` and `b` have any layout."""
    inner = a.columns
    if c.size and inner:
        (a, op_a), (b, op_b) = _as_operand(job, a), _as_operand(job, b)
        job.blas(
            "gemmStridedBatched_64", op_a, op_b, c.rows, c.columns, inner, job.scalar(alpha),
            a.ptr, a.ld, a.step, b.ptr, b.ld, b.step, job.scalar(beta), c.ptr, c.ld, c.step,
            c.members,
        )  # fmt: skip
    elif not beta:
        job.zero(c.ptr, c.size * c.itemsize)


def sum_squares(job: Job, sums: int, a: Matrices) -> None:
    """Each column's squared norm: its product with itself, seen as real numbers."""
    real = job.type.real
    length = a.rows * a.itemsize // real.itemsize
    one, zero = job.scalar(1), job.scalar(0)
    columns = a.ptr, length, length
    args = T, N, 1, 1, length, one, *columns, *columns, zero, sums, 1, 1, a.columns * a.members
    job.blas("gemmStridedBatched_64", *args, real=True)


def _as_operand(job: Job, a: Matrices) -> tuple[Matrices, int]:
    """Column-major matrices, and the operation that makes `a` of them."""
    conjugated = a.conjugated and job.complex
    if a.ld and not conjugated:
        return a, N
    if a.T.ld:
        return a.T, C if conjugated else T
    return job.load(a), N


def geqrf(job: Job, a: Matrices, tau: Matrices) -> None:
    m, n, code = a.rows, a.columns, job.type.code
    if not a.size:
        return
    if _reflected_together(a.members, m, n):
        args = a.ptr, a.step, tau.ptr, m, n, a.members
        job.launch(f"reflect_{job.type.letter}", WARP * a.members, *args)
        return
    symbol, params, info = "cusolverDnXgeqrf", job.actor.params, job.info(1)
    work = job.workspaces(symbol, (m, n, code, a.ptr, m, code, tau.ptr, code))
    for i in range(a.members):
        job.call(symbol, params, m, n, code, a.at(i), m, code, tau.at(i), code, *work, info)


def orgqr(job: Job, q: Matrices, factors: Matrices, tau: Matrices) -> None:
    """Fill row-major `q`. `factors` has room for as many columns, and is destroyed."""
    m, n, k = q.rows, q.columns, tau.rows
    if not k:
        job.identity(q)
    elif _reflected_together(q.members, m, n):
        # No library has a batched form.
        args = q.ptr, factors.ptr, factors.step, tau.ptr, m, n, k, q.members
        job.launch(f"form_q_{job.type.letter}", q.members * n, *args)
    else:
        symbol, info = job.named("orgqr", "ungqr"), job.info(1)
        work = job.workspace(symbol, (m, n, k, factors.ptr, m, tau.ptr))
        for i in range(q.members):
            job.call(symbol, m, n, k, factors.at(i), m, tau.at(i), *work, info)
        job.copy(q, factors._replace(columns=n))
