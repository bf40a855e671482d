"""Attention from matrix products and elementwise kernels, a tile of queries at a time."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.layout import Shape, fresh_layout
from .....driver.memory.arrays import Arrays
from .....tensor.fusion import fuse
from ...._shared.dtypes import name_of
from ....blas import Blas
from ....blas.actor import BlasActor
from ...actor.graph import compute_type
from .problem import Operands, Problem

#: How many scores are held at once, unless one query has more.
MOST_SCORES = 1 << 26

_KEYS = (-1,)
# SplitMix64's constants.
_STEP, _MIXERS = 0x9E3779B97F4A7C15, ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB))


def forward(port: Port, p: Problem, given: Operands) -> GpuBuffer:
    """The output, in float32 or float64."""
    work = _Work(port, p, given)
    output = work.zeros(work.grouped(p.value_size))
    for tile in work.tiles():
        weights = work.weights(tile)
        if p.dropout_p:
            _dropped._on(BlasActor)(weights, *work.dropout(tile), out=weights)
        work.matmul(tile.stacked(weights), work.v[tile.keys], tile.stacked(output[tile.queries]))
    return output.reshape(p.shapes[3])


def backward(port: Port, p: Problem, given: Operands, d_output: GpuBuffer) -> list[GpuBuffer]:
    """The gradients of q, k and v, in float32 or float64."""
    work = _Work(port, p, given)
    d_output = work.converted(d_output, work.grouped(p.value_size))
    d_q, d_k, d_v = (work.zeros(x.shape) for x in (work.q, work.k, work.v))
    second, part = work.empty(work.scores.size), work.empty(max(d_k.size, d_v.size))

    def accumulate(total: GpuBuffer, weights: GpuBuffer, per_query: GpuBuffer) -> None:
        term = _start(part, total.shape)
        work.matmul(weights.transpose(0, 2, 1), per_query, term)
        _sum._on(BlasActor)(total, term, out=total)

    for tile in work.tiles():
        weights, d_scores = work.weights(tile), _start(second, tile.shape)
        q, k, v = tile.stacked(work.q[tile.queries]), work.k[tile.keys], work.v[tile.keys]
        d_rows = tile.stacked(d_output[tile.queries])
        work.matmul(d_rows, v.transpose(0, 2, 1), tile.stacked(d_scores))
        if p.dropout_p:
            _dropped._on(BlasActor)(d_scores, *work.dropout(tile), out=d_scores)
        expected = _expectation._on(BlasActor)(weights, d_scores)
        _score_gradient._on(BlasActor)(weights, d_scores, expected, p.scale, out=d_scores)
        if p.dropout_p:
            _dropped._on(BlasActor)(weights, *work.dropout(tile), out=weights)
        accumulate(d_v[tile.keys], tile.stacked(weights), d_rows)
        accumulate(d_k[tile.keys], tile.stacked(d_scores), q)
        work.matmul(tile.stacked(d_scores), k, tile.stacked(d_q[tile.queries]))
    return [x.reshape(shape) for x, shape in zip((d_q, d_k, d_v), p.shapes, strict=False)]


class _Tile(NamedTuple):
    """Consecutive queries, and the keys that any of them sees."""

    #: Into (batch, key heads, heads of each, queries).
    queries: tuple[slice, ...]
    #: Into (batch * key heads, keys).
    keys: tuple[slice, slice]
    #: Of its scores.
    shape: Shape

    def stacked(self, x: GpuBuffer) -> GpuBuffer:
        """A view with one matrix for each key head."""
        batch, key_heads, heads, queries, size = x.shape
        return x.reshape(batch * key_heads, heads * queries, size)


class _Work:
    """Tiles share their memory for scores: under `submit`, nothing is freed until the call ends."""

    def __init__(self, port: Port, p: Problem, given: Operands) -> None:
        self._port, self.matmul = port, port.parts[Blas].matmul
        self._p, self._seed, self._dtype = p, given.seed, compute_type(name_of(p.dtype))
        self._rows = p.batch, p.key_heads, p.heads // (p.key_heads or 1), p.queries
        self.q = self.converted(given.q, self.grouped(p.head_size))
        self.k, self.v = (
            self.converted(x, (p.batch * p.key_heads, *x.shape[2:])) for x in (given.k, given.v)
        )
        self._mask = given.mask
        if self._mask is not None:
            self._mask = self._mask.broadcast_to(p.scores).reshape(self.grouped(p.keys))
        count = math.prod(self._rows)
        self._most_rows = min(count, max(MOST_SCORES // (p.keys or 1), 1))
        self.scores = self.empty(self._most_rows * p.keys)
        self._banded = p.after is not None
        longest = max(count if p.dropout_p else p.queries, p.keys)
        counting = np.arange(longest if self._banded or p.dropout_p else 0)
        self._counting = port.parts[Arrays].upload(counting)

    def grouped(self, size: int) -> Shape:
        return *self._rows, size

    def converted(self, x: GpuBuffer, shape: Shape) -> GpuBuffer:
        ready = x.c_contiguous and x.dtype == self._dtype
        return (x if ready else x.astype(self._dtype, "C")).reshape(shape)

    def empty(self, size: int) -> GpuBuffer:
        return self._port.empty(fresh_layout(size, self._dtype, "C"), False)

    def zeros(self, shape: Shape) -> GpuBuffer:
        return self._port.parts[Arrays].zeros(shape, self._dtype)

    def tiles(self) -> Iterator[_Tile]:
        p, steps = self._p, []
        if not self.scores.size:
            return
        for axis, n in enumerate(self._rows):
            steps.append(min(max(self._most_rows // math.prod(self._rows[axis + 1 :]), 1), n))
        starts = (range(0, n, step) for n, step in zip(self._rows, steps, strict=True))
        for corner in itertools.product(*starts):
            ends = [min(i + step, n) for i, step, n in zip(corner, steps, self._rows, strict=True)]
            first = 0 if p.before is None else max(corner[3] - p.before, 0)
            last = p.keys if p.after is None else min(ends[3] + p.after, p.keys)
            if first < last:
                pairs = list(zip(corner, ends, strict=True))
                stack = corner[0] * p.key_heads + corner[1], (ends[0] - 1) * p.key_heads + ends[1]
                yield _Tile(
                    tuple(slice(*pair) for pair in pairs),
                    (slice(*stack), slice(first, last)),
                    (*(end - start for start, end in pairs), last - first),
                )

    def weights(self, tile: _Tile) -> GpuBuffer:
        """The softmax of the tile's scores, valid until the next tile's."""
        p, x, keys = self._p, _start(self.scores, tile.shape), tile.keys[1]
        q, k = tile.stacked(self.q[tile.queries]), self.k[tile.keys]
        self.matmul(q, k.transpose(0, 2, 1), tile.stacked(x))
        mask = None if self._mask is None else self._mask[(*tile.queries, keys)]
        query = self._counting[tile.queries[3], None] if self._banded else None
        key = self._counting[keys] if self._banded else None
        band = query, key, p.before, p.after
        _, peak = _scored._on(BlasActor)(x, p.scale, mask, *band, out=(x, None))
        _, total = _raised._on(BlasActor)(x, peak, out=(x, None))
        _divided._on(BlasActor)(x, total, out=x)
        return x

    def dropout(self, tile: _Tile) -> tuple[Any, ...]:
        """The arguments of `_dropped` after the first."""
        p = self._p
        rows = self._counting[: math.prod(self._rows)].reshape(self.grouped(1))[tile.queries]
        boost = 1 / (1 - p.dropout_p) if p.dropout_p < 1 else 0.0
        share = round(p.dropout_p * 2**32)
        return self._seed, rows, self._counting[tile.keys[1]], p.keys, share, boost


def _start(flat: GpuBuffer, shape: Shape) -> GpuBuffer:
    return flat[: math.prod(shape)].reshape(shape)


@fuse
def _scored(dots: Any, scale: Any, mask: Any, query: Any, key: Any, before: Any, after: Any) -> Any:
    x = dots * scale
    if mask is not None:
        x = np.where(mask, x, -math.inf) if mask.dtype == np.bool_ else x + mask.astype(x.dtype)
    if before is not None:
        x = np.where(query - key <= before, x, -math.inf)
    if after is not None:
        x = np.where(key - query <= after, x, -math.inf)
    return x, x.max(_KEYS, keepdims=True)


@fuse
def _raised(x: Any, peak: Any) -> Any:
    powers = np.exp(x - np.where(peak == -math.inf, 0, peak))
    return powers, powers.sum(_KEYS, keepdims=True)


@fuse
def _divided(powers: Any, total: Any) -> Any:
    return powers / np.where(total == 0, 1, total)


def _mixed(bits: Any) -> Any:
    for shift, factor in _MIXERS:
        bits = (bits ^ (bits >> shift)) * factor
    return bits ^ (bits >> 31)


@fuse
def _dropped(x: Any, seed: Any, row: Any, key: Any, keys: Any, share: Any, boost: Any) -> Any:
    """Drops `share` in 2**32, by a hash of the seed and the score's index."""
    bits = _mixed(_mixed(seed) + (row * keys + key + 1).astype(np.uint64) * _STEP)
    return np.where(bits >> 32 >= share, x * boost, 0)


@fuse
def _expectation(weights: Any, d_weights: Any) -> Any:
    return (weights * d_weights).sum(_KEYS, keepdims=True)


@fuse
def _score_gradient(weights: Any, d_weights: Any, expected: Any, scale: Any) -> Any:
    return weights * (d_weights - expected) * scale


@fuse
def _sum(a: Any, b: Any) -> Any:
    return a + b
