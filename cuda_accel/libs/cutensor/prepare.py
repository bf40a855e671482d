"""Prepares cuTENSOR's five operations. All their buffers have one dtype, and `out` comes first.

An operand is copied if it has negative strides or interleaved axes, or is broadcast in a
contraction or reduction.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.errors import NotSupported
from ...core.info import has_bfloat16
from ...core.layout import Layout, Shape, packed
from ...core.protocols import KernelOp
from ...driver.memory.arrays import Arrays
from .._shared.arguments import check_scalar, choice
from .._shared.dtypes import name_of, type_code
from .._shared.overlap import shares_memory
from .actor import CutensorActor, Kind, Operand, Problem

# For each dtype, the compute descriptors of cutensor.h's tables. The first is the default.
_OF_CONTRACTIONS = {
    "float16": ("32F",),
    "bfloat16": ("32F",),
    "float32": ("32F", "TF32", "3XTF32", "16BF", "16F"),
    "float64": ("64F", "32F"),
    "complex64": ("32F", "TF32", "3XTF32"),
    "complex128": ("64F", "32F"),
}
_OF_THE_REST = {
    "float16": ("32F", "16F"),
    "bfloat16": ("32F", "16BF"),
    "float32": ("32F",),
    "float64": ("64F",),
    "complex64": ("32F",),
    "complex128": ("64F",),
}
#: They allow float32 to be rounded, so on an earlier GPU float32 itself serves.
_FROM_AMPERE = "TF32", "3XTF32", "16BF"
_FLOAT32 = np.dtype(np.float32)
_SPELLINGS = {
    **{name: name for name in ("16F", "16BF", "TF32", "3XTF32", "32F", "64F")},
    # atomr-accel's ComputeDesc.
    "F32": "32F", "F64": "64F", "C32F": "32F",
    "MINF32": "32F", "MINF64": "64F", "MINF16": "16F", "MINBF16": "16BF",
}  # fmt: skip


class Term(NamedTuple):
    """`scale * operator(buffer)`."""

    buffer: GpuBuffer
    operator: str = "identity"
    scale: Any = 1


def chosen(port: Port, engine: str | None, compute: str | None) -> bool:
    """Whether `engine` names cuTENSOR."""
    if engine is None:
        if compute is not None:
            raise ValueError(f"compute={compute!r} is a choice for engine='cutensor'")
        return False
    if engine != "cutensor":
        raise ValueError(f"engine must be None or 'cutensor', not {engine!r}")
    if port.backend.name == "webgpu":
        raise NotSupported(f"cuTENSOR is not available on {port.device!r}")
    return True


def precision(kind: Kind, dtype: DType, compute: str | None, tf32: bool = False) -> str:
    """The compute descriptor that `compute` names, checked to suit the operation."""
    table = _OF_CONTRACTIONS if kind == "Contraction" else _OF_THE_REST
    if (allowed := table.get(name_of(dtype))) is None:
        raise TypeError(f"cuTENSOR takes {', '.join(table)}, not {dtype}")
    if compute is None:
        return "TF32" if tf32 and "TF32" in allowed else allowed[0]
    if (name := choice(compute, "compute", _SPELLINGS)) not in allowed:
        raise ValueError(
            f"for this operation on {dtype} cuTENSOR computes in {' or '.join(allowed)}, "
            f"not {compute!r}"
        )
    return name


def contract(
    port: Port,
    out: GpuBuffer,
    a: GpuBuffer,
    b: GpuBuffer,
    modes: tuple[Shape, Shape, Shape],
    conjugated: tuple[bool, bool],
    compute: str | None,
    alpha: Any = 1,
    beta: Any = 0,
) -> None:
    """`modes` numbers the axes of `out`, `a` and `b`."""
    left, right = ("conj" if flag else "identity" for flag in conjugated)
    terms = Term(a, left, alpha), Term(b, right, None), Term(out, "identity", beta)
    _run(port, "Contraction", out, terms, (*modes[1:], modes[0]), (), compute)


def reduce(port: Port, out: GpuBuffer, x: GpuBuffer, operator: str, compute: str | None) -> None:
    """Reduces the axes of `x` that follow those of `out`."""
    if x.size == out.size:
        # cuTENSOR refuses a reduction over no modes.
        permute(port, out, x[(..., *[0] * (x.ndim - out.ndim))], compute)
        return
    modes = tuple(range(x.ndim)), tuple(range(out.ndim))
    _run(port, "Reduction", out, (Term(x), Term(out, scale=0)), modes, (operator,), compute)


def permute(port: Port, out: GpuBuffer, x: GpuBuffer, compute: str | None) -> None:
    elementwise(port, out, [Term(x)], (), compute)


def elementwise(
    port: Port, out: GpuBuffer, terms: Sequence[Term], operators: Sequence[str], compute: str | None
) -> None:
    """Combines one, two or three terms from the left. Each has the shape of `out`."""
    kinds: tuple[Kind, ...] = ("Permutation", "ElementwiseBinary", "ElementwiseTrinary")
    modes = [tuple(range(out.ndim))] * len(terms)
    _run(port, kinds[len(terms) - 1], out, terms, modes, operators, compute)


def _run(
    port: Port,
    kind: Kind,
    out: GpuBuffer,
    terms: Sequence[Term],
    modes: Sequence[Shape],
    operators: Sequence[str],
    compute: str | None,
) -> None:
    compute = precision(kind, out.dtype, compute)
    scalars = tuple(_number(port, t.scale, out.dtype) for t in terms if t.scale is not None)
    if not out.size:
        return
    arrays, buffers = port.parts[Arrays], [term.buffer for term in terms]
    if not has_bfloat16(port.backend.properties):
        compute = "32F" if compute in _FROM_AMPERE else compute
        if kind == "Contraction" and name_of(out.dtype) == "bfloat16":
            a, b = (arrays.converted(x, _FLOAT32, "K", CutensorActor) for x in buffers[:2])
            wide = port.empty(packed(out.shape, _FLOAT32))
            if scalars[-1]:
                arrays.copy(wide, out, CutensorActor)
            terms = [t._replace(buffer=x) for t, x in zip(terms, (a, b, wide), strict=True)]
            _run(port, kind, wide, terms, modes, operators, compute)
            arrays.copy(out, wide, CutensorActor)
            return
    target = out if _described(out._layout) else port.empty(packed(out.shape, out.dtype))
    inputs = len(terms) - (kind != "Permutation")
    broadcasts = kind not in ("Contraction", "Reduction")
    for index, x in enumerate(buffers[:inputs]):
        if not _described(x._layout, broadcasts) or shares_memory(x, target):
            buffers[index] = arrays.converted(x, x.dtype, "K", CutensorActor)
    operands = [
        _operand(x._layout, own, term.operator)
        for x, own, term in zip(buffers[:inputs], modes, terms, strict=False)
    ]
    unread = kind != "Permutation" and scalars[-1] == 0
    if kind == "Permutation":
        operands.append(_operand(target._layout, modes[0], "identity"))
    else:
        c = buffers[-1] = target if unread else buffers[-1]
        operands.append(_operand(target._layout, modes[-1], terms[-1].operator))
        apart = c._address == target._address or not shares_memory(c, target)
        if not (apart and _operand(c._layout, modes[-1], terms[-1].operator) == operands[-1]):
            # C must lie as the output does, so it goes there first.
            arrays.copy(target, c, CutensorActor)
            buffers[-1] = target

    names = tuple(name.upper() for name in operators)
    problem = Problem(kind, type_code(out.dtype), compute, tuple(operands), names)
    block, args = target._block(), (problem, tuple(x._address for x in (*buffers, target)), scalars)
    reads = tuple(x._block() for x in (buffers[:-1] if unread else buffers))
    whole = target.nbytes == block.nbytes and block not in reads
    port.run(
        KernelOp("cutensor", CutensorActor, CutensorActor.execute, args, reads, (block,), whole)
    )
    if target is not out:
        arrays.copy(out, target, CutensorActor)


def _described(layout: Layout, broadcasts: bool = False) -> bool:
    """Whether a descriptor can say how it lies: forwards, with each axis inside the next's step."""
    reach = layout.dtype.itemsize
    for stride, n in sorted(zip(layout.strides, layout.shape, strict=True)):
        if n > 1 and not (broadcasts and stride == 0):
            if stride < reach or stride % layout.dtype.itemsize:
                return False
            reach = stride * n
    return True


def _operand(layout: Layout, modes: Shape, operator: str) -> Operand:
    """A mode that is left out is broadcast."""
    axes = [
        (stride // layout.dtype.itemsize, n, mode)
        for stride, n, mode in zip(layout.strides, layout.shape, modes, strict=True)
        if n > 1 and stride
    ]
    strides, extents, kept = zip(*sorted(axes), strict=True) if axes else ((), (), ())
    if operator == "conj" and layout.dtype.kind != "c":
        operator = "identity"
    return Operand(kept, extents, strides, operator.upper())


def _number(port: Port, value: Any, dtype: DType) -> complex:
    if isinstance(value, GpuBuffer):
        raise TypeError("cuTENSOR reads its scalars on the host: pass a number, not a buffer")
    check_scalar(port, value, "a scalar", np.dtype(complex if dtype.kind == "c" else float))
    number = complex(np.asarray(value).item())
    return number if dtype.kind == "c" else number.real
