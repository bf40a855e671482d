"""What a mock plan knows."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..lib import Ptr, Status
from ..memory import Region
from ..toolkit import ELEMENTS, Array, Handle

if TYPE_CHECKING:
    from .callbacks import Callback

Shape = tuple[int, ...]
#: An advanced layout: the embedding, the stride and the distance.
Embedding = tuple[Shape, int, int]

_F32, _F64, _C64, _C128 = (ELEMENTS[f"CUDA_{name}F"] for name in ("R_32", "R_64", "C_32", "C_64"))
#: Each kind's input and output.
TYPES = {
    "R2C": (_F32, _C64),
    "C2R": (_C64, _F32),
    "C2C": (_C64, _C64),
    "D2Z": (_F64, _C128),
    "Z2D": (_C128, _F64),
    "Z2Z": (_C128, _C128),
}


class Geometry:
    """The sizes and layout of a plan that has been made."""

    def __init__(self, kind: str, lengths: Shape, batch: int) -> None:
        self.kind = kind
        self.lengths = lengths
        self.batch = batch
        self.elements = source, target = TYPES[kind]
        self.real = source != target
        self.to_real = target.stored.kind == "f"
        self.complex = source if self.to_real else target
        half = (*lengths[:-1], lengths[-1] // 2 + 1)
        self.shapes = [half if self.real and e == self.complex else lengths for e in self.elements]
        # Powers of two get by without, so that both of a caller's paths are taken.
        count = math.prod(lengths)
        self.work_size = batch * count * self.complex.stored.itemsize if count & (count - 1) else 0
        self._embeddings: tuple[Embedding, ...] | None = None

    def embed(self, *embeddings: Embedding) -> None:
        for shape, (embed, stride, dist) in zip(self.shapes, embeddings, strict=True):
            if stride < 1 or dist < 0 or any(map(int.__lt__, embed[1:], shape[1:])):
                raise Status("CUFFT_INVALID_VALUE", f"{embed} with stride {stride} is no layout")
        self._embeddings = embeddings

    def arrays(self, source: int, target: int) -> tuple[Array, Array]:
        """The input and the output, each with the batch as its first axis."""
        return (
            self._array("the input", source, 0, source == target),
            self._array("the output", target, 1, source == target),
        )

    def _array(self, name: str, address: int, side: int, in_place: bool) -> Array:
        shape, element = self.shapes[side], self.elements[side]
        if self._embeddings:
            embed, stride, dist = self._embeddings[side]
        else:
            padded = in_place and element != self.complex
            embed = (*shape[:-1], 2 * (shape[-1] // 2 + 1)) if padded else shape
            stride, dist = 1, math.prod(embed)
        strides = (stride * math.prod(embed[axis + 1 :]) for axis in range(len(shape)))
        return Array(name, address, element, (self.batch, *shape), (dist, *strides))


@dataclass(eq=False)
class Plan(Handle):
    automatic: bool = True
    geometry: Geometry | None = None
    area: int = 0
    own_area: Region | None = None
    #: For the load and the store callback: its kind, name, image, image's size and caller's data.
    requests: dict[str, tuple[str, Ptr, Ptr, int, Ptr]] = field(default_factory=dict)
    load: Callback | None = None
    store: Callback | None = None
    destroyed: bool = False
