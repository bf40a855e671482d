"""Runs kernels on the mock in other orders than its usual one."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..core.errors import GpuRuntimeError
from ..device import Device
from .placement import Probe, placed

if TYPE_CHECKING:
    from ..mock.machine import Machine


class _Seed(Probe):
    def __init__(self, device_id: int, seed: int) -> None:
        self._device_id = device_id
        self._seed = seed

    def attach(self, machine: Machine) -> None:
        # A restart hands this same list to the next machine.
        self._seeds = machine.gpus[self._device_id].seeds
        self._seeds.append(self._seed)

    def detach(self) -> None:
        self._seeds.reverse()
        self._seeds.remove(self._seed)
        self._seeds.reverse()


@contextlib.contextmanager
def schedule(dev: Device, seed: int) -> Iterator[None]:
    """Run the mock's threads in another legal order, chosen by `seed`, inside the `with` block.

    Thread blocks, warps, diverged lanes and asynchronous copies are reordered. The same launch with
    the same `seed` gets the same order. Entering and leaving wait for the device. On a GPU the seed
    has no effect.

    A finding names its seed. A graph takes the schedule that is active when it is launched. On an
    isolated mock, a fault ends the schedule along with the worker.
    """
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be an int, not {type(seed).__name__}")
    if (seed := operator.index(seed)) < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}")
    dev.synchronize()
    with contextlib.ExitStack() as stack:
        if dev.backend == "mock":
            stack.enter_context(placed(dev, "schedule", _Seed, dev.device_id, seed))
        yield
        try:
            dev._port.backend.check()
        except GpuRuntimeError:
            return  # The block has met the fault, and gone on.
        dev.synchronize()
