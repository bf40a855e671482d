"""The SIMD video instructions on whole registers, which `__vabsdiffu4` and its kin compile to."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ..decoder import Decoder, Unmodelled
from ..syntax import Array, Name
from .arithmetic import set_pure

if TYPE_CHECKING:
    from ..lanes import Group

_OPERATIONS: dict[str, Callable[[Array, Array], Array]] = {
    "vadd": np.add,
    "vsub": np.subtract,
    "vavrg": lambda a, b: a + b + (a + b >= 0) >> 1,
    "vabsdiff": lambda a, b: np.abs(a - b),
    "vmin": np.minimum,
    "vmax": np.maximum,
}


def _simd(decoder: Decoder) -> None:
    opcode, operands = decoder.instruction.opcode, decoder.operands(4)
    if any(isinstance(operand, Name) and "." in operand.text for operand in operands):
        raise Unmodelled(f"the instruction {decoder.instruction.name} on parts of registers")
    operation, count = _OPERATIONS[opcode[:-1]], int(opcode[-1])
    result, left, right = (
        np.dtype(f"{'i' if decoder.require(('u32', 's32')) == 's32' else 'u'}{4 // count}")
        for _ in range(3)
    )
    mode, limits = decoder.take(("sat", "add")), np.iinfo(result)
    write = decoder.result(operands[0], "b32")
    a, b, c = (decoder.source(operand, "b32") for operand in operands[1:])

    def parts(values: Array, dtype: np.dtype[np.integer]) -> Array:
        return np.ascontiguousarray(values).view(dtype).reshape(-1, count).astype(np.int64)

    def run(group: Group) -> None:
        values = operation(parts(a(group), left), parts(b(group), right))
        if mode == "add":
            write(group, values.sum(axis=1).astype(np.uint32) + c(group))
            return
        if mode == "sat":
            values = values.clip(limits.min, limits.max)
        write(group, values.astype(result).view(np.uint32)[:, 0])

    set_pure(decoder, run)


HANDLERS = {f"{name}{count}": _simd for name in _OPERATIONS for count in (2, 4)}
