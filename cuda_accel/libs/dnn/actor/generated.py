"""Runs the kernels of kernels/dnn/."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

from ....tensor.modules import function, template
from ....tensor.source import C_TYPES
from .state import DnnActor

ENTRY = "layer"


class Launch(NamedTuple):
    """Of a kernel that takes its inputs' addresses, its result's, some 64-bit words, and `tail`."""

    #: `source(variant)` is its code, which is too long to send with every operation.
    source: Callable[[Any], str]
    variant: Any
    geometry: bytes
    tail: bytes


def source_of(file: str, dtype: str, constants: dict[str, int], *more: str, entry: str = "") -> str:
    """kernels/dnn/<file>.cuh for a type `T`, after its `constants` and any `more` definitions."""
    lines = [template("tensor/types.cuh"), f"typedef {C_TYPES[dtype]} T;"]
    lines += [f"constexpr int {name.upper()} = {value:d};" for name, value in constants.items()]
    return "\n".join([*lines, *more, template(f"dnn/{file}.cuh"), entry])


@functools.cache
def _head(count: int) -> struct.Struct:
    return struct.Struct(f"<{count}Q")


def run(actor: DnnActor, launch: Launch, *words: int) -> None:
    source, variant, shape, tail = launch
    kernel, widths = function(actor, source(variant), ENTRY), (8,) * len(words) + (len(tail),)
    parameters = _head(len(words)).pack(*words) + tail
    actor.launcher.launch(kernel.handle, actor.stream, shape, widths, parameters)


def run_max_backward(
    actor: DnnActor, find: Launch, gather: Launch, outputs: int, dy: int, x: int, dx: int
) -> None:
    """Each input gathers from the windows that it won, so the sums need no atomics."""
    places = actor.scratch(outputs * (8 if find.variant.wide else 4))
    run(actor, find, x, places.ptr)
    run(actor, gather, dy, places.ptr, dx)
