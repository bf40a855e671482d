"""Source text, cleaned of what editors and other tools leave in it."""

from __future__ import annotations

import os
from dataclasses import dataclass

_FILE_SUFFIXES = (".cu", ".cuh", ".cpp", ".cc", ".c", ".h", ".hpp", ".ptx", ".cubin", ".fatbin")


@dataclass(frozen=True)
class Source:
    """CUDA C++ text, the file name that messages give it, and the folder of its own headers."""

    text: str
    name: str = "<source>"
    folder: str | None = None


def clean_text(content: str | bytes, name: str) -> str:
    """Drops a BOM and trailing NULs and unifies line ends, keeping every line's number."""
    text = content if isinstance(content, str) else content.decode("utf-8", "replace")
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
        path = os.path.abspath(os.fsdecode(source))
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
    return Source(text, folder=os.getcwd())


def _clean_source(content: str | bytes, name: str, folder: str | None) -> Source:
    # NVRTC copies the name into a quoted string of the PTX without escaping these.
    quotable = name.translate(str.maketrans('"\n\r\0', "'   "))
    return Source(clean_text(content, name), quotable, folder)


def _is_file_name(text: str) -> bool:
    if any(mark in text for mark in ("\n", ";", "{", "#", "//")):
        return False
    return text.lower().endswith(_FILE_SUFFIXES) or os.path.isfile(text)
