"""How cuBLAS spells each dtype, and a product."""

from __future__ import annotations

import struct
from typing import NamedTuple

from ...core.dtypes import DType, as_dtype
from .._shared import COMPLEX, CUDA_TYPES, HALF, REAL, name_of

#: The dtypes that every routine takes, and those that GEMM and the Ex routines take.
CLASSIC = REAL + COMPLEX
EXTENDED = HALF + CLASSIC

# cublasComputeType_t. With NVIDIA_TF32_OVERRIDE=1, only the pedantic one keeps float32 from TF32.
_COMPUTE_32F, _COMPUTE_32F_PEDANTIC, _COMPUTE_64F, _COMPUTE_32F_FAST_TF32 = 68, 69, 70, 77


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
    #: The `cudaDataType` of the data, and that of `scalar`.
    code: int
    scalar_code: int


class Product(NamedTuple):
    """C = op(A) op(B) in column-major terms: all of it but the addresses."""

    trans_a: int
    trans_b: int
    m: int
    n: int
    k: int
    lda: int
    ldb: int
    ldc: int
    type_code: int
    compute: int
    #: Whether alpha and beta are of double precision.
    double: bool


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
    name: Precision(*row, CUDA_TYPES[name], CUDA_TYPES[row[1].name]) for name, row in _TABLE.items()
}
#: For the `cudaDataType` of the data, that of the arithmetic.
SCALAR_CODES = {each.code: each.scalar_code for each in _PRECISIONS.values()}
_FORMATS = {_F32: "=f", _F64: "=d", _C64: "=ff", _C128: "=dd"}


def precision_of(dtype: DType) -> Precision:
    return _PRECISIONS[name_of(dtype)]


def scalar_bytes(value: complex, dtype: DType) -> bytes:
    """A number as C stores it. Raises `OverflowError` if it is too large."""
    if dtype.kind == "c":
        return struct.pack(_FORMATS[dtype], float(value.real), value.imag)
    return struct.pack(_FORMATS[dtype], float(value.real))
