"""Evenly spaced values, and grids of them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, exact_dtype
from ..core.layout import Shape
from ..device import Device
from ..tensor.fusion import fuse
from ..tensor.progressions import Progressions
from .devices import chosen
from .operands import (
    FLOAT64,
    INT64,
    Operand,
    all_buffers,
    as_column,
    find_device,
    inexact,
    need_rank,
    on_host,
    one_of,
    result_dtype,
)
from .table import maker, register, routine
from .views import broadcast_arrays, moveaxis


def iota(device: Device, count: int, dtype: DType = INT64) -> GpuBuffer:
    """0, 1, 2 and so on."""
    return device._port.parts[Progressions].progression(count, 0, 1, dtype)


@maker
def arange(
    start: Any = 0, stop: Any = None, step: Any = 1, dtype: DTypeLike | None = None, *,
    device: Device | None = None,
) -> GpuBuffer:  # fmt: skip
    if stop is None:
        start, stop = 0, start
    bounds = start, stop, 1 if step is None else step
    if type(start) is type(stop) is type(step) is int:
        dtype = INT64 if dtype is None else exact_dtype(dtype)
    else:
        device = device or find_device(bounds)
        dtype = result_dtype(INT64, *bounds) if dtype is None else exact_dtype(dtype)
        start, stop, step = (x.item() if hasattr(x, "item") else x for x in bounds)
    if type(start) is type(stop) is type(step) is int:
        count = -((start - stop) // step)
    elif math.isfinite(span := (stop - start) / step):
        # The quotient may have vanished.
        count = math.ceil(span) or int(stop != start and math.copysign(1, span) > 0)
    else:
        raise ValueError(f"there is no range from {start} to {stop} by {step}")
    parts = chosen(device)._port.parts
    return parts[Progressions].progression(max(count, 0), start, start + step, dtype)


@fuse
def _spaced(i: Any, start: Any, stop: Any, steps: Any, dtype: DType) -> Any:
    step = (stop - start) / steps
    values = np.where(step == 0, i / steps * (stop - start), i * step) + start
    values = np.where(i == 0, start, np.where(i == steps, stop, values))
    return (np.floor(values) if dtype.kind in "iu" else values).astype(dtype)


def linspace(
    start: Any, stop: Any, num: int = 50, endpoint: bool = True, retstep: bool = False,
    dtype: DTypeLike | None = None, axis: int = 0, *, device: Device | None = None,
) -> Any:  # fmt: skip
    if (num := operator.index(num)) < 0:
        raise ValueError(f"the number of samples cannot be negative, but is {num}")
    device = chosen(device or find_device((start, stop)))
    start, stop = (device.upload(x) if isinstance(x, list | tuple) else x for x in (start, stop))
    natural = inexact(result_dtype(start, stop, 1.0))
    start, stop = (
        x.astype(natural, copy=False) if isinstance(x, GpuBuffer) else natural.type(x)
        for x in (start, stop)
    )
    steps, rank = num - bool(endpoint), max(start.ndim, stop.ndim)
    places = as_column(iota(device, num, np.finfo(natural).dtype), 0, rank + 1)
    wanted = natural if dtype is None else exact_dtype(dtype)
    values = moveaxis(_spaced(places, start, stop, max(steps, 1), wanted), 0, axis)
    return (values, (stop - start) / steps if steps > 0 else math.nan) if retstep else values


register("linspace", linspace)


@routine
def logspace(
    start: Operand, stop: Operand, num: int = 50, endpoint: bool = True, base: Operand = 10.0,
    dtype: DTypeLike | None = None, axis: int = 0,
) -> GpuBuffer:  # fmt: skip
    device = find_device((start, stop, base))
    exponents = linspace(start, stop, num, endpoint, device=device)
    surplus = np.ndim(base) + 1 - exponents.ndim
    values = moveaxis(base ** exponents[:, *[None] * surplus, ...], 0, axis)
    return values if dtype is None else values.astype(dtype, copy=False)


@routine
def geomspace(
    start: GpuBuffer, stop: GpuBuffer, num: int = 50, endpoint: bool = True,
    dtype: DTypeLike | None = None, axis: int = 0,
) -> GpuBuffer:  # fmt: skip
    if ((start == 0) | (stop == 0)).any():
        raise ValueError("a geometric sequence cannot include zero")
    t, natural = start.device.tensor, result_dtype(start, stop, FLOAT64)
    start, stop = start.astype(natural), stop.astype(natural)
    sign = t.sign(start)
    values = logspace(t.log10(start / sign), t.log10(stop / sign), num, endpoint) * sign
    if num > 1 and endpoint:
        values[-1] = stop
    values[:1] = start
    return moveaxis(values, 0, axis).astype(natural if dtype is None else dtype, copy=False)


@routine
def meshgrid(
    *xi: Any, copy: bool = True, sparse: bool = False, indexing: str = "xy"
) -> tuple[GpuBuffer, ...]:
    one_of(indexing, "indexing", "xy", "ij")
    axes = list(range(len(xi)))
    if indexing == "xy":
        axes[:2] = axes[1::-1]
    pairs = zip(all_buffers(xi, "meshgrid"), axes, strict=True)
    grids = tuple(as_column(x, axis, len(xi)) for x, axis in pairs)
    grids = grids if sparse else broadcast_arrays(*grids)
    return tuple(grid.copy() for grid in grids) if copy else grids


@routine
def ix_(*args: Any) -> tuple[GpuBuffer, ...]:
    grids = []
    for axis, x in enumerate(all_buffers(args, "ix_")):
        need_rank(x, "each index", 1)
        if x.dtype.kind == "b":
            x = x.device.tensor.flatnonzero(x)
        grids.append(as_column(x if x.size else x.astype(INT64), axis, len(args)))
    return tuple(grids)


@maker
def fromfunction(
    function: Callable[..., Any], shape: Shape, *, dtype: DTypeLike = float,
    device: Device | None = None, **kwargs: Any,
) -> Any:  # fmt: skip
    places = [iota(chosen(device), n, exact_dtype(dtype)) for n in on_host(shape)]
    return function(*meshgrid(*places, indexing="ij"), **kwargs)
