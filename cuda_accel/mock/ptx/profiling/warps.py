"""How the lanes of a group fall into warps."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

import numpy as np

from ..syntax import Array

if TYPE_CHECKING:
    from ..lanes import Group

#: What is worked out for so many lanes is remembered, since loops and blocks repeat it.
FEW_LANES = 1024


def distinct(ordered: Array) -> int:
    return 1 + int(np.count_nonzero(ordered[1:] != ordered[:-1]))


def first_of_equal_rows(values: Array, rows: int, multiple: int) -> Array | None:
    """The first of so many equal parts, if each other is that plus a multiple of `multiple`."""
    table = values.reshape(rows, -1)
    shifts = table[:, :1] - values[0]
    if np.count_nonzero(shifts % multiple) or np.count_nonzero(table - shifts != table[0]):
        return None
    first: Array = table[0]
    return first


class Slots:
    """Lanes, numbered as if every block were padded to whole warps.

    They are the same threads of each of `blocks` blocks, and `first` holds the first block's.
    """

    def __init__(self, numbers: Array, per_block: int = 0) -> None:
        self.numbers, self.first, self.blocks = numbers, self, 1
        if per_block:
            count = int(numbers.searchsorted((numbers[0] // per_block + 1) * per_block))
            blocks, rest = divmod(len(numbers), count)
            if not rest and first_of_equal_rows(numbers, blocks, per_block) is not None:
                self.first, self.blocks = _few(numbers[:count]), blocks
        self.warps: int = distinct(numbers >> 5) if self.blocks == 1 else self.first.warps * blocks

    @functools.cached_property
    def octets(self) -> int:
        """How many runs of eight lanes have any of these. Each shares a sector of local memory."""
        return distinct(self.first.numbers >> 3) * self.blocks

    def divergent(self, ways: Array) -> int:
        """How many warps have lanes that differ in `ways`."""
        after = (ways[1:] != ways[:-1]).nonzero()[0]
        warps = self.numbers.take(after) >> 5
        warps = warps[warps == self.numbers.take(after + 1) >> 5]
        return distinct(warps) if len(warps) else 0


@functools.lru_cache(maxsize=256)
def _from_bytes(numbers: bytes) -> Slots:
    return Slots(np.frombuffer(numbers, np.intp))


def _few(numbers: Array) -> Slots:
    return _from_bytes(numbers.tobytes())


def slots_of(group: Group) -> Slots:
    threads = group.batch.grid.threads
    numbers = group.batch.slot_of.take(group.lanes) if threads % 32 else group.lanes
    return _few(numbers) if group.size <= FEW_LANES else Slots(numbers, threads + -threads % 32)
