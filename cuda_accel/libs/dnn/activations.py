"""Activations and their gradients, each one generated kernel.

cuDNN's own activation calls are deprecated and lack GELU and softplus, and a graph of one pointwise
operation has no float64 and takes longer to build and to call.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...actors.port import Port
from ...core.buffer import GpuBuffer
from ...tensor.base import TensorPart
from ...tensor.planning import Formula
from ...tensor.tracing import call
from .._shared import check_dtype, choice, widened
from .actor import DnnActor
from .arguments import check_operand, check_target, finite, real
from .base import DnnBase
from .call import FLOATS

_CUBIC = 0.044715
_TANH_SCALE = math.sqrt(2 / math.pi)


class Activation(NamedTuple):
    forward: Formula
    backward: Formula


def _activation(name: str, value: Callable[..., Any], gradient: Callable[..., Any]) -> Activation:
    """`value` takes x and the options, and `gradient` takes the result's gradient before them."""

    def forward(x: Any, *options: Any) -> Any:
        check_dtype(name, "x", x.dtype, FLOATS)
        return value(widened(x), *options).astype(x.dtype)

    def backward(grad: Any, x: Any, *options: Any) -> Any:
        check_dtype(f"{name}_backward", "x", x.dtype, FLOATS)
        return gradient(widened(grad), widened(x), *options).astype(x.dtype)

    return Activation(Formula(name, forward), Formula(f"{name}_backward", backward))


def _sigmoid_slope(x: Any) -> Any:
    # Unlike s * (1 - s), this keeps its digits for large x.
    small = np.exp(-abs(x))
    return small / ((1 + small) * (1 + small))


def _normal_cdf(x: Any) -> Any:
    return 0.5 * (1 + call("erf", x * math.sqrt(0.5)))


def _gelu_gradient(grad: Any, x: Any) -> Any:
    return grad * (_normal_cdf(x) + x * np.exp(-0.5 * x * x) * (1 / math.sqrt(2 * math.pi)))


def _gelu_tanh(x: Any) -> Any:
    return np.tanh(_TANH_SCALE * (x + _CUBIC * x * x * x))


def _gelu_tanh_gradient(grad: Any, x: Any) -> Any:
    t = _gelu_tanh(x)
    # Where tanh is flat, the square of x may be infinite.
    slope = np.where(t * t == 1, 0, x * (1 - t * t) * _TANH_SCALE * (1 + 3 * _CUBIC * x * x))
    return grad * (0.5 * (1 + t + slope))


def _silu_gradient(grad: Any, x: Any) -> Any:
    s = call("expit", x)
    return grad * (s * (1 + x * (1 - s)))


def _softplus(x: Any, beta: Any, threshold: Any) -> Any:
    return np.where(x * beta > threshold, x, np.logaddexp(x * beta, 0) / beta)


def _softplus_gradient(grad: Any, x: Any, beta: Any, threshold: Any) -> Any:
    return np.where(x * beta > threshold, grad, grad * call("expit", x * beta))


_IDENTITY = _activation("identity", lambda x: +x, lambda grad, x: +grad)
_RELU = _activation("relu", lambda x: np.maximum(x, 0), lambda grad, x: np.where(x <= 0, 0, grad))
_SIGMOID = _activation(
    "sigmoid", lambda x: call("expit", x), lambda grad, x: grad * _sigmoid_slope(x)
)
_TANH = _activation("tanh", np.tanh, lambda grad, x: grad * (4 * _sigmoid_slope(2 * x)))
_GELUS = {
    "none": _activation("gelu", lambda x: x * _normal_cdf(x), _gelu_gradient),
    "tanh": _activation("gelu", lambda x: 0.5 * x * (1 + _gelu_tanh(x)), _gelu_tanh_gradient),
}
_SILU = _activation("silu", lambda x: x * call("expit", x), _silu_gradient)
_ELU = _activation(
    "elu",
    lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    lambda grad, x, alpha: np.where(x <= 0, grad * (alpha * np.exp(x)), grad),
)
_SOFTPLUS = _activation("softplus", _softplus, _softplus_gradient)


def _forward(port: Port, kind: Activation, x: GpuBuffer, out: Any, *options: float) -> GpuBuffer:
    port.read(x, "x")
    check_target(port, out, x.shape, x.dtype)
    return port.parts[TensorPart]._evaluate(kind.forward, (x, *options), out, DnnActor)  # type: ignore[no-any-return]


def _backward(
    port: Port, kind: Activation, grad: GpuBuffer, x: GpuBuffer, out: Any, *options: float
) -> GpuBuffer:
    port.read(x, "x")
    check_operand(port, kind.backward.name, "grad", grad, x.shape, x.dtype)
    check_target(port, out, x.shape, x.dtype)
    return port.parts[TensorPart]._evaluate(kind.backward, (grad, x, *options), out, DnnActor)  # type: ignore[no-any-return]


def _softplus_options(beta: Any, threshold: Any) -> tuple[float, float]:
    if not finite(beta, "beta"):
        raise ValueError("beta cannot be zero")
    return float(beta), real(threshold, "threshold")


class Activations(DnnBase):
    """Results lie in memory as x does, and `out=x` works in place.

    Each `*_backward(grad, x)` takes the gradient of the result and the forward call's *input*.
    """

    def identity(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """A copy of x."""
        return _forward(self._port, _IDENTITY, x, out)

    def identity_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `identity(x)`."""
        return _backward(self._port, _IDENTITY, grad, x, out)

    def relu(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """max(x, 0). A NaN stays one."""
        return _forward(self._port, _RELU, x, out)

    def relu_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `relu(x)`. The result of `relu` serves as x too."""
        return _backward(self._port, _RELU, grad, x, out)

    def sigmoid(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """1 / (1 + exp(-x))."""
        return _forward(self._port, _SIGMOID, x, out)

    def sigmoid_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `sigmoid(x)`."""
        return _backward(self._port, _SIGMOID, grad, x, out)

    def tanh(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """The hyperbolic tangent."""
        return _forward(self._port, _TANH, x, out)

    def tanh_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `tanh(x)`."""
        return _backward(self._port, _TANH, grad, x, out)

    def gelu(
        self, x: GpuBuffer, approximate: str = "none", *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """x times the normal distribution function, or with `approximate="tanh"`, its estimate."""
        return _forward(self._port, choice(approximate, "approximate", _GELUS), x, out)

    def gelu_backward(
        self,
        grad: GpuBuffer,
        x: GpuBuffer,
        approximate: str = "none",
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """The gradient of x, given that of `gelu(x)`."""
        return _backward(self._port, choice(approximate, "approximate", _GELUS), grad, x, out)

    def silu(self, x: GpuBuffer, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """x * sigmoid(x), which is also called `swish`."""
        return _forward(self._port, _SILU, x, out)

    def silu_backward(
        self, grad: GpuBuffer, x: GpuBuffer, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `silu(x)`."""
        return _backward(self._port, _SILU, grad, x, out)

    def elu(self, x: GpuBuffer, alpha: float = 1.0, *, out: GpuBuffer | None = None) -> GpuBuffer:
        """x where it is positive, and otherwise alpha * (exp(x) - 1)."""
        return _forward(self._port, _ELU, x, out, finite(alpha, "alpha"))

    def elu_backward(
        self, grad: GpuBuffer, x: GpuBuffer, alpha: float = 1.0, *, out: GpuBuffer | None = None
    ) -> GpuBuffer:
        """The gradient of x, given that of `elu(x)`."""
        return _backward(self._port, _ELU, grad, x, out, finite(alpha, "alpha"))

    def softplus(
        self,
        x: GpuBuffer,
        beta: float = 1.0,
        threshold: float = 20.0,
        *,
        out: GpuBuffer | None = None,
    ) -> GpuBuffer:
        """log(1 + exp(beta * x)) / beta, or x where beta * x is above `threshold`."""
        return _forward(self._port, _SOFTPLUS, x, out, *_softplus_options(beta, threshold))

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
        return _backward(self._port, _SOFTPLUS, grad, x, out, *_softplus_options(beta, threshold))

    swish = silu
    swish_backward = silu_backward
