"""Launches of kernels/fft.cu, worked out ahead from layouts."""

from __future__ import annotations

import struct
from typing import NamedTuple

from ....core.layout import Layout, Shape
from ....driver.memory import copies
from ....driver.session.actor import Actor
from ....driver.session.launcher import flat_geometry
from ....driver.session.shipped import shipped_kernel

_THREADS = 256
_MOST_BLOCKS = 1 << 20
_WIDEST = 16
_SCALE = struct.Struct("<Qd")
_HERMITIAN = struct.Struct("<8Qd")
_ADDRESSES = struct.Struct("<QQ")


class Launch(NamedTuple):
    """All of a launch but the addresses, which are its first parameters."""

    name: str
    geometry: bytes
    sizes: tuple[int, ...]
    parameters: bytes
    #: How many complex numbers it writes, and what it multiplies them by.
    size: int
    factor: float


def scale(layout: Layout, start: int, factor: float) -> Launch:
    """Multiplies complex numbers that lie with no gaps. `start` has their address's low bits."""
    unit = layout.dtype.itemsize if (start | layout.nbytes) % _WIDEST else _WIDEST
    count = layout.nbytes // unit
    name = f"scale_{_precision(layout)}_{unit}"
    return Launch(
        name, _geometry(count), (8, 8, 8), _SCALE.pack(count, factor), layout.size, factor
    )


def hermitian(layout: Layout, axes: Shape, length: int, factor: float) -> Launch:
    """Makes half spectra fit for cuFFT. The last of `axes` comes from `length` real numbers."""
    missing = [1] * (3 - len(axes))
    lengths = [layout.shape[axis] for axis in reversed(axes)]
    strides = [max(layout.strides[axis] // layout.dtype.itemsize, 1) for axis in reversed(axes)]
    nyquist = 0 if length % 2 else length // 2
    values = _HERMITIAN.pack(layout.size, nyquist, *lengths, *missing, *strides, *missing, factor)
    name = f"hermitian_{_precision(layout)}"
    return Launch(name, _geometry(layout.size), (8, 8, 64, 8), values, layout.size, factor)


def in_place(actor: Actor, dst: int, _: int, launch: Launch) -> None:
    _launch(actor, launch, dst.to_bytes(8, "little"))


def across(actor: Actor, dst: int, src: int, launch: Launch) -> None:
    _launch(actor, launch, _ADDRESSES.pack(dst, src))


def _launch(actor: Actor, launch: Launch, addresses: bytes) -> None:
    name, geometry, sizes, parameters = launch[:4]
    function = shipped_kernel(actor, "fft", name)
    actor.launcher.launch(function, actor.stream, geometry, sizes, addresses + parameters)


def _precision(layout: Layout) -> str:
    return f"f{4 * layout.dtype.itemsize}"


def _geometry(count: int) -> bytes:
    return flat_geometry(min(-(-count // _THREADS), _MOST_BLOCKS), _THREADS)


def clear(actor: Actor, dst: int, _: int, nbytes: int) -> None:
    copies.memset(actor, dst, nbytes, bytes(4))
