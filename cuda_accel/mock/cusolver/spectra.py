"""Eigenproblems and the singular value decomposition."""

from __future__ import annotations

from typing import Any

import numpy as np

from .. import lapack
from ..lib import Status
from ..toolkit import Access, Array, Element, Values, vector
from .dense import (
    C64,
    C128,
    F32,
    I32,
    REAL,
    Dense,
    DenseHandle,
    GesvdjInfo,
    SyevjInfo,
    Task,
    destroy,
)

_LARGEST_JACOBI_BATCH = 32


class Spectra(Dense):
    def syevd(
        self, t: Element, jobz: int, uplo: int, n: int, a: int, lda: int, w: int, count: int
    ) -> Task:
        stack, lower = self.matrix("A", a, t, n, n, lda, count), self.is_lower(uplo)
        spectra, vectors = Array("W", w, REAL[t], (count, n), (n, 1)), self.wants_vectors(jobz)

        def compute(memory: Access) -> Values:
            whole = np.array([lapack.hermitian(each, lower) for each in memory.load(stack)])
            bad = _sanitise(whole)
            values, bases = np.linalg.eigh(whole)
            values[bad] = bases[bad] = np.nan
            memory.store(spectra, values)
            memory.store(stack, bases if vectors else np.nan)
            return bad

        return Task(t, count * n * n, compute, count)

    def syevj_batched(
        self, t: Element, jobz: int, uplo: int, n: int, a: int, lda: int, w: int, options: int,
        count: int,
    ) -> Task:  # fmt: skip
        self.machine.get(options, SyevjInfo, self.invalid_value)
        return self.syevd(t, jobz, uplo, n, a, lda, w, count)

    def xsyevd(
        self, jobz: int, uplo: int, n: int, code: int, a: int, lda: int, real: int, w: int,
        compute: int,
    ) -> Task:  # fmt: skip
        return self.xsyev_batched(jobz, uplo, n, code, a, lda, real, w, compute, 1)

    def xsyev_batched(
        self, jobz: int, uplo: int, n: int, code: int, a: int, lda: int, real: int, w: int,
        compute: int, count: int,
    ) -> Task:  # fmt: skip
        return self.syevd(self.one_type(code, compute, real=real), jobz, uplo, n, a, lda, w, count)

    def sygvd(
        self, t: Element, kind: int, jobz: int, uplo: int, n: int, a: int, lda: int, b: int,
        ldb: int, w: int,
    ) -> Task:  # fmt: skip
        self.enum("cusolverEigType_t", kind)
        left, right = self.matrix("A", a, t, n, n, lda), self.matrix("B", b, t, n, n, ldb)
        lower, vectors = self.is_lower(uplo), self.wants_vectors(jobz)

        def compute(memory: Access) -> int:
            whole, factor = (lapack.hermitian(memory.load(x), lower) for x in (left, right))
            destroy(memory, left)
            if status := lapack.potrf(factor):
                return n + status
            factor, triangle = np.tril(factor), np.tri(n, dtype=bool)
            stored, where = (factor, triangle) if lower else (factor.conj().T, triangle.T)
            memory.store(right, stored, where)
            if _sanitise(whole) or _sanitise(factor):
                return 1
            inverse = np.linalg.inv(factor)
            outer = inverse if kind == 1 else factor.conj().T
            values, basis = np.linalg.eigh(outer @ whole @ outer.conj().T)
            memory.store(vector("W", w, REAL[t], n), values)
            if vectors:
                memory.store(left, (factor if kind == 3 else inverse.conj().T) @ basis)
            return 0

        return Task(t, n * n, compute)

    def xgeev(
        self, jobvl: int, jobvr: int, n: int, code: int, a: int, lda: int, w_code: int, w: int,
        vl_code: int, vl: int, ldvl: int, vr_code: int, vr: int, ldvr: int, compute: int,
    ) -> Task:  # fmt: skip
        t = self.one_type(code, vl_code, vr_code, compute)
        spectral = C64 if REAL[t] == F32 else C128
        if self.wants_vectors(jobvl) or self.one_type(w_code) != spectral:
            raise Status(self.not_supported, "the mock has only right vectors, and a complex W")
        matrix = self.matrix("A", a, t, n, n, lda)
        right = self.matrix("VR", vr, t, n, n, ldvr) if self.wants_vectors(jobvr) else None

        def solve(memory: Access) -> int:
            whole = memory.load(matrix)
            if _sanitise(whole):
                return 1
            values, basis = np.linalg.eig(whole)
            destroy(memory, matrix)
            memory.store(vector("W", w, spectral, n), values)
            if t != spectral:
                # A conjugate pair shares the real and imaginary parts of its first vector.
                basis = np.where(values.imag < 0, -basis.imag, basis.real)
            if right:
                memory.store(right, basis)
            return 0

        return Task(t, n * n, solve)

    def xgesvd(
        self, jobu: int, jobvt: int, m: int, n: int, code: int, a: int, lda: int, real: int, s: int,
        u_code: int, u: int, ldu: int, vt_code: int, vt: int, ldvt: int, compute: int,
    ) -> Task:  # fmt: skip
        t = self.one_type(code, u_code, vt_code, compute, real=real)
        return self._gesvd(t, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt)

    def gesvd_size(self, handle: int, m: int, n: int, answer: int) -> None:
        """It depends on no matrix, and the mock needs none."""
        self.handle(handle, DenseHandle)
        self.host_array("lwork", answer, I32)[0] = 1

    def gesvd(
        self, t: Element, handle: int, jobu: int, jobvt: int, m: int, n: int, a: int, lda: int,
        s: int, u: int, ldu: int, vt: int, ldvt: int, work: int, length: int, rest: int, info: int,
    ) -> None:  # fmt: skip
        task = self._gesvd(t, jobu, jobvt, m, n, a, lda, s, u, ldu, vt, ldvt)
        self.run(handle, task._replace(work=1), info, work, length * t.stored.itemsize)

    def _gesvd(
        self, t: Element, jobu: int, jobvt: int, m: int, n: int, a: int, lda: int, s: int,
        u: int, ldu: int, vt: int, ldvt: int,
    ) -> Task:  # fmt: skip
        self.require(m >= n, f"it takes no wide matrix, but A is {m} by {n}")
        jobs = {chr(jobu), chr(jobvt)}
        self.require(jobs <= set("ASON"), "jobu and jobvt are each A, S, O or N")
        self.require(jobs != {"O"}, "only one of the two can go in A")
        u, ldu = (a, lda) if chr(jobu) == "O" else (u, ldu)
        vt, ldvt = (a, lda) if chr(jobvt) == "O" else (vt, ldvt)
        left = self.matrix("U", u, t, m, m if chr(jobu) == "A" else n, ldu, 1)
        right = self.matrix("VT", vt, t, n, n, ldvt, 1)
        bases = (None if chr(job) == "N" else x for job, x in ((jobu, left), (jobvt, right)))
        return _svd(self.matrix("A", a, t, m, n, lda, 1), s, *bases, adjoint=True)

    def xgesvdp(
        self, jobz: int, econ: int, m: int, n: int, code: int, a: int, lda: int, real: int, s: int,
        u_code: int, u: int, ldu: int, v_code: int, v: int, ldv: int, compute: int,
    ) -> Task:  # fmt: skip
        t = self.one_type(code, u_code, v_code, compute, real=real)
        task, error = self._with_v(t, jobz, econ, m, n, a, lda, s, u, ldu, v, ldv, 1), 0.0
        spectrum, eps = vector("S", s, REAL[t], min(m, n)), float(np.finfo(t.computed).eps)

        def perturbed(memory: Access) -> Any:
            nonlocal error
            status, values = task.compute(memory), memory.load(spectrum)
            if values.size and values[-1] < 10 * eps * values[0]:
                error = 1000 * eps * float(values[0])
                memory.store(spectrum, values + error)
            return status

        return task._replace(compute=perturbed, report=lambda: error)

    def gesvdj(
        self, t: Element, jobz: int, econ: int, m: int, n: int, a: int, lda: int, s: int, u: int,
        ldu: int, v: int, ldv: int, options: int,
    ) -> Task:  # fmt: skip
        self.machine.get(options, GesvdjInfo, self.invalid_value)
        return self._with_v(t, jobz, econ, m, n, a, lda, s, u, ldu, v, ldv, 1)

    def gesvdj_batched(
        self, t: Element, jobz: int, m: int, n: int, a: int, lda: int, s: int, u: int, ldu: int,
        v: int, ldv: int, options: int, count: int,
    ) -> Task:  # fmt: skip
        self.machine.get(options, GesvdjInfo, self.invalid_value)
        self.require(max(m, n) <= _LARGEST_JACOBI_BATCH, f"{m} by {n} is beyond 32 by 32")
        return self._with_v(t, jobz, 0, m, n, a, lda, s, u, ldu, v, ldv, count)

    def _with_v(
        self, t: Element, jobz: int, econ: int, m: int, n: int, a: int, lda: int, s: int, u: int,
        ldu: int, v: int, ldv: int, count: int,
    ) -> Task:  # fmt: skip
        """Unlike gesvd, these give V and not its adjoint."""
        stack = self.matrix("A", a, t, m, n, lda, count)
        left = self.matrix("U", u, t, m, min(m, n) if econ else m, ldu, count)
        right = self.matrix("V", v, t, n, min(m, n) if econ else n, ldv, count)
        return _svd(stack, s, *((left, right) if self.wants_vectors(jobz) else ()), adjoint=False)


def _svd(
    stack: Array, s: int, u: Array | None = None, v: Array | None = None, *, adjoint: bool
) -> Task:
    count, m, n = stack.shape
    k = min(m, n)
    spectra = Array("S", s, REAL[stack.element], (count, k), (k, 1))
    full = any(basis is not None and basis.shape[-1] > k for basis in (u, v))

    def compute(memory: Access) -> Values:
        matrices = memory.load(stack)
        bad = _sanitise(matrices)
        left, values, right = np.linalg.svd(matrices, full)
        values[bad] = np.nan
        destroy(memory, stack)
        memory.store(spectra, values)
        if u:
            memory.store(u, left)
        if v:
            memory.store(v, right if adjoint else right.conj().swapaxes(1, 2))
        return bad

    return Task(stack.element, count * m * n, compute, count)


def _sanitise(stack: Values) -> Values:
    """Zero the matrices that NumPy would refuse, for their NaNs or infinities, and say which."""
    bad = np.asarray(~np.isfinite(stack).all(axis=(-2, -1)))
    stack[bad] = 0
    return bad
