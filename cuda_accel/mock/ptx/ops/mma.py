"""Matrix products in the registers of a warp: `mma`, and `wmma` with its loads and stores."""

from __future__ import annotations

import functools
import re
from typing import TYPE_CHECKING

import numpy as np

from ..access import load, store
from ..convergence import WARP, aligned, in_warp_order, of_each_warp
from ..cores.arithmetic import Product
from ..cores.elements import BITS, FP8, split
from ..cores.fragments import Bits, Layout, Registers, layout_of, multiply, quad_layout
from ..cores.sparsity import Sparsity
from ..decoder import Decoder, Unmodelled
from ..pieces import PIECE, Pieces, addresses_of, at
from ..profiling import costs
from ..syntax import UNSIGNED, Array, Immediate
from .memory import state_space

if TYPE_CHECKING:
    from ..lanes import Group

Shape = tuple[int, int, int]

_WMMA_SHAPES = "m16n16k16 m8n32k16 m32n8k16"
#: For each kind of factor: the types of its sums, and the shapes of `mma` and of `wmma`.
_FORMS = {
    ("f16",): ("f16 f32", "m16n8k8 m16n8k16", _WMMA_SHAPES),
    ("bf16",): ("f32", "m16n8k8 m16n8k16", _WMMA_SHAPES),
    ("tf32",): ("f32", "m16n8k4 m16n8k8", "m16n16k8"),
    FP8: ("f16 f32", "m16n8k16 m16n8k32", ""),
    ("f64",): ("f64", "m8n8k4 m16n8k4 m16n8k8 m16n8k16", "m8n8k4"),
    ("s8", "u8"): ("s32", "m8n8k16 m16n8k16 m16n8k32", _WMMA_SHAPES),
    ("s4", "u4"): ("s32", "m8n8k32 m16n8k32 m16n8k64", "m8n8k32"),
    ("b1",): ("s32", "m8n8k128 m16n8k128 m16n8k256", "m8n8k128"),
}
_ORDERS = ("row", "col")
_BEYOND = re.compile(r"kind::.*|block_scale|e[23]m[123]")


def take_shape(decoder: Decoder) -> Shape:
    for modifier in decoder.modifiers:
        if sizes := re.fullmatch(r"m(\d{1,3})n(\d{1,3})k(\d{1,3})", modifier):
            decoder.modifiers.remove(modifier)
            return int(sizes[1]), int(sizes[2]), int(sizes[3])
    raise decoder.error("needs a shape, such as .m16n8k16")


def take_mode(decoder: Decoder, a: str) -> str:
    if a == "b1":
        decoder.require(("popc",))
        return decoder.require(("and", "xor"))
    if a == "f64":
        return decoder.take(("rn", "rz", "rm", "rp"))
    return decoder.take(("satfinite",)) if a[0] in "su" else ""


def _refuse_other_families(decoder: Decoder) -> None:
    """Blackwell's narrow and scaled ones."""
    if any(map(_BEYOND.fullmatch, decoder.modifiers)):
        raise Unmodelled(f"the instruction {decoder.instruction.name}")


def _exists(instruction: str, shape: Shape, factors: set[str], sums: set[str]) -> bool:
    return any(
        factors.issubset(kind)
        and sums.issubset(totals.split())
        and "m{}n{}k{}".format(*shape) in shapes[instruction == "wmma"].split()
        for kind, (totals, *shapes) in _FORMS.items()
    )


def _layout(instruction: str, role: str, shape: Shape, type_: str) -> Layout:
    m, n, k = shape
    if instruction == "wmma" and m < n:
        # The hardware computes the transpose of this product.
        return _layout("wmma", {"a": "b", "b": "a"}.get(role, role), (n, m, k), type_).transposed()
    if instruction == "wmma" and type_ == "f16" and role != "c":
        # These fragments have eight registers, whatever they need.
        return layout_of(role, m, n, k, type_, 512 // (k * (m if role == "a" else n)))
    return layout_of(role, m, n, k, type_)


def _product(decoder: Decoder) -> None:
    _refuse_other_families(decoder)
    instruction, shape = decoder.instruction.opcode, take_shape(decoder)
    sparse = decoder.take(("sp", "sp::ordered_metadata") if instruction == "mma" else ())
    orders = decoder.require(_ORDERS), decoder.require(_ORDERS)
    types = list(iter(lambda: decoder.take(BITS), ""))
    if instruction == "wmma" and len(types) == 2:
        types[1:1] = "f16", "f16"
    if len(types) != 4:
        raise decoder.error("needs the types of d, a, b and c")
    d, a, b, c = types
    m, n, k = shape
    quads = (instruction, shape, a, b) == ("mma", (8, 8, 4), "f16", "f16")
    if not _exists(instruction, (16, 8, 8) if quads else (m, n, k >> bool(sparse)), {a, b}, {c, d}):
        raise decoder.error("these types do not go with this shape")
    if sparse and (m != 16 or a in ("f64", "b1")):
        raise decoder.error("there is no sparse product of this type and shape")
    if instruction == "mma" and not quads and (orders != _ORDERS or c != d):
        raise decoder.error("needs .row.col, and one type for d and c")
    product = Product(
        a, b, c, d, take_mode(decoder, a), "quads" if quads else instruction, bool(sparse)
    )
    if quads:
        roles = zip("cabc", types, ("", *orders, ""), strict=True)
        layouts = [quad_layout(*role) for role in roles]
    else:
        shapes = (shape, (m, n, k >> bool(sparse)), shape, shape)
        layouts = [_layout(instruction, *role) for role in zip("cabc", shapes, types, strict=True)]
    operands = decoder.operands(6 if sparse else 4)
    result, *sources = (
        Registers(decoder, operands[i], layout.registers, layout.type, result=not i)
        for i, layout in enumerate(layouts)
    )
    compute = Sparsity(decoder, operands[4:], a, k, sparse != "sp").multiply if sparse else multiply

    def work(group: Group) -> None:
        pairs = zip(sources, layouts[1:], strict=True)
        x, y, z = (source.read(group).moved(layout.matrices) for source, layout in pairs)
        result.write(group, compute(group, product, x, y, z).moved(layouts[0].words))

    aligned(decoder, WARP, work)


@functools.cache
def _machine_steps(
    rows: int, row_bytes: int, bits: int, by_column: bool
) -> list[tuple[Array, Array, int]]:
    """The accesses that ptxas makes of a move: each lane's row and offset, and their width.

    Four lanes share a row of an 8 by 8 tile, and each has two neighbouring elements of it.
    """
    (quad, place), size = np.divmod(np.arange(WARP), 4), bits // 8
    tiles = [(r, c) for r in range(0, rows, 8) for c in range(0, row_bytes, 8 * size)]
    if by_column and bits > 16:
        return [(r + 2 * place + i, c + quad * size, size) for r, c in tiles for i in (0, 1)]
    return [(r + quad, (c + 2 * place * size) % row_bytes, 2 * size) for r, c in tiles]


def _move(decoder: Decoder, storing: bool) -> None:
    op, role = decoder.op, decoder.require(("d",) if storing else ("a", "b", "c")).replace("d", "c")
    by_column, (m, n, k) = decoder.require(_ORDERS) == "col", take_shape(decoder)
    space, type_ = state_space(decoder), decoder.require(BITS)
    types = (set[str](), {type_}) if role == "c" else ({type_}, set[str]())
    if not _exists("wmma", (m, n, k), *types) or (BITS[type_] < 8 and by_column != (role == "b")):
        raise decoder.error("this type does not go with this shape and order")
    bits = BITS[type_]
    if bits < 8:
        k, type_ = k * bits // 8, "u8"
    layout = _layout("wmma", role, (m, n, k), type_)
    layout = layout.transposed() if by_column else layout
    rows, row_bytes = layout.shape[0], layout.shape[1] * BITS[type_] // 8
    first, second, stride = (*decoder.operands(2, 3), Immediate(row_bytes * 8 // bits))[:3]
    address, vector = (first, second) if storing else (second, first)
    pointer, pitch = decoder.pointer(address, space), decoder.source(stride, "s32")
    registers = Registers(decoder, vector, layout.registers, type_, result=not storing)
    op.space = pointer.space
    width = min(PIECE, row_bytes)
    row, column = np.divmod(np.arange(0, rows * row_bytes, width), row_bytes)
    steps = _machine_steps(rows, row_bytes, bits if role == "c" else 16, by_column)
    rule = costs.shared_stores if storing else costs.shared_loads

    def work(group: Group) -> None:
        starts = of_each_warp(group, op, addresses_of(group, pointer), "address")
        pitches = of_each_warp(group, op, pitch(group), "stride").astype(np.int64) * bits // 8
        if tally := group.batch.grid.tally:
            for down, across, size in steps:
                each = at(pointer.space, starts + down * pitches + across)
                tally.access(group, op, each, size, rule)
        places = at(pointer.space, starts + row * pitches + column)
        pieces = Pieces(group, np.arange(len(starts) * len(row)) * WARP // len(row))
        if storing:
            matrices = registers.read(group).moved(layout.matrices)
            data = matrices.moved(lambda x: x.reshape(pieces.size, -1).view(UNSIGNED[4]))
            store(pieces, op, places, data.values, data.marks)
        else:
            data = Bits.loaded(*load(pieces, op, places, UNSIGNED[4], width // 4))
            data = data.moved(lambda x: split(x.reshape(len(starts), -1), BITS[type_]))
            registers.write(group, data.moved(layout.words))

    aligned(decoder, WARP, in_warp_order(work))


def _wmma(decoder: Decoder) -> None:
    action = decoder.require(("load", "store", "mma"))
    if action == "mma":
        _product(decoder)
    else:
        _move(decoder, action == "store")


HANDLERS = {"mma": _product, "wmma": _wmma}
