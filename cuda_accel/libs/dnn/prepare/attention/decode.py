"""Attention for a single query, by kernels/dnn/decode.cuh.

Its sizes are arguments, whereas cuDNN would plan anew for each length of a growing cache.
"""

from __future__ import annotations

import functools
import struct

from .....core.buffer import GpuBuffer
from .....core.layout import Layout, Shape, packed
from .....driver.session.launcher import flat_geometry
from ...._shared.dtypes import HALF, name_of
from ...actor.generated import Launch, source_of
from ...actor.graph import ALIGNMENT
from ..call import Step, apply
from ..repeats import ColdCall
from .problem import Problem

_WIDTH, _MOST_LANES, _MOST_THREADS, _MOST_GROUPS = 8, 32, 512, 32
_MOST_BLOCKS = (1 << 31) - 1
_SIZES = struct.Struct("<10q4Id")


def takes(p: Problem) -> bool:
    return (
        p.queries == 1
        and (p.mask, p.before, p.after) == (None, None, None)
        and not p.dropout_p
        and name_of(p.dtype) in (*HALF, "float32")
        and p.keys > 0
        and 0 < p.batch * p.heads <= _MOST_BLOCKS
        and all(
            0 < n <= _WIDTH * _MOST_LANES and not n % _WIDTH for n in (p.head_size, p.value_size)
        )
    )


def forward(
    cold: ColdCall, p: Problem, given: tuple[GpuBuffer, ...], shape: Shape, out: GpuBuffer | None
) -> GpuBuffer:
    """`given` are q, k and v in the problem's shapes. `shape` is the output's."""
    aligned = not any(x._address % ALIGNMENT for x in given)
    return apply(cold, _step(p, shape, aligned, *(x._layout for x in given)), given, out)


@functools.lru_cache(maxsize=256)
def _step(p: Problem, shape: Shape, aligned: bool, *given: Layout) -> Step:
    layouts = [x if aligned and _has_rows(x) else packed(x.shape, x.dtype) for x in given]
    lanes = 1 << (max(p.head_size, p.value_size) // _WIDTH - 1).bit_length()
    threads = min(lanes * _MOST_GROUPS, _MOST_THREADS)
    strides = (step for x in layouts for step in x.strides[:3])
    counts = p.keys, p.heads, p.heads // p.key_heads, p.head_size, p.value_size
    launch = Launch(
        _source,
        (name_of(p.dtype), threads, lanes),
        flat_geometry(p.batch * p.heads, threads),
        _SIZES.pack(*strides, *counts, p.scale),
    )
    return Step(
        "attention", launch, tuple(zip("qkv", layouts, strict=True)), packed(shape, p.dtype)
    )


def _has_rows(x: Layout) -> bool:
    outer = zip(x.shape[:3], x.strides, strict=False)
    return x.strides[3] == x.dtype.itemsize and not any(n > 1 and s % ALIGNMENT for n, s in outer)


@functools.cache
def _source(variant: tuple[str, int, int]) -> str:
    dtype, threads, lanes = variant
    return source_of("decode", dtype, {"threads": threads, "lanes": lanes, "width": _WIDTH})
