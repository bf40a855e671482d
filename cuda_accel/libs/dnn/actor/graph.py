"""Graphs for cuDNN's backend API, as plain data.

Kinds, attributes, types and constants go by their C names, without the prefixes that they share.
"""

from __future__ import annotations

import functools
import pickle
from collections.abc import Sequence
from typing import Any, NamedTuple

from ....core.layout import Layout, Shape
from ..._shared.dtypes import name_of

#: cuDNN's fast kernels want addresses that are multiples of this.
ALIGNMENT = 16

DATA_TYPES = {
    "float16": "HALF", "bfloat16": "BFLOAT16", "float32": "FLOAT", "float64": "DOUBLE",
    "int32": "INT32", "int64": "INT64", "bool": "BOOLEAN",
}  # fmt: skip


class Typed(NamedTuple):
    """An attribute's value with its `CUDNN_TYPE_*`. A str is a constant's name after `CUDNN_`."""

    type: str
    value: Any


class Node(NamedTuple):
    """A `CUDNN_BACKEND_*_DESCRIPTOR`, and its attributes in the order that they are set."""

    kind: str
    attributes: tuple[tuple[str, Any], ...]


class Tensor(NamedTuple):
    uid: int
    dtype: str
    shape: Shape
    #: In elements.
    strides: Shape
    #: It exists only between two operations.
    virtual: bool = False
    #: It is one number, which the call gives in place of an address.
    by_value: bool = False


class Engines(NamedTuple):
    """Which of cuDNN's engines may run a graph."""

    #: Those that round float32 inputs to TF32.
    tf32: bool = False
    #: Those that round inputs, or partial sums, to fewer digits than were asked for.
    reduced_precision: bool = False
    #: Those whose results differ in the last digits from one call to the next.
    nondeterministic: bool = True
    #: Those that compile a kernel for the graph, which takes up to seconds.
    compiled: bool = True


class Graph:
    """Operations, and the tensors that a call must give, in order. Cheap to hash and to send."""

    __slots__ = ("_pickled", "engines", "key", "operands", "operations", "outputs")

    def __init__(
        self,
        operations: tuple[Node, ...],
        operands: tuple[Tensor, ...],
        outputs: tuple[int, ...],
        engines: Engines,
    ) -> None:
        self.operations = operations
        self.operands = operands
        #: The positions of the operands that are written.
        self.outputs = outputs
        self.engines = engines
        fields = operations, operands, outputs, engines
        self.key = repr(fields)
        self._pickled = pickle.dumps(fields)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and other.key == self.key

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickled, (self._pickled,)


@functools.lru_cache(maxsize=1024)
def _unpickled(fields: bytes) -> Graph:
    return Graph(*pickle.loads(fields))


def node(kind: str, **attributes: Any) -> Node:
    """A descriptor. An attribute that is None is left unset.

    A value is a bool, an int (INT64), a float (DOUBLE), a `Tensor`, a `Node`, a tuple of one of
    those, or `Typed`.
    """
    return Node(kind, tuple(item for item in attributes.items() if item[1] is not None))


def data_type(dtype: str) -> Typed:
    return Typed("DATA_TYPE", f"DATA_{DATA_TYPES[dtype]}")


def compute_type(dtype: str) -> str:
    """What arithmetic on a float type is done in."""
    return "float64" if dtype == "float64" else "float32"


def packed_strides(shape: Shape, order: Sequence[int] | None = None) -> Shape:
    """In elements. `order` lists the axes from the longest stride to the shortest."""
    strides, step = [0] * len(shape), 1
    for axis in reversed(order or range(len(shape))):
        strides[axis], step = step, step * max(shape[axis], 1)
    return tuple(strides)


def described(layout: Layout) -> tuple[str, Shape, Shape]:
    """A layout's dtype, shape and strides, as `GraphBuilder.input` and `output` take them."""
    size = layout.dtype.itemsize
    return name_of(layout.dtype), layout.shape, tuple(step // size for step in layout.strides)


class GraphBuilder:
    """A call gives one argument for each `input`, `output` and `value`, in the order of those."""

    def __init__(self) -> None:
        self._tensors: list[Tensor] = []
        self._outputs: list[Tensor] = []
        self._operations: list[Node] = []

    def input(self, dtype: str, shape: Shape, strides: Shape | None = None) -> Tensor:
        return self._tensor(dtype, shape, strides)

    def output(self, dtype: str, shape: Shape, strides: Shape | None = None) -> Tensor:
        self._outputs.append(self.input(dtype, shape, strides))
        return self._outputs[-1]

    def value(self, dtype: str, rank: int) -> Tensor:
        """A number from the host: float32, float64, int32 or int64."""
        return self._tensor(dtype, (1,) * rank, None, by_value=True)

    def virtual(self, dtype: str, shape: Shape, strides: Shape | None = None) -> Tensor:
        return self._tensor(dtype, shape, strides, virtual=True)

    def add(self, kind: str, **attributes: Any) -> None:
        """Append the operation `CUDNN_BACKEND_OPERATION_{kind}_DESCRIPTOR`."""
        self._operations.append(node(f"OPERATION_{kind}", **attributes))

    def pointwise(
        self,
        mode: str,
        x: Tensor,
        b: Tensor | None = None,
        t: Tensor | None = None,
        *,
        out: Tensor | None = None,
        compute: str | None = None,
        **settings: Any,
    ) -> Tensor:
        """Append `CUDNN_POINTWISE_{mode}`. Its result is `out`, or a virtual tensor shaped as x.

        `BINARY_SELECT` gives x where t holds, and b elsewhere. `settings` are the
        `CUDNN_ATTR_POINTWISE_*`.
        """
        compute = compute or compute_type(x.dtype)
        out = out or self.virtual(compute, x.shape, x.strides)
        mode_of, precision = Typed("POINTWISE_MODE", f"POINTWISE_{mode}"), data_type(compute)
        how = node("POINTWISE", MODE=mode_of, MATH_PREC=precision, **settings)
        self.add("POINTWISE", PW_DESCRIPTOR=how, XDESC=x, BDESC=b, TDESC=t, YDESC=out)
        return out

    def build(self, engines: Engines | None = None) -> Graph:
        operands = tuple(tensor for tensor in self._tensors if not tensor.virtual)
        outputs = tuple(map(operands.index, self._outputs))
        return Graph(tuple(self._operations), operands, outputs, engines or Engines())

    def _tensor(self, dtype: str, shape: Shape, strides: Shape | None, **rest: Any) -> Tensor:
        uid = len(self._tensors) + 1
        self._tensors.append(Tensor(uid, dtype, shape, strides or packed_strides(shape), **rest))
        return self._tensors[-1]
