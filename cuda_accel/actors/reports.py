"""Errors that a kernel finds in its data, raised by the next wait at no cost to that wait.

The kernel writes a record in page-locked host memory: see kernels/tensor/report.cuh.

Several errors between two waits are raised as one. A submitted `take` or `index_add` without `out`
fails only its own future.
"""

from __future__ import annotations

import copy
import itertools
import struct
import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.host import owner_of
from .recording import current_task

_RECORD_BYTES = 64
_RECORDS = 255
#: The flag that says to look, and then the records.
TABLE_BYTES = _RECORD_BYTES * (1 + _RECORDS)
_WORDS = _RECORD_BYTES // 8
_FLAG, _KIND, _FIRST, _SECOND = range(4)
_NOTE = "An earlier call found this on the device. Its result is not to be used."


_problems: list[Problem] = []


class Problem:
    """Make each once, at import."""

    def __init__(self, error: type[Exception], message: str, numbers: str = "qq") -> None:
        """`message` is formatted with the kernel's two numbers. For each, `numbers` has the
        `struct` code that reads its 64 bits: "q", "Q" or "d"."""
        self.error, self.message, self.numbers = error, message, numbers
        _problems.append(self)
        #: It travels in the low bits of a record's address.
        self.kind = _problems.index(self) + 1
        assert self.kind < _RECORD_BYTES


class _Caller:
    """A thread or a task. Whoever else's wait finds its error, it is owed that until it is told."""

    __slots__ = ("__weakref__", "record", "reports", "who")

    def __init__(self, who: int, record: int) -> None:
        self.who, self.record = who, record
        #: The number of the last `Reports` that it was made known to.
        self.reports = 0


class _Receipt(weakref.ref[_Caller]):
    def __reduce__(self) -> tuple[Any, ...]:
        return _nobody, ()  # The error may be pickled.


def _nobody() -> None:
    return None


# What a task inherits serves it for waits. For its own kernels it takes a new one.
_caller = ContextVar[_Caller | None]("caller", default=None)
# In rotation, since kernels may outlive their caller. Tasks, being many, share no thread's record.
_for_threads, _for_tasks = itertools.cycle(range(64)), itertools.cycle(range(64, _RECORDS))
_numbers = itertools.count(1)


class Reports:
    def __init__(self, table: NDArray[np.uint8], address: int, earlier: Reports | None) -> None:
        """`address` is the device's for the pinned `table`. `earlier` served until a restart."""
        self.block = owner_of(table).block
        self._address = address
        self._records = table.view(np.int64).reshape(-1, _WORDS)[1:]
        self._records[:, _FLAG] = address
        self._flag = table.data
        self._lock = threading.RLock()
        self._number = next(_numbers)
        self._callers = weakref.WeakSet[_Caller]()
        self._owed = weakref.WeakKeyDictionary[_Caller, Exception]()
        self._check_owed = False
        if earlier:
            self._records[:, _KIND:], self._flag[0] = earlier._records[:, _KIND:], 1
            self._callers, self._owed = earlier._callers, earlier._owed

    def token(self, problem: Problem) -> int:
        """What a kernel passes to `report`."""
        caller, task = _caller.get(), current_task()
        who = threading.get_ident() if task is None else id(task)
        if caller is None or caller.who != who:
            _caller.set(caller := _Caller(who, next(_for_threads if task is None else _for_tasks)))
        if caller.reports != self._number:
            with self._lock:
                self._callers.add(caller)
            caller.reports = self._number
        return self._address + _RECORD_BYTES * (1 + caller.record) + problem.kind

    def check(self) -> None:
        if self._flag[0] or self._check_owed:
            self._check(_caller.get())

    def for_caller(self, finish: Callable[[Any], Any]) -> Callable[[Any], Any]:
        caller = _caller.get()

        def checked(result: Any) -> Any:
            before = _caller.set(caller)
            try:
                self.check()
                return finish(result)
            finally:
                _caller.reset(before)

        return checked

    def told(self, error: BaseException) -> None:
        """It has reached a user. One that went into a future may never."""
        if self._check_owed:
            with self._lock:
                if (receipt := getattr(error, "_owed_to", None)) and (caller := receipt()):
                    self._owed.pop(caller, None)
                self._check_owed = bool(self._owed)

    def take(self) -> list[BaseException]:
        """What no wait has raised."""
        return [error for _, error in self._found()]

    @staticmethod
    def is_report(error: BaseException) -> bool:
        return isinstance(error, IndexError) or _NOTE in getattr(error, "__notes__", ())

    def _check(self, waiter: _Caller | None) -> None:
        with self._lock:
            found = self._found() if self._flag[0] else []
            for record, error in found:
                for caller in self._callers:
                    if caller.record == record:
                        self._owed.setdefault(caller, copy.copy(error))
            self._check_owed = bool(self._owed)
            if waiter and waiter in self._owed:
                found = [(waiter.record, copy.copy(self._owed[waiter]))]
                found[0][1]._owed_to = _Receipt(waiter)  # type: ignore[attr-defined]
        if found:
            raise found[0][1]

    def _found(self) -> list[tuple[int, Exception]]:
        found = []
        with self._lock:
            # First, since a kernel sets it last.
            self._flag[0] = 0
            for number in np.flatnonzero(self._records[:, _KIND]):
                record = self._records[number]
                problem = _problems[record[_KIND] - 1]
                values = struct.unpack(problem.numbers, record[_FIRST : _SECOND + 1].tobytes())
                record[_KIND] = 0
                error = problem.error(problem.message.format(*values))
                error.add_note(_NOTE)
                found.append((int(number), error))
        return found
