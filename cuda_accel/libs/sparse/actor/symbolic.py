"""The host's share of a factorisation. It sees where the elements are, and never their values."""

from __future__ import annotations

import array
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .stored import INT32, MOST_INT32, check_fits

Array = NDArray[Any]


class Pattern(NamedTuple):
    """Where a square matrix has elements."""

    n: int
    #: `row * n + column` of each.
    keys: Array

    @classmethod
    def of_csr(cls, indptr: Array, indices: Array) -> Pattern:
        n = len(indptr) - 1
        return cls(n, expanded(indptr) * n + indices)

    def csr(self) -> tuple[Array, Array]:
        """The int32 offsets and indices of a sorted pattern."""
        check_fits(INT32, "a factorisation", len(self.keys))
        rows, columns = np.divmod(self.keys, self.n)
        return offsets(rows, self.n).astype(np.int32), columns.astype(np.int32)

    def renumbered(self, new_number: Array) -> Pattern:
        """With rows and columns moved alike. The elements keep their order."""
        rows, columns = np.divmod(self.keys, self.n)
        return Pattern(self.n, new_number[rows] * self.n + new_number[columns])

    def symmetric(self) -> Pattern:
        """That of A + A.T + I, sorted."""
        n = self.n
        rows, columns = np.divmod(self.keys, n)
        keys = np.concatenate([self.keys, columns * n + rows, np.arange(n) * (n + 1)])
        return Pattern(n, _distinct(keys))

    def sources(self, part: Pattern) -> Array:
        """For each element of a sorted pattern, its position in `part`, or -1."""
        found = np.full(len(self.keys), -1, np.int32)
        found[np.searchsorted(self.keys, part.keys)] = np.arange(len(part.keys))
        return found

    def filled(self) -> Pattern:
        """That of L + U, for a sorted symmetric pattern that is eliminated in its own order."""
        n = self.n
        above = self.keys[self.keys % n > self.keys // n]
        indptr, indices = Pattern(n, above).csr()
        ends, given = indptr.tolist(), indices.data
        lengths, columns = [], array.array("i")
        # Eliminating a row hands the rest of it to the row that its first element names.
        inherited: dict[int, set[int]] = {}
        for i in range(n):
            row = inherited.pop(i, None) or set()
            row.update(given[ends[i] : ends[i + 1]])
            lengths.append(len(row))
            columns.fromlist(list(row))
            if len(row) > 1:
                row.remove(parent := min(row))
                if (sibling := inherited.setdefault(parent, row)) is not row:
                    sibling |= row
            if 2 * len(columns) + n > MOST_INT32:
                check_fits(INT32, "the LU factorisation", 2 * len(columns) + n)
        starts = np.repeat(np.arange(n) * n, lengths)
        return Pattern(n, starts + np.frombuffer(columns, np.intc)).symmetric()


def _distinct(values: Array) -> Array:
    """Sorts `values` in place. `numpy.unique` takes several times as long."""
    values.sort()
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return values[first]


def expanded(indptr: Array) -> Array:
    """The row of each entry."""
    return np.repeat(np.arange(len(indptr) - 1), np.diff(indptr).astype(np.int64))


def offsets(sorted_rows: Array, rows: int) -> Array:
    return np.searchsorted(sorted_rows, np.arange(rows + 1))
