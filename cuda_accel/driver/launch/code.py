"""An image that is loaded on a device, and loads itself again after a restart."""

from __future__ import annotations

import functools
import threading
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ...actors.port import Port
from ...compiler import Image, ptx
from ...compiler.annotation import read_annotation
from ...compiler.image import launches_kernels
from ...core.buffer import GpuBuffer
from ...core.c_type import decoded
from ...core.errors import LibraryNotFound
from ...core.layout import Layout, packed
from ...core.memory import EVERY_USE, Block
from ...core.pickles import reduced
from ...core.protocols import KernelOp
from ..memory.variables import Variable, VariableMemory, Variables
from .loader import CompilerActor, LookupActor
from .origin import Origin

_RUNTIME_FILE = "cuda_device_runtime_cu"


def load_op(image: Image) -> KernelOp:
    return KernelOp(f"load {image.name}", CompilerActor, CompilerActor.load, (image,))


class Code:
    """What a module and its kernels share."""

    def __init__(self, port: Port, image: Image, block: Block, origin: Origin) -> None:
        self.origin = origin
        self.port = port
        self.image = image
        spaces, self.stores_addresses = {"global"}, True
        if image.ptx is not None:
            variables = ptx.variables_of(ptx.without_comments(image.ptx))
            spaces = set(variables.values())
            types = read_annotation(image.ptx).variables if variables else {}
            self.stores_addresses = any(
                not types.get(symbol) or decoded(types[symbol]).holds_pointers
                for symbol in variables
            )
        #: Whether its kernels can change its variables. If not, they need no order among them.
        self.stateful = "global" in spaces
        self.has_variables = bool(spaces)
        restarts = self.has_variables and port.backend.supports("restart")
        self.variables = (
            Variables(image, self.stateful, port.forgiven, port.exposed) if restarts else None
        )
        #: Another library launches its graphs unseen, so only one of these can hold.
        self.in_foreign_graph, self.variables_taken = False, set[str]()
        self._lock = threading.RLock()
        self._adopt(block, port.backend.generation)

    def block(self) -> Block:
        """The loaded module. It stands for the module's variables too."""
        if self._block.life.ended:
            port = self.port
            port.call(port.backend.check)
            with self._lock:
                if self._block.life.ended:
                    block = port.run_now(load_op(self.image))
                    generation = port.backend.generation
                    known = self.variables.restarted(self._generation) if self.variables else ()
                    for symbol, variable in known:
                        self.variable(block, symbol)
                        self._restore(block, variable)
                    self._adopt(block, generation)
        return self._block

    @functools.cached_property
    def launches_kernels(self) -> bool:
        """Whether it has been linked with the device's runtime, here or elsewhere."""
        try:
            return launches_kernels(self.image)
        except LibraryNotFound:
            # It is compressed. The runtime brings kernels of its own, which the driver can list.
            module = self.block()
            symbols = self.ask(module, LookupActor.kernels, module.ptr)
            return any(_RUNTIME_FILE in symbol for symbol in symbols)

    def ask(self, module: Block, question: Callable[..., Any], *args: Any) -> Any:
        return self.port.run_now(KernelOp("lookup", LookupActor, question, args, handles=(module,)))

    def variable(self, module: Block, symbol: str) -> tuple[int, int] | None:
        """Its address and size."""
        if self.in_foreign_graph:
            raise ValueError(
                f"a kernel of {self.image.name} is in another library's graph, whose launches "
                "cannot be ordered with uses of its variables: pass the data as an argument"
            )
        found: tuple[int, int] | None = self.ask(module, LookupActor.variable, module.ptr, symbol)
        if found:
            self.variables_taken.add(symbol)
        if found and self.variables:
            self.variables.found(symbol, *found)
        return found

    def buffer_over(self, module: Block, symbol: str, address: int, layout: Layout) -> GpuBuffer:
        """For a variable that `variable` has found."""
        buffer = self.port.wrap(module, layout, address - module.ptr)
        if self.variables:
            buffer._allocation = VariableMemory(module, self.variables, symbol)
        return buffer

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("code", self)

    def __deepcopy__(self, memo: object) -> NoReturn:
        raise TypeError("a Module cannot be copied: share it, or compile or load it again")

    def _adopt(self, block: Block, generation: int) -> None:
        if self.variables:
            block.watch(EVERY_USE, self.variables)
        self._block, self._generation = block, generation

    def _restore(self, module: Block, variable: Variable) -> None:
        if not (from_host := variable.from_host).any():
            return
        port, layout = self.port, packed(from_host.shape, variable.values.dtype)
        buffer = port.wrap(module, layout, variable.address - module.ptr)
        with port.unrecorded():
            rest = variable.values if from_host.all() else buffer.numpy()
            buffer.copy_from(np.where(from_host, variable.values, rest))
