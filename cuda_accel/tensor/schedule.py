"""How a task is spread over CUDA threads: the kernel's variant, its grids and its walks.

Sizes may be symbols: see core/symbols.py. Each comparison of them can split a family of replays.
"""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from ..core.layout import Shape, c_strides, coalesce
from ..core.symbols import opaque
from ..driver.memory.tiling import divider
from .program import ITEMSIZES, Task
from .source import THREAD_BITS, THREADS, TOTAL_BYTES, Variant, choice_of, counts_positions

#: Lengths and each operand's strides, fastest first.
Axes = list[tuple[int, Shape]]

#: With fewer elements a kernel takes no longer than its launch, so all share the plainest variant.
SMALL = 1 << 20
#: Counts from here on are divided in 64 bits.
WIDE = 1 << 31

_PACK_BYTES = 16
# To keep memory busy, each thread needs about so many bytes on their way.
_MAP_IN_FLIGHT = 32
_REDUCE_IN_FLIGHT = 64
# A reduction aims for so many blocks on any GPU, so that all of them give the same result.
_BLOCKS = 4096
# It does not spread its work so thin that a thread gets fewer packs than this.
_LEAST_SHARE = 16
# A small one takes a second launch only where a thread would have more elements than this.
_MOST_SMALL_SHARE = 32
# With one result, the few threads of a small one would wait for each load in turn from here on.
_LONG_SMALL_SUM = 8 * THREADS
# With so many operands, finding their elements is much of the work. Programs with fewer are the
# ufuncs, whose kernels are worth sharing among layouts.
_FEWEST_TIED = 4
# So many neighbouring threads fill a warp, and a sector of memory.
_WARP_BITS, _SECTOR_BITS = 5, 3
_pack, _divider = opaque(struct.pack), opaque(functools.lru_cache(4096)(divider))


class Launch(NamedTuple):
    kernel: str
    grid: tuple[int, int, int]
    #: The parameters that follow the addresses and scalars.
    tail: bytes


class Schedule(NamedTuple):
    variant: Variant
    launches: tuple[Launch, ...]
    #: For each operand, the address bits that must be zero.
    masks: tuple[int, ...]
    #: The bytes of a reduction's partial totals.
    scratch: int = 0


def schedule(task: Task, aligned: bool) -> Schedule:
    """`aligned` allows packs, and so masks that are not zero."""
    large = math.prod(task.shape) >= SMALL
    return (_reduction if task.program.reductions else _map)(task, large, aligned and large)


def _map(task: Task, large: bool, packs: bool) -> Schedule:
    inputs = len(task.program.dtypes_of("input"))
    # Scattered writes cost more than scattered reads, so the first output decides.
    order = walking_order(task.shape, [task.strides[inputs]])
    axes = _axes(task.shape, task.strides, order)
    width, repeated, masks = _packing(task, axes[0], axes[1:], _PACK_BYTES if packs else 1)
    axes = _in_packs(axes, width)
    unroll = _unroll(task, width, repeated, _MAP_IN_FLIGHT, 4) if large else 1
    count = _count(axes)
    wide = len(axes) == 1 or count >= WIDE
    variant = Variant((_walk(task, axes, large),), width, unroll, repeated, wide)
    grid = (_ceil(count, THREADS * unroll), 1, 1)
    choice = choice_of(task.program, variant)
    fields = (task.backwards,) if choice is None else (choice, task.backwards)
    tail = _tail("Q" * len(fields), fields, axes)
    return Schedule(variant, (Launch("map", grid, tail),), masks)


def _reduction(task: Task, large: bool, packs: bool) -> Schedule:
    program, shape, strides = task.program, task.shape, task.strides
    order = walking_order(shape, strides[: len(strides) - len(program.reductions)])
    across = bool(order) and order[-1] not in task.axes
    if counts_positions(program):
        strides = (*strides, _positions(task))
    kept = _axes(shape, strides, [axis for axis in order if axis not in task.axes])
    reduced = _axes(shape, strides, [axis for axis in order if axis in task.axes])
    terms = _count(reduced)
    inner, outer = (kept, reduced) if across else (reduced, kept)
    # Across, each element of a pack has totals of its own, which take registers.
    widest = (4 if across else _PACK_BYTES) if packs else 1
    width, repeated, masks = _packing(task, inner[0], inner[1:] + outer, widest)
    inner[:] = _in_packs(inner, width)
    tasks, steps = _count(kept), _count(reduced)
    if large:
        unroll = _unroll(task, width, repeated, _REDUCE_IN_FLIGHT, 8)
    else:
        unroll = 4 if tasks == 1 and steps >= _LONG_SMALL_SUM else 1
    lane_bits, blocks, splits = _spread(tasks, steps, kept[0][0] if across else 0, large)

    def tail(lane_bits: int) -> bytes:
        return _tail("dIIQ", (terms, splits, lane_bits, task.backwards), kept, reduced)

    wide = tasks >= WIDE or steps >= WIDE
    walks = _walk(task, kept, large), _walk(task, reduced, large)
    variant = Variant(walks, width, unroll, repeated, wide, across, splits > 1)
    first = Launch("reduce", (blocks, splits, 1), tail(lane_bits))
    if splits == 1:
        return Schedule(variant, (first,), masks)
    results = tasks * width if across else tasks
    lane_bits = _finishing_lane_bits(results, splits, across)
    second = Launch("finish", (_ceil(results, THREADS >> lane_bits), 1, 1), tail(lane_bits))
    scratch = results * splits * TOTAL_BYTES * len(program.reductions)
    return Schedule(variant, (first, second), masks, scratch)


@opaque
def _spread(tasks: int, steps: int, run: int, large: bool) -> tuple[int, int, int]:
    """The `_lane_bits`, the blocks that cover the results, and the blocks that share each."""
    lane_bits = _lane_bits(tasks, steps, run, large)
    blocks = -(-tasks // (THREADS >> lane_bits))
    if steps <= _MOST_SMALL_SHARE << lane_bits and not large:
        return lane_bits, blocks, 1
    return lane_bits, blocks, min(_BLOCKS // blocks, steps // (_LEAST_SHARE << lane_bits)) or 1


@opaque
def _finishing_lane_bits(results: int, splits: int, across: bool) -> int:
    # Few results have many partial totals each, which a handful of threads would be slow to add.
    return max(_lane_bits(results, splits, results * across, True), _bits(splits // _LEAST_SHARE))


def _lane_bits(tasks: int, steps: int, run: int, large: bool) -> int:
    """How many threads of a block share one result, as a power of two.

    `run` is how many results have neighbouring elements in memory, if that runs along a kept axis.
    """
    if run:
        # Neighbouring threads read a run of memory, and the others take turns.
        neighbours = min(_bits(run), _WARP_BITS if large else _SECTOR_BITS)
        return min(THREAD_BITS - neighbours, _bits(steps // 4))
    if tasks * steps < _BLOCKS * THREADS:
        return THREAD_BITS if steps >= THREADS else _bits(steps)
    # Fewer lanes have less to combine, but four are needed to read whole sectors of longer rows.
    return min(max(_bits(steps // _LEAST_SHARE), 2 * (steps > 4)), THREAD_BITS)


def walking_order(shape: Shape, strides: Sequence[Shape]) -> list[int]:
    """The axes longer than 1, slowest first, for the operand that has the most elements."""
    spans = [math.prod(n for n, step in zip(shape, s, strict=True) if step) for s in strides]
    leader = strides[spans.index(max(spans))] if strides else (0,) * len(shape)
    axes = [axis for axis, n in enumerate(shape) if n != 1]
    return sorted(axes, key=lambda axis: -abs(leader[axis]) or -math.inf)


def _positions(task: Task) -> Shape:
    lengths = tuple(task.shape[axis] for axis in task.axes)
    steps = dict(zip(task.axes, c_strides(lengths, 1), strict=True))
    return tuple(steps.get(axis, 0) for axis in range(len(task.shape)))


def _axes(shape: Shape, strides: Sequence[Shape], order: list[int]) -> Axes:
    lengths, *columns = (tuple(column[axis] for axis in order) for column in (shape, *strides))
    if 0 in lengths:
        return [(0, (0,) * len(strides))]
    return coalesce(lengths, *columns)[::-1] or [(1, (0,) * len(strides))]


def _packing(
    task: Task, inner: tuple[int, Shape], others: Axes, widest: int
) -> tuple[int, tuple[int, ...], tuple[int, ...]]:
    """The width of a pack along `inner`, the inputs that repeat along it, and the masks."""
    dtypes = task.program.operand_dtypes()
    sizes = [ITEMSIZES[dtype] for dtype in dtypes[: len(dtypes) - len(task.program.reductions)]]
    length, steps = inner
    moving = {k: size for k, size in enumerate(sizes) if steps[k]}
    width = min(widest, _PACK_BYTES // max(moving.values(), default=_PACK_BYTES))
    fits = (
        width > 1
        and not length % width
        and all(
            steps[k] == size and not any(strides[k] % (size * width) for _, strides in others)
            for k, size in moving.items()
        )
    )
    if not fits:
        return 1, (), ()
    repeated = tuple(k for k in range(len(sizes)) if k not in moving)
    masks = tuple(moving[k] * width - 1 if k in moving else 0 for k in range(len(dtypes)))
    return width, repeated, masks


def _in_packs(axes: Axes, width: int) -> Axes:
    (length, steps), *outer = axes
    return [(length // width, tuple(step * width for step in steps)), *outer]


def _unroll(task: Task, width: int, repeated: tuple[int, ...], in_flight: int, most: int) -> int:
    inputs = enumerate(task.program.dtypes_of("input"))
    loaded = width * sum(ITEMSIZES[dtype] for k, dtype in inputs if k not in repeated)
    return min(1 << _bits(_ceil(in_flight, loaded or in_flight)), most)


def _walk(task: Task, axes: Axes, large: bool) -> tuple[int, ...]:
    """The rank and the ties of a `Walk`."""
    if not large or len(task.strides) < _FEWEST_TIED:
        return (len(axes),)
    return len(axes), *(steps.index(step) if step else -1 for _, steps in axes for step in steps)


def _tail(form: str, fields: tuple[int, ...], *walks: Axes) -> bytes:
    """The fields, and then each as a `Walk` of kernels/tensor/walk.cuh."""
    for axes in walks:
        form += "Q" + f"QII{len(axes[0][1])}q" * len(axes)
        fields += (_count(axes),)
        for number, (length, steps) in enumerate(axes, 1):
            divides = number < len(axes) and 0 < length < WIDE
            fields += length, *(_divider(length) if divides else (0, 0)), *steps
    return _pack(f"<{form}", *fields)


def _count(axes: Axes) -> int:
    return math.prod(length for length, _ in axes)


def _bits(n: int) -> int:
    """The exponent of the least power of two that is at least `n`."""
    return (n - 1).bit_length() if n else 0


def _ceil(n: int, unit: int) -> int:
    return (n + (unit - 1)) // unit
