"""`einsum`, `tensordot` and `dot_general`."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from ...core.buffer import GpuBuffer, as_result
from ...core.dtypes import as_dtype
from ...core.layout import Layout
from ...tensor.base import TensorPart
from .._shared.arguments import Scalar, check_scalar
from .._shared.dtypes import precision_of
from .._shared.overlap import shares_memory
from ..blas.prepare.call import is_zero
from ..cutensor import prepare as cutensor
from .prepare.engines import Casting, plan_contraction
from .prepare.equation import Equation, axis_pairs, from_dimensions, from_sublists, from_subscripts
from .prepare.path import given_path
from .prepare.planner import Options

#: Planning for so many takes seconds.
MOST_OPERANDS = 10_000


class Contractions(TensorPart):
    """Operands may have any strides and any numeric dtypes, and `out` may be any view.

    With `order="K"` a result has the strides that spare a copy, and is in C order if that does.
    `tf32` lets float32 and complex64 inputs be rounded to 10 bits. `engine="cutensor"` uses
    cuTENSOR instead of cuBLAS, in the precision that `compute` names.
    """

    def einsum(
        self,
        *operands: Any,
        out: GpuBuffer | None = None,
        dtype: DTypeLike | None = None,
        order: str = "K",
        casting: Casting = "safe",
        optimize: Any = True,
        tf32: bool = False,
        engine: str | None = None,
        compute: str | None = None,
    ) -> GpuBuffer:
        """`numpy.einsum`, with subscripts as a string or as a list after each operand.

        Operands are contracted in pairs, in the cheapest order found unless `optimize` is a path.
        As in NumPy, a call that only rearranges one operand gives a view of it.

        Numbered subscripts have no upper limit. There may be 10,000 operands.
        """
        subscripts = operands[0] if operands and isinstance(operands[0], str) else None
        buffers = operands[:-1:2] if subscripts is None else operands[1:]
        if not buffers:
            raise TypeError("einsum takes subscripts and at least one operand")
        if len(buffers) > MOST_OPERANDS:
            raise ValueError(
                f"einsum takes at most {MOST_OPERANDS:,} operands, not {len(buffers):,}: contract "
                "them in groups"
            )
        for buffer in buffers:
            self._port.read(buffer, "an operand")
        ranks = tuple([len(buffer._layout.shape) for buffer in buffers])
        if subscripts is None:
            output = operands[-1] if len(operands) % 2 else None
            equation = from_sublists(operands[1::2], output, ranks)
        else:
            equation = from_subscripts(subscripts, ranks)
        options = Options(tf32=bool(tf32), path=given_path(optimize, len(buffers)))
        return self._contract(
            equation, buffers, out, dtype, casting, order, options, engine, compute
        )

    def tensordot(
        self,
        a: GpuBuffer,
        b: GpuBuffer,
        axes: Any = 2,
        *,
        out: GpuBuffer | None = None,
        tf32: bool = False,
        engine: str | None = None,
        compute: str | None = None,
    ) -> GpuBuffer:
        """`numpy.tensordot`. `axes` is a count, or (axes of a, axes of b)."""
        if isinstance(axes, int | np.integer):
            if axes < 0:
                raise ValueError(f"cannot contract {axes} axes")
            axes = range(-axes, 0), range(axes)
        pairs = axis_pairs(axes, "axes"), ((), ())
        # NumPy's result is always in C order, and programs that save or view it rely on that.
        return self.dot_general(
            a, b, pairs, out=out, order="C", tf32=tf32, engine=engine, compute=compute
        )

    def dot_general(
        self,
        a: GpuBuffer,
        b: GpuBuffer,
        dimension_numbers: Any,
        *,
        conj_a: bool = False,
        conj_b: bool = False,
        alpha: Scalar = 1,
        beta: Scalar = 0,
        batch_last: bool = False,
        out: GpuBuffer | None = None,
        dtype: DTypeLike | None = None,
        order: str = "K",
        tf32: bool = False,
        engine: str | None = None,
        compute: str | None = None,
    ) -> GpuBuffer:
        """`alpha * jax.lax.dot_general(a, b, dimension_numbers) + beta * out`.

        `dimension_numbers` is ((contracted axes of a, of b), (batch axes of a, of b)). The result's
        axes are the batch, the rest of a's, then the rest of b's. `batch_last` moves the batch to
        the end and prefers Fortran order, as tenferro does.

        Operands are first converted to `dtype`, if given. With `beta=0`, even NaNs in `out` are
        discarded.
        """
        self._port.read(a, "a")
        self._port.read(b, "b")
        try:
            contracting, batch = dimension_numbers
        except (TypeError, ValueError):
            raise TypeError(
                "dimension_numbers must be ((contracted axes of a, of b), (batch axes of a, of "
                f"b)), not {dimension_numbers!r}"
            ) from None
        pairs = axis_pairs(contracting, "the contracted axes"), axis_pairs(batch, "the batch axes")
        equation = from_dimensions(a.shape, b.shape, *pairs, bool(batch_last))
        if out is None and not is_zero(beta):
            raise ValueError("beta scales the old contents of out, so pass out too")
        conjugated = bool(conj_a) and a.dtype.kind == "c", bool(conj_b) and b.dtype.kind == "c"
        scaled = not (is_zero(beta) and isinstance(alpha, int | float) and alpha == 1)
        options = Options(conjugated, scaled, bool(batch_last), bool(tf32))
        return self._contract(
            equation, (a, b), out, dtype, "same_kind", order, options, engine, compute, alpha, beta
        )

    def _contract(
        self,
        equation: Equation,
        operands: tuple[GpuBuffer, ...],
        out: GpuBuffer | None,
        dtype: DTypeLike | None,
        casting: Casting,
        order: str,
        options: Options,
        engine: str | None,
        compute: str | None,
        alpha: Scalar = 1,
        beta: Scalar = 0,
    ) -> GpuBuffer:
        port = self._port
        on_cutensor = cutensor.chosen(port, engine, compute)
        if out is not None:
            port.write(out, "out")
            operands = tuple(x.copy() if shares_memory(x, out) else x for x in operands)
        program, result, fresh = plan_contraction(
            equation, tuple([x._layout for x in operands]), None if out is None else out._layout,
            None if dtype is None else as_dtype(dtype), casting, order, options,
            on_cutensor, compute,
        )  # fmt: skip
        if options.scaled:
            for name, value in (("alpha", alpha), ("beta", beta)):
                check_scalar(port, value, name, precision_of(result.dtype).scalar)
        if fresh:
            out = as_result(port.empty(result))
        slots = dict(enumerate(operands if out is None else (*operands, out)))
        for run, ((target, layout), *sources), arguments, scaled in program.steps:
            if target not in slots:
                slots[target] = port.empty(layout)
            inputs = [_seen(slots.pop(slot), form) for slot, form in sources]
            scalars = (alpha, beta) if scaled else ()
            run(port, _seen(slots[target], layout), *inputs, *arguments, *scalars)
        if out is not None:
            return out
        view = _seen(slots[program.result.slot], program.result.layout)
        # With no steps it is a view of the operand.
        return view if result.shape or not program.steps else as_result(view)


def _seen(buffer: GpuBuffer, layout: Layout) -> GpuBuffer:
    return buffer if buffer._layout is layout else buffer._view(layout)
