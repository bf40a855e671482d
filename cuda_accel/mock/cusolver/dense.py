"""The dense API's handle, options and operands.

Each routine has one method that checks its arguments and returns a `Task`. Its C functions, and
their `_bufferSize` twins, are made from that.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..lib import Ptr, Status
from ..toolkit import ELEMENTS, Access, Array, Element, Handle, vector
from .base import CusolverLib

F32, F64, C64, C128, I8, I32, I64 = (
    ELEMENTS[f"CUDA_{name}"]
    for name in ("R_32F", "R_64F", "C_32F", "C_64F", "R_8I", "R_32I", "R_64I")
)
REAL = {F32: F32, F64: F64, C64: F32, C128: F64}

_UNCAPTURABLE = ("Xgeev", "Xsyevd", "gvd", "Xgesvd", "Xgesvdp", "gesvdj")
_HOST_BYTES = 64


@dataclass(eq=False)
class DenseHandle(Handle):
    pass


class Params:
    """The options of the functions whose names have an X."""


class GesvdjInfo:
    """The options of Jacobi's SVD."""


class SyevjInfo:
    """The options of Jacobi's eigensolver."""


class Task(NamedTuple):
    """A call whose arguments have been checked."""

    element: Element
    #: How many elements of workspace it needs.
    work: int
    #: Does the work, and returns each matrix's `info`.
    compute: Callable[[Access], Any]
    members: int = 1
    #: Gives the number that goes to a last parameter on the host, once the work is done.
    report: Callable[[], float] | None = None


class Dense(CusolverLib):
    def cusolverDnCreate(self, out: Ptr) -> None:
        out[0] = self.new_handle(DenseHandle)

    def cusolverDnDestroy(self, handle: int) -> None:
        self.drop_handle(handle, DenseHandle)

    def cusolverDnSetStream(self, handle: int, stream: int) -> None:
        self.handle(handle, DenseHandle).stream = stream

    def cusolverDnGetStream(self, handle: int, out: Ptr) -> None:
        out[0] = self.handle(handle, DenseHandle).stream

    def create_options(self, kind: type, out: Ptr) -> None:
        out[0] = self.machine.add(kind())

    def destroy_options(self, kind: type, options: int) -> None:
        self.machine.get(options, kind, self.invalid_value)
        del self.machine.objects[options]

    def matrix(
        self, name: str, address: int, t: Element, m: int, n: int, ld: int, count: int | None = None
    ) -> Array:
        """With a `count`, a stack of them without gaps."""
        self.require(min(m, n, count or 0) >= 0, f"{name} cannot be {m} by {n}")
        self.require(ld >= max(m, 1), f"ld{name.lower()} is {ld}, but {name} has {m} rows")
        if count is None:
            return Array(name, address, t, (m, n), (1, ld))
        return Array(name, address, t, (count, m, n), (ld * n, 1, ld))

    def is_lower(self, uplo: int) -> bool:
        self.require(uplo in (0, 1), f"{uplo} is neither the lower nor the upper triangle")
        return uplo == 0

    def wants_vectors(self, jobz: int) -> bool:
        return self.enum("cusolverEigMode_t", jobz) == "CUSOLVER_EIG_MODE_VECTOR"

    def one_type(self, *codes: int, real: int | None = None) -> Element:
        """The type of an X function's matrices and arithmetic. `real` is that of its spectrum."""
        t = self.element(codes[0])
        if (
            t not in REAL
            or len(set(codes)) > 1
            or (real is not None and self.element(real) != REAL[t])
        ):
            raise Status(self.invalid_value, "the data types do not go together")
        return t

    def run(self, handle: int, task: Task, info: int, work: int = 0, nbytes: int = 0) -> None:
        state, needed = self.handle(handle, DenseHandle), task.work * task.element.stored.itemsize
        self.require(nbytes >= needed, f"the workspace has {nbytes} bytes, but needs {needed}")
        if self.function.endswith(_UNCAPTURABLE):
            self.uncapturable(state)

        def compute(memory: Access) -> None:
            memory.store(vector("the workspace", work, I8, nbytes), -1)
            memory.store(vector("info", info, I32, task.members), task.compute(memory))

        self.launch(state, compute)

    def export_typed(self, name: str, prepare: Callable[..., Task], *extra: str) -> None:
        """Define name(handle, problem..., work, lwork, info, extra...), and its size query."""
        count = len(inspect.signature(prepare).parameters) - len(extra)

        def routine(handle: int, *args: int) -> None:
            work, length, info, *rest = args[count:]
            task = prepare(*args[:count], *rest)
            self.run(handle, task, info, work, length * task.element.stored.itemsize)

        def size(handle: int, *args: int) -> None:
            self.handle(handle, DenseHandle)
            answer, *rest = args[count:]
            self.host_array("lwork", answer, I32)[0] = prepare(*args[:count], *rest).work

        self.define(name, routine)
        self.define(f"{name}_bufferSize", size)

    def export_generic(
        self, name: str, prepare: Callable[..., Task], batched: bool = False
    ) -> None:
        """The same for name(handle, params, problem..., two workspaces, info, batch size)."""
        count = len(inspect.signature(prepare).parameters) - batched

        def prepared(handle: int, params: int, args: tuple[int, ...]) -> Task:
            self.handle(handle, DenseHandle)
            if params:
                self.machine.get(params, Params, self.invalid_value)
            return prepare(*args[:count], *args[len(args) - batched :])

        def routine(handle: int, params: int, *args: int) -> None:
            work, nbytes, host, host_bytes, info = args[count : count + 5]
            task = prepared(handle, params, args)
            self.require(host_bytes >= _HOST_BYTES, "the workspace on the host is too small")
            self.host_array("the workspace on the host", host, I8, host_bytes).fill(-1)
            self.run(handle, task, info, work, nbytes)
            if task.report:
                self.wait(self.handle(handle, DenseHandle))
                self.host_array("the last parameter", args[-1], F64)[0] = task.report()

        def size(handle: int, params: int, *args: int) -> None:
            task = prepared(handle, params, args)
            sizes = task.work * task.element.stored.itemsize, _HOST_BYTES
            for answer, nbytes in zip(args[count:], sizes, strict=False):
                self.host_array("a size", answer, I64)[0] = nbytes

        self.define(name, routine)
        self.define(f"{name}_bufferSize", size)

    def define(self, name: str, function: Callable[..., None]) -> None:
        """Export a function of `*args`, whose pointers all arrive as addresses."""
        count = len(self.ffi.typeof(self._prototypes[name]).args)
        kind = inspect.Parameter.POSITIONAL_ONLY
        parameters = [inspect.Parameter(f"_{i}", kind, annotation=int) for i in range(count)]
        function.__dict__["__signature__"] = inspect.Signature(parameters)
        setattr(self, name, function)


def destroy(memory: Access, array: Array) -> None:
    """What a routine uses as workspace becomes NaN, so that code which reads it fails."""
    memory.store(array, np.nan)
