"""The short way to repeat a call of one generated kernel.

It has the conditions of `driver.shortcut`, in code that is generated for the kernel's parameters.
"""

from __future__ import annotations

import functools
import operator
import struct
from collections.abc import Callable, Hashable
from typing import Any, NamedTuple

from ..actors.port import Port
from ..core.buffer import GpuBuffer
from ..core.layout import Layout
from ..core.memory import Allocation, Value
from ..driver.actor import Actor
from ..driver.launcher import Launcher
from ..driver.session import Session
from ..driver.shortcut import WANTS_CONTEXT
from . import execute, modules
from .planning import Plan

#: Takes arguments and `out` of the layouts that it was made for. Gives the result, or None.
Shortcut = Callable[[tuple[Any, ...], Any], GpuBuffer | None]

_MOST_SHORTCUTS = 1024

# Only this device's live blocks know its lane, so the conditions cover staleness too. A block that
# a failed call has spoilt has no owner.
_TEMPLATE = """
def make(port, session, lane, label, layout, launcher, table, kernel, pack_into, masks, scalars):
    scheduler, lanes, recordings = session.scheduler, session.lanes, port.recordings
    alone, allocate, device = scheduler.alone, session.allocate, port.device
    call, parameters = launcher.call, launcher.parameters
    [{masks}], [{scalars}] = masks, scalars
    held = scheduler.holds_alone
    kind = Allocation if layout.shape else Value

    def shortcut(args, out):
        if scheduler.busy or recordings or scheduler.alone_op is not None or held():
            return None
        {fetches}
        if out is None:
            allocation = kind()
            target = allocation.block = allocate(layout.nbytes)
            out = GpuBuffer(device, allocation, 0, layout)
            result = target.ptr
        else:
            target = out._allocation.block
            result = target.ptr + out._offset
            if {overlaps}:
                return None
        with alone:
            if scheduler.busy or target.owner is not lane{unready}:
                return None
            pack_into(parameters, 0, {values})
            try:
                status = call(launcher.config_address, kernel.handle, table, 0)
            finally:
                lane.recent[label] = target.uses[lane] = {stamps}lanes.now
        return failed(port, session, status) if status else out

    return shortcut
"""


class Launch(NamedTuple):
    """Of a generated kernel. Its parameters are its inputs' addresses, its result's, some 64-bit
    words, and `tail`."""

    source: str
    name: str
    geometry: bytes
    tail: bytes


class Shortcuts(dict[Hashable, Shortcut]):
    """A front end's short cuts, by keys of its own that cover every buffer's layout.

    Try `get(key)` first. After a call that went the usual way, have it learn that call.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._generation = port.backend.generation

    def learn_plan(self, key: Hashable, label: str, kind: type[Actor], plan: Plan) -> None:
        actor = self._actor(key, kind)
        if not actor or plan.several or len(plan.steps) != 1:
            return
        (step,) = plan.steps
        ready = execute.loaded(actor.session, step.task)
        if not ready or ready.scratch:
            return
        ((kernel, geometry, tail),) = ready.launches
        launcher = _launcher(actor, geometry, ready.head.size, tail)
        reduces = bool(step.task.program.reductions)
        # A reduction's last field is its scratch, which stays null.
        head = struct.Struct(ready.head.format[:-1]) if reduces else ready.head
        scalars = execute.getters(self._port, step)
        self[key] = _factory(step.inputs, len(scalars), bool(ready.masks), reduces)(
            self._port, actor.session, actor.own_lane, label, plan.results[0], launcher,
            launcher.table((ready.head.size + len(tail),)), kernel, head.pack_into, ready.masks,
            scalars,
        )  # fmt: skip

    def learn_launch(
        self,
        key: Hashable,
        label: str,
        kind: type[Actor],
        launch: Launch,
        result: Layout,
        inputs: int,
        words: int,
    ) -> None:
        """Its `args` are so many buffers and then ints. It declines what is not aligned to 16
        bytes, and an `out` that shares a block with an input."""
        actor = self._actor(key, kind)
        kernel = actor and modules.loaded(actor.session, launch.source, launch.name)
        if not actor or not kernel:
            return
        count = inputs + 1 + words
        head = struct.Struct(f"<{count}Q")
        launcher = _launcher(actor, launch.geometry, head.size, launch.tail)
        self[key] = _factory(tuple(range(inputs)), words, True, True)(
            self._port, actor.session, actor.own_lane, label, result, launcher,
            launcher.table((8,) * count + (len(launch.tail),)), kernel, head.pack_into,
            (15,) * (inputs + 1), [operator.itemgetter(inputs + k) for k in range(words)],
        )  # fmt: skip

    def _actor(self, key: Hashable, kind: type[Actor]) -> Actor | None:
        """The actor to launch on, if there can be a short cut for `key` and is none yet."""
        session = self._port.backend
        if type(session) is not Session:
            return None
        if self._generation != session.generation or len(self) >= _MOST_SHORTCUTS:
            self.clear()
            self._generation = session.generation
        cell = session.scheduler.cells.get(kind)
        return cell.state if cell and key not in self else None


def _launcher(actor: Actor, geometry: bytes, head_bytes: int, tail: bytes) -> Launcher:
    launcher = Launcher(actor.cu, head_bytes + len(tail))
    launcher.config.hStream = actor.own_lane.handle
    launcher.geometry[:] = geometry
    launcher.parameters[head_bytes : head_bytes + len(tail)] = tail
    return launcher


@functools.lru_cache(maxsize=256)
def _factory(
    inputs: tuple[int, ...], scalars: int, masked: bool, apart: bool
) -> Callable[..., Shortcut]:
    """`apart` says that the result cannot be written over an input, even exactly.

    Only numbers and names made here go into the source: nothing of the user's.
    """
    addresses = [*(f"at{i}" for i in inputs), "result"]
    masked_addresses = addresses if masked else []
    fetches = [
        f"a{i} = args[{i}]; b{i} = a{i}._allocation.block; at{i} = b{i}.ptr + a{i}._offset"
        for i in inputs
    ]
    fetches += [f"s{k} = get{k}(args)" for k in range(scalars)]
    unless_same = "" if apart else " and (at{0} != result or a{0}._layout is not layout)"
    unready = [f" or lane not in b{i}.uses or b{i}.error" for i in inputs]
    source = _TEMPLATE.format(
        masks=", ".join(f"mask_{name}" for name in masked_addresses),
        scalars=", ".join(f"get{k}" for k in range(scalars)),
        fetches="\n        ".join(fetches),
        overlaps=" or ".join(f"b{i} is target{unless_same.format(i)}" for i in inputs) or "False",
        unready="".join(unready + [f" or {name} & mask_{name}" for name in masked_addresses]),
        values=", ".join(addresses + [f"s{k}" for k in range(scalars)]),
        stamps="".join(f"b{i}.uses[lane] = " for i in inputs),
    )
    namespace: dict[str, Any] = {
        "Allocation": Allocation,
        "GpuBuffer": GpuBuffer,
        "Value": Value,
        "failed": _failed,
    }
    exec(compile(source, "<cuda_accel tensor launch>", "exec"), namespace)
    return namespace["make"]  # type: ignore[no-any-return]


def _failed(port: Port, session: Session, status: int) -> None:
    """Returns only if the usual way will work."""
    if status not in WANTS_CONTEXT:
        context = session.context
        error = context.diagnose(context.cu.error("cuLaunchKernelEx", status))
        port.failures.seen(error)
        raise error
