"""Attention on cuDNN's fused engines."""

from __future__ import annotations

import functools
import math
from typing import Any, NamedTuple

import numpy as np

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.dtypes import as_dtype
from .....core.layout import Layout, Shape, layout_of, packed, packed_in
from .....driver.memory.arrays import Arrays
from .....tensor.fusion import fuse
from ...actor import DnnActor
from ...actor.attention import KEY_TILE, Fused, run_attention, run_attention_backward
from ...actor.graph import ALIGNMENT
from ..call import Call, lies_as
from ..repeats import ColdCall
from . import graphs
from .problem import MOST_ELEMENTS, Operands, Problem

_SINGLE = as_dtype("float32")
_WORD = packed((1,), as_dtype("uint64"))
_HEADS_INSIDE = (0, 2, 1, 3)


class _AttentionPlan(NamedTuple):
    layouts: tuple[Layout, ...]
    mask: Layout | None
    fused: Fused
    #: The same graph, told the lengths.
    bounded: Fused | None = None


def forward(
    port: Port, p: Problem, given: Operands, out: GpuBuffer | None, save: bool
) -> tuple[GpuBuffer, GpuBuffer | None]:
    """The output, and if `save` the logarithm of each softmax's denominator."""
    q, k, v, mask, seed = given
    aligned = not (q._address | k._address | v._address) % ALIGNMENT
    plan = _forward_plan(
        p, q._layout, k._layout, v._layout, (q if out is None else out)._layout,
        None if mask is None else mask._layout, aligned, save,
    )  # fmt: skip
    for_q, for_k, for_v, for_output = plan.layouts
    call = Call(port, "attention")
    args = [call.read(q, "q", for_q), call.read(k, "k", for_k), call.read(v, "v", for_v)]
    if mask is not None or seed is not None:
        args += _options(port, call, given, plan.mask)
    output, address = call.write(out, for_output)
    args.append(address)
    logsumexp = None
    if save:
        logsumexp, address = call.write(None, packed(p.rows, _SINGLE))
        args.append(address)
    call.run(run_attention, plan.fused, args)
    return output, logsumexp


def backward(
    port: Port, p: Problem, given: Operands, output: GpuBuffer, logsumexp: GpuBuffer,
    d_output: GpuBuffer, outs: tuple[GpuBuffer | None, ...],
) -> list[GpuBuffer]:  # fmt: skip
    inputs = {"q": given.q, "k": given.k, "v": given.v, "output": output, "grad": d_output}
    models = [x if out is None else out for x, out in zip(given[:3], outs, strict=True)]
    plan = _backward_plan(
        p, tuple(x._layout for x in inputs.values()), tuple(x._layout for x in models),
        None if given.mask is None else given.mask._layout,
        not any(x._address % ALIGNMENT for x in inputs.values()),
    )  # fmt: skip
    call, rows = Call(port, "attention_backward"), packed(p.rows, _SINGLE)
    named = zip(inputs.items(), plan.layouts[:5], strict=True)
    args = [call.read(x, name, layout) for (name, x), layout in named]
    args += [call.read(logsumexp, "tape", rows), *_options(port, call, given, plan.mask)]
    written = [call.write(*each) for each in zip(outs, plan.layouts[5:], strict=True)]
    written += [call.write(None, scratch) for scratch in (rows, packed(given.q.shape, _SINGLE))]
    args += [address for _, address in written]
    call.run(run_attention_backward, plan.fused, plan.bounded, args, (p.batch, p.queries, p.keys))
    return [gradient for gradient, _ in written[:3]]


def remember(cold: ColdCall, p: Problem, q: Layout, k: Layout, v: Layout) -> None:
    """After a call with no mask, dropout, tape or `out`."""
    plan = _forward_plan(p, q, k, v, q, None, True, False)
    if all(map(lies_as, (q, k, v), plan.layouts)):
        cold.remember_graph("attention", *plan.fused, plan.layouts[3])


def _options(port: Port, call: Call, given: Operands, layout: Layout | None) -> list[int]:
    addresses, mask = [], given.mask
    if mask is not None and layout:
        if mask.dtype == np.bool_:
            mask = _additive._on(DnnActor)(mask, layout.dtype)
        addresses.append(call.read_by_words(mask, "attn_mask", layout))
    if given.seed is not None:
        offset = port.parts[Arrays].zeros(_WORD.shape, _WORD.dtype)
        addresses += [call.read(word, "seed", _WORD) for word in (given.seed, offset)]
    return addresses


@fuse
def _additive(visible: Any, dtype: Any) -> Any:
    return np.where(visible, 0.0, -math.inf).astype(dtype)


@functools.lru_cache(maxsize=1024)
def _forward_plan(
    p: Problem, q: Layout, k: Layout, v: Layout, model: Layout, mask: Layout | None,
    aligned: bool, save: bool,
) -> _AttentionPlan:  # fmt: skip
    layouts = *(_readable(x, aligned) for x in (q, k, v)), _fresh(model, q, p.shapes[3])
    bias = _bias(p, mask)
    return _AttentionPlan(layouts, bias, graphs.forward(p, layouts, bias, save))


@functools.lru_cache(maxsize=1024)
def _backward_plan(
    p: Problem, inputs: tuple[Layout, ...], models: tuple[Layout, ...], mask: Layout | None,
    aligned: bool,
) -> _AttentionPlan:  # fmt: skip
    gradients = (_fresh(model, inputs[0], model.shape) for model in models)
    layouts, bias = (*(_readable(x, aligned) for x in inputs), *gradients), _bias(p, mask)
    bounded = graphs.backward(p, layouts, bias, True) if p.keys % KEY_TILE else None
    return _AttentionPlan(layouts, bias, graphs.backward(p, layouts, bias, False), bounded)


def _readable(x: Layout, aligned: bool) -> Layout:
    """Its own layout if an engine can read that. cuDNN does not check, and crashes."""
    fresh = _fresh(x, x, x.shape)
    axes = zip(x.shape, x.strides, fresh.strides, strict=True)
    *outer, inner = strides = tuple(step if n > 1 else other for n, step, other in axes)
    size = x.dtype.itemsize
    rows = aligned and inner == size and all(step > 0 and not step % ALIGNMENT for step in outer)
    if rows and x.extent()[1] <= MOST_ELEMENTS * size:
        return layout_of(x.shape, strides, x.dtype, True)
    return fresh


def _fresh(model: Layout, typed: Layout, shape: Shape) -> Layout:
    """With no gaps, and a position's heads side by side if they are so in `model`."""
    inside = min(shape[1:3]) > 1 and 0 < model.strides[1] < model.strides[2]
    return packed_in(_HEADS_INSIDE if inside else range(len(shape)), shape, typed.dtype)


def _bias(p: Problem, mask: Layout | None) -> Layout | None:
    if not (mask and p.mask):
        return None
    return packed(p.mask, p.dtype if mask.dtype == np.bool_ else mask.dtype)
