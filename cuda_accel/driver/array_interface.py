"""Reads another library's `__cuda_array_interface__`."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, NamedTuple

import numpy as np

from ..core.dtypes import as_dtype
from ..core.layout import Layout, layout_of, packed
from .lanes import LEGACY_STREAM


class ForeignArray(NamedTuple):
    address: int
    layout: Layout
    #: A stream that comes after its producer's work.
    stream: int


def read_interface(array: Any, interface: dict[str, Any]) -> ForeignArray:
    address, readonly = interface["data"]
    shape, dtype = tuple(interface["shape"]), np.dtype(interface["typestr"])
    if interface.get("mask") is not None or not dtype.isnative:
        raise ValueError("the array is masked or byte-swapped")
    if dtype.kind == "V" and "bfloat16" in str(getattr(array, "dtype", "")):
        dtype = as_dtype("bfloat16")
    elif dtype.kind == "V" and any(name for name, *_ in interface.get("descr") or ()):
        dtype = np.lib.format.descr_to_dtype(interface["descr"])
    strides = tuple(interface.get("strides") or packed(shape, dtype).strides)
    layout = layout_of(shape, strides, as_dtype(dtype), not readonly)
    return ForeignArray(int(address), layout, interface.get("stream") or _hand_over(array))


def _hand_over(array: Any) -> int:
    """A stream that comes after the work on an array whose interface names none."""
    if (torch := sys.modules.get("torch")) and isinstance(array, torch.Tensor):
        if array.is_conj() or array.is_neg():
            raise ValueError(
                "PyTorch has yet to conjugate or negate this tensor's memory: pass its "
                ".resolve_conj().resolve_neg()"
            )
        # Its `__dlpack__` takes five times as long, and refuses all but the current device.
        return int(torch.cuda.current_stream(array.get_device()).cuda_stream) or LEGACY_STREAM
    # An export makes the consumer's stream wait for the producer's, such as JAX's.
    if hasattr(array, "__dlpack__"):
        with contextlib.suppress(BufferError):
            array.__dlpack__(stream=LEGACY_STREAM)
    return LEGACY_STREAM
