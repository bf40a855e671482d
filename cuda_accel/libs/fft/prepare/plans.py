"""Reads the arguments of `dev.fft.plan`, which are cuFFT's own."""

from __future__ import annotations

import math
from typing import Any

from ....core.layout import Shape, as_shape
from ....core.protocols import FftKind
from ..._shared.arguments import choice, integer
from ..actor.spec import FORWARD, INVERSE, KINDS, MOST_AXES, Side, Spec

#: Each portable transform's kind, rank and direction.
_PORTABLE = {
    FftKind.Forward1dR2C: ("R2C", 1, FORWARD),
    FftKind.Inverse1dC2R: ("C2R", 1, INVERSE),
    FftKind.Forward2dC2C: ("C2C", 2, FORWARD),
}


def read_plan(
    shape: Any, kind: Any, batch: Any, source: tuple[Any, ...], target: tuple[Any, ...]
) -> tuple[Spec, int | None]:
    """The plan that a user's arguments describe, and its direction if it has only one."""
    lengths = tuple(integer(n, "each length in shape", 1) for n in as_shape(shape))
    if not 1 <= len(lengths) <= MOST_AXES:
        raise ValueError(f"a plan has 1 to 3 axes, not shape {lengths}: for more, use fftn")
    direction: int | None
    if isinstance(kind, FftKind):
        name, rank, direction = _PORTABLE[kind]
        if len(lengths) != rank:
            raise ValueError(f"{kind} has rank {rank}, but shape is {lengths}")
        chosen = KINDS[name]
    else:
        chosen = choice(kind, "kind", KINDS)
        direction = FORWARD if chosen.from_real else INVERSE if chosen.to_real else None
    count = 1 if batch is None else integer(batch, "batch", 1)
    before, after = chosen.shapes(lengths)
    sides = _read_side("i", before, count, *source), _read_side("o", after, count, *target)
    _check_apart(sides[1], after, count)
    return Spec(chosen.name, lengths, count, *sides), direction


def staged(spec: Spec, loads: bool) -> Spec:
    """The plan that cuFFT runs. Half spectra reach it packed, unless a callback `loads` them."""
    kind = KINDS[spec.kind]
    if kind.to_real and not loads:
        return spec._replace(source=Side.packed(kind.shapes(spec.lengths)[0]))
    return spec


def _read_side(letter: str, shape: Shape, batch: int, embed: Any, stride: Any, dist: Any) -> Side:
    name = "inembed" if letter == "i" else "onembed"
    embed = shape if embed is None else tuple(integer(n, name, 1) for n in as_shape(embed))
    if len(embed) != len(shape) or any(e < n for e, n in zip(embed, shape, strict=True)):
        raise ValueError(f"{name} is {embed}, which does not hold an array of shape {shape}")
    stride = integer(stride, f"{letter}stride", 1)
    side = Side(embed, stride, math.prod(embed) * stride if dist is None else dist)
    side = side._replace(dist=integer(side.dist, f"{letter}dist", 1))
    integer(16 * extent(side, shape, batch), "the size of the plan's data in bytes")
    return side


def extent(side: Side, shape: Shape, batch: int) -> int:
    """How many elements lie from the first to the last."""
    return 1 + sum((n - 1) * step for n, step in zip((batch, *shape), side.strides(), strict=True))


def _check_apart(side: Side, shape: Shape, batch: int) -> None:
    reach = 1
    for step, n in sorted(zip(side.strides(), (batch, *shape), strict=True)):
        if n > 1 and step < reach:
            raise ValueError(
                f"the outputs must nest without overlapping, but {batch} of shape {shape} have "
                f"onembed={side.embed}, ostride={side.stride} and odist={side.dist}"
            )
        reach += (n - 1) * step
