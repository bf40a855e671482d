"""Turns a recipe into a script: its C calls, helper kernels, scratch memory and statuses."""

from __future__ import annotations

import contextlib
import struct
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ....core.dtypes import DType
from ....core.errors import LinAlgError
from ....core.layout import Shape, coalesce
from ....driver.memory import copies
from ....driver.session.launcher import flat_geometry
from ....driver.session.shipped import shipped_kernel
from ..._shared.dtypes import CONSTANTS
from .failures import Failure, member_index
from .matrices import PRECISIONS, WIDER, Matrices
from .script import HOST, SCRATCH, STATUSES, Script, Step, placeholder, play, slot_of, step
from .state import SolverActor

#: What `Job.copy` can change on the way, as in kernels/solver.cu.
ZERO_ABOVE, ZERO_BELOW, _CONJUGATE, REAL_DIAGONAL = 1, 2, 4, 8
WARP, THREADS = 32, 128

_ALIGNMENT = 256
# Scratch memory comes in few sizes, so that the pool can reuse it.
_GRANULE = 64 << 10
# A longer script is a loop over a stack, which takes longer to run than to write.
_LONGEST_KEPT = 64
# The ends of the names of the functions that wait for the device, and so break a stream capture.
_WAITING = ("Xsyevd", "Xgeev", "gvd", "Xgesvd", "Xgesvdp", "gesvdj")
_RUN = 8
_MOST_BLOCKS = 1 << 20


class Problem(NamedTuple):
    """All of an operation but its addresses. The actor calls `recipe(job, *args)`."""

    name: str
    recipe: Callable[..., None]
    args: tuple[Any, ...]
    letter: str
    check: bool
    #: The call's batch shape, and that of its matrix.
    batch: Shape
    own: Shape
    #: Whether a pivot that has lost digits counts as a failure.
    doubting: bool = False


def perform(actor: SolverActor, problem: Problem, addresses: list[int]) -> None:
    """An operation's `run`."""
    script = actor.scripts.get(problem)
    if script is None:
        script = Job(actor, problem).written()
        if len(script.steps) <= _LONGEST_KEPT:
            actor.scripts.add(problem, script)
    if script.waits_in:
        actor.refuse_capture(
            f"{problem.name}, which waits in {script.waits_in},", "call it outside"
        )
    _follow(actor, script, addresses)


def perform_again(actor: SolverActor, problem: Problem, addresses: list[int]) -> bool:
    """For `attempt`: only if the script is at hand, and never waits."""
    script = actor.scripts.get(problem)
    if script is None or script.waits_in:
        return False
    _follow(actor, script, addresses)
    return True


def _follow(actor: SolverActor, script: Script, addresses: list[int]) -> None:
    steps, scratch_bytes, statuses_at, host_bytes, _ = script
    host, block = actor.host_workspace(host_bytes), actor.scratch(scratch_bytes)
    play(steps, (0, block.ptr, block.ptr + statuses_at, host, *addresses))


def perform_with_care(actor: SolverActor, problem: Problem, addresses: list[int]) -> None:
    """As `perform`, and again in double precision if single precision loses digits or fails.

    NumPy computes in double whatever it is given. Most matrices do not need that, and most GPUs are
    many times slower at it. The recipe takes its inputs, and then its one result.
    """
    try:
        return perform(actor, problem, addresses)
    except LinAlgError:
        pass
    args = problem.recipe, PRECISIONS[problem.letter].scalar, *problem.args
    letter = WIDER[problem.letter]
    again = problem._replace(recipe=_in_double, args=args, letter=letter, doubting=False)
    perform(actor, again, addresses)


def _in_double(job: Job, recipe: Callable[..., None], single: DType, *stacks: Any) -> None:
    # The recipes rely on the order in which a result lies.
    wide = [
        job.empty(each.rows, each.columns, each.members)
        if each.ld
        else job.empty(each.columns, each.rows, each.members).T
        for each in stacks
    ]
    for copy, source in zip(wide[:-1], stacks, strict=False):
        _convert(job, copy, source, job.type.scalar, single)
    recipe(job, *wide)
    _convert(job, stacks[-1], wide[-1], single, job.type.scalar)


def _convert(job: Job, dst: Matrices, src: Matrices, to: DType, dtype: DType) -> None:
    if dst.ld:
        dst, src = dst.T, src.T
    if dst.size:
        strides = (tuple(n * x.itemsize for n in (x.step, x.down, x.across)) for x in (dst, src))
        axes = coalesce((dst.members, dst.rows, dst.columns), *strides)
        job.add(copies.convert, job.actor, dst.ptr, src.ptr, axes, to, dtype)


class Job:
    """What a recipe writes to. Nothing runs yet, and the addresses are placeholders."""

    def __init__(self, actor: SolverActor, problem: Problem) -> None:
        self.actor = actor
        self.type = PRECISIONS[problem.letter]
        self.itemsize: int = self.type.scalar.itemsize
        self.complex = self.type.scalar.kind == "c"
        self.checked, self.doubting = problem.check, problem.doubting
        self._problem = problem
        self._steps: list[Step] = []
        #: For each array of statuses that is yet to be looked at, its length and what it means.
        self._expected: list[tuple[int, Failure]] = []
        self._tables: dict[tuple[int, int, int], int] = {}
        self._scratch_bytes = self._status_bytes = self._host_bytes = 0
        self._waits_in = ""

    def written(self) -> Script:
        self._problem.recipe(self, *self._problem.args)
        if self.checked:
            self.verify()
        size = ((self._scratch_bytes + self._status_bytes) // _GRANULE + 1) * _GRANULE
        return Script(self._steps, size, self._scratch_bytes, self._host_bytes, self._waits_in)

    def add(self, function: Callable[..., Any], *args: Any) -> None:
        self._steps.append(step(function, args))

    @contextlib.contextmanager
    def only_if(self, test: Callable[..., bool], *args: Any) -> Iterator[None]:
        """The steps that the block adds run only if `test(*args)` is true by then."""
        self.add(test, *args)
        outer, self._steps = self._steps, self._steps[-1].then
        yield
        self._steps = outer

    def call(self, symbol: str, *args: int) -> None:
        if symbol.endswith(_WAITING):
            self._waits_in = symbol
        self.add(self.actor.call, symbol, *args)

    def scratch(self, nbytes: int) -> int:
        ptr = placeholder(SCRATCH) + self._scratch_bytes
        self._scratch_bytes += -(-nbytes // _ALIGNMENT) * _ALIGNMENT
        return ptr

    def verify(self) -> None:
        """Wait for the statuses so far, and raise for the first failure."""
        expected, self._expected = self._expected, []
        if count := sum(members for members, _ in expected):
            first = placeholder(STATUSES) + self._status_bytes - 4 * count
            self.add(_verify, self.actor, self._problem, first, count, expected)

    def info(self, members: int, failure: Failure | None = None, zeroed: bool = False) -> int:
        """Room for a status for each member. With a `failure`, they are looked at in the end."""
        if failure:
            info = placeholder(STATUSES) + self._status_bytes
            self._status_bytes += 4 * members
            self._expected.append((members, failure))
        else:
            info = self.scratch(4 * members)
        if zeroed:
            self.zero(info, 4 * members)
        return info

    def zero(self, ptr: int, nbytes: int) -> None:
        if nbytes:
            self.add(copies.memset, self.actor, ptr, nbytes, bytes(4))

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
        key = stack.ptr, stack.step * stack.itemsize if stack.members > 1 else 0, members
        if key not in self._tables:
            self._tables[key] = self.scratch(8 * members)
            self.launch("addresses", members, self._tables[key], *key)
        return self._tables[key]

    def launch(self, kernel: str, threads: int, *args: int, shared: int = 0) -> None:
        if not threads:
            return
        actor, function = self.actor, shipped_kernel(self.actor, "solver", kernel)
        blocks = min(-(-threads // THREADS), _MOST_BLOCKS)
        geometry = flat_geometry(blocks, THREADS, shared)
        pack, sizes = struct.Struct(f"<{len(args)}q").pack, (8,) * len(args)

        def launch(*values: int) -> None:
            actor.launcher.launch(function, actor.stream, geometry, sizes, pack(*values))

        self.add(launch, *args)

    def named(self, real: str, complex: str | None = None) -> str:
        """A typed function of cuSOLVER, whose name may differ for complex numbers."""
        return f"cusolverDn{self.type.letter}{complex if complex and self.complex else real}"

    def workspace(self, symbol: str, before: tuple[int, ...], *after: int) -> tuple[int, int]:
        """A 32-bit function's workspace: its address and its length."""
        length = self.actor.elements_needed(symbol, _for_query(before), *after)
        return self.scratch(length * self.itemsize), length

    def sizes(self, symbol: str, before: tuple[int, ...], *after: int) -> list[int]:
        """The bytes that an X function needs on the device, and on the host."""
        return self.actor.bytes_needed(symbol, _for_query(before), *after)

    def workspaces(self, symbol: str, before: tuple[int, ...], *after: int) -> tuple[int, ...]:
        """The address and size of each of those."""
        device, host = self.sizes(symbol, before, *after)
        self._host_bytes = max(self._host_bytes, host)
        return self.scratch(device), device, placeholder(HOST), host

    def blas(self, routine: str, *args: int, real: bool = False) -> None:
        letter = self.type.letter.replace("C", "S").replace("Z", "D") if real else self.type.letter
        self.add(self.actor.blas.call, f"cublas{letter}{routine}", *args)

    def scalar(self, value: int) -> int:
        """The host address of -1, 0 or 1, which serves both the type and its real type."""
        return CONSTANTS[self.type.real.itemsize, value]


def bits_of(number: float) -> int:
    """A kernel's `double`, for `Job.launch`."""
    return int(np.float64(number).view(np.int64))


def _for_query(args: tuple[int, ...]) -> tuple[int, ...]:
    """A size query takes the matrices' addresses, and does not follow them."""
    return tuple(_ALIGNMENT if slot_of(value) else value for value in args)


def _verify(
    actor: SolverActor, problem: Problem, info: int, count: int, arrays: list[tuple[int, Failure]]
) -> None:
    for first, values in actor.statuses(info, count):
        if np.count_nonzero(values):
            at = int(np.flatnonzero(values)[0])
            member = first + at
            for members, why in arrays:
                if member < members:
                    index = member_index(member, members, problem.batch, problem.own)
                    raise why.error(problem.name, int(values[at]), index)
                member -= members
