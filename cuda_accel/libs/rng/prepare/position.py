"""Hands out stretches of a sequence, in the order of the calls."""

from __future__ import annotations

import os
import threading
from typing import Any

from ..._shared.arguments import choice
from ..actor import KINDS, MOST_AT_ONCE, MOST_DIMENSIONS, PHILOX, Kind, Sequence
from .distributions import DrawPlan, whole

# Seconds of work, for a generator that must draw its way there.
_FURTHEST_WITHOUT_JUMPS = 1 << 38


class Position:
    """It is kept in the caller's process, so it outlives actors, workers and contexts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._sequence = Sequence(PHILOX, _system_seed(), 1)
        self._offset = 0

    @property
    def kind(self) -> Kind:
        return self._sequence.kind

    def state(self) -> dict[str, Any]:
        with self._lock:
            (kind, seed, dimensions), offset = self._sequence, self._offset
            # What keeps a generator of its own, as cuDNN's RNNs do, seeds it again on seeing a new
            # object. So it goes on from here just as it would after `seed(**state)`.
            self._sequence = Sequence(kind, seed, dimensions)
        return {"seed": seed, "kind": kind.name, "offset": offset, "dimensions": dimensions}

    def move(self, seed: Any, name: Any, offset: Any, dimensions: Any) -> None:
        old = self._sequence
        kind = old.kind if name is None else choice(name, "kind", KINDS)
        if seed is None:
            seed = _system_seed()
        if dimensions is None:
            dimensions = old.dimensions if name is None else 1
        if not kind.quasi and whole(dimensions, "dimensions") != 1:
            raise ValueError(f"only Sobol's kinds have dimensions, and {kind.name} is not one")
        seed = _bounded(seed, "seed", 0, (1 << 64) - 1)
        dimensions = _bounded(dimensions, "dimensions", 1, MOST_DIMENSIONS)
        furthest = kind.length - 1 if kind.jumps else _FURTHEST_WITHOUT_JUMPS
        offset = _bounded(offset, f"the offset of {kind.name}", 0, furthest)
        with self._lock:
            self._sequence, self._offset = Sequence(kind, seed, dimensions), offset

    def reserve(self, plan: DrawPlan) -> tuple[Sequence, int]:
        """The sequence and offset of a draw, which no other draw will get."""
        count, width = plan.work.size, plan.work.width
        with self._lock:
            sequence, start = self._sequence, self._offset
            kind = sequence.kind
            if kind.quasi:
                dimensions = sequence.dimensions
                if dimensions > 1 and plan.drawn.shape[-1:] != (dimensions,):
                    raise ValueError(
                        f"points have {dimensions} dimensions, so size must be "
                        f"(..., {dimensions}), not {plan.drawn.shape}"
                    )
                if dimensions > 1 and count > MOST_AT_ONCE:
                    raise ValueError(
                        f"a draw of points has at most {MOST_AT_ONCE:,} values, not {count:,}: "
                        "split it"
                    )
                end = start + count // dimensions
            elif width == 4:
                end = start + count
            else:
                start += start & 1
                end = start + 2 * count
            if end >> 32 and end > kind.length:
                raise ValueError(
                    f"{kind.name} ends at offset {kind.length:,}, and this draw would go on to "
                    f"{end:,}: seed it again"
                )
            self._offset = end
        return sequence, start


def _system_seed() -> int:
    return int.from_bytes(os.urandom(8))


def _bounded(value: Any, name: str, least: int, most: int) -> int:
    number = whole(value, name)
    if not least <= number <= most:
        raise ValueError(f"{name} must be from {least} to {most:,}, not {number}")
    return number
