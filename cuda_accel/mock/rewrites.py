"""How the machine code's accesses of shared and local memory differ from those of its PTX."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from .machine_code import MachineCode

if TYPE_CHECKING:
    from .ptx.decoder import Op
    from .ptx.program import Kernel
    from .ptx.syntax import Instruction


class Rewrites(NamedTuple):
    #: The bytes that a load or store moves, or 0 if it has gone, as when a neighbour does its work.
    widths: dict[Op, int]
    #: The words of registers that are spilled or fetched back for an instruction.
    spills: dict[Instruction, int]


def _is_plain(op: Op) -> bool:
    return (
        op.instruction.opcode in ("ld", "st")
        and op.space in ("shared", "local")
        and not {"shared::cluster", "param", "async"}.intersection(op.instruction.modifiers)
    )


def may_be_rewritten(kernel: Kernel) -> bool:
    return any(_is_plain(op) for code in kernel.codes for op in code.ops)


def is_made_from(kernel: Kernel, code: MachineCode) -> bool:
    """Whether its lines are those of this very PTX."""
    return all(
        each.line <= len(code.ptx) and each.opcode.encode() in code.ptx[each.line - 1]
        for function in kernel.codes
        for each in function.function.body or ()
    )


def rewrites_in(kernel: Kernel, code: MachineCode) -> Rewrites:
    by_line: dict[int, list[Op]] = {}
    for op in (op for each in kernel.codes for op in each.ops[:-1]):
        by_line.setdefault(op.instruction.line, []).append(op)
    found = Rewrites({}, {})
    for line, ops in by_line.items():
        last, made = ops[-1].instruction, code.accesses.get(line, [])
        accesses = [op for op in ops if op.space]
        # The table cannot tell apart the accesses of one line.
        if len(accesses) == 1 and (op := accesses[0]).instruction.opcode in ("ld", "st"):
            widths = [width for space, width in made if op.space in (space, "generic")]
            if _is_plain(op) or widths:
                found.widths[op] = max(widths, default=0)
        words = sum(-(-width // 4) for space, width in made if space == "local")
        if words and not any(op.space in ("local", "generic") for op in accesses):
            found.spills[last] = words
    return found
