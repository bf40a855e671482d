"""The host's share of a factorisation. It sees where the elements are, and never their values."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .host import Array, expanded, offsets
from .stored import INT32, check_fits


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
        n, total = self.n, 0
        above = self.keys[self.keys % self.n > self.keys // self.n]
        indptr, indices = Pattern(n, above).csr()
        rows = np.split(indices, indptr[1:-1])
        # Eliminating a row hands the rest of it to the row that its first element names.
        inherited: dict[int, list[Array]] = {}
        for i in range(n):
            if i in inherited:
                rows[i] = _distinct(np.concatenate([rows[i], *inherited.pop(i)]))
            if len(row := rows[i]) > 1:
                inherited.setdefault(int(row[0]), []).append(row[1:])
            total += 2 * len(row) + 1
            check_fits(INT32, "the LU factorisation", total)
        starts = np.repeat(np.arange(n) * n, [len(row) for row in rows])
        return Pattern(n, starts + np.concatenate(rows)).symmetric()


def _distinct(values: Array) -> Array:
    """Sorts `values` in place. `numpy.unique` takes several times as long."""
    values.sort()
    first = np.ones(len(values), bool)
    first[1:] = values[1:] != values[:-1]
    return values[first]
