"""Checks a call's options, and prepares its dense operands and its scalars."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.dtypes import DType, as_dtype
from ....core.layout import Layout, kept_order, packed
from ....driver.memory.arrays import Arrays
from ..._shared.arguments import Scalar, check_out, check_scalar, choice, integer
from ..._shared.dtypes import EXTENDED, name_of, promoted
from ..actor import Scalars, SparseActor
from ..actor.products import Product
from ..actor.stored import (
    BLOCKED,
    FORMATS,
    INT32,
    INT64,
    OPERATIONS,
    Dense,
    Form,
    Target,
    arithmetic,
    check_fits,
    dense_form,
)

#: Some of cuSPARSE's kernels move this many bytes at once, without looking at the address.
ALIGNMENT = 16

_NUMBERS = (int, float, complex, np.number)

Blocksize = int | tuple[int, int] | None


def common_dtype(what: str, sparse: DType, **dense: DType) -> DType:
    for name, dtype in dense.items():
        if dtype.kind not in "biufc" and dtype.name != "bfloat16":
            raise TypeError(f"{what} takes numbers, but {name} is {dtype}")
    return promoted(sparse, *dense.values())


def value_dtype(given: DType, wanted: DTypeLike | None) -> DType:
    """That of a new matrix."""
    dtype = as_dtype(given if wanted is None else wanted)
    if name_of(dtype) not in EXTENDED:
        raise TypeError(
            f"a sparse matrix holds {', '.join(EXTENDED)}, not {dtype}: pass one as dtype="
        )
    if given.kind == "c" and dtype.kind != "c":
        raise TypeError(f"the matrix is {given}, which {dtype} cannot hold")
    return dtype


def operation_for(trans: str, dtype: DType) -> int:
    """cuSPARSE refuses to conjugate real numbers."""
    operation = choice(trans, "trans", OPERATIONS)
    return operation if dtype.kind == "c" else min(operation, OPERATIONS["T"])


def dense_operand(port: Port, buffer: GpuBuffer, dtype: DType) -> tuple[GpuBuffer, Dense]:
    """The buffer if cuSPARSE can take it as it is, and otherwise a copy."""
    form = dense_form(buffer._layout)
    if form and buffer.dtype == dtype and not buffer._address % ALIGNMENT:
        return buffer, form
    return dense_operand(port, copied(port, buffer, dtype), dtype)


def copied(port: Port, buffer: GpuBuffer, dtype: DType, order: str = "K") -> GpuBuffer:
    return port.parts[Arrays].converted(buffer, dtype, order, SparseActor)


def delivered(port: Port, result: GpuBuffer, out: GpuBuffer | None, dtype: DType) -> GpuBuffer:
    """A result, in `out` if there is one, and otherwise as `dtype`."""
    if out is None:
        return result if result.dtype == dtype else copied(port, result, dtype)
    port.parts[Arrays].copy(out, result, SparseActor)
    return out


def scalars_for(port: Port, alpha: Scalar, beta: Scalar, dtype: DType) -> Scalars:
    """cuSPARSE takes both from the host, or both from the device."""
    dtype, numbers = arithmetic(dtype), []
    for name, value in (("alpha", alpha), ("beta", beta)):
        check_scalar(port, value, name, dtype)
        if not isinstance(value, GpuBuffer):
            numbers.append(complex(np.asarray(value).item()))
    if len(numbers) == 2:
        return numbers[0], numbers[1]
    pair = port.empty(packed((2,), dtype))
    for index, value in enumerate((alpha, beta)):
        number = value if isinstance(value, GpuBuffer) else np.asarray(value).item()
        port.parts[Arrays].fill(pair[index, ...], number, SparseActor)
    return pair._block()


def is_constant(value: Scalar, number: int) -> bool:
    """Whether it is known, without waiting, to be that number."""
    return isinstance(value, _NUMBERS) and value == number


class MatmulPlan(NamedTuple):
    result: Layout
    #: None if an operand has to be copied, or there is nothing to multiply.
    product: Product | None


@functools.lru_cache(maxsize=1024)
def plan_matmul(form: Form, x: Layout, out: Layout | None, trans: str, adds: bool) -> MatmulPlan:
    dtype = common_dtype("matmul", form.dtype, x=x.dtype)
    operation = operation_for(trans, form.dtype)
    rows, inner = (form.columns, form.rows) if operation else (form.rows, form.columns)
    if len(x.shape) not in (1, 2) or x.shape[0] != inner:
        raise ValueError(
            f"cannot multiply a sparse matrix of shape {(rows, inner)} by shape {x.shape}: that "
            f"takes a vector of {inner} elements or a matrix of {inner} rows"
        )
    shape = (rows, *x.shape[1:])
    if out is not None:
        check_out(out, shape, dtype)
        dtype = promoted(dtype, out.dtype) if adds else dtype
    result = packed(shape, dtype, kept_order(x))
    out = out or result
    x_form, y_form = dense_form(x), dense_form(out)
    if x_form and y_form and x.dtype == out.dtype == dtype and form.entries and out.size:
        return MatmulPlan(result, Product(operation, dtype, x_form, y_form))
    return MatmulPlan(result, None)


def target_for(
    form: Form,
    format: str | None = None,
    blocksize: Blocksize = None,
    index_dtype: DTypeLike | None = None,
) -> Target:
    """Checks a user's options. What they leave out stays as in `form`."""
    format = form.format if format is None else choice(format, "format", {f: f for f in FORMATS})
    index = form.index_dtype if index_dtype is None else as_dtype(index_dtype)
    if index not in (INT32, INT64):
        raise TypeError(f"index_dtype must be int32 or int64, not {index}")
    check_fits(index, "index_dtype=int32", form.rows, form.columns, math.prod(form.shapes()[0]))
    if format not in BLOCKED:
        if blocksize is not None:
            raise ValueError(f"blocksize is for the formats 'bsr' and 'ell', not {format!r}")
        return Target(format, form.dtype, index)
    if blocksize is None and form.format not in BLOCKED:
        raise ValueError(f"the format {format!r} needs a blocksize")
    sizes = form.blocksize if blocksize is None else blocksize
    pair = sizes if isinstance(sizes, tuple | list) else (sizes, sizes)
    if len(pair) != 2:
        raise ValueError(f"blocksize is an int or a pair of ints, not {blocksize!r}")
    height, width = (integer(size, "blocksize", 1) for size in pair)
    if form.rows % height or form.columns % width:
        shape = (form.rows, form.columns)
        raise ValueError(f"blocks of {height} by {width} do not tile the shape {shape}")
    if format == "ell" and height != width:
        raise ValueError(f"blocked ELL has square blocks, not {height} by {width}")
    return Target(format, form.dtype, index, (height, width))
