"""Buffers as sets of their values."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core.buffer import GpuBuffer
from ..tensor.fusion import fuse
from .joining import concatenate
from .operands import Operand, one_of
from .sorting import sort
from .table import routine

#: Up to so many, each element is compared with them all, which is quicker than sorting them.
_FEW = 32


class UniqueAllResult(NamedTuple):
    values: GpuBuffer
    indices: GpuBuffer
    inverse_indices: GpuBuffer
    counts: GpuBuffer


class UniqueCountsResult(NamedTuple):
    values: GpuBuffer
    counts: GpuBuffer


class UniqueInverseResult(NamedTuple):
    values: GpuBuffer
    inverse_indices: GpuBuffer


@routine
def unique(
    ar: GpuBuffer, return_index: bool = False, return_inverse: bool = False,
    return_counts: bool = False, axis: int | None = None, *, equal_nan: bool = True,
    sorted: bool = True,
) -> Any:  # fmt: skip
    wanted = return_index, return_inverse, return_counts
    return ar.device.tensor.unique(ar, *wanted, axis, equal_nan=equal_nan, sorted=sorted)


@routine
def unique_all(x: GpuBuffer) -> UniqueAllResult:
    return UniqueAllResult(*unique(x, True, True, True, equal_nan=False))


@routine
def unique_counts(x: GpuBuffer) -> UniqueCountsResult:
    return UniqueCountsResult(*unique(x, return_counts=True, equal_nan=False))


@routine
def unique_inverse(x: GpuBuffer) -> UniqueInverseResult:
    return UniqueInverseResult(*unique(x, return_inverse=True, equal_nan=False))


@routine
def unique_values(x: GpuBuffer) -> GpuBuffer:
    return unique(x, equal_nan=False)


@fuse
def _among(x: Any, members: Any, invert: bool) -> Any:
    return (x != members).all(-1) if invert else (x == members).any(-1)


@routine
def isin(
    element: GpuBuffer, test_elements: GpuBuffer, assume_unique: bool = False,
    invert: bool = False, *, kind: str | None = None,
) -> GpuBuffer:  # fmt: skip
    one_of(kind, "kind", None, "sort", "table")
    members = test_elements.reshape(-1)
    if members.size <= _FEW:
        return _among(element[..., None], members, bool(invert))
    members = sort(members)
    nearest = members.take(members.searchsorted(element), mode="clip")
    return element != nearest if invert else element == nearest


@routine
def intersect1d(
    ar1: GpuBuffer, ar2: GpuBuffer, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    (first, in_first), (second, in_second) = unique(ar1, True), unique(ar2, True)
    both = concatenate((first, second))
    order = both.argsort()
    both = both[order]
    twice = both[1:] == both[:-1]
    if not return_indices:
        return both[:-1][twice]
    return both[:-1][twice], in_first[order[:-1][twice]], in_second[order[1:][twice] - len(first)]


@routine
def union1d(ar1: Operand, ar2: Operand) -> GpuBuffer:
    return unique(concatenate((ar1, ar2), None))


@routine
def setdiff1d(ar1: GpuBuffer, ar2: GpuBuffer, assume_unique: bool = False) -> GpuBuffer:
    values = ar1.reshape(-1) if assume_unique else unique(ar1)
    return values[isin(values, ar2, invert=True)]


@routine
def setxor1d(ar1: GpuBuffer, ar2: GpuBuffer, assume_unique: bool = False) -> GpuBuffer:
    values, counts = unique_counts(concatenate((unique(ar1), unique(ar2))))
    return values[counts == 1]
