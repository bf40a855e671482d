"""The enqueue half of the envelope: wait for hazards, make the C call, note the use."""

from __future__ import annotations

import contextlib
from typing import TYPE_CHECKING, Any, Protocol, cast

from ...actors.reentry import refusal
from ...actors.threads import log
from ...core.errors import GpuRuntimeError, OutOfMemory
from ...core.protocols import KernelOp
from .actor import Actor
from .ordering import choose, note, order
from .tracker import EventMarker, TrackedStream

if TYPE_CHECKING:
    from . import Session


class Observer(Protocol):
    """Hears of each operation, inside the context and the actor's turn."""

    def around(
        self, actor: Actor, op: KernelOp, stream: int | None
    ) -> contextlib.AbstractContextManager[None]:
        """Encloses the C calls. `stream` has had its waits, and is None for work on the host."""


class Executor:
    def __init__(self, session: Session, synchronous: bool) -> None:
        self._session = session
        self._call = session.context.call
        self._tracker = session.tracker
        self._streams = session.streams
        self._pool = session.pool
        self._loans = session.resources.loans
        self._synchronous = synchronous
        self.observers: tuple[Observer, ...] = ()

    def open(self, kind: type[Actor]) -> Actor:
        try:
            return self._call(self._open, kind)
        except OutOfMemory:
            log.info("out of memory for the %s actor: reclaiming, to try again", kind.name)
            self._session.relieve(in_turn=True)
            return self._call(self._open, kind)

    def _open(self, kind: type[Actor]) -> Actor:
        return kind(self._session, self._streams.named(kind.name if kind.needs_stream else "idle"))

    def discard(self, actor: Actor) -> None:
        with contextlib.suppress(GpuRuntimeError):
            self._call(self._tracker.mark, actor.tracked).wait()
            self._call(actor.dispose, actor, actor.close)

    def execute(self, actor: Actor, op: KernelOp) -> Any:
        if self._pool.returned:
            self._pool.collect()
        if op.stream is None and not (op.peers or self._synchronous or self.observers):
            if op.waits and not op.writes and actor.needs_stream:
                return self._call(self._read_through, actor, op, actor.tracked)
            if actor.follows and self._session.scheduler.alone_op is op:
                stream, _ = choose(actor.tracked, op.reads, op.writes, True)
                if stream is not actor.tracked:
                    return self._call(actor.visit, stream, self._enqueue, actor, op, stream)
            return self._call(self._enqueue, actor, op, actor.tracked)
        return self._call(self._enqueue_across, actor, op)

    def _enqueue(self, actor: Actor, op: KernelOp, stream: TrackedStream) -> Any:
        if not actor.needs_stream:
            _check_live(op)
            return op.run(actor, *op.args)
        order(self._tracker, stream, op.reads, op.writes)
        try:
            return op.run(actor, *op.args)
        finally:
            note(self._tracker, stream, op)

    def _read_through(self, actor: Actor, op: KernelOp, stream: TrackedStream) -> Any:
        """A read that is over when it returns leaves nothing for later writers to wait for."""
        for block in op.reads:
            if block.life.ended:
                block.life.check()
            if (writer := block.writer) and block.uses[writer] >= writer.done:
                self._tracker.follow(stream, writer, block.uses[writer])
        try:
            result = op.run(actor, *op.args)
        except BaseException:
            if not self._session.context.error:
                order(self._tracker, stream, op.reads, op.writes)
                note(self._tracker, stream, op)
            raise
        if self._loans.sizes and self._loans.pending:
            self._loans.return_if_idle()
        return result

    def _enqueue_across(self, actor: Actor, op: KernelOp) -> Any:
        """As `_enqueue`, where observers, or streams other than the actor's, take part."""
        if op.stream is None and not actor.needs_stream:
            _check_live(op)
            return self._observed(actor, op, None)
        tracker, stream = self._tracker, self._tracked(actor, op)
        foreign = op.stream if op.stream != stream.handle else None
        if foreign:
            tracker.refuse_captured(foreign)
        order(tracker, stream, op.reads, op.writes)
        for peer in op.peers:
            tracker.bridge(stream.handle, after=peer)
        if foreign is not None:
            tracker.bridge(foreign, after=stream.handle)
        try:
            result = self._observed(actor, op, stream.handle if foreign is None else foreign)
            if foreign is not None:
                tracker.bridge(stream.handle, after=foreign)
        finally:
            note(tracker, stream, op)
        for peer in op.peers:
            tracker.bridge(peer, after=stream.handle)
        if self._synchronous:
            tracker.mark(stream).wait()
        if op.waits:
            stream.recent.pop(op.name, None)
        return result

    def _observed(self, actor: Actor, op: KernelOp, stream: int | None) -> Any:
        if not (self.observers and actor.observed):
            return op.run(actor, *op.args)
        with contextlib.ExitStack() as stack:
            for observer in self.observers:
                stack.enter_context(observer.around(actor, op, stream))
            return op.run(actor, *op.args)

    def _tracked(self, actor: Actor, op: KernelOp) -> TrackedStream:
        return actor.tracked if op.stream is None else self._streams.for_handle(op.stream)

    def settle(self, op: KernelOp) -> None:
        for block in op.reads:
            writer = block.writer
            if writer and not block.life.ended and block.uses.get(writer, 0) >= writer.done:
                self._call(self._tracker.mark, writer).wait()

    def read_aside(self, op: KernelOp) -> None:
        if not (read := cast("type[Actor]", op.actor).aside(op.run)):
            raise refusal(op.name)
        self._call(read, self._tracker, op.peers, *op.args)

    def mark(self, actor: Actor, op: KernelOp) -> EventMarker:
        stream = actor.tracked if op.stream is None else self._call(self._tracked, actor, op)
        return self._call(self._tracker.mark, stream, True)


def _check_live(op: KernelOp) -> None:
    """A restart may have come since `op` was prepared. For work on a stream, `order` looks."""
    for block in op.handles + op.reads + op.writes:
        block.life.check("an argument")
