"""Gives a kernel its way to report a problem in its data."""

from __future__ import annotations

import threading

from ...actors.port import Port
from ...actors.reports import TABLE_BYTES, Problem, Reports
from ...core.host import owner_of
from ...core.memory import Block
from ..session.actor import Actor
from .actor import control

_lock = threading.RLock()


def token(port: Port, problem: Problem) -> int:
    """For `report` in kernels/tensor/report.cuh. It serves the calling thread until a restart."""
    reports = port.failures.reports
    if reports is None or reports.block.life.ended:
        table = port.call(port.backend.pinned, TABLE_BYTES)
        new = Reports(table, control(port, device_address, owner_of(table).block), reports)
        with _lock:
            if port.failures.reports is reports:
                port.failures.reports = new
        return token(port, problem)
    return reports.token(problem)


def device_address(actor: Actor, pinned: Block) -> int:
    return actor.context.create("cuMemHostGetDevicePointer_v2", pinned.ptr, 0)
