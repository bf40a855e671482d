"""Level 1: routines on vectors."""

from __future__ import annotations

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import as_dtype
from ....driver.memory.arrays import Arrays
from ..._shared.arguments import Scalar
from ..._shared.dtypes import CLASSIC, EXTENDED, precision_of
from ..actor import BlasActor
from ..prepare.call import Call
from ..prepare.operands import vector, vectors

_INDEX = as_dtype(np.int64)


class VectorRoutines:
    """A vector is a view with one axis, or any contiguous buffer in the order of its memory."""

    _port: Port

    def axpy(
        self, alpha: Scalar, x: GpuBuffer, y: GpuBuffer,
        n: int | None = None, incx: int = 1, incy: int = 1,
    ) -> None:  # fmt: skip
        """y += alpha x."""
        call = Call(self._port, "axpy", EXTENDED, x=x, y=y)
        x, y = vectors(x, y, n, incx, incy)
        ys, xs = call.writes(y, "y"), call.reads(x)
        call.run(
            "AxpyEx", x.size, *call.scalars(alpha=alpha), call.scalar_code,
            xs.ptr, call.code, xs.step, ys.ptr, call.code, ys.step, call.scalar_code,
        )  # fmt: skip

    def scal(self, alpha: Scalar, x: GpuBuffer, n: int | None = None, incx: int = 1) -> None:
        """x *= alpha."""
        call = Call(self._port, "scal", EXTENDED, x=x)
        x = vector(x, "x", n, incx)
        xs = call.writes(x, "x")
        # With a negative increment cuBLAS would do nothing.
        call.run(
            "ScalEx", x.size, *call.scalars(alpha=alpha), call.scalar_code,
            xs.ptr, call.code, abs(xs.step), call.scalar_code,
        )  # fmt: skip

    def copy(
        self, x: GpuBuffer, y: GpuBuffer, n: int | None = None, incx: int = 1, incy: int = 1
    ) -> None:
        """y = x."""
        call = Call(self._port, "copy", CLASSIC, x=x, y=y)
        x, y = vectors(x, y, n, incx, incy)
        ys, xs = call.writes(y, "y", replaced=True), call.reads(x)
        call.run("?copy_v2", x.size, xs.ptr, xs.step, ys.ptr, ys.step)

    def swap(
        self, x: GpuBuffer, y: GpuBuffer, n: int | None = None, incx: int = 1, incy: int = 1
    ) -> None:
        """x, y = y, x."""
        call = Call(self._port, "swap", CLASSIC, x=x, y=y)
        x, y = vectors(x, y, n, incx, incy)
        xs, ys = call.writes(x, "x"), call.writes(y, "y")
        call.run("?swap_v2", x.size, xs.ptr, xs.step, ys.ptr, ys.step)

    def rot(
        self, x: GpuBuffer, y: GpuBuffer, c: Scalar, s: Scalar,
        n: int | None = None, incx: int = 1, incy: int = 1,
    ) -> None:  # fmt: skip
        """x, y = c x + s y, c y - conj(s) x. `c` is real."""
        call = Call(self._port, "rot", CLASSIC, x=x, y=y)
        x, y = vectors(x, y, n, incx, incy)
        xs, ys = call.writes(x, "x"), call.writes(y, "y")
        rotation = call.scalars(c=c, s=s, real=("c",))
        call.run("?rot_v2", x.size, xs.ptr, xs.step, ys.ptr, ys.step, *rotation)

    def dot(
        self, x: GpuBuffer, y: GpuBuffer, n: int | None = None, incx: int = 1, incy: int = 1
    ) -> GpuBuffer:
        """The sum of x y, as a 0-d buffer. Like `numpy.dot`, it conjugates nothing."""
        return self._dot("dot", x, y, n, incx, incy)

    def dotc(
        self, x: GpuBuffer, y: GpuBuffer, n: int | None = None, incx: int = 1, incy: int = 1
    ) -> GpuBuffer:
        """The sum of conj(x) y, as a 0-d buffer."""
        return self._dot("dotc", x, y, n, incx, incy)

    def nrm2(self, x: GpuBuffer, n: int | None = None, incx: int = 1) -> GpuBuffer:
        """The Euclidean norm, as a real 0-d buffer."""
        call = Call(self._port, "nrm2", EXTENDED, x=x)
        x = vector(x, "x", n, incx)
        norm = call.result(call.precision.real if call.complex else call.dtype)
        xs, real = call.reads(x), precision_of(norm.dtype)
        call.run(
            "Nrm2Ex",
            x.size,
            xs.ptr,
            call.code,
            abs(xs.step),
            norm._address,
            real.code,
            real.scalar_code,
        )
        return norm

    def asum(self, x: GpuBuffer, n: int | None = None, incx: int = 1) -> GpuBuffer:
        """The sum of |real part| + |imaginary part|, as a real 0-d buffer."""
        call = Call(self._port, "asum", CLASSIC, x=x)
        x = vector(x, "x", n, incx)
        total, xs = call.result(call.precision.real), call.reads(x)
        letters = precision_of(total.dtype).letter + call.precision.letter.lower() * call.complex
        call.run(f"{letters}asum_v2", x.size, xs.ptr, abs(xs.step), total._address)
        return total

    def iamax(self, x: GpuBuffer, n: int | None = None, incx: int = 1) -> GpuBuffer:
        """Where |real part| + |imaginary part| is first greatest: a 0-d int64, counting from 0."""
        return self._search("amax", x, n, incx)

    def iamin(self, x: GpuBuffer, n: int | None = None, incx: int = 1) -> GpuBuffer:
        """Where |real part| + |imaginary part| is first least: a 0-d int64, counting from 0."""
        return self._search("amin", x, n, incx)

    def _dot(
        self, name: str, x: GpuBuffer, y: GpuBuffer, n: int | None, incx: int, incy: int
    ) -> GpuBuffer:
        call = Call(self._port, name, EXTENDED, x=x, y=y)
        x, y = vectors(x, y, n, incx, incy)
        total, xs, ys = call.result(call.dtype), call.reads(x), call.reads(y)
        call.run(
            "DotcEx" if name == "dotc" and call.complex else "DotEx", x.size,
            xs.ptr, call.code, xs.step, ys.ptr, call.code, ys.step,
            total._address, call.code, call.scalar_code,
        )  # fmt: skip
        return total

    def _search(self, extreme: str, x: GpuBuffer, n: int | None, incx: int) -> GpuBuffer:
        call = Call(self._port, f"i{extreme}", CLASSIC, x=x)
        x = vector(x, "x", n, incx)
        if not x.size:
            raise ValueError(f"i{extreme} needs at least one element")
        index, xs = call.result(_INDEX), call.reads(x, forwards=True)
        call.run(
            f"I{call.precision.letter.lower()}{extreme}_v2", x.size, xs.ptr, xs.step, index._address
        )
        # cuBLAS counts from 1, and has no integer arithmetic. But integers below 2**52 are the bits
        # of subnormal doubles, and those subtract exactly as the integers do.
        one = self._port.empty(index._layout)
        self._port.parts[Arrays].fill(one, 1, BlasActor)
        self.axpy(-1.0, one.view(np.float64), index.view(np.float64))
        return index
