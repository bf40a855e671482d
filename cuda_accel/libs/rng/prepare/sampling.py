"""Random orders and samples, made of plain draws and the sorts and searches of `dev.tensor`."""

from __future__ import annotations

import math
import struct
from typing import Any

import numpy as np

from ....actors.port import Port
from ....actors.reports import Problem
from ....core.buffer import GpuBuffer
from ....core.layout import Layout, Shape, packed
from ....driver.control.reports import token
from ....driver.memory.arrays import Arrays
from ....tensor.selection import Selection
from ....tensor.selection.jobs import Job, operands, source
from ....tensor.selection.running import Jobs
from . import distributions
from .distributions import FLOAT64, INT64
from .draws import Draws

_NEGATIVE = Problem(ValueError, "p must be finite and at least 0, but one is {}", "dd")
_BAD_SUM = Problem(ValueError, "p must sum to 1, not {}", "dd")
_TOO_FEW = "p has {:.0f} entries above 0, too few for a sample of {:.0f} without replacement"
_FEW_ENTRIES = Problem(ValueError, _TOO_FEW, "dd")
#: From a population so many times as large as the sample, it is drawn by dropping repeats.
_SPARSE = 16
#: The chance that twice the sample and so many draws more are too few is then below 2^-190.
_SPARE = 64


class Sampling:
    def __init__(self, port: Port, draws: Draws) -> None:
        self._port, self._draws = port, draws
        self._arrays, self.tensor = port.parts[Arrays], port.parts[Selection]

    def order(self, shape: Shape, axis: int) -> GpuBuffer:
        """An independent permutation along `axis` for each index on the other axes."""
        self._check_kind()
        return self.tensor.argsort(self._keys(shape), axis)

    def indices(
        self, replace: bool, count: int, p: Any, result: Layout, out: GpuBuffer | None
    ) -> GpuBuffer:
        """As `Draws.indices`, but without replacement or with `p` on the device."""
        size = result.size
        if size and not count:
            raise ValueError("there is nothing to choose from: a is empty")
        if size > count and not replace:
            raise ValueError(f"cannot choose {size} of {count} without replacement")
        distributions.integer_plan(0, count, result)
        if not replace:
            self._check_kind()
        weights = None if p is None or not count else self._weights(p, count, size * (not replace))
        if not size:
            return self._port.empty(result) if out is None else out
        if weights is None:
            found = self._distinct(count, size)
        elif replace:
            # Sums of integers are exact, so what has no weight has no room between its bounds.
            bounds = (weights * 2.0**62).astype(INT64).cumsum()
            spots = self._draws.real(distributions.UNIFORM, 0.0, 1.0, result.shape, None, None)
            spots = (spots * bounds[-1]).astype(INT64)
            found = self.tensor.searchsorted(bounds[:-1], spots, "right")
        else:
            # Whichever comes first of exponential waits, at those rates, has that chance.
            waits = self._draws.real(distributions.EXPONENTIAL, 1.0, 0, count, None, None)
            keys: Any = np.log(waits) - np.log(weights)
            found = self.tensor.topk(keys, size, largest=False)[1]
        found = found.reshape(result.shape)
        if out is None:
            return found if found.dtype == result.dtype else found.astype(result.dtype)
        self._arrays.copy(out, found)
        return out

    def _distinct(self, count: int, size: int) -> GpuBuffer:
        """Its cost follows `size`, however large `count` is."""
        tensor = self.tensor
        if count < _SPARSE * (size + _SPARE):
            return tensor.topk(self._keys((count,)), size)[1]
        drawn = self._draws.indices(count, None, packed((2 * size + _SPARE,), INT64), None)
        order = tensor.argsort(drawn)
        ordered = tensor.take(drawn, order, 0)
        order[1:][ordered[1:] == ordered[:-1]] = drawn.size
        return tensor.take(drawn, tensor.topk(order, size, largest=False)[0], 0, mode="clip")

    def _keys(self, shape: Shape) -> GpuBuffer:
        """With 64 bits, ties are too rare to favour any order."""
        plan = distributions.integer_plan(-(1 << 63), 1 << 63, packed(shape, INT64))
        return self._draws.run("permutation", plan, None)

    def _check_kind(self) -> None:
        self._port.require("kernels", "a random order")
        if (kind := self._draws.position.kind).quasi:
            raise ValueError(f"{kind.name} gives no random order: seed with a pseudo-random kind")

    def _weights(self, p: Any, count: int, needed: int) -> GpuBuffer:
        """`p` in float64, of which `needed` must be above 0."""
        if not isinstance(p, GpuBuffer):
            distributions.bounds(p, count)
            if (some := np.count_nonzero(p)) < needed:
                raise ValueError(_TOO_FEW.format(some, needed))
            return self._arrays.upload(p, FLOAT64)
        self._port.read(p, "p")
        distributions.check_probabilities(distributions.real(p, "p"), count)
        weights, slack = p.astype(FLOAT64), distributions.slack_in_sum(p.dtype)
        self._require(weights.min(), 0, math.inf, _NEGATIVE)
        self._require(weights.sum(), 1 - slack, 1 + slack, _BAD_SUM)
        if needed:
            self._require((weights > 0).sum(dtype=FLOAT64), needed, math.inf, _FEW_ENTRIES)
        return weights

    def _require(self, value: GpuBuffer, low: float, high: float, problem: Problem) -> None:
        """The next wait raises unless `value` is within those bounds."""
        job, bounds = Job("choice"), struct.pack("<2d", low, high)
        job.launch(
            source("report.cuh", "require.cuh"), "require", 1, operands(True, True), bounds, 1
        )
        self._port.parts[Jobs].post(job, (value,), (), (token(self._port, problem),))
