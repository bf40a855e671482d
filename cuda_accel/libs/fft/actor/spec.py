"""A cuFFT plan as plain data, from which the actor can build it at any time."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ....core.dtypes import DType
from ....core.layout import Shape

FORWARD, INVERSE = -1, 1
MOST_AXES = 3

_SMALL_FACTORS = math.factorial(127)


def has_large_factor(length: int) -> bool:
    """Whether cuFFT needs Bluestein's algorithm: it has kernels for the primes up to 127."""
    return pow(_SMALL_FACTORS, length.bit_length(), length) != 0


class Kind(NamedTuple):
    """One of cuFFT's six transforms."""

    name: str
    source: DType
    target: DType

    @property
    def from_real(self) -> bool:
        return self.source.kind == "f"

    @property
    def to_real(self) -> bool:
        return self.target.kind == "f"

    @property
    def real(self) -> bool:
        return self.source != self.target

    @property
    def alignment(self) -> int:
        """cuFFT needs even real data to start where a complex number could."""
        return max(self.source.itemsize, self.target.itemsize)

    def shapes(self, lengths: Shape) -> tuple[Shape, Shape]:
        """The shapes of one transform's input and output."""
        half = (*lengths[:-1], lengths[-1] // 2 + 1)
        return half if self.to_real else lengths, half if self.from_real else lengths


KINDS = {
    name: Kind(name, np.dtype(source), np.dtype(target))
    for name, source, target in (
        ("R2C", "float32", "complex64"),
        ("C2R", "complex64", "float32"),
        ("C2C", "complex64", "complex64"),
        ("D2Z", "float64", "complex128"),
        ("Z2D", "complex128", "float64"),
        ("Z2Z", "complex128", "complex128"),
    )
}


class Side(NamedTuple):
    """Where the input or the output lies: cuFFT's advanced layout, in elements."""

    embed: Shape
    stride: int
    dist: int

    @classmethod
    def packed(cls, shape: Shape) -> Side:
        return cls(shape, 1, math.prod(shape))

    def strides(self) -> Shape:
        """The step from one transform to the next, and then along each axis."""
        inner = (math.prod(self.embed[axis + 1 :]) for axis in range(len(self.embed)))
        return (self.dist, *(self.stride * count for count in inner))


class Spec(NamedTuple):
    #: A key of `KINDS`.
    kind: str
    lengths: Shape
    batch: int
    source: Side
    target: Side
    #: The callbacks, as LTO-IR.
    load: bytes = b""
    store: bytes = b""
    #: Graphs run beside other calls, so their callbacks find their data pointers elsewhere.
    for_graphs: bool = False

    @property
    def basic(self) -> bool:
        """Whether both sides are packed, as cuFFT assumes when it is given no layout."""
        return (self.source, self.target) == tuple(
            map(Side.packed, KINDS[self.kind].shapes(self.lengths))
        )
