"""The order in which to contract many operands, two at a time."""

from __future__ import annotations

import functools
import heapq
import itertools
import math
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from .equation import Label

#: The numbers of each step's factors. Operands come first, and each product takes the next number.
Path = tuple[tuple[int, ...], ...]
LabelSet = frozenset[Label]

# The exact search takes 3^n steps.
_MOST_SEARCHED = 8
# For each of a term's labels, the greedy search tries it with so many others that have that label.
_MOST_PARTNERS = 16
# Each has a length of at least 2, so more would take terabytes.
_MOST_AXES = 40
# Writing an element of an intermediate and reading it again, in multiplications.
_ELEMENT_COST = 50


def given_path(optimize: Any, count: int) -> Path | None:
    """The path in `einsum`'s `optimize`, if it is one, checked against the operands' count."""
    if isinstance(optimize, bool) or optimize in (None, "greedy", "optimal"):
        return None
    try:
        path = tuple(tuple(map(operator.index, step)) for step in optimize if step != "einsum_path")
    except TypeError:
        raise TypeError(
            "optimize must be a bool, 'greedy', 'optimal' or a path such as [(1, 2), (0, 1)], "
            f"not {optimize!r}"
        ) from None
    # In NumPy's form, each step takes operands out of a list, and their product joins its end.
    live, numbered = list(range(count)), []
    for product, step in enumerate(path, count):
        if not step or len(set(step)) != len(step) or not 0 <= min(step) <= max(step) < len(live):
            raise ValueError(f"the path's step {step} is not a choice among {len(live)} operands")
        numbered.append(tuple(live[index] for index in step))
        for index in sorted(step, reverse=True):
            del live[index]
        live.append(product)
    if len(live) != 1:
        raise ValueError(f"the path {list(path)} leaves {len(live)} operands, not one")
    return tuple(numbered)


def find_path(terms: Sequence[LabelSet], output: LabelSet, sizes: Mapping[Label, int]) -> Path:
    search = _cheapest if len(terms) <= _MOST_SEARCHED else _greedy
    return search(list(terms), output, sizes)


def _cheapest(terms: list[LabelSet], output: LabelSet, sizes: Mapping[Label, int]) -> Path:
    """A set of operands is a bit mask here."""
    everything = (1 << len(terms)) - 1

    def labels(group: int) -> LabelSet:
        return frozenset().union(*(term for i, term in enumerate(terms) if group >> i & 1))

    @functools.cache
    def kept(group: int) -> LabelSet:
        return labels(group) & (labels(everything ^ group) | output)

    @functools.cache
    def best(group: int) -> tuple[int, tuple[tuple[int, int], ...]]:
        if group.bit_count() == 1:
            return 0, ()
        options = []
        for left in range(1, group):
            if left & group == left and left < (right := group ^ left):
                (cost_a, first), (cost_b, second) = best(left), best(right)
                work = math.prod(sizes[label] for label in kept(left) | kept(right))
                options.append((cost_a + cost_b + work, (*first, *second, (left, right))))
        cost, merges = min(options)
        return cost + _ELEMENT_COST * math.prod(sizes[label] for label in kept(group)), merges

    numbers, path = {1 << i: i for i in range(len(terms))}, []
    for left, right in best(everything)[1]:
        path.append((numbers[left], numbers[right]))
        numbers[left | right] = len(numbers)
    return tuple(path)


def _greedy(terms: list[LabelSet], output: LabelSet, sizes: Mapping[Label, int]) -> Path:
    """Each time, the pair whose product shrinks the data most, with the least work.

    Outer products come last.
    """
    live: dict[int, LabelSet] = {}
    holders = defaultdict[Label, dict[int, None]](dict)
    # A pair's cost holds for as long as both are there: what others need, their product needs.
    pairs: list[tuple[int, int, int, int]] = []
    path: list[tuple[int, int]] = []

    def size(labels: LabelSet) -> int:
        return math.prod(sizes[label] for label in labels)

    def product(a: LabelSet, b: LabelSet) -> LabelSet:
        return frozenset(x for x in a | b if x in output or len(holders[x]) > (x in a) + (x in b))

    def add(j: int, b: LabelSet) -> set[int]:
        """Gives the terms to try it with."""
        partners = {i for x in b for i in itertools.islice(reversed(holders[x]), _MOST_PARTNERS)}
        live[j] = b
        for x in b:
            holders[x][j] = None
        return partners

    def offer(j: int, partners: set[int]) -> None:
        for i in partners:
            a, b = live[i], live[j]
            heapq.heappush(pairs, (size(product(a, b)) - size(a) - size(b), size(a | b), i, j))

    def merge(i: int, j: int) -> int:
        result, number = product(live[i], live[j]), len(terms) + len(path)
        if len(result) > _MOST_AXES:
            raise ValueError(
                f"the best order found for this contraction makes an array of {len(result)} axes, "
                "which no device holds: pass a better path as optimize=, if there is one"
            )
        for each in (i, j):
            for x in live.pop(each):
                del holders[x][each]
        path.append((i, j))
        offer(number, add(number, result))
        return number

    for j, partners in enumerate([add(j, term) for j, term in enumerate(terms)]):
        offer(j, partners)
    while pairs:
        *_, i, j = heapq.heappop(pairs)
        if i in live and j in live:
            merge(i, j)
    apart = sorted((size(term), number) for number, term in live.items())
    while len(apart) > 1:
        (_, i), (_, j) = heapq.heappop(apart), heapq.heappop(apart)
        number = merge(min(i, j), max(i, j))
        heapq.heappush(apart, (size(live[number]), number))
    return tuple(path)
