"""The pseudo-random sequences, each as a function from a seed and a stretch to its words.

cuRAND runs many subsequences side by side, and takes from each in turn.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[Any]

_LOW = 0xFFFFFFFF
_PHILOX_LANES = 1 << 16
_XORWOW_LANES = 4096
_XORWOW_SPACING = 1 << 67
_WEYL_STEP = 362437


def _rows(start: int, count: int, width: int) -> tuple[int, int, slice]:
    """The first and the number of the rows that hold a stretch, and where it lies in them."""
    first, skipped = divmod(start, width)
    return first, -(-(skipped + count) // width), slice(skipped, skipped + count)


def philox(seed: int, start: int, count: int) -> Words:
    first, blocks, wanted = _rows(start, count, 4)
    step, lane = np.divmod(first + np.arange(blocks, dtype=np.uint64), _PHILOX_LANES)
    x, y, z, w = step & _LOW, step >> 32, lane, np.zeros_like(lane)
    for turn in range(10):
        keys = (seed + turn * 0x9E3779B9) & _LOW, ((seed >> 32) + turn * 0xBB67AE85) & _LOW
        p, q = z * 0xCD9E8D57, x * 0xD2511F53
        x, y, z, w = p >> 32 ^ y ^ keys[0], p & _LOW, q >> 32 ^ w ^ keys[1], q & _LOW
    return np.stack([x, y, z, w], axis=1).astype(np.uint32).ravel()[wanted]


def _xorshift(state: list[Words]) -> list[Words]:
    t, last = state[0] ^ state[0] >> 2, state[4]
    return [*state[1:], last ^ last << 4 ^ t ^ t << 1]


@functools.cache
def _jump_table(exponent: int) -> Words:
    """What each value of each of a state's 20 bytes becomes after 2**exponent steps."""
    singles = np.eye(20, dtype=np.uint8)[:, None] * np.arange(256, dtype=np.uint8)[:, None]
    states = singles.view(np.uint32)
    if exponent:
        return _jump(_jump(states, exponent - 1), exponent - 1)
    return np.stack(_xorshift([states[..., word] for word in range(5)]), axis=-1)


def _jump(states: Words, exponent: int) -> Words:
    """A step is linear over GF(2), so each byte's share can be looked up."""
    table, parts = _jump_table(exponent), states.view(np.uint8)
    jumped = np.zeros_like(states)
    for byte, shares in enumerate(table):
        jumped ^= shares.take(parts[..., byte], axis=0)
    return jumped


def _jumped(states: Words, steps: int) -> Words:
    for exponent in range(steps.bit_length()):
        if steps >> exponent & 1:
            states = _jump(states, exponent)
    return states


def xorwow(seed: int, start: int, count: int) -> Words:
    first, rows, wanted = _rows(start, count, _XORWOW_LANES)
    low, high = 1099087573 * (seed & _LOW ^ 0xAAD26B49), 2591861531 * (seed >> 32 ^ 0xF7DCEFDD)
    salted = [123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low]
    lane, lanes = (wanted.start, count) if rows == 1 else (0, _XORWOW_LANES)
    states = np.array([[word & _LOW for word in salted]], np.uint32)
    states = _jumped(states, first + lane * _XORWOW_SPACING)
    while len(states) < lanes:
        states = np.concatenate([states, _jumped(states, len(states) * _XORWOW_SPACING)])
    state, words = list(states.T), np.empty((rows, len(states)), np.uint32)
    for row in range(rows):
        state = _xorshift(state)
        words[row] = state[4] + ((6615241 + low + high + (first + row + 1) * _WEYL_STEP) & _LOW)
    return words.ravel()[wanted.start - lane : wanted.stop - lane]


def stand_in(salt: int) -> Callable[[int, int, int], Words]:
    """Good random words that are not cuRAND's."""

    def words(seed: int, start: int, count: int) -> Words:
        first, pairs, wanted = _rows(start, count, 2)
        source = np.random.PCG64([salt, seed]).advance(first)
        return np.asarray(source.random_raw(pairs)).view(np.uint32)[wanted]

    return words
