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
from ...driver.memory.arrays import Arrays
from ..structure.lookups import UNITS
from .jobs import THREADS, Job, chunked, index_type, operands, source, walk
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

    def places(self, shape: Shape, spare: int = 0) -> GpuBuffer:
        """Their indices in that shape, in a row for each axis. A lone row may have a `spare`."""
        result = packed((len(shape), self.total + spare), INT64)
        return self._compact("PLACES", packed(shape, INT64), None, result)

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
    job, table, counts = _plan_mark(test, x._layout)
    if not x._layout.size:
        return Marks(port, None, 0)
    port.parts[Jobs].post(job, (x,), (found := port.empty(table),))
    return Marks(port, found, sum(port.parts[Arrays].download(found._view(counts), None).tolist()))


def _chunks(size: int) -> tuple[int, int]:
    """How many there are, and the words of each."""
    return chunked(-(-max(size, 1) // 32), THREADS)


def _names(size: int, rank: int) -> dict[str, int | str]:
    return {"OPERANDS": 1, "RANK": rank, "Index": index_type(size)}


@functools.lru_cache(maxsize=1024)
def _plan_mark(test: Test, x: Layout) -> tuple[Job, Layout, Layout]:
    """Also the layouts of the table, and of the counts in it."""
    job, (chunks, each) = Job("nonzero"), _chunks(x.size)
    rank, walked = walk(x.shape, x.strides) if x.size else (1, b"")
    parts = _NAMES, f"constexpr auto TEST = {test};", "walk.cuh", "block.cuh", "mark.cuh"
    code = source(*parts, In=c_type(x.dtype), **_names(x.size, rank))
    array, table = operands(True, True)
    pointers = array, table
    job.launch(code, "mark", chunks, pointers, struct.pack("<Q", each) + walked)
    return job, packed((chunks + -(-x.size // 64),), _UINT64), packed((chunks,), _UINT64)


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
