"""The base of every actor's state."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from .lanes import Lane
from .launcher import Launcher

if TYPE_CHECKING:
    from .session import Session


class Actor:
    """Owns a library's handle. Its methods are operations' `run`, called one at a time.

    They run with the context current and `stream` ordered after the work they depend on. A
    subclass makes its handle in `__init__` and destroys it in `close`. After a restart there is a
    new instance, on the same stream.
    """

    name: ClassVar[str]
    #: False for an actor that works only on the host.
    needs_stream: ClassVar[bool] = True
    #: False for bookkeeping, which traces and NVTX ranges leave out.
    observed: ClassVar[bool] = True

    def __init__(self, session: Session, lane: Lane) -> None:
        self.session = session
        self.context = session.context
        self.cu = session.context.cu
        self.lane = lane
        self.stream = lane.handle

    @cached_property
    def launcher(self) -> Launcher:
        return Launcher(self.cu)

    def close(self) -> None:
        """Destroy the handle. The stream is idle."""
