"""What every family of `dev.dnn` starts from."""

from __future__ import annotations

from ....actors.port import Port
from ..prepare.repeats import Repeats


class DnnBase:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._repeat = Repeats(port).call
