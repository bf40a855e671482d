"""A launch's arguments, once they have been checked."""

from __future__ import annotations

from ...actors.port import Port
from ...core.memory import Block


class Arguments:
    """One launch's packed parameters, and the memory that they refer to."""

    __slots__ = ("data", "peers", "port", "reaches", "reads", "writes")

    def __init__(self, port: Port) -> None:
        self.port = port
        self.data = b""
        self.reads: list[Block] = []
        self.writes: list[Block] = []
        self.peers: tuple[int, ...] = ()
        #: Whether one is a bare address.
        self.reaches = False
