"""Fits the product of two operands to GEMM, copying only what is quicker to copy.

A label is a row (in A and C), a column (B and C), a term of the sum (A and B) or a batch (all).
Labels of one kind make one matrix axis if they are evenly spaced in each operand that has them.
Rows and columns that are not can count as batches, with a stride of 0 in the other operand.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ....core.dtypes import DType
from ....core.layout import Layout, Shape, coalesce
from ..._shared.dtypes import precision_of
from ..._shared.matrices import column_major
from ...blas.actor import Product
from .equation import Label, Labels

#: In bytes, for each label that is longer than 1.
Strides = Mapping[Label, int]

_CONJUGATE_TRANSPOSE = 2

# A model of a large GPU, in seconds. Only the ratios matter.
_CALL = 8e-6
_BYTE = 1 / 3e12
_MULTIPLICATION = {"tensor cores": 1 / 250e12, "real": 1 / 25e12, "complex": 4 / 25e12}
_TILE = 32
# The elements of C that the GPU works on at once. A call's last such wave is half empty.
_WAVE = 1 << 21


class Gemm(NamedTuple):
    product: Product
    #: Whether A and B change places: a row-major C is the column-major C^T = B^T A^T.
    swapped: bool
    #: Each batch axis's length and strides. One call covers the last.
    batches: list[tuple[int, Shape]]


class Fit(NamedTuple):
    seconds: float
    gemm: Gemm
    #: For A, B and C: the strides of the temporary that stands for it, if one must.
    temporaries: tuple[Strides | None, ...]


class Problem(NamedTuple):
    sizes: Mapping[Label, int]
    dtype: DType
    #: A and B as they are, and C as it is wanted.
    strides: tuple[Strides, Strides, Strides]
    #: For each, whether it must be replaced, as one of another dtype must.
    unusable: tuple[bool, bool, bool]
    conjugated: tuple[bool, bool]
    #: C is yet to be made, so any strides will do.
    fresh: bool
    #: With alpha or beta, C can be written in place only by a single call.
    scaled: bool
    tf32: bool


def best_fit(problem: Problem) -> Fit:
    """Among equals, the first: it has the fewest temporaries."""
    choices = [(False,) if unusable else (True, False) for unusable in problem.unusable]
    fits = (fit for kept in itertools.product(*choices) for fit in _fits(problem, kept))
    return min(fits, key=lambda fit: fit.seconds)


def dense(labels: Iterable[Label], sizes: Mapping[Label, int], dtype: DType) -> Strides:
    """The strides of C order."""
    strides, step = {}, dtype.itemsize
    for label in reversed(list(labels)):
        strides[label] = step
        step *= sizes[label]
    return strides


def slowest_first(labels: Iterable[Label], strides: Strides) -> Labels:
    return tuple(sorted(labels, key=lambda label: -abs(strides[label])))


def _fits(p: Problem, kept: tuple[bool, ...]) -> Iterator[Fit]:
    """The ways to do it that use the `kept` operands in place."""
    a, b, c = p.strides

    def runs(*holders: int) -> list[Labels]:
        """The labels that just these operands have, in groups that one stride walks."""
        first = p.strides[holders[0]]
        labels = [x for x in first if all((x in p.strides[i]) == (i in holders) for i in range(3))]
        fixed = [p.strides[i] for i in holders if kept[i]]
        return _runs(slowest_first(labels, (*fixed, first)[0]), fixed, p.sizes)

    row_runs, column_runs, (terms, *more) = runs(0, 2), runs(1, 2), runs(0, 1)
    if more:
        return
    free = (*kept[:2], kept[2] or p.fresh)
    moved = sum(
        _CALL + 2 * _BYTE * p.dtype.itemsize * _size(strides, p.sizes)
        for strides, costless in zip(p.strides, free, strict=True)
        if not costless
    )
    for rows, columns in itertools.product(row_runs, column_runs):
        others = [run for run in row_runs + column_runs if run not in (rows, columns)]
        batch = tuple(itertools.chain(*others, *runs(0, 1, 2)))
        options = [
            [given] if keep else _stacks(p, given, batch, *axes)
            for given, keep, axes in zip(
                (a, b, c), kept, ((rows, terms), (terms, columns), (rows, columns)), strict=True
            )
        ]
        conjugated = [flag and keep for flag, keep in zip(p.conjugated, kept, strict=False)]
        for strides in itertools.product(*options):
            gemm = _gemm(p, strides, batch, rows, columns, terms, conjugated)
            if gemm and not (p.scaled and free[2] and len(gemm.batches) > 1):
                temporaries = (None if keep else s for s, keep in zip(strides, kept, strict=True))
                yield Fit(moved + _seconds(p, gemm), gemm, tuple(temporaries))


def _runs(labels: Labels, operands: list[Strides], sizes: Mapping[Label, int]) -> list[Labels]:
    runs = [labels[:1]]
    for outer, inner in itertools.pairwise(labels):
        if all(strides[outer] == strides[inner] * sizes[inner] for strides in operands):
            runs[-1] += (inner,)
        else:
            runs.append((inner,))
    return runs


def _stacks(
    p: Problem, given: Strides, batch: Labels, down: Labels, across: Labels
) -> list[Strides]:
    """A temporary's two layouts. The one that is nearer to `given` comes first."""
    outer = tuple(label for label in batch if label in given)
    if slowest_first(down + across, given)[-1] in down:
        down, across = across, down
    return [dense(outer + inner, p.sizes, p.dtype) for inner in (down + across, across + down)]


def _gemm(
    p: Problem,
    strides: Sequence[Strides],
    batch: Labels,
    rows: Labels,
    columns: Labels,
    terms: Labels,
    conjugated: list[bool],
) -> Gemm | None:
    forms = []
    for own, axes in zip(strides, ((rows, terms), (terms, columns), (rows, columns)), strict=True):
        shape = tuple(_size(labels, p.sizes) for labels in axes)
        steps = tuple(own[labels[-1]] if labels else 0 for labels in axes)
        form = column_major(Layout(shape, steps, p.dtype, False))
        if form is None or any(own.get(label, 0) < 0 for label in batch):
            return None
        forms.append(form)
    swapped = forms[2].transposed
    operations = [int(form.transposed != swapped) for form in forms[:2]]
    for side in itertools.compress(range(2), conjugated):
        # cuBLAS conjugates only what it also transposes.
        if not operations[side]:
            return None
        operations[side] = _CONJUGATE_TRANSPOSE

    first, second = (1, 0) if swapped else (0, 1)
    outer = _size(rows, p.sizes), _size(columns, p.sizes)
    precision = precision_of(p.dtype)
    product = Product(
        operations[first], operations[second], outer[first], outer[second], _size(terms, p.sizes),
        forms[first].ld, forms[second].ld, forms[2].ld, precision.code,
        precision.compute_tf32 if p.tf32 else precision.compute, precision.real.itemsize == 8,
    )  # fmt: skip
    moves = (tuple(strides[i].get(label, 0) for label in batch) for i in (first, second, 2))
    return Gemm(product, swapped, sorted(coalesce(tuple(p.sizes[x] for x in batch), *moves)))


def _seconds(p: Problem, gemm: Gemm) -> float:
    m, n, k = gemm.product.m, gemm.product.n, gemm.product.k
    *outer, count = [length for length, _ in gemm.batches] or [1]
    if p.dtype.itemsize == 2 or (p.tf32 and p.dtype.itemsize == 4):
        each = _MULTIPLICATION["tensor cores"]
    else:
        each = _MULTIPLICATION["complex" if p.dtype.kind == "c" else "real"]
    tiled = math.prod(side if side == 1 else side + -side % _TILE for side in (m, n))
    arithmetic = (count * tiled + _WAVE / 2) * k * each
    traffic = count * (m * k + k * n + m * n) * p.dtype.itemsize * _BYTE
    return math.prod(outer) * (_CALL + arithmetic + traffic)


def _size(labels: Iterable[Label], sizes: Mapping[Label, int]) -> int:
    return math.prod(sizes[label] for label in labels)
