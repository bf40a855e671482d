"""Prepares one operation: brings each operand into the layout that its plan was made for."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....core.info import has_bfloat16
from ....core.layout import Layout, Shape, packed_in
from ....core.memory import Block
from ....core.protocols import KernelOp
from ....driver.memory.arrays import Arrays
from ..._shared.arguments import check_out
from ..._shared.dtypes import name_of
from ..._shared.overlap import shares_memory
from ..actor import DnnActor
from ..actor.generated import ENTRY, Launch, run
from ..actor.graph import ALIGNMENT
from .arguments import check_target, dense_like
from .repeats import ColdCall

FLOATS = ("float16", "bfloat16", "float32", "float64")

_WORD = 4
_FLOAT32 = as_dtype("float32")


def is_channels_last(layout: Layout) -> bool:
    """Whether axis 1 has the shortest stride, of those after the batch that matter."""
    if len(layout.shape) < 3:
        return False
    axes = zip(layout.shape[2:], layout.strides[2:], strict=True)
    later = [abs(step) for n, step in axes if n > 1]
    return bool(later) and 0 < abs(layout.strides[1]) <= min(later)


@functools.lru_cache(maxsize=4096)
def dense(shape: Shape, dtype: DType, channels_last: bool = False) -> Layout:
    """The layout of a fresh buffer of shape (batch, channels, *space)."""
    order = (0, *range(2, len(shape)), 1) if channels_last else range(len(shape))
    return packed_in(order, shape, dtype)


@functools.lru_cache(maxsize=4096)
def lies_as(given: Layout, wanted: Layout) -> bool:
    """Whether each element is at the same place in both."""
    if (given.shape, given.dtype) != (wanted.shape, wanted.dtype):
        return False
    axes = zip(given.shape, given.strides, wanted.strides, strict=True)
    return all(n == 1 or a == b for n, a, b in axes)


def laid_out(port: Port, buffer: GpuBuffer, layout: Layout) -> GpuBuffer:
    """The buffer if cuDNN can take it as `layout`, and otherwise such a copy."""
    if _fits(buffer, layout):
        return buffer
    copy = port.empty(layout)
    port.parts[Arrays].copy(copy, buffer, DnnActor)
    return copy


def _fits(buffer: GpuBuffer, layout: Layout) -> bool:
    return not buffer._address % ALIGNMENT and lies_as(buffer._layout, layout)


class Call:
    """Declare what is read, then what is written, and then `run`. Addresses are `ALIGNMENT`ed."""

    __slots__ = ("_copies", "_inputs", "_name", "_port", "_reads", "_whole", "_writes", "as_given")

    def __init__(self, port: Port, name: str) -> None:
        self._port = port
        self._name = name
        self._inputs: list[GpuBuffer] = []
        self._reads: tuple[Block, ...] = ()
        self._writes: tuple[Block, ...] = ()
        self._copies: tuple[tuple[GpuBuffer, GpuBuffer], ...] = ()
        self._whole = True
        #: Whether every buffer so far is used where it lies, with no copy.
        self.as_given = True

    def read(self, buffer: GpuBuffer, name: str, layout: Layout) -> int:
        """The address of its values in `layout`: its own, or a converted or broadcast copy's."""
        block = self._port.read(buffer, name)
        address, given = block.ptr + buffer._offset, buffer._layout
        if address % ALIGNMENT or not (given is layout or lies_as(given, layout)):
            buffer, self.as_given = laid_out(self._port, buffer, layout), False
            block = buffer._allocation.block
            address = block.ptr
        self._inputs.append(buffer)
        self._reads += (block,)
        return address

    def read_by_words(self, buffer: GpuBuffer, name: str, layout: Layout) -> int:
        """As `read`, for a packed `layout` of which a kernel reads the whole of the last word."""
        if layout.nbytes % _WORD:
            self._port.read(buffer, name)
            padded = self._port.empty(dense((layout.size + _WORD,), layout.dtype))._view(layout)
            self._port.parts[Arrays].copy(padded, buffer, DnnActor)
            buffer, self.as_given = padded, False
        return self.read(buffer, name, layout)

    def write(self, out: GpuBuffer | None, layout: Layout) -> tuple[GpuBuffer, int]:
        """The buffer to return, and the address at which to write the result in `layout`."""
        if out is not None:
            self._port.write(out, "out")
            check_out(out._layout, layout.shape, layout.dtype)
            if _fits(out, layout) and not any(shares_memory(out, x) for x in self._inputs):
                return out, self._written(out)
        fresh = self._port.empty(layout)
        block = fresh._allocation.block
        self._writes += (block,)
        if out is None:
            return fresh, block.ptr
        self._copies += ((out, fresh),)
        self.as_given = False
        return out, block.ptr

    def update(self, buffer: GpuBuffer, name: str, layout: Layout) -> int:
        """The address of values in `layout` that are read and then changed in place."""
        self._port.write(buffer, name)
        if not _fits(buffer, layout):
            copy = laid_out(self._port, buffer, layout)
            self._copies += ((buffer, copy),)
            buffer, self.as_given = copy, False
        address, self._whole = self._written(buffer), False
        return address

    def run(self, run: Callable[..., Any], *args: Any) -> None:
        """Queue `run(actor, *args)`."""
        port = self._port
        port.run(KernelOp(self._name, DnnActor, run, args, self._reads, self._writes, self._whole))
        for target, source in self._copies:
            port.parts[Arrays].copy(target, source, DnnActor)

    def _written(self, buffer: GpuBuffer) -> int:
        block = buffer._allocation.block
        self._writes += (block,)
        self._whole &= buffer.nbytes == block.nbytes
        return buffer._address


class Step(NamedTuple):
    """A call that is one launch, or none if it is empty."""

    what: str
    launch: Launch | None
    #: Each input's name, and the layout that the kernel takes it in.
    inputs: tuple[tuple[str, Layout], ...]
    result: Layout


def apply(cold: ColdCall, step: Step, args: tuple[Any, ...], out: GpuBuffer | None) -> GpuBuffer:
    """`args` are the step's inputs and then its words, as `Repeats.call` had them."""
    call, count = Call(cold.port, step.what), len(step.inputs)
    pairs = list(zip(args, step.inputs, strict=False))
    sources = [call.read(buffer, name, layout) for buffer, (name, layout) in pairs]
    result, target = call.write(out, step.result)
    if step.launch:
        call.run(run, step.launch, *sources, target, *args[count:])
        if call.as_given:
            source, variant, shape, tail = step.launch
            cold.remember_kernel(step.what, source(variant), ENTRY, shape, tail, step.result, count)
    return result


def needs_float32(port: Port, *operands: object) -> bool:
    """Whether those that are given are all bfloat16, which cuDNN lacks on this GPU."""
    return not has_bfloat16(port.backend.properties) and all(
        x is None or (isinstance(x, GpuBuffer) and name_of(x.dtype) == "bfloat16") for x in operands
    )


def in_float32(port: Port, **operands: GpuBuffer | None) -> list[Any]:
    """A float32 copy of each that is given."""
    for name, x in operands.items():
        if x is not None:
            port.read(x, name)
    return [
        x if x is None else laid_out(port, x, dense_like(x._layout, _FLOAT32))
        for x in operands.values()
    ]


def in_bfloat16(port: Port, result: GpuBuffer, out: GpuBuffer | None) -> GpuBuffer:
    """A result from `in_float32`'s copies, rounded into `out` if there is one."""
    dtype = as_dtype("bfloat16")
    check_target(port, out, result.shape, dtype)
    if out is None:
        return laid_out(port, result, dense_like(result._layout, dtype))
    port.parts[Arrays].copy(out, result, DnnActor)
    return out
