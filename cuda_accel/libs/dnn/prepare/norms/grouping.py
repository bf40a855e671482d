"""Checks the arguments of a norm, and says which elements share statistics and which a weight."""

from __future__ import annotations

import functools
import math
from typing import Literal, NamedTuple

from .....core.buffer import GpuBuffer
from .....core.dtypes import DType, as_dtype
from .....core.layout import Layout, Shape
from ...._shared.arguments import check_dtype
from ...._shared.dtypes import HALF, name_of
from ...actor.graph import compute_type
from ..call import FLOATS, dense, is_channels_last

Kind = Literal["batch", "instance", "group", "layer", "rms"]

# With x as (batch, groups, channels of each, space): the axes that share statistics, and those
# that share a weight.
_AXES: dict[Kind, tuple[Shape, Shape]] = {
    "batch": ((0, 2, 3), (0, 2, 3)),
    "instance": ((2, 3), (0, 2, 3)),
    "group": ((2, 3), (0, 3)),
    "layer": ((1, 2, 3), (0, 1, 3)),
    "rms": ((1, 2, 3), (0, 1, 3)),
}
_PARAMETERS = ("weight", "bias", "running_mean", "running_var")


class Operands(NamedTuple):
    x: GpuBuffer
    weight: GpuBuffer | None = None
    bias: GpuBuffer | None = None
    running_mean: GpuBuffer | None = None
    running_var: GpuBuffer | None = None


class Statistics(NamedTuple):
    """In a `Grouping`'s `statistics` shape and `compute` type."""

    #: None for the RMS norm.
    mean: GpuBuffer | None
    #: 1 / sqrt(variance + eps).
    rstd: GpuBuffer


class Grouping(NamedTuple):
    kind: Kind
    #: That of x, as (batch, groups, channels of each, space).
    shape: Shape
    #: Of a fresh result: the caller's shape, with channels last if x has them so.
    result: Layout
    channels_last: bool
    #: It uses the running statistics, not those of x.
    frozen: bool
    #: Whether it has a weight, and whether it has a bias.
    scaled: bool
    shifted: bool

    @property
    def name(self) -> str:
        return f"{self.kind}_norm"

    @property
    def compute(self) -> DType:
        return as_dtype(compute_type(name_of(self.result.dtype)))

    @property
    def axes(self) -> Shape:
        """Those that statistics are taken over."""
        return _AXES[self.kind][0]

    @property
    def weight_axes(self) -> Shape:
        """Those along which a weight repeats."""
        return _AXES[self.kind][1]

    @property
    def samples(self) -> int:
        """How many elements each statistic is taken over."""
        return math.prod(self.shape[axis] for axis in self.axes)

    @property
    def statistics(self) -> Shape:
        return _without(self.shape, self.axes)

    @property
    def weights(self) -> Shape:
        return _without(self.shape, self.weight_axes)


@functools.lru_cache(maxsize=1024)
def _without(shape: Shape, axes: Shape) -> Shape:
    return tuple(1 if axis in axes else n for axis, n in enumerate(shape))


@functools.lru_cache(maxsize=1024)
def grouping_of(
    kind: Kind, option: Shape | int | bool, x: Layout, *parameters: Layout | None
) -> Grouping:
    """`option` is `normalized_shape`, `num_groups`, or whether x's own statistics are used."""
    name = f"{kind}_norm"
    check_dtype(name, "x", x.dtype, FLOATS)
    if isinstance(option, tuple):
        shape, expected, channels_last = _by_rows(name, x.shape, option), option, False
    else:
        shape = _by_channels(kind, x.shape, option)
        expected, channels_last = x.shape[1:2], is_channels_last(x)
    for parameter, layout in zip(_PARAMETERS, parameters, strict=True):
        if layout:
            _check_parameter(name, parameter, layout, expected, x)
    result = dense(x.shape, x.dtype, channels_last)
    g = Grouping(kind, shape, result, channels_last, option is False, *map(bool, parameters[:2]))
    if kind in ("batch", "instance"):
        _check_statistics(g, *parameters[2:])
    return g


def _by_rows(name: str, shape: Shape, normalized: Shape) -> Shape:
    if not normalized or shape[-len(normalized) :] != normalized:
        raise ValueError(
            f"{name} needs normalized_shape to be the last one or more axes of x, but it is "
            f"{normalized} and x has shape {shape}"
        )
    return math.prod(shape[: -len(normalized)]), 1, math.prod(normalized), 1


def _by_channels(kind: Kind, shape: Shape, groups: int) -> Shape:
    if len(shape) < 2:
        raise ValueError(f"{kind}_norm takes (batch, channels, *space), but x has shape {shape}")
    batch, channels, *space = shape
    if kind != "group":
        return batch, channels, 1, math.prod(space)
    if channels % groups:
        raise ValueError(
            f"num_groups={groups} does not divide the {channels} channels of x, of shape {shape}"
        )
    return batch, groups, channels // groups, math.prod(space)


def _check_parameter(name: str, parameter: str, layout: Layout, shape: Shape, x: Layout) -> None:
    own = name_of(x.dtype)
    allowed = (own, "float32") if own in HALF else (own,)
    check_dtype(f"{name} of {own}", parameter, layout.dtype, allowed)
    if layout.shape != shape:
        raise ValueError(
            f"{parameter} has shape {layout.shape}, but {name} of shape {x.shape} needs {shape}"
        )


def _check_statistics(g: Grouping, mean: Layout | None, variance: Layout | None) -> None:
    switch = "training" if g.kind == "batch" else "use_input_stats"
    if (mean is None) != (variance is None):
        raise ValueError("pass both running_mean and running_var, or neither")
    if g.frozen and mean is None:
        raise ValueError(f"with {switch}=False, {g.name} needs running_mean and running_var")
    if not g.frozen and g.samples == 1 and g.result.size:
        raise ValueError(
            f"with {switch}=True, {g.name} needs more than one value for each statistic, but x has "
            f"shape {g.result.shape}"
        )
