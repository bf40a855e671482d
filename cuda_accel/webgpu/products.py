"""Matrix products in float32 and complex64, from the arguments that the BLAS front end prepares."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..libs._shared.dtypes import CUDA_TYPES
from ..libs.blas.actor import Argument, Product
from ..tensor.program import Node, Program, Reduction, Task
from . import programs, storage, tiles, walks
from .gpu import Gpu, Operand, unsupported
from .scalars import scalar
from .walks import Axes

_DTYPES = {code: name for name, code in CUDA_TYPES.items()}
_CONJUGATE = 2
# Mesa's software driver quietly ends a thread's loops after 65,535 turns.
_LONGEST_SUM = 1 << 17
# Multiplications in one dispatch. A desktop resets a GPU that is busy for two seconds.
_MOST_WORK = 1 << 37
# A smaller or thinner result would leave its tiles nearly empty.
_FEWEST_RESULTS, _THINNEST = 256, 4


def multiply(
    gpu: Gpu, product: Product, a: int, b: int, c: int, axes: Axes = (), itemsize: int = 0
) -> None:
    """`axes` has each batch axis's length, and its strides in a, b and c."""
    dtype = _dtype(product.type_code)
    walk = _walk(product, [(n, (in_c, in_a, in_b)) for n, (in_a, in_b, in_c) in axes])
    if product.m * product.n < _FEWEST_RESULTS or min(product.m, product.n) < _THINNEST:
        lengths, steps = zip(*walk, strict=True)
        in_c, in_a, in_b = zip(*steps, strict=True)
        program = _sum_of_products(dtype, *_conjugates(product))
        task = Task(program, lengths, (in_a, in_b, in_c), (len(walk) - 1,))
        programs.run(gpu, task, (a, b, c), ())
    else:
        one, zero = (np.array(value, dtype).tobytes() for value in (1, 0))
        _tiled(gpu, product, (c, a, b), walk, one, zero)


def routine(gpu: Gpu, symbol: str, on_device: bool, pedantic: bool, args: Sequence[Any]) -> None:
    if symbol == "cublasGemmEx_64":
        *form, alpha, a, code, lda, b, _, ldb, beta, c, _, ldc, _, _ = args
        batch = []
    elif symbol == "cublasGemmStridedBatchedEx_64":
        *form, alpha, a, code, lda, in_a, b, _, ldb, in_b, beta, c, _, ldc, in_c, count, _, _ = args
        size = scalar(_dtype(code)).size
        batch = [(count, (in_c * size, in_a * size, in_b * size))]
    else:
        raise unsupported("this BLAS routine", "it has matmul, gemm and gemm_strided_batched")
    product = Product._make((*form, lda, ldb, ldc, code, 0, False))
    walk = _walk(product, batch)
    if not product.k:
        # C is still scaled. A and B have no memory to bind, so a spare word stands in.
        spare = gpu.pool.allocate(16)
        a = b = spare.ptr
        walk = [(max(n, 1), (steps[0], 0, 0)) for n, steps in walk]
    _tiled(gpu, product, (c, a, b), walk, alpha, beta)


def _dtype(code: int) -> str:
    scalar(_DTYPES[code])
    return _DTYPES[code]


def _conjugates(product: Product) -> tuple[bool, bool]:
    if _dtype(product.type_code) != "complex64":
        return False, False
    return product.trans_a == _CONJUGATE, product.trans_b == _CONJUGATE


def _walk(product: Product, batch: Axes) -> Axes:
    """The batch axes and then m, n and k, with their strides in C, A and B."""
    size = scalar(_dtype(product.type_code)).size
    a_m, a_k = (product.lda * size, size) if product.trans_a else (size, product.lda * size)
    b_k, b_n = (product.ldb * size, size) if product.trans_b else (size, product.ldb * size)
    return [
        *batch,
        (product.m, (size, a_m, 0)),
        (product.n, (product.ldc * size, 0, b_n)),
        (product.k, (0, a_k, b_k)),
    ]


@functools.cache
def _sum_of_products(dtype: str, *conjugates: bool) -> Program:
    nodes = [Node("input", dtype, value=i) for i in range(2)]
    nodes += (Node("conjugate" if c else "positive", dtype, (i,)) for i, c in enumerate(conjugates))
    return Program((*nodes, Node("multiply", dtype, (2, 3))), (), (Reduction("sum", 4, dtype),))


def _tiled(
    gpu: Gpu, product: Product, ptrs: Sequence[int], walk: Axes, alpha: Argument, beta: Argument
) -> None:
    """alpha and beta are both bytes, or both addresses."""
    size = scalar(_dtype(product.type_code)).size
    element, factors = storage.element(size), []
    values: dict[str, int] = {}
    for name, factor in (("alpha", alpha), ("beta", beta)):
        if isinstance(factor, bytes):
            values |= storage.words(name, factor)
        else:
            factors.append(Operand(factor, 0, size, element))
    # One more column counts along k: only the piece that starts the sum scales C.
    *outer, (k, along) = [
        (n, (*steps, int(i == len(walk) - 1))) for i, (n, steps) in enumerate(walk)
    ]
    for start in range(0, k, _LONGEST_SUM):
        starts = [ptr + start * step for ptr, step in zip((*ptrs, 0), along, strict=True)]
        part = [*outer, (min(k - start, _LONGEST_SUM), along)]
        for at, axes, reaches in walks.pieces(starts, part, [(0, size)] * 3, gpu.span, _MOST_WORK):
            *batch, (m, down), (n, across), (length, _) = axes
            side = tiles.side_for(m, n, walks.count(batch), size)
            grid = [*batch, (-(-n // side), (0,) * 4), (-(-m // side), (0,) * 4)]
            values |= {"m": m, "n": n, "k": min(length, product.k), "continues": at[3]}
            values |= {"c_m": down[0], "a_m": down[1], "c_n": across[0], "b_n": across[2]}
            values |= {"a_k": along[1], "b_k": along[2]}
            form = tiles.Form(
                size == 8, side, len(grid), bool(product.trans_a), not product.trans_b,
                *_conjugates(product), bool(factors),
            )  # fmt: skip
            operands = [Operand(at[i], *reaches[i], element, not i) for i in range(3)]
            launch = values | walks.values("tile", grid)
            gpu.launch(tiles.code(form), operands + factors, launch, launch["tile"])
