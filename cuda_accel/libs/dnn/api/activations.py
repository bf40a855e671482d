"""Activations, softmax among them, and their gradients."""

from __future__ import annotations

from ....core.buffer import GpuBuffer
from ..._shared.arguments import choice
from ..prepare import activations
from ..prepare.activations import activate, activate_backward
from ..prepare.arguments import finite
from ..prepare.softmax import Axes, softmax_backward, softmax_forward
from .base import DnnBase


class Activations(DnnBase):
    """Results lie in memory as x does, and `out=x` works in place.

    Each `*_backward(grad, x)` takes the gradient of the result and the forward call's *input*.
    """

    def identity(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """A copy of x."""
        return activate(self._port, activations.IDENTITY, x, out)

    def identity_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `identity(x)`."""
        return activate_backward(self._port, activations.IDENTITY, grad, x, out)

    def relu(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """max(x, 0). A NaN stays one."""
        return activate(self._port, activations.RELU, x, out)

    def relu_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `relu(x)`. The result of `relu` serves as x too."""
        return activate_backward(self._port, activations.RELU, grad, x, out)

    def sigmoid(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """1 / (1 + exp(-x))."""
        return activate(self._port, activations.SIGMOID, x, out)

    def sigmoid_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `sigmoid(x)`."""
        return activate_backward(self._port, activations.SIGMOID, grad, x, out)

    def tanh(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """The hyperbolic tangent."""
        return activate(self._port, activations.TANH, x, out)

    def tanh_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `tanh(x)`."""
        return activate_backward(self._port, activations.TANH, grad, x, out)

    def gelu(
        self, x: GpuBuffer, approximate: str = "none", *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """x times the normal distribution function, or with `approximate="tanh"`, its estimate."""
        return activate(self._port, choice(approximate, "approximate", activations.GELUS), x, out)

    def gelu_backward(
        self,
        grad: GpuBuffer,
        x: GpuBuffer,
        approximate: str = "none",
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """The gradient of x, given that of `gelu(x)`."""
        return activate_backward(
            self._port, choice(approximate, "approximate", activations.GELUS), grad, x, out
        )

    def silu(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """x * sigmoid(x), which is also called `swish`."""
        return activate(self._port, activations.SILU, x, out)

    def silu_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `silu(x)`."""
        return activate_backward(self._port, activations.SILU, grad, x, out)

    def elu(self, x: GpuBuffer, alpha: float = 1.0, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """x where it is positive, and otherwise alpha * (exp(x) - 1)."""
        return activate(self._port, activations.ELU, x, out, finite(alpha, "alpha"))

    def elu_backward(
        self, grad: GpuBuffer, x: GpuBuffer, alpha: float = 1.0, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `elu(x)`."""
        return activate_backward(self._port, activations.ELU, grad, x, out, finite(alpha, "alpha"))

    def softplus(
        self,
        x: GpuBuffer,
        beta: float = 1.0,
        threshold: float = 20.0,
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """log(1 + exp(beta * x)) / beta, or x where beta * x is above `threshold`."""
        return activate(
            self._port, activations.SOFTPLUS, x, out, *activations.softplus_options(beta, threshold)
        )

    def softplus_backward(
        self,
        grad: GpuBuffer,
        x: GpuBuffer,
        beta: float = 1.0,
        threshold: float = 20.0,
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """The gradient of x, given that of `softplus(x)`."""
        return activate_backward(
            self._port,
            activations.SOFTPLUS,
            grad,
            x,
            out,
            *activations.softplus_options(beta, threshold),
        )

    swish = silu
    swish_backward = silu_backward


class Softmax(DnnBase):
    def softmax(self, x: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """exp(x) over its sum along `axis`, or over a tuple of axes.

        The result lies in memory as x does, unless another axis lies between those.

        Unless the axis is innermost in memory, it and those after it may hold 2**31 - 1 elements.
        """
        return self._repeat(softmax_forward, (x,), out, ("softmax", axis))

    def log_softmax(
        self, x: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The logarithm of `softmax`, which stays finite where that underflows."""
        return self._repeat(softmax_forward, (x,), out, ("log_softmax", axis))

    def softmax_backward(
        self, grad: GpuBuffer, y: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of the *result* `y = softmax(x, axis)`."""
        return self._repeat(softmax_backward, (y, grad), out, ("softmax_backward", axis))

    def log_softmax_backward(
        self, grad: GpuBuffer, y: GpuBuffer, axis: Axes = -1, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of the *result* `y = log_softmax(x, axis)`."""
        return self._repeat(softmax_backward, (y, grad), out, ("log_softmax_backward", axis))
