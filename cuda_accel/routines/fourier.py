"""`numpy.fft`."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from numpy.typing import DTypeLike

from ..core.arithmetic import Axis
from ..core.buffer import GpuBuffer
from ..device import Device
from .devices import chosen
from .joining import roll
from .operands import Out, axes_of, one_of
from .ranges import arange, iota
from .table import implements

_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward", "ortho": "ortho"}


def _along(name: str) -> Callable[..., GpuBuffer]:
    def transform(
        a: GpuBuffer, n: int | None = None, axis: int = -1, norm: str | None = None, out: Out = None
    ) -> GpuBuffer:
        return getattr(a._device.fft, name)(a, n, axis, norm, out)

    transform.__name__ = transform.__qualname__ = name
    return implements(f"fft.{name}")(transform)


def _over(name: str) -> Callable[..., GpuBuffer]:
    def transform(
        a: GpuBuffer, s: Sequence[int] | None = None,
        axes: Sequence[int] | None = (-2, -1) if name.endswith("2") else None,
        norm: str | None = None, out: Out = None,
    ) -> GpuBuffer:  # fmt: skip
        return getattr(a._device.fft, name)(a, s, axes, norm, out)

    transform.__name__ = transform.__qualname__ = name
    return implements(f"fft.{name}")(transform)


fft, ifft, rfft, irfft = map(_along, ("fft", "ifft", "rfft", "irfft"))
fft2, ifft2, rfft2, irfft2 = map(_over, ("fft2", "ifft2", "rfft2", "irfft2"))
fftn, ifftn, rfftn, irfftn = map(_over, ("fftn", "ifftn", "rfftn", "irfftn"))


@implements("fft.hfft")
def hfft(
    a: GpuBuffer, n: int | None = None, axis: int = -1, norm: str | None = None, out: Out = None
) -> GpuBuffer:
    one_of(norm, "norm", *_OPPOSITE)
    return irfft(a.conj(), n, axis, _OPPOSITE[norm], out)


@implements("fft.ihfft")
def ihfft(
    a: GpuBuffer, n: int | None = None, axis: int = -1, norm: str | None = None, out: Out = None
) -> GpuBuffer:
    one_of(norm, "norm", *_OPPOSITE)
    result = rfft(a, n, axis, _OPPOSITE[norm], out)
    return a.device.tensor.conjugate(result, result)


@implements("fft.fftshift")
def fftshift(x: GpuBuffer, axes: Axis = None) -> GpuBuffer:
    axes = axes_of(x, axes)
    return roll(x, [x.shape[axis] // 2 for axis in axes], axes)


@implements("fft.ifftshift")
def ifftshift(x: GpuBuffer, axes: Axis = None) -> GpuBuffer:
    axes = axes_of(x, axes)
    return roll(x, [-(x.shape[axis] // 2) for axis in axes], axes)


def _frequencies(cycles: GpuBuffer, n: int, d: float, dtype: DTypeLike | None) -> GpuBuffer:
    return (cycles * (1.0 / (n * d))).astype(float if dtype is None else dtype, copy=False)


def fftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: Device | None = None
) -> GpuBuffer:
    return _frequencies(ifftshift(arange(-(n // 2), (n + 1) // 2, device=device)), n, d, dtype)


def rfftfreq(
    n: int, /, *, d: float = 1.0, dtype: DTypeLike | None = None, device: Device | None = None
) -> GpuBuffer:
    return _frequencies(iota(chosen(device), n // 2 + 1), n, d, dtype)
