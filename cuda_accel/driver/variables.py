"""What the host knows of a module's variables, so that a restart loses none of them quietly."""

from __future__ import annotations

import operator
import threading
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..compiler import Image
from ..compiler.effects import changed_by
from ..core.errors import GpuRefStale
from ..core.layout import Layout
from ..core.memory import EVERY_USE, Block
from ..core.protocols import KernelOp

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


@dataclass(slots=True, kw_only=True)
class Launch(KernelOp):
    symbol: str
    variables: Variables


@dataclass(slots=True, kw_only=True)
class Replay(KernelOp):
    """A graph's launch."""

    #: Its operations that write variables, without their other blocks.
    parts: tuple[KernelOp, ...]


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


class Variables:
    """Watches a module's block, on a device that can restart."""

    def __init__(self, image: Image, stateful: bool, forgiven: list[int]) -> None:
        self._image = image
        self._stateful = stateful
        self._forgiven = forgiven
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
                self._note(part)
        return op

    def _note(self, op: KernelOp) -> None:
        uses = sum(variables_in(block) is self for block in op.writes)
        if uses and type(op) is Assignment:
            self._assign(op)
            return
        if type(op) is Launch and op.variables is self and self._stateful:
            anything = self._known if self._image.writable is None else self._image.writable
            self._changed.update(self._effects.get(op.symbol, anything))
            uses -= 1
        # It was given a variable's buffer, which says no more than which module that is in.
        if uses:
            self._changed.update(self._known)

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
                if symbol in self._lost and not (origins == _LOST).any():
                    self._lost.remove(symbol)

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

    @cached_property
    def _effects(self) -> dict[str, frozenset[str]]:
        """A binary says nothing of its kernels."""
        return changed_by(self._image.ptx or "")

    def _stale(self) -> GpuRefStale:
        names = {symbol: name for name, symbol in self._image.symbols.items() if name != symbol}
        lost = sorted(names.get(symbol, symbol) for symbol in self._lost)
        listed = ", ".join(lost[:_MOST_NAMED] + ["..."] * (len(lost) > _MOST_NAMED))
        return GpuRefStale(
            f"the module {self._image.name} is stale: its device was restarted, and what had been "
            f"computed into {listed} is lost. Set all of each again through get_global, or compile "
            "or load the module again"
        )
