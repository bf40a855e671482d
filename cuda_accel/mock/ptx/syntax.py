"""The parsed form of a PTX module."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .targets import Target

#: One value for each lane, or a single value that all lanes share.
Array = NDArray[Any]

#: The types that can be declared, loaded and stored, and how their values are held.
TYPES: dict[str, np.dtype[Any]] = {
    **{
        f"{prefix}{8 * size}": np.dtype(f"{kind}{size}")
        for prefix, kind in (("b", "u"), ("u", "u"), ("s", "i"))
        for size in (1, 2, 4, 8)
    },
    "f16": np.dtype("u2"),
    "bf16": np.dtype("u2"),
    "f16x2": np.dtype("u4"),
    "bf16x2": np.dtype("u4"),
    "f32": np.dtype("f4"),
    "f64": np.dtype("f8"),
    "b128": np.dtype("V16"),
    "pred": np.dtype("?"),
}
UNSIGNED: dict[int, np.dtype[Any]] = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}
VECTORS = {"v2": 2, "v4": 4, "v8": 8}


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


@dataclass(eq=False, slots=True)
class Register:
    name: str
    type: str


@dataclass(slots=True)
class Immediate:
    """A constant. `single` holds the exact bits of one written as 0fXXXXXXXX."""

    value: int | float
    single: int | None = None
    unsigned: bool = False


@dataclass(slots=True)
class Name:
    """An undeclared word: a label, which may be defined later, or a special register."""

    text: str
    scope: Scope


@dataclass(slots=True)
class Symbol:
    """The address of a variable or function. `byte` picks one byte of it, in an initialiser."""

    target: Variable | Function
    offset: int = 0
    byte: int | None = None


@dataclass(slots=True)
class Address:
    base: Operand
    offset: int


@dataclass(slots=True)
class Negated:
    predicate: Operand


@dataclass(slots=True)
class Compound:
    """Several operands: "{" a vector, "(" a call's list, "|" two results, "[" a texture's."""

    kind: str
    items: tuple[Operand, ...]


@dataclass(slots=True)
class Sink:
    """The `_` that discards a result."""


@dataclass(slots=True)
class Sum:
    """`a + 2`, or with an `array` its element `array[a + 2]`. The parser lowers it at once."""

    base: Operand | None
    offset: int
    array: Variable | None = None


Operand = Register | Immediate | Name | Symbol | Address | Negated | Compound | Sink | Sum


@dataclass(eq=False, slots=True)
class Variable:
    """Named memory. The space is "param" for a kernel's parameter, "argument" for a call's."""

    name: str
    space: str
    type: str
    size: int
    align: int
    line: int
    external: bool = False
    managed: bool = False
    #: If it is an array, the bytes that an index counts: a scalar's, whatever its shape.
    stride: int = 0
    #: Initial values by byte offset.
    initial: list[tuple[int, Immediate | Symbol]] = field(default_factory=list)


@dataclass(slots=True)
class Label:
    index: int


@dataclass(slots=True)
class Targets:
    """A label's list of branch targets. It is empty for a call's prototype or targets."""

    names: tuple[Name, ...]
    #: A function with the parameters of those that a call may reach.
    prototype: Function | None = None


@dataclass(frozen=True, slots=True)
class Source:
    """A line of the user's source."""

    file: int
    line: int
    #: The file and line of the code itself, perhaps in a header, and of each call that inlined it.
    inlined: tuple[tuple[int, int], ...] = field(default=(), compare=False)
    #: The compiler gave no line, so this is that of the code before it in the text.
    is_guess: bool = field(default=False, compare=False)


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    modifiers: tuple[str, ...]
    operands: tuple[Operand, ...]
    guard: Operand | None
    line: int
    source: Source | None
    #: What the interpreter lacks to run it, where its operands already show that.
    unmodelled: str = ""
    #: For a load that the compiler has widened, a bit for each byte that the source reads.
    used_bytes: int = -1

    @property
    def name(self) -> str:
        return ".".join((self.opcode, *self.modifiers))


@dataclass(eq=False, slots=True)
class Function:
    name: str
    line: int
    kernel: bool
    params: list[Variable | Register] = field(default_factory=list)
    results: list[Variable | Register] = field(default_factory=list)
    #: None where it is only declared.
    body: list[Instruction] | None = None
    #: What each call has its own copy of: local variables, and arguments in both directions.
    private: list[Variable] = field(default_factory=list)
    directives: dict[str, tuple[int, ...]] = field(default_factory=dict)
    #: Such as ".extern", or "".
    linkage: str = ""
    #: That of its module's target.
    capability: int = 0


@dataclass(slots=True)
class Module:
    target: Target
    functions: dict[str, Function] = field(default_factory=dict)
    variables: list[Variable] = field(default_factory=list)
    files: dict[int, str] = field(default_factory=dict)
    #: A line with each directive, type and special register that not every header allows.
    features: dict[str, int] = field(default_factory=dict)
    text: str = ""


Declared = Register | Compound | Variable | Function | Label | Targets

_NUMBERED = re.compile(r"(.*?)([0-9]{1,10})")


class Scope:
    """The names of one pair of braces. The registers of `%r<9>` are made when first used."""

    def __init__(self, parent: Scope | None = None) -> None:
        self.parent = parent
        self.names: dict[str, Declared] = {}
        self.ranges: dict[str, tuple[int, str, int]] = {}

    def find(self, name: str) -> Declared | None:
        scope: Scope | None = self
        while scope is not None:
            if found := scope.names.get(name) or (scope.ranges and scope.own(name)):
                return found
            scope = scope.parent
        return None

    def own(self, name: str) -> Declared | None:
        """The register of this name in one of this scope's ranges."""
        if match := _NUMBERED.fullmatch(name):
            count, type_, width = self.ranges.get(match[1], (0, "", 1))
            if int(match[2]) < count:
                plain = match[1] + str(int(match[2]))
                return self.names.setdefault(plain, make_register(plain, type_, width))
        return None


def make_register(name: str, type_: str, width: int) -> Register | Compound:
    """A register, or a vector of `width` of them."""
    if width == 1:
        return Register(name, type_)
    return Compound("{", tuple(Register(f"{name}.{i}", type_) for i in range(width)))


def short_name(path: str) -> str:
    """NVRTC puts the working folder before any name, even the <source> that stands for text."""
    return re.sub(r".*[/\\](<[\w/.]+>)$", r"\1", path)


def unescaped(path: str) -> str:
    """A path from `.file`, where compilers write a backslash, or what is not ASCII, as in C."""
    escape = rb"\\(?:[0-3][0-7]{2}|[\\bfnrt])"
    data = re.sub(
        escape, lambda m: m[0].decode("unicode_escape").encode("latin-1"), os.fsencode(path)
    )
    return os.fsdecode(data)
