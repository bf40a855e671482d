"""Tells the race check which of Triton's loads are spare.

Where a tensor has fewer elements than the block has threads, several threads load each element, and
one of them stores it. In an update in place, the others' loads race with that store, and nothing
depends on what they read. So such a load is waived, and done again by just the threads that store.
"""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple

_STATEMENT = re.compile(r"\s*(@!?%\w+\s+)?([a-z][\w.:]*)\s+([^;]*);\s*(?://.*)?")
_REGISTER = re.compile(r"%[a-z]+\d+")
_ADDRESS = re.compile(r"\[[^\]]*\]")
#: The instructions whose only effect is a result, which depends on no other thread.
_ARITHMETIC = re.compile(
    r"(abs|add|and|bf[ei]|clz|copysign|cos|cvt|div|ex2|fma|lg2|lop3|mad|max|min|mov|mul|neg|not|or"
    r"|popc|prmt|rcp|rem|rsqrt|selp|set|setp|sh[flr]|sin|sqrt|sub|tanh|xor)\."
)


class _Line(NamedTuple):
    guard: str = ""
    opcode: str = ""
    address: str = ""
    results: tuple[str, ...] = ()


def _parsed(text: str) -> tuple[_Line, list[str]]:
    """Also the registers that it reads. What is not understood reads all that it names."""
    if not (match := _STATEMENT.fullmatch(text)):
        return _Line(), _REGISTER.findall(text)
    guard, opcode, operands = (match[1] or "").strip(), match[2], match[3]
    first = ""
    if _ARITHMETIC.match(opcode) or opcode.startswith("ld.global"):
        first, operands = re.split(
            r"(?<=\})|," if operands[:1] == "{" else ",", f"{operands},", maxsplit=1
        )
    address = "".join(_ADDRESS.findall(operands)[:1])
    line = _Line(guard, opcode, address, tuple(_REGISTER.findall(first)))
    return line, _REGISTER.findall(guard + operands)


def _uses(load: _Line, lines: list[_Line], readers: dict[str, list[int]]) -> set[int]:
    """The stores that depend on it, or none if anything else does."""
    waiting, seen, stores = list(load.results), set(load.results), set()
    while waiting:
        for number in readers[register := waiting.pop()]:
            line = lines[number]
            if _ARITHMETIC.match(line.opcode):
                waiting += set(line.results) - seen
                seen.update(line.results)
            elif line.opcode.startswith("st.global") and register not in _REGISTER.findall(
                line.guard + line.address
            ):
                stores.add(number)
            else:
                return set()
    return stores


def with_spare_loads_waived(ptx: str) -> str:
    """Each line keeps its number."""
    texts, lines, readers = ptx.split("\n"), list[_Line](), defaultdict(list)
    for number, text in enumerate(texts):
        line, read = _parsed(text)
        lines.append(line)
        for register in read:
            readers[register].append(number)
    stored = {line.address for line in lines if line.opcode.startswith("st.global") and line.guard}
    for number, load in enumerate(lines):
        if not (load.opcode.startswith("ld.global") and load.address in stored):
            continue
        stores = _uses(load, lines, readers)
        guards = {lines[store].guard for store in stores}
        in_place = [store for store in stores if lines[store].address == load.address]
        if in_place and len(guards) == 1 and (guard := guards.pop()) not in ("", load.guard):
            texts[number] += " // cuda_accel: ignore[races]"
            again = f"{{ .reg .b32 again; {guard} ld.global.u8 again, {load.address}; }}"
            texts[min(in_place)] = again + texts[min(in_place)]
    return "\n".join(texts)
