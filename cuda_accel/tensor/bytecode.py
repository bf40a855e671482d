"""What a function's bytecode can read, besides its arguments."""

from __future__ import annotations

import dis
import functools
import keyword
from collections.abc import Sequence
from types import CodeType
from typing import Any, NamedTuple

# Those of Python 3.11 to 3.14 that touch only the stack and the function's own variables. Imports,
# `try`, `with` and class patterns are left out on purpose.
_CONTAINED = frozenset({
    "BINARY_OP", "BINARY_SLICE", "BINARY_SUBSCR", "BUILD_CONST_KEY_MAP", "BUILD_LIST", "BUILD_MAP",
    "BUILD_SET", "BUILD_SLICE", "BUILD_STRING", "BUILD_TUPLE", "CALL", "CALL_FUNCTION_EX",
    "CALL_INTRINSIC_1", "CALL_KW", "COMPARE_OP", "CONTAINS_OP", "CONVERT_VALUE", "COPY",
    "COPY_FREE_VARS", "DELETE_FAST", "DICT_MERGE", "DICT_UPDATE", "END_FOR", "EXTENDED_ARG",
    "FORMAT_SIMPLE", "FORMAT_VALUE", "FORMAT_WITH_SPEC", "FOR_ITER", "GET_ITER", "GET_LEN", "IS_OP",
    "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT", "JUMP_FORWARD", "JUMP_IF_FALSE_OR_POP",
    "JUMP_IF_TRUE_OR_POP", "KW_NAMES", "LIST_APPEND", "LIST_EXTEND", "LIST_TO_TUPLE",
    "LOAD_ASSERTION_ERROR", "LOAD_CLOSURE", "LOAD_COMMON_CONSTANT", "LOAD_CONST", "LOAD_FAST",
    "LOAD_FAST_AND_CLEAR", "LOAD_FAST_BORROW", "LOAD_FAST_BORROW_LOAD_FAST_BORROW",
    "LOAD_FAST_CHECK", "LOAD_FAST_LOAD_FAST", "LOAD_SMALL_INT", "MAKE_CELL", "MAKE_FUNCTION",
    "MAP_ADD", "MATCH_SEQUENCE", "NOP", "NOT_TAKEN", "POP_ITER", "POP_JUMP_BACKWARD_IF_FALSE",
    "POP_JUMP_BACKWARD_IF_NONE", "POP_JUMP_BACKWARD_IF_NOT_NONE", "POP_JUMP_BACKWARD_IF_TRUE",
    "POP_JUMP_FORWARD_IF_FALSE", "POP_JUMP_FORWARD_IF_NONE", "POP_JUMP_FORWARD_IF_NOT_NONE",
    "POP_JUMP_FORWARD_IF_TRUE", "POP_JUMP_IF_FALSE", "POP_JUMP_IF_NONE", "POP_JUMP_IF_NOT_NONE",
    "POP_JUMP_IF_TRUE", "POP_TOP", "PRECALL", "PUSH_NULL", "RAISE_VARARGS", "RERAISE", "RESUME",
    "RETURN_CONST", "RETURN_GENERATOR", "RETURN_VALUE", "SET_ADD", "SET_FUNCTION_ATTRIBUTE",
    "SET_UPDATE", "STORE_FAST", "STORE_FAST_LOAD_FAST", "STORE_FAST_STORE_FAST", "STORE_SLICE",
    "STORE_SUBSCR", "SWAP", "TO_BOOL", "UNARY_INVERT", "UNARY_NEGATIVE", "UNARY_NOT",
    "UNARY_POSITIVE", "UNPACK_EX", "UNPACK_SEQUENCE", "YIELD_VALUE",
})  # fmt: skip
_STATEMENTS = {
    "IMPORT_NAME": "an import", "PUSH_EXC_INFO": "`try`", "BEFORE_WITH": "`with`",
    "LOAD_SPECIAL": "`with`", "LOAD_SUPER_ATTR": "`super`", "DELETE_SUBSCR": "`del`",
    "DELETE_ATTR": "`del`",
}  # fmt: skip
_ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
_CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT")
# Each of these reaches other attributes, by names that the bytecode does not show.
_REFLECTIVE = ("format", "format_map", "gi_frame")


class Unbounded(Exception):
    """What the function reads cannot be listed ahead of calling it."""


class Load(NamedTuple):
    """Of a global or a closure's variable, and at once of attributes and constant items of it."""

    name: str
    is_global: bool
    #: An attribute's name, or an item's key in a tuple of one.
    path: tuple[str | tuple[Any], ...]


class Reads(NamedTuple):
    loads: tuple[Load, ...]
    #: The name of every attribute that it takes of anything.
    attributes: tuple[str, ...]
    #: Whether it may turn an object into text.
    formats: bool
    #: The globals and the closure's variables that it assigns to, and the names of such attributes.
    stores: tuple[Load, ...]
    stored_attributes: tuple[str, ...]
    #: Whether it may ask if two objects are one.
    tells_apart: bool


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


@functools.lru_cache(maxsize=1024)
def reads_of(code: CodeType) -> Reads:
    """Those of the functions and comprehensions defined in it are included."""
    instructions = list(dis.get_instructions(code))
    loads, attributes, stores, stored, formats, tells_apart = [], [], [], [], False, False
    for at, instruction in enumerate(instructions):
        op, name = instruction.opname, instruction.argval
        if op in ("LOAD_GLOBAL", "LOAD_DEREF"):
            loads.append(Load(name, op == "LOAD_GLOBAL", _path(instructions, at + 1)))
        elif op in ("STORE_GLOBAL", "STORE_DEREF"):
            stores.append(Load(name, op == "STORE_GLOBAL", ()))
        elif op == "STORE_ATTR" and _is_ordinary(name):
            stored.append(name)
        elif op in _ATTRIBUTE and _is_ordinary(name):
            attributes.append(name)
        elif op not in _CONTAINED:
            what = _STATEMENTS.get(op) or f"{op} {instruction.argrepr}".strip()
            raise Unbounded(f"{code.co_name} has {what}")
        formats |= op.startswith("FORMAT") or (op == "BINARY_OP" and "%" in instruction.argrepr)
        tells_apart |= op == "IS_OP" and instructions[at - 1].opname not in _CONSTANT
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            reads = reads_of(inner)
            loads += reads.loads
            attributes += reads.attributes
            stores += reads.stores
            stored += reads.stored_attributes
            formats |= reads.formats
            tells_apart |= reads.tells_apart
    return Reads(
        tuple(dict.fromkeys(x for x in loads if x.is_global or x.name in code.co_freevars)),
        tuple(dict.fromkeys(attributes)),
        formats,
        tuple(dict.fromkeys(x for x in stores if x.is_global or x.name in code.co_freevars)),
        tuple(dict.fromkeys(stored)),
        tells_apart,
    )


def _is_ordinary(name: str) -> bool:
    """It will stand in a guard's source, so it must be a name and nothing more."""
    plain = name.isidentifier() and not keyword.iskeyword(name)
    return plain and not is_special(name) and name not in _REFLECTIVE


def _path(instructions: Sequence[dis.Instruction], at: int) -> tuple[str | tuple[Any], ...]:
    path: list[str | tuple[Any]] = []
    # What is jumped to also serves other values, as in `(a if c else b).rate`.
    while not (first := instructions[at]).is_jump_target:
        if first.opname in _ATTRIBUTE:
            path.append(first.argval)
            at += 1
        elif first.opname in _CONSTANT and type(first.argval) in (int, str):
            second = instructions[at + 1]
            subscripts = second.opname == "BINARY_SUBSCR" or (
                second.opname == "BINARY_OP" and second.argrepr == "[]"
            )
            if not subscripts or second.is_jump_target:
                break
            path.append((first.argval,))
            at += 2
        else:
            break
    return tuple(path)
