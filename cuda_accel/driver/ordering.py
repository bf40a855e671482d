"""Orders uses of the same memory across streams.

The scheduler never lets an operation that writes a block run beside another that uses it, so only
readers can meet here.
"""

from __future__ import annotations

from ..core.memory import Block
from ..core.protocols import KernelOp
from .lanes import Lane, Lanes

#: The stamp of a use that may be as late as a lane's last work.
LATEST = 1 << 62


def order(lanes: Lanes, lane: Lane, op: KernelOp) -> None:
    """Make `lane` wait for the work that `op` depends on. Costs nothing if that is all its own."""
    for block in op.reads:
        if lane not in block.uses:
            block.life.check()
            if writer := block.writer:
                lanes.follow(lane, writer, block.uses[writer])
            block.owner = None
            block.uses[lane] = lanes.now
    for block in op.writes:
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
