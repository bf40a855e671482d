"""From a traced function and its arguments' layouts to the results' layouts and the tasks.

Sizes may be symbols: see core/symbols.py.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_tuple

from ..core.dtypes import DType
from ..core.layout import (
    Layout,
    Shape,
    broadcast_shapes,
    broadcast_strides,
    memory_order,
    packed_in,
)
from ..core.symbols import opaque, packed
from .functions import name_of
from .host_steps import Getter, getter
from .program import Node, Program, Reduction, Task
from .rules import check_fits
from .tracing import trace_function
from .values import Reduced, Value, encoder

#: More in one kernel would not fit in its registers and shared memory.
MOST_REDUCTIONS = 4
_MOST_TRACES = 256
_MOST_PLANS = 512
_NEED_ELEMENTS = ("min", "max", "argmin", "argmax")
_packed_in = opaque(packed_in)


class Graph(NamedTuple):
    """A finished trace."""

    nodes: Sequence[Node]
    #: The bytes of each "scalar" node, by its value.
    scalars: Sequence[Getter]
    outputs: tuple[Value | Reduced, ...]
    several: bool


class Formula:
    """A function of tracers, with its traces and plans. Or one trace, made already."""

    def __init__(
        self, name: str, function: Callable[..., Any] | Graph, casting: str = "same_kind"
    ) -> None:
        self.name = name
        self._source = function
        #: The rule by which `out` takes a result.
        self.casting = casting
        #: Stands for it in other caches, which must not keep what the function refers to alive.
        self.token = object()
        self.trace = functools.lru_cache(_MOST_TRACES)(self._trace)
        #: Takes each argument's layout, or type if it is a number, and the layouts of `out`.
        self.plan = functools.lru_cache(_MOST_PLANS)(functools.partial(make_plan, self))

    def function(self, *args: Any) -> Any:
        """The formula as part of another trace."""
        assert not isinstance(self._source, Graph)
        return self._source(*args)

    def _trace(self, kinds: tuple[tuple[bool, DType | type], ...]) -> Graph:
        if isinstance(self._source, Graph):
            return self._source
        trace, outputs, several = trace_function(self._source, [kind for _, kind in kinds])
        scalars = [encoder(getter(number), dtype) for number, dtype in trace.scalars]
        return Graph(trace.nodes, scalars, outputs, several)


class Step(NamedTuple):
    task: Task
    #: The positions of the task's inputs among the arguments, and of the rest among the results.
    inputs: tuple[int, ...]
    outputs: tuple[int, ...]
    scalars: tuple[Getter, ...]


class Plan(NamedTuple):
    results: tuple[Layout, ...]
    #: One for each shape, and each set of reduced axes, among the results that are not empty.
    steps: tuple[Step, ...]
    several: bool


class _Output(NamedTuple):
    position: int
    held: Value | Reduced
    layout: Layout
    #: The shape that is walked, and the axes that are reduced.
    shape: Shape
    axes: tuple[int, ...] | None


def make_plan(
    formula: Formula, args: tuple[Layout | type, ...], outs: tuple[Layout | None, ...] | None
) -> Plan:
    # Tagged, since a dtype equals the type of its scalars.
    kinds = tuple((True, a.dtype) if isinstance(a, Layout) else (False, a) for a in args)
    traced = formula.trace(kinds)
    if outs is None:
        outs = (None,) * len(traced.outputs)
    elif len(outs) != len(traced.outputs):
        raise ValueError(
            f"{formula.name} has {len(traced.outputs)} results, but out has {len(outs)} buffers"
        )
    sources, outputs = _sources(traced.nodes), []
    for position, (held, out) in enumerate(zip(traced.outputs, outs, strict=True)):
        if out is not None:
            check_fits(held.dtype, out.dtype, formula.casting)
        used = sorted(sources[_root(held)])
        inputs = [layout for k in used if isinstance(layout := args[k], Layout)]
        shape = _broadcast_shape(formula.name, inputs)
        if isinstance(held, Reduced):
            outputs.append(_reduced_output(position, held, shape, out))
        else:
            if out is not None and broadcast_shapes(shape, out.shape) != out.shape:
                raise ValueError(f"out has shape {out.shape}, but the result's is {shape}")
            layout = out or _like(inputs, shape, held.dtype)
            outputs.append(_Output(position, held, layout, layout.shape, None))
    steps = tuple(_step(traced, args, group) for group in _groups(outputs))
    return Plan(tuple(output.layout for output in outputs), steps, traced.several)


def _root(held: Value | Reduced) -> int:
    return held.value.node if isinstance(held, Reduced) else held.node


def _sources(nodes: Sequence[Node]) -> list[frozenset[Any]]:
    """For each node, the positions of the inputs that it depends on."""
    sources: list[frozenset[Any]] = []
    for node in nodes:
        found = frozenset([node.value] if node.op == "input" else [])
        for arg in node.args:
            found = sources[arg] if found <= sources[arg] else found | sources[arg]
        sources.append(found)
    return sources


def _needed(nodes: Sequence[Node], roots: Sequence[int]) -> list[int]:
    found, stack = set(), list(roots)
    while stack:
        if (number := stack.pop()) not in found:
            found.add(number)
            stack += nodes[number].args
    return sorted(found)


def _leaves(nodes: Sequence[Node], needed: Sequence[int], op: str) -> list[int]:
    values = (nodes[number].value for number in needed if nodes[number].op == op)
    return [value for value in values if isinstance(value, int)]


def _broadcast_shape(name: str, inputs: Sequence[Layout]) -> Shape:
    shapes = [layout.shape for layout in inputs]
    if (shape := broadcast_shapes(*shapes)) is None:
        listed = " and ".join(map(str, shapes))
        raise ValueError(f"{name} cannot broadcast shapes {listed} together")
    return shape


def _like(inputs: Sequence[Layout], shape: Shape, dtype: DType) -> Layout:
    """Packed, with the axes in the order that the full-size inputs agree on, or else C order."""
    long = [axis for axis, n in enumerate(shape) if n > 1]
    orders = {
        tuple(axis for axis in memory_order(layout) if axis in long)
        for layout in inputs
        if layout.shape == shape and all(layout.strides[axis] for axis in long)
    }
    if len(orders) != 1 or orders == {tuple(long)}:
        return packed(shape, dtype)
    order = [*(axis for axis in range(len(shape)) if axis not in long), *orders.pop()]
    return _packed_in(tuple(order), shape, dtype)


def _reduced_output(position: int, held: Reduced, shape: Shape, out: Layout | None) -> _Output:
    # NumPy lets a 0-d array be reduced along its first or last axis.
    whole = held.axis is None or (not shape and held.axis in ((0,), (-1,)))
    chosen = range(len(shape)) if whole else held.axis or ()
    axes = tuple(sorted(normalize_axis_tuple(tuple(chosen), len(shape), "axis")))
    if held.name in _NEED_ELEMENTS and not all(shape[axis] for axis in axes):
        raise ValueError(f"there is no {held.name} of no elements: axes {axes} of shape {shape}")
    kept = (1 if axis in axes else n for axis, n in enumerate(shape))
    result = tuple(n for axis, n in enumerate(kept) if held.keepdims or axis not in axes)
    if out is not None and out.shape != result:
        raise ValueError(f"out has shape {out.shape}, but the result's is {result}")
    return _Output(position, held, out or packed(result, held.dtype), shape, axes)


def _groups(outputs: Sequence[_Output]) -> list[list[_Output]]:
    """Those that one kernel can make: its stores first, and then its reductions."""
    shapes = [output.shape for output in outputs]
    stores: dict[int, list[_Output]] = {}
    reductions: dict[tuple[int, tuple[int, ...]], list[_Output]] = {}
    for output in outputs:
        if not output.layout.size:
            continue
        shape = shapes.index(output.shape)
        if output.axes is None:
            stores.setdefault(shape, []).append(output)
        else:
            reductions.setdefault((shape, output.axes), []).append(output)
    groups = [
        stores.pop(shape, []) + alike[first : first + MOST_REDUCTIONS]
        for (shape, _), alike in reductions.items()
        for first in range(0, len(alike), MOST_REDUCTIONS)
    ]
    return groups + list(stores.values())


def _step(traced: Graph, args: Sequence[Any], group: Sequence[_Output]) -> Step:
    nodes, shape, axes = traced.nodes, group[-1].shape, group[-1].axes
    needed = _needed(nodes, [_root(output.held) for output in group])
    inputs, scalars = _leaves(nodes, needed, "input"), _leaves(nodes, needed, "scalar")
    numbers = {old: new for new, old in enumerate(needed)}
    places: dict[str, dict[Any, int]] = {
        op: {old: new for new, old in enumerate(leaves)}
        for op, leaves in (("input", inputs), ("scalar", scalars))
    }
    kept = []
    for node in (nodes[number] for number in needed):
        value = places[node.op][node.value] if node.op in places else node.value
        kept.append(Node(node.op, node.dtype, tuple(numbers[n] for n in node.args), value))
    stores, reductions = [], []
    strides = [broadcast_strides(args[position], len(shape)) for position in inputs]
    for _, held, layout, _, reduced in group:
        number, dtype = numbers[_root(held)], name_of(layout.dtype)
        steps = list(broadcast_strides(layout, len(layout.shape)))
        if isinstance(held, Reduced):
            through = held.casts[:-1] if held.dtype == layout.dtype else held.casts
            casts = tuple(map(name_of, through))
            reductions.append(Reduction(held.op, number, dtype, casts, held.ddof))
            for axis in () if held.keepdims else reduced or ():
                steps.insert(axis, 0)
        elif dtype == kept[number].dtype:
            stores.append(number)
        else:
            stores.append(len(kept))
            kept.append(Node("cast", dtype, (number,)))
        strides.append(tuple(steps))
    program = Program(tuple(kept), tuple(stores), tuple(reductions))
    return Step(
        Task(program, shape, tuple(strides), axes or ()),
        tuple(inputs),
        tuple(output.position for output in group),
        tuple(traced.scalars[k] for k in scalars),
    )
