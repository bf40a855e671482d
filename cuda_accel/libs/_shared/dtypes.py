"""Dtypes by name, and how NVIDIA's libraries spell them."""

from __future__ import annotations

import functools
from typing import Any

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
