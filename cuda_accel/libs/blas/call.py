"""Prepares one call of a BLAS routine."""

from __future__ import annotations

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.layout import packed
from ...core.memory import Block
from ...core.protocols import KernelOp
from ..common import Scalar, check_scalar, same_dtype, shares_memory
from .actor import Argument, BlasActor
from .precision import precision_of, scalar_bytes, type_code


class Operand(NamedTuple):
    """A vector, a matrix or a batch of matrices, as C takes it."""

    #: The lowest address, even if the vector runs backwards.
    ptr: int
    #: A vector's increment, or a matrix's leading dimension.
    step: int
    #: From one matrix of a batch to the next.
    stride: int = 0


class Call:
    """Declare what is written, then what is read, then the scalars, and `run`.

    In that order, an input that shares memory with an output is replaced by a copy.
    """

    def __init__(self, port: Port, name: str, dtypes: Collection[str], **buffers: GpuBuffer):
        self.dtype = same_dtype(port, name, dtypes, **buffers)
        self.complex = self.dtype.kind == "c"
        self.precision = precision_of(self.dtype)
        #: The `cudaDataType` of the data, and of the scalars and the arithmetic.
        self.code, self.scalar_code = type_code(self.dtype), type_code(self.precision.scalar)
        self._port = port
        self._name = name
        self._outputs: dict[str, GpuBuffer] = {}
        self._reads: list[Block] = []
        self._writes: list[Block] = []
        self._replaces = True
        self._on_device = False

    def writes(self, view: GpuBuffer, name: str, replaced: bool = False) -> Operand:
        """`replaced` says that the old values do not matter."""
        block = self._port.write(view, name)
        for other, output in self._outputs.items():
            if shares_memory(view, output):
                raise ValueError(f"{self._name} writes {other} and {name}, so they cannot overlap")
        if view.ndim == 3 and view.size and shares_memory(view[..., :1], view[..., 1:]):
            raise ValueError(f"the matrices of {name} overlap: stride_{name} is too small")
        if view.size and any(step % view.itemsize for step in view.strides):
            raise ValueError(f"the strides of {name}, {view.strides}, are not whole elements")
        self._outputs[name] = view
        self._writes.append(block)
        self._replaces &= replaced and view.nbytes == block.nbytes
        return _operand(view)

    def reads(self, view: GpuBuffer, forwards: bool = False) -> Operand:
        """`forwards` is for the routines that take only a positive increment."""
        step = view.strides[0]
        if step == 0 or step % view.itemsize or (forwards and step < 0) or self._clobbered(view):
            view = self._copy(view, self.dtype)
        self._reads.append(view._block())
        return _operand(view)

    def result(self, dtype: DType) -> GpuBuffer:
        """A 0-d buffer for the routine to write on the device."""
        result = self._port.empty(packed((), dtype))
        self._outputs["the result"] = result
        self._writes.append(result._block())
        self._on_device = True
        return result

    def scalars(self, real: Collection[str] = (), **values: Scalar) -> list[Argument]:
        """cuBLAS takes them all from the host or all from the device. `real` names real ones."""
        self._on_device = any(isinstance(value, GpuBuffer) for value in values.values())
        precision = self.precision
        return [
            self._scalar(value, name, precision.real if name in real else precision.scalar)
            for name, value in values.items()
        ]

    def run(self, symbol: str, *args: Argument) -> None:
        """Call `cublas<symbol>_64`, with the dtype's letter in place of a "?"."""
        if any(output.size for output in self._outputs.values()):
            symbol = f"cublas{symbol.replace('?', self.precision.letter)}_64"
            self._port.run(
                KernelOp(
                    self._name, BlasActor, BlasActor.routine, (symbol, self._on_device, *args),
                    tuple(self._reads), tuple(self._writes), self._replaces,
                )
            )  # fmt: skip

    def _scalar(self, value: Any, name: str, dtype: DType) -> Argument:
        check_scalar(self._port, value, name, dtype)
        if isinstance(value, GpuBuffer):
            if value.dtype != dtype or self._clobbered(value):
                value = self._copy(value, dtype)
        else:
            number = value if isinstance(value, int | float | complex) else np.asarray(value).item()
            try:
                item = scalar_bytes(number, dtype)
            except OverflowError:
                raise OverflowError(f"{name}={value} is too large for {dtype}") from None
            if not self._on_device:
                return item
            value = self._port.empty(packed((), dtype))
            self._port.device._arrays.repeat(value, item, BlasActor)
        self._reads.append(value._block())
        return int(value.ptr)

    def _clobbered(self, view: GpuBuffer) -> bool:
        return any(shares_memory(view, output) for output in self._outputs.values())

    def _copy(self, view: GpuBuffer, dtype: DType) -> GpuBuffer:
        return self._port.device._arrays.converted(view, dtype, "F", BlasActor)


def is_zero(beta: Scalar) -> bool:
    """Whether it is known, without waiting, that an output's old values do not matter."""
    return isinstance(beta, int | float) and beta == 0


def _operand(view: GpuBuffer) -> Operand:
    steps = [stride // view.itemsize for stride in view.strides]
    if view.ndim > 1:
        return Operand(view.ptr, *steps[1:])
    return Operand(view.ptr + min(0, (view.size - 1) * view.strides[0]), steps[0])
