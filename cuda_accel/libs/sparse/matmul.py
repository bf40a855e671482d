"""Products with a sparse matrix."""

from __future__ import annotations

import functools
from typing import NamedTuple, overload

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.layout import Layout, kept_order, packed
from ...core.memory import Block
from ...core.protocols import KernelOp
from ...driver.memory.arrays import Arrays
from ...driver.session.replay import attempt
from ..common import Scalar, check_out, promoted, shares_memory
from . import products
from .actor import Scalars, SparseActor
from .matrix import SparseMatrix, produced, stored_of, target_for
from .operands import (
    ALIGNMENT,
    common_dtype,
    copied,
    delivered,
    dense_operand,
    is_constant,
    operation_for,
    scalars_for,
)
from .products import Product
from .stored import INT32, INT64, OPERATIONS, Form, Target, arithmetic, dense_form

_PLAIN = (int, float)


class _Planned(NamedTuple):
    result: Layout
    #: None if an operand has to be copied, or there is nothing to multiply.
    product: Product | None


@functools.lru_cache(maxsize=1024)
def _plan(form: Form, x: Layout, out: Layout | None, trans: str, adds: bool) -> _Planned:
    dtype = common_dtype("matmul", form.dtype, x=x.dtype)
    operation = operation_for(trans, form.dtype)
    rows, inner = (form.columns, form.rows) if operation else (form.rows, form.columns)
    if len(x.shape) not in (1, 2) or x.shape[0] != inner:
        raise ValueError(
            f"cannot multiply a sparse matrix of shape {(rows, inner)} by shape {x.shape}: that "
            f"takes a vector of {inner} elements or a matrix of {inner} rows"
        )
    shape = (rows, *x.shape[1:])
    if out is not None:
        check_out(out, shape, dtype)
        dtype = promoted(dtype, out.dtype) if adds else dtype
    result = packed(shape, dtype, kept_order(x))
    out = out or result
    x_form, y_form = dense_form(x), dense_form(out)
    if x_form and y_form and x.dtype == out.dtype == dtype and form.entries and out.size:
        return _Planned(result, Product(operation, dtype, x_form, y_form))
    return _Planned(result, None)


class Matmul:
    _port: Port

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
            result, product = _plan(stored.form, x._layout, None, trans, False)
            out = port.empty(result)
            block_y = out._allocation.block
        else:
            block_y = port.write(out, "out")
            result, product = _plan(stored.form, x._layout, out._layout, trans, adds)
        reads: tuple[Block, ...] = (block_x, stored.data, stored.major, stored.minor)
        scalars: Scalars
        if type(alpha) in _PLAIN and type(beta) in _PLAIN:
            scalars = (alpha, beta)  # type: ignore[assignment]
        elif isinstance(scalars := scalars_for(port, alpha, beta, result.dtype), Block):
            reads += (scalars,)
        from_x, to_y = block_x.ptr + x._offset, block_y.ptr + out._offset
        clobbers = block_y is stored.data or (block_y is block_x and shares_memory(out, x))
        if product is None or clobbers or (from_x | to_y) % ALIGNMENT:
            return self._multiply_copies(a, x, out, result, alpha, beta, trans)
        args = (a._serial, stored, product, from_x, to_y, scalars)
        name, again = "sparse matmul", products.multiply_again
        if not attempt(port, SparseActor, name, again, args, reads, block_y):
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
        return produced(port, KernelOp("sddmm", SparseActor, products.sddmm, args, reads))

    def _multiply_copies(
        self, a: SparseMatrix, x: GpuBuffer, out: GpuBuffer, result: Layout,
        alpha: Scalar, beta: Scalar, trans: str,
    ) -> GpuBuffer:  # fmt: skip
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
            port.device.blas.scal(beta, y)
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
        return produced(port, KernelOp("spgemm", SparseActor, products.spgemm, args, reads))
