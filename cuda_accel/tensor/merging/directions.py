"""Has each large kernel start where the last work on its memory ended, which is still cached."""

from __future__ import annotations

from collections.abc import Sequence

from ...driver.graph.script import Memory
from .. import schedule
from .kernels import Kernel, Work, reads_of, writes_of


def choose_directions(works: Sequence[Work]) -> None:
    """Any other call is taken to go forwards."""
    went_forwards: dict[Memory, bool] = {}
    for work in works:
        reads, forwards = reads_of(work), True
        if isinstance(work, Kernel) and work.size >= schedule.SMALL and reads:
            largest = max(reads, key=lambda memory: memory.nbytes)
            work.backwards = went_forwards.get(largest, False)
            forwards = not work.backwards
        went_forwards.update(dict.fromkeys(reads + writes_of(work), forwards))
