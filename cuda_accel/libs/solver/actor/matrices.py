"""The plain data that describes a stack of matrices to the actor."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ....core.dtypes import as_dtype
from ..._shared.dtypes import CLASSIC, precision_of

#: cuSOLVER indexes a matrix, and counts a stack, in 32 bits.
LIMIT = (1 << 31) - 1
#: LAPACK's four types, by their letters.
PRECISIONS = {each.letter: each for each in map(precision_of, map(as_dtype, CLASSIC))}
#: The letter of each type in double precision.
WIDER = {"S": "D", "D": "D", "C": "Z", "Z": "Z"}
INT32 = as_dtype(np.int32)


class Matrices(NamedTuple):
    """Matrices of one shape, evenly spaced. Strides count elements, and may be anything."""

    #: A placeholder, as scripts have them.
    ptr: int
    itemsize: int
    rows: int
    columns: int
    members: int
    down: int
    across: int
    #: From one member to the next.
    step: int
    #: The memory holds their conjugates.
    conjugated: bool = False

    @property
    def size(self) -> int:
        return self.rows * self.columns * self.members

    @property
    def T(self) -> Matrices:
        ptr, itemsize, rows, columns, members, down, across, step, conjugated = self
        return Matrices(ptr, itemsize, columns, rows, members, across, down, step, conjugated)

    @property
    def H(self) -> Matrices:
        return self.T._replace(conjugated=not self.conjugated)

    @property
    def ld(self) -> int:
        """The leading dimension if they are column-major, and otherwise 0."""
        if self.down != 1 and self.rows > 1:
            return 0
        least = max(self.rows, 1)
        if self.columns <= 1 or not self.rows:
            return least
        return self.across if least <= self.across <= LIMIT // self.columns else 0

    def at(self, member: int) -> int:
        """A member's address."""
        return self.ptr + member * self.step * self.itemsize

    def runs(self, most: int = 65535) -> Iterator[tuple[int, int]]:
        """The first member and the count of each run that one batched call can take.

        Some batched routines put the members on a grid's second axis, or count bytes in an int.
        """
        fitting = LIMIT // max(self.rows * self.columns * self.itemsize, 1)
        length = max(min(most, fitting), 1)
        for first in range(0, self.members, length):
            yield first, min(length, self.members - first)
