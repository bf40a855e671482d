"""The actor's direct solvers.

The host orders the unknowns and works out where the factors have elements. The values stay on the
device, where all the arithmetic is done.

LU is cuSPARSE's ILU(0) on a pattern that holds all the fill, which makes it exact. cuSOLVER's own
sparse LU runs on the CPU.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ....core.dtypes import DType
from ....core.errors import LinAlgError
from ....core.memory import Block
from ..._shared.dtypes import precision_of
from .conversions import as_csr, retyped
from .job import Job
from .products import Product, ProductPlan
from .state import SparseActor
from .stored import INT32, OPERATIONS, Dense, Form, Stored
from .symbolic import Array, Pattern
from .triangular import analysed, as_reals, weak_diagonal

#: Solves for the system's `residual`, which it may destroy, into its `step`.
Solver = Callable[[], None]

_MOST_REFINEMENTS = 5
_SUMMING_THREADS = 1 << 14


def solve(
    actor: SparseActor,
    a: Stored,
    dtype: DType,
    method: str,
    tol: float | None,
    columns: list[tuple[int, int]],
) -> None:
    """`columns` has the address of each right-hand side, and of its solution."""
    with Job(actor) as job:
        csr = as_csr(job, retyped(job, a, dtype, INT32, "a factorisation"))
        system = System(job, csr, equilibrate=method != "cholesky")
        if method == "cholesky":
            if not system.solve_all(system.cholesky(), columns):
                raise LinAlgError(
                    "the matrix is not symmetric or Hermitian: store both of its triangles, or "
                    "use method='lu'"
                )
            return
        if tol is None:
            tol = 8 * math.sqrt(system.n) * system.eps
        if method == "lu" and (lu := system.lu(tol)) and system.solve_all(lu, columns):
            return
        # QR needs no pivoting, so it settles what LU could not.
        qr = system.qr(tol)
        for b, x in columns:
            system.solve(qr, b, x)


class System:
    """A square matrix, in an order that keeps its factors sparse."""

    def __init__(self, job: Job, csr: Stored, equilibrate: bool) -> None:
        self._job, self._dtype, self.n = job, csr.form.dtype, csr.form.rows
        self.eps = float(np.finfo(self._dtype).eps)
        self._letter, self._reals = precision_of(self._dtype).letter, as_reals(self._dtype)
        self._general = job.create("cusparseCreateMatDescr", "cusparseDestroyMatDescr")
        if not math.isfinite(self._largest(csr.data)[0]):
            raise ValueError("the matrix holds a NaN or an infinity, so it cannot be factorised")

        pattern = Pattern.of_csr(job.download(csr.major, INT32), job.download(csr.minor, INT32))
        self._order = self._ordering(pattern.symmetric())
        new_number = np.argsort(self._order)
        self._forwards, self._backwards = job.upload(self._order), job.upload(new_number)
        pattern = pattern.renumbered(new_number)
        self._pattern = pattern.symmetric()
        self._longest_row = int(np.bincount(self._pattern.keys // self.n).max())
        self._matrix = matrix = self._spread(csr.data, pattern, self._pattern)

        self._divisors = job.empty(8 * self.n) if equilibrate else None
        if self._divisors:
            job.launch(
                "equilibrate", self.n, self._divisors, matrix.data, matrix.major, self.n,
                *self._reals,
            )  # fmt: skip
        (self._norm,) = self._largest(matrix.data)
        vectors = [job.empty(self.n * self._dtype.itemsize) for _ in range(4)]
        self._b, self._x, self._residual, self._step = vectors
        self._product = Product(OPERATIONS["N"], self._dtype, Dense(self.n), Dense(self.n))
        scalars = job.actor.scalars((-1, 1), self._dtype)
        self._subtract = ProductPlan(
            job, matrix, self._product, self._x.ptr, self._residual.ptr, scalars
        )

    def lu(self, tol: float) -> Solver | None:
        """None if a pivot is too small."""
        job, factors = self._job, self._eliminated(self._pattern.filled())
        if weak_diagonal(job, factors, tol) is not None:
            return None
        between = job.empty(self._step.nbytes).ptr
        forwards = analysed(job, factors, self._product, self._residual.ptr, between, True, True)
        backwards = analysed(job, factors, self._product, between, self._step.ptr, False, False)

        def solver() -> None:
            forwards()
            backwards()

        return solver

    def cholesky(self) -> Solver:
        call, name = self._job.actor.solver.call, f"cusolverSp{self._letter}csrchol"
        info, workspace = self._analysed("chol", self.n)
        call(f"{name}Factor", self.n, *self._arguments(self._matrix), info, workspace)
        if self._zero_pivot(name, info, 0.0) >= 0:
            raise self._failure("not positive definite", self._first_bad_pivot())
        ends = (self._residual.ptr, self._step.ptr)
        return lambda: call(f"{name}Solve", self.n, *ends, info, workspace)

    def qr(self, tol: float) -> Solver:
        call, name = self._job.actor.solver.call, f"cusolverSp{self._letter}csrqr"
        shape = (self.n, self.n)
        info, workspace = self._analysed("qr", *shape)
        no_shift: Any = (0.0, 0.0) if self._dtype.kind == "c" else 0.0
        call(f"{name}Setup", *shape, *self._arguments(self._matrix), no_shift, info)
        call(f"{name}Factor", *shape, self._matrix.form.entries, 0, 0, info, workspace)
        if (position := self._zero_pivot(name, info, tol)) >= 0:
            raise self._failure("singular", position)
        ends = (self._residual.ptr, self._step.ptr)
        return lambda: call(f"{name}Solve", *shape, *ends, info, workspace)

    def solve_all(self, solver: Solver, columns: list[tuple[int, int]]) -> bool:
        return all(self.solve(solver, b, x) for b, x in columns)

    def solve(self, solver: Solver, b: int, x: int) -> bool:
        """Solve with iterative refinement, and say whether the residual fell to rounding level."""
        job, n, nbytes, itemsize = self._job, self.n, self._b.nbytes, self._dtype.itemsize
        job.launch("gather", n, self._b, b, self._forwards, n, itemsize)
        if self._divisors:
            job.launch("divide", n, self._b, self._divisors, n, *self._reals)
        job.copy(self._residual.ptr, self._b.ptr, nbytes)
        solver()
        job.copy(self._x.ptr, self._step.ptr, nbytes)
        error, before = self._backward_error(), math.inf
        for _ in range(_MOST_REFINEMENTS):
            if not 2 < error < before / 2:
                break
            solver()
            job.launch("add", n, self._x, self._step, n, *self._reals)
            error, before = self._backward_error(), error
        job.launch("gather", n, x, self._x, self._backwards, n, itemsize)
        return error <= 16 * self._longest_row

    def _eliminated(self, filled: Pattern) -> Stored:
        """L and U in one matrix. ILU(0) is exact on a pattern that holds all the fill."""
        job, letter = self._job, self._letter
        factors = self._spread(self._matrix.data, self._pattern, filled)
        info = job.create("cusparseCreateCsrilu02Info", "cusparseDestroyCsrilu02Info")
        args = (self.n, *self._arguments(factors), info)
        workspace = job.workspace(f"cusparse{letter}csrilu02_bufferSize", *args)
        by_levels = job.actor.lib.CUSPARSE_SOLVE_POLICY_USE_LEVEL
        for step in ("csrilu02_analysis", "csrilu02"):
            job.call(f"cusparse{letter}{step}", *args, by_levels, workspace.ptr)
        return factors

    def _first_bad_pivot(self) -> int:
        """Where Cholesky fails, by way of LU, whose pivots are the same.

        The position that cuSOLVER reports does not always follow the order of the matrix's rows.
        """
        job, n, filled = self._job, self.n, self._pattern.filled()
        diagonal = job.upload(np.searchsorted(filled.keys, np.arange(n) * (n + 1)))
        factors = self._eliminated(filled)
        job.launch("gather", n, self._step, factors.data, diagonal, n, self._dtype.itemsize)
        pivots = job.download(self._step, self._dtype).real
        # If rounding has left them all positive here, the smallest is to blame.
        return int(np.where(pivots > 0, pivots, 0).argmin())

    def _backward_error(self) -> float:
        """Finds the residual, and gives its size in units of the rounding error of one term."""
        job = self._job
        job.copy(self._residual.ptr, self._b.ptr, self._b.nbytes)
        self._subtract.run(self._x.ptr, self._residual.ptr, job.actor.scalars((-1, 1), self._dtype))
        residual, x, b = self._largest(self._residual, self._x, self._b)
        if not math.isfinite(b):
            return 0.0
        smallest = float(np.finfo(self._dtype).smallest_subnormal)
        return residual / (self.eps * (self._norm * x + b) + smallest * max(self._norm, 1))

    def _largest(self, *vectors: Block) -> list[float]:
        found = self._job.filled(8 * len(vectors))
        for i, vector in enumerate(vectors):
            count = vector.nbytes // self._dtype.itemsize
            threads = min(count, _SUMMING_THREADS)
            self._job.launch("largest", threads, found.ptr + 8 * i, vector, count, *self._reals)
        return list(self._job.download(found, np.float64).tolist())

    def _ordering(self, symmetric: Pattern) -> Array:
        """The unknowns, in the order of METIS's nested dissection."""
        solver, order = self._job.actor.solver, np.arange(self.n, dtype=np.int32)
        indptr, indices = symmetric.csr()
        if len(indices) > self.n:
            solver.call(
                "cusolverSpXcsrmetisndHost", self.n, len(indices), self._general,
                indptr.ctypes.data, indices.ctypes.data, 0, order.ctypes.data,
            )  # fmt: skip
        return order

    def _spread(self, data: Block, pattern: Pattern, larger: Pattern) -> Stored:
        """The matrix with `data` at `pattern`, and with zeros in the rest of `larger`."""
        job, count, itemsize = self._job, len(larger.keys), self._dtype.itemsize
        indptr, indices = map(job.upload, larger.csr())
        values, sources = job.filled(count * itemsize), job.upload(larger.sources(pattern))
        job.launch("gather", count, values, data, sources, count, itemsize)
        return Stored(
            Form("csr", self.n, self.n, count, self._dtype, INT32), values, indptr, indices
        )

    def _arguments(self, csr: Stored) -> tuple[int, ...]:
        return csr.form.entries, self._general, csr.data.ptr, csr.major.ptr, csr.minor.ptr

    def _analysed(self, kind: str, *shape: int) -> tuple[int, int]:
        """cuSOLVER's record of a factorisation, and the address of its workspace."""
        job, solver = self._job, self._job.actor.solver
        names = (f"cusolverSp{verb}Csr{kind}Info" for verb in ("Create", "Destroy"))
        info = job.create(next(names), next(names), lib=solver.lib)
        entries, general, data, *indices = self._arguments(self._matrix)
        job.wait()
        solver.call(f"cusolverSpXcsr{kind}Analysis", *shape, entries, general, *indices, info)
        sizes = np.zeros(2, np.uint64)
        solver.call(
            f"cusolverSp{self._letter}csr{kind}BufferInfo", *shape, entries, general, data,
            *indices, info, sizes.ctypes.data, sizes[1:].ctypes.data,
        )  # fmt: skip
        return info, job.empty(max(int(sizes[1]), 16)).ptr

    def _zero_pivot(self, routine: str, info: int, tol: float) -> int:
        position = np.zeros(1, np.int32)
        self._job.wait()
        self._job.actor.solver.call(f"{routine}ZeroPivot", info, tol, position.ctypes.data)
        return int(position[0])

    def _failure(self, fault: str, position: int) -> LinAlgError:
        index = int(self._order[position])
        return LinAlgError(f"the matrix is {fault}: the pivot at index {index} fails", index)
