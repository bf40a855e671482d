"""What every norm does, once its arguments have their common names."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.layout import Shape, ShapeLike, as_shape
from .....driver.memory.arrays import Arrays
from ...._shared.dtypes import name_of
from ...._shared.overlap import shares_memory
from ..arguments import check_operand, check_target, finite, real
from ..gradients import Outs, delivered, kept, outs_of, recalled
from ..repeats import ColdCall
from . import composed, fused
from .grouping import Grouping, Kind, Operands, Statistics, grouping_of

#: Of x, weight and bias. Each of the last two is None if its argument was.
Gradients = tuple[GpuBuffer, GpuBuffer | None, GpuBuffer | None]


@dataclass(frozen=True, eq=False, repr=False)
class NormTape:
    """The operands and statistics that a norm kept for its `*_backward`."""

    #: The kind, the shapes, the dtypes, whether running statistics were used, and eps.
    _call: tuple[object, ...]
    #: Those whose values the gradients depend on.
    _operands: Operands
    _statistics: Statistics | None


def forward(
    port: Port, kind: Kind, option: Shape | int | bool, given: Operands, eps: float,
    out: GpuBuffer | None, return_tape: bool, momentum: float = 0.0,
) -> GpuBuffer | tuple[GpuBuffer, NormTape]:  # fmt: skip
    g, eps = _grouping(port, kind, option, given), _epsilon(eps)
    tracks = given.running_mean is not None and not g.frozen
    check_target(port, out, g.result.shape, g.result.dtype)
    if tracks:
        _check_tracking(port, given, out)
        momentum = finite(momentum, "momentum")
    operands = None
    if return_tape:
        running = map(kept, given[3:]) if g.frozen else ()
        operands = Operands(kept(given.x), kept(given.weight), None, *running)
    if not g.result.size:
        y, saved = port.empty(g.result) if out is None else out, None
    else:
        way = fused if fused.is_fused(g, _capability(port), tracks, False) else composed
        y, saved = way.forward(port, g, given, eps, momentum, out, return_tape)
    return (y, NormTape(_signature(g, given, eps), operands, saved)) if operands else y


def rows(
    cold: ColdCall, x: GpuBuffer, weight: GpuBuffer | None, bias: GpuBuffer | None,
    out: GpuBuffer | None, kind: Kind, normalized_shape: ShapeLike, eps: float, return_tape: bool,
) -> GpuBuffer | tuple[GpuBuffer, NormTape]:  # fmt: skip
    """A layer or RMS norm."""
    port, shape, given = cold.port, as_shape(normalized_shape), Operands(x, weight, bias)
    result = forward(port, kind, shape, given, eps, out, return_tape)
    if out is None and not return_tape:
        g = _grouping(port, kind, shape, given)
        if fused.is_fused(g, _capability(port), False, False):
            fused.remember(cold, g, given, _epsilon(eps))
    return result


def backward(
    port: Port, kind: Kind, option: Shape | int | bool, grad: GpuBuffer, given: Operands,
    eps: float, tape: NormTape | None, out: Outs,
) -> Gradients:  # fmt: skip
    g, eps = _grouping(port, kind, option, given), _epsilon(eps)
    x, weight, bias = given[:3]
    check_operand(port, f"{g.name}_backward", "grad", grad, x.shape, x.dtype)
    inputs = {"x": x, "weight": weight} | ({} if kind == "rms" else {"bias": bias})
    for_x, for_weight, for_bias, *_ = *outs_of(port, out, **inputs), None
    saved = None
    if tape is not None:
        saved = _taped_statistics(port, tape, _signature(g, given, eps))
        old_x, others = tape._operands.x, tape._operands[1:]
        given = Operands(recalled(port, old_x), *(recalled(port, each) for each in others))
        given = given._replace(bias=bias)
    d_weight: GpuBuffer | None
    d_bias: GpuBuffer | None
    if not x.size:
        d_x = port.empty(g.result) if for_x is None else for_x
        d_weight, d_bias = (port.parts[Arrays].zeros(g.weights, g.compute) for _ in range(2))
    else:
        saved = saved or composed.statistics(g, given, eps)
        way = fused if fused.is_fused(g, _capability(port), False, True) else composed
        d_x, d_weight, d_bias = way.backward(port, g, given, grad, saved, for_x)
    return d_x, _like(port, d_weight, weight, for_weight), _like(port, d_bias, bias, for_bias)


def _grouping(port: Port, kind: Kind, option: Shape | int | bool, given: Operands) -> Grouping:
    port.read(given.x, "x")
    layouts = []
    for name, parameter in zip(given._fields[1:], given[1:], strict=True):
        if parameter is not None:
            port.read(parameter, name)
        layouts.append(None if parameter is None else parameter._layout)
    return grouping_of(kind, option, given.x._layout, *layouts)


def _capability(port: Port) -> tuple[int, int]:
    return port.backend.properties.compute_capability


def _epsilon(eps: float) -> float:
    if not 0 <= (value := real(eps, "eps")) < math.inf:
        raise ValueError(f"eps must be finite and not negative, not {eps}")
    return value


def _check_tracking(port: Port, given: Operands, out: GpuBuffer | None) -> None:
    named = {**given._asdict(), "out": out}
    for name in ("running_mean", "running_var"):
        running = named.pop(name)
        port.write(running, name)
        for other, buffer in named.items():
            if buffer is not None and shares_memory(running, buffer):
                raise ValueError(f"{name} is updated in place, so it must not overlap {other}")


def _signature(g: Grouping, given: Operands, eps: float) -> tuple[object, ...]:
    weight = None if given.weight is None else name_of(given.weight.dtype)
    return g.name, g.shape, g.result.dtype, g.frozen, eps, given.x.shape, weight


def _taped_statistics(port: Port, tape: NormTape, call: tuple[object, ...]) -> Statistics | None:
    if not isinstance(tape, NormTape):
        raise TypeError(
            f"tape must come from {call[0]}(..., return_tape=True), not {type(tape).__name__}"
        )
    parts = (
        "the function", "(batch, groups, channels, space)", "the dtype", "inference", "eps",
        "the shape", "the weight",
    )  # fmt: skip
    for part, then, now in zip(parts, tape._call, call, strict=True):
        if then != now:
            raise ValueError(
                f"tape is from another call ({part} was {then}, and is {now}): pass the same "
                "arguments to the norm and to its backward"
            )
    if tape._statistics:
        port.read(tape._statistics.rstd, "tape")
    return tape._statistics


def _like(
    port: Port, gradient: GpuBuffer | None, parameter: GpuBuffer | None, out: GpuBuffer | None
) -> GpuBuffer | None:
    if gradient is None or parameter is None:
        return None
    return delivered(port, gradient.reshape(parameter.shape), parameter.dtype, out)
