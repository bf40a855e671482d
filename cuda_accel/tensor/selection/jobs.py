"""Several launches and their scratch memory, as one operation."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.layout import Layout, Shape, coalesce
from ...core.protocols import KernelOp
from ...driver.memory.arrays import Arrays
from ...driver.memory.copies import memset
from ...driver.memory.tiling import divider
from ...driver.session.actor import Actor
from ...driver.session.launcher import flat_geometry
from ...driver.session.replay import attempt
from ..modules import TensorActor, function, loaded, template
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


def operands(count: int) -> list[Pointer]:
    return [(number, 0) for number in range(count)]


def moved(pointer: Pointer, nbytes: int) -> Pointer:
    return pointer[0], pointer[1] + nbytes


def post(
    port: Port,
    job: Job,
    reads: Sequence[GpuBuffer | None],
    writes: Sequence[GpuBuffer | None],
    numbers: tuple[int, ...] = (),
    fresh: bool = True,
) -> None:
    """None is a null pointer. `fresh` says that what it writes was made for this call."""
    values: list[int] = []
    read, written = [], []  # type: ignore[var-annotated]
    for buffers, blocks in (reads, read), (writes, written):
        for buffer in buffers:
            if buffer is None:
                values.append(0)
            else:
                blocks.append(block := buffer._allocation.block)
                values.append(block.ptr + buffer._offset)
    args, uses = (job, (*values, *numbers)), (tuple(read), tuple(written))
    if not attempt(port, TensorActor, job.name, _run_again, args, *uses, not job.cleared):
        port.require("kernels", job.name)
        port.run(KernelOp(job.name, TensorActor, _run, args, *uses, fresh))


def _run(actor: Actor, job: Job, values: tuple[int, ...]) -> None:
    kernels = [function(actor, make(what), name) for (make, what), name, *_ in job.steps]
    _launch(actor, job, values, kernels)


def _run_again(actor: Actor, job: Job, values: tuple[int, ...]) -> bool:
    session = actor.session
    kernels = [loaded(session, step[0][0](step[0][1]), step[1]) for step in job.steps]
    if None in kernels:
        return False
    _launch(actor, job, values, kernels)
    return True


def _launch(actor: Actor, job: Job, values: tuple[int, ...], kernels: Sequence[Any]) -> None:
    scratch = actor.scratch(job.scratch) if job.scratch else None
    values += (scratch.ptr if scratch else 0, 0)
    if job.cleared:
        (operand, offset), nbytes = job.cleared
        memset(actor, values[operand] + offset, nbytes, bytes(4))
    launch, stream = actor.launcher.launch, actor.stream
    for number, (_, _, geometry, pointers, tail) in enumerate(job.steps):
        addresses = [values[operand] + offset for operand, offset in pointers]
        parameters = _packer(len(pointers))(*addresses) + tail
        launch(kernels[number].handle, stream, geometry, (len(parameters),), parameters)


@functools.cache
def _packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"<{count}Q").pack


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


def is_aligned(x: Layout, address: int) -> bool:
    """Whether each element can move in one instruction."""
    size = x.dtype.itemsize
    return size in lookups.UNITS and not any(n % size for n in (address, *x.strides))
