"""What descriptors stand for, and how work reads a sparse matrix."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..toolkit import ELEMENTS, ILLEGAL_ADDRESS, Access, Array, Element, Fault, Values, vector

LETTERS = {
    letter: ELEMENTS[f"CUDA_{name}"]
    for letter, name in zip("SDCZ", ("R_32F", "R_64F", "C_32F", "C_64F"), strict=True)
}
INT32, INT64 = ELEMENTS["CUDA_R_32I"], ELEMENTS["CUDA_R_64I"]


class Entries(NamedTuple):
    """A matrix's stored elements, in the order of its values."""

    shape: tuple[int, int]
    rows: Values
    columns: Values
    values: Values

    def operated(self, operation: str) -> Entries:
        if operation == "N":
            return self
        values = self.values.conj() if operation == "C" else self.values
        return Entries(self.shape[::-1], self.columns, self.rows, values)

    def where(self, chosen: Values) -> Entries:
        return Entries(self.shape, self.rows[chosen], self.columns[chosen], self.values[chosen])

    def by_rows(self) -> Entries:
        return self.where(np.lexsort((self.columns, self.rows)))

    def offsets(self) -> Values:
        """For entries that are sorted by row."""
        return np.searchsorted(self.rows, np.arange(self.shape[0] + 1))

    def dense(self) -> Values:
        result = np.zeros(self.shape, self.values.dtype)
        result[self.rows, self.columns] = self.values
        return result


@dataclass(eq=False)
class MatDescr:
    """The older API's descriptor. Only its defaults are modelled: general, and counted from 0."""


@dataclass(eq=False)
class SpMat:
    format: str
    shape: tuple[int, int]
    #: The number of elements or blocks, or in blocked ELL of blocks in each block row.
    count: int
    major: int
    minor: int
    data: int
    element: Element
    index: Element = INT32
    blocksize: tuple[int, int] = (1, 1)
    attributes: dict[str, int] = field(default_factory=dict)
    #: The workspace that cusparseSpMV_preprocess filled.
    prepared: int | None = None

    def values(self) -> Array:
        lines = self.shape[0] // self.blocksize[0] if self.format == "ell" else 1
        size = lines * self.count * self.blocksize[0] * self.blocksize[1]
        return vector("the values", self.data, self.element, size)

    def load(self, memory: Access) -> Entries:
        """A real kernel would follow a bad index out of bounds, or quietly compute nonsense."""
        (height, width), values = self.blocksize, memory.load(self.values())
        lines, length = self.shape[0] // height, self.shape[1] // width
        if self.format == "csc":
            lines, length = length, lines
        if self.format == "ell":
            minor = self._indices(memory, self.minor, lines * self.count)
            used = np.flatnonzero(minor != -1)
            major, minor = used // self.count, minor[used]
            blocks = values.reshape(lines, height, self.count, width).swapaxes(1, 2)
            values = blocks.reshape(-1, height, width)[used].ravel()
        else:
            major, minor = (
                self._majors(memory, lines),
                self._indices(memory, self.minor, self.count),
            )
        for name, indices, limit in (("major", major, lines), ("minor", minor, length)):
            if ((indices < 0) | (indices >= limit)).any():
                raise Fault(ILLEGAL_ADDRESS, f"a {name} index is outside [0, {limit})")
        if (np.diff(major * length + minor) <= 0).any():
            raise Fault(ILLEGAL_ADDRESS, "the indices are unsorted or repeated")
        down, across = np.indices(self.blocksize).reshape(2, -1)
        major, minor = major[:, None] * height + down, minor[:, None] * width + across
        rows, columns = (minor, major) if self.format == "csc" else (major, minor)
        return Entries(self.shape, rows.ravel(), columns.ravel(), values)

    def store_csr(self, memory: Access, entries: Entries) -> None:
        offsets = entries.offsets()
        memory.store(vector("the offsets", self.major, self.index, len(offsets)), offsets)
        memory.store(vector("the indices", self.minor, self.index, self.count), entries.columns)
        memory.store(self.values(), entries.values)

    def _majors(self, memory: Access, lines: int) -> Values:
        if self.format == "coo":
            return self._indices(memory, self.major, self.count)
        offsets = self._indices(memory, self.major, lines + 1)
        if offsets[0] or offsets[-1] != self.count or (np.diff(offsets) < 0).any():
            raise Fault(ILLEGAL_ADDRESS, f"the offsets do not rise from 0 to {self.count}")
        return np.repeat(np.arange(lines), np.diff(offsets))

    def _indices(self, memory: Access, address: int, count: int) -> Values:
        return memory.load(vector("the indices", address, self.index, count)).astype(np.int64)


@dataclass(eq=False)
class DnMat:
    """Or a vector, which has one axis."""

    address: int
    element: Element
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def array(self, name: str, operation: str = "N") -> Array:
        step = 1 if operation == "N" else -1
        return Array(name, self.address, self.element, self.shape[::step], self.strides[::step])
