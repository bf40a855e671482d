"""LU, Cholesky and QR."""

from __future__ import annotations

import numpy as np

from .. import lapack
from ..cublas.lapack import members
from ..toolkit import Access, Array, Element, vector
from .dense import I32, Dense, DenseHandle, Task


class Factors(Dense):
    def getrf_size(
        self, t: Element, handle: int, m: int, n: int, a: int, lda: int, answer: int
    ) -> None:
        self.handle(handle, DenseHandle)
        self.matrix("A", a, t, m, n, lda)
        self.host_array("lwork", answer, I32)[0] = m * n

    def getrf(
        self, t: Element, handle: int, m: int, n: int, a: int, lda: int, work: int, pivots: int,
        info: int,
    ) -> None:  # fmt: skip
        matrix = self.matrix("A", a, t, m, n, lda)

        def compute(memory: Access) -> int:
            values = memory.load(matrix)
            rows, status = lapack.getrf(values, lapack.taxicab if pivots else None)
            memory.store(matrix, values)
            if pivots:
                memory.store(vector("the pivots", pivots, I32, min(m, n)), rows)
            return status

        self.run(handle, Task(t, m * n, compute), info, work, m * n * t.stored.itemsize)

    def getrs(
        self, t: Element, handle: int, op: int, n: int, columns: int, a: int, lda: int,
        pivots: int, b: int, ldb: int, info: int,
    ) -> None:  # fmt: skip
        self.require(op in (0, 1, 2), f"{op} is not an operation on A")
        lu, sides = self.matrix("A", a, t, n, n, lda), self.matrix("B", b, t, n, columns, ldb)

        def compute(memory: Access) -> int:
            rows = memory.load(vector("the pivots", pivots, I32, n)) if pivots else None
            memory.store(sides, lapack.getrs(op, memory.load(lu), rows, memory.load(sides)))
            return 0

        self.run(handle, Task(t, 0, compute), info)

    def potrf(self, t: Element, uplo: int, n: int, a: int, lda: int) -> Task:
        matrix, lower = self.matrix("A", a, t, n, n, lda), self.is_lower(uplo)
        return Task(t, n, lambda memory: _cholesky(memory, matrix, lower, batched=False))

    def xpotrf(self, uplo: int, n: int, code: int, a: int, lda: int, compute: int) -> Task:
        return self.potrf(self.one_type(code, compute), uplo, n, a, lda)

    def potrf_batched(
        self, t: Element, handle: int, uplo: int, n: int, a: int, lda: int, info: int, count: int
    ) -> None:
        first, lower = self.matrix("A", a, t, n, n, lda), self.is_lower(uplo)
        self.require(count > 0, f"the batch size is {count}")

        def compute(memory: Access) -> list[int]:
            stack = members(memory, first, count)
            return [_cholesky(memory, matrix, lower, batched=True) for matrix in stack]

        self.run(handle, Task(t, 0, compute, count), info)

    def xgeqrf(
        self, m: int, n: int, code: int, a: int, lda: int, tau_code: int, tau: int, compute: int
    ) -> Task:
        return self.geqrf(self.one_type(code, tau_code, compute), m, n, a, lda, tau)

    def geqrf_size(
        self, t: Element, handle: int, m: int, n: int, a: int, lda: int, answer: int
    ) -> None:
        """It ignores `lda`, for which CuPy passes the other side's length."""
        self.handle(handle, DenseHandle)
        self.host_array("lwork", answer, I32)[0] = self.geqrf(t, m, n, a, max(m, 1), 0).work

    def geqrf(self, t: Element, m: int, n: int, a: int, lda: int, tau: int) -> Task:
        matrix = self.matrix("A", a, t, m, n, lda)

        def factor(memory: Access) -> int:
            factors, scales = lapack.geqrf(memory.load(matrix))
            memory.store(matrix, factors)
            memory.store(vector("tau", tau, t, min(m, n)), scales)
            return 0

        return Task(t, m + n, factor)

    def orgqr(self, t: Element, m: int, n: int, k: int, a: int, lda: int, tau: int) -> Task:
        self.require(m >= n >= k >= 0, f"it needs m >= n >= k, but they are {m}, {n} and {k}")
        matrix = self.matrix("A", a, t, m, n, lda)

        def compute(memory: Access) -> int:
            scales = memory.load(vector("tau", tau, t, k))
            memory.store(matrix, lapack.orgqr(memory.load(matrix), scales))
            return 0

        return Task(t, m + n, compute)


def _cholesky(memory: Access, matrix: Array, lower: bool, batched: bool) -> int:
    """The batched routine may use the other triangle as workspace, and does not report a NaN."""
    values = memory.load(matrix)
    triangle = values if lower else values.T
    status = lapack.potrf(triangle, passes_nan=batched)
    if batched:
        triangle[np.triu_indices(len(values), 1)] = np.nan
    memory.store(matrix, values)
    return status
