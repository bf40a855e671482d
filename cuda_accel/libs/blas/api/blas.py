"""`dev.blas`: NumPy's `matmul`, and BLAS's own routines from the modules beside this."""

from __future__ import annotations

from functools import cached_property
from typing import Any

from ....actors.port import Port
from ....core.buffer import GpuBuffer, as_result
from ....core.layout import Layout
from ....core.protocols import KernelOp
from ....core.spellings import LibrarySpellings
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import Prepared, Replays, Routine
from ..._shared.overlap import shares_memory
from ..actor import BlasActor
from ..prepare.plans import Launch, MatmulPlan, make_plan, plan_matmul
from .matrices import MatrixRoutines
from .vectors import VectorRoutines


class Blas(VectorRoutines, MatrixRoutines, LibrarySpellings):
    """`dev.blas`: NumPy's `matmul`, and BLAS's own routines, which are column-major and in place.

    Any thread may call it. Arguments are checked before anything is queued, and no call waits for
    the device. A scalar is a number or a 0-d buffer.

    A negative increment steps backwards. With `beta=0`, an output's old values are not read.
    """

    _namesake = "Blas"

    def __init__(self, port: Port) -> None:
        self._port = port

    @cached_property
    def _replays(self) -> Replays:
        return Replays(self._port)

    def matmul(
        self, a: GpuBuffer, b: GpuBuffer, out: GpuBuffer | None = None, *, tf32: bool = False
    ) -> GpuBuffer:
        """`a @ b` as in NumPy, for float and complex buffers of any layout.

        `out` may be any view, even of an input. `tf32` lets float32 and complex64 inputs be
        rounded to 10 bits, for speed.

        An operand is copied if it needs another dtype, has negative strides, repeats its rows or
        columns, or is contiguous along neither of its last two axes. A new result is in C order.
        """
        key = None
        if type(a) is type(b) is GpuBuffer and (out is None or type(out) is GpuBuffer):
            key = a._layout, b._layout, None if out is None else out._layout, bool(tf32)
            replay = self._replays.get(key)
            result = replay((a, b), out) if replay else self._replays.resized(key, (a, b), out)
            if result is not None:
                return result
        port = self._port
        block_a, block_b = port.read(a, "a"), port.read(b, "b")
        if out is None:
            plan = plan_matmul(a._layout, b._layout, None, tf32)
            out = port.empty(plan.result)
            if not plan.result.shape:
                out = as_result(out)
            block_c = out._allocation.block
        else:
            block_c = port.write(out, "out")
            plan = plan_matmul(a._layout, b._layout, out._layout, tf32)
            if (block_c is block_a and shares_memory(out, a)) or (
                block_c is block_b and shares_memory(out, b)
            ):
                port.parts[Arrays].copy(out, self.matmul(a, b, tf32=tf32), BlasActor)
                return out
        if plan.launch is None:
            self._multiply_copies(a, b, out, plan, tf32)
            return out
        run, product, swapped, more, follows = plan.launch
        left, right = block_a.ptr + a._offset, block_b.ptr + b._offset
        if swapped:
            left, right = right, left
        args = product, left, right, block_c.ptr + out._offset
        uses = (block_a, block_b), (block_c,), out._layout.nbytes == block_c.nbytes
        port.run(KernelOp("matmul", BlasActor, run, args + more, *uses))
        if key and self._replays.wanted(key, BlasActor):
            routine = Routine(_multiply, plan.launch, follows=follows)
            inputs = (1, 0) if swapped else (0, 1)
            call = Prepared("matmul", BlasActor, routine, inputs, out._layout)
            self._replays.remember(key, call, _measure)
        return out

    def _multiply_copies(
        self, a: GpuBuffer, b: GpuBuffer, out: GpuBuffer, plan: MatmulPlan, tf32: bool
    ) -> None:
        arrays = self._port.parts[Arrays]
        if not plan.copies:
            arrays.repeat(out, bytes(out.itemsize), BlasActor)
            return
        for_a, for_b, for_out = plan.copies
        a, b = self._copied(a, for_a), self._copied(b, for_b)
        result = self.matmul(a, b, self._port.empty(for_out) if for_out else out, tf32=tf32)
        if for_out:
            arrays.copy(out, result, BlasActor)

    def _copied(self, buffer: GpuBuffer, layout: Layout | None) -> GpuBuffer:
        if layout is None:
            return buffer
        copy = self._port.empty(layout)
        self._port.parts[Arrays].copy(copy, buffer, BlasActor)
        return copy


def _measure(key: tuple[Any, ...]) -> tuple[Layout, Launch | None]:
    plan = make_plan(*key)
    return key[2] or plan.result, plan.launch


def _multiply(actor: BlasActor, launch: Launch, ends: tuple[int, ...]) -> bool:
    if actor.tracked is not actor.own_tracked and not actor.settle_in():
        return False
    launch.run(actor, launch.product, *ends, *launch.more)
    return True
