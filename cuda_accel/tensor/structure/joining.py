"""Concatenation in one launch, for parts so small that a launch for each would take longer.

Sizes may be symbols: see core/symbols.py.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from ...core.layout import Layout
from ...core.symbols import opaque
from ...driver.session import Session
from ...driver.session.actor import Actor
from ...driver.session.launcher import flat_geometry
from ...driver.session.replay import Launch
from ...driver.session.shipped import shipped_kernel

# As in kernels/join.cu.
_MOST_PARTS = 8
_TAIL = struct.Struct(f"<{3 + _MOST_PARTS}I4x")
_MOST_BYTES = 8 << 20
_THREADS = 256
_geometry, _tail = opaque(flat_geometry), opaque(_TAIL.pack)


class Join(NamedTuple):
    #: The bytes that a thread moves. Every address must be a multiple of it.
    unit: int
    geometry: bytes
    tail: bytes


def fits(parts: Sequence[Layout], whole: Layout) -> bool:
    alike = all(part.dtype == whole.dtype and part.c_contiguous for part in parts)
    return alike and len(parts) <= _MOST_PARTS and 0 < whole.nbytes <= _MOST_BYTES


def plan(parts: Sequence[Layout], whole: Layout, axis: int, alignment: int) -> Join:
    inner = math.prod(whole.shape[axis + 1 :]) * whole.dtype.itemsize
    widths, unit = [part.shape[axis] * inner for part in parts], alignment
    while any(width % unit for width in widths):
        unit //= 2
    widths = [width // unit for width in widths] + [0] * (_MOST_PARTS - len(parts))
    count = whole.nbytes // unit
    geometry = _geometry((count + (_THREADS - 1)) // _THREADS, _THREADS)
    return Join(unit, geometry, _tail(unit, count, sum(widths), *widths))


def run(actor: Actor, join: Join, addresses: tuple[int, ...]) -> None:
    """The result's address comes first."""
    parameters = struct.pack(_head(len(addresses)), *addresses) + join.tail
    kernel = shipped_kernel(actor, "join", "join")
    actor.launcher.launch(kernel, actor.stream, join.geometry, (len(parameters),), parameters)


def as_launch(session: Session, join: Join, addresses: int) -> Launch | None:
    """For a replay, if the kernel has been loaded."""
    if not (kernel := session.kept.get(("join", "join"))):
        return None
    head = _head(addresses)
    return Launch(
        kernel, None, join.geometry, head, join.tail, (struct.calcsize(head) + _TAIL.size,)
    )


def _head(addresses: int) -> str:
    return f"<{addresses}Q{8 * (1 + _MOST_PARTS - addresses)}x"
