"""Asks cuDNN's heuristics which engines can run a graph, and keeps to those that are allowed."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import NamedTuple

from ....core.errors import LibraryError
from ..._shared.descriptors import Descriptors
from .descriptors import BackendDescriptors, reference
from .graph import Graph, Typed, node

_HEURISTICS = "HEUR_MODE_A", "HEUR_MODE_FALLBACK"
#: The statuses by which cuDNN declines a graph or an engine.
_REFUSALS = "CUDNN_STATUS_NOT_SUPPORTED", "CUDNN_STATUS_INTERNAL_ERROR_COMPILATION_FAILED"
_PRODUCTS = "OPERATION_CONVOLUTION", "OPERATION_MATMUL"
_MOST_NOTES = 32
_DESCRIPTOR = "BACKEND_DESCRIPTOR"


class Choice(NamedTuple):
    """An execution plan."""

    descriptor: int
    #: In bytes.
    workspace: int
    #: Destroys the descriptor.
    owner: Descriptors


class Search:
    """One graph's descriptors, which `owner` destroys."""

    def __init__(self, handle: int, graph: Graph, owner: Descriptors) -> None:
        #: What cuDNN said when it last declined.
        self.refusal = ""
        self._lib, self._graph, self._owner = owner.lib, graph, owner
        self._handle = Typed("HANDLE", handle)
        self._descriptors = BackendDescriptors(owner)
        self._barred = self._barred_notes()

    def choices(self, most_workspace: int) -> Iterator[Choice]:
        """The allowed plans, from the one that cuDNN expects to be fastest."""
        for config in self._configs():
            with self._declining():
                if not self._allowed(config):
                    continue
                choice = self._plan(config)
                if choice.workspace <= most_workspace:
                    yield choice
                else:
                    choice.owner.close()

    def _configs(self) -> Iterator[int]:
        made = self._descriptors
        with self._declining():
            graph = made.make(
                node("OPERATIONGRAPH", OPS=self._graph.operations, HANDLE=self._handle)
            )
            for mode in _HEURISTICS:
                with self._declining():
                    how = Typed("HEUR_MODE", mode)
                    asked = made.make(
                        node("ENGINEHEUR", OPERATION_GRAPH=reference(graph), MODE=how)
                    )
                    results = asked, "ENGINEHEUR", "RESULTS", _DESCRIPTOR
                    if room := [made.blank("ENGINECFG") for _ in range(made.count(*results))]:
                        yield from made.read(*results, room)

    def _allowed(self, config: int) -> bool:
        made = self._descriptors
        (engine,) = made.read(config, "ENGINECFG", "ENGINE", _DESCRIPTOR, [made.blank("ENGINE")])
        return all(
            barred.isdisjoint(made.read(engine, "ENGINE", notes, notes, [0] * _MOST_NOTES))
            for notes, barred in self._barred.items()
        )

    def _barred_notes(self) -> dict[str, set[int]]:
        lib, graph, engines = self._lib, self._graph, self._graph.engines
        # On float32 products, tensor cores mean TF32. An engine has the note even if it has no
        # products to compute. The first operand stands for the graph's type.
        multiplies = any(op.kind.startswith(_PRODUCTS) for op in graph.operations)
        single = multiplies and graph.operands[0].dtype == "float32"
        numerical = {
            "TENSOR_CORE": single and not engines.tf32,
            "DOWN_CONVERT_INPUTS": not engines.reduced_precision,
            "REDUCED_PRECISION_REDUCTION": not engines.reduced_precision,
            "NONDETERMINISTIC": not engines.nondeterministic,
        }
        notes = (f"CUDNN_NUMERICAL_NOTE_{name}" for name, barred in numerical.items() if barred)
        compiles = set() if engines.compiled else {lib.CUDNN_BEHAVIOR_NOTE_RUNTIME_COMPILATION}
        return {"NUMERICAL_NOTE": {getattr(lib, note) for note in notes}, "BEHAVIOR_NOTE": compiles}

    def _plan(self, config: int) -> Choice:
        self._owner.adopt(owner := Descriptors(self._lib), Descriptors.close)
        made, kind = BackendDescriptors(owner), "EXECUTION_PLAN"
        plan = made.make(node(kind, HANDLE=self._handle, ENGINE_CONFIG=reference(config)))
        return Choice(plan, made.read(plan, kind, "WORKSPACE_SIZE", "INT64", [0])[0], owner)

    @contextlib.contextmanager
    def _declining(self) -> Iterator[None]:
        try:
            yield
        except LibraryError as error:
            if not str(error.name).startswith(_REFUSALS):
                raise
            self.refusal = str(error)
