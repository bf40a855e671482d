"""Puts a probe where the mock runs: in this process, or in an isolated device's worker."""

from __future__ import annotations

import contextlib
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, cast

from ..core.errors import ContextPoisoned, NotSupported, Unrecoverable
from ..device import Device
from ..driver.control.actor import control
from ..driver.session import Session
from ..driver.session.actor import Actor
from ..raw.platform import MockPlatform

if TYPE_CHECKING:
    from ..mock.machine import Call, Machine


class Probe:
    """Sees each C call from `attach` until `detach`."""

    def __call__(self, call: Call) -> None:
        """It may block, raise, or change the call."""

    def attach(self, machine: Machine) -> None:
        # A restart hands this same list to the next machine.
        self._interceptors = machine.interceptors
        self._interceptors.append(self)

    def detach(self) -> None:
        self._interceptors.remove(self)


#: Calls the probe's method of that name. None once the probe has gone with its worker.
Ask = Callable[[str], Any]

_keys = itertools.count()


def machine_of(session: Session) -> Machine:
    return cast(MockPlatform, session.platform).machine


@contextlib.contextmanager
def placed(dev: Device, what: str, kind: type[Probe], *args: Any) -> Iterator[Ask]:
    """Attach `kind(*args)` for the length of the block."""
    if dev.backend != "mock":
        raise NotSupported(f"{what} needs a mock device, not {dev!r}: use open_device(mock=True)")
    backend = dev._port.backend
    ask: Ask
    if isinstance(backend, Session):
        probe = kind(*args)
        probe.attach(machine_of(backend))
        ask = lambda method: getattr(probe, method)()  # noqa: E731
    else:
        ask = _in_worker(dev, kind, args)
    try:
        yield ask
    finally:
        ask("detach")


def _in_worker(dev: Device, kind: type[Probe], args: tuple[Any, ...]) -> Ask:
    port, key = dev._port, next(_keys)
    control(port, _attach, key, kind, args)
    generation = dev.generation

    def ask(method: str) -> Any:
        with contextlib.suppress(ContextPoisoned, Unrecoverable), port.failures.unheeded():
            return control(port, _ask, key, method) if dev.generation == generation else None
        return None

    return ask


def _attach(actor: Actor, key: int, kind: type[Probe], args: tuple[Any, ...]) -> None:
    actor.session.kept["probe", key] = probe = kind(*args)
    probe.attach(machine_of(actor.session))


def _ask(actor: Actor, key: int, method: str) -> Any:
    kept = actor.session.kept
    probe = kept.pop(("probe", key), None) if method == "detach" else kept.get(("probe", key))
    return probe and getattr(probe, method)()
