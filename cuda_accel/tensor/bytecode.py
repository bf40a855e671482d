"""What a function's bytecode can read, besides its arguments."""

from __future__ import annotations

import dis
import functools
import keyword
import re
from collections.abc import Sequence
from types import CodeType
from typing import Any, NamedTuple

from . import idioms
from .idioms import ATTRIBUTE, CONSTANT, Use

# Those of Python 3.11 to 3.14 that touch only the stack and the function's own variables. Imports
# and class patterns are left out on purpose.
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
    "BEFORE_WITH", "CHECK_EXC_MATCH", "LOAD_SPECIAL", "POP_EXCEPT", "WITH_EXCEPT_START",
    "DELETE_SUBSCR", "CLEANUP_THROW", "END_SEND", "GET_YIELD_FROM_ITER", "SEND",
})  # fmt: skip
_STATEMENTS = {"IMPORT_NAME": "an import", "LOAD_SUPER_ATTR": "`super`", "DELETE_ATTR": "`del`"}
# The instructions that can end a statement, besides jumps.
_ENDS = ("STORE", "DELETE", "POP", "RE", "RAISE", "YIELD", "END", "PUSH_EXC_INFO", "FOR_ITER")
#: The special attributes that lead to nothing else.
HARMLESS = ("__name__", "__call__", "__len__", "__iter__", "__array_namespace__")
# Each of these reaches other attributes, by names that the bytecode does not show.
_REFLECTIVE = ("format", "format_map", "gi_frame")
_DOTTED = re.compile(r"\{[^{}:]*[.[]")

#: Each step is an attribute's name, or an item's key in a tuple of one.
Path = tuple[str | tuple[Any], ...]


class Unbounded(Exception):
    """What the function reads cannot be listed ahead of calling it."""


class Load(NamedTuple):
    """Of a global or a closure's variable, and at once of attributes and constant items of it."""

    name: str
    is_global: bool
    path: Path = ()
    use: Use = Use()


class Reads(NamedTuple):
    loads: tuple[Load, ...]
    #: The name of every attribute that it takes of anything. Those that it appends to are apart.
    attributes: tuple[str, ...]
    appended: tuple[str, ...]
    #: The globals and the closure's variables that it assigns to, and the names of such attributes.
    stores: tuple[Load, ...]
    stored_attributes: tuple[str, ...]
    #: The code in it that has `try` or `with`.
    handlers: tuple[CodeType, ...]
    #: Whether it may turn an object into text, ask if two objects are one, or use `__class__`.
    formats: bool = False
    tells_apart: bool = False
    takes_classes: bool = False


def is_special(name: str) -> bool:
    return name.startswith("__") and name.endswith("__")


@functools.lru_cache(maxsize=1024)
def reads_of(code: CodeType) -> Reads:
    """Those of the functions and comprehensions defined in it are included."""
    instructions = _without_messages(list(dis.get_instructions(code)))
    uses = idioms.uses(instructions)
    found: dict[str, list[Any]] = {field: [] for field in Reads._fields}
    for at, instruction in enumerate(instructions):
        op, name = instruction.opname, instruction.argval
        if op in ("LOAD_GLOBAL", "LOAD_DEREF"):
            path = _path(instructions, at + 1)
            found["loads"].append(Load(name, op == "LOAD_GLOBAL", path, uses.get(at, Use())))
        elif op in ("STORE_GLOBAL", "STORE_DEREF"):
            found["stores"].append(Load(name, op == "STORE_GLOBAL"))
        elif op == "STORE_ATTR" and is_ordinary(name):
            found["stored_attributes"].append(name)
        elif op == "PUSH_EXC_INFO":
            found["handlers"].append(code)
        elif at in uses:
            pass  # An attribute of `super()`, which the load of `super` stands for.
        elif op in ATTRIBUTE and name == "format" and _is_template(instructions, at):
            found["formats"].append(True)
        elif op in ATTRIBUTE and name == "__class__":
            found["takes_classes"].append(instructions[at + 1].argval != "__name__")
        elif op in ATTRIBUTE and (is_ordinary(name) or name in HARMLESS):
            after = instructions[at + 1]
            appends = after.opname in ATTRIBUTE and after.argval == "append"
            found["appended" if appends else "attributes"].append(name)
        elif op not in _CONTAINED:
            what = _STATEMENTS.get(op) or f"{op} {instruction.argrepr}".strip()
            raise Unbounded(f"{code.co_name} has {f'.{name}' if op in ATTRIBUTE else what}")
        if op.startswith("FORMAT") or (op == "BINARY_OP" and "%" in instruction.argrepr):
            found["formats"].append(True)
        if op == "IS_OP" and instructions[at - 1].opname not in CONSTANT:
            found["tells_apart"].append(True)
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            for field, value in reads_of(inner)._asdict().items():
                found[field] += value if isinstance(value, tuple) else [value]
    for field in "loads", "stores":
        found[field] = [x for x in found[field] if x.is_global or x.name in code.co_freevars]
    lists: list[Any] = [
        any(each) if field in Reads._field_defaults else tuple(dict.fromkeys(each))
        for field, each in found.items()
    ]
    return Reads(*lists)


def is_ordinary(name: str) -> bool:
    """It will stand in a guard's source, so it must be a name and nothing more."""
    plain = name.isidentifier() and not keyword.iskeyword(name)
    return plain and not is_special(name) and name not in _REFLECTIVE


def _is_template(instructions: Sequence[dis.Instruction], at: int) -> bool:
    """Whether that takes an attribute of a constant text whose fields name no attributes."""
    text = instructions[at - 1]
    is_text = text.opname in CONSTANT and type(text.argval) is str
    return is_text and not (instructions[at].is_jump_target or _DOTTED.search(text.argval))


def _without_messages(instructions: list[dis.Instruction]) -> list[dis.Instruction]:
    """Less the operands of `raise`, since a call that gets to those is not kept."""
    kept, is_operand = [], False
    for instruction in reversed(instructions):
        is_operand &= not (instruction.opname.startswith(_ENDS) or "JUMP" in instruction.opname)
        if not is_operand:
            kept.append(instruction)
        is_operand |= instruction.opname == "RAISE_VARARGS"
        is_operand &= not instruction.is_jump_target
    return kept[::-1]


def _path(instructions: Sequence[dis.Instruction], at: int) -> Path:
    path: list[str | tuple[Any]] = []
    # What is jumped to also serves other values, as in `(a if c else b).rate`.
    while not (first := instructions[at]).is_jump_target:
        if first.opname in ATTRIBUTE:
            path.append(first.argval)
            at += 1
        elif first.opname in CONSTANT and type(first.argval) in (int, str):
            second = instructions[at + 1]
            if not idioms.subscripts(second) or second.is_jump_target:
                break
            path.append((first.argval,))
            at += 2
        else:
            break
    return tuple(path)
