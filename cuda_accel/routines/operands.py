"""What the routines share: their arguments, and where their results go."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple
from numpy.typing import DTypeLike

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, as_dtype
from ..core.layout import Shape, layout_of
from ..device import Device
from ..tensor.functions import common
from ..tensor.structure import results

#: A buffer, or a number, which takes the other operands' width if it is Python's.
Operand = Any
Buffers = Sequence[GpuBuffer]
#: What a call writes to, which nothing is converted to.
Target = GpuBuffer
Out = GpuBuffer | None

FLOAT64, INT64 = as_dtype(np.float64), as_dtype(np.int64)
NUMBERS = (int, float, complex, np.generic)


def find_device(values: Iterable[Any]) -> Device | None:
    """That of the first buffer, in nested lists too."""
    for value in values:
        if isinstance(value, GpuBuffer):
            return value._device
        if isinstance(value, list | tuple) and (device := find_device(value)):
            return device
    return None


def device_among(values: Iterable[Any], call: str) -> Device:
    if (device := find_device(values)) is None:
        raise TypeError(f"{call} needs a GpuBuffer among its arguments: see dev.upload")
    return device


def as_buffer(device: Device, value: Any, name: str) -> GpuBuffer:
    """Numbers and lists are uploaded. A host array is refused, as the operators refuse it."""
    if isinstance(value, GpuBuffer):
        return value
    if isinstance(value, NUMBERS) or (type(value) is np.ndarray and not value.ndim):
        return device.full((), value)
    if not isinstance(value, list | tuple | range):
        raise TypeError(
            f"{name} must be a GpuBuffer, a number or a list, not {type(value).__name__}: "
            "see dev.upload"
        )
    if find_device(value):
        return device.tensor.stack([as_buffer(device, item, name) for item in value])
    return device.upload(value)


def as_operand(device: Device, value: Any, name: str) -> Operand:
    return value if isinstance(value, NUMBERS) else as_buffer(device, value, name)


def all_buffers(values: Sequence[Any], call: str) -> list[GpuBuffer]:
    if not values:
        return []
    device = device_among(values, call)
    return [as_buffer(device, value, f"an argument of {call}") for value in values]


def table_on(device: Device, value: Any, dtype: DTypeLike | None = None) -> GpuBuffer:
    """For indices, bins and the like, which may be host arrays too."""
    if not isinstance(value, GpuBuffer):
        if not find_device((value,)):
            return device.upload(value, dtype)
        value = as_buffer(device, value, "an item")
    return value if dtype is None else value.astype(dtype, copy=False)


def indices_on(device: Device, value: Any) -> GpuBuffer:
    """An empty list counts as integers."""
    return table_on(device, value, INT64 if isinstance(value, list | tuple) and not value else None)


def on_host(value: Any) -> Any:
    """For an argument that decides a shape, and so has to be waited for."""
    if isinstance(value, GpuBuffer):
        return value.tolist()
    return type(value)(map(on_host, value)) if type(value) in (list, tuple) else value


def delivered(result: GpuBuffer, out: Out) -> GpuBuffer:
    return result if out is None else results.delivered(out._device._port, result, out)


def result_dtype(*operands: Any) -> DType:
    """Of buffers, dtypes and numbers."""
    weak = (int, float, complex)
    return common([type(x) if type(x) in weak else _dtype_of(x) for x in operands])


def _dtype_of(x: Any) -> DType:
    return x.dtype if isinstance(x, GpuBuffer) else np.result_type(x)


def inexact(dtype: DType) -> DType:
    return FLOAT64 if dtype.kind in "biu" else dtype


def as_inexact(a: GpuBuffer) -> GpuBuffer:
    return a.astype(FLOAT64) if a.dtype.kind in "biu" else a


def axes_of(a: GpuBuffer, axis: Axis) -> Shape:
    return tuple(range(a.ndim)) if axis is None else normalize_axis_tuple(axis, a.ndim, "axis")


def kept_shape(a: GpuBuffer, axes: Shape) -> Shape:
    return tuple(1 if axis in axes else n for axis, n in enumerate(a.shape))


def along(a: GpuBuffer, axis: int, key: Any) -> GpuBuffer:
    """`a[key]` on an axis that is counted from 0. It is a view if `key` is an int or a slice."""
    return a[(*[slice(None)] * axis, key, ...)]


def as_column(vector: GpuBuffer, axis: int, rank: int) -> GpuBuffer:
    """A view that runs along one of `rank` axes."""
    return vector.reshape(*[1] * axis, vector.size, *[1] * (rank - axis - 1))


def in_rows(a: GpuBuffer, axes: Shape) -> GpuBuffer:
    """With `axes` merged into one, which is the last."""
    rest = [axis for axis in range(a.ndim) if axis not in axes]
    shape = *(a.shape[axis] for axis in rest), math.prod(a.shape[axis] for axis in axes)
    return a.transpose(*rest, *axes).reshape(shape)


def strided(a: GpuBuffer, shape: Shape, strides: Shape, writable: bool = False) -> GpuBuffer:
    return a._view(layout_of(shape, strides, a.dtype, writable and not a.readonly))


def need_rank(a: GpuBuffer, name: str, *ranks: int) -> None:
    if a.ndim not in ranks:
        wanted = " or ".join(map(str, ranks))
        raise ValueError(f"{name} must have {wanted} axes, but its shape is {a.shape}")


def need_axes(a: GpuBuffer, call: str, least: int) -> None:
    if a.ndim < least:
        raise ValueError(f"{call} needs at least {least} axes, but the shape is {a.shape}")


def one_of(value: Any, name: str, *choices: Any) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")
