"""The mock's address space: which bytes exist at which address."""

from __future__ import annotations

import bisect
import ctypes
import itertools
import mmap
import threading
from collections import deque
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..core.mangling import variable_name

#: Device addresses lie above every host address and are never handed out twice, so a stale
#: pointer stays stale. Addresses from DEVICE_END up are free for the interpreter's own windows.
DEVICE_START = 1 << 48
DEVICE_END = 1 << 60

#: Fills fresh memory: NaN in every float type, and -1 in every signed integer.
POISON = 0xFF

_GUARD = 1 << 24
_REMEMBERED_FREES = 4096

Kind = Literal["device", "pinned", "managed", "global", "const", "array"]

_numbers = itertools.count(1)


class Origin(NamedTuple):
    """How host memory came to be page-locked."""

    context: Any
    flags: int
    registered: bool


@dataclass(eq=False, slots=True)
class Region:
    """One allocation, exactly as large as was asked for. `base` is 256-byte aligned."""

    base: int
    size: int
    kind: Kind
    #: `size` bytes, aligned for any dtype. Empty once the region is released.
    data: NDArray[np.uint8]
    #: Whether the mock sees every write to it, and so knows which bytes are uninitialised.
    tracked: bool = False
    #: Which bytes have been written, or None if all count as written.
    written: NDArray[np.bool_] | None = None
    #: Any access is a use after free.
    freed: bool = False
    #: False for a read-only mapping.
    writable: bool = True
    #: The variable's name, for a module's globals.
    name: str = ""
    #: The regions of the stream-ordered pool that it is from.
    pool: set[Region] | None = field(default=None, repr=False)
    origin: Origin | None = field(default=None, repr=False)
    #: No other region has it.
    number: int = field(default_factory=_numbers.__next__, repr=False)

    def describe(self) -> str:
        if self.kind == "array":
            return f"a {self.size}-byte CUDA array"
        what = f"variable '{variable_name(self.name)}'" if self.name else f"{self.kind} buffer"
        return f"the {self.size}-byte {what} at {self.base:#x}"

    def poison(self) -> None:
        """Make the contents those of fresh memory."""
        self.data.fill(POISON)
        if self.tracked:
            self.written = np.zeros(self.size, np.bool_)

    def track(self) -> NDArray[np.bool_]:
        """`written`, even if all bytes are."""
        if self.written is None:
            self.written = np.ones(self.size, np.bool_)
        return self.written


@dataclass(slots=True)
class Span:
    """The bytes [low, high) of a region."""

    region: Region
    low: int
    high: int

    @property
    def data(self) -> NDArray[np.uint8]:
        return self.region.data[self.low : self.high]

    def mark_written(self, source: Span | None = None) -> None:
        """Note a write. Bytes copied from `source` are as initialised as they were there."""
        region, known = self.region, None if source is None else source.region.written
        if source is not None and known is not None and region.tracked:
            region.track()[self.low : self.high] = known[source.low : source.high]
        elif self.high - self.low == region.size:
            region.written = None
        elif region.written is not None:
            region.written[self.low : self.high] = True


def host_bytes(address: int, size: int) -> NDArray[np.uint8]:
    """A view of this process's own memory."""
    return np.frombuffer(memoryview((ctypes.c_char * size).from_address(address)), np.uint8)


class AddressSpace:
    """Every region of one mock process. A kernel may look up regions while others change."""

    def __init__(self, track_writes: bool = False) -> None:
        self.track_writes = track_writes
        self._lock = threading.RLock()
        self._next = DEVICE_START + _GUARD
        self._bases: list[int] = []
        self._regions: dict[int, Region] = {}
        self._tombstones: deque[Region] = deque()

    def allocate(self, size: int, kind: Kind = "device", name: str = "") -> Region:
        """A poisoned region. Pinned and managed regions have real host addresses."""
        if kind in ("pinned", "managed"):
            # From the heap, since fresh pages cost a fault each.
            pages = np.empty(size + 2 * mmap.PAGESIZE, np.uint8)
            data = pages[-pages.ctypes.data % mmap.PAGESIZE :][:size]
            region = Region(data.ctypes.data, size, kind, data)
        else:
            data = np.empty(-(-size // 16), np.complex128).view(np.uint8)[:size]
            region = Region(self.reserve(size), size, kind, data, self.track_writes, name=name)
        region.poison()
        self.add(region)
        return region

    def reserve(self, size: int) -> int:
        """The start of `size` device addresses that nothing else will ever have."""
        with self._lock:
            base = self._next
            self._next += (size // _GUARD + 2) * _GUARD
        return base

    def add(self, region: Region) -> None:
        with self._lock:
            # In this order, so that Ctrl-C leaves no base without its region.
            self._regions[region.base] = region
            bisect.insort(self._bases, region.base)

    def release(self, region: Region) -> None:
        """Drop the bytes. Recent device regions stay findable, so that errors can name them."""
        region.freed = True
        region.data, region.written = np.empty(0, np.uint8), None
        if region.base < DEVICE_START:
            self._forget(region)
            return
        self._tombstones.append(region)
        if len(self._tombstones) > _REMEMBERED_FREES:
            self._forget(self._tombstones.popleft())

    def find(self, address: int) -> Region | None:
        """The region, live or freed, that holds `address`."""
        with self._lock:
            index = bisect.bisect_right(self._bases, address) - 1
            if index < 0:
                return None
            region = self._regions[self._bases[index]]
        return region if address < region.base + region.size else None

    def nearest(self, address: int) -> Region | None:
        """The region that an access at `address` most likely meant, if one is close."""

        def distance(region: Region) -> int:
            return max(region.base - address, address - region.base - region.size, 0)

        with self._lock:
            index = bisect.bisect_right(self._bases, address)
            around = [self._regions[base] for base in self._bases[max(index - 1, 0) : index + 1]]
        return min((r for r in around if distance(r) < _GUARD // 2), key=distance, default=None)

    def _forget(self, region: Region) -> None:
        with self._lock:
            # Ctrl-C may have kept it from being added.
            index = bisect.bisect_left(self._bases, region.base)
            if self._bases[index : index + 1] == [region.base]:
                del self._bases[index]
            self._regions.pop(region.base, None)
