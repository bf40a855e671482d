"""Decides which of alpha, beta and the scales are passed on the host, and which on the device."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....core.layout import packed
from ....driver.memory.arrays import Arrays
from ..._shared import HALF, REAL, Scalar, check_dtype, check_scalar
from ...blas.precision import scalar_bytes
from ..actor import BlasLtActor
from .shapes import LABELS

_F32, _F64 = map(as_dtype, REAL)
#: Each scale, and the scalar that it can be folded into.
_FOLDS = {"a": "alpha", "b": "alpha", "c": "beta", "d": None}


def place_scalars(
    port: Port,
    function: str,
    operands: dict[str, GpuBuffer],
    alpha: Scalar,
    beta: Scalar | None,
    scales: Mapping[str, Scalar] | None,
) -> tuple[float, float]:
    """Add those on the device to `operands`. Returns the host's alpha and beta."""
    if beta is None:
        beta = float("c" in operands)
    if "amax" in operands:
        _check_amax(port, operands["amax"])
    if scales is None and type(alpha) is type(beta) is float and (alpha, beta) == (1, 0):
        return 1.0, 0.0
    for name in "ab":
        port.read(operands[name], LABELS[function].get(name, name))
    wide = _F64 if _F64 in (operands["a"].dtype, operands["b"].dtype) else _F32
    values = {"alpha": _checked(port, alpha, "alpha"), "beta": _checked(port, beta, "beta")}
    if "c" not in operands and values["beta"] != 0:
        raise ValueError("beta multiplies c, which was not given: to accumulate, pass c=out")
    for key, value in _scales(scales, "c" in operands).items():
        scale, into = _checked(port, value, f"scales[{key!r}]"), _FOLDS[key]
        if into and isinstance(scale, float) and isinstance(number := values[into], float):
            values[into] = number * scale
        else:
            values[f"scale_{key}"] = scale
    numbers = 1.0, 1.0
    # cuBLASLt takes both from the host, or both from the device.
    if isinstance(p := values["alpha"], float) and isinstance(q := values["beta"], float):
        numbers = p, q
        for name in ("alpha", "beta"):
            _bytes(values.pop(name), name, wide)
    for name, value in values.items():
        if isinstance(value, GpuBuffer):
            operands[name] = value
        else:
            item, operands[name] = _bytes(value, name, wide), port.empty(packed((), wide))
            port.parts[Arrays].repeat(operands[name], item, BlasLtActor)
    return numbers


def _checked(port: Port, value: Any, name: str) -> float | GpuBuffer:
    check_scalar(port, value, name, _F64)
    if isinstance(value, GpuBuffer):
        return value
    return float(value if isinstance(value, int | float) else np.asarray(value).item())


def _bytes(value: Any, name: str, dtype: DType) -> bytes:
    try:
        return scalar_bytes(value, dtype)
    except OverflowError:
        raise OverflowError(f"{name} comes to {value}, which is too large for {dtype}") from None


def _scales(scales: Mapping[str, Scalar] | None, has_c: bool) -> Mapping[str, Scalar]:
    if scales is None:
        return {}
    if not isinstance(scales, Mapping):
        raise TypeError(
            f'scales must be a mapping such as {{"a": 0.5}}, not {type(scales).__name__}'
        )
    for key in scales:
        if key not in _FOLDS:
            raise ValueError(f"the keys of scales are 'a', 'b', 'c' and 'd', not {key!r}")
    if "c" in scales and not has_c:
        raise ValueError("scales['c'] multiplies c, which was not given")
    return scales


def _check_amax(port: Port, amax: GpuBuffer) -> None:
    port.write(amax, "amax")
    check_dtype("amax", "this one", amax.dtype, HALF + REAL)
    if amax.size != 1:
        raise ValueError(f"amax receives one number, but its shape is {amax.shape}")
