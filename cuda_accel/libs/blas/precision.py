"""How cuBLAS spells each dtype."""

from __future__ import annotations

import struct
from typing import NamedTuple

from ...core.dtypes import DType, as_dtype
from ..common import COMPLEX, CUDA_TYPES, HALF, REAL, name_of

#: The dtypes that every routine takes, and those that GEMM and the Ex routines take.
CLASSIC = REAL + COMPLEX
EXTENDED = HALF + CLASSIC

# cublasComputeType_t
_COMPUTE_32F, _COMPUTE_64F, _COMPUTE_32F_FAST_TF32 = 68, 70, 77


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


_F32, _F64, _C64, _C128 = map(as_dtype, CLASSIC)
_PRECISIONS = {
    "float16": Precision("", _F32, _F32, _COMPUTE_32F, _COMPUTE_32F),
    "bfloat16": Precision("", _F32, _F32, _COMPUTE_32F, _COMPUTE_32F),
    "float32": Precision("S", _F32, _F32, _COMPUTE_32F, _COMPUTE_32F_FAST_TF32),
    "float64": Precision("D", _F64, _F64, _COMPUTE_64F, _COMPUTE_64F),
    "complex64": Precision("C", _C64, _F32, _COMPUTE_32F, _COMPUTE_32F_FAST_TF32),
    "complex128": Precision("Z", _C128, _F64, _COMPUTE_64F, _COMPUTE_64F),
}
_FORMATS = {_F32: "f", _F64: "d", _C64: "ff", _C128: "dd"}


def precision_of(dtype: DType) -> Precision:
    return _PRECISIONS[name_of(dtype)]


def type_code(dtype: DType) -> int:
    return CUDA_TYPES[name_of(dtype)]


def scalar_bytes(value: complex, dtype: DType) -> bytes:
    """A number as C stores it. Raises `OverflowError` if it is too large."""
    form = _FORMATS[dtype]
    return struct.pack(f"={form}", *(float(value.real), float(value.imag))[: len(form)])
