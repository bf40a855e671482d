"""The replay of a user's kernel: its arguments' checks, as code written for its signature.

They pass only what `TypedKernel.launch` would, and leave all else to it.
"""

from __future__ import annotations

import contextlib
import functools
import struct
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.buffer import GpuBuffer
from ...core.dtypes import as_dtype
from ...core.errors import LibraryNotFound
from ...core.layout import Layout
from ...core.memory import Block
from ...core.signature import Parameter, Signature
from ..session.launcher import Launcher
from ..session.ordering import LATEST
from ..session.replay.guard import LAUNCH, Code, maker, supervisor_of
from ..session.tracker import TrackedStream
from .arguments import (
    as_pointer,
    check_elements,
    only_size_is_known,
    struct_code,
    takes_object,
    usual_dtype,
)
from .foreign import CurrentStream, Pointers
from .geometry import INTEGERS, Limits
from .loader import DEFAULT_SHARED, KernelActor
from .prepare import TypedKernel
from .tensor_maps import TensorMap
from .textures import Texture

_MISSING = object()
_MOST_LAYOUTS = 256

_BUFFER = """
if type(a{i}) is GpuBuffer:
    b{i} = a{i}._allocation.block
    v{i} = b{i}.ptr + a{i}._offset if a{i}._offset else b{i}.ptr
    if not ({conditions}):
        break{otherwise}"""
_NO_ARRAY = """
elif {plain}:
    v{i}, b{i} = a{i} or 0, nothing
else:
    break"""
_ANY_ARRAY = """
elif {plain}:
    v{i}, b{i} = a{i} or 0, nothing
elif v{i} := address{i}(a{i}):
    b{i} = session.foreign_arrays
    arrays.append(a{i})
else:
    break"""
_OBJECT = """
if type(a{i}) is not {kind}:
    break
life, v{i}, r{i}, copies{i} = a{i}._made
b{i} = a{i}._buffer._allocation.block
if b{i}.life is not life{unless}:
    break"""
_UNLESS_FILLED = """
if copies{i} and (r{i}.filled_at is not b{i}.uses or id(b{i}) in exposed):
    break"""
_ON_THEIR_STREAM = """
if not arrays:
    current_handle = theirs = None
elif found := current.prepare(arrays):
    current_handle, theirs, loan = found
else:
    break"""
_LAUNCH_ANYWHERE = """
if (handle := current_handle or stream.handle) != on:
    config.hStream, on = handle, handle
if current_handle:
    status = in_context(current.launch, handle, stream, call, config_address, function, table, 0)
else:
    status = call(config_address, function, table, 0)
if status:
    raise session.context.cu.error("cuLaunchKernelEx", status)
"""
_PACK = """
if grid is not last.grid or block is not last.block or shared is not last.shared:
    if not last.configure(grid, block, shared):
        break
try:
    pack_into(parameters, 0, {values})
except Exception:
    break
"""
_CONSTANTS = (
    "port", "name", "general", "module", "nothing", "exposed", "reaches", "last", "parameters",
    "call", "config", "config_address", "function", "table", "forms",
)  # fmt: skip


class _Geometry:
    """What a launcher was last set to."""

    __slots__ = ("_launcher", "_limits", "block", "grid", "shared")

    def __init__(self, launcher: Launcher, limits: Limits) -> None:
        self._launcher, self._limits = launcher, limits
        self.grid = self.block = self.shared = _MISSING

    def configure(self, grid: Any, block: Any, shared: Any) -> bool:
        geometry = self._limits.fixed_geometry(grid, block, shared)
        if not geometry or (shared and shared + self._limits.info.static_shared > DEFAULT_SHARED):
            return False
        self.grid = _MISSING
        self._launcher.geometry[:] = geometry
        self.grid, self.block, self.shared = grid, block, shared
        return True


def replay_of(typed: TypedKernel, general: Any) -> Callable[..., None] | None:
    """For the present session. It hands what it declines to `general`, as `Kernel` does."""
    code, port = typed.code, typed.code.port
    if typed.signature is None or not (found := supervisor_of(port, KernelActor)):
        return None
    make = _maker(
        typed.signature, code.has_variables, code.stateful, typed.may_reach, typed.takes_foreign
    )
    (module, info), (session, supervisor) = typed.loaded(), found
    if make is None or info.required_cluster or module.life is not session.context.life:
        return None

    launcher, stream = (
        Launcher(session.context.cu, sum(typed.sizes)),
        session.streams.named("kernel"),
    )
    # It stands for the block of a pointer that is not a buffer's.
    nothing = Block(module.life, 0, 0, {stream: 0}, stream, stream)
    if typed.takes_foreign:
        device_id = session.properties.device_id
        finders = {
            f"address{i}": Pointers(as_pointer(each), device_id).address
            for i, each in enumerate(typed.signature)
            if _takes_arrays(each)
        }
        make = functools.partial(make, current=CurrentStream(session), **finders)
    return make(
        session, supervisor, port.recordings, port, typed.label, general, module, nothing,
        port.exposed, typed.reaches, _Geometry(launcher, typed.limits(info)), launcher.parameters,
        launcher.call, launcher.config, launcher.config_address, info.handle,
        launcher.table(typed.sizes), typed.forms,
    )  # fmt: skip


@functools.lru_cache(maxsize=256)
def _maker(
    signature: Signature, has_variables: bool, stateful: bool, may_reach: bool, foreign: bool
) -> Callable[..., Callable[..., None]] | None:
    codes = [f"{p.size}s" if _object_for(p) else struct_code(p) for p in signature]
    if None in codes:
        return None
    constants: dict[str, Any] = {
        "pack_into": struct.Struct("<" + "".join(map(str, codes))).pack_into,
        "GpuBuffer": GpuBuffer,
        "TensorMap": TensorMap,
        "Texture": Texture,
        "reals": frozenset((int, np.float32, np.float64)),
        "claim": _claim,
    }
    checks, values = ["if rest or options:\n    break", "arrays = []" * foreign], []
    reads, writes, inside = list[str](), list[str](), ""
    if has_variables:
        (writes if stateful else reads).append("module")
    for i, parameter in enumerate(signature):
        if _takes_arrays(parameter):
            checks.append(_buffer_check(i, parameter, constants, foreign))
            values.append(f"v{i}")
            (reads if parameter.const else writes).append(f"b{i}")
        elif _object_for(parameter) == "TensorMap":
            checks.append(_OBJECT.format(i=i, kind="TensorMap", unless=f" or not a{i}._writes"))
            values.append(f"v{i}")
            writes.append(f"b{i}")
        elif _object_for(parameter):
            unless = f" or a{i}._form not in forms[{i}]"
            checks.append(_OBJECT.format(i=i, kind="Texture", unless=unless))
            values.append(f"v{i}")
            reads += f"b{i}", f"r{i}"
            inside += _UNLESS_FILLED.format(i=i)
        else:
            if codes[i] in ("f", "d"):
                checks.append(f"if type(a{i}) is not float and type(a{i}) not in reals:\n    break")
            elif only_size_is_known(parameter):
                constants[f"integers{i}"] = _integers(parameter)
                checks.append(f"if type(a{i}) not in integers{i}:\n    break")
            else:
                # It would be packed by its `__index__`.
                checks.append(f"if type(a{i}) is GpuBuffer:\n    break")
            values.append(f"a{i}")
    names = "".join(f"a{i}, " for i in range(len(signature)))
    inside += _PACK.format(values=", ".join(values))
    if may_reach:
        inside += f"if exposed and reaches(({names})) and not claim(exposed, stream):\n    break"
    positional = names.replace(",", "=MISSING,") + ("/, " if names else "")
    last = f"a{len(signature) - 1} is MISSING" if names else "False"
    given = f"present(({names})) if {last} else ({names}*rest,)"
    code = Code(
        constants=(*_CONSTANTS, *constants),
        parameters=f"{positional}*rest, grid, block, shared=0, **options",
        before="\n".join(checks),
        reads=tuple(reads),
        writes=tuple(writes),
        inside=inside,
        work=LAUNCH,
        result="None",
        declined=f"general({given}, grid, block, shared, options)",
    )
    if foreign:
        finders = [f"address{i}" for i, each in enumerate(signature) if _takes_arrays(each)]
        code = code._replace(
            constants=(*code.constants, "current", *finders),
            before=code.before + _ON_THEIR_STREAM,
            work=_LAUNCH_ANYWHERE,
            own="(theirs or actor.tracked)",
        )
    return functools.partial(maker(code, MISSING=_MISSING, present=_present), **constants)


def _takes_arrays(parameter: Parameter) -> bool:
    return parameter.kind == "pointer" or (parameter.kind == "bits" and parameter.size == 8)


def _object_for(parameter: Parameter) -> str | None:
    """The class of object that a replay takes for it."""
    if takes_object(parameter, "tensor map"):
        return "TensorMap"
    return "Texture" if parameter.kind == "scalar" and parameter.object_kind == "texture" else None


def _present(args: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(arg for arg in args if arg is not _MISSING)


def _claim(exposed: dict[int, weakref.ref[Block]], stream: TrackedStream) -> bool:
    """Whether `stream` is ordered after every use of them. Later uses wait for all its work."""
    for ref in list(exposed.values()):
        if (block := ref()) and not block.life.ended:
            if block.owner is not stream:
                return False
            block.uses[stream] = LATEST
    return True


def _buffer_check(i: int, parameter: Parameter, constants: dict[str, Any], foreign: bool) -> str:
    conditions, dense = [], f"a{i}._layout.{'dense' if parameter.const else 'dense_target'}"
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
    plain = f"type(a{i}) in integers{i}" if parameter.kind == "bits" else f"a{i} is None"
    otherwise = (_ANY_ARRAY if foreign else _NO_ARRAY).format(i=i, plain=plain)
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
