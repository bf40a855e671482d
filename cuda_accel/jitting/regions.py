"""The memory that differs from one call to the next: a call's buffers, and its results."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ..core.layout import Layout
from ..core.memory import Block
from ..driver.graph.builder import Step
from ..driver.graph.script import Call, Memory
from ..tensor import execute
from ..tensor.modules import TensorActor
from ..tensor.program import Node, Program, Task

_UNITS = {16: "complex128", 8: "uint64", 4: "uint32", 2: "uint16", 1: "uint8"}


@dataclass(eq=False)
class Region:
    """Buffers that overlap, or one that overlaps none. Its address is that of the first."""

    #: Each one's place among a call's addresses, its distance from the first, and its layout.
    members: list[tuple[int, int, Layout]]
    #: Where it was in the recording: its address, and the bytes that it spans.
    address: int
    low: int
    high: int
    memory: Memory | None = None
    written: bool = False
    #: Whether a library's call has its address, which no launch can change.
    in_library: bool = False
    #: Whether a user's kernel can reach it. Its arguments were checked for the recorded alignment.
    in_kernel: bool = False
    #: Whether the recording serves only this very memory.
    fixed: bool = False
    #: If it is copied, to and from this address, which is in `stage`.
    copy: int | None = None
    stage: Block | None = None
    #: At how many addresses a library has been given it.
    moves: set[int] = field(default_factory=set)

    @property
    def first(self) -> int:
        return self.members[0][0]


def overlaps(addresses: Sequence[int], extents: Sequence[tuple[int, int]]) -> list[list[int]]:
    """The places of the buffers that have elements, in groups whose spans meet."""
    spans = [
        (at + low, at + high, k)
        for k, (at, (low, high)) in enumerate(zip(addresses, extents, strict=False))
    ]
    groups: list[list[int]] = []
    reach = 0
    for low, high, place in sorted(span for span in spans if span[0] < span[1]):
        if low >= reach:
            groups.append([])
        groups[-1].append(place)
        reach = max(reach, high)
    return sorted(map(sorted, groups))


def region_of(places: Sequence[int], addresses: Sequence[int], layouts: Sequence[Layout]) -> Region:
    address = addresses[places[0]]
    ends = [addresses[k] + end for k in places for end in layouts[k].extent()]
    members = [(k, addresses[k] - address, layouts[k]) for k in places]
    return Region(members, address, min(ends), max(ends))


def copies(region: Region, address: int, inward: bool) -> Iterator[tuple[Call, int]]:
    """The calls that copy the region at `address` to its stage, or back, with each one's shift."""
    assert region.copy is not None and region.memory
    for _, shift, layout in region.members:
        if not (inward or layout.writable):
            continue
        ends, size = (address + shift, region.copy + shift), layout.dtype.itemsize
        axes = [(n, step) for n, step in zip(layout.shape, layout.strides, strict=True) if step]
        if layout.c_contiguous or layout.f_contiguous:
            axes, size = [], layout.nbytes
        unit = next(
            u for u in _UNITS if not any(n % u for n in (size, *ends, *(s for _, s in axes)))
        )
        shape, strides = zip(*axes, (size // unit, unit), strict=True)
        task = Task(Program((Node("input", _UNITS[unit], (), 0),), (0,)), shape, (strides, strides))
        args = task, ends if inward else ends[::-1], ()
        step = Step("copy", TensorActor, execute.run, args, "", stateless=True)
        # The other steps name that memory, and not the stage.
        yield Call(step, (), (region.memory,), False), shift
