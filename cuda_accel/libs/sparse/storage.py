"""Making sparse matrices, and dense ones from them."""

from __future__ import annotations

from typing import Any

from numpy.typing import ArrayLike, DTypeLike

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.layout import packed
from ...core.protocols import KernelOp
from ...driver.memory.arrays import Arrays
from ..common import check_dtype, check_out, name_of
from . import conversions, host
from .actor import SparseActor
from .matrix import Blocksize, SparseMatrix, produced, stored_of, target_for
from .operands import ALIGNMENT, delivered, dense_operand
from .stored import DTYPES, INT32, INT64, MOST_INT32, Form, Stored, dense_form


class Storage:
    _port: Port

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
        check_dtype("from_dense", "dense", dense.dtype, DTYPES)
        shape = host.checked_shape(dense.shape)
        index = INT32 if max(dense.size, *shape) <= MOST_INT32 else INT64
        form = Form("csr", *shape, 0, dense.dtype, index)
        target = target_for(form, format, blocksize, index_dtype)
        dense, dense_as = dense_operand(port, dense, dense.dtype)
        args, reads = (form, dense_as, dense._address, target), (dense._block(),)
        return produced(
            port, KernelOp("from_dense", SparseActor, conversions.from_dense, args, reads)
        )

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
        dtype = as_dtype(data.dtype if dtype is None else dtype)
        if name_of(dtype) not in DTYPES:
            raise TypeError(
                f"a sparse matrix holds {', '.join(DTYPES)}, not {dtype}: pass one as dtype="
            )
        if data.dtype.kind == "c" and dtype.kind != "c":
            raise TypeError(f"the matrix is {data.dtype}, which {dtype} cannot hold")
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
            result = SparseMatrix(port, stored)
            return result if target == target_for(form) else result._converted(target)
