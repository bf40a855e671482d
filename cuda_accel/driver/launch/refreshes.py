"""Which copies keep textures and surfaces in step with their buffers around a launch."""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

from ...actors.port import Port
from ...core.buffer import GpuBuffer, overlap
from ...core.memory import Block
from ...core.protocols import KernelOp
from .cuda_arrays import Refresh, copy_back, fill
from .loader import KernelActor
from .objects import BufferObject

if TYPE_CHECKING:
    from .arguments import Arguments


class Handles:
    """The textures and surfaces whose handles have been taken, and so may be anywhere in memory."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._objects = weakref.WeakValueDictionary[int, BufferObject]()

    def take(self, taken: BufferObject, block: Block) -> None:
        self._objects[id(taken)] = taken
        _, _, array, copies = taken._made
        if array and copies:
            # So that no replay claims it, since a replay copies nothing.
            array.watch(Handles, self)
            block = array
        self._port.expose(block, address=False)

    def before(self, op: KernelOp, writes: bool) -> KernelOp:
        return op

    def _live(self) -> list[BufferObject]:
        found = filter(None, (ref() for ref in self._objects.valuerefs()))
        return [each for each in found if not (each._made.life.ended or each.is_stale())]

    def use(self, arguments: Arguments, kinds: frozenset[str]) -> None:
        """For a launch that could find handles, and has instructions for those `kinds`."""
        for each in self._live():
            if each.kind in kinds:
                each._use(arguments)
            elif array := each._made.resource:
                # This tells a graph that the capture knew of it.
                arguments.writes.append(array)

    def copied(self) -> Iterator[tuple[BufferObject, Refresh]]:
        """Those that stand on a copy."""
        for each in self._live():
            block, (_, _, array, copies) = each._current(self._port)
            if array and copies:
                yield each, (array, block, each._writes, False)

    def run_graph(self, graph: KernelOp, surfaces: Sequence[Block]) -> None:
        """Run one that could find handles, between the copies that it did not record.

        `surfaces` has the blocks that are copied over after a launch that could find addresses.
        """
        port, late = self._port, list[Refresh]()
        if any(has_address(port, block) for block in surfaces):
            raise second_way("a launch in this graph", "a surface", "its launches uses=")
        for each, refresh in self.copied():
            array, block, written, _ = refresh
            if array not in graph.writes:
                uses_it = block in graph.writes or (written and block in graph.reads)
                if uses_it or has_address(port, block):
                    raise ValueError(
                        f"this graph could find the handle of {each!r}, which was taken after the "
                        "capture, and could use that buffer too, so no copy can keep the two in "
                        "step: take the handle before the capture, or give its launches uses="
                    )
                late.append(refresh)
        for refresh in late:
            port.run(fill_op(refresh))
        port.run(graph)
        for refresh in late:
            if refresh[2]:
                port.run(copy_back_op(refresh))


def fill_op(refresh: Refresh, stream: int | None = None) -> KernelOp:
    array, block, *_ = refresh
    op = KernelOp("fill an array", KernelActor, fill, ([refresh], stream), (block,), (array,))
    op.stream = stream
    return op


def copy_back_op(refresh: Refresh, stream: int | None = None) -> KernelOp:
    array, block, *_ = refresh
    uses = (array,), (block,)
    op = KernelOp("copy an array back", KernelActor, copy_back, ([refresh], stream), *uses)
    op.stream = stream
    return op


def has_address(port: Port, block: Block) -> bool:
    """Whether the user could have stored its address."""
    return id(block) in port.addressed or block.shared


def second_way(who: str, surface: str, narrowing: str) -> ValueError:
    return ValueError(
        f"{who} could write the same memory through {surface} and through that buffer's address, "
        "which its ptr or another library has given out. A surface is copied over its buffer "
        f"afterwards, which would undo the other writes: use one of them, and give {narrowing}"
    )


def refreshes(
    name: str, arguments: Arguments, written: Iterable[Any], reaches: bool
) -> Sequence[Refresh]:
    """What to copy around a launch. `written` has the arguments that it may write through."""
    port, objects = arguments.port, list(dict.fromkeys(arguments.copied))
    surfaces = [each for each in objects if each._writes]
    for other in (*written, *surfaces):
        for surface in surfaces:
            if other is not surface and _meet(surface._buffer, other, arguments):
                named = repr(other) if isinstance(other, BufferObject | GpuBuffer) else "an array"
                raise ValueError(
                    f"{name} could write the same memory through {surface!r} and {named}. A "
                    "surface is copied over its buffer after the launch, which would undo the "
                    "other's writes: use one of them, make the pointer const, or pass uses="
                )
    found = []
    for each in objects:
        block, made = each._current(port)
        assert made.resource
        if reaches and each._writes and has_address(port, block):
            raise second_way(name, repr(each), "the launch uses=")
        reusable = block not in arguments.writes and id(block) not in port.exposed
        found.append((made.resource, block, each._writes, reusable))
    return found


def _meet(buffer: GpuBuffer, other: Any, arguments: Arguments) -> bool:
    if isinstance(other, BufferObject):
        return other._writes and overlap(buffer, other._buffer)
    if isinstance(other, GpuBuffer):
        return overlap(buffer, other)
    low, high = (buffer._address + end for end in buffer._layout.extent())
    return any(
        array.address < high and low < array.address + array.layout.extent()[1]
        for value, array in arguments.foreign
        if value is other
    )
