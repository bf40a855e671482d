"""The functions that the driver provides to kernels. Each is called for one lane at a time."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...memory import AddressSpace, Region
from ..addressing import bytes_from
from ..decoder import Op
from ..interface import ASSERT, ILLEGAL_ADDRESS
from ..syntax import round_up
from .printf import render

if TYPE_CHECKING:
    from ..lanes import Group

#: The size of a device's heap, unless the host changes it.
_HEAP_BYTES = 8 << 20
_LONGEST_STRING = 1 << 16


@dataclass
class _Heap:
    blocks: dict[int, Region] = field(default_factory=dict)
    used: int = 0


#: A block outlives its module, and a kernel of another may free it.
_heaps: weakref.WeakKeyDictionary[AddressSpace, _Heap] = weakref.WeakKeyDictionary()


def _string(group: Group, op: Op, position: int, address: int) -> bytes:
    return bytes_from(group, op, position, address)[:_LONGEST_STRING].tobytes().partition(b"\0")[0]


def _vprintf(group: Group, op: Op, position: int, template: int, arguments: int) -> int:
    if not template:
        return -1
    offset = count = 0

    def argument(size: int) -> bytes:
        nonlocal offset, count
        start = round_up(offset, size)
        offset, count = start + size, count + 1
        raw = bytes_from(group, op, position, arguments)[start:offset].tobytes()
        if len(raw) < size:
            detail = f"printf's format asks for an argument {count} that was not passed"
            raise group.fault(ILLEGAL_ADDRESS, op, position, "out-of-bounds access", detail)
        return raw

    def string(address: int) -> bytes:
        return _string(group, op, position, address)

    text = render(string(template), argument, string)
    group.batch.grid.settings.write(text.decode(errors="replace"))
    return count


def _assert_fail(
    group: Group, op: Op, position: int, condition: int, file: int, line: int, function: int, _: int
) -> int:
    what, where, within = (
        _string(group, op, position, address).decode(errors="replace")
        for address in (condition, file, function)
    )
    detail = f"{where}:{line}: {within}: Assertion `{what}` failed"
    raise group.fault(ASSERT, op, position, "device-side assert", detail)


def _malloc(group: Group, op: Op, position: int, size: int) -> int:
    space = group.batch.grid.instance.space
    heap = _heaps.setdefault(space, _Heap())
    if not size or heap.used + round_up(size, 16) > _HEAP_BYTES:
        return 0
    region = space.allocate(size)
    heap.blocks[region.base] = region
    heap.used += round_up(size, 16)
    return region.base


def _free(group: Group, op: Op, position: int, address: int) -> int:
    space = group.batch.grid.instance.space
    heap = _heaps.setdefault(space, _Heap())
    if region := heap.blocks.pop(address, None):
        heap.used -= round_up(region.size, 16)
        space.release(region)
    elif address:
        detail = f"{address:#x} did not come from malloc, or is already freed"
        raise group.fault(ILLEGAL_ADDRESS, op, position, "invalid free", detail)
    return 0


#: The sizes of each function's parameters and results, and what runs it.
BUILTINS: dict[str, tuple[list[int], list[int], Callable[..., int]]] = {
    "vprintf": ([8, 8], [4], _vprintf),
    "__assertfail": ([8, 8, 4, 8, 8], [], _assert_fail),
    "malloc": ([8], [8], _malloc),
    "free": ([8], [], _free),
}
