"""Hermitian eigenproblems and the singular value decomposition."""

from __future__ import annotations

from typing import Any, Literal, NamedTuple, overload

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from .._shared import choice
from . import iterative
from .call import Call, Out
from .failures import NOT_FINITE
from .job import REAL_DIAGONAL, ZERO_ABOVE, ZERO_BELOW, Job
from .lapack import LOWER, UPPER
from .matrices import Matrices

_TRIANGLES = {"L": LOWER, "U": UPPER}


class EighResult(NamedTuple):
    """The eigenvalues in ascending order, and the eigenvectors as columns."""

    eigenvalues: GpuBuffer
    eigenvectors: GpuBuffer


class SVDResult(NamedTuple):
    """The factors of `U @ diag(S) @ Vh`, with `S` in descending order."""

    U: GpuBuffer
    S: GpuBuffer
    Vh: GpuBuffer


class Spectra:
    _port: Port

    def eigh(
        self, a: GpuBuffer, UPLO: str = "L", *, b: GpuBuffer | None = None, type: int = 1,
        out: Out = None, check: bool = True,
    ) -> EighResult:  # fmt: skip
        """Ascending eigenvalues, and eigenvectors as columns, from one triangle of `a`.

        With a positive definite `b`, it solves Av = λBv for `type` 1, ABv = λv for 2, and
        BAv = λv for 3, as SciPy does.
        """
        return EighResult(*self._eigen("eigh", a, UPLO, b, type, out, check, vectors=True))

    def eigvalsh(
        self, a: GpuBuffer, UPLO: str = "L", *, b: GpuBuffer | None = None, type: int = 1,
        out: Out = None, check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """The eigenvalues of `eigh` alone."""
        return self._eigen("eigvalsh", a, UPLO, b, type, out, check, vectors=False)[0]

    def _eigen(
        self, name: str, a: GpuBuffer, triangle: str, b: GpuBuffer | None, kind: int, out: Out,
        check: bool, vectors: bool,
    ) -> list[GpuBuffer]:  # fmt: skip
        if isinstance(triangle, GpuBuffer):
            raise TypeError(f"the second argument of {name} is UPLO: pass a second matrix as b=")
        call = Call(self._port, name, a) if b is None else Call(self._port, name, a, b)
        uplo = choice(triangle, "UPLO", _TRIANGLES)
        if kind not in (1, 2, 3):
            raise ValueError(f"type must be 1, 2 or 3, not {kind!r}")
        if b is not None:
            if b.shape[-2:] != a.shape[-2:]:
                raise ValueError(f"b has shape {b.shape}, but must be {call.n} by {call.n} as a is")
            # Either may be the one that fails.
            call.own = call.batch
        pencil = call.input(a), None if b is None else call.input(b)
        w = call.result(call.n, dtype=call.type.real)
        v = call.result(call.n, call.n) if vectors else None
        return call.run(_eigh, *pencil, int(kind), uplo, w, v, out=out, check=check)

    @overload
    def svd(
        self, a: GpuBuffer, full_matrices: bool = ..., compute_uv: Literal[True] = ..., *,
        method: str = ..., out: Out = ..., check: bool = ...,
    ) -> SVDResult: ...  # fmt: skip

    @overload
    def svd(
        self, a: GpuBuffer, full_matrices: bool = ..., compute_uv: bool = ..., *,
        method: str = ..., out: Out = ..., check: bool = ...,
    ) -> Any: ...  # fmt: skip

    def svd(
        self, a: GpuBuffer, full_matrices: bool = True, compute_uv: bool = True, *,
        method: str = "auto", out: Out = None, check: bool = True,
    ) -> Any:  # fmt: skip
        """`(U, S, Vh)` with descending S, or S alone. `method` may be "qr", "jacobi" or "polar"."""
        call = Call(self._port, "svd", a, square=False)
        m, n, k = call.m, call.n, min(call.m, call.n)
        method = svd_method(call, method, bool(compute_uv))
        args = call.input(a), method
        if not compute_uv:
            s = call.result(k, dtype=call.type.real)
            return call.run(_singular_values, *args, s, out=out, check=check)[0]
        full = bool(full_matrices)
        u = call.result(m, m if full else k)
        s = call.result(k, dtype=call.type.real)
        vh = call.result(n if full else k, n)
        return SVDResult(*call.run(_svd, *args, full, u, s, vh, out=out, check=check))

    def svdvals(
        self, a: GpuBuffer, *, method: str = "auto", out: Out = None, check: bool = True
    ) -> GpuBuffer:
        """The singular values of `svd` alone."""
        values: GpuBuffer = self.svd(a, compute_uv=False, method=method, out=out, check=check)
        return values


def svd_method(call: Call, method: str, vectors: bool) -> str:
    """Checks the user's choice, and may change the call's precision."""
    method = choice(method, "method", iterative.SVD_METHODS)
    single = call.type.real.itemsize == 4
    if method == "auto" and single and iterative.suits_polar(call.m, call.n, vectors):
        # In single precision gesvdp perturbs even ordinary large matrices. In double precision its
        # perturbations are lost in the rounding.
        call.widen()
        return "polar"
    return method


def _eigh(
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


def _singular_values(job: Job, a: Matrices, method: str, s: Matrices) -> None:
    iterative.svd(job, a, s, method, vectors=False, full=False)


def _svd(
    job: Job, a: Matrices, method: str, full: bool, u: Matrices, s: Matrices, vh: Matrices
) -> None:
    left, right = iterative.svd(job, a, s, method, vectors=True, full=full)
    job.copy(u, left)
    job.copy(vh, right.H)
