"""What NumPy's and SciPy's functions do when they are given a buffer."""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import imports

#: What stands in for each of NumPy's functions, and for each method of `numpy.ufunc`. The package
#: `routines` fills them, when it is first needed.
ROUTINES: dict[Any, Callable[..., Any]] = {}
#: The same for those that take `like=`. They get that buffer's device as `device=`.
MAKERS: dict[Any, Callable[..., Any]] = {}

#: The functions of `scipy.special` that kernels/tensor/special.cuh has, and their operands' number.
IN_DOUBLE = {
    **dict.fromkeys(("entr", "erfcinv", "erfcx", "erfinv", "gamma", "gammaln", "i0", "i1"), 1),
    **{"logit": 1, "ndtr": 1, "ndtri": 1, "gammainc": 2, "gammaincc": 2},
    **{"betainc": 3, "betaincc": 3},
}
_SCIPYS = ("cbrt", "erf", "erfc", "exp2", "expit", "expm1", "log1p", *IN_DOUBLE)
_PLAIN_ARRAY = np.empty(0)
# By these NumPy finds elements in an object.
_ARRAY_LIKE = ("__array__", "__array_interface__", "__array_struct__", "__getitem__")


class ImplicitCopy(TypeError):
    """NumPy asked a buffer for its values."""


def above(package: str) -> Any:
    """One of the packages that are built on buffers, and that buffers' protocols lead to."""
    with imports.lock:
        return importlib.import_module(f"..{package}", __package__)


def routine(function: Any) -> Callable[..., Any]:
    """What stands in for one of NumPy's functions."""
    if function not in ROUTINES:
        above("routines")
        if function not in ROUTINES:
            name = f"{function.__module__}.{function.__name__}"
            raise ImplicitCopy(f"{name} does not run on a device: call .numpy() first")
    return ROUTINES[function]


def first_call(function: Any, device: Any, args: Any, kwargs: Any) -> Any:
    """For a function that is not in `ROUTINES`, or not yet."""
    if function not in MAKERS:
        above("routines")
    if function in MAKERS:
        if (given := kwargs.get("device")) not in (None, device):
            raise ValueError(f"like= is a buffer of {device!r}, but device= is {given!r}")
        return MAKERS[function](*args, **{**kwargs, "device": device})
    return routine(function)(*args, **kwargs)


def by_numpy(function: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    """Run NumPy's own code, for a function that uses only attributes, methods and ufuncs."""
    try:
        return _PLAIN_ARRAY.__array_function__(function, (np.ndarray,), args, kwargs)
    except TypeError as error:
        # NumPy answers a method's TypeError by trying a host copy. The first says what was wrong.
        raise error.__context__ if type(error.__context__) is TypeError else error from None


def is_another_array(kind: type) -> bool:
    """Whether it is one that may hold buffers, as xarray's and Dask's do, and should go first."""
    return hasattr(kind, "__array_ufunc__") and not (
        issubclass(kind, np.ndarray) or hasattr(kind, "__dlpack_device__")
    )


_NUMPYS_UFUNCS = frozenset(id(each) for each in vars(np).values() if isinstance(each, np.ufunc))


def is_numpys(ufunc: Any) -> bool:
    """Any package can give a ufunc one of NumPy's names."""
    return id(ufunc) in _NUMPYS_UFUNCS


def scipys_dtype(ufunc: Any, operand: Any) -> Any:
    """The dtype in which a function of `scipy.special` computes. Any other ufunc is refused."""
    special = sys.modules.get("scipy.special")
    if not any(getattr(special, name, None) is ufunc for name in _SCIPYS):
        raise TypeError(f"{ufunc!r} is not computed on a device: call it on .numpy()")
    if ufunc.__name__ in IN_DOUBLE:
        return None
    return ufunc.resolve_dtypes((np.result_type(getattr(operand, "dtype", operand)), None))[1]


def equals_no_number(other: Any) -> bool:
    """Whether NumPy would take `other` for one object, and find it unlike any number."""
    kind: Any = type(other)
    if other is None or kind in (str, bytes):
        return True
    return kind.__eq__ is object.__eq__ and not any(hasattr(kind, name) for name in _ARRAY_LIKE)
