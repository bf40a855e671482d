"""The sparse matrix type."""

from __future__ import annotations

import functools
import itertools
import operator
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from ....actors.port import Port
from ....core import imports
from ....core.arithmetic import Axis
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....core.layout import Layout, layout_of, packed
from ....core.pickles import reduced
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ..._shared.arguments import Scalar, check_dtype
from ..._shared.dtypes import EXTENDED
from ..actor import SparseActor, conversions
from ..actor.stored import Form, Stored, Target
from ..prepare import host
from ..prepare.operands import Blocksize, target_for

if TYPE_CHECKING:
    from ....device import Device
    from .algebra import Algebra
    from .sparse import Sparse

_serials = itertools.count()


class SparseMatrix:
    """A sparse matrix in a device's memory. See `dev.sparse.upload` and `dev.sparse.from_dense`.

    Its indices are sorted, free of duplicates, and read-only. The values in `data` may be changed.
    It goes stale as its buffers do.

    COO is sorted by row and then by column. BSR's `data` is (blocks, height, width). In blocked
    ELL, `indices` has a row for each block row, padded with -1, and `data` has the matrix's rows,
    with their blocks side by side.

    `a + b` has the format of `a`, or CSR for COO, and stores no zeros. With a dense operand it is a
    buffer.
    """

    __slots__ = ("__weakref__", "_data", "_form", "_major", "_minor", "_port", "_serial", "_sparse")

    __array_ufunc__ = None

    def __init__(self, sparse: Sparse, stored: Stored) -> None:
        self._sparse = sparse
        self._port = port = sparse._port
        self._form = form = stored.form
        self._serial = next(_serials)
        data, major, minor = _layouts(form)
        self._data = port.wrap(stored.data, data)
        self._major, self._minor = port.wrap(stored.major, major), port.wrap(stored.minor, minor)

    @property
    def format(self) -> str:
        """One of "csr", "csc", "coo", "bsr" and "ell", which is blocked ELL."""
        return self._form.format

    @property
    def shape(self) -> tuple[int, int]:
        """Its numbers of rows and columns."""
        return self._form.rows, self._form.columns

    @property
    def dtype(self) -> DType:
        """The type of its values."""
        return self._form.dtype

    @property
    def index_dtype(self) -> DType:
        """The type of its indices: int32 or int64."""
        return self._form.index_dtype

    @property
    def nnz(self) -> int:
        """How many elements are stored, with the zeros inside blocks but without ELL's padding."""
        return self._form.nnz

    @property
    def blocksize(self) -> tuple[int, int]:
        """(1, 1) for a format without blocks."""
        return self._form.blocksize

    @property
    def device(self) -> Device:
        """The device that holds it."""
        return self._port.device

    @property
    def data(self) -> GpuBuffer:
        """The stored values, which may be changed in place."""
        return self._data

    @data.setter
    def data(self, values: GpuBuffer) -> None:
        # `a.data *= 2` ends here, with the values already changed.
        if values is not self._data:
            raise AttributeError("data cannot be replaced: to change it, use a.data[...] = values")

    @property
    def indptr(self) -> GpuBuffer:
        """In CSR, CSC and BSR, where each row or column starts in `indices`. Read-only."""
        return self._array("indptr", self._major, "csr", "csc", "bsr")

    @property
    def indices(self) -> GpuBuffer:
        """The column of each element or block, or in CSC its row. Read-only, and not in COO."""
        return self._array("indices", self._minor, "csr", "csc", "bsr", "ell")

    @property
    def row(self) -> GpuBuffer:
        """In COO, the row of each element. Read-only."""
        return self._array("row", self._major, "coo")

    @property
    def col(self) -> GpuBuffer:
        """In COO, the column of each element. Read-only."""
        return self._array("col", self._minor, "coo")

    @property
    def T(self) -> SparseMatrix:
        """The same as `transpose()`."""
        return self.transpose()

    def transpose(self) -> SparseMatrix:
        """CSR and CSC give each other, as a view. The other formats give a copy."""
        form = self._form
        if form.format not in ("csr", "csc"):
            target = Target(form.format, form.dtype, form.index_dtype, form.blocksize[::-1])
            return self._converted(target, transpose=True)
        view = object.__new__(SparseMatrix)
        view._sparse, view._port = self._sparse, self._port
        view._serial, view._form = self._serial, form.flipped()
        view._data, view._major, view._minor = self._data, self._major, self._minor
        return view

    def asformat(
        self, format: str, blocksize: Blocksize = None, *, index_dtype: DTypeLike | None = None
    ) -> SparseMatrix:
        """A copy in another format. Making blocks needs `blocksize`, and waits for their number."""
        return self._converted(target_for(self._form, format, blocksize, index_dtype))

    def astype(self, dtype: DTypeLike) -> SparseMatrix:
        """A copy whose values are converted to `dtype`."""
        check_dtype("a sparse matrix", "dtype", new := as_dtype(dtype), EXTENDED)
        if self.dtype.kind == "c" and new.kind != "c":
            message = "casting complex values to real discards the imaginary part"
            warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=2)
        return self._converted(target_for(self._form)._replace(dtype=new))

    def copy(self) -> SparseMatrix:
        """A matrix with values of its own."""
        return self._converted(target_for(self._form))

    def to_dense(self, out: GpuBuffer | None = None) -> GpuBuffer:
        """All its elements, in `out` or in a new buffer."""
        return self._sparse.to_dense(self, out)

    def to_scipy(self) -> Any:
        """Wait, and copy to a SciPy sparse array. ELL becomes BSR, and half precision float32."""
        port, buffers = self._port, (self._data, self._major, self._minor)
        stored_of(port, self, "the matrix")
        arrays = [np.empty(buffer.shape, buffer.dtype) for buffer in buffers]
        pending = [pair for pair in zip(buffers, arrays, strict=True) if pair[0].size]
        build = functools.partial(host.to_scipy, self._form, *arrays)
        if not pending:
            return build()
        for buffer, array in pending[:-1]:
            buffer.numpy(array)
        return port.parts[Arrays].download(*pending[-1], lambda _: build())

    def is_stale(self) -> bool:
        """Whether using the matrix would raise `GpuRefStale`."""
        return any(buffer.is_stale() for buffer in (self._data, self._major, self._minor))

    def free(self) -> None:
        """Free the memory behind this matrix and its views, once accepted work is done."""
        for buffer in (self._data, self._major, self._minor):
            buffer.free()

    def sum(
        self, axis: Axis = None, dtype: DTypeLike | None = None, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The sums of its columns (`axis=0`) or of its rows, or of all its elements."""
        return algebra(self._port).sum(self, axis, dtype, out)

    def diagonal(self, k: int = 0) -> GpuBuffer:
        """A copy of the elements `a[i, i + k]`. It waits."""
        return algebra(self._port).diagonal(self, k)

    def __neg__(self) -> SparseMatrix:
        return algebra(self._port).mapped(self, operator.neg)

    def __mul__(self, number: Scalar) -> SparseMatrix:
        return self._scaled(operator.mul, number)

    __rmul__ = __mul__

    def __truediv__(self, number: Scalar) -> SparseMatrix:
        return self._scaled(operator.truediv, number)

    def __imul__(self, number: Scalar) -> SparseMatrix:
        return self._scaled(operator.imul, number)

    def __itruediv__(self, number: Scalar) -> SparseMatrix:
        return self._scaled(operator.itruediv, number)

    def __add__(self, other: SparseMatrix | GpuBuffer) -> Any:
        return self._plus(other, False, operator.add)

    __radd__ = __add__

    def __sub__(self, other: SparseMatrix | GpuBuffer) -> Any:
        return self._plus(other, True, operator.sub)

    def __rsub__(self, other: GpuBuffer) -> Any:
        return -self + other

    def __matmul__(self, other: GpuBuffer | SparseMatrix) -> Any:
        return self._sparse.matmul(self, other)

    def __rmatmul__(self, other: GpuBuffer) -> Any:
        return self._sparse.matmul(other, self)

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError("a SparseMatrix is not copied to the host implicitly: call .to_scipy()")

    def __copy__(self) -> SparseMatrix:
        return self.copy()

    def __deepcopy__(self, memo: Any) -> SparseMatrix:
        return self.copy()

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return reduced("sparse", self, protocol)

    def __repr__(self) -> str:
        backend = self._port.backend
        device = f"{backend.name}:{backend.properties.device_id}{', stale' * self.is_stale()}"
        return (
            f"SparseMatrix({self.format}, shape={self.shape}, nnz={self.nnz}, dtype={self.dtype}, "
            f"device={device})"
        )

    def _scaled(self, function: Callable[..., Any], number: Any) -> SparseMatrix:
        if not _is_number(number):
            if not isinstance(number, SparseMatrix | GpuBuffer | np.ndarray):
                return NotImplemented  # type: ignore[no-any-return]
            raise TypeError(
                f"a sparse matrix is scaled by a number or a 0-d buffer, not by a "
                f"{type(number).__name__} of shape {number.shape}: for a matrix product, use @"
            )
        if function not in (operator.imul, operator.itruediv):
            return algebra(self._port).mapped(self, function, number)
        stored_of(self._port, self, "the matrix")
        function(self._data, number)
        return self

    def _plus(self, other: Any, negates: bool, function: Callable[..., Any]) -> Any:
        if isinstance(other, SparseMatrix):
            return algebra(self._port).combined(self, other, negates)
        if _is_number(other):
            # Python's `sum` starts with it.
            if not isinstance(other, GpuBuffer) and other == 0:
                return self.copy()
            raise TypeError(
                "adding a number to a sparse matrix would fill it: add it to a.to_dense(), or to "
                "a.data for the stored elements"
            )
        if isinstance(other, GpuBuffer | np.ndarray):
            return algebra(self._port).plus_dense(self, other, function)
        return NotImplemented

    def _array(self, name: str, buffer: GpuBuffer, *formats: str) -> GpuBuffer:
        if self.format not in formats:
            raise AttributeError(f"a matrix in {self.format} has no {name}: see asformat")
        return buffer

    def _converted(self, target: Target, transpose: bool = False) -> SparseMatrix:
        stored = stored_of(self._port, self, "the matrix")
        args = (stored, target, transpose)
        op = KernelOp("convert", SparseActor, conversions.convert, args, stored[1:])
        return self._port.fetch(op, self._sparse._wrap)


def _is_number(value: Any) -> bool:
    if isinstance(value, GpuBuffer | np.ndarray):
        return not value.ndim
    return isinstance(value, int | float | complex | np.generic)


def algebra(port: Port) -> Algebra:
    with imports.lock:
        from .algebra import Algebra

    return port.parts[Algebra]


@functools.lru_cache(maxsize=256)
def _layouts(form: Form) -> tuple[Layout, ...]:
    values, *shapes = form.shapes()
    indices = [packed(shape, form.index_dtype) for shape in shapes]
    read_only = [layout_of(each.shape, each.strides, each.dtype, False) for each in indices]
    return packed(values, form.dtype), *read_only


def stored_of(port: Port, matrix: SparseMatrix, name: str) -> Stored:
    """The argument `name`, checked to be a live matrix of this device."""
    if not isinstance(matrix, SparseMatrix):
        raise TypeError(
            f"{name} must be a SparseMatrix, not {type(matrix).__name__}: see dev.sparse.upload"
        )
    read = port.read
    data, major = read(matrix._data, name), read(matrix._major, name)
    return Stored(matrix._form, data, major, read(matrix._minor, name))
