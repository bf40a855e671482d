"""The driver's own linker. Its result is PTX, where a GPU's is a cubin, and loads as that would."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ...core.errors import NotSupported
from ..images import ARCHIVE, built_in
from ..lib import Ptr, Status
from ..linking import joined, unresolved
from ..loading import read_raw
from ..ptx import PtxError
from ..ptx.ops.runtime import BUILTINS
from .modules import Modules

_BAD_SOURCE = "CUDA_ERROR_INVALID_SOURCE"
_EMPTY = ".version 8.0\n.target sm_75\n"


@dataclass(eq=False)
class Link:
    units: list[str] = field(default_factory=list)
    result: Any = None


class Linker(Modules):
    def cuLinkCreate_v2(self, count: int, keys: Ptr, values: Ptr, out: Ptr) -> None:
        self.machine.context()
        out[0] = self.machine.add(Link())

    def cuLinkAddData_v2(
        self, handle: int, kind: int, data: Ptr, size: int, name: Ptr,
        count: int, keys: Ptr, values: Ptr,
    ) -> None:  # fmt: skip
        self._add_part(handle, kind, bytes(self.ffi.buffer(data, size)))

    def cuLinkAddFile_v2(
        self, handle: int, kind: int, path: Ptr, count: int, keys: Ptr, values: Ptr
    ) -> None:
        self._add_part(handle, kind, self.file(path))

    def _add_part(self, handle: int, kind: int, image: bytes) -> None:
        link, model = self.machine.get(handle, Link), self.machine.context().gpu.model
        if image.startswith(ARCHIVE):
            return
        if not (found := built_in(image, model.capability)):
            raise NotSupported("the mock cannot link machine code that was built elsewhere")
        if ".version" not in found.ptx or (
            kind == self.constants["CU_JIT_INPUT_CUBIN"] and not found.cubin
        ):
            raise Status("CUDA_ERROR_INVALID_IMAGE", "the part is not of the type that is given")
        if not found.cubin:
            try:
                read_raw(found.ptx, model, self.machine.cuda_version, self.machine.nvrtc)
            except PtxError as error:
                raise Status("CUDA_ERROR_INVALID_PTX", str(error)) from None
            except Status as status:
                # The assembler takes it for a whole program.
                if not status.why.startswith("Unresolved extern"):
                    raise
        link.units.append(found.ptx)
        if twice := unresolved(link.units).twice:
            raise Status(_BAD_SOURCE, f"{min(twice)} is defined twice")

    def cuLinkComplete(self, handle: int, out: Ptr, size: Ptr) -> None:
        link = self.machine.get(handle, Link)
        missing, twice = unresolved(link.units)
        if wrong := twice | {name for name in missing - BUILTINS.keys() if "cuda" not in name}:
            raise Status(_BAD_SOURCE, f"{min(wrong)} is not defined exactly once")
        link.result = self.ffi.new(
            "char[]", joined(link.units or [_EMPTY]).encode("latin-1", "replace")
        )
        out[0] = link.result
        if size:
            size[0] = len(link.result)

    def cuLinkDestroy(self, handle: int) -> None:
        self.machine.get(handle, Link)
        del self.machine.objects[handle]
