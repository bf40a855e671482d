"""The plain data and errors that pass between the mock driver and the interpreter."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from ...core.findings import Finding
from ..limits import Limits
from ..memory import Region

if TYPE_CHECKING:
    from .profiling.tally import Tally
    from .sanitizer.families import Family

Dim3 = tuple[int, int, int]

# The CUDA statuses that a kernel can end with.
ILLEGAL_ADDRESS = 700
LAUNCH_TIMEOUT = 702
ASSERT = 710
STACK_OVERFLOW = 714
ILLEGAL_INSTRUCTION = 715
MISALIGNED_ADDRESS = 716
INVALID_ADDRESS_SPACE = 717
INVALID_PC = 718
LAUNCH_FAILED = 719


class PtxError(Exception):
    """The PTX is malformed. The text starts with the line; `message` is the rest of it."""

    def __init__(self, line: int, message: str) -> None:
        super().__init__(line, message)
        self.line = line
        self.message = message

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}"


class Fault(Exception):
    """A kernel crashed, or the sanitizer found a bug. `code` is the CUDA status."""

    def __init__(self, code: int, message: str, finding: Finding | None = None) -> None:
        super().__init__(code, message)
        self.code = code
        self.finding = finding
        self.message = message

    def __str__(self) -> str:
        return self.message


@dataclass(frozen=True)
class KernelInfo:
    """What the driver can ask about a kernel. `params` holds each one's offset and size."""

    name: str
    params: tuple[tuple[int, int], ...]
    param_bytes: int
    static_shared: int
    local_bytes: int
    max_threads: int | None
    required_block: Dim3 | None
    required_cluster: Dim3 | None


class Child(NamedTuple):
    """A launch that a kernel makes."""

    name: str
    grid: Dim3
    block: Dim3
    shared: int
    #: Where it is in the source.
    place: str
    params: bytes = b""
    #: The thread that made it, and how many its parent had made before.
    thread: int = 0
    number: int = 0
    #: Those on one stream run in turn.
    stream: tuple[int, int] = (0, 0)
    #: Whether it waits for its parent, and for all the others that that launches.
    at_tail: bool = False


@dataclass(frozen=True)
class Launch:
    """One launch. `grid` counts blocks, also where there are clusters."""

    grid: Dim3
    block: Dim3
    dynamic_shared: int
    params: bytes
    cluster: Dim3 | None = None
    cooperative: bool = False
    limits: Limits = field(default_factory=Limits)
    #: The bytes of stack that a call takes, for each function that can call itself.
    frames: Mapping[str, int] = field(default_factory=dict)
    #: The positions of the parameters that are pointers to `const`.
    const: frozenset[int] = frozenset()
    #: The launches that its threads have made, and by their parameters' address, have begun.
    children: list[Child] = field(default_factory=list)
    prepared: dict[int, tuple[Child, Region]] = field(default_factory=dict)
    family: Family | None = None


#: Given a kernel's name and its launch, it lends what counts that launch.
Counting = Callable[[str, Launch], AbstractContextManager["Tally"]]


@dataclass(frozen=True)
class Settings:
    """How to run a launch. `write` takes printf's output; `cancelled` is polled often."""

    checks: frozenset[str]
    step_budget: int
    cancelled: Callable[[], bool]
    write: Callable[[str], object]
    multiprocessors: int
    #: Hears of each finding, even one that ends the launch.
    report: Callable[[Finding], object] = lambda finding: None
    #: Whether the launch goes on after a check's finding. If not, that is a fault.
    collects: bool = False
    #: Chooses another legal order than the usual one.
    seed: int | None = None
    #: The texture or surface that a handle stands for, if any.
    find_object: Callable[[int], object] = lambda handle: None
    #: The GPU's compute capability, by which its tensor cores round.
    capability: int = 90
    counting: Counting | None = None


@dataclass
class Footprint:
    """The byte offsets [low, high) that a launch touched in each region."""

    reads: dict[Region, tuple[int, int]] = field(default_factory=dict)
    writes: dict[Region, tuple[int, int]] = field(default_factory=dict)
    atomics: dict[Region, tuple[int, int]] = field(default_factory=dict)
