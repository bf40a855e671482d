"""Times the heuristic's candidates, to find the fastest."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from ...core.dtypes import as_dtype
from .._shared import fastest
from .algorithms import Algorithm, LtMatmulPlan
from .problem import EPILOGUES, Addresses, Matrix, Problem

if TYPE_CHECKING:
    from .actor import BlasLtActor

_CANDIDATES = 8


def tune(
    actor: BlasLtActor, plan: LtMatmulPlan, at: Addresses, alpha: float, beta: float
) -> Algorithm:
    """The trials read the call's inputs, and write to scratch memory."""
    actor.refuse_capture("autotuning", "make the same call once before the block")
    candidates = plan.candidates(_CANDIDATES)
    if len(candidates) == 1:
        return candidates[0]
    blocks = {name: actor.scratch(size) for name, size in _output_sizes(plan.problem).items()}
    at = at | {name: block.ptr for name, block in blocks.items()}
    ways = [functools.partial(actor.launch, plan, each, at, alpha, beta) for each in candidates]
    return candidates[fastest(actor, ways, back_to_back=True)]


def _output_sizes(p: Problem) -> dict[str, int]:
    def size(matrix: Matrix, rows: int, columns: int) -> int:
        elements = (p.batch - 1) * matrix.stride + (rows - 1) * matrix.ld + columns
        return elements * as_dtype(matrix.dtype).itemsize

    epilogue, sizes = EPILOGUES[p.epilogue], {"d": size(p.d, p.m, p.n)}
    if p.aux and epilogue.writes_aux:
        sizes["aux"] = size(p.aux, p.m, p.aux.ld)
    if p.bias and epilogue.sums:
        sizes["bias"] = size(p.bias, 1, p.bias.ld)
    if "amax" in p.scalars:
        sizes["amax"] = as_dtype(p.wide).itemsize
    return sizes
