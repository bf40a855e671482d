"""Counting by bins."""

from __future__ import annotations

import builtins
import math
import operator
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from .joining import stack
from .operands import FLOAT64, as_buffer, as_column, device_among, need_rank, on_host, table_on
from .ranges import linspace
from .table import routine


@routine
def bincount(x: GpuBuffer, /, weights: GpuBuffer | None = None, minlength: int = 0) -> GpuBuffer:
    return x.device.tensor.bincount(x, weights, minlength)


@routine
def histogram(
    a: GpuBuffer, bins: Any = 10, range: Any = None, density: bool | None = None,
    weights: GpuBuffer | None = None,
) -> tuple[GpuBuffer, GpuBuffer]:  # fmt: skip
    return a.device.tensor.histogram(a, bins, on_host(range), density=density, weights=weights)


@routine
def histogram_bin_edges(
    a: GpuBuffer, bins: Any = 10, range: Any = None, weights: GpuBuffer | None = None
) -> GpuBuffer:
    return a.device.tensor.histogram_bin_edges(a, bins, on_host(range), weights)


def _edges(x: GpuBuffer, bins: Any, limits: Any) -> GpuBuffer:
    if np.ndim(bins):
        need_rank(edges := table_on(x.device, bins), "the edges of bins", 1)
        if (edges[:-1] > edges[1:]).any():
            raise ValueError("the edges of bins must increase")
        return edges
    if (count := operator.index(bins)) < 1:
        raise ValueError(f"the number of bins must be positive, not {count}")
    if limits is None:
        limits = (x.dtype.type(x.min().item()), x.dtype.type(x.max().item())) if x.size else (0, 1)
    low, high = on_host(limits)
    if not (math.isfinite(low) and math.isfinite(high) and low <= high):
        raise ValueError(f"the range [{low}, {high}] must be finite and in order")
    if low == high:
        low, high = low - 0.5, high + 0.5
    return linspace(low, high, count + 1, device=x.device)


@routine
def histogramdd(
    sample: Any, bins: Any = 10, range: Any = None, density: bool | None = None,
    weights: GpuBuffer | None = None,
) -> tuple[GpuBuffer, list[GpuBuffer]]:  # fmt: skip
    device = device_among((sample, bins, weights), "histogramdd")
    points = as_buffer(device, sample, "sample")
    need_rank(points, "sample", 1, 2)
    columns = points[None] if points.ndim == 1 else points.T if points is sample else points
    rank = len(columns)
    bins = bins if isinstance(bins, list | tuple) or np.ndim(bins) else [bins] * rank
    limits = [None] * rank if range is None else range
    if not len(bins) == len(limits) == rank:
        raise ValueError(f"bins and range must each have an entry for each of {rank} dimensions")
    edges = list(map(_edges, columns, bins, limits))
    cell: Any = 0
    for x, each in zip(columns, edges, strict=True):
        # The first and last cells of an axis are for what lies outside.
        cell = cell * (len(each) + 1) + each.searchsorted(x, "right") - (x == each[-1])
    shape = [len(each) + 1 for each in edges]
    counts = bincount(cell, weights, math.prod(shape)).reshape(shape)
    counts = counts[(slice(1, -1),) * rank].astype(FLOAT64)
    if density:
        counts /= counts.sum()
        for axis in builtins.range(rank):
            counts /= as_column(edges[axis][1:] - edges[axis][:-1], axis, rank)
    return counts, edges


@routine
def histogram2d(
    x: GpuBuffer, y: GpuBuffer, bins: Any = 10, range: Any = None, density: bool | None = None,
    weights: GpuBuffer | None = None,
) -> tuple[GpuBuffer, ...]:  # fmt: skip
    if (isinstance(bins, list | tuple) or np.ndim(bins)) and len(bins) != 2:
        bins = [bins, bins]
    counts, edges = histogramdd(stack((x, y)).T, bins, range, density, weights)
    return counts, *edges


@routine
def digitize(x: GpuBuffer, bins: Any, right: bool = False) -> GpuBuffer:
    if x.dtype.kind == "c":
        raise TypeError(f"digitize takes real numbers, not {x.dtype}")
    edges = bins if isinstance(bins, GpuBuffer) else np.asarray(bins)
    if edges.ndim != 1:
        raise ValueError(f"bins must have one axis, but its shape is {edges.shape}")
    side, table = "left" if right else "right", table_on(x.device, edges)
    if not (edges[:-1] > edges[1:]).any():
        return table.searchsorted(x, side)
    if (edges[:-1] < edges[1:]).any():
        raise ValueError("bins must either increase or decrease")
    return len(table) - table[::-1].searchsorted(x, side)
