"""Correctly rounded arithmetic, built from float64 operations that round to nearest.

A result bound for a narrower format is rounded to odd, so that rounding it again does no harm.
A float64 result is the nearest one, moved by a step if the sign of its error calls for it.
"""

import math
from fractions import Fraction

import numpy as np

from .table import Array

_SPLITTER = 2.0**27 + 1
# Between these magnitudes the error terms of a product neither overflow nor underflow.
_SAFE_LOW, _SAFE_HIGH = 2.0**-900, 2.0**990


def _two_sum(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded sum, and what it lacks."""
    total = a + b
    b_part = total - a
    return total, (a - (total - b_part)) + (b - b_part)


def _split(a: Array) -> tuple[Array, Array]:
    scaled = a * _SPLITTER
    high = scaled - (scaled - a)
    return high, a - high


def _two_product(a: Array, b: Array) -> tuple[Array, Array]:
    """The rounded product, and what it lacks (Dekker)."""
    product = a * b
    (a1, a0), (b1, b0) = _split(a), _split(b)
    return product, ((a1 * b1 - product) + a1 * b0 + a0 * b1) + a0 * b0


def _to_odd(nearest: Array, error: Array) -> Array:
    inexact = np.abs(error) > 0
    too_large = inexact & (np.signbit(error) != np.signbit(nearest))
    odd: Array = (nearest.view(np.uint64) - too_large) | inexact
    return odd.view(np.float64)


def _directed(nearest: Array, error: Array, mode: str) -> Array:
    if mode == "rn":
        return nearest
    if mode == "rz":
        return np.where(np.sign(error) * np.sign(nearest) < 0, np.nextafter(nearest, 0), nearest)
    direction = np.inf if mode == "rp" else -np.inf
    return np.where(error * direction > 0, np.nextafter(nearest, direction), nearest)


def sum_to_odd(a: Array, b: Array, mode: str = "rn") -> Array:
    """a + b rounded to odd. The mode decides only the sign of an exact zero."""
    if mode == "rm":
        return -sum_to_odd(-a, -b)
    return _to_odd(*_two_sum(a, b))


def _integer_parts(x: Array) -> tuple[Array, Array]:
    return (x >> 32).astype(np.float64) * 2.0**32, (x & 0xFFFFFFFF).astype(np.float64)


def integer_to_odd(x: Array) -> Array:
    return sum_to_odd(*_integer_parts(x)) if x.itemsize == 8 else x.astype(np.float64)


def integer_to_f64(x: Array, mode: str) -> Array:
    if x.itemsize < 8 or mode == "rn":
        return x.astype(np.float64)
    return _directed(*_two_sum(*_integer_parts(x)), mode)


def fma_f32(a: Array, b: Array, c: Array) -> Array:
    """a * b + c for float32, rounded once, to nearest."""
    product = np.multiply(a, b, dtype=np.float64)
    addend = c.astype(np.float64)
    total = product + addend
    # Rounding twice errs only if the first rounding was inexact and landed on a float32 tie.
    suspect = total.view(np.uint64).astype(np.uint32) << 4 == 0
    if np.count_nonzero(suspect):
        suspect &= (total - product != addend) | (total - addend != product)
        if np.count_nonzero(suspect):
            product, addend = np.broadcast_arrays(product, addend)
            total[suspect] = sum_to_odd(product[suspect], addend[suspect])
    result: Array = total.astype(np.float32)
    return result


def fma_f64(a: Array, b: Array, c: Array, mode: str) -> Array:
    """a * b + c rounded once, by Boldo and Melquiond's method."""
    if mode == "rm":
        return -fma_f64(-a, b, -c, "rp")
    product, product_error = _two_product(a, b)
    head, tail = _two_sum(c, product)
    rest = sum_to_odd(tail, product_error)
    result = head + rest if mode == "rn" else _directed(*_two_sum(head, rest), mode)
    unsafe = ~((np.abs(product) > _SAFE_LOW) & (np.abs(head) < _SAFE_HIGH) & np.isfinite(rest))
    if np.count_nonzero(unsafe):
        a, b, c = (x[unsafe] for x in np.broadcast_arrays(a, b, c))
        result[unsafe] = _fma_extreme(a, b, c, mode)
    return result


def _fma_extreme(a: Array, b: Array, c: Array, mode: str) -> Array:
    finite_product = np.isfinite(a) & np.isfinite(b)
    result = np.where(finite_product & np.isinf(c), c, a * b + c)
    hard = finite_product & np.isfinite(c) & (a != 0) & (b != 0)
    if hard.any():
        lanes = zip(a[hard].tolist(), b[hard].tolist(), c[hard].tolist(), strict=True)
        rounded = [_nearest(Fraction(x) * Fraction(y) + Fraction(z)) for x, y, z in lanes]
        nearest, error = np.array(rounded).T
        result[hard] = _directed(nearest, error, mode)
    return result


def _nearest(value: Fraction) -> tuple[float, int]:
    """The nearest float, and the sign of what it lacks."""
    try:
        nearest = float(value)
    except OverflowError:
        nearest = math.inf if value > 0 else -math.inf
    return nearest, (value > nearest) - (value < nearest)


def add_f64(a: Array, b: Array, mode: str) -> Array:
    return a + b if mode == "rn" else fma_f64(a, np.ones(1), b, mode)


def multiply_f64(a: Array, b: Array, mode: str) -> Array:
    if mode == "rn":
        return a * b
    return fma_f64(a, b, np.array([0.0 if mode == "rm" else -0.0]), mode)


def divide_f64(a: Array, b: Array, mode: str) -> Array:
    quotient: Array = a / b
    if mode == "rn":
        return quotient
    (a_fraction, a_exponent), (b_fraction, b_exponent) = np.frexp(a), np.frexp(b)
    head, tail = _two_product(np.ldexp(quotient, b_exponent - a_exponent), b_fraction)
    error = ((a_fraction - head) - tail) * b_fraction
    overflow = np.isinf(quotient) & np.isfinite(a) & (b != 0)
    return _directed(quotient, np.where(overflow, -quotient, error), mode)


def sqrt_f64(a: Array, mode: str) -> Array:
    root: Array = np.sqrt(a)
    if mode == "rn":
        return root
    fraction, exponent = np.frexp(root)
    head, tail = _two_product(fraction, fraction)
    return _directed(root, (np.ldexp(a, -2 * exponent) - head) - tail, mode)
