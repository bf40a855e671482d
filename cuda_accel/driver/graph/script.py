"""What a capture has recorded, as data that can be rewritten before a graph is built of it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

from ...core.layout import Layout
from ...core.memory import Block
from ...core.protocols import KernelOp
from .builder import Step

#: So many small temporaries of a size take turns, so that independent work seldom meets in one.
SMALL_BYTES, IN_TURN = 1 << 20, 8


class Memory:
    """A block, from one allocation in the capture to the next. It does not keep that alive."""

    __slots__ = ("hidden", "key", "made", "nbytes", "ptr", "shared")

    def __init__(self, block: Block, made: bool) -> None:
        #: The block's, in `Script.blocks`.
        self.key = id(block)
        self.ptr, self.nbytes, self.shared = block.ptr, block.nbytes, block.shared
        #: Whether the capture allocated it, and whether no buffer outlasts the capture with it.
        self.made, self.hidden = made, False

    @property
    def space(self) -> Hashable:
        """Equal for all that may overlap. Shared memory may have been imported more than once."""
        return "shared" if self.shared else self.key

    def holds(self, address: int) -> bool:
        return self.ptr <= address < self.ptr + self.nbytes


class Call(NamedTuple):
    step: Step
    reads: tuple[Memory, ...]
    writes: tuple[Memory, ...]
    #: As `KernelOp.replaces`.
    replaces: bool
    #: For a copy or a fill, the target's layout, and the source's or an element's bytes.
    copy: tuple[Layout, Layout | bytes] | None = None


@dataclass
class Page:
    """Device memory that is rewritten before each launch."""

    block: Block
    nbytes: int = 0
    #: The room for each value, and what gives the value.
    slots: list[tuple[int, Callable[[], bytes]]] = field(default_factory=list)

    def contents(self) -> bytes:
        return b"".join([value().ljust(room, b"\0") for room, value in self.slots])


class Script(NamedTuple):
    """All that a block recorded."""

    calls: tuple[Call, ...]
    #: The names of the operations as they were recorded.
    operations: tuple[str, ...]
    #: What it needs the earlier contents of, and what it changes, of all that others can reach.
    reads: tuple[Block, ...]
    writes: tuple[Block, ...]
    #: Temporaries and constants, which only graphs can reach.
    private: tuple[Block, ...]
    handles: tuple[Block, ...]
    pages: tuple[Page, ...]
    #: Of pinned arrays, to be run ahead of each launch.
    uploads: tuple[KernelOp, ...]
    #: As `KernelOp.reaches`.
    reaches: bool
    #: As `Replay.parts`.
    parts: tuple[KernelOp, ...]

    @property
    def blocks(self) -> dict[int, Block]:
        return {id(block): block for block in (*self.reads, *self.writes, *self.private)}
