"""What a recorded call returned and assigned, as code that makes the same from another call's."""

from __future__ import annotations

from dataclasses import is_dataclass
from typing import Any

from ..core.buffer import GpuBuffer
from ..core.memory import Allocation, Value
from ..core.varying import Tape, Varying, pinned
from ..driver.graph.script import Memory
from ..tensor.purity import fingerprint
from .inputs import Inputs, is_named_tuple


class Unrepeatable(Exception):
    """A replay would not do all that the function did. The text says why."""


class Outputs:
    """Its code finds the new allocations in `fresh`, and the tape's numbers in `values`.

    It holds none of the objects that it is shown.
    """

    def __init__(self, inputs: Inputs, tape: Tape, made: list[Memory]) -> None:
        self._inputs, self._tape = inputs, tape
        self._made = {memory.key: memory for memory in made}
        self._known = inputs.variables_by_id()
        self._allocations: dict[int, int] = {}
        self.lines: list[str] = []
        #: For each new allocation, its kind, and what the recording had there if it has any bytes.
        self.fresh: list[tuple[type[Allocation], Memory | None]] = []

    def expression(self, value: Any) -> str:
        if type(value) is Varying and value._tape is self._tape:
            return f"values[{value._index}]"
        if id(value) in self._known:
            return self._known[id(value)]
        if fingerprint(value := pinned(value)) is not None:
            return self._inputs.constant(value)
        kind = type(value)
        if kind is GpuBuffer:
            made = self._buffer(value)
        elif kind is dict:
            items = (f"{self.expression(key)}: {self.expression(value[key])}" for key in value)
            made = f"{{{', '.join(items)}}}"
        elif kind in (list, tuple) or is_named_tuple(kind):
            made = f"[{', '.join(map(self.expression, value))}]"
            made = made if kind is list else f"tuple.__new__({self._inputs.constant(kind)}, {made})"
        elif is_dataclass(value) and hasattr(value, "__dict__") and not hasattr(kind, "__del__"):
            made = f"restored({self._inputs.constant(kind)}, {self.expression(dict(vars(value)))})"
            self._known.pop(next(reversed(self._known)))
        else:
            raise Unrepeatable(f"it gives a new {kind.__name__}, and not only buffers and numbers")
        name = self._known[id(value)] = f"r{len(self.lines)}"
        self.lines.append(f"{name} = {made}")
        return name

    def _buffer(self, buffer: GpuBuffer) -> str:
        allocation, layout = buffer._allocation, self._inputs.constant(buffer._layout)
        block = allocation.block
        if id(block) in self._made or not (block.nbytes or block.ptr or block.life.ended):
            if id(allocation) not in self._allocations:
                memory = self._made.get(id(block))
                if memory and any(memory is other for _, other in self.fresh):
                    raise Unrepeatable("it gives both a scalar and an array over that scalar")
                self._allocations[id(allocation)] = len(self.fresh)
                self.fresh.append((Value if isinstance(allocation, Value) else Allocation, memory))
            place = self._allocations[id(allocation)]
            return f"GpuBuffer(device, fresh[{place}], {buffer._offset}, {layout})"
        low, high = (buffer._offset + end for end in buffer._layout.extent())
        for at, given in self._inputs.buffers.items():
            first, last = (given._offset + end for end in given._layout.extent())
            if given._allocation is allocation and first <= low and high <= last:
                offset = f"{at}._offset + {buffer._offset - given._offset}"
                return f"GpuBuffer(device, {at}._allocation, {offset}, {layout})"
        raise Unrepeatable("it gives a buffer that it neither computed nor was given")


def restored(kind: type, fields: dict[str, Any]) -> Any:
    instance: Any = object.__new__(kind)
    vars(instance).update(fields)
    return instance
