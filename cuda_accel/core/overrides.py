"""Which of NumPy's and SciPy's functions, and which other objects, a buffer can be trusted with."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

from .advice import ImplicitCopy, refusal

# NumPy's own code for these uses only an array's attributes, methods and ufuncs. For others it may
# make a host array, or take a buffer for a sequence or for a single object.
_GENERIC_NAMES = (
    "all", "amax", "amin", "any", "argmax", "argmin", "around", "can_cast", "common_type",
    "cumprod", "cumsum", "fix", "flip", "imag", "iscomplexobj", "isneginf", "isposinf", "isreal",
    "isrealobj", "max", "mean", "min", "moveaxis", "ndim", "prod", "ptp", "real", "reshape",
    "result_type", "rollaxis", "round", "shape", "size", "squeeze", "std", "sum", "transpose",
    "unstack", "var",
)  # fmt: skip
GENERIC = {
    *(getattr(np, name) for name in _GENERIC_NAMES if hasattr(np, name)),
    *(np.linalg.diagonal, np.linalg.matmul, np.linalg.tensordot),
}
_SCIPYS = ("cbrt", "erf", "erfc", "exp2", "expit", "expm1", "log1p")
_PLAIN_ARRAY = np.empty(0)
# By these NumPy finds elements in an object.
_ARRAY_LIKE = ("__array__", "__array_interface__", "__array_struct__", "__getitem__")


def by_numpy(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run NumPy's own code for a function of `GENERIC`."""
    try:
        return _PLAIN_ARRAY.__array_function__(function, (np.ndarray,), args, kwargs)
    except ImplicitCopy as error:
        # NumPy answers a method's TypeError by trying a host copy. The first says what was wrong.
        reason = error.__context__
        raise reason if type(reason) is TypeError else refusal(function, args, kwargs) from None


_NUMPYS_UFUNCS = frozenset(id(each) for each in vars(np).values() if isinstance(each, np.ufunc))


def is_numpys(ufunc: Any) -> bool:
    """Any package can give a ufunc one of NumPy's names."""
    return id(ufunc) in _NUMPYS_UFUNCS


def scipys_dtype(ufunc: Any, operand: Any) -> Any:
    """The dtype in which a function of `scipy.special` computes. Any other ufunc is refused."""
    special = sys.modules.get("scipy.special")
    if not any(getattr(special, name, None) is ufunc for name in _SCIPYS):
        raise TypeError(f"{ufunc!r} is not computed on a device: call it on .numpy()")
    return ufunc.resolve_dtypes((np.result_type(getattr(operand, "dtype", operand)), None))[1]


def equals_no_number(other: Any) -> bool:
    """Whether NumPy would take `other` for one object, and find it unlike any number."""
    kind: Any = type(other)
    if other is None or kind in (str, bytes):
        return True
    return kind.__eq__ is object.__eq__ and not any(hasattr(kind, name) for name in _ARRAY_LIKE)
