"""Element types: NumPy's, with bfloat16 and fp8 from `ml_dtypes`."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .errors import LibraryNotFound

DType = np.dtype[Any]

_EXTRA = ("bfloat16", "float8_e4m3fn", "float8_e5m2")


def as_dtype(spec: DTypeLike) -> DType:
    """The dtype that holds `spec` on a device. Equal dtypes give the same object."""
    if isinstance(spec, str) and spec in _EXTRA:
        try:
            import ml_dtypes
        except ImportError:
            raise LibraryNotFound(f"{spec} needs a package: pip install ml_dtypes") from None
        spec = getattr(ml_dtypes, spec)
    if spec is None:
        raise TypeError("a dtype is needed, not None")
    return _native(np.dtype(spec))


@functools.lru_cache(maxsize=1024)
def _native(dtype: DType) -> DType:
    if dtype.hasobject:
        raise TypeError(f"dtype {dtype} holds Python objects, which a device cannot use")
    if dtype.subdtype is not None or dtype.itemsize == 0:
        raise TypeError(f"dtype {dtype} is not a single element of a fixed size")
    swapped = dtype.newbyteorder("=")
    return dtype if swapped == dtype else _native(swapped)
