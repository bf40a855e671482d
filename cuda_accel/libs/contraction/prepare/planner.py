"""Turns an equation and its operands' layouts into steps. Nothing here touches a device."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from ....core.dtypes import DType
from ....core.layout import Layout, coalesce, layout_of
from ....driver.session.actor import Actor
from ....tensor.modules import TensorActor
from ..._shared.dtypes import EXTENDED, name_of
from ...blas.actor import BlasActor
from . import steps
from .equation import Equation, Label, Labels
from .gemm import Gemm, Problem, Strides, best_fit, dense, slowest_first
from .path import Path, find_path

# cuBLAS gives each product of a batch a tile of its own, which is wasted on one this small.
_TINY_PRODUCT, _MANY_PRODUCTS = 128, 4096


class View(NamedTuple):
    """A layout over the buffer in a slot. The slots are the operands, `out`, then temporaries."""

    slot: int
    layout: Layout


class Step(NamedTuple):
    """`run(port, *views, *options)` writes the first view, and is the last to read the others.

    A temporary is written whole, so it is allocated in the layout of that view.
    """

    run: Callable[..., None]
    views: tuple[View, ...]
    options: tuple[Any, ...]
    #: Whether alpha and beta follow the options.
    scaled: bool


class Program(NamedTuple):
    steps: tuple[Step, ...]
    result: View


class Options(NamedTuple):
    conjugated: tuple[bool, ...] = ()
    #: Whether there is an alpha or a beta.
    scaled: bool = False
    #: The order to give a fresh result, if that costs nothing.
    fortran: bool = False
    tf32: bool = False
    path: Path | None = None


class Factor(NamedTuple):
    """An operand, an intermediate or the result."""

    slot: int
    strides: Strides
    dtype: DType
    conjugated: bool = False
    writable: bool = True


class Planner:
    """Plans for cuBLAS and the generated kernels."""

    def __init__(
        self, equation: Equation, sizes: Mapping[Label, int], dtype: DType, options: Options
    ) -> None:
        self._equation = equation
        self._sizes = sizes
        self._dtype = dtype
        self._options = options
        self._steps: list[Step] = []
        self._slots = itertools.count(len(equation.inputs) + 1)
        self._out: Factor | None = None
        #: Whether alpha and beta are yet to be applied.
        self._unscaled = options.scaled
        #: Copies go on the stream of the work around them.
        self._copier: type[Actor] = TensorActor

    def plan(self, operands: Sequence[Layout], out: Layout | None) -> Program:
        output = self._equation.output
        kept = tuple(label for label in output if self._sizes[label] != 1)
        self._out = _factor(len(operands), output, out) if out else None
        if 0 in self._sizes.values():
            result = self._target(kept, last=True)
            self._add(steps.zero, [self._view(result, kept)])
        else:
            factors = list(map(_factor, range(len(operands)), self._equation.inputs, operands))
            for index, flag in enumerate(self._options.conjugated):
                factors[index] = factors[index]._replace(conjugated=flag)
            result = self._contract(factors, kept)

        if self._unscaled:
            scaled = self._out or self._temporary(result.strides)
            views = [self._view(scaled, kept), self._view(result, kept)]
            self._add(steps.accumulate, views, scaled=True)
            result = scaled
        elif self._out and result is not self._out:
            self._copy(self._out, result)
        return Program(tuple(self._steps), self._view(result, output))

    def _contract(self, factors: list[Factor], output: Labels) -> Factor:
        if len(factors) == 1:
            return self._reduced(factors[0], output, last=True)
        path = self._options.path or find_path(
            [frozenset(factor.strides) for factor in factors], frozenset(output), self._sizes
        )
        live = dict(enumerate(factors))
        # Of the output, and of the factors that are still waiting.
        uses = Counter(itertools.chain(output, *(factor.strides for factor in factors)))
        for number, (first, *others) in enumerate(path, len(factors)):
            a = live.pop(first)
            uses.subtract(a.strides.keys())
            for b in map(live.pop, others):
                uses.subtract(b.strides.keys())
                needed = {label for label in (*a.strides, *b.strides) if uses[label]}
                a, b = (
                    self._reduced(x, [i for i in x.strides if i in needed or i in y.strides])
                    for x, y in ((a, b), (b, a))
                )
                a = self._product(a, b, _natural(a, b, needed) if live else output, not live)
            live[number] = a
            uses.update(a.strides.keys())
        return a

    def _reduced(self, x: Factor, kept: Sequence[Label], last: bool = False) -> Factor:
        """Sums over the other labels."""
        summed = [label for label in x.strides if label not in kept]
        if not summed:
            return self._converted(x) if last else x
        result = self._target(kept if last else slowest_first(kept, x.strides), last)
        self._sum(result, self._converted(x), summed)
        return result._replace(conjugated=True) if x.conjugated else result

    def _sum(self, result: Factor, x: Factor, summed: Sequence[Label]) -> None:
        views, axes = self._side_by_side(result, [x], summed)
        self._add(steps.total, views, axes)

    def _product(self, a: Factor, b: Factor, kept: Labels, last: bool) -> Factor:
        summed = [label for label in a.strides if label not in kept]
        shared = [label for label in kept if label in a.strides and label in b.strides]
        batch, terms = self._size(shared), self._size(summed)
        entries = self._size(kept) // batch
        tiny = entries * terms <= _TINY_PRODUCT and batch >= _MANY_PRODUCTS
        if name_of(self._dtype) in EXTENDED and min(terms, entries) > 1 and not tiny:
            return self._gemm(a, b, kept, last)
        a, b, result = self._converted(a), self._converted(b), self._target(kept, last)
        views, axes = self._side_by_side(result, [a, b], summed)
        self._add(steps.summed_product, views, (a.conjugated, b.conjugated), axes)
        return result

    def _gemm(self, a: Factor, b: Factor, kept: Labels, last: bool) -> Factor:
        dtype, out, scaled = self._dtype, self._out if last else None, last and self._unscaled
        wanted = out.strides if out else self._fresh(kept, last)
        unusable = a.dtype != dtype, b.dtype != dtype, out is not None and out.dtype != dtype
        _, gemm, (for_a, for_b, for_c) = best_fit(Problem(
            self._sizes, dtype, (a.strides, b.strides, wanted), unusable,
            (a.conjugated, b.conjugated), out is None, scaled, self._options.tf32,
        ))  # fmt: skip
        self._copier = BlasActor
        a, b = (x if new is None else self._copied(x, new) for x, new in ((a, for_a), (b, for_b)))
        c = out if out and for_c is None else self._temporary(for_c or wanted)
        if gemm.swapped:
            a, b = b, a
        if scaled and (c is out or out is None):
            views = list(map(View, (c.slot, a.slot, b.slot), _stacks(gemm, dtype)))
            self._add(steps.scaled_gemm, views, gemm.product, scaled=True)
        else:
            self._add(steps.gemm, [self._view(x, x.strides) for x in (c, a, b)], gemm)
        return c

    def _converted(self, x: Factor) -> Factor:
        if x.dtype == self._dtype:
            return x
        copy = self._temporary(self._dense(slowest_first(x.strides, x.strides)))
        self._copy(copy, x)
        return copy._replace(conjugated=x.conjugated)

    def _copied(self, x: Factor, strides: Strides) -> Factor:
        """With any conjugation done."""
        copy = self._temporary(strides)
        if x.conjugated:
            views = [self._view(copy, strides), self._view(self._converted(x), strides)]
            self._add(steps.conjugate, views)
        else:
            self._copy(copy, x)
        return copy

    def _copy(self, to: Factor, x: Factor) -> None:
        self._add(steps.copy, [self._view(each, to.strides) for each in (to, x)], self._copier)

    def _target(self, labels: Sequence[Label], last: bool) -> Factor:
        """Where a step that takes any strides, but neither alpha nor beta, puts its result."""
        if last and self._out and self._out.dtype == self._dtype and not self._unscaled:
            return self._out
        return self._temporary(self._fresh(labels, last))

    def _fresh(self, labels: Sequence[Label], last: bool) -> Strides:
        return self._dense(labels[::-1] if last and self._options.fortran else labels)

    def _temporary(self, strides: Strides) -> Factor:
        return Factor(next(self._slots), strides, self._dtype)

    def _side_by_side(
        self, result: Factor, inputs: list[Factor], summed: Sequence[Label]
    ) -> tuple[list[View], tuple[int, ...]]:
        """Views on the fewest common axes, and which of those axes are summed."""

        def merged(labels: Labels) -> list[tuple[int, tuple[int, ...]]]:
            columns = (tuple(x.strides.get(i, 0) for i in labels) for x in (result, *inputs))
            return coalesce(tuple(self._sizes[label] for label in labels), *columns)

        outer = merged(slowest_first(result.strides, result.strides))
        axes = outer + merged(slowest_first(summed, inputs[0].strides))
        views = []
        for index, x in enumerate((result, *inputs)):
            own = axes if index else outer
            shape, strides = tuple(n for n, _ in own), tuple(moves[index] for _, moves in own)
            views.append(View(x.slot, layout_of(shape, strides, x.dtype, not index)))
        return views, tuple(range(len(outer), len(axes)))

    def _view(self, x: Factor, labels: Iterable[Label]) -> View:
        shape = tuple(self._sizes[label] for label in labels)
        strides = tuple(x.strides.get(label, x.dtype.itemsize) for label in labels)
        return View(x.slot, layout_of(shape, strides, x.dtype, x.writable))

    def _add(
        self, run: Callable[..., None], views: Iterable[View], *options: Any, scaled: bool = False
    ) -> None:
        self._steps.append(Step(run, tuple(views), options, scaled))
        self._unscaled &= not scaled

    def _dense(self, labels: Iterable[Label]) -> Strides:
        return dense(labels, self._sizes, self._dtype)

    def _size(self, labels: Iterable[Label]) -> int:
        return math.prod(self._sizes[label] for label in labels)


def _factor(slot: int, labels: Labels, layout: Layout) -> Factor:
    """A repeated label walks the diagonal. An axis of 1 is as good as absent."""
    strides: dict[Label, int] = {}
    for label, n, stride in zip(labels, layout.shape, layout.strides, strict=True):
        if n != 1:
            strides[label] = strides.get(label, 0) + stride
    return Factor(slot, strides, layout.dtype, writable=layout.writable)


def _natural(a: Factor, b: Factor, needed: set[Label]) -> Labels:
    """An intermediate's labels, in the order in which GEMM writes them."""
    left, right = (slowest_first(filter(needed.__contains__, x.strides), x.strides) for x in (a, b))
    batch = tuple(label for label in left if label in right)
    return batch + tuple(label for label in left + right if label not in batch)


def _stacks(gemm: Gemm, dtype: DType) -> list[Layout]:
    """C, A and B as the column-major matrices that lie in memory."""
    p = gemm.product
    count, (step_a, step_b, step_c) = gemm.batches[0] if gemm.batches else (1, (0, 0, 0))
    matrices = (
        ((p.m, p.n), p.ldc, step_c),
        ((p.k, p.m) if p.trans_a else (p.m, p.k), p.lda, step_a),
        ((p.n, p.k) if p.trans_b else (p.k, p.n), p.ldb, step_b),
    )
    size = dtype.itemsize
    return [
        layout_of((*s, count), (size, ld * size, step), dtype, True) for s, ld, step in matrices
    ]
