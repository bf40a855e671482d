"""Checks of users' arguments."""

from __future__ import annotations

import operator
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.layout import Layout, Shape
from ...core.varying import present
from .dtypes import HALF, REAL, name_of

T = TypeVar("T")

#: A Python or NumPy number, or a buffer of one element.
Scalar = complex | np.number[Any] | GpuBuffer


def check_dtype(what: str, name: str, dtype: DType, allowed: Collection[str]) -> None:
    if name_of(dtype) not in allowed:
        raise TypeError(f"{what} takes {', '.join(allowed)}, but {name} is {dtype}: use astype")


def same_dtype(port: Port, what: str, allowed: Collection[str], **buffers: GpuBuffer) -> DType:
    """The one dtype of `buffers`, which are checked to be live and on this device."""
    first = ""
    for name, buffer in buffers.items():
        port.read(buffer, name)
        if not first:
            first, dtype = name, buffer.dtype
        elif buffer.dtype != dtype:
            raise TypeError(
                f"{what} needs one dtype, but {first} is {dtype} and {name} is {buffer.dtype}: "
                "use astype"
            )
    check_dtype(what, first, dtype, allowed)
    return dtype


def integer(value: Any, name: str, least: int = 0) -> int:
    """A size, stride or count, checked to be at least `least` and to fit in 64 bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an int, not {type(value).__name__}") from None
    if abs(number) >> 63:
        raise OverflowError(f"{name}={number} does not fit in 64 bits")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def choice(value: Any, name: str, table: Mapping[str, T]) -> T:
    """What an option's spelling stands for, in either case."""
    if isinstance(value, str):
        for spelling in (value, value.upper(), value.lower()):
            if spelling in table:
                return table[spelling]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, table))}, not {value!r}")


def check_scalar(port: Port, value: Any, name: str, dtype: DType) -> None:
    """Check that `value` is a `Scalar` which converts to `dtype` with nothing lost but digits."""
    if isinstance(value, (int, float)):
        return
    if isinstance(value, GpuBuffer):
        port.read(value, name)
    elif not isinstance(value, complex | np.generic | np.ndarray):
        raise TypeError(f"{name} must be a number or a 0-d buffer, not {type(value).__name__}")
    found = value if isinstance(value, GpuBuffer) else np.asarray(present(value))
    if found.size != 1:
        raise ValueError(f"{name} must be one number, but its shape is {found.shape}")
    if not np.can_cast(found.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} is {found.dtype}, but must convert to {dtype}")


def check_out(out: Layout, shape: Shape, dtype: DType) -> None:
    """Check that `out=` can take a result, by the rule of NumPy's ufuncs."""
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result's is {shape}")
    floats = name_of(out.dtype) in HALF and name_of(dtype) in HALF + REAL
    if not floats and not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"out is {out.dtype}, which cannot hold a result of {dtype}")
