"""Runs a recorded script on other buffers and numbers.

The parameters of our own launches are changed in the graph. A library's cannot be, so its steps
are captured again for a buffer's new address, or else given a copy of the buffer that stays put.
A user's kernel never gets such a copy, since it may read around its argument, as a stencil does.
"""

from __future__ import annotations

import operator
import threading
from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from ..actors.port import Port
from ..core.buffer import GpuBuffer
from ..core.layout import packed
from ..core.memory import Allocation, Block
from ..core.varying import Tape
from ..driver.graph.graph import Built
from ..driver.graph.nodes import Change
from ..driver.graph.script import Call, Memory, Script
from ..driver.launch.loader import KernelActor
from .addresses import Found, numbers_in
from .regions import Region, copies, overlaps, region_of

# Libraries choose their kernels by an address's alignment, up to this.
_ALIGNMENT = 256
_WIDEST_ELEMENT = 16
# A buffer that a library uses is copied once it has been at more addresses than this allows.
_COPIED_BYTES, _MOST_MOVES = 1 << 20, 64
_MOST_GRAPHS = 128
_BYTE = np.dtype(np.uint8)

Fresh = Sequence[tuple[type[Allocation], Memory | None]]


class Replay:
    """It holds none of the buffers that it was recorded on, unless they are in `fixed`.

    A launch's values are the tape's, then the buffers' addresses, and then the results'.
    """

    def __init__(
        self,
        port: Port,
        script: Script,
        tape: Tape,
        buffers: Sequence[GpuBuffer],
        fresh: Fresh,
        exposed: Collection[int],
    ) -> None:
        """`exposed` has the keys of the blocks whose addresses may be hidden somewhere."""
        self._port, self._tape = port, tape
        self._fresh = [(kind, memory.nbytes if memory else 0) for kind, memory in fresh]
        blocks, addresses = [b._block() for b in buffers], [b._address for b in buffers]
        layouts = [buffer._layout for buffer in buffers]
        self._extents = [layout.extent() for layout in layouts]
        groups = overlaps(addresses, self._extents)
        self._overlaps = _distances(groups, addresses)
        self._regions = [region_of(group, addresses, layouts) for group in groups]
        self._given = len(self._regions)
        by_memory = self._find_memory(script, blocks)
        for place, (_, memory) in enumerate(fresh, len(buffers)):
            if memory:
                member = place, 0, packed((memory.nbytes,), _BYTE)
                region = Region(
                    [member], memory.ptr, memory.ptr, memory.ptr + memory.nbytes, memory
                )
                self._regions.append(region)
                by_memory[memory].append(region)
        self._calls = [self._examine(call, by_memory, exposed) for call in script.calls]
        for region in self._regions[: self._given]:
            # A kernel that follows pointers would find the buffer, and not its copy.
            region.fixed |= script.reaches and region.in_library
            region.fixed |= any(id(blocks[place]) in exposed for place, *_ in region.members)
        given = self._regions[: self._given]
        #: The places of the buffers that must be the recorded ones.
        self.fixed = [place for region in given if region.fixed for place, *_ in region.members]
        self._alignments = [(r.first, r.address, _alignment_of(r)) for r in given if r.in_kernel]
        self._sharing = _sharing(blocks) if self._alignments else None
        used = [
            (place, r.written and layout.writable)
            for r in given
            if r.memory
            for place, _, layout in r.members
        ]
        self._reads = [place for place, _ in used]
        self._writes = [place for place, written in used if written]
        self._minds_overlaps = bool(self._writes or self._overlaps)
        self._keep(script, blocks, fresh)
        self._graphs: dict[Any, Built] = {}
        self._lock = threading.RLock()
        self._bind()

    def _find_memory(self, script: Script, blocks: Sequence[Block]) -> dict[Memory, list[Region]]:
        used = {m.key: m for call in script.calls for m in call.reads + call.writes if not m.made}
        by_memory = defaultdict[Memory, list[Region]](list)
        for region in self._regions:
            for memory in {used.get(id(blocks[place])) for place, *_ in region.members}:
                if memory:
                    region.memory = memory
                    by_memory[memory].append(region)
                    # A module's variable has no range, and its uses are watched.
                    region.fixed |= not memory.holds(region.low)
        return by_memory

    def _examine(
        self, call: Call, by_memory: dict[Memory, list[Region]], exposed: Collection[int]
    ) -> tuple[Call, Found, dict[int, Region], list[Change]]:
        memories = [m for m in dict.fromkeys(call.reads + call.writes) if m in by_memory]
        found, owners = Found(call, memories), dict[int, Region]()
        for memory in memories:
            regions = by_memory[memory]
            own = [(at, a) for at, a in found.addresses if 0 <= a - memory.ptr <= memory.nbytes]
            lost = not (own and found.complete) or memory.key in exposed
            lost |= any(id(block) == memory.key for block in found.blocks)
            for offset, address in own:
                if region := next((r for r in regions if r.low <= address < r.high), None):
                    owners[address] = region
                    region.written |= memory in call.writes
                    region.in_library |= offset is None
                elif not any(each.holds(address) for each in memories if each is not memory):
                    lost = True
            # It can reach every argument that is a view of the same memory.
            for region in regions if call.step.run is KernelActor.launch else ():
                region.written |= memory in call.writes
                region.in_kernel = True
            for region in regions if lost else ():
                region.written |= memory in call.writes
                region.in_library = True
                region.fixed |= not memory.made
        return call, found, owners, numbers_in(call)

    def _keep(self, script: Script, blocks: Sequence[Block], fresh: Fresh) -> None:
        """A result that a library uses stays where it was recorded, and is copied from there."""
        homes = {memory.key for _, memory in fresh if memory}
        results = {region.memory for region in self._regions[self._given :]}
        for region in self._regions[self._given :]:
            region.copy = region.address if region.in_library else None
        needed = {
            m.key for call in script.calls for m in call.reads + call.writes if m not in results
        }
        needed |= {r.memory.key for r in self._regions[self._given :] if r.in_library and r.memory}
        unheld = homes.union(map(id, blocks))
        reads, writes = (
            tuple([block for block in each if id(block) not in unheld])
            for each in (script.reads, script.writes)
        )
        kept = (block for key, block in script.blocks.items() if key in homes & needed)
        private = *script.private, *kept
        self._script = script._replace(calls=(), reads=reads, writes=writes, private=private)
        self._others = {*reads, *writes}

    @property
    def nbytes(self) -> int:
        """What it holds on the device."""
        stages = (region.stage.nbytes for region in self._regions if region.stage)
        return sum(stages) + sum(block.nbytes for block in self._script.private)

    def _bind(self) -> None:
        places = [r.first for r in self._regions if r.in_library and r.copy is None]
        self._bound = operator.itemgetter(*places) if places else lambda addresses: None

    def run(
        self, blocks: Sequence[Block], addresses: list[int], misaligned: int, numbers: Sequence[Any]
    ) -> tuple[list[Allocation], list[Any]] | None:
        """The results' allocations and the tape's values. None, with nothing done, if unfit."""
        port = self._port
        if self._minds_overlaps:
            may_meet = (
                self._overlaps or len(set(blocks)) < len(blocks) or any(map(_is_shared, blocks))
            )
            if may_meet and self._overlaps != _distances(
                overlaps(addresses, self._extents), addresses
            ):
                return None
        if self._others and not self._others.isdisjoint(blocks):
            return None
        if self._sharing and self._writes and self._sharing != _sharing(blocks):
            return None
        for place, recorded, unit in self._alignments:
            if (addresses[place] - recorded) % unit:
                return None
        if (values := self._tape.run(numbers)) is None:
            return None
        reads, writes = [blocks[k] for k in self._reads], [blocks[k] for k in self._writes]
        fresh = []
        for kind, nbytes in self._fresh:
            fresh.append(allocation := kind())
            allocation.block = block = port.call(port.backend.allocate, nbytes)
            addresses.append(block.ptr)
            if nbytes:
                writes.append(block)
        alignment = tuple([address & 15 for address in addresses]) if misaligned else None
        built = self._graphs.get((alignment, self._bound(addresses)))
        built = built or self._build(alignment, addresses)
        built.launch(values + addresses, tuple(reads), tuple(writes))
        return fresh, values

    def _build(self, alignment: Any, addresses: Sequence[int]) -> Built:
        with self._lock:
            for region in self._regions[: self._given]:
                if region.copy is None and self._needs_a_copy(region, addresses[region.first]):
                    region.stage = self._port.backend.allocate(
                        region.high - region.low + _ALIGNMENT
                    )
                    start = region.stage.ptr + (region.low - region.stage.ptr) % _ALIGNMENT
                    region.copy, self._graphs = start + region.address - region.low, {}
                    self._bind()
            if len(self._graphs) >= _MOST_GRAPHS:
                self._graphs = {}
            built = Built(self._port, self._placed(addresses))
            return self._graphs.setdefault((alignment, self._bound(addresses)), built)

    def _needs_a_copy(self, region: Region, address: int) -> bool:
        distance = address - region.address
        if not region.in_library or (region.in_kernel and region.written):
            return False
        region.moves.add(address)
        most = _MOST_MOVES if region.high - region.low > _COPIED_BYTES else 1
        return bool(distance % _ALIGNMENT) or len(region.moves) > most

    def _placed(self, addresses: Sequence[int]) -> Script:
        first, calls = len(self._tape.values), list[Call]()
        stages = [region for region in self._regions if region.copy]

        def copy(region: Region, inward: bool) -> None:
            for call, shift in copies(region, addresses[region.first], inward):
                change = Change(0 if inward else 8, first + region.first, shift)
                calls.append(call._replace(step=call.step._replace(changes=(change,))))

        for region in stages:
            if region.stage:
                copy(region, inward=True)
        for call, found, owners, numbers in self._calls:
            is_users, moves, changes = call.step.run is KernelActor.launch, {}, []
            for offset, address in found.addresses:
                if owner := owners.get(address):
                    copied = None if is_users and owner.stage else owner.copy
                    shift = address - owner.address
                    moves[address] = (copied or addresses[owner.first]) + shift
                    if offset is not None and not copied:
                        changes.append(Change(offset, first + owner.first, shift))
            step = found.moved(moves)._replace(changes=(*numbers, *changes))
            calls.append(call._replace(step=step))
        for region in stages:
            if region.written or not region.stage:
                copy(region, inward=False)
        private = *self._script.private, *(region.stage for region in stages if region.stage)
        return self._script._replace(calls=tuple(calls), private=private)


_is_shared = operator.attrgetter("shared")


def _alignment_of(region: Region) -> int:
    """What a user's kernel was checked for, or what a library needs that can be given no copy."""
    return _ALIGNMENT if region.in_library and region.written else _WIDEST_ELEMENT


def _sharing(blocks: Sequence[Block]) -> list[int]:
    """For each buffer, the place of the first in its block."""
    first: dict[int, int] = {}
    return [first.setdefault(id(block), place) for place, block in enumerate(blocks)]


def _distances(groups: list[list[int]], addresses: Sequence[int]) -> list[list[tuple[int, int]]]:
    several = (group for group in groups if len(group) > 1)
    return [[(k, addresses[k] - addresses[group[0]]) for k in group] for group in several]
