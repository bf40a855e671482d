"""Convolutions in one to three dimensions, plain and transposed, and their gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Literal, Unpack

from ....core.buffer import GpuBuffer
from ..prepare.convolution.calls import (
    BackwardOptions,
    ForwardOptions,
    Gradients,
    backward,
    forward,
)
from .base import DnnBase

#: One for all the axes of space, or one for each.
Sizes = int | Sequence[int]
#: An axis may have a (before, after) pair.
Edges = int | Sequence[int | Sequence[int]]
Padding = Edges | Literal["same", "valid"]


class Convolution(DnnBase):
    def conv1d(
        self, x: GpuBuffer, weight: GpuBuffer, bias: GpuBuffer | None = None, stride: Sizes = 1,
        padding: Padding = 0, dilation: Sizes = 1, groups: int = 1,
        **options: Unpack[ForwardOptions],
    ) -> GpuBuffer:  # fmt: skip
        """As `conv2d`, for x of shape (batch, channels, length)."""
        window = stride, padding, dilation, groups
        return forward(self._repeat, "conv1d", 1, x, weight, bias, window, **options)

    def conv2d(
        self, x: GpuBuffer, weight: GpuBuffer, bias: GpuBuffer | None = None, stride: Sizes = 1,
        padding: Padding = 0, dilation: Sizes = 1, groups: int = 1,
        **options: Unpack[ForwardOptions],
    ) -> GpuBuffer:  # fmt: skip
        """`activation(torch.nn.functional.conv2d(...) + residual)`.

        x is (batch, channels, height, width), or has no batch, and weight is (out_channels,
        channels / groups, height, width). The result has its channels last if either of them does.

        `padding` may be "same", "valid", or have a (before, after) pair for an axis. Unequal ends
        cost a copy of x. A bias, with or without a residual and ReLU, runs in the convolution's
        kernel. Other combinations, groups and transposed convolutions take one more pass. Axes,
        strides and dilations must be under 2**31.

        Keyword Args:
            residual: shaped as the result.
            activation: "relu", "sigmoid", "tanh", "gelu", "gelu_tanh", "silu", "elu", "softplus"
                or "identity".
            out: where to put the result.
            tf32: let float32 products round their factors to TF32.
            reduced_precision: let cuDNN keep inputs or partial sums in a narrower type.
            deterministic: use only kernels that give the same bits in every call.
            autotune: time cuDNN's kernels in the first such call, which waits, and keep the best.
        """
        window = stride, padding, dilation, groups
        return forward(self._repeat, "conv2d", 2, x, weight, bias, window, **options)

    def conv3d(
        self, x: GpuBuffer, weight: GpuBuffer, bias: GpuBuffer | None = None, stride: Sizes = 1,
        padding: Padding = 0, dilation: Sizes = 1, groups: int = 1,
        **options: Unpack[ForwardOptions],
    ) -> GpuBuffer:  # fmt: skip
        """As `conv2d`, for x of shape (batch, channels, depth, height, width)."""
        window = stride, padding, dilation, groups
        return forward(self._repeat, "conv3d", 3, x, weight, bias, window, **options)

    def conv1d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer, stride: Sizes = 1,
        padding: Padding = 0, dilation: Sizes = 1, groups: int = 1,
        **options: Unpack[BackwardOptions],
    ) -> Gradients:  # fmt: skip
        """As `conv2d_backward`, for `conv1d`."""
        window = stride, padding, dilation, groups
        return backward(self._port, "conv1d_backward", 1, grad, x, weight, window, **options)

    def conv2d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer, stride: Sizes = 1,
        padding: Padding = 0, dilation: Sizes = 1, groups: int = 1,
        **options: Unpack[BackwardOptions],
    ) -> Gradients:  # fmt: skip
        """The gradients of x, weight and bias, given `grad`, that of the convolution's result.

        Those that `wanted` does not name, as in `wanted=("weight", "bias")`, are None. `out` has a
        buffer or None for each of the three. `tf32`, `reduced_precision`, `deterministic` and
        `autotune` are as in `conv2d`.

        The buffers in `out` may not overlap an input or each other.
        """
        window = stride, padding, dilation, groups
        return backward(self._port, "conv2d_backward", 2, grad, x, weight, window, **options)

    def conv3d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer, stride: Sizes = 1,
        padding: Padding = 0, dilation: Sizes = 1, groups: int = 1,
        **options: Unpack[BackwardOptions],
    ) -> Gradients:  # fmt: skip
        """As `conv2d_backward`, for `conv3d`."""
        window = stride, padding, dilation, groups
        return backward(self._port, "conv3d_backward", 3, grad, x, weight, window, **options)

    def conv_transpose1d(
        self, x: GpuBuffer, weight: GpuBuffer, bias: GpuBuffer | None = None, stride: Sizes = 1,
        padding: Edges = 0, output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
        **options: Unpack[ForwardOptions],
    ) -> GpuBuffer:  # fmt: skip
        """As `conv_transpose2d`, for x of shape (batch, channels, length)."""
        window = stride, padding, dilation, groups, output_padding
        return forward(self._repeat, "conv_transpose1d", 1, x, weight, bias, window, **options)

    def conv_transpose2d(
        self, x: GpuBuffer, weight: GpuBuffer, bias: GpuBuffer | None = None, stride: Sizes = 1,
        padding: Edges = 0, output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
        **options: Unpack[ForwardOptions],
    ) -> GpuBuffer:  # fmt: skip
        """As in `torch.nn.functional`, with the options of `conv2d`.

        weight is (channels, out_channels / groups, height, width).
        """
        window = stride, padding, dilation, groups, output_padding
        return forward(self._repeat, "conv_transpose2d", 2, x, weight, bias, window, **options)

    def conv_transpose3d(
        self, x: GpuBuffer, weight: GpuBuffer, bias: GpuBuffer | None = None, stride: Sizes = 1,
        padding: Edges = 0, output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
        **options: Unpack[ForwardOptions],
    ) -> GpuBuffer:  # fmt: skip
        """As `conv_transpose2d`, for x of shape (batch, channels, depth, height, width)."""
        window = stride, padding, dilation, groups, output_padding
        return forward(self._repeat, "conv_transpose3d", 3, x, weight, bias, window, **options)

    def conv_transpose1d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer, stride: Sizes = 1,
        padding: Edges = 0, output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
        **options: Unpack[BackwardOptions],
    ) -> Gradients:  # fmt: skip
        """As `conv2d_backward`, for `conv_transpose1d`."""
        window = stride, padding, dilation, groups, output_padding
        return backward(
            self._port, "conv_transpose1d_backward", 1, grad, x, weight, window, **options
        )

    def conv_transpose2d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer, stride: Sizes = 1,
        padding: Edges = 0, output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
        **options: Unpack[BackwardOptions],
    ) -> Gradients:  # fmt: skip
        """As `conv2d_backward`, for `conv_transpose2d`."""
        window = stride, padding, dilation, groups, output_padding
        return backward(
            self._port, "conv_transpose2d_backward", 2, grad, x, weight, window, **options
        )

    def conv_transpose3d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, weight: GpuBuffer, stride: Sizes = 1,
        padding: Edges = 0, output_padding: Sizes = 0, groups: int = 1, dilation: Sizes = 1,
        **options: Unpack[BackwardOptions],
    ) -> Gradients:  # fmt: skip
        """As `conv2d_backward`, for `conv_transpose3d`."""
        window = stride, padding, dilation, groups, output_padding
        return backward(
            self._port, "conv_transpose3d_backward", 3, grad, x, weight, window, **options
        )
