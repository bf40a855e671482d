"""Decides which thread runs an operation, and when.

Two operations that conflict (the same actor, or the same block with one of them writing) never
run at once, and run in the order in which they were accepted. An operation runs in one of three
ways:

- Alone: nothing else is accepted or running on the device. It takes one lock and no bookkeeping.
- On the calling thread, as a message: its actor is idle and it depends on no other message.
- On the actor's worker, through the mailbox.

A message is accepted and posted under one lock, and depends only on earlier ones, so the oldest
can always run.
"""

from __future__ import annotations

import copy
import functools
import threading
from collections.abc import Callable, Iterable, Sequence
from threading import get_ident
from typing import Any

from ..core.errors import GpuRuntimeError
from ..core.memory import Block
from ..core.options import DeviceOptions
from ..core.protocols import KernelOp, Reply
from .completion import Completions
from .monitor import Monitor
from .reentry import engaged, refusal, while_engaged
from .supervisor import Executor, Supervisor
from .waiting import NEVER, Deadline, poll, strategy


class _Call:
    """The operations of one submitted call."""

    __slots__ = ("error", "remaining", "reply", "result")

    def __init__(self, reply: Reply, remaining: int) -> None:
        self.reply = reply
        self.remaining = remaining
        self.result: Any = None
        self.error: BaseException | None = None


class _Message:
    __slots__ = ("after", "call", "done", "dropped", "error", "last", "op", "result", "supervisor")

    def __init__(
        self, op: KernelOp, supervisor: Supervisor, call: _Call | None, last: bool
    ) -> None:
        self.op = op
        self.supervisor = supervisor
        self.call = call
        self.last = last
        #: The messages that it depends on, known once it is accepted.
        self.after: list[_Message] | None = None
        self.done = False
        self.dropped = False
        self.result: Any = None
        self.error: BaseException | None = None


class _Claim:
    """The unfinished messages that use one block."""

    __slots__ = ("readers", "writer")

    def __init__(self, writer: _Message | None) -> None:
        self.writer = writer
        self.readers: set[_Message] = set()


class Scheduler:
    def __init__(
        self,
        executor: Executor,
        options: DeviceOptions,
        aside: Callable[[KernelOp], Any] | None = None,
    ) -> None:
        """`aside` runs an operation that only reads and waits with no actor, or else refuses."""
        self._aside = aside
        self.supervisors: dict[type, Supervisor] = {}
        #: Unfinished messages, plus one for each other reason why nothing may run alone.
        self.busy = int(options.dispatch == "worker")
        #: Held by whatever runs alone.
        self.alone = threading.RLock()
        #: Whether this thread does. Then a new call is on top of another, and may not run alone.
        self.holds_alone: Callable[[], bool] = self.alone._is_owned  # type: ignore[attr-defined]
        #: What runs alone. None while the lock is held stands for something brief.
        self.alone_op: KernelOp | None = None
        #: Why new operations are refused.
        self.refusal: GpuRuntimeError | None = None
        #: Failures of work that was already queued, for `synchronize` to raise once.
        self.unreported: list[BaseException] = []
        self._failure: GpuRuntimeError | None = None
        self._executor = executor
        self._options = options
        self._completions = Completions(strategy(options.completion))
        self._lock = Monitor()
        self._holds_lock: Callable[[], bool] = self._lock._is_owned  # type: ignore[attr-defined]
        self._messages: set[_Message] = set()
        self._calls: set[_Call] = set()
        self._claims: dict[Block, _Claim] = {}
        self._any_unwritten = False

    @property
    def depth(self) -> int:
        return len(self._messages)

    def check(self) -> None:
        if self.refusal:
            raise copy.copy(self.refusal)

    def run(self, op: KernelOp) -> Any:
        """Run `op` and return its result, once it is on a stream."""
        supervisor = self.supervisors.get(op.actor) or self._supervisor(op.actor)
        if self.holds_alone():
            return self._run_on_top(op)
        if op.waits:
            self._executor.settle(op)
        if not self.busy and self.alone_op is None:
            alone, announced = self.alone, False
            # As `with`, at half the cost. The lock is re-entrant, so only its owner can release it.
            try:
                alone.acquire()
                # Announce, then look: a message does the same the other way round.
                self.alone_op, announced = op, True
                if not self.busy:
                    if self._any_unwritten:
                        _check_contents(op)
                    return supervisor.perform(op)
            finally:
                if announced:
                    self.alone_op = None
                try:  # noqa: SIM105 (`suppress` is slow)
                    alone.release()
                except RuntimeError:
                    pass
        if self._is_engaged():
            return self._run_on_top(op)
        return while_engaged(self._run_as_message, _Message(op, supervisor, None, True))

    def refuse_reentry(self, what: str) -> None:
        if self.holds_alone() or self._is_engaged():
            raise refusal(what)

    def _is_engaged(self) -> bool:
        return get_ident() in engaged or self._holds_lock()

    def _run_on_top(self, op: KernelOp) -> Any:
        """For a signal handler or a finalizer. The call beneath it has an actor's state, and the
        record of who uses which block, half changed, and every other call may be waiting for it."""
        self.check()
        unfinished = [self.alone_op, *(getattr(each, "op", None) for each in list(self._messages))]
        written = {block for other in unfinished if other for block in other.writes}
        if op.writes or not (op.waits and self._aside) or not written.isdisjoint(op.reads):
            raise refusal(op.name)
        _check_contents(op)
        return self._aside(op)

    def post(self, ops: Sequence[KernelOp], reply: Reply, wait: bool = True) -> bool:
        thread = get_ident()
        if self.holds_alone() or thread in engaged or self._holds_lock():
            raise refusal("submit")
        try:
            engaged.add(thread)
            return self._post(ops, reply, wait)
        finally:
            engaged.discard(thread)

    def _post(self, ops: Sequence[KernelOp], reply: Reply, wait: bool) -> bool:
        if self.refusal:
            self.check()
        call = _Call(reply, len(ops))
        messages, joining = [], []
        for op in ops:
            supervisor = self.supervisors.get(op.actor) or self._supervisor(op.actor)
            if supervisor.worker is None:
                self._hire(supervisor)
            messages.append(_Message(op, supervisor, call, op is ops[-1]))
            if op.joins or op.peers:
                joining.append(messages[-1])
        with self._lock:
            if not self._make_room(messages, wait):
                return False
            try:
                self._send(messages)
            except BaseException:
                # Ctrl-C. Half a call would block all that follow, so finish the job.
                self._send(messages)
                raise
            for message in joining if wait else ():
                while not (message.done or self._failure):
                    self._lock.wait()
        return True

    def flush(self, deadline: Deadline = NEVER) -> None:
        """Wait until every message accepted so far is on a stream."""
        self.refuse_reentry("a wait for the device")
        with self._lock:
            waiting = list(self._messages)
            self._wait(lambda: self._messages.isdisjoint(waiting), deadline)

    def finish(self, deadline: Deadline = NEVER) -> None:
        """Wait until, besides, every call submitted so far has had its reply."""
        self.refuse_reentry("a wait for the device")
        if not (self._calls or self.busy):
            with self._lock:  # The last reply may be on its way.
                return
        with self._lock:
            calls, waiting = list(self._calls), list(self._messages)
            self._wait(lambda: self._messages.isdisjoint(waiting), deadline)
            self._wait(lambda: self._calls.isdisjoint(calls), deadline)

    def add_busy(self, reasons: int) -> None:
        with self._lock:
            self.busy += reasons

    def wait_alone(self, deadline: Deadline) -> None:
        """Wait for what runs alone, once nothing new can."""
        try:
            poll(lambda: self.alone.acquire(blocking=False), deadline)
        finally:
            try:  # noqa: SIM105 (Ctrl-C can arrive inside `suppress`)
                self.alone.release()
            except RuntimeError:
                pass

    def refuse(self, error: GpuRuntimeError) -> None:
        """Accept nothing more. What was accepted goes on."""
        with self._lock:
            self.refusal = error
            self.busy += 1
            self._lock.notify_all()

    def fail(self, error: GpuRuntimeError) -> None:
        """Accept nothing more, end everything accepted with `error`, and let the workers go."""
        with self._lock:
            if self._failure:
                return
            self._failure = error
            # Whoever sees the refusal also sees the failures of the submitted calls.
            calls, self._calls = self._calls, set()
            for call in calls:
                call.reply.end(None, copy.copy(error))
            self.refuse(self.refusal or error)
            for supervisor in list(self.supervisors.values()):
                supervisor.mailbox.put(None)

    def condemn(self, blocks: Iterable[Block], error: BaseException) -> None:
        """Queued work has gone wrong: `blocks` and every unfinished submitted call fail."""
        with self._lock:
            self._mark_unwritten(blocks, error)
            for op in (self.alone_op, *(message.op for message in self._messages)):
                # One that is running has already had its inputs checked.
                if op and any(block.error for block in op.reads):
                    self._mark_unwritten(_outputs(op), error)
            for call in self._calls:
                call.error = call.error or copy.copy(error)
            self.unreported.append(error)

    def _supervisor(self, kind: type) -> Supervisor:
        return self.supervisors.setdefault(
            kind, Supervisor(kind, self._executor, self._options.restarts)
        )

    def _hire(self, supervisor: Supervisor) -> None:
        if supervisor.worker is None:
            with self._lock:
                if self._failure:
                    raise copy.copy(self._failure)
                if supervisor.worker is None:
                    name = f"cuda_accel-{supervisor.name}"
                    worker = threading.Thread(
                        None, while_engaged, name, (self._serve, supervisor), daemon=True
                    )
                    try:
                        worker.start()
                    finally:
                        # `start` also waits, and Ctrl-C may end that after the thread began.
                        supervisor.worker = worker if worker in threading.enumerate() else None

    def _wait(self, done: Callable[[], object], deadline: Deadline = NEVER) -> None:
        while not done():
            if self._failure:
                raise copy.copy(self._failure)
            self._lock.wait(deadline.left())

    def _make_room(self, messages: Sequence[_Message], wait: bool) -> bool:
        while True:
            if self.refusal:
                self.check()
            for message in messages:
                if message.supervisor.backlog >= self._options.mailbox_size:
                    break
            else:
                return True
            if not wait:
                return False
            self._lock.wait()

    def _send(self, messages: list[_Message]) -> None:
        """Safe to repeat, as are `_accept` and `_retire`: a worker skips what it has done."""
        for message in messages:
            if message.call:
                self._calls.add(message.call)
            self._accept(message)
            message.supervisor.mailbox.put(message)

    def _accept(self, message: _Message) -> None:
        if message in self._messages:
            return
        op, claims = message.op, self._claims
        if message.after is None:
            after = list(self._messages) if op.barrier else []
            for block in op.reads + op.writes if claims else ():
                if claim := claims.get(block):
                    after += [claim.writer] if claim.writer else []
                    after += claim.readers if block in op.writes else []
            message.after = after
        for block in op.reads:
            (claims.get(block) or claims.setdefault(block, _Claim(None))).readers.add(message)
        for block in op.writes:
            claims[block] = _Claim(message)
        self.busy += 1
        message.supervisor.backlog += 1
        self._messages.add(message)

    def _retire(self, message: _Message) -> None:
        with self._lock:
            for block in () if message.done else message.op.reads + message.op.writes:
                if claim := self._claims.get(block):
                    claim.readers.discard(message)
                    if claim.writer is message:
                        claim.writer = None
                    if not (claim.writer or claim.readers):
                        del self._claims[block]
            if message in self._messages:
                message.supervisor.backlog -= 1
                self.busy -= 1
                message.done = True
                del message.op, message.after
                self._messages.remove(message)
            self._lock.notify_all()

    def _run_as_message(self, message: _Message) -> Any:
        self.check()
        supervisor, posted = message.supervisor, False
        try:
            with self._lock:
                self._make_room((message,), wait=True)
                self._accept(message)
                posted = (
                    bool(message.after)
                    or supervisor.backlog > 1
                    or self._options.dispatch != "auto"
                )
                if posted:
                    self._hire(supervisor)
                    self._send([message])
                    self._wait(lambda: message.done)
            if not posted:
                self._await_others(message)
                with supervisor.turn:
                    message.result = self._perform(message)
                self._retire(message)
        except BaseException:
            # After Ctrl-C it must not start. Later messages may be ordered through it, so if it
            # has predecessors, the worker retires it behind them.
            message.dropped = True
            with self._lock:
                if not (message.done or self._failure) and (posted or message.after):
                    self._hire(supervisor)
                    self._send([message])
                else:
                    self._retire(message)
            raise
        if message.error:
            raise message.error
        return message.result

    def _serve(self, supervisor: Supervisor) -> None:
        while message := supervisor.mailbox.get():
            if not message.done:
                self._deliver(message)
            del message

    def _deliver(self, message: _Message) -> None:
        supervisor, call, marker = message.supervisor, message.call, None
        try:
            self._await_others(message)
            with supervisor.turn:
                if call is None:
                    message.result = None if message.dropped else self._perform(message)
                elif call.reply.begin():
                    if call.error:
                        raise call.error
                    result = self._perform(message)
                    if message.last:
                        call.result = result
                    marker = self._executor.mark(supervisor.state, message.op)
        except BaseException as error:
            message.error = error
            if call:
                call.error = call.error or error
                self._mark_unwritten(_outputs(message.op), error)
        if call and not marker:
            # First, so that a failure is on record before a later call can meet it in an output.
            self._count_down(call, None)
        self._retire(message)
        if call and marker:
            done = functools.partial(self._count_down, call)
            self._completions.watch(marker, done, spare_time=not supervisor.backlog)

    def _await_others(self, message: _Message) -> None:
        if after := message.after:
            with self._lock:
                self._wait(lambda: self._messages.isdisjoint(after))
        other = self.alone_op
        if other is None or _conflict(other, message.op):
            with self.alone:
                pass

    def _perform(self, message: _Message) -> Any:
        if self._failure:
            raise copy.copy(self._failure)
        if self._any_unwritten:
            _check_contents(message.op)
        result = message.supervisor.perform(message.op)
        if self._any_unwritten and message.op.waits:
            # What it waited for may have been condemned meanwhile.
            for block in message.op.reads:
                if block.error:
                    raise copy.copy(block.error)
        return result

    def _mark_unwritten(self, blocks: Iterable[Block], error: BaseException) -> None:
        self._any_unwritten = True
        for block in blocks:
            if block.holds_data:
                block.error, block.owner = copy.copy(error), None

    def _count_down(self, call: _Call, error: BaseException | None) -> None:
        with self._lock:
            call.error = call.error or error
            call.remaining -= 1
            if call.remaining:
                return
            # Under the lock, so that `finish` cannot return between the two.
            self._calls.discard(call)
            self._lock.notify_all()
            call.reply.end(call.result, call.error)


def _conflict(a: KernelOp, b: KernelOp) -> bool:
    return (
        a.actor is b.actor
        or not set(a.writes).isdisjoint(b.reads + b.writes)
        or not set(b.writes).isdisjoint(a.reads)
    )


def _outputs(op: KernelOp) -> tuple[Block, ...]:
    """What it is known to write."""
    return op.writes[: len(op.writes) - op.reached]


def _check_contents(op: KernelOp) -> None:
    for block in op.reads if op.replaces else op.reads + _outputs(op):
        if block.error:
            raise copy.copy(block.error)
    for block in _outputs(op):
        block.error = None
