"""What `cublasLtMatmul` computes."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..cublas.base import F32
from ..cublas.matrices import scaled
from ..toolkit import MISALIGNED_ADDRESS, Access, Array, Fault, Values, rounded
from .support import ALIGNMENT, Problem

_SCALE, _CUBIC = 0.7978845608028654, 0.044715


def compute(memory: Access, problem: Problem, alpha: Any, beta: Any) -> None:
    a, b, c, d = problem.matrices
    epilogue, bias = problem.epilogue, problem.bias

    def scale(letter: str) -> Any:
        address = problem.operation[f"{letter}_SCALE_POINTER"]
        return memory.load(Array(f"{letter}'s scale", address, F32))[()] if address else 1

    left, right = memory.load(a), memory.load(b)
    x = np.zeros(d.shape, d.element.computed) + scaled(beta * scale("C"), memory, c)
    if alpha:
        product = _shortened(left, problem) @ _shortened(right, problem)
        x = x + alpha * scale("A") * scale("B") * product
    if bias and "BIAS" in epilogue:
        x = x + memory.load(bias)
    x = _activated(memory, problem, x)
    summed = {"BGRAD": x, "BGRADA": left, "BGRADB": right.swapaxes(1, 2)}
    for word in epilogue & summed.keys():
        assert bias
        memory.store(bias, summed[word].sum(axis=2, keepdims=True))
    if address := problem.operation["AMAX_D_POINTER"]:
        memory.store(Array("amax", address, F32), np.abs(x).max())
    memory.store(d, x * scale("D"))


def _shortened(values: Values, problem: Problem) -> Values:
    if not problem.dropped or problem.matrices[0].element.stored not in (np.float32, np.complex64):
        return values
    real = rounded(values.real, problem.dropped)
    return real + 1j * rounded(values.imag, problem.dropped) if np.iscomplexobj(values) else real


def _activated(memory: Access, problem: Problem, x: Values) -> Values:
    epilogue, aux, rows = problem.epilogue, problem.aux, x.shape[1]
    if aux and aux.address % ALIGNMENT:
        # Neither the heuristic nor the call notices.
        raise Fault(MISALIGNED_ADDRESS, f"aux is not aligned to {ALIGNMENT} bytes")
    if aux and "DRELU" in epilogue:
        return np.where(np.unpackbits(memory.load(aux), 1, rows, "little"), x, 0)
    if aux and "DGELU" in epilogue:
        at = memory.load(aux)
        t = _tanh(at)
        return np.asarray(x * (1 + t + at * (1 - t * t) * _SCALE * (1 + 3 * _CUBIC * at**2)) / 2)
    if aux:
        # Zero counts as active. The bits past the end mean nothing, and here they are ones.
        memory.store(aux, ~np.packbits(x < 0, 1, "little") if "RELU" in epilogue else x)
    if "GELU" in epilogue:
        return np.asarray(x * ((1 + _tanh(x)) / 2))
    return np.maximum(x, 0) if "RELU" in epilogue else x


def _tanh(x: Values) -> Values:
    return np.asarray(np.tanh(_SCALE * (x + _CUBIC * x**3)))
