"""Read one library's API, for one CUDA major, from its headers."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast
from pycparser.c_parser import ParseError

from cdefs.constants import Evaluator, NotAnInteger
from cdefs.libraries import Library
from cdefs.preprocess import BUILTIN_TYPES, is_own, preprocess

_TAGS = {c_ast.Struct: "struct", c_ast.Union: "union", c_ast.Enum: "enum"}


@dataclass
class Api:
    """Declarations are pycparser nodes, in the headers' order, by the name that they define."""

    types: dict[str, Any] = field(default_factory=dict)
    functions: dict[str, Any] = field(default_factory=dict)
    variables: dict[str, Any] = field(default_factory=dict)
    constants: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)


def walk(node: Any, kind: Any = c_ast.Node) -> Iterator[Any]:
    """`node` and everything under it that is a `kind`."""
    if isinstance(node, kind):
        yield node
    for child in node:
        yield from walk(child, kind)


def read_api(library: Library, include_dirs: list[Path]) -> Api:
    text, macros = preprocess(library, include_dirs)
    api = Api()
    evaluator = Evaluator()
    for node in CParser().parse(text).ext:
        if not isinstance(node, c_ast.Decl | c_ast.Typedef) or node.name in BUILTIN_TYPES:
            continue
        if isinstance(node, c_ast.Decl) and node.name:
            if "static" in node.storage or node.funcspec or not is_own(library, node.coord.file):
                continue
            if isinstance(node.type, c_ast.FuncDecl):
                node.storage = []
                api.functions[node.name] = node
            else:
                api.variables[node.name] = node
        elif names := _defined_names(node):
            _fold(node, evaluator)
            api.types[names[0]] = node

    _make_handles_integers(api.types)
    own = [node for node in api.types.values() if is_own(library, node.coord.file)]
    api.types = _reachable(api.types, [*own, *api.functions.values(), *api.variables.values()])
    for node in api.types.values():
        for item in walk(node, c_ast.Enumerator):
            api.constants[item.name] = evaluator.enumerators[item.name]
    for name, body in macros.items():
        if body != name and body in api.functions:
            api.aliases[name] = body
        else:
            with contextlib.suppress(NotAnInteger, ParseError):
                api.constants[name] = evaluator.value(_expression(body, evaluator))
    return api


def _has_body(tag: Any) -> bool:
    return (tag.values if isinstance(tag, c_ast.Enum) else tag.decls) is not None


def _tag_name(tag: Any) -> str:
    return f"{_TAGS[type(tag)]} {tag.name}"


def _defined_names(node: Any) -> list[str]:
    names = [node.name] if node.name else []
    names += [_tag_name(tag) for tag in walk(node, tuple(_TAGS)) if tag.name and _has_body(tag)]
    return names or [item.name for item in walk(node, c_ast.Enumerator)]


def _fold(node: Any, evaluator: Evaluator) -> None:
    """Replace enumerators' values and array lengths with plain numbers."""
    for enum in walk(node, c_ast.EnumeratorList):
        value = -1
        for item in enum.enumerators:
            value = evaluator.value(item.value) if item.value else value + 1
            evaluator.enumerators[item.name] = value
            item.value = c_ast.Constant("int", str(value))
    for array in walk(node, c_ast.ArrayDecl):
        if array.dim:
            array.dim = c_ast.Constant("int", str(evaluator.value(array.dim)))
    if isinstance(node, c_ast.Typedef):
        evaluator.typedefs[node.name] = node.type


def _make_handles_integers(types: dict[str, Any]) -> None:
    """cffi refuses one module's struct pointer in another module. An integer crosses freely."""
    defined = {name for node in types.values() for name in _defined_names(node)}

    def is_opaque(target: Any) -> bool:
        match target:
            case c_ast.TypeDecl(type=c_ast.Struct(decls=None) as tag):
                return _tag_name(tag) not in defined
            # cuBLASLt gives its descriptors a size, so that they can also live on the stack.
            case c_ast.TypeDecl(type=c_ast.IdentifierType(names=[name])):
                opaque = name == "void" or name.endswith("Opaque_t")
                return opaque or (name in types and is_opaque(types[name].type))
        return False

    for name, node in types.items():
        if isinstance(node.type, c_ast.PtrDecl) and is_opaque(node.type.type):
            node.type = c_ast.TypeDecl(name, [], None, c_ast.IdentifierType(["uintptr_t"]))
            node.quals = []


def _reachable(types: dict[str, Any], roots: list[Any]) -> dict[str, Any]:
    owners = {name: node for node in types.values() for name in _defined_names(node)}
    seen = set()
    while roots:
        node = roots.pop()
        if node not in seen:
            seen.add(node)
            used = [name for item in walk(node, c_ast.IdentifierType) for name in item.names]
            used += [_tag_name(tag) for tag in walk(node, tuple(_TAGS))]
            roots += [owners[name] for name in used if name in owners]
    return {name: node for name, node in types.items() if node in seen}


def _expression(text: str, evaluator: Evaluator) -> Any:
    words = set(re.findall(r"\w+", text))
    types = sorted(words & {*evaluator.typedefs, *BUILTIN_TYPES})
    preamble = "".join(f"typedef int {name};" for name in types)
    return CParser().parse(f"{preamble} int value = ({text});").ext[-1].init
