"""cuBLAS's batched factorisations and solves, which take tables of addresses."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import lapack
from ..toolkit import Access, Array, Element, vector
from .base import I32, I64
from .matrices import Matrices


def members(memory: Access, first: Array, count: int) -> list[Array]:
    """`first` has the members' layout, but the address of their table."""
    table = vector(f"the table of {first.name}", first.address, I64, count)
    return [replace(first, address=int(address)) for address in memory.load(table)]


class Lapack(Matrices):
    def getrf_batched(
        self, t: Element, handle: int, n: int, a: int, lda: int, pivots: int, info: int, count: int
    ) -> None:
        state, first = self.state(handle), self.operand("A", a, t, n, n, lda).array
        self.require(count >= 0, f"the batch size is {count}")

        def compute(memory: Access) -> None:
            for i, matrix in enumerate(members(memory, first, count)):
                values = memory.load(matrix)
                # Unlike LAPACK, it compares complex pivots by their modulus.
                rows, status = lapack.getrf(values, np.abs if pivots else None)
                memory.store(matrix, values)
                memory.store(Array("info", info + 4 * i, I32), status)
                if pivots:
                    memory.store(vector("the pivots", pivots + 4 * n * i, I32, n), rows)

        self.launch(state, compute)

    def getrs_batched(
        self, t: Element, handle: int, op: int, n: int, columns: int, a: int, lda: int,
        pivots: int, b: int, ldb: int, info: int, count: int,
    ) -> None:  # fmt: skip
        state = self.state(handle)
        self.require(op in (0, 1, 2), f"{op} is not an operation on A")
        firsts = self.operand("A", a, t, n, n, lda), self.operand("B", b, t, n, columns, ldb)
        self.host_array("info", info, I32)[0] = 0

        def compute(memory: Access) -> None:
            stacks = (members(memory, first.array, count) for first in firsts)
            for i, (lu, sides) in enumerate(zip(*stacks, strict=True)):
                swaps = vector("the pivots", pivots + 4 * n * i, I32, n)
                rows = memory.load(swaps) if pivots else None
                memory.store(sides, lapack.getrs(op, memory.load(lu), rows, memory.load(sides)))

        self.launch(state, compute)

    def getri_batched(
        self, t: Element, handle: int, n: int, a: int, lda: int, pivots: int,
        c: int, ldc: int, info: int, count: int,
    ) -> None:  # fmt: skip
        state = self.state(handle)
        firsts = self.operand("A", a, t, n, n, lda), self.operand("C", c, t, n, n, ldc)

        def compute(memory: Access) -> None:
            stacks = (members(memory, first.array, count) for first in firsts)
            for i, (factors, inverse) in enumerate(zip(*stacks, strict=True)):
                swaps, lu = vector("the pivots", pivots + 4 * n * i, I32, n), memory.load(factors)
                rows = memory.load(swaps) if pivots else None
                memory.store(inverse, lapack.getrs(0, lu, rows, np.eye(n, dtype=lu.dtype)))
                zeros = np.flatnonzero(lu.diagonal() == 0)
                memory.store(Array("info", info + 4 * i, I32), zeros[0] + 1 if zeros.size else 0)

        self.launch(state, compute)

    def trsm_batched(
        self, t: Element, handle: int, side: int, uplo: int, op: int, diag: int, m: int, n: int,
        alpha: int, a: int, lda: int, b: int, ldb: int, count: int,
    ) -> None:  # fmt: skip
        state, first_b = self.state(handle), self.operand("B", b, t, m, n, ldb).array
        right = self.enum("cublasSideMode_t", side) == "CUBLAS_SIDE_RIGHT"
        unit = self.enum("cublasDiagType_t", diag) == "CUBLAS_DIAG_UNIT"
        order, lower = n if right else m, self._is_lower(uplo) != bool(op)
        first_a = self.operand("A", a, t, order, order, lda, op)
        p = self.scalar(state, "alpha", alpha, t)

        def compute(memory: Access) -> None:
            stacks = members(memory, first_a.array, count), members(memory, first_b, count)
            for matrix, sides in zip(*stacks, strict=True):
                triangle = first_a._replace(array=matrix).load(memory)
                values = p(memory) * memory.load(sides)
                if right:
                    lapack.substitute(triangle.T, values.T, not lower, unit)
                else:
                    lapack.substitute(triangle, values, lower, unit)
                memory.store(sides, values)

        self.launch(state, compute)
