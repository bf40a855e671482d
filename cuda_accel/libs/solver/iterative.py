"""cuSOLVER's eigenvalue and singular value routines on stacks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .failures import NO_CONVERGENCE, NOT_FINITE, indefinite
from .job import Job
from .matrices import Matrices

# gesvdjBatched takes no more rows or columns than this.
_LARGEST_JACOBI_BATCH = 32
# XsyevBatched refuses some batches of about twice this.
_MOST_EIGENPROBLEMS = 1 << 14

#: Left singular vectors, and right ones.
Bases = tuple[Matrices, Matrices]


def syevd(job: Job, a: Matrices, uplo: int, w: Matrices, vectors: bool) -> None:
    """The vectors replace `a`."""
    n, code, real = a.rows, job.type.code, job.type.real_code
    info, params = job.info(a.members, NO_CONVERGENCE), job.actor.params

    def problem(i: int) -> tuple[int, ...]:
        return int(vectors), uplo, n, code, a.at(i), n, real, w.at(i), code

    symbol = "cusolverDnXsyevBatched"
    if a.members > 1 and job.actor.lib.has(symbol):
        runs = list(a.runs(_MOST_EIGENPROBLEMS))
        works = {count: job.workspaces(symbol, problem(0), count) for count in dict(runs).values()}
        for i, count in runs:
            job.call(symbol, params, *problem(i), *works[count], info + 4 * i, count)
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
    a = job.load(a, finite=job.info(a.members, NOT_FINITE, zeroed=True))
    if method == "auto":
        method = "jacobi" if a.rows <= _LARGEST_JACOBI_BATCH else "qr"
    return _METHODS[method](job, a, s, job.info(a.members, NO_CONVERGENCE), vectors, full)


def _by_qr(job: Job, a: Matrices, s: Matrices, info: int, vectors: bool, full: bool) -> Bases:
    m, n, code, real = a.rows, a.columns, job.type.code, job.type.real_code
    members = a.members if vectors else 0
    u, vh = job.empty(m, m if full else n, members), job.empty(n, n, members)
    wanted = ord("N" if not vectors else "A" if full else "S")

    def problem(i: int) -> tuple[int, ...]:
        bases = code, u.at(i * vectors), m, code, vh.at(i * vectors), n
        return wanted, wanted, m, n, code, a.at(i), m, real, s.at(i), *bases, code

    symbol = "cusolverDnXgesvd"
    work = job.workspaces(symbol, problem(0))
    for i in range(a.members):
        job.call(symbol, job.actor.params, *problem(i), *work, info + 4 * i)
    return u, vh.H


def _by_jacobi(job: Job, a: Matrices, s: Matrices, info: int, vectors: bool, full: bool) -> Bases:
    m, n, options = a.rows, a.columns, job.actor.jacobi
    batched = m <= _LARGEST_JACOBI_BATCH
    # These routines want room for the vectors even if they are not to compute them.
    u, v = job.empty(m, m if full or batched else n, a.members), job.empty(n, n, a.members)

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


def _by_polar(job: Job, a: Matrices, s: Matrices, info: int, vectors: bool, full: bool) -> Bases:
    m, n, code, real = a.rows, a.columns, job.type.code, job.type.real_code
    u, v = job.empty(m, m if full else n, a.members), job.empty(n, n, a.members)
    perturbation = np.zeros(1)

    def problem(i: int) -> tuple[int, ...]:
        bases = code, u.at(i), m, code, v.at(i), n
        return int(vectors), int(not full), m, n, code, a.at(i), m, real, s.at(i), *bases, code

    symbol, params = "cusolverDnXgesvdp", job.actor.params
    work = job.workspaces(symbol, problem(0))
    for i in range(a.members):
        job.call(symbol, params, *problem(i), *work, info + 4 * i, perturbation.ctypes.data)
    return u, v


_METHODS: dict[str, Callable[[Job, Matrices, Matrices, int, bool, bool], Bases]] = {
    "qr": _by_qr,
    "jacobi": _by_jacobi,
    "polar": _by_polar,
}
SVD_METHODS = {name: name for name in ("auto", *_METHODS)}
