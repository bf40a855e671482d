"""`dev.sparse`: making sparse matrices, their products, and their linear systems."""

from __future__ import annotations

import functools
import numbers
from typing import Any, overload

from numpy.typing import ArrayLike, DTypeLike

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType
from ....core.info import has_bfloat16
from ....core.layout import Layout, kept_order, packed
from ....core.memory import Block
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import attempt
from ..._shared.arguments import Scalar, check_dtype, check_out, choice
from ..._shared.dtypes import EXTENDED, name_of, promoted
from ..._shared.overlap import shares_memory
from ...blas import Blas
from ..actor import Scalars, SparseActor, conversions, factorisations, products, triangular
from ..actor.products import Product
from ..actor.stored import (
    INT32,
    INT64,
    MOST_INT32,
    OPERATIONS,
    Form,
    Stored,
    Target,
    arithmetic,
    check_fits,
    dense_form,
)
from ..prepare import host
from ..prepare.operands import (
    ALIGNMENT,
    Blocksize,
    common_dtype,
    copied,
    delivered,
    dense_operand,
    is_constant,
    operation_for,
    plan_matmul,
    scalars_for,
    target_for,
    value_dtype,
)
from .matrix import SparseMatrix, algebra, stored_of

_PLAIN = (int, float)
_METHODS = {name: name for name in ("lu", "cholesky", "qr")}


class Sparse:
    """`dev.sparse`: sparse matrices, their products, and their linear systems, as in SciPy.

    Any thread may call it. Arguments are checked before anything is queued. A call waits for the
    device only if it must learn a result's size, or whether a matrix is singular.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._widens = not has_bfloat16(port.backend.properties)
        #: Takes the result of an operation that allocates it, since only that can know its size.
        self._wrap = functools.partial(SparseMatrix, self)

    def upload(
        self,
        matrix: Any,
        format: str | None = None,
        blocksize: Blocksize = None,
        *,
        dtype: DTypeLike | None = None,
        index_dtype: DTypeLike | None = None,
    ) -> SparseMatrix:
        """A copy of a SciPy sparse matrix or array, with its indices sorted and duplicates summed.

        A malformed one raises `ValueError`. By default CSR, CSC, COO and BSR keep their format,
        the others become CSR, and indices have 32 bits if that is enough.
        """
        checked = host.from_scipy(matrix, dtype is not None)
        return self._upload(checked, format, blocksize, dtype, index_dtype)

    def upload_csr(
        self,
        data: ArrayLike,
        indices: ArrayLike,
        indptr: ArrayLike,
        shape: tuple[int, int],
        *,
        dtype: DTypeLike | None = None,
        index_dtype: DTypeLike | None = None,
    ) -> SparseMatrix:
        """As `upload`, from the three host arrays of CSR. It needs no SciPy."""
        shape = host.checked_shape(shape)
        matrix = host.compressed("csr", shape, data, indices, indptr, dtype is not None)
        return self._upload(matrix, None, None, dtype, index_dtype)

    def from_csr(
        self, data: GpuBuffer, indices: GpuBuffer, indptr: GpuBuffer, shape: tuple[int, int],
        format: str | None = None, blocksize: Blocksize = None,
        *, dtype: DTypeLike | None = None, index_dtype: DTypeLike | None = None,
    ) -> SparseMatrix:  # fmt: skip
        """As `upload_csr`, from buffers. They are checked and copied on the device. It waits."""
        options = format, blocksize, dtype, index_dtype
        return algebra(self._port).from_buffers("csr", (data, indptr, indices), shape, *options)

    def from_csc(
        self, data: GpuBuffer, indices: GpuBuffer, indptr: GpuBuffer, shape: tuple[int, int],
        format: str | None = None, blocksize: Blocksize = None,
        *, dtype: DTypeLike | None = None, index_dtype: DTypeLike | None = None,
    ) -> SparseMatrix:  # fmt: skip
        """As `from_csr`, from the three arrays of CSC."""
        options = format, blocksize, dtype, index_dtype
        return algebra(self._port).from_buffers("csc", (data, indptr, indices), shape, *options)

    def from_coo(
        self, data: GpuBuffer, row: GpuBuffer, col: GpuBuffer, shape: tuple[int, int],
        format: str | None = None, blocksize: Blocksize = None,
        *, dtype: DTypeLike | None = None, index_dtype: DTypeLike | None = None,
    ) -> SparseMatrix:  # fmt: skip
        """As `from_csr`, from values with their rows and columns, in any order."""
        options = format, blocksize, dtype, index_dtype
        return algebra(self._port).from_buffers("coo", (data, row, col), shape, *options)

    def from_dense(
        self,
        dense: GpuBuffer,
        format: str = "csr",
        blocksize: Blocksize = None,
        *,
        index_dtype: DTypeLike | None = None,
    ) -> SparseMatrix:
        """The elements of a buffer that are not zero. It waits for their number."""
        port = self._port
        port.read(dense, "dense")
        check_dtype("from_dense", "dense", dense.dtype, EXTENDED)
        shape = host.checked_shape(dense.shape)
        index = INT32 if max(dense.size, *shape) <= MOST_INT32 else INT64
        form = Form("csr", *shape, 0, dense.dtype, index)
        target = target_for(form, format, blocksize, index_dtype)
        dense, dense_as = dense_operand(port, dense, dense.dtype)
        args, reads = (form, dense_as, dense._address, target), (dense._block(),)
        op = KernelOp("from_dense", SparseActor, conversions.from_dense, args, reads)
        return port.fetch(op, self._wrap)

    def to_dense(self, a: SparseMatrix, out: GpuBuffer | None = None) -> GpuBuffer:
        """SciPy's `toarray`, as a buffer."""
        port = self._port
        stored = stored_of(port, a, "a")
        if out is None:
            out = port.empty(packed(a.shape, a.dtype))
        block = port.write(out, "out")
        check_out(out._layout, a.shape, a.dtype)
        contiguous = out.c_contiguous or out.f_contiguous
        if (
            not contiguous
            or out.dtype != a.dtype
            or out._address % ALIGNMENT
            or block is stored.data
        ):
            return delivered(port, self.to_dense(a), out, a.dtype)
        if out.size:
            args, whole = (
                (stored, dense_form(out._layout), out._address),
                out.nbytes == block.nbytes,
            )
            port.run(
                KernelOp(
                    "to_dense", SparseActor, conversions.to_dense, args, stored[1:], (block,), whole
                )
            )
        return out

    def _upload(
        self,
        matrix: host.HostMatrix,
        format: str | None,
        blocksize: Blocksize,
        dtype: DTypeLike | None,
        index_dtype: DTypeLike | None,
    ) -> SparseMatrix:
        port, data = self._port, matrix.data
        dtype = value_dtype(data.dtype, dtype)
        height, width = data.shape[1:] or (1, 1)
        index = INT32 if max(data.size, *matrix.shape) <= MOST_INT32 else INT64
        form = Form(matrix.format, *matrix.shape, len(data), dtype, index, (height, width))
        target = target_for(form, format, blocksize, index_dtype)
        form = form._replace(index_dtype=target.index_dtype)
        # Flat, because an upload would keep Fortran order.
        arrays = zip(matrix[2:], (dtype, form.index_dtype, form.index_dtype), strict=True)
        # Cached plans rely on a matrix's pattern never changing, so no graph may write it.
        with port.uncaptured():
            stored = Stored(
                form, *(port.parts[Arrays].upload(a.ravel(), to)._block() for a, to in arrays)
            )
            result = SparseMatrix(self, stored)
            return result if target == target_for(form) else result._converted(target)

    @overload
    def matmul(self, a: SparseMatrix, x: SparseMatrix) -> SparseMatrix: ...  # type: ignore[overload-overlap]

    @overload
    def matmul(
        self, a: SparseMatrix | GpuBuffer, x: SparseMatrix | GpuBuffer,
        out: GpuBuffer | None = None, *, alpha: Scalar = 1, beta: Scalar = 0, trans: str = "N",
    ) -> GpuBuffer: ...  # fmt: skip

    def matmul(
        self, a: SparseMatrix | GpuBuffer, x: SparseMatrix | GpuBuffer,
        out: GpuBuffer | None = None, *, alpha: Scalar = 1, beta: Scalar = 0, trans: str = "N",
    ) -> GpuBuffer | SparseMatrix:  # fmt: skip
        """`a @ x` as in SciPy, where either or both are sparse.

        With one dense operand this is `out = alpha a x + beta out`, and `trans` of "T" or "C"
        transposes the sparse one. Two sparse operands give CSR, after a wait for its size.
        """
        if isinstance(x, SparseMatrix):
            if not isinstance(a, SparseMatrix):
                return self._from_the_right(a, x, out, alpha, beta, trans)
            if (
                out is not None
                or trans != "N"
                or not (is_constant(alpha, 1) and is_constant(beta, 0))
            ):
                raise TypeError(
                    "a product of two sparse matrices takes no out, alpha, beta or trans"
                )
            return self._spgemm(a, x)
        port = self._port
        stored = stored_of(port, a, "a")  # type: ignore[arg-type]
        assert isinstance(a, SparseMatrix)
        block_x, adds = port.read(x, "x"), not is_constant(beta, 0)
        if out is None:
            if adds:
                raise ValueError("beta multiplies what is in out, so it needs out=")
            result, product = plan_matmul(stored.form, x._layout, None, trans, False)
            out = port.empty(result)
            block_y = out._allocation.block
        else:
            block_y = port.write(out, "out")
            result, product = plan_matmul(stored.form, x._layout, out._layout, trans, adds)
        reads: tuple[Block, ...] = (block_x, stored.data, stored.major, stored.minor)
        scalars: Scalars
        if type(alpha) in _PLAIN and type(beta) in _PLAIN:
            scalars = (alpha, beta)  # type: ignore[assignment]
        elif isinstance(scalars := scalars_for(port, alpha, beta, result.dtype), Block):
            reads += (scalars,)
        from_x, to_y = block_x.ptr + x._offset, block_y.ptr + out._offset
        clobbers = block_y is stored.data or (block_y is block_x and shares_memory(out, x))
        if self._widens and name_of(result.dtype) == "bfloat16":
            return self._multiply_copies(a, x, out, result, alpha, beta, trans, wide=True)
        if product is None or clobbers or (from_x | to_y) % ALIGNMENT:
            return self._multiply_copies(a, x, out, result, alpha, beta, trans)
        args = (a._serial, stored, product, from_x, to_y, scalars)
        name, again = "sparse matmul", products.multiply_again
        if not attempt(port, SparseActor, name, again, args, reads, (block_y,)):
            whole = not adds and out._layout.nbytes == block_y.nbytes
            port.run(KernelOp(name, SparseActor, products.multiply, args, reads, (block_y,), whole))
        return out

    def sddmm(
        self, pattern: SparseMatrix, a: GpuBuffer, b: GpuBuffer,
        *, alpha: Scalar = 1, beta: Scalar = 0,
    ) -> SparseMatrix:  # fmt: skip
        """`alpha a @ b + beta pattern`, computed only where `pattern` stores an element."""
        port = self._port
        stored = stored_of(port, pattern, "pattern")
        port.read(a, "a")
        port.read(b, "b")
        if (a.ndim, b.ndim) != (2, 2) or (*a.shape, b.shape[1]) != (
            pattern.shape[0], b.shape[0], pattern.shape[1],
        ):  # fmt: skip
            raise ValueError(
                f"the product of shapes {a.shape} and {b.shape} does not have the pattern's shape, "
                f"{pattern.shape}"
            )
        dtype = common_dtype("sddmm", pattern.dtype, a=a.dtype, b=b.dtype)
        scalars = scalars_for(port, alpha, beta, dtype)
        if not len(b):
            # cuSPARSE has no empty sums, so each becomes one term that is zero.
            a, b = (
                port.parts[Arrays].zeros(shape, dtype) for shape in ((len(a), 1), (1, b.shape[1]))
            )
        operands = [dense_operand(port, each, arithmetic(dtype)) for each in (a, b)]
        factors = [(form, buffer._address) for buffer, form in operands]
        reads = (*stored[1:], *(buffer._block() for buffer, _ in operands))
        if isinstance(scalars, Block):
            reads += (scalars,)
        args = (stored, target_for(stored.form)._replace(dtype=dtype), factors, scalars)
        return port.fetch(KernelOp("sddmm", SparseActor, products.sddmm, args, reads), self._wrap)

    def _multiply_copies(
        self, a: SparseMatrix, x: GpuBuffer, out: GpuBuffer, result: Layout,
        alpha: Scalar, beta: Scalar, trans: str, wide: bool = False,
    ) -> GpuBuffer:  # fmt: skip
        """With `wide`, the copies are float32."""
        if wide:
            result = packed(result.shape, arithmetic(result.dtype), kept_order(result))
        port, dtype, adds = self._port, result.dtype, not is_constant(beta, 0)
        if not out.size:
            return out
        if not a.nnz and not adds:
            port.parts[Arrays].repeat(out, bytes(out.itemsize), SparseActor)
            return out
        y = copied(port, out, dtype) if adds else port.empty(result)
        if a.nnz:
            x, _ = dense_operand(port, x, dtype)
            self.matmul(a, x, y, alpha=alpha, beta=beta, trans=trans)
        else:
            port.parts[Blas].scal(beta, y)
        return delivered(port, y, out, dtype)

    def _from_the_right(
        self, x: GpuBuffer, a: SparseMatrix, out: GpuBuffer | None,
        alpha: Scalar, beta: Scalar, trans: str,
    ) -> GpuBuffer:  # fmt: skip
        """x a is the transpose of a.T x.T."""
        self._port.read(x, "a")
        if out is not None:
            self._port.write(out, "out")
        operation = operation_for(trans, a.dtype)
        if operation == OPERATIONS["C"]:
            raise ValueError("trans='C' needs the sparse matrix on the left")
        shape = a.shape[::-1] if operation else a.shape
        if x.ndim not in (1, 2) or x.shape[-1] != shape[0]:
            raise ValueError(f"cannot multiply shape {x.shape} by a sparse matrix of shape {shape}")
        flipped = None if out is None else out.T
        y = self.matmul(a, x.T, flipped, alpha=alpha, beta=beta, trans="N" if operation else "T")
        return y.T if out is None else out

    def _spgemm(self, a: SparseMatrix, b: SparseMatrix) -> SparseMatrix:
        port = self._port
        left, right = stored_of(port, a, "a"), stored_of(port, b, "x")
        if a.shape[1] != b.shape[0]:
            raise ValueError(f"cannot multiply sparse matrices of shapes {a.shape} and {b.shape}")
        index = INT64 if INT64 in (a.index_dtype, b.index_dtype) else INT32
        args = (left, right, Target("csr", promoted(a.dtype, b.dtype), index))
        reads = left[1:] + right[1:]
        return port.fetch(KernelOp("spgemm", SparseActor, products.spgemm, args, reads), self._wrap)

    def solve(
        self, a: SparseMatrix, b: GpuBuffer, method: str = "lu",
        *, out: GpuBuffer | None = None, tol: float | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """SciPy's `spsolve` for a dense `b`, by "lu", "cholesky" or "qr". It waits.

        A singular matrix, or for Cholesky one that is not positive definite, raises `LinAlgError`.
        For LU and QR, a pivot no larger than `tol` counts as zero. LU exchanges no rows: where
        that would cost accuracy, the system is solved by QR.

        LU and QR first scale each row so that its largest element is between 1 and 2, and `tol`
        defaults to `8 * sqrt(n) * eps`.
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
