"""Errors that came to light while no caller was there to be told."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable, Iterator
from typing import Any

from ..core.errors import ContextPoisoned, KernelFault
from .reports import Reports
from .threads import log

_MOST_UNSEEN = 1024


class Failures:
    """Errors of submitted calls that no caller has seen yet, and those that kernels report."""

    def __init__(self) -> None:
        #: Made when the first kernel that may report is called.
        self.reports: Reports | None = None
        self._unseen: dict[tuple[type, str], BaseException] = {}
        # A fault ends many futures, some of them after a caller has seen it in the first.
        self._known_fault: tuple[type, str] | None = None
        self._bystanders: set[int] = set()
        self._lock = threading.RLock()

    def add(self, error: BaseException, unless_known: bool = False) -> None:
        with self._lock:
            if unless_known and self._key(error) == self._known_fault:
                return
            if len(self._unseen) < _MOST_UNSEEN:
                self._unseen.setdefault(self._key(error), error)
                return
        log.error("a submitted call failed, and nothing has waited for it: %s", error)

    @contextlib.contextmanager
    def unheeded(self) -> Iterator[None]:
        """What this thread meets in the block does not count as seen: it will not tell the user."""
        self._bystanders.add(threading.get_ident())
        try:
            yield
        finally:
            self._bystanders.discard(threading.get_ident())

    def seen(self, error: BaseException) -> None:
        if threading.get_ident() in self._bystanders:
            return
        self._tell(error)
        with self._lock:
            self._unseen.pop(self._key(error), None)
            if isinstance(error, ContextPoisoned):
                self._known_fault = self._key(error)

    def was_seen(self, fault: ContextPoisoned) -> bool:
        return self._key(fault) == self._known_fault

    def forget_faults(self) -> None:
        """For a restart, after which even the same words tell of a new fault."""
        with self._lock:
            for error in self._unseen.values():
                if isinstance(error, KernelFault) and not _was_told(error):
                    log.error(
                        "the device is restarted after a fault that no call raised: %s", error
                    )
            unseen = self._unseen.items()
            self._unseen = {k: e for k, e in unseen if not isinstance(e, ContextPoisoned)}
            self._known_fault = None

    def take(self) -> list[BaseException]:
        if not self._unseen:
            return []
        with self._lock:
            errors, self._unseen = list(self._unseen.values()), {}
        for error in errors:
            self._tell(error)
        return errors

    def check_reports(self) -> None:
        """Call it after a wait."""
        if self.reports:
            try:
                self.reports.check()
            except Exception as error:
                self.seen(error)
                raise

    def for_caller(self, finish: Callable[[Any], Any]) -> Callable[[Any], Any]:
        """`finish`, as the end of a wait that another thread makes on the caller's behalf."""
        return finish if self.reports is None else self.reports.for_caller(finish)

    def at_the_end(self, wait: Callable[[], object]) -> tuple[list[BaseException], ...]:
        """Make a device's last wait. Gives what no caller has been told of: what kernels did
        wrong, and then why submitted calls failed."""
        try:
            wait()
        except ContextPoisoned as fault:
            self.add(fault, unless_known=True)
        with self._lock:
            self._unseen = {k: e for k, e in self._unseen.items() if not _was_told(e)}
        errors = self.take() + (self.reports.take() if self.reports else [])
        grave = [e for e in errors if isinstance(e, ContextPoisoned) or Reports.is_report(e)]
        grave.sort(key=lambda error: not isinstance(error, ContextPoisoned))
        return grave, [error for error in errors if error not in grave]

    def _tell(self, error: BaseException) -> None:
        if isinstance(error, ContextPoisoned) and error._told == []:
            error._told.append(None)
        if self.reports:
            self.reports.told(error)

    @staticmethod
    def _key(error: BaseException) -> tuple[type, str]:
        # One failure reaches its future, its outputs and the calls that read them, as copies.
        return type(error), str(error)


def _was_told(error: BaseException) -> bool:
    return isinstance(error, ContextPoisoned) and bool(error._told)
