"""Errors that a kernel finds in its data, raised by the next wait at no cost to that wait.

The kernel writes a record in page-locked host memory: see kernels/tensor/report.cuh.
"""

from __future__ import annotations

import copy
import itertools
import struct
import threading
import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.host import owner_of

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
    """A thread. If another's wait finds its error, it is still owed that at its own next wait."""

    __slots__ = ("__weakref__", "owed", "record")

    def __init__(self, record: int) -> None:
        self.record = record
        self.owed: Exception | None = None


class Reports:
    def __init__(self, table: NDArray[np.uint8], address: int) -> None:
        """`address` is the device's for `table`, which is pinned."""
        self.block = owner_of(table).block
        self._address = address
        self._records = table.view(np.int64).reshape(-1, _WORDS)[1:]
        self._records[:, _FLAG] = address
        self._flag = table.data
        self._lock = threading.RLock()
        self._local = threading.local()
        self._numbers = itertools.count()
        self._callers = weakref.WeakSet[_Caller]()

    def token(self, problem: Problem) -> int:
        """What a kernel passes to `report`."""
        caller = getattr(self._local, "caller", None) or self._caller()
        return self._address + _RECORD_BYTES * (1 + caller.record) + problem.kind

    def check(self) -> None:
        caller = getattr(self._local, "caller", None)
        if self._flag[0] or (caller and caller.owed):
            self._check(caller)

    def for_caller(self, finish: Callable[[Any], Any]) -> Callable[[Any], Any]:
        caller = self._caller()

        def checked(result: Any) -> Any:
            other, self._local.caller = getattr(self._local, "caller", None), caller
            try:
                self.check()
                return finish(result)
            finally:
                self._local.caller = other

        return checked

    def take(self) -> list[BaseException]:
        """What no wait has raised."""
        return [error for _, error in self._found()]

    @staticmethod
    def is_report(error: BaseException) -> bool:
        return isinstance(error, IndexError) or _NOTE in getattr(error, "__notes__", ())

    def _caller(self) -> _Caller:
        caller: _Caller | None = getattr(self._local, "caller", None)
        if caller is None:
            with self._lock:
                taken = {each.record for each in self._callers}
                # In rotation, since a thread's kernels may outlive it.
                numbers = (next(self._numbers) % _RECORDS for _ in range(_RECORDS))
                record = next((number for number in numbers if number not in taken), 0)
                self._callers.add(caller := _Caller(record))
            self._local.caller = caller
        return caller

    def _check(self, waiter: _Caller | None) -> None:
        with self._lock:
            found = self._found()
            for record, error in found:
                for caller in self._callers:
                    if caller.record == record:
                        caller.owed = caller.owed or copy.copy(error)
            errors = [error for _, error in found]
            if waiter and waiter.owed:
                errors, waiter.owed = [waiter.owed], None
        if errors:
            raise errors[0]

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
