"""A product in steps, for the cases that cuBLASLt has no fused kernel for.

The plain product goes into scratch memory, in the precision of the arithmetic. The kernels of
kernels/epilogue.cu work on it there, and it is rounded once, on its way to the result.
"""

from __future__ import annotations

import math
import struct
from typing import TYPE_CHECKING, NamedTuple

from ....core.dtypes import as_dtype
from ....core.layout import Layout, Shape, layout_of
from ....core.memory import Block
from ....driver.memory import copies
from ....driver.session.launcher import flat_geometry
from ....driver.session.shipped import shipped_kernel
from .problem import (
    EPILOGUES,
    FP8,
    FP8_COLUMNS,
    FULL_ALIGNMENT,
    VECTOR_ALIGNMENT,
    Addresses,
    Matrix,
    Problem,
    round_up,
)

if TYPE_CHECKING:
    from .state import BlasLtActor

_ACTIVATIONS = ("", "relu", "gelu", "drelu", "dgelu")
#: fp8 results saturate.
_LIMITS = {"float8_e4m3fn": 448.0, "float8_e5m2": 57344.0}
_WARP, _WARPS, _MOST_BLOCKS = 32, 8, 1 << 13


class _Stack(NamedTuple):
    """Matrices in device memory."""

    address: int
    layout: Layout


class Composition:
    def __init__(self, actor: BlasLtActor, problem: Problem, at: Addresses) -> None:
        self._actor = actor
        self._problem = problem
        self._at = at
        self._epilogue = EPILOGUES[problem.epilogue]
        self._wide = as_dtype(problem.wide)
        self._held: list[Block] = []

    def run(self, alpha: float, beta: float, autotune: bool) -> None:
        p, sums = self._problem, self._epilogue.sums
        d = self._scratch(p.m, p.n)
        if d.layout.size and p.k:
            self._multiply(d, autotune)
        elif d.layout.size:
            self._zero(d.address, d.layout.extent()[1])
        self._activate(d, alpha, beta)
        if sums == "d":
            self._sum_rows(d)
        elif sums == "b":
            self._sum_rows(self._widened(self._operand("b", p.k, p.n)))
        elif sums == "a":
            self._sum_rows(self._widened(self._operand("a", p.k, p.m, flip=True)))
        self._rescale(d)
        self._copy(self._operand("d", p.m, p.n), d)

    def _multiply(self, d: _Stack, autotune: bool) -> None:
        p, at = self._problem, self._at
        stride, ld, _ = (step // self._wide.itemsize for step in d.layout.strides)
        result = Matrix(
            p.wide, False, ld, stride, math.gcd(ld * self._wide.itemsize, FULL_ALIGNMENT)
        )
        plain = p._replace(d=result, c=None, bias=None, aux=None, epilogue="none", scalars=())
        if p.a.dtype in FP8:
            plain = plain._replace(n=round_up(p.n, FP8_COLUMNS))
        self._actor.multiply_plain(plain, {"a": at["a"], "b": at["b"], "d": d.address}, autotune)

    def _activate(self, d: _Stack, alpha: float, beta: float) -> None:
        p, epilogue = self._problem, self._epilogue
        c = self._widened(self._operand("c", p.m, p.n)) if p.c and beta else None
        bias = self._widened(self._operand("bias", 1, p.n)) if epilogue.adds_bias else None
        aux, mask = None, (0, 0, 0)
        if p.aux and epilogue.aux_is_mask:
            mask = self._at["aux"], p.aux.stride, p.aux.ld
        elif epilogue.reads_aux:
            aux = self._widened(self._operand("aux", p.m, p.n))
        elif epilogue.writes_aux:
            aux = self._scratch(p.m, p.n)
        self._launch(
            "activate", _warps(d) / _WARPS,
            *(_words(each.address if each else 0) for each in (d, c, bias, aux)),
            _words(*mask), _sizes(d),
            self._factor(alpha, "alpha", "scale_a", "scale_b"),
            self._factor(beta, "beta", "scale_c"),
            _words(_ACTIVATIONS.index(epilogue.activation)),
        )  # fmt: skip
        if aux and epilogue.writes_aux:
            self._copy(self._operand("aux", p.m, p.n), aux)

    def _factor(self, number: float, *names: str) -> bytes:
        addresses = [self._at.get(name, 0) for name in names]
        return struct.pack("<d3Q", number, *addresses, *[0] * (3 - len(names)))

    def _sum_rows(self, source: _Stack) -> None:
        columns = source.layout.shape[-1]
        sums = self._scratch(1, columns)
        pointers = _words(sums.address), _words(source.address)
        self._launch("sum_rows", _warps(sums), *pointers, _sizes(source))
        self._copy(self._operand("bias", 1, columns), sums)

    def _rescale(self, d: _Stack) -> None:
        amax, scale = self._at.get("amax", 0), self._at.get("scale_d", 0)
        limit = _LIMITS.get(self._problem.d.dtype, math.inf)
        if amax:
            self._zero(amax, self._wide.itemsize)
        if amax or scale or limit < math.inf:
            pointers = map(_words, (d.address, amax, scale))
            self._launch(
                "rescale", _warps(d) / _WARPS, *pointers, _sizes(d), struct.pack("<d", limit)
            )

    def _operand(self, name: str, rows: int, columns: int, flip: bool = False) -> _Stack:
        """With `flip`, its transpose, whose shape is the one given."""
        matrix: Matrix = getattr(self._problem, name)
        steps = (1, matrix.ld) if matrix.transposed != flip else (matrix.ld, 1)
        layout = _layout(
            matrix.dtype, (self._problem.batch, rows, columns), (matrix.stride, *steps)
        )
        return _Stack(self._at[name], layout)

    def _scratch(self, rows: int, columns: int) -> _Stack:
        count, size = self._problem.batch, self._wide.itemsize
        pitch = round_up(columns, VECTOR_ALIGNMENT // size)
        self._held.append(block := self._actor.scratch(count * rows * pitch * size))
        layout = _layout(self._problem.wide, (count, rows, columns), (rows * pitch, pitch, 1))
        return _Stack(block.ptr, layout)

    def _widened(self, source: _Stack) -> _Stack:
        """A copy that the kernels can read."""
        copy = self._scratch(*source.layout.shape[1:])
        self._copy(copy, source)
        return copy

    def _copy(self, target: _Stack, source: _Stack) -> None:
        to, given, ends = target.layout, source.layout, (target.address, source.address)
        if to.size and to.dtype == given.dtype:
            copies.copy(self._actor, *ends, copies.walk(to, given.strides, item_axis=True))
        elif to.size:
            copies.convert(
                self._actor, *ends, copies.walk(to, given.strides), to.dtype, given.dtype
            )

    def _zero(self, address: int, nbytes: int) -> None:
        copies.memset(self._actor, address, nbytes, b"\0")

    def _launch(self, name: str, blocks: float, *arguments: bytes) -> None:
        if blocks:
            actor, grid = self._actor, min(math.ceil(blocks), _MOST_BLOCKS)
            function = shipped_kernel(actor, "epilogue", f"{name}_{self._problem.wide}")
            geometry = flat_geometry(grid, _WARP * _WARPS)
            sizes = tuple(map(len, arguments))
            actor.launcher.launch(function, actor.stream, geometry, sizes, b"".join(arguments))


def _layout(dtype: str, shape: Shape, steps: Shape) -> Layout:
    kind = as_dtype(dtype)
    return layout_of(shape, tuple(step * kind.itemsize for step in steps), kind, True)


def _warps(stack: _Stack) -> int:
    """How many it takes to give each element a thread."""
    count, rows, columns = stack.layout.shape
    return count * rows * -(-columns // _WARP)


def _sizes(stack: _Stack) -> bytes:
    """The kernels' `Stack`."""
    layout = stack.layout
    return _words(*layout.shape, layout.strides[1] // layout.dtype.itemsize)


def _words(*values: int) -> bytes:
    return struct.pack(f"<{len(values)}Q", *values)
