"""Sobol's sequences, with direction numbers of our own: cuRAND's tables are too large to ship."""

from __future__ import annotations

import functools
import random

import numpy as np

from .streams import Words

_BITS = 64
# Enough for cuRAND's 20,000 dimensions.
_HIGHEST_DEGREE = 18


@functools.cache
def _irreducible(degree: int) -> list[int]:
    """The polynomials of this degree over GF(2) that have no factor, by a sieve."""
    reducible = np.zeros(2 << degree, bool)
    for lower in range(1, degree // 2 + 1):
        others = np.arange(1 << degree - lower, 2 << degree - lower)
        for factor in _irreducible(lower):
            shifted = [others << bit for bit in range(lower + 1) if factor >> bit & 1]
            reducible[np.bitwise_xor.reduce(shifted)] = True
    return [int(n) for n in np.flatnonzero(~reducible) if n >> degree]


def _polynomial(dimension: int) -> int:
    for degree in range(1, _HIGHEST_DEGREE):
        if dimension < len(_irreducible(degree)):
            return _irreducible(degree)[dimension]
        dimension -= len(_irreducible(degree))
    return _irreducible(_HIGHEST_DEGREE)[dimension]


@functools.cache
def _directions(dimension: int, scrambled: bool) -> Words:
    """One dimension's direction numbers, and last its first point."""
    chance, polynomial = random.Random(dimension), _polynomial(dimension)
    degree = polynomial.bit_length() - 1
    numbers = [(2 * chance.getrandbits(k) + 1) << _BITS - 1 - k for k in range(degree)]
    while len(numbers) < _BITS:
        number = numbers[-degree] >> degree
        for back in range(1, degree + 1):
            number ^= numbers[-back] * (polynomial >> degree - back & 1)
        numbers.append(number)
    return np.array([*numbers, chance.getrandbits(_BITS) * scrambled], np.uint64)


def points(width: int, scrambled: bool, dimensions: int, start: int, count: int) -> Words:
    """`count` points, as all of one dimension and then all of the next. They wrap at the end."""
    bits = 8 * width
    table = np.stack([_directions(dimension, scrambled) for dimension in range(dimensions)])
    index = (start + np.arange(count, dtype=np.uint64)) & ((1 << bits) - 1)
    gray, values = index ^ index >> 1, np.repeat(table[:, -1:], count, axis=1)
    for bit in range(int(gray.max(initial=0)).bit_length()):
        values ^= table[:, bit, None] * (gray >> bit & 1)
    return np.asarray(values >> _BITS - bits, f"u{width}").ravel()
