"""Fault injection and the call log, at the mock's C boundary."""

from __future__ import annotations

import contextlib
import difflib
import operator
import threading
from collections.abc import Iterator
from typing import Any, Literal

from ..device import Device
from ..driver.session import Session
from ..mock.libraries import LIBRARIES
from ..raw.declarations import declarations
from ..raw.status import STATUS
from .placement import Ask, placed
from .probes import Fail, Hold, Log, LoggedCall

_POLL_SECONDS = 0.005


class Failure:
    """What `fail` gives."""

    def __init__(self, ask: Ask) -> None:
        self._ask = ask
        self._count = 0

    @property
    def count(self) -> int:
        """How many calls it has failed."""
        return self._refresh()

    def _refresh(self) -> int:
        self._count = self._ask("acted") or self._count
        return self._count


class Stall:
    """What `stall` gives. `reached` is set once the call has been made."""

    def __init__(self, ask: Ask, reached: threading.Event) -> None:
        self._ask = ask
        self.reached = reached

    def release(self) -> None:
        """Let the call go on."""
        self._ask("release")


class CallLog(list[LoggedCall]):
    """What `call_log` gives: the calls so far, oldest first."""

    def names(self) -> list[str]:
        """Each call's C function."""
        return [call.function for call in self]

    def count(self, function: str) -> int:  # type: ignore[override]
        """How often `function` was called. A misspelt name raises, rather than giving 0."""
        _library_of(function)
        return self.names().count(function)


class _FetchedLog(CallLog):
    """An isolated device's, which each look brings up to date."""

    def __init__(self, ask: Ask) -> None:
        super().__init__()
        self._ask = ask

    def fetch(self) -> None:
        self.extend(self._ask("take") or ())

    def __iter__(self) -> Iterator[LoggedCall]:
        self.fetch()
        return super().__iter__()

    def __len__(self) -> int:
        self.fetch()
        return super().__len__()

    def __getitem__(self, index: Any) -> Any:
        self.fetch()
        return super().__getitem__(index)


@contextlib.contextmanager
def fail(
    dev: Device,
    function: str,
    status: int | str | BaseException,
    *,
    nth: int = 1,
    times: int | None = 1,
) -> Iterator[Failure]:
    """Make a C function fail `times` times, from its `nth` call on. `times=None` is every call.

    `status` is a code, its C name, or an exception for the call to raise. An exception kills the
    actor, unless it is a `GpuRuntimeError`, a `MemoryError` or an argument error such as
    `ValueError`. A sticky driver error, such as "CUDA_ERROR_ILLEGAL_ADDRESS", fails the device as a
    kernel's fault does.
    """
    library = _library_of(function)
    if not isinstance(status, BaseException):
        status = _code(library, function, status)
    times = None if times is None else _positive("times", times)
    with placed(dev, "fail", Fail, function, status, _positive("nth", nth), times) as ask:
        failure = Failure(ask)
        try:
            yield failure
        finally:
            failure._refresh()


@contextlib.contextmanager
def stall(
    dev: Device, function: str, *, nth: int = 1, where: Literal["device", "host"] = "device"
) -> Iterator[Stall]:
    """Hold up the `nth` call of a C function from now, until `release()` or the block's end.

    With `where="device"` the call returns, but its work does not start, which stops its stream.
    With `where="host"` the call itself blocks.
    """
    _library_of(function)
    if where not in ("device", "host"):
        raise ValueError(f"where must be 'device' or 'host', not {where!r}")
    reached, local = threading.Event(), _is_local(dev)
    args = (function, _positive("nth", nth), where == "host", reached if local else None)
    with (
        placed(dev, "stall", Hold, *args) as ask,
        contextlib.nullcontext() if local else _relayed(ask, reached),
    ):
        yield Stall(ask, reached)


@contextlib.contextmanager
def call_log(dev: Device) -> Iterator[CallLog]:
    """Record every C call, from any thread, of this mock device and others of its `System`.

    On an isolated mock, it also shows the context pushes and pops of fetching the log.
    """
    calls = CallLog() if _is_local(dev) else None
    with placed(dev, "call_log", Log, calls) as ask:
        if calls is not None:
            yield calls
            return
        fetched = _FetchedLog(ask)
        try:
            yield fetched
        finally:
            fetched.fetch()


def _is_local(dev: Device) -> bool:
    return isinstance(dev._port.backend, Session)


@contextlib.contextmanager
def _relayed(ask: Ask, reached: threading.Event) -> Iterator[None]:
    """Set `reached` once the probe in a worker process has acted."""
    ended = threading.Event()

    def relay() -> None:
        while not ask("acted"):
            if ended.wait(_POLL_SECONDS):
                return
        reached.set()

    thread = threading.Thread(None, relay, "cuda_accel-stall", daemon=True)
    thread.start()
    try:
        yield
    finally:
        ended.set()
        thread.join()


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
