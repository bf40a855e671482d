"""Dropout and its gradient.

cuDNN's own dropout has no bfloat16, keeps its mask opaque, and has megabytes of states to set up
for each seed. So this has a kernel whose generator has no state.
"""

from __future__ import annotations

import functools
import struct
from typing import Any

import numpy as np

from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.layout import Layout
from ...driver.session.launcher import flat_geometry
from ...tensor.fusion import fuse
from ...tensor.modules import template
from ...tensor.source import C_TYPES
from .._shared import HALF, check_dtype, name_of, widened
from .actor import DnnActor
from .arguments import check_operand, check_target, dense_like, probability
from .base import DnnBase
from .call import FLOATS, Call
from .generated import Launch, Step, apply, run
from .repeats import ColdCall
from .seeds import key_of, next_draw

_BOOL = as_dtype(np.bool_)
_THREADS = 256
_KEY = struct.Struct("<2Q")


def _width(dtype: str) -> int:
    return 8 if dtype in HALF else 4


@functools.lru_cache(maxsize=1024)
def _plan(given: Layout, p: float) -> Step:
    check_dtype("dropout", "x", given.dtype, FLOATS)
    dtype, layout, launch = name_of(given.dtype), dense_like(given, given.dtype), None
    if given.size:
        shape = flat_geometry(-(-given.size // (_THREADS * _width(dtype))), _THREADS)
        rule = struct.pack("<2Qd", given.size, round(p * (1 << 32)), _scale(p))
        launch = Launch(_source, dtype, shape, rule)
    return Step("dropout", launch, (("x", layout),), layout)


@functools.lru_cache(maxsize=1024)
def _mask_of(values: Layout) -> Layout:
    return dense_like(values, _BOOL)


@functools.cache
def _source(dtype: str) -> str:
    generated = f"typedef {C_TYPES[dtype]} T;\nconstexpr int WIDTH = {_width(dtype)};\n"
    return template("tensor/types.cuh") + generated + template("dnn/dropout.cuh")


def _scale(p: float) -> float:
    return 1 / (1 - p) if p < 1 else 0.0


@fuse
def _dropout_backward(grad: Any, mask: Any, scale: Any) -> Any:
    wide = widened(grad)
    return (wide * (mask.astype(wide.dtype) * scale)).astype(grad.dtype)


def _unmasked(
    cold: ColdCall, x: GpuBuffer, mask_at: int, key_at: int, seed: int, draw: int,
    out: GpuBuffer | None, what: str, p: float,
) -> GpuBuffer:  # fmt: skip
    return apply(cold, _plan(x._layout, p), (x, mask_at, key_at, seed, draw), out)


class Dropout(DnnBase):
    def dropout(
        self, x: GpuBuffer, p: float = 0.5, training: bool = True, *, seed: int | None = None,
        return_mask: bool = False, out: GpuBuffer | None = None,
    ) -> Any:  # fmt: skip
        """Zeroes each element with probability `p`, and divides the others by 1 - p.

        The mask comes from `seed`, or else from `dev.rng`, afresh in each call and in each launch
        of a graph. With `return_mask` it is a second result, true for what was kept. If `training`
        is false, nothing is dropped.
        """
        port, p = self._port, probability(p, "p") * bool(training)
        port.read(x, "x")
        step, fresh = _plan(x._layout, p), seed is None and p > 0
        per_launch = fresh and port.capturing()
        key = (
            next_draw(port)[0] if fresh and not per_launch else key_of(0 if seed is None else seed)
        )
        if not (return_mask or per_launch):
            return self._repeat(_unmasked, (x, 0, 0, *key), out, ("dropout", p))

        call, key_at = Call(port, "dropout"), 0
        source = call.read(x, "x", step.result)
        if per_launch:
            slot = port.per_launch(_KEY.size, lambda: _KEY.pack(*next_draw(port)[0]))
            key_at = call.read(slot, "the key", slot._layout)
        y, target = call.write(out, step.result)
        mask, mask_at = call.write(None, _mask_of(step.result)) if return_mask else (None, 0)
        if step.launch:
            call.run(run, step.launch, source, target, mask_at, key_at, *key)
        return (y, mask) if return_mask else y

    def dropout_backward(
        self, grad: GpuBuffer, mask: GpuBuffer, p: float = 0.5, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `dropout(x, p)` and the mask that it returned."""
        self._port.read(grad, "grad")
        check_dtype("dropout_backward", "grad", grad.dtype, FLOATS)
        check_operand(self._port, "dropout_backward", "mask", mask, grad.shape, _BOOL)
        scale = _scale(probability(p, "p"))
        check_target(self._port, out, grad.shape, grad.dtype)
        return _dropout_backward._on(DnnActor)(grad, mask, scale, out=out)  # type: ignore[no-any-return]
