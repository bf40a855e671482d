"""Launches of kernels/convolution.cu."""

from __future__ import annotations

import math
import struct
from typing import NamedTuple

from ....core.layout import Layout
from ....driver.memory.copies import shipped_kernel
from ....driver.session.actor import Actor
from ....driver.session.launcher import flat_geometry
from ..._shared import name_of

#: Each activation's pointwise mode in cuDNN, in the order of the kernel's enum.
ACTIVATIONS = {
    "identity": None, "relu": "RELU_FWD", "sigmoid": "SIGMOID_FWD", "tanh": "TANH_FWD",
    "gelu": "GELU_FWD", "gelu_tanh": "GELU_APPROX_TANH_FWD", "silu": "SWISH_FWD", "elu": "ELU_FWD",
    "softplus": "SOFTPLUS_FWD",
}  # fmt: skip

_CODES = {name: code for code, name in enumerate(ACTIVATIONS)}
_THREADS = 256
_MOST_BLOCKS = 1 << 20
_CHUNK_BYTES = 16
# Enough threads to keep memory busy, each with enough terms to pay for its partial sums.
_FOLDING_THREADS = 1 << 16
_FEWEST_TERMS = 8


class Image(NamedTuple):
    """Elements that lie with no gaps. The one at `i` is in channel `i // run % channels`."""

    dtype: str
    itemsize: int
    size: int
    channels: int
    run: int

    @classmethod
    def of(cls, layout: Layout) -> Image:
        size = layout.dtype.itemsize
        run = layout.strides[1] // size
        return cls(name_of(layout.dtype), size, layout.size, layout.shape[1], run)


def finish(
    actor: Actor, image: Image, activation: str, x: int, residual: int, bias: int, y: int
) -> None:
    """y = activation(x + residual + bias), without the terms whose address is 0."""
    threads = -(-image.size * image.itemsize // _CHUNK_BYTES)
    values = y, x, residual, bias, *image[2:], _CODES[activation]
    _launch(actor, f"finish_{image.dtype}", threads, (8, 8, 8, 8, 24, 8), values)


def sum_channels(actor: Actor, image: Image, x: int, sums: int) -> None:
    chunk = _CHUNK_BYTES // image.itemsize
    # Elements that are a whole number of periods apart are in the same channel.
    period = math.lcm(image.channels * image.run, chunk)
    width = period * max(min(image.size // _FEWEST_TERMS, _FOLDING_THREADS * chunk) // period, 1)
    parts = actor.scratch(width * max(image.itemsize, 4))
    _launch(
        actor, f"fold_{image.dtype}", width // chunk, (8,) * 4, (parts.ptr, x, image.size, width)
    )
    values = sums, parts.ptr, width, image.channels, image.run
    _launch(actor, f"sum_channels_{image.dtype}", image.channels * _THREADS, (8, 8, 24), values)


def _launch(
    actor: Actor, name: str, threads: int, sizes: tuple[int, ...], values: tuple[int, ...]
) -> None:
    geometry = flat_geometry(min(-(-threads // _THREADS), _MOST_BLOCKS), _THREADS)
    function, parameters = shipped_kernel(actor, "convolution", name), f"<{len(values)}Q"
    actor.launcher.launch(function, actor.stream, geometry, sizes, struct.pack(parameters, *values))
