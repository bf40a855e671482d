"""The accesses of shared and local memory in a cubin, by the line of PTX that each came from.

ptxas joins neighbouring accesses, keeps small arrays in registers, and spills. With line
information, its cubin tells all of that. Instructions have one encoding from sm_75 to sm_120.
"""

from __future__ import annotations

import functools
import struct
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .assembler import sections_of

_TABLE, _TEXT = ".nv_debug_line_sass", ".nv_debug_ptx_txt"
_INSTRUCTION = 16
#: LDS, STS in two forms, LDL and STL, by the low 12 bits.
_SPACES = {0x984: "shared", 0x388: "shared", 0x988: "shared", 0x983: "local", 0x387: "local"}
#: By bits 73 to 75.
_WIDTHS = (1, 1, 2, 2, 4, 8, 16, 16)
# The opcodes of DWARF's line programs.
_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _CONST_ADD_PC, _FIXED_ADVANCE_PC = 0, 1, 2, 3, 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2


class MachineCode(NamedTuple):
    #: The lines of the PTX that it was made from, without comments.
    ptx: list[bytes]
    #: The state space and the bytes of each access.
    accesses: dict[int, list[tuple[str, int]]]


@functools.lru_cache(maxsize=8)
def read_machine_code(cubin: bytes) -> MachineCode | None:
    """None if it has no table of lines."""
    sections, symbols = sections_of(cubin)
    if _TABLE not in sections or _TEXT not in sections:
        return None
    functions: dict[int, str] = {}
    for kind, form in ((".rela", "<Q4xI8x"), (".rel", "<Q4xI")):
        if relocations := sections.get(kind + _TABLE):
            functions |= {at: symbols[i] for at, i in struct.iter_unpack(form, relocations.data)}
    accesses: dict[int, list[tuple[str, int]]] = defaultdict(list)
    for at, rows in _sequences(sections[_TABLE].data):
        if at not in functions or not (code := sections.get(f".text.{functions[at]}")):
            return None
        starts, lines = np.array(rows).T
        words = np.frombuffer(code.data, "<u8").reshape(-1, 2)
        opcodes = words[:, 0] & 0xFFF
        for index in np.isin(opcodes, list(_SPACES)).nonzero()[0].tolist():
            row = starts.searchsorted(index * _INSTRUCTION, "right") - 1
            if 0 <= row < len(rows) - 1:
                width = _WIDTHS[int(words[index, 1]) >> 9 & 7]
                accesses[int(lines[row])].append((_SPACES[int(opcodes[index])], width))
    return MachineCode(sections[_TEXT].data.split(b"\0"), dict(accesses))


def _sequences(table: bytes) -> Iterator[tuple[int, list[tuple[int, int]]]]:
    """For each function, where its address is in the table, and its rows of offset and line."""
    at = 0

    def number(signed: bool = False) -> int:
        nonlocal at
        value = shift = 0
        while True:
            byte, at = table[at], at + 1
            value, shift = value | (byte & 0x7F) << shift, shift + 7
            if byte < 0x80:
                return value - (1 << shift) if signed and byte & 0x40 else value

    while at < len(table):
        size, _, header, unit, _, base, span, special = struct.unpack_from("<IHIBBbBB", table, at)
        operands, end, at = table[at + 14 : at + 14 + special], at + 4 + size, at + 10 + header
        function, offset, line, rows = 0, 0, 1, list[tuple[int, int]]()
        while at < end:
            opcode, at = table[at], at + 1
            if opcode >= special:
                steps, lines = divmod(opcode - special, span)
                offset, line = offset + steps * unit, line + base + lines
                rows.append((offset, line))
            elif opcode == _COPY:
                rows.append((offset, line))
            elif opcode == _ADVANCE_PC:
                offset += number() * unit
            elif opcode == _ADVANCE_LINE:
                line += number(signed=True)
            elif opcode == _CONST_ADD_PC:
                offset += (255 - special) // span * unit
            elif opcode == _FIXED_ADVANCE_PC:
                offset, at = offset + struct.unpack_from("<H", table, at)[0], at + 2
            elif opcode == _EXTENDED:
                length = number()
                if table[at] == _SET_ADDRESS:
                    function, offset = at + 1, int.from_bytes(table[at + 1 : at + length], "little")
                elif table[at] == _END_SEQUENCE:
                    yield function, [*rows, (offset, line)]
                    offset, line, rows = 0, 1, []
                at += length
            else:
                for _ in range(operands[opcode]):
                    number()
