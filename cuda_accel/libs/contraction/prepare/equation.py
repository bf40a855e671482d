"""Reads `einsum`'s subscripts, and the axes of `dot_general` and `tensordot`, into one form."""

from __future__ import annotations

import functools
import operator
import string
from collections import Counter
from collections.abc import Iterable, Sequence
from types import EllipsisType
from typing import Any, NamedTuple

from numpy.lib.array_utils import normalize_axis_tuple

from ....core.layout import Shape

#: A letter or a number. Those that stand for an ellipsis count down from -1, from the right.
Label = str | int
Labels = tuple[Label, ...]
Term = tuple[Label | EllipsisType, ...]


class Equation(NamedTuple):
    """A label for each axis. Those that the output lacks are summed over."""

    inputs: tuple[Labels, ...]
    output: Labels


@functools.lru_cache(maxsize=1024)
def from_subscripts(subscripts: str, ranks: Shape) -> Equation:
    inputs, arrow, output = subscripts.partition("->")
    terms = tuple(_letters(term, subscripts) for term in inputs.split(","))
    if len(terms) != len(ranks):
        raise ValueError(f"{subscripts!r} is for {len(terms)} operands, not {len(ranks)}")
    return _resolved(terms, _letters(output, subscripts) if arrow else None, ranks)


def from_sublists(inputs: Sequence[Any], output: Any, ranks: Shape) -> Equation:
    """From the form `einsum(a, [0, 1], b, [1, 2], [0, 2])`. `output` may be None."""
    return _resolved(
        tuple(map(_numbers, inputs)), None if output is None else _numbers(output), ranks
    )


def _letters(term: str, subscripts: str) -> Term:
    found: list[Label | EllipsisType] = []
    for index, part in enumerate(term.split("...")):
        found += [...] if index else []
        for letter in part.replace(" ", ""):
            if letter not in string.ascii_letters:
                raise ValueError(
                    f"{subscripts!r} has a stray {letter!r}: subscripts are letters and '...', "
                    "with ',' between operands and one '->' before the output"
                )
            found.append(letter)
    return tuple(found)


def _numbers(term: Any) -> Term:
    try:
        found = tuple(item if item is ... else operator.index(item) for item in term)
    except TypeError:
        raise TypeError(f"subscripts must be a list of ints and ..., not {term!r}") from None
    if any(item is not ... and item < 0 for item in found):
        raise ValueError(f"subscripts cannot be negative: {term!r}")
    return found


@functools.lru_cache(maxsize=1024)
def _resolved(terms: tuple[Term, ...], output: Term | None, ranks: Shape) -> Equation:
    inputs, widest = [], 0
    for index, (term, rank) in enumerate(zip(terms, ranks, strict=True)):
        named = len(term) - term.count(...)
        if named > rank or (named < rank and ... not in term):
            raise ValueError(f"operand {index} has {rank} axes, but {named} subscripts")
        inputs.append(_expanded(term, rank - named))
        widest = max(widest, rank - named)
    counts = Counter(label for term in terms for label in term if label is not ...)
    if output is None:
        output = (..., *sorted(label for label, count in counts.items() if count == 1))
    if widest and ... not in output:
        raise ValueError(f"'...' stands for {widest} axes, so the output needs one too")
    repeats = Counter(output)
    for label in output:
        if label is not ... and label not in counts:
            raise ValueError(f"the output's subscript {label!r} is in no operand")
        if label is not ... and repeats[label] > 1:
            raise ValueError(f"the output has the subscript {label!r} more than once")
    return Equation(tuple(inputs), _expanded(output, widest))


def _expanded(term: Term, width: int) -> Labels:
    if term.count(...) > 1:
        raise ValueError("the subscripts of one operand, or of the output, can hold only one '...'")
    return tuple(x for item in term for x in (range(-width, 0) if item is ... else (item,)))


def axis_pairs(pairs: Any, name: str) -> tuple[Shape, Shape]:
    """Some axes of `a` and as many of `b`. Either may be given as one int."""
    try:
        left, right = (
            tuple(map(operator.index, axes if isinstance(axes, Iterable) else (axes,)))
            for axes in pairs
        )
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be (axes of a, axes of b), not {pairs!r}") from None
    if len(left) != len(right):
        raise ValueError(f"{name} must pair axes, but has {left} for a and {right} for b")
    return left, right


@functools.lru_cache(maxsize=1024)
def from_dimensions(
    a: Shape,
    b: Shape,
    contracting: tuple[Shape, Shape],
    batch: tuple[Shape, Shape],
    batch_last: bool,
) -> Equation:
    """From the shapes of two operands, and the axes that they pair."""
    of_a = normalize_axis_tuple(batch[0] + contracting[0], len(a), "the axes of a")
    of_b = normalize_axis_tuple(batch[1] + contracting[1], len(b), "the axes of b")
    right = list(range(len(a), len(a) + len(b)))
    for i, j in zip(of_a, of_b, strict=True):
        if a[i] != b[j]:
            raise ValueError(
                f"axis {i} of a, whose shape is {a}, cannot pair with axis {j} of b, whose shape "
                f"is {b}: their sizes, {a[i]} and {b[j]}, differ"
            )
        right[j] = i
    left, shared = tuple(range(len(a))), of_a[: len(batch[0])]
    free = tuple(label for label in (*left, *right) if label not in of_a)
    return Equation((left, tuple(right)), free + shared if batch_last else shared + free)


def label_sizes(equation: Equation, shapes: Sequence[Shape]) -> dict[Label, int]:
    """Between operands a size of 1 broadcasts. Within one it does not."""
    sizes: dict[Label, int] = {}
    for index, (labels, shape) in enumerate(zip(equation.inputs, shapes, strict=True)):
        own: dict[Label, int] = {}
        for label, n in zip(labels, shape, strict=True):
            if own.setdefault(label, n) != n:
                raise ValueError(
                    f"operand {index} repeats {label!r} on axes of sizes {own[label]} and {n}"
                )
            if sizes.get(label, 1) == 1:
                sizes[label] = n
            elif n not in (1, sizes[label]):
                what = "an axis of '...'" if isinstance(label, int) and label < 0 else repr(label)
                raise ValueError(
                    f"{what} has size {n} in operand {index}, but {sizes[label]} in an earlier "
                    f"one: the shapes are {', '.join(map(str, shapes))}"
                )
    return sizes
