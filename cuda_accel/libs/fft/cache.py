"""Makes cuFFT's plans, and keeps those used last."""

from __future__ import annotations

import functools
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from ...core.errors import LibraryError, OutOfMemory
from ...driver.session.actor import Actor
from ...raw.library import Library
from .callbacks import attach
from .spec import KINDS, Spec, has_large_factor

MOST_PLANS = 64
MOST_BYTES = 1 << 30

# A long transform is split into short ones, so its tables stay small.
_MOST_TWIDDLES = 1 << 16
# Bluestein's tables have up to this many entries for each element.
_CHIRP_FACTOR = 8
_LINKING_ADVICE = (
    "cuFFT links the callbacks into its own kernels. Whatever both define must be static or "
    "inline, and nvJitLink must be at least as new as NVRTC."
)


class CacheInfo(NamedTuple):
    """The state of a device's plan cache."""

    plans: int
    max_plans: int
    #: An estimate of the device memory in the plans' tables.
    nbytes: int
    max_bytes: int
    #: How many plans have been made.
    built: int
    #: The most that one of the plans borrows from the pool while it runs.
    work_bytes: int


@dataclass(slots=True)
class Built:
    handle: int
    #: `cufftExec<kind>`, and that function unchecked.
    symbol: str
    execute: Callable[..., int]
    takes_direction: bool
    work_bytes: int
    table_bytes: int
    #: Host memory that cuFFT points to.
    lent: list[object]
    #: The stream and the work area that it was last given.
    stream: int = 0
    area: int = 0
    #: When it was last put on the stream.
    used: int = 0


def table_bytes(spec: Spec) -> int:
    """What a plan may hold on the device. cuFFT does not tell."""
    entries = (
        n * _CHIRP_FACTOR if has_large_factor(n) else min(n, _MOST_TWIDDLES) for n in spec.lengths
    )
    return sum(entries) * KINDS[spec.kind].alignment


class PlanCache:
    """Use it in the actor's turn. No plan owns a work area."""

    def __init__(self, actor: Actor, lib: Library) -> None:
        self._actor = actor
        self._lib = lib
        self._plans: OrderedDict[Spec, Built] = OrderedDict()
        self._built = 0
        self._max_bytes = min(MOST_BYTES, actor.session.properties.total_memory // 16)
        #: Device memory for the callbacks' data pointers, once a plan has a callback.
        self._slots = 0

    def find(self, spec: Spec) -> Built | None:
        if plan := self._plans.get(spec):
            self._plans.move_to_end(spec)
        return plan

    def get(self, spec: Spec) -> Built:
        if plan := self.find(spec):
            return plan
        # A plan that is over the limit by itself stays until the next one is made.
        self.shrink(MOST_PLANS - 1, self._max_bytes - table_bytes(spec))
        try:
            plan = self._build(spec)
        except OutOfMemory:
            self.shrink(0, 0)
            self._actor.session.relieve(in_turn=True)
            plan = self._build(spec)
        self._plans[spec] = plan
        self._built += 1
        return plan

    def slots(self, spec: Spec) -> int:
        """Where a plan's callbacks find their two data pointers."""
        self._slots = self._slots or self._actor.context.create("cuMemAlloc_v2", 32)
        return self._slots + 16 * spec.for_graphs

    def info(self) -> CacheInfo:
        work = max((plan.work_bytes for plan in self._plans.values()), default=0)
        count, nbytes = len(self._plans), self._table_bytes()
        return CacheInfo(count, MOST_PLANS, nbytes, self._max_bytes, self._built, work)

    def shrink(self, count: int, nbytes: int) -> None:
        """Destroy the plans used longest ago, each once the device has finished with it."""
        actor = self._actor
        while self._plans and (len(self._plans) > count or self._table_bytes() > nbytes):
            spec, plan = next(iter(self._plans.items()))
            if plan.used and plan.used >= actor.own_lane.done:
                actor.drain()
            del self._plans[spec]
            actor.dispose(plan, functools.partial(self._lib.cufftDestroy, plan.handle))

    def close(self) -> None:
        """Destroy everything. The stream is idle."""
        while self._plans:
            self._lib.cufftDestroy(self._plans.popitem()[1].handle)
        if self._slots:
            self._actor.cu.cuMemFree_v2(self._slots)

    def _table_bytes(self) -> int:
        return sum(plan.table_bytes for plan in self._plans.values())

    def _build(self, spec: Spec) -> Built:
        lib, out = self._lib, self._lib.ffi.new("cufftHandle*")
        execute = lib.unchecked(symbol := f"cufftExec{spec.kind}")
        lent: list[object] = []
        lib.cufftCreate(out)
        try:
            # For some lengths, such as primes, cuFFT synchronises the context.
            with self._actor.context.gate.no_capture():
                work_bytes = self._make(out[0], spec, lent)
        except BaseException as error:
            lib.unchecked("cufftDestroy")(out[0])
            if isinstance(error, LibraryError):
                error.add_note(f"The plan: {spec.kind}, lengths {spec.lengths}, batch {spec.batch}")
                if spec.load or spec.store:
                    error.add_note(_LINKING_ADVICE)
            raise
        takes_direction = not KINDS[spec.kind].real
        return Built(out[0], symbol, execute, takes_direction, work_bytes, table_bytes(spec), lent)

    def _make(self, handle: int, spec: Spec, lent: list[object]) -> int:
        lib, kind = self._lib, KINDS[spec.kind]
        lib.cufftSetAutoAllocation(handle, 0)
        if spec.load:
            lent.append(attach(lib, handle, "load", kind.source, spec.load, self.slots(spec)))
        if spec.store:
            lent.append(attach(lib, handle, "store", kind.target, spec.store, self.slots(spec) + 8))
        source, target = (
            (None if spec.basic else list(side.embed), side.stride, side.dist)
            for side in (spec.source, spec.target)
        )
        size = lib.ffi.new("size_t*")
        lib.cufftMakePlanMany64(
            handle, len(spec.lengths), list(spec.lengths), *source, *target,
            getattr(lib, f"CUFFT_{spec.kind}"), spec.batch, size,
        )  # fmt: skip
        return int(size[0])
