"""Plans of several launches and their scratch memory, which are queued as one operation."""

from __future__ import annotations

import functools
import itertools
import math
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.layout import Layout, Shape, coalesce
from ...driver.memory.arrays import Arrays
from ...driver.memory.tiling import divider
from ...driver.session.launcher import flat_geometry
from ..modules import TensorActor, template
from ..structure import lookups

THREADS = 256
#: About as many blocks as a large GPU holds at once.
ENOUGH_BLOCKS = 1024
#: What a block may have on every GPU.
SHARED_BYTES = 48 << 10

#: Which of a job's operands, and how many bytes into it.
Pointer = tuple[int, int]
_SCRATCH = -2
NULL: Pointer = (-1, 0)
_ALIGNMENT = 256

#: A function that gives a kernel's source, and its argument.
Source = tuple[Callable[[Any], str], Any]


class Step(NamedTuple):
    """A launch. Its one parameter is a struct of `pointers` and then `tail`."""

    source: Source
    kernel: str
    geometry: bytes
    pointers: tuple[Pointer, ...]
    tail: bytes


class Job:
    """Plain data that depends only on layouts and options, so planners cache it.

    Its operands are the buffers that it reads, those that it writes, and then any numbers.
    """

    def __init__(self, name: str) -> None:
        self.name = name
        self.steps: list[Step] = []
        self.scratch = 0
        #: What is set to zero before the first step, and how many bytes.
        self.cleared: tuple[Pointer, int] | None = None

    def room(self, nbytes: int, zeroed: bool = False) -> Pointer:
        """Scratch memory. What is `zeroed` must be asked for first."""
        start, self.scratch = self.scratch, self.scratch + -(-nbytes // _ALIGNMENT) * _ALIGNMENT
        if zeroed:
            self.cleared = (_SCRATCH, 0), start + nbytes
        return _SCRATCH, start

    def launch(
        self,
        source: Source,
        kernel: str,
        blocks: int,
        pointers: Sequence[Pointer],
        tail: bytes,
        threads: int = THREADS,
        shared: int = 0,
    ) -> None:
        geometry = flat_geometry(blocks, threads, shared)
        self.steps.append(Step(source, kernel, geometry, tuple(pointers), tail))


def operands(*present: object) -> list[Pointer]:
    """A job's operands in order, with a null pointer for each that is not `present`."""
    numbers = itertools.count()
    return [(next(numbers), 0) if each else NULL for each in present]


def moved(pointer: Pointer, nbytes: int) -> Pointer:
    return pointer[0], pointer[1] + nbytes


def source(*parts: str, **names: int | str) -> Source:
    """Files of kernels/tensor/ or else lines of code, after types.cuh and definitions of `names`.

    A name in capitals is a constant, and any other a type.
    """
    lines = [
        f"constexpr auto {name} = {value};" if name.isupper() else f"using {name} = {value};"
        for name, value in {"THREADS": THREADS, **names}.items()
    ]
    return _joined, ("types.cuh", "\n".join(lines), *parts)


@functools.lru_cache(maxsize=256)
def _joined(parts: tuple[str, ...]) -> str:
    return "\n".join(template(f"tensor/{p}") if p.endswith(".cuh") else p for p in parts)


def index_type(count: int) -> str:
    """What numbers so many things."""
    return "u64" if count >= lookups.WIDE else "u32"


def walk(shape: Shape, *strides: Shape, merged: bool = True) -> tuple[int, bytes]:
    """The rank and the bytes of a `Walk` in C order."""
    axes = coalesce(shape, *strides) if merged else [(n, (0,)) for n in shape]
    axes = axes or [(1, (0,) * len(strides))]
    count, fields = 1, []
    for n, steps in reversed(axes):
        count *= n
        fields += [n, *divider(n), *steps]
    return len(axes), struct.pack("<Q" + f"QII{len(strides)}q" * len(axes), count, *fields)


def chunked(count: int, unit: int, most: int = ENOUGH_BLOCKS) -> tuple[int, int]:
    """How many chunks to cut `count` things into, and each one's size, a multiple of `unit`."""
    # Within a chunk, kernels count in 32 bits.
    each = min(-(-count // (unit * max(most, 1))), (1 << 30) // unit) * unit
    return -(-count // each), each


def is_aligned(x: Layout, address: int) -> bool:
    """Whether each element can move in one instruction."""
    size = x.dtype.itemsize
    return size in lookups.UNITS and not math.gcd(address, *x.strides) % size


def dense(port: Port, x: GpuBuffer) -> GpuBuffer:
    """`x`, or a copy that is in C order."""
    if x._layout.c_contiguous:
        return x
    return port.parts[Arrays].converted(x, x.dtype, "C", TensorActor)


def before_wait(port: Port, what: str, cure: str = "move it out of the block") -> None:
    """For a call that cannot go on until it has heard from the device."""
    if port.recordings:
        port.refuse_capture(f"{what}, which waits for the device,", cure)
        if port.recording():
            raise TypeError(f"{what} waits for the device, so it cannot be submitted: call it")
