"""The texture unit's arithmetic, as measured on an H100. Little of it is documented.

A blend of floats is rounded to the texels' type, with ties away from zero. Subnormal float32 values
count as zero.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..alu.formats import flush
from ..syntax import Array
from .coordinates import ONE, Footprint

#: The bits that a float keeps beyond its own when it is aligned with the largest of four texels,
#: and when the sums for two slices are aligned.
_GUARD_BITS, _SUM_GUARD_BITS = 4, 15
_NANS = {2: 0x7FFFE000, 4: 0x7FFFFFFF}


def _weights(fractions: list[Array]) -> Array:
    """Each texel's share of 256. It is divided along z, then x, then y, and rounded each time."""
    x, y, z = [*fractions, *np.zeros((2, 1), np.int64)][:3]
    columns = list[Any]()
    for whole in (ONE - z, z)[: 1 + (len(fractions) == 3)]:
        right = (whole * x + ONE // 2) // ONE
        left = whole - right
        far_left, far_right = (left * y + ONE // 2 - 1) // ONE, (right * y + ONE // 2) // ONE
        columns += left - far_left, right - far_right, far_left, far_right
    return np.stack(columns[: 1 << len(fractions)], axis=1)


def widened(texels: Array, as_integers: bool) -> Array:
    """The 32 bits that a fetch gives for each channel."""
    if texels.dtype == np.float16:
        bits = texels.view(np.uint16).astype(np.uint32)
        nans = (bits & 0x8000) << 16 | 0x7F800000 | (bits & 0x3FF) << 13
        return np.where(np.isnan(texels), nans, texels.astype(np.float32).view(np.uint32))
    if texels.dtype == np.float32:
        return texels.view(np.uint32)
    return (
        texels.astype(np.uint32) if as_integers else _fraction(texels, np.iinfo(texels.dtype).max)
    )


def _fraction(integers: Array, most: int) -> Array:
    fractions: Array = np.maximum(integers / most, -1).astype(np.float32)
    return fractions.view(np.uint32)


def border_texel(colour: tuple[int, ...], dtype: np.dtype[Any], as_integers: bool) -> Array:
    """The border's colour, as the texel that stands for it."""
    bits = np.array(colour, np.uint32)
    if as_integers or dtype.itemsize == 4:
        return bits.astype(f"u{dtype.itemsize}").view(dtype)
    given = bits.view(np.float32)
    if dtype.kind == "f":
        nearest = given.astype(dtype)
        return np.where(abs(nearest) > abs(given), np.nextafter(nearest, dtype.type(0)), nearest)
    signed = dtype.kind == "i"
    width, value = 8 * dtype.itemsize - signed, np.nan_to_num(given).clip(-signed, 1)
    fixed = np.ldexp(abs(value), width + 4).astype(np.int64)
    texel: Array = np.sign(value) * (fixed - (fixed >> width) + 7 >> 4)
    return texel.astype(dtype)


def blended(texels: Array, footprint: Footprint) -> Array:
    """The bits of a float32 for each lane and channel, from `texels[lane, corner, channel]`."""
    return _blended(texels, _weights(footprint.fractions), footprint.counted())


def gathered(texels: Array, as_integers: bool) -> Array:
    """As `widened`, for a gather. Each texel goes through the filter by itself."""
    if as_integers:
        return widened(texels, as_integers)
    weights = np.full((len(texels), 1), ONE)
    return _blended(texels[:, None], weights, weights > 0)


def _blended(texels: Array, weights: Array, counted: Array) -> Array:
    weights = weights[:, :, None]
    if texels.dtype.kind == "f":
        return _floats(texels, weights, counted[:, :, None])
    total = (texels * weights).sum(axis=1)
    # The result has 16 bits, whatever the texels have.
    if texels.dtype == np.int8:
        return _fraction(total + ((total >> 4) + (total >> 12) + 4 >> 3), 32767)
    total *= 257 if texels.dtype == np.uint8 else 1
    return _fraction((total + ONE // 2) // ONE, 32767 if texels.dtype.kind == "i" else 65535)


def _floats(texels: Array, weights: Array, counted: Array) -> Array:
    info, (lanes, corners, channels) = np.finfo(texels.dtype), texels.shape
    precision, lowest, single = info.nmant + 1, info.minexp + 1, texels.dtype == np.float32

    def exponent(values: Array) -> Array:
        found: Array = np.frexp(np.maximum(abs(values), float(info.tiny)))[1]
        return found

    values = np.where(counted, flush(texels, "f32") if single else texels, -0.0).astype(np.float64)
    finite = np.isfinite(values)
    shape = lanes, -1, min(corners, 4), channels
    slices = np.where(finite & (weights > 0), values, 0).reshape(shape)
    top = exponent(abs(slices).max(axis=2, keepdims=True))
    aligned = _cut(slices, top - precision - _GUARD_BITS, np.trunc)
    sums = (aligned * weights.reshape(*shape[:3], 1)).sum(axis=2) / ONE
    top = top.max(axis=1)
    total = _cut(sums, top + (1 - top) % 4 - precision - _SUM_GUARD_BITS, np.floor).sum(axis=1)
    last = np.maximum(exponent(total), lowest) - precision
    result = np.copysign(_cut(abs(total) + np.ldexp(0.5, last), last, np.floor), total)
    zeros = np.where((np.signbit(values) & (values == 0)).all(axis=1), -0.0, 0.0)
    result = np.where(total == 0, zeros, result)
    rest = np.where(finite, 0, values).sum(axis=1)
    result = np.where(finite.all(axis=1), result, rest).astype(np.float32)
    bits = (flush(result, "f32") if single else result).view(np.uint32)
    return np.where(np.isnan(result), np.uint32(_NANS[texels.itemsize]), bits)


def _cut(values: Array, exponent: Array, rounding: np.ufunc) -> Array:
    """To a multiple of two to that power."""
    cut: Array = np.ldexp(rounding(np.ldexp(values, -exponent)), exponent)
    return cut
