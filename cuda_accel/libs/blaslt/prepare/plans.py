"""Works out, from layouts and alignments alone, which operands cuBLASLt can take as they lie."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from ....core.dtypes import DType, as_dtype
from ....core.layout import Layout, Shape, broadcast, indexed, packed, reshaped, transposed
from ..._shared.dtypes import name_of
from ..._shared.matrices import column_major
from ..actor.problem import (
    EPILOGUES,
    FP8,
    FP8_COLUMNS,
    FULL_ALIGNMENT,
    VECTOR_ALIGNMENT,
    Matrix,
    Problem,
    round_up,
)
from .shapes import Checked, Request, aux_columns, check

#: An operand's name, its layout, and the alignment of its address.
Operand = tuple[str, Layout, int]

_MOST = (1 << 31) - 1
# The rows of GELU's aux are a multiple of 8 elements apart, and those of a mask of 128 bits.
_AUX_MULTIPLE = 8


class StandIn(NamedTuple):
    """A fresh buffer that takes an operand's place."""

    name: str
    storage: Layout
    #: The part of `storage` that holds the values.
    view: Layout
    #: The operand, with axes that broadcast to those of `view`. None if the call creates it.
    given: Layout | None = None
    #: The rest of `storage` takes part in the product, so it must be zero.
    zeroed: bool = False


class OperandPlan(NamedTuple):
    problem: Problem
    #: The layout of a fresh result.
    result: Layout
    stand_ins: tuple[StandIn, ...]
    #: The auxiliary output or the bias gradient, if the epilogue has one.
    extra: StandIn | None


class _Need(NamedTuple):
    """What cuBLASLt asks of one matrix."""

    dtype: DType
    shape: tuple[int, int]
    #: The values of `Matrix.transposed` that will do. A copy gets the first.
    forms: tuple[bool, ...] = (False,)
    #: Of its address, in bytes; and of its leading dimension and stride, in elements.
    alignment: int = 1
    multiple: int = 1
    #: The shape that it must be filled out to with zeros, if that is larger.
    filled: tuple[int, int] | None = None


@functools.lru_cache(maxsize=1024)
def plan_product(request: Request, operands: tuple[Operand, ...]) -> OperandPlan:
    checked = check(request, {name: layout for name, layout, _ in operands})
    alignments = {name: alignment for name, _, alignment in operands}
    plan = _Planner(request, checked, alignments, tall=False).plan()
    shared = (_is_shared(checked.layouts[name]) for name in alignments.keys() & {"b", "bias"})
    if plan.problem.batch > 1 and all(shared) and not EPILOGUES[request.epilogue].sums:
        tall = _Planner(request, checked, alignments, tall=True).plan()
        if len(tall.stand_ins) <= len(plan.stand_ins) and _largest(tall.problem) <= _MOST:
            plan = tall
    if (largest := _largest(plan.problem)) > _MOST:
        raise OverflowError(
            f"cuBLASLt takes sizes, batch counts and row strides up to {_MOST:,}, but this product "
            f"has one of {largest:,}: split it, or use dev.blas.matmul"
        )
    return plan


def _largest(problem: Problem) -> int:
    matrices = [item for item in problem if isinstance(item, Matrix)]
    return max(problem.batch, problem.m, problem.n, problem.k, *(each.ld for each in matrices))


def _is_shared(layout: Layout) -> bool:
    """Whether the whole batch has one matrix."""
    axes = zip(layout.shape[:-2], layout.strides, strict=False)
    return all(length == 1 or (length > 1 and not stride) for length, stride in axes)


def _swapped(layout: Layout) -> Layout:
    return transposed(layout, (*range(len(layout.shape) - 2), -1, -2))


class _Planner:
    """With `tall`, one b serves the whole batch, and the rows of all its members are one matrix."""

    def __init__(
        self, request: Request, checked: Checked, alignments: dict[str, int], tall: bool
    ) -> None:
        self._request = request
        self._checked = checked
        self._alignments = alignments
        self._tall = tall
        self._count = math.prod(checked.batch)
        self._stand_ins: list[StandIn] = []
        self._extra: StandIn | None = None

    def plan(self) -> OperandPlan:
        request, checked, needs = self._request, self._checked, self._needs()
        found = {name: self._place(name, need) for name, need in needs.items()}
        count, m = (1, self._count * checked.m) if self._tall else (self._count, checked.m)
        scalars = tuple(name for name in checked.layouts if name not in needs)
        problem = Problem(
            count, m, checked.n, round_up(checked.k, needs["a"].multiple),
            found["a"], found["b"], found["d"], found.get("c"), found.get("bias"), found.get("aux"),
            request.epilogue, scalars, request.tf32, request.fast_accumulate,
            request.workspace_limit,
        )  # fmt: skip
        for name in scalars:
            self._place_scalar(name, as_dtype(problem.wide))
        return OperandPlan(problem, checked.result, tuple(self._stand_ins), self._extra)

    def _needs(self) -> dict[str, _Need]:
        _, m, n, k, _, layouts, dtypes = self._checked
        epilogue = EPILOGUES[self._request.epilogue]
        needs = {"d": _Need(dtypes["d"], (m, n))}
        for name, shape in (("a", (m, k)), ("b", (k, n))):
            if name_of(dtypes[name]) in FP8:
                # fp8 kernels walk both along k, 16 bytes at a time.
                size, depth = VECTOR_ALIGNMENT, round_up(k, VECTOR_ALIGNMENT)
                whole = (m, depth) if name == "a" else (depth, round_up(n, FP8_COLUMNS))
                filled = None if whole == shape else whole
                needs[name] = _Need(dtypes[name], shape, (name == "b",), size, size, filled)
            else:
                needs[name] = _Need(dtypes[name], shape, (False, True))
        if "c" in layouts:
            needs["c"] = _Need(dtypes["c"], (m, n))
        if epilogue.adds_bias or epilogue.sums:
            shape = 1, m if epilogue.sums == "a" else n
            multiple = VECTOR_ALIGNMENT // dtypes["bias"].itemsize
            needs["bias"] = _Need(dtypes["bias"], shape, (False,), VECTOR_ALIGNMENT, multiple)
        if epilogue.reads_aux or epilogue.writes_aux:
            multiple = VECTOR_ALIGNMENT if epilogue.aux_is_mask else _AUX_MULTIPLE
            shape = m, aux_columns(epilogue, n)
            needs["aux"] = _Need(dtypes["aux"], shape, (False,), VECTOR_ALIGNMENT, multiple)
        return needs

    def _place(self, name: str, need: _Need) -> Matrix:
        given, batch = self._checked.layouts.get(name), self._checked.batch
        alignment = self._alignments.get(name, FULL_ALIGNMENT)
        if given and not need.filled and (matrix := self._as_it_lies(name, given, need, alignment)):
            return matrix
        if given and name != "d" and _is_shared(given) and not self._is_tall(name):
            given, batch = given.with_axes(given.shape[-2:], given.strides[-2:]), ()
        storage, view = _fresh(batch, need)
        if given:
            self._stand_ins.append(StandIn(name, storage, view, given, bool(need.filled)))
        elif name == "bias":
            self._extra = StandIn(name, storage, indexed(view, (..., 0, slice(None)))[0])
        else:
            self._extra = StandIn(name, storage, view)
        matrix = self._as_it_lies(name, view, need, FULL_ALIGNMENT)
        assert matrix
        return matrix

    def _is_tall(self, name: str) -> bool:
        return self._tall and name not in ("b", "bias")

    def _as_it_lies(self, name: str, layout: Layout, need: _Need, alignment: int) -> Matrix | None:
        if layout.dtype != need.dtype or alignment < need.alignment:
            return None
        (rows, columns), count, size = need.shape, self._count, need.dtype.itemsize
        shape = (1, count * rows, columns) if self._is_tall(name) else (count, rows, columns)
        stack = reshaped(broadcast(layout, self._checked.batch + need.shape), shape)
        if stack is None:
            return None
        if not stack.size:
            return Matrix(name_of(need.dtype), need.forms[0], need.multiple, 0)
        step = stack.strides[0] if shape[0] > 1 else 0
        if step < 0 or step % (need.multiple * size):
            return None
        for flipped in need.forms:
            lines = stack if flipped else _swapped(stack)
            if (form := column_major(lines)) and not form.transposed:
                ld = form.ld if lines.shape[-1] > 1 else round_up(form.ld, need.multiple)
                if not ld % need.multiple:
                    each = math.gcd(alignment, step, ld * size)
                    return Matrix(name_of(need.dtype), flipped, ld, step // size, each)
        return None

    def _place_scalar(self, name: str, dtype: DType) -> None:
        given = self._checked.layouts[name]
        if given.dtype != dtype or self._alignments[name] < VECTOR_ALIGNMENT:
            layout = packed((), dtype)
            self._stand_ins.append(StandIn(name, layout, layout, given.with_axes((), ())))


def _fresh(batch: Shape, need: _Need) -> tuple[Layout, Layout]:
    """New memory that meets a need, and the view of it that has the needed shape."""
    flipped, shape = need.forms[0], need.filled or need.shape
    lines, length = shape[::-1] if flipped else shape
    storage = packed((*batch, lines, round_up(length, need.multiple)), need.dtype)
    strides = (_swapped(storage) if flipped else storage).strides
    return storage, storage.with_axes(batch + need.shape, strides)
