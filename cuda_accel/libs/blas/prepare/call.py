"""Prepares one call of a BLAS routine."""

from __future__ import annotations

import functools
from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer, as_result
from ....core.dtypes import DType
from ....core.layout import Layout, packed
from ....core.memory import Block
from ....core.protocols import KernelOp
from ....core.varying import Varying, encoded, pinned
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import attempt
from ..._shared.arguments import Scalar, check_scalar, same_dtype
from ..._shared.dtypes import precision_of, scalar_bytes
from ..._shared.overlap import shares_memory
from ..actor import Argument, BlasActor


class Operand(NamedTuple):
    """A vector, a matrix or a batch of matrices, as C takes it."""

    #: The lowest address, even if the vector runs backwards.
    ptr: int
    #: A vector's increment, or a matrix's leading dimension. 0 if there is none that will do.
    step: int
    #: From one matrix of a batch to the next.
    stride: int


class Call:
    """Declare what is written, then what is read, then the scalars, and `run`.

    In that order, an input that shares memory with an output is replaced by a copy.
    """

    def __init__(self, port: Port, name: str, dtypes: Collection[str], **buffers: GpuBuffer):
        self.dtype = same_dtype(port, name, dtypes, **buffers)
        self.complex = self.dtype.kind == "c"
        self.precision = precision_of(self.dtype)
        self.code, self.scalar_code = self.precision.code, self.precision.scalar_code
        self._port = port
        self._name = name
        self._outputs: dict[str, GpuBuffer] = {}
        self._reads: list[Block] = []
        self._writes: list[Block] = []
        self._replaces = True
        self._on_device = False
        self._empty = True

    def writes(self, view: GpuBuffer, name: str, replaced: bool = False) -> Operand:
        """`replaced` says that the old values do not matter."""
        block, layout = self._port.write(view, name), view._layout
        operand = _operand(view, block)
        if not operand.step:
            raise ValueError(f"the strides of {name}, {layout.strides}, are not whole elements")
        if other := self._clobberer(view, block):
            raise ValueError(f"{self._name} writes {other} and {name}, so they cannot overlap")
        if len(layout.shape) == 3 and shares_memory(view[..., :1], view[..., 1:]):
            raise ValueError(f"the matrices of {name} overlap: stride_{name} is too small")
        self._outputs[name] = view
        self._writes.append(block)
        self._replaces &= replaced and layout.nbytes == block.nbytes
        self._empty &= not layout.size
        return operand

    def reads(self, view: GpuBuffer, forwards: bool = False) -> Operand:
        """`forwards` is for the routines that take only a positive increment."""
        block = view._block()
        operand = _operand(view, block)
        if not operand.step or (forwards and operand.step < 0) or self._clobberer(view, block):
            return self.reads(self._copy(view, self.dtype))
        self._reads.append(block)
        return operand

    def result(self, dtype: DType) -> GpuBuffer:
        """A 0-d buffer for the routine to write on the device."""
        result = as_result(self._port.empty(packed((), dtype)))
        self._writes.append(result._block())
        self._on_device, self._empty = True, False
        return result

    def scalars(self, real: Collection[str] = (), **values: Scalar) -> list[Argument]:
        """cuBLAS takes them all from the host or all from the device. `real` names real ones."""
        kinds = set(map(type, values.values()))
        # A graph can change what is on the device, but not what cuBLAS read from the host.
        self._on_device = GpuBuffer in kinds or Varying in kinds
        precision = self.precision
        return [
            self._scalar(value, name, precision.real if name in real else precision.scalar)
            for name, value in values.items()
        ]

    def run(self, routine: str, *args: Argument) -> None:
        """Call `cublas<routine>_64`, with the dtype's letter in place of a "?"."""
        if self._empty:
            return
        symbol = f"cublas{routine.replace('?', self.precision.letter)}_64"
        uses = tuple(self._reads), tuple(self._writes)
        # These take no compute type, so only the handle's mode can keep them from TF32.
        pedantic = routine[0] == "?" and self.precision.compute != self.precision.compute_tf32
        run, arguments = BlasActor.routine, (symbol, self._on_device, pedantic, args)
        if not attempt(self._port, BlasActor, self._name, run, arguments, *uses):
            self._port.run(KernelOp(self._name, BlasActor, run, arguments, *uses, self._replaces))

    def _scalar(self, value: Any, name: str, dtype: DType) -> Argument:
        check_scalar(self._port, value, name, dtype)
        if isinstance(value, GpuBuffer):
            if value.dtype != dtype or self._clobberer(value, value._block()):
                value = self._copy(value, dtype)
        else:
            if type(value) is Varying and self._port.capturing():
                item = encoded(_bytes_of, value, name, dtype)
            else:
                item = _bytes_of(pinned(value), name, dtype)
            if not self._on_device:
                return item
            value = self._port.empty(packed((), dtype))
            self._port.parts[Arrays].repeat(value, item, BlasActor)
        self._reads.append(value._block())
        return int(value._address)

    def _clobberer(self, view: GpuBuffer, block: Block) -> str | None:
        """The name of an output that shares memory with `view`."""
        if block in self._writes:
            for name, output in self._outputs.items():
                if shares_memory(view, output):
                    return name
        return None

    def _copy(self, view: GpuBuffer, dtype: DType) -> GpuBuffer:
        return self._port.parts[Arrays].converted(view, dtype, "F", BlasActor)


def is_zero(beta: Scalar) -> bool:
    """Whether it is known, without waiting, that an output's old values do not matter."""
    return isinstance(beta, (int, float)) and beta == 0


def _operand(view: GpuBuffer, block: Block) -> Operand:
    lowest, step, stride = _walk(view._layout)
    return Operand(block.ptr + view._offset + lowest, step, stride)


@functools.lru_cache(maxsize=1024)
def _walk(layout: Layout) -> tuple[int, int, int]:
    """An `Operand`, relative to the first element."""
    itemsize = layout.dtype.itemsize
    steps = [0 if stride % itemsize else stride // itemsize for stride in layout.strides]
    step, stride, *_ = *(steps[1:] or steps), 0
    return layout.extent()[0], step, stride


def _bytes_of(value: Any, name: str, dtype: DType) -> bytes:
    number = value if isinstance(value, (int, float, complex)) else np.asarray(value).item()
    try:
        return scalar_bytes(number, dtype)
    except OverflowError:
        raise OverflowError(f"{name}={value} is too large for {dtype}") from None
