"""What the library actors share: argument checks, matrix operands, and a handle's owner."""

from __future__ import annotations

import contextlib
import functools
import operator
from collections.abc import Callable, Collection, Mapping
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, TypeVar

import numpy as np

from ..actors.port import Port
from ..core.buffer import GpuBuffer, overlap
from ..core.dtypes import DType, as_dtype
from ..core.layout import Layout, Shape
from ..driver.session.actor import Actor

if TYPE_CHECKING:
    from ..driver.session import Session
    from ..driver.session.lanes import Lane

T = TypeVar("T")

#: A Python or NumPy number, or a buffer of one element.
Scalar = complex | np.number[Any] | GpuBuffer

# Dtypes go by name, since NumPy knows some only once ml_dtypes is imported.
HALF = ("float16", "bfloat16")
REAL = ("float32", "float64")
COMPLEX = ("complex64", "complex128")

#: Each dtype's `cudaDataType`.
CUDA_TYPES = {
    "float32": 0, "float64": 1, "float16": 2, "int8": 3, "complex64": 4, "complex128": 5,
    "uint8": 8, "int32": 10, "uint32": 12, "bfloat16": 14, "int16": 20, "uint16": 22, "int64": 24,
    "uint64": 26, "float8_e4m3fn": 28, "float8_e5m2": 29,
}  # fmt: skip

# How hard NumPy may try to prove that two views are apart.
_OVERLAP_EFFORT = 10_000


@functools.lru_cache(maxsize=256)
def name_of(dtype: DType) -> str:
    """`dtype.name`, which NumPy takes microseconds to work out."""
    return dtype.name


def check_dtype(what: str, name: str, dtype: DType, allowed: Collection[str]) -> None:
    if name_of(dtype) not in allowed:
        raise TypeError(f"{what} takes {', '.join(allowed)}, but {name} is {dtype}: use astype")


def same_dtype(port: Port, what: str, allowed: Collection[str], **buffers: GpuBuffer) -> DType:
    """The one dtype of `buffers`, which are checked to be live and on this device."""
    first = ""
    for name, buffer in buffers.items():
        port.read(buffer, name)
        if not first:
            first, dtype = name, buffer.dtype
        elif buffer.dtype != dtype:
            raise TypeError(
                f"{what} needs one dtype, but {first} is {dtype} and {name} is {buffer.dtype}: "
                "use astype"
            )
    check_dtype(what, first, dtype, allowed)
    return dtype


def promoted(*dtypes: DType) -> DType:
    """The float type that holds them all. NumPy has no rule for float16 with bfloat16."""
    if len(set(dtypes)) == 1:
        return dtypes[0]
    return as_dtype(np.result_type(*(np.float32 if name_of(d) in HALF else d for d in dtypes)))


def integer(value: Any, name: str, least: int = 0) -> int:
    """A size, stride or count, checked to be at least `least` and to fit in 64 bits."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be an int, not {type(value).__name__}") from None
    if abs(number) >> 63:
        raise OverflowError(f"{name}={number} does not fit in 64 bits")
    if number < least:
        raise ValueError(f"{name} must be at least {least}, not {number}")
    return number


def choice(value: Any, name: str, table: Mapping[str, T]) -> T:
    """What an option's spelling stands for, in either case."""
    if isinstance(value, str):
        for spelling in (value, value.upper(), value.lower()):
            if spelling in table:
                return table[spelling]
    raise ValueError(f"{name} must be one of {', '.join(map(repr, table))}, not {value!r}")


def check_scalar(port: Port, value: Any, name: str, dtype: DType) -> None:
    """Check that `value` is a `Scalar` which converts to `dtype` with nothing lost but digits."""
    if isinstance(value, (int, float)):
        return
    if isinstance(value, GpuBuffer):
        port.read(value, name)
    elif not isinstance(value, complex | np.generic | np.ndarray):
        raise TypeError(f"{name} must be a number or a 0-d buffer, not {type(value).__name__}")
    found = value if isinstance(value, GpuBuffer) else np.asarray(value)
    if found.size != 1:
        raise ValueError(f"{name} must be one number, but its shape is {found.shape}")
    if not np.can_cast(found.dtype, dtype, "same_kind"):
        raise TypeError(f"{name} is {found.dtype}, but must convert to {dtype}")


def check_out(out: Layout, shape: Shape, dtype: DType) -> None:
    """Check that `out=` can take a result, by the rule of NumPy's ufuncs."""
    if out.shape != shape:
        raise ValueError(f"out has shape {out.shape}, but the result's is {shape}")
    floats = name_of(out.dtype) in HALF and name_of(dtype) in HALF + REAL
    if not floats and not np.can_cast(dtype, out.dtype, "same_kind"):
        raise TypeError(f"out is {out.dtype}, which cannot hold a result of {dtype}")


def shares_memory(a: GpuBuffer, b: GpuBuffer) -> bool:
    """Whether two buffers may have a byte in common. Two columns of one matrix do not."""
    if not overlap(a, b):
        return False
    try:
        return bool(np.shares_memory(_outline(a), _outline(b), _OVERLAP_EFFORT))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _outline(buffer: GpuBuffer) -> Any:
    """An array with the buffer's addresses, for NumPy to reason about and never to read."""
    interface = {
        "version": 3,
        "data": (buffer._address, True),
        "typestr": f"|V{buffer.itemsize}",
        "shape": buffer.shape,
        "strides": buffer.strides,
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))


class ColumnMajor(NamedTuple):
    """How a library that knows only column-major matrices sees one."""

    #: The memory holds the transpose.
    transposed: bool
    #: The leading dimension, in elements.
    ld: int


def column_major(layout: Layout) -> ColumnMajor | None:
    """How the last two axes can be passed as they lie, or None if that takes a copy."""
    itemsize = layout.dtype.itemsize
    axes = list(zip(layout.shape[-2:], layout.strides[-2:], strict=True))
    for transposed, ((rows, down), (columns, across)) in ((False, axes), (True, axes[::-1])):
        if not layout.size or (columns == 1 and (rows == 1 or down == itemsize)):
            return ColumnMajor(transposed, max(rows, 1))
        if (rows == 1 or down == itemsize) and across >= rows * itemsize and not across % itemsize:
            return ColumnMajor(transposed, across // itemsize)
    return None


def widened(x: Any) -> Any:
    """A traced value, in the type to compute with."""
    return x.astype(np.float32) if name_of(x.dtype) in HALF else x


def timed_event(actor: Actor, owner: contextlib.ExitStack) -> int:
    """An event that keeps time, recorded now on the actor's stream. `owner` destroys it."""
    event = actor.context.create("cuEventCreate", 0)
    owner.callback(actor.cu.cuEventDestroy_v2, event)
    actor.cu.cuEventRecord(event, actor.stream)
    return event


class LibraryActor(Actor):
    """An actor whose library takes a handle as the first argument of each function."""

    hosts = True

    #: The library's name in `raw.load`.
    library: ClassVar[str]
    #: The functions that make a handle, give it a stream ("" if it takes none), and destroy it.
    lifecycle: ClassVar[tuple[str, str, str]]

    def __init__(self, session: Session, lane: Lane) -> None:
        super().__init__(session, lane)
        self.lib = session.platform.load(self.library)
        self._functions: dict[str, Callable[..., int]] = {}
        create, set_stream, _ = self.lifecycle
        out = self.lib.ffi.new("uintptr_t*")
        getattr(self.lib, create)(self.lib.ffi.cast("void*", out))
        self.handle = int(out[0])
        try:
            if set_stream:
                self.call(set_stream, self.stream)
            self.configure()
        except BaseException:
            self.close()
            raise

    def configure(self) -> None:
        """Finish setting up a new handle. If this raises, `close` is called."""

    def stream_changed(self) -> None:
        if set_stream := self.lifecycle[1]:
            self.call(set_stream, self.stream)

    def call(self, symbol: str, *args: float) -> None:
        """Call a function with the handle and `args`, in which every pointer is an int."""
        function = self._functions.get(symbol)
        if function is None:
            function = self._functions[symbol] = self.lib.unchecked(symbol)
        if status := function(self.handle, *args):
            raise self.lib.error(symbol, status)

    def close(self) -> None:
        self.call(self.lifecycle[2])
