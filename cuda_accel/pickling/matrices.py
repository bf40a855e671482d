"""Sparse matrices, by SciPy's three arrays."""

from __future__ import annotations

from typing import Any

from ..default import default_device
from ..libs.sparse import SparseMatrix
from ..libs.sparse.api.matrix import stored_of
from ..libs.sparse.prepare import host
from .buffers import array_fields, host_array


def sparse_fields(matrix: SparseMatrix, protocol: int) -> dict[str, Any]:
    stored_of(matrix._port, matrix, "the matrix to pickle")
    plain = matrix.asformat("bsr") if matrix.format == "ell" else matrix
    arrays = [array_fields(each, protocol) for each in (plain._data, plain._major, plain._minor)]
    return {"format": matrix.format, "shape": matrix.shape, "arrays": arrays}


def restore_sparse(format: str, shape: tuple[int, int], arrays: list[Any]) -> SparseMatrix:
    """The indices are checked as an upload's are, since a bad one would crash the device."""
    data, major, minor = (host_array(**each) for each in arrays)
    if format == "coo":
        matrix = host.triplets(shape, data, major, minor, False)
    else:
        plain = "bsr" if format == "ell" else format
        matrix = host.compressed(plain, shape, data, minor, major, False)
    return default_device().sparse._upload(matrix, format, None, None, major.dtype.name)
