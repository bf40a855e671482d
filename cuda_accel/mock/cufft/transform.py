"""One execution of a mock plan, with cuFFT's quirks."""

from __future__ import annotations

import numpy as np

from ..machine import Machine
from ..objects import Work
from ..toolkit import ILLEGAL_ADDRESS, Access, Fault, Values, vector
from .plans import Geometry, Plan

_GARBAGE = complex("nan+nanj")


class Execution:
    def __init__(
        self,
        machine: Machine,
        plan: Plan,
        geometry: Geometry,
        source: int,
        target: int,
        direction: int,
    ) -> None:
        self._lock = machine.lock
        self._plan = plan
        self._geometry = geometry
        self._direction = direction
        self._source, self._target = geometry.arrays(source, target)
        count = geometry.work_size // geometry.complex.stored.itemsize
        self._area = vector("the work area", plan.area, geometry.complex, count)

    def run(self, access: Access, work: Work | None = None) -> None:
        """A plan with callbacks needs `work`."""
        plan, source, target = self._plan, self._source, self._target
        if plan.destroyed:
            raise Fault(ILLEGAL_ADDRESS, "the plan was destroyed before it ran")
        if plan.load and work:
            values = plan.load.load(work, source)
        else:
            with self._lock:
                values = access.load(source)
        with np.errstate(all="ignore"):
            result = self._transformed(values.astype(np.result_type(values, np.float64)))
            result = target.element.encode(result)
        with self._lock:
            access.store(self._area, _GARBAGE)
            if self._geometry.to_real and source.address != target.address:
                access.store(source, _GARBAGE)
        if plan.store and work:
            plan.store.store(work, target, result)
        else:
            with self._lock:
                access.store(target, result)

    def _transformed(self, values: Values) -> Values:
        """No direction is normalised."""
        geometry, axes = self._geometry, tuple(range(1, values.ndim))
        if geometry.to_real:
            return _complex_to_real(values, geometry.lengths[-1], axes)
        if geometry.real:
            return np.fft.rfftn(values, axes=axes)
        if self._direction < 0:
            return np.fft.fftn(values, axes=axes)
        return np.fft.ifftn(values, axes=axes, norm="forward")


def _complex_to_real(half: Values, length: int, axes: tuple[int, ...]) -> Values:
    """cuFFT's result is undefined unless the input is Hermitian, so here what is not leaks in."""
    if axes[:-1]:
        half = np.fft.ifftn(half, axes=axes[:-1], norm="forward")
    stray = half[..., :1].imag + (0 if length % 2 else half[..., -1:].imag)
    return np.asarray(np.fft.irfft(half, length, norm="forward") + stray)
