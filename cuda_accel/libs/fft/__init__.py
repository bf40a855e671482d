"""The cuFFT actor."""

from __future__ import annotations

from ...actors.port import Port
from ...core.layout import ShapeLike
from ...core.protocols import FftKind, KernelOp
from .actor import FftActor
from .cache import CacheInfo
from .callbacks import FftCallback
from .plan import FftPlan, read_plan, staged
from .transforms import Transforms

__all__ = ["Fft", "FftCallback", "FftPlan"]


class Fft(Transforms):
    """`dev.fft`: the functions of `numpy.fft`, and below them cuFFT's own plans.

    Any thread may call it. Arguments are checked before anything is queued. A call waits for the
    device only when it has to make a plan.
    """

    def __init__(self, port: Port) -> None:
        self._port = port

    def plan(
        self,
        shape: ShapeLike,
        kind: str | FftKind = "C2C",
        batch: int | None = None,
        *,
        inembed: ShapeLike | None = None,
        istride: int = 1,
        idist: int | None = None,
        onembed: ShapeLike | None = None,
        ostride: int = 1,
        odist: int | None = None,
        load: FftCallback | None = None,
        store: FftCallback | None = None,
    ) -> FftPlan:
        """A plan for `batch` transforms of `shape`, which has 1 to 3 axes.

        `kind` is "R2C", "C2R", "C2C", "D2Z", "Z2D", "Z2Z" or an `FftKind`. Input element (i, j) of
        transform b is at `b * idist + (i * inembed[1] + j) * istride`, and the output likewise. By
        default both are packed. A callback that does not compile raises `CompileError`.
        """
        for name, callback in (("load", load), ("store", store)):
            if not isinstance(callback, FftCallback | None):
                raise TypeError(f"{name} must be an FftCallback, not {type(callback).__name__}")
        port, sides = self._port, ((inembed, istride, idist), (onembed, ostride, odist))
        spec, direction = read_plan(shape, kind, batch, *sides)
        args, given = (staged(spec, bool(load)), load, store), (spec.source, direction, bool(batch))
        op = KernelOp("make an fft plan", FftActor, FftActor.prepare, args)
        return port.fetch(op, lambda made: FftPlan(port, made[0], made[1], *given))

    def cache_info(self) -> CacheInfo:
        """The plan cache's `plans` and `nbytes`, their limits, and more."""
        op = KernelOp("fft cache info", FftActor, FftActor.cache_info)
        return self._port.fetch(op, lambda info: info)  # type: ignore[no-any-return]

    def clear_cache(self) -> None:
        """Destroy the cached plans, once they have run. Each is made again when it is needed."""
        self._port.run(KernelOp("clear the fft cache", FftActor, FftActor.clear_cache))
