"""Maximum, average and adaptive average pooling in one to three dimensions, and its gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ....core.buffer import GpuBuffer
from ..prepare.pooling.calls import adaptive, average, backward, forward, maximum, with_indices
from .base import DnnBase

#: One for all the pooled axes, or one for each.
Sizes = int | Sequence[int]
#: None keeps an axis's length.
OutputSize = int | Sequence[int | None]


class Pooling(DnnBase):
    def max_pool1d(
        self, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        dilation: Sizes = 1, ceil_mode: bool = False, return_indices: bool = False,
        *, out: GpuBuffer | None = None,
    ) -> Any:  # fmt: skip
        """As `max_pool2d`, along one axis."""
        options = "max_pool1d", maximum, 1, kernel_size, stride, padding, dilation, ceil_mode
        if return_indices:
            return with_indices(self._port, x, out, *options)
        return self._repeat(forward, (x,), out, options)

    def max_pool2d(
        self, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        dilation: Sizes = 1, ceil_mode: bool = False, return_indices: bool = False,
        *, out: GpuBuffer | None = None,
    ) -> Any:  # fmt: skip
        """As in `torch.nn.functional`, for x of shape ([batch,] channels, height, width).

        The result has its channels last if x does. With `return_indices` there is a second result:
        each maximum's int64 position in its flattened image. The first of equal maxima is taken,
        and a NaN wins.
        """
        options = "max_pool2d", maximum, 2, kernel_size, stride, padding, dilation, ceil_mode
        if return_indices:
            return with_indices(self._port, x, out, *options)
        return self._repeat(forward, (x,), out, options)

    def max_pool3d(
        self, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        dilation: Sizes = 1, ceil_mode: bool = False, return_indices: bool = False,
        *, out: GpuBuffer | None = None,
    ) -> Any:  # fmt: skip
        """As `max_pool2d`, along three axes."""
        options = "max_pool3d", maximum, 3, kernel_size, stride, padding, dilation, ceil_mode
        if return_indices:
            return with_indices(self._port, x, out, *options)
        return self._repeat(forward, (x,), out, options)

    def max_pool1d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None,
        padding: Sizes = 0, dilation: Sizes = 1, ceil_mode: bool = False,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `max_pool2d_backward`, along one axis."""
        request = maximum(1, kernel_size, stride, padding, dilation, ceil_mode)
        return backward(self._port, "max_pool1d_backward", request, grad, x, out)

    def max_pool2d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None,
        padding: Sizes = 0, dilation: Sizes = 1, ceil_mode: bool = False,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """The gradient of x, given `grad`, that of the result of `max_pool2d(x, ...)`.

        It finds the maxima again. Like all pooling, it gives the same bits each time.
        """
        request = maximum(2, kernel_size, stride, padding, dilation, ceil_mode)
        return backward(self._port, "max_pool2d_backward", request, grad, x, out)

    def max_pool3d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None,
        padding: Sizes = 0, dilation: Sizes = 1, ceil_mode: bool = False,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `max_pool2d_backward`, along three axes."""
        request = maximum(3, kernel_size, stride, padding, dilation, ceil_mode)
        return backward(self._port, "max_pool3d_backward", request, grad, x, out)

    def avg_pool1d(
        self, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `avg_pool2d`, along one axis."""
        options = (
            "avg_pool1d", average, 1, kernel_size, stride, padding, ceil_mode, count_include_pad,
            divisor_override,
        )  # fmt: skip
        return self._repeat(forward, (x,), out, options)

    def avg_pool2d(
        self, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As in `torch.nn.functional`, for x of shape ([batch,] channels, height, width)."""
        options = (
            "avg_pool2d", average, 2, kernel_size, stride, padding, ceil_mode, count_include_pad,
            divisor_override,
        )  # fmt: skip
        return self._repeat(forward, (x,), out, options)

    def avg_pool3d(
        self, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None, padding: Sizes = 0,
        ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `avg_pool2d`, along three axes."""
        options = (
            "avg_pool3d", average, 3, kernel_size, stride, padding, ceil_mode, count_include_pad,
            divisor_override,
        )  # fmt: skip
        return self._repeat(forward, (x,), out, options)

    def avg_pool1d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None,
        padding: Sizes = 0, ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `avg_pool2d_backward`, along one axis."""
        options = ceil_mode, count_include_pad, divisor_override
        request = average(1, kernel_size, stride, padding, *options)
        return backward(self._port, "avg_pool1d_backward", request, grad, x, out)

    def avg_pool2d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None,
        padding: Sizes = 0, ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """The gradient of x, given that of `avg_pool2d(x, ...)`. The values of x are not read."""
        options = ceil_mode, count_include_pad, divisor_override
        request = average(2, kernel_size, stride, padding, *options)
        return backward(self._port, "avg_pool2d_backward", request, grad, x, out)

    def avg_pool3d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, kernel_size: Sizes, stride: Sizes | None = None,
        padding: Sizes = 0, ceil_mode: bool = False, count_include_pad: bool = True,
        divisor_override: int | None = None, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `avg_pool2d_backward`, along three axes."""
        options = ceil_mode, count_include_pad, divisor_override
        request = average(3, kernel_size, stride, padding, *options)
        return backward(self._port, "avg_pool3d_backward", request, grad, x, out)

    def adaptive_avg_pool1d(
        self, x: GpuBuffer, output_size: OutputSize, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """As `adaptive_avg_pool2d`, along one axis."""
        return self._repeat(forward, (x,), out, ("adaptive_avg_pool1d", adaptive, 1, output_size))

    def adaptive_avg_pool2d(
        self, x: GpuBuffer, output_size: OutputSize, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """As in `torch.nn.functional`. An `output_size` of 1 is global average pooling."""
        return self._repeat(forward, (x,), out, ("adaptive_avg_pool2d", adaptive, 2, output_size))

    def adaptive_avg_pool3d(
        self, x: GpuBuffer, output_size: OutputSize, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """As `adaptive_avg_pool2d`, along three axes."""
        return self._repeat(forward, (x,), out, ("adaptive_avg_pool3d", adaptive, 3, output_size))

    def adaptive_avg_pool1d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, output_size: OutputSize | None = None,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `adaptive_avg_pool2d_backward`, along one axis."""
        self._port.read(grad, "grad")
        request = adaptive(1, grad.shape[-1:] if output_size is None else output_size)
        return backward(self._port, "adaptive_avg_pool1d_backward", request, grad, x, out)

    def adaptive_avg_pool2d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, output_size: OutputSize | None = None,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """The gradient of x, given that of `adaptive_avg_pool2d(x, output_size)`.

        The values of x are not read, and `output_size` is that of `grad` if it is left out.
        """
        self._port.read(grad, "grad")
        request = adaptive(2, grad.shape[-2:] if output_size is None else output_size)
        return backward(self._port, "adaptive_avg_pool2d_backward", request, grad, x, out)

    def adaptive_avg_pool3d_backward(
        self, grad: GpuBuffer, x: GpuBuffer, output_size: OutputSize | None = None,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """As `adaptive_avg_pool2d_backward`, along three axes."""
        self._port.read(grad, "grad")
        request = adaptive(3, grad.shape[-3:] if output_size is None else output_size)
        return backward(self._port, "adaptive_avg_pool3d_backward", request, grad, x, out)
