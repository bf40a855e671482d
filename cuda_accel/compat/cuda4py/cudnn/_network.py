"""From cuDNN 5's description of a recurrent network to cuDNN 9's.

The old calls took a tensor descriptor for each time step, and learnt the input's size from those.
The new ones want that size in the network's descriptor, and one descriptor for a whole sequence.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from .._base import Handle
from . import _constants as c
from ._descriptors import (
    Descriptor,
    TensorDescriptor,
    filter_type_and_dims,
    readonly,
    tensor_type_and_dims,
)
from ._library import ITEMSIZES, arithmetic, cudnn, require

_ALIGNMENT = 256
_LINEAR_LAYERS = {c.CUDNN_RNN_RELU: 2, c.CUDNN_RNN_TANH: 2, c.CUDNN_LSTM: 8, c.CUDNN_GRU: 6}


class RNNDescriptor(Descriptor):
    _kind = "RNN"
    _hidden_size = _num_layers = 0
    _input_mode = _direction = _mode = _data_type = -1
    _dropout_desc: Handle = None

    hidden_size, num_layers = readonly("hidden_size"), readonly("num_layers")
    input_mode, direction, mode = map(readonly, ("input_mode", "direction", "mode"))
    data_type, dropout_desc = readonly("data_type"), readonly("dropout_desc")

    @property
    def num_linear_layers(self) -> int:
        """The matrices of one cell, each with its bias."""
        return _LINEAR_LAYERS.get(self._mode, 0)

    def set(
        self, hidden_size: int, num_layers: int, dropout_desc: Handle,
        input_mode: int = c.CUDNN_LINEAR_INPUT, direction: int = c.CUDNN_UNIDIRECTIONAL,
        mode: int = c.CUDNN_LSTM, data_type: int = c.CUDNN_DATA_FLOAT,
    ) -> None:  # fmt: skip
        # This has cuDNN check them. Each call makes a descriptor with its own input size.
        lib, hidden = cudnn.library, hidden_size
        cudnn.call(
            "cudnnSetRNNDescriptor_v8", self, lib.CUDNN_RNN_ALGO_STANDARD, mode,
            lib.CUDNN_RNN_DOUBLE_BIAS, direction, input_mode, data_type, *arithmetic(data_type),
            hidden, hidden, hidden, num_layers, dropout_desc, 0,
        )  # fmt: skip
        self._hidden_size, self._num_layers = hidden_size, num_layers
        self._input_mode, self._direction, self._mode = input_mode, direction, mode
        self._data_type, self._dropout_desc = data_type, dropout_desc


class _SequenceDescriptor(Descriptor):
    _kind = "RNNData"


class Network:
    """A network for inputs like `xdesc`. `function` is the old call, which errors name."""

    def __init__(
        self, function: str, handle: Handle, rnn_desc: Handle, xdesc: Handle,
        data_type: int | None = None,
    ) -> None:  # fmt: skip
        self.function = function
        self.given = given = RNNDescriptor._of(rnn_desc, function)
        require(given.num_layers, function, "the RNN descriptor was never set")
        input_type, self.batch, self.input_size = self._step(xdesc)
        self.data_type = input_type if data_type is None else data_type
        self.directions = 1 + (given.direction == c.CUDNN_BIDIRECTIONAL)
        self.rnn = RNNDescriptor()
        lib, hidden = cudnn.library, given.hidden_size
        cudnn.call(
            "cudnnSetRNNDescriptor_v8", self.rnn, lib.CUDNN_RNN_ALGO_STANDARD, given.mode,
            lib.CUDNN_RNN_DOUBLE_BIAS, given.direction, given.input_mode, self.data_type,
            *arithmetic(self.data_type), self.input_size, hidden, hidden, given.num_layers,
            given.dropout_desc, 0,
        )  # fmt: skip
        self.weight_bytes = cudnn.get("size_t", "cudnnGetRNNWeightSpaceSize", handle, self.rnn)

    def weights(self, wdesc: Handle, w: Handle) -> tuple[int, Handle]:
        data_type, dims = filter_type_and_dims(wdesc)
        size = math.prod(dims) * ITEMSIZES.get(data_type, 0)
        why = f"the weights take {self.weight_bytes} bytes, and their descriptor has {size}"
        require(size >= self.weight_bytes, self.function, why)
        return self.weight_bytes, w

    def _step(self, descriptor: Handle) -> tuple[int, int, int]:
        """The data type, batch size and vector size."""
        data_type, dims = tensor_type_and_dims(descriptor)
        require(dims, self.function, "a tensor descriptor was never set")
        return data_type, dims[0], math.prod(dims[1:])


class Unrolled(Network):
    """A network with the descriptors of its input `x`, its output `y` and its `state`."""

    def __init__(
        self, function: str, handle: Handle, rnn_desc: Handle, xdescs: Iterable[Handle],
        *outputs: Iterable[Handle],
    ) -> None:  # fmt: skip
        inputs, *others = (tuple(descriptors) for descriptors in (xdescs, *outputs))
        if any(len(other) != len(inputs) for other in others):
            counts = [len(each) for each in (inputs, *others)]
            raise ValueError(f"the lists of descriptors must be equally long, not {counts}")
        require(inputs, function, "there must be a descriptor for each time step")
        super().__init__(function, handle, rnn_desc, inputs[0])
        output_size = self.directions * self.given.hidden_size
        batches = self._batches(inputs, self.input_size)
        for other in others:
            same = self._batches(other, output_size) == batches
            require(same, function, "the input's and output's batch sizes differ")
        shrinks = all(earlier >= later for earlier, later in pairwise(batches))
        require(shrinks, function, f"the batch size must not grow, as it does in {batches}")

        # Where the batch shrinks, its last sequences end.
        lengths: list[int] = []
        for step in reversed(range(len(batches))):
            lengths += [step + 1] * (batches[step] - len(lengths))
        self.x, self.y = (self._sequence(lengths, n) for n in (self.input_size, output_size))
        self.state = TensorDescriptor()
        count = self.given.num_layers * self.directions
        self.state.set_nd(self.data_type, (count, self.batch, self.given.hidden_size))

    def states(self, *pairs: tuple[Handle, Handle], cells: bool = False) -> list[Handle]:
        """One descriptor, then the data of each pair. Only an LSTM has `cells`."""
        if cells and self.given.mode != c.CUDNN_LSTM:
            return [self.state, *[None] * len(pairs)]
        for descriptor, data in pairs:
            if data:
                _, dims = tensor_type_and_dims(descriptor)
                why = f"a state has the dimensions {self.state.dims}, not {dims}"
                require(math.prod(dims) >= math.prod(self.state.dims), self.function, why)
        return [self.state, *(data for _, data in pairs)]

    def spaces(self, handle: Handle, mode: int) -> tuple[int, int]:
        """The sizes of the work space and the reserve space, so that what follows is aligned."""
        out = cudnn.new("size_t[2]")
        cudnn.call("cudnnGetRNNTempSpaceSizes", handle, self.rnn, mode, self.x, out, out + 1)
        return out[0] + -out[0] % _ALIGNMENT, out[1] + -out[1] % _ALIGNMENT

    def _batches(self, descriptors: Sequence[Handle], size: int) -> list[int]:
        steps = {handle: self._step(handle) for handle in set(map(int, descriptors))}
        for data_type, _, found in steps.values():
            require(data_type == self.data_type, self.function, "the data types differ")
            require(
                found == size, self.function, f"a step's vectors have {found} items, not {size}"
            )
        return [steps[int(descriptor)][1] for descriptor in descriptors]

    def _sequence(self, lengths: list[int], size: int) -> Descriptor:
        descriptor = _SequenceDescriptor()
        layout = cudnn.library.CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_PACKED
        sizes = lengths[0], len(lengths), size, cudnn.new("int[]", lengths)
        cudnn.call("cudnnSetRNNDataDescriptor", descriptor, self.data_type, layout, *sizes, None)
        return descriptor
