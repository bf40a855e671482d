"""The dtypes, which are NumPy's, and the functions of them."""

from __future__ import annotations

import builtins
from typing import Any, NamedTuple

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, as_dtype
from ..routines.operands import result_dtype

bool = as_dtype("?")
int8, int16, int32, int64 = map(as_dtype, ("i1", "i2", "i4", "i8"))
uint8, uint16, uint32, uint64 = map(as_dtype, ("u1", "u2", "u4", "u8"))
float16, float32, float64, complex64, complex128 = map(as_dtype, ("f2", "f4", "f8", "c8", "c16"))

STANDARD = (
    bool, int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, complex64,
    complex128,
)  # fmt: skip


class FloatInfo(NamedTuple):
    bits: int
    eps: float
    max: float
    min: float
    smallest_normal: float
    dtype: DType


def _dtype_of(x: Any) -> DType:
    return x.dtype if isinstance(x, GpuBuffer) else np.dtype(x)


def finfo(type: Any, /) -> FloatInfo:
    # The standard asks for Python's floats, which take a buffer's width.
    info = np.finfo(_dtype_of(type))
    limits = info.eps, info.max, info.min, info.smallest_normal
    return FloatInfo._make((info.bits, *map(float, limits), info.dtype))


def iinfo(type: Any, /) -> np.iinfo[Any]:
    return np.iinfo(_dtype_of(type))


def can_cast(from_: Any, to: Any, /) -> builtins.bool:
    return np.can_cast(_dtype_of(from_), to)


def isdtype(dtype: Any, kind: Any) -> builtins.bool:
    return np.isdtype(dtype, kind)


def result_type(*arrays_and_dtypes: Any) -> DType:
    return result_dtype(*arrays_and_dtypes)
