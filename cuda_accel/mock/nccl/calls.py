"""What each of NCCL's calls sends and computes."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..cublaslt.fp8 import E4M3, E5M2
from ..toolkit import ELEMENTS, Access, Array, Element, Values, vector


def _plain(name: str) -> Element:
    return Element(name, np.dtype(name), np.dtype(name))


#: In the order of `ncclDataType_t`, and of `ncclRedOp_t`.
TYPES = (
    *map(_plain, ("int8", "uint8", "int32", "uint32", "int64", "uint64")),
    *(ELEMENTS[f"CUDA_R_{name}"] for name in ("16F", "32F", "64F", "16BF")),
    E4M3,
    E5M2,
)
OPS = ("sum", "prod", "max", "min", "avg")
PREMULTIPLIED = "pre-multiplied sum"

_FOLDS = {"prod": np.multiply, "max": np.fmax, "min": np.fmin}


class Header(NamedTuple):
    """What the ranks must agree on."""

    kind: str
    count: int  # type: ignore[assignment]
    dtype: str
    op: str | None = None
    root: int | None = None

    def __str__(self) -> str:
        shown = (
            f"{k}={v}" for k, v in zip(self._fields[1:], self[1:], strict=True) if v is not None
        )
        return f"{self.kind}({', '.join(shown)})"


@dataclass
class Call:
    header: Header
    element: Element
    rank: int
    size: int
    source: int = 0
    target: int = 0
    #: The other end of a send or receive.
    peer: int | None = None
    #: A pre-multiplied sum's factor as stored, or where on the device that is.
    factor: Values | int | None = None

    def contribution(self, access: Access) -> Values:
        """What this rank puts in, as stored."""
        header = self.header
        silent = header.kind == "recv" or (header.kind == "broadcast" and header.root != self.rank)
        parts = self.size if header.kind in ("reduce_scatter", "all_to_all") else 1
        values = access.load(self._run("sendbuff", self.source, 0 if silent else parts))
        factor = self.factor
        if isinstance(factor, int):
            # NCCL loads the widest word, up to 8 bytes, that the address is aligned for.
            stored = self.element.stored
            count = max(math.gcd(factor, 8) // stored.itemsize, 1)
            factor = access.load(vector("scalar", factor, _plain(stored.name), count))[0, ...]
        if header.op == "avg" and not self._whole():
            # NCCL divides each term, not the sum.
            factor = self.element.encode(1 / self.size)
        return values if factor is None else self._combine(np.multiply, values, factor)

    def part_for(self, peer: int, contribution: Values) -> Values:
        header = self.header
        if header.kind in ("reduce_scatter", "all_to_all"):
            return contribution[peer * header.count : (peer + 1) * header.count]
        return contribution[:0] if header.kind == "reduce" and header.root != peer else contribution

    def finish(self, access: Access, received: Sequence[bytes]) -> None:
        """`received` has each partner's part, in the order of their ranks."""
        result = self.result()
        if result.shape == (0,):
            return
        parts = [np.frombuffer(each, self.element.stored) for each in received]
        if self.header.op is None:
            access.store(result, np.concatenate(parts))
            return
        fold = functools.partial(self._combine, _FOLDS.get(self.header.op, np.add))
        total = functools.reduce(fold, parts)
        if self.header.op == "avg" and self._whole():
            size = total.dtype.type(self.size)
            total = (total - np.fmod(total, size)) // size
        access.store(result, total)

    def result(self) -> Array:
        header = self.header
        silent = header.kind == "send" or (header.kind == "reduce" and header.root != self.rank)
        parts = self.size if header.kind in ("all_gather", "all_to_all") else 1
        return self._run("recvbuff", self.target, 0 if silent else parts)

    def overlaps_wrongly(self) -> bool:
        """Each collective has at most one way to work in place."""
        header, result = self.header, self.result()
        nbytes = header.count * self.element.stored.itemsize
        if self.peer is not None or (header.kind == "broadcast" and header.root != self.rank):
            return False
        sent = nbytes * (self.size if header.kind in ("reduce_scatter", "all_to_all") else 1)
        written = result.shape[0] * self.element.stored.itemsize
        offsets = {"reduce_scatter": nbytes, "all_gather": -nbytes}
        in_place = self.target == self.source + offsets.get(header.kind, 0) * self.rank
        meet = max(self.source, self.target) < min(self.source + sent, self.target + written)
        return meet and (not in_place or header.kind == "all_to_all")

    def _run(self, name: str, address: int, parts: int) -> Array:
        return vector(name, address, _plain(self.element.stored.name), parts * self.header.count)

    def _whole(self) -> bool:
        return self.element.computed.kind in "iu"

    def _combine(self, function: np.ufunc, a: Values, b: Values) -> Values:
        """Every step rounds to the stored type, as on a ring."""
        return self.element.encode(function(self.element.decode(a), self.element.decode(b)))
