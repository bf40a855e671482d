"""Loads, stores and fences."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..access import load, load_in_part, store
from ..addressing import Span
from ..decoder import Decoder, Op, Pointer, Reader, Unmodelled, Writer
from ..profiling import costs
from ..sanitizer import unwritten
from ..sanitizer.roles import CLUSTER, DEVICE, SCOPES, Role
from ..sanitizer.undefined import FirstUndefined, Marks
from ..syntax import TYPES, UNSIGNED, VECTORS, Array, Operand, Register, Sink, Variable
from .moves import SPACES

if TYPE_CHECKING:
    from ..lanes import Group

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


def _role(decoder: Decoder, ordering: str) -> Role:
    decoder.flag("mmio")
    semantics = decoder.take(("weak", "volatile", "relaxed", ordering)) or "weak"
    scope = SCOPES[decoder.require(SCOPES)] if semantics in ("relaxed", ordering) else DEVICE
    if decoder.take(_CACHE_OPERATORS) in ("cv", "wt") and semantics == "weak":
        semantics = "volatile"
    return Role.of(semantics, scope)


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


def _argument_span(group: Group, variable: Variable, offset: int, size: int) -> Span:
    segment = group.frame.segment(variable)
    rows = np.arange(group.size) if group.rows is None else group.rows
    index = (rows * segment.stride + offset) // size
    return Span(segment, None, index, offset, offset + size, size, group.size)


def mark_results(group: Group, op: Op, marks: list[tuple[Operand, Marks]], signed: bool) -> None:
    undefined = group.batch.undefined
    first = not undefined.companions
    for result, (mask, origin) in marks:
        if isinstance(result, Register):
            undefined.mark(
                group, result, mask.view(f"i{mask.itemsize}") if signed else mask, origin
            )
    if first and undefined.companions:
        raise FirstUndefined(op)


def _stored_marks(group: Group, items: tuple[Operand, ...], size: int) -> Marks | None:
    found = [group.batch.undefined.of(group, item) for item in items]
    if not any(found):
        return None
    mask, origin = (
        np.zeros((group.size, len(items)), UNSIGNED[size]),
        np.zeros(group.size, np.int64),
    )
    for column, marks in zip(mask.T, found, strict=True):
        if marks is not None:
            column[:] = marks.mask.astype(mask.dtype)
            origin = np.maximum(origin, marks.origin * (column != 0))
    return Marks(mask if len(items) > 1 else mask[:, 0], origin) if mask.any() else None


def _ld(decoder: Decoder) -> None:
    op = decoder.op
    op.role = _role(decoder, "acquire")
    polls = op.role.semantics != "weak"
    if decoder.flag("nc") or decoder.instruction.opcode == "ldu":
        op.role.semantics = "nc"
    space = state_space(decoder)
    type_, count = _shape(decoder)
    result, address = hinted_operands(decoder, 2)
    dtype = TYPES[type_]
    size, bits = dtype.itemsize, UNSIGNED[dtype.itemsize]
    items = decoder.vector(result, count)
    writers: list[Writer] = [decoder.result(item, type_, wider=True) for item in items]
    pointer = decoder.pointer(address, space)
    op.space, op.observes = pointer.space, polls
    parameter = _named(pointer, "param", size, count)
    argument = _named(pointer, "argument", size, count)
    fetch = load_in_part if ~decoder.instruction.used_bytes & (1 << size * count) - 1 else load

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
        if group.frame.segment(argument).written is not None:
            spans = (
                _argument_span(group, argument, pointer.offset + i * size, size)
                for i in range(count)
            )
            found = (unwritten.marks_of(group, op, span, bits, 1) for span in spans)
            marks = [(item, each) for item, each in zip(items, found, strict=True) if each]
            mark_results(group, op, marks, dtype.kind == "i")

    def from_memory(group: Group) -> None:
        if tally := group.batch.grid.tally:
            tally.access(group, op, pointer, size * count, costs.shared_loads)
        values, marks = fetch(group, op, pointer, bits, count)
        if count == 1:
            writers[0](group, values)
        else:
            for write, column in zip(writers, values.T, strict=True):
                write(group, column.copy())
        if marks is not None:
            masks = (Marks(mask.copy(), marks.origin) for mask in marks.mask.reshape(-1, count).T)
            mark_results(group, op, list(zip(items, masks, strict=True)), dtype.kind == "i")

    op.run = from_parameter if parameter else from_argument if argument else from_memory


def _st(decoder: Decoder) -> None:
    op = decoder.op
    if decoder.flag("bulk"):
        raise Unmodelled(f"the instruction {decoder.instruction.name}")
    op.role = _role(decoder, "release")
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
            if group.batch.undefined.companions:
                marks = _stored_marks(group, items[i : i + 1], size)
                span = _argument_span(group, argument, pointer.offset + i * size, size)
                unwritten.note_store(span, UNSIGNED[size], 1, marks.mask if marks else None)

    def to_memory(group: Group) -> None:
        if tally := group.batch.grid.tally:
            tally.access(group, op, pointer, size * count, costs.shared_stores)
        marks = _stored_marks(group, items, size) if group.batch.undefined.companions else None
        store(group, op, pointer, _values(group, readers, size), marks)

    op.run = to_argument if argument else to_memory


def _values(group: Group, readers: list[Reader], size: int) -> Array:
    columns = [read(group).view(UNSIGNED[size]) for read in readers]
    if len(columns) == 1:
        return columns[0]
    values = np.empty((max(map(len, columns)), len(columns)), UNSIGNED[size])
    for i, column in enumerate(columns):
        values[:, i] = column
    return values


def _fence(decoder: Decoder) -> None:
    op = decoder.op
    if decoder.flag("mbarrier_init"):
        decoder.modifiers.clear()
        semantics, scope = "release", CLUSTER
    else:
        decoder.modifiers = [m for m in decoder.modifiers if not m.startswith("sync_restrict::")]
        semantics = decoder.take(("sc", "acq_rel", "acquire", "release"))
        membar = decoder.instruction.opcode == "membar"
        scope = SCOPES.get(decoder.require(("cta", "gl", "sys") if membar else SCOPES), DEVICE)
        decoder.operands(0)
    role = op.role = Role.of(semantics if semantics in ("acquire", "release") else "acq_rel", scope)

    def run(group: Group) -> None:
        if group.batch.grid.checks_races:
            group.batch.ordering.fence(group.lanes, scope, role.acquires, role.releases)

    op.run, op.observes = run, True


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
    "fence": _fence,
    "membar": _fence,
    "createpolicy": _createpolicy,
    **dict.fromkeys(("prefetch", "prefetchu", "applypriority", "discard"), _cache_control),
}
