"""Sorts out a call's options."""

from __future__ import annotations

from collections.abc import Callable, Collection, Sequence
from typing import Any, TypedDict

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ..repeats import ColdCall
from .steps import INPUTS, Gradients, Steps


class Tuning(TypedDict, total=False):
    tf32: bool
    reduced_precision: bool
    deterministic: bool
    autotune: bool


class ForwardOptions(Tuning, total=False):
    residual: GpuBuffer | None
    activation: str | None
    out: GpuBuffer | None


class BackwardOptions(Tuning, total=False):
    wanted: Collection[str]
    out: Sequence[GpuBuffer | None] | None


def forward(
    repeat: Callable[..., GpuBuffer], name: str, rank: int, x: GpuBuffer, weight: GpuBuffer,
    bias: GpuBuffer | None, window: tuple[Any, ...], residual: GpuBuffer | None = None,
    activation: str | None = None, out: GpuBuffer | None = None, **tuning: bool,
) -> GpuBuffer:  # fmt: skip
    flags = frozenset([(key, bool(on)) for key, on in tuning.items()]) if tuning else ()
    options = name, rank, activation, flags, *window
    return repeat(_forward, (x, weight, residual, bias), out, options)


def _forward(
    cold: ColdCall, x: GpuBuffer, weight: GpuBuffer, residual: GpuBuffer | None,
    bias: GpuBuffer | None, out: GpuBuffer | None, name: str, rank: int, activation: str | None,
    tuning: Collection[tuple[str, bool]], *window: Any,
) -> GpuBuffer:  # fmt: skip
    steps = Steps(cold.port, name, rank, x, weight, window, dict(tuning))
    return steps.forward(cold, bias, residual, activation, out)


def backward(
    port: Port, name: str, rank: int, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer,
    window: tuple[Any, ...], wanted: Collection[str] = INPUTS,
    out: Sequence[GpuBuffer | None] | None = None, **tuning: bool,
) -> Gradients:  # fmt: skip
    if window[0] is None or isinstance(window[0], GpuBuffer):
        raise TypeError(f"{name} takes no bias: stride is the argument after weight")
    return Steps(port, name, rank, x, weight, window, tuning).backward(grad, wanted, out)
