"""What the actor does for a convolution."""

from __future__ import annotations

import functools

from ..._shared import fastest
from ..actor import DnnActor
from . import kernels
from .plans import Forward

ADVICE = (
    "try float32 or channels last, a smaller batch, or without deterministic=True. bfloat16 needs "
    "compute capability 8.0"
)


def forward(actor: DnnActor, job: Forward, args: tuple[int, ...]) -> None:
    """In one kernel if cuDNN has one, unless two are known to be faster.

    `args` are the addresses of x, the weight, the residual and the bias if there are any, and y.
    """
    if job.result is None:
        actor.execute(job.plain, args, ADVICE, job.autotune)
    elif job.fused and job.autotune and actor.plan(job.fused).choice:
        together = functools.partial(actor.attempt, job.fused, args, True)
        ways = together, functools.partial(_apart, actor, job, args)
        ways[actor.cached(("faster", job.fused.key), lambda _: fastest(actor, ways))]()
    elif not (job.fused and actor.attempt(job.fused, args)):
        _apart(actor, job, args)


def repeat(actor: DnnActor, job: Forward, args: tuple[int, ...]) -> bool:
    """As `forward`, unless its plan has left the cache."""
    if job.result is None:
        return actor.repeat(job.plain, args)
    if known := actor.has_plan(job.fused or job.plain):
        forward(actor, job, args)
    return known


def _apart(actor: DnnActor, job: Forward, args: tuple[int, ...]) -> None:
    (x, weight, *terms, y), epilogue = args, job.epilogue
    residual, bias = terms[0] if epilogue.residual else 0, terms[-1] if epilogue.bias else 0
    actor.execute(job.plain, (x, weight, y), ADVICE, job.autotune)
    assert job.result
    kernels.finish(actor, job.result, epilogue.activation, y, residual, bias, y)
