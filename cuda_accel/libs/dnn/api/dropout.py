"""Dropout and its gradient."""

from __future__ import annotations

from typing import Any

from ....core.buffer import GpuBuffer
from ..actor.generated import run
from ..prepare import dropout
from ..prepare.arguments import probability
from ..prepare.call import Call
from ..prepare.dropout import key_of, next_draw
from .base import DnnBase


class Dropout(DnnBase):
    def dropout(
        self, x: GpuBuffer, p: float = 0.5, training: bool = True, *, seed: int | None = None,
        return_mask: bool = False, out: GpuBuffer | None = None,
    ) -> Any:  # fmt: skip
        """Zeroes each element with probability `p`, and divides the others by 1 - p.

        The mask comes from `seed`, or else from `dev.rng`, afresh in each call and in each launch
        of a graph. With `return_mask` it is a second result, true for what was kept. If `training`
        is false, nothing is dropped.

        With `seed`, the mask depends only on it, `p` and each element's place in memory, and is the
        same on the mock. A dropped NaN stays NaN.
        """
        port, p = self._port, probability(p, "p") * bool(training)
        port.read(x, "x")
        step, fresh = dropout.plan(x._layout, p), seed is None and p > 0
        per_launch = fresh and port.capturing()
        key = (
            next_draw(port)[0] if fresh and not per_launch else key_of(0 if seed is None else seed)
        )
        if not (return_mask or per_launch):
            return self._repeat(dropout.unmasked, (x, 0, 0, *key), out, ("dropout", p))

        call, key_at = Call(port, "dropout"), 0
        source = call.read(x, "x", step.result)
        if per_launch:
            slot = port.per_launch(dropout.KEY.size, lambda: dropout.KEY.pack(*next_draw(port)[0]))
            key_at = call.read(slot, "the key", slot._layout)
        y, target = call.write(out, step.result)
        mask, mask_at = call.write(None, dropout.mask_of(step.result)) if return_mask else (None, 0)
        if step.launch:
            call.run(run, step.launch, source, target, mask_at, key_at, *key)
        return (y, mask) if return_mask else y

    def dropout_backward(
        self, grad: GpuBuffer, mask: GpuBuffer, p: float = 0.5, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `dropout(x, p)` and the mask that it returned."""
        return dropout.backward(self._port, grad, mask, p, out)
