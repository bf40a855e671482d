"""Element types: NumPy's, with bfloat16 and fp8 from `ml_dtypes`."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .errors import LibraryNotFound

DType = np.dtype[Any]

_EXTRA = ("bfloat16", "float8_e4m3fn", "float8_e5m2")
HASHABLE: Any = (type, np.dtype, str)


def as_dtype(spec: DTypeLike) -> DType:
    """The dtype that holds the values of `spec` on a device. Equal dtypes give the same object."""
    if isinstance(spec, str) and spec in _EXTRA:
        try:
            import ml_dtypes
        except ImportError:
            raise LibraryNotFound(f"{spec} needs a package: pip install ml_dtypes") from None
        spec = getattr(ml_dtypes, spec)
    if spec is None:
        raise TypeError("a dtype is needed, not None")
    return _native(np.dtype(spec))


def exact_dtype(spec: DTypeLike) -> DType:
    """As `as_dtype`, where the user asks for those very bytes, and not only for their values."""
    return _exact(spec) if isinstance(spec, HASHABLE) else _exact.__wrapped__(spec)


@functools.lru_cache(maxsize=1024, typed=True)
def _exact(spec: Any) -> DType:
    dtype = as_dtype(spec)
    if dtype != spec:
        raise TypeError(
            f"dtype {np.dtype(spec)} is not in this machine's byte order, the only one on a "
            f"device: use {dtype}, and for the other order call astype or view on .numpy()"
        )
    return dtype


@functools.lru_cache(maxsize=1024)
def _native(dtype: DType) -> DType:
    if dtype.hasobject:
        raise TypeError(f"dtype {dtype} holds Python objects, which a device cannot use")
    if dtype.subdtype is not None or dtype.itemsize == 0:
        raise TypeError(f"dtype {dtype} is not a single element of a fixed size")
    swapped = dtype.newbyteorder("=")
    return dtype if swapped == dtype else _native(swapped)
