"""The counts of a launch, by basic block and by instruction."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from ...memory import DEVICE_END
from ..segments import WINDOW_SIZE, WINDOWS
from ..syntax import Array
from . import copies, costs
from .requests import Requests
from .warps import RecentSlots, Slots

if TYPE_CHECKING:
    from ..decoder import Op, Pointer
    from ..flow import Block
    from ..lanes import Frame, Group
    from .places import Places

WARPS, LANES, OCTETS, DIVERGENT = range(4)
_RULES = {"global": costs.sectors, "local": costs.local_sectors}


class Tally:
    """Only coverage needs no more than which blocks were `reached`."""

    def __init__(self) -> None:
        self.reached: set[Block] = set()

    def enter(self, group: Group, block: Block) -> None:
        self.reached.add(block)

    def branch(self, group: Group, block: Block, ways: Array) -> None:
        """The lanes go to the successors that `ways` picks, and not all to the same."""

    def access(
        self, group: Group, op: Op, pointer: Pointer, width: int, shared: costs.Rule
    ) -> None:
        """Call it before the access. `shared` is its rule where it is in shared memory."""

    def copy(
        self, group: Group, op: Op, ends: tuple[Pointer, Pointer], width: int, reads: Array
    ) -> None:
        """For `cp.async` from one end to the other. Lanes where `reads` is false write zeros."""


class FullTally(Tally):
    """`widths` has the bytes of the accesses that ptxas has changed, or 0 if it left one out."""

    def __init__(self, places: Places, widths: Mapping[Op, int], spills: bool) -> None:
        super().__init__()
        self._places, self._widths, self._spills = places, widths, spills
        #: Code with no line of the user's is counted apart for each call that led to it.
        self.blocks: dict[tuple[Block, Op | None], list[int]] = defaultdict(lambda: [0, 0, 0, 0])
        #: The cost and its ideal, by state space too.
        self.accesses: dict[tuple[Op, Op | None, str], list[int]] = defaultdict(lambda: [0, 0])
        self.requests = Requests()
        self._lanes: Array | None = None
        self._recent = RecentSlots()
        self._last: dict[Op, int] = {}

    def _slots_of(self, group: Group) -> Slots:
        if group.lanes is not self._lanes:
            self._lanes, self._slots = group.lanes, self._recent.slots_of(group)
        return self._slots

    def _site(self, frame: Frame) -> Op | None:
        site = None
        while frame.caller is not None and not self._places.has_lines(frame.code):
            site, frame = frame.call, frame.caller.frame
        return site

    def enter(self, group: Group, block: Block) -> None:
        if block.ops:
            self.reached.add(block)
            slots, counts = self._slots_of(group), self.blocks[block, self._site(group.frame)]
            counts[WARPS] += slots.warps
            counts[LANES] += group.size
            if self._spills:
                counts[OCTETS] += slots.octets

    def branch(self, group: Group, block: Block, ways: Array) -> None:
        if block.last.targets or block.last.transfer:
            divergent = self._slots_of(group).divergent(ways)
            self.blocks[block, self._site(group.frame)][DIVERGENT] += divergent

    def access(
        self, group: Group, op: Op, pointer: Pointer, width: int, shared: costs.Rule
    ) -> None:
        own, width, space = width, self._widths.get(op, width), pointer.space
        if not width or space in ("const", "param"):
            return
        slots, addresses = self._slots_of(group), pointer.base(group)
        offset, site = pointer.offset, self._site(group.frame)
        if width > own and self._was_included(op, addresses.item(0) + offset, width):
            return
        parts = [(space, slots, addresses)]
        if space == "generic":
            parts, offset = _by_space(slots, addresses + offset), 0
        for space, slots, addresses in parts:
            rule, sums = _RULES.get(space, shared), self.accesses[op, site, space]
            self.requests.add(rule, width, slots, addresses, offset, sums)

    def _was_included(self, op: Op, address: int, width: int) -> bool:
        """ptxas also unrolls loops, so that one wide access may serve several turns."""
        last, self._last[op] = self._last.get(op, address), address
        return last < address and last // width == address // width

    def copy(
        self, group: Group, op: Op, ends: tuple[Pointer, Pointer], width: int, reads: Array
    ) -> None:
        sources, targets = (group.spread(end.base(group)) + end.offset for end in ends)
        slots, site = self._slots_of(group), self._site(group.frame)
        both, direct = copies.joined(sources, targets), "cg" in op.instruction.modifiers
        rule = copies.direct_passes if direct else copies.cached_passes
        self.requests.add(rule, width, slots, both, 0, self.accesses[op, site, "shared"])
        rule, addresses = (copies.direct_sectors, both) if direct else (costs.sectors, sources)
        if reads.any():
            if not reads.all():
                slots, addresses = Slots(slots.numbers[reads]), addresses[reads]
            self.requests.add(rule, width, slots, addresses, 0, self.accesses[op, site, "global"])


def _by_space(slots: Slots, addresses: Array) -> list[tuple[str, Slots, Array]]:
    if addresses.item(addresses.argmax()) < DEVICE_END:
        return [("global", slots, addresses)]
    windows = np.where(addresses < DEVICE_END, 0, addresses & -WINDOW_SIZE)
    parts = []
    for space in ("global", "shared", "local"):
        if (inside := windows == WINDOWS[space]).all():
            return [(space, slots, addresses)]
        if inside.any():
            parts.append((space, Slots(slots.numbers[inside]), addresses[inside]))
    return parts
