"""The norms on cuDNN's engines."""

from __future__ import annotations

import functools
import itertools
import math
from typing import NamedTuple

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.dtypes import DType
from .....core.layout import Layout, Shape, packed
from ...._shared.dtypes import name_of
from ...actor import DnnActor
from ...actor.graph import ALIGNMENT, Graph, GraphBuilder, Tensor, Typed, packed_strides
from ..call import Call, lies_as
from ..repeats import ColdCall
from .grouping import Grouping, Operands, Statistics

_MOST_ELEMENTS = (1 << 31) - 1
_FIRST_CAPABILITY = (8, 0)
_CHANNELS_LAST = (0, 2, 3, 1)
_ADVICE = "float64 needs no engine, so convert with astype"


class _NormPlan(NamedTuple):
    graph: Graph
    #: Of the weight and the bias, and their gradients.
    parameters: Layout
    statistics: Layout


def is_fused(g: Grouping, capability: tuple[int, int], tracks: bool, backward: bool) -> bool:
    """`tracks` says whether running statistics are to be updated."""
    x = g.result
    if g.frozen or x.dtype.itemsize > 4 or capability < _FIRST_CAPABILITY:
        return False
    if not 0 < x.size <= _MOST_ELEMENTS or g.kind == "group":
        return False
    # That engine's backward pass races as it sums the parameters' gradients over the samples.
    if g.kind == "instance" and (tracks or backward):
        return False
    if g.kind in ("layer", "rms"):
        return g.scaled or not g.shifted
    if not (g.scaled and g.shifted):
        return False
    # These engines load 16 bytes of neighbouring channels at once. Given channels first, they
    # transpose into a workspace, which takes longer than composing.
    _, channels, _, space = g.shape
    return (g.channels_last or space == 1) and not channels * x.dtype.itemsize % ALIGNMENT


def forward(
    port: Port, g: Grouping, given: Operands, eps: float, momentum: float, out: GpuBuffer | None,
    save: bool,
) -> tuple[GpuBuffer, Statistics | None]:  # fmt: skip
    x, weight, bias, running_mean, running_var = given
    # cuDNN's batch norm knows only the phase that saves.
    saves = save or g.kind == "batch"
    plan = _forward_plan(g, _layout(weight), _layout(bias), running_mean is not None, saves)
    call = Call(port, g.name)
    args: list[float] = [call.read(x, "x", g.result)]
    if weight is not None:
        args.append(call.read(weight, "weight", plan.parameters))
    if bias is not None:
        args.append(call.read(bias, "bias", plan.parameters))
    y, address = call.write(out, g.result)
    args += address, eps
    kept = None
    if saves:
        mean, mean_address = (None, 0) if g.kind == "rms" else call.write(None, plan.statistics)
        rstd, address = call.write(None, plan.statistics)
        args += (address,) if mean is None else (mean_address, address)
        kept = Statistics(mean, rstd)
    if running_mean is not None and running_var is not None:
        per_channel = packed(running_mean.shape, g.compute)
        means = call.update(running_mean, "running_mean", per_channel)
        variances = call.update(running_var, "running_var", per_channel)
        args += momentum, means, variances, means, variances
    call.run(DnnActor.execute, plan.graph, args, _ADVICE)
    return y, kept


def backward(
    port: Port, g: Grouping, given: Operands, grad: GpuBuffer, kept: Statistics,
    out: GpuBuffer | None,
) -> tuple[GpuBuffer, GpuBuffer | None, GpuBuffer | None]:  # fmt: skip
    """The gradient of x, and those of the weight and bias, perhaps in the compute type."""
    x, weight, bias = given[:3]
    plan, call = _backward_plan(g, _layout(weight), _layout(bias)), Call(port, f"{g.name}_backward")
    args = [call.read(x, "x", g.result), call.read(grad, "grad", g.result)]
    args += [call.read(each, "tape", plan.statistics) for each in kept if each is not None]
    if weight is not None:
        args.append(call.read(weight, "weight", plan.parameters))
    d_x, address = call.write(out, g.result)
    d_weight, d_bias = (
        p if p is None else call.write(None, plan.parameters) for p in (weight, bias)
    )
    args += address, *(each[1] for each in (d_weight, d_bias) if each)
    call.run(DnnActor.execute, plan.graph, args, _ADVICE)
    return d_x, d_weight[0] if d_weight else None, d_bias[0] if d_bias else None


def remember(cold: ColdCall, g: Grouping, given: Operands, eps: float) -> None:
    """After a layer or RMS norm with no tape and no `out`."""
    weight, bias = map(_layout, given[1:3])
    plan = _forward_plan(g, weight, bias, False, False)
    parameters = (lies_as(p, plan.parameters) for p in (weight, bias) if p)
    if lies_as(given.x._layout, g.result) and all(parameters):
        cold.remember_graph(g.name, plan.graph, (eps,), g.result)


def _layout(parameter: GpuBuffer | None) -> Layout | None:
    return None if parameter is None else parameter._layout


@functools.lru_cache(maxsize=1024)
def _forward_plan(
    g: Grouping, weight: Layout | None, bias: Layout | None, tracks: bool, saves: bool
) -> _NormPlan:
    b = _Builder(g, weight, bias)
    tensors = {
        "XDESC": b.like_x(),
        "SCALE_DESC": b.like_weight() if weight else None,
        "BIAS_DESC": b.like_weight() if bias else None,
        "YDESC": b.like_x(written=True),
        "EPSILON_DESC": b.value("float32", 4),
        **(b.statistics(written=True) if saves else {}),
    }
    if tracks:
        tensors["EXP_AVG_FACTOR_DESC"] = b.value("float32", 4)
        for side, which in itertools.product(("INPUT", "OUTPUT"), ("MEAN", "VAR")):
            tensors[f"{side}_RUNNING_{which}_DESC"] = b.like_weight(written=side == "OUTPUT")
    phase = Typed("NORM_FWD_PHASE", "NORM_FWD_TRAINING" if saves else "NORM_FWD_INFERENCE")
    b.add("NORM_FORWARD", MODE=b.mode, PHASE=phase, **tensors)
    return b.plan()


@functools.lru_cache(maxsize=1024)
def _backward_plan(g: Grouping, weight: Layout | None, bias: Layout | None) -> _NormPlan:
    b = _Builder(g, weight, bias)
    b.add(
        "NORM_BACKWARD", MODE=b.mode, XDESC=b.like_x(), DYDESC=b.like_x(), **b.statistics(),
        SCALE_DESC=b.like_weight() if weight else None, DXDESC=b.like_x(written=True),
        DSCALE_DESC=b.like_weight(written=True) if weight else None,
        DBIAS_DESC=b.like_weight(written=True) if bias else None,
    )  # fmt: skip
    return b.plan()


class _Builder(GraphBuilder):
    def __init__(self, g: Grouping, weight: Layout | None, bias: Layout | None) -> None:
        super().__init__()
        self._grouping = g
        self.mode = Typed("NORM_MODE", f"{g.kind.upper()}_NORM")
        given = [p for p in (weight, bias) if p]
        # The quickest engines for rows want parameters in the type of x, and the others float32.
        alike = g.kind in ("layer", "rms") and all(p.dtype == g.result.dtype for p in given)
        shape = given[0].shape if given else ()
        self._parameters = packed(shape, g.result.dtype if alike else g.compute)

    def like_x(self, written: bool = False) -> Tensor:
        return self._shaped(self._grouping.result.dtype, self._grouping.shape, written)

    def like_weight(self, written: bool = False) -> Tensor:
        return self._shaped(self._parameters.dtype, self._grouping.weights, written)

    def statistics(self, written: bool = False) -> dict[str, Tensor]:
        g = self._grouping
        names = ("INV_VARIANCE_DESC",) if g.kind == "rms" else ("MEAN_DESC", "INV_VARIANCE_DESC")
        return {name: self._shaped(g.compute, g.statistics, written) for name in names}

    def plan(self) -> _NormPlan:
        g = self._grouping
        return _NormPlan(self.build(), self._parameters, packed(g.statistics, g.compute))

    def _shaped(self, dtype: DType, grouped: Shape, written: bool) -> Tensor:
        shape = grouped[0], math.prod(grouped[1:3]), grouped[3], 1
        declare = self.output if written else self.input
        return declare(name_of(dtype), shape, packed_strides(shape, _CHANNELS_LAST))
