"""Dtypes by name, and how NVIDIA's libraries spell them."""

from __future__ import annotations

import functools
import struct
from typing import Any, NamedTuple

import numpy as np

from ...core.dtypes import DType, as_dtype

# Dtypes go by name, since NumPy knows some only once ml_dtypes is imported.
HALF = ("float16", "bfloat16")
REAL = ("float32", "float64")
COMPLEX = ("complex64", "complex128")

#: Each dtype's `cudaDataType`.
CUDA_TYPES = {
    "float32": 0, "float64": 1, "float16": 2, "int8": 3, "complex64": 4, "complex128": 5,
    "uint8": 8, "int32": 10, "uint32": 12, "bfloat16": 14, "int16": 20, "uint16": 22, "int64": 24,
    "uint64": 26, "float8_e4m3fn": 28, "float8_e5m2": 29,
}  # fmt: skip

#: The dtypes that every routine of BLAS takes, and those that GEMM and the Ex routines take.
CLASSIC = REAL + COMPLEX
EXTENDED = HALF + CLASSIC

# cublasComputeType_t. With NVIDIA_TF32_OVERRIDE=1, only the pedantic one keeps float32 from TF32.
_COMPUTE_32F, _COMPUTE_32F_PEDANTIC, _COMPUTE_64F, _COMPUTE_32F_FAST_TF32 = 68, 69, 70, 77


@functools.lru_cache(maxsize=256)
def name_of(dtype: DType) -> str:
    """`dtype.name`, which NumPy takes microseconds to work out."""
    return dtype.name


@functools.lru_cache(maxsize=256)
def type_code(dtype: DType) -> int:
    return CUDA_TYPES[dtype.name]


def promoted(*dtypes: DType) -> DType:
    """The float type that holds them all. NumPy has no rule for float16 with bfloat16."""
    if len(set(dtypes)) == 1:
        return dtypes[0]
    return as_dtype(np.result_type(*(np.float32 if name_of(d) in HALF else d for d in dtypes)))


def widened(x: Any) -> Any:
    """A traced value, in the type to compute with."""
    return x.astype(np.float32) if name_of(x.dtype) in HALF else x


class Precision(NamedTuple):
    #: What the names of its routines start with, where it has any.
    letter: str
    #: The dtype of alpha and beta, and of the arithmetic.
    scalar: DType
    #: The same without an imaginary part.
    real: DType
    #: GEMM's compute type, without and with TF32.
    compute: int
    compute_tf32: int
    #: The `cudaDataType` of the data, of `scalar` and of `real`.
    code: int
    scalar_code: int
    real_code: int


_F32, _F64, _C64, _C128 = map(as_dtype, CLASSIC)
_TABLE = {
    "float16": ("", _F32, _F32, _COMPUTE_32F, _COMPUTE_32F),
    "bfloat16": ("", _F32, _F32, _COMPUTE_32F, _COMPUTE_32F),
    "float32": ("S", _F32, _F32, _COMPUTE_32F_PEDANTIC, _COMPUTE_32F_FAST_TF32),
    "float64": ("D", _F64, _F64, _COMPUTE_64F, _COMPUTE_64F),
    "complex64": ("C", _C64, _F32, _COMPUTE_32F_PEDANTIC, _COMPUTE_32F_FAST_TF32),
    "complex128": ("Z", _C128, _F64, _COMPUTE_64F, _COMPUTE_64F),
}
_PRECISIONS = {
    name: Precision(*row, CUDA_TYPES[name], *map(type_code, row[1:3]))
    for name, row in _TABLE.items()
}
#: For the `cudaDataType` of the data, that of the arithmetic.
SCALAR_CODES = {each.code: each.scalar_code for each in _PRECISIONS.values()}
_FORMATS = {_F32: "=f", _F64: "=d", _C64: "=ff", _C128: "=dd"}
_CONSTANTS = {(size, x): np.array([x, 0], f"f{size}") for size in (4, 8) for x in (-1, 0, 1)}
#: The host addresses of -1, 0 and 1, by the size of a real number. Each is a complex one too.
CONSTANTS: dict[tuple[int, int], int] = {key: x.ctypes.data for key, x in _CONSTANTS.items()}


@functools.lru_cache(maxsize=256)
def precision_of(dtype: DType) -> Precision:
    return _PRECISIONS[dtype.name]


def scalar_bytes(value: complex, dtype: DType) -> bytes:
    """A number as C stores it. Raises `OverflowError` if it is too large."""
    if dtype.kind == "c":
        return struct.pack(_FORMATS[dtype], float(value.real), value.imag)
    return struct.pack(_FORMATS[dtype], float(value.real))
