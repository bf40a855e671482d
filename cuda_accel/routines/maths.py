"""Elementwise functions that are not ufuncs, and comparisons of whole buffers."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_index

from ..core import arithmetic
from ..core.buffer import GpuBuffer
from ..tensor.fusion import fuse
from .operands import Operand, Out, as_inexact, device_among, inexact, one_of
from .ranges import iota
from .table import implements, routine
from .views import moveaxis


@routine
def clip(
    a: Operand, a_min: Operand | None = None, a_max: Operand | None = None, out: Out = None, *,
    min: Operand | None = None, max: Operand | None = None,
) -> GpuBuffer:  # fmt: skip
    device = device_among((a, a_min, a_max, min, max, out), "clip")
    return arithmetic.clip(device.tensor._compute, a, a_min, a_max, out, min=min, max=max)


@implements("round", "around")
def round(a: GpuBuffer, decimals: int = 0, out: Out = None) -> GpuBuffer:
    return a.round(decimals, out)


@routine
def fix(x: GpuBuffer, out: Out = None) -> GpuBuffer:
    return x.device.tensor.trunc(x, out)


@fuse
def _is_infinity(x: Any, negative: bool) -> Any:
    if x.dtype.kind == "c":
        raise TypeError(f"an infinity of {x.dtype} has no sign: use isinf")
    return x == (-np.inf if negative else np.inf)


@routine
def isposinf(x: GpuBuffer, out: Out = None) -> GpuBuffer:
    return _is_infinity(x, False, out=out)


@routine
def isneginf(x: GpuBuffer, out: Out = None) -> GpuBuffer:
    return _is_infinity(x, True, out=out)


@routine
def isreal(x: GpuBuffer) -> GpuBuffer:
    return x.imag == 0


@routine
def iscomplex(x: GpuBuffer) -> GpuBuffer:
    return x.imag != 0


@routine
def real_if_close(a: GpuBuffer, tol: float = 100) -> GpuBuffer:
    if a.dtype.kind != "c":
        return a
    limit = tol * float(np.finfo(a.dtype).eps) if tol > 1 else tol
    return a.real if (abs(a.imag) < limit).all() else a


@fuse
def _angle(z: Any, degrees: bool) -> Any:
    radians = np.arctan2(z.imag if z.dtype.kind == "c" else 0, z.real)
    return radians * (180 / np.pi) if degrees else radians


@routine
def angle(z: GpuBuffer, deg: bool = False) -> GpuBuffer:
    return _angle(z, bool(deg))


@fuse
def _sinc(x: Any) -> Any:
    return np.where(x == 0, 1, np.sin(np.pi * x) / (np.pi * x))


@routine
def sinc(x: GpuBuffer) -> GpuBuffer:
    return _sinc(x)


@routine
def i0(x: GpuBuffer) -> GpuBuffer:
    return x._compute("i0", (x,)).astype(inexact(x.dtype), copy=False)


@fuse
def _finite(x: Any, nan: Any, high: Any, low: Any) -> Any:
    return np.where(np.isnan(x), nan, np.where(x == np.inf, high, np.where(x == -np.inf, low, x)))


@routine
def nan_to_num(
    x: GpuBuffer, copy: bool = True, nan: Operand = 0.0, posinf: Operand | None = None,
    neginf: Operand | None = None,
) -> GpuBuffer:  # fmt: skip
    if x.dtype.kind in "biu":
        return x.copy("K") if copy else x
    result = x.device.empty(x.shape, x.dtype) if copy else x
    most = float(np.finfo(x.dtype).max)
    values = nan, most if posinf is None else posinf, -most if neginf is None else neginf
    _finite(x.real, *values, out=result.real)
    if x.dtype.kind == "c":
        _finite(x.imag, *values, out=result.imag)
    return result


@fuse
def _close(a: Any, b: Any, rtol: Any, atol: Any, equal_nan: bool, whole: bool) -> Any:
    b = b * 1.0 if b.dtype.kind in "biu" else b
    close = ((abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b)) | (a == b)
    close = close | (np.isnan(a) & np.isnan(b)) if equal_nan else close
    return close.all() if whole else close


def _number(x: Any) -> Any:
    """A fused function would take a bool for an option."""
    return int(x) if type(x) is bool else x


@routine
def isclose(
    a: Operand, b: Operand, rtol: Operand = 1e-05, atol: Operand = 1e-08, equal_nan: bool = False
) -> GpuBuffer:
    return _close(_number(a), _number(b), rtol, atol, bool(equal_nan), False)


@routine
def allclose(
    a: Operand, b: Operand, rtol: Operand = 1e-05, atol: Operand = 1e-08, equal_nan: bool = False
) -> bool:
    return bool(_close(_number(a), _number(b), rtol, atol, bool(equal_nan), True))


@fuse
def _all_equal(a: Any, b: Any, equal_nan: bool) -> Any:
    return ((a == b) | (np.isnan(a) & np.isnan(b)) if equal_nan else a == b).all()


@routine
def array_equal(a1: GpuBuffer, a2: GpuBuffer, equal_nan: bool = False) -> bool:
    return a1.shape == a2.shape and bool(_all_equal(a1, a2, bool(equal_nan)))


@routine
def array_equiv(a1: GpuBuffer, a2: GpuBuffer) -> bool:
    try:
        np.broadcast_shapes(a1.shape, a2.shape)
    except ValueError:
        return False
    return bool(_all_equal(a1, a2, False))


def _shifts(a: GpuBuffer, bitorder: str) -> GpuBuffer:
    one_of(bitorder, "bitorder", "big", "little")
    return iota(a.device, 8, np.dtype(np.uint8))[:: -1 if bitorder == "big" else 1]


@routine
def packbits(a: GpuBuffer, /, axis: int | None = None, bitorder: str = "big") -> GpuBuffer:
    if a.dtype.kind not in "biu":
        raise TypeError(f"packbits takes bools or integers, not {a.dtype}")
    rows = a.reshape(-1) if axis is None else moveaxis(a, axis, -1)
    count = -(-rows.shape[-1] // 8)
    bits = a.device.zeros((*rows.shape[:-1], 8 * count), np.uint8)
    bits[..., : rows.shape[-1]] = rows != 0
    octets = bits.reshape(*rows.shape[:-1], count, 8) << _shifts(a, bitorder)
    return moveaxis(octets.sum(-1, np.uint8), -1, axis or 0)


@routine
def unpackbits(
    a: GpuBuffer, /, axis: int | None = None, count: int | None = None, bitorder: str = "big"
) -> GpuBuffer:
    if a.dtype != np.uint8:
        raise TypeError(f"unpackbits takes uint8, not {a.dtype}")
    rows = a.reshape(-1) if axis is None else moveaxis(a, normalize_axis_index(axis, a.ndim), -1)
    length = 8 * rows.shape[-1]
    bits = (rows[..., None] >> _shifts(a, bitorder) & 1).reshape(*rows.shape[:-1], length)
    if count is not None:
        if count < -length:
            raise ValueError(f"there are {length} bits, so {-count} cannot be left out")
        widths = [(0, 0)] * (bits.ndim - 1) + [(0, count if count < 0 else count - length)]
        bits = a.device.tensor.pad(bits, widths)
    return moveaxis(bits, -1, axis or 0)


def _complex_where(outside: GpuBuffer, x: GpuBuffer) -> GpuBuffer:
    """Complex if a real function is not defined for some element."""
    if x.dtype.kind == "c" or not outside.any():
        return x
    single = x.dtype == np.float32 or (x.dtype.kind in "iu" and x.itemsize <= 2)
    return x.astype(np.complex64 if single else np.complex128)


def _in_any_domain(name: str, bounded: bool) -> None:
    def function(x: GpuBuffer) -> GpuBuffer:
        return x._compute(name, (_complex_where(abs(x) > 1 if bounded else x < 0, x),))

    function.__name__ = function.__qualname__ = name
    implements(f"emath.{name}")(function)


for _name in ("sqrt", "log", "log2", "log10", "arccos", "arcsin", "arctanh"):
    _in_any_domain(_name, _name.startswith("arc"))


@implements("emath.logn")
def logn(n: GpuBuffer, x: GpuBuffer) -> GpuBuffer:
    log = x.device.tensor.log
    return log(_complex_where(x < 0, x)) / log(_complex_where(n < 0, n))


@implements("emath.power")
def power(x: GpuBuffer, p: GpuBuffer) -> GpuBuffer:
    return _complex_where(x < 0, x) ** (as_inexact(p) if (p < 0).any() else p)
