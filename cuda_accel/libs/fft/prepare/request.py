"""What NumPy means by a transform's arguments."""

from __future__ import annotations

import math
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_index

from ....core.dtypes import DType
from ....core.layout import Layout, Shape, packed
from ....driver.memory.copies import CONVERTIBLE
from ..._shared.arguments import integer
from ..._shared.dtypes import name_of
from ..actor.spec import FORWARD, INVERSE, KINDS, MOST_AXES, Kind

#: None stands for the default.
Lengths = tuple[int | None, ...]

#: The power of the length that a forward transform is divided by.
_NORMS = {None: 0.0, "backward": 0.0, "ortho": 0.5, "forward": 1.0}


class Pass(NamedTuple):
    """Distinct axes that one plan transforms. A real transform's halved axis is the last."""

    kind: Kind
    axes: Shape
    lengths: Shape

    def shapes(self, shape: Shape) -> tuple[Shape, Shape]:
        """What an array of `shape` is cut or padded to, and what it then becomes."""
        before, after = (
            tuple(dict(zip(self.axes, sizes, strict=True)).get(a, n) for a, n in enumerate(shape))
            for sizes in self.kind.shapes(self.lengths)
        )
        return before, after

    def split(self) -> list[Pass]:
        """A forward real transform as one along its halved axis, and a complex one of the rest."""
        rest = KINDS["C2C" if self.kind.name == "R2C" else "Z2Z"]
        return [
            Pass(self.kind, self.axes[-1:], self.lengths[-1:]),
            Pass(rest, self.axes[:-1], self.lengths[:-1]),
        ]


class Request(NamedTuple):
    passes: list[Pass]
    direction: int
    #: What cuFFT's result is multiplied by.
    factor: float
    #: The layout of a fresh result.
    result: Layout


def as_ints(values: Any, name: str, blanks: bool = False) -> Any:
    """A tuple of ints, which may hold None if `blanks` says so. None stays None."""
    if values is None:
        return None
    try:
        return tuple([None if blanks and v is None else operator.index(v) for v in values])
    except TypeError:
        raise TypeError(f"{name} must be a sequence of ints, not {values!r}") from None


def read_request(
    name: str, a: Layout, lengths: Lengths | None, axes: Shape | None, norm: str | None
) -> Request:
    """`name` is that of NumPy's function. One with a single axis has a tuple of one length."""
    if norm not in _NORMS:
        raise ValueError(f"norm must be 'backward', 'ortho' or 'forward', not {norm!r}")
    inverse, real = name.startswith("i"), "r" in name
    complex_kind, kind = _kinds(name, a.dtype, real, inverse)
    rank = len(a.shape)
    if axes is None:
        axes = tuple(range(-(rank if lengths is None else len(lengths)), 0))
    if lengths is not None and len(lengths) != len(axes):
        raise ValueError(f"s has {len(lengths)} lengths, but there are {len(axes)} axes, {axes}")
    if real and not axes:
        raise ValueError(f"{name} needs at least one axis to transform")
    axes = tuple(normalize_axis_index(axis, rank) for axis in axes)
    if lengths is None:
        lengths = tuple(a.shape[axis] for axis in axes)
        if kind.to_real:
            lengths = (*lengths[:-1], 2 * (a.shape[axes[-1]] - 1))
    elif not name.endswith("fft"):
        lengths = tuple(a.shape[x] if n == -1 else n for x, n in zip(axes, lengths, strict=True))

    # NumPy's order matters where an axis repeats.
    kinds = [kind if index == len(axes) - 1 else complex_kind for index in range(len(axes))]
    order = list(zip(kinds, axes, lengths, strict=True))
    shape, singles = a.shape, []
    for each, axis, n in order if kind.to_real else reversed(order):
        if n is None:
            n = 2 * (shape[axis] - 1) if each.to_real else shape[axis]
        singles.append(Pass(each, (axis,), (integer(n, f"the length along axis {axis}", 1),)))
        shape = singles[-1].shapes(shape)[1]
        integer(math.prod(shape) * kind.alignment, "the transform's size in bytes")

    power = 1 - _NORMS[norm] if inverse else _NORMS[norm]
    factor = math.prod(float(single.lengths[0]) for single in singles) ** -power
    fortran = a.f_contiguous and not a.c_contiguous
    result = packed(shape, kind.target, "F" if fortran else "C")
    passes = _merged(reversed(singles))[::-1] if kind.to_real else _merged(singles)
    return Request(passes, INVERSE if inverse else FORWARD, factor, result)


def _kinds(name: str, dtype: DType, real: bool, inverse: bool) -> tuple[Kind, Kind]:
    """The kind of transform along the other axes, and along the last."""
    if name_of(dtype) not in CONVERTIBLE:
        raise TypeError(f"{name} takes numbers of at most double precision, but a is {dtype}")
    if real and not inverse and dtype.kind == "c":
        raise TypeError(f"{name} takes real numbers, but a is {dtype}: use {name[1:]}")
    double = dtype.kind in "biu" or name_of(dtype) in ("float64", "complex128")
    both, forward, backward = ("Z2Z", "D2Z", "Z2D") if double else ("C2C", "R2C", "C2R")
    return KINDS[both], KINDS[(backward if inverse else forward) if real else both]


def _merged(singles: Iterable[Pass]) -> list[Pass]:
    """As few passes as cuFFT allows. Only the first can be a real transform."""
    passes: list[Pass] = []
    for single in singles:
        if passes and _has_room(passes[-1], single.axes[0]):
            kind, axes, lengths = passes.pop()
            single = Pass(kind, single.axes + axes, single.lengths + lengths)
        passes.append(single)
    return passes


def _has_room(merged: Pass, axis: int) -> bool:
    # Plans leave out axes of length 1. A halved one cannot be left out, so it goes alone.
    alone = merged.kind.real and merged.lengths[-1] == 1
    return len(merged.axes) < MOST_AXES and axis not in merged.axes and not alone
