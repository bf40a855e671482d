"""Drops the results that nothing can see, and finds memory for the others."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Sequence

from ...core.memory import Block
from ...driver.graph.script import IN_TURN, SMALL_BYTES, Call, Memory
from .kernels import Kernel, View, Work, reads_of, writes_of


def temporaries_of(calls: Iterable[Call]) -> set[Memory]:
    """What is hidden, and carries nothing over from one launch to the next."""
    met: dict[Memory, bool] = {}
    for call in calls:
        for memory in call.reads:
            met.setdefault(memory, False)
        for memory in call.writes:
            met.setdefault(memory, call.replaces)
    return {memory for memory, is_set_first in met.items() if is_set_first and memory.hidden}


def without_unread(works: Sequence[Work], temporaries: Collection[Memory]) -> list[Work]:
    live, kept = set[Memory](), list[Work]()

    def is_seen(output: tuple[View, object]) -> bool:
        return output[0].memory in live or output[0].memory not in temporaries

    for work in reversed(works):
        if isinstance(work, Kernel):
            work.stores = list(filter(is_seen, work.stores))
            work.reductions = list(filter(is_seen, work.reductions))
            if not work.outputs:
                continue
            work = work.pruned()
            whole = [v.memory for v in work.outputs if v.nbytes(work.shape) == v.memory.nbytes]
            live.difference_update(whole)
        live.update(reads_of(work))
        kept.append(work)
    return kept[::-1]


def homes_for(
    works: Sequence[Work],
    movable: Collection[Memory],
    unused: Iterable[Block],
    allocate: Callable[[int], Block],
) -> dict[Memory, Block]:
    """Blocks come from `unused` before they are allocated."""
    uses = [[m for m in dict.fromkeys(reads_of(w) + writes_of(w)) if m in movable] for w in works]
    last = {memory: position for position, used in enumerate(uses) for memory in used}
    fresh, freed = defaultdict[int, list[Block]](list), defaultdict[int, deque[Block]](deque)
    for block in unused:
        fresh[block.nbytes].append(block)
    homes: dict[Memory, Block] = {}
    for position, used in enumerate(uses):
        for memory in used:
            if memory not in homes:
                size = memory.nbytes
                if len(freed[size]) >= (1 if size > SMALL_BYTES else IN_TURN):
                    homes[memory] = freed[size].popleft()
                else:
                    homes[memory] = fresh[size].pop() if fresh[size] else allocate(size)
        for memory in used:
            if last[memory] == position:
                freed[memory.nbytes].append(homes[memory])
    return homes
