"""Finds addresses in a step's arguments, and gives the step with others in their places."""

from __future__ import annotations

import io
import pickle
from collections.abc import Mapping, Sequence
from typing import Any

from ..core.memory import Block
from ..core.varying import fixed
from ..driver.graph.builder import Step
from ..driver.graph.nodes import Change
from ..driver.graph.script import Call, Memory
from ..driver.launch.loader import KernelActor
from ..tensor import execute
from ..tensor.source import counts_positions, slot


class Found:
    """The addresses that a step has in some memory, or just past it."""

    def __init__(self, call: Call, memories: Sequence[Memory]) -> None:
        self.step = step = call.step
        self._ranges = [range(memory.ptr, memory.ptr + memory.nbytes + 1) for memory in memories]
        #: Each one's offset in the parameters of the step's kernels, or None if that is unknown.
        self.addresses: list[tuple[int | None, int]] = []
        #: The blocks that it refers to as objects, which cannot be replaced.
        self.blocks: list[Block] = []
        #: Whether `addresses` has them all.
        self.complete = True
        if step.run is execute.run:
            # A merged kernel may use a block both as a temporary and as the result that follows.
            operands = enumerate(zip(step.args[1], call.reads + call.writes, strict=True))
            self.addresses = [(8 * k, at) for k, (at, memory) in operands if memory in memories]
        elif step.run is KernelActor.launch:
            sizes, data = step.args[2:4]
            starts = [sum(sizes[:k]) for k, size in enumerate(sizes) if size == 8]
            self.addresses = list(self._in_bytes(data, starts))
        elif memories:
            self._search()

    def _has(self, address: int) -> bool:
        return any(address in each for each in self._ranges)

    def _in_bytes(self, data: bytes, starts: Sequence[int] | None = None) -> list[tuple[int, int]]:
        starts = range(0, len(data) - 7, 4) if starts is None else starts
        words = ((at, int.from_bytes(data[at : at + 8], "little")) for at in starts)
        return [(at, word) for at, word in words if self._has(word)]

    def _search(self) -> None:
        """An operation's arguments can be pickled, which visits every one of their parts."""
        self._file, self._parts = io.BytesIO(), list[Any]()

        def persistent_id(part: Any) -> int | None:
            if isinstance(part, Block):
                self.blocks.append(part)
            elif type(part) is int and self._has(part):
                self.addresses.append((None, part))
            elif isinstance(part, bytes | bytearray) and (found := self._in_bytes(bytes(part))):
                self.addresses += [(None, address) for _, address in found]
            else:
                return None
            self._parts.append(part)
            return -len(self._parts)

        pickler = type("Pickler", (pickle.Pickler,), {"persistent_id": staticmethod(persistent_id)})
        try:
            pickler(self._file, 4).dump(self.step.args)
        except (pickle.PicklingError, AttributeError, TypeError):
            self.complete = False

    def moved(self, moves: Mapping[int, int]) -> Step:
        """`moves` has the new address of each that changes."""
        step = self.step

        def move(address: int) -> int:
            return moves.get(address, address)

        if all(move(address) == address for _, address in self.addresses):
            return step

        def in_bytes(data: bytes, found: Sequence[tuple[Any, int]]) -> bytes:
            new = bytearray(data)
            for at, address in found:
                new[at : at + 8] = move(address).to_bytes(8, "little")
            return bytes(new)

        def persistent_load(number: int) -> Any:
            part = self._parts[-number - 1]
            if isinstance(part, Block):
                return part
            return move(part) if type(part) is int else in_bytes(part, self._in_bytes(part))

        args = step.args
        if step.run is execute.run:
            new = {offset: move(address) for offset, address in self.addresses}
            args = args[0], tuple([new.get(8 * k, at) for k, at in enumerate(args[1])]), args[2]
        elif step.run is KernelActor.launch:
            args = *args[:3], in_bytes(args[3], self.addresses), *args[4:]
        else:
            hook = {"persistent_load": staticmethod(persistent_load)}
            unpickler = type("Unpickler", (pickle.Unpickler,), hook)
            args = unpickler(io.BytesIO(self._file.getvalue())).load()
        return step._replace(args=args)


def numbers_in(call: Call) -> list[Change]:
    """Where its kernels have values of the tape. Where no change can reach one, it is pinned."""
    step, pieces = call.step, list[tuple[int, bytes]]()
    if step.run is execute.run:
        task, addresses, scalars = step.args
        start = 8 * (len(addresses) + counts_positions(task.program))
        for dtype, data in zip(task.program.dtypes_of("scalar"), scalars, strict=False):
            pieces.append((start, data))
            start += slot(dtype)
    elif step.run is KernelActor.launch:
        pieces.append((0, step.args[3]))
    else:
        for each in (*step.args, *(call.copy or ())):
            if isinstance(each, bytes):
                fixed(each)
    parts = ((start, part) for start, data in pieces for part in getattr(data, "parts", ()))
    return [Change(start + offset, place, None) for start, (offset, _, place) in parts]
