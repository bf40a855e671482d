"""Counts of elements by bin, and elements repeated by counts."""

from __future__ import annotations

import functools
import math
import operator
import struct
from typing import Any, Literal

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from ...core.buffer import GpuBuffer
from ...core.dtypes import DType, as_dtype
from ...core.layout import packed
from ...driver.memory.arrays import Arrays
from ..functions import common, name_of
from ..scans import Scans
from ..structure.results import copy
from . import jobs
from .bin_widths import bin_count
from .jobs import THREADS, Job, before_wait, chunked, dense, index_type, operands, source
from .sorting import INT64, Sorting, c_type

Binning = Literal["OWN", "EVEN", "ANY"]

_FLOAT64 = as_dtype(np.float64)
_BATCH = 8 * THREADS
#: What NumPy computes a histogram's edges in, or would if it knew the dtype.
_ON_HOST = {"bool": as_dtype(np.uint8), "bfloat16": as_dtype(np.float32)}


class Counting(Sorting):
    def bincount(
        self, x: GpuBuffer, /, weights: GpuBuffer | ArrayLike | None = None, minlength: int = 0
    ) -> GpuBuffer:
        """`numpy.bincount`: how often each of 0, 1, 2 and so on is in `x`, or its total weight."""
        port = self._port
        port.read(x, "x")
        if x.dtype.kind not in "biu":
            raise TypeError(f"bincount counts integers, not {x.dtype}: see histogram")
        if x.ndim != 1:
            raise ValueError(f"x must have one axis, but its shape is {x.shape}")
        if (bins := operator.index(minlength)) < 0:
            raise ValueError(f"minlength cannot be negative, but is {bins}")
        if (weights := self._weights(weights, x)) is not None and weights.dtype.kind == "c":
            raise TypeError(f"weights must be real, not {weights.dtype}")
        x = dense(port, x)
        if x.size:
            before_wait(port, "bincount", "use histogram with a range, or index_add")
            least, most = self._extremes(x).tolist()
            if least < 0:
                raise ValueError(f"bincount takes no negative element, but x has {least}")
            bins = max(bins, most + 1)
        if bins >> 60:
            raise ValueError(f"{bins} bins are more than any device holds")
        return self._binned(x, weights, None, "OWN", bins, 0.0, _FLOAT64)

    def histogram(
        self,
        a: GpuBuffer,
        bins: int | str | GpuBuffer | ArrayLike = 10,
        range: tuple[float, float] | None = None,
        density: bool | None = None,
        weights: GpuBuffer | ArrayLike | None = None,
    ) -> tuple[GpuBuffer, GpuBuffer]:
        """`numpy.histogram`: the counts and the edges.

        It does not wait if `bins` is a number and there is a `range`, or if edges are on the host.
        """
        port = self._port
        port.read(a, "a")
        weights, a = self._weights(weights, a), dense(port, a)
        edges, scale = self._edges(a, bins, range, weights is not None)
        binning: Binning = "EVEN" if scale else "ANY"
        how = edges, binning, max(len(edges) - 1, 0), scale
        if weights is None:
            totals = self._binned(a, None, *how, INT64)
        elif weights.dtype.kind == "c":
            totals = port.empty(packed((how[2],), weights.dtype))
            for part, summed in (totals.real, weights.real), (totals.imag, weights.imag):
                copy(port, part, self._binned(a, dense(port, summed), *how, _FLOAT64))
        else:
            total = INT64 if weights.dtype.kind in "biu" else _FLOAT64
            totals = self._as(self._binned(a, weights, *how, total), weights.dtype)
        if density:
            totals = totals / (edges[1:] - edges[:-1]).astype(_FLOAT64) / totals.sum()
        return totals, edges

    def histogram_bin_edges(
        self,
        a: GpuBuffer,
        bins: int | str | GpuBuffer | ArrayLike = 10,
        range: tuple[float, float] | None = None,
        weights: GpuBuffer | ArrayLike | None = None,
    ) -> GpuBuffer:
        """`numpy.histogram_bin_edges`: the edges that `histogram` would use."""
        self._port.read(a, "a")
        weighted = self._weights(weights, a) is not None
        return self._edges(dense(self._port, a), bins, range, weighted)[0]

    def repeat(
        self, a: GpuBuffer, repeats: GpuBuffer | ArrayLike, axis: int | None = None
    ) -> GpuBuffer:
        """`numpy.repeat`. It waits only if `repeats` is a buffer."""
        port = self._port
        port.read(a, "a")
        a = a.reshape(-1) if axis is None or not a.shape else a
        axis = normalize_axis_index(axis or 0, a.ndim)
        length, before, after = a.shape[axis], a.shape[:axis], a.shape[axis + 1 :]
        counts: Any = repeats if isinstance(repeats, GpuBuffer) else np.asarray(repeats)
        if counts.size and counts.dtype.kind not in "biu":
            raise TypeError(f"repeats must be integers, not {counts.dtype}")
        if counts.shape not in ((), (1,), (length,)):
            raise ValueError(f"repeats has shape {counts.shape}, but the axis has length {length}")
        least, most = self._least_and_most(counts)
        if least < 0:
            raise ValueError(f"repeats cannot be negative, but one is {least}")
        if most * length >> 62:
            raise ValueError(f"{most} repeats are more than any device holds")
        if least == most:
            result = port.empty(packed((*before, length, most, *after), a.dtype))
            copy(port, result, a[*[slice(None)] * (axis + 1), None])
            return result.reshape(*before, length * most, *after)
        ends = port.parts[Scans].cumsum(self._on_device(counts, "repeats"), dtype=INT64)
        total = int(ends[-1] if counts is repeats and type(counts) is GpuBuffer else counts.sum())
        return self.take(a, self._searched(ends, None, (total,), True), axis, mode="clip")

    def _least_and_most(self, counts: GpuBuffer | NDArray[Any]) -> list[int]:
        if not counts.size:
            return [0, 0]
        if not isinstance(counts, GpuBuffer):
            return [int(counts.min()), int(counts.max())]
        self._port.read(counts, "repeats")
        before_wait(self._port, "repeat by a buffer", "give the counts on the host")
        return [*map(int, self._extremes(dense(self._port, counts)))]

    def _weights(self, weights: GpuBuffer | ArrayLike | None, x: GpuBuffer) -> GpuBuffer | None:
        if weights is None:
            return None
        weights = self._on_device(weights, "weights")
        if weights.shape != x.shape:
            raise ValueError(f"weights has shape {weights.shape}, but the array has {x.shape}")
        return dense(self._port, weights)

    def _extremes(self, x: GpuBuffer) -> NDArray[Any]:
        """It waits for the least and the greatest of a contiguous `x`, which is not empty."""
        job, blocks = _plan_extremes(x.dtype, x.size)
        self._jobs.post(job, (x,), (found := self._port.empty(packed((2 * blocks,), x.dtype)),))
        each = found.numpy()
        each = each.astype(_ON_HOST.get(name_of(x.dtype), x.dtype), copy=False)
        return each if blocks == 1 else np.array([each.min(), each.max()])

    def _edges(
        self, a: GpuBuffer, bins: Any, range: Any, weighted: bool
    ) -> tuple[GpuBuffer, float]:
        """Also the bins for each unit if they are even, and otherwise 0."""
        port = self._port
        if a.dtype.kind == "c":
            raise TypeError(f"a histogram is of real numbers, not {a.dtype}")
        dtype = _ON_HOST.get(name_of(a.dtype), a.dtype)
        if isinstance(bins, GpuBuffer) and bins.ndim == 1:
            port.read(bins, "bins")
            before_wait(port, "histogram with edges in a buffer", "give them on the host")
            if (bins[:-1] > bins[1:]).any():
                raise ValueError("bins must increase monotonically")
            return bins.copy(), 0.0
        bins = bins.numpy() if isinstance(bins, GpuBuffer) else bins
        even, ends = type(bins) is int or not np.ndim(bins), np.empty(0, dtype)
        if range is not None:
            range = tuple([end.numpy()[()] if type(end) is GpuBuffer else end for end in range])
        elif even and a.size:
            before_wait(port, "histogram with no range", "give the range, or the edges")
            ends = self._extremes(a)
        if isinstance(bins, str):
            if weighted:
                raise TypeError(f"bins={bins!r} takes no weights: give the number of bins")
            before_wait(port, f"histogram with bins={bins!r}", "give the number of bins")
            bins = bin_count(bins, a, np.histogram_bin_edges(ends, 1, range), self.sort)
        edges = np.histogram_bin_edges(ends, bins, range)
        scale = bins / (float(edges[-1]) - float(edges[0])) if even else 0.0
        # Outside float32's range, it would be no guide to the bin.
        return port.parts[Arrays].upload(edges), scale if 1e-30 < scale < 1e30 else 0.0

    def _binned(
        self,
        x: GpuBuffer,
        weights: GpuBuffer | None,
        edges: GpuBuffer | None,
        binning: Binning,
        bins: int,
        scale: float,
        total: DType,
    ) -> GpuBuffer:
        """`total` is the dtype of sums of weights."""
        total, weight = (INT64, None) if weights is None else (total, weights.dtype)
        if not (bins and x.size):
            return self._filled((bins,), total, 0)
        if edges is not None and edges.dtype != x.dtype:
            edges = self._as(edges, common([x.dtype, edges.dtype]))
            if edges.dtype.kind == "c":
                raise TypeError(f"the edges must be real numbers, not {edges.dtype}")
        edge = INT64 if edges is None else edges.dtype
        job = _plan_histogram(x.dtype, x.size, edge, weight, total, binning, bins)
        totals, bits = self._port.empty(packed((bins,), total)), _bits_of(scale)
        self._jobs.post(job, (x, weights, edges), (totals,), (bits,))
        return totals


def _bits_of(number: float) -> int:
    return int.from_bytes(struct.pack("<d", number), "little")


@functools.lru_cache(maxsize=1024)
def _plan_extremes(dtype: DType, size: int) -> tuple[Job, int]:
    job, (blocks, each) = Job("extremes"), chunked(size, 2 * _BATCH)
    code = source("real.cuh", "block.cuh", "extremes.cuh", In=c_type(dtype))
    job.launch(code, "extremes", blocks, operands(True, True), struct.pack("<2Q", size, each))
    return job, blocks


@functools.lru_cache(maxsize=1024)
def _plan_histogram(
    dtype: DType,
    size: int,
    edge: DType,
    weight: DType | None,
    total: DType,
    binning: Binning,
    bins: int,
) -> Job:
    shared = math.ceil(bins * (4 if weight is None else 8) / 8) * 8
    shared += (bins + 1) * edge.itemsize * (binning != "OWN")
    local = shared <= jobs.SHARED_BYTES
    # A block's own totals are not worth having for fewer elements than that.
    blocks, each = chunked(size, _BATCH * max(2, -(-bins // _BATCH) * local))
    code = source(
        f"enum {{ OWN, EVEN, ANY }}; constexpr auto BINNING = {binning};",
        "histogram.cuh",
        In=c_type(dtype),
        Edge=c_type(edge),
        Weight="u8" if weight is None else c_type(weight),
        Total="f64" if total.kind == "f" else "u64",
        Index=index_type(bins),
        WEIGHTED="false" if weight is None else "true",
        LOCAL=int(local),
    )
    job = Job("bincount" if binning == "OWN" else "histogram")
    pointers = operands(True, weight is not None, binning != "OWN", True, True)
    if blocks > 1 or not local:
        job.cleared = pointers[3], 8 * bins
    tail = struct.pack("<3Q", size, each, bins)
    job.launch(code, "histogram", blocks, pointers, tail, shared=shared * local)
    return job
