"""One formula for all the traces of a function that differ only in their numbers."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from .host_steps import Number, program
from .planning import Formula, Graph
from .program import Node
from .tracing import Traced
from .values import encoder

_MOST_FORMULAS = 256
#: So many operands and numbers leave room to spare among a kernel's parameters.
_MOST_PARAMETERS = 128

#: From a call's operands to those of the formula, which takes further numbers after them.
Extend = Callable[[tuple[Any, ...]], tuple[Any, ...]]


class _Known(NamedTuple):
    formula: Formula
    nodes: list[Node]
    #: The constant nodes that have been seen to change.
    varying: tuple[int, ...]


class Formulas:
    """A constant stays in the kernel, where the compiler can use it, until it first changes."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._known: dict[Hashable, _Known] = {}

    def of(self, traced: Traced, operands: int, fixed: Hashable) -> tuple[Formula, Extend | None]:
        """Traces with different `fixed` keep their constants apart."""
        trace = traced.trace
        nodes, constants = trace.nodes, trace.constants
        outline = tuple([node[:3] if n in constants else node for n, node in enumerate(nodes)])
        sources = tuple([number.position for number, _ in trace.scalars])
        key = fixed, operands, outline, sources, traced.outputs, traced.several
        varying: tuple[int, ...] = ()
        if known := self._known.get(key):
            varying = tuple(
                [n for n in constants if nodes[n] != known.nodes[n] or n in known.varying]
            )
        if not known or varying != known.varying:
            if operands + len(sources) + len(traced.outputs) + len(varying) > _MOST_PARAMETERS:
                varying = ()
            if len(self._known) >= _MOST_FORMULAS:
                self._known.clear()
            formula = Formula(self._name, _graph(traced, operands, varying))
            known = self._known[key] = _Known(formula, nodes, varying)
        computed = [number for number, _ in trace.scalars if number.position is None]
        return known.formula, _extension(computed, [constants[n] for n in varying])


def _graph(traced: Traced, operands: int, varying: tuple[int, ...]) -> Graph:
    """Each of its scalars is an operand as it stands."""
    trace = traced.trace
    nodes, wanted = list(trace.nodes), list(trace.scalars)
    for n in varying:
        nodes[n] = nodes[n]._replace(op="scalar", value=len(wanted))
        wanted.append(trace.constants[n])
    further = iter(range(operands, operands + len(wanted)))
    scalars = [
        encoder(operator.itemgetter(next(further) if n.position is None else n.position), dtype)
        for n, dtype in wanted
    ]
    return Graph(nodes, scalars, traced.outputs, traced.several)


def _extension(computed: list[Number], constants: list[tuple[Number, Any]]) -> Extend | None:
    fixed = tuple([_operand(number.value) for number, _ in constants])
    if not computed:
        return (lambda operands: operands + fixed) if fixed else None
    run = program(computed)
    return lambda operands: (*operands, *map(_operand, run(operands)), *fixed)


def _operand(number: Any) -> Any:
    # A bool converts as an int does, and only an int takes the short way.
    return int(number) if type(number) is bool else number
