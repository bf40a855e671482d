"""Constant expressions and operands."""

from __future__ import annotations

import operator
import re
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from .lexer import Tokens, integer_value, is_name
from .syntax import (
    TYPES,
    UNSIGNED,
    Address,
    Array,
    Compound,
    Function,
    Immediate,
    Name,
    Negated,
    Operand,
    Register,
    Scope,
    Sink,
    Symbol,
    Variable,
)

_HEX_FLOAT = re.compile(r"0[fF][0-9a-fA-F]{8}|0[dD][0-9a-fA-F]{16}")
_DECIMAL_FLOAT = re.compile(r"(?:\d+\.\d*|\.\d+)(?:[eE][-+]?\d+)?|\d+[eE][-+]?\d+", re.ASCII)
_COMPONENTS = {letter: i for letters in ("xyzw", "rgba") for i, letter in enumerate(letters)}


def _divide(a: Any, b: Any) -> Any:
    if isinstance(a, float) or isinstance(b, float):
        return a / b
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


_LEVELS: tuple[dict[str, Callable[[Any, Any], Any]], ...] = (
    {"||": lambda a, b: bool(a or b)},
    {"&&": lambda a, b: bool(a and b)},
    {"|": operator.or_},
    {"^": operator.xor},
    {"&": operator.and_},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda a, b: a << min(b, 64), ">>": operator.rshift},
    {"+": operator.add, "-": operator.sub},
    {"*": operator.mul, "/": _divide, "%": lambda a, b: a % (1 << 64) % b},
)
_BINARY = {sign: (rank, f) for rank, level in enumerate(_LEVELS) for sign, f in level.items()}
_UNARY: dict[str, Callable[[Any], Any]] = {
    "-": operator.neg,
    "+": operator.pos,
    "~": operator.invert,
    "!": operator.not_,
}
_CASTS: dict[str, Callable[[Any], Any]] = {
    ".u64": lambda a: a & (1 << 64) - 1,
    ".s64": lambda a: (a + (1 << 63) & (1 << 64) - 1) - (1 << 63),
}


def constant(tokens: Tokens) -> Immediate:
    value = _binary(tokens, 0)
    if not tokens.accept("?"):
        return value
    chosen = tokens.nested(lambda: constant(tokens))
    tokens.expect(":")
    other = tokens.nested(lambda: constant(tokens))
    return chosen if value.value else other


def integer(tokens: Tokens) -> int:
    """An integer expression, as a signed 64-bit value."""
    value = constant(tokens).value
    if isinstance(value, float):
        raise tokens.error(f"expected an integer, found {value}")
    return int(_CASTS[".s64"](value))


def _evaluate(tokens: Tokens, function: Callable[..., Any], *arguments: Immediate) -> Immediate:
    try:
        value = function(*(argument.value for argument in arguments))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise tokens.error(f"bad constant expression: {error}") from None
    if isinstance(value, float):
        return Immediate(value)
    return Immediate(int(value) if abs(value) < 1 << 64 else value % (1 << 64))


def _binary(tokens: Tokens, lowest: int) -> Immediate:
    left = _unary(tokens)
    while tokens.next in _BINARY and _BINARY[tokens.next][0] >= lowest:
        rank, function = _BINARY[tokens.take()]
        left = _evaluate(tokens, function, left, _binary(tokens, rank + 1))
    return left


def _unary(tokens: Tokens) -> Immediate:
    token = tokens.next
    if (value := integer_value(token)) is not None:
        tokens.take()
        return Immediate(value)
    if _HEX_FLOAT.fullmatch(token):
        raw = bytes.fromhex(tokens.take()[2:])
        if len(raw) == 4:
            return Immediate(struct.unpack(">f", raw)[0], int.from_bytes(raw, "big"))
        return Immediate(struct.unpack(">d", raw)[0])
    if _DECIMAL_FLOAT.fullmatch(token):
        return Immediate(float(tokens.take()))
    if tokens.accept("WARP_SZ"):
        return Immediate(32)
    if token in _UNARY:
        function = _UNARY[tokens.take()]
    elif not tokens.accept("("):
        raise tokens.expected("an operand")
    elif tokens.next in _CASTS:
        function = _CASTS[tokens.take()]
        tokens.expect(")")
    else:
        inner = tokens.nested(lambda: constant(tokens))
        tokens.expect(")")
        return inner
    return _evaluate(tokens, function, tokens.nested(lambda: _unary(tokens)))


def encode(immediate: Immediate, type_: str, dtype: np.dtype[Any]) -> Array | None:
    """The constant as a one-element array, or None if it cannot have that type."""
    value = immediate.value
    if type_ == "pred":
        return np.array([value != 0])
    if isinstance(value, int) and dtype.kind != "f":
        bits = value & (1 << 8 * dtype.itemsize) - 1
        return np.array([bits], UNSIGNED[dtype.itemsize]).view(dtype)
    if type_ not in ("f16", "f32", "f64", "b32", "b64"):
        return None
    if immediate.single is not None and dtype.itemsize == 4:
        return np.array([immediate.single], TYPES["u32"]).view(dtype)
    with np.errstate(all="ignore"):
        return np.array([float(value)]).astype(f"f{dtype.itemsize}").view(dtype)


def operand(tokens: Tokens, scope: Scope, in_call: bool = False) -> Operand:
    def inner() -> Operand:
        return operand(tokens, scope)

    if tokens.accept("["):
        base = _simple(tokens, scope)
        if tokens.accept(","):
            return Compound("[", (base, *tokens.enclosed(inner, "]")))
        offset = integer(tokens) if tokens.next in ("+", "-") else 0
        tokens.expect("]")
        return Address(base, offset)
    if in_call and tokens.accept("("):
        return Compound("(", tuple(tokens.enclosed(inner, ")")))
    first: Operand
    if tokens.accept("{"):
        first = Compound("{", tuple(tokens.enclosed(inner, "}")))
    elif tokens.accept("!"):
        first = Negated(_simple(tokens, scope))
    else:
        first = _simple(tokens, scope)
    return Compound("|", (first, _simple(tokens, scope))) if tokens.accept("|") else first


def _simple(tokens: Tokens, scope: Scope) -> Operand:
    if tokens.accept("_"):
        return Sink()
    name, _, suffix = tokens.next.partition(".")
    if name == "WARP_SZ" or not is_name(name):
        return constant(tokens)
    text = tokens.take()
    found = scope.find(name)
    if not suffix and isinstance(found, Register | Compound):
        return found
    if isinstance(found, Compound) and _COMPONENTS.get(suffix, 8) < len(found.items):
        return found.items[_COMPONENTS[suffix]]
    if suffix or not isinstance(found, Variable | Function):
        return Name(text, scope)
    if isinstance(found, Variable) and found.type in TYPES and tokens.accept("["):
        index = integer(tokens)
        tokens.expect("]")
        return Symbol(found, index * TYPES[found.type].itemsize)
    return Symbol(found, integer(tokens) if tokens.next in ("+", "-") else 0)


def initial_value(tokens: Tokens, scope: Scope) -> Immediate | Symbol:
    """One element of an initialiser: a constant, an address, or `0xff00(...)` for a byte of one."""
    generic = tokens.accept("generic")
    if generic:
        tokens.expect("(")
    value = _simple(tokens, scope)
    if isinstance(value, Name):
        raise tokens.error(f"'{value.text}' is not declared")
    if not isinstance(value, Immediate | Symbol):
        raise tokens.error("an initial value must be a constant or an address")
    if generic:
        tokens.expect(")")
        if isinstance(value, Symbol) and tokens.next in ("+", "-"):
            value.offset += integer(tokens)
    if isinstance(value, Symbol) or not tokens.accept("("):
        return value
    byte = next((i for i in range(8) if value.value == 0xFF << 8 * i), None)
    if byte is None:
        raise tokens.error(f"{value.value} is not the mask of one byte")
    masked = tokens.nested(lambda: initial_value(tokens, scope))
    tokens.expect(")")
    if isinstance(masked, Symbol):
        return Symbol(masked.target, masked.offset, byte)
    return _evaluate(tokens, lambda a: a >> 8 * byte & 0xFF, masked)
