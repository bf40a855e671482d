"""The pool's cache: unused blocks, in a bin for each size class."""

from __future__ import annotations

import operator
from collections import deque
from typing import Any

from ...core.memory import Block

#: A block without a buffer: its `ptr`, `uses`, `writer` and `owner`.
Spare = tuple[int, dict[Any, int], Any, Any]

#: The driver gives memory in granules of so many bytes.
GRANULE = 512
# There are eight classes to each doubling, but two where little can be wasted.
_CLASS_BITS, _SMALL_CLASS_BITS, _SMALL = 3, 1, 2 << 20
# Beyond this, or a thousandth of the device, a trip to the driver matters less than waste would.
_LARGEST_CLASS = 64 << 20
_MOST_SIZES = 4096


class Usage:
    """The bytes that buffers hold. Finalizers reach it, where they may not keep the pool alive."""

    __slots__ = ("nbytes",)

    def __init__(self) -> None:
        self.nbytes = 0


class Bin(deque[Spare]):
    """Blocks of `room` bytes, with the latest last. Any thread may add or take one, unlocked."""

    __slots__ = ("held", "room", "usage")

    def __init__(self, usage: Usage, room: int = 0) -> None:
        self.usage, self.room = usage, room
        #: How many blocks belong here, with those that are in use.
        self.held = 0

    def take(self, end: int) -> Spare | None:
        if not self:
            return None
        spare = self[end]
        del self[end]
        return spare


class PoolBlock(Block):
    """The pool sets its attributes, since calling an `__init__` would slow every allocation."""

    __slots__ = ("home",)
    __init__ = object.__init__

    home: Bin

    def __del__(self) -> None:
        try:
            home = self.home
        except AttributeError:  # The allocation failed, or was interrupted.
            return
        home.usage.nbytes -= self.nbytes
        home.append((self.ptr, self.uses, self.writer, self.owner))


class Bins(dict[int, Bin]):
    """For a size in granules, its bin or an empty one. Call its methods under the pool's lock."""

    def __init__(self, usage: Usage, device_bytes: int) -> None:
        self._usage = usage
        self._largest_class = min(_LARGEST_CLASS, device_bytes >> 10)
        self._none = Bin(usage)
        #: Those that have blocks, in the order in which they last got one from the driver.
        self._by_room: dict[int, Bin] = {}
        self.held_bytes = 0

    def __missing__(self, granules: int) -> Bin:
        if len(self) >= _MOST_SIZES:
            self.clear()
        if (room := self.room_for(granules * GRANULE)) not in self._by_room:
            return self._none
        home = self[granules] = self._by_room[room]
        return home

    def room_for(self, nbytes: int) -> int:
        nbytes += -nbytes % GRANULE
        if not 0 < nbytes <= self._largest_class:
            return nbytes
        bits = _SMALL_CLASS_BITS if nbytes <= _SMALL else _CLASS_BITS
        return nbytes + -nbytes % (1 << nbytes.bit_length() - 1 - bits)

    def gain(self, room: int) -> Bin:
        """The bin of one more block from the driver."""
        home = self._by_room.get(room)
        if home is None:
            home = Bin(self._usage, room)
            self.clear()
        else:
            del self._by_room[room]
        self._by_room[room] = home
        home.held += 1
        self.held_bytes += room
        return home

    def lose(self, home: Bin) -> None:
        """One of its blocks has gone back to the driver."""
        self.held_bytes -= home.room
        home.held -= 1
        if not home.held:
            del self._by_room[home.room]

    def oldest_first(self) -> list[Bin]:
        return list(self._by_room.values())

    def cached_blocks(self) -> int:
        return sum(map(len, self.oldest_first()))

    def cached_bytes(self) -> int:
        """This one needs no lock."""
        bins = self._by_room.copy()
        return sum(map(operator.mul, bins, map(len, bins.values())))
