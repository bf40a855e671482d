"""Looks into users' objects without running any of their code."""

from __future__ import annotations

import collections
import dataclasses
import enum
import types
from typing import Any

import numpy as np

MISSING = object()
#: What a class has for each of its slots, and a named tuple for each of its fields.
FIELDS = (types.MemberDescriptorType, type(vars(collections.namedtuple("_", "a"))["a"]))
_IMMUTABLE_TYPE = 1 << 8


def is_python(kind: type) -> bool:
    """Whether a class statement made it. Classes from C have their own `__new__`, or are fixed."""
    from_c = isinstance(vars(kind).get("__new__"), types.BuiltinFunctionType)
    return not from_c and not kind.__flags__ & _IMMUTABLE_TYPE


def is_generated(kind: type, method: Any) -> bool:
    """Whether `dataclass` wrote it, so that it reads the fields and nothing else."""
    code = getattr(method, "__code__", None)
    qualified = code.co_qualname if code else ""
    return dataclasses.is_dataclass(kind) and qualified.startswith("__create_fn__")


def inherited(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), MISSING)


def stored(value: Any, name: str) -> Any:
    """The attribute, if getting it runs no Python and binds no method."""
    kind = type(value)
    if issubclass(kind, enum.EnumType):
        return value.__members__.get(name, MISSING)
    if not isinstance(inherited(kind, "__getattribute__"), types.WrapperDescriptorType):
        return MISSING
    found = inherited(kind, name)
    if isinstance(found, FIELDS):
        try:
            return found.__get__(value)
        except AttributeError:
            return MISSING
    if hasattr(type(found), "__set__") or hasattr(type(found), "__delete__"):
        return MISSING
    if issubclass(kind, type):
        found = inherited(value, name)
    elif kind.__dictoffset__ and name in (own := getattr(value, "__dict__", {})):
        return own[name]
    return MISSING if hasattr(type(found), "__get__") else found


def stored_item(value: Any, key: str | int) -> Any:
    if type(value) is dict:
        return value.get(key, MISSING)
    indexed = type(value) in (list, tuple) or (type(value) is np.ndarray and value.ndim)
    if indexed and isinstance(key, int) and -len(value) <= key < len(value):
        return value[key]
    return MISSING
