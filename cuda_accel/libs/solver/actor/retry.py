"""Solves in single precision, and again in double if that loses digits or fails.

NumPy computes in double whatever it is given. Most matrices do not need that, and most GPUs are
many times slower at it.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....core.dtypes import DType
from ....core.errors import LinAlgError
from ....core.layout import coalesce
from ....driver.memory import copies
from .job import Job, Problem, perform
from .matrices import PRECISIONS, WIDER, Matrices
from .state import SolverActor


def perform_with_care(actor: SolverActor, problem: Problem, addresses: list[int]) -> None:
    """An operation's `run`. The recipe takes its inputs, and then its one result."""
    try:
        return perform(actor, problem, addresses)
    except LinAlgError:
        pass
    args = problem.recipe, PRECISIONS[problem.letter].dtype, *problem.args
    letter = WIDER[problem.letter]
    again = problem._replace(recipe=_in_double, args=args, letter=letter, doubting=False)
    perform(actor, again, addresses)


def _in_double(job: Job, recipe: Callable[..., None], single: DType, *stacks: Any) -> None:
    # The recipes rely on the order in which a result lies.
    wide = [
        job.empty(each.rows, each.columns, each.members)
        if each.ld
        else job.empty(each.columns, each.rows, each.members).T
        for each in stacks
    ]
    for copy, source in zip(wide[:-1], stacks, strict=False):
        _convert(job, copy, source, job.type.dtype, single)
    recipe(job, *wide)
    _convert(job, stacks[-1], wide[-1], single, job.type.dtype)


def _convert(job: Job, dst: Matrices, src: Matrices, to: DType, dtype: DType) -> None:
    if dst.ld:
        dst, src = dst.T, src.T
    if dst.size:
        strides = (tuple(n * x.itemsize for n in (x.step, x.down, x.across)) for x in (dst, src))
        axes = coalesce((dst.members, dst.rows, dst.columns), *strides)
        job.add(copies.convert, job.actor, dst.ptr, src.ptr, axes, to, dtype)
