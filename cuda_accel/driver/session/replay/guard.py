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
from ..ordering import choose, order
from ..tracker import TrackedStream

# A launch takes its context from the stream. A driver that wants it current answers with these.
_WANTS_CONTEXT = (201, 400)

_TEMPLATE = """
def make(session, supervisor, recordings, {constants}):
    scheduler, tracker, in_context = session.scheduler, session.tracker, session.context.call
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
                    actor = supervisor.state
                    if scheduler.busy or actor is None:
                        break
                    stream = {stream}
                    if {unready}:
                        stream = arrange(actor, {own}, ({reads}), ({writes}), {follows})
                        if stream is None:
                            break
{inside}
                    try:
{work}
                    finally:
                        stream.recent[name] = {stamps}tracker.now
                finally:
                    try:
                        release()
                    except RuntimeError:
                        pass
            except Exception as error:
                if is_fatal(port, supervisor.kind, name, error):
                    raise
                break
            return {result}
        return {declined}

    return replay
"""

#: The work of a launch from a `Launcher` of its own, whose parts are among the constants.
LAUNCH = """
if stream is not on:
    config.hStream, on = stream.handle, stream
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
    #: Statements that run with the device to themselves, and with `actor` and `stream`: first those
    #: that queue nothing, and then those that do.
    inside: str
    work: str
    #: Expressions for what it returns.
    result: str
    declined: str
    #: Whether it may run on another actor's stream: see `ordering.choose`.
    follows: bool = False
    #: An expression for the stream that it otherwise runs on.
    own: str = "actor.tracked"


@functools.lru_cache(maxsize=1024)
def maker(code: Code, **names: Any) -> Callable[..., Callable[..., Any]]:
    """What makes the replay for a session, a supervisor, `port.recordings` and the constants."""
    # Only this device's live blocks know its streams, and only a block that is fit to be written
    # without more ado has an owner. So these conditions pass nothing that `arrange` would not.
    unready = [f"stream not in {block}.uses or {block}.error" for block in code.reads]
    unready += [f"{block}.owner is not stream" for block in code.writes[code.follows :]]
    stream = code.own
    if code.follows:
        stream = f"{code.writes[0]}.owner"
        busy_there = (
            f"stream and stream.hosts is tracker and {code.writes[0]}.uses[stream] >= stream.done"
        )
        unready.insert(0, f"stream is not actor.tracked and not ({busy_there})")
    source = _TEMPLATE.format(
        **code._asdict()
        | {
            "constants": ", ".join(code.constants),
            "before": _indented(code.before, 3),
            "inside": _indented(code.inside, 5),
            "work": _indented(code.work, 6),
            "stream": stream,
            "unready": " or ".join(unready) or "False",
            "reads": "".join(f"{block}, " for block in code.reads),
            "writes": "".join(f"{block}, " for block in code.writes),
            "stamps": "".join(f"{block}.uses[stream] = " for block in code.reads + code.writes),
        }
    )
    namespace: dict[str, Any] = {"arrange": _arrange, "is_fatal": _is_fatal, **names}
    exec(compile(source, "<cuda_accel replay>", "exec"), namespace)
    return namespace["make"]  # type: ignore[no-any-return]


def supervisor_of(port: Port, kind: type[Actor]) -> tuple[Session, Any] | None:
    """The session and the actor's supervisor, if that actor has started in this process."""
    session = port.backend
    if (
        type(session) is Session
        and (supervisor := session.scheduler.supervisors.get(kind))
        and supervisor.state
    ):
        return session, supervisor
    return None


def _indented(statements: str, levels: int) -> str:
    return textwrap.indent(statements.strip("\n"), "    " * levels)


def _arrange(
    actor: Actor,
    own: TrackedStream,
    reads: tuple[Block, ...],
    writes: tuple[Block, ...],
    follows: bool,
) -> TrackedStream | None:
    """The stream to use, now ordered after the blocks' earlier uses. None to decline."""
    life, tracker = actor.context.life, actor.session.tracker
    for block in reads:
        if block.life is not life or block.error or block.shared:
            return None
        if block.watchers and EVERY_USE in block.watchers:
            return None
    for block in writes:
        if block.life is not life or block.error or block.shared or block.watchers:
            return None
    stream, waits = choose(own, reads, writes, follows)
    if waits:
        actor.context.call(order, tracker, stream, reads, writes)
    else:
        order(tracker, stream, reads, writes)
    return stream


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
