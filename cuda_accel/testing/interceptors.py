"""What sees each C call, in the process where the mock runs."""

from __future__ import annotations

import copy
import functools
import threading
from typing import Any, NamedTuple

import cffi

from ..mock.machine import Call, Machine
from ..raw.declarations import declarations
from ..raw.status import STICKY

_FFI = cffi.FFI()


class LoggedCall(NamedTuple):
    """One call of a C function."""

    library: str
    function: str
    #: Strings are bytes. Other pointers are addresses: what they point to may be gone.
    args: tuple[Any, ...]
    #: The name of the calling thread.
    thread: str


class Interceptor:
    def __call__(self, call: Call) -> None:
        raise NotImplementedError

    def end(self) -> None:
        """Let go of whatever it holds up."""


class _Counted(Interceptor):
    """Acts on the `nth` call of a function, and on `times` calls in all."""

    def __init__(self, function: str, nth: int, times: int | None) -> None:
        self._function = function
        self._nth = nth
        self._times = times
        self._seen = 0
        self._lock = threading.Lock()

    def __call__(self, call: Call) -> None:
        if call.function == self._function:
            with self._lock:
                self._seen += 1
                since = self._seen - self._nth
            if since >= 0 and (self._times is None or since < self._times):
                self.act(call)

    def act(self, call: Call) -> None:
        raise NotImplementedError


class Fail(_Counted):
    def __init__(
        self, function: str, status: int | BaseException, nth: int, times: int | None
    ) -> None:
        super().__init__(function, nth, times)
        self._status = status
        self.count = 0

    def act(self, call: Call) -> None:
        with self._lock:
            self.count += 1
        if isinstance(self._status, BaseException):
            # A traceback holds its frames' buffers, so the test's own instance must not get one.
            raise copy.copy(self._status)
        if call.library == "cuda" and self._status in STICKY:
            call.machine.engine.crash(self._status, "injected by a test")
        call.status = self._status


class Hold(_Counted):
    def __init__(self, function: str, nth: int, on_host: bool) -> None:
        super().__init__(function, nth, times=1)
        self._on_host = on_host
        self._released = threading.Event()
        self._machine: Machine | None = None
        self.reached = threading.Event()

    def act(self, call: Call) -> None:
        self._machine = call.machine
        self.reached.set()
        if self._on_host:
            self._released.wait()
        else:
            call.gate = self._released.is_set

    def end(self) -> None:
        self._released.set()
        if machine := self._machine:
            with machine.lock:
                machine.engine.advance()


class Log(Interceptor):
    def __init__(self, calls: list[LoggedCall]) -> None:
        self.calls = calls

    def __call__(self, call: Call) -> None:
        texts = _text_parameters(call.library, call.function)
        args = tuple(_plain(value, index in texts) for index, value in enumerate(call.args))
        thread = threading.current_thread().name
        self.calls.append(LoggedCall(call.library, call.function, args, thread))


@functools.cache
def _text_parameters(library: str, function: str) -> set[int]:
    # cffi's types have no const, which is what tells a string from room for one.
    parameters = declarations(library).prototypes[function].partition("(*)(")[2][:-1].split(", ")
    return {index for index, ctype in enumerate(parameters) if ctype == "const char *"}


def _plain(value: Any, is_text: bool) -> Any:
    if not isinstance(value, _FFI.CData):
        return value
    if is_text and value:
        return _FFI.string(value)
    if _FFI.typeof(value).kind in ("pointer", "function"):
        return int(_FFI.cast("uintptr_t", value))
    return bytes(_FFI.buffer(_FFI.addressof(value)))
