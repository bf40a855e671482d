"""The sizes of a convolution, checked."""

from __future__ import annotations

from typing import Any, NamedTuple

from .....core.layout import Shape
from ...._shared.arguments import integer

#: For each axis of space, the elements before and after the image.
Edges = tuple[tuple[int, int], ...]

_MOST = (1 << 31) - 1


class Window(NamedTuple):
    """How a filter moves over an image, as the caller gave it."""

    stride: Any
    padding: Any
    dilation: Any
    groups: Any
    #: Only a transposed convolution has one.
    output_padding: Any = None


class Geometry(NamedTuple):
    """Convolving `image` with `weight` gives `result`. A transposed convolution goes back."""

    image: Shape
    weight: Shape
    result: Shape
    strides: Shape
    dilations: Shape
    #: Negative where the image goes on past what the filter meets.
    padding: Edges


def of_convolution(x: Shape, weight: Shape, window: Window) -> Geometry:
    strides, dilations, groups, spans = _checked(weight, window)
    if weight[1] * groups != x[1]:
        raise ValueError(
            f"weight of shape {weight} with groups={groups} takes {weight[1] * groups} channels, "
            f"but x has {x[1]}: its shape {x} is read as (batch, channels, *space)"
        )
    padding = _padding(window.padding, strides, spans)
    padded = tuple(n + sum(edges) for n, edges in zip(x[2:], padding, strict=True))
    if any(n < span for n, span in zip(padded, spans, strict=True)):
        raise ValueError(f"the filter spans {spans}, more than the padded input's {padded}")
    space = ((n - span) // s + 1 for n, span, s in zip(padded, spans, strides, strict=True))
    return _bounded(Geometry(x, weight, (x[0], weight[0], *space), strides, dilations, padding))


def of_transposed(x: Shape, weight: Shape, window: Window) -> Geometry:
    strides, dilations, groups, spans = _checked(weight, window)
    if weight[0] != x[1]:
        raise ValueError(
            f"weight of shape {weight} takes {weight[0]} channels, but x has {x[1]}: the weight of "
            "a transposed convolution is (in_channels, out_channels / groups, *kernel)"
        )
    if isinstance(window.padding, str):
        raise ValueError(f"a transposed convolution's padding is numbers, not {window.padding!r}")
    extras = _each(window.output_padding, "output_padding", len(spans), 0)
    if any(extra >= max(s, d) for extra, s, d in zip(extras, strides, dilations, strict=True)):
        raise ValueError(
            f"output_padding {extras} must be less than stride {strides} or dilation {dilations}"
        )
    space, padding = [], []
    given = _padding(window.padding, strides, spans)
    for n, s, span, (before, after), extra in zip(
        x[2:], strides, spans, given, extras, strict=True
    ):
        space.append((n - 1) * s + span - before - after + extra)
        # Less than a stride more is what convolving drops by itself.
        padding.append((before, after if extra < s else after - extra))
    if min(*space, *x[2:]) < 1:
        raise ValueError(f"an input of size {x[2:]} would give an output of size {tuple(space)}")
    image = x[0], weight[1] * groups, *space
    return _bounded(Geometry(image, weight, x, strides, dilations, tuple(padding)))


def _checked(weight: Shape, window: Window) -> tuple[Shape, Shape, int, Shape]:
    """The strides, the dilations, the groups, and how far the filter reaches along each axis."""
    rank, groups = len(weight) - 2, integer(window.groups, "groups", 1)
    strides = _each(window.stride, "stride", rank, 1)
    dilations = _each(window.dilation, "dilation", rank, 1)
    if weight[0] % groups:
        raise ValueError(f"groups={groups} does not divide axis 0 of weight, of shape {weight}")
    if 0 in weight[2:]:
        raise ValueError(f"the filter is empty: weight has shape {weight}")
    spans = tuple(d * (k - 1) + 1 for k, d in zip(weight[2:], dilations, strict=True))
    return strides, dilations, groups, spans


def _per_axis(value: Any, name: str, rank: int) -> tuple[Any, ...]:
    values = value if isinstance(value, tuple) else (value,)
    if len(values) not in (1, rank):
        raise ValueError(f"{name} needs one value, or one for each of {rank} axes, not {value}")
    return values * (rank // len(values))


def _each(value: Any, name: str, rank: int, least: int) -> Shape:
    return tuple(integer(each, name, least) for each in _per_axis(value, name, rank))


def _padding(value: Any, strides: Shape, spans: Shape) -> Edges:
    if value == "same":
        if max(strides) > 1:
            raise ValueError(
                f'padding="same" needs a stride of 1, not {strides}: give a (before, after) pair '
                "for each axis"
            )
        return tuple(((span - 1) // 2, span // 2) for span in spans)
    if isinstance(value, str) and value != "valid":
        raise ValueError(f'padding must be numbers, "same" or "valid", not {value!r}')
    edges = []
    for each in _per_axis(0 if value == "valid" else value, "padding", len(spans)):
        pair = each if isinstance(each, tuple) else (each, each)
        if len(pair) != 2:
            raise ValueError(f"an axis's padding is a number or (before, after), not {each}")
        edges.append((integer(pair[0], "padding"), integer(pair[1], "padding")))
    return tuple(edges)


def _bounded(g: Geometry) -> Geometry:
    padded = tuple(n + sum(edges) for n, edges in zip(g.image[2:], g.padding, strict=True))
    sizes = {
        "a shape": g.image + g.weight, "the padded image": padded,
        "stride": g.strides, "dilation": g.dilations,
    }  # fmt: skip
    for name, values in sizes.items():
        if max(values) > _MOST:
            raise OverflowError(
                f"cuDNN takes sizes up to {_MOST:,}, but {name} has {max(values):,}"
            )
    return g
