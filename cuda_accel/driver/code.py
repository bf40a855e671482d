"""An image that is loaded on a device, and loads itself again after a restart."""

from __future__ import annotations

import re
import threading
from collections.abc import Callable
from typing import Any

from ..actors.port import Port
from ..compiler import Image
from ..core.memory import Block
from ..core.protocols import KernelOp
from .loader import CompilerActor, LookupActor

# Not the compiler's own string constants, which are in global memory too but never written.
_VARIABLE = (
    r"(?m)(?:^|[;}])\s*(?:\.\w+\s+)*?\.(global|const)\b(?![^;=]*(?:\$str|__unnamed_|__cudart_))"
)


def load_op(image: Image) -> KernelOp:
    return KernelOp(f"load {image.name}", CompilerActor, CompilerActor.load, (image,))


class Code:
    """What a module and its kernels share."""

    def __init__(self, port: Port, image: Image, block: Block) -> None:
        self.port = port
        self.image = image
        spaces = ["global"] if image.ptx is None else re.findall(_VARIABLE, image.ptx)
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
