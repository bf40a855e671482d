"""An image that is loaded on a device, and loads itself again after a restart."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from ..actors.port import Port
from ..compiler import Image, ptx
from ..core.memory import Block
from ..core.protocols import KernelOp
from .loader import CompilerActor, LookupActor


def load_op(image: Image) -> KernelOp:
    return KernelOp(f"load {image.name}", CompilerActor, CompilerActor.load, (image,))


class Code:
    """What a module and its kernels share."""

    def __init__(self, port: Port, image: Image, block: Block) -> None:
        self.port = port
        self.image = image
        spaces = {"global"}
        if image.ptx is not None:
            spaces = set(ptx.variables_of(ptx.without_comments(image.ptx)).values())
        #: Whether its kernels can change its variables. If not, they need no order among them.
        self.stateful = "global" in spaces
        self.has_variables = bool(spaces)
        self._block = block
        self._lock = threading.Lock()

    def block(self) -> Block:
        """The loaded module. It stands for the module's variables too."""
        if self._block.life.ended:
            self.port.backend.check()
            with self._lock:
                if self._block.life.ended:
                    self._block = self.port.backend.run(load_op(self.image))
        return self._block

    def ask(self, module: Block, question: Callable[..., Any], *args: Any) -> Any:
        op = KernelOp("lookup", LookupActor, question, args, handles=(module,))
        return self.port.backend.run(op)
