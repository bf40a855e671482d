"""Moves host arrays to and from contiguous device memory. WebGPU moves only whole words."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.dtypes import DType
from . import copies
from .gpu import Gpu

_PIECE = 16 << 20


def upload(gpu: Gpu, ptr: int, array: NDArray[Any], dtype: DType) -> None:
    data = _bytes(np.ascontiguousarray(array, dtype))
    head = min(-ptr % 4, len(data))
    end = len(data) - (len(data) - head) % 4
    for start in range(head, end, _PIECE):
        gpu.queue.write(*gpu.pool.locate(ptr + start), data[start : min(start + _PIECE, end)])
    for start, stop in ((0, head), (end, len(data))):
        if start < stop:
            word = gpu.pool.allocate(4)
            gpu.queue.write(*gpu.pool.locate(word.ptr), np.resize(data[start:stop], 4))
            copies.copy(gpu, ptr + start, word.ptr, [(stop - start, (1, 1))])


def download(gpu: Gpu, ptr: int, array: NDArray[Any], dtype: DType) -> None:
    direct = array.dtype == dtype and array.flags.c_contiguous
    target = array if direct else np.empty(array.shape, dtype)
    data = _bytes(target)
    for start in range(0, len(data), _PIECE):
        piece = data[start : start + _PIECE]
        buffer, offset = gpu.pool.locate(ptr + start)
        skip = offset % 4
        size = -(-(skip + len(piece)) // 4) * 4
        staging = _staging(gpu, size)
        gpu.queue.copy(staging, 0, buffer, offset - skip, size)
        gpu.queue.wait()
        gpu.queue.read(staging, skip, piece)
    if not direct:
        array[...] = target


def read_int64(gpu: Gpu, ptr: int) -> int:
    """For any actor. `ptr` is a whole block's."""
    number, staging = np.empty(1, np.int64), gpu.queue.create(8, "MapRead", "CopyDst")
    try:
        gpu.queue.copy(staging, 0, *gpu.pool.locate(ptr), 8)
        gpu.queue.wait()
        gpu.queue.read(staging, 0, _bytes(number))
    finally:
        gpu.queue.release(staging)
    return int(number[0])


def _bytes(array: NDArray[Any]) -> NDArray[np.uint8]:
    return np.asarray(array).reshape(-1).view(np.uint8)


def _staging(gpu: Gpu, size: int) -> Any:
    """Only the download actor uses it."""
    old, held = gpu.staging
    if held < size:
        size = min(1 << size.bit_length(), _PIECE + 4)
        gpu.staging = gpu.queue.create(size, "MapRead", "CopyDst"), size
        if held:
            gpu.queue.release(old)
    return gpu.staging[0]
