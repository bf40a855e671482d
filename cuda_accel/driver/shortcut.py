"""The short way to an actor, for when the envelope would find nothing to do.

That is when nothing else is running or queued on the device, and the actor's stream is already
ordered after every use of the blocks. It refuses nothing: other calls go the usual way.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NoReturn

from ..actors.port import Port
from ..core.errors import GpuRuntimeError, LibraryError
from ..core.memory import Block
from ..core.protocols import KernelOp
from .actor import Actor
from .session import Session

#: A launch takes its context from the stream. A driver that wants it current answers with these.
WANTS_CONTEXT = (201, 400)


def run_directly(
    port: Port, kind: type[Actor], name: str, run: Callable[..., bool | None],
    args: tuple[Any, ...], reads: tuple[Block, ...], target: Block, only_launches: bool = False,
) -> bool:  # fmt: skip
    """Whether `run(actor, *args)` has done the work.

    Every other call waits for it, so where it would not be brief it must do nothing and return
    False. One that `only_launches` kernels is spared the cost of making the context current.
    """
    session = port.backend
    if type(session) is not Session or port.recordings:
        return False
    scheduler = session.scheduler
    cell = scheduler.cells.get(kind)
    if cell is None or scheduler.alone_op is not None or scheduler.holds_alone():
        return False
    try:
        with scheduler.alone:
            actor = cell.state
            if scheduler.busy or actor is None:
                return False
            lane = actor.lane
            # Only this device's live blocks know its lane, and a spoilt one has no owner.
            if target.owner is not lane:
                return False
            for block in reads:
                if block.error or lane not in block.uses:
                    return False
            try:
                if only_launches:
                    return run(actor, *args) is not False
                return session.context.call(run, actor, *args) is not False
            finally:
                lane.recent[name] = target.uses[lane] = now = session.lanes.now
                for block in reads:
                    block.uses[lane] = now
    except Exception as error:
        if only_launches and isinstance(error, LibraryError) and error.code in WANTS_CONTEXT:
            return False
        report(port, kind, name, error, diagnosed=not only_launches)
        raise


def report(
    port: Port, kind: type[Actor], name: str, error: Exception, diagnosed: bool = True
) -> None:
    """The envelope knows which errors restart an actor, and which are faults."""
    if not (diagnosed and isinstance(error, GpuRuntimeError)):
        port.run(KernelOp(name, kind, _fail, (error,)))
    port.failures.seen(error)


def _fail(_: Actor, error: Exception) -> NoReturn:
    raise error
