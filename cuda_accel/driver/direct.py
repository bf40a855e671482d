"""The short way to launch: code written for one signature, for the usual case.

It applies when nothing else is running or queued on the device, the arguments are plain numbers
and buffers, and the kernel stream is already ordered after their uses. It refuses nothing: any
other call goes to `Site.launch`, which has all the checks and messages.
"""

from __future__ import annotations

import contextlib
import functools
import struct
import types
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.dtypes import as_dtype
from ..core.errors import LibraryNotFound
from ..core.layout import Layout
from ..core.memory import Block
from ..core.signature import Parameter, Signature
from .arguments import check_elements, only_size_is_known, struct_code, usual_dtype
from .geometry import INTEGERS
from .lanes import Lane
from .launcher import Launcher
from .loader import DEFAULT_SHARED, KernelActor
from .ordering import LATEST
from .session import Session
from .shortcut import WANTS_CONTEXT
from .site import Site

_MISSING = object()
_MOST_LAYOUTS = 256

_TEMPLATE = """
def make(holder, recordings, exposed, reaches, general, label, {constants}):
    def launch({parameters}*rest, grid, block, shared=0, **options):
        state = holder.state
        scheduler = state.scheduler
        if scheduler.alone_op is None and not (rest or options or recordings or state.held()):
            # As `with`, at half the cost. The lock is re-entrant, so only its owner can release it.
            try:
                state.acquire()
                while not scheduler.busy:
                    lane = state.lane
{checks}
                    if grid is not state.grid or block is not state.block or shared is not state.shared:
                        if not state.configure(grid, block, shared):
                            break
                    try:
                        pack_into(state.parameters, 0, {values})
                    except Exception:
                        break
                    try:
                        status = state.call(state.config, state.function, state.table, 0)
                    finally:
                        lane.recent[label] = {stamps}state.lanes.now
                    if status and state.retry(status):
                        break
                    return
            finally:
                try:
                    state.release()
                except RuntimeError:
                    pass
        general(({names}), rest, grid, block, shared, options)
    return launch
"""  # noqa: E501

_BUFFER = """
if type(a{i}) is GpuBuffer:
    memory = a{i}._allocation.block
    uses{i} = memory.uses
    v{i} = memory.ptr + a{i}._offset if a{i}._offset else memory.ptr
    if not ({conditions}):
        break
else:
    {otherwise}"""


class _State:
    """What the generated code needs of one session."""

    __slots__ = (
        "_failures",
        "_launcher",
        "_limits",
        "_session",
        "acquire",
        "block",
        "call",
        "config",
        "function",
        "grid",
        "held",
        "lane",
        "lanes",
        "module",
        "parameters",
        "release",
        "scheduler",
        "shared",
        "table",
    )  # fmt: skip

    def __init__(self, site: Site, session: Session, actor: KernelActor) -> None:
        self.module, info = site.loaded()
        self.scheduler: Any = session.scheduler
        alone = session.scheduler.alone
        self.acquire, self.release = alone.acquire, alone.release
        #: True on top of another call, as for a signal handler. That one may have packed its own.
        self.held = session.scheduler.holds_alone
        self._failures = site.code.port.failures
        self.lanes, self.lane = session.lanes, actor.own_lane
        self._session = session
        self._limits = site.limits(info)
        self._launcher = launcher = Launcher(actor.cu, sum(site.sizes))
        launcher.config.hStream = self.lane.handle
        self.call, self.config, self.function = launcher.call, launcher.config_address, info.handle
        self.parameters, self.table = launcher.parameters, launcher.table(site.sizes)
        self.grid = self.block = self.shared = _MISSING

    def configure(self, grid: Any, block: Any, shared: Any) -> bool:
        info = self._limits.info
        if info.required_cluster:
            return False
        geometry = self._limits.fixed_geometry(grid, block, shared)
        if not geometry or (shared and shared + info.static_shared > DEFAULT_SHARED):
            return False
        self.grid = _MISSING
        self._launcher.geometry[:] = geometry
        self.grid, self.block, self.shared = grid, block, shared
        return True

    def retry(self, status: int) -> bool:
        """Whether to launch the general way instead. Raises for a real failure."""
        if status not in WANTS_CONTEXT:
            context = self._session.context
            error = context.diagnose(context.cu.error("cuLaunchKernelEx", status))
            self._failures.seen(error)
            raise error
        self.scheduler = _CLOSED.scheduler
        return True


_CLOSED: Any = types.SimpleNamespace(scheduler=types.SimpleNamespace(alone_op=_MISSING))


class _Holder:
    __slots__ = ("session", "state")

    def __init__(self) -> None:
        self.session: object = None
        self.state: Any = _CLOSED


def entry_point(site: Site) -> Callable[..., None]:
    """The function behind calls of the kernel."""
    code, signature = site.code, site.signature
    holder, port = _Holder(), code.port
    facts = code.has_variables, code.stateful, site.may_reach
    make = None if signature is None else _factory(signature, *facts)

    def general(
        first: tuple[Any, ...],
        rest: tuple[Any, ...],
        grid: Any,
        block: Any,
        shared: Any,
        options: Any,
    ) -> None:
        if first and first[-1] is _MISSING:
            first = tuple(arg for arg in first if arg is not _MISSING)
        site.launch(first + rest, grid, block, shared, **options)
        session = port.backend
        if make and holder.session is not session and isinstance(session, Session):
            cell = session.scheduler.cells.get(KernelActor)
            if cell and (actor := cell.state):
                holder.state, holder.session = _State(site, session, actor), session

    def plain(*args: Any, grid: Any, block: Any, shared: Any = 0, **options: Any) -> None:
        general((), args, grid, block, shared, options)

    launch: Callable[..., None] = (
        make(holder, port.recordings, port.exposed, site.reaches, general, site.label)
        if make
        else plain
    )
    launch.__name__ = launch.__qualname__ = site.name
    return launch


@functools.lru_cache(maxsize=256)
def _factory(
    signature: Signature, has_variables: bool, stateful: bool, may_reach: bool
) -> Callable[..., Any] | None:
    """Only numbers and names made here go into the source: nothing of the user's."""
    codes = [struct_code(parameter) for parameter in signature]
    if None in codes:
        return None
    constants: dict[str, Any] = {
        "pack_into": struct.Struct("<" + "".join(map(str, codes))).pack_into,
        "GpuBuffer": GpuBuffer,
        "reals": frozenset((int, np.float32, np.float64)),
    }
    checks, values, stamps = [], [], []
    if has_variables:
        unordered = "module.owner is not lane" if stateful else "lane not in module.uses"
        checks.append(f"module = state.module\nif {unordered}:\n    break")
        stamps.append("module.uses[lane] = ")
    for i, parameter in enumerate(signature):
        if parameter.kind == "pointer" or (parameter.kind == "bits" and parameter.size == 8):
            checks.append(_buffer_check(i, parameter, constants))
            values.append(f"v{i}")
            stamps.append(f"uses{i}[lane] = ")
        else:
            if codes[i] in ("f", "d"):
                checks.append(f"if type(a{i}) is not float and type(a{i}) not in reals:\n    break")
            elif only_size_is_known(parameter):
                constants[f"integers{i}"] = _integers(parameter)
                checks.append(f"if type(a{i}) not in integers{i}:\n    break")
            values.append(f"a{i}")
    names = [f"a{i}" for i in range(len(signature))]
    if may_reach:
        constants["claim"] = _claim
        unordered = f"exposed and reaches([{', '.join(names)}]) and not claim(exposed, lane)"
        checks.append(f"if {unordered}:\n    break")
    source = _TEMPLATE.format(
        constants=", ".join(constants),
        parameters="".join(f"{name}=MISSING, " for name in names) + ("/, " if names else ""),
        checks="\n".join(" " * 20 + line for line in "\n".join(checks).splitlines()),
        values=", ".join(values),
        stamps="".join(stamps),
        names="".join(f"{name}, " for name in names),
    )
    namespace: dict[str, Any] = {"MISSING": _MISSING}
    exec(compile(source, "<cuda_accel launch>", "exec"), namespace)
    return functools.partial(namespace["make"], **constants)


def _claim(exposed: dict[int, weakref.ref[Block]], lane: Lane) -> bool:
    """Whether `lane` is ordered after every use of them. Later uses will wait for all its work."""
    for ref in list(exposed.values()):
        if (block := ref()) and not block.life.ended:
            if block.owner is not lane:
                return False
            block.uses[lane] = LATEST
    return True


def _buffer_check(i: int, parameter: Parameter, constants: dict[str, Any]) -> str:
    # Only this device's live blocks know this lane, so these conditions cover staleness too. A
    # block that a failed call has spoilt has no owner.
    if parameter.const:
        conditions, dense = [f"lane in uses{i}", "memory.error is None"], f"a{i}._layout.dense"
    else:
        conditions, dense = ["memory.owner is lane"], f"a{i}._layout.dense_target"
    aligned, usual = 1, usual_dtype(parameter)
    if parameter.kind != "pointer" or not parameter.element.size:
        conditions.append(f"{dense} is not None")
    else:
        takes = []
        if usual:
            constants[f"dtype{i}"] = _MISSING
            with contextlib.suppress(LibraryNotFound):
                constants[f"dtype{i}"] = as_dtype(usual)
            takes.append(f"{dense} is dtype{i}")
        if usual and parameter.dtype:
            aligned = getattr(constants[f"dtype{i}"], "alignment", 1)
        else:
            passed = constants[f"passed{i}"] = set[Layout]()
            constants[f"passes{i}"] = functools.partial(_passes, parameter, passed)
            takes += f"a{i}._layout in passed{i}", f"passes{i}(a{i}._layout)"
        conditions.append(f"({' or '.join(takes)})")
    if parameter.align > aligned:
        conditions.append(f"not v{i} % {int(parameter.align)}")
    if parameter.kind == "bits":
        constants[f"integers{i}"] = _integers(parameter)
        otherwise = (
            f"if type(a{i}) not in integers{i}:\n        break\n    v{i} = a{i}; uses{i} = {{}}"
        )
    else:
        otherwise = f"if a{i} is not None:\n        break\n    v{i} = 0; uses{i} = {{}}"
    return _BUFFER.format(i=i, conditions=" and ".join(conditions), otherwise=otherwise)


def _integers(parameter: Parameter) -> frozenset[type]:
    """The types of integer that a parameter from PTX or a binary takes."""
    if not only_size_is_known(parameter):
        return INTEGERS
    return frozenset(t for t in INTEGERS - {int} if np.dtype(t).itemsize == parameter.size)


def _passes(parameter: Parameter, passed: set[Layout], layout: Layout) -> bool:
    """Whether the general way would take a buffer with this layout. If so, it is remembered."""
    if (layout.dense if parameter.const else layout.dense_target) is None:
        return False
    try:
        check_elements(parameter.layout, layout)
    except (TypeError, ValueError):
        return False
    if len(passed) >= _MOST_LAYOUTS:
        passed.clear()
    passed.add(layout)
    return True
