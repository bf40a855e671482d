"""Which of a graph's steps must wait for which. The others may run side by side."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence

from .builder import Step
from .script import Call

# All branches meet after so many steps, which bounds what is kept for each.
_STRETCH = 256


def branched(calls: Sequence[Call]) -> list[Step]:
    """The steps, each with the fewest `after` that order it behind all that it conflicts with."""
    steps: list[Step] = []
    writer: dict[Hashable, int] = {}
    readers = defaultdict[Hashable, list[int]](list)
    # The last step that came after all others, and those since that nothing follows yet.
    meeting, loose = -1, set[int]()
    for index, (step, reads, writes, *_) in enumerate(calls):
        read, written = {memory.space for memory in reads}, {memory.space for memory in writes}
        if step.reaches or index - meeting == _STRETCH:
            step = step._replace(after=tuple(sorted(loose)), ancestors=-1)
            meeting = index
            writer.clear()
            readers.clear()
        else:
            needs = {writer[space] for space in read | written if space in writer}
            needs.update(reader for space in written for reader in readers.pop(space, ()))
            after, ancestors = _fewest(steps, needs, meeting)
            if not step.stateless:
                lanes = [(step.actor, k) for k in range(getattr(step.actor, "branches", 1))]
                last = {writer.get(lane, meeting): lane for lane in lanes}
                # It follows the latest that it has waited for anyway, or else the earliest.
                ended = (other for other in last if ancestors >> index - other & 1)
                written.add(last[other := max(ended, default=min(last))])
                after, ancestors = _fewest(steps, {*after, other}, meeting)
            after = after[::-1] or [meeting] * (meeting >= 0)
            step = step._replace(after=tuple(after), ancestors=ancestors)
            writer.update(dict.fromkeys(written, index))
            for space in read - written:
                readers[space].append(index)
        loose.difference_update(step.after)
        loose.add(index)
        steps.append(step)
    return steps


def _fewest(steps: Sequence[Step], needs: set[int], meeting: int) -> tuple[list[int], int]:
    """The next step's `after`, latest first, and its `ancestors`."""
    index, after = len(steps), []
    ancestors = -1 << index - meeting
    for other in sorted(needs, reverse=True):
        if not ancestors >> index - other & 1:
            after.append(other)
            ancestors |= (steps[other].ancestors | 1) << index - other
    return after, ancestors
