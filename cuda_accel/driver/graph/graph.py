"""`dev.capture()`, and the graph that it gives."""

from __future__ import annotations

import collections
import contextlib
import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, cast

from ...actors.port import Port
from ...core.errors import CaptureError, GpuRefStale, GpuRuntimeError
from ...core.memory import Block
from ...core.protocols import KernelOp
from ..launch.cuda_arrays import launch_with_arrays
from ..launch.refreshes import Handles
from ..memory.variables import Replay, described
from .builder import GraphActor, prepare, record
from .recorder import Recorder, Script

_MOST_LISTED = 6
_UNUSABLE = {
    "capturing": (CaptureError, "this graph is still being captured: use it after its with block"),
    "failed": (CaptureError, "this graph's capture failed, so it has nothing to launch"),
    "closed": (GpuRefStale, "this graph is stale: it was closed"),
}


class _Built(NamedTuple):
    script: Script
    block: Block
    launch: KernelOp
    #: Whether a kernel in it could find a texture's or a surface's handle in memory.
    finds_handles: bool
    #: The buffers of the surfaces of the kernels that could find addresses.
    surfaces: tuple[Block, ...]


class Graph:
    """The calls of a `with dev.capture()` block, ready to run again as one.

    It keeps alive every buffer, module, plan and workspace that they use, until it is closed or
    dropped. Any thread may launch it. After the device restarts or closes it raises `GpuRefStale`.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._built: _Built | None = None
        #: Why it is not built.
        self._state = "capturing"

    def launch(self) -> None:
        """Queue the recorded calls, on what their buffers hold now, in order with other calls.

        Inside another capture, they are recorded into that graph.
        """
        port, built = self._port, self._built
        if built is None or built.block.life.ended:
            built = self._usable()
        script, op = built.script, built.launch
        if port.captures and (recorder := port.recorder()):
            cast(Recorder, recorder).include(script)
            return
        if script.uploads:
            for upload in script.uploads:
                port.run(upload)
        if script.pages:
            settings = [(page.block.ptr, page.contents()) for page in script.pages]
            op = dataclasses.replace(op, args=(*op.args, *settings))
        if built.finds_handles:
            port.parts[Handles].run_graph(op, built.surfaces)
        else:
            port.run(op)

    @property
    def operations(self) -> tuple[str, ...]:
        """The names of the recorded operations, in order, as a trace has them."""
        return tuple(step.name for step in self._usable().script.steps)

    @property
    def handle(self) -> int:
        """The `CUgraphExec`, borrowed."""
        return int(self._usable().launch.args[0])

    def dot(self, verbose: bool = False) -> str:
        """The driver's nodes and edges, in Graphviz's language. `verbose` adds their parameters."""
        args = self._usable().block, bool(verbose)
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
        steps = built.script.steps
        counts = collections.Counter(step.name for step in steps)
        names = [name if n == 1 else f"{name} x{n}" for name, n in counts.items()]
        listed = ", ".join(names[:_MOST_LISTED] + ["..."] * (len(names) > _MOST_LISTED))
        return f"<Graph of {len(steps)} operation{'s' * (len(steps) != 1)}: {listed or 'empty'}>"

    def _usable(self) -> _Built:
        built = self._built
        if built is None:
            kind, message = _UNUSABLE[self._state]
            raise kind(message)
        if ended := built.block.life.ended:
            self._port.backend.check()
            raise GpuRefStale(f"this graph is stale: {ended}. Capture it again")
        return built


@contextlib.contextmanager
def capture(port: Port) -> Iterator[Graph]:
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
            graph._built = _build(port, recorder.script())
    finally:
        if graph._state == "capturing":
            graph._state = "failed"


def _build(port: Port, script: Script) -> _Built:
    """Each step is an operation, so it takes its actor's turn, in whichever process that is."""

    def run(actor: type, function: Callable[..., Any], *args: Any, **uses: Any) -> Any:
        return port.fetch(KernelOp("capture", actor, function, args, **uses), lambda value: value)

    block: Block = run(GraphActor, GraphActor.create)
    for used in (*script.reads, *script.writes, *script.private, *script.handles):
        used.life.check("a buffer or module in this capture")
    for actor in dict.fromkeys(step.actor for step in script.steps):
        run(actor, prepare)
    # Writing the block keeps these in order, even if Ctrl-C leaves one of them running.
    writes = (block,)
    try:
        for actor, steps in itertools.groupby(script.steps, lambda step: step.actor):
            run(actor, record, block, tuple(steps), writes=writes)
        private = script.private
        handle = run(GraphActor, GraphActor.finish, block, private, writes=writes + private)
    except BaseException:
        with contextlib.suppress(GpuRuntimeError):
            run(GraphActor, GraphActor.abandon, block, writes=writes)
        raise
    uses = (block, *script.reads), script.writes
    launch = KernelOp("graph", GraphActor, GraphActor.launch, (handle,), *uses, replaces=True)
    launch.handles, launch.reaches = script.handles, script.reaches
    finders = [step for step in script.steps if step.reaches and step.run is launch_with_arrays]
    surfaces = (each for step in finders for _, each, written, _ in step.args[-1] if written)
    launch = described(launch, Replay, parts=script.parts)
    return _Built(script, block, launch, bool(finders), tuple(surfaces))
