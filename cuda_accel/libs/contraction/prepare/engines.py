"""Plans a contraction for the engine that is to run it, and in the dtype that NumPy would use."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Literal

from ....core.dtypes import DType
from ....core.layout import Layout, packed
from ....tensor.functions import can_cast, common
from ..._shared.arguments import check_out
from ..._shared.dtypes import EXTENDED, name_of
from ...cutensor import prepare as cutensor
from ...cutensor.actor import Kind
from .equation import Equation, Label, Labels, label_sizes
from .planner import Factor, Options, Planner, Program

Casting = Literal["no", "equiv", "safe", "same_kind", "unsafe"]


class CutensorPlanner(Planner):
    """cuTENSOR takes labelled operands as they lie, so only the order of the steps is ours."""

    def __init__(
        self,
        equation: Equation,
        sizes: Mapping[Label, int],
        dtype: DType,
        options: Options,
        compute: str | None,
    ) -> None:
        super().__init__(equation, sizes, dtype, options)
        kind: Kind = "Contraction" if len(equation.inputs) > 1 else "Reduction"
        self._compute = cutensor.precision(kind, dtype, compute, options.tf32)
        self._modes = {label: mode for mode, label in enumerate(sizes)}

    def _contract(self, factors: list[Factor], output: Labels) -> Factor:
        if len(factors) > 1 or len(factors[0].strides) > len(output):
            return super()._contract(factors, output)
        x, result = self._converted(factors[0]), self._target(output, last=True)
        self._add(
            cutensor.permute, [self._view(each, output) for each in (result, x)], self._compute
        )
        return result

    def _sum(self, result: Factor, x: Factor, summed: Sequence[Label]) -> None:
        views = [self._view(result, result.strides), self._view(x, [*result.strides, *summed])]
        # Beside a contraction, the choice of precision is the contraction's.
        compute = self._compute if len(self._equation.inputs) == 1 else None
        self._add(cutensor.reduce, views, "add", compute)

    def _product(self, a: Factor, b: Factor, kept: Labels, last: bool) -> Factor:
        a, b = self._converted(a), self._converted(b)
        direct = last and (self._out is None or self._out.dtype == self._dtype)
        result = (direct and self._out) or self._temporary(self._fresh(kept, last))
        modes = tuple(tuple(map(self._modes.get, x.strides)) for x in (result, a, b))
        views = [self._view(x, x.strides) for x in (result, a, b)]
        options = modes, (a.conjugated, b.conjugated), self._compute
        self._add(cutensor.contract, views, *options, scaled=direct and self._unscaled)
        return result


@functools.lru_cache(maxsize=1024)
def plan_contraction(
    equation: Equation,
    operands: tuple[Layout, ...],
    out: Layout | None,
    dtype: DType | None,
    casting: Casting,
    order: str,
    options: Options,
    on_cutensor: bool,
    compute: str | None,
) -> tuple[Program, Layout, bool]:
    """The program, a packed result, and whether that must be allocated to serve as `out`."""
    if order not in ("K", "C", "F"):
        raise ValueError(f"order must be 'K', 'C' or 'F', not {order!r}")
    sizes = label_sizes(equation, [layout.shape for layout in operands])
    dtype = _arithmetic([layout.dtype for layout in operands], out, dtype, casting)
    result = packed(tuple(sizes[x] for x in equation.output), dtype, order.replace("K", "C"))
    if options.scaled and name_of(dtype) not in EXTENDED:
        raise TypeError(f"alpha and beta are for float and complex results, not {dtype}")
    fresh = out is None and order != "K"
    if out is not None:
        check_out(out, result.shape, dtype)
    if on_cutensor:
        planner: Planner = CutensorPlanner(equation, sizes, dtype, options, compute)
    else:
        planner = Planner(equation, sizes, dtype, options)
    return planner.plan(operands, result if fresh else out), result, fresh


def _arithmetic(
    dtypes: list[DType], out: Layout | None, asked: DType | None, casting: Casting
) -> DType:
    """The dtype to compute in. As in NumPy, an `out` that is wider than the operands widens it."""
    for dtype in dtypes if asked is None else [*dtypes, asked]:
        if not _numeric(dtype):
            raise TypeError(
                f"a contraction takes bool, integers, {', '.join(EXTENDED)}, but not {dtype}"
            )
    if asked is None:
        promoted = common(dtypes)
        widens = out and _numeric(out.dtype) and can_cast(promoted, out.dtype, "safe")
        return out.dtype if out and widens else promoted
    for index, dtype in enumerate(dtypes):
        if not can_cast(dtype, asked, casting):
            raise TypeError(
                f"operand {index} is {dtype}, which the rule {casting!r} does not cast to {asked}"
            )
    return asked


def _numeric(dtype: DType) -> bool:
    return dtype.kind in "biu" or name_of(dtype) in EXTENDED
