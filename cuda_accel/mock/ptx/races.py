"""Finds conflicting accesses to one segment that nothing puts in order."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from .addressing import Span
from .decoder import Op
from .flow import Block, reachable
from .interface import LAUNCH_FAILED, Fault
from .shadow import ATOMIC, SAME_VALUE, TIME_SHIFT, Access, Log, Shadow, thread_of
from .syntax import Array

if TYPE_CHECKING:
    from .lanes import Group


class Tracker:
    """The history of one segment. `block_threads` is 0 where only one block can touch a byte."""

    def __init__(self, size: int, block_threads: int) -> None:
        self._size = size
        self._block_threads = block_threads
        self._shadow: Shadow | None = None
        self._floor = 0
        self._begin()

    def _begin(self) -> None:
        self._reads = Log()
        self._writes = Log()
        self._plainly_written = False

    def forget(self, now: int) -> None:
        """Everything so far is ordered before everything to come."""
        if self._reads.used or self._writes.used:
            self._floor = (now << TIME_SHIFT) - 1
            self._begin()

    def read(self, group: Group, op: Op, span: Span, width: int) -> None:
        access = _access(group, op, span, width)
        if self._writes.expose(access, self._fold_write, self._owned_since(access)):
            shadow, cells, each = self._cells(access)
            stamps = shadow["write"].take(cells)
            racing = self._unordered(group, access, stamps, each, stamps & SAME_VALUE == 0)
            if len(racing) and _precedes_atomic(group, op, span.segment.space):
                racing = racing[stamps[racing] & ATOMIC == 0]
            self._report(group, op, span, access, "read", stamps, each, racing, "write")
        # A buffer that is only read would otherwise cost as much as one that is fought over.
        self._reads.add(access, self._fold_read if self._writes.used else None)

    def write(self, group: Group, op: Op, span: Span, width: int, changed: Array) -> None:
        """Call before the bytes change. `changed` says which lanes bring a new value."""
        access = _access(group, op, span, width)
        if len(changed) != len(access.lanes):
            changed = np.full(len(access.lanes), changed.any())
        changes = int(np.count_nonzero(changed))
        if changes < len(changed):
            access.same_value = ~changed if changes else True
        since = self._owned_since(access)
        after_write = changes > 0 and self._writes.expose(access, self._fold_write, since)
        after_read = changes > 0 and self._reads.expose(access, self._fold_read, since)
        if after_write or after_read:
            shadow, cells, each = self._cells(access)
            for kind in ["write"] * after_write + ["read", "other read"] * after_read:
                stamps, earlier = shadow[kind].take(cells), kind.removeprefix("other ")
                racing = self._unordered(group, access, stamps, each, changed.repeat(each))
                if len(racing):
                    unlocks = _after_fence(group, access.first + access.lanes[racing // each])
                    racing = racing[~unlocks | (stamps[racing] & ATOMIC == 0)]
                self._report(group, op, span, access, "write", stamps, each, racing, earlier)
        reads = self._reads.recent
        if access.same_value is False and reads and access.repeats(reads[-1]):
            # Whatever would conflict with that read conflicts with this write.
            reads.pop()
        self._plainly_written = True
        self._writes.add(access, self._fold_write)

    def atomic(self, group: Group, op: Op, span: Span, width: int) -> None:
        access = _access(group, op, span, width)
        access.atomic = True
        if self._plainly_written and self._writes.expose(access, self._fold_write):
            shadow, cells, each = self._cells(access)
            stamps = shadow["write"].take(cells)
            plain = stamps & (ATOMIC | SAME_VALUE) == 0
            racing = self._unordered(group, access, stamps, each, plain)
            if len(racing) and op.observes:
                racing = racing[~_after_fence(group, thread_of(stamps[racing]))]
            self._report(group, op, span, access, "atomic", stamps, each, racing, "write")
        self._writes.add(access, self._fold_write)

    def collision(self, group: Group, op: Op, span: Span, width: int, loser: int) -> Fault:
        """The error for lanes of one store that wrote different values to one address."""
        indices, lanes = span.indices(), span.share(group.lanes)
        winner = -1 if len(indices) == 1 else int((indices == indices[loser]).nonzero()[0][-1])
        first = group.batch.first_thread
        where = f"{width}-byte write at offset {span.offset(loser, width)}"
        threads = first + int(lanes[winner]), first + int(lanes[loser])
        return _race(group, span, where, op, threads, "write of another value", op)

    def _owned_since(self, access: Access) -> int:
        """When the same threads last wrote the same cells, and passed the check in doing so."""
        for write in reversed(self._writes.recent):
            if write.same_value is False and access.repeats(write):
                return write.time
        return 0

    def _cells(self, access: Access) -> tuple[Shadow, Array, int]:
        if self._shadow is None:
            self._shadow = Shadow(self._size, access.width)
        return self._shadow, *self._shadow.cells(access)

    def _unordered(
        self, group: Group, access: Access, stamps: Array, each: int, relevant: Array
    ) -> Array:
        """The positions of the stamps that do not happen before the access."""
        suspects = (relevant & (stamps > self._floor)).nonzero()[0]
        if not len(suspects):
            return suspects
        lanes = access.lanes.take(suspects // each if each > 1 else suspects)
        return suspects[group.batch.ordering.unordered(stamps.take(suspects), lanes)]

    def _report(
        self,
        group: Group,
        op: Op,
        span: Span,
        access: Access,
        verb: str,
        stamps: Array,
        each: int,
        racing: Array,
        earlier: str,
    ) -> None:
        if not len(racing):
            return
        which, stamp = int(racing[0]) // each, stamps[racing[:1]]
        where = f"{access.width}-byte {verb} at offset {span.offset(which, access.width)}"
        threads = access.first + int(access.lanes[which]), int(thread_of(stamp)[0])
        other = group.batch.grid.history.events[int(stamp[0]) >> TIME_SHIFT]
        assert other is not None
        raise _race(
            group, span, where, op, threads, "atomic" if stamp[0] & ATOMIC else earlier, other
        )

    def _stamped(self, access: Access) -> tuple[Shadow, Array, Array]:
        shadow, cells, each = self._cells(access)
        return shadow, cells, access.stamps().repeat(each) if each > 1 else access.stamps()

    def _fold_write(self, access: Access) -> None:
        shadow, cells, stamps = self._stamped(access)
        shadow["write"][cells] = stamps
        if not isinstance(access.index, slice) and not access.atomic and not access.distinct:
            shadow["write"][cells[shadow["write"].take(cells) != stamps]] |= SAME_VALUE

    def _fold_read(self, access: Access) -> None:
        shadow, cells, stamps = self._stamped(access)
        before = shadow["read"].take(cells)
        shadow["read"][cells] = stamps
        last = thread_of(stamps if isinstance(access.index, slice) else shadow["read"].take(cells))
        for rivals in (before,) if isinstance(access.index, slice) else (before, stamps):
            # Reversed, so that of the lanes that read one cell the first and the last are kept.
            keep = ((rivals > self._floor) & (thread_of(rivals) != last)).nonzero()[0][::-1]
            if not len(keep):
                continue
            if self._block_threads:
                # A reader in another block stays: no barrier can put it in order.
                held = shadow["other read"].take(cells[keep])
                blocks = thread_of(held) // self._block_threads
                keep = keep[(held == 0) | (blocks == last[keep] // self._block_threads)]
            shadow["other read"][cells[keep]] = rivals[keep]


def _access(group: Group, op: Op, span: Span, width: int) -> Access:
    batch = group.batch
    lanes, index = span.share(group.lanes), span.index
    if not isinstance(index, slice) and len(index) < len(lanes):
        # All lanes meet at one address. The two that lie furthest apart stand for them.
        lanes, index = lanes[[0, -1]], index.repeat(2)
    time = batch.grid.history.record(group.own_code(op) if group.frame.call else op)
    return Access(time, batch.first_thread, lanes, index, width, span.low, span.high)


def _race(
    group: Group, span: Span, where: str, op: Op, threads: tuple[int, int], earlier: str, other: Op
) -> Fault:
    grid = group.batch.grid
    detail = (
        f"{where} of {span.segment.describe()} conflicts with the {earlier} by "
        f"{grid.describe_thread(threads[1])} at {grid.program.place(other.instruction)}. "
        "No barrier, and no fence followed by an atomic, lies between them"
    )
    return grid.fault(LAUNCH_FAILED, group.own_code(op), threads[0], "data race", detail)


def _after_fence(group: Group, writers: Array) -> Array:
    """Much working code gives a lock back with a fence and a plain store, among others' atomics."""
    return group.batch.ordering.has_fenced(writers)


def _precedes_atomic(group: Group, load: Op, space: str) -> bool:
    """Whether a load may be the first guess of a compare-and-swap, or a test before an atomic."""

    def passable(block: Block) -> bool:
        return block.last.instruction.opcode not in ("bar", "barrier")

    start = group.block
    later = reachable(start, passable)
    loops = any(start in block.successors for block in later if passable(block))
    ops = [op for block in later if loops or block is not start for op in block.ops]
    ops += start.ops[start.ops.index(load) :]
    return any(
        (op.instruction.opcode in ("atom", "red") and op.space in (space, "generic"))
        or (op.instruction.opcode == "call" and op.transfer is not None)
        for op in ops
    )
