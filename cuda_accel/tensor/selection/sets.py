"""The elements that are not zero, and those that are distinct. Their number takes a wait."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ...core.buffer import GpuBuffer
from ..structure.results import fill
from .jobs import before_wait, dense
from .marks import Marks, marked
from .sorting import INT64, Sorting


class Sets(Sorting):
    def nonzero(self, a: GpuBuffer) -> tuple[GpuBuffer, ...]:
        """`numpy.nonzero`: for each axis, the int64 indices of the elements that are not zero."""
        self._port.read(a, "a")
        if not a._layout.shape:
            raise ValueError("nonzero needs an axis, and a is 0-d: use a.reshape(1)")
        before_wait(self._port, "nonzero")
        return marked(self._port, a).indices(a._layout.shape)

    def flatnonzero(self, a: GpuBuffer) -> GpuBuffer:
        """`numpy.flatnonzero`: the same indices, counted through all of `a` in C order."""
        self._port.read(a, "a")
        before_wait(self._port, "flatnonzero")
        return marked(self._port, a).places(a._layout.size)

    def unique(
        self,
        ar: GpuBuffer,
        return_index: bool = False,
        return_inverse: bool = False,
        return_counts: bool = False,
        axis: int | None = None,
        *,
        equal_nan: bool = True,
        sorted: bool = True,
    ) -> Any:
        """`numpy.unique`. The values are always sorted, and each is the first of its equals."""
        port = self._port
        port.read(ar, "ar")
        before_wait(port, "unique")
        if axis is not None:
            axis = normalize_axis_index(axis, ar.ndim)
        if axis is None or ar.ndim == 1:
            flat = dense(port, ar if ar.ndim == 1 else ar.reshape(-1))
            ordered, places = self._sorted(flat, False, True, bool(return_index or return_inverse))
            marks = self._firsts(ordered, bool(equal_nan))
            shape, results = ar.shape, [marks.take(ordered)]
        else:
            places, marks = self._distinct_slices(ar, axis)
            shape, results = places.shape, [self.take(ar, marks.take(places), axis, mode="clip")]
        if return_index:
            results.append(marks.take(places))
        if return_inverse:
            results.append(marks.ranks(places).reshape(shape))
        if return_counts:
            starts = marks.places(size := math.prod(shape), spare=1)
            fill(port, starts[-1:], size)
            results.append(starts[1:] - starts[:-1])
        return tuple(results) if len(results) > 1 else results[0]

    def _firsts(self, ordered: GpuBuffer, equal_nan: bool) -> Marks:
        kind = ordered.dtype.kind
        if kind != "c":
            nans = equal_nan and kind not in "biu"
            return marked(self._port, ordered, "FIRST_OF_NANS" if nans else "FIRST")
        differs = ordered[1:] != ordered[:-1]
        if equal_nan:
            differs &= ~np.isnan(ordered[:-1])
        return self._after_first(differs, len(ordered))

    def _distinct_slices(self, x: GpuBuffer, axis: int) -> tuple[GpuBuffer, Marks]:
        """The order of the slices along `axis`, and in that order, the first of each kind."""
        count, others = x.shape[axis], [other for other in range(x.ndim) if other != axis]
        width = math.prod(x.shape[other] for other in others)
        columns = x.transpose(*others, axis).reshape(width, count)
        if not width:
            columns = self._filled((1, count), INT64, 0)
        places = self._sorted_by([(column, False) for column in columns[::-1]])
        ordered = self.take(columns, places, 1, mode="clip")
        return places, self._after_first((ordered[:, 1:] != ordered[:, :-1]).any(axis=0), count)

    def _after_first(self, differs: GpuBuffer, count: int) -> Marks:
        flags = self._filled((count,), differs.dtype, 1)
        flags[1:] = differs
        return marked(self._port, flags)
