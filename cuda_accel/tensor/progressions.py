"""Arithmetic progressions, by kernels/tensor/progression.cuh."""

from __future__ import annotations

import functools
import struct
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType
from ..core.layout import packed
from ..core.protocols import KernelOp
from ..driver.session.actor import Actor
from ..driver.session.launcher import flat_geometry
from ..driver.session.replay import Launch, Prepared
from .base import TensorPart
from .functions import name_of
from .modules import TensorActor, function, launch, loaded, template
from .source import C_TYPES, THREADS

_UNROLL = 4


class Progressions(TensorPart):
    def progression(self, count: int, first: Any, second: Any, dtype: DType) -> GpuBuffer:
        """As `numpy.arange` fills it: the first two are converted, and give the step."""
        # A zero's sign is no part of a key, and is kept by the first element.
        key = count, first, second, dtype, not first and str(first)
        if (result := self._replays.run(key, (), None)) is not None:
            return result
        if name_of(dtype) == "bool" and count > 2:
            raise TypeError(f"a range of bool has at most 2 elements, not {count}")
        result = self._port.empty(packed((count,), dtype))
        if not count:
            return result
        ends = np.array([first, second if count > 1 else first], dtype)
        tail = struct.pack("<Q16s16s", count, ends[:1].tobytes(), ends[1:].tobytes())
        blocks, block = -(-count // (THREADS * _UNROLL)), result._block()
        args = dtype, blocks, struct.pack("<Q", block.ptr) + tail
        self._port.run(KernelOp("arange", TensorActor, _run, args, (), (block,), True))
        session = self._replays.wanted(key, TensorActor)
        if session and (kernel := loaded(session, _source(dtype), "progression")):
            work = Launch(*kernel, flat_geometry(blocks, THREADS), "<Q", tail, (8 + len(tail),))
            self._replays.remember(key, Prepared("arange", TensorActor, work, (), result._layout))
        return result


def _run(actor: Actor, dtype: DType, blocks: int, parameters: bytes) -> None:
    launch(actor, function(actor, _source(dtype), "progression"), blocks, THREADS, parameters)


@functools.cache
def _source(dtype: DType) -> str:
    lines = [template(f"tensor/{name}.cuh") for name in ("types", "real", "complex")]
    lines.append(f"using Item = {C_TYPES[name_of(dtype)]};")
    lines.append(f"constexpr int THREADS = {THREADS}, UNROLL = {_UNROLL};")
    return "\n".join([*lines, template("tensor/progression.cuh")])
