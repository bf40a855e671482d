"""From Python values to the bytes of a kernel's parameters."""

from __future__ import annotations

import functools
import numbers
import operator
import struct
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.buffer import GpuBuffer
from ..core.dtypes import DType, as_dtype
from ..core.layout import Layout
from ..core.signature import Parameter, Signature
from .foreign import lend
from .packed import Arguments

_FLOAT_CODES = {"float16": "<e", "float32": "<f", "float64": "<d"}
_BY_WIDTH = {2: "float16", 4: "float32", 8: "float64"}
_CODES = {
    "int8": "b", "int16": "h", "int32": "i", "int64": "q", "uint8": "B", "uint16": "H",
    "uint32": "I", "uint64": "Q", "float32": "f", "float64": "d",
}  # fmt: skip
_SIGNED = {1: "b", 2: "h", 4: "i", 8: "q"}
_UNTYPED = Parameter("pointer", 8)


@dataclass(frozen=True)
class Pointer:
    """A device address to pass to a kernel as it is, with no check and no ordering."""

    address: int

    def __post_init__(self) -> None:
        if not 0 <= operator.index(self.address) < 1 << 64:
            raise OverflowError(f"{self.address} is not a 64-bit address")


Converter = Callable[[Any, Arguments], bytes]


def spelled(parameter: Parameter) -> str:
    return f"{parameter.ctype} {parameter.name or ''}".strip()


def converters(signature: Signature) -> list[Converter]:
    return [_converter(parameter) for parameter in signature]


def struct_code(parameter: Parameter) -> str | None:
    """The `struct` code that packs its usual values, if there is one."""
    if parameter.kind == "scalar":
        return _CODES.get(parameter.dtype or "")
    return None if parameter.kind == "struct" else _SIGNED.get(parameter.size)


def _converter(parameter: Parameter) -> Converter:
    by_kind = {"scalar": _scalar, "pointer": _pointer, "struct": _struct, "bits": _bits}
    convert, code = functools.partial(by_kind[parameter.kind], parameter), struct_code(parameter)
    if parameter.kind == "pointer":
        return _remembering(parameter, convert)
    if code is None:
        return convert
    pack, usual = struct.Struct(f"<{code}").pack, float if code in "fd" else int

    def convert_number(value: Any, arguments: Arguments) -> bytes:
        if type(value) is usual:
            try:
                return pack(value)
            except (struct.error, OverflowError):
                pass
        return convert(value, arguments)

    return convert_number


def _remembering(parameter: Parameter, convert: Converter) -> Converter:
    """Skips the checks of a layout that has just passed them."""
    passed, align, const = None, parameter.align, parameter.const

    def convert_pointer(value: Any, arguments: Arguments) -> bytes:
        nonlocal passed
        if type(value) is not GpuBuffer:
            return convert(value, arguments)
        block = value._allocation.block
        address = block.ptr + value._offset
        same = value._layout is passed and value._device is arguments.port.device
        if not same or block.life.ended or address % align:
            data, passed = convert(value, arguments), value._layout
            return data
        (arguments.reads if const else arguments.writes).append(block)
        return address.to_bytes(8, "little")

    return convert_pointer


def _described(value: Any) -> str:
    if isinstance(value, numbers.Number | np.generic):
        return f"the {type(value).__name__} {value}"
    return f"a {type(value).__name__}"


def _scalar(parameter: Parameter, value: Any, _: Arguments) -> bytes:
    return _number(parameter.dtype or f"int{8 * parameter.size}", value)


def _number(dtype: str, value: Any) -> bytes:
    if dtype == "bool":
        return _integer(value, 1, 0, 1)
    if dtype.startswith(("int", "uint")):
        bits = int(dtype.partition("int")[2])
        low = -(1 << bits - 1) if dtype[0] == "i" else 0
        return _integer(value, bits // 8, low, low + (1 << bits) - 1)
    if dtype.startswith("complex"):
        if not isinstance(value, numbers.Complex):
            raise TypeError(f"expected a number, not {_described(value)}")
        part = "float32" if dtype == "complex64" else "float64"
        return _real(part, value.real) + _real(part, value.imag)
    return _real(dtype, value)


def _integer(value: Any, size: int, low: int, high: int) -> bytes:
    try:
        number = operator.index(bool(value) if isinstance(value, np.bool_) else value)
    except TypeError:
        raise TypeError(f"expected an integer, not {_described(value)}") from None
    if not low <= number <= high:
        raise OverflowError(f"{number} is out of the range {low} to {high}")
    return number.to_bytes(size, "little", signed=number < 0)


def _real(dtype: str, value: Any) -> bytes:
    if not isinstance(value, float | numbers.Real) and not _is_extra_float(value):
        raise TypeError(f"expected a real number, not {_described(value)}")
    try:
        number = float(value)
        if dtype in _FLOAT_CODES:
            return struct.pack(_FLOAT_CODES[dtype], number)
        with np.errstate(over="ignore"):
            item = np.array(number).astype(as_dtype(dtype))
        if np.isfinite(number) and not np.isfinite(item):
            raise OverflowError
    except OverflowError:
        raise OverflowError(f"{value} is too large for {dtype}") from None
    return item.tobytes()


def _is_extra_float(value: Any) -> bool:
    return isinstance(value, np.generic) and "float" in value.dtype.name


def _bits(parameter: Parameter, value: Any, arguments: Arguments) -> bytes:
    size = parameter.size
    if size == 8 and isinstance(value, GpuBuffer):
        return _pointer(_UNTYPED, value, arguments)
    if isinstance(value, np.void):
        return _struct(parameter, value, arguments)
    if parameter.dtype is None and isinstance(value, float | np.floating) and size in _BY_WIDTH:
        return _real(_BY_WIDTH[size], value)
    if size == 8 and not isinstance(value, numbers.Number | np.generic):
        return _pointer(_UNTYPED, value, arguments)
    return _integer(value, size, -(1 << 8 * size - 1), (1 << 8 * size) - 1)


def _struct(parameter: Parameter, value: Any, _: Arguments) -> bytes:
    if parameter.dtype and not isinstance(value, np.void | bytes):
        if isinstance(value, complex | np.complexfloating):
            value = (value.real, value.imag)
        if not isinstance(value, tuple | list | np.ndarray):
            raise TypeError(f"expected {parameter.lanes} numbers, not {_described(value)}")
        if len(value) != parameter.lanes:
            raise ValueError(f"expected {parameter.lanes} numbers, not {len(value)}")
        return b"".join(_number(parameter.dtype, item) for item in value)
    if isinstance(value, np.generic | np.ndarray):
        # Where the C type is known, a plain number is not a struct, whatever its size.
        if value.size != 1 or (value.dtype.names is None and "struct" in parameter.ctype):
            raise TypeError(f"expected one structured NumPy scalar, not {_described(value)}")
        data = np.asarray(value).astype(as_dtype(value.dtype)).tobytes()
    else:
        try:
            data = memoryview(value).tobytes()
        except TypeError:
            raise TypeError(
                f"expected a structured NumPy scalar, not {_described(value)}"
            ) from None
    if len(data) != parameter.size:
        raise ValueError(
            f"the struct has {parameter.size} bytes, not {len(data)}. For C's padding, make the "
            "dtype with align=True"
        )
    return data


def _pointer(parameter: Parameter, value: Any, arguments: Arguments) -> bytes:
    if isinstance(value, GpuBuffer):
        block = arguments.port.read(value, "the buffer")
        address = block.ptr + value._offset
        _check_array(parameter, value._layout, address)
        (arguments.reads if parameter.const else arguments.writes).append(block)
    elif value is None:
        address = 0
    elif isinstance(value, Pointer):
        address = operator.index(value.address)
    elif interface := getattr(value, "__cuda_array_interface__", None):
        address = lend(arguments, value, interface, functools.partial(_check_array, parameter))
    elif isinstance(value, np.ndarray):
        raise TypeError("expected a GpuBuffer, not a host array: pass dev.upload(array)")
    else:
        advice = ". For a raw address, use cuda_accel.Pointer" if isinstance(value, int) else ""
        raise TypeError(f"expected a GpuBuffer, not {_described(value)}{advice}")
    return address.to_bytes(8, "little")


def _check_array(parameter: Parameter, layout: Layout, address: int) -> None:
    if not takes_dtype(parameter.dtype, parameter.lanes, layout.dtype):
        raise TypeError(f"expected a buffer of {parameter.dtype}, not of {layout.dtype}")
    if not layout.c_contiguous:
        advice = "its .T" if layout.f_contiguous else "its .copy()"
        raise ValueError(
            f"the buffer is not C-contiguous (shape {layout.shape}, strides {layout.strides}): "
            f"pass {advice}"
        )
    if not (layout.writable or parameter.const):
        raise ValueError("the buffer is read-only, but the pointer is not declared const")
    if layout.size and address % parameter.align:
        raise ValueError(f"the buffer is not aligned to {parameter.align} bytes")


@functools.lru_cache(maxsize=1024)
def takes_dtype(element: str | None, lanes: int, dtype: DType) -> bool:
    """Whether a pointer to `lanes` of `element` may point into a buffer of `dtype`."""
    if element in (None, dtype.name):
        return True
    # cuComplex is float2.
    return lanes > 1 and dtype.kind == "c" and element == _BY_WIDTH.get(dtype.itemsize // 2)
