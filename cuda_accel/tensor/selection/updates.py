"""Plans kernels/tensor/apply.cuh, with a ufunc's generated code in it."""

from __future__ import annotations

import functools
import struct
from typing import Any

from ...core.dtypes import DType
from ...core.layout import Layout, packed
from ..functions import common
from ..planning import Formula
from ..program import Program
from ..source import functions_for, statements
from ..tracing import Tracer, call
from .jobs import THREADS, Job, index_type, operands, source, walk
from .sorting import c_type

_CHUNK = 1024
_CHOOSING = ("maximum", "minimum", "fmax", "fmin")
_WRAPPING = ("add", "multiply", "bitwise_and", "bitwise_or", "bitwise_xor")
_LOGICAL = ("logical_and", "logical_or", "logical_xor")
_ADDED_ATOMICALLY = ("i4", "i8", "u4", "u8", "f4", "f8", "c8", "c16")
_APPLIED = """
template <class P> INLINE Target applied(Target value, Update update, const P& p) {{
    constexpr int v = 0;
    const struct {{ Target item[1]; }} in0 = {{value}};
    const struct {{ Update item[1]; }} in1 = {{update}};
    {body}
    return x{result};
}}
"""


def is_associative(name: str, target: DType, update: DType) -> bool:
    """Whether it makes no difference at all to combine updates first, in the target's dtype."""
    if target.kind in "iu" and name in _WRAPPING:
        return update.kind in "iu" and target.itemsize <= update.itemsize and _whole(target, update)
    exact = (*_CHOOSING, *(_LOGICAL + _WRAPPING) * (target.kind == "b"))
    return name in exact and target.kind != "c" and target == update


def adds_atomically(name: str, target: DType, update: DType) -> bool:
    """Integers give the same sum in any order, and floats nearly the same."""
    if name not in ("add", "subtract") or target.str[1:] not in _ADDED_ATOMICALLY:
        return False
    if target.kind in "iu":
        return _whole(target, update)
    return target.kind == "c" or update.kind != "c"


def _whole(target: DType, update: DType) -> bool:
    return common([target, update]).kind in "iu"


@functools.lru_cache(maxsize=256)
def program_of(name: str, target: DType, update: DType | None) -> Program:
    """It raises `TypeError` if the ufunc does not take those dtypes."""

    def applied(*args: Tracer) -> Any:
        result = call(name, *args)
        return (result if target.kind in "cb" else result.real).astype(target)

    layouts = tuple(packed((), dtype) for dtype in (target, update) if dtype is not None)
    return Formula(name, applied).plan(layouts, None).steps[0].task.program


@functools.lru_cache(maxsize=1024)
def plan_apply(name: str, target: Layout, updates: Layout | None, count: int) -> Job:
    """The first axis of `target` is indexed, and that of `updates` has one for each index.

    Its operands are the updates, the sorted places, their order, the target, and a token.
    """
    program, others = program_of(name, target.dtype, updates and updates.dtype), updates or target
    rank, walked = walk(target.shape[1:], target.strides[1:], others.strides[1:])
    folds = updates is not None and is_associative(name, target.dtype, updates.dtype)
    inner = target.size // target.shape[0]
    body = "\n    ".join(statements(program, ()))
    code = source(
        *functions_for(program),
        _APPLIED.format(body=body, result=program.stores[0]),
        "walk.cuh",
        "apply.cuh",
        Target=c_type(target.dtype),
        Update=c_type(others.dtype),
        Index=index_type(inner),
        OPERANDS=2,
        RANK=rank,
        CHUNK=_CHUNK,
        ASSOCIATIVE=int(folds),
    )
    job, (values, places, order, written, token) = Job(f"{name}.at"), operands(updates, 1, 1, 1, 1)
    tail = struct.pack("<Q2q", count, target.strides[0], others.strides[0]) + walked
    chunks = count // _CHUNK * folds
    folded = job.room(chunks * inner * others.dtype.itemsize)
    pointers = written, values, places, order, folded, token
    if chunks:
        job.launch(code, "fold", -(-chunks * inner // THREADS), pointers, tail)
    job.launch(code, "apply", -(-count * inner // THREADS), pointers, tail)
    return job
