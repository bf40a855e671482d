"""Matrices as rows, columns and values on the device: checks and tidies them there."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType
from ....tensor.progressions import Progressions
from ...tensor import Tensor
from ..actor.stored import INT64, arithmetic
from .host import check_ends, falling, malformed, outside


class Triplets(NamedTuple):
    """Three vectors of one length. They may be the user's own, so nothing writes to them."""

    data: GpuBuffer
    major: GpuBuffer
    minor: GpuBuffer

    def at(self, places: GpuBuffer) -> Triplets:
        return Triplets(*(each[places] for each in self))


def check_vectors(port: Port, data: GpuBuffer, **indices: GpuBuffer) -> None:
    port.read(data, "data")
    if data.ndim != 1:
        raise malformed(f"data must have one axis, but its shape is {data.shape}")
    for name, each in indices.items():
        port.read(each, name)
        if each.ndim != 1 or (each.size and each.dtype.kind not in "iu"):
            raise malformed(f"{name} must be integers on one axis, not {each.dtype} {each.shape}")
        if name != "indptr" and len(each) != len(data):
            raise malformed(f"data has {len(data)} elements, but {name} has {len(each)}")


def check_range(indices: GpuBuffer, name: str, length: int) -> None:
    if indices.size and (bad := (indices < 0) | (indices >= length)).any():
        at = int(bad.argmax())
        raise outside(name, at, int(indices[at]), length)


def expanded(port: Port, matrix: Triplets, lines: int) -> Triplets:
    """From a compressed matrix, whose `major` is its offsets. They are checked here."""
    data, indptr, indices = matrix
    if len(indptr) != lines + 1:
        raise malformed(f"indptr has {len(indptr)} elements, but must have {lines + 1}")
    if lines and (falls := indptr[1:] < indptr[:-1]).any():
        at = int(falls.argmax()) + 1
        raise falling(at, int(indptr[at]), int(indptr[at - 1]))
    check_ends(int(indptr[0]), count := int(indptr[-1]), len(indices))
    places = port.parts[Progressions].progression(count, 0, 1, INT64)
    major = port.parts[Tensor].searchsorted(indptr[1:].astype(INT64), places, "right")
    return Triplets(data[:count], major, indices[:count])


def offsets(port: Port, major: GpuBuffer, lines: int) -> GpuBuffer:
    """For indices that are sorted."""
    wanted = port.parts[Progressions].progression(lines + 1, 0, 1, INT64)
    return port.parts[Tensor].searchsorted(major, wanted)


def canonical(port: Port, matrix: Triplets, lines: int, length: int, dtype: DType) -> Triplets:
    """Sorted, with duplicates summed, and values of `dtype`. The indices are in range."""
    tensor, (data, major, minor) = port.parts[Tensor], matrix
    major, minor = major.astype(INT64, copy=False), minor.astype(INT64, copy=False)
    matrix = Triplets(data, major, minor)
    if len(data) > 1 and not _rises(matrix).all():
        if lines * length < 1 << 63:
            matrix = matrix.at(tensor.argsort(major * length + minor, stable=True))
        else:
            matrix = matrix.at(tensor.lexsort((minor, major)))
        matrix = _summed(port, matrix, dtype)
    return matrix._replace(data=matrix.data.astype(dtype, copy=False))


def _rises(matrix: Triplets) -> GpuBuffer:
    """For each element but the first, whether it comes strictly after the one before."""
    _, major, minor = matrix
    same = major[1:] == major[:-1]
    return (major[1:] > major[:-1]) | (same & (minor[1:] > minor[:-1]))  # type: ignore[no-any-return]


def _summed(port: Port, matrix: Triplets, dtype: DType) -> Triplets:
    """By a tree within each run of duplicates, so that the sums are the same every time."""
    tensor, count = port.parts[Tensor], len(matrix.data)
    first = tensor.pad(_rises(matrix), (1, 0), constant_values=True)
    starts = tensor.flatnonzero(first)
    if len(starts) == count:
        return matrix
    # As in `upload`, the old dtype does not limit the sums: True twice is 2.
    data = matrix.data.astype(np.promote_types(arithmetic(dtype), _inexact(matrix.data.dtype)))
    run, step = first.cumsum(dtype=INT64), 1
    while step < count and (joined := run[step:] == run[:-step]).any():
        data[:-step] = tensor.where(joined, data[:-step] + data[step:], data[:-step])
        step *= 2
    return matrix._replace(data=data).at(starts)


def _inexact(dtype: DType) -> DType:
    return np.dtype(np.float64) if dtype.kind in "biu" else arithmetic(dtype)
