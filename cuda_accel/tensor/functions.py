"""The elementwise functions, and the dtypes in which NumPy computes each."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core.dtypes import DType, as_dtype
from .program import ITEMSIZES

#: An operand's dtype, or `int`, `float` or `complex` for a Python number, which has no width.
Kind = DType | type

COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")

_NUMPYS = (
    *COMPARISONS, "absolute", "add", "arccos", "arccosh", "arcsin", "arcsinh", "arctan", "arctan2",
    "arctanh", "bitwise_and", "bitwise_count", "bitwise_or", "bitwise_xor", "cbrt", "ceil",
    "conjugate", "copysign", "cos", "cosh", "deg2rad", "divide", "exp", "exp2", "expm1", "floor",
    "floor_divide", "fmax", "fmin", "fmod", "gcd", "heaviside", "hypot", "invert", "isfinite",
    "isinf", "isnan", "lcm", "ldexp", "left_shift", "log", "log10", "log1p", "log2", "logaddexp",
    "logaddexp2", "logical_and", "logical_not", "logical_or", "logical_xor", "maximum", "minimum",
    "multiply", "negative", "nextafter", "positive", "power", "rad2deg", "reciprocal", "remainder",
    "right_shift", "rint", "sign", "signbit", "sin", "sinh", "spacing", "sqrt", "square",
    "subtract", "tan", "tanh", "trunc",
)  # fmt: skip

_SPECIAL = ("erf", "erfc", "expit")

#: For each function, the ufunc whose dtypes it has, and the primitive behind each result.
#: kernels/tensor/real.cuh and complex.cuh define the primitives.
UFUNCS: dict[str, tuple[np.ufunc, tuple[str, ...]]] = {
    **{name: (getattr(np, name), (name,)) for name in _NUMPYS},
    "fabs": (np.fabs, ("absolute",)),
    "float_power": (np.float_power, ("power",)),
    "radians": (np.radians, ("deg2rad",)),
    "degrees": (np.degrees, ("rad2deg",)),
    "divmod": (np.divmod, ("floor_divide", "remainder")),
    "modf": (np.modf, ("fraction", "trunc")),
    "frexp": (np.frexp, ("mantissa", "exponent")),
    "rsqrt": (np.sqrt, ("rsqrt",)),
    **{name: (np.cbrt, (name,)) for name in _SPECIAL},
}

CASTINGS = ("no", "equiv", "safe", "same_kind", "unsafe")

_HALF, _SINGLE, _DOUBLE = map(as_dtype, (np.float16, np.float32, np.float64))


@functools.lru_cache(maxsize=256)
def name_of(dtype: DType) -> str:
    """The name of a dtype that programs compute with."""
    if dtype.name not in ITEMSIZES:
        raise TypeError(
            f"there is no arithmetic on {dtype}, only on {', '.join(ITEMSIZES)}: use astype"
        )
    return dtype.name


def loop(name: str, kinds: Sequence[Kind], dtype: DType | None, casting: Any) -> tuple[DType, ...]:
    """The dtypes that a function converts its operands to, followed by those of its results."""
    ufunc = UFUNCS[name][0]
    if name in _SPECIAL and dtype is None and np.dtype(kinds[0]).kind in "biu":
        # As in SciPy. NumPy would take the narrowest float that holds them.
        dtype = _DOUBLE
    if dtype is not None and (dtype == _HALF or _is_bfloat(dtype)):
        (*given, wanted), half = [_as_half(kind) for kind in (*kinds, dtype)], dtype
    else:
        (*given, wanted), half = _as_numpy_knows([*kinds, dtype])
    options: dict[str, Any] = {"casting": casting}
    if wanted is not None:
        options["signature"] = (None,) * ufunc.nin + (wanted,) * ufunc.nout
    try:
        found = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), **options)
    except TypeError as error:
        spelled = " and ".join(getattr(kind, "__name__", str(kind)) for kind in kinds)
        result = "" if dtype is None else f" with dtype={dtype}"
        raise TypeError(f"{name} is not defined for {spelled}{result}: {error}") from None
    return tuple(half if each == _HALF else as_dtype(each) for each in found)


def common(kinds: Sequence[Kind]) -> DType:
    """NumPy's `result_type`."""
    known, half = _as_numpy_knows(kinds)
    found = np.result_type(*(kind() if isinstance(kind, type) else kind for kind in known))
    return half if found == _HALF else as_dtype(found)


def can_cast(source: DType, target: DType, casting: Any) -> bool:
    if casting in ("no", "equiv"):
        return source == target
    if casting == "safe":
        return common([source, target]) == target
    return np.can_cast(_as_half(source), _as_half(target), casting)


def _is_bfloat(kind: Kind | None) -> bool:
    return isinstance(kind, np.dtype) and kind.name == "bfloat16"


def _as_half(kind: Kind | None) -> Any:
    return _HALF if _is_bfloat(kind) else kind


def _as_numpy_knows(kinds: Sequence[Kind | None]) -> tuple[list[Any], DType]:
    """bfloat16 follows float16's rules, and with it gives float32. Also gives the half in use."""
    if not any(map(_is_bfloat, kinds)):
        return list(kinds), _HALF
    if any(isinstance(kind, np.dtype) and kind == _HALF for kind in kinds):
        return [_SINGLE if _is_bfloat(kind) else kind for kind in kinds], _HALF
    return [_as_half(kind) for kind in kinds], as_dtype("bfloat16")
