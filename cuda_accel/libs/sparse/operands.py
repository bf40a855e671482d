"""Prepares the dense operands and the scalars of a call."""

from __future__ import annotations

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.layout import packed
from ...driver.memory.arrays import Arrays
from .._shared import Scalar, check_scalar, choice, promoted
from .actor import Scalars, SparseActor
from .stored import OPERATIONS, Dense, arithmetic, dense_form

#: Some of cuSPARSE's kernels move this many bytes at once, without looking at the address.
ALIGNMENT = 16

_NUMBERS = (int, float, complex, np.number)


def common_dtype(what: str, sparse: DType, **dense: DType) -> DType:
    for name, dtype in dense.items():
        if dtype.kind not in "biufc" and dtype.name != "bfloat16":
            raise TypeError(f"{what} takes numbers, but {name} is {dtype}")
    return promoted(sparse, *dense.values())


def operation_for(trans: str, dtype: DType) -> int:
    """cuSPARSE refuses to conjugate real numbers."""
    operation = choice(trans, "trans", OPERATIONS)
    return operation if dtype.kind == "c" else min(operation, OPERATIONS["T"])


def dense_operand(port: Port, buffer: GpuBuffer, dtype: DType) -> tuple[GpuBuffer, Dense]:
    """The buffer if cuSPARSE can take it as it is, and otherwise a copy."""
    form = dense_form(buffer._layout)
    if form and buffer.dtype == dtype and not buffer._address % ALIGNMENT:
        return buffer, form
    return dense_operand(port, copied(port, buffer, dtype), dtype)


def copied(port: Port, buffer: GpuBuffer, dtype: DType, order: str = "K") -> GpuBuffer:
    return port.parts[Arrays].converted(buffer, dtype, order, SparseActor)


def delivered(port: Port, result: GpuBuffer, out: GpuBuffer | None, dtype: DType) -> GpuBuffer:
    """A result, in `out` if there is one, and otherwise as `dtype`."""
    if out is None:
        return result if result.dtype == dtype else copied(port, result, dtype)
    port.parts[Arrays].copy(out, result, SparseActor)
    return out


def scalars_for(port: Port, alpha: Scalar, beta: Scalar, dtype: DType) -> Scalars:
    """cuSPARSE takes both from the host, or both from the device."""
    dtype, numbers = arithmetic(dtype), []
    for name, value in (("alpha", alpha), ("beta", beta)):
        check_scalar(port, value, name, dtype)
        if not isinstance(value, GpuBuffer):
            numbers.append(complex(np.asarray(value).item()))
    if len(numbers) == 2:
        return numbers[0], numbers[1]
    pair = port.empty(packed((2,), dtype))
    for index, value in enumerate((alpha, beta)):
        number = value if isinstance(value, GpuBuffer) else np.asarray(value).item()
        port.parts[Arrays].fill(pair[index, ...], number, SparseActor)
    return pair._block()


def is_constant(value: Scalar, number: int) -> bool:
    """Whether it is known, without waiting, to be that number."""
    return isinstance(value, _NUMBERS) and value == number
