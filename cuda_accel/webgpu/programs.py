"""Translates the tensor front end's programs, which are ufuncs, `fuse` and reductions, to WGSL."""

from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import struct
from collections.abc import Iterable, Sequence

import numpy as np

from ..core.layout import coalesce
from ..tensor.program import Program, Reduction, Task
from . import copies, folds, maps, storage, transfers
from .folds import Fold
from .gpu import Gpu, unsupported
from .maps import Map
from .scalars import cast, definitions, function, scalar

#: Each reduction's function of two terms, and its value if there are none.
_MERGES = {
    "sum": ("add", 0),
    "mean": ("add", math.nan),
    "prod": ("multiply", 1),
    "min": ("minimum", True),
    "max": ("maximum", False),
}
_ORDERS = {"argmin": "less", "argmax": "greater"}
_SPREADS = ("var", "std")
# A total is a count, a first element, the mean's distance from that, and the squared deviations.
_MERGE_SPREADS = """
    let x = bitcast<vec4f>(a);
    let y = bitcast<vec4f>(b);
    let apart = (y.y - x.y) + (y.z - x.z);
    let step = apart * (y.x / (x.x + y.x));
    return bitcast<vec4u>(vec4f(x.x + y.x, x.y, x.z + step, x.w + y.w + apart * step * x.x));
"""


def run(gpu: Gpu, task: Task, addresses: Sequence[int], scalars: Sequence[bytes]) -> None:
    program = task.program
    inputs = range(len(program.dtypes_of("input")))
    stores = range(len(inputs), len(inputs) + len(program.stores))
    what, reductions = _translated(program)
    values: dict[str, int] = {}
    for number, node in enumerate(program.nodes):
        if node.op in ("scalar", "constant"):
            item = node.value if isinstance(node.value, bytes) else scalars[node.value or 0]
            values |= storage.words(f"value{number}", item)
    if task.reports and all(task.shape):
        _check_exponents(gpu, task, addresses, values)
    # These come first, because a store may overwrite an input.
    for number, fold in enumerate(reductions):
        operands = [stores.stop + number, *inputs]
        _reduce(gpu, task, program.reductions[number], fold, operands, addresses, values)
    if stores and all(task.shape):
        operands = [*stores, *inputs]
        order = sorted(range(len(task.shape)), key=lambda a: -abs(task.strides[stores[0]][a]))
        columns = task.shape, *(task.strides[i] for i in operands)
        axes = coalesce(*(tuple(column[a] for a in order) for column in columns))
        maps.apply(gpu, what, [addresses[i] for i in operands], axes, values)


def _check_exponents(
    gpu: Gpu, task: Task, addresses: Sequence[int], values: dict[str, int]
) -> None:
    """A shader cannot leave word for a later wait, as a CUDA kernel does, so this one waits."""
    program, least = task.program, gpu.pool.allocate(8)
    sizes = [scalar(dtype).size for dtype in program.dtypes_of("input")]
    strides = (*task.strides[: len(sizes)], (0,) * len(task.shape))
    whole = dataclasses.replace(task, strides=strides, axes=tuple(range(len(task.shape))))
    operands, places = [len(sizes), *range(len(sizes))], [*addresses[: len(sizes)], least.ptr]
    for power in program.doubtful_powers():
        reduction = Reduction("min", program.nodes[power].args[1], "int64")
        _reduce(gpu, whole, reduction, _fold(program, reduction, sizes), operands, places, values)
        if (exponent := transfers.read_int64(gpu, least.ptr)) < 0:
            raise ValueError(f"integers cannot be raised to a negative integer power, {exponent}")


def _reduce(
    gpu: Gpu,
    task: Task,
    reduction: Reduction,
    fold: Fold,
    operands: Sequence[int],
    addresses: Sequence[int],
    values: dict[str, int],
) -> None:
    ptrs, kept, reduced, terms = [addresses[i] for i in operands], [], [], 1
    for axis, n in reversed(list(enumerate(task.shape))):
        steps = [task.strides[i][axis] for i in operands]
        if axis not in task.axes:
            kept.append((n, (*steps, 0)))
        else:
            reduced.append((n, (*steps, terms * (reduction.op in _ORDERS))))
            terms *= n
    if not terms:
        nothing = math.nan if reduction.op in _SPREADS else _MERGES[reduction.op][1]
        item = np.array(nothing, reduction.dtype)
        copies.fill(gpu, ptrs[0], kept, item.tobytes())
        return
    if reduction.op in _ORDERS and terms >> 32:
        raise unsupported(f"{reduction.op} over {terms:,} elements", "indices have 32 bits")
    count = struct.pack("<f", max(terms - reduction.ddof, 0))
    values = {**values, **storage.words("count", count)}
    folds.apply(gpu, fold, ptrs, folds.ordered(kept), folds.ordered(reduced), values)


@functools.lru_cache(maxsize=1024)
def _translated(program: Program) -> tuple[Map, list[Fold]]:
    """All of it at once, so that a refusal comes before anything is written."""
    inputs = [scalar(dtype).size for dtype in program.dtypes_of("input")]
    outputs = [scalar(program.nodes[node].dtype) for node in program.stores]
    body = _statements(program, program.stores, len(outputs))
    for i, (node, output) in enumerate(zip(program.stores, outputs, strict=True)):
        body += f"x{i} = {output.encoded(f'n{node}')};"
    what = Map((*(each.size for each in outputs), *inputs), len(outputs), body, definitions(body))
    return what, [_fold(program, each, inputs) for each in program.reductions]


def _statements(program: Program, wanted: Iterable[int], first_input: int) -> str:
    """WGSL that declares `n<i>` for the wanted nodes, and for those that they need."""
    needed, lines = set(wanted), []
    for number in reversed(range(len(program.nodes))):
        if number in needed:
            needed.update(program.nodes[number].args)
            lines.append(f"let n{number} = {_expression(program, number, first_input)};\n")
    return "".join(reversed(lines))


def _expression(program: Program, number: int, first_input: int) -> str:
    op, dtype, args, value = program.nodes[number]
    result, dtypes = scalar(dtype), [program.nodes[arg].dtype for arg in args]
    if op == "input":
        return result.decoded(f"x{first_input + int(value or 0)}")
    # Constants are passed too: WGSL refuses a shader in which one overflows or is NaN.
    if op in ("scalar", "constant"):
        return result.decoded(storage.constant(f"value{number}", result.size))
    if op == "cast":
        return cast(f"n{args[0]}", scalar(dtypes[0]), result)
    if op.startswith("logical_"):
        truths = (cast(f"n{arg}", scalar(of), result) for arg, of in zip(args, dtypes, strict=True))
        return f"{function(op, 'bool')}({', '.join(truths)})"
    if op != "where" and len(set(dtypes)) > 1:
        raise unsupported(f"{op} of {' and '.join(dtypes)}")
    return result.narrowed(f"{function(op, dtypes[-1])}({', '.join(f'n{arg}' for arg in args)})")


def _fold(program: Program, reduction: Reduction, inputs: Sequence[int]) -> Fold:
    op, node, dtype, *_ = reduction
    of = program.nodes[node].dtype
    value, result = scalar(of), scalar(dtype)
    sizes, statements = (result.size, *inputs), _statements(program, [node], 1)
    bits = value.encoded(f"n{node}")
    if op in _ORDERS:
        # A total is the best value's bits, and its index.
        part, padding = ("xy", "") if value.size == 8 else ("x", ", 0u")
        term = f"{statements}let term = vec4u({bits}{padding}, index, 0u);"
        isnan, beats = function("isnan", of), function(_ORDERS[op], of)
        merge = f"""
            let x = {value.decoded(f"a.{part}")};
            let y = {value.decoded(f"b.{part}")};
            let first = {beats}(x, y) | ({isnan}(x) & !{isnan}(y));
            let second = {beats}(y, x) | ({isnan}(y) & !{isnan}(x));
            return select(b, a, first | (!second & (a.z < b.z)));
        """
        return Fold(sizes, 16, term, merge, _stored("total.z", "uint32", reduction))
    if op == "prod" and value.type in ("f32", "c64"):
        term = f"{statements}let term = {function('packed', of)}(n{node});"
        merge = f"return {function('running_product', of)}(a, b);"
        total = f"{function('final_product', of)}(total)"
        return Fold(sizes, 16, term, merge, _stored(total, of, reduction))
    if op in _SPREADS:
        if value.type != "f32":
            raise unsupported(f"the {op} of {of}", "convert it first with astype(np.float32)")
        squares = f"select(0x7fc00000u, 0u, {function('isfinite', of)}(n{node}))"
        term = f"{statements}let term = vec4u(bitcast<u32>(1.0f), {bits}, 0u, {squares});"
        total = "divide_f32(bitcast<f32>(total.w), bitcast<f32>(p.count_0))"
        total = f"{function('sqrt', of)}({total})" if op == "std" else total
        return Fold(sizes, 16, term, _MERGE_SPREADS, _stored(total, of, reduction))
    merged = f"{function(_MERGES[op][0], of)}({value.decoded('a')}, {value.decoded('b')})"
    total = value.decoded("total")
    if op == "mean":
        if value.type not in ("f32", "c64"):
            raise unsupported(f"the mean of {of}", "convert it first with astype(np.float32)")
        divide = "shrunk" if value.type == "c64" else "divide_f32"
        total = f"{divide}({total}, bitcast<f32>(p.count_0))"
    return Fold(
        sizes,
        max(value.size, 4),
        f"{statements}let term = {bits};",
        f"return {value.encoded(merged)};",
        _stored(total, of, reduction),
    )


def _stored(total: str, of: str, reduction: Reduction) -> str:
    for source, target in itertools.pairwise((of, *reduction.through, reduction.dtype)):
        total = cast(total, scalar(source), scalar(target))
    return scalar(reduction.dtype).encoded(total)
