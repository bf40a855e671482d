"""Matrices on the host: checks and tidies SciPy's, and builds them again."""

from __future__ import annotations

import importlib
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ....core.errors import LibraryNotFound
from ..._shared.arguments import integer
from ..actor.stored import Form
from ..actor.symbolic import Array, expanded, offsets


class HostMatrix(NamedTuple):
    """As `Stored`. The arrays may be the user's own, so nothing writes to them."""

    format: str
    shape: tuple[int, int]
    data: Array
    major: Array
    minor: Array


def from_scipy(matrix: Any, converts: bool) -> HostMatrix:
    """SciPy checks little when it builds a matrix, and nothing afterwards, so trust no flag.

    `converts` says that the values are on their way to another dtype.
    """
    if not hasattr(matrix, "tocoo"):
        raise TypeError(
            f"upload takes a SciPy sparse matrix or array, not {type(matrix).__name__}: for dense "
            "data, use dev.sparse.from_dense(dev.upload(array))"
        )
    shape = checked_shape(matrix.shape)
    if matrix.format in ("csr", "csc", "bsr"):
        arrays = matrix.data, matrix.indices, matrix.indptr
        return compressed(matrix.format, shape, *arrays, converts)
    coo = matrix if matrix.format == "coo" else matrix.tocoo()
    checked = triplets(shape, coo.data, coo.row, coo.col, converts)
    if coo is matrix:
        return checked
    return checked._replace(format="csr", major=offsets(checked.major, shape[0]))


def triplets(shape: tuple[int, int], data: Any, row: Any, col: Any, converts: bool) -> HostMatrix:
    data, row, col = np.asarray(data), _integers(row, "row"), _integers(col, "col")
    if not data.shape == row.shape == col.shape:
        raise malformed(
            f"data, row and col have the shapes {data.shape}, {row.shape} and {col.shape}"
        )
    _check_range(row, "row", shape[0])
    _check_range(col, "col", shape[1])
    return HostMatrix("coo", shape, *_canonical(data, row, col, converts))


def checked_shape(shape: Sequence[int]) -> tuple[int, int]:
    if len(shape) != 2:
        raise ValueError(f"a sparse matrix has two axes, but its shape is {tuple(shape)}")
    return integer(shape[0], "shape[0]"), integer(shape[1], "shape[1]")


def compressed(
    format: str, shape: tuple[int, int], data: Any, indices: Any, indptr: Any, converts: bool
) -> HostMatrix:
    data = np.asarray(data)
    indices, indptr = _integers(indices, "indices"), _integers(indptr, "indptr")
    if data.ndim != (3 if format == "bsr" else 1) or len(data) != len(indices):
        raise malformed(f"data has shape {data.shape}, beside {len(indices)} indices in {format}")
    height, width = data.shape[1:] or (1, 1)
    if not height or not width or shape[0] % height or shape[1] % width:
        raise malformed(f"blocks of {height} by {width} do not tile the shape {shape}")
    lines, length = shape[::-1] if format == "csc" else (shape[0] // height, shape[1] // width)
    if len(indptr) != lines + 1:
        raise malformed(f"indptr has {len(indptr)} elements, but must have {lines + 1}")
    if (falls := indptr[1:] < indptr[:-1]).any():
        at = falls.argmax() + 1
        raise falling(at, indptr[at], indptr[at - 1])
    check_ends(indptr[0], indptr[-1], len(indices))
    # SciPy allows spare room at the end.
    data, indices = data[: indptr[-1]], indices[: indptr[-1]]
    _check_range(indices, "indices", length)
    in_order = np.ones(len(indices) + 1, bool)
    in_order[1:-1] = indices[1:] > indices[:-1]
    in_order[indptr] = True
    if not in_order.all():
        data, major, indices = _canonical(data, expanded(indptr), indices, converts)
        indptr = offsets(major, lines)
    return HostMatrix(format, shape, data, indptr, indices)


def to_scipy(form: Form, data: Array, major: Array, minor: Array) -> Any:
    try:
        sparse = importlib.import_module("scipy.sparse")
    except ImportError:
        raise LibraryNotFound("to_scipy needs a package: pip install scipy") from None
    shape, (height, width) = (form.rows, form.columns), form.blocksize
    if data.itemsize == 2:
        data = data.astype(np.float32)
    if form.format == "coo":
        return sparse.coo_array((data, (major, minor)), shape)
    if form.format == "ell":
        blocks = data.reshape(len(minor), height, form.slots, width).swapaxes(1, 2)
        return sparse.bsr_array((blocks[minor >= 0], minor[minor >= 0], major), shape)
    return getattr(sparse, f"{form.format}_array")((data, minor, major), shape)


def _canonical(
    data: Array, major: Array, minor: Array, converts: bool
) -> tuple[Array, Array, Array]:
    """Sorted, with duplicates summed."""
    same = major[1:] == major[:-1]
    if np.where(same, minor[1:] > minor[:-1], major[1:] > major[:-1]).all():
        return data, major, minor
    order = np.lexsort((minor, major))
    major, minor = major[order], minor[order]
    starts = np.flatnonzero(np.r_[True, (major[1:] != major[:-1]) | (minor[1:] != minor[:-1])])
    # As in SciPy's `astype`, the old dtype does not limit the sums: True twice is 2.
    dtype = (
        (np.complex128 if data.dtype.kind == "c" else np.float64) if converts else data.dtype.type
    )
    summed = np.add.reduceat(data[order], starts, dtype=dtype)
    return summed, major[starts], minor[starts]


def _integers(values: Any, name: str) -> Array:
    array = np.asarray(values)
    if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
        raise malformed(f"{name} must be integers on one axis, not {array.dtype} {array.shape}")
    return array


def _check_range(indices: Array, name: str, length: int) -> None:
    if indices.size and (indices.min() < 0 or indices.max() >= length):
        at = ((indices < 0) | (indices >= length)).argmax()
        raise outside(name, at, indices[at], length)


def check_ends(first: int, last: int, count: int) -> None:
    if first != 0:
        raise malformed(f"indptr starts at {first}, but must start at 0")
    if last > count:
        raise malformed(f"indptr ends at {last}, but there are {count} indices")


def falling(at: Any, offset: int, before: int) -> ValueError:
    return malformed(f"indptr[{at}] is {offset}, less than the {before} before it")


def outside(name: str, at: Any, index: int, length: int) -> ValueError:
    return malformed(f"{name}[{at}] is {index}, outside [0, {length})")


def malformed(why: str) -> ValueError:
    return ValueError(f"the sparse matrix is malformed: {why}")
