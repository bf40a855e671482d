"""Works out, from layouts alone, how NumPy's `matmul` maps onto GEMM.

Sizes may be symbols, where nothing needs copying: see core/symbols.py.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ....core import symbols
from ....core.layout import Layout, Shape, broadcast_strides, coalesce, packed
from ....core.symbols import opaque
from ..._shared.arguments import check_dtype, check_out
from ..._shared.dtypes import EXTENDED, precision_of, promoted
from ..._shared.matrices import column_major, product_shape, with_axis
from ..actor import BlasActor, Product
from ..actor.tuned import MOST_WORK

# Batch axes that no single stride walks take a call for each index. Beyond this many calls, each
# on fewer bytes than this, it is quicker to copy the operands into one stack.
_MANY_CALLS = 16
_FEW_BYTES = 1 << 20


class Launch(NamedTuple):
    """`run(actor, product, a, b, c, *more)` does the whole product."""

    run: Callable[..., None]
    product: Product
    #: Whether a and b change places: a row-major C is the column-major C^T = B^T A^T.
    swapped: bool
    more: tuple[Any, ...]
    #: Whether it is so little work that it may run on the stream that it depends on.
    follows: bool


class MatmulPlan(NamedTuple):
    #: The layout of a fresh result.
    result: Layout
    #: None if an operand must be copied first, or there is nothing to add up.
    launch: Launch | None
    #: For a, b and out: the layout of the copy that must stand in for it, if any.
    copies: tuple[Layout | None, ...] = ()


def make_plan(a: Layout, b: Layout, out: Layout | None, tf32: bool) -> MatmulPlan:
    for name, layout in (("a", a), ("b", b)):
        check_dtype("matmul", name, layout.dtype, EXTENDED)
        if not layout.shape:
            raise ValueError(f"matmul needs at least one axis, but {name} is 0-d")
    batch, shape = product_shape(a.shape, b.shape)
    result = symbols.packed(shape, promoted(a.dtype, b.dtype))
    if out is not None:
        check_out(out, result.shape, result.dtype)
    if not (result.size and a.size):
        return MatmulPlan(result, None)
    given = a, b, out or result
    stacks = _stacks(*given, batch)
    copies = tuple(
        None if _usable(stack, result) else packed(layout.shape, result.dtype, _order(layout))
        for layout, stack in zip(given, stacks, strict=True)
    )
    if any(copies):
        return MatmulPlan(result, None, copies)
    stacks = _folded(*stacks)
    axes = _batch_axes(*stacks)
    calls = math.prod(length for length, _ in axes[:-1])
    if calls > _MANY_CALLS and sum(stack.nbytes for stack in stacks) < calls * _FEW_BYTES:
        wholes = [
            packed(batch + x.shape[-2:], result.dtype) if x.shape[2:] else None for x in (a, b)
        ]
        return MatmulPlan(result, None, (*wholes, None if given[2].c_contiguous else result))
    return MatmulPlan(result, _launch(*stacks, tf32))


plan_matmul = functools.lru_cache(maxsize=1024)(make_plan)
_launch_of, _product = opaque(Launch), opaque(Product)


def _stacks(a: Layout, b: Layout, c: Layout, batch: Shape) -> tuple[Layout, Layout, Layout]:
    """All three as stacks of matrices, with the same batch axes."""
    if len(b.shape) == 1:
        b, c = with_axis(b, 1), with_axis(c, len(c.shape))
    if len(a.shape) == 1:
        a, c = with_axis(a, 0), with_axis(c, len(c.shape) - 1)
    a, b = (x.with_axes(batch + x.shape[-2:], broadcast_strides(x, len(batch) + 2)) for x in (a, b))
    return a, b, c


def _usable(stack: Layout, result: Layout) -> bool:
    steps = [step for n, step in zip(stack.shape[:-2], stack.strides, strict=False) if n > 1]
    return (
        stack.dtype == result.dtype
        and column_major(stack) is not None
        and all(step >= 0 and not step % stack.dtype.itemsize for step in steps)
    )


def _order(layout: Layout) -> str:
    return "F" if len(layout.shape) == 2 and layout.f_contiguous else "C"


def _folded(a: Layout, b: Layout, c: Layout) -> tuple[Layout, Layout, Layout]:
    """Where one B serves evenly spaced rows of A and C, they are one tall product, not a stack."""
    rows = coalesce(c.shape[:-1], a.strides[:-1], (*b.strides[:-2], 0), c.strides[:-1])
    if len(rows) == 1:
        m, (step_a, step_b, step_c) = rows[0]
        tall_a = a.with_axes((m, a.shape[-1]), (step_a, a.strides[-1]))
        tall_c = c.with_axes((m, c.shape[-1]), (step_c, c.strides[-1]))
        if step_b == 0 and column_major(tall_a) and column_major(tall_c):
            return tall_a, b.with_axes(b.shape[-2:], b.strides[-2:]), tall_c
    return a, b, c


def _batch_axes(a: Layout, b: Layout, c: Layout) -> list[tuple[int, Shape]]:
    """The fewest axes that walk the stacks, with the longest last."""
    return sorted(coalesce(c.shape[:-2], a.strides[:-2], b.strides[:-2], c.strides[:-2]))


def _launch(a: Layout, b: Layout, c: Layout, tf32: bool) -> Launch:
    form_a, form_b, form_c = column_major(a), column_major(b), column_major(c)
    assert form_a and form_b and form_c
    (m, n), k, swapped = c.shape[-2:], a.shape[-1], form_c.transposed
    if swapped:
        a, b, form_a, form_b, m, n = b, a, form_b, form_a, n, m
    precision = precision_of(c.dtype)
    product = _product(
        int(form_a.transposed != swapped), int(form_b.transposed != swapped), m, n, k,
        form_a.ld, form_b.ld, form_c.ld, precision.code,
        precision.compute_tf32 if tf32 else precision.compute, precision.real.itemsize == 8,
    )  # fmt: skip
    follows = c.size * k <= MOST_WORK
    if axes := _batch_axes(a, b, c):
        more = tuple(axes), c.dtype.itemsize
        return _launch_of(BlasActor.multiply_stacks, product, swapped, more, follows)
    return _launch_of(BlasActor.multiply, product, swapped, (), follows)
