"""The seams between the layers, and the plain data that crosses them."""

from __future__ import annotations

import enum
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from numpy.typing import NDArray

from .info import DeviceLoad, DeviceProperties
from .memory import Block

Health = Literal["ready", "restarting", "failed", "closed"]


@dataclass(slots=True)
class KernelOp:
    """One prepared operation: plain data, which a mailbox or another process can carry.

    In `actor`'s turn, once the work it depends on is ordered before it, the backend calls
    `run(state, *args)`, where `state` is the actor's instance of the class `actor`.
    """

    #: What errors and traces call it.
    name: str
    actor: type
    run: Callable[..., Any]
    args: tuple[Any, ...] = ()
    reads: tuple[Block, ...] = ()
    writes: tuple[Block, ...] = ()
    #: Every byte of `writes` is replaced, so an earlier failure to write them no longer matters.
    replaces: bool = False
    #: `run` waits for all its work. A plain call first waits for `reads` outside the turn.
    waits: bool = False
    #: It comes after every call that has returned, whatever memory that used.
    barrier: bool = False
    #: The stream that it runs on, if not the actor's.
    stream: int | None = None
    #: Other libraries' streams: it comes after their work, and their later work after it.
    peers: tuple[int, ...] = ()
    #: Resources whose handles are in `args`. They need no order, but must not be from a worker
    #: that has since been replaced.
    handles: tuple[Block, ...] = ()
    #: Another library's later work must follow it. As with `peers`, even `submit` then waits until
    #: it is on a stream.
    joins: bool = False
    #: It may follow pointers to any buffer whose address the user has taken.
    reaches: bool = False
    #: How many blocks at the end of `writes` are there for that reason alone.
    reached: int = 0

    def _not_run(self) -> None:
        """Called in the caller's process if its submitted call is cancelled, or fails."""


class Reply(Protocol):
    """Where a backend reports on submitted operations."""

    def begin(self) -> bool:
        """Called before any of them starts. False if the call was cancelled."""

    def end(self, result: Any, error: BaseException | None) -> None:
        """Called when the device is done, with the last one's result. Only the first counts."""


class Backend(Protocol):
    """Runs operations on one device. Every method may be called from any thread."""

    @property
    def name(self) -> str:
        """What `dev.backend` says."""

    @property
    def generation(self) -> int:
        """Rises with each restart."""

    @property
    def properties(self) -> DeviceProperties:
        """Must not wait, even once it has failed."""

    @property
    def isolated(self) -> bool:
        """Whether operations run in another process."""

    @property
    def restarting(self) -> bool:
        """Whether calls would now wait for a new worker."""

    def check(self) -> None:
        """Raise if it is closed, or has failed for good."""

    def allocate(self, nbytes: int) -> Block:
        """Uninitialised device memory."""

    def pinned(self, nbytes: int) -> NDArray[Any]:
        """Host bytes that transfers can use directly. They outlive the backend."""

    def trim(self) -> None:
        """Give cached memory back."""

    def run(self, op: KernelOp) -> Any:
        """Queue the work on the device, and return what `op.run` returned."""

    def post(self, ops: Sequence[KernelOp], reply: Reply, wait: bool = True) -> bool:
        """Post to the mailboxes. If one is full and `wait` is false, post nothing and say so."""

    def synchronize(self, timeout: float | None = None) -> None:
        """Wait for every call that has returned, and for its reply."""

    def stats(self) -> DeviceLoad:
        """The present load."""

    def health(self) -> Health:
        """It may ask the device."""

    def supports(self, name: str) -> bool:
        """Whether it has an actor, a library or a feature: see `Device.supports`."""

    def restart(self) -> Backend:
        """Abandon all work and memory. Returns the backend to use from now on."""

    def close(self, timeout: float | None = None) -> None:
        """Finish accepted work and free everything, or abandon both after `timeout`.

        If it has met a fault, it raises that once it is closed.
        """


class Marker(Protocol):
    """A point in the device's work."""

    def ready(self) -> bool:
        """Whether the device has passed it."""

    def block(self) -> None:
        """Sleep in the driver until it has."""


class CompletionStrategy(Protocol):
    """How the thread that completes futures waits for the device."""

    def wait(self, marker: Marker) -> None:
        """Return once the device has passed `marker`, letting its exceptions through."""


@dataclass(frozen=True)
class GemmShape:
    """The sizes of C(m, n) = A(m, k) B(k, n), on any backend."""

    m: int
    n: int
    k: int

    def __post_init__(self) -> None:
        if min(self.m, self.n, self.k) < 0:
            raise ValueError(f"sizes cannot be negative: m={self.m}, n={self.n}, k={self.k}")


class FftKind(enum.Enum):
    """The transforms that are portable between backends."""

    Forward1dR2C = "forward 1-D real to complex"
    Inverse1dC2R = "inverse 1-D complex to real"
    Forward2dC2C = "forward 2-D complex to complex"
