"""Activations and their gradients, each one generated kernel.

cuDNN's own activation calls are deprecated and lack GELU and softplus, and a graph of one pointwise
operation has no float64 and takes longer to build and to call.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....tensor.base import TensorPart
from ....tensor.planning import Formula
from ....tensor.tracing import call
from ..._shared.arguments import check_dtype
from ..._shared.dtypes import widened
from ..actor import DnnActor
from .arguments import check_operand, check_target, finite, real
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


IDENTITY = _activation("identity", lambda x: +x, lambda grad, x: +grad)
RELU = _activation("relu", lambda x: np.maximum(x, 0), lambda grad, x: np.where(x <= 0, 0, grad))
SIGMOID = _activation(
    "sigmoid", lambda x: call("expit", x), lambda grad, x: grad * _sigmoid_slope(x)
)
TANH = _activation("tanh", np.tanh, lambda grad, x: grad * (4 * _sigmoid_slope(2 * x)))
GELUS = {
    "none": _activation("gelu", lambda x: x * _normal_cdf(x), _gelu_gradient),
    "tanh": _activation("gelu", lambda x: 0.5 * x * (1 + _gelu_tanh(x)), _gelu_tanh_gradient),
}
SILU = _activation("silu", lambda x: x * call("expit", x), _silu_gradient)
ELU = _activation(
    "elu",
    lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    lambda grad, x, alpha: np.where(x <= 0, grad * (alpha * np.exp(x)), grad),
)
SOFTPLUS = _activation("softplus", _softplus, _softplus_gradient)


def activate(port: Port, kind: Activation, x: GpuBuffer, out: Any, *options: float) -> GpuBuffer:
    port.read(x, "x")
    check_target(port, out, x.shape, x.dtype)
    return port.parts[TensorPart]._evaluate(kind.forward, (x, *options), out, DnnActor)  # type: ignore[no-any-return]


def activate_backward(
    port: Port, kind: Activation, grad: GpuBuffer, x: GpuBuffer, out: Any, *options: float
) -> GpuBuffer:
    port.read(x, "x")
    check_operand(port, kind.backward.name, "grad", grad, x.shape, x.dtype)
    check_target(port, out, x.shape, x.dtype)
    return port.parts[TensorPart]._evaluate(kind.backward, (grad, x, *options), out, DnnActor)  # type: ignore[no-any-return]


def softplus_options(beta: Any, threshold: Any) -> tuple[float, float]:
    if not finite(beta, "beta"):
        raise ValueError("beta cannot be zero")
    return float(beta), real(threshold, "threshold")
