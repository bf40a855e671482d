"""What watches and upsets C calls, in the process where the mock runs."""

from __future__ import annotations

import copy
import functools
import inspect
import threading
import weakref
from collections import Counter, deque
from typing import TYPE_CHECKING, Any, NamedTuple

from ..driver.session.context import Context
from ..raw.declarations import declarations
from ..raw.status import STICKY
from .placement import Probe

if TYPE_CHECKING:
    from ..mock.machine import Call, Machine

# Every C call that the library makes for itself comes from inside one of these.
_OWN_CALLS = (Context.call.__code__, Context.__init__.__code__)


class LoggedCall(NamedTuple):
    """One call of a C function."""

    library: str
    function: str
    #: Strings are bytes. Other pointers are addresses: what they point to may be gone.
    args: tuple[Any, ...]
    #: The name of the calling thread.
    thread: str


class _Counted(Probe):
    """Acts on the `nth` call of a function, and on `times` calls in all."""

    def __init__(self, function: str, nth: int, times: int | None) -> None:
        self._function = function
        self._skip = nth - 1
        self._times = times
        self._acted = 0
        self._lock = threading.Lock()

    def __call__(self, call: Call) -> None:
        if call.function != self._function:
            return
        with self._lock:
            self._skip -= 1
            if self._skip >= 0 or self._acted == self._times:
                return
            self._acted += 1
        self.act(call)

    def act(self, call: Call) -> None:
        raise NotImplementedError

    def acted(self) -> int:
        return self._acted


class Fail(_Counted):
    def __init__(
        self, function: str, status: int | BaseException, nth: int, times: int | None
    ) -> None:
        super().__init__(function, nth, times)
        self._status = status

    def act(self, call: Call) -> None:
        if isinstance(self._status, BaseException):
            # A traceback holds its frames' buffers, so the test's own instance must not get one.
            raise copy.copy(self._status)
        if call.library == "cuda" and self._status in STICKY:
            call.machine.engine.crash(self._status, "injected by a test")
        call.status = self._status


class Hold(_Counted):
    def __init__(
        self, function: str, nth: int, on_host: bool, reached: threading.Event | None
    ) -> None:
        super().__init__(function, nth, times=1)
        self._on_host = on_host
        self._reached = reached
        self._released = threading.Event()
        self._machine: Machine | None = None

    def act(self, call: Call) -> None:
        self._machine = call.machine
        if self._reached:
            self._reached.set()
        if self._on_host:
            self._released.wait()
        else:
            call.gate = self._released.is_set

    def release(self) -> None:
        self._released.set()
        if machine := self._machine:
            with machine.lock:
                machine.engine.advance()

    def detach(self) -> None:
        super().detach()
        self.release()


class Log(Probe):
    """Appends to `calls`, or without that keeps the calls for `take`."""

    def __init__(self, calls: list[LoggedCall] | None) -> None:
        self._kept: deque[LoggedCall] = deque()
        self._append = self._kept.append if calls is None else calls.append

    def __call__(self, call: Call) -> None:
        ffi, texts = declarations(call.library).ffi, _texts(call.library, call.function)
        args = tuple(_plain(ffi, value, i in texts) for i, value in enumerate(call.args))
        self._append(LoggedCall(call.library, call.function, args, threading.current_thread().name))

    def take(self) -> list[LoggedCall]:
        return [self._kept.popleft() for _ in range(len(self._kept))]


@functools.cache
def _texts(library: str, function: str) -> set[int]:
    # cffi's types have no const, which is what tells a string from room for one.
    parameters = declarations(library).prototypes[function].partition("(*)(")[2][:-1].split(", ")
    return {index for index, ctype in enumerate(parameters) if ctype == "const char *"}


def _plain(ffi: Any, value: Any, is_text: bool) -> Any:
    if not isinstance(value, ffi.CData):
        return value
    if is_text and value:
        return ffi.string(value)
    if ffi.typeof(value).kind in ("pointer", "function"):
        return int(ffi.cast("uintptr_t", value))
    return bytes(ffi.buffer(ffi.addressof(value)))


class RawObjects(Probe):
    """Notes which function made each handle and allocation, where the user called it."""

    def __init__(self) -> None:
        self._made: weakref.WeakKeyDictionary[Machine, dict[Any, str]] = weakref.WeakKeyDictionary()

    def __call__(self, call: Call) -> None:
        call.created = functools.partial(self._note, call.machine, call.function)

    def _note(self, machine: Machine, function: str, key: Any) -> None:
        frame = inspect.currentframe()
        while frame and frame.f_code not in _OWN_CALLS:
            frame = frame.f_back
        if frame is None:
            self._made.setdefault(machine, {})[key] = function

    def alive(self) -> Counter[str]:
        return Counter(
            function
            for machine, made in list(self._made.items())
            for key, function in list(made.items())
            if not machine.engine.fault and (key in machine.objects or key in machine.allocations)
        )
