"""Collects the operations of a `with dev.capture()` block, and the memory that they use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.errors import uncapturable
from ...core.host import is_pinned
from ...core.layout import layout_of
from ...core.memory import Block
from ...core.protocols import KernelOp
from ..memory.copies import Copy
from ..memory.transfers import DownloadActor, UploadActor
from ..memory.variables import variables_in
from .builder import GraphActor, Step, clear, copy_bytes
from .script import IN_TURN, SMALL_BYTES, Call, Memory, Page, Script

TRANSFER = "a transfer to the host (numpy(), item(), float(), bool() and the like)"

_PAGE_BYTES = 4096
_ALIGNMENT = _SCALAR_BYTES = 16
# How many of the latest temporaries of a size are looked at for one that is no longer in use.
_LOOK_BACK = 64
_BYTE = np.dtype(np.uint8)


class Recorder:
    """Implements `recording.Recorder`.

    It refers to each block just once, and otherwise by `id`. So a block's reference count tells
    whether any buffer, or any call in progress, can still put it into an operation.
    """

    def __init__(self, port: Port, binds: bool = True) -> None:
        """`binds` says that the graph will go on using the very buffers that it is given."""
        self.place = ""
        self._port, self._binds = port, binds
        self._calls: list[Call] = []
        self._operations: list[str] = []
        #: What each block is at present.
        self._memory: dict[int, Memory] = {}
        #: The blocks that other graphs' steps use.
        self.included: set[int] = set()
        self._blocks: dict[int, Block] = {}
        self._reads: dict[int, None] = {}
        self._writes: dict[int, None] = {}
        self._private: set[int] = set()
        self._made: set[int] = set()
        self._temporaries: dict[int, list[int]] = {}
        self._handles: dict[Block, None] = {}
        self._pages: list[Page] = []
        self._uploads: list[KernelOp] = []
        self._reaches = False
        self._before_writes: dict[int, list[Callable[[], None]]] = {}
        self._parts: list[KernelOp] = []

    def allocate(self, nbytes: int, shared: bool) -> Block:
        same_size = self._temporaries.setdefault(nbytes, []) if shared else []
        has_enough = nbytes > SMALL_BYTES or len(same_size) >= IN_TURN
        for place in range(max(len(same_size) - _LOOK_BACK, 0), len(same_size) * has_enough):
            if self.is_dropped(key := same_size[place]):
                same_size.append(same_size.pop(place))
                self._memory[key].hidden = True
                self._memory[key] = Memory(self._blocks[key], made=True)
                return self._blocks[key]
        block = self._port.backend.allocate(nbytes)
        if nbytes:
            self._run(KernelOp("fill", GraphActor, clear, (block.ptr, nbytes), (), (block,)))
            same_size.append(self._keep(block))
            self._made.add(id(block))
            self._memory[id(block)] = Memory(block, made=True)
        return block

    def is_dropped(self, key: int) -> bool:
        """Whether no buffer has the block any more."""
        return _references(self._blocks, key) == _ONLY_OURS

    def made(self) -> list[Memory]:
        """The present state of each block that it has allocated."""
        return [self._memory[key] for key in self._made]

    def append(self, op: KernelOp) -> None:
        if not (op.reads or op.writes):
            self._run(op)
            return
        if op.actor is DownloadActor or op.waits:
            self.check_set_up(op)
        if op.peers:
            cure = "take the other library's array with dev.from_dlpack before the block"
            raise uncapturable(f"{op.name} on an array with a stream of its own", cure)
        if op.stream is not None:
            raise uncapturable(f"{op.name} on a given stream", "leave out stream=")
        if op.barrier or not getattr(op.actor, "needs_stream", True):
            raise uncapturable(op.name, "move it out of the block")
        if self._before_writes:
            self.announce(None if op.reaches else op.writes)
        for block in op.writes:
            if block.watchers and (modules := tuple(filter(variables_in, op.writes))):
                self._parts.append(replace(op, reads=(), writes=modules))
                break
        if op.actor is UploadActor:
            op = self._staged(op)
        writes = op.writes
        if op.reaches:
            # Its temporaries have no other way to tell that they are used.
            found = self._made.intersection(self._port.exposed)
            writes += tuple(self._blocks[key] for key in found)
        replaces = op.replaces and not op.reaches
        self._use(op.reads if replaces else op.reads + writes, writes)
        self._handles.update(dict.fromkeys(op.handles))
        self._reaches |= op.reaches
        step = Step(op.name, op.actor, op.run, op.args, self.place, op.reaches)
        copy = (op.target, op.source) if isinstance(op, Copy) else None
        step = step._replace(stateless=bool(copy) or op.actor is GraphActor)
        self._add(step, op.reads, writes, replaces, copy)
        self._operations.append(op.name)

    def _add(self, step: Step, reads: Iterable[Block], writes: Iterable[Block], *rest: Any) -> None:
        read, written = (tuple(map(self._memory_of, blocks)) for blocks in (reads, writes))
        self._calls.append(Call(step, read, written, *rest))

    def _memory_of(self, block: Block) -> Memory:
        if id(block) not in self._memory:
            self._memory[id(block)] = Memory(block, made=False)
        return self._memory[id(block)]

    def before_write(self, block: Block, call: Callable[[], None]) -> None:
        self._before_writes.setdefault(id(block), []).append(call)

    def announce(self, writes: Iterable[Block] | None) -> None:
        """None stands for any block."""
        for key in list(self._before_writes) if writes is None else map(id, writes):
            for call in self._before_writes.pop(key, ()):
                call()

    def check_set_up(self, op: KernelOp) -> None:
        if op.actor is DownloadActor:
            raise uncapturable(TRANSFER, "read the buffer after graph.launch()")
        if op.reads or op.writes:
            what = f"{op.name}, which waits for the device's answer,"
            raise uncapturable(what, "move it out of the block")

    def per_launch(self, nbytes: int, value: Callable[[], bytes]) -> GpuBuffer:
        room = -(-nbytes // _ALIGNMENT) * _ALIGNMENT
        if room > _PAGE_BYTES:
            raise ValueError(f"at most {_PAGE_BYTES} bytes can change at a launch, not {nbytes}")
        if not self._pages or self._pages[-1].nbytes + room > _PAGE_BYTES:
            self._pages.append(Page(self._allocate_private(_PAGE_BYTES)))
        page = self._pages[-1]
        page.slots.append((room, value))
        page.nbytes += room
        layout = layout_of((nbytes,), (1,), _BYTE, False)
        return self._port.wrap(page.block, layout, page.nbytes - room)

    def include(self, script: Script) -> None:
        """Record another graph's operations again, so that this one does not depend on it."""
        self.announce(None if script.reaches else script.writes)
        self._private.update(map(self._keep, script.private))
        for page in script.pages:
            # Each inclusion has its own values.
            values = self.per_launch(page.nbytes, page.contents)
            ends = page.block.ptr, values._address
            step = Step("copy", GraphActor, copy_bytes, (*ends, page.nbytes), self.place)
            self._add(step, (values._block(),), (page.block,), False)
        self._use(script.reads, script.writes)
        self._handles.update(dict.fromkeys(script.handles))
        blocks = script.blocks
        self.included.update(blocks)
        for step, reads, writes, *rest in script.calls:
            uses = ([blocks[memory.key] for memory in each] for each in (reads, writes))
            self._add(step, *uses, *rest)
        self._operations += script.operations
        self._uploads += script.uploads
        self._reaches |= script.reaches
        self._parts += script.parts

    def script(self, results: Iterable[Memory] = ()) -> Script:
        """`results` count as seen, though no buffer has them."""
        blocks, seen = self._blocks, set(results)
        for memory in self.made():
            memory.hidden = memory not in seen and self.is_dropped(memory.key)
        private = self._private | {key for key in self._made if self._memory[key].hidden}
        reads, writes = (
            tuple(blocks[key] for key in keys if key not in private)
            for keys in (self._reads, self._writes)
        )
        if self._binds:
            self._port.in_graphs.update(b for b in reads + writes if b.nbytes <= _SCALAR_BYTES)
        return Script(
            tuple(self._calls),
            tuple(self._operations),
            reads,
            writes,
            tuple(blocks[key] for key in private),
            tuple(self._handles),
            tuple(self._pages),
            tuple(self._uploads),
            self._reaches,
            tuple(self._parts),
        )

    def block_of(self, memory: Memory) -> Block:
        return self._blocks[memory.key]

    def _run(self, op: KernelOp) -> None:
        with self._port.uncaptured():
            self._port.run(op)

    def _keep(self, block: Block) -> int:
        self._blocks[id(block)] = block
        return id(block)

    def _allocate_private(self, nbytes: int) -> Block:
        block = self._port.backend.allocate(nbytes)
        self._private.add(self._keep(block))
        return block

    def _use(self, reads: tuple[Block, ...], writes: tuple[Block, ...]) -> None:
        for block in reads:
            if (key := id(block)) not in self._writes and key not in self._reads:
                self._reads[self._first_use(block)] = None
        for block in writes:
            if id(block) not in self._writes:
                self._writes[self._first_use(block)] = None

    def _first_use(self, block: Block) -> int:
        if self._binds and block.nbytes <= _SCALAR_BYTES and id(block) not in self._made:
            self._port.in_graphs.add(block)
        return self._keep(block)

    def _staged(self, upload: KernelOp) -> KernelOp:
        """Upload to memory of the graph's own, and give the operation that copies from there.

        A pinned array is uploaded again at each launch. A node that read it would do so after the
        launch had returned, when its user may be filling it with the next batch.
        """
        address, array, dtype = upload.args
        nbytes, again = array.size * dtype.itemsize, is_pinned(array)
        block = self._port.backend.allocate(nbytes) if again else self._allocate_private(nbytes)
        args = block.ptr, array, dtype
        staging = KernelOp(upload.name, UploadActor, upload.run, args, (), (block,), True)
        (self._uploads.append if again else self._run)(staging)
        uses = (block,), upload.writes, upload.replaces
        return KernelOp("upload", GraphActor, copy_bytes, (address, block.ptr, nbytes), *uses)


def _references(things: dict[int, Block] | dict[int, object], key: int) -> int:
    return sys.getrefcount(things[key])


_ONLY_OURS = _references({0: object()}, 0)
