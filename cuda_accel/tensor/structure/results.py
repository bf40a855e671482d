"""What these functions share: their arguments, and where their results go."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer, overlap
from ...core.dtypes import DType
from ...core.layout import Shape, packed
from ...driver.memory.arrays import Arrays
from ..modules import TensorActor


def ints(values: Any, name: str, count: int | None = None) -> Shape:
    """`count` is the number of axes that they must cover."""
    try:
        found = tuple(map(operator.index, values))
    except TypeError:
        raise TypeError(f"{name} must be a sequence of ints, not {values!r}") from None
    if count is not None and len(found) != count:
        raise ValueError(f"{name} must have an entry for each of {count} axes, but is {found}")
    return found


def check_cast(source: DType, name: str, target: DType) -> None:
    if source != target and not np.can_cast(source, target, "same_kind"):
        raise TypeError(f"{name} is {source}, which does not fit in {target}: use astype")


def check_out(port: Port, out: GpuBuffer, shape: Shape, dtype: DType) -> None:
    port.write(out, "out")
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result's is {shape}")
    check_cast(dtype, "the result", out.dtype)


def copy(port: Port, dst: GpuBuffer, src: GpuBuffer) -> None:
    port.parts[Arrays].copy(dst, src, TensorActor)


def fill(port: Port, dst: GpuBuffer, value: Any) -> None:
    """Zero is all zero bytes, in any dtype."""
    if isinstance(value, int) and value == 0:
        port.parts[Arrays].repeat(dst, bytes(dst.itemsize), TensorActor)
    else:
        port.parts[Arrays].fill(dst, value, TensorActor)


def delivered(port: Port, view: GpuBuffer, out: GpuBuffer | None) -> GpuBuffer:
    """The view itself, or `out` holding a copy of it."""
    if out is None:
        return view
    check_out(port, out, view.shape, view.dtype)
    copy(port, out, view)
    return out


def result_for(port: Port, out: GpuBuffer | None, shape: Shape, dtype: DType) -> GpuBuffer:
    if out is None:
        return port.empty(packed(shape, dtype))
    check_out(port, out, shape, dtype)
    return out


def workplace(port: Port, result: GpuBuffer, dtype: DType, inputs: Iterable[Any]) -> GpuBuffer:
    """Where to write `result` in `dtype` without spoiling `inputs`: itself, if that will do."""
    buffers = (x for x in inputs if isinstance(x, GpuBuffer))
    if result.dtype == dtype and not any(overlap(result, x) for x in buffers):
        return result
    return port.empty(packed(result.shape, dtype))


@contextlib.contextmanager
def building(
    port: Port, result: GpuBuffer, dtype: DType, inputs: Iterable[Any]
) -> Iterator[GpuBuffer]:
    """The `workplace`, which is copied to `result` afterwards."""
    yield (target := workplace(port, result, dtype, inputs))
    if target is not result:
        copy(port, result, target)
