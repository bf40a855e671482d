"""Device memory: a cache of freed blocks in front of the driver's stream-ordered pool."""

from __future__ import annotations

import copy
import gc
import threading
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any, cast

from ...actors.threads import log
from ...actors.waiting import WouldWait, may_wait
from ...core.errors import OutOfMemory
from ...core.info import DeviceProperties
from ...core.memory import Block, Lifetime
from ...raw.library import Library
from ...raw.platform import PoolObserver
from .lanes import Lane, Lanes
from .ordering import take_over
from .properties import attribute

#: A block without a buffer: the arguments of `Block` after the first, and its size class.
_Spare = tuple[int, int, dict[Any, int], Any, Any, int]

_MOST_BLOCKS = 4096
# So many dropped blocks may stay outside the cache, for as long as allocations find theirs there.
_AT_HAND = 32
# The driver gives no less. Above it there are eight classes to each doubling.
_LEAST_ROOM, _CLASS_BITS = 512, 3
# Beyond this, or a thousandth of the device, a trip to the driver matters less than waste would.
_LARGEST_CLASS = 64 << 20
_LEAST_CACHE = 64 << 20
# Once sizes vary so much that the cache is filling up, a small buffer takes up to twice its room.
_MOST_BORROWED, _WELL_STOCKED = 4 << 20, _LEAST_CACHE // 2
# At each synchronisation the driver's pool gives back whatever it holds unused beyond this.
_DRIVER_RESERVE = 256 << 20
_WORTH_CHECKING = 1 << 30
# Blocks that other libraries are done with wait for the whole GPU, so they do it in batches.
_MOST_LENT_BACK, _MOST_LENT_BACK_BYTES = 64, 1 << 30

#: For each driver, the GPU, the addresses and the returns of what closed pools still had on loan.
_orphans = weakref.WeakKeyDictionary[Library, list[tuple[int, set[int], deque[_Spare]]]]()
_orphans_lock = threading.Lock()


class _PoolBlock(Block):
    __slots__ = ("home", "room")

    def __init__(self, life: Lifetime, spare: _Spare, home: deque[_Spare]) -> None:
        # Calling Block's would add a tenth to the cost of an allocation.
        self.ptr, self.nbytes, self.uses, self.writer, self.owner, self.room = spare
        self.home, self.life, self.shared, self.error = home, life, False, None
        self.watchers = None

    def __del__(self) -> None:
        try:  # noqa: SIM105 (`suppress` would slow every free)
            self.home.append((self.ptr, self.nbytes, self.uses, self.writer, self.owner, self.room))
        except AttributeError:  # Ctrl-C came before `__init__`. The pool's `close` frees it.
            pass


def _step(nbytes: int) -> int:
    """How far apart the size classes are, from this size on."""
    return 1 << nbytes.bit_length() - 1 - _CLASS_BITS


class Pool:
    """A cached block keeps its record of uses, so its next buffer is ordered behind them all.

    Blocks are cached by size class, and counted by the size that they last had. The cache holds no
    more than buffers once held at one time, and at most an eighth of the device.
    """

    def __init__(
        self,
        lanes: Lanes,
        properties: DeviceProperties,
        observer: PoolObserver | None,
        streams: Callable[[str], Lane],
        relieve: Callable[[bool], None],
    ) -> None:
        #: Where finalizers put blocks.
        self.returned: deque[_Spare] = deque()
        #: How many may wait there during an operation. A memory checker must hear of each first.
        self.patience = 0 if observer else _AT_HAND
        self.cached_bytes = 0
        self.held_bytes = 0
        self._lanes = lanes
        self._context = lanes.context
        self._life: Lifetime = lanes.context.life
        self._total = properties.total_memory
        self._largest_class = min(_LARGEST_CLASS, self._total >> 10)
        self._device_id = properties.device_id
        self._observer = observer
        self._streams = streams
        self._relieve = relieve
        self._lock = threading.RLock()
        #: True on top of a call that has the cache half changed, as for a signal handler.
        self._holds_lock = self._lock._is_owned  # type: ignore[attr-defined]
        self._cache: dict[int, list[_Spare]] = {}
        self._cached_blocks = 0
        self._limit = min(_LEAST_CACHE, self._total // 8)
        #: What `close` frees. An address leaves before it is freed, or Ctrl-C could free it twice.
        self._held: set[int] = set()
        self._lent: set[int] = set()
        self._lent_back: deque[_Spare] = deque()
        self._context.call(self._free_orphans)
        self.handle = self._context.call(self._create)

    def _create(self) -> int | None:
        cu = self._context.cu
        if not attribute(cu, self._device_id, "MEMORY_POOLS_SUPPORTED"):
            return None
        properties = cu.ffi.new("CUmemPoolProps*")
        properties.allocType = cu.CU_MEM_ALLOCATION_TYPE_PINNED
        properties.location.type = cu.CU_MEM_LOCATION_TYPE_DEVICE
        properties.location.id = self._device_id
        handle = self._context.create("cuMemPoolCreate", properties)
        reserve = cu.ffi.new("uint64_t*", _DRIVER_RESERVE)
        cu.cuMemPoolSetAttribute(handle, cu.CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, reserve)
        return handle

    def allocate(self, nbytes: int, in_turn: bool = False) -> Block:
        """`in_turn` says that the caller is an actor, which cannot wait for the mailboxes."""
        if self._context.error:
            raise copy.copy(self._context.error)
        returned = self.returned
        # In a loop, the block that is wanted has just been dropped. There is no call between the
        # test and the taking, so nothing can come between.
        if len(returned) <= _AT_HAND and returned and returned[-1][1] == nbytes:
            spare = returned.pop()
        elif not nbytes:
            return Block(self._life, 0, 0, {})
        else:
            for spare in [*returned] if len(returned) <= _AT_HAND else ():
                if spare[1] == nbytes:
                    try:
                        returned.remove(spare)
                        break
                    except ValueError:  # Another thread has taken it.
                        pass
            else:
                return _PoolBlock(self._life, self._find(nbytes, in_turn), returned)
        if self._observer:
            self._observer.block_returned(spare[0])
            self._observer.block_taken(spare[0])
        return _PoolBlock(self._life, spare, returned)

    def _find(self, nbytes: int, in_turn: bool) -> _Spare:
        room, spare = nbytes, None
        if nbytes <= self._largest_class:
            room = nbytes + -nbytes % _step(nbytes) if nbytes > _LEAST_ROOM else _LEAST_ROOM
        returned = self.returned
        if room not in self._cache and len(returned) <= self.patience:
            for candidate in [*returned]:
                if candidate[5] == room:
                    try:
                        returned.remove(candidate)
                    except ValueError:  # Another thread has taken it.
                        continue
                    spare = candidate
                    break
        if spare is None and not self._holds_lock():
            with self._lock:
                if returned and (room not in self._cache or len(returned) > self.patience):
                    spare = self._collect(room)
                if spare is None and room in self._cache:
                    spare = self._take(room)
                elif spare is None and room <= _MOST_BORROWED and self.cached_bytes > _WELL_STOCKED:
                    for larger in range(room, 2 * room + 1, _step(room)):
                        if larger in self._cache:
                            spare = self._take(larger)
                            break
        if spare is None:
            spare = self._fresh(room, nbytes, in_turn)
        elif self._observer:
            self._observer.block_taken(spare[0])
        if spare[1] == nbytes:
            return spare
        ptr = spare[0]
        with self._lock:
            if self._observer:
                self._held.remove(ptr)
                self._held.add(ptr := self._observer.block_resized(ptr, nbytes))
            self.held_bytes += nbytes - spare[1]
        return ptr, nbytes, *spare[2:]

    def collect(self) -> None:
        """Move the blocks that finalizers gave back into the cache."""
        if not self._holds_lock():
            with self._lock:
                self._collect(0)

    def lend(self, block: Block) -> None:
        """Another library has its address, and may have work on streams that we cannot see."""
        cast(_PoolBlock, block).home = self._lent_back
        self._lent.add(block.ptr)
        sizes = [spare[1] for spare in list(self._lent_back)]
        if len(sizes) >= _MOST_LENT_BACK or sum(sizes) >= _MOST_LENT_BACK_BYTES:
            self.take_back_lent()

    def take_back_lent(self) -> None:
        """Wait for the whole GPU, if any block that was lent is no longer in use."""
        with self._lock:
            if (count := len(self._lent_back)) and self._context.synchronize():
                for _ in range(count):
                    self._lent.discard(self._lent_back[0][0])
                    self.returned.append(self._lent_back.popleft())

    def _free_orphans(self) -> None:
        cu = self._context.cu
        with _orphans_lock:
            loans = _orphans.get(cu, [])
            for device_id, lent, returns in loans:
                count = len(returns) if device_id == self._device_id else 0
                if count and self._context.synchronize():
                    for ptr in [returns.popleft()[0] for _ in range(count)]:
                        lent.remove(ptr)
                        cu.cuMemFree_v2(ptr)
            loans[:] = [loan for loan in loans if loan[1]]

    def _collect(self, wanted: int) -> _Spare | None:
        found = None
        while self.returned:
            spare = self.returned.pop()
            if self._observer:
                self._observer.block_returned(spare[0])
            if spare[5] == wanted and found is None:
                found = spare
            else:
                # Not `setdefault`, after which Ctrl-C could leave an empty list.
                if (room := spare[5]) in self._cache:
                    self._cache[room].append(spare)
                else:
                    self._cache[room] = [spare]
                self.cached_bytes += spare[1]
                self._cached_blocks += 1
        while self.cached_bytes > self._limit or self._cached_blocks > _MOST_BLOCKS:
            try:
                self._context.call(self._evict_oldest)
            except BaseException:
                self.returned.extend([found] if found else [])
                raise
        return found

    def _take(self, room: int) -> _Spare:
        spares = self._cache[room]
        if len(spares) == 1:
            del self._cache[room]
        self.cached_bytes -= spares[-1][1]
        self._cached_blocks -= 1
        return spares.pop()

    def _evict_oldest(self) -> None:
        block = Block(self._life, *self._take(room := next(iter(self._cache)))[:5])
        # A lane of its own waits for the block's last uses, so that no other work has to.
        try:
            lane = self._streams("free")
            take_over(self._lanes, lane, block)
            self._held.remove(block.ptr)
            self._free(block.ptr, lane)
        except Exception:
            self._held.add(block.ptr)
            self.returned.append(
                (block.ptr, block.nbytes, block.uses, block.writer, block.owner, room)
            )
            raise
        self.held_bytes -= block.nbytes

    def _free(self, ptr: int, lane: Lane) -> None:
        if self.handle is None:
            self._context.cu.cuMemFree_v2(ptr)
        else:
            self._context.cu.cuMemFreeAsync(ptr, lane.handle)
            lane.recent["free"] = self._lanes.now

    def _fresh(self, room: int, nbytes: int, in_turn: bool) -> _Spare:
        # Reference cycles may hold dead buffers, but looking for them is slow, so that comes last.
        remedies = (self._relieve, lambda in_turn: (gc.collect(), self._relieve(in_turn)))
        for remedy in (*remedies, None) if nbytes <= self._total else ():
            try:
                return self._context.call(self._from_driver, room)
            except OutOfMemory:
                if not (in_turn or may_wait()):
                    raise WouldWait from None
                if remedy:
                    log.info("out of memory for %d bytes: reclaiming, to try again", nbytes)
                    remedy(in_turn)
        raise OutOfMemory(
            f"cannot allocate {nbytes:,} bytes on device {self._device_id}: "
            f"{self._context.call(self.free_bytes):,} of its {self._total:,} are free, "
            f"and this device's buffers hold {self.held_bytes - self.cached_bytes:,}"
        )

    def _from_driver(self, nbytes: int) -> _Spare:
        # Before it fails, the driver's pool takes all that is free, starving other processes.
        if nbytes >= _WORTH_CHECKING and nbytes > self.free_bytes() - self.cached_bytes:
            raise OutOfMemory
        lane = self._streams("idle")
        if self.handle is None:
            ptr = self._context.create("cuMemAlloc_v2", nbytes)
        else:
            ptr = self._context.create("cuMemAllocFromPoolAsync", nbytes, self.handle, lane.handle)
        with self._lock:
            self._held.add(ptr)
            self.held_bytes += nbytes
            live = self.held_bytes - self.cached_bytes
            self._limit = min(max(self._limit, live), self._total // 8)
        return ptr, nbytes, {lane: self._lanes.now}, lane, lane, nbytes

    def empty_cache(self) -> None:
        """Hand every cached block to the driver's pool. Call `trim` once the device is idle."""
        if self._holds_lock():
            return
        with self._lock:
            self.take_back_lent()
            self._collect(0)
            while self._cache:
                self._context.call(self._evict_oldest)
            self._limit = min(_LEAST_CACHE, self._total // 8)

    def trim(self) -> None:
        if self.handle is not None:
            # The driver counts a free as finished only once the host has synchronised with it.
            self._context.cu.cuStreamSynchronize(self._streams("free").handle)
            self._context.cu.cuMemPoolTrimTo(self.handle, 0)

    def free_bytes(self) -> int:
        cu = self._context.cu
        sizes = cu.ffi.new("size_t[4]")
        cu.cuMemGetInfo_v2(sizes, sizes + 1)
        if self.handle is not None:
            cu.cuMemPoolGetAttribute(
                self.handle, cu.CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, sizes + 2
            )
            cu.cuMemPoolGetAttribute(self.handle, cu.CU_MEMPOOL_ATTR_USED_MEM_CURRENT, sizes + 3)
        return int(sizes[0] + sizes[2] - sizes[3]) + self.cached_bytes

    def close(self) -> None:
        """Free everything but what is on loan, which a later pool frees. The device is idle."""
        self.take_back_lent()
        if self._lent:
            with _orphans_lock:
                loan = self._device_id, self._lent, self._lent_back
                _orphans.setdefault(self._context.cu, []).append(loan)
        lane = self._streams("idle")
        for ptr in self._held - self._lent:
            self._free(ptr, lane)
        self._context.cu.cuStreamSynchronize(lane.handle)
        if self.handle is not None:
            self._context.cu.cuMemPoolDestroy(self.handle)
