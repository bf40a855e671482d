"""Host arrays, and which of them can be read later than the call that was given them."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .memory import Block

#: The objects of ctypes that hold their own bytes.
CTYPES = (ctypes.Structure, ctypes.Union, ctypes.Array, ctypes._SimpleCData)


class HostMemory:
    """The base of a NumPy array over memory that `owners` keep alive."""

    def __init__(self, interface: dict[str, Any], *owners: object) -> None:
        self.__array_interface__ = {"version": 3, **interface}
        self.owners = owners


class PinnedPages(HostMemory):
    """The base of an array from `pinned_empty`. `block` keeps its pages locked."""

    def __init__(self, pages: NDArray[np.uint8], nbytes: int, block: Block) -> None:
        self.address, self.block = pages.ctypes.data, block
        interface = {"data": (self.address, False), "shape": (nbytes,), "typestr": "|u1"}
        super().__init__(interface, pages)


def owner_of(array: NDArray[Any]) -> Any:
    """What holds the array's memory, or None if an array does."""
    base: Any = array
    while isinstance(base, np.ndarray):
        base = base.base
    return base


def is_pinned(array: object) -> bool:
    """Whether it is from `pinned_empty`, by which its user has chosen to lend it."""
    return isinstance(array, np.ndarray) and isinstance(owner_of(array), PinnedPages)


def steady(array: NDArray[Any]) -> NDArray[Any]:
    """The array's present values, safe from later changes to it. A pinned array stays itself."""
    if isinstance(owner_of(array), PinnedPages | _Private) or array.dtype.hasobject:
        return array
    copy = array.copy("A")
    interface = {"data": (copy.ctypes.data, True), "shape": (copy.nbytes,), "typestr": "|u1"}
    memory = np.asarray(_Private(interface, copy))
    return np.ndarray(copy.shape, copy.dtype, memory, 0, copy.strides) if copy.size else copy


class _Private(HostMemory):
    """A copy that nothing else can reach, and so is never copied again."""
