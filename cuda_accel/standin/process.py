"""Makes the mock the driver of this process, and of the Python processes that it starts."""

from __future__ import annotations

import atexit
import json
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

from ..core.errors import NotSupported
from ..mock.gpus import MODELS
from ..mock.machine import GPU_COUNT
from ..mock.options import MockOptions
from ..raw import loader
from ..raw import platform as platforms
from ..raw.discovery import DRIVER_FILE
from . import clients
from .compilers import load_compilers
from .contexts import PrimaryContexts
from .driver import Driver, load_driver
from .reports import Reports
from .toolchain import extend, offer_toolchain

_VARIABLE = "CUDA_ACCEL_STAND_IN"
_FOR_CHILDREN = Path(__file__).parent / "children"

_installed: StandIn | None = None


class StandIn:
    """The mock, as the driver of this process. `install` makes it."""

    def __init__(self, options: MockOptions, tally: str | None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="cuda_accel-"))
        self._owner = os.getpid()
        self._tally = Path(tally or self.folder / "findings")
        self.options, self.reports = options, Reports(self._tally)
        atexit.register(self._close)
        #: Those that call the mock, which are closed at the end.
        self.libraries = [load_driver(self.folder)]
        self._compilers = load_compilers(self.folder)
        platforms.stand_in = mock = platforms.MockPlatform()
        # Its clients' buffers and modules would be lost.
        mock.restartable = False
        self.machine = mock.machine
        del self.machine.gpus[_visible_count() :]
        for ordinal in range(len(self.machine.gpus)):
            self.machine.configure(ordinal, options, False, self.reports.add)
        self._platform = mock
        self.driver = Driver(self.libraries[0], self.machine, self.reports)
        self.contexts = PrimaryContexts(self.driver, self.machine)
        clients.watch_for(self)
        settings = {name: getattr(options, name) for name in ("gpu", "on_finding", "step_budget")}
        os.environ[_VARIABLE] = json.dumps(settings | {"tally": str(self._tally)})
        extend("PYTHONPATH", _FOR_CHILDREN, first=True)
        if not tally:
            offer_toolchain(self.folder)

    @property
    def description(self) -> str:
        gpu = self.options.gpu
        return (
            f"the mock stood in for the driver, as {MODELS[gpu].product} ({gpu}). No GPU was used"
        )

    @property
    def printed(self) -> list[str]:
        """The findings that this process and its children have printed."""
        lines = self._tally.read_text().splitlines() if self._tally.exists() else []
        return [json.loads(line) for line in lines]

    def finish(self) -> None:
        """Waits for all work, or for its fault."""
        engine = self.machine.engine
        with self.machine.lock:
            self.machine.lock.wait_for(lambda: engine.idle or engine.fault)

    def recover(self) -> str | None:
        """Makes the driver work again. Gives the fault that had stopped it, if any."""
        with self.machine.lock:
            if fault := self.machine.engine.fault:
                self.machine.engine.recover()
                self._platform.fault = None
        return fault and fault[1]

    def _close(self) -> None:
        if os.getpid() == self._owner:
            self.finish()
            for library in self.libraries:
                library.close()
            shutil.rmtree(self.folder, ignore_errors=True)


def _visible_count() -> int:
    """As the driver does, it stops at the first entry that names no GPU."""
    listed: list[int] = []
    for entry in os.environ.get("CUDA_VISIBLE_DEVICES", "0").split(","):
        if not entry.strip().isdecimal() or int(entry) >= GPU_COUNT:
            break
        listed.append(int(entry))
    return len(listed) if len(set(listed)) == len(listed) else 0


def install(tally: str | None = None, **settings: Any) -> StandIn:
    """`settings` are those of `MockOptions`. A process has one, so a later call gives that."""
    global _installed
    if _installed is None:
        options = MockOptions(**settings)
        if (sys.platform, platform.machine()) != ("linux", "x86_64"):
            raise NotSupported(
                "the mock can stand in for the driver only on Linux on x86-64, and this is "
                f"{sys.platform} on {platform.machine()}"
            )
        if loader.already_loaded(DRIVER_FILE):
            raise NotSupported("the mock cannot stand in for a driver that is already loaded")
        _installed = StandIn(options, tally)
    return _installed


def install_as_parent_did() -> None:
    if settings := os.environ.get(_VARIABLE):
        install(**json.loads(settings))
