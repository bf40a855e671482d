"""The things that mock handles stand for."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ..core.findings import Finding
from .capture import Capture
from .gpus import MODELS
from .limits import Limits
from .options import MockOptions, enabled_checks

if TYPE_CHECKING:
    from .coverage import Coverage
    from .profiler import Profiler

#: For each stream, how many of its pieces of work come before some point.
Clock = dict["Stream", int]


class Gpu:
    def __init__(self, ordinal: int, coverage: Coverage | None) -> None:
        self.ordinal = ordinal
        self.used = 0
        self.primary: Context | None = None
        #: The handle of its default pool, once that has been asked for.
        self.pool = 0
        #: Each hears of every finding.
        self.listeners: list[Callable[[Finding], object]] = []
        #: The last of these, if any, chooses the order in which a kernel's threads run.
        self.seeds: list[int] = []
        #: Each counts every launch.
        self.profilers: list[Profiler] = []
        self.coverage = coverage
        self.configure(MockOptions(), refuse=False)

    def configure(self, options: MockOptions, refuse: bool) -> None:
        self.options = options
        self.model = MODELS[options.gpu]
        self.checks = enabled_checks(options)
        #: Whether it only allocates and copies.
        self.refuse = refuse
        self.collects = options.on_finding == "collect"

    def report(self, finding: Finding) -> None:
        for listener in self.listeners:
            listener(finding)


@dataclass(eq=False)
class Context:
    gpu: Gpu
    handle: int = 0
    retained: int = 0
    streams: list[Stream] = field(default_factory=list)
    #: The legacy stream under None, and each thread's default stream under the thread's id.
    defaults: dict[int | None, Stream] = field(default_factory=dict)
    limits: Limits = field(default_factory=Limits)


@dataclass(eq=False)
class Work:
    name: str
    stream: Stream
    #: What comes before it, and itself.
    clock: Clock
    run: Callable[[Work], None]
    #: Whether it runs on a thread of its own, outside the machine's lock.
    long: bool = False
    #: Until this returns true, it does not start.
    gate: Callable[[], bool] | None = None


@dataclass(eq=False)
class Stream:
    context: Context
    #: Whether it synchronises with the legacy stream.
    blocking: bool
    handle: int = 0
    priority: int = 0
    clock: Clock = field(default_factory=dict)
    queue: deque[Work] = field(default_factory=deque)
    finished: int = 0
    running: bool = False
    capture: Capture | None = None

    def uncapturable(self, what: str) -> None:
        if self.capture:
            self.capture.forbid(f"{what} is not allowed on a capturing stream")


@dataclass(eq=False)
class Event:
    context: Context
    timed: bool
    #: None until it is recorded.
    clock: Clock | None = None
    time: float = 0.0
    #: If it was last recorded in a capture: that, and the nodes that it comes after.
    captured: tuple[Capture, frozenset[int]] | None = None


def merge(into: Clock, other: Clock) -> None:
    for stream, tick in other.items():
        if into.get(stream, 0) < tick:
            into[stream] = tick


def reached(clock: Clock) -> bool:
    return all(stream.finished >= tick for stream, tick in clock.items())
