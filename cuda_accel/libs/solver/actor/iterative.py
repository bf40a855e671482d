"""cuSOLVER's eigenvalue and singular value routines on stacks."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from .failures import NO_CONVERGENCE, NOT_FINITE, indefinite
from .job import Job
from .matrices import PRECISIONS, Matrices
from .state import SolverActor

# gesvdjBatched takes no more rows or columns than this, and up to it syevjBatched is the fastest.
_LARGEST_JACOBI_BATCH = 32
# On a thin matrix of up to so many elements, gesvd's time goes in launches and waits.
_MOST_JACOBI = 1 << 14
# From this many rows and columns gesvdp is faster than gesvd: with vectors, and without.
_LEAST_POLAR = {True: 64, False: 128}
# XsyevBatched refuses some batches of about twice this. It wants hundreds of KiB even for each tiny
# matrix, so its workspace is bounded too.
_MOST_EIGENPROBLEMS = 1 << 14
_MOST_EIGEN_WORKSPACE = 1 << 30

SVD_METHODS = {name: name for name in ("auto", "qr", "jacobi", "polar")}

#: Left singular vectors, and right ones.
Bases = tuple[Matrices, Matrices]


def syevd(job: Job, a: Matrices, uplo: int, w: Matrices, vectors: bool) -> None:
    """The vectors replace `a`."""
    n, code, real = a.rows, job.type.code, job.type.real_code
    info, params = job.info(a.members, NO_CONVERGENCE), job.actor.params

    def problem(i: int) -> tuple[int, ...]:
        return int(vectors), uplo, n, code, a.at(i), n, real, w.at(i), code

    if a.members > 1 and n <= _LARGEST_JACOBI_BATCH:
        symbol, options = job.named("syevjBatched", "heevjBatched"), job.actor.syevj
        wanted, runs = (int(vectors), uplo, n), list(a.runs())
        small = job.workspace(symbol, (*wanted, a.ptr, n, w.ptr), options, runs[0][1])
        for i, count in runs:
            job.call(symbol, *wanted, a.at(i), n, w.at(i), *small, info + 4 * i, options, count)
        return
    symbol = "cusolverDnXsyevBatched"
    if a.members > 1 and job.actor.lib.has(symbol):
        budget = min(_MOST_EIGEN_WORKSPACE, job.actor.session.properties.total_memory // 16)
        _, most = next(a.runs(_MOST_EIGENPROBLEMS))
        while most > 1 and job.sizes(symbol, problem(0), most)[0] > budget:
            most //= 2
        work = job.workspaces(symbol, problem(0), most)
        for i, count in a.runs(most):
            job.call(symbol, params, *problem(i), *work, info + 4 * i, count)
        return
    symbol = "cusolverDnXsyevd"
    work = job.workspaces(symbol, problem(0))
    for i in range(a.members):
        job.call(symbol, params, *problem(i), *work, info + 4 * i)


def sygvd(
    job: Job, kind: int, a: Matrices, b: Matrices, uplo: int, w: Matrices, vectors: bool
) -> None:
    """The vectors replace `a`, and Cholesky's factor replaces `b`."""
    n, symbol = a.rows, job.named("sygvd", "hegvd")
    info = job.info(a.members, indefinite("b", offset=n))

    def problem(i: int) -> tuple[int, ...]:
        return kind, int(vectors), uplo, n, a.at(i), n, b.at(i), n, w.at(i)

    work = job.workspace(symbol, problem(0))
    for i in range(a.members):
        job.call(symbol, *problem(i), *work, info + 4 * i)


def geev(job: Job, a: Matrices, w: Matrices, v: Matrices) -> None:
    """It destroys `a`. `w` is complex, and `v` has no members if the vectors are not wanted."""
    n, code, vectors = a.rows, job.type.code, int(v.members > 0)
    spectral = PRECISIONS["Z" if job.type.real.itemsize == 8 else "C"].code
    info = job.info(a.members, NO_CONVERGENCE)

    def problem(i: int) -> tuple[int, ...]:
        bases = code, 0, n, code, v.at(i) * vectors, n
        return 0, vectors, n, code, a.at(i), n, spectral, w.at(i), *bases, code

    symbol = "cusolverDnXgeev"
    work = job.workspaces(symbol, problem(0))
    for i in range(a.members):
        job.call(symbol, job.actor.params, *problem(i), *work, info + 4 * i)


def suits_polar(m: int, n: int, vectors: bool) -> bool:
    return min(m, n) >= _LEAST_POLAR[vectors]


def for_rounded_results(m: int, n: int) -> str:
    """The method for results that are rounded to single precision, which hides Jacobi's errors."""
    return "jacobi" if min(m, n) <= _LARGEST_JACOBI_BATCH and m * n <= _MOST_JACOBI else "auto"


def quicker_after_qr(m: int, n: int) -> bool:
    """Whether R would fit the batched Jacobi routine, which makes one launch and no wait."""
    return 0 < n <= _LARGEST_JACOBI_BATCH < m


def svd(job: Job, a: Matrices, s: Matrices, method: str, vectors: bool, full: bool) -> Bases:
    """U and V, in scratch memory, of matrices of any layout and shape. `a` is left alone."""
    if a.rows < a.columns:
        # gesvd takes no wide matrix.
        v, u = svd(job, a.H, s, method, vectors, full)
        return u, v
    if not a.size:
        u = job.empty(a.rows, a.rows if full else 0, a.members)
        job.identity(u)
        return u, job.empty(0, 0, a.members)
    copy = job.load(a, finite=job.info(a.members, NOT_FINITE, zeroed=True))
    if method == "jacobi" or (method == "auto" and a.rows <= _LARGEST_JACOBI_BATCH):
        return _by_jacobi(job, copy, s, job.info(a.members, NO_CONVERGENCE), vectors, full)
    # Even for an unchecked call, since gesvd may never return from a NaN.
    job.verify()
    info = job.info(a.members, NO_CONVERGENCE)
    if method == "qr" or (method == "auto" and not suits_polar(a.rows, a.columns, vectors)):
        u, v = _bases(job, a, vectors, full)
        _by_qr(job, copy, s, u, v, info, vectors)
        return u, v.H
    u, v = _bases(job, a, True, full)
    perturbations = np.zeros(a.members)
    _by_polar(job, copy, s, u, v, info, vectors, perturbations)
    if method == "auto":
        with job.only_if(_inexact, job.actor, info, perturbations):
            job.copy(copy, a)
            vh = job.empty(v.rows, v.columns, v.members * vectors)
            _by_qr(job, copy, s, u, vh, info, vectors)
            job.copy(v._replace(members=vh.members), vh.H)
    return u, v


def _bases(job: Job, a: Matrices, needed: bool, full: bool) -> Bases:
    m, n, members = a.rows, a.columns, a.members if needed else 0
    return job.empty(m, m if full else n, members), job.empty(n, n, members)


def _inexact(actor: SolverActor, info: int, perturbations: NDArray[np.float64]) -> bool:
    failed = [values.any() for _, values in actor.statuses(info, len(perturbations))]
    return any(failed) or bool(perturbations.any())


def _by_qr(
    job: Job, a: Matrices, s: Matrices, u: Matrices, vh: Matrices, info: int, vectors: bool
) -> None:
    m, n, code, real = a.rows, a.columns, job.type.code, job.type.real_code
    wanted = ord("N" if not vectors else "A" if u.columns > n else "S")

    def problem(i: int) -> tuple[int, ...]:
        bases = code, u.at(i * vectors), m, code, vh.at(i * vectors), n
        return wanted, wanted, m, n, code, a.at(i), m, real, s.at(i), *bases, code

    symbol = "cusolverDnXgesvd"
    work = job.workspaces(symbol, problem(0))
    for i in range(a.members):
        job.call(symbol, job.actor.params, *problem(i), *work, info + 4 * i)


def _by_jacobi(job: Job, a: Matrices, s: Matrices, info: int, vectors: bool, full: bool) -> Bases:
    m, n, options = a.rows, a.columns, job.actor.gesvdj
    batched = m <= _LARGEST_JACOBI_BATCH
    # These routines want room for the vectors even if they are not to compute them.
    u, v = _bases(job, a, True, full or batched)

    def problem(i: int) -> tuple[int, ...]:
        return m, n, a.at(i), m, s.at(i), u.at(i), m, v.at(i), n

    if batched:
        symbol, runs = job.named("gesvdjBatched"), list(a.runs())
        work = job.workspace(symbol, (int(vectors), *problem(0)), options, runs[0][1])
        for i, count in runs:
            job.call(symbol, int(vectors), *problem(i), *work, info + 4 * i, options, count)
        return u if full else u._replace(columns=n), v
    symbol, wanted = job.named("gesvdj"), (int(vectors), int(not full))
    work = job.workspace(symbol, (*wanted, *problem(0)), options)
    for i in range(a.members):
        job.call(symbol, *wanted, *problem(i), *work, info + 4 * i, options)
    return u, v


def _by_polar(
    job: Job, a: Matrices, s: Matrices, u: Matrices, v: Matrices, info: int, vectors: bool,
    perturbations: NDArray[np.float64],
) -> None:  # fmt: skip
    """It perturbs a matrix that is nearly singular, and says on the host by how much."""
    m, n, code, real = a.rows, a.columns, job.type.code, job.type.real_code
    wanted = int(vectors), int(u.columns == n)

    def problem(i: int) -> tuple[int, ...]:
        bases = code, u.at(i), m, code, v.at(i), n
        return *wanted, m, n, code, a.at(i), m, real, s.at(i), *bases, code

    symbol, params, first = "cusolverDnXgesvdp", job.actor.params, perturbations.ctypes.data
    work = job.workspaces(symbol, problem(0))
    # This step also keeps the array alive for as long as the script.
    job.add(perturbations.fill, 0)
    for i in range(a.members):
        job.call(symbol, params, *problem(i), *work, info + 4 * i, first + 8 * i)
