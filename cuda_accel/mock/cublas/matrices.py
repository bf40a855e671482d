"""Levels 2 and 3, apart from GEMM. Leading parameters come from the table of names."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..lapack import substitute
from ..toolkit import Access, Array, Element, Values, vector
from .base import REAL, Handles

_N, _T, _C = range(3)


class Operand(NamedTuple):
    """op(A)."""

    array: Array
    conjugated: bool

    def load(self, memory: Access) -> Values:
        values = memory.load(self.array)
        return values.conj() if self.conjugated else values


def scaled(factor: Any, memory: Access, array: Array) -> Any:
    """A term whose factor is zero is not read, so NaNs in it do not spread."""
    return factor * memory.load(array) if factor else 0


class Matrices(Handles):
    def operand(
        self, name: str, address: int, t: Element, rows: int, columns: int, ld: int, op: int = _N
    ) -> Operand:
        """`rows` and `columns` are those of op(A)."""
        self.require(op in (_N, _T, _C), f"{op} is not an operation on {name}")
        self.require(min(rows, columns) >= 0, f"{name} cannot be {rows} by {columns}")
        least = max(columns if op else rows, 1)
        self.require(ld >= least, f"ld{name.lower()} is {ld}, but must be at least {least}")
        return Operand(
            Array(name, address, t, (rows, columns), (ld, 1) if op else (1, ld)), op == _C
        )

    def gemv(
        self, t: Element, handle: int, op: int, m: int, n: int, alpha: int, a: int, lda: int,
        x: int, incx: int, beta: int, y: int, incy: int,
    ) -> None:  # fmt: skip
        state = self.state(handle)
        rows, columns = (n, m) if op else (m, n)
        mat = self.operand("A", a, t, rows, columns, lda, op)
        self.require(incx and incy, "an increment is 0")
        xs, ys = vector("x", x, t, columns, incx), vector("y", y, t, rows, incy)
        p, q = self.scalar(state, "alpha", alpha, t), self.scalar(state, "beta", beta, t)

        def compute(memory: Access) -> None:
            product = p(memory) * (mat.load(memory) @ memory.load(xs)) if p(memory) else 0
            memory.store(ys, product + scaled(q(memory), memory, ys))

        if m and n:
            self.launch(state, compute)

    def ger(
        self, t: Element, conjugate: bool, handle: int, m: int, n: int, alpha: int,
        x: int, incx: int, y: int, incy: int, a: int, lda: int,
    ) -> None:  # fmt: skip
        state, out = self.state(handle), self.operand("A", a, t, m, n, lda).array
        self.require(incx and incy, "an increment is 0")
        xs, ys = vector("x", x, t, m, incx), Operand(vector("y", y, t, n, incy), conjugate)
        p = self.scalar(state, "alpha", alpha, t)

        def compute(memory: Access) -> None:
            update = np.outer(scaled(p(memory), memory, xs), ys.load(memory))
            memory.store(out, memory.load(out) + update)

        if m and n:
            self.launch(state, compute)

    def geam(
        self, t: Element, handle: int, op_a: int, op_b: int, m: int, n: int,
        alpha: int, a: int, lda: int, beta: int, b: int, ldb: int, c: int, ldc: int,
    ) -> None:  # fmt: skip
        state, out = self.state(handle), self.operand("C", c, t, m, n, ldc).array
        terms = [
            (self.scalar(state, "alpha", alpha, t), self.operand("A", a, t, m, n, lda, op_a)),
            (self.scalar(state, "beta", beta, t), self.operand("B", b, t, m, n, ldb, op_b)),
        ]
        for address, op, ld in ((a, op_a, lda), (b, op_b, ldb)):
            in_place = (op, ld) == (_N, ldc)
            self.require(address != c or in_place, "a term at C's address must have C's layout")

        def compute(memory: Access) -> None:
            memory.store(out, sum(p(memory) * term.load(memory) for p, term in terms if p(memory)))

        self.launch(state, compute)

    def rank_k(
        self, t: Element, hermitian: bool, handle: int, uplo: int, op: int, n: int, k: int,
        alpha: int, a: int, lda: int, beta: int, c: int, ldc: int,
    ) -> None:  # fmt: skip
        state, out = self.state(handle), self.operand("C", c, t, n, n, ldc).array
        mat, lower = self.operand("A", a, t, n, k, lda, op), self._is_lower(uplo)
        self.require(t == REAL[t] or op != (_T if hermitian else _C), f"it has no operation {op}")
        factor = REAL[t] if hermitian else t
        p, q = self.scalar(state, "alpha", alpha, factor), self.scalar(state, "beta", beta, factor)

        def compute(memory: Access) -> None:
            values = mat.load(memory) if p(memory) else np.zeros((n, 0), t.computed)
            product = values @ (values.conj() if hermitian else values).T
            total = p(memory) * product + scaled(q(memory), memory, out)
            if hermitian:
                np.fill_diagonal(total, total.diagonal().real)
            triangle = np.tri(n, dtype=bool)
            memory.store(out, total, where=triangle if lower else triangle.T)

        self.launch(state, compute)

    def trsm(
        self, t: Element, handle: int, side: int, uplo: int, op: int, diag: int, m: int, n: int,
        alpha: int, a: int, lda: int, b: int, ldb: int,
    ) -> None:  # fmt: skip
        state, out = self.state(handle), self.operand("B", b, t, m, n, ldb).array
        right = self.enum("cublasSideMode_t", side) == "CUBLAS_SIDE_RIGHT"
        unit = self.enum("cublasDiagType_t", diag) == "CUBLAS_DIAG_UNIT"
        order, lower = n if right else m, self._is_lower(uplo) != bool(op)
        mat, p = (
            self.operand("A", a, t, order, order, lda, op),
            self.scalar(state, "alpha", alpha, t),
        )

        def compute(memory: Access) -> None:
            if not p(memory):
                memory.store(out, 0)
                return
            triangle, values = mat.load(memory), p(memory) * memory.load(out)
            if right:
                substitute(triangle.T, values.T, not lower, unit)
            else:
                substitute(triangle, values, lower, unit)
            memory.store(out, values)

        if m and n:
            self.launch(state, compute)

    def _is_lower(self, uplo: int) -> bool:
        self.require(uplo in (0, 1), f"{uplo} is neither the lower nor the upper triangle")
        return uplo == 0
