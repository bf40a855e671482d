"""Buffers, by their values."""

from __future__ import annotations

import math
import pickle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.buffer import GpuBuffer, as_result
from ..core.dtypes import as_dtype
from ..core.layout import Shape, kept_order, packed
from ..default import default_device
from .dtypes import described, dtype_of

_BYTE = as_dtype(np.uint8)


def buffer_fields(buffer: GpuBuffer, protocol: int) -> dict[str, Any]:
    return {**array_fields(buffer, protocol), "scalar": buffer._is_scalar()}


def restore_buffer(scalar: bool, **fields: Any) -> GpuBuffer:
    array, device = host_array(**fields), default_device()
    if array.dtype.names is not None and array.dtype.isnative:
        whole = device.upload(_bytes_of(array, fields["order"]))
        buffer = whole._view(packed(array.shape, as_dtype(array.dtype), fields["order"]))
    else:
        buffer = device.upload(array)
    return as_result(buffer) if scalar else buffer


def array_fields(buffer: GpuBuffer, protocol: int) -> dict[str, Any]:
    buffer._device._port.read(buffer, "the buffer to pickle")
    order = kept_order(buffer._layout)
    if buffer.dtype.names is None:
        host = _bytes_of(buffer.numpy(), order)
    else:
        # As bytes, since NumPy may copy a struct field by field, without what lies between them.
        dense = buffer if buffer.c_contiguous or buffer.f_contiguous else buffer.copy(order)
        host = dense._view(packed((buffer.nbytes,), _BYTE)).numpy()
    data = pickle.PickleBuffer(host.data) if protocol >= 5 else host.tobytes()
    return {"dtype": described(buffer.dtype), "shape": buffer.shape, "order": order, "data": data}


def host_array(dtype: Any, shape: Shape, order: Any, data: Any) -> NDArray[Any]:
    """Over `data` itself."""
    dtype, memory = dtype_of(dtype), np.frombuffer(data, np.uint8)
    if memory.size != (nbytes := math.prod(shape) * dtype.itemsize):
        raise pickle.UnpicklingError(
            f"a buffer of shape {shape} and dtype {dtype} has {nbytes:,} bytes, but its pickle "
            f"gives {memory.size:,}: pass `buffers=` in the order in which they were made"
        )
    return np.ndarray(shape, dtype, memory, order=order)


def _bytes_of(array: NDArray[Any], order: Any) -> NDArray[np.uint8]:
    return array.reshape(-1, order=order).view(np.uint8)
