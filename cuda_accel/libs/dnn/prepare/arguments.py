"""Checks and layouts that several kinds of layer share."""

from __future__ import annotations

import math
import numbers
from typing import Any

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType
from ....core.layout import Layout, Shape, memory_order, packed_in
from ..._shared.arguments import check_out


def check_operand(
    port: Port, what: str, name: str, buffer: GpuBuffer, shape: Shape, dtype: DType
) -> None:
    """Check a buffer whose shape and dtype follow from the other arguments."""
    port.read(buffer, name)
    layout = buffer._layout
    if layout.shape != shape:
        raise ValueError(f"{what} needs {name} of shape {shape}, not {layout.shape}")
    if layout.dtype != dtype:
        raise TypeError(f"{what} needs {name} of {dtype}, not {layout.dtype}: use astype")


def check_target(port: Port, out: GpuBuffer | None, shape: Shape, dtype: DType) -> None:
    """Check `out=`, if given. An elementwise kernel would broadcast into it, as no layer may."""
    if out is not None:
        port.write(out, "out")
        check_out(out._layout, shape, dtype)


def dense_like(given: Layout, dtype: DType) -> Layout:
    """The layout of a fresh buffer whose axes lie in the same order, or in C order if broadcast."""
    repeats = any(n > 1 and not step for n, step in zip(given.shape, given.strides, strict=True))
    order = range(len(given.shape)) if repeats else memory_order(given)
    return packed_in(order, given.shape, dtype)


def finite(value: Any, name: str) -> float:
    number = real(value, name)
    if not math.isfinite(number):
        raise ValueError(f"{name} must be finite, not {number}")
    return number


def real(value: Any, name: str) -> float:
    if type(value) is float:
        return value
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{name} must be a real number, not {type(value).__name__}")
    return float(value)


def probability(value: Any, name: str) -> float:
    number = real(value, name)
    if not 0 <= number <= 1:
        raise ValueError(f"{name} must be from 0 to 1, not {number}")
    return number
