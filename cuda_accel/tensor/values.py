"""What stands for a function's arguments while it is traced, and the nodes that they leave."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..core.dtypes import DType
from .functions import name_of
from .host_steps import Getter
from .host_steps import Number as Number
from .program import Node

#: Beyond this the compiler takes minutes.
MOST_STEPS = 10_000


class Trace:
    """Each distinct node, once. An input's value is its position among the arguments."""

    def __init__(self) -> None:
        self.nodes: list[Node] = []
        #: What each "scalar" node stands for, by its value, and each "constant", by its number.
        self.scalars: list[tuple[Number, DType]] = []
        self.constants: dict[int, tuple[Number, DType]] = {}
        self.open = True
        #: The nodes that depend on a buffer. The others stand for numbers.
        self.arrays: set[int] = set()
        self._numbers: dict[Node, int] = {}
        self._scalars: dict[tuple[Number, DType], Value] = {}
        self._steps = 0

    def count_step(self) -> None:
        if self._steps == MOST_STEPS:
            raise ValueError(f"a fused function has at most {MOST_STEPS:,} steps: split it up")
        self._steps += 1

    def add(self, op: str, dtype: DType, args: tuple[Value, ...] = (), value: Any = None) -> Value:
        node = Node(op, name_of(dtype), tuple(arg.node for arg in args), value)
        if node not in self._numbers:
            self.count_step()
            self._numbers[node] = len(self.nodes)
            if op == "input" or not self.arrays.isdisjoint(node.args):
                self.arrays.add(len(self.nodes))
            self.nodes.append(node)
        return Value(self._numbers[node], dtype)

    def typed(self, operand: Value | Number, dtype: DType) -> Value:
        """A cast, or for a Python number NumPy's conversion, which refuses what does not fit."""
        if isinstance(operand, Value):
            return operand if operand.dtype == dtype else self.add("cast", dtype, (operand,))
        use = operand, dtype
        if operand.constant:
            value = self.add("constant", dtype, value=np.array(operand.value, dtype).tobytes())
            self.constants.setdefault(value.node, use)
            return value
        if use not in self._scalars:
            self._scalars[use] = self.add("scalar", dtype, value=len(self.scalars))
            self.scalars.append(use)
        return self._scalars[use]


def encoder(get: Getter, dtype: DType) -> Getter:
    return lambda args: np.array(get(args), dtype).tobytes()


class Value(NamedTuple):
    node: int
    dtype: DType

    @property
    def kind(self) -> DType:
        return self.dtype


class Reduced(NamedTuple):
    #: As the user called it, and the `Reduction`'s.
    name: str
    op: str
    value: Value
    dtype: DType
    axis: tuple[int, ...] | None
    keepdims: bool
    #: The dtypes that `astype` has since given it, in order.
    casts: tuple[DType, ...] = ()
    ddof: float = 0
