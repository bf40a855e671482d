"""What an elementwise or reducing operation is, as plain data that any backend can run."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from ..core.layout import Shape

#: The dtypes that programs compute with, and their sizes.
ITEMSIZES = {
    "bool": 1, "int8": 1, "int16": 2, "int32": 4, "int64": 8, "uint8": 1, "uint16": 2,
    "uint32": 4, "uint64": 8, "float16": 2, "bfloat16": 2, "float32": 4, "float64": 8,
    "complex64": 8, "complex128": 16,
}  # fmt: skip


class Node(NamedTuple):
    """One value for each element. Its arguments already have the dtypes that `op` computes in."""

    #: "input", "scalar", "constant", "cast", "narrow", "where", "real", "imag", or a primitive of
    #: `UFUNCS`.
    op: str
    dtype: str
    #: The numbers of earlier nodes.
    args: tuple[int, ...] = ()
    #: Which input or scalar it is, or a constant's bytes.
    value: int | bytes | None = None


class Reduction(NamedTuple):
    #: "sum", "mean", "nanmean", "prod", "min", "max", "argmin", "argmax", "var" or "std".
    op: str
    #: It is accumulated at least as precisely as this node's dtype, and as float32.
    node: int
    #: What the result is stored as, and what it is cast to on the way there.
    dtype: str
    through: tuple[str, ...] = ()
    #: What "var" and "std" take from the number of elements.
    ddof: float = 0


class Program(NamedTuple):
    """Its operands are the inputs, then the stores, then the reductions' results."""

    nodes: tuple[Node, ...]
    #: The nodes that are written out for each element.
    stores: tuple[int, ...]
    reductions: tuple[Reduction, ...] = ()

    def dtypes_of(self, leaf: str) -> list[str]:
        """Those of the "input" or "scalar" nodes, which come in the order of their values."""
        return [node.dtype for node in self.nodes if node.op == leaf]

    def doubtful_powers(self) -> list[int]:
        """The powers of integers whose exponents the host has not seen, and may be negative."""
        return [
            number
            for number, node in enumerate(self.nodes)
            if node.op == "power"
            and node.dtype.startswith("int")
            and self.nodes[node.args[1]].op not in ("scalar", "constant")
        ]

    def operand_dtypes(self) -> list[str]:
        stored = [self.nodes[node].dtype for node in self.stores]
        return self.dtypes_of("input") + stored + [each.dtype for each in self.reductions]


@dataclass(frozen=True)
class Task:
    """A program over a shape. A store may be exactly an input; nothing else written overlaps."""

    program: Program
    shape: Shape
    #: For each operand, in bytes: zero where it is broadcast, or is a result and the axis reduced.
    strides: tuple[Shape, ...]
    #: The reduced axes, in order. "argmin" and "argmax" count along them in C order.
    axes: tuple[int, ...] = ()
    #: Whether it is quicker to start with the last elements. The results are the same.
    backwards: bool = False

    @cached_property
    def reports(self) -> bool:
        """Whether it can find an error in its data."""
        return bool(self.program.doubtful_powers())

    @cached_property
    def key(self) -> str:
        """Equal for equal tasks, and quicker to look up."""
        return repr(self)
