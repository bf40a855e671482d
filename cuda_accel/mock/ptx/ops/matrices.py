"""`ldmatrix`, `stmatrix` and `movmatrix`, which move 8 by 8 matrices of 16-bit elements."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..access import load, store
from ..convergence import WARP, aligned, in_warp_order
from ..cores.fragments import Bits, Registers
from ..decoder import Decoder, Unmodelled
from ..pieces import Pieces, addresses_of, at
from ..profiling import costs
from ..syntax import UNSIGNED, Array

if TYPE_CHECKING:
    from ..lanes import Group

_COUNTS = {"x1": 1, "x2": 2, "x4": 4}
_HALF, _WORD = UNSIGNED[2], UNSIGNED[4]


def _transposed(rows: Array) -> Array:
    matrices = np.ascontiguousarray(rows).view(_HALF).reshape(-1, 8, 8)
    return matrices.swapaxes(1, 2).copy().view(_WORD).reshape(rows.shape)


def _take_shape(decoder: Decoder) -> None:
    if not decoder.flag("m8n8"):
        raise Unmodelled(f"the instruction {decoder.instruction.name}")
    decoder.require(("b16",))


def _load_or_store(decoder: Decoder) -> None:
    """The first eight lanes name the rows of the first matrix, and so on."""
    _take_shape(decoder)
    op, storing = decoder.op, decoder.instruction.opcode == "stmatrix"
    count, turn = _COUNTS[decoder.require(_COUNTS)], decoder.flag("trans")
    space = "shared" if decoder.take(("shared", "shared::cta")) else "generic"
    vector, address = decoder.operands(2)[:: -1 if storing else 1]
    pointer = decoder.pointer(address, space)
    registers = Registers(decoder, vector, count, "b32", result=not storing)
    op.space = "shared"

    def to_rows(words: Array) -> Array:
        rows = words.reshape(-1, WARP, count).swapaxes(1, 2).reshape(-1, 4)
        return _transposed(rows) if turn else np.ascontiguousarray(rows)

    def to_words(rows: Array) -> Array:
        rows = _transposed(rows) if turn else rows
        return rows.reshape(-1, count, WARP).swapaxes(1, 2).reshape(-1, count)

    def work(group: Group) -> None:
        naming = np.arange(group.size).reshape(-1, WARP)[:, : 8 * count].ravel()
        pieces = Pieces(group, naming)
        places = at(pointer.space, addresses_of(group, pointer).take(naming))
        if tally := group.batch.grid.tally:
            tally.access(pieces, op, places, 16, costs.shared_stores)
        if storing:
            rows = registers.read(group).moved(to_rows)
            store(pieces, op, places, rows.values, rows.marks)
        else:
            registers.write(group, Bits.loaded(*load(pieces, op, places, _WORD, 4)).moved(to_words))

    aligned(decoder, WARP, in_warp_order(work))


def _movmatrix(decoder: Decoder) -> None:
    _take_shape(decoder)
    decoder.require(("trans",))
    d, a = decoder.operands(2)
    result, source = Registers(decoder, d, 1, "b32", result=True), Registers(decoder, a, 1, "b32")
    aligned(decoder, WARP, lambda group: result.write(group, source.read(group).moved(_transposed)))


HANDLERS = {"ldmatrix": _load_or_store, "stmatrix": _load_or_store, "movmatrix": _movmatrix}
