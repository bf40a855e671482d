"""The 8-bit floats, as elements of the mock's arrays."""

from __future__ import annotations

import functools

import numpy as np
from numpy.typing import ArrayLike

from ..toolkit import Element, Values

_SIGN, _NAN = 0x80, 0x7F


@functools.cache
def _values(name: str) -> Values:
    """What each of the 256 codes stands for."""
    codes = np.arange(256, dtype=np.uint16)
    if name == "float8_e5m2":
        return (codes << 8).view(np.float16).astype(np.float32)
    # Read as a half, E4M3's exponent is 8 too small.
    halves = ((codes & _SIGN) << 8 | (codes & _NAN) << 7).view(np.float16)
    return np.where(codes & _NAN == _NAN, np.float32("nan"), halves.astype(np.float32) * 256)


class Fp8(Element):
    def decode(self, stored: Values) -> Values:
        return np.asarray(_values(self.name)[stored])

    def encode(self, values: ArrayLike) -> Values:
        """Rounds to the nearest and ties to even, and saturates as cuBLASLt does."""
        numbers, positive = np.asarray(values, np.float32), _values(self.name)[:_SIGN]
        finite = positive[np.isfinite(positive)]
        midpoints = (finite[:-1] + finite[1:]) / 2
        lower = np.searchsorted(midpoints, np.abs(numbers), "left")
        upper = np.searchsorted(midpoints, np.abs(numbers), "right")
        codes = np.where(np.isnan(numbers), _NAN, np.where(lower % 2, upper, lower))
        return np.asarray(codes | np.signbit(numbers) * _SIGN).astype(np.uint8)


E4M3, E5M2 = (
    Fp8(name, np.dtype(np.uint8), np.dtype(np.float32)) for name in ("float8_e4m3fn", "float8_e5m2")
)
