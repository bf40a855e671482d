"""Orders uses of the same memory across streams.

The scheduler never lets an operation that writes a block run beside another that uses it, so only
readers can meet here.
"""

from __future__ import annotations

from ...core.memory import Block
from ...core.protocols import KernelOp
from .tracker import StreamTracker, TrackedStream

#: The stamp of a use that may be as late as a stream's last work.
LATEST = 1 << 62

Blocks = tuple[Block, ...]


def choose(
    own: TrackedStream, reads: Blocks, writes: Blocks, follows: bool
) -> tuple[TrackedStream, bool]:
    """The stream for a plain call whose actor has `own`, and whether it must wait for another.

    A call that `follows`, and would have to wait for another actor's stream, goes there instead.
    That spares an event and a wait. It never makes that stream wait for a third one's work, which
    would hold up that actor's independent calls.
    """
    needs: list[tuple[TrackedStream, int]] = []
    for block in reads:
        if (writer := block.writer) and block.uses[writer] >= writer.done:
            needs.append((writer, block.uses[writer]))
    for block in writes:
        for stream, stamp in block.uses.items():
            if stamp >= stream.done:
                needs.append((stream, stamp))
    awaited = _awaited(own, needs)
    for stream in awaited if follows else ():
        if stream.hosts:
            others = _awaited(stream, needs)
            if not others or all(other.idle for other in others):
                return stream, bool(others)
    return own, bool(awaited)


def _awaited(stream: TrackedStream, needs: list[tuple[TrackedStream, int]]) -> list[TrackedStream]:
    seen, awaited = stream.seen, []
    for other, stamp in needs:
        if other is not stream and stamp >= seen.get(other, 0):
            awaited.append(other)
    return awaited


def order(tracker: StreamTracker, stream: TrackedStream, reads: Blocks, writes: Blocks) -> None:
    """Make `stream` wait for the earlier uses that conflict. Costs nothing if all were its own."""
    for block in reads:
        if stream not in block.uses:
            block.life.check()
            if writer := block.writer:
                tracker.follow(stream, writer, block.uses[writer])
            block.owner = None
            block.uses[stream] = tracker.now
    for block in writes:
        if block.owner is not stream:
            block.life.check()
            take_over(tracker, stream, block)


def take_over(tracker: StreamTracker, stream: TrackedStream, block: Block) -> None:
    """Order `stream` after every use of `block`, and make it the writer."""
    for other, stamp in block.uses.items():
        tracker.follow(stream, other, stamp)
    block.uses, block.writer = {stream: tracker.now}, stream
    block.owner = None if block.watchers else stream


def note(tracker: StreamTracker, stream: TrackedStream, op: KernelOp) -> None:
    """Stamp the uses of `op`, which is now on `stream`."""
    stream.recent[op.name] = now = tracker.now
    for block in op.reads + op.writes:
        if block.shared:
            hand_over(tracker, stream, block, now)
        else:
            block.uses[stream] = now


def hand_over(tracker: StreamTracker, stream: TrackedStream, block: Block, stamp: int) -> None:
    """Other libraries may put work on the default stream at any time, so it has the last word."""
    default = tracker.default
    tracker.follow(default, stream, stamp)
    block.uses, block.writer, block.owner = {default: LATEST}, default, None
