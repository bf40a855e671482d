"""How a kernel's PTX uses the textures and surfaces that it is given.

The hardware answers a fetch of the wrong kind with zeros, and no error.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from ...compiler.ptx import without_comments
from ...core.ptx_patterns import FUNCTION

_MARKS = ("tex.", "tld4.", "suld.", "sust.", "sured.")
_HEADING = re.compile(r"(?=\.(?:entry|func)\b)")
_NAME = re.compile(FUNCTION)
_FETCH = re.compile(r"\b((?:tex|tld4|suld|sust|sured)\.[\w.]++)[^;\[]*+\[\s*+([%\w$]++)")
_GEOMETRY = re.compile(r"\.(a?(?:[123]d|cube))\.")
_LOAD = re.compile(r"\bld\.param\.[bu]64\s++([%\w$]++)\s*+,\s*+\[\s*+([%\w$]++)\s*+\]")
_WORD = re.compile(r"[%\w$]++")


class Form(NamedTuple):
    """What an instruction needs of an object, or what an object offers."""

    #: As PTX spells it, or "fetch" for `tex1Dfetch`.
    geometry: str
    #: "floats" or "integers" for a texture, and "bytes" for a surface.
    values: str
    #: Whether a kernel may have the object swapped for its twin.
    either: bool = False


class Fetches(NamedTuple):
    #: Those of all the code that the kernel may run.
    anywhere: frozenset[Form]
    #: By position, for each parameter that goes nowhere but straight into such instructions.
    direct: dict[int, frozenset[Form]]
    #: Which of "texture" and "surface" it may use. Without its PTX, that is both.
    kinds: frozenset[str] = frozenset(("texture", "surface"))


def fetches_of(ptx: str | None, symbol: str) -> Fetches:
    if ptx is not None and not any(mark in ptx for mark in _MARKS):
        return Fetches(frozenset(), {}, frozenset())
    parts = _HEADING.split(without_comments(ptx or ""))
    start = re.compile(rf"\.entry\s++{re.escape(symbol)}\s*+\(([^()]*+)\)")
    kernel = next(filter(None, map(start.match, parts)), None)
    if kernel is None:
        return Fetches(frozenset(), {})
    body = kernel.string[kernel.end() :]
    anywhere = {_form(name) for code in _reached(body, parts) for name, _ in _FETCH.findall(code)}
    fetches, loads, words = _FETCH.findall(body), _LOAD.findall(body), _WORD.findall(body)
    direct = {}
    for position, declaration in enumerate(kernel[1].split(",")):
        parameter = "".join(_WORD.findall(declaration)[-1:])
        registers = [register for register, source in loads if source == parameter]
        uses = [name for name, register in fetches if register in registers]
        mentions = sum(word == parameter or word in registers for word in words)
        if mentions == 2 * len(registers) + len(uses):
            direct[position] = frozenset(map(_form, uses))
    kinds = {"surface" if form.values == "bytes" else "texture" for form in anywhere}
    return Fetches(frozenset(anywhere), direct, frozenset(kinds))


def _reached(body: str, parts: list[str]) -> list[str]:
    """It, and the functions and kernels that it names, and so on. A pointer may lead to any."""
    named = dict[str, str]()
    for part in parts:
        if found := _NAME.match(part):
            named[found[1]] = named.get(found[1], "") + part
    reached = [body]
    for code in reached:
        if ".callprototype" in code or ".calltargets" in code:
            return parts
        reached += [named.pop(word) for word in set(_WORD.findall(code)) if word in named]
    return reached


def _form(instruction: str) -> Form:
    found = _GEOMETRY.search(instruction)
    geometry, (result, coordinates) = found[1] if found else "", instruction.split(".")[-2:]
    if instruction.startswith("su"):
        return Form(geometry, "bytes")
    if (geometry, coordinates) == ("1d", "s32"):
        geometry = "fetch"
    return Form(geometry, "floats" if result.startswith("f") else "integers")
