"""Blocks stay in the worker. The caller's process has a stand-in for each, under a key."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

from ..core.errors import GpuRefStale
from ..core.memory import Block, Lifetime

#: The key, then `ptr`, `nbytes`, `holds_data` and `managed`.
Description = tuple[int, int, int, bool, bool]

_BATCH = 32
_LARGEST_STOCKED = 256 << 10


class RemoteBlock(Block):
    __slots__ = ("home", "key")

    home: set[int]
    key: int

    def __del__(self) -> None:
        self.home.add(self.key)

    def __reduce__(self) -> NoReturn:
        raise TypeError("a block cannot be pickled")


_KINDS: dict[tuple[bool, bool], type[RemoteBlock]] = {
    (data, managed): type(
        "RemoteBlock", (RemoteBlock,), {"__slots__": (), "holds_data": data, "managed": managed}
    )
    for data in (False, True)
    for managed in (False, True)
}


class StandIns:
    """The caller's side."""

    def __init__(self) -> None:
        self.life = Lifetime()
        #: Every request carries these keys until one that did has been answered. So neither Ctrl-C
        #: nor another thread's request can make a later allocation overtake a free.
        self.dropped: set[int] = set()

    def name(self, block: Any) -> int:
        if block.life is not self.life:
            block.life.check("an argument")
            raise ValueError("an argument belongs to another device")
        return block.key  # type: ignore[no-any-return]

    def find(self, name: Description) -> Block:
        key, ptr, nbytes, holds_data, managed = name
        block = _KINDS[holds_data, managed](self.life, ptr, nbytes, {})
        block.home, block.key = self.dropped, key
        return block

    def unname(self, names: list[int]) -> None:
        """Naming a stand-in holds nothing."""


class Stock:
    """Small blocks allocated ahead, for sizes in demand, so that most calls make one trip."""

    def __init__(self) -> None:
        self.clear()

    def take(self, nbytes: int, allocate: Callable[[int, int], list[Block]]) -> Block:
        spares, trips = self._spares, self._trips
        try:
            return spares[nbytes].pop()
        except (KeyError, IndexError):
            trips[nbytes] = count = trips.get(nbytes, 0) + 1
        in_demand = count > _BATCH and nbytes <= _LARGEST_STOCKED
        block, *spares[nbytes] = allocate(nbytes, _BATCH if in_demand else 1)
        return block

    def clear(self) -> None:
        self._spares: dict[int, list[Block]] = {}
        self._trips: dict[int, int] = {}


class Originals:
    """The worker's side."""

    def __init__(self) -> None:
        self._keys = itertools.count()
        self._held: dict[int, Any] = {}

    def name(self, block: Block) -> Description:
        key = next(self._keys)
        self._held[key] = block
        return key, block.ptr, block.nbytes, block.holds_data, block.managed

    def find(self, name: int) -> Block:
        try:
            return self._held[name]  # type: ignore[no-any-return]
        except KeyError:
            raise GpuRefStale("an argument was freed after Ctrl-C ended its call") from None

    def unname(self, names: list[Description]) -> None:
        self.release(name[0] for name in names)

    def release(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._held.pop(key, None)
