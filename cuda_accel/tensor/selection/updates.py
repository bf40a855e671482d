"""`ufunc.at`: by atomics, or by kernels/tensor/apply.cuh with the ufunc's generated code."""

from __future__ import annotations

import functools
import math
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.buffer import GpuBuffer
from ...core.dtypes import DType
from ...core.layout import Layout, packed
from ...core.overrides import is_numpys
from ...driver.control.reports import token
from ..execute import NEGATIVE_POWER
from ..functions import UFUNCS, common
from ..planning import Formula
from ..program import Program
from ..source import functions_for, statements
from ..tracing import Tracer, call
from .jobs import THREADS, Job, index_type, operands, source, walk
from .keys import Key, parse
from .places import Indexed, plan_scatter, span_of
from .sorting import c_type
from .subscripts import Buffers, Subscripts, fitted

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


class Updates(Subscripts):
    def at(
        self, ufunc: np.ufunc, a: GpuBuffer, indices: Any, b: GpuBuffer | ArrayLike | None = None
    ) -> None:
        """`ufunc.at(a, indices, b)`: in place, and once for each time that an index occurs."""
        port = self._port
        port.write(a, "a")
        if not (is_numpys(ufunc) and ufunc.__name__ in UFUNCS and ufunc.nout == 1):
            raise TypeError(f"at takes one of NumPy's elementwise ufuncs of one result: {ufunc!r}")
        if (b is None) != (ufunc.nin == 1):
            raise ValueError(f"{ufunc.__name__}.at {'needs' if b is None else 'takes no'} b")
        name, updates = ufunc.__name__, None if b is None else self._on_device(b, "b")
        _program_of(name, a.dtype, None if updates is None else updates.dtype)
        key = parse(port, a, indices)
        if not key.arrays:
            view = key.view[None]
            key = Key(view, 0, [np.zeros((), np.int64)], False)
        view, arrays, indexed = self._indexed(key)
        if updates is not None:
            updates = fitted(self._apart(updates, view), indexed.result)
        if not math.prod(indexed.result):
            self._check(indexed, arrays)
        elif updates is not None and _adds_atomically(name, view.dtype, updates.dtype):
            signed = self._as(_own(updates), view.dtype)
            updates = (signed if name == "add" else -signed).broadcast_to(indexed.result)
            self._write(plan_scatter, ("ADD", indexed), arrays, updates, view, self._tokens(arrays))
        else:
            self._apply(name, view, arrays, indexed, updates)

    def _apply(
        self,
        name: str,
        view: GpuBuffer,
        arrays: Buffers,
        indexed: Indexed,
        updates: GpuBuffer | None,
    ) -> None:
        port, span, axis = self._port, span_of(indexed), indexed.axis
        bits = span.layout.shape[axis].bit_length()
        places, order = self._sorted(self._places(indexed, arrays), False, True, True, bits)
        target = _to_front(view._view(span.layout, span.offset), axis, 1)
        if updates is not None:
            moved = _to_front(updates, axis, len(indexed.shape))
            updates = moved.reshape(places.size, *target.shape[1:])
        job = _plan_apply(
            name, target._layout, None if updates is None else updates._layout, places.size
        )
        self._jobs.post(
            job, (updates, places, order), (target,), (token(port, NEGATIVE_POWER),), False
        )


def _own(x: GpuBuffer) -> GpuBuffer:
    """Without the repetitions of a broadcast."""
    return x[*[slice(None if stride else 1) for stride in x.strides], ...]


def _to_front(x: GpuBuffer, axis: int, count: int) -> GpuBuffer:
    return x.transpose((*range(axis, axis + count), *range(axis), *range(axis + count, x.ndim)))


def _is_associative(name: str, target: DType, update: DType) -> bool:
    """Whether it makes no difference at all to combine updates first, in the target's dtype."""
    if target.kind in "iu" and name in _WRAPPING:
        return update.kind in "iu" and target.itemsize <= update.itemsize and _whole(target, update)
    exact = (*_CHOOSING, *(_LOGICAL + _WRAPPING) * (target.kind == "b"))
    return name in exact and target.kind != "c" and target == update


def _adds_atomically(name: str, target: DType, update: DType) -> bool:
    """Integers give the same sum in any order, and floats nearly the same."""
    if name not in ("add", "subtract") or target.str[1:] not in _ADDED_ATOMICALLY:
        return False
    if target.kind in "iu":
        return _whole(target, update)
    return target.kind == "c" or update.kind != "c"


def _whole(target: DType, update: DType) -> bool:
    return common([target, update]).kind in "iu"


@functools.lru_cache(maxsize=256)
def _program_of(name: str, target: DType, update: DType | None) -> Program:
    """It raises `TypeError` if the ufunc does not take those dtypes."""

    def applied(*args: Tracer) -> Any:
        result = call(name, *args)
        return (result if target.kind in "cb" else result.real).astype(target)

    layouts = tuple(packed((), dtype) for dtype in (target, update) if dtype is not None)
    return Formula(name, applied).plan(layouts, None).steps[0].task.program


@functools.lru_cache(maxsize=1024)
def _plan_apply(name: str, target: Layout, updates: Layout | None, count: int) -> Job:
    """The first axis of `target` is indexed, and that of `updates` has one for each index.

    Its operands are the updates, the sorted places, their order, the target, and a token.
    """
    program, others = _program_of(name, target.dtype, updates and updates.dtype), updates or target
    rank, walked = walk(target.shape[1:], target.strides[1:], others.strides[1:])
    folds = updates is not None and _is_associative(name, target.dtype, updates.dtype)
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
