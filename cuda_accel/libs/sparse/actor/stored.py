"""The plain data that describes operands to the actor."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....core.dtypes import DType, as_dtype
from ....core.layout import Layout, Shape
from ....core.memory import Block
from ..._shared.dtypes import HALF, name_of
from ..._shared.matrices import column_major

FORMATS = ("csr", "csc", "coo", "bsr", "ell")
BLOCKED = ("bsr", "ell")
INT32, INT64, FLOAT32 = map(as_dtype, (np.int32, np.int64, np.float32))
MOST_INT32 = 2**31 - 1

#: `cusparseOperation_t`
OPERATIONS = {"N": 0, "T": 1, "C": 2}
#: `cusparseOrder_t`
COLUMN_MAJOR, ROW_MAJOR = 1, 2


class Form(NamedTuple):
    """All of a sparse matrix but its memory. Its indices are sorted, and none is repeated."""

    format: str
    rows: int
    columns: int
    #: How many elements, or occupied blocks, it stores.
    entries: int
    dtype: DType
    index_dtype: DType
    blocksize: tuple[int, int] = (1, 1)
    #: In blocked ELL, the blocks that each block row has room for.
    slots: int = 0

    @property
    def nnz(self) -> int:
        return self.entries * self.blocksize[0] * self.blocksize[1]

    def shapes(self) -> tuple[Shape, Shape, Shape]:
        """Of the three arrays of a `Stored`."""
        (height, width), flat = self.blocksize, (self.entries,)
        lines = self.columns if self.format == "csc" else self.rows // height
        if self.format == "ell":
            return (self.rows, self.slots * width), (lines + 1,), (lines, self.slots)
        data = (self.entries, height, width) if self.format == "bsr" else flat
        return data, flat if self.format == "coo" else (lines + 1,), flat

    def flipped(self) -> Form:
        """The transpose of a CSR or CSC matrix, over the same memory."""
        other = "csc" if self.format == "csr" else "csr"
        return self._replace(format=other, rows=self.columns, columns=self.rows)


class Stored(NamedTuple):
    """A sparse matrix. Each array fills its block, and the indices never change."""

    form: Form
    data: Block
    #: Row indices in COO, and otherwise offsets. Blocked ELL keeps those that BSR would have.
    major: Block
    minor: Block

    def flipped(self) -> Stored:
        return self._replace(form=self.form.flipped())


class Target(NamedTuple):
    """What to convert a matrix to."""

    format: str
    dtype: DType
    index_dtype: DType
    blocksize: tuple[int, int] = (1, 1)


class Dense(NamedTuple):
    """A dense matrix as cuSPARSE takes it. A vector has no `order`."""

    rows: int
    columns: int = 1
    ld: int = 0
    order: int = 0

    def flipped(self) -> Dense:
        """The transpose of a matrix, over the same memory."""
        return Dense(self.columns, self.rows, self.ld, COLUMN_MAJOR + ROW_MAJOR - self.order)


def dense_form(layout: Layout) -> Dense | None:
    """How a vector or matrix can be passed as it lies, or None if that takes a copy."""
    if len(layout.shape) == 1:
        return Dense(layout.size) if layout.c_contiguous else None
    rows, columns = layout.shape
    if layout.c_contiguous:
        return Dense(rows, columns, max(columns, 1), ROW_MAJOR)
    form = column_major(layout)
    return form and Dense(rows, columns, form.ld, ROW_MAJOR if form.transposed else COLUMN_MAJOR)


def arithmetic(dtype: DType) -> DType:
    """The type that sums of `dtype` are made in."""
    return FLOAT32 if name_of(dtype) in HALF else dtype


def is_double(dtype: DType) -> bool:
    return dtype.char in "dD"


def check_fits(index_dtype: DType, who: str, *sizes: int) -> None:
    if index_dtype == INT32 and max(sizes) > MOST_INT32:
        raise OverflowError(
            f"{who} has 32-bit indices, which reach {MOST_INT32:,} rows, columns and stored "
            f"elements, but this matrix needs {max(sizes):,}"
        )
