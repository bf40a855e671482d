"""Runs a task with CUDA. `run` is the `run` of every elementwise and reducing operation."""

from __future__ import annotations

import operator
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

from ..actors.port import Port
from ..actors.reports import Problem
from ..core.symbols import opaque
from ..driver.control.reports import token
from ..driver.session import Session
from ..driver.session.actor import Actor
from ..driver.session.launcher import GEOMETRY
from ..driver.session.replay import Launch, Prepared, Routine
from .host_steps import Getter
from .modules import Function, function
from .planning import Plan, Step
from .program import Task
from .schedule import schedule
from .source import THREADS, counts_positions, generate, slot

_MOST_READY = 1024
# What every driver and GPU can pass to a kernel.
_MOST_PARAMETER_BYTES = 4096
_geometry = opaque(GEOMETRY.pack)
NEGATIVE_POWER = Problem(ValueError, "integers cannot be raised to a negative integer power, {}")


class Ready(NamedTuple):
    """A schedule with its kernels loaded."""

    #: Packs the addresses, the scalars and the scratch's address if there is any.
    head: struct.Struct
    #: Each kernel, its geometry and the rest of its parameters.
    launches: tuple[tuple[Function, bytes, bytes], ...]
    #: Those of the aligned schedule, even if this is the other.
    masks: tuple[int, ...]
    scratch: int


def getters(port: Port, step: Step) -> tuple[Getter, ...]:
    """What gives each of `run`'s scalars: the program's, and then any token to report with."""
    if not step.task.reports or not port.backend.supports("kernels"):
        return step.scalars
    return *step.scalars, lambda _: token(port, NEGATIVE_POWER).to_bytes(8, "little")


def run(actor: Actor, task: Task, addresses: tuple[int, ...], scalars: tuple[bytes, ...]) -> None:
    """`addresses` are those of the operands' first elements."""
    kept = actor.session.kept
    known: dict[tuple[str, bool], Ready] = kept.get(Ready) or kept.setdefault(Ready, {})
    either = known.get((task.key, True)) or known.get((task.key, False))
    aligned = _fit(addresses, either.masks if either else schedule(task, aligned=True).masks)
    if (ready := known.get((task.key, aligned))) is None:
        # Starting afresh needs no lock, and costs no compilation.
        if len(known) >= _MOST_READY:
            known.clear()
        ready = known[task.key, aligned] = _load(actor, task, aligned)
    _launch(actor, ready, (*addresses, *scalars))


def _fit(addresses: Sequence[int], masks: tuple[int, ...]) -> bool:
    return not (masks and any(map(operator.and_, addresses, masks)))


def _launch(actor: Actor, ready: Ready, values: tuple[Any, ...]) -> None:
    if ready.scratch:
        scratch = actor.scratch(ready.scratch)
        values += (scratch.ptr,)
    head = ready.head.pack(*values)
    for kernel, geometry, tail in ready.launches:
        actor.hold(kernel.module)
        parameters = head + tail
        actor.launcher.launch(kernel.handle, actor.stream, geometry, (len(parameters),), parameters)


def prepared(
    port: Port, session: Session, name: str, actor: type[Actor], plan: Plan, aligned: bool
) -> Prepared | None:
    """What `run` did for a plan of one step and such operands, if it still has that."""
    (step,) = plan.steps
    ready: Ready | None = session.kept.get(Ready, {}).get((step.task.key, aligned))
    if ready is None:
        return None
    work: Launch | Routine = Routine(_launch, ready, only_launches=True)
    if not ready.scratch:
        ((kernel, geometry, tail),) = ready.launches
        sizes = (ready.head.size + len(tail),)
        work = Launch(kernel.handle, kernel.module, geometry, ready.head.format, tail, sizes)
    numbers, in_place = getters(port, step), not step.task.program.reductions
    call = Prepared(name, actor, work, step.inputs, plan.results[0], numbers, ready.masks, in_place)
    return call._replace(misaligned=not aligned)


def measured(call: Prepared, plan: Plan) -> tuple[Any, ...]:
    """The parts of `call` that depend on sizes, from its plan made again with symbols."""
    # Even a misaligned call depends on the comparisons that this makes, which decide its masks.
    _, launches, _, scratch = schedule(plan.steps[0].task, aligned=True)
    if call.misaligned:
        _, launches, _, scratch = schedule(plan.steps[0].task, aligned=False)
    sized = [(_geometry(*grid, THREADS, 1, 1, 0), tail) for _, grid, tail in launches]
    if isinstance(call.work, Launch):
        return plan.results[0], *sized[0]
    head, loaded, masks, _ = call.work.job
    kernels = tuple((each[0], *sizes) for each, sizes in zip(loaded, sized, strict=True))
    return plan.results[0], opaque(Ready)(head, kernels, masks, scratch)


def _load(actor: Actor, task: Task, aligned: bool) -> Ready:
    program = task.program
    variant, launches, masks, scratch = schedule(task, aligned)
    if not aligned:
        masks = schedule(task, aligned=True).masks
    source = generate(program, variant)
    head = f"<{len(task.strides)}Q" + "8x" * counts_positions(program)
    head += "".join(f"{slot(dtype)}s" for dtype in program.dtypes_of("scalar"))
    head += "8s" * task.reports
    head += "Q" if scratch else "8x" * bool(program.reductions)
    if struct.calcsize(head) + len(launches[0].tail) > _MOST_PARAMETER_BYTES:
        axes = sum(rank for rank, *_ in variant.walks)
        raise ValueError(
            f"{len(task.strides)} buffers on {axes} axes that do not merge, and "
            f"{len(program.dtypes_of('scalar'))} numbers, are too many for one kernel: split the "
            "function, or copy its arguments to make them contiguous"
        )
    kernels = tuple(
        (function(actor, source, kernel), _geometry(*grid, THREADS, 1, 1, 0), tail)
        for kernel, grid, tail in launches
    )
    return Ready(struct.Struct(head), kernels, masks, scratch)
