"""Plans kernels/tensor/apply.cuh, with a ufunc's generated code in it."""

from __future__ import annotations

import functools
import struct
from typing import Any

from ...core.dtypes import DType
from ...core.layout import Layout, packed
from ..planning import Formula
from ..program import Program
from ..source import functions_for, statements
from ..tracing import Tracer, call
from .jobs import THREADS, Job, index_type, operands, source, walk
from .sorting import c_type

_APPLIED = """
template <class P> INLINE Target applied(Target value, Update update, const P& p) {{
    constexpr int v = 0;
    const struct {{ Target item[1]; }} in0 = {{value}};
    const struct {{ Update item[1]; }} in1 = {{update}};
    {body}
    return x{result};
}}
"""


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
    )
    job, (values, places, order, written, token) = Job(f"{name}.at"), operands(5)
    tail = struct.pack("<Q2q", count, target.strides[0], others.strides[0]) + walked
    pointers = written, values, places, order, token
    job.launch(code, "apply", -(-count * inner // THREADS), pointers, tail)
    return job
