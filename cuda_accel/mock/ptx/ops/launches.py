"""The device's runtime, by which a kernel launches others. They are noted, and run after it."""

from __future__ import annotations

import itertools
import struct
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from ...capture import Condition
from .. import access
from ..decoder import Op, Pointer
from ..interface import ILLEGAL_ADDRESS, INVALID_PC, Child
from . import heap

if TYPE_CHECKING:
    from ..lanes import Group

_OF_THE_BLOCK, _OF_THE_THREAD, _TAIL, _FIRE_AND_FORGET = 0, 2, 3, 4
_OUT_OF_MEMORY = 2

_handles = itertools.count(1 << 40)


def _parameter_buffer(
    group: Group, op: Op, position: int, kernel: int, blocks: int, threads: int, shared: int
) -> int:
    grid = group.batch.grid
    function = grid.program.functions_at.get(kernel)
    if function is None or function.name not in grid.program.kernels:
        detail = f"{kernel:#x} is not the address of a kernel"
        raise group.fault(INVALID_PC, op, position, "invalid launch", detail)
    size = grid.program.kernels[function.name].param_bytes
    region = grid.instance.space.allocate(max(size, 1))
    shape, block = (struct.unpack("<3I", n.to_bytes(12, "little")) for n in (blocks, threads))
    place = grid.program.place(op.instruction)
    grid.launch.prepared[region.base] = Child(function.name, shape, block, shared, place), region
    return region.base


def _launch(group: Group, op: Op, position: int, parameters: int, stream: int) -> int:
    grid, launch = group.batch.grid, group.batch.grid.launch
    if parameters not in launch.prepared:
        detail = f"{parameters:#x} is not the parameter buffer of a launch"
        raise group.fault(ILLEGAL_ADDRESS, op, position, "invalid launch", detail)
    child, region = launch.prepared.pop(parameters)
    thread, number = int(group.lanes[position]) + group.batch.first_thread, len(launch.children)
    owners = {
        _OF_THE_BLOCK: thread // grid.threads, _OF_THE_THREAD: thread, _FIRE_AND_FORGET: number,
    }  # fmt: skip
    launch.children.append(
        child._replace(
            params=region.data.tobytes(),
            thread=thread,
            number=number,
            stream=(stream, owners.get(stream, 0)),
            at_tail=stream == _TAIL,
        )
    )
    grid.instance.space.release(region)
    if launch.family:
        launch.family.launchers[thread] = number + 1
    return 0


def _launch_per_thread(group: Group, op: Op, position: int, parameters: int, stream: int) -> int:
    return _launch(group, op, position, parameters, stream or _OF_THE_THREAD)


def _give(group: Group, op: Op, position: int, address: int, value: int) -> None:
    lane = group.part(np.arange(group.size) == position, group.block)
    target = Pointer("generic", lambda _: np.array([address], np.int64), 0)
    access.store(lane, op, target, np.array([value], np.uint64))


def _create_stream(group: Group, op: Op, position: int, address: int, flags: int) -> int:
    _give(group, op, position, address, next(_handles))
    return 0


def _allocate(group: Group, op: Op, position: int, address: int, size: int) -> int:
    _give(group, op, position, address, block := heap.malloc(group, op, position, size))
    return _OUT_OF_MEMORY if size and not block else 0


def _error_string(group: Group, op: Op, position: int, code: int) -> int:
    text = b"out of memory\0" if code else b"no error\0"
    region = group.batch.grid.instance.allocate_zeroed(len(text), "device", "")
    region.data[: len(text)] = np.frombuffer(text, np.uint8)
    return region.base


def _succeeds(*_: object) -> int:
    """What would have set an error has ended the launch."""
    return 0


def _set_condition(group: Group, op: Op, position: int, handle: int, value: int) -> int:
    condition = group.batch.grid.settings.find_object(handle)
    if not isinstance(condition, Condition):
        detail = f"{handle:#x} is not the handle of a graph's condition"
        raise group.fault(ILLEGAL_ADDRESS, op, position, "invalid condition", detail)
    condition.value = value
    return 0


#: As `runtime.BUILTINS`.
BUILTINS: dict[str, tuple[list[int], list[int], Callable[..., int]]] = {
    "__cudaCDP2GetParameterBufferV2": ([8, 12, 12, 4], [8], _parameter_buffer),
    "__cudaCDP2LaunchDeviceV2": ([8, 8], [4], _launch),
    "__cudaCDP2LaunchDeviceV2_ptsz": ([8, 8], [4], _launch_per_thread),
    "__cudaCDP2GetLastError": ([], [4], _succeeds),
    "__cudaCDP2PeekAtLastError": ([], [4], _succeeds),
    "__cudaCDP2StreamCreateWithFlags": ([8, 4], [4], _create_stream),
    "__cudaCDP2StreamDestroy": ([8], [4], _succeeds),
    "__cudaCDP2Malloc": ([8, 8], [4], _allocate),
    "__cudaCDP2Free": ([8], [4], heap.free),
    "__cudaCDP2GetErrorString": ([4], [8], _error_string),
    "cudaGraphSetConditional": ([8, 4], [], _set_condition),
}
LAUNCHERS = frozenset(name for name in BUILTINS if "LaunchDevice" in name)
