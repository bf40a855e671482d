"""Level 1. A routine's leading parameters come from the table of names; the rest are C's."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..lib import Status
from ..toolkit import Access, Element, Values, vector
from .base import BF16, F16, F32, I32, I64, REAL, Handles


class Vectors(Handles):
    def axpy(
        self, t: Element, handle: int, n: int, alpha: int, x: int, incx: int, y: int, incy: int
    ) -> None:
        state = self.state(handle)
        xs, ys = vector("x", x, t, n, incx), vector("y", y, t, n, incy)
        p = self.scalar(state, "alpha", alpha, _arithmetic(t))

        def compute(memory: Access) -> None:
            if p(memory):
                memory.store(ys, p(memory) * memory.load(xs) + memory.load(ys))

        self.launch(state, compute)

    def scal(
        self, t: Element, factor: Element, handle: int, n: int, alpha: int, x: int, incx: int
    ) -> None:
        state = self.state(handle)
        xs, p = (
            vector("x", x, t, _forwards(n, incx), incx),
            self.scalar(state, "alpha", alpha, factor),
        )
        self.launch(state, lambda memory: memory.store(xs, p(memory) * memory.load(xs)))

    def copy(self, t: Element, handle: int, n: int, x: int, incx: int, y: int, incy: int) -> None:
        xs, ys = vector("x", x, t, n, incx), vector("y", y, t, n, incy)
        self.launch(self.state(handle), lambda memory: memory.store(ys, memory.load(xs)))

    def swap(self, t: Element, handle: int, n: int, x: int, incx: int, y: int, incy: int) -> None:
        xs, ys = vector("x", x, t, n, incx), vector("y", y, t, n, incy)

        def compute(memory: Access) -> None:
            old_x, old_y = memory.load(xs), memory.load(ys)
            memory.store(xs, old_y)
            memory.store(ys, old_x)

        self.launch(self.state(handle), compute)

    def rot(
        self, t: Element, sine: Element, handle: int, n: int, x: int, incx: int, y: int, incy: int,
        c: int, s: int,
    ) -> None:  # fmt: skip
        state = self.state(handle)
        xs, ys = vector("x", x, t, n, incx), vector("y", y, t, n, incy)
        cos, sin = self.scalar(state, "c", c, REAL[t]), self.scalar(state, "s", s, sine)

        def compute(memory: Access) -> None:
            old_x, old_y = memory.load(xs), memory.load(ys)
            memory.store(xs, cos(memory) * old_x + sin(memory) * old_y)
            memory.store(ys, cos(memory) * old_y - np.conj(sin(memory)) * old_x)

        self.launch(state, compute)

    def dot(
        self, t: Element, product: Callable[[Values, Values], Any], handle: int, n: int,
        x: int, incx: int, y: int, incy: int, result: int,
    ) -> None:  # fmt: skip
        xs, ys = vector("x", x, t, n, incx), vector("y", y, t, n, incy)
        state = self.state(handle)
        self.reduce(state, result, t, lambda memory: product(memory.load(xs), memory.load(ys)))

    def nrm2(self, t: Element, handle: int, n: int, x: int, incx: int, result: int) -> None:
        xs = vector("x", x, t, _forwards(n, incx), incx)

        def compute(memory: Access) -> Any:
            # Like cuBLAS, this does not overflow on the way to a norm that fits.
            return np.hypot.reduce(np.abs(memory.load(xs)).astype(np.float64), initial=0.0)

        self.reduce(self.state(handle), result, REAL[t], compute)

    def asum(self, t: Element, handle: int, n: int, x: int, incx: int, result: int) -> None:
        xs, state = vector("x", x, t, _forwards(n, incx), incx), self.state(handle)
        self.reduce(state, result, REAL[t], lambda memory: _magnitudes(memory.load(xs)).sum())

    def search(
        self, t: Element, find: Callable[[Values], Any], handle: int, n: int, x: int, incx: int,
        result: int,
    ) -> None:  # fmt: skip
        xs = vector("x", x, t, _forwards(n, incx), incx)

        def compute(memory: Access) -> Any:
            return find(_magnitudes(memory.load(xs))) + 1 if xs.shape[0] else 0

        index = I64 if self.function.endswith("_64") else I32
        self.reduce(self.state(handle), result, index, compute)

    def axpy_ex(
        self, handle: int, n: int, alpha: int, alpha_type: int, x: int, x_type: int, incx: int,
        y: int, y_type: int, incy: int, execution: int,
    ) -> None:  # fmt: skip
        t = self._typed(x_type, same=(y_type,), arithmetic=(alpha_type, execution))
        self.axpy(t, handle, n, alpha, x, incx, y, incy)

    def scal_ex(
        self, handle: int, n: int, alpha: int, alpha_type: int, x: int, x_type: int, incx: int,
        execution: int,
    ) -> None:  # fmt: skip
        t = self._typed(x_type, same=(), arithmetic=(alpha_type, execution))
        self.scal(t, _arithmetic(t), handle, n, alpha, x, incx)

    def dot_ex(
        self, product: Callable[[Values, Values], Any], handle: int, n: int,
        x: int, x_type: int, incx: int, y: int, y_type: int, incy: int,
        result: int, result_type: int, execution: int,
    ) -> None:  # fmt: skip
        t = self._typed(x_type, same=(y_type, result_type), arithmetic=(execution,))
        self.dot(t, product, handle, n, x, incx, y, incy, result)

    def nrm2_ex(
        self, handle: int, n: int, x: int, x_type: int, incx: int, result: int, result_type: int,
        execution: int,
    ) -> None:  # fmt: skip
        t = self._typed(x_type, same=(), arithmetic=())
        if (self.element(result_type), self.element(execution)) != (REAL[t], _arithmetic(REAL[t])):
            raise Status(self.not_supported, f"the other types do not go with {t.name} data")
        self.nrm2(t, handle, n, x, incx, result)

    def _typed(self, data: int, same: tuple[int, ...], arithmetic: tuple[int, ...]) -> Element:
        """The type of an Ex routine's data, checked to go with its other types."""
        t = self.element(data)
        if (
            t not in REAL
            or any(other != data for other in same)
            or any(self.element(other) != _arithmetic(t) for other in arithmetic)
        ):
            raise Status(self.not_supported, f"the other types do not go with {t.name} data")
        return t


def _arithmetic(t: Element) -> Element:
    return F32 if t in (F16, BF16) else t


def _forwards(n: int, inc: int) -> int:
    """Routines on one vector take it for empty unless its increment is positive."""
    return n if inc > 0 else 0


def _magnitudes(values: Values) -> Values:
    return np.asarray(np.abs(values.real) + np.abs(values.imag))
