"""Makes cuFFT's plans."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from ....core.errors import LibraryError
from .callbacks import attach
from .spec import KINDS, Spec, has_large_factor

if TYPE_CHECKING:
    from .state import FftActor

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
class CufftPlan:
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


def build(actor: FftActor, spec: Spec) -> CufftPlan:
    """A plan with no work area of its own."""
    lib, out = actor.lib, actor.lib.ffi.new("cufftHandle*")
    execute = lib.unchecked(symbol := f"cufftExec{spec.kind}")
    lent: list[object] = []
    lib.cufftCreate(out)
    try:
        # For some lengths, such as primes, cuFFT synchronises the context.
        with actor.context.gate.no_capture():
            work_bytes = _make(actor, out[0], spec, lent)
    except BaseException as error:
        lib.unchecked("cufftDestroy")(out[0])
        if isinstance(error, LibraryError):
            error.add_note(f"The plan: {spec.kind}, lengths {spec.lengths}, batch {spec.batch}")
            if spec.load or spec.store:
                error.add_note(_LINKING_ADVICE)
        raise
    takes_direction = not KINDS[spec.kind].real
    return CufftPlan(out[0], symbol, execute, takes_direction, work_bytes, table_bytes(spec), lent)


def _make(actor: FftActor, handle: int, spec: Spec, lent: list[object]) -> int:
    lib, kind = actor.lib, KINDS[spec.kind]
    lib.cufftSetAutoAllocation(handle, 0)
    if spec.load:
        lent.append(attach(lib, handle, "load", kind.source, spec.load, actor.slots(spec)))
    if spec.store:
        lent.append(attach(lib, handle, "store", kind.target, spec.store, actor.slots(spec) + 8))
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
