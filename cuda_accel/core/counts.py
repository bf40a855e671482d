"""What the mock counts for `Device.profile`, as plain data."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

#: Names a folder in which every mock notes the lines of kernels that have run.
COVERAGE_VARIABLE = "CUDA_ACCEL_COVERAGE"
#: The name of the sources that this package writes itself, which coverage leaves out.
GENERATED = "generated.cu"


@dataclass(frozen=True, kw_only=True)
class Counts:
    """What a line, a kernel or a whole profile has done. Each count is summed over warps.

    `executed` is PTX instructions run by a warp, and `lanes` the threads that took part in them.
    `sectors` is the 32-byte pieces of global memory that accesses touched, and `ideal_sectors` the
    fewest that could hold their threads' bytes. `shared_passes` is the passes that accesses of
    shared memory took, of which `bank_conflicts` were extra. `divergent` is branches at which a
    warp's threads went different ways. `local_sectors` is the 32-byte pieces of local memory that
    were touched, for arrays and for spilled registers.

    Nsight Compute calls the sectors "L2 Theoretical Sectors", and the passes "L1 Wavefronts
    Shared". Its "Instructions Executed" counts machine code, not PTX.
    """

    executed: int = 0
    lanes: int = 0
    sectors: int = 0
    ideal_sectors: int = 0
    shared_passes: int = 0
    bank_conflicts: int = 0
    divergent: int = 0
    local_sectors: int = 0

    @property
    def excess_sectors(self) -> int:
        """The sectors beyond the ideal. It is 0 if every access was coalesced."""
        return self.sectors - self.ideal_sectors

    @property
    def waste(self) -> int:
        """Excess sectors, bank conflicts, divergent branches and local sectors. It ranks lines."""
        return self.excess_sectors + self.bank_conflicts + self.divergent + self.local_sectors


COUNTS = tuple(each.name for each in fields(Counts))


def summed(rows: Iterable[Counts]) -> dict[str, Any]:
    rows = list(rows)
    return {name: sum(getattr(row, name) for row in rows) for name in COUNTS}


class Listing(NamedTuple):
    """A file of source, or text that is in none. Several of those may share a name."""

    name: str
    #: Each line's number and text, as far as they are known.
    lines: tuple[tuple[int, str], ...]


@dataclass(frozen=True, kw_only=True)
class LineCounts(Counts):
    """The `Counts` of one line of source, which reads `text`.

    `file` is "<source>" for code that was given as a `str`. Without line information it is "<ptx>",
    and `line` is in the PTX.
    """

    file: str
    line: int
    text: str
    #: Its listing's position in the profile.
    _listing: int = field(repr=False, compare=False)


@dataclass(frozen=True, kw_only=True)
class KernelCounts:
    """The launches of one kernel with one size of block, on the GPU that the mock poses as.

    `name` is as in C++, and `symbol` as in the module. `block` is the threads of a block, and
    `shared_bytes` its static and dynamic shared memory. `registers` and `local_bytes` are for each
    thread. `blocks_per_multiprocessor` is how many blocks fit at once, and `occupancy` the share of
    a multiprocessor's warps that they take, from 0 to 1. `limited_by` names what keeps one more
    out: "threads", "blocks", "registers", "shared memory" or "barriers". `registers` is None
    without NVRTC, and is then left out of those limits.
    """

    name: str
    symbol: str = field(repr=False)
    launches: int
    block: int
    shared_bytes: int
    registers: int | None
    local_bytes: int
    blocks_per_multiprocessor: int
    occupancy: float
    limited_by: tuple[str, ...]
    lines: tuple[LineCounts, ...] = field(repr=False)

    @property
    def totals(self) -> Counts:
        """The sums over its `lines`."""
        return Counts(**summed(self.lines))


class Counted(NamedTuple):
    """All that the mock has counted in one profile."""

    gpu: str
    kernels: list[KernelCounts]
    listings: list[Listing]
