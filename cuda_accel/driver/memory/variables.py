"""What the host knows of a module's variables, so that a restart loses none of them quietly."""

from __future__ import annotations

import operator
import threading
import weakref
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ...compiler import Image, ptx
from ...compiler.effects import changed_by
from ...core.errors import GpuRefStale
from ...core.layout import Layout
from ...core.memory import EVERY_USE, Allocation, Block
from ...core.protocols import KernelOp

# Where a byte's value came from.
_IMAGE, _HOST, _DEVICE, _LOST = range(4)
_MOST_NAMED = 8
_fields_of = operator.attrgetter(*(field.name for field in fields(KernelOp)))


@dataclass(slots=True, kw_only=True)
class Assignment(KernelOp):
    """It sets every element of one view."""

    address: int
    layout: Layout
    #: None if they come from the device.
    values: NDArray[Any] | None

    def _not_run(self) -> None:
        if variables := variables_in(self.writes[0]):
            variables.before(replace(self, values=None), True)


@dataclass(slots=True, kw_only=True)
class Launch(KernelOp):
    symbol: str
    variables: Variables


@dataclass(slots=True, kw_only=True)
class Replay(KernelOp):
    """A graph's launch."""

    #: Its operations that write variables, without their other blocks.
    parts: tuple[KernelOp, ...]

    def _not_run(self) -> None:
        for part in self.parts:
            part._not_run()


def described(op: KernelOp, kind: Callable[..., KernelOp], **details: Any) -> KernelOp:
    """`op` as one of the above, which only the caller's process tells apart."""
    return kind(*_fields_of(op), **details)


def variables_in(block: Block) -> Variables | None:
    watcher = block.watchers.get(EVERY_USE) if block.watchers else None
    return watcher if isinstance(watcher, Variables) else None


@dataclass
class Variable:
    """One that the user has asked for."""

    address: int
    origins: NDArray[np.uint8]
    #: Right where the origin is the host.
    values: NDArray[np.uint8]

    @property
    def from_host(self) -> NDArray[np.bool_]:
        return self.origins == _HOST  # type: ignore[no-any-return]


class VariableMemory(Allocation):
    """Behind a variable's buffers. An operation names only the module, so this tells which."""

    __slots__ = ("_block", "_in_use", "_symbol")

    def __init__(self, module: Block, variables: Variables, symbol: str) -> None:
        self._block, self._in_use, self._symbol = module, variables.in_use, symbol

    @property
    def block(self) -> Block:
        self._in_use.add(self._symbol)
        return self._block

    @block.setter
    def block(self, block: Block) -> None:
        self._block = block

    def peek(self) -> Block:
        return self._block


class Variables:
    """Watches a module's block, on a device that can restart."""

    def __init__(
        self,
        image: Image,
        stateful: bool,
        forgiven: list[int],
        exposed: dict[int, weakref.ref[Block]],
    ) -> None:
        self._image = image
        self._stateful = stateful
        self._forgiven = forgiven
        self._exposed = exposed
        #: Those whose buffers calls have been given, since the host last set all of each.
        self.in_use: set[str] = set()
        #: The last generation that took values with it.
        self._lost_in = 0
        self._lock = threading.RLock()
        self._known: dict[str, Variable] = {}
        #: Those that the device may have changed anywhere, since their origins were last updated.
        self._changed: set[str] = set()
        self._lost: set[str] = set()

    def found(self, symbol: str, address: int, nbytes: int) -> None:
        with self._lock:
            if symbol not in self._known:
                origins = np.zeros(nbytes, np.uint8)
                origins[: nbytes * (symbol in self._lost)] = _LOST
                self._known[symbol] = Variable(address, origins, np.zeros(nbytes, np.uint8))
            self._known[symbol].address = address

    def restarted(self, ended: int) -> list[tuple[str, Variable]]:
        """The module of generation `ended` is gone. Gives the variables to restore."""
        with self._lock:
            self._forgive()
            for symbol in self._known:
                origins = self._updated(symbol).origins
                if (computed := origins == _DEVICE).any():
                    origins[computed] = _LOST
                    self._changed.add(symbol)
            if self._changed:
                self._lost, self._changed, self._lost_in = self._lost | self._changed, set(), ended
            return list(self._known.items())

    def before(self, op: KernelOp, writes: bool) -> KernelOp:
        with self._lock:
            self._forgive()
            parts = op.parts if type(op) is Replay else (op,)
            if self._lost and not (writes and parts and all(type(p) is Assignment for p in parts)):
                raise self._stale()
            for part in parts if writes else ():
                self._note(part, self.in_use if part is op else self._known)
        return op

    def _note(self, op: KernelOp, suspects: Iterable[str]) -> None:
        known = len(op.writes) - op.reached
        uses = sum(variables_in(block) is self for block in op.writes[:known])
        if any(variables_in(block) is self for block in op.writes[known:]):
            self._changed.update(self._writable.intersection(self._known))
        if uses and type(op) is Assignment:
            self._assign(op)
            return
        if type(op) is Launch and op.variables is self and self._stateful:
            self._changed.update(self._effects.get(op.symbol, self._writable))
            uses -= 1
        # It was given a variable's buffer, which says no more than which module that is in.
        if uses:
            self._changed.update(suspects)

    def _assign(self, op: Assignment) -> None:
        shape, strides, dtype = op.layout.shape, op.layout.strides, op.layout.dtype
        for symbol, variable in self._known.items():
            if 0 <= (offset := op.address - variable.address) < variable.origins.size:
                origins = self._updated(symbol).origins
                place = origins, offset, (*strides, 1)
                origin = _DEVICE if op.values is None else _HOST
                np.ndarray((*shape, dtype.itemsize), np.uint8, *place).fill(origin)
                if op.values is not None:
                    np.ndarray(shape, dtype, variable.values, offset, strides)[...] = op.values
                    self._note_addresses(variable)
                if symbol in self._lost and not (origins == _LOST).any():
                    self._lost.remove(symbol)
                if op.layout.nbytes == origins.size and op.values is not None:
                    self.in_use.discard(symbol)

    def _note_addresses(self, variable: Variable) -> None:
        """An address means nothing after a restart, even though the host wrote it."""
        if not self._exposed or variable.values.size < 8:
            return
        blocks = filter(None, (ref() for ref in list(self._exposed.values())))
        spans = [(block.ptr, block.ptr + block.nbytes) for block in blocks if block.nbytes]
        spans += [(each.address, each.address + each.values.size) for each in self._known.values()]
        starts, ends = np.array(sorted(spans), np.uint64).T
        whole = variable.values.size // 8 * 8
        words = variable.values[:whole].view(np.uint64)
        before = np.searchsorted(starts, words, "right") - 1
        variable.origins[:whole].reshape(-1, 8)[(before >= 0) & (words <= ends[before])] = _DEVICE

    def _forgive(self) -> None:
        if self._lost and self._lost_in < self._forgiven[0]:
            self._lost.clear()
            for variable in self._known.values():
                variable.origins[variable.origins == _LOST] = _IMAGE

    def _updated(self, symbol: str) -> Variable:
        if symbol in self._changed:
            self._changed.remove(symbol)
            self._known[symbol].origins.fill(_DEVICE)
        return self._known[symbol]

    @property
    def _writable(self) -> set[str]:
        """What a kernel could write at all. A fatbin does not even say that."""
        if self._image.ptx is not None:
            return self._globals
        return set(self._known if self._image.writable is None else self._image.writable)

    @cached_property
    def _globals(self) -> set[str]:
        spaces = ptx.variables_of(ptx.without_comments(self._image.ptx or ""))
        return {symbol for symbol in spaces if spaces[symbol] == "global"}

    @cached_property
    def _effects(self) -> dict[str, frozenset[str]]:
        """A binary says nothing of its kernels."""
        return changed_by(self._image.ptx or "")

    def _stale(self) -> GpuRefStale:
        names = {symbol: name for name, symbol in self._image.symbols.items() if name != symbol}
        lost = sorted(names.get(symbol, symbol) for symbol in self._lost)
        listed = ", ".join(lost[:_MOST_NAMED] + ["..."] * (len(lost) > _MOST_NAMED))
        return GpuRefStale(
            f"the module from {self._image.name} is stale: its device was restarted, and what had "
            f"been computed into {listed} is lost, as is any address there. Set all of each again "
            "through get_global, or compile or load the module again"
        )
