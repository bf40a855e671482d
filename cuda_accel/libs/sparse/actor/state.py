"""Owns the cuSPARSE handle, the cuSOLVER handle for sparse systems, and the cached plans."""

from __future__ import annotations

import functools
import operator
from collections.abc import Hashable
from typing import TYPE_CHECKING

import numpy as np

from ....core.dtypes import DType
from ....core.memory import Block
from ..._shared.actor import LibraryActor
from ..._shared.cache import PlanCache
from ..._shared.descriptors import address_of
from ..._shared.dtypes import type_code
from .stored import arithmetic, is_double

if TYPE_CHECKING:
    from .products import ProductPlan

#: Alpha and beta: two numbers, or a block that holds both.
Scalars = tuple[complex, complex] | Block

MOST_PLANS = 128
MOST_PLAN_BYTES = 32 << 20


class SolverHandle(LibraryActor):
    """No actor of its own: `SparseActor` holds one, on its own stream and in its own turn."""

    library = "cusolver"
    lifecycle = ("cusolverSpCreate", "cusolverSpSetStream", "cusolverSpDestroy")


class SparseActor(LibraryActor):
    name = "sparse"
    library = "cusparse"
    lifecycle = ("cusparseCreate", "cusparseSetStream", "cusparseDestroy")

    @functools.cached_property
    def plans(self) -> PlanCache[Hashable, ProductPlan]:
        return PlanCache(
            MOST_PLANS,
            lambda plan: plan.job.close(),
            nbytes=operator.attrgetter("nbytes"),
            most_bytes=MOST_PLAN_BYTES,
        )

    @functools.cached_property
    def solver(self) -> SolverHandle:
        return SolverHandle(self.session, self.tracked)

    def configure(self) -> None:
        self.version = self.lib.version
        # cuSPARSE reads host scalars during the call, so one pair serves every call.
        pairs = np.zeros(2, np.complex64), np.zeros(2, np.complex128)
        self._pairs = [(pair, pair.ctypes.data, pair[1:].ctypes.data) for pair in pairs]
        outputs = self.lib.ffi.new("uint64_t[3]")
        #: Room for what functions return through pointers, and its address.
        self.outputs = outputs, address_of(self.lib.ffi, outputs)
        #: The pointer mode. None while it is changing, in case Ctrl-C interrupts that.
        self._on_device: bool | None = False

    def adjust(self, symbol: str, descriptor: int, *args: int) -> None:
        """As `call`, for a function that takes a descriptor in place of the handle."""
        if status := self.lib.unchecked(symbol)(descriptor, *args):
            raise self.lib.error(symbol, status)

    def scalars(self, scalars: Scalars, dtype: DType) -> tuple[int, int]:
        """The addresses of alpha and beta for data of `dtype`, with the pointer mode to match."""
        on_device = isinstance(scalars, Block)
        if self._on_device is not on_device:
            self._on_device = None
            self.call("cusparseSetPointerMode", int(on_device))
            self._on_device = on_device
        if isinstance(scalars, Block):
            return scalars.ptr, scalars.ptr + scalars.nbytes // 2
        # A complex number starts with its real part.
        pair, alpha, beta = self._pairs[is_double(dtype)]
        pair[0], pair[1] = scalars
        return alpha, beta

    def close(self) -> None:
        self.plans.close()
        if "solver" in vars(self):
            self.solver.close()
        super().close()


@functools.cache
def compute_code(dtype: DType) -> int:
    return type_code(arithmetic(dtype))
