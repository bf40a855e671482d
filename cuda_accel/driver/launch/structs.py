"""Whether data described by NumPy or ctypes lies as a C type expects, and if not, why.

Fields may have any names, except a C field's name at another offset. Padding may hold anything. A
`char`, enum or pointer takes an integer of its size and either sign, and `S` serves for text. A `V`
field with a member's name and size is not checked.
"""

from __future__ import annotations

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...compiler.host_types import from_dtype, named_fields
from ...core.c_type import CType, Field, array_of
from ...core.dtypes import DType

_MOST_SHOWN = 24


def check_value(wanted: CType, given: CType, dtype: DType | None = None) -> None:
    """Raises unless one `given` is one `wanted`. `dtype` is where `given` came from, if any."""
    if given.size != wanted.size:
        problem = f"{_called(wanted)} has {wanted.size} bytes, not {given.size}"
        raise ValueError(_refusal(problem, wanted, given, dtype, "bytes"))
    if not _is_raw(given) and (found := mismatch(wanted, given)):
        raise TypeError(_refusal(found, wanted, given, dtype, "bytes"))


def check_items(wanted: CType, dtype: DType, shape: tuple[int, ...]) -> None:
    """Raises unless a buffer is an array of `wanted`, which has fields or is opaque."""
    given = from_dtype(dtype)
    count, spare = divmod(wanted.size, given.size)
    if not wanted.size or (dtype == np.uint8 and not _leaves_are_bytes(wanted)):
        return
    is_plain = given.form == "number"
    problem: str | None
    if spare or not (count == 1 or is_plain or (count and _has_rows(shape, count))):
        problem = f"{_called(wanted)} has {wanted.size} bytes, and the dtype has {given.size}"
    elif _is_raw(given) and not is_plain:
        return
    else:
        problem = mismatch(wanted, given if count == 1 else array_of(given, count))
    if problem:
        raw = f"buffer.view({wanted.items()[0].dtype or 'uint8'!r})"
        raise TypeError(_refusal(problem, wanted, given, dtype, raw))
    if is_plain:
        check_rows(wanted, dtype, shape)


def check_rows(wanted: CType, dtype: DType, shape: tuple[int, ...]) -> None:
    """Raises if the rows of a buffer of plain numbers are out of step with `wanted`."""
    count = wanted.size // dtype.itemsize
    if count > 1 and not _rows_fit(wanted, dtype, shape, count):
        raise ValueError(
            f"each {_called(wanted)} takes the room of {count} {dtype}s, so the buffer's rows must "
            f"have that many, but its shape is {shape}"
        )


def _has_rows(shape: tuple[int, ...], count: int) -> bool:
    return any(math.prod(shape[axis:]) == count for axis in range(len(shape) + 1))


def _rows_fit(wanted: CType, dtype: DType, shape: tuple[int, ...], count: int) -> bool:
    if not wanted.fields or _has_rows(shape, count) or not math.prod(shape):
        return True
    axes = [length for length in shape if length != 1] or [1]
    if dtype == np.uint8 and len(axes) == 1:
        return True
    if _filled(wanted) < wanted.size:
        return False
    # Kernels read arrays of any shape in pieces such as `float4`, or a struct of one `half[8]`.
    is_piece = wanted.form != "array" and (wanted.is_vector or len(wanted.fields) == 1)
    return len(axes) == 1 or axes[-1] % count == 0 or (is_piece and count.bit_count() == 1)


def _filled(kind: CType) -> int:
    """How many of its bytes are not padding."""
    item, shape = kind.items()
    sizes = [_filled(field.type) for field in item.fields] or [item.size]
    return math.prod(shape) * (max(sizes) if item.form == "union" else sum(sizes))


def _leaves_are_bytes(kind: CType) -> bool:
    if kind.fields:
        return all(_leaves_are_bytes(field.type) for field in kind.fields)
    return kind.dtype == "uint8" or (kind.is_byte and kind.form == "integer")


def holds_only_bytes(dtype: DType) -> bool:
    """Whether a pointer to `char` may read it: text, raw bytes, or one byte for each number."""
    return all(leaf.size == 1 or leaf.form == "opaque" for leaf in _leaves(from_dtype(dtype)))


def _leaves(kind: CType) -> Iterator[CType]:
    for field in kind.fields:
        yield from _leaves(field.type)
    if not kind.fields:
        yield kind


def _is_raw(given: CType) -> bool:
    item, _ = given.items()
    return item.form == "opaque" or (item.form == "number" and item.dtype == "uint8")


def mismatch(wanted: CType, given: CType) -> str | None:
    """The first thing that is wrong with `given`, which may have fields in `wanted`'s padding."""
    return _misplaced(wanted, given) or _mistyped(wanted, 0, "", given)


def _misplaced(wanted: CType, given: CType) -> str | None:
    """Finds fields of one type that have changed places."""
    ours = list(_paths(given, 0, (), None))
    theirs = list(_paths(wanted, 0, (), {path[-1] for path, _ in ours}))
    # By the whole path, and then by the last name, since one side may be nested and one flat.
    for part in (slice(None), slice(-1, None)):
        places: dict[tuple[str, ...], tuple[set[int], set[int]]]
        places = defaultdict(lambda: (set(), set()))
        for side, paths in enumerate((theirs, ours)):
            for path, offset in paths:
                places[path[part]][side].add(offset)
        for path, (right, found) in places.items():
            if right and found and right.isdisjoint(found):
                return (
                    f"{_called(wanted)} has {'.'.join(path)} at byte {min(right)}, "
                    f"not at byte {min(found)}"
                )
    return None


def _paths(
    kind: CType, start: int, path: tuple[str, ...], others: set[str] | None
) -> Iterator[tuple[tuple[str, ...], int]]:
    item, _ = kind.items()
    # An `int4` may well hold x, y, w and h.
    if item.is_vector and others is not None and any(f.name not in others for f in item.fields):
        return
    for name, offset, member in named_fields(item, start):
        inner = (*path, name.strip("_").lower())
        if inner[-1]:
            yield inner, offset
        yield from _paths(member, offset, inner, others)


def _mistyped(wanted: CType, start: int, path: str, given: CType) -> str | None:
    if wanted.form == "array":
        return _mistyped_array(wanted, start, path, given)
    if wanted.form == "opaque":
        return None
    if wanted.form == "bits":
        return _mistyped_bits(wanted, start, path, given)
    wanted = _in_parts(wanted)
    if wanted.form not in ("struct", "union"):
        leaves = [field for field in _around(given, start) if not field.type.fields]
        if any(field.offset == start and _fits(wanted, field.type) for field in leaves):
            return None
        return _wrong_type(wanted, start, path, leaves)
    problems = []
    for name, offset, member in wanted.fields:
        at, inner = start + offset, f"{path}.{name}".strip(".")
        is_opted_out = name and any(
            (f.name, f.offset, f.type.size) == (name, at, member.size) and _is_bytes(f.type)
            for f in _around(given, at)
        )
        problem = None if is_opted_out else _mistyped(member, at, inner, given)
        # A struct needs all of its members, and a union one.
        if (problem is None) == (wanted.form == "union"):
            return problem
        problems.append(problem)
    return problems[0] if problems else None


def _is_bytes(given: CType) -> bool:
    return _is_raw(given) and given.form != "number"


def _mistyped_array(wanted: CType, start: int, path: str, given: CType) -> str | None:
    item = wanted.fields[0].type
    index, count = 0, wanted.size // item.size
    while index < count:
        at = start + index * item.size
        # Where both sides repeat, so does the outcome.
        run, period = 1, 1
        for _, offset, other in _around(given, at):
            if other.form == "array" and (reach := (offset + other.size - at) // item.size) > run:
                run, period = reach, math.lcm(item.size, other.fields[0].type.size) // item.size
        for i in range(index, min(index + min(run, period), count)):
            if problem := _mistyped(item, start + i * item.size, f"{path}[{i}]", given):
                return problem
        index += run
    return None


def _mistyped_bits(wanted: CType, start: int, path: str, given: CType) -> str | None:
    for at in range(start, start + wanted.size):
        leaves = [field for field in _around(given, at) if not field.type.fields]
        if not any(_is_integer(f.type) or f.type.form == "bits" for f in leaves):
            return _wrong_type(wanted, at, path, leaves)
    return None


def _in_parts(kind: CType) -> CType:
    """A complex number is two floats, as `float2` is."""
    if kind.form != "number" or kind.dtype not in ("complex64", "complex128"):
        return kind
    part = CType("number", kind.size // 2, dtype=f"float{4 * kind.size}")
    return CType("struct", kind.size, fields=(Field("", 0, part), Field("", part.size, part)))


def _around(kind: CType, byte: int, start: int = 0, name: str = "") -> Iterator[Field]:
    """`kind` and all its parts that hold `byte`, from the outside in, with their offsets."""
    if not start <= byte < start + kind.size:
        return
    kind = _in_parts(kind)
    yield Field(name, start, kind)
    fields = kind.fields
    if kind.form == "array":
        start = byte - (byte - start) % fields[0].type.size
    elif kind.form == "struct":
        after = bisect_right(fields, byte - start, key=lambda field: field.offset)
        fields = fields[after - 1 : after]
    for field in fields:
        yield from _around(field.type, byte, start + field.offset, field.name)


def _is_integer(kind: CType) -> bool:
    return kind.form == "pointer" or (kind.dtype or "").startswith(("int", "uint"))


def _fits(wanted: CType, given: CType) -> bool:
    if wanted.size != given.size:
        return False
    if wanted.form == given.form == "number":
        return wanted.dtype == given.dtype
    return _is_integer(wanted) and _is_integer(given)


def _wrong_type(wanted: CType, at: int, path: str, leaves: list[Field]) -> str:
    found = "nothing"
    for _, offset, kind in leaves[:1]:
        found = _spelled(kind) if offset == at else f"the middle of a {_spelled(kind)}"
    return f"{path or 'the value'} is {_spelled(wanted)} at byte {at}, but {found} is given there"


def _called(wanted: CType) -> str:
    return wanted.name or (_spelled(wanted) if wanted.form == "array" else "the struct")


def _spelled(kind: CType) -> str:
    item, shape = kind.items()
    if item.form == "number":
        text = str(item.dtype)
    elif item.form == "integer":
        text = "char" if item.size == 1 else f"{8 * item.size}-bit integer"
    elif item.form == "pointer":
        text = "pointer"
    else:
        text = item.name or (item.form if item.fields else f"{item.size} bytes")
    return text + "".join(f"[{length}]" for length in shape)


def _listed(kind: CType, start: int = 0, path: str = "") -> Iterator[str]:
    item, shape = kind.items()
    if not item.fields or (item.is_vector and path):
        yield f"{_spelled(kind)} {path} at {start}" if path else _spelled(kind)
        return
    path += "".join(f"[{length}]" for length in shape)
    for name, offset, member in named_fields(item, start):
        yield from _listed(member, offset, f"{path}.{name}".strip("."))


def _shown(kind: CType) -> str:
    fields = list(_listed(kind))
    more = f" and {len(fields) - _MOST_SHOWN} more" if len(fields) > _MOST_SHOWN else ""
    return f"{kind.size} bytes: {', '.join(fields[:_MOST_SHOWN])}{more}"


def _refusal(problem: str, wanted: CType, given: CType, dtype: DType | None, raw: str) -> str:
    item, _ = wanted.items()
    if dtype is not None and _wants_alignment(item, dtype):
        advice = "For C's padding, make the dtype with align=True"
    elif item.name and item.fields and not item.is_vector:
        advice = f"module.dtype({item.name!r}) is the right dtype. To skip the check, pass {raw}"
    else:
        advice = f"To skip the check, pass {raw}"
    return f"{problem}. {advice}\n  expected {_shown(wanted)}\n  given    {_shown(given)}"


def _wants_alignment(wanted: CType, dtype: DType) -> bool:
    """Whether `align=True` would mend it."""
    aligned = _aligned(dtype)
    if aligned == dtype or dtype.isalignedstruct or aligned.itemsize != wanted.size:
        return False
    return mismatch(wanted, from_dtype(aligned)) is None


def _aligned(dtype: DType) -> DType:
    if dtype.subdtype is not None:
        return np.dtype((_aligned(dtype.subdtype[0]), dtype.subdtype[1]))
    if dtype.names is None:
        return dtype
    return np.dtype([(name, _aligned(dtype[name])) for name in dtype.names], align=True)
