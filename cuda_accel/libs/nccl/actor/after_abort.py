"""Fails the memory that an aborted collective leaves with garbage.

An aborted kernel ends as if it had finished, so the work queued behind it runs too.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator

from ....core.memory import Block
from ....driver.session import Session
from ....driver.session.tracker import TrackedStream

_REPLAY_SECONDS = 0.1


def condemn_behind(
    session: Session, stream: TrackedStream, stamp: int, error: BaseException
) -> None:
    """Fail whatever may depend on `stream`'s work from `stamp` on, which is still unfinished."""
    scheduler = session.scheduler
    # Other threads must queue nothing during the search, or they could stay ahead of it. While the
    # scheduler is busy they need its lock, which `condemn` holds as it runs the generator.
    scheduler.add_busy(1)
    try:
        # A replay may have just been let through. One that is held up for longer than this is in
        # its C call, and so has noted what it writes.
        if scheduler.alone_op is None and scheduler.alone.acquire(timeout=_REPLAY_SECONDS):
            scheduler.alone.release()
        scheduler.condemn(_written_behind(session, stream, stamp), error)
    finally:
        scheduler.add_busy(-1)


def _written_behind(session: Session, stream: TrackedStream, stamp: int) -> Iterator[Block]:
    running = session.scheduler.alone_op
    tracker, held_up = list(session.tracker.all.values()), {stream}
    while more := [
        other
        for other in tracker
        if other not in held_up and any(other.seen.get(each, 0) > stamp for each in held_up)
    ]:
        held_up.update(more)
    # A list of live blocks would cost every allocation something, for the sake of a rare event.
    # `gc.freeze`, which servers call once their weights are loaded, would hide blocks from this.
    gc.unfreeze()
    for thing in gc.get_referrers(*held_up):
        writer = getattr(thing, "writer", None) if issubclass(type(thing), Block) else None
        if writer in held_up and thing.uses.get(writer, stamp) >= stamp:
            yield thing
    if running and any(block.error for block in running.reads):
        yield from running.writes
