"""Declarations of registers, variables and parameters."""

from __future__ import annotations

import math
from dataclasses import dataclass

from .expressions import encode, initial_value, integer
from .lexer import Tokens
from .syntax import (
    TYPES,
    VECTORS,
    Declared,
    Immediate,
    Register,
    Scope,
    Symbol,
    Variable,
    make_register,
)

OPAQUE_TYPES = ("texref", "samplerref", "surfref")
_LARGEST = 1 << 36
_LARGEST_ALIGNMENT = 1 << 16


@dataclass
class _Element:
    """What comes between a declaration's state space and its names."""

    type: str = ""
    width: int = 1
    align: int = 0
    managed: bool = False

    @property
    def size(self) -> int:
        return TYPES.get(self.type, TYPES["u64"]).itemsize


def define(tokens: Tokens, scope: Scope, name: str, declared: Declared) -> None:
    earlier = scope.names.get(name)
    if earlier is not None and not (isinstance(earlier, Variable) and earlier.external):
        raise tokens.error(f"'{name}' is declared twice")
    scope.names[name] = declared


def attributes(tokens: Tokens) -> set[str]:
    """The words in the parentheses after `.attribute`."""
    tokens.expect("(")
    words, depth = set(), 1
    while depth:
        word = tokens.take()
        depth += (word == "(") - (word == ")")
        words.add(word)
    return words


def _element(tokens: Tokens) -> _Element:
    element = _Element()
    pointer = False
    while tokens.next.startswith("."):
        word = tokens.take()[1:]
        if word == "align":
            align = tokens.integer()
            if align.bit_count() != 1 or align > _LARGEST_ALIGNMENT:
                raise tokens.error(f"alignment {align} is not a power of two up to 65536")
            # After .ptr it describes what is pointed at, and does not move the parameter.
            element.align = element.align if pointer else align
        elif word == "attribute":
            element.managed = ".managed" in attributes(tokens)
        elif word in VECTORS:
            element.width = VECTORS[word]
        elif not element.type and (word in TYPES or word in OPAQUE_TYPES):
            element.type = word
        elif word == "ptr" or (pointer and word in ("global", "shared", "const", "local")):
            pointer = True
        else:
            raise tokens.error(f"'.{word}' does not belong in this declaration")
    if not element.type:
        raise tokens.expected("a type")
    return element


def registers(tokens: Tokens, scope: Scope) -> None:
    """The rest of a `.reg` statement."""
    element = _element(tokens)
    if element.type in OPAQUE_TYPES:
        raise tokens.error(f"a register cannot be a .{element.type}")

    def one() -> None:
        name = tokens.name()
        if not tokens.accept("<"):
            define(tokens, scope, name, make_register(name, element.type, element.width))
            return
        if name in scope.ranges:
            raise tokens.error(f"the registers '{name}<>' are declared twice")
        scope.ranges[name] = (tokens.integer(), element.type, element.width)
        tokens.expect(">")

    tokens.separated(one)
    tokens.expect(";")


def variables(tokens: Tokens, scope: Scope, space: str, external: bool) -> list[Variable]:
    """The rest of a statement that declares memory."""
    element = _element(tokens)
    declared = tokens.separated(lambda: _variable(tokens, scope, space, element, external))
    tokens.expect(";")
    return declared


def parameter(tokens: Tokens, scope: Scope, kernel: bool) -> Variable | Register:
    if not kernel and tokens.accept(".reg"):
        element = _element(tokens)
        if element.width != 1 or element.type not in TYPES:
            raise tokens.error("a parameter in a register must be a scalar")
        register = Register(tokens.name(), element.type)
        define(tokens, scope, register.name, register)
        return register
    tokens.expect(".param")
    return _variable(tokens, scope, "param" if kernel else "argument", _element(tokens), False)


def _variable(
    tokens: Tokens, scope: Scope, space: str, element: _Element, external: bool
) -> Variable:
    line, name = tokens.line, tokens.name()
    if element.type == "pred":
        raise tokens.error(f"'{name}' cannot be a .pred: only registers can")
    shape = []
    while tokens.accept("["):
        shape.append(0 if tokens.next == "]" else integer(tokens))
        tokens.expect("]")
    if element.width > 1:
        shape.append(element.width)
    align = element.align or element.size * element.width
    variable = Variable(name, space, element.type, 0, align, line, external, element.managed)
    define(tokens, scope, name, variable)
    if tokens.accept("="):
        if space not in ("global", "const") or external:
            raise tokens.error(f"'{name}' cannot have an initial value")
        if element.type in OPAQUE_TYPES:
            while tokens.take() != "}":
                pass
        else:
            count = _initialiser(tokens, scope, variable, shape, 0)
            shape[:1] = [length or count for length in shape[:1]]
    variable.size = math.prod(shape) * element.size
    if min(shape, default=0) < 0 or variable.size > _LARGEST:
        raise tokens.error(f"'{name}' has an impossible size")
    if variable.size == 0 and not external and space != "argument":
        raise tokens.error(f"'{name}' needs a size")
    return variable


def _initialiser(
    tokens: Tokens, scope: Scope, variable: Variable, shape: list[int], offset: int
) -> int:
    """Read the values of one array, or one value. Returns how many there were."""
    dtype = TYPES[variable.type]
    if not shape:
        value = initial_value(tokens, scope)
        if not _fits(value, variable.type):
            raise tokens.error(f"this initial value does not suit the .{variable.type} variable")
        variable.initial.append((offset, value))
        return 1
    stride = math.prod(shape[1:]) * dtype.itemsize
    count = 0

    def item() -> None:
        nonlocal count
        if shape[0] and count >= shape[0]:
            raise tokens.error(f"too many initial values for '{variable.name}'")
        _initialiser(tokens, scope, variable, shape[1:], offset + count * stride)
        count += 1

    tokens.expect("{")
    tokens.enclosed(item, "}")
    return count


def _fits(value: Immediate | Symbol, type_: str) -> bool:
    if isinstance(value, Immediate):
        return type_ != "b128" and encode(value, type_, TYPES[type_]) is not None
    if isinstance(value.target, Variable) and value.target.space not in ("global", "const"):
        return False
    return type_ in (("u64", "b64", "s64") if value.byte is None else ("u8", "b8", "s8"))
