"""`Communicator`: the collectives of one rank."""

from __future__ import annotations

import contextlib
import itertools
import math
import numbers
from collections.abc import Callable, Iterator, Sequence
from threading import get_ident
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import DTypeLike

from ....actors.port import Port
from ....actors.waiting import poll
from ....core.buffer import GpuBuffer
from ....core.errors import GpuRefStale, GpuRuntimeError
from ....core.layout import Shape, ShapeLike, fresh_layout
from ....core.memory import Block
from ....core.protocols import KernelOp
from ....driver.control.actor import control
from ....driver.session import Session
from ....driver.session.replay import Prepared, Replays, Routine
from ..._shared.arguments import Scalar, integer
from ..._shared.versions import Versions
from ..actor import NcclActor, operations
from ..actor.handles import Call
from ..actor.rank import Rank
from ..prepare.holding import Group, Team
from ..prepare.steps import Step, carrier, check_own_messages, queue, reduction, widened

if TYPE_CHECKING:
    from ....device import Device

_OUTSIDE_CAPTURE = (
    "its launches could not be watched for a lost rank, and NCCL cannot abort while such a graph "
    "exists. Capture the work on either side, and call it between the two launches"
)


def checked_timeout(timeout: float | None) -> float:
    if timeout is None:
        return math.inf
    if not (isinstance(timeout, numbers.Real) and timeout > 0):
        raise ValueError(f"timeout must be None or a number of seconds > 0, not {timeout!r}")
    return float(timeout)


class Communicator:
    """One rank's end of a set of devices. See `dev.nccl.join` and `System.communicators`.

    Every rank makes the same collective calls in the same order. A call returns once its work is
    queued. If that work is not done within `timeout`, or NCCL fails, the communicator is aborted:
    its unfinished results, whatever was computed from them and its later calls raise that error.
    It is a context manager.

    Any dtype can be moved, and layouts need not agree between ranks. New results are in C order.
    The first call of each kind and size may wait for the other ranks, while NCCL connects.

    Closing it or its device waits for unfinished calls. So does the program's end, unless that is
    by an uncaught exception or all ranks are in its own `System`.
    """

    def __init__(
        self,
        port: Port,
        block: Block,
        rank: int,
        world_size: int,
        timeout: float,
        team: Team | None = None,
    ) -> None:
        self._port = port
        self._block = block
        self._rank = rank
        self._size = world_size
        self._timeout = timeout
        self._team = team
        self._local = None if team else _rank_to_replay_on(port, block)
        self._replays = Replays(port)
        self._capability = port.backend.properties.compute_capability
        self._version = port.parts[Versions]["nccl"]
        self._groups: dict[int, Group] = {}
        self._closed = False

    @property
    def rank(self) -> int:
        """This rank, counted from 0."""
        return self._rank

    @property
    def world_size(self) -> int:
        """The number of ranks."""
        return self._size

    @property
    def device(self) -> Device:
        """The device of this rank."""
        return self._port.device

    @property
    def timeout(self) -> float | None:
        """How many seconds the oldest unfinished call may take. It can be changed."""
        return None if self._timeout == math.inf else self._timeout

    @timeout.setter
    def timeout(self, seconds: float | None) -> None:
        self._control(operations.set_timeout, checked_timeout(seconds))
        self._timeout = checked_timeout(seconds)

    @property
    def aborted(self) -> bool:
        """Whether a timeout, an error or `abort` has ended it. Raises once its device is closed."""
        return self._control(operations.error) is not None

    def all_reduce(
        self,
        x: GpuBuffer,
        op: str = "sum",
        *,
        scale: Scalar | None = None,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """Every rank's `x` combined by "sum", "prod", "max", "min" or "avg".

        `scale` makes it a pre-multiplied sum: each rank's `x` is first multiplied by its own.

        It takes integers of 8, 32 and 64 bits, which wrap, and floats. fp8 needs compute capability
        9.0 and NCCL 2.24. Complex numbers have "sum" and "avg", and bools "max" (any), "min" and
        "prod" (all). An average of integers is summed in up to 64 bits, and rounds towards zero.
        """
        key = None
        if scale is None and type(x) is GpuBuffer and type(op) is str:
            key = x._layout, op, out._layout if type(out) is GpuBuffer else type(out)
            if (replay := self._replays.get(key)) and (result := replay((x,), out)) is not None:
                return result
        step, source, (kind, parts, code), factor = self._reducing("all_reduce", x, op, scale)
        layout = x._layout
        out, target = step.target(out, layout.shape, layout.dtype, source)
        details = (layout.size * parts, kind, code)
        step.calls.append(("ncclAllReduce", details, (source, target), factor))
        self._take(step)
        as_given = step.travels_as is None and layout.c_contiguous and out._layout.c_contiguous
        if key and self._local and as_given and out.dtype == layout.dtype and layout.shape:
            work = Routine(self._local.repeat, details, takes_block=True)
            call = Prepared("all_reduce", NcclActor, work, (0,), out._layout, in_place=True)
            self._replays.remember(key, call)
        return out

    def reduce(
        self,
        x: GpuBuffer,
        op: str = "sum",
        root: int = 0,
        *,
        scale: Scalar | None = None,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer | None:
        """As `all_reduce` on `root`. The other ranks get None, and their `out` is left alone."""
        root = self._peer(root, "root")
        step, source, (kind, parts, code), factor = self._reducing("reduce", x, op, scale)
        result, target = None, 0
        if root == self._rank:
            result, target = step.target(out, x.shape, x.dtype, source)
        details = (x.size * parts, kind, code, root)
        step.calls.append(("ncclReduce", details, (source, target), factor))
        self._take(step)
        return result

    def reduce_scatter(
        self,
        x: GpuBuffer,
        op: str = "sum",
        *,
        scale: Scalar | None = None,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """This rank's part of `all_reduce`'s result, split evenly along the first axis."""
        step, source, (kind, parts, code), factor = self._reducing("reduce_scatter", x, op, scale)
        shape = (self._share(x), *x.shape[1:])
        in_place = source + x.nbytes // self._size * self._rank
        out, target = step.target(out, shape, x.dtype, in_place)
        details = (out.size * parts, kind, code)
        step.calls.append(("ncclReduceScatter", details, (source, target), factor))
        self._take(step)
        return out

    def broadcast(self, x: GpuBuffer, root: int = 0, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """`root`'s `x`. On the other ranks `x` gives only the shape and dtype."""
        root, step = self._peer(root, "root"), self._step("broadcast", x)
        source = step.source(x) if root == self._rank else None
        out, target = step.target(out, x.shape, x.dtype, source)
        kind, parts = carrier(x.dtype)
        buffers = (target if source is None else source, target)
        step.calls.append(("ncclBroadcast", (x.size * parts, kind, root), buffers, None))
        self._take(step)
        return out

    def all_gather(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """Every rank's `x`, concatenated along the first axis. 0-d buffers make a vector."""
        step = self._step("all_gather", x)
        rows, *rest = x.shape or (1,)
        source, shape = step.source(x), (rows * self._size, *rest)
        out, target = step.target(out, shape, x.dtype, source - x.nbytes * self._rank)
        kind, parts = carrier(x.dtype)
        step.calls.append(("ncclAllGather", (x.size * parts, kind), (source, target), None))
        self._take(step)
        return out

    def all_to_all(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """Split `x` evenly along its first axis, send part i to rank i, and join what arrives."""
        step = self._step("all_to_all", x)
        counts = [self._share(x)] * self._size
        return self._swap(step, x, counts, counts, out)

    def all_to_all_v(
        self,
        x: GpuBuffer,
        send_counts: Sequence[int],
        recv_counts: Sequence[int],
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """As `all_to_all`, with `send_counts[i]` rows to rank i and `recv_counts[i]` from it."""
        step = self._step("all_to_all_v", x)
        sent = self._counts(send_counts, "send_counts")
        if x.shape[:1] != (sum(sent),):
            raise ValueError(f"send_counts add up to {sum(sent)} rows, but x has shape {x.shape}")
        return self._swap(step, x, sent, self._counts(recv_counts, "recv_counts"), out)

    def send(self, x: GpuBuffer, peer: int) -> None:
        """Send to `peer`'s next `recv` from this rank. Later calls wait for that, so ranks that
        send to each other must use a `group`.
        """
        peer, step = self._peer(peer, "peer"), self._step("send", x)
        kind, parts = carrier(x.dtype)
        step.calls.append(("ncclSend", (x.size * parts, kind, peer), (step.source(x),), None))
        self._take(step)

    def recv(
        self,
        peer: int,
        shape: ShapeLike | None = None,
        dtype: DTypeLike | None = None,
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """What `peer` sends. Give its `shape` and `dtype`, or an `out` that has them."""
        peer, step = self._peer(peer, "peer"), Step(self._port, "recv")
        if out is not None:
            self._port.write(out, "out")
            shape = out.shape if shape is None else shape
            dtype = out.dtype if dtype is None else dtype
        if shape is None or dtype is None:
            raise TypeError("recv needs the shape and dtype of what is sent, or out=")
        layout = fresh_layout(shape, dtype, "C")
        out, target = step.target(out, layout.shape, layout.dtype)
        kind, parts = carrier(layout.dtype)
        step.calls.append(("ncclRecv", (layout.size * parts, kind, peer), (target,), None))
        self._take(step)
        return out

    @contextlib.contextmanager
    def group(self) -> Iterator[None]:
        """Start this thread's calls in the block together, at its end. If it raises, none starts.

        Until then, using their results or changing their inputs raises. Groups may be nested.
        """
        thread = get_ident()
        if thread in self._groups:
            yield
            return
        group = self._groups[thread] = Group(self._port)
        try:
            try:
                yield
            finally:
                del self._groups[thread]
                group.end()
            if group.steps:
                self._start(group.steps)
        except BaseException:
            group.drop()
            raise

    def abort(self) -> None:
        """Give up the unfinished calls, whose results then raise. Any thread may call it.

        After any abort, the device's unfinished futures raise too. So does the next
        `dev.synchronize()`, unless you have closed or aborted the communicator yourself. An abort
        may also fail all-reduces of the last millisecond, and an older buffer that the work behind
        them read, if the same actor wrote it.
        """
        self._abort("abort() was called")

    def close(self) -> None:
        """Wait for the unfinished calls and leave. Closing again does nothing.

        If they time out meanwhile, it is closed all the same, and raises that.
        """
        if self._closed or self._block.life.ended:
            return
        self._abort_if_stranded()
        known = self.aborted
        try:
            self._closed = True
            args, handles = (self._block,), (self._block,)
            finish = KernelOp("close", NcclActor, NcclActor.finish, args, handles=handles)
            self._port.backend.run(finish)
            poll(lambda: self._control(operations.drained))
        except BaseException:
            self._abort("close() was interrupted")
            raise
        self._control(operations.end)
        if error := self._control(operations.error):
            self._port.failures.seen(error)
            if not known:
                raise error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if kind is not None and self._usable():
            self._abort(f"its with block raised {kind.__name__}")
        self.close()

    def __repr__(self) -> str:
        return f"<Communicator, rank {self._rank} of {self._size}, on {self.device!r}>"

    def _control(self, run: Callable[..., Any], *args: Any) -> Any:
        self._block.life.check("this communicator")
        return control(self._port, run, self._block, *args, handles=(self._block,))

    def _usable(self) -> bool:
        try:
            return not (self._closed or self.aborted)
        except GpuRuntimeError:
            return False

    def _abort(self, why: str) -> None:
        # It went with its device, if that fails.
        with contextlib.suppress(GpuRuntimeError):
            self._control(operations.abort, why)

    def _abort_if_stranded(self) -> None:
        if self._team and (lagging := self._team.stranded(self._rank)):
            self._abort(f"it was closed before ranks {lagging} had made the same calls")

    def _peer(self, value: int, name: str) -> int:
        if (rank := integer(value, name)) >= self._size:
            raise ValueError(f"{name} must be a rank from 0 to {self._size - 1}, not {rank}")
        return rank

    def _counts(self, counts: Sequence[int], name: str) -> list[int]:
        if len(counts) != self._size:
            raise ValueError(f"{name} has {len(counts)} entries, but there are {self._size} ranks")
        return [integer(count, f"each of {name}") for count in counts]

    def _share(self, x: GpuBuffer) -> int:
        if not x.shape or x.shape[0] % self._size:
            raise ValueError(
                f"x has shape {x.shape}, whose first axis does not split among {self._size} ranks"
            )
        return x.shape[0] // self._size

    def _step(self, name: str, x: GpuBuffer) -> Step:
        self._port.read(x, "x")
        return Step(self._port, name)

    def _reducing(
        self, name: str, x: GpuBuffer, op: str, scale: Scalar | None
    ) -> tuple[Step, int, tuple[int, int, int], bytes | int | None]:
        step = self._step(name, x)
        scaled = scale is not None
        codes = reduction(x.dtype, op, scaled, self._size, self._capability, self._version)
        step.travels_as = widened(x.dtype, op)
        source = step.source(x)
        return step, source, codes, None if scale is None else step.factor(scale, op, x.dtype)

    def _swap(
        self, step: Step, x: GpuBuffer, sent: list[int], received: list[int], out: GpuBuffer | None
    ) -> GpuBuffer:
        source, row = step.source(x), math.prod(x.shape[1:])
        shape: Shape = (sum(received), *x.shape[1:])
        out, target = step.target(out, shape, x.dtype)
        kind, parts = carrier(x.dtype)
        for function, base, counts in (("ncclSend", source, sent), ("ncclRecv", target, received)):
            starts = itertools.accumulate(counts, initial=0)
            for peer, (start, rows) in enumerate(zip(starts, counts, strict=False)):
                address = base + start * row * x.itemsize
                step.calls.append((function, (rows * row * parts, kind, peer), (address,), None))
        self._take(step)
        return out

    def _take(self, step: Step) -> None:
        self._port.refuse_capture(step.name, _OUTSIDE_CAPTURE)
        if self._groups and (group := self._groups.get(get_ident())):
            if self._port.recording():
                raise TypeError(f"{step.name} cannot be submitted inside a group: call it")
            group.add(step)
        else:
            self._start((step,))

    def _start(self, steps: Sequence[Step]) -> None:
        port, first = self._port, steps[0]
        if self._closed:
            raise GpuRefStale("this communicator is closed")
        if self._block.life.ended:
            self._block.life.check("this communicator")
        calls = first.calls if len(steps) == 1 else [c for step in steps for c in step.calls]
        check_own_messages(calls, self._rank)
        if self._team is None:
            self._queue(steps, calls)
            return
        if error := self._control(operations.error):
            raise error
        if submitted := port.recording():
            self._queue(steps, calls)
        else:
            # NCCL may block until the other ranks call, so that is left to the actor's thread.
            port.submit(self._queue, (steps, calls), {})
        self._team.note(self._rank, calls, submitted)

    def _queue(self, steps: Sequence[Step], calls: Sequence[Call]) -> None:
        queue(self._port, self._block, steps, calls)


def _rank_to_replay_on(port: Port, block: Block) -> Rank | None:
    session = port.backend
    # On a shared stream, a burst's marker could come behind another actor's long work.
    if type(session) is Session and session._options.streams == "per_actor":
        return operations.ranks_of(session)[block.ptr]
    return None
