"""What backward calls share: the operands that a tape keeps, and where the results go."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import overload

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType
from ....driver.memory.arrays import Arrays
from ....driver.memory.snapshots import current, snapshot
from ..._shared.arguments import check_out
from ..._shared.overlap import shares_memory

#: A buffer or None for each gradient.
Outs = Sequence[GpuBuffer | None] | None


@overload
def kept(buffer: GpuBuffer) -> GpuBuffer: ...
@overload
def kept(buffer: GpuBuffer | None) -> GpuBuffer | None: ...
def kept(buffer: GpuBuffer | None) -> GpuBuffer | None:
    """Call it before the forward work, whose `out` may be this very buffer."""
    return None if buffer is None else snapshot(buffer)


@overload
def recalled(port: Port, buffer: GpuBuffer) -> GpuBuffer: ...
@overload
def recalled(port: Port, buffer: GpuBuffer | None) -> GpuBuffer | None: ...
def recalled(port: Port, buffer: GpuBuffer | None) -> GpuBuffer | None:
    """The values that were `kept`, for a call that reads them now."""
    if buffer is None:
        return None
    # A graph would go on reading the original after that has changed.
    values = buffer if port.capturing() else current(buffer)
    port.read(values, "tape")
    return values


def outs_of(port: Port, out: Outs, **inputs: GpuBuffer | None) -> tuple[GpuBuffer | None, ...]:
    """`out`, checked to suit the gradients of `inputs`."""
    if out is None:
        return (None,) * len(inputs)
    if not isinstance(out, tuple | list) or len(out) != len(inputs):
        raise TypeError(
            f"out must be a tuple with a buffer or None for each of {', '.join(inputs)}"
        )
    given = {name: target for name, target in zip(inputs, out, strict=True) if target is not None}
    for name, target in given.items():
        port.write(target, f"out for {name}")
        if (x := inputs[name]) is None:
            raise ValueError(f"out has a buffer for the gradient of {name}, but there is no {name}")
        check_out(target._layout, x.shape, x.dtype)
    for first, second in itertools.combinations(given, 2):
        if shares_memory(given[first], given[second]):
            raise ValueError(f"the buffers in out for {first} and for {second} overlap")
    return tuple(out)


def delivered(port: Port, result: GpuBuffer, dtype: DType, out: GpuBuffer | None) -> GpuBuffer:
    """A result in `out` if there is one, and otherwise in `dtype`."""
    if out is None:
        return result if result.dtype == dtype else result.astype(dtype)
    port.parts[Arrays].copy(out, result)
    return out
