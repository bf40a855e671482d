"""How a C type lies in memory, as plain data."""

from __future__ import annotations

import functools
import json
import re
from typing import Any, Literal, NamedTuple, get_args

Form = Literal["number", "integer", "pointer", "bits", "array", "struct", "union", "opaque"]

_NUMBER = r"bool|u?int(8|16|32|64)|b?float16|float(32|64|8_e4m3fn|8_e5m2)|complex(64|128)"


class Field(NamedTuple):
    name: str
    """Empty for a base class, an anonymous member and an array's element."""
    offset: int
    type: CType


class CType(NamedTuple):
    """A type, reduced to what a launch must check.

    `form` is one of:

    - "number": exactly `dtype`;
    - "integer": of either sign, such as a plain `char` or an enum;
    - "pointer": to anything;
    - "bits": bytes that hold bit-fields or a 128-bit integer;
    - "array": its one field, repeated to fill `size`;
    - "struct" or "union". A vector such as `float4` is a struct with its components' `dtype`;
    - "opaque": nothing is known but `size`, and not that if it is 0.
    """

    form: Form
    size: int
    name: str = ""
    dtype: str | None = None
    fields: tuple[Field, ...] = ()
    align: int = 1

    @property
    def is_vector(self) -> bool:
        return self.form == "struct" and self.dtype is not None

    @property
    def is_byte(self) -> bool:
        return self.size == 1 and self.dtype in ("int8", "uint8") and not self.fields

    @property
    def holds_pointers(self) -> bool:
        """Whether a device address could be stored in it."""
        if self.fields:
            return self.size >= 8 and any(field.type.holds_pointers for field in self.fields)
        if self.form == "number":
            return self.dtype in ("int64", "uint64")
        return self.form != "struct" and (self.size >= 8 or not self.size)

    def items(self) -> tuple[CType, tuple[int, ...]]:
        """An array's innermost element and its shape. Any other type is its own element."""
        item, shape = self, list[int]()
        while item.form == "array":
            inner = item.fields[0].type
            shape.append(item.size // inner.size)
            item = inner
        return item, tuple(shape)

    def encoded(self) -> str:
        return json.dumps(self, separators=(",", ":"))


UNKNOWN = CType("opaque", 0)


def array_of(item: CType, *shape: int) -> CType:
    if not item.size or not all(shape):
        return UNKNOWN
    for count in reversed(shape):
        item = CType("array", count * item.size, fields=(Field("", 0, item),), align=item.align)
    return item


@functools.lru_cache(maxsize=1024)
def decoded(text: str) -> CType:
    """The type that `CType.encoded` wrote. Raises `ValueError` for any other text."""
    try:
        return _decoded(json.loads(text))
    except (TypeError, RecursionError) as error:
        raise ValueError(f"not the description of a type: {error}") from None


def is_number(dtype: str) -> bool:
    """Whether a C type has this NumPy name."""
    return re.fullmatch(_NUMBER, dtype) is not None


def _decoded(row: Any) -> CType:
    form, size, name, dtype, members, align = row
    fields = tuple(Field(str(label), int(at), _decoded(inner)) for label, at, inner in members)
    if (
        form not in get_args(Form)
        or (not is_number(dtype) if dtype is not None else form == "number")
        or (form == "array" and not (len(fields) == 1 and fields[0].type.size))
        or size < 0
    ):
        raise ValueError("not the description of a type")
    return CType(form, int(size), str(name), dtype, fields, int(align))
