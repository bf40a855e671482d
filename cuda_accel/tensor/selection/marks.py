"""Compaction: kernels/tensor/mark.cuh, a wait for the count, and then compact.cuh."""

from __future__ import annotations

import functools
import struct
from typing import Literal, NamedTuple

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.layout import Layout, Shape, packed
from ..structure.lookups import UNITS
from .jobs import THREADS, Job, chunked, index_type, operands, source, walk
from .readback import Readback
from .running import Jobs
from .sorting import INT64, c_type

Test = Literal["NONZERO", "FIRST", "FIRST_OF_NANS"]
Action = Literal["TAKE", "PLACES", "RANKS"]

_UINT64 = as_dtype(np.uint64)
_NAMES = "enum { NONZERO, FIRST, FIRST_OF_NANS }; enum { TAKE, PLACES, RANKS };"


class Marks(NamedTuple):
    """Which elements of an array passed a test, in C order. Later writes to it change nothing."""

    port: Port
    #: Each chunk's count, and then the bits. None for an empty array.
    table: GpuBuffer | None
    total: int

    def take(self, x: GpuBuffer) -> GpuBuffer:
        """Those elements of `x`, which has as many as the array, and `is_aligned`."""
        return self._compact("TAKE", x._layout, x, packed((self.total,), x._layout.dtype))

    def places(self, size: int, spare: int = 0) -> GpuBuffer:
        """Their indices among the array's `size` elements, and then room for `spare` more."""
        result = packed((self.total + spare,), INT64)
        return self._compact("PLACES", packed((size,), INT64), None, result)

    def indices(self, shape: Shape) -> tuple[GpuBuffer, ...]:
        """Their indices along each axis of a shape of the array's size."""
        if len(shape) == 1:
            return (self.places(shape[0]),)
        result = packed((len(shape), self.total), INT64)
        return tuple(self._compact("PLACES", packed(shape, INT64), None, result))

    def ranks(self, places: GpuBuffer) -> GpuBuffer:
        """At each of `places`, the number of the last mark that is no later in that array."""
        return self._compact("RANKS", places._layout, places, packed(places.shape, INT64))

    def _compact(
        self, action: Action, walked: Layout, x: GpuBuffer | None, to: Layout
    ) -> GpuBuffer:
        result = self.port.empty(to)
        if self.total:
            self.port.parts[Jobs].post(
                _plan_compact(action, walked), (self.table, x), (result,), (self.total,)
            )
        return result


def marked(port: Port, x: GpuBuffer, test: Test = "NONZERO") -> Marks:
    """It waits for the device: see `before_wait`. The other tests take one contiguous axis."""
    job, layout, chunks = _plan_mark(test, x._layout)
    if not x._layout.size:
        return Marks(port, None, 0)
    counts = port.parts[Readback].run(job, x, table := port.empty(layout), chunks, _UINT64)
    return Marks(port, table, counts.item() if chunks == 1 else int(counts.sum()))


def _chunks(size: int) -> tuple[int, int]:
    """How many there are, and the words of each."""
    return chunked(-(-max(size, 1) // 32), THREADS)


def _names(size: int, rank: int) -> dict[str, int | str]:
    return {"OPERANDS": 1, "RANK": rank, "Index": index_type(size)}


@functools.lru_cache(maxsize=1024)
def _plan_mark(test: Test, x: Layout) -> tuple[Job, Layout, int]:
    """Also the table's layout, and the number of chunks."""
    job, (chunks, each) = Job("nonzero"), _chunks(x.size)
    rank, walked = walk(x.shape, x.strides) if x.size else (1, b"")
    parts = _NAMES, f"constexpr auto TEST = {test};", "walk.cuh", "block.cuh", "mark.cuh"
    code = source(*parts, In=c_type(x.dtype), **_names(x.size, rank))
    pointers = operands(True, True, True)
    job.launch(code, "mark", chunks, pointers, struct.pack("<Q", each) + walked)
    return job, packed((chunks + -(-x.size // 64),), _UINT64), chunks


@functools.lru_cache(maxsize=1024)
def _plan_compact(action: Action, x: Layout) -> Job:
    job, (chunks, each) = Job("compact"), _chunks(x.size)
    rank, walked = walk(x.shape, x.strides, merged=action != "PLACES")
    parts = _NAMES, f"constexpr auto ACTION = {action};", "walk.cuh", "block.cuh", "compact.cuh"
    code = source(*parts, Item=UNITS[x.dtype.itemsize], **_names(x.size, rank))
    table, items, result, total = operands(True, action != "PLACES", True, True)
    pointers = table, items, result, total
    job.launch(code, "compact", chunks, pointers, struct.pack("<Q", each) + walked)
    return job
