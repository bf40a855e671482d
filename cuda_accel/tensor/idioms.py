"""Finds the calls of `getattr`, `super` and the like whose effect the bytecode spells out."""

from __future__ import annotations

import functools
import re
from collections.abc import Sequence
from dis import Instruction, get_instructions
from types import CodeType
from typing import Any, NamedTuple

ATTRIBUTE = ("LOAD_ATTR", "LOAD_METHOD")
CONSTANT = ("LOAD_CONST", "LOAD_SMALL_INT")
_SILENT = ("PRECALL", "PUSH_NULL", "EXTENDED_ARG")
_LETTERS = {
    **dict.fromkeys(("LOAD_FAST", "LOAD_FAST_BORROW", "LOAD_FAST_CHECK"), "L"),
    **dict.fromkeys(("LOAD_GLOBAL", "LOAD_DEREF"), "G"),
    **dict.fromkeys(ATTRIBUTE, "a"),
    **{"BUILD_TUPLE": "T", "LOAD_SUPER_ATTR": "s"},
}
_LONGEST = 32

# What follows the function's load, in those letters. S is a string, K another constant, i takes an
# item, and a digit is a call with so many arguments.
_VALUE = "[LG](?:a|[LGKS]i)*"
_PROBE = re.compile(f"{_VALUE}(?P<name>S)(?:2|(?:[KS]|{_VALUE})3)")
_PATTERNS = {
    "getattr": _PROBE,
    "hasattr": _PROBE,
    "isinstance": re.compile(f"{_VALUE}(?P<classes>Ga*|(?:Ga*)+T)2"),
    "super": re.compile("(?:0(?=a)|(?P<classes>Ga*)[LG](?:2(?=a)|(?=s)))(?P<name>[as])"),
    "type": re.compile("(?P<name>[LG])1"),
}


class Use(NamedTuple):
    """What becomes of a value that is loaded, provided that the built-in names are Python's own."""

    #: The built-in function that it is, "class" if that only compares it, or else nothing.
    role: str = ""
    #: The attribute that the function gives. For `type`, it is its argument's name.
    name: str = ""


def subscripts(instruction: Instruction) -> bool:
    op = instruction.opname
    return op == "BINARY_SUBSCR" or (op == "BINARY_OP" and instruction.argrepr == "[]")


def uses(instructions: Sequence[Instruction]) -> dict[int, Use]:
    """By the places of loads, and of the instructions that take an attribute of `super()`."""
    found = {}
    for at, instruction in enumerate(instructions):
        if instruction.opname != "LOAD_GLOBAL" or (role := instruction.argval) not in _PATTERNS:
            continue
        places = []
        for place in range(at + 1, min(at + _LONGEST, len(instructions))):
            if instructions[place].is_jump_target:
                break
            places += [place] * (instructions[place].opname not in _SILENT)
        if not (match := _PATTERNS[role].match("".join(_letter(instructions[k]) for k in places))):
            continue
        groups = {name: places[slice(*match.span(name))] for name in match.re.groupindex}
        classes = [instructions[place] for place in groups.get("classes", ())]
        letters = "".join(map(_letter, classes))
        if letters.endswith("T") and classes[-1].arg != letters.count("G"):
            continue
        for place in groups.get("classes", ()):
            if _letter(instructions[place]) == "G":
                found[place] = Use("class")
        named = groups.get("name", [])
        found[at] = Use(role, "".join(instructions[place].argval for place in named))
        if role == "super":
            found[named[0]] = Use()
    return found


@functools.lru_cache(maxsize=256)
def callees(code: CodeType) -> frozenset[int]:
    """The offsets of the instructions that take an attribute only to call it, as `a.b(c)` does."""
    found, waiting = set(), dict[tuple[Any, ...], int]()
    for instruction in get_instructions(code):
        where = instruction.positions
        if where is None or where.col_offset is None or instruction.opname in _SILENT:
            continue
        # Of the expressions that start at one place, each is the first part of the next.
        offset = waiting.pop(start := (where.lineno, where.col_offset), None)
        if instruction.opname in ATTRIBUTE:
            waiting[start] = instruction.offset
        elif instruction.opname == "CALL" and offset is not None:
            found.add(offset)
    return frozenset(found)


def _letter(instruction: Instruction) -> str:
    if instruction.opname in CONSTANT:
        return "S" if type(instruction.argval) is str else "K"
    if instruction.opname == "CALL":
        return str(min(instruction.argval, 9))
    return "i" if subscripts(instruction) else _LETTERS.get(instruction.opname, "?")
