"""Shared libraries, written with no compiler, whose functions jump to what Python sets."""

from __future__ import annotations

import ctypes
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from .entry import CALL_BACK, PYTHON_FUNCTIONS, RETURN_ZERO

_SLOTS = "cuda_accel_slots"
_PAGE, _STUB = 4096, 24
_TABLE = 1 + len(PYTHON_FUNCTIONS)
_HEADER, _SEGMENT = struct.Struct("<4s4B8xHHIQQQIHHHHHH"), struct.Struct("<IIQQQQQQ")
_SECTION, _SYMBOL = struct.Struct("<IIQQQQIIQQ"), struct.Struct("<IBBHQQ")
_ET_DYN, _EM_X86_64 = 3, 62
_PT_LOAD, _PT_DYNAMIC, _PT_GNU_STACK = 1, 2, 0x6474E551
_READ_EXECUTE, _READ_WRITE = 5, 6
_DT_NEEDED, _DT_HASH, _DT_STRTAB, _DT_SYMTAB = 1, 4, 5, 6
_DT_STRSZ, _DT_SYMENT, _DT_SONAME = 10, 11, 14
_DT_VERSYM, _DT_VERDEF, _DT_VERDEFNUM = 0x6FFFFFF0, 0x6FFFFFFC, 0x6FFFFFFD
#: One version, with its name.
_VERSION = struct.Struct("<4H5I")
_SHT_PROGBITS, _SHT_STRTAB, _SHT_DYNAMIC, _SHT_DYNSYM = 1, 3, 6, 11
_GLOBAL_OBJECT, _GLOBAL_FUNCTION = 0x11, 0x12
# mov r11, [rip + slot]; lea r10, [rip + table]; jmp [r10]
_JUMP = struct.Struct("<3si3si3s")
_LOAD_SLOT, _FIND_TABLE, _ENTER = b"\x4c\x8b\x1d", b"\x4c\x8d\x15", b"\x41\xff\x22"
_AFTER_STUBS = RETURN_ZERO + CALL_BACK


def _aligned(offset: int, to: int = 16) -> int:
    return -(-offset // to) * to


def _elf_hash(name: str) -> int:
    value = 0
    for byte in name.encode():
        value = (value << 4) + byte
        value = (value ^ (value >> 24 & 0xF0)) & 0xFFFFFFF
    return value


def _image(soname: str, names: Sequence[str], needed: str | None) -> bytes:
    """Each name has a stub of code, and a slot, which follow the table of entry.py."""
    strings, at = bytearray(b"\0"), {}
    for text in (soname, needed or "", *names, _SLOTS):
        at[text] = len(strings)
        strings += text.encode("utf-8", "surrogateescape") + b"\0"
    count = len(names) + 2
    symbols = _aligned(_HEADER.size + 4 * _SEGMENT.size)
    texts = symbols + _SYMBOL.size * count
    table = _aligned(texts + len(strings))
    versions = _aligned(table + 4 * (3 + count))
    version = _aligned(versions + 2 * count)
    code = _aligned(version + _VERSION.size)
    dynamic = _aligned(code + _STUB * len(names) + len(_AFTER_STUBS), _PAGE)
    tags = [(_DT_NEEDED, at[needed])] if needed else []
    tags += [(_DT_SONAME, at[soname]), (_DT_HASH, table), (_DT_STRTAB, texts)]
    tags += [(_DT_VERSYM, versions), (_DT_VERDEF, version), (_DT_VERDEFNUM, 1)]
    tags += [(_DT_SYMTAB, symbols), (_DT_STRSZ, len(strings)), (_DT_SYMENT, _SYMBOL.size), (0, 0)]
    slots = dynamic + 16 * len(tags)
    end = slots + 8 * (_TABLE + len(names))
    # The loader reads only segments, and a linker only sections.
    sections = [
        (0, 0, 0, 0, 0, 0),
        (_SHT_PROGBITS, code, dynamic, 0, 0, 0),
        (_SHT_STRTAB, texts, texts + len(strings), 0, 0, 0),
        (_SHT_DYNSYM, symbols, texts, 2, 1, _SYMBOL.size),
        (_SHT_DYNAMIC, dynamic, slots, 2, 0, 16),
    ]
    image = bytearray(end)
    _HEADER.pack_into(
        image, 0, b"\x7fELF", 2, 1, 1, 0, _ET_DYN, _EM_X86_64, 1, 0, _HEADER.size, end, 0,
        _HEADER.size, _SEGMENT.size, 4, _SECTION.size, len(sections), 2,
    )  # fmt: skip
    segments = [
        (_PT_LOAD, _READ_EXECUTE, 0, dynamic, _PAGE),
        (_PT_LOAD, _READ_WRITE, dynamic, end, _PAGE),
        (_PT_DYNAMIC, _READ_WRITE, dynamic, slots, 8),
        (_PT_GNU_STACK, _READ_WRITE, 0, 0, 16),
    ]
    for index, (kind, access, low, high, alignment) in enumerate(segments):
        fields = kind, access, low, low, low, high - low, high - low, alignment
        _SEGMENT.pack_into(image, _HEADER.size + index * _SEGMENT.size, *fields)
    for index, name in enumerate(names):
        stub = code + _STUB * index
        # Each distance counts from the end of its instruction.
        slot, start = slots + 8 * (_TABLE + index) - (stub + 7), slots - (stub + 14)
        _JUMP.pack_into(image, stub, _LOAD_SLOT, slot, _FIND_TABLE, start, _ENTER)
        place = symbols + _SYMBOL.size * (index + 1)
        _SYMBOL.pack_into(image, place, at[name], _GLOBAL_FUNCTION, 0, 1, stub, _STUB)
    _SYMBOL.pack_into(image, texts - _SYMBOL.size, at[_SLOTS], _GLOBAL_OBJECT, 0, 1, slots, 8)
    struct.pack_into(f"{len(_AFTER_STUBS)}s", image, code + _STUB * len(names), _AFTER_STUBS)
    image[texts : texts + len(strings)] = strings
    # One bucket, whose chain goes through all symbols.
    struct.pack_into(f"<{3 + count}I", image, table, 1, count, count - 1, 0, *range(count - 1))
    # NVIDIA's symbols have their library's soname for a version, and what links to them asks for
    # it. These have none, which will do for any, but the library must define it.
    struct.pack_into(f"<{count}H", image, versions, 0, *[1] * (count - 1))
    _VERSION.pack_into(image, version, 1, 0, 2, 1, _elf_hash(soname), 20, 0, at[soname], 0)
    for index, tag in enumerate(tags):
        struct.pack_into("<QQ", image, dynamic + 16 * index, *tag)
    for kind, low, high, link, info, entry in sections:
        image += _SECTION.pack(0, kind, 2 * bool(kind), low, low, high - low, link, info, 1, entry)
    return bytes(image)


def _address(function: Any) -> int:
    return ctypes.cast(function, ctypes.c_void_p).value or 0


class Forwarder:
    """A library that is loaded under a soname, so that whoever asks for that name gets it.

    What it does not define is looked for in `needed`. Unless open, its functions do nothing.
    """

    def __init__(self, path: Path, names: Sequence[str], needed: str | None = None) -> None:
        path.write_bytes(_image(path.name, names, needed))
        library = ctypes.CDLL(str(path))
        self._slots = (ctypes.c_uint64 * (_TABLE + len(names))).in_dll(library, _SLOTS)
        first = _address(library[names[0]])
        self.addresses = {name: first + _STUB * index for index, name in enumerate(names)}
        self._closed = first + _STUB * len(names)
        self.close()

    def open(self, target_of: Callable[[str], int]) -> None:
        python = [_address(ctypes.pythonapi[name]) for name in PYTHON_FUNCTIONS]
        self._slots[1:] = [*python, *map(target_of, self.addresses)]
        self._slots[0] = self._closed + len(RETURN_ZERO)

    def close(self) -> None:
        """Destructors still call it while Python ends, and after."""
        self._slots[0] = self._closed
