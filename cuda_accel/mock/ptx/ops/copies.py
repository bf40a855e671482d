"""Asynchronous copies from global to shared memory, and the waits for them."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..access import load, store
from ..asynchronous import Queue
from ..decoder import Decoder, Op, Pointer
from ..sanitizer.undefined import Marks
from ..syntax import UNSIGNED, Array, Register
from .memory import hinted_operands

if TYPE_CHECKING:
    from ..lanes import Group

COPIES = Queue(
    "That copy may still be under way: its thread must wait for its group, and other threads "
    "need a barrier after that wait"
)
_WORD = UNSIGNED[4]


def _cp(decoder: Decoder) -> None:
    decoder.require(("async",))
    if action := decoder.take(("commit_group", "wait_all", "wait_group")):
        _group_action(decoder, action)
    else:
        _copy(decoder)


def _group_action(decoder: Decoder, action: str) -> None:
    left = sum(map(decoder.literal, decoder.operands(int(action == "wait_group"))))

    def run(group: Group) -> None:
        if action != "wait_group":
            group.batch.asynchronous.commit(COPIES, group.lanes)
        if action != "commit_group":
            group.batch.asynchronous.wait(COPIES, group.lanes, left)

    decoder.op.run = run


def _copy(decoder: Decoder) -> None:
    op = decoder.op
    decoder.require(("ca", "cg"))
    decoder.require(("shared", "shared::cta"))
    decoder.require(("global",))
    to, from_, size_operand, *rest = hinted_operands(decoder, 3, 4)
    size = decoder.literal(size_operand)
    if size not in (4, 8, 16):
        raise decoder.error(f"copies 4, 8 or 16 bytes, not {size}")
    target, source = decoder.pointer(to, "shared"), decoder.pointer(from_, "global")
    ignores = bool(rest) and isinstance(rest[0], Register) and rest[0].type == "pred"
    limit = decoder.source(rest[0] if rest else size_operand, "pred" if ignores else "u32")
    op.space = "shared"

    def run(group: Group) -> None:
        sizes = np.where(limit(group), 0, size) if ignores else limit(group)
        if tally := group.batch.grid.tally:
            tally.copy(group, op, (source, target), size, sizes > 0)
        if sizes.min() >= size:
            values, marks = load(group, op, source, _WORD, size // 4, COPIES)
        else:
            values, marks = _filled_with_zeros(group, op, source, size, group.spread(sizes))
        store(group, op, target, values, marks, COPIES)

    op.run = run


def _filled_with_zeros(
    group: Group, op: Op, source: Pointer, size: int, sizes: Array
) -> tuple[Array, Marks | None]:
    """Only the first `sizes` bytes are read, so the rest may lie outside the buffer."""
    values, mask = np.zeros((2, group.size, size), np.uint8)
    addresses, partly = group.spread(source.base(group)), sizes < size
    pieces = [(~partly, 0, size), *((partly & (sizes > byte), byte, 1) for byte in range(size - 1))]
    for wanted, start, count in pieces:
        if wanted.any():
            pointer = _fixed(addresses[wanted], source.offset + start)
            part = group if wanted.all() else group.part(wanted, group.block)
            read, marks = load(part, op, pointer, UNSIGNED[1], count, COPIES)
            values[wanted, start : start + count] = read.reshape(-1, count)
            if marks:
                mask[wanted, start : start + count] = marks.mask.reshape(-1, count)
    return values, Marks(mask, np.zeros(1, np.int64)) if mask.any() else None


def _fixed(addresses: Array, offset: int) -> Pointer:
    return Pointer("global", lambda group: addresses, offset)


HANDLERS = {"cp": _cp}
