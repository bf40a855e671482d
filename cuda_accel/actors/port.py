"""Where prepared operations go: to the backend, into a submitted call, or into a graph."""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import sys
import weakref
from collections.abc import Callable, Coroutine, Iterator
from contextvars import ContextVar
from types import FrameType
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from ..core.buffer import GpuBuffer
from ..core.errors import GpuRuntimeError, KernelFault, NotSupported, uncapturable
from ..core.layout import Layout
from ..core.memory import EVERY_USE, Allocation, Block, Value
from ..core.protocols import Backend, KernelOp
from .failures import Failures
from .future import DeviceFuture, FutureReply
from .recording import Capture, Recorder, Submission
from .waiting import WAITERS

if TYPE_CHECKING:
    from ..device import Device

T = TypeVar("T")

# The device's methods that wait instead of queueing work. Submitted, they wait on another thread.
_WAITS = frozenset({"synchronize", "trim", "host_view"})
_LIFE_CYCLE = frozenset({"close", "restart"})
_VALUE = ": x[i] is a value, as in NumPy. For a view of that element, use x[i, ...]"
_LACKING = ": not on this backend, or not on this GPU. `dev.supports` says what it has"
_IN_PROCESS_ONLY = (
    ", whose memory and handles are in its worker process. Go through the host with numpy() and "
    "upload(), or open the device without isolate=True"
)


class _Later:
    """Stands for a return value that needs the result of the call's last operation."""

    def __init__(self, finish: Callable[[Any], Any]) -> None:
        self.finish = finish

    def __bool__(self) -> NoReturn:
        raise TypeError("a submitted call cannot use a value from the device: make it directly")

    def __eq__(self, other: object) -> bool:
        return bool(self)


class Parts(dict[Any, Any]):
    """A device's front ends, by their classes. Each is made from the port on first use.

    To use one, a module must import its class, so the order of the layers holds here too.
    """

    def __init__(self, port: Port) -> None:
        self._port = port

    def __missing__(self, kind: Callable[[Port], T]) -> T:
        return self.setdefault(kind, kind(self._port))  # type: ignore[no-any-return]

    if TYPE_CHECKING:

        def __getitem__(self, kind: Callable[[Port], T]) -> T: ...


class Port:
    """What the library front ends see of their device."""

    def __init__(self, device: Device, backend: Backend) -> None:
        #: Only to give to buffers, to compare with theirs and to name in messages.
        self.device = device
        self.parts = Parts(self)
        self.backend = backend
        #: The same, for a finalizer, which may not refer to the device.
        self.current = [backend]
        self.failures = Failures()
        #: Has an entry for each `submit` and capture in progress. Fast paths decline meanwhile.
        self.recordings: dict[int, object] = {}
        #: Those of them that are captures.
        self.captures: set[Capture] = set()
        #: The scalars that graphs use at each launch, but for those of a capture still in progress.
        self.in_graphs = weakref.WeakSet[Block]()
        #: The blocks whose addresses the user has taken, by `id`.
        self.exposed: dict[int, weakref.ref[Block]] = {}
        #: The keys of those that a kernel could write: not those known only by a texture's handle.
        self.addressed: set[int] = set()
        #: Each sees every operation before it is queued, and None before a wait. It may raise, or
        #: give another to queue. They are asked only while `recordings` has an entry, which a
        #: guard's owner must see to.
        self.guards: list[Callable[[KernelOp | None], KernelOp | None]] = []
        #: Each hears whenever the user takes an address.
        self.on_expose: list[Callable[[Block], None]] = []
        #: What sets up again, after a restart, something that lived beside the actors.
        self.after_restart: list[Callable[[], object]] = []
        #: Modules go on without what they lost before this generation, as between two tests.
        self.forgiven = [0]
        self._recording = ContextVar[Submission | Capture | None]("recording", default=None)

    def restart(self) -> None:
        try:
            # A fault shows only when the driver is asked, but a worker may be past answering.
            if not self.backend.isolated:
                self.backend.health()
            self.backend.check()
        except KernelFault as fault:
            self.failures.add(fault, unless_known=True)
        except GpuRuntimeError:
            pass
        successor = self.backend.restart()
        # First, or another thread's `synchronize` could blame the new generation for them.
        self.failures.forget_faults()
        self.backend = self.current[0] = successor
        # An isolated backend also restarts unasked, so it does this itself.
        for resume in () if self.backend.isolated else list(self.after_restart):
            resume()

    def synchronize(self, timeout: float | None = None) -> None:
        self.before_wait()
        try:
            self.backend.synchronize(timeout)
        except GpuRuntimeError as error:
            self.failures.seen(error)
            raise
        self.failures.check_reports()
        if errors := self.failures.take():
            for other in errors[1:]:
                errors[0].add_note(f"Another submitted call failed too: {other!r}")
            raise errors[0]

    def require(self, feature: str, what: str) -> None:
        if not self.backend.supports(feature):
            advice = _IN_PROCESS_ONLY if self.backend.isolated and feature == "raw" else _LACKING
            raise NotSupported(f"{what} is not available on {self.device!r}{advice}")

    def empty(self, layout: Layout, for_result: bool = True) -> GpuBuffer:
        """`for_result` says that this call will write it. Otherwise the user may, at any time."""
        allocation = Allocation()
        try:
            if self.captures and (recorder := self.recorder()):
                allocation.block = recorder.allocate(layout.nbytes, for_result)
            else:
                allocation.block = self.backend.allocate(layout.nbytes)
        except Exception as error:
            self.failures.seen(error)
            raise
        return GpuBuffer(self.device, allocation, 0, layout)

    def wrap(self, block: Block, layout: Layout, offset: int = 0) -> GpuBuffer:
        allocation = Allocation()
        allocation.block = block
        return GpuBuffer(self.device, allocation, offset, layout)

    def read(self, buffer: GpuBuffer, name: str) -> Block:
        """The block behind the argument `name`, checked to be a live buffer of this device."""
        if not isinstance(buffer, GpuBuffer):
            raise TypeError(
                f"{name} must be a GpuBuffer, not {type(buffer).__name__}: see dev.upload"
            )
        block = buffer._allocation.block
        if block.life.ended:
            block.life.check(name)
        if buffer._device is not self.device:
            raise ValueError(f"{name} belongs to another device, {buffer.device!r}")
        return block

    def write(self, buffer: GpuBuffer, name: str) -> Block:
        """As `read`, and checked to be writable."""
        block = self.read(buffer, name)
        if not buffer._layout.writable:
            element = isinstance(buffer._allocation, Value) and not buffer.ndim
            raise ValueError(f"{name} is read-only{_VALUE * element}")
        return block

    def expose(self, block: Block, address: bool = True) -> None:
        """The user has its address or a handle, and may store that where a kernel finds it."""
        exposed, addressed, key = self.exposed, self.addressed, id(block)
        if key not in exposed:

            def forget(_: object) -> None:
                addressed.discard(key)
                exposed.pop(key, None)

            exposed[key] = weakref.ref(block, forget)
        if address:
            addressed.add(key)
        for hear in tuple(self.on_expose) if self.on_expose else ():
            hear(block)

    def run(self, op: KernelOp) -> None:
        """Queue an operation whose result is not needed."""
        if self.recordings:
            op = self._guarded(op) if self.guards else op
            if recording := self._callers():
                recording.append(op)
                return
        try:
            if op.reaches:
                op = self._announced(op)
            else:
                for block in op.reads + op.writes:
                    if block.watchers and (EVERY_USE in block.watchers or block in op.writes):
                        op = self._announced(op)
                        break
            self.backend.run(op)
        except Exception as error:
            self.failures.seen(error)
            raise

    def run_now(self, op: KernelOp) -> Any:
        """For what is no part of any submitted call or graph."""
        return self.call(self.backend.run, self._announced(op))

    def fetch(self, op: KernelOp, finish: Callable[[Any], T]) -> T:
        """Run a call's last operation. The call must return what this returns, untouched.

        That is `finish(result)`, but in a submitted call it is a stand-in for it.
        """
        if self.recordings:
            op = self._guarded(op) if self.guards else op
            recording = self._callers()
            if type(recording) is Capture:
                recording.recorder.check_set_up(op)
            elif recording:
                recording.append(op)
                return _Later(finish)  # type: ignore[return-value]
        try:
            for block in op.reads + op.writes:
                if block.watchers:
                    op = self._announced(op)
                    break
            result = self.backend.run(op)
            if self.failures.reports and op.waits:
                self.failures.reports.check()
            return finish(result)
        except Exception as error:
            self.failures.seen(error)
            raise

    def call(self, function: Callable[..., T], *args: Any) -> T:
        """For any other call on the backend whose error goes to the user."""
        try:
            return function(*args)
        except Exception as error:
            self.failures.seen(error)
            raise

    def _announced(self, op: KernelOp) -> KernelOp:
        """`op` as it is to be queued now, once the watchers of its blocks have heard of it."""
        if op.reaches and self.exposed:
            live = filter(None, (ref() for ref in list(self.exposed.values())))
            known = set(op.writes)
            more = tuple(block for block in live if not (block in known or block.life.ended))
            op = dataclasses.replace(op, writes=op.writes + more, reached=len(more))
        for block in op.reads:
            if block.watchers and EVERY_USE in block.watchers and block not in op.writes:
                op = block.watchers[EVERY_USE].before(op, False)
        for block in op.writes:
            for watcher in list(block.watchers.values()) if block.watchers else ():
                op = watcher.before(op, True)
        return op

    def before_wait(self, what: str = "dev.synchronize") -> None:
        if self.recordings:
            self.refuse_capture(what, "wait after graph.launch()")
            for guard in tuple(self.guards):
                guard(None)

    def _guarded(self, op: KernelOp) -> KernelOp:
        # A copy, since this or another thread may lift one meanwhile.
        for guard in tuple(self.guards):
            op = guard(op) or op
        return op

    def _callers(self) -> Submission | Capture | None:
        recording = self._recording.get()
        return recording if recording and recording.is_callers() else None

    def recording(self) -> bool:
        """Whether the caller is inside `submit` or a capture."""
        return self._callers() is not None

    def recorder(self) -> Recorder | None:
        """That of the caller's capture."""
        recording = self._recording.get()
        return recording.recorder if type(recording) is Capture and recording.is_callers() else None

    def capturing(self) -> bool:
        return self.recorder() is not None

    def refuse_capture(self, what: str, cure: str = "move it out of the block") -> None:
        if self.captures and self.capturing():
            raise uncapturable(what, cure)

    def per_launch(self, nbytes: int, value: Callable[[], bytes]) -> GpuBuffer:
        """In a capture: bytes on the device that are set to `value()` before each launch."""
        recorder = self.recorder()
        assert recorder
        return recorder.per_launch(nbytes, value)

    @contextlib.contextmanager
    def record(self, recorder: Recorder, base: FrameType) -> Iterator[None]:
        """Give it the operations of the block that the frame `base` is entering."""
        capture, outer = Capture(recorder, base), self._recording.get()
        try:
            self.recordings[id(capture)] = capture
            self.captures.add(capture)
            self._recording.set(capture)
            yield
        finally:
            self.recordings.pop(id(capture), None)
            self.captures.discard(capture)
            # After Ctrl-C it may be a finalizer that gets here, in any context.
            if self._recording.get() is capture:
                self._recording.set(outer)
            capture.end()

    def uncaptured(self) -> contextlib.AbstractContextManager[None]:
        """For set-up that later calls rely on: even in a capture, it runs now and only now."""
        return self.unrecorded() if self.captures and self.capturing() else contextlib.nullcontext()

    @contextlib.contextmanager
    def unrecorded(self) -> Iterator[None]:
        """The block's operations run now, ahead of any that the caller has recorded."""
        recording = self._recording.get()
        try:
            self._recording.set(None)
            yield
        finally:
            self._recording.set(recording)

    def submit(self, fn: Callable[..., T], args: Any, kwargs: Any) -> DeviceFuture[T]:
        ops, reply = self.prepare(fn, args, kwargs)
        self.post(ops, reply, wait=True)
        return reply.future

    def ask(
        self, fn: Callable[..., T], args: Any, kwargs: Any, timeout: float | None
    ) -> Coroutine[Any, Any, T]:
        from . import asking  # It imports asyncio, which is slow.

        fn, args, kwargs = asking.as_they_are(fn, args, kwargs)
        return asking.ask(self, fn, args, kwargs, timeout)

    def post(self, ops: list[KernelOp] | None, reply: FutureReply, wait: bool) -> bool:
        """As `Backend.post`, for what `prepare` gave."""
        if ops:
            try:
                for op in ops:
                    if type(op) is not KernelOp and not reply.unless_run:
                        reply.unless_run = tuple(each._not_run for each in ops)
                return self.backend.post([*map(self._announced, ops)], reply, wait)
            except Exception as error:
                self.failures.seen(error)
                raise
        if ops is None:
            WAITERS.start(functools.partial(reply.end, None, None))
        else:
            reply.end(None, None)
        return True

    def prepare(
        self, fn: Callable[..., Any], args: Any, kwargs: Any
    ) -> tuple[list[KernelOp] | None, FutureReply]:
        """There is no list for a call that only waits: ending its reply makes the call."""
        if self.captures:
            self.refuse_capture("submit or ask", "make the call directly")
        if self._check_submittable(fn) in _WAITS:
            wait = self.failures.for_caller(lambda _: fn(*args, **kwargs))
            return None, FutureReply(self.failures, wait, self.device)
        if (outer := self._recording.get()) and self._callers():
            raise TypeError("submit and ask cannot themselves be submitted")
        submission = Submission(sys._getframe())
        try:
            self.recordings[id(submission)] = submission
            self._recording.set(submission)
            value = fn(*args, **kwargs)
        finally:
            self.recordings.pop(id(submission), None)
            self._recording.set(outer)
            del submission.base  # This frame refers to it in turn.
        finish = value.finish if isinstance(value, _Later) else lambda _: value
        if self.failures.reports:
            finish = self.failures.for_caller(finish)
        return submission.ops, FutureReply(self.failures, finish, keep=self.device)

    def _check_submittable(self, fn: Any) -> str | None:
        """Returns its name, if it is one of the device's own methods."""
        # Any other function would go on to use results that do not exist yet.
        while type(fn) is functools.partial:
            fn = fn.func
        target = getattr(fn, "__self__", fn)
        if isinstance(target, GpuBuffer):
            target = target.device
        port = getattr(target, "_port", None)
        if not isinstance(port, Port):
            raise TypeError(
                f"cannot submit {fn!r}: pass a kernel, or a method of the device, of one of its "
                "buffers or of one of its actors, such as dev.blas.matmul, and then the arguments"
            )
        if port is not self:
            raise ValueError(f"{fn!r} belongs to another device, {port.device!r}")
        name: str | None = fn.__name__ if target is self.device else None
        if name in _LIFE_CYCLE:
            raise TypeError(f"cannot submit {name}: call it, or use asyncio.to_thread(dev.{name})")
        return name
