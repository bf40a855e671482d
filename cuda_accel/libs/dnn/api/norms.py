"""Batch, instance, group, layer, RMS and local response norm, forward and backward."""

from __future__ import annotations

from typing import Literal, overload

from ....actors.port import Port
from ....core.buffer import GpuBuffer
from ....core.layout import ShapeLike, as_shape
from ..._shared.arguments import integer
from ..prepare import lrn
from ..prepare.gradients import Outs
from ..prepare.norms.calls import Gradients, NormTape, backward, forward, rows
from ..prepare.norms.grouping import Operands
from .base import DnnBase

Maybe = GpuBuffer | None
Taped = tuple[GpuBuffer, NormTape]

_SINGLE_EPSILON, _DOUBLE_EPSILON = 2.0**-23, 2.0**-52


class Norms(DnnBase):
    """With `return_tape`, a norm returns its output and the `tape` of its `*_backward`.

    A `*_backward` takes the output's gradient and then its norm's arguments. It returns the
    gradients of x, weight and bias, with None for those that were None. Without `tape`, it works
    the statistics out again.
    """

    @overload
    def batch_norm(
        self, x: GpuBuffer, running_mean: Maybe, running_var: Maybe, weight: Maybe = ...,
        bias: Maybe = ..., training: bool = ..., momentum: float = ..., eps: float = ..., *,
        out: Maybe = ..., return_tape: Literal[False] = ...,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def batch_norm(
        self, x: GpuBuffer, running_mean: Maybe, running_var: Maybe, weight: Maybe = ...,
        bias: Maybe = ..., training: bool = ..., momentum: float = ..., eps: float = ..., *,
        out: Maybe = ..., return_tape: Literal[True],
    ) -> Taped: ...  # fmt: skip

    def batch_norm(
        self, x: GpuBuffer, running_mean: Maybe, running_var: Maybe, weight: Maybe = None,
        bias: Maybe = None, training: bool = False, momentum: float = 0.1, eps: float = 1e-5, *,
        out: Maybe = None, return_tape: bool = False,
    ) -> GpuBuffer | Taped:  # fmt: skip
        """Normalises each channel of (batch, channels, *space), then scales and shifts it.

        With `training` it uses the statistics of x, and moves the running ones, if given, towards
        them by `momentum`, in place. Otherwise it uses the running ones.
        """
        own, given = bool(training), Operands(x, weight, bias, running_mean, running_var)
        return forward(self._port, "batch", own, given, eps, out, return_tape, momentum)

    def batch_norm_backward(
        self, grad: GpuBuffer, x: GpuBuffer, running_mean: Maybe, running_var: Maybe,
        weight: Maybe = None, bias: Maybe = None, training: bool = False, momentum: float = 0.1,
        eps: float = 1e-5, *, tape: NormTape | None = None, out: Outs = None,
    ) -> Gradients:  # fmt: skip
        """The gradients of x, weight and bias. The running statistics stay as they are.

        In every norm, the gradient of a weight or bias that was None is None.
        """
        own, given = bool(training), Operands(x, weight, bias, running_mean, running_var)
        return backward(self._port, "batch", own, grad, given, eps, tape, out)

    @overload
    def instance_norm(
        self, x: GpuBuffer, running_mean: Maybe = ..., running_var: Maybe = ...,
        weight: Maybe = ..., bias: Maybe = ..., use_input_stats: bool = ..., momentum: float = ...,
        eps: float = ..., *, out: Maybe = ..., return_tape: Literal[False] = ...,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def instance_norm(
        self, x: GpuBuffer, running_mean: Maybe = ..., running_var: Maybe = ...,
        weight: Maybe = ..., bias: Maybe = ..., use_input_stats: bool = ..., momentum: float = ...,
        eps: float = ..., *, out: Maybe = ..., return_tape: Literal[True],
    ) -> Taped: ...  # fmt: skip

    def instance_norm(
        self, x: GpuBuffer, running_mean: Maybe = None, running_var: Maybe = None,
        weight: Maybe = None, bias: Maybe = None, use_input_stats: bool = True,
        momentum: float = 0.1, eps: float = 1e-5, *, out: Maybe = None, return_tape: bool = False,
    ) -> GpuBuffer | Taped:  # fmt: skip
        """As `batch_norm`, with statistics for each channel of each sample."""
        own, given = bool(use_input_stats), Operands(x, weight, bias, running_mean, running_var)
        return forward(self._port, "instance", own, given, eps, out, return_tape, momentum)

    def instance_norm_backward(
        self, grad: GpuBuffer, x: GpuBuffer, running_mean: Maybe = None, running_var: Maybe = None,
        weight: Maybe = None, bias: Maybe = None, use_input_stats: bool = True,
        momentum: float = 0.1, eps: float = 1e-5, *, tape: NormTape | None = None, out: Outs = None,
    ) -> Gradients:  # fmt: skip
        """The gradients of x, weight and bias. The running statistics stay as they are."""
        own, given = bool(use_input_stats), Operands(x, weight, bias, running_mean, running_var)
        return backward(self._port, "instance", own, grad, given, eps, tape, out)

    @overload
    def group_norm(
        self, x: GpuBuffer, num_groups: int, weight: Maybe = ..., bias: Maybe = ...,
        eps: float = ..., *, out: Maybe = ..., return_tape: Literal[False] = ...,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def group_norm(
        self, x: GpuBuffer, num_groups: int, weight: Maybe = ..., bias: Maybe = ...,
        eps: float = ..., *, out: Maybe = ..., return_tape: Literal[True],
    ) -> Taped: ...  # fmt: skip

    def group_norm(
        self, x: GpuBuffer, num_groups: int, weight: Maybe = None, bias: Maybe = None,
        eps: float = 1e-5, *, out: Maybe = None, return_tape: bool = False,
    ) -> GpuBuffer | Taped:  # fmt: skip
        """Normalises each run of channels of each sample, then scales and shifts each channel."""
        groups, given = integer(num_groups, "num_groups", 1), Operands(x, weight, bias)
        return forward(self._port, "group", groups, given, eps, out, return_tape)

    def group_norm_backward(
        self, grad: GpuBuffer, x: GpuBuffer, num_groups: int, weight: Maybe = None,
        bias: Maybe = None, eps: float = 1e-5, *, tape: NormTape | None = None, out: Outs = None,
    ) -> Gradients:  # fmt: skip
        """The gradients of x, weight and bias."""
        groups, given = integer(num_groups, "num_groups", 1), Operands(x, weight, bias)
        return backward(self._port, "group", groups, grad, given, eps, tape, out)

    @overload
    def layer_norm(
        self, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = ..., bias: Maybe = ...,
        eps: float = ..., *, out: Maybe = ..., return_tape: Literal[False] = ...,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def layer_norm(
        self, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = ..., bias: Maybe = ...,
        eps: float = ..., *, out: Maybe = ..., return_tape: Literal[True],
    ) -> Taped: ...  # fmt: skip

    def layer_norm(
        self, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = None, bias: Maybe = None,
        eps: float = 1e-5, *, out: Maybe = None, return_tape: bool = False,
    ) -> GpuBuffer | Taped:  # fmt: skip
        """Normalises over the last axes, then scales and shifts each element of those.

        Where this or `rms_norm` runs on cuDNN, an x that is not C-contiguous is copied.
        """
        options = "layer", normalized_shape, eps, return_tape
        return self._repeat(rows, (x, weight, bias), out, options)

    def layer_norm_backward(
        self, grad: GpuBuffer, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = None,
        bias: Maybe = None, eps: float = 1e-5, *, tape: NormTape | None = None, out: Outs = None,
    ) -> Gradients:  # fmt: skip
        """The gradients of x, weight and bias."""
        shape, given = as_shape(normalized_shape), Operands(x, weight, bias)
        return backward(self._port, "layer", shape, grad, given, eps, tape, out)

    @overload
    def rms_norm(
        self, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = ...,
        eps: float | None = ..., *, out: Maybe = ..., return_tape: Literal[False] = ...,
    ) -> GpuBuffer: ...  # fmt: skip

    @overload
    def rms_norm(
        self, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = ...,
        eps: float | None = ..., *, out: Maybe = ..., return_tape: Literal[True],
    ) -> Taped: ...  # fmt: skip

    def rms_norm(
        self, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = None,
        eps: float | None = None, *, out: Maybe = None, return_tape: bool = False,
    ) -> GpuBuffer | Taped:  # fmt: skip
        """Divides by the root mean square over the last axes, then scales each element of those.

        `eps` defaults to the dtype's machine epsilon, or to float32's for half precision.
        """
        eps = _machine_epsilon(self._port, x) if eps is None else eps
        options = "rms", normalized_shape, eps, return_tape
        return self._repeat(rows, (x, weight, None), out, options)

    def rms_norm_backward(
        self, grad: GpuBuffer, x: GpuBuffer, normalized_shape: ShapeLike, weight: Maybe = None,
        eps: float | None = None, *, tape: NormTape | None = None, out: Outs = None,
    ) -> tuple[GpuBuffer, Maybe]:  # fmt: skip
        """The gradients of x and weight."""
        shape, given = as_shape(normalized_shape), Operands(x, weight)
        eps = _machine_epsilon(self._port, x) if eps is None else eps
        return backward(self._port, "rms", shape, grad, given, eps, tape, out)[:2]


def _machine_epsilon(port: Port, x: GpuBuffer) -> float:
    """That of the type which the norm is computed in."""
    port.read(x, "x")
    return _DOUBLE_EPSILON if x.itemsize > 4 else _SINGLE_EPSILON


class LocalResponse(DnnBase):
    def local_response_norm(
        self, x: GpuBuffer, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0,
        *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """`x / (k + alpha * m) ** beta`, where m is the mean square of `size` nearby channels."""
        return lrn.forward(self._port, x, lrn.checked(size, alpha, beta, k), out)

    def local_response_norm_backward(
        self, grad: GpuBuffer, x: GpuBuffer, size: int, alpha: float = 1e-4, beta: float = 0.75,
        k: float = 1.0, *, out: GpuBuffer | None = None,
    ) -> GpuBuffer:  # fmt: skip
        """The gradient of x, given that of `local_response_norm(x, ...)`."""
        return lrn.backward(self._port, grad, x, lrn.checked(size, alpha, beta, k), out)
