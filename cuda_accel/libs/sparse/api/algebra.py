"""Construction from buffers, scaling, sums and diagonals, on the device's own array functions."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....driver.memory.arrays import Arrays
from ....tensor.selection.jobs import before_wait
from ..._shared.arguments import check_dtype
from ..._shared.dtypes import EXTENDED, promoted
from ...tensor import Tensor
from ..actor.stored import BLOCKED, INT32, INT64, MOST_INT32, Form, Stored, Target, arithmetic
from ..prepare import host, triplets
from ..prepare.operands import Blocksize, common_dtype, target_for, value_dtype
from ..prepare.triplets import Triplets
from .matrix import SparseMatrix, stored_of
from .sparse import Sparse


class Algebra:
    """Apart from `Sparse`, so that products need not import the array functions."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._arrays, self._tensor = port.parts[Arrays], port.parts[Tensor]
        self._sparse = port.parts[Sparse]

    def from_buffers(
        self, layout: str, arrays: tuple[GpuBuffer, ...], shape: tuple[int, int],
        format: str | None,
        blocksize: Blocksize, dtype: DTypeLike | None, index_dtype: DTypeLike | None,
    ) -> SparseMatrix:  # fmt: skip
        """`layout` is the format that `arrays` are in."""
        port, given, shape = self._port, Triplets(*arrays), host.checked_shape(shape)
        names = ("row", "col") if layout == "coo" else ("indptr", "indices")
        triplets.check_vectors(port, given.data, **dict(zip(names, given[1:], strict=True)))
        form = _form_for(layout, shape, len(given.data), value_dtype(given.data.dtype, dtype))
        target = target_for(form, format, blocksize, index_dtype)
        before_wait(port, f"dev.sparse.from_{layout}")
        lines, length = shape[::-1] if layout == "csc" else shape
        if layout == "coo":
            triplets.check_range(given.major, "row", lines)
        else:
            given = triplets.expanded(port, given, lines)
        triplets.check_range(given.minor, names[1], length)
        tidy = triplets.canonical(port, given, lines, length, form.dtype)
        return self._matrix(layout, shape, tidy, target)

    def mapped(self, a: SparseMatrix, function: Callable[..., Any], *scalar: Any) -> SparseMatrix:
        """With `function(values, *scalar)` for values. It shares the indices."""
        stored = stored_of(self._port, a, "the matrix")
        data = function(a.data, *scalar)
        check_dtype("a sparse matrix", "the result", data.dtype, EXTENDED)
        form = stored.form._replace(dtype=data.dtype)
        return SparseMatrix(self._sparse, stored._replace(form=form, data=data._block()))

    def combined(self, a: SparseMatrix, b: SparseMatrix, negates: bool) -> SparseMatrix:
        """`a + b` or `a - b`, without the elements that come to zero."""
        port, tensor = self._port, self._tensor
        stored_of(port, a, "the left matrix")
        stored_of(port, b, "the right matrix")
        if a.shape != b.shape:
            raise ValueError(f"cannot add sparse matrices of shapes {a.shape} and {b.shape}")
        before_wait(port, "a sum of sparse matrices")
        dtype, layout = promoted(a.dtype, b.dtype), "csc" if a.format == "csc" else "csr"
        left, right = (self._triplets(each, layout == "csc") for each in (a, b))
        first, second = (each.data.astype(dtype, copy=False) for each in (left, right))
        values = first, -second if negates else second
        pairs = values, (left.major, right.major), (left.minor, right.minor)
        lines, length = a.shape[::-1] if layout == "csc" else a.shape
        both = Triplets(*map(tensor.concatenate, pairs))
        total = triplets.canonical(port, both, lines, length, dtype)
        total = total.at(tensor.flatnonzero(total.data))
        index = _form_for(layout, a.shape, len(total.data), dtype).index_dtype
        index = INT64 if INT64 in (a.index_dtype, b.index_dtype) else index
        format = a.format if a.format in BLOCKED else layout
        return self._matrix(layout, a.shape, total, Target(format, dtype, index, a.blocksize))

    def plus_dense(self, a: SparseMatrix, x: Any, function: Callable[..., Any]) -> Any:
        self._port.read(x, "the dense operand")
        common_dtype("a sum", a.dtype, x=x.dtype)
        if x.ndim > 2 or any(
            n not in (1, m) for n, m in zip(x.shape[::-1], a.shape[::-1], strict=False)
        ):
            raise ValueError(f"cannot add shape {x.shape} to a sparse matrix of shape {a.shape}")
        return function(a.to_dense(), x)

    def sum(
        self, a: SparseMatrix, axis: Any, dtype: DTypeLike | None, out: GpuBuffer | None
    ) -> GpuBuffer:
        stored_of(self._port, a, "the matrix")
        axes = (0, 1) if axis is None else normalize_axis_tuple(axis, 2, "axis")
        if not axes:
            raise ValueError("axis is 0, 1, both or None, not ()")
        dtype = a.dtype if dtype is None else as_dtype(dtype)
        if len(axes) == 2 and a.format != "ell":
            return a.data.sum(None, dtype, out)
        check_dtype("sum", "dtype", dtype, EXTENDED)
        # ELL's padding may hold anything, and a product passes over it.
        along, working = axes[-1], arithmetic(promoted(a.dtype, dtype))
        ones = self._arrays.full(a.shape[along], 1, working)
        sums = self._sparse.matmul(a, ones, trans="N" if along else "T")
        return (sums if len(axes) == 2 else sums[None]).sum(0, dtype, out)

    def diagonal(self, a: SparseMatrix, k: int) -> GpuBuffer:
        stored_of(self._port, a, "the matrix")
        k, (rows, columns) = operator.index(k), a.shape
        result = self._arrays.zeros(max(min(rows + min(k, 0), columns - max(k, 0)), 0), a.dtype)
        if result.size and a.nnz:
            before_wait(self._port, "diagonal")
            data, row, col = self._triplets(a, False)
            found = self._tensor.flatnonzero(col - row == k)
            result[(col if k < 0 else row)[found]] = data[found]
        return result

    def _triplets(self, a: SparseMatrix, transposed: bool) -> Triplets:
        """In no particular order."""
        if a.format == "csc":
            a, transposed = a.T, not transposed
        coo = a if a.format == "coo" else a.asformat("coo")
        return Triplets(coo.data, *((coo.col, coo.row) if transposed else (coo.row, coo.col)))

    def _matrix(
        self, layout: str, shape: tuple[int, int], tidy: Triplets, target: Target
    ) -> SparseMatrix:
        data, major, minor = tidy
        form = Form(layout, *shape, len(data), target.dtype, target.index_dtype)
        if layout != "coo":
            major = triplets.offsets(self._port, major, shape[layout == "csc"])
        # Copies, since a matrix's arrays fill their blocks, and nothing else may change them.
        arrays = zip((data, major, minor), (form.dtype, *[form.index_dtype] * 2), strict=True)
        blocks = (self._arrays.converted(each, dtype, "C")._block() for each, dtype in arrays)
        result = SparseMatrix(self._sparse, Stored(form, *blocks))
        return result if target == target_for(form) else result._converted(target)


def _form_for(layout: str, shape: tuple[int, int], entries: int, dtype: DType) -> Form:
    return Form(
        layout, *shape, entries, dtype, INT32 if max(entries, *shape) <= MOST_INT32 else INT64
    )
