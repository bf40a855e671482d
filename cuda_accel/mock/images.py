"""The PTX in an image, which is what the mock runs.

The mock's compiler and linker put it inside their cubins, so that it survives the disk cache and a
trip to another process.
"""

from __future__ import annotations

import ctypes
import struct
from typing import NamedTuple

from ..core import fatbin

#: How the device's runtime starts. The mock provides that itself, so its linkers pass over it.
ARCHIVE = b"!<arch>"
# The last seven bytes of an ELF file's e_ident are padding. They hold a mark and the PTX's offset.
_MARK = b"ptx"
_PADDING = struct.Struct("<3sI")
_PADDING_AT = 9
_SECTIONS = struct.Struct("<Q10xHH")
_SECTIONS_AT = 40


class Built(NamedTuple):
    ptx: str
    #: What was made from it, if anything.
    cubin: bytes | None


def with_ptx(cubin: bytes, ptx: bytes) -> bytes:
    result = bytearray(cubin + ptx + b"\0")
    _PADDING.pack_into(result, _PADDING_AT, _MARK, len(cubin))
    # The section table moves behind the PTX, so that a cut anywhere shows in the ELF headers.
    start, entry_size, count = _SECTIONS.unpack_from(cubin, _SECTIONS_AT)
    result += bytes(-len(result) % 8)
    struct.pack_into("<Q", result, _SECTIONS_AT, len(result))
    return bytes(result) + cubin[start : start + entry_size * count]


def image_at(address: int) -> bytes:
    """Of a cubin from elsewhere, only the start."""
    for magic in (fatbin.ELF_MAGIC, fatbin.MAGIC):
        # Byte by byte, since the image may be a very short string.
        if all(ctypes.string_at(address + i, 1)[0] == byte for i, byte in enumerate(magic)):
            break
    else:
        return ctypes.string_at(address)
    head = ctypes.string_at(address, fatbin.HEADER.size)
    if magic == fatbin.MAGIC:
        return ctypes.string_at(address, sum(fatbin.HEADER.unpack(head)))
    if not head.startswith(_MARK, _PADDING_AT):
        return head
    table = ctypes.string_at(address + _SECTIONS_AT, _SECTIONS.size)
    start, entry_size, count = _SECTIONS.unpack(table)
    return ctypes.string_at(address, start + entry_size * count)


def built_in(image: bytes, capability: int) -> Built | None:
    """None if it is a binary with no PTX for such a GPU."""
    if image.startswith(fatbin.MAGIC):
        if not (source := fatbin.best(image, fatbin.PTX, capability)):
            return None
        binary = fatbin.best(image, fatbin.CUBIN, capability)
        same = binary and binary.capability == source.capability
        return Built(_text(source.content()), binary.content() if binary and same else None)
    if not image.startswith(fatbin.ELF_MAGIC):
        return Built(_text(image), None)
    mark, offset = _PADDING.unpack_from(image, _PADDING_AT)
    return Built(_text(image[offset:]), image) if mark == _MARK else None


def has_no_code_for(image: bytes, capability: int) -> bool:
    """Whether a GPU would refuse it, too."""
    return image.startswith(fatbin.MAGIC) and not any(
        entry.runs_on(capability) for entry in fatbin.entries(image)
    )


def _text(data: bytes) -> str:
    return data.partition(b"\0")[0].decode("utf-8", "replace")
