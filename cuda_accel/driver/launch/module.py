"""Loaded kernels and variables."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from numpy.typing import DTypeLike

from ...actors.port import Port
from ...compiler import Image, Source, read_image, read_source
from ...compiler.annotation import Declarations, read_annotation
from ...compiler.host_types import to_dtype
from ...compiler.names import find_struct, plain_spelling, symbol_table
from ...compiler.options import option_words
from ...core import fatbin
from ...core.buffer import GpuBuffer
from ...core.c_type import decoded
from ...core.dtypes import DType, as_dtype
from ...core.files import absolute
from ...core.layout import ShapeLike, as_shape, packed, resolve_shape
from ...core.pickles import reduced
from ...core.protocols import KernelOp
from .arguments import check_variable
from .code import Code
from .kernel import Kernel
from .loader import CompilerActor, LookupActor
from .origin import Origin
from .prepare import TypedKernel

PathLike = os.PathLike[str]
ImageLike = str | bytes | PathLike

_MOST_LISTED = 20


class Module:
    """Kernels and variables, from `dev.compile` or `dev.load_module`.

    It stays loaded while it, or a kernel or variable from it, is referenced. After a restart it
    loads itself again, and its variables get the values that the host gave them. If the device had
    computed into one, using the module raises `GpuRefStale` until all of that one is set again.
    Any thread may use it.

    `module[name]` takes a mangled symbol or a C++ name, whose namespace may be left out if it is
    unique. An overload in loaded PTX or a binary needs its symbol.
    """

    def __init__(self, code: Code, log: str = "") -> None:
        self._code = code
        self._log = log
        self._kernels: dict[str, Kernel] = {}

    @property
    def ptx(self) -> str | None:
        """None for a cubin, a fatbin or linked code."""
        return self._code.image.ptx

    @functools.cached_property
    def cubin(self) -> bytes:
        """The machine code for this device. For PTX, it takes nvJitLink to make."""
        port, image = self._code.port, self._code.image
        major, minor = port.backend.properties.compute_capability
        if image.kind == "CUBIN":
            return image.data
        entry = image.kind == "FATBIN" and fatbin.best(image.data, fatbin.CUBIN, 10 * major + minor)
        if entry:
            return entry.content()
        op = KernelOp("assemble", CompilerActor, CompilerActor.link, ((image,),))
        return bytes(port.run_now(op).data)

    def sass(self) -> str:
        """`cubin`, disassembled. Raises `LibraryNotFound` without NVIDIA's nvdisasm."""
        from ...compiler.disassemble import disassemble

        return disassemble(self.cubin)

    @property
    def log(self) -> str:
        """The compiler's warnings."""
        return self._log

    @property
    def handle(self) -> int:
        """The `CUmodule`, borrowed."""
        return self._code.block().ptr

    def __getitem__(self, name: str) -> Kernel:
        """The kernel called `name`. Raises `KeyError` if there is none."""
        if name not in self._kernels:
            symbol = self._symbol(name)
            typed = TypedKernel.find(self._code, name, symbol)
            if typed is None:
                raise KeyError(self._absent("kernel", name, list(self)))
            self._kernels[name] = Kernel(typed)
        return self._kernels[name]

    def __contains__(self, name: str) -> bool:
        try:
            return self._symbol(name) in self._entries or bool(self[name])
        except KeyError:
            return False

    def __iter__(self) -> Iterator[str]:
        """The kernels' names, as far as the image tells them."""
        readable = {symbol: name for name, symbol in self._symbols.items() if name != symbol}
        return (readable.get(symbol, symbol) for symbol in self._entries)

    def dtype(self, name: str) -> DType:
        """The NumPy dtype of a C struct, with the compiler's offsets.

        It knows the structs that the kernels and variables hold or point to, by their names and
        typedefs. Raises `KeyError` for any other.

        Fields of base classes and anonymous members belong to the struct itself, and a union's
        overlap. A vector is a subarray, and a pointer a uint64. Adjacent bit-fields `a` and `b`
        become one field, `bits_a_b`.
        """
        if not isinstance(name, str):
            raise TypeError(f"a name is a str, not {type(name).__name__}")
        structs = self._declarations.structs
        if not structs:
            raise KeyError(
                f"{self._code.image.name} describes no struct {name!r}: only source, and PTX that "
                "cuda_accel compiled, describe those that their kernels take"
            )
        layouts = find_struct(structs, name)
        if not layouts:
            known = _listed(sorted(known for known in structs if not known.startswith("_")))
            raise KeyError(f"{self._code.image.name} has no struct {name!r}; it has {known}")
        dtypes = {to_dtype(decoded(layout)) for layout in layouts}
        if len(dtypes) > 1:
            raise KeyError(
                f"{len(dtypes)} different structs are called {name!r}: give the one that you mean "
                "a typedef, and use that in a kernel's parameters"
            )
        return dtypes.pop()

    def get_global(self, name: str, dtype: DTypeLike, shape: ShapeLike = -1) -> GpuBuffer:
        """A buffer over a `__device__` or `__constant__` variable: one axis, or `shape`.

        `dtype` is checked as a kernel's argument is, but uint8 is always accepted.
        """
        code, item = self._code, as_dtype(dtype)
        block = code.block()
        symbol = self._symbol(name)
        found = code.variable(block, symbol)
        if found is None:
            known = [known for known, its in self._symbols.items() if its not in self._entries]
            raise KeyError(self._absent("variable", name, known))
        address, nbytes = found
        if nbytes % item.itemsize or address % item.alignment:
            raise ValueError(f"{name} has {nbytes} bytes, which are not whole, aligned {item}s")
        layout = packed(resolve_shape(as_shape(shape), nbytes // item.itemsize), item)
        if declared := self._declarations.variables.get(symbol):
            try:
                check_variable(decoded(declared), item)
            except TypeError as error:
                raise TypeError(f"variable {name}: {error}") from None
        return code.buffer_over(block, symbol, address, layout)

    def __reduce__(self) -> tuple[Any, ...]:
        return reduced("module", self)

    def __copy__(self) -> Module:
        return Module(self._code, self._log)

    def __repr__(self) -> str:
        image = self._code.image
        # A fatbin's names would have to be asked of the device.
        names = "" if image.is_opaque else _listed(list(self))
        return f"<Module {image.name}: {names or 'a binary'}>"

    @functools.cached_property
    def _entries(self) -> dict[str, None]:
        """The kernels' symbols. A fatbin may be compressed, so the driver is asked for those."""
        code, image = self._code, self._code.image
        if not image.is_opaque:
            return dict.fromkeys(image.entries or image.kernels)
        block = code.block()
        return dict.fromkeys(code.ask(block, LookupActor.kernels, block.ptr))

    @functools.cached_property
    def _symbols(self) -> dict[str, str]:
        return self._code.image.symbols or symbol_table(self._entries, (), {})

    @functools.cached_property
    def _by_plain_spelling(self) -> dict[str, str]:
        meanings: dict[str, set[str]] = {}
        for name, symbol in self._symbols.items():
            meanings.setdefault(plain_spelling(name), set()).add(symbol)
        return {name: found.pop() for name, found in meanings.items() if len(found) == 1}

    @functools.cached_property
    def _declarations(self) -> Declarations:
        return read_annotation(self._code.image.ptx or self._code.image.notes)

    def _symbol(self, name: str) -> str:
        if not isinstance(name, str):
            raise TypeError(f"a name is a str, not {type(name).__name__}")
        if "\0" in name:
            raise KeyError(f"{name!r} is not a name")
        return self._symbols.get(name) or self._by_plain_spelling.get(plain_spelling(name), name)

    def _absent(self, what: str, name: str, known: list[str]) -> str:
        message = f"{self._code.image.name} has no {what} {name!r}"
        if known:
            message += f"; it has {_listed(known)}"
        if self._code.image.ptx_version or self._code.image.ptx is None:
            return f"{message}. An overload is looked up by its symbol"
        if what == "kernel" and not known:
            message += ". A kernel is a __global__ function"
        return f"{message}. A template or an overload must be listed in compile's names="


def _listed(names: list[str]) -> str:
    more = len(names) - _MOST_LISTED
    return ", ".join(names[:_MOST_LISTED]) + (f" and {more} more" if more > 0 else "")


def compile_module(
    port: Port,
    source: str | PathLike | Sequence[str | PathLike | Source],
    compiler: str | None,
    names: str | Iterable[str],
    options: str | Iterable[str],
    include_dirs: str | PathLike | Iterable[str | PathLike],
    cache: bool,
) -> Module:
    # Resolved now: a worker may run later, or in another folder.
    folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
    settings = {
        "names": names if isinstance(names, str) else tuple(names),
        "options": tuple(option_words(options)),
        "include_dirs": tuple(absolute(folder) for folder in folders),
        "cache": cache,
        "compiler": compiler,
    }
    sources = tuple(map(read_source, _parts(source)))
    op = KernelOp("compile", CompilerActor, CompilerActor.compile, (sources, settings))
    return port.fetch(op, lambda built: Module(Code(port, *built[:-1]), built[-1]))


def load_module(port: Port, source: ImageLike | Sequence[ImageLike]) -> Module:
    return load_images(port, tuple(map(read_image, _parts(source))))


def load_images(port: Port, parts: tuple[Image, ...]) -> Module:
    op = KernelOp(f"load {parts[0].name}", CompilerActor, CompilerActor.link_and_load, (parts,))
    return port.fetch(op, lambda loaded: Module(Code(port, loaded[0], loaded[1], Origin(parts))))


def _parts(given: Any) -> Sequence[Any]:
    if not isinstance(given, list | tuple):
        return (given,)
    if not given:
        raise ValueError("the list is empty: a module needs at least one part")
    return given
