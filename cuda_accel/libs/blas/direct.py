"""The short way to multiply, for when the envelope would find nothing to do.

That is when nothing else is running or queued on the device, and the actor's stream is already
ordered after every use of the three blocks. It refuses nothing: other calls go the usual way.
"""

from __future__ import annotations

from ...actors.port import Port
from ...core.errors import GpuRuntimeError
from ...core.memory import Block
from ...driver.session import Session
from .actor import BlasActor
from .precision import Product


def multiply_directly(
    port: Port, args: tuple[Product, int, int, int], a: Block, b: Block, c: Block
) -> bool:
    """Whether `BlasActor.multiply(*args)` was called."""
    session = port.backend
    if type(session) is not Session or port.recordings:
        return False
    scheduler = session.scheduler
    cell = scheduler.cells.get(BlasActor)
    if cell is None or scheduler.alone_op is not None or a.error or b.error:
        return False
    with scheduler.alone:
        actor = cell.state
        if scheduler.busy or actor is None:
            return False
        lane = actor.lane
        # A block that a failed call has spoilt has no owner.
        if c.owner is not lane or lane not in a.uses or lane not in b.uses:
            return False
        try:
            session.context.call(actor.multiply, *args)
        except GpuRuntimeError as error:
            port.failures.seen(error)
            raise
        finally:
            lane.recent["matmul"] = a.uses[lane] = b.uses[lane] = c.uses[lane] = session.lanes.now
    return True
