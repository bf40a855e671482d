"""The actor's side of a recurrent network: its descriptors, and cuDNN's calls."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

from ....core.dtypes import as_dtype
from ....core.errors import NotSupported
from ....core.layout import Shape
from ....raw.versions import dotted
from ..._shared.descriptors import Descriptors, address_of
from ..._shared.dtypes import HALF
from .legacy import Packed, create, data_type, describe
from .state import DnnActor

_CELLS = {"relu": "RNN_RELU", "tanh": "RNN_TANH", "lstm": "LSTM", "gru": "GRU"}
#: For each of PyTorch's parts, which run of cuDNN's gates it is, and whether it is their bias.
_PARTS = {
    "weight_ih": (0, 0), "weight_hh": (1, 0), "weight_hr": (2, 0),
    "bias_ih": (0, 1), "bias_hh": (1, 1),
}  # fmt: skip
_ANY_ADDRESS = 1 << 40
#: By the number of gates, the largest hidden size whose weights stay in one block's registers.
_SMALL_HIDDEN = {1: 256, 3: 128, 4: 128}


class Architecture(NamedTuple):
    gates: int
    input_size: int
    hidden_size: int
    #: Less than `hidden_size` if an LSTM projects its output.
    output_size: int
    layers: int
    directions: int
    bias: bool


class Parameter(NamedTuple):
    #: Its layer and direction, counted together.
    pseudo_layer: int
    part: str
    shape: Shape
    #: In elements.
    offset: int


class Network(NamedTuple):
    net: Architecture
    cell: str
    dtype: str
    tf32: bool
    #: Whether some sequence is shorter than the longest.
    padded: bool
    dropout: float = 0.0
    #: The address and size of the generator's states, if there is dropout.
    states: tuple[int, int] = (0, 0)


class Problem(NamedTuple):
    network: Network
    steps: int
    batch: int
    lengths: tuple[int, ...] | None


class RnnDescriptors(NamedTuple):
    rnn: int
    x: int
    y: int
    h: int
    c: int
    weight_bytes: int
    #: For inference, and for training.
    work_bytes: tuple[int, int]
    reserve_bytes: int


@functools.lru_cache(maxsize=256)
def parameters(net: Architecture) -> dict[str, Parameter]:
    """In the order of a `state_dict`. In memory, all the matrices come before all the biases."""
    rows, shapes = net.gates * net.hidden_size, dict[tuple[int, str], Shape]()
    for index in range(net.layers * net.directions):
        below = net.input_size if index < net.directions else net.directions * net.output_size
        shapes[index, "weight_ih"] = (rows, below)
        shapes[index, "weight_hh"] = (rows, net.output_size)
        if net.bias:
            shapes[index, "bias_ih"] = shapes[index, "bias_hh"] = (rows,)
        if net.output_size != net.hidden_size:
            shapes[index, "weight_hr"] = (net.output_size, net.hidden_size)
    offsets, offset = {}, 0
    for key in sorted(shapes, key=lambda key: key[1].startswith("bias")):
        offsets[key] = offset
        offset += math.prod(shapes[key])
    return {_name(net, *key): Parameter(*key, shape, offsets[key]) for key, shape in shapes.items()}


def _name(net: Architecture, index: int, part: str) -> str:
    layer, direction = divmod(index, net.directions)
    return f"{part}_l{layer}" + "_reverse" * direction


def weight_count(net: Architecture) -> int:
    return sum(math.prod(each.shape) for each in parameters(net).values())


def _algorithm(network: Network) -> str:
    """The persistent one runs all of a layer's steps in one kernel, and not in two for each."""
    net = network.net
    small = net.output_size == net.hidden_size <= _SMALL_HIDDEN[net.gates]
    takes = small and net.bias and network.dtype in ("float16", "float32") and not network.padded
    return "PERSIST_STATIC_SMALL_H" if takes else "STANDARD"


def _describe_network(actor: DnnActor, network: Network, owner: Descriptors) -> int:
    lib, net, dropout = actor.lib, network.net, 0
    if network.dropout:
        dropout = create(owner, "Dropout")
        lib.cudnnRestoreDropoutDescriptor(
            dropout, actor.handle, network.dropout, *network.states, 0
        )
    half = network.dtype in HALF
    # cuDNN's default allows TF32.
    math = "TENSOR_OP" if half else "DEFAULT" if network.tf32 else "FMA"
    rnn = create(owner, "RNN")
    lib.cudnnSetRNNDescriptor_v8(
        rnn,
        getattr(lib, f"CUDNN_RNN_ALGO_{_algorithm(network)}"),
        getattr(lib, f"CUDNN_{_CELLS[network.cell]}"),
        lib.CUDNN_RNN_DOUBLE_BIAS if net.bias else lib.CUDNN_RNN_NO_BIAS,
        lib.CUDNN_BIDIRECTIONAL if net.directions == 2 else lib.CUDNN_UNIDIRECTIONAL,
        lib.CUDNN_LINEAR_INPUT,
        data_type(actor, network.dtype),
        data_type(actor, "float32" if half else network.dtype),
        getattr(lib, f"CUDNN_{math}_MATH"),
        net.input_size,
        net.hidden_size,
        net.output_size,
        net.layers,
        dropout,
        lib.CUDNN_RNN_PADDED_IO_ENABLED if network.padded else 0,
    )
    return rnn


def _weight_bytes(actor: DnnActor, network: Network, rnn: int, owner: Descriptors) -> int:
    """cuDNN does not promise where each weight lies, so this checks what the views assume."""
    lib, net, itemsize = actor.lib, network.net, as_dtype(network.dtype).itemsize
    size, found = lib.ffi.new("size_t*"), lib.ffi.new("void*[2]")
    lib.cudnnGetRNNWeightSpaceSize(actor.handle, rnn, size)
    matrix, bias = create(owner, "Tensor"), create(owner, "Tensor")
    agrees = size[0] == weight_count(net) * itemsize
    for index, part, shape, offset in parameters(net).values():
        run, which = _PARTS[part]
        gate_size = net.hidden_size * (1 if which else shape[1])
        for gate in range(1 if part == "weight_hr" else net.gates):
            where = index, size[0], _ANY_ADDRESS, run * net.gates + gate
            lib.cudnnGetRNNWeightParams(actor.handle, rnn, *where, matrix, found, bias, found + 1)
            address = address_of(lib.ffi, found[which])
            agrees &= address == _ANY_ADDRESS + (offset + gate * gate_size) * itemsize
    if not agrees:
        raise NotSupported(
            f"cuDNN {dotted(actor.version)} lays out a recurrent network's weights in a way that "
            "this package does not know: 9.10 to 9.19 work",
            library=actor.library,
        )
    return int(size[0])


def _describe(actor: DnnActor, problem: Problem, owner: Descriptors) -> RnnDescriptors:
    lib, (network, steps, batch, lengths) = actor.lib, problem
    net, dtype = network.net, network.dtype
    rnn = _describe_network(actor, network, owner)
    checked = net, dtype, _algorithm(network)
    weight_bytes = actor.cached(checked, _weight_bytes, actor, network, rnn)
    # Without padding the two layouts are the same in memory, and the packed one is faster.
    layout = getattr(lib, f"CUDNN_RNN_DATA_LAYOUT_SEQ_MAJOR_{'UN' * network.padded}PACKED")
    x, y = create(owner, "RNNData"), create(owner, "RNNData")
    for data, width in ((x, net.input_size), (y, net.directions * net.output_size)):
        sizes = steps, batch, width, lengths or [steps] * batch
        zero = lib.ffi.new("double*")
        lib.cudnnSetRNNDataDescriptor(data, data_type(actor, dtype), layout, *sizes, zero)
    h, c = (
        describe(actor, Packed(dtype, (net.layers * net.directions, batch, width)), owner)[0]
        for width in (net.output_size, net.hidden_size)
    )
    spaces = lib.ffi.new("size_t[3]")
    for mode in (lib.CUDNN_FWD_MODE_INFERENCE, lib.CUDNN_FWD_MODE_TRAINING):
        lib.cudnnGetRNNTempSpaceSizes(actor.handle, rnn, mode, x, spaces + mode, spaces + 2)
    return RnnDescriptors(rnn, x, y, h, c, weight_bytes, (spaces[0], spaces[1]), spaces[2])


def _descriptors(actor: DnnActor, problem: Problem) -> RnnDescriptors:
    return actor.cached(problem, _describe, actor, problem)


def reserve_bytes(actor: DnnActor, problem: Problem) -> int:
    return _descriptors(actor, problem).reserve_bytes


def forward(
    actor: DnnActor, problem: Problem, x: int, hx: int, cx: int, weights: int,
    y: int, hy: int, cy: int, reserve: int,
) -> None:  # fmt: skip
    d = _descriptors(actor, problem)
    # Only training applies dropout.
    training = bool(reserve or problem.network.dropout)
    work = actor.scratch(d.work_bytes[training])
    unkept = actor.scratch(d.reserve_bytes) if training and not reserve else None
    actor.call(
        "cudnnRNNForward", d.rnn, training, 0, d.x, x, d.y, y, d.h, hx, hy, d.c, cx, cy,
        d.weight_bytes, weights, d.work_bytes[training], work.ptr,
        d.reserve_bytes * training, unkept.ptr if unkept else reserve,
    )  # fmt: skip


def backward(
    actor: DnnActor, problem: Problem, x: int, hx: int, cx: int, weights: int, y: int,
    reserve: int, dy: int, dhy: int, dcy: int, dx: int, dhx: int, dcx: int, dw: int,
) -> None:  # fmt: skip
    d = _descriptors(actor, problem)
    work, copy = actor.scratch(d.work_bytes[True]), actor.scratch(d.reserve_bytes)
    # The backward calls overwrite the reserve space, and a tape may be used again.
    actor.cu.cuMemcpyDtoDAsync_v2(copy.ptr, reserve, d.reserve_bytes, actor.stream)
    spaces = d.work_bytes[True], work.ptr, d.reserve_bytes, copy.ptr
    actor.call(
        "cudnnRNNBackwardData_v8", d.rnn, 0, d.y, y, dy, d.x, dx, d.h, hx, dhy, dhx,
        d.c, cx, dcy, dcx, d.weight_bytes, weights, *spaces,
    )  # fmt: skip
    # cuDNN can only add to the weights' gradient.
    actor.cu.cuMemsetD8Async(dw, 0, d.weight_bytes, actor.stream)
    actor.call(
        "cudnnRNNBackwardWeights_v8", d.rnn, actor.lib.CUDNN_WGRAD_MODE_ADD, 0, d.x, x, d.h, hx,
        d.y, y, d.weight_bytes, dw, *spaces,
    )  # fmt: skip


def states_bytes(actor: DnnActor) -> int:
    size = actor.lib.ffi.new("size_t*")
    actor.lib.cudnnDropoutGetStatesSize(actor.handle, size)
    return int(size[0])


def seed_dropout(actor: DnnActor, address: int, nbytes: int, seed: int) -> None:
    with Descriptors(actor.lib) as owner:
        dropout = create(owner, "Dropout")
        actor.lib.cudnnSetDropoutDescriptor(dropout, actor.handle, 0.5, address, nbytes, seed)
