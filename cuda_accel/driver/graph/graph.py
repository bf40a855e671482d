"""`dev.capture()`, and the graph that it gives."""

from __future__ import annotations

import collections
import contextlib
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, cast

from ...actors.port import Port
from ...core.errors import CaptureError, GpuRefStale, GpuRuntimeError
from ...core.memory import Block
from ...core.protocols import KernelOp
from ..launch.cuda_arrays import launch_with_arrays
from ..launch.refreshes import Handles
from ..memory.variables import Replay
from ..session.ordering import Blocks
from ..session.replay import attempt
from .branches import branched
from .builder import FIRST_TO_PAUSE, GraphActor, Step, prepare, record
from .recorder import Recorder
from .script import Script

_MOST_LISTED = 6
# CU_GRAPH_DEBUG_DOT_FLAGS_VERBOSE
_VERBOSE = 1
# A replay has code for each block.
_MOST_REPLAYED = 400
_UNUSABLE = {
    "capturing": (CaptureError, "this graph is still being captured: use it after its with block"),
    "failed": (CaptureError, "this graph's capture failed, so it has nothing to launch"),
    "closed": (GpuRefStale, "this graph is stale: it was closed"),
}


class Built:
    """A script as a CUDA graph."""

    def __init__(self, port: Port, script: Script) -> None:
        self._port = port
        self.script = script
        self.block, self.handle, steps = _build(port, script)
        self.reads = (self.block, *script.reads)
        finders = [step for step in steps if step.reaches and step.run is launch_with_arrays]
        #: Whether a kernel in it could find a texture's or a surface's handle in memory.
        self._finds_handles = bool(finders)
        #: The buffers of the surfaces of the kernels that could find addresses.
        self._surfaces = [b for step in finders for _, b, written, _ in step.args[-1] if written]
        self._is_plain = not (script.reaches or script.parts)

    def launch(self, values: Any = None, reads: Blocks = (), writes: Blocks = ()) -> None:
        """`values` are for its steps' `changes`, and lead to the further blocks."""
        port, script = self._port, self.script
        run: Callable[..., None] = GraphActor.launch if values is None else GraphActor.launch_with
        args: tuple[Any, ...] = (self.handle,) if values is None else (self.block, values)
        for upload in script.uploads:
            port.run(upload)
        if script.pages:
            args += tuple([(page.block.ptr, page.contents()) for page in script.pages])
        reads, writes = self.reads + reads, script.writes + writes
        quick = self._is_plain and len(reads) + len(writes) <= _MOST_REPLAYED
        if quick and attempt(port, GraphActor, "graph", run, args, reads, writes):
            return
        op = Replay("graph", GraphActor, run, args, reads, writes, True, parts=script.parts)
        op.handles, op.reaches = script.handles, script.reaches
        if self._finds_handles:
            port.parts[Handles].run_graph(op, self._surfaces)
        else:
            port.run(op)


class Graph:
    """The calls of a `with dev.capture()` block, ready to run again as one.

    It keeps alive every buffer, module, plan and workspace that they use, until it is closed or
    dropped. Any thread may launch it. After the device restarts it raises `GpuRefStale`, and after
    the device closes, `Unrecoverable`.

    - The block's results hold zeros until the first launch. A buffer from `dev.empty` is left alone
      unless a call writes it, so it can be an input.
    - Compiling, loading, `dev.fft.plan` and `dev.sparse.upload` run during the capture, as do calls
      from signal handlers and finalizers. A task started in the block gets `CaptureError` until it
      ends.
    - A merged kernel has at most 256 steps and 32 arrays, of up to 8 axes.
    - Your own kernels keep their order, as do one library's calls, though three of cuBLAS's can
      overlap.
    - Dropped results' memory is reused within the graph. What it keeps is freed when the device is
      next idle after `close`.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._built: Built | None = None
        #: Why it is not built.
        self._state = "capturing"

    def launch(self) -> None:
        """Queue the recorded calls, on what their buffers hold now, in order with other calls.

        Pinned arrays that it uploads may be changed as soon as this returns. Inside another
        capture, the calls are recorded into that graph, which outlives this one's `close`.
        """
        port, built = self._port, self._built
        if built is None or built.block.life.ended:
            built = self._usable()
        if port.captures and (recorder := port.recorder()):
            cast(Recorder, recorder).include(built.script)
        else:
            built.launch()

    @property
    def operations(self) -> tuple[str, ...]:
        """The names of the recorded operations, in order, as a trace has them."""
        return self._usable().script.operations

    @property
    def steps(self) -> tuple[str, ...]:
        """What a launch runs, now that operations have been merged and dropped."""
        return tuple(call.step.name for call in self._usable().script.calls)

    @property
    def handle(self) -> int:
        """The `CUgraphExec`, borrowed."""
        return self._usable().handle

    def dot(self, verbose: bool = False) -> str:
        """The driver's nodes and edges, in Graphviz's language. `verbose` adds their parameters."""
        return self._dot(_VERBOSE if verbose else 0)

    def _dot(self, flags: int) -> str:
        args = self._usable().block, flags
        return self._port.fetch(KernelOp("export a graph", GraphActor, GraphActor.dot, args), str)

    def is_stale(self) -> bool:
        """Whether it was closed, or its device has been restarted or closed."""
        built = self._built
        return bool(built.block.life.ended) if built else self._state == "closed"

    def close(self) -> None:
        """Let go of all that it keeps. Queued launches finish, and its results stay valid."""
        self._state, self._built = "closed", None

    def __repr__(self) -> str:
        built = self._built
        if built is None or self.is_stale():
            return f"<Graph, {'stale' if built else self._state}>"
        steps = built.script.operations
        counts = collections.Counter(steps)
        names = [name if n == 1 else f"{name} x{n}" for name, n in counts.items()]
        listed = ", ".join(names[:_MOST_LISTED] + ["..."] * (len(names) > _MOST_LISTED))
        return f"<Graph of {len(steps)} operation{'s' * (len(steps) != 1)}: {listed or 'empty'}>"

    def _usable(self) -> Built:
        built = self._built
        if built is None:
            kind, message = _UNUSABLE[self._state]
            raise kind(message)
        if ended := built.block.life.ended:
            self._port.backend.check()
            raise GpuRefStale(f"this graph is stale: {ended}. Capture it again")
        return built


@contextlib.contextmanager
def capture(port: Port, rewrite: Callable[[Port, Script], Script]) -> Iterator[Graph]:
    port.backend.check()
    port.require("graphs", "dev.capture")
    port.refuse_capture("dev.capture", "capture the inner graph first, and launch it in this block")
    graph, recorder = Graph(port), Recorder(port)
    try:
        # Past this generator and its context manager is the frame that has the block.
        with port.record(recorder, sys._getframe(2)):
            yield graph
            recorder.announce(None)
        if graph._state == "capturing":
            graph._built = Built(port, rewrite(port, recorder.script()))
    finally:
        if graph._state == "capturing":
            graph._state = "failed"


def _build(port: Port, script: Script) -> tuple[Block, int, list[Step]]:
    """Each step is an operation, so it takes its actor's turn, in whichever process that is."""

    def run(actor: type, function: Callable[..., Any], *args: Any, **uses: Any) -> Any:
        return port.fetch(KernelOp("capture", actor, function, args, **uses), lambda value: value)

    block: Block = run(GraphActor, GraphActor.create)
    for used in (*script.reads, *script.writes, *script.private, *script.handles):
        used.life.check("a buffer or module in this capture")
    all_steps = branched(script.calls)
    ahead = all_steps if port.backend.properties.driver_version < FIRST_TO_PAUSE else []
    for actor in dict.fromkeys(step.actor for step in all_steps):
        run(actor, prepare, tuple(step.args for step in ahead if step.actor is actor))
    # Writing the block keeps these in order, even if Ctrl-C leaves one of them running.
    writes = (block,)
    try:
        for actor, steps in itertools.groupby(all_steps, lambda step: step.actor):
            run(actor, record, block, tuple(steps), writes=writes)
        private = script.private
        handle = run(GraphActor, GraphActor.finish, block, private, writes=writes + private)
    except BaseException:
        with contextlib.suppress(GpuRuntimeError):
            run(GraphActor, GraphActor.abandon, block, writes=writes)
        raise
    return block, handle, all_steps
