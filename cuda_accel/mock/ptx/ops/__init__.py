"""What each instruction does, as functions of a group of lanes."""

from __future__ import annotations

from collections.abc import Callable

from ..decoder import Decoder, Op, Unmodelled
from ..syntax import Compound, Function, Instruction, Name, Operand, Register
from . import arithmetic, atomics, calls, collectives, control, memory, moves

_HANDLERS: dict[str, Callable[[Decoder], None]] = {
    **atomics.HANDLERS,
    **calls.HANDLERS,
    **collectives.HANDLERS,
    **control.HANDLERS,
    **memory.HANDLERS,
    **moves.HANDLERS,
}
_UNMODELLED = frozenset(
    """
    tex tld4 txq istypep suld sust sured suq
    mma wmma wgmma tcgen05 ldmatrix stmatrix movmatrix
    multimem tensormap clusterlaunchcontrol alloca stacksave stackrestore
    vadd vsub vabsdiff vmin vmax vshl vshr vmad vset
    vadd2 vsub2 vavrg2 vabsdiff2 vmin2 vmax2 vset2 vadd4 vsub4 vavrg4 vabsdiff4 vmin4 vmax4 vset4
    mbarrier
    """.split()
)


def decode_function(function: Function) -> list[Op]:
    """The function's instructions, and a return for lanes that run off its end."""
    body = function.body or []
    last = Instruction("ret", (), (), None, body[-1].line if body else function.line, None)
    carry = Register("CC.CF", "pred")
    ops = [_decode(function, instruction, carry) for instruction in (*body, last)]
    used = {register for op in ops for register in op.reads}
    for op in ops:
        if op.instruction.opcode == "atom":
            op.observes = not used.isdisjoint(op.writes)
    return ops


def _decode(function: Function, instruction: Instruction, carry: Register) -> Op:
    decoder = Decoder(function, instruction)
    op = decoder.op
    if instruction.guard is not None:
        op.guard = decoder.source(instruction.guard, "pred")
    try:
        if handler := _HANDLERS.get(instruction.opcode):
            handler(decoder)
            if decoder.modifiers:
                raise decoder.error(f"'.{decoder.modifiers[0]}' does not belong here")
        elif not arithmetic.decode(decoder, carry):
            if instruction.opcode not in _UNMODELLED:
                raise decoder.error("unknown instruction")
            _check_declared(decoder, instruction.operands)
            raise Unmodelled(f"the instruction {instruction.name}")
    except Unmodelled as what:
        op.unmodelled = str(what)
    return op


def _check_declared(decoder: Decoder, operands: tuple[Operand, ...]) -> None:
    for operand in operands:
        if isinstance(operand, Compound):
            _check_declared(decoder, operand.items)
        # The video instructions select a part of a register with a suffix.
        elif isinstance(operand, Name) and "." not in operand.text:
            decoder.source(operand, "b32")
