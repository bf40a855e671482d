"""Sums the counts of launches, for `Device.profile`."""

from __future__ import annotations

import contextlib
import functools
import math
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from ..core.counts import Counted, KernelCounts, LineCounts, Listing
from ..core.mangling import cxx_name
from .ptx.profiling.places import Place, listing_of, places_of
from .ptx.profiling.tally import FullTally, Tally

if TYPE_CHECKING:
    from .cuda.functions import Function
    from .objects import Gpu
    from .ptx import Launch
    from .ptx.decoder import Op
    from .ptx.interface import Counting
    from .ptx.syntax import Instruction


def counting_on(gpu: Gpu, function_named: Callable[[str], Function]) -> Counting | None:
    """Call it when a kernel starts: one in a graph may be counted at only some of its launches."""
    wanted = gpu.profilers or gpu.coverage
    return functools.partial(_counting, gpu, function_named) if wanted else None


@contextlib.contextmanager
def _counting(
    gpu: Gpu, function_named: Callable[[str], Function], name: str, launch: Launch
) -> Iterator[Tally]:
    """Around a launch. What it did before a fault counts too."""
    function, profilers = function_named(name), tuple(gpu.profilers)
    tally = Tally()
    if profilers:
        program = function.module.program
        rewrites = function.module.resources.rewrites(name)
        tally = FullTally(places_of(program, name), rewrites.widths, bool(rewrites.spills))
    try:
        yield tally
    finally:
        if gpu.coverage:
            gpu.coverage.reached(function.module.program, name, tally.reached)
        if isinstance(tally, FullTally):
            tally.requests.flush()
            for profiler in profilers:
                profiler.add(function, launch, tally)


class _Sums:
    """Of the launches of one kernel with one size of block. It does not hold the module."""

    def __init__(self, function: Function, threads: int, shared: int) -> None:
        module = function.module
        self._program, self._resources, self._model = module.program, module.resources, module.model
        self._kernel = module.program.entries[function.info.name]
        self._threads, self._shared = threads, shared
        self._carveout = function.preferred_carveout
        self._places = places_of(module.program, function.info.name)
        self._rewrites = module.resources.rewrites(function.info.name)
        self.tally = FullTally(self._places, {}, False)
        self.launches = 0

    def add(self, new: FullTally) -> None:
        self.launches += 1
        for key, counts in new.blocks.items():
            _add_to(self.tally.blocks[key], counts)
        for access, counts in new.accesses.items():
            _add_to(self.tally.accesses[access], counts)

    def _by_line(self) -> dict[Place, Counter[str]]:
        chains: dict[Instruction, list[Place]] = {}
        for code in self._kernel.codes:
            chains |= self._places.chains(code)
        lines: dict[Place, Counter[str]] = {chain[0]: Counter() for chain in chains.values()}

        def at(op: Op, site: Op | None) -> Counter[str]:
            chain = chains.get((site or op).instruction)
            return lines[chain[0]] if chain else Counter()

        for (block, site), (warps, lanes, octets, divergent) in self.tally.blocks.items():
            at(block.last, site)["divergent"] += divergent
            for op in block.ops:
                # A guarded instruction is in two blocks, and all lanes come to the first.
                if op.guard is None or block.condition is not None:
                    counts = at(op, site)
                    counts["executed"] += warps
                    counts["lanes"] += lanes
                    counts["local_sectors"] += octets * self._rewrites.spills.get(op.instruction, 0)
        for (op, site, space), (cost, least) in self.tally.accesses.items():
            at(op, site).update(
                {
                    "global": {"sectors": cost, "ideal_sectors": least},
                    "shared": {"shared_passes": cost, "bank_conflicts": cost - least},
                    "local": {"local_sectors": cost},
                }[space]
            )
        return lines

    def report(self, listings: dict[Listing, int]) -> KernelCounts:
        """Adds its sources to `listings`, which numbers them."""
        info, model = self._kernel.info, self._model

        @functools.cache
        def source(file: int) -> tuple[str, dict[int, str], int]:
            listing = listing_of(self._program, file)
            return listing.name, dict(listing.lines), listings.setdefault(listing, len(listings))

        rows = []
        for (file, line), counts in sorted(self._by_line().items()):
            name, texts, number = source(file)
            text = texts.get(line, "").strip()
            rows.append(LineCounts(file=name, line=line, text=text, _listing=number, **counts))
        usage, shared = self._resources.usage(info.name), info.static_shared + self._shared
        limits = model.block_limits(self._threads, shared, self._carveout, usage)
        blocks = min(limits.values())
        return KernelCounts(
            name=cxx_name(info.name),
            symbol=info.name,
            launches=self.launches,
            block=self._threads,
            shared_bytes=shared,
            registers=usage.registers if usage else None,
            local_bytes=usage.local_bytes if usage else info.local_bytes,
            blocks_per_multiprocessor=blocks,
            occupancy=blocks * -(-self._threads // 32) * 32 / model.threads_per_multiprocessor,
            limited_by=tuple(what for what, most in limits.items() if most == blocks),
            lines=tuple(rows),
        )


def _add_to(sums: list[int], counts: list[int]) -> None:
    for index, count in enumerate(counts):
        sums[index] += count


class Profiler:
    """Counts a GPU's launches from when it is made until `finish`."""

    def __init__(self, gpu: Gpu) -> None:
        # A restart hands this same list to the next machine.
        self._profilers, self._model = gpu.profilers, gpu.model
        self._sums: dict[object, _Sums] = {}
        self._adding = threading.Lock()
        self._profilers.append(self)

    def add(self, function: Function, launch: Launch, tally: FullTally) -> None:
        module, shape = function.module, (math.prod(launch.block), launch.dynamic_shared)
        key = module.program, module.resources.cubin, function.info.name, shape
        with self._adding:
            if key not in self._sums:
                self._sums[key] = _Sums(function, *shape)
            self._sums[key].add(tally)

    def finish(self) -> Counted:
        self._profilers.remove(self)
        with self._adding:
            sums, self._sums = self._sums, {}
        listings: dict[Listing, int] = {}
        kernels = [each.report(listings) for each in sums.values()]
        gpu = f"{self._model.product} (sm_{self._model.capability})"
        return Counted(gpu, kernels, list(listings))
