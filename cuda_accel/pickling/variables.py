"""The values of a module's variables, where they differ from those that it starts with.

An address in an integer is found only if it points to a variable, or to a buffer whose `ptr` was
taken. A cubin does not show what its kernels write, so it is also refused if a `__device__`
variable is initialised to an address.
"""

from __future__ import annotations

import hashlib
import pickle
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from ..compiler import Image, ptx, read_image
from ..compiler.annotation import read_annotation
from ..compiler.effects import changed_by
from ..core import fatbin
from ..core.c_type import CType, decoded
from ..core.dtypes import as_dtype
from ..core.layout import packed
from ..core.memory import Block
from ..core.signature import OBJECT_TYPES
from ..driver.launch.code import Code, load_op
from ..driver.launch.loader import LookupActor
from ..driver.launch.module import Module

_BYTE = as_dtype(np.uint8)
_Bytes = NDArray[np.uint8]
#: For each variable, a digest of its first value. None if that holds an address.
Initial = dict[str, bytes | None]


def symbols_of(code: Code) -> list[str]:
    image = _readable(code)
    if image.ptx is not None:
        return list(ptx.variables_of(ptx.without_comments(image.ptx)))
    # The device's runtime has variables of its own.
    named = dict.fromkeys(
        [*image.symbols.values(), *(() if image.has_runtime else _written(image))]
    )
    return [symbol for symbol in named if symbol not in image.entries]


def initial_values(code: Code, symbols: list[str]) -> Initial:
    """Two more loads show them. Where those two differ, the driver has put an address."""
    if not symbols:
        return {}
    loads = [code.port.run_now(load_op(code.image)) for _ in range(2)]
    one, other = ({s: _digest(v) for s, _, v in _read(code, each, symbols)} for each in loads)
    return {symbol: one[symbol] if one[symbol] == other[symbol] else None for symbol in one}


def changed_values(code: Code, initial: Initial) -> dict[str, bytes]:
    """By name, since a symbol may depend on where the source lay."""
    found = list(_read(code, code.block(), list(initial))) if initial else []
    spans = [(address, address + value.size) for _, address, value in found]
    exposed = filter(None, (ref() for ref in list(code.port.exposed.values())))
    spans += [(block.ptr, block.ptr + block.nbytes) for block in exposed if block.nbytes]
    names = {symbol: name for name, symbol in code.image.symbols.items() if name != symbol}
    values = {}
    for symbol, _, value in found:
        name = names.get(symbol, symbol)
        if initial[symbol] is None:
            lost = _may_have_changed(code, symbol)
        elif initial[symbol] != _digest(value):
            lost, values[name] = _holds_address(code, symbol, value, spans), value.tobytes()
        else:
            lost = False
        if lost:
            raise TypeError(
                f"cannot pickle {code.image.name}: its variable {name} holds an address or a "
                "handle, which means nothing on another device. Pass that as an argument, or "
                "pickle a module in which it has not been set"
            )
    return values


def set_values(module: Module, values: dict[str, bytes]) -> None:
    code = module._code
    block = code.block()
    for name, value in values.items():
        found = code.variable(block, symbol := module._symbol(name))
        if not found or found[1] != len(value):
            raise pickle.UnpicklingError(
                f"the pickle has {len(value)} bytes for the variable {name}, but as built for "
                f"this device, {code.image.name} gives it {found[1] if found else 'none'}"
            )
        buffer = code.buffer_over(block, symbol, found[0], packed((len(value),), _BYTE))
        buffer.copy_from(np.frombuffer(value, np.uint8))


def _readable(code: Code) -> Image:
    """For a fatbin, the part that this device runs."""
    if not (image := code.image).is_opaque:
        return image
    major, minor = code.port.backend.properties.compute_capability
    parts = (
        fatbin.best(image.data, kind, 10 * major + minor) for kind in (fatbin.CUBIN, fatbin.PTX)
    )
    entry = next(filter(None, parts), None)
    return read_image(entry.content() if entry else Module(code).cubin)


def _written(image: Image) -> tuple[str, ...]:
    return image.writable or ()


def _read(code: Code, module: Block, symbols: list[str]) -> Iterator[tuple[str, int, _Bytes]]:
    """Each one's address and value. The assembler drops some that nothing uses."""
    for symbol in symbols:
        if found := code.ask(module, LookupActor.variable, module.ptr, symbol):
            address, nbytes = found
            buffer = code.port.wrap(module, packed((nbytes,), _BYTE), address - module.ptr)
            yield symbol, address, buffer.numpy()


def _digest(value: _Bytes) -> bytes:
    return hashlib.sha256(value.data).digest()


def _may_have_changed(code: Code, symbol: str) -> bool:
    if symbol in code.variables_taken:
        return True
    if (image := _readable(code)).ptx is not None:
        return any(symbol in changed for changed in changed_by(image.ptx).values())
    # Nothing writes to a virtual table.
    return symbol in _written(image) and not symbol.startswith("_ZT")


def _holds_address(code: Code, symbol: str, value: _Bytes, spans: list[tuple[int, int]]) -> bool:
    declared = read_annotation(code.image.ptx or code.image.notes).variables.get(symbol)
    if declared and not decoded(declared).holds_pointers:
        return False
    if declared and _sets_a_pointer(decoded(declared), value[None]):
        return True
    # An integer may hold one too.
    words = value[: value.size // 8 * 8].view(np.uint64)
    starts, ends = np.array(sorted(spans), np.uint64).T
    before = np.searchsorted(starts, words, "right") - 1
    return bool(((before >= 0) & (words <= ends[before])).any())


def _sets_a_pointer(kind: CType, items: _Bytes) -> bool:
    """`items` has a row for each value of that type."""
    if kind.form == "pointer" or kind.name in OBJECT_TYPES:
        return bool(items.any())
    if kind.form == "array":
        item = kind.fields[0].type
        return _sets_a_pointer(item, items.reshape(-1, item.size))
    return kind.form == "struct" and any(
        _sets_a_pointer(each.type, items[:, each.offset : each.offset + each.type.size])
        for each in kind.fields
    )
