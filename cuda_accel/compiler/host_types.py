"""NumPy dtypes and ctypes types as C types, and back."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from cuda_accel.compiler import c_types
from cuda_accel.core.c_type import CType, Field, array_of
from cuda_accel.core.dtypes import DType, as_dtype

_ADDRESSES = (ctypes._Pointer, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_wchar_p)


def from_dtype(dtype: DType) -> CType:
    if dtype.subdtype is not None:
        return array_of(from_dtype(dtype.subdtype[0]), *dtype.subdtype[1])
    if dtype.names is not None:
        members: Any = dtype.fields
        fields = (Field(n, members[n][1], from_dtype(members[n][0])) for n in dtype.names)
        return _struct(fields, dtype.itemsize)
    if issubclass(dtype.type, np.void):
        return CType("opaque", dtype.itemsize)
    if dtype.kind in "SU":
        letter = c_types.either_sign(dtype.alignment, signed=True)
        return array_of(letter, dtype.itemsize // letter.size)
    if dtype.kind in "mM":
        return c_types.integer(8, signed=True)
    return c_types.number(dtype.name if dtype.isnative else dtype.str, dtype.itemsize)


def from_ctypes(kind: Any) -> CType:
    if issubclass(kind, ctypes.Array):
        element: Any = kind._type_
        return array_of(from_ctypes(element), ctypes.sizeof(kind) // (ctypes.sizeof(element) or 1))
    if issubclass(kind, ctypes.Structure | ctypes.Union):
        return _struct(_ctypes_fields(kind), ctypes.sizeof(kind))
    if issubclass(kind, _ADDRESSES) or hasattr(kind, "_argtypes_"):
        return c_types.POINTER
    if issubclass(kind, ctypes.c_wchar):
        return c_types.either_sign(ctypes.sizeof(kind), signed=True)
    return from_dtype(np.dtype(kind))


def _ctypes_fields(kind: Any) -> Iterator[Field]:
    for base in reversed(kind.__mro__):
        for name, member, *bits in vars(base).get("_fields_", ()):
            found = CType("bits", ctypes.sizeof(member)) if bits else from_ctypes(member)
            yield Field("" if bits else name, getattr(base, name).offset, found)


def _struct(fields: Iterable[Field], size: int) -> CType:
    """Its fields are in order and apart: those that overlap go into an anonymous union."""
    groups: list[list[Field]] = []
    ends: list[int] = []
    for field in sorted((f for f in fields if f.type.size), key=lambda f: f.offset):
        if not ends or field.offset >= ends[-1]:
            groups.append([])
            ends.append(0)
        groups[-1].append(field)
        ends[-1] = max(ends[-1], field.offset + field.type.size)
    return CType("struct", size, fields=tuple(map(_joined, groups, ends)))


def _joined(group: list[Field], end: int) -> Field:
    if len(group) == 1:
        return group[0]
    start = group[0].offset
    members = tuple(field._replace(offset=field.offset - start) for field in group)
    return Field("", start, CType("union", end - start, fields=members))


def named_fields(struct: CType, start: int = 0) -> Iterator[Field]:
    """Its fields, with those of its bases and anonymous members among them."""
    for name, offset, member in struct.fields:
        if not name and member.form in ("struct", "union"):
            yield from named_fields(member, start + offset)
        else:
            yield Field(name, start + offset, member)


def to_dtype(struct: CType) -> DType:
    """The structured dtype with the same fields at the same offsets."""
    fields = list(named_fields(struct))
    taken, names = {field.name for field in fields}, dict[str, None]()
    for name, offset, _ in fields:
        # A class may hide a field of its base.
        if not name or name in names:
            name = f"{name}_{offset}"
            while name in taken or name in names:
                name += "_"
        names[name] = None
    offsets, formats = [f.offset for f in fields], [_field_dtype(f.type) for f in fields]
    spec: Any = {
        "names": list(names), "formats": formats, "offsets": offsets, "itemsize": struct.size
    }  # fmt: skip
    try:
        dtype: DType = np.dtype(spec, align=True)
    except ValueError:  # It is packed.
        dtype = np.dtype(spec)
    return dtype


def _field_dtype(member: CType) -> DType:
    item, shape = member.items()
    if item.is_vector:
        item, shape = item.fields[0].type, (*shape, len(item.fields))
    if item.dtype:
        dtype = as_dtype(item.dtype)
    elif item.form in ("struct", "union"):
        dtype = to_dtype(item)
    elif item.form != "opaque" and item.size in (1, 2, 4, 8):
        dtype = np.dtype(f"u{item.size}")
    elif item.form == "bits":
        dtype, shape = np.dtype(np.uint8), (*shape, item.size)
    else:
        dtype = np.dtype(f"V{item.size}")
    return np.dtype((dtype, shape)) if shape else dtype
