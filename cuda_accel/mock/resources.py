"""The registers, local memory and stack that a loaded module's kernels take."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from .assembler import Assembled, Usage, assemble, read_usage
from .gpus import PORTABLE_SHARED
from .machine_code import read_machine_code
from .ptx.program import Code, Program
from .ptx.syntax import TYPES
from .rewrites import Rewrites, is_made_from, may_be_rewritten, rewrites_in

#: A thread has 64 registers in the largest block, and the assembler takes some for itself.
_LIGHT = 56
_REGISTER_CAPS = ("maxnreg", "minnctapersm")
_RETURN_ADDRESS = 8


def arch_for(program: Program, capability: int) -> str:
    """What ptxas must assemble raw PTX for, to allow it as much as that GPU's driver does."""
    large = any(info.static_shared > PORTABLE_SHARED for info in program.kernels.values())
    return f"sm_{capability}{'a' if large else program.target.suffix}"


@dataclass(eq=False)
class Resources:
    """Raw PTX comes without a `cubin`. It is assembled for `capability` when that is needed."""

    program: Program
    text: str
    cubin: bytes | None
    capability: int
    nvrtc: Any
    _rewrites: dict[str, Rewrites] = field(default_factory=dict)

    def _assembled(self, *options: str) -> Assembled:
        return assemble(self.nvrtc, self.text, arch_for(self.program, self.capability), *options)

    @cached_property
    def _usage(self) -> dict[str, Usage]:
        cubin = self.cubin or self._assembled().cubin
        return read_usage(cubin) if cubin else {}

    def usage(self, kernel: str) -> Usage | None:
        """None if there is no assembler to tell."""
        return self._usage.get(kernel)

    def rewrites(self, name: str) -> Rewrites:
        """What ptxas has made of a kernel's accesses. Nothing, if there is no assembler to tell."""
        if name not in self._rewrites:
            self._rewrites[name] = self._find_rewrites(name) or Rewrites({}, {})
        return self._rewrites[name]

    def _find_rewrites(self, name: str) -> Rewrites | None:
        kernel, usage = self.program.entries[name], self.usage(name)
        if usage is None or not (usage.local_bytes or kernel.recursive or may_be_rewritten(kernel)):
            return None
        code = read_machine_code(self.cubin) if self.cubin else None
        if code is None or not is_made_from(kernel, code):
            # Raw PTX has no cubin, and that of a linked module was made from other texts.
            cubin = self._assembled("-lineinfo").cubin
            code = read_machine_code(cubin) if cubin else None
        return code and rewrites_in(kernel, code)

    def is_light(self, name: str) -> bool:
        """Whether raw PTX plainly needs no local memory and fits any block, unassembled."""
        kernel = self.program.entries[name]
        return not (
            self.cubin
            or kernel.refusal
            or kernel.recursive
            or kernel.private_bytes
            or any(cap in kernel.function.directives for cap in _REGISTER_CAPS)
            or sum(map(_words_written, kernel.codes)) > _LIGHT
        )

    def frames(self, name: str) -> dict[str, int]:
        """The stack that a call takes, for each function of the kernel that can call itself."""
        program, kernel = self.program, self.program.entries[name]
        if not kernel.recursive:
            return {}
        least = {
            code.function.name: code.local_bytes + _RETURN_ADDRESS
            for code in kernel.codes
            if not code.function.kernel
            and (code.calls_indirectly or code.function in program.called_by(code.callees))
        }
        known = self._assembled().frames if least else {}
        return {function: known.get(function, size) for function, size in least.items()}


def _words_written(code: Code) -> int:
    """The assembler may keep any value for longer than the PTX does, so all of them count."""
    registers = (register for op in code.ops for register in op.writes if register.type != "pred")
    return sum(-(-TYPES[register.type].itemsize // 4) for register in registers)
