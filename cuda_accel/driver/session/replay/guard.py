"""The conditions under which a call may skip the scheduler, and the code that it then runs.

A call is replayed only if nothing else is running or queued on the device, and none of its blocks
is stale, shared, watched, or left unwritten by a failed call. Otherwise it is declined, having
done nothing, and takes the general path, which has all the checks and messages.

Loops and calls would double what Python adds to a launch, so the code is generated for each
number of operands. Only names and numbers made in this package go into it.
"""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

from ....actors.port import Port
from ....core.errors import GpuRuntimeError, LibraryError
from ....core.memory import EVERY_USE, Block
from ....core.protocols import KernelOp
from .. import Session
from ..actor import Actor
from ..lanes import Lane
from ..ordering import choose, order

# A launch takes its context from the stream. A driver that wants it current answers with these.
_WANTS_CONTEXT = (201, 400)

_TEMPLATE = """
def make(session, cell, recordings, {constants}):
    scheduler, lanes, in_context = session.scheduler, session.lanes, session.context.call
    acquire, release, held = scheduler.alone.acquire, scheduler.alone.release, scheduler.holds_alone
    on = None

    def replay({parameters}):
        nonlocal on
        while scheduler.alone_op is None and not (recordings or held()):
{before}
            try:
                # As `with`, at half the cost. Only its owner can release a re-entrant lock.
                try:
                    acquire()
                    actor = cell.state
                    if scheduler.busy or actor is None:
                        break
                    lane = {lane}
                    if {unready}:
                        lane = arrange(actor, {own}, ({reads}), ({writes}), {follows})
                        if lane is None:
                            break
{inside}
                    try:
{work}
                    finally:
                        lane.recent[name] = {stamps}lanes.now
                finally:
                    try:
                        release()
                    except RuntimeError:
                        pass
            except Exception as error:
                if is_fatal(port, cell.kind, name, error):
                    raise
                break
            return {result}
        return {declined}

    return replay
"""

#: The work of a launch from a `Launcher` of its own, whose parts are among the constants.
LAUNCH = """
if lane is not on:
    config.hStream, on = lane.handle, lane
if status := call(config_address, function, table, 0):
    raise session.context.cu.error("cuLaunchKernelEx", status)
"""


class Code(NamedTuple):
    """The parts of a replay. Statements may `break`, to decline. All may use `port` and `name`,
    which must be among `constants` or `parameters`."""

    constants: tuple[str, ...]
    parameters: str
    #: Statements that find the blocks.
    before: str
    #: The names of the blocks that it reads, and of those that it writes.
    reads: tuple[str, ...]
    writes: tuple[str, ...]
    #: Statements that run with the device to themselves, and with `actor` and `lane`: first those
    #: that queue nothing, and then those that do.
    inside: str
    work: str
    #: Expressions for what it returns.
    result: str
    declined: str
    #: Whether it may run on another actor's stream: see `ordering.choose`.
    follows: bool = False
    #: An expression for the lane that it otherwise runs on.
    own: str = "actor.lane"


@functools.lru_cache(maxsize=1024)
def maker(code: Code, **names: Any) -> Callable[..., Callable[..., Any]]:
    """What makes the replay for a session, an actor's cell, `port.recordings` and the constants."""
    # Only this device's live blocks know its lanes, and only a block that is fit to be written
    # without more ado has an owner. So these conditions pass nothing that `arrange` would not.
    unready = [f"lane not in {block}.uses or {block}.error" for block in code.reads]
    unready += [f"{block}.owner is not lane" for block in code.writes[code.follows :]]
    lane = code.own
    if code.follows:
        lane = f"{code.writes[0]}.owner"
        busy_there = f"lane and lane.hosts is lanes and {code.writes[0]}.uses[lane] >= lane.done"
        unready.insert(0, f"lane is not actor.lane and not ({busy_there})")
    source = _TEMPLATE.format(
        **code._asdict()
        | {
            "constants": ", ".join(code.constants),
            "before": _indented(code.before, 3),
            "inside": _indented(code.inside, 5),
            "work": _indented(code.work, 6),
            "lane": lane,
            "unready": " or ".join(unready) or "False",
            "reads": "".join(f"{block}, " for block in code.reads),
            "writes": "".join(f"{block}, " for block in code.writes),
            "stamps": "".join(f"{block}.uses[lane] = " for block in code.reads + code.writes),
        }
    )
    namespace: dict[str, Any] = {"arrange": _arrange, "is_fatal": _is_fatal, **names}
    exec(compile(source, "<cuda_accel replay>", "exec"), namespace)
    return namespace["make"]  # type: ignore[no-any-return]


def cell_of(port: Port, kind: type[Actor]) -> tuple[Session, Any] | None:
    """The session and the actor's cell, if that actor has started in this process."""
    session = port.backend
    if type(session) is Session and (cell := session.scheduler.cells.get(kind)) and cell.state:
        return session, cell
    return None


def _indented(statements: str, levels: int) -> str:
    return textwrap.indent(statements.strip("\n"), "    " * levels)


def _arrange(
    actor: Actor, own: Lane, reads: tuple[Block, ...], writes: tuple[Block, ...], follows: bool
) -> Lane | None:
    """The lane to use, now ordered after the blocks' earlier uses. None to decline."""
    life, lanes = actor.context.life, actor.session.lanes
    for block in reads:
        if block.life is not life or block.error or block.shared:
            return None
        if block.watchers and EVERY_USE in block.watchers:
            return None
    for block in writes:
        if block.life is not life or block.error or block.shared or block.watchers:
            return None
    lane, waits = choose(own, reads, writes, follows)
    if waits:
        actor.context.call(order, lanes, lane, reads, writes)
    else:
        order(lanes, lane, reads, writes)
    return lane


def _is_fatal(port: Port, kind: type[Actor], name: str, error: Exception) -> bool:
    """False if the general path will work. That path decides what any other error means."""
    if isinstance(error, LibraryError):
        if error.code in _WANTS_CONTEXT and error.function == "cuLaunchKernelEx":
            return False
    elif isinstance(error, GpuRuntimeError) and not error.function:
        port.failures.seen(error)
        return True
    port.run_now(KernelOp(name, kind, _fail, (error,)))
    return True


def _fail(_: Actor, error: Exception) -> NoReturn:
    raise error
