"""Compiles generated source on first use, and launches it. Any actor can, on its own stream."""

from __future__ import annotations

import functools
import threading
from collections import OrderedDict
from typing import NamedTuple

from ..compiler import Source, compile_source
from ..core.counts import GENERATED
from ..core.memory import Block
from ..driver.session import Session
from ..driver.session.actor import Actor
from ..driver.session.launcher import GEOMETRY, Dim3
from ..raw.resources import kernel_file

#: How many generated modules a device keeps loaded.
MOST_MODULES = 512


class TensorActor(Actor):
    name = "tensor"
    follows = hosts = True


class Function(NamedTuple):
    """A loaded kernel. It stays loaded for as long as this is kept."""

    handle: int
    module: Block


class _Modules:
    """The modules that were asked for last. All of a session's actors share them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._loaded: OrderedDict[str, dict[str, Function]] = OrderedDict()

    def get(self, actor: Actor, source: str) -> dict[str, Function]:
        with self._lock:
            if found := self._loaded.get(source):
                self._loaded.move_to_end(source)
                return found
        found = _load(actor, source)
        with self._lock:
            self._loaded[source] = found
            if len(self._loaded) > MOST_MODULES:
                self._loaded.popitem(last=False)
        return found


def _load(actor: Actor, source: str) -> dict[str, Function]:
    session, context = actor.session, actor.context
    arch = "sm_{}{}".format(*session.properties.compute_capability)
    nvrtc = session.platform.load("nvrtc")
    # It leaves out the runtime's and textures' declarations, which take a sixth of the time.
    options = ["--minimal"] if nvrtc.version >= (12, 4) else []
    built = compile_source(
        Source(source, GENERATED), arch=arch, options=options, nvrtc=nvrtc, typed=False
    )
    handle = context.create("cuModuleLoadData", built.image + b"\0")
    module = session.resources.adopt(handle, functools.partial(context.cu.cuModuleUnload, handle))
    return {
        name: Function(context.create("cuModuleGetFunction", handle, name.encode()), module)
        for name in built.kernels
    }


@functools.cache
def template(name: str) -> str:
    """A file of kernels/, to be joined with others. Messages keep its name and line numbers."""
    text = kernel_file(name).read_text("utf-8")
    return f'#line 1 "<cuda_accel/{name}>"\n{text}\n#line 1 "{GENERATED}"\n'


def function(actor: Actor, source: str, name: str) -> Function:
    """The `extern "C"` kernel `name` of `source`."""
    kept = actor.session.kept
    modules: _Modules = kept.get(_Modules) or kept.setdefault(_Modules, _Modules())
    kernel = modules.get(actor, source)[name]
    actor.hold(kernel.module)
    return kernel


def loaded(session: Session, source: str, name: str) -> Function | None:
    """What `function` gave, if the session still has it."""
    modules: _Modules | None = session.kept.get(_Modules)
    return modules._loaded.get(source, {}).get(name) if modules else None


def launch(
    actor: Actor,
    kernel: Function,
    grid: int | Dim3,
    block: int | Dim3,
    *parameters: bytes,
    shared: int = 0,
) -> None:
    """Nothing is checked: each parameter is the bytes of exactly the type that the kernel takes."""
    geometry = GEOMETRY.pack(*_dim3(grid), *_dim3(block), shared)
    sizes = tuple(map(len, parameters))
    actor.launcher.launch(kernel.handle, actor.stream, geometry, sizes, b"".join(parameters))


def _dim3(size: int | Dim3) -> Dim3:
    return (size, 1, 1) if isinstance(size, int) else size
