"""Plans the sorts of contiguous rows: kernels/tensor/merge_sort.cuh, radix_sort.cuh and top.cuh."""

from __future__ import annotations

import functools
import struct
from typing import NamedTuple

from ...core.dtypes import DType
from ...driver.memory.tiling import divider
from ..program import ITEMSIZES
from . import jobs
from .jobs import NULL, THREADS, Job, Pointer, chunked, index_type, moved, operands, source

_RUN, _MOST_THREADS = 9, 1024
_DIGITS, _TOP_DIGIT_BITS = 256, 11
#: The items of a radix sort's thread and its blocks on a multiprocessor, as timed on an H200. They
#: go by the bytes of its widest item, and by whether places move too.
SWEEPS = {(4, False): (32, 2), (4, True): (24, 2), (8, False): (16, 3), (8, True): (18, 2)}
#: From this length on, it is quicker to select a few of a row than to sort it.
_SELECT_FROM = 1536
#: For top-k, one block takes a row of up to so many elements, or one of so many rows.
_ONE_BLOCK, _MANY_ROWS = 1 << 15, 512
_INFINITIES = {
    "float16": 0x7C00,
    "bfloat16": 0x7F80,
    "float32": 0x7F800000,
    "float64": 0x7FF << 52,
}


class Order(NamedTuple):
    """What kernels/tensor/order.cuh needs to know."""

    itemsize: int
    infinity: int
    flip: int

    def source(self, *parts: str, **names: int | str) -> jobs.Source:
        suffix = "ULL" if self.itemsize == 8 else "U"
        bits = {"Bits": f"u{8 * self.itemsize}", "INF": f"{self.infinity:#x}{suffix}"}
        return source("order.cuh", *parts, **bits, **names)

    @property
    def longest_short(self) -> int:
        return min(_RUN * _MOST_THREADS, jobs.SHARED_BYTES // (self.itemsize + 2) & ~1)


@functools.lru_cache(maxsize=64)
def order_of(dtype: DType, descending: bool) -> Order:
    if dtype.name not in ITEMSIZES:
        raise TypeError(f"a device sorts bools and numbers, not {dtype}: use view or astype")
    sign = 1 << 8 * dtype.itemsize - 1
    if infinity := _INFINITIES.get(dtype.name, 0):
        return Order(dtype.itemsize, infinity, sign * descending)
    return Order(dtype.itemsize, 0, sign * (dtype.kind == "i") ^ (2 * sign - 1) * descending)


@functools.lru_cache(maxsize=1024)
def plan_sort(
    order: Order, rows: int, length: int, values: bool, places: bool, bits: int = 64
) -> Job:
    """Its operands are the rows, and then the sorted values, their places, or both.

    The keys may differ only in their lowest `bits`.
    """
    job = Job("argsort" if places else "sort")
    x, *results = operands(True, values, places)
    if length <= order.longest_short:
        _merge_sort(job, order, rows, length, length, x, *results)
    else:
        wanted = results[0] if values else None, results[1] if places else None
        _radix_sort(job, order, rows, length, min(-(-bits // 8), order.itemsize), x, *wanted)
    return job


@functools.lru_cache(maxsize=1024)
def plan_top(order: Order, rows: int, length: int, k: int) -> Job:
    """With the operands of `plan_sort`. The results are in order unless `k` is long."""
    job = Job("topk")
    x, values, places = operands(True, True, True)
    if length <= order.longest_short and not (length >= _SELECT_FROM and 4 * k <= length):
        _merge_sort(job, order, rows, length, k, x, values, places)
        return job
    alone = length <= _ONE_BLOCK or rows >= _MANY_ROWS
    chunks, each = chunked(length, 8 * THREADS, 1 if alone else jobs.ENOUGH_BLOCKS // rows)
    passes = -(-8 * order.itemsize // _TOP_DIGIT_BITS)
    counts = tallies = NULL
    if chunks > 1:
        counts = job.room(8 * rows * passes << _TOP_DIGIT_BITS, zeroed=True)
        tallies = job.room(16 * rows * chunks)
    short = k <= order.longest_short
    found = (job.room(rows * k * order.itemsize), job.room(rows * k * 8)) if short else None
    pointers = x, *(found or (values, places)), counts, tallies
    for phase in range(passes + 2 if chunks > 1 else 1):
        tail = struct.pack("<4Q2I", length, k, each, order.flip, chunks, phase)
        job.launch(order.source("block.cuh", "top.cuh"), "top", rows * chunks, pointers, tail)
    if found:
        _merge_sort(job, order, rows, k, k, found[0], values, places, found[1])
    return job


def _merge_sort(
    job: Job,
    order: Order,
    rows: int,
    length: int,
    kept: int,
    x: Pointer,
    values: Pointer,
    places: Pointer,
    names: Pointer = NULL,
) -> None:
    team = -(-length // _RUN)
    each = min(max(THREADS // team, 1), rows)
    tail = struct.pack("<2Q6I", rows, order.flip, length, kept, team, each, *divider(kept))
    threads, shared = -(-each * team // 32) * 32, (each * length + 1 & ~1) * (order.itemsize + 2)
    code = order.source("merge_sort.cuh", RUN=f"{_RUN}U")
    pointers = x, values, places, names
    job.launch(code, "merge_sort", -(-rows // each), pointers, tail, threads, shared)


def _radix_sort(
    job: Job,
    order: Order,
    rows: int,
    length: int,
    passes: int,
    x: Pointer,
    values: Pointer | None,
    places: Pointer | None,
) -> None:
    count = index_type(length)
    width = int(count[1:]) // 8
    items, resident = SWEEPS[max(order.itemsize, width), bool(places)]
    shape = {"ITEMS": items, "RESIDENT": resident}
    code = order.source(
        "block.cuh", "radix_sort.cuh", Count=count, PLACES=int(bool(places)), **shape
    )
    tiles, size = -(-length // (THREADS * items)), rows * length
    tickets = job.room(4 * passes, zeroed=True)
    counts = job.room(rows * passes * _DIGITS * width, zeroed=True)
    status = [job.room(rows * tiles * _DIGITS * width, zeroed) for zeroed in (True, False)]

    chunks, each = chunked(length, 8 * THREADS, jobs.ENOUGH_BLOCKS // rows)
    tail = struct.pack("<3Q2I", length, each, order.flip, chunks, passes)
    job.launch(code, "count_digits", rows * chunks, (x, counts), tail)

    # Passes write to each of two in turn, so that the last one writes to the first.
    spare = job.room(size * order.itemsize) if passes > 1 else NULL
    keys = values or (job.room(size * order.itemsize) if passes > 2 else NULL), spare
    moving = [job.room(size * width) if places and passes > n else NULL for n in (2, 1)]
    before = x, NULL
    for number in range(passes):
        turn, last = (passes - 1 - number) % 2, number == passes - 1
        after = (values or NULL, NULL) if last else (keys[turn], moving[turn])
        pointers = (
            before[0], after[0], before[1], after[1], places if places and last else NULL,
            moved(counts, number * _DIGITS * width), status[number % 2], status[1 - number % 2],
            moved(tickets, 4 * number),
        )  # fmt: skip
        tail = struct.pack("<2Q3Ii", length, order.flip, tiles, passes, 8 * number, -1)
        job.launch(code, "sweep", rows * tiles, pointers, tail)
        before = after
