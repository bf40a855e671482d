"""Runs the kernels of kernels/dnn/."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.buffer import GpuBuffer
from ...core.layout import Layout
from ...tensor.modules import function
from .actor import DnnActor
from .call import Call
from .repeats import ColdCall

_ENTRY = "layer"


class Launch(NamedTuple):
    """Of a kernel that takes its inputs' addresses, its result's, some 64-bit words, and `tail`."""

    #: `source(variant)` is its code, which is too long to send with every operation.
    source: Callable[[Any], str]
    variant: Any
    geometry: bytes
    tail: bytes


class Step(NamedTuple):
    """A call that is one launch, or none if it is empty."""

    what: str
    launch: Launch | None
    #: Each input's name, and the layout that the kernel takes it in.
    inputs: tuple[tuple[str, Layout], ...]
    result: Layout


@functools.cache
def _head(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}Q")


def run(actor: DnnActor, launch: Launch, *words: int) -> None:
    source, variant, shape, tail = launch
    kernel, widths = function(actor, source(variant), _ENTRY), (8,) * len(words) + (len(tail),)
    parameters = _head(len(words)).pack(*words) + tail
    actor.launcher.launch(kernel.handle, actor.stream, shape, widths, parameters)


def apply(cold: ColdCall, step: Step, args: tuple[Any, ...], out: GpuBuffer | None) -> GpuBuffer:
    """`args` are the step's inputs and then its words, as `Repeats.call` had them."""
    call, count = Call(cold.port, step.what), len(step.inputs)
    pairs = list(zip(args, step.inputs, strict=False))
    sources = [call.read(buffer, name, layout) for buffer, (name, layout) in pairs]
    result, target = call.write(out, step.result)
    if step.launch:
        call.run(run, step.launch, *sources, target, *args[count:])
        if call.as_given:
            source, variant, shape, tail = step.launch
            cold.remember_kernel(
                step.what, source(variant), _ENTRY, shape, tail, step.result, count
            )
    return result
