"""Square linear systems. Each method prepares, and the function after the class is its recipe."""

from __future__ import annotations

from typing import Any

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from .._shared import check_dtype, choice
from . import lapack
from .call import Call, Out
from .job import Job
from .matrices import Matrices

_OPERATIONS = {"N": lapack.N, "T": lapack.T, "C": lapack.C}


class Systems:
    _port: Port

    def solve(
        self, a: GpuBuffer, b: GpuBuffer, *, out: Out = None, check: bool = True
    ) -> GpuBuffer:
        """The x with `a @ x == b`. As in NumPy, `b` is a vector only if it has one axis."""
        call = Call(self._port, "solve", a, b)
        args = call.shared(a), *sides(call, b)
        return call.run(_solve, *args, out=out, check=check, with_care=True)[0]

    def inv(self, a: GpuBuffer, *, out: Out = None, check: bool = True) -> GpuBuffer:
        """The inverse."""
        call = Call(self._port, "inv", a)
        args = call.input(a), call.result(call.n, call.n)
        return call.run(_inv, *args, out=out, check=check, with_care=True)[0]

    def lu_solve(
        self, lu_and_piv: tuple[GpuBuffer, GpuBuffer], b: GpuBuffer, trans: int | str = 0, *,
        out: Out = None, check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """Solve with what `lu_factor` returned. `trans` is 0, 1 or 2, for A, Aᵀ or Aᴴ."""
        lu, piv = _pair(lu_and_piv, "lu_solve", "(lu, piv)")
        call, op = Call(self._port, "lu_solve", lu, b, names=("lu", "b")), _operation(trans)
        self._port.read(piv, "piv")
        check_dtype("lu_solve", "piv", piv.dtype, ("int32", "int64"))
        if piv.shape != lu.shape[:-1]:
            raise ValueError(f"piv has shape {piv.shape}, but lu needs {lu.shape[:-1]}")
        factors = call.shared(lu), call.shared(piv, vector=True, convert=False)
        return call.run(_lu_solve, *factors, op, *sides(call, b), out=out, check=check)[0]

    def cho_solve(
        self, c_and_lower: tuple[GpuBuffer, bool], b: GpuBuffer, *, out: Out = None,
        check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """Solve with what `cho_factor` returned, or with `(cholesky(a), True)`."""
        c, lower = _pair(c_and_lower, "cho_solve", "(c, lower)")
        call = Call(self._port, "cho_solve", c, b, names=("c", "b"))
        factor = call.shared(c) if lower else call.shared(c).H
        return call.run(_cho_solve, factor, *sides(call, b), out=out, check=check)[0]

    def solve_triangular(
        self, a: GpuBuffer, b: GpuBuffer, trans: int | str = 0, lower: bool = False,
        unit_diagonal: bool = False, *, out: Out = None, check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """Solve with one triangle of `a`. `trans` is 0, 1 or 2, or "N", "T" or "C"."""
        call, op = Call(self._port, "solve_triangular", a, b), _operation(trans)
        triangle = call.shared(a)
        if op != lapack.N:
            triangle, lower = triangle.T if op == lapack.T else triangle.H, not lower
        args = triangle, bool(lower), bool(unit_diagonal), *sides(call, b)
        return call.run(_solve_triangular, *args, out=out, check=check)[0]


def sides(call: Call, b: GpuBuffer) -> tuple[Matrices, Matrices]:
    """The right-hand sides, and a new result for the unknowns."""
    return call.input(b, vector=b.ndim == 1), call.result(call.n, *b.shape[1:][-1:])


def _pair(value: Any, call: str, form: str) -> tuple[Any, Any]:
    if not isinstance(value, tuple | list) or len(value) != 2:
        raise TypeError(f"{call} takes the pair {form} first, not this {type(value).__name__}")
    return value[0], value[1]


def _operation(trans: int | str) -> int:
    if isinstance(trans, str):
        return choice(trans, "trans", _OPERATIONS)
    if trans not in _OPERATIONS.values():
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return int(trans)


def _solve(job: Job, a: Matrices, b: Matrices, x: Matrices) -> None:
    if not lapack.small_gesv(job, x, a, b):
        _substitute(job, lapack.N, *_factored(job, a), b, x)


def _inv(job: Job, a: Matrices, x: Matrices) -> None:
    # The inverse of the transpose, by columns, is the inverse by rows.
    job.identity(x)
    lapack.getrs(job, lapack.T, *_factored(job, a), x.T)


def _lu_solve(job: Job, lu: Matrices, piv: Matrices, op: int, b: Matrices, x: Matrices) -> None:
    pivots = lapack.import_pivots(job, piv)
    lapack.check_diagonal(job, lu, "lu")
    _substitute(job, op, lu if lu.ld else job.load(lu), pivots, b, x)


def _cho_solve(job: Job, lower: Matrices, b: Matrices, x: Matrices) -> None:
    lapack.check_diagonal(job, lower, "c")
    job.copy(x, b)
    lapack.trsm(job, lower, True, False, x)
    lapack.trsm(job, lower.H, False, False, x)


def _solve_triangular(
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
