"""Fault injection and the call log, at the mock's C boundary."""

from __future__ import annotations

import contextlib
import difflib
import operator
import threading
from collections.abc import Iterator
from typing import Literal

from ..core.errors import NotSupported
from ..device import Device
from ..driver.session import Session
from ..mock.libraries import LIBRARIES
from ..raw.declarations import declarations
from ..raw.platform import MockPlatform
from ..raw.status import STATUS
from .interceptors import Fail, Hold, Interceptor, Log, LoggedCall


class Failure:
    """What `fail` gives."""

    def __init__(self, interceptor: Fail) -> None:
        self._interceptor = interceptor

    @property
    def count(self) -> int:
        """How many calls it has failed."""
        return self._interceptor.count


class Stall:
    """What `stall` gives. `reached` is set once the call has been made."""

    def __init__(self, interceptor: Hold) -> None:
        self._interceptor = interceptor
        self.reached: threading.Event = interceptor.reached

    def release(self) -> None:
        self._interceptor.end()


class CallLog(list[LoggedCall]):
    """What `call_log` gives: the calls so far, oldest first."""

    def names(self) -> list[str]:
        return [call.function for call in self]

    def count(self, function: str) -> int:  # type: ignore[override]
        """How often `function` was called. A misspelt name raises, rather than giving 0."""
        _library_of(function)
        return self.names().count(function)


@contextlib.contextmanager
def fail(
    dev: Device,
    function: str,
    status: int | str | BaseException,
    *,
    nth: int = 1,
    times: int | None = 1,
) -> Iterator[Failure]:
    """Fail the `nth` call of a C function from now, and `times` calls in all (None: every one).

    `status` is a code, its C name, or an exception for the call to raise. An exception that is no
    error of this library's or of an argument's kills the actor. A sticky status of the driver,
    such as "CUDA_ERROR_ILLEGAL_ADDRESS", poisons the mock process.
    """
    library = _library_of(function)
    if not isinstance(status, BaseException):
        status = _code(library, function, status)
    times = None if times is None else _positive("times", times)
    interceptor = Fail(function, status, _positive("nth", nth), times)
    with _installed(dev, "fail", interceptor):
        yield Failure(interceptor)


@contextlib.contextmanager
def stall(
    dev: Device, function: str, *, nth: int = 1, where: Literal["device", "host"] = "device"
) -> Iterator[Stall]:
    """Hold up the `nth` call of a C function from now, until `release()` or the block's end.

    On the "device" the call returns, but its work does not start, so its stream stands still. On
    the "host" the call itself blocks.
    """
    _library_of(function)
    if where not in ("device", "host"):
        raise ValueError(f"where must be 'device' or 'host', not {where!r}")
    interceptor = Hold(function, _positive("nth", nth), on_host=where == "host")
    with _installed(dev, "stall", interceptor):
        yield Stall(interceptor)


@contextlib.contextmanager
def call_log(dev: Device) -> Iterator[CallLog]:
    """Record every C call in the device's mock process, from any thread."""
    calls = CallLog()
    with _installed(dev, "call_log", Log(calls)):
        yield calls


@contextlib.contextmanager
def _installed(dev: Device, what: str, interceptor: Interceptor) -> Iterator[None]:
    backend = dev._port.backend
    if not (isinstance(backend, Session) and isinstance(backend.platform, MockPlatform)):
        raise NotSupported(f"{what} needs a mock device, not {dev!r}: use open_device(mock=True)")
    # A restart hands this same list to the next machine.
    interceptors = backend.platform.machine.interceptors
    interceptors.append(interceptor)
    try:
        yield
    finally:
        interceptors.remove(interceptor)
        interceptor.end()


def _library_of(function: str) -> str:
    if not isinstance(function, str):
        raise TypeError(f"function must be a C function's name, not {function!r}")
    for library in LIBRARIES:
        declared = declarations(library)
        if function in declared.prototypes:
            return library
        if exported := declared.aliases.get(function):
            raise ValueError(f"{function} is a macro in {library}'s header: use {exported}")
    known = [name for library in LIBRARIES for name in declarations(library).prototypes]
    hint = "".join(
        f": did you mean {near}?" for near in difflib.get_close_matches(function, known, 1)
    )
    raise ValueError(f"no mocked library has a function {function!r}{hint}")


def _code(library: str, function: str, status: int | str) -> int:
    declared = declarations(library)
    enum = declared.ffi.typeof(STATUS[library].ctype)
    if declared.ffi.typeof(declared.prototypes[function]).result is not enum:
        raise ValueError(f"{function} returns no status: pass an exception for it to raise")
    if isinstance(status, bool) or not isinstance(status, int | str):
        raise TypeError(f"status must be a code, its name or an exception instance, not {status!r}")
    code = enum.relements.get(status) if isinstance(status, str) else status
    if not code or code not in enum.elements:
        example = enum.elements[min(filter(None, enum.elements))]
        raise ValueError(f"{status!r} is not one of {library}'s failures, such as {example!r}")
    return int(code)


def _positive(name: str, value: int) -> int:
    if operator.index(value) < 1:
        raise ValueError(f"{name} must be 1 or more, not {value}")
    return value
