"""Plans and launches kernels/tensor/lookup.cuh, which explains the terms.

Sizes may be symbols: see core/symbols.py.
"""

from __future__ import annotations

import functools
import math
import struct
from typing import Any, Literal, NamedTuple

from ...actors.port import Port
from ...actors.reports import Problem
from ...core.buffer import GpuBuffer
from ...core.layout import Layout, Shape, coalesce, memory_order
from ...core.protocols import KernelOp
from ...core.symbols import assume, opaque, packed
from ...driver.control.reports import token
from ...driver.memory.tiling import divider
from ...driver.session import Session, replay
from ...driver.session.actor import Actor
from ...driver.session.launcher import flat_geometry
from ...driver.session.replay import Prepared
from ..modules import TensorActor, function, launch, loaded, template
from .windows import Windows, along

Action = Literal["GATHER", "TRIANGLE", "SET", "ADD"]

#: Counts from here on are divided in 64 bits.
WIDE = 1 << 30

THREADS, _UNROLL = 256, 4
UNITS = {1: "u8", 2: "u16", 4: "u32", 8: "u64", 16: "uint4"}
_ADDRESSES = struct.Struct("<QQqQQ16x")
_pack, _divider = opaque(struct.pack), opaque(divider)
_TEMPLATES = ("types", "walk", "report", "lookup")
_MESSAGE = "index {} is out of bounds for an axis of size {}"
OUT_OF_BOUNDS = {"i": Problem(IndexError, _MESSAGE), "u": Problem(IndexError, _MESSAGE, "Qq")}
_PRELUDE = """
enum Action {{ GATHER, TRIANGLE, SET, ADD }};
enum Rule {{ CLAMP, DROP, WRAP, MASK }};
using Item = {item};
using Position = {position};
using Index = {index};
constexpr int OPERANDS = {operands}, THREADS = {threads}, UNROLL = {unroll};
constexpr int RANK = {rank}, COMPONENTS = {components};
constexpr Action ACTION = {action};
constexpr Rule RULE = {rule};
constexpr bool FROM_END = {from_end}, CHECKED = {checked};
"""


class Rule(NamedTuple):
    """What becomes of a start that is out of range."""

    name: Literal["CLAMP", "DROP", "WRAP", "MASK"]
    #: Whether a negative one first counts from the end.
    from_end: bool = False
    #: Whether it is an `IndexError` besides.
    checked: bool = False


class Launch(NamedTuple):
    #: The fields of the prelude.
    variant: tuple[tuple[str, object], ...]
    blocks: int
    #: A `Lookup`, after its addresses.
    tail: bytes


class Vectors(NamedTuple):
    """How the walk moves through the index vectors, and what their components move."""

    position: str
    #: Those of their one array, or of an array for each component.
    strides: tuple[Shape, ...]
    component_step: int = 0
    #: For each, the operand's stride and the last start.
    components: tuple[tuple[int, int], ...] = ()


def lookup(
    port: Port,
    action: Action,
    rule: Rule,
    windows: Windows,
    dense: GpuBuffer,
    operand: GpuBuffer,
    indices: GpuBuffer,
    dropped: GpuBuffer | None = None,
) -> None:
    """`dense` and `operand` have one dtype, and what is written overlaps nothing else."""
    if not dense.size:
        return
    addresses: Shape = (
        dense._address,
        operand._address,
        indices._address,
        0 if dropped is None else dropped._address,
    )
    if rule.checked and dropped is None:
        addresses += (token(port, OUT_OF_BOUNDS[indices.dtype.kind]),)
    else:
        addresses += (0,)
    layouts = dense._layout, operand._layout, indices._layout
    planned = plan_lookup(action, rule, windows, *layouts, math.gcd(16, *addresses[:2]))
    written, read = (dense, operand) if action == "GATHER" else (operand, dense)
    reads = read._block(), indices._block()
    writes = tuple(x._block() for x in (written, dropped) if x is not None)
    whole = action == "GATHER" and rule.name != "DROP" and dense.nbytes == writes[0].nbytes
    name = "gather" if action == "GATHER" else "scatter"
    port.run(KernelOp(name, TensorActor, run, (planned, addresses), reads, writes, whole))


def as_prepared(
    port: Port, session: Session, rule: Rule, windows: Windows, *buffers: GpuBuffer
) -> Prepared | None:
    """For a replay of a "GATHER" that has just been made, from its `dense`, operand and indices."""
    dense, operand, indices = buffers
    if not dense.size:
        return None
    alignment = math.gcd(16, dense._address, operand._address)
    planned = plan_lookup("GATHER", rule, windows, *(x._layout for x in buffers), alignment)
    if not (kernel := loaded(session, source_of(planned.variant), "lookup")):
        return None
    geometry, size = flat_geometry(planned.blocks, THREADS), _ADDRESSES.size + len(planned.tail)
    work = replay.Launch(*kernel, geometry, "<3Q8xQ16x", planned.tail, (size,))
    problem, masks = OUT_OF_BOUNDS[indices.dtype.kind], (alignment - 1, alignment - 1, 0)
    numbers = [lambda _: token(port, problem) if rule.checked else 0]
    return Prepared("gather", TensorActor, work, (0, 1), dense._layout, numbers, masks, False, True)


def measure_take(rule: Rule, alignment: int, key: tuple[Any, ...]) -> tuple[Any, ...]:
    """For `Replays.remember`. The key ends with the axis and the two layouts."""
    axis, operand, indices = key[-3:]
    windows = along.__wrapped__(operand.shape, indices.shape, axis % len(operand.shape))
    dense = packed(windows.shape, operand.dtype)
    assume(dense.size > 0 and operand.size > 0)
    planned = _make_lookup("GATHER", rule, windows, dense, operand, indices, alignment)
    return dense, opaque(flat_geometry)(planned.blocks, THREADS), planned.tail


def triangle(port: Port, out: GpuBuffer, x: GpuBuffer, slopes: Shape, edge: int) -> None:
    """`x`, with zeros where `edge` plus each index times its slope is negative."""
    if out.size:
        vectors, alignment = Vectors("i64", (slopes,)), math.gcd(16, out._address, x._address)
        planned = plan_walk("TRIANGLE", Rule("CLAMP"), out._layout, x.strides, vectors, alignment)
        args = planned, (out._address, x._address, edge, 0, 0)
        uses = (x._block(),), (out._block(),), out.nbytes == out._block().nbytes
        port.run(KernelOp("triangle", TensorActor, run, args, *uses))


def run(actor: Actor, planned: Launch, addresses: Shape) -> None:
    kernel = function(actor, source_of(planned.variant), "lookup")
    launch(actor, kernel, planned.blocks, THREADS, _ADDRESSES.pack(*addresses) + planned.tail)


@functools.lru_cache(maxsize=256)
def source_of(variant: tuple[tuple[str, object], ...]) -> str:
    prelude = _PRELUDE.format(threads=THREADS, unroll=_UNROLL, **dict(variant))
    types, *rest = (template(f"tensor/{name}.cuh") for name in _TEMPLATES)
    return types + prelude + "".join(rest)


def _make_lookup(
    action: Action,
    rule: Rule,
    windows: Windows,
    dense: Layout,
    operand: Layout,
    indices: Layout,
    alignment: int,
) -> Launch:
    def stride(layout: Layout, axis: int | None) -> int:
        return 0 if axis is None or layout.shape[axis] == 1 else layout.strides[axis]

    vectors = Vectors(
        f"{'i' if indices.dtype.kind == 'i' else 'u'}{8 * indices.dtype.itemsize}",
        (tuple(stride(indices, axis) for axis in windows.index_axes),),
        stride(indices, windows.vector_axis),
        tuple((stride(operand, axis), operand.shape[axis] - n) for axis, n in windows.starts),
    )
    within = tuple(stride(operand, axis) for axis in windows.operand_axes)
    return _make(action, rule, dense, within, vectors, alignment)


def _make(
    action: Action, rule: Rule, dense: Layout, within: Shape, vectors: Vectors, alignment: int
) -> Launch:
    dtype, order = dense.dtype, memory_order(dense)
    if action in ("SET", "ADD") and 0 in dense.strides:
        # Updates that repeat say nothing of the best order. The operand's neighbours go last.
        jump = vectors.components[0][0] if vectors.components else 0
        order = sorted(order, key=lambda axis: (-abs(within[axis] or jump), axis))
    columns = dense.shape, dense.strides, within, *vectors.strides
    # With an element's bytes as one more axis, a run of elements can move as one wide item.
    still = (0,) * len(vectors.strides)
    lasts = dtype.itemsize, 1, 1, *still
    axes = coalesce(*((*(c[a] for a in order), z) for c, z in zip(columns, lasts, strict=True)))
    run = axes.pop()[0] if axes and axes[-1][1] == (1, 1, *still) else 1
    if action == "ADD":
        size = dtype.itemsize // 2 if dtype.kind == "c" else dtype.itemsize
        item = f"{'f' if dtype.kind in 'fc' else 'u'}{8 * size}"
    else:
        steps = [step for _, moves in axes for step in moves[:2]]
        size = alignment
        while any(n % size for n in (run, *steps, *(step for step, _ in vectors.components))):
            size //= 2
        item = UNITS[size]
    if run > size or not axes:
        axes.append((run // size, (size, size, *still)))

    count = math.prod(n for n, _ in axes)
    fields = [field for n, moves in axes[::-1] for field in (n, *_divider(n), *moves)]
    fields += [field for each in (*vectors.components, (0, 0)) for field in each]
    form = "<qQ" + f"QII{2 + len(still)}q" * len(axes) + "qq" * (len(vectors.components) + 1)
    tail = _pack(form, vectors.component_step, count, *fields)
    variant = {
        "item": item,
        "operands": 2 + len(still),
        "position": vectors.position,
        "index": "u64" if count >= WIDE else "u32",
        "rank": len(axes),
        "components": len(vectors.components),
        "action": action,
        "rule": rule.name,
        "from_end": int(rule.from_end),
        "checked": int(rule.checked),
    }
    return Launch(tuple(variant.items()), -(-count // (THREADS * _UNROLL)), tail)


plan_lookup, plan_walk = functools.lru_cache(1024)(_make_lookup), functools.lru_cache(1024)(_make)
