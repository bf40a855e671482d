"""libcuda.so.1, whose functions are the mock's."""

from __future__ import annotations

import _thread
import copy
import functools
import os
import re
import threading
from collections import defaultdict, deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..actors.reentry import engaged, while_engaged
from ..core.errors import NotSupported
from ..mock.cuda import MockDriver
from ..mock.machine import LAUNCH_FAILED, Machine
from ..raw import discovery
from ..raw.declarations import declarations
from .callbacks import address_of
from .elf import Forwarder
from .reports import Reports

NOT_SUPPORTED = 801
_NOT_INITIALIZED = 3
_PER_THREAD_STREAMS = 2
_FOUND, _NOT_FOUND = 0, 1
_RELEASES = re.compile("Free|Destroy|Unload|Release|Unregister|Close")
_LAUNCHES = ("cuLaunch", "cuGraphLaunch")
_CTRL_C_DELAY = 0.05
#: Those that are newer than our declarations, and that clients expect of such a version.
_NEWER = {"cuGraphNodeGetParams": "CUresult(*)(CUgraphNode, CUgraphNodeParams*)"}

_Function = Callable[..., int]


def load_driver(folder: Path) -> Forwarder:
    """It must be there before anything asks for a driver, and `Driver` opens it."""
    names = [*declarations("cuda").prototypes, *_NEWER, "cuGetProcAddress"]
    library = Forwarder(folder / discovery.DRIVER_FILE, names)
    # A toolkit's link of this name would lead to the real one.
    Forwarder(folder / "libcuda.so", ["cuda_accel_alias"], str(folder / discovery.DRIVER_FILE))
    discovery.stand_ins.add(discovery.DRIVER_FILE)
    return library


class Driver:
    """Its attributes are the driver's functions, which give a status and never raise."""

    def __init__(self, library: Forwarder, machine: Machine, reports: Reports) -> None:
        self._declared = declared = copy.copy(declarations("cuda"))
        declared.prototypes = {**declared.prototypes, **_NEWER}
        self.ffi, self.constants = declared.ffi, declared.constants
        self._library, self._machine, self._reports = library, machine, reports
        self._mock = MockDriver(machine, declared).exports()
        self._postponed: deque[tuple[list[Any], _Function, tuple[Any, ...]]] = deque()
        #: The symbols for each name, newest first.
        self._versions: defaultdict[str, list[str]] = defaultdict(list)
        for symbol in sorted(declared.prototypes, reverse=True):
            self._versions[re.sub(r"_v\d$", "", symbol)].append(symbol)
        self._forked = False
        os.register_at_fork(after_in_child=self._after_fork)
        library.open(self._callback)

    def _after_fork(self) -> None:
        self._forked = self._machine.initialised

    def _callback(self, name: str) -> int:
        prototypes = self._declared.prototypes
        if name == "cuGetProcAddress":
            return address_of(self.ffi, "int(*)(char*, void**, int, uint64_t)", self._look_up)
        if name == "cuGetProcAddress_v2":
            return address_of(self.ffi, prototypes[name], self._look_up)
        if not hasattr(MockDriver, name):
            return address_of(self.ffi, "int(*)(void)", getattr(self, name))
        return address_of(self.ffi, prototypes[name], getattr(self, name))

    def _look_up(self, name: Any, out: Any, version: int, flags: int, status: Any = None) -> int:
        asked, since = self.ffi.string(name).decode("latin-1"), self._declared.since
        symbol = next((s for s in self._versions.get(asked, ()) if since.get(s, 0) <= version), "")
        if asked == "cuGetProcAddress" and not symbol:
            symbol = asked
        if flags == _PER_THREAD_STREAMS:
            symbol = ""
        out[0] = self.ffi.cast("void*", self._library.addresses.get(symbol, 0))
        if status:
            status[0] = _FOUND if symbol else _NOT_FOUND
        return 0

    def cuGetExportTable(self) -> int:
        """The compilers ask too, for their cache, and do without."""
        if threading.get_ident() not in engaged:
            self._reports.runtime_wanted()
        return NOT_SUPPORTED

    def __getattr__(self, name: str) -> _Function:
        setattr(self, name, function := self.entry(self._mock, name))
        return function

    def entry(self, library: Any, name: str, refusal: int = NOT_SUPPORTED) -> _Function:
        """A function of the mock's, for C to call. What is not modelled gives `refusal`."""
        releases, launches = bool(_RELEASES.search(name)), name.startswith(_LAUNCHES)
        direct: _Function = functools.partial(self._call, library, name, refusal)

        def call(*arguments: Any) -> int:
            if threading.get_ident() not in engaged:
                if launches:
                    self._reports.launching()
                return while_engaged(self._call_after_others, direct, arguments)
            if not releases:
                return direct(arguments)
            # A finalizer is running on top of another call, or of a kernel that it would wait for.
            self._postponed.append((list(self._machine.thread.contexts), direct, arguments))
            return 0

        return call

    def _call_after_others(self, direct: _Function, arguments: tuple[Any, ...]) -> int:
        thread = self._machine.thread
        while self._postponed and not self._machine.captures:
            own, (contexts, release, given) = thread.contexts, self._postponed.popleft()
            thread.contexts = contexts or own
            release(given)
            thread.contexts = own
        return direct(arguments)

    def _call(self, library: Any, name: str, refusal: int, arguments: tuple[Any, ...]) -> Any:
        if self._forked and not name.startswith("cuGetError"):
            why = "CUDA was started before this process was forked: use the spawn method"
            self._machine.thread.explanation = _NOT_INITIALIZED, why
            return _NOT_INITIALIZED
        try:
            return getattr(library, name)(*arguments)
        except NotSupported as error:
            self.refuse(str(error))
            return refusal
        except KeyboardInterrupt:
            # No exception gets through the caller's C code, so it is raised again after that.
            self._machine.engine.crash(LAUNCH_FAILED, "Ctrl-C ended the mock's work")
            threading.Timer(_CTRL_C_DELAY, _thread.interrupt_main).start()
            return LAUNCH_FAILED

    def refuse(self, why: str) -> int:
        self._machine.thread.explanation = NOT_SUPPORTED, why
        self._reports.say_once(why)
        return NOT_SUPPORTED
