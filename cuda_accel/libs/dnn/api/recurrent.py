"""Recurrent networks: RNN, LSTM and GRU, and their gradients."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any, SupportsIndex, TypedDict, Unpack

from numpy.typing import DTypeLike

from ....core.buffer import GpuBuffer
from ..._shared.arguments import choice
from ..prepare.recurrent.calls import RnnGradients, RnnTape, State, backward, forward
from ..prepare.recurrent.states import States
from ..prepare.recurrent.weights import RnnWeights, load
from .base import DnnBase

_NONLINEARITIES = {"tanh": "tanh", "relu": "relu"}


class Options(TypedDict, total=False):
    batch_first: bool
    lengths: Iterable[SupportsIndex] | None
    dropout: float
    seed: int | None
    tf32: bool
    return_tape: bool
    out: GpuBuffer | None


class Recurrent(DnnBase):
    @functools.cached_property
    def _rnn_states(self) -> States:
        return States(self._port)

    def rnn_weights(
        self, state_dict: Mapping[str, Any], dtype: DTypeLike | None = None, *, prefix: str = ""
    ) -> RnnWeights:
        """The weights of a `torch.nn.RNN`, `LSTM` or `GRU`, from host arrays or buffers.

        Their names and shapes give the sizes, layers, directions, biases and projection. Only
        names that start with `prefix` are read.
        """
        return load(self._port, state_dict, dtype, prefix)

    def lstm(
        self, x: GpuBuffer, weights: Mapping[str, Any], hx: State = None, **options: Unpack[Options]
    ) -> tuple[Any, ...]:
        """`(y, (h, c))`, as from `torch.nn.LSTM`, for x of shape (steps, [batch,] features).

        `weights` comes from `rnn_weights`. A plain `state_dict` works too, but is copied in each
        call. `hx` is the initial `(h, c)`, or zeros.

        Dropout's masks are cuDNN's, and differ between models of GPU. Restoring `dev.rng.state`
        repeats them. A graph keeps the generator that it was captured with.

        Keyword Args:
            batch_first: x and y are (batch, steps, features). The states do not change.
            lengths: each sequence's number of steps, on the host, in any order. Past its end, x
                is ignored and y is zero, and its final state is that at its end.
            dropout: the probability of dropping each value between layers. Pass 0 to evaluate.
            seed: makes this call's masks from this alone, and not from `dev.rng`.
            tf32: let float32 products round their factors to TF32.
            return_tape: give a third result, for `lstm_backward`.
            out: where to put y.
        """
        return forward(self._port, self._rnn_states, "lstm", "lstm", x, weights, hx, **options)

    def gru(
        self, x: GpuBuffer, weights: Mapping[str, Any], hx: GpuBuffer | None = None,
        **options: Unpack[Options],
    ) -> tuple[Any, ...]:  # fmt: skip
        """`(y, h)`, as from `torch.nn.GRU`. The rest is as in `lstm`."""
        return forward(self._port, self._rnn_states, "gru", "gru", x, weights, hx, **options)

    def rnn(
        self, x: GpuBuffer, weights: Mapping[str, Any], hx: GpuBuffer | None = None,
        nonlinearity: str = "tanh", **options: Unpack[Options],
    ) -> tuple[Any, ...]:  # fmt: skip
        """`(y, h)`, as from `torch.nn.RNN`, with "tanh" or "relu". The rest is as in `lstm`."""
        cell = choice(nonlinearity, "nonlinearity", _NONLINEARITIES)
        return forward(self._port, self._rnn_states, "rnn", cell, x, weights, hx, **options)

    def lstm_backward(
        self, grad: GpuBuffer | None, tape: RnnTape, grad_state: State = None
    ) -> RnnGradients:
        """The gradients of x, hx and the weights, given those of y and of the final `(h, c)`.

        None stands for zeros. The weights' gradients have the weights' names and layout.

        A tape can be used more than once.
        """
        return backward(self._port, "lstm_backward", grad, tape, grad_state)

    def gru_backward(
        self, grad: GpuBuffer | None, tape: RnnTape, grad_state: GpuBuffer | None = None
    ) -> RnnGradients:
        """As `lstm_backward`, for `gru`."""
        return backward(self._port, "gru_backward", grad, tape, grad_state)

    def rnn_backward(
        self, grad: GpuBuffer | None, tape: RnnTape, grad_state: GpuBuffer | None = None
    ) -> RnnGradients:
        """As `lstm_backward`, for `rnn`."""
        return backward(self._port, "rnn_backward", grad, tape, grad_state)
