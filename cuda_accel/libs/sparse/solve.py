"""Linear systems with a sparse matrix."""

from __future__ import annotations

import numbers

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.layout import packed
from ...core.protocols import KernelOp
from ..common import check_out, choice
from . import factorisations, triangular
from .actor import SparseActor
from .matrix import SparseMatrix, stored_of
from .operands import ALIGNMENT, common_dtype, copied, delivered, operation_for
from .products import Product
from .stored import INT32, Stored, arithmetic, check_fits, dense_form

_METHODS = {name: name for name in ("lu", "cholesky", "qr")}


class Solve:
    _port: Port

    def solve(
        self, a: SparseMatrix, b: GpuBuffer, method: str = "lu",
        *, out: GpuBuffer | None = None, tol: float | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """SciPy's `spsolve` for a dense `b`, by "lu", "cholesky" or "qr". It waits.

        A singular matrix, or for Cholesky one that is not positive definite, raises `LinAlgError`.
        For LU and QR, a pivot no larger than `tol` counts as zero. LU exchanges no rows: where
        that would cost accuracy, the system is solved by QR.
        """
        port, method = self._port, choice(method, "method", _METHODS)
        port.refuse_capture("dev.sparse.solve, which analyses the matrix on the host,")
        stored, dtype = self._system("solve", a, b, out)
        check_fits(INT32, "a factorisation", a.shape[0], a.nnz)
        if tol is not None and not (isinstance(tol, numbers.Real) and float(tol) >= 0):
            raise ValueError(f"tol must be a number that is at least 0, not {tol!r}")
        if tol is not None and method == "cholesky":
            raise ValueError("tol is for 'lu' and 'qr': Cholesky takes any positive pivot")
        rhs = copied(port, b, arithmetic(dtype), "F")
        x = port.empty(rhs._layout)
        if x.size:
            starts = range(0, x.nbytes, len(x) * x.itemsize)
            columns = [(rhs._address + start, x._address + start) for start in starts]
            args = (stored, x.dtype, method, None if tol is None else float(tol), columns)
            reads, writes = (*stored[1:], rhs._block()), (x._block(),)
            port.run(
                KernelOp(
                    "sparse solve", SparseActor, factorisations.solve, args, reads, writes, True
                )
            )
        return delivered(port, x, out, dtype)

    def solve_triangular(
        self, a: SparseMatrix, b: GpuBuffer, lower: bool = True,
        *, unit_diagonal: bool = False, trans: str = "N", out: GpuBuffer | None = None,
        check: bool = True,
    ) -> GpuBuffer:  # fmt: skip
        """SciPy's `spsolve_triangular`. Elements outside the triangle of `a` are ignored.

        `trans` of "T" or "C" solves with that triangle's transpose. A zero on the diagonal raises
        `LinAlgError`, unless `check` is false, which saves a wait.
        """
        port = self._port
        stored, dtype = self._system("solve_triangular", a, b, out)
        # In a capture, cuSPARSE's analysis divides by a count that it never got, and crashes.
        port.refuse_capture("dev.sparse.solve_triangular, which analyses the matrix on the host,")
        operation, working = operation_for(trans, a.dtype), arithmetic(dtype)
        if b.dtype != working or not (b.c_contiguous or b.f_contiguous) or b._address % ALIGNMENT:
            b = copied(port, b, working)
        x = port.empty(packed(b.shape, working, "C" if b.c_contiguous else "F"))
        if x.size:
            form = dense_form(x._layout)
            assert form
            product = Product(operation, working, form, form)
            args = (
                stored,
                product,
                b._address,
                x._address,
                bool(lower),
                bool(unit_diagonal),
                bool(check),
            )
            reads, writes = (*stored[1:], b._block()), (x._block(),)
            run = triangular.solve_triangular
            port.run(
                KernelOp("sparse solve_triangular", SparseActor, run, args, reads, writes, True)
            )
        return delivered(port, x, out, dtype)

    def _system(
        self, what: str, a: SparseMatrix, b: GpuBuffer, out: GpuBuffer | None
    ) -> tuple[Stored, DType]:
        """Checks the arguments, and gives the solution's dtype."""
        stored = stored_of(self._port, a, "a")
        self._port.read(b, "b")
        rows, columns = a.shape
        if rows != columns:
            raise ValueError(f"{what} needs a square matrix, but its shape is {a.shape}")
        if b.ndim not in (1, 2) or len(b) != rows:
            raise ValueError(f"b must be a vector or matrix of {rows} rows, not of shape {b.shape}")
        dtype = common_dtype(what, a.dtype, b=b.dtype)
        if out is not None:
            self._port.write(out, "out")
            check_out(out._layout, b.shape, dtype)
        return stored, dtype
