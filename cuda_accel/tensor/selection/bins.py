"""A histogram's bins, and plans of kernels/tensor/histogram.cuh and extremes.cuh."""

from __future__ import annotations

import functools
import math
import struct
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ..functions import common
from . import jobs
from .jobs import THREADS, Job, Source, chunked, index_type, operands, source
from .sorting import c_type

#: Edges of up to so many bytes travel among a launch's parameters, which spares an upload.
GIVEN_BYTES = 2560
_BATCH = 8 * THREADS


class Bins(NamedTuple):
    binning: Literal["OWN", "EVEN", "ANY"]
    number: int
    #: The dtype in which elements and edges are compared.
    edge: DType
    #: Bins for each unit, if they are even.
    scale: float = 0.0
    #: The edges, unless they are in a buffer.
    given: bytes = b""


def bins_of(dtype: DType, edges: GpuBuffer | NDArray[Any], even: bool) -> Bins:
    """For elements of `dtype`."""
    number, edge = max(len(edges) - 1, 0), compared_in(dtype, edges.dtype)
    scale = number / (float(edges[-1]) - float(edges[0])) if even else 0.0
    # Outside float32's range, it would be no guide to the bin.
    if not 1e-30 < scale < 1e30:
        return Bins("ANY", number, edge)
    few = type(edges) is np.ndarray and edges.nbytes <= GIVEN_BYTES and edges.dtype == edge
    return Bins("EVEN", number, edge, scale, edges.tobytes() if few else b"")


@functools.lru_cache(maxsize=256)
def compared_in(dtype: DType, edge: DType) -> DType:
    if (found := common([dtype, edge])).kind == "c":
        raise TypeError(f"a histogram needs real elements and edges, not {dtype} and {edge}")
    return found


def edges_between(ends: NDArray[Any], bins: int) -> NDArray[Any]:
    """`numpy.histogram_bin_edges` of a least and a greatest element, in a fraction of its time."""
    low, high = ends
    if ends.dtype.char in "fd" and 0 < bins < 1 << 20 and -1e30 < low < high < 1e30:
        edges: NDArray[Any] = np.arange(bins + 1, dtype=ends.dtype) * ((high - low) / bins) + low
        edges[-1] = high
        if np.count_nonzero(edges[:-1] < edges[1:]) == bins:
            return edges
    return np.histogram_bin_edges(ends, bins)


@functools.lru_cache(maxsize=1024)
def plan_extremes(dtype: DType, size: int) -> tuple[Job, int]:
    """Also how many pairs it writes."""
    job, (blocks, each) = Job("extremes"), chunked(size, 2 * _BATCH)
    code = source("real.cuh", "block.cuh", "extremes.cuh", In=c_type(dtype))
    job.launch(code, "extremes", blocks, operands(1, 1, 1), struct.pack("<2Q", size, each))
    return job, blocks


@functools.lru_cache(maxsize=256)
def plan_histogram(dtype: DType, size: int, bins: Bins, weight: DType | None, total: DType) -> Job:
    """Its operands are the elements, any weights, any edges, and the totals. It reads the edges,
    or writes those that are given."""
    binning, number, edge, scale, given = bins
    shared = math.ceil(number * (4 if weight is None else 8) / 8) * 8
    shared += (number + 1) * edge.itemsize * (binning != "OWN")
    local = shared <= jobs.SHARED_BYTES
    # A block's own totals are not worth having for fewer elements than that.
    blocks, each = chunked(size, _BATCH * max(2, -(-number // _BATCH) * local))
    code = _source(dtype, edge, weight, total, binning, index_type(number), local)
    job = Job("bincount" if binning == "OWN" else "histogram")
    pointers = operands(True, weight is not None, binning != "OWN", True)
    if blocks > 1 or not local:
        job.cleared = pointers[3], 8 * number
    tail = struct.pack("<d4Q", scale, size, each, number, bool(given))
    tail += given.ljust(GIVEN_BYTES if binning == "EVEN" else 8, b"\0")
    job.launch(code, "histogram", blocks, pointers, tail, shared=shared * local)
    return job


@functools.lru_cache(maxsize=256)
def _source(
    dtype: DType,
    edge: DType,
    weight: DType | None,
    total: DType,
    binning: str,
    index: str,
    local: bool,
) -> Source:
    return source(
        f"enum {{ OWN, EVEN, ANY }}; constexpr auto BINNING = {binning};",
        "histogram.cuh",
        In=c_type(dtype),
        Edge=c_type(edge),
        Weight="u8" if weight is None else c_type(weight),
        Total="f64" if total.kind == "f" else "u64",
        Index=index,
        WEIGHTED="false" if weight is None else "true",
        LOCAL=int(local),
        GIVEN_BYTES=GIVEN_BYTES if binning == "EVEN" else 8,
    )
