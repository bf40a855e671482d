"""cuTENSOR's elementwise forms, and `engine=` for the functions that it can also do.

Each runs as a generated kernel unless cuTENSOR is asked for.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...core.layout import Shape
from ...driver.memory.arrays import Arrays
from ...tensor.base import TensorPart
from ...tensor.elementwise import Elementwise
from ...tensor.fusion import fuse
from ...tensor.reductions import Reductions
from ...tensor.structure import Structure
from ...tensor.structure.results import building, fill, result_for
from ...tensor.tracing import call
from .._shared.arguments import Scalar, check_dtype, check_scalar
from .._shared.dtypes import EXTENDED, HALF, name_of, promoted
from . import prepare
from .actor import CutensorActor

#: By the names of `cutensorOperator_t`.
UNARY: dict[str, Callable[[Any], Any]] = {
    "sqrt": np.sqrt, "conj": np.conj, "rcp": np.reciprocal, "exp": np.exp, "log": np.log,
    "abs": np.abs, "neg": np.negative, "ceil": np.ceil, "floor": np.floor,
    "sin": np.sin, "cos": np.cos, "tan": np.tan, "sinh": np.sinh, "cosh": np.cosh, "tanh": np.tanh,
    "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan,
    "asinh": np.arcsinh, "acosh": np.arccosh, "atanh": np.arctanh,
    "identity": lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "sigmoid": lambda x: call("expit", x),
    "swish": lambda x: x * call("expit", x),
    "soft_plus": lambda x: np.logaddexp(x, 0),
    "mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "soft_sign": lambda x: x / (np.abs(x) + 1),
}  # fmt: skip
BINARY: dict[str, np.ufunc] = {
    "add": np.add, "mul": np.multiply, "max": np.maximum, "min": np.minimum,
}  # fmt: skip
_ON_COMPLEX = ("identity", "conj", "add", "mul")

_Function = Callable[..., GpuBuffer]
_IDENTITIES = {"add": 0, "mul": 1}


class Forms(TensorPart):
    """Each operand becomes a term, `scale * unary(operand)`, which is 0 if its scale is.

    Operands are floats or complex numbers, and broadcast. To permute one, pass a view of it.
    """

    def permute(
        self,
        x: GpuBuffer,
        axes: Sequence[int] | None = None,
        *,
        scale: Scalar = 1,
        unary: str = "identity",
        out: GpuBuffer | None = None,
        engine: str | None = None,
        compute: str | None = None,
    ) -> GpuBuffer:
        """The term of `x.transpose(axes)`, in new memory.

        Here and in `elementwise_binary` and `elementwise_trinary`, an operand's term is `scale *
        unary(operand)`, or 0 if its scale is 0. `unary` is `identity` or `conj`, or for real dtypes
        one of `sqrt rcp exp log abs neg ceil floor sin cos tan sinh cosh tanh asin acos atan asinh
        acosh atanh relu sigmoid swish mish soft_plus soft_sign`.
        """
        self._port.read(x, "x")
        return combine(self._port, [x.transpose(axes)], (), [scale], [unary], out, engine, compute)

    def elementwise_binary(
        self,
        a: GpuBuffer,
        c: GpuBuffer,
        op: str = "add",
        *,
        scales: Sequence[Scalar] = (1, 1),
        unary: Sequence[str] = ("identity",) * 2,
        out: GpuBuffer | None = None,
        engine: str | None = None,
        compute: str | None = None,
    ) -> GpuBuffer:
        """`op` of the two terms: "add", "mul", "max" or "min"."""
        return combine(self._port, [a, c], (op,), scales, unary, out, engine, compute)

    def elementwise_trinary(
        self,
        a: GpuBuffer,
        b: GpuBuffer,
        c: GpuBuffer,
        op_ab: str = "add",
        op_abc: str = "add",
        *,
        scales: Sequence[Scalar] = (1, 1, 1),
        unary: Sequence[str] = ("identity",) * 3,
        out: GpuBuffer | None = None,
        engine: str | None = None,
        compute: str | None = None,
    ) -> GpuBuffer:
        """`op_abc(op_ab(a, b), c)` of the three terms."""
        return combine(self._port, [a, b, c], (op_ab, op_abc), scales, unary, out, engine, compute)


def combine(
    port: Port,
    operands: Sequence[GpuBuffer],
    operators: tuple[str, ...],
    scales: Sequence[Scalar],
    unary: Sequence[str],
    out: GpuBuffer | None,
    engine: str | None,
    compute: str | None,
) -> GpuBuffer:
    for x in operands:
        port.read(x, "an operand")
        check_dtype("this form", "an operand", x.dtype, EXTENDED)
    dtype = promoted(*(x.dtype for x in operands))
    if not len(scales) == len(unary) == len(operands):
        raise ValueError(
            f"scales and unary must have {len(operands)} entries, one for each operand"
        )
    for names, table in ((unary, UNARY), (operators, BINARY)):
        allowed = [name for name in table if dtype.kind != "c" or name in _ON_COMPLEX]
        if wrong := [name for name in names if name not in allowed]:
            raise ValueError(f"on {dtype} the operators are {', '.join(allowed)}, not {wrong[0]!r}")
    for scale in scales:
        check_scalar(port, scale, "a scale", np.dtype(complex if dtype.kind == "c" else float))
    shape: Shape = np.broadcast_shapes(*(x.shape for x in operands))
    on_cutensor, result = prepare.chosen(port, engine, compute), result_for(port, out, shape, dtype)
    if not on_cutensor:
        numbers = (s.reshape(()) if isinstance(s, GpuBuffer) else s for s in scales)
        _combined(dtype, operators, tuple(unary), *operands, *numbers, out=result)
        return result
    arrays = port.parts[Arrays]
    alike = (
        x if x.dtype == dtype else arrays.converted(x, dtype, "K", CutensorActor) for x in operands
    )
    terms = list(map(prepare.Term, (x.broadcast_to(shape) for x in alike), unary, scales))
    with building(port, result, dtype, ()) as target:
        prepare.elementwise(port, target, terms, operators, compute)
    return result


@fuse
def _combined(dtype: Any, operators: tuple[str, ...], unary: tuple[str, ...], *args: Any) -> Any:
    wide = np.float32 if name_of(dtype) in HALF else dtype
    result, *terms = (
        np.where(scale == 0, 0, scale * UNARY[name](x.astype(wide)))
        for name, x, scale in zip(unary, args, args[len(unary) :], strict=False)
    )
    for name, term in zip(operators, terms, strict=True):
        result = BINARY[name](result, term)
    return result.astype(dtype)


def _routed(usual: _Function, on_cutensor: _Function, *operator: str) -> _Function:
    @functools.wraps(usual)
    def method(
        self: TensorPart,
        *args: Any,
        engine: str | None = None,
        compute: str | None = None,
        **rest: Any,
    ) -> GpuBuffer:
        if (engine is not None or compute is not None) and prepare.chosen(
            self._port, engine, compute
        ):
            return on_cutensor(self._port, compute, *operator, *args, **rest)
        return usual(self, *args, **rest)

    method.__doc__ = f'{usual.__doc__} `engine="cutensor"` and `compute` send it to cuTENSOR.'
    return method


def _transpose(
    port: Port,
    compute: str | None,
    x: GpuBuffer,
    axes: Sequence[int] | None = None,
    *,
    out: GpuBuffer | None = None,
) -> GpuBuffer:
    port.read(x, "x")
    return combine(port, [x.transpose(axes)], (), [1], ["identity"], out, "cutensor", compute)


def _binary(
    port: Port,
    compute: str | None,
    operator: str,
    a: GpuBuffer,
    b: GpuBuffer,
    out: GpuBuffer | None = None,
) -> GpuBuffer:
    return combine(port, [a, b], (operator,), [1, 1], ["identity"] * 2, out, "cutensor", compute)


def _reduce(
    port: Port,
    compute: str | None,
    operator: str,
    x: GpuBuffer,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    *,
    out: GpuBuffer | None = None,
) -> GpuBuffer:
    port.read(x, "x")
    compute = prepare.precision("Reduction", x.dtype, compute)
    axes = normalize_axis_tuple(range(x.ndim) if axis is None else axis, x.ndim, "axis")
    kept = [i for i in range(x.ndim) if i not in axes]
    if operator not in _IDENTITIES and (x.dtype.kind == "c" or not all(x.shape[i] for i in axes)):
        raise ValueError(f"cuTENSOR has no {operator} over axes {axes} of {x.shape} {x.dtype}")
    shape = tuple(n if i in kept else 1 for i, n in enumerate(x.shape) if keepdims or i in kept)
    result = result_for(port, out, shape, x.dtype)
    with building(port, result, x.dtype, ()) as target:
        if x.size:
            view = target.reshape([x.shape[i] for i in kept])
            prepare.reduce(port, view, x.transpose([*kept, *axes]), operator, compute)
        else:
            fill(port, target, _IDENTITIES.get(operator, 0))
    return result


class Routed(Elementwise, Reductions, Structure):
    transpose = _routed(Structure.transpose, _transpose)
    add = _routed(Elementwise.add, _binary, "add")
    multiply = mul = _routed(Elementwise.multiply, _binary, "mul")
    maximum = _routed(Elementwise.maximum, _binary, "max")
    minimum = _routed(Elementwise.minimum, _binary, "min")
    sum = _routed(Reductions.sum, _reduce, "add")
    prod = _routed(Reductions.prod, _reduce, "mul")
    max = _routed(Reductions.max, _reduce, "max")
    min = _routed(Reductions.min, _reduce, "min")
