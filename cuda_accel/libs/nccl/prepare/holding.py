"""Calls that are held back or still lack their partners, and what may not happen meanwhile."""

from __future__ import annotations

import itertools
import threading
from collections import Counter
from collections.abc import Callable, Sequence
from threading import get_ident
from typing import TYPE_CHECKING

from ....actors.port import Port
from ....core.errors import GpuRuntimeError
from ....core.protocols import KernelOp
from ..._shared.overlap import shares_memory
from ..actor.handles import Call
from .steps import Step

if TYPE_CHECKING:
    from ..api import Communicator

_PEER_CALLS = ("ncclSend", "ncclRecv")


class _Guard:
    """Shows one thread's operations and waits on a device to `check`, until it is lifted."""

    def __init__(self, port: Port, check: Callable[[KernelOp | None], None]) -> None:
        self._port, self._check, self._thread = port, check, get_ident()
        # Any entry there sends every operation the long way, past the guards.
        port.recordings[-id(self)] = []
        port.guards.append(self)

    def __call__(self, op: KernelOp | None) -> None:
        if get_ident() == self._thread:
            self._check(op)

    def lift(self) -> None:
        self._port.guards.remove(self)
        del self._port.recordings[-id(self)]


class Group:
    """The steps inside one thread's `with comm.group()`."""

    def __init__(self, port: Port) -> None:
        self.steps: list[Step] = []
        self._guard = _Guard(port, self._check)

    def add(self, step: Step) -> None:
        for held in self.steps:
            pairs = itertools.chain(
                itertools.product(step.outputs, held.inputs + held.outputs),
                itertools.product(step.inputs, held.outputs),
            )
            if any(shares_memory(*pair) for pair in pairs):
                raise ValueError(
                    f"{step.name} and {held.name} use the same memory and one of them writes it, "
                    "but a group's calls run at once: end the group between them"
                )
        self.steps.append(step)

    def end(self) -> None:
        self._guard.lift()

    def drop(self) -> None:
        """Nothing will write the results that the steps have returned."""
        for step in self.steps:
            for result in step.outputs if step.fresh else ():
                result.free()

    def _check(self, op: KernelOp | None) -> None:
        if op is None:
            return
        for step in self.steps:
            if any(x._allocation.block in op.reads + op.writes for x in step.outputs) or any(
                x._allocation.block in op.writes for x in step.inputs
            ):
                raise GpuRuntimeError(
                    f"{op.name} needs a buffer of {step.name}, which does not start until its "
                    "group ends: move it after the `with comm.group()` block"
                )


class Team:
    """The ranks of one `System.communicators`, which one thread may call one after another.

    Until its partners are called, a rank's kernel spins. Anything that then waits for its device,
    even loading a kernel, would keep that thread from ever calling them.
    """

    def __init__(self) -> None:
        self.members: list[Communicator] = []
        self._driver = get_ident()
        self._lock = threading.RLock()
        #: By rank, what it has called: a collective, or a function and its peer.
        self._counts: Counter[tuple[int, str, int]] = Counter()
        self._guards: dict[int, _Guard] = {}

    def note(self, rank: int, calls: Sequence[Call], submitted: bool) -> None:
        with self._lock:
            for function, details, _, _ in calls:
                key = (function, details[-1]) if function in _PEER_CALLS else ("", 0)
                self._counts[rank, *key] += 1
            if get_ident() == self._driver and not submitted and rank not in self._guards:
                port = self.members[rank]._port
                self._guards[rank] = _Guard(port, lambda op: self._check(rank, op))
            for guarded in [each for each in self._guards if not self._lagging(each)]:
                self._guards.pop(guarded).lift()

    def stranded(self, rank: int) -> list[int]:
        """The working ranks that this thread has yet to call, for `rank`'s calls to finish."""
        with self._lock:
            if get_ident() != self._driver or rank not in self._guards:
                return []
            lagging = self._lagging(rank) if self.members[rank]._usable() else []
            if not (lagging := [peer for peer in lagging if self.members[peer]._usable()]):
                self._guards.pop(rank).lift()
            return lagging

    def _lagging(self, rank: int) -> list[int]:
        counts = self._counts
        return [
            peer
            for peer in range(len(self.members))
            if counts[rank, "", 0] > counts[peer, "", 0]
            or counts[rank, "ncclSend", peer] > counts[peer, "ncclRecv", rank]
            or counts[rank, "ncclRecv", peer] > counts[peer, "ncclSend", rank]
        ]

    def _check(self, rank: int, op: KernelOp | None) -> None:
        if not self.members[rank]._port.recording() and (lagging := self.stranded(rank)):
            raise GpuRuntimeError(
                f"{op.name if op else 'waiting'} on rank {rank}'s device could deadlock: its last "
                f"collective has yet to be called on ranks {lagging}. Call it on every rank first "
                "and use the devices afterwards, or give every rank a thread of its own"
            )
