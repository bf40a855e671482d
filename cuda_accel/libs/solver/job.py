"""One operation in the actor's turn: its scratch memory, its statuses and its helper kernels."""

from __future__ import annotations

import functools
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.layout import Shape
from ...core.memory import Block
from ...driver import copies
from ...driver.launcher import GEOMETRY
from .actor import SolverActor
from .failures import Failure, member_index
from .matrices import PRECISIONS, Matrices

#: What `Job.copy` can change on the way, as in kernels/solver.cu.
ZERO_ABOVE, ZERO_BELOW, _CONJUGATE, REAL_DIAGONAL = 1, 2, 4, 8
WARP = 32

_RUN = 8
_THREADS = 128
_MOST_BLOCKS = 1 << 20
_SCALARS = {(size, x): np.array([x, 0], f"f{size}") for size in (4, 8) for x in (-1, 0, 1)}
_SCALAR_ADDRESSES: dict[tuple[int, int], int] = {k: x.ctypes.data for k, x in _SCALARS.items()}


def perform(
    actor: SolverActor,
    recipe: Callable[..., None],
    name: str,
    letter: str,
    check: bool,
    batches: tuple[Shape, Shape],
    *args: Any,
) -> None:
    """Every operation's `run`. `batches` has the call's batch shape, and that of its matrix."""
    job = Job(actor, letter)
    try:
        recipe(job, *args)
        for info, members, failure in job.expected if check else ():
            for first, values in actor.statuses(info, members):
                if np.count_nonzero(values):
                    at = int(np.flatnonzero(values)[0])
                    index = member_index(first + at, members, *batches)
                    raise failure.error(name, int(values[at]), index)
    finally:
        job.release()


class Job:
    def __init__(self, actor: SolverActor, letter: str) -> None:
        self.actor = actor
        self.call = actor.call
        self.type = PRECISIONS[letter]
        self.itemsize: int = self.type.dtype.itemsize
        #: Each array of statuses, its length, and what it means, in the order to look at them.
        self.expected: list[tuple[int, int, Failure]] = []
        self._blocks: list[Block] = []

    def scratch(self, nbytes: int) -> int:
        # Some routines refuse a null workspace, even if they need none.
        block = self.actor.scratch(max(nbytes, 16))
        self._blocks.append(block)
        return block.ptr

    def release(self) -> None:
        """Give the scratch memory back, behind the work that is now on the stream."""
        lane, now = self.actor.lane, self.actor.session.lanes.now
        for block in self._blocks:
            block.uses[lane] = now
        self._blocks.clear()

    def info(self, members: int, failure: Failure | None = None, zeroed: bool = False) -> int:
        """Room for a status for each member. With a `failure`, they are looked at in the end."""
        info = self.scratch(4 * members)
        if failure:
            self.expected.append((info, members, failure))
        if zeroed:
            self.zero(info, 4 * members)
        return info

    def zero(self, ptr: int, nbytes: int) -> None:
        if nbytes:
            copies.memset(self.actor, ptr, nbytes, bytes(4))

    def empty(self, rows: int, columns: int, members: int) -> Matrices:
        """Column-major, and without gaps."""
        step = rows * columns
        ptr = self.scratch(step * members * self.itemsize)
        return Matrices(ptr, self.itemsize, rows, columns, members, 1, rows, step)

    def load(self, source: Matrices, changes: int = 0, finite: int = 0) -> Matrices:
        """A column-major copy, for a routine to destroy."""
        copy = self.empty(source.rows, source.columns, source.members)
        self.copy(copy, source, changes, finite)
        return copy

    def copy(self, dst: Matrices, src: Matrices, changes: int = 0, finite: int = 0) -> None:
        """Each of `dst` has no gaps. `finite` is the address of zeroed statuses, or 0."""
        if src.conjugated:
            changes |= _CONJUGATE
        _, _, rows, columns, members, _, _, step, _ = dst
        down, across = src.down, src.across
        if dst.ld != rows or (rows == 1 and columns > 1):
            rows, columns, down, across = columns, rows, across, down
            if changes & (ZERO_ABOVE | ZERO_BELOW):
                changes ^= ZERO_ABOVE | ZERO_BELOW
        self.launch(
            f"arrange_{self.type.letter}", members * rows * -(-columns // _RUN), dst.ptr, step,
            src.ptr, down, across, src.step, rows, columns, members, changes, finite,
        )  # fmt: skip

    def identity(self, dst: Matrices) -> None:
        self.copy(dst, dst._replace(ptr=0))

    def table(self, stack: Matrices, members: int) -> int:
        """The members' addresses, on the device. A lone matrix is repeated."""
        table, step = self.scratch(8 * members), stack.step if stack.members > 1 else 0
        self.launch("addresses", members, table, stack.ptr, step * stack.itemsize, members)
        return table

    def launch(self, kernel: str, threads: int, *args: int) -> None:
        if threads:
            actor, (packer, sizes) = self.actor, _parameters(len(args))
            function = copies.shipped_kernel(actor, "solver", kernel)
            blocks = min(-(-threads // _THREADS), _MOST_BLOCKS)
            geometry = GEOMETRY.pack(blocks, 1, 1, _THREADS, 1, 1, 0)
            actor.launcher.launch(function, actor.stream, geometry, sizes, packer.pack(*args))

    def named(self, real: str, complex: str | None = None) -> str:
        """A typed function of cuSOLVER, whose name may differ for complex numbers."""
        return f"cusolverDn{self.type.letter}{complex if complex and self.type.complex else real}"

    def workspace(self, symbol: str, before: tuple[int, ...], *after: int) -> tuple[int, int]:
        """A 32-bit function's workspace: its address and its length."""
        length = self.actor.elements_needed(symbol, before, *after)
        return self.scratch(length * self.itemsize), length

    def workspaces(self, symbol: str, before: tuple[int, ...], *after: int) -> tuple[int, ...]:
        """An X function's: the address and size of one on the device, and of one on the host."""
        device, host = self.actor.bytes_needed(symbol, before, *after)
        return self.scratch(device), device, self.actor.host_workspace(host), host

    def blas(self, routine: str, *args: int) -> None:
        self.actor.blas.call(f"cublas{self.type.letter}{routine}", *args)

    def scalar(self, value: int) -> int:
        """The host address of -1, 0 or 1, which serves both the type and its real type."""
        return _SCALAR_ADDRESSES[self.type.real.itemsize, value]


@functools.cache
def _parameters(count: int) -> tuple[struct.Struct, tuple[int, ...]]:
    return struct.Struct(f"<{count}q"), (8,) * count
