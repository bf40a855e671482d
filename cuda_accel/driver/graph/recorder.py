"""Collects the operations of a `with dev.capture()` block, and the memory that they use."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.errors import uncapturable
from ...core.host import is_pinned
from ...core.layout import layout_of
from ...core.memory import Block
from ...core.protocols import KernelOp
from ..memory.transfers import DownloadActor, UploadActor
from ..memory.variables import variables_in
from .builder import GraphActor, Step, clear, copy_bytes

_PAGE_BYTES = 4096
_ALIGNMENT = _SCALAR_BYTES = 16
# How many of the latest temporaries of a size are looked at for one that is no longer in use.
_LOOK_BACK = 64
_BYTE = np.dtype(np.uint8)


@dataclass
class Page:
    """Device memory that is rewritten before each launch."""

    block: Block
    nbytes: int = 0
    #: The room for each value, and what gives the value.
    slots: list[tuple[int, Callable[[], bytes]]] = field(default_factory=list)

    def contents(self) -> bytes:
        return b"".join([value().ljust(room, b"\0") for room, value in self.slots])


class Script(NamedTuple):
    """All that a block recorded."""

    steps: tuple[Step, ...]
    #: What it needs the earlier contents of, and what it changes, of all that others can reach.
    reads: tuple[Block, ...]
    writes: tuple[Block, ...]
    #: Temporaries and constants, which only graphs can reach.
    private: tuple[Block, ...]
    handles: tuple[Block, ...]
    pages: tuple[Page, ...]
    #: Of pinned arrays, to be run ahead of each launch.
    uploads: tuple[KernelOp, ...]
    #: As `KernelOp.reaches`.
    reaches: bool
    #: As `Replay.parts`.
    parts: tuple[KernelOp, ...]


class Recorder:
    """Implements `recording.Recorder`.

    It refers to each block just once, and otherwise by `id`. So a block's reference count tells
    whether any buffer, or any call in progress, can still put it into an operation.
    """

    def __init__(self, port: Port) -> None:
        self.place = ""
        self._port = port
        self._steps: list[Step] = []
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
        for key in reversed(same_size[-_LOOK_BACK:]):
            if _references(self._blocks, key) == _ONLY_OURS:
                same_size.remove(key)
                same_size.append(key)
                return self._blocks[key]
        block = self._port.backend.allocate(nbytes)
        if nbytes:
            self._run(KernelOp("fill", GraphActor, clear, (block.ptr, nbytes), (), (block,)))
            same_size.append(self._keep(block))
            self._made.add(id(block))
        return block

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
        self._use(op.reads if op.replaces else op.reads + op.writes, op.writes)
        self._handles.update(dict.fromkeys(op.handles))
        self._reaches |= op.reaches
        self._steps.append(Step(op.name, op.actor, op.run, op.args, self.place, op.reaches))

    def before_write(self, block: Block, call: Callable[[], None]) -> None:
        self._before_writes.setdefault(id(block), []).append(call)

    def announce(self, writes: Iterable[Block] | None) -> None:
        """None stands for any block."""
        for key in list(self._before_writes) if writes is None else map(id, writes):
            for call in self._before_writes.pop(key, ()):
                call()

    def check_set_up(self, op: KernelOp) -> None:
        if op.actor is DownloadActor:
            what = "a transfer to the host (numpy(), item(), float(), bool() and the like)"
            raise uncapturable(what, "read the buffer after graph.launch()")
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
            ends = page.block.ptr, self.per_launch(page.nbytes, page.contents)._address
            self._steps.append(
                Step("copy", GraphActor, copy_bytes, (*ends, page.nbytes), self.place)
            )
        self._use(script.reads, script.writes)
        self._handles.update(dict.fromkeys(script.handles))
        self._steps += script.steps
        self._uploads += script.uploads
        self._reaches |= script.reaches
        self._parts += script.parts

    def script(self) -> Script:
        blocks = self._blocks
        made = (key for keys in self._temporaries.values() for key in keys)
        private = self._private | {key for key in made if _references(blocks, key) == _ONLY_OURS}
        reads, writes = (
            tuple(blocks[key] for key in keys if key not in private)
            for keys in (self._reads, self._writes)
        )
        self._port.in_graphs.update(b for b in reads + writes if b.nbytes <= _SCALAR_BYTES)
        owned = tuple(blocks[key] for key in private)
        steps, handles, pages = tuple(self._steps), tuple(self._handles), tuple(self._pages)
        return Script(
            steps,
            reads,
            writes,
            owned,
            handles,
            pages,
            tuple(self._uploads),
            self._reaches,
            tuple(self._parts),
        )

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
        if block.nbytes <= _SCALAR_BYTES and id(block) not in self._made:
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
        uses = (block,) if again else (), upload.writes, upload.replaces
        return KernelOp("upload", GraphActor, copy_bytes, (address, block.ptr, nbytes), *uses)


def _references(things: dict[int, Block] | dict[int, object], key: int) -> int:
    return sys.getrefcount(things[key])


_ONLY_OURS = _references({0: object()}, 0)
