"""One run of NVRTC."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cuda_accel.compiler.names import address_expression
from cuda_accel.compiler.source import Source
from cuda_accel.core.errors import CompileError, LibraryError

if TYPE_CHECKING:
    from cuda_accel.raw.library import Library

_USERS_FAULTS = ("NVRTC_ERROR_COMPILATION", "NVRTC_ERROR_INVALID_OPTION")


class Output(NamedTuple):
    ptx: str
    cubin: bytes
    """Empty for a virtual architecture."""
    log: str
    lowered: dict[str, str]
    """The symbol for each of the names asked for."""
    lto: bytes
    """LTO-IR, which -dlto yields in place of PTX and a cubin."""


def version_of(nvrtc: Library) -> tuple[int, int]:
    major, minor = nvrtc.ffi.new("int*"), nvrtc.ffi.new("int*")
    nvrtc.nvrtcVersion(major, minor)
    return major[0], minor[0]


def known_architectures(nvrtc: Library) -> list[int]:
    count = nvrtc.ffi.new("int*")
    nvrtc.nvrtcGetNumSupportedArchs(count)
    numbers = nvrtc.ffi.new("int[]", count[0])
    nvrtc.nvrtcGetSupportedArchs(numbers)
    return list(numbers)


def run(
    nvrtc: Library,
    source: Source,
    flags: Sequence[str],
    names: Sequence[str],
    headers: Mapping[str, str],
) -> Output:
    """Calls nvrtcCompileProgram. Raises a `CompileError` that holds only the log."""
    ffi = nvrtc.ffi
    strings: list[Any] = []

    def array(texts: Iterable[str]) -> Any:
        items = [ffi.new("char[]", os.fsencode(text)) for text in texts]
        strings.extend(items)  # The array does not keep them alive.
        return ffi.new("char*[]", items)

    handle = ffi.new("nvrtcProgram*")
    nvrtc.nvrtcCreateProgram(
        handle,
        source.text.encode("utf-8", "replace") + b"\n",
        os.fsencode(source.name),
        len(headers),
        array(headers.values()),
        array(headers),
    )
    program = handle[0]
    try:
        expressions = {name: address_expression(name).encode() for name in names}
        for expression in expressions.values():
            nvrtc.nvrtcAddNameExpression(program, expression)
        try:
            nvrtc.nvrtcCompileProgram(program, len(flags), array(flags))
        except LibraryError as error:
            log = _text(nvrtc, program, "ProgramLog")
            if error.name in _USERS_FAULTS:
                raise CompileError(log=log) from None
            error.add_note(log)
            raise
        lowered = {}
        for name, expression in expressions.items():
            symbol = ffi.new("char**")
            nvrtc.nvrtcGetLoweredName(program, expression, symbol)
            lowered[name] = ffi.string(symbol[0]).decode()
        return Output(
            _text(nvrtc, program, "PTX"),
            _fetch(nvrtc, program, "CUBIN"),
            _text(nvrtc, program, "ProgramLog"),
            lowered,
            _fetch(nvrtc, program, "LTOIR") if "-dlto" in flags else b"",
        )
    finally:
        nvrtc.nvrtcDestroyProgram(handle)


def _fetch(nvrtc: Library, program: int, what: str) -> bytes:
    size = nvrtc.ffi.new("size_t*")
    getattr(nvrtc, f"nvrtcGet{what}Size")(program, size)
    if not size[0]:
        return b""
    data = nvrtc.ffi.new("char[]", size[0])
    getattr(nvrtc, f"nvrtcGet{what}")(program, data)
    return bytes(nvrtc.ffi.buffer(data))


def _text(nvrtc: Library, program: int, what: str) -> str:
    return _fetch(nvrtc, program, what).rstrip(b"\0").decode("utf-8", "replace")
