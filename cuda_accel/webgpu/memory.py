"""Gives WebGPU's buffers addresses, and keeps freed ones for reuse.

Front ends describe memory by address, but WebGPU has only handles. So a block's `ptr` is its
buffer's number in the high bits and a byte offset in the low ones.
"""

from __future__ import annotations

import weakref
from collections import deque
from typing import Any

from ..core.errors import OutOfMemory
from ..core.memory import Block, Lifetime
from .queue import Queue

_OFFSET_BITS = 40
_SMALLEST = 256
_ALWAYS_CACHED = 64 << 20


class _PooledBlock(Block):
    __slots__ = ()


class Pool:
    """There is one queue, so a buffer can be lent again as soon as its block is dropped."""

    def __init__(self, queue: Queue, life: Lifetime, largest: int) -> None:
        self._queue = queue
        self._life = life
        self._largest = min(largest, 1 << _OFFSET_BITS - 1) // _SMALLEST * _SMALLEST
        #: By number: the handle and its size.
        self._buffers: dict[int, tuple[Any, int]] = {}
        self._spare_numbers: list[int] = []
        self._last_number = 0
        #: Each live block's number. A `__del__` would run Python, which could swallow Ctrl-C.
        self._lent: dict[weakref.ref[_PooledBlock], int] = {}
        self._returned: deque[weakref.ref[_PooledBlock]] = deque()
        #: By size, with the least recently freed size first.
        self._cache: dict[int, list[int]] = {}
        self._peak = 0
        self.held_bytes = self.cached_bytes = 0

    def allocate(self, nbytes: int) -> Block:
        if nbytes > self._largest:
            raise OutOfMemory(
                f"cannot allocate {nbytes:,} bytes: this adapter's largest buffer has "
                f"{self._largest:,}"
            )
        # Sizes rise in steps of an eighth, so that near ones share buffers.
        step = max(_SMALLEST, 1 << max(nbytes.bit_length() - 4, 0))
        size = min(-(-max(nbytes, 1) // step) * step, self._largest)
        try:
            number = self._take(size)
        except OutOfMemory:
            self.trim()
            try:
                number = self._take(size)
            except OutOfMemory as error:
                held = f"buffers hold {self.held_bytes:,}"
                error.args = (f"out of memory for {nbytes:,} bytes, while {held}: {error}",)
                raise
        block = _PooledBlock(self._life, number << _OFFSET_BITS, nbytes, {})
        self._lent[weakref.ref(block, self._returned.append)] = number
        return block

    def locate(self, ptr: int) -> tuple[Any, int]:
        """The buffer that holds an address, and the offset in it."""
        number, offset = divmod(ptr, 1 << _OFFSET_BITS)
        return self._buffers[number][0], offset

    def collect(self) -> None:
        with self._queue.lock:
            while self._returned:
                number = self._lent.pop(self._returned.popleft())
                size = self._buffers[number][1]
                self._cache[size] = self._cache.pop(size, [])
                self._cache[size].append(number)
                self.cached_bytes += size

    def trim(self) -> None:
        with self._queue.lock:
            self.collect()
            self._shrink(0)
        self._queue.wait()

    def close(self) -> list[Any]:
        """Every buffer, for the caller to release."""
        return [handle for handle, _ in self._buffers.values()]

    def _take(self, size: int) -> int:
        with self._queue.lock:
            self.collect()
            if self._cache.get(size):
                self.cached_bytes -= size
                return self._cache[size].pop()
            # The adapter does not say how much memory it has, and it may be the host's.
            self._shrink(max(_ALWAYS_CACHED, self._peak))
            handle = self._queue.create(size, "Storage", "CopySrc", "CopyDst")
            if not self._spare_numbers:
                self._last_number += 1
                self._spare_numbers.append(self._last_number)
            number = self._spare_numbers.pop()
            self._buffers[number] = handle, size
            self.held_bytes += size
            self._peak = max(self._peak, self.held_bytes - self.cached_bytes)
            return number

    def _shrink(self, most: int) -> None:
        while self._cache and self.cached_bytes > most:
            size, numbers = next(iter(self._cache.items()))
            if not numbers:
                del self._cache[size]
                continue
            number = numbers.pop()
            self.cached_bytes -= size
            self.held_bytes -= size
            self._queue.release(self._buffers.pop(number)[0])
            self._spare_numbers.append(number)
