"""The descriptors and scalars of the calls from before cuDNN's graph API."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.layout import Shape
from .._shared import Descriptors
from .actor import DnnActor

#: These calls count a tensor's elements with an int.
MOST_ELEMENTS = (1 << 31) - 1

_TYPES = {"float16": "HALF", "bfloat16": "BFLOAT16", "float32": "FLOAT", "float64": "DOUBLE"}
_FLOATS, _DOUBLES = np.array([1, 0], np.float32), np.array([1, 0], np.float64)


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
    return int(getattr(actor.lib, f"CUDNN_DATA_{_TYPES[dtype]}"))


def create(owner: Descriptors, kind: str) -> int:
    return owner.create(f"cudnnCreate{kind}Descriptor", f"cudnnDestroy{kind}Descriptor")


def describe(actor: DnnActor, tensor: Packed, owner: Descriptors) -> Described:
    lib, descriptor = actor.lib, create(owner, "Tensor")
    dtype, shape = data_type(actor, tensor.dtype), tensor.shape
    lib.cudnnSetTensorNdDescriptorEx(descriptor, lib.CUDNN_TENSOR_NCHW, dtype, len(shape), shape)
    scalars = _DOUBLES if tensor.dtype == "float64" else _FLOATS
    return Described(descriptor, scalars.ctypes.data, scalars.ctypes.data + scalars.itemsize)


def described(actor: DnnActor, tensor: Packed) -> Described:
    return actor.cached(tensor, describe, actor, tensor)
