"""Queues jobs: as replays where it can, and otherwise as operations."""

from __future__ import annotations

import functools
import operator
import struct
from collections.abc import Callable
from typing import Any

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.protocols import KernelOp
from ...driver.memory.copies import memset
from ...driver.session import Session
from ...driver.session.actor import Actor
from ...driver.session.replay import Launch, Prepared, Replays, Routine, attempt
from ..modules import Function, TensorActor, function, loaded
from .jobs import NULL, Job, operands

_MOST_SEEN = 1024


class Jobs:
    """Queues a device's jobs."""

    def __init__(self, port: Port) -> None:
        self._port, self._replays = port, Replays(port)
        #: Those that have run once. Many never do again, and a replay takes time to make.
        self._seen: set[Job] = set()

    def again(self, job: Job, args: tuple[Any, ...], out: GpuBuffer | None) -> GpuBuffer | None:
        """Its result, if a replay could run it on what it reads and its numbers."""
        replay = self._replays.get(job)
        return replay(args, out) if replay else None

    def post(
        self,
        job: Job,
        reads: tuple[GpuBuffer | None, ...],
        writes: tuple[GpuBuffer, ...],
        numbers: tuple[int, ...] = (),
        fresh: bool = True,
    ) -> None:
        """None stands for what is not present. `fresh` says that it writes only new buffers."""
        replay = self._replays.get(job)
        if replay and replay(reads + numbers, writes[0]) is not None:
            return
        port = self._port
        inputs = [x for x in reads if x is not None]
        values = [x._allocation.block.ptr + x._offset for x in (*inputs, *writes)]
        args = job, (*values, *numbers)
        read = tuple([x._allocation.block for x in inputs])
        written = tuple([x._allocation.block for x in writes])
        if not attempt(
            port, TensorActor, job.name, _run_again, args, read, written, not job.cleared
        ):
            port.require("kernels", job.name)
            port.run(KernelOp(job.name, TensorActor, _run, args, read, written, fresh))
        if len(writes) == 1 and (session := self._replays.wanted(job, TensorActor)):
            if job not in self._seen:
                self._seen = self._seen if len(self._seen) < _MOST_SEEN else set()
                self._seen.add(job)
            elif kernels := _loaded(session, job):
                places = tuple(k for k, x in enumerate(reads) if x is not None)
                getters = [operator.itemgetter(len(reads) + k) for k in range(len(numbers))]
                work, first = _as_work(job, kernels, len(inputs), len(numbers))
                call = Prepared(job.name, TensorActor, work, places, writes[0]._layout, getters)
                self._replays.remember(job, call._replace(result_first=first))


def _as_work(
    job: Job, kernels: list[Function], inputs: int, numbers: int
) -> tuple[Launch | Routine, bool]:
    """What a replay of it does, and whether that takes the result's address first."""
    _, _, geometry, pointers, tail = job.steps[0]
    given, usual = [p for p in pointers if p != NULL], operands(*[True] * (inputs + 1 + numbers))
    if len(kernels) == 1 and not (job.scratch or job.cleared):
        for first, order in enumerate(
            [usual, [usual[inputs], *usual[:inputs], *usual[inputs + 1 :]]]
        ):
            if given == order:
                head = "<" + "".join("8x" if p == NULL else "Q" for p in pointers)
                sizes = (8 * len(pointers) + len(tail),)
                return Launch(*kernels[0], geometry, head, tail, sizes), bool(first)
    return Routine(_launch, (job, kernels), only_launches=not job.cleared), False


def _run(actor: Actor, job: Job, values: tuple[int, ...]) -> None:
    kernels = [function(actor, make(what), name) for (make, what), name, *_ in job.steps]
    _launch(actor, (job, kernels), values)


def _run_again(actor: Actor, job: Job, values: tuple[int, ...]) -> bool:
    if kernels := _loaded(actor.session, job):
        _launch(actor, (job, kernels), values)
    return bool(kernels)


def _loaded(session: Session, job: Job) -> list[Function]:
    """Its kernels, or none unless the session has them all."""
    kernels: Any = [loaded(session, step[0][0](step[0][1]), step[1]) for step in job.steps]
    return [] if None in kernels else list(kernels)


def _launch(actor: Actor, ready: tuple[Job, list[Function]], values: tuple[int, ...]) -> None:
    job, kernels = ready
    scratch = actor.scratch(job.scratch) if job.scratch else None
    values += (scratch.ptr if scratch else 0, 0)
    if job.cleared:
        (operand, offset), nbytes = job.cleared
        memset(actor, values[operand] + offset, nbytes, bytes(4))
    launch, stream = actor.launcher.launch, actor.stream
    for number, (_, _, geometry, pointers, tail) in enumerate(job.steps):
        addresses = [values[operand] + offset for operand, offset in pointers]
        parameters = _packer(len(pointers))(*addresses) + tail
        launch(kernels[number].handle, stream, geometry, (len(parameters),), parameters)


@functools.cache
def _packer(count: int) -> Callable[..., bytes]:
    return struct.Struct(f"<{count}Q").pack
