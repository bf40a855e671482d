"""A recurrent network's weights: PyTorch's names for views of the one buffer that cuDNN reads."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from .....actors.port import Port
from .....core.buffer import GpuBuffer
from .....core.dtypes import as_dtype
from .....core.layout import Shape, packed
from .....driver.memory.arrays import Arrays
from ...._shared.arguments import check_dtype
from ...actor import DnnActor
from ...actor.recurrent import Architecture, parameters, weight_count
from ..call import FLOATS

#: Each kind of network, by its number of gates.
KINDS = {1: "rnn", 4: "lstm", 3: "gru"}


class RnnWeights(Mapping[str, GpuBuffer]):
    """The weights of an RNN, LSTM or GRU, or their gradients, under PyTorch's names.

    Each is a view of `flat`, so that `weights.flat -= rate * gradients.flat` updates them all.
    """

    def __init__(self, net: Architecture, flat: GpuBuffer) -> None:
        self._net = net
        self._flat = flat

    @property
    def flat(self) -> GpuBuffer:
        """All the values as one axis. Assigning to it copies into them."""
        return self._flat

    @flat.setter
    def flat(self, values: GpuBuffer) -> None:
        if values is not self._flat:
            self._flat.copy_from(values)

    def __getitem__(self, name: str) -> GpuBuffer:
        _, _, shape, offset = parameters(self._net)[name]
        return self._flat[offset : offset + math.prod(shape)].reshape(shape)

    def __setitem__(self, name: str, values: GpuBuffer) -> None:
        self[name].copy_from(values)

    def __iter__(self) -> Iterator[str]:
        return iter(parameters(self._net))

    def __len__(self) -> int:
        return len(parameters(self._net))

    # A mapping's own would compare buffers.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __repr__(self) -> str:
        net = self._net
        return (
            f"<RnnWeights of {KINDS[net.gates]}({net.input_size}, {net.hidden_size}): {net.layers} "
            f"layers, {net.directions} directions, {self._flat.dtype}>"
        )


def _architecture(shapes: Mapping[str, Shape]) -> Architecture:
    for name in ("weight_ih_l0", "weight_hh_l0", *{"weight_hr_l0"} & shapes.keys()):
        if name not in shapes:
            raise ValueError(
                f"the weights have no {name!r}, but {sorted(shapes)[:8]}: for a network inside a "
                "larger model, give the start of its names as prefix="
            )
        if len(shapes[name]) != 2 or not all(shapes[name]):
            raise ValueError(f"{name} must be a matrix and not empty, but is {shapes[name]}")
    (rows, input_size), output_size = shapes["weight_ih_l0"], shapes["weight_hh_l0"][1]
    hidden_size = shapes.get("weight_hr_l0", shapes["weight_hh_l0"])[1]
    gates, layers = rows // hidden_size, 1
    if gates not in KINDS or rows % hidden_size:
        raise ValueError(
            f"weight_ih_l0 has {rows} rows, but for a hidden size of {hidden_size} an RNN has "
            f"{hidden_size}, a GRU {3 * hidden_size} and an LSTM {4 * hidden_size}"
        )
    if "weight_hr_l0" in shapes and (KINDS[gates] != "lstm" or output_size >= hidden_size):
        raise ValueError("only an LSTM has weight_hr_l0, and it projects to a smaller size")
    while f"weight_ih_l{layers}" in shapes:
        layers += 1
    directions, bias = 1 + ("weight_ih_l0_reverse" in shapes), "bias_ih_l0" in shapes
    return Architecture(gates, input_size, hidden_size, output_size, layers, directions, bias)


def load(port: Port, state: Mapping[str, Any], dtype: DTypeLike | None, prefix: str) -> RnnWeights:
    if not isinstance(state, Mapping):
        raise TypeError(
            f"the weights must map PyTorch's names to arrays, not be {type(state).__name__}"
        )
    given = {
        str(name).removeprefix(prefix): w if isinstance(w, GpuBuffer) else np.asarray(w)
        for name, w in state.items()
        if str(name).startswith(prefix)
    }
    net = _architecture({name: value.shape for name, value in given.items()})
    wanted = parameters(net)
    if given.keys() != wanted.keys():
        raise ValueError(
            f"the weights lack {sorted(wanted.keys() - given.keys())}, and should not have "
            f"{sorted(given.keys() - wanted.keys())}"
        )
    common = as_dtype(given["weight_ih_l0"].dtype if dtype is None else dtype)
    check_dtype("a recurrent network", "its weights' dtype", common, FLOATS)
    for name, value in given.items():
        if value.shape != wanted[name].shape:
            raise ValueError(f"{name} has shape {value.shape}, but must have {wanted[name].shape}")
        check_dtype("a recurrent network", name, value.dtype, FLOATS)
        if dtype is None and as_dtype(value.dtype) != common:
            raise TypeError(f"{name} is {value.dtype}, but weight_ih_l0 is {common}: pass dtype=")
    weights = RnnWeights(net, port.empty(packed((weight_count(net),), common)))
    arrays = port.parts[Arrays]
    for name, value in given.items():
        source = value if isinstance(value, GpuBuffer) else arrays.upload(value)
        arrays.copy(weights[name], source, DnnActor)
    return weights
