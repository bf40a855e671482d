"""Launches of kernels/dnn/softmax.cuh, for an axis whose elements are neighbours in memory.

There cuDNN's softmax is slow, backward above all, and in some dtypes it gives zeros for a row of
-inf where PyTorch gives NaN.
"""

from __future__ import annotations

import functools
import math
import struct
from typing import NamedTuple

from ...core.layout import Layout
from ...driver.session.launcher import flat_geometry
from ...tensor.modules import template
from ...tensor.source import C_TYPES
from .._shared import name_of
from .generated import Launch
from .graph import ALIGNMENT

_LEAST_THREADS, _MOST_THREADS, _WARP = 128, 1024, 32
#: From this length, the ragged ends of a row cost less than narrow packs would.
_LONG = 512
_ENTRIES = {
    False: "layer(const T* x, T* y, Matrix m) { forward(m, x, y); }",
    True: "layer(const T* y, const T* dy, T* dx, Matrix m) { backward(m, y, dy, dx); }",
}


class Constants(NamedTuple):
    """Under their names in the kernel."""

    log: bool
    threads: int
    group: int
    width: int
    packs: int
    ragged: bool
    resident: bool


def launch_of(layout: Layout, length: int, log: bool, backward: bool) -> Launch:
    widest, rows = ALIGNMENT // layout.dtype.itemsize, layout.size // length
    width = widest if length >= _LONG else math.gcd(length, widest)
    ragged, packs = bool(length % width), 2 if backward else 4
    in_row = -(-length // width) + ragged
    group = min(1 << (-(-in_row // packs) - 1).bit_length(), _MOST_THREADS)
    threads = group if group > _WARP else _LEAST_THREADS
    constants = Constants(log, threads, group, width, packs, ragged, in_row <= group * packs)
    shape = flat_geometry(-(-rows * group // threads), threads)
    variant = name_of(layout.dtype), backward, constants
    return Launch(_source, variant, shape, struct.pack("<2q", rows, length))


@functools.lru_cache(maxsize=256)
def _source(variant: tuple[str, bool, Constants]) -> str:
    dtype, backward, constants = variant
    lines = [f"typedef {C_TYPES[dtype]} T;"]
    lines += [f"constexpr int {name.upper()} = {n:d};" for name, n in constants._asdict().items()]
    entry = f'extern "C" __global__ void __launch_bounds__(THREADS) {_ENTRIES[backward]}'
    return "\n".join([template("tensor/types.cuh"), *lines, template("dnn/softmax.cuh"), entry])
