"""The calls from before cuDNN's graph API, with their descriptors and scalars."""

from __future__ import annotations

from typing import NamedTuple

from ....core.layout import Shape
from ..._shared.descriptors import Descriptors
from ..._shared.dtypes import CONSTANTS
from .graph import DATA_TYPES
from .state import DnnActor

#: These calls count a tensor's elements with an int.
MOST_ELEMENTS = (1 << 31) - 1

_CROSS_CHANNEL = 0

_CHANNEL = 1


class Packed(NamedTuple):
    """A tensor in C order."""

    dtype: str
    shape: Shape


class Described(NamedTuple):
    descriptor: int
    #: The addresses of alpha and beta for a call that replaces this tensor's values.
    one: int
    zero: int


def data_type(actor: DnnActor, dtype: str) -> int:
    return int(getattr(actor.lib, f"CUDNN_DATA_{DATA_TYPES[dtype]}"))


def create(owner: Descriptors, kind: str) -> int:
    return owner.create(f"cudnnCreate{kind}Descriptor", f"cudnnDestroy{kind}Descriptor")


def describe(actor: DnnActor, tensor: Packed, owner: Descriptors) -> Described:
    lib, descriptor = actor.lib, create(owner, "Tensor")
    dtype, shape = data_type(actor, tensor.dtype), tensor.shape
    lib.cudnnSetTensorNdDescriptorEx(descriptor, lib.CUDNN_TENSOR_NCHW, dtype, len(shape), shape)
    size = 8 if tensor.dtype == "float64" else 4
    return Described(descriptor, CONSTANTS[size, 1], CONSTANTS[size, 0])


def described(actor: DnnActor, tensor: Packed) -> Described:
    return actor.cached(tensor, describe, actor, tensor)


class LrnOptions(NamedTuple):
    size: int
    alpha: float
    beta: float
    k: float


def _describe_lrn(actor: DnnActor, options: LrnOptions, owner: Descriptors) -> int:
    descriptor = create(owner, "LRN")
    actor.lib.cudnnSetLRNDescriptor(descriptor, *options)
    return descriptor


def run_lrn(actor: DnnActor, options: LrnOptions, tensor: Packed, x: int, y: int) -> None:
    lrn, (d, one, zero) = (
        actor.cached(options, _describe_lrn, actor, options),
        described(actor, tensor),
    )
    actor.call("cudnnLRNCrossChannelForward", lrn, _CROSS_CHANNEL, one, d, x, zero, d, y)


def run_lrn_backward(
    actor: DnnActor, options: LrnOptions, tensor: Packed, nbytes: int, dy: int, x: int, dx: int
) -> None:
    y = actor.scratch(nbytes)
    run_lrn(actor, options, tensor, x, y.ptr)
    lrn, (d, one, zero) = (
        actor.cached(options, _describe_lrn, actor, options),
        described(actor, tensor),
    )
    operands = one, d, y.ptr, d, dy, d, x, zero, d, dx
    actor.call("cudnnLRNCrossChannelBackward", lrn, _CROSS_CHANNEL, *operands)


def run_softmax(
    actor: DnnActor,
    algorithm: int,
    parts: tuple[tuple[Packed, int], ...],
    target: int,
    *sources: int,
) -> None:
    symbol = "cudnnSoftmaxBackward" if len(sources) > 1 else "cudnnSoftmaxForward"
    for tensor, at in parts:
        d, one, zero = described(actor, tensor)
        inputs = [word for source in sources for word in (d, source + at)]
        actor.call(symbol, algorithm, _CHANNEL, one, *inputs, zero, d, target + at)
