"""The values that cannot change, and the functions whose results depend only on their arguments."""

from __future__ import annotations

import builtins
import collections
import functools
import itertools
import struct
from collections.abc import Hashable
from types import BuiltinFunctionType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_EXACT = frozenset((type(None), type(...), type(NotImplemented), bool, int, str, bytes))
_BITS = struct.Struct("dd").pack
_DISPATCHER = type(np.sum)
_PURE_MODULES = ("math", "cmath", "_operator")
# `print` is among them since it gives nothing back.
_PURE = frozenset(map(id, (
    abs, all, any, bool, callable, complex, dict, divmod, enumerate, filter, float, frozenset, int,
    isinstance, iter, len, list, map, max, min, next, pow, print, range, reversed, round, set,
    slice, sorted, str, sum, tuple, zip, functools.partial, functools.reduce, np.arange, np.array,
    np.asarray, np.dtype, np.finfo, np.iinfo, np.isscalar, np.issubdtype, np.ndarray,
    np.promote_types, chr, ord, issubclass, tuple.__new__,
    collections.OrderedDict, SimpleNamespace, itertools.accumulate,
    itertools.chain, itertools.combinations, itertools.islice, itertools.pairwise,
    itertools.permutations, itertools.product, itertools.repeat, itertools.zip_longest,
)))  # fmt: skip
_ROOT = __name__.partition(".")[0]
_OURS = (f"{_ROOT}.tensor.", f"{_ROOT}.core.dtypes")


def fingerprint(value: Any) -> Hashable | None:
    """Equal for immutable values that nothing tells apart, unlike 1 and 1.0, or 0.0 and -0.0.

    None for any other value.
    """
    kind: Any = type(value)
    if kind in _EXACT:
        return kind, value
    if kind is tuple:
        parts = tuple([fingerprint(part) for part in value])
        return None if None in parts else parts
    if kind is float or kind is complex:
        return kind, _BITS(value.real, value.imag)
    if isinstance(value, np.dtype):
        return (kind, value) if value.names is None else None
    if isinstance(value, np.generic) and _is_scalar_type(kind):
        return kind, value.tobytes()
    if kind is range:
        return kind, value.start, value.stop, value.step
    return None


def is_pure(value: Any) -> bool:
    if id(value) in _PURE:
        return True
    kind = type(value)
    if kind is np.ufunc:
        # One that has only a loop for objects is a Python function, from `frompyfunc`.
        return any("O" not in loop for loop in value.types)
    if kind is _DISPATCHER:
        return bool(value.__module__ == "numpy")
    if kind is BuiltinFunctionType:
        return isinstance(value.__self__, ModuleType) and value.__self__.__name__ in _PURE_MODULES
    if kind is FunctionType:
        # Not by `__module__`, which a wrapper copies.
        module = str(value.__globals__.get("__name__"))
        # The libraries keep their state in objects, so only their methods can read any.
        stateless = module.startswith(f"{_ROOT}.libs.") and "." not in value.__code__.co_qualname
        return stateless or module.startswith(_OURS)
    if not isinstance(value, type):
        return False
    if issubclass(value, BaseException):
        return getattr(builtins, value.__name__, None) is value
    return issubclass(value, np.generic) and _is_scalar_type(value)


def _is_scalar_type(kind: type) -> bool:
    """One of NumPy's or ml_dtypes' own, for a number or for text."""
    theirs = kind.__module__ in ("numpy", "ml_dtypes")
    return theirs and not issubclass(kind, np.void | np.object_ | np.datetime64 | np.timedelta64)
