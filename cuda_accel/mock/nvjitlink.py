"""nvJitLink for the mock: the real one, whose cubins also carry their parts' PTX, joined."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from typing import Any

from ..core.fatbin import LTO_MAGIC
from .images import ARCHIVE, built_in, with_ptx
from .linking import joined


@dataclass
class _Link:
    options: list[bytes]
    parts: list[bytes] = field(default_factory=list)
    cubin: bytes = b""


class MockNvJitLink:
    """Stands where `ffi.dlopen`'s result goes. What it does not define is the real library's."""

    def __init__(self, real_handle: Any, ffi: Any) -> None:
        self._real = real_handle
        self._ffi = ffi
        self._links: dict[int, _Link] = {}

    def __getattr__(self, name: str) -> Any:
        return getattr(self._real, name)

    def nvJitLinkCreate(self, handle: Any, count: int, options: Any) -> int:
        status = int(self._real.nvJitLinkCreate(handle, count, options))
        if not status:
            self._links[handle[0]] = _Link([self._ffi.string(options[i]) for i in range(count)])
        return status

    def nvJitLinkDestroy(self, handle: Any) -> int:
        self._links.pop(handle[0] if handle else 0, None)
        return int(self._real.nvJitLinkDestroy(handle))

    def nvJitLinkAddData(self, handle: int, kind: int, data: Any, size: int, name: Any) -> int:
        status = int(self._real.nvJitLinkAddData(handle, kind, data, size, name))
        if not status:
            whole = data if isinstance(data, bytes) else self._ffi.buffer(data, size)
            self._links[handle].parts.append(bytes(whole[:size]))
        return status

    def nvJitLinkAddFile(self, handle: int, kind: int, path: Any) -> int:
        status = int(self._real.nvJitLinkAddFile(handle, kind, path))
        if not status:
            with open(path if isinstance(path, bytes) else self._ffi.string(path), "rb") as file:
                if (start := file.read(len(ARCHIVE))) != ARCHIVE:
                    self._links[handle].parts.append(start + file.read())
        return status

    def nvJitLinkGetLinkedCubinSize(self, handle: int, size: Any) -> int:
        status = int(self._real.nvJitLinkGetLinkedCubinSize(handle, size))
        if not status:
            size[0] = len(self._cubin(handle))
        return status

    def nvJitLinkGetLinkedCubin(self, handle: int, out: Any) -> int:
        status = int(self._real.nvJitLinkGetLinkedCubin(handle, out))
        if not status:
            self._ffi.memmove(out, cubin := self._cubin(handle), len(cubin))
        return status

    def _cubin(self, handle: int) -> bytes:
        """If a part has no PTX, it is just the real one, which the mock's driver refuses."""
        link = self._links[handle]
        if not link.cubin:
            link.cubin = self._fetch(handle, "Cubin")
            arch = re.search(rb"-arch=[a-z]+_(\d+)", b" ".join(link.options))
            lto = [part for part in link.parts if part.startswith(LTO_MAGIC)]
            units = [
                _ptx_of(part, int(arch[1]) if arch else 0) for part in link.parts if part not in lto
            ]
            units += [self._lowered(lto, link.options)] if lto else []
            if all(units):
                text = joined(units).encode("latin-1", "replace")
                if arch:
                    # PTX for an earlier GPU has become a cubin for this one.
                    text = re.sub(
                        rb"(?m)^\.target sm_\d+$", b".target sm_" + arch[1], text, count=1
                    )
                link.cubin = with_ptx(link.cubin, text)
        return link.cubin

    def _lowered(self, parts: list[bytes], options: list[bytes]) -> str:
        """The PTX of LTO-IR, with all its functions: other parts may call them."""
        real, ffi = self._real, self._ffi
        words = [ffi.new("char[]", word) for word in (*options, b"-ptx", b"-lineinfo")]
        handle = ffi.new("nvJitLinkHandle*")
        try:
            failed = real.nvJitLinkCreate(handle, len(words), ffi.new("char*[]", words)) or any(
                real.nvJitLinkAddData(handle[0], real.NVJITLINK_INPUT_LTOIR, part, len(part), b"")
                for part in parts
            )
            if failed or real.nvJitLinkComplete(handle[0]):
                return ""
            return self._fetch(handle[0], "Ptx").rstrip(b"\0").decode("latin-1")
        finally:
            real.nvJitLinkDestroy(handle)

    def _fetch(self, handle: int, what: str) -> bytes:
        size = self._ffi.new("size_t*")
        getattr(self._real, f"nvJitLinkGetLinked{what}Size")(handle, size)
        data = self._ffi.new("char[]", size[0] + 1)
        getattr(self._real, f"nvJitLinkGetLinked{what}")(handle, data)
        return bytes(self._ffi.buffer(data, size[0]))


def _ptx_of(image: bytes, capability: int) -> str:
    found = built_in(image, capability)
    return found.ptx if found else ""
