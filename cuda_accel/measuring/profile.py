"""`dev.profile()`: starts and ends the mock's counting, and holds what it has counted.

Memory grows with the number of kernels, not launches. ptxas merges shared accesses, keeps arrays in
registers and spills, so the mock reads its cubin, and assembles raw or linked PTX when that is
first profiled. Without NVRTC, the counts follow the PTX.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import itertools
import operator
import os
from collections.abc import Callable
from typing import Self

from ..actors.port import Port
from ..compiler.demangle import demangle, spell
from ..core.counts import Counted, Counts, KernelCounts, LineCounts, summed
from ..core.errors import ContextPoisoned, GpuRuntimeError, Unrecoverable
from ..core.files import replacing
from ..driver.control.actor import control
from ..driver.session import Session
from ..driver.session.actor import Actor
from . import profile_html, profile_text

_keys = itertools.count()


class Profile:
    """What the kernels of a `with dev.profile()` block did. Read it once the block has ended.

    `str` gives the worst lines as text, and a notebook shows a heat map of the source. After a
    fault it holds what ran until then. An isolated device loses that with its worker, and reading
    then raises `Unrecoverable`.
    """

    def __init__(self, port: Port) -> None:
        self._port = port
        self._finish: Callable[[], Counted | None] | None = None
        self._ended = False
        self._result: Counted | None = None

    def __enter__(self) -> Self:
        if self._finish is not None:
            raise RuntimeError("a profile serves one block: call dev.profile() again")
        port = self._port
        port.before_wait("dev.profile")
        port.synchronize(None)
        backend = port.backend
        self._finish = _start(backend) if isinstance(backend, Session) else _start_in_worker(port)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        assert self._finish is not None
        try:
            if kind is None and self._is_running():
                self._port.synchronize(None)
        finally:
            self._ended = True
            if counted := self._finish():
                self._result = counted._replace(kernels=list(map(_spelled, counted.kernels)))

    def _is_running(self) -> bool:
        """Not if the block has closed the device, or has met its fault and gone on."""
        try:
            self._port.backend.check()
        except GpuRuntimeError as error:
            return isinstance(error, ContextPoisoned) and not self._port.failures.was_seen(error)
        return True

    @property
    def _counted(self) -> Counted:
        if not self._ended:
            raise RuntimeError("read a profile after its `with dev.profile() as p:` block")
        if self._result is None:
            raise Unrecoverable(
                "the counts were lost with the device's worker, which ended within the block: to "
                "profile up to a fault, open the device without isolate=True"
            )
        return self._result

    @property
    def kernels(self) -> list[KernelCounts]:
        """A row for each kernel and size of block, in the order of their first launches."""
        return list(self._counted.kernels)

    @functools.cached_property
    def lines(self) -> list[LineCounts]:
        """A row for each line that those kernels have code for, run or not, in source order."""
        rows: dict[tuple[int, int], list[LineCounts]] = {}
        for row in (row for kernel in self.kernels for row in kernel.lines):
            rows.setdefault((row._listing, row.line), []).append(row)
        return [dataclasses.replace(same[0], **summed(same)) for _, same in sorted(rows.items())]

    @property
    def totals(self) -> Counts:
        """The sums over all lines."""
        return Counts(**summed(self.lines))

    def text(self, limit: int | None = 20) -> str:
        """The kernels, and their `limit` worst lines with the source. None gives all that ran."""
        if limit is not None and operator.index(limit) < 0:
            raise ValueError(f"limit must be None, or 0 or more, not {limit}")
        return profile_text.report(self._counted, self.lines, limit)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the heat map as one self-contained HTML file, with no scripts."""
        page = profile_html.page(self._counted, self.lines)
        with replacing(path) as file:
            file.write(page.encode())

    def __str__(self) -> str:
        return self.text() if self._result else repr(self)

    def __repr__(self) -> str:
        if self._result is None:
            return f"<Profile, {'lost with its worker' if self._ended else 'not finished'}>"
        launches = sum(kernel.launches for kernel in self.kernels)
        return f"<Profile of {profile_text.counted(launches, 'launch')}: {self.totals}>"

    def _repr_html_(self) -> str | None:
        return profile_html.fragment(self._counted, self.lines) if self._result else None


def _spelled(kernel: KernelCounts) -> KernelCounts:
    """With the template arguments that tell instances apart."""
    symbol = demangle(kernel.symbol)
    return dataclasses.replace(kernel, name=(symbol and spell(symbol.name)) or kernel.name)


def _start(session: Session) -> Callable[[], Counted]:
    observer = session.platform.observer
    assert observer is not None, "the device has checked that it can profile"
    return observer.start_profile(session.properties.device_id)


def _start_in_worker(port: Port) -> Callable[[], Counted | None]:
    key = "profile", next(_keys)
    control(port, _begin, key)

    def finish() -> Counted | None:
        with contextlib.suppress(ContextPoisoned, Unrecoverable), port.failures.unheeded():
            counted: Counted | None = control(port, _end, key)
            return counted
        return None

    return finish


def _begin(actor: Actor, key: tuple[str, int]) -> None:
    actor.session.kept[key] = _start(actor.session)


def _end(actor: Actor, key: tuple[str, int]) -> Counted | None:
    finish = actor.session.kept.pop(key, None)
    return finish() if finish else None
