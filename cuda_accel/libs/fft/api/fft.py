"""`dev.fft`: the functions of `numpy.fft`, and cuFFT's own plans."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Literal, Protocol, cast

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.layout import Shape, ShapeLike
from ....core.protocols import FftKind, KernelOp
from ....core.spellings import LibrarySpellings
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import attempt
from ..._shared.overlap import shares_memory
from ..actor import FftActor, FftCallback
from ..actor.state import CacheInfo
from ..prepare.plans import read_plan, staged
from ..prepare.program import LOW_BITS, program_for
from ..prepare.request import Lengths, as_ints
from .plan import FftPlan

Norm = Literal["backward", "ortho", "forward"] | None
Ints = Sequence[int] | None
Out = GpuBuffer | None

_TRANSFORM, _AGAIN = FftActor.transform, FftActor.transform_again


class _Along(Protocol):
    def __call__(
        self, a: GpuBuffer, n: int | None = ..., axis: int = ..., norm: Norm = ..., out: Out = ...
    ) -> GpuBuffer: ...


class _Over(Protocol):
    def __call__(
        self, a: GpuBuffer, s: Ints = ..., axes: Ints = ..., norm: Norm = ..., out: Out = ...
    ) -> GpuBuffer: ...


def _along(name: str, doc: str) -> _Along:
    """The method for a transform along one axis."""

    def method(
        self: Fft, a: GpuBuffer, n: int | None = None, axis: int = -1, norm: Norm = None,
        out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        try:
            lengths, axes = None if n is None else (operator.index(n),), (operator.index(axis),)
        except TypeError:
            raise TypeError(f"n and axis must be ints, not {n!r} and {axis!r}") from None
        return self._transform(name, a, lengths, axes, norm, out)

    method.__name__, method.__qualname__, method.__doc__ = name, f"Fft.{name}", doc
    return cast(_Along, method)


def _over(name: str, usual: Ints, doc: str) -> _Over:
    """The method for a transform over several axes, which are by default the `usual` ones."""

    def method(
        self: Fft, a: GpuBuffer, s: Ints = None, axes: Ints = usual, norm: Norm = None,
        out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        lengths = as_ints(s, "s", blanks=True)
        return self._transform(name, a, lengths, as_ints(axes, "axes"), norm, out)

    method.__name__, method.__qualname__, method.__doc__ = name, f"Fft.{name}", doc
    return cast(_Over, method)


class Fft(LibrarySpellings):
    """`dev.fft`: the functions of `numpy.fft`, and below them cuFFT's own plans.

    Any thread may call it. Arguments are checked before anything is queued. A call waits for the
    device only when it has to make a plan.
    """

    _namesake = "Fft"

    fft = _along(
        "fft", "The discrete Fourier transform along one axis, cut or padded with zeros to `n`."
    )
    ifft = _along("ifft", "The inverse of `fft`.")
    rfft = _along("rfft", "The first `n // 2 + 1` terms of the transform of real numbers.")
    irfft = _along(
        "irfft", "The inverse of `rfft`. Without `n`, the result's length is taken to be even."
    )
    fft2 = _over(
        "fft2",
        (-2, -1),
        "The transform over `axes`, by default the last two axes, cut or padded to `s`.",
    )
    ifft2 = _over("ifft2", (-2, -1), "The inverse of `fft2`.")
    rfft2 = _over("rfft2", (-2, -1), "As `fft2`, for real numbers: the last of `axes` is halved.")
    irfft2 = _over(
        "irfft2",
        (-2, -1),
        "The inverse of `rfft2`. Without `s`, the last length is taken to be even.",
    )
    fftn = _over(
        "fftn", None, "The transform over `axes`, by default every axis, cut or padded to `s`."
    )
    ifftn = _over("ifftn", None, "The inverse of `fftn`.")
    rfftn = _over("rfftn", None, "As `fftn`, for real numbers: the last of `axes` is halved.")
    irfftn = _over(
        "irfftn", None, "The inverse of `rfftn`. Without `s`, the last length is taken to be even."
    )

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

        For a real transform, `shape` is that of the real side. Inputs may overlap, but outputs may
        not.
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

    def _transform(
        self,
        name: str,
        a: GpuBuffer,
        lengths: Lengths | None,
        axes: Shape | None,
        norm: Norm,
        out: Out,
    ) -> GpuBuffer:
        port = self._port
        source = port.read(a, "a")
        src = source.ptr + a._offset
        if out is None:
            program = program_for(name, a._layout, src & LOW_BITS, lengths, axes, norm, None, 0)
            out = port.empty(program.result)
            target = out._allocation.block
            dst, whole = target.ptr, True
        else:
            target = port.write(out, "out")
            dst, whole = target.ptr + out._offset, out._layout.nbytes == target.nbytes
            program = program_for(
                name, a._layout, src & LOW_BITS, lengths, axes, norm, out._layout, dst & LOW_BITS
            )
            same = dst == src and out._layout is a._layout
            if target is source and not same and shares_memory(out, a):
                result = self._transform(name, a, lengths, axes, norm, None)
                port.parts[Arrays].copy(out, result, FftActor)
                return out
        _, steps, temporaries = program
        if len(steps) == 1 and steps[0].run is _TRANSFORM:
            ends = dst, src, *steps[0].args
            if attempt(port, FftActor, name, _AGAIN, ends, (source,), (target,)):
                return out
        addresses, writes = [src, dst], [target]
        for nbytes in temporaries:
            writes.append(port.backend.allocate(nbytes))
            addresses.append(writes[-1].ptr)
        if steps:
            args = (steps, addresses)
            port.run(KernelOp(name, FftActor, FftActor.perform, args, (source,), (*writes,), whole))
        return out
