"""What can be said of buffers without their values."""

from __future__ import annotations

import functools
import types
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..core.buffer import GpuBuffer, overlap
from ..core.overrides import by_numpy
from .table import register, routine


def _numpys_own(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    return by_numpy(function, args, kwargs)


# NumPy's own code for these looks only at attributes.
for _name in (
    "can_cast", "common_type", "iscomplexobj", "isrealobj", "ndim", "result_type", "shape", "size",
):  # fmt: skip
    register(_name, functools.partial(_numpys_own, getattr(np, _name)))


@routine
def may_share_memory(a: Any, b: Any, /) -> bool:
    return isinstance(a, GpuBuffer) and isinstance(b, GpuBuffer) and overlap(a, b)


@routine
def shares_memory(a: Any, b: Any, /, max_work: int = -1) -> bool:
    return may_share_memory(a, b) and np.shares_memory(_outline(a), _outline(b), max_work)  # type: ignore[call-overload,arg-type,unused-ignore]


def _outline(a: GpuBuffer) -> NDArray[Any]:
    """An array at the same addresses, which must never be read."""
    interface = {"shape": a.shape, "strides": a.strides, "typestr": f"|V{a.itemsize}"}
    described = {**interface, "data": (a._address, True), "version": 3}
    return np.asarray(types.SimpleNamespace(__array_interface__=described))
