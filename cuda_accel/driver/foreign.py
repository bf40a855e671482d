"""Other libraries' arrays as a kernel's arguments."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core.layout import Layout
from .array_interface import read_interface
from .external import local
from .lanes import LEGACY_STREAM
from .packed import Arguments


def lend(
    arguments: Arguments, value: Any, interface: Any, check: Callable[[Layout, int], None]
) -> int:
    """The array's address, once `check` has passed its layout and address."""
    session = local(arguments.port, "another library's array")
    address, layout, stream = read_interface(value, interface)
    check(layout, address)
    if stream not in arguments.peers:
        if stream != LEGACY_STREAM:
            session.context.call(session.lanes.refuse_captured, stream)
        arguments.peers += (stream,)
    arguments.reads.append(session.borrow(value, address if layout.size else None))
    return address
