"""C types, reduced to what a launch must check, and the ones that CUDA defines by name."""

from __future__ import annotations

import re
from typing import NamedTuple

from cuda_accel.core.signature import Kind, Parameter

POINTER_SIZE = 8


class CType(NamedTuple):
    size: int
    dtype: str | None = None
    lanes: int = 1
    align: int = 1
    is_scalar: bool = False


VOID = CType(0)
POINTER = CType(POINTER_SIZE, align=POINTER_SIZE)


def number(dtype: str, size: int) -> CType:
    return CType(size, dtype, align=size, is_scalar=True)


def integer(size: int, *, signed: bool) -> CType:
    return number(f"{'int' if signed else 'uint'}{8 * size}", size)


def vector(component: CType, lanes: int) -> CType:
    size = component.size * lanes
    align = component.size if lanes == 3 else min(size, 16)
    return CType(size, component.dtype, lanes, align)


_HALF = number("float16", 2)
_BFLOAT16 = number("bfloat16", 2)
_E4M3 = number("float8_e4m3fn", 1)
_E5M2 = number("float8_e5m2", 1)

_COMPONENTS = {
    "char": integer(1, signed=True),
    "uchar": integer(1, signed=False),
    "short": integer(2, signed=True),
    "ushort": integer(2, signed=False),
    "int": integer(4, signed=True),
    "uint": integer(4, signed=False),
    "longlong": integer(8, signed=True),
    "ulonglong": integer(8, signed=False),
    "long": integer(8, signed=True),
    "ulong": integer(8, signed=False),
    "float": number("float32", 4),
    "double": number("float64", 8),
}

_STRUCTS = {
    "__half": _HALF,
    "__half2": vector(_HALF, 2),
    "__nv_bfloat16": _BFLOAT16,
    "__nv_bfloat162": vector(_BFLOAT16, 2),
    "__nv_fp8_e4m3": _E4M3,
    "__nv_fp8x2_e4m3": vector(_E4M3, 2),
    "__nv_fp8x4_e4m3": vector(_E4M3, 4),
    "__nv_fp8_e5m2": _E5M2,
    "__nv_fp8x2_e5m2": vector(_E5M2, 2),
    "__nv_fp8x4_e5m2": vector(_E5M2, 4),
    "complex<float>": number("complex64", 8),
    "complex<double>": number("complex128", 16),
    "dim3": vector(_COMPONENTS["uint"], 3),
}


def cuda_struct(name: str) -> CType | None:
    """The half, fp8, complex or vector type of that name."""
    match = re.fullmatch(r"([a-z]+)([1-4])(?:_(16|32)a)?", name)
    if not match or match[1] not in _COMPONENTS:
        return _STRUCTS.get(name)
    found = vector(_COMPONENTS[match[1]], int(match[2]))
    return found._replace(align=int(match[3])) if match[3] else found


def by_value(value: CType, ctype: str, name: str | None) -> Parameter:
    kind: Kind = "scalar" if value.is_scalar else "struct"
    return Parameter(kind, value.size, value.dtype, ctype, name, lanes=value.lanes)


def pointer_to(element: CType, ctype: str, name: str | None, *, const: bool) -> Parameter:
    is_byte = element.lanes == 1 and element.dtype in ("int8", "uint8")
    dtype = None if is_byte else element.dtype
    return Parameter(
        "pointer", POINTER_SIZE, dtype, ctype, name, const, element.lanes, element.align
    )
