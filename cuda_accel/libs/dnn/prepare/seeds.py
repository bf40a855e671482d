"""Where dropout's randomness comes from: a call's own seed, or else `dev.rng`."""

from __future__ import annotations

import operator
from typing import Any, NamedTuple

import numpy as np

from ....actors.port import Port
from ....core.dtypes import as_dtype
from ....core.layout import packed
from ...rng import RngGenerator
from ...rng.prepare.distributions import raw_plan

_ONE_WORD = raw_plan(packed((1,), as_dtype(np.uint64)))


class Key(NamedTuple):
    seed: int
    draw: int


def key_of(seed: Any) -> Key:
    try:
        number = operator.index(seed)
    except TypeError:
        raise TypeError(f"seed must be an int or None, not {type(seed).__name__}") from None
    if not 0 <= number < 1 << 64:
        raise ValueError(f"seed must be from 0 to 2**64 - 1, not {number}")
    return Key(number, 0)


def next_draw(port: Port) -> tuple[Key, object]:
    """Moves `dev.rng` on by one 64-bit word, with no work on the device.

    The second result is the same object until `dev.rng` is seeded again or its state is taken.
    """
    sequence, offset = port.parts[RngGenerator]._draws.position.reserve(_ONE_WORD)
    return Key(sequence.seed, offset), sequence
