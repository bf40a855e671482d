"""A launch's grid, block, cluster and shared memory, checked against the device and kernel."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any, SupportsIndex

import numpy as np

from ...core.errors import NotSupported
from ...core.info import DeviceProperties
from ..session.launcher import GEOMETRY, Dim3
from .loader import FunctionInfo

Dims = SupportsIndex | Sequence[SupportsIndex]

_PORTABLE_CLUSTER = 8
_REMEMBERED = 256
#: The integers that cannot change, and that are equal only if they mean the same.
INTEGERS = frozenset({int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])})


class Limits:
    def __init__(self, name: str, device: DeviceProperties, info: FunctionInfo) -> None:
        self.info = info
        self._name = name
        self._device = device
        self._known: dict[tuple[Any, ...], bytes] = {}

    def geometry(self, grid: Any, block: Any, shared: Any) -> bytes:
        """Packed for the driver, or empty for a zero grid."""
        return self.fixed_geometry(grid, block, shared) or self._pack(grid, block, shared)

    def fixed_geometry(self, grid: Any, block: Any, shared: Any) -> bytes:
        """As `geometry`, but empty for values that may not be remembered.

        A list or an array can change, and a float equals the int whose place it may not take.
        """
        if type(grid) is not int:
            for length in grid if type(grid) is tuple else (grid,):
                if type(length) not in INTEGERS:
                    return b""
        if type(block) is not int:
            for length in block if type(block) is tuple else (block,):
                if type(length) not in INTEGERS:
                    return b""
        if type(shared) not in INTEGERS:
            return b""
        try:
            return self._known[grid, block, shared]
        except KeyError:
            pass
        if len(self._known) >= _REMEMBERED:
            self._known = {}
        packed = self._known[grid, block, shared] = self._pack(grid, block, shared)
        return packed

    def _pack(self, grid: Any, block: Any, shared: Any) -> bytes:
        blocks = self._dims("grid", grid, 0, self._device.max_grid_dims)
        packed = GEOMETRY.pack(*blocks, *self.block(block), self.shared(shared))
        return packed if all(blocks) else b""

    def block(self, block: Any) -> Dim3:
        threads = self._dims("block", block, 1, self._device.max_block_dims)
        if math.prod(threads) > self.info.max_threads:
            raise ValueError(
                f"{self._name}: block {block} has {math.prod(threads)} threads, but this kernel "
                f"can have at most {self.info.max_threads}"
            )
        return threads

    def shared(self, shared: Any) -> int:
        try:
            size = operator.index(shared)
        except TypeError:
            raise TypeError(f"{self._name}: shared is a number of bytes, not {shared!r}") from None
        most = self._device.max_shared_memory_per_block - self.info.static_shared
        if not 0 <= size <= most:
            raise ValueError(f"{self._name}: shared must be 0 to {most} bytes, not {size}")
        return size

    def cluster(self, cluster: Any, geometry: bytes) -> Dim3 | None:
        required = self.info.required_cluster
        if cluster is not None and not self._device.cluster_launch:
            raise NotSupported(f"{self._device.name} has no clusters: they need capability 9.0")
        most = (_PORTABLE_CLUSTER,) * 3
        size = required if cluster is None else self._dims("cluster", cluster, 1, most)
        if size is None:
            return None
        if required not in (None, size):
            raise ValueError(f"{self._name} was compiled for a cluster of {required}, not {size}")
        if math.prod(size) > _PORTABLE_CLUSTER:
            raise ValueError(
                f"{self._name}: a cluster has at most {_PORTABLE_CLUSTER} blocks, not {size}"
            )
        grid = GEOMETRY.unpack(geometry)[:3] if geometry else (0, 0, 0)
        if any(n % step for n, step in zip(grid, size, strict=True)):
            raise ValueError(f"{self._name}: grid {grid} is not a multiple of cluster {size}")
        return None if cluster is None else size

    def _dims(self, what: str, value: Any, least: int, most: Dim3) -> Dim3:
        try:
            items = value if isinstance(value, tuple | list) else (value,)
            dims = [operator.index(item) for item in items]
        except TypeError:
            raise TypeError(
                f"{self._name}: {what} is an int or a tuple of ints, not {value!r}"
            ) from None
        if not 1 <= len(dims) <= 3:
            raise ValueError(f"{self._name}: {what} has 1 to 3 dimensions, not {len(dims)}")
        x, y, z = *dims, *[1] * (3 - len(dims))
        if not (least <= x <= most[0] and least <= y <= most[1] and least <= z <= most[2]):
            raise ValueError(
                f"{self._name}: {what} {value} is out of range: each dimension is at least "
                f"{least}, and at most {most}"
            )
        return x, y, z
