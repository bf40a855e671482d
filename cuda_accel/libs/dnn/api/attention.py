"""Scaled dot-product attention, forward and backward."""

from __future__ import annotations

from typing import Literal, overload

from ....core.buffer import GpuBuffer
from ..prepare.attention.calls import AttentionTape, Seed, attend, attend_backward
from ..prepare.gradients import Outs
from .base import DnnBase


class Attention(DnnBase):
    @overload
    def attention(
        self, q: GpuBuffer, k: GpuBuffer, v: GpuBuffer, causal: bool = ..., *,
        attn_mask: GpuBuffer | None = ..., window: int | None = ..., scale: float | None = ...,
        dropout_p: float = ..., seed: Seed = ..., out: GpuBuffer | None = ...,
        return_tape: Literal[False] = ...,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def attention(
        self, q: GpuBuffer, k: GpuBuffer, v: GpuBuffer, causal: bool = ..., *,
        attn_mask: GpuBuffer | None = ..., window: int | None = ..., scale: float | None = ...,
        dropout_p: float = ..., seed: Seed = ..., out: GpuBuffer | None = ...,
        return_tape: Literal[True],
    ) -> tuple[GpuBuffer, AttentionTape]: ...  # fmt: skip

    def attention(
        self, q: GpuBuffer, k: GpuBuffer, v: GpuBuffer, causal: bool = False, *,
        attn_mask: GpuBuffer | None = None, window: int | None = None, scale: float | None = None,
        dropout_p: float = 0.0, seed: Seed = None, out: GpuBuffer | None = None,
        return_tape: bool = False,
    ) -> GpuBuffer | tuple[GpuBuffer, AttentionTape]:  # fmt: skip
        """`softmax(q @ k.T * scale + attn_mask) @ v`, on shapes (..., heads, length, size).

        k and v may have fewer heads, each serving a run of q's. Query i sees key j if j <= i where
        `causal`, if abs(i - j) < `window`, and where a bool `attn_mask` is true. One that sees no
        key gets zeros. Dropout takes its mask from `seed`, an int or a buffer of one, or else from
        `dev.rng`. With `return_tape`, returns the output and the `tape` of `attention_backward`.

        The leading axes of k and v must equal q's. A mask of q's dtype or float32 is added, and any
        mask combines with `causal` and `window`. In a graph, an int `seed` repeats its mask, and a
        buffer is read at each launch. Masks differ between implementations.

        cuDNN's fused engines take up to 65,535 batches and heads, 2**24 queries and keys, and 2**31
        - 1 elements in a buffer. They need a positive `scale`, a `dropout_p` under 1, and with
        `window`, no more queries than keys. They copy an input unless its last axis is contiguous
        and a multiple of 8, in rows aligned to 16 bytes. If q is stored as (batch, queries, heads,
        size), so is the output.
        """
        options = "attention", causal, window, scale, dropout_p, return_tape
        return self._repeat(attend, (q, k, v, attn_mask, seed), out, options)

    def attention_backward(
        self, grad: GpuBuffer, q: GpuBuffer, k: GpuBuffer, v: GpuBuffer, causal: bool = False, *,
        attn_mask: GpuBuffer | None = None, window: int | None = None, scale: float | None = None,
        dropout_p: float = 0.0, seed: Seed = None, tape: AttentionTape | None = None,
        out: Outs = None,
    ) -> tuple[GpuBuffer, GpuBuffer, GpuBuffer]:  # fmt: skip
        """The gradients of q, k and v, given the output's and the arguments of `attention`.

        A `tape` supplies the values that q, k, v and the mask had. Without one, the forward pass
        is repeated, and dropout needs the `seed` that it had.
        """
        options = causal, window, scale, dropout_p
        return attend_backward(self._port, grad, q, k, v, attn_mask, seed, tape, out, *options)
