"""Counts of elements by bin, and elements repeated by counts."""

from __future__ import annotations

import functools
import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index
from numpy.typing import ArrayLike, NDArray

from ...core.buffer import GpuBuffer
from ...core.dtypes import DType, as_dtype
from ...core.layout import packed
from ..functions import name_of
from ..scans import Scans
from ..structure.results import copy
from .bin_widths import bin_count
from .bins import (
    GIVEN_BYTES,
    Bins,
    bins_of,
    compared_in,
    edges_between,
    plan_extremes,
    plan_histogram,
)
from .jobs import before_wait, dense
from .readback import Readback
from .sorting import INT64, Sorting

Edges = GpuBuffer | NDArray[Any]

_NUMBERS = {int, float, np.float32, np.float64, np.int64}
_FLOAT64 = as_dtype(np.float64)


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
        return self._binned(x, weights, None, Bins("OWN", bins, INT64))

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
        given, found = self._edges(a, bins, range, weights is not None)
        if found.given and a._layout.size:
            edges = port.empty(packed(given.shape, found.edge))
        else:
            edges = self._on_device(given, "bins")
        if weights is None:
            totals = self._binned(a, None, edges, found)
        elif weights.dtype.kind == "c":
            totals = port.empty(packed((found.number,), weights.dtype))
            for part, summed in (totals.real, weights.real), (totals.imag, weights.imag):
                copy(port, part, self._binned(a, dense(port, summed), edges, found))
        else:
            totals = self._as(self._binned(a, weights, edges, found), weights.dtype)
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
        return self._on_device(self._edges(dense(self._port, a), bins, range, weighted)[0], "bins")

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
        port, dtype = self._port, x._layout.dtype
        job, blocks = plan_extremes(dtype, x._layout.size)
        each = port.parts[Readback].run(job, x, port.empty(packed((1,), dtype)), 2 * blocks, dtype)
        each = each.astype(_on_host(dtype), copy=False)
        return each if blocks == 1 else np.array([each.min(), each.max()])

    def _edges(self, a: GpuBuffer, bins: Any, range: Any, weighted: bool) -> tuple[Edges, Bins]:
        port, dtype = self._port, a._layout.dtype
        compared_in(dtype, dtype)
        if range is not None:
            low, high = range
            if type(bins) is int and bins <= GIVEN_BYTES and {type(low), type(high)} <= _NUMBERS:
                return _over_range(dtype, bins, low, high)
            range = [end.numpy()[()] if type(end) is GpuBuffer else end for end in (low, high)]
        if isinstance(bins, GpuBuffer) and bins.ndim == 1:
            port.read(bins, "bins")
            before_wait(port, "histogram with edges in a buffer", "give them on the host")
            if (bins[:-1] > bins[1:]).any():
                raise ValueError("bins must increase monotonically")
            return bins.copy(), bins_of(dtype, bins, False)
        bins = bins.numpy() if isinstance(bins, GpuBuffer) else bins
        even = type(bins) is int or not np.ndim(bins)
        if measured := range is None and even and a.size:
            before_wait(port, "histogram with no range", "give the range, or the edges")
        ends = self._extremes(a) if measured else np.empty(0, _on_host(dtype))
        if isinstance(bins, str):
            if weighted:
                raise TypeError(f"bins={bins!r} takes no weights: give the number of bins")
            before_wait(port, f"histogram with bins={bins!r}", "give the number of bins")
            bins = bin_count(bins, a, np.histogram_bin_edges(ends, 1, range), self.sort)
        if measured and type(bins) is int:
            edges = edges_between(ends, bins)
        else:
            edges = np.histogram_bin_edges(ends, bins, range)
        return edges, bins_of(dtype, edges, even)

    def _binned(
        self, x: GpuBuffer, weights: GpuBuffer | None, edges: GpuBuffer | None, bins: Bins
    ) -> GpuBuffer:
        """Counts and sums of integers are int64, but for `bincount`. Other sums are float64."""
        weight = None if weights is None else weights.dtype
        whole = weight is None or (weight.kind in "biu" and edges is not None)
        total, layout = INT64 if whole else _FLOAT64, x._layout
        if not (bins.number and layout.size):
            return self._filled((bins.number,), total, 0)
        job = plan_histogram(layout.dtype, layout.size, bins, weight, total)
        totals = self._port.empty(packed((bins.number,), total))
        if edges is not None and bins.given:
            self._jobs.post(job, (x, weights), (edges, totals))
        else:
            compared = None if edges is None else self._as(edges, bins.edge)
            self._jobs.post(job, (x, weights, compared), (totals,))
        return totals


@functools.lru_cache(maxsize=64)
def _on_host(dtype: DType) -> DType:
    """What NumPy computes a histogram's edges in, or would if it knew the dtype."""
    return as_dtype({"bool": "u1", "bfloat16": "f4"}.get(name_of(dtype), dtype))


@functools.lru_cache(maxsize=64, typed=True)
def _over_range(dtype: DType, bins: int, low: Any, high: Any) -> tuple[Edges, Bins]:
    edges = np.histogram_bin_edges(np.empty(0, _on_host(dtype)), bins, (low, high))
    return edges, bins_of(dtype, edges, True)
