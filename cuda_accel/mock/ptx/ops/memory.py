"""Loads, stores, copies and fences."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..access import load, store
from ..decoder import Decoder, Pointer, Reader, Unmodelled, Writer
from ..syntax import TYPES, UNSIGNED, VECTORS, Array, Operand, Register, Sink, Variable
from .moves import SPACES

if TYPE_CHECKING:
    from ..lanes import Group

SCOPES = ("cta", "cluster", "gpu", "sys")
_VALUE_TYPES = [type_ for type_ in TYPES if type_ not in ("pred", "f16x2", "bf16x2")]
_CACHE_OPERATORS = ("ca", "cg", "cs", "lu", "cv", "wb", "wt")
_WIDEST = 32


def state_space(decoder: Decoder) -> str:
    return SPACES.get(decoder.take(SPACES), "generic")


def hinted_operands(decoder: Decoder, *counts: int) -> tuple[Operand, ...]:
    """Take the cache hints, which change no result, and the operand that one of them brings."""
    policy = decoder.flag("L2::cache_hint")
    decoder.modifiers = [m for m in decoder.modifiers if not m.startswith(("L1::", "L2::"))]
    if not policy:
        return decoder.operands(*counts)
    *operands, last = decoder.operands(*(count + 1 for count in counts))
    decoder.source(last, "b64")
    return tuple(operands)


def _shape(decoder: Decoder) -> tuple[str, int]:
    count = VECTORS.get(decoder.take(VECTORS), 1)
    type_ = decoder.require(_VALUE_TYPES)
    if TYPES[type_].itemsize * count > _WIDEST:
        raise decoder.error(f"an access can be at most {_WIDEST} bytes wide")
    return type_, count


def _strength(decoder: Decoder, ordering: str) -> tuple[str, str]:
    """How the access takes part in synchronisation, if it does, and in which scope."""
    decoder.flag("mmio")
    semantics = decoder.take(("weak", "volatile", "relaxed", ordering))
    scope = decoder.require(SCOPES) if semantics in ("relaxed", ordering) else ""
    if decoder.take(_CACHE_OPERATORS) in ("cv", "wt"):
        semantics = "volatile"
    return ("" if semantics == "weak" else semantics), scope


def _named(pointer: Pointer, space: str, size: int, count: int) -> Variable | None:
    """The parameter that an access names, if it lies within it and so needs no check."""
    variable, offset = pointer.variable, pointer.offset
    if variable is None or variable.space != space or offset % size:
        return None
    return variable if 0 <= offset <= variable.size - size * count else None


def _argument_column(group: Group, variable: Variable, offset: int, size: int) -> Array:
    """One field of a call's argument, for every lane of the frame."""
    segment = group.frame.segment(variable)
    return segment.cells(UNSIGNED[size], 1)[offset // size :: segment.stride // size]


def _ld(decoder: Decoder) -> None:
    op = decoder.op
    strong = bool(_strength(decoder, "acquire")[0])
    decoder.flag("nc")
    space = state_space(decoder)
    type_, count = _shape(decoder)
    result, address = hinted_operands(decoder, 2)
    dtype = TYPES[type_]
    size, bits = dtype.itemsize, UNSIGNED[dtype.itemsize]
    writers: list[Writer] = [
        decoder.result(item, type_, wider=True) for item in decoder.vector(result, count)
    ]
    pointer = decoder.pointer(address, space)
    op.space, op.observes = pointer.space, strong
    parameter = _named(pointer, "param", size, count)
    argument = _named(pointer, "argument", size, count)

    def from_parameter(group: Group) -> None:
        assert parameter is not None
        grid = group.batch.grid
        offset = grid.kernel.params[parameter] + pointer.offset
        for i, write in enumerate(writers):
            write(group, np.frombuffer(grid.launch.params, dtype, 1, offset + i * size).copy())

    def from_argument(group: Group) -> None:
        assert argument is not None
        for i, write in enumerate(writers):
            column = _argument_column(group, argument, pointer.offset + i * size, size)
            values = column.copy() if group.rows is None else column[group.rows]
            # Arguments are often the same in all lanes, and one value is far cheaper to use.
            same = values[0] == values[-1] and not np.count_nonzero(values != values[0])
            write(group, values[:1] if same else values)

    def from_memory(group: Group) -> None:
        values = load(group, op, pointer, bits, count, strong)
        if count == 1:
            writers[0](group, values)
        else:
            for write, column in zip(writers, values.T, strict=True):
                write(group, column.copy())
        if strong:
            group.batch.acquire(group)

    op.run = from_parameter if parameter else from_argument if argument else from_memory


def _st(decoder: Decoder) -> None:
    op = decoder.op
    if decoder.take(("async", "bulk")):
        raise Unmodelled(f"the instruction {decoder.instruction.name}")
    semantics, scope = _strength(decoder, "release")
    space = state_space(decoder)
    type_, count = _shape(decoder)
    address, source = hinted_operands(decoder, 2)
    size = TYPES[type_].itemsize
    items = decoder.vector(source, count)
    if any(isinstance(item, Sink) for item in items) and count > 1:
        raise Unmodelled("a vector store that leaves out elements")
    readers = [decoder.source(item, type_, wider=True) for item in items]
    pointer = decoder.pointer(address, space)
    if pointer.space in ("const", "param"):
        raise decoder.error(f"the .{pointer.space} space cannot be written")
    op.space = pointer.space
    argument = _named(pointer, "argument", size, count)

    def to_argument(group: Group) -> None:
        assert argument is not None
        for i, read in enumerate(readers):
            column = _argument_column(group, argument, pointer.offset + i * size, size)
            column[slice(None) if group.rows is None else group.rows] = read(group).view(
                column.dtype
            )

    def to_memory(group: Group) -> None:
        if semantics == "release":
            group.batch.release(group, scope)
        store(group, op, pointer, _values(group, readers, size), bool(semantics))

    op.run = to_argument if argument else to_memory


def _values(group: Group, readers: list[Reader], size: int) -> Array:
    columns = [read(group).view(UNSIGNED[size]) for read in readers]
    if len(columns) == 1:
        return columns[0]
    values = np.empty((max(map(len, columns)), len(columns)), UNSIGNED[size])
    for i, column in enumerate(columns):
        values[:, i] = column
    return values


def _cp(decoder: Decoder) -> None:
    """An asynchronous copy is made at once, so there is never anything to wait for."""
    op = decoder.op
    if decoder.take(("bulk", "reduce")):
        raise Unmodelled(f"the instruction {decoder.instruction.name}")
    decoder.require(("async",))
    if wait := decoder.take(("commit_group", "wait_all", "wait_group")):
        decoder.operands(int(wait == "wait_group"))
        return
    decoder.require(("ca", "cg"))
    decoder.require(("shared", "shared::cta"))
    decoder.require(("global",))
    to, from_, size_operand, *rest = hinted_operands(decoder, 3, 4)
    size = decoder.literal(size_operand)
    if size not in (4, 8, 16):
        raise decoder.error(f"copies 4, 8 or 16 bytes, not {size}")
    target, source = decoder.pointer(to, "shared"), decoder.pointer(from_, "global")
    ignores = bool(rest) and isinstance(rest[0], Register) and rest[0].type == "pred"
    limit = decoder.source(rest[0] if rest else size_operand, "pred" if ignores else "u32")
    op.space = "shared"

    def run(group: Group) -> None:
        sizes = group.spread(np.where(limit(group), 0, size) if ignores else limit(group))
        if sizes.min() >= size:
            values = load(group, op, source, UNSIGNED[1], size, False)
        else:
            values = np.zeros((group.size, size), np.uint8)
            addresses = group.spread(source.base(group))
            for byte in range(min(int(sizes.max()), size)):
                wanted = sizes > byte
                at = _fixed(addresses[wanted], source.offset + byte)
                part = group.part(wanted, group.block)
                values[wanted, byte] = load(part, op, at, UNSIGNED[1], 1, False)
        store(group, op, target, values, False)

    op.run = run


def _fixed(addresses: Array, offset: int) -> Pointer:
    return Pointer("global", lambda group: addresses, offset)


def _fence(decoder: Decoder) -> None:
    if decoder.take(("proxy", "mbarrier_init")):
        decoder.modifiers.clear()
        return
    decoder.modifiers = [m for m in decoder.modifiers if not m.startswith("sync_restrict::")]
    semantics = decoder.take(("sc", "acq_rel", "acquire", "release"))
    membar = decoder.instruction.opcode == "membar"
    scope = decoder.require(("cta", "gl", "sys") if membar else SCOPES)
    decoder.operands(0)
    decoder.op.observes = True
    if semantics != "acquire":
        decoder.op.run = lambda group: group.batch.release(group, scope)


def _cache_control(decoder: Decoder) -> None:
    """Prefetches and cache policies: hints, which fault on no address."""
    space = state_space(decoder)
    decoder.modifiers.clear()
    decoder.pointer(decoder.operands(1, 2)[0], space)


def _createpolicy(decoder: Decoder) -> None:
    decoder.modifiers.clear()
    write = decoder.result(decoder.operands(1, 2, 3, 4)[0], "b64")
    decoder.op.run = lambda group: write(group, np.zeros(1, np.uint64))


HANDLERS = {
    "ld": _ld,
    "ldu": _ld,
    "st": _st,
    "cp": _cp,
    "fence": _fence,
    "membar": _fence,
    "createpolicy": _createpolicy,
    **dict.fromkeys(("prefetch", "prefetchu", "applypriority", "discard"), _cache_control),
}
