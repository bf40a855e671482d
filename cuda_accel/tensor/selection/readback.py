"""A few numbers that a kernel writes straight to the host's memory, which spares a download."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.host import owner_of
from ...core.memory import Block
from ...core.protocols import KernelOp
from ...driver.control.actor import ControlActor, control
from ...driver.control.reports import device_address
from .jobs import Job
from .running import Jobs

#: Two numbers of 8 bytes for each of the usual most chunks.
_BYTES = 16 << 10


class _Slot(NamedTuple):
    pinned: NDArray[np.uint8]
    block: Block
    address: int


class Readback:
    def __init__(self, port: Port) -> None:
        self._port, self._jobs = port, port.parts[Jobs]
        #: A call that does not see its kernel end keeps its slot out of here.
        self._free: list[_Slot] = []

    def run(self, job: Job, x: GpuBuffer, to: GpuBuffer, count: int, dtype: DType) -> NDArray[Any]:
        """Runs a job from `x` to `to`, and waits for what it writes at its last operand."""
        port, nbytes = self._port, count * dtype.itemsize
        try:
            slot = self._free.pop()
        except IndexError:
            slot = None
        if slot is None or slot.block.life.ended or len(slot.pinned) < nbytes:
            port.require("kernels", job.name)
            block = owner_of(pinned := port.call(port.backend.pinned, max(nbytes, _BYTES))).block
            slot = _Slot(pinned, block, control(port, device_address, block))
        self._jobs.post(job, (x,), (to,), (slot.address,))
        wait = KernelOp(job.name, ControlActor, ControlActor.nothing, (), (to._allocation.block,))
        wait.waits = True
        port.fetch(wait, bool)
        found = np.frombuffer(slot.pinned, dtype, count).copy()
        self._free.append(slot)
        return found
