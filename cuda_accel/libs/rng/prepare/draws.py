"""Prepares draws: allocates the result, reserves its numbers, and posts the operation."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType
from ....core.errors import CaptureError
from ....core.layout import Layout, Shape, as_shape, packed
from ....core.memory import Block
from ....core.protocols import KernelOp
from ....core.varying import Varying, can_vary, encoded, pinned, present
from ....driver.control.reports import token
from ....driver.memory.arrays import Arrays
from ....driver.session.replay import attempt
from ..actor import ORIGIN, PHILOX, RngActor
from . import distributions
from .distributions import INT64, Distribution, DrawPlan
from .position import Position

# The types of parameters for which plans are cached.
_NUMBERS = frozenset((int, float, np.float32, np.float64, np.int32, np.int64))
_AGAIN = RngActor.draw_again
#: As `Draws.indices`.
Chooser = Callable[[int, Any, Layout, GpuBuffer | None], GpuBuffer]


class Draws:
    def __init__(self, port: Port) -> None:
        self._port = port
        self._arrays = port.parts[Arrays]
        self.position = Position()

    def real(
        self, dist: Distribution, a: Any, b: Any, size: Any, dtype: Any, out: GpuBuffer | None
    ) -> GpuBuffer:
        """A distribution with one parameter ignores `b`."""
        layout = None if out is None else self._layout_of(out)
        if type(a) in _NUMBERS and type(b) in _NUMBERS:
            if size is not None and type(size) is not int:
                size = as_shape(size)
            if dtype is not None and type(dtype) is not type:
                dtype = np.dtype(dtype)
            return self.run(
                dist.name, distributions.scalar_plan(dist, a, b, size, dtype, layout), out
            )
        if Varying in (type(a), type(b)):
            a, b = self._following(dist, (a, b), size, dtype, layout)
        result, given = distributions.arguments(dist, (a, b), size, dtype, layout)
        values: list[bytes | int] = []
        reads = []
        for name, value in zip(dist.rules, given, strict=True):
            if isinstance(value, np.ndarray) and value.size == 1:
                values.append(value.tobytes())
                continue
            array = self._spread(value, name, result.shape, dist.parameter_dtype(result.dtype))
            values.append(array._address)
            reads.append(array._block())
        values += dist.limits(result.dtype)
        # Only the kernel sees what a buffer holds.
        report = token(self._port, dist.problem) if reads and result.size else 0
        plan = distributions.plan(
            dist.name, result, dist.drawn(result.dtype), *values, report=report
        )
        return self.run(dist.name, plan, out, tuple(reads))

    def _following(
        self, dist: Distribution, given: tuple[Any, Any], size: Any, dtype: Any, out: Layout | None
    ) -> list[Any]:
        """A jitted function's numbers, checked at each call, in buffers that a graph can fill."""
        numbers = tuple(map(present, given))
        if not (self._port.capturing() and all(map(can_vary, numbers))):
            return list(map(pinned, given))
        dtype = distributions.arguments(dist, numbers, size, dtype, out)[0].dtype
        buffers = [self._port.empty(packed((), dist.parameter_dtype(dtype))) for _ in dist.rules]
        for k, buffer in enumerate(buffers):
            item = encoded(dist.parameter, k, dtype, *given)
            self._arrays.repeat(buffer, item, RngActor)
        return [*buffers, 0][:2]

    def result(
        self, what: str, size: Any, dtype: Any, out: GpuBuffer | None, *dtypes: Any
    ) -> Layout:
        """`dtypes` is the names of those allowed, and the default."""
        layout = None if out is None else self._layout_of(out)
        return distributions.result_layout(what, size, dtype, layout, *dtypes)

    def indices(self, count: int, p: Any, result: Layout, out: GpuBuffer | None) -> GpuBuffer:
        """Integers below `count`, with the probabilities `p`."""
        if not count and result.size:
            raise ValueError("there is nothing to choose from: a is empty")
        even = distributions.integer_plan(0, count, result)
        if p is None or not count:
            return self.run("choice", even, out)
        bounds = self._arrays.upload(distributions.bounds(p, count))
        scalars = [n.to_bytes(8, "little") for n in (bounds._address, count)]
        plan = distributions.plan("discrete", result, INT64, *scalars)
        return self.run("choice", plan, out, (bounds._block(),))

    def picks(
        self, indices: Chooser, items: Any, p: Any, axis: int, size: Shape | None, dtype: Any,
        out: GpuBuffer | None,
    ) -> GpuBuffer:  # fmt: skip
        """Slices of `items` along `axis`, with the probabilities `p`."""
        if isinstance(items, GpuBuffer):
            self._port.read(items, "a")
        else:
            items = self._arrays.upload(items)
        axis = np.lib.array_utils.normalize_axis_index(axis, items.ndim)
        before, count, after = items.shape[:axis], items.shape[axis], items.shape[axis + 1 :]
        if size is None:
            shape = () if out is None else self._layout_of(out).shape
            size = shape[axis : len(shape) - len(after)]
        shape = (*before, *size, *after)
        result = self.result("this choice", shape, dtype, out, (items.dtype.name,), items.dtype)
        if not items.c_contiguous:
            items = self._arrays.converted(items, items.dtype, "C", RngActor)
        taken = self._port.empty(packed(shape, result.dtype))
        picks = indices(count, p, packed(size, INT64), None)
        if taken.size:
            run = math.prod(after) * items.itemsize
            unit = 1 if (run | items._address) % 4 else 4
            args = (taken._address, items._address, picks._address, taken.nbytes // unit)
            sizes = (picks.size, count, run // unit, unit)
            uses = (items._block(), picks._block()), (taken._block(),)
            self._port.run(KernelOp("choice", RngActor, RngActor.take, (*args, *sizes), *uses))
        if out is None:
            return taken
        self._arrays.copy(out, taken, RngActor)
        return out

    def run(
        self, name: str, plan: DrawPlan, out: GpuBuffer | None, reads: tuple[Block, ...] = ()
    ) -> GpuBuffer:
        port = self._port
        result, layout, work = plan
        if out is None:
            out = port.empty(result)
        if not work.size:
            return out
        drawn = out if layout is result else port.empty(layout)
        block = drawn._allocation.block
        address = block.ptr + drawn._offset
        whole = layout.nbytes == block.nbytes
        if port.captures and port.capturing():
            self._check_philox()
            origin = port.per_launch(ORIGIN.size, functools.partial(self._origin, plan))
            uses = (*reads, origin._block()), (block,), whole
            port.run(
                KernelOp(
                    name, RngActor, RngActor.draw_from, (work, address, origin._address), *uses
                )
            )
        else:
            sequence, offset = self.position.reserve(plan)
            args = work, address, sequence, offset
            if not attempt(port, RngActor, name, _AGAIN, args, reads, (block,), True):
                port.run(KernelOp(name, RngActor, RngActor.draw, args, reads, (block,), whole))
        if drawn is not out:
            self._arrays.copy(out, drawn, RngActor)
        return out

    def _origin(self, plan: DrawPlan) -> bytes:
        """Takes a recorded draw's numbers for one launch."""
        self._check_philox()
        sequence, offset = self.position.reserve(plan)
        return ORIGIN.pack(sequence.seed, offset * 4 // plan.work.width)

    def _check_philox(self) -> None:
        if (kind := self.position.kind) != PHILOX:
            raise CaptureError(
                f"a graph can draw only from {PHILOX.name}, but the generator is {kind.name}: "
                "seed it with that kind, or draw into a buffer before each launch"
            )

    def _layout_of(self, out: GpuBuffer) -> Layout:
        self._port.write(out, "out")
        return out._layout

    def _spread(
        self, value: distributions.Argument, name: str, shape: Shape, dtype: DType
    ) -> GpuBuffer:
        """A parameter for each value. It is a copy, so `out` may overlap the original."""
        if isinstance(value, GpuBuffer):
            self._port.read(value, name)
        else:
            value = self._arrays.upload(value)
            if value.shape == shape and value.c_contiguous:
                return value
        return self._arrays.converted(value.broadcast_to(shape), dtype, "C", RngActor)
