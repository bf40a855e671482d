"""Orders uses of the same memory across streams.

The scheduler never lets an operation that writes a block run beside another that uses it, so only
readers can meet here.
"""

from __future__ import annotations

from ...core.memory import Block
from ...core.protocols import KernelOp
from .lanes import Lane, Lanes

#: The stamp of a use that may be as late as a lane's last work.
LATEST = 1 << 62

Blocks = tuple[Block, ...]


def choose(own: Lane, reads: Blocks, writes: Blocks, follows: bool) -> tuple[Lane, bool]:
    """The lane for a plain call whose actor has `own`, and whether it must wait for another.

    A call that `follows`, and would have to wait for another actor's lane, goes there instead. That
    spares an event and a wait. It never makes that lane wait for a third one's work, which would
    hold up that actor's independent calls.
    """
    needs: list[tuple[Lane, int]] = []
    for block in reads:
        if (writer := block.writer) and block.uses[writer] >= writer.done:
            needs.append((writer, block.uses[writer]))
    for block in writes:
        for lane, stamp in block.uses.items():
            if stamp >= lane.done:
                needs.append((lane, stamp))
    awaited = _awaited(own, needs)
    for lane in awaited if follows else ():
        if lane.hosts:
            others = _awaited(lane, needs)
            if not others or all(other.idle for other in others):
                return lane, bool(others)
    return own, bool(awaited)


def _awaited(lane: Lane, needs: list[tuple[Lane, int]]) -> list[Lane]:
    seen, awaited = lane.seen, []
    for other, stamp in needs:
        if other is not lane and stamp >= seen.get(other, 0):
            awaited.append(other)
    return awaited


def order(lanes: Lanes, lane: Lane, reads: Blocks, writes: Blocks) -> None:
    """Make `lane` wait for the earlier uses that conflict. Costs nothing if all were its own."""
    for block in reads:
        if lane not in block.uses:
            block.life.check()
            if writer := block.writer:
                lanes.follow(lane, writer, block.uses[writer])
            block.owner = None
            block.uses[lane] = lanes.now
    for block in writes:
        if block.owner is not lane:
            block.life.check()
            take_over(lanes, lane, block)


def take_over(lanes: Lanes, lane: Lane, block: Block) -> None:
    """Order `lane` after every use of `block`, and make it the writer."""
    for other, stamp in block.uses.items():
        lanes.follow(lane, other, stamp)
    block.uses, block.writer = {lane: lanes.now}, lane
    block.owner = None if block.watchers else lane


def note(lanes: Lanes, lane: Lane, op: KernelOp) -> None:
    """Stamp the uses of `op`, which is now on `lane`."""
    lane.recent[op.name] = now = lanes.now
    for block in op.reads + op.writes:
        if block.shared:
            hand_over(lanes, lane, block, now)
        else:
            block.uses[lane] = now


def hand_over(lanes: Lanes, lane: Lane, block: Block, stamp: int) -> None:
    """Other libraries may put work on the default stream at any time, so it has the last word."""
    default = lanes.default
    lanes.follow(default, lane, stamp)
    block.uses, block.writer, block.owner = {default: LATEST}, default, None
