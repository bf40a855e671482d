"""Dropout and its gradient.

cuDNN's own dropout has no bfloat16, keeps its mask opaque, and has megabytes of states to set up
for each seed. So this has a kernel whose generator has no state.
"""

from __future__ import annotations

import functools
import operator
import struct
from typing import Any, NamedTuple

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import as_dtype
from ....core.layout import Layout, packed
from ....driver.session.launcher import flat_geometry
from ....tensor.fusion import fuse
from ..._shared.arguments import check_dtype
from ..._shared.dtypes import HALF, name_of, widened
from ...rng import RngGenerator
from ...rng.prepare.distributions import raw_plan
from ..actor import DnnActor
from ..actor.generated import Launch, source_of
from .arguments import check_operand, check_target, dense_like, probability
from .call import FLOATS, Step, apply
from .repeats import ColdCall

_BOOL = as_dtype(np.bool_)
_THREADS = 256
KEY = struct.Struct("<2Q")

_ONE_WORD = raw_plan(packed((1,), as_dtype(np.uint64)))


class Key(NamedTuple):
    seed: int
    draw: int


def key_of(seed: Any) -> Key:
    try:
        number = operator.index(seed)
    except TypeError:
        raise TypeError(f"seed must be an int or None, not {type(seed).__name__}") from None
    if not 0 <= number < 1 << 64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, not {number}")
    return Key(number, 0)


def next_draw(port: Port) -> tuple[Key, object]:
    """Moves `dev.rng` on by one 64-bit word, with no work on the device.

    The second result is the same object until `dev.rng` is seeded again or its state is taken.
    """
    sequence, offset = port.parts[RngGenerator]._draws.position.reserve(_ONE_WORD)
    return Key(sequence.seed, offset), sequence


def _width(dtype: str) -> int:
    return 8 if dtype in HALF else 4


@functools.lru_cache(maxsize=1024)
def plan(given: Layout, p: float) -> Step:
    check_dtype("dropout", "x", given.dtype, FLOATS)
    dtype, layout, launch = name_of(given.dtype), dense_like(given, given.dtype), None
    if given.size:
        shape = flat_geometry(-(-given.size // (_THREADS * _width(dtype))), _THREADS)
        rule = struct.pack("<2Qd", given.size, round(p * (1 << 32)), _scale(p))
        launch = Launch(_source, dtype, shape, rule)
    return Step("dropout", launch, (("x", layout),), layout)


@functools.lru_cache(maxsize=1024)
def mask_of(values: Layout) -> Layout:
    return dense_like(values, _BOOL)


@functools.cache
def _source(dtype: str) -> str:
    return source_of("dropout", dtype, {"width": _width(dtype)})


def _scale(p: float) -> float:
    return 1 / (1 - p) if p < 1 else 0.0


@fuse
def _dropout_backward(grad: Any, mask: Any, scale: Any) -> Any:
    wide = widened(grad)
    return (wide * (mask.astype(wide.dtype) * scale)).astype(grad.dtype)


def unmasked(
    cold: ColdCall, x: GpuBuffer, mask_at: int, key_at: int, seed: int, draw: int,
    out: GpuBuffer | None, what: str, p: float,
) -> GpuBuffer:  # fmt: skip
    return apply(cold, plan(x._layout, p), (x, mask_at, key_at, seed, draw), out)


def backward(
    port: Port, grad: GpuBuffer, mask: GpuBuffer, p: float, out: GpuBuffer | None
) -> GpuBuffer:
    port.read(grad, "grad")
    check_dtype("dropout_backward", "grad", dtype := grad.dtype, FLOATS)
    check_operand(port, "dropout_backward", "mask", mask, grad.shape, _BOOL)
    scale = _scale(probability(p, "p"))
    check_target(port, out, grad.shape, dtype)
    return _dropout_backward._on(DnnActor)(grad, mask, scale, out=out)  # type: ignore[no-any-return]
