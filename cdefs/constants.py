"""Evaluate C's integer constant expressions: cffi takes neither casts nor sizeof in them."""

from __future__ import annotations

import operator
from typing import Any

from cffi import FFI
from pycparser import c_ast

from cdefs.preprocess import BUILTIN_TYPES

_UNARY: dict[str, Any] = {"-": operator.neg, "+": operator.pos, "~": operator.invert}
_BINARY = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.floordiv,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "|": operator.or_,
    "&": operator.and_,
}


class NotAnInteger(Exception):
    """The expression is not an integer constant."""


class Evaluator:
    """Knows the enumerators and typedefs seen so far in a translation unit."""

    def __init__(self) -> None:
        self.enumerators: dict[str, int] = {}
        self.typedefs: dict[str, Any] = {}
        self._ffi = FFI()

    def value(self, node: Any) -> int:
        match node:
            case c_ast.Constant(type=kind, value=text) if kind.endswith("int"):
                digits = text.rstrip("uUlL")
                return int(digits, 8 if digits.isdigit() and digits[0] == "0" else 0)
            case c_ast.ID(name=name) if name in self.enumerators:
                return self.enumerators[name]
            case c_ast.UnaryOp(op="sizeof", expr=c_ast.Typename(type=target)):
                return self._ffi.sizeof(self._scalar(target))
            case c_ast.UnaryOp(op=op) if op in _UNARY:
                return int(_UNARY[op](self.value(node.expr)))
            case c_ast.BinaryOp(op=op) if op in _BINARY:
                return int(_BINARY[op](self.value(node.left), self.value(node.right)))
            case c_ast.Cast():
                return int(self._ffi.cast(self._scalar(node.to_type.type), self.value(node.expr)))
        raise NotAnInteger(node)

    def _scalar(self, node: Any) -> str:
        match node:
            case c_ast.TypeDecl():
                return self._scalar(node.type)
            case c_ast.PtrDecl():
                return "uintptr_t"
            case c_ast.Enum():
                return "int"
            case c_ast.IdentifierType(names=[name]) if (
                name in self.typedefs and name not in BUILTIN_TYPES
            ):
                return self._scalar(self.typedefs[name])
            case c_ast.IdentifierType(names=names) if not {"float", "double"} & set(names):
                return " ".join(names)
        raise NotAnInteger(node)
