"""Source text, cleaned of what editors and other tools leave in it."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from cuda_accel.core.files import absolute, working_folder

_FILE_SUFFIXES = (".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp", ".ptx", ".cubin", ".fatbin")


@dataclass(frozen=True)
class Source:
    """CUDA C++ text, the file name that messages give it, and the folder of its own headers."""

    text: str
    name: str = "<source>"
    folder: str | None = None


def decode(data: bytes) -> str:
    """Text from which `encode` gives the same bytes again, even if they are not UTF-8."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def for_nvrtc(text: str, name: str) -> bytes:
    """NVRTC takes byte 0xFF in memory for the end of the text, and loses the kernels after it.

    It is a letter in Latin-1 and Cyrillic code pages. Its escape means the same in a comment or
    literal, unless that is a raw string.
    """
    data = encode(text)
    if b"\xff" not in data:
        return data
    for start in re.finditer(rb'\b(?:u8|[uUL])?R"([^\s()\\]{0,16})\(', data):
        if (at := data.find(b"\xff", start.end(), data.find(b')%s"' % start[1], start.end()))) > 0:
            line = data.count(b"\n", 0, at) + 1
            raise ValueError(
                f"{name} has byte 0xFF in a raw string on line {line}, which NVRTC cannot read. "
                "Save it as UTF-8, or write \\377 in an ordinary string."
            )
    return data.replace(b"\xff", rb"\377")


def clean_text(content: str | bytes, name: str) -> str:
    """Drops a BOM and trailing NULs and unifies line ends, keeping every line's number."""
    text = content if isinstance(content, str) else decode(content)
    text = text.removeprefix("\ufeff").rstrip("\0").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        # NVRTC and the driver stop at a NUL, report success, and lose the kernels after it.
        line = text.count("\n", 0, text.index("\0")) + 1
        raise ValueError(
            f"{name} has a NUL character on line {line}, so it is UTF-16, binary or damaged. "
            "Save it as UTF-8 text without NULs."
        )
    return text


def read_source(source: str | os.PathLike[str] | Source) -> Source:
    """Takes a `str` as the code itself and an `os.PathLike` as the file that holds it."""
    if isinstance(source, Source):
        return _clean_source(source.text, source.name, source.folder)
    if isinstance(source, os.PathLike):
        path = absolute(source)
        with open(path, "rb") as file:
            return _clean_source(file.read(), path, os.path.dirname(path))
    if not isinstance(source, str):
        raise TypeError(
            f"source must be CUDA C++ as a str, or a file as a pathlib.Path, "
            f"not {type(source).__name__}"
        )
    text = clean_text(source, "the source")
    if _is_file_name(text.strip()):
        raise ValueError(
            f"{source!r} looks like a file name, but a str is compiled as code. "
            f"Pass pathlib.Path({source!r})."
        )
    return Source(text, folder=working_folder())


def _clean_source(content: str | bytes, name: str, folder: str | None) -> Source:
    # NVRTC copies the name into a quoted string of the PTX without escaping these.
    quotable = name.translate(str.maketrans('"\n\r\0', "'   "))
    return Source(clean_text(content, name), quotable, folder)


def _is_file_name(text: str) -> bool:
    if any(mark in text for mark in ("\n", ";", "{", "#", "//")):
        return False
    return text.lower().endswith(_FILE_SUFFIXES) or os.path.isfile(text)
