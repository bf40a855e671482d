"""What a convolution does, worked out once for each set of layouts and options."""

from __future__ import annotations

import functools
from collections.abc import Mapping
from typing import Any

import numpy as np

from .....core.layout import Layout, Shape
from ...._shared.arguments import check_dtype, choice
from ...._shared.dtypes import name_of
from ...actor.convolution import ACTIVATIONS, NO_EPILOGUE, Epilogue, Forward, Image
from ...actor.graph import (
    Engines,
    Graph,
    GraphBuilder,
    Tensor,
    Typed,
    compute_type,
    data_type,
    described,
    node,
)
from ..call import FLOATS, dense, is_channels_last
from . import geometry
from .geometry import Edges, Window

#: For each direction, the operands that it reads and then the one that it writes, by attribute.
_OPERANDS = {
    "FORWARD": {"X": "staged", "W": "weight", "Y": "result"},
    "BACKWARD_DATA": {"DY": "result", "W": "weight", "DX": "staged"},
    "BACKWARD_FILTER": {"X": "staged", "DY": "result", "DW": "weight"},
}
_ACTIVATIONS = {name: name for name in ACTIVATIONS} | {"swish": "silu"}
_TUNING = "tf32", "reduced_precision", "deterministic", "autotune"


class Problem:
    """The layouts in which cuDNN gets a convolution's operands, and its graphs."""

    def __init__(self, x: Layout, weight: Layout, window: Window, engines: Engines) -> None:
        self.transposed = window.output_padding is not None
        sized = geometry.of_transposed if self.transposed else geometry.of_convolution
        self._geometry = g = sized(x.shape, weight.shape, window)
        self._engines = engines
        last = is_channels_last(x) or is_channels_last(weight)
        # Few engines pad the two ends differently, so they get only what both ends have.
        self._padding = tuple(max(min(edges), 0) for edges in g.padding)
        rest = tuple((a - n, b - n) for (a, b), n in zip(g.padding, self._padding, strict=True))
        #: The rest of the padding, which makes `image` into `staged`.
        self.edges: Edges | None = rest if any(map(any, rest)) else None
        space = (n + a + b for n, (a, b) in zip(g.image[2:], rest, strict=True))
        self.image, self.staged, self.weight, self.result = (
            dense(shape, x.dtype, last)
            for shape in (g.image, (*g.image[:2], *space), g.weight, g.result)
        )
        #: What the caller gives and gets.
        self.x, self.y = (self.result, self.image) if self.transposed else (self.image, self.result)
        self.bias = dense(self.y.shape[1:2], x.dtype)
        #: Every sum has no terms, or there is no sum.
        self.empty = not (self.staged.size and self.weight.size and self.result.size)
        self._graphs: dict[str, Graph] = {}
        self._forwards: dict[tuple[Epilogue, bool], Forward] = {}

    def graph(self, direction: str) -> Graph:
        if direction not in self._graphs:
            builder, (*inputs, output) = GraphBuilder(), _OPERANDS[direction].values()
            tensors = [builder.input(*_described(getattr(self, name))) for name in inputs]
            tensors.append(builder.output(*_described(getattr(self, output))))
            self._convolve(builder, direction, tensors)
            self._graphs[direction] = builder.build(self._engines)
        return self._graphs[direction]

    def forward(self, epilogue: Epilogue, autotune: bool) -> Forward:
        if (known := self._forwards.get((epilogue, autotune))) is None:
            # Compiling takes far longer than the second kernel that it saves.
            engines = self._engines._replace(compiled=autotune)
            precompiled = epilogue.bias and epilogue.activation in ("identity", "relu")
            # The fused kernels take many times as long over groups of a few channels.
            grouped = self.image.shape[1] != self.weight.shape[1]
            worth_fusing = autotune or (precompiled and not grouped)
            finishes = epilogue != NO_EPILOGUE
            fused = self._fused(epilogue, engines) if finishes and worth_fusing else None
            result = Image.of(self.y) if finishes else None
            known = Forward(self.graph("FORWARD"), fused, result, epilogue, autotune)
            self._forwards[epilogue, autotune] = known
        return known

    def _fused(self, epilogue: Epilogue, engines: Engines) -> Graph:
        builder, (dtype, shape, strides) = GraphBuilder(), _described(self.result)
        x, weight = builder.input(*_described(self.staged)), builder.input(*_described(self.weight))
        y = builder.virtual(compute_type(dtype), shape, strides)
        self._convolve(builder, "FORWARD", [x, weight, y])
        # The precompiled kernels know this order alone.
        steps: list[tuple[str, Tensor | None]] = []
        if epilogue.residual:
            steps.append(("ADD", builder.input(dtype, shape, strides)))
        if epilogue.bias:
            per_channel = (1, shape[1], *[1] * (len(shape) - 2))
            bias = dense(per_channel, self.bias.dtype, strides[1] == 1)
            steps.append(("ADD", builder.input(*described(bias))))
        if mode := ACTIVATIONS[epilogue.activation]:
            steps.append((mode, None))
        for index, (mode, term) in enumerate(steps, 1):
            out = builder.output(dtype, shape, strides) if index == len(steps) else None
            keep = Typed("NAN_PROPOGATION", "PROPAGATE_NAN") if mode == "RELU_FWD" else None
            y = builder.pointwise(mode, y, term, out=out, NAN_PROPAGATION=keep)
        return builder.build(engines)

    def _convolve(self, builder: GraphBuilder, direction: str, tensors: list[Tensor]) -> None:
        g, compute = self._geometry, compute_type(name_of(self.x.dtype))
        flat = len(g.strides) == 1
        padding = (0,) * flat + self._padding
        how = node(
            "CONVOLUTION",
            COMP_TYPE=data_type(compute),
            CONV_MODE=Typed("CONVOLUTION_MODE", "CROSS_CORRELATION"),
            SPATIAL_DIMS=len(padding),
            PRE_PADDINGS=padding,
            POST_PADDINGS=padding,
            DILATIONS=(1,) * flat + g.dilations,
            FILTER_STRIDES=(1,) * flat + g.strides,
        )
        scalar = "DOUBLE" if compute == "float64" else "FLOAT"
        builder.add(
            f"CONVOLUTION_{direction}",
            **dict(zip(_OPERANDS[direction], tensors, strict=True)),
            CONV_DESC=how,
            ALPHA=Typed(scalar, 1.0),
            BETA=Typed(scalar, 0.0),
        )


def _described(layout: Layout) -> tuple[str, Shape, Shape]:
    """cuDNN has no convolution of one dimension, so that gets a height of 1."""
    dtype, shape, strides = described(layout)
    if len(shape) == 3:
        height = shape[2] * strides[2]
        return dtype, (*shape[:2], 1, shape[2]), (*strides[:2], height, strides[2])
    return dtype, shape, strides


def epilogue_of(residual: object, bias: object, activation: str | None) -> Epilogue:
    name = "identity" if activation is None else choice(activation, "activation", _ACTIVATIONS)
    return Epilogue(residual is not None, bias is not None, name)


def problem_of(
    name: str, rank: int, x: Layout, weight: Layout, window: tuple[Any, ...],
    tuning: Mapping[str, Any],
) -> Problem:  # fmt: skip
    if unknown := tuning.keys() - _TUNING:
        raise TypeError(f"{name}() got an unexpected keyword argument {min(unknown)!r}")
    tf32, reduced_precision, deterministic, _ = (bool(tuning.get(key)) for key in _TUNING)
    engines = Engines(tf32, reduced_precision, not deterministic)
    return _problem(name, rank, x, weight, Window(*_frozen(window)), engines)


def _frozen(value: Any) -> Any:
    """With tuples for sequences, to be a key. A float would find the entry of an equal int."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, tuple | list):
        return tuple([each if type(each) is int else _frozen(each) for each in value])
    if not isinstance(value, str | int | np.integer):
        raise TypeError(f"strides, padding, dilation and groups are ints, not {value!r}")
    return value


@functools.lru_cache(maxsize=1024)
def _problem(
    name: str, rank: int, x: Layout, weight: Layout, window: Window, engines: Engines
) -> Problem:
    check_dtype(name, "x", x.dtype, FLOATS)
    if weight.dtype != x.dtype:
        raise TypeError(
            f"{name} needs one dtype, but x is {x.dtype} and weight is {weight.dtype}: use astype"
        )
    if len(x.shape) != rank + 2:
        raise ValueError(
            f"{name} takes x of {rank + 2} axes, or {rank + 1} without a batch, not shape {x.shape}"
        )
    if len(weight.shape) != rank + 2:
        raise ValueError(f"{name} takes a weight of {rank + 2} axes, not shape {weight.shape}")
    return Problem(x, weight, window, engines)
