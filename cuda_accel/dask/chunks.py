"""What Dask asks about a type of chunk: its size, its token, and a few functions."""

from __future__ import annotations

import functools
import pickle
import uuid
import weakref
from typing import Any

import dask.config
import numpy as np
from dask.array import dispatch
from dask.array.backends import percentile
from dask.array.chunk_types import register_chunk_type
from dask.hashing import hash_buffer_hex
from dask.sizeof import sizeof
from dask.tokenize import normalize_token

from .. import default
from ..core.buffer import GpuBuffer
from ..device import Device
from ..driver.launch.code import Code
from ..driver.launch.kernel import Kernel
from ..driver.launch.module import Module
from ..libs.sparse import SparseMatrix

_names = weakref.WeakKeyDictionary[Device, str]()


def register() -> None:
    register_chunk_type(GpuBuffer)
    sizeof.register(GpuBuffer, _size_of)
    sizeof.register(SparseMatrix, lambda a: sum(map(_size_of, (a._data, a._major, a._minor))))
    normalize_token.register(Device, _name_of)
    normalize_token.register((GpuBuffer, SparseMatrix), lambda x: _by_value(x, x.device))
    normalize_token.register(Kernel, lambda kernel: _by_value(kernel, kernel._port.device))
    normalize_token.register(Module, lambda module: _by_value(module, module._code.port.device))
    dispatch.to_numpy_dispatch.register(GpuBuffer, lambda x, **_: x.numpy())
    dispatch.numel_lookup.register(GpuBuffer, _numel)
    dispatch.percentile_lookup.register(GpuBuffer, percentile)
    dispatch.empty_lookup.register(GpuBuffer, _empty)
    dispatch.einsum_lookup.register(GpuBuffer, np.einsum)


@functools.cache
def rechunk_by_tasks() -> None:
    """Dask's other way, which it takes for many chunks, reads them as host memory.

    It chooses without looking at them, so its default changes once buffers are in use.
    """
    dask.config.update_defaults({"array": {"rechunk": {"method": "tasks"}}})


def _size_of(x: GpuBuffer) -> int:
    """A broadcast view holds fewer bytes than it shows."""
    return min(x.nbytes, x._allocation.peek().nbytes)


def _name_of(device: Device) -> str:
    """Buffers of two devices cannot stand in for each other."""
    rechunk_by_tasks()
    return "default" if device is default._default else _names.setdefault(device, uuid.uuid4().hex)


def _by_value(thing: object, device: Device) -> object:
    """Its present values, since they can change. Dask's own way would also unpickle it, twice."""
    try:
        return _name_of(device), _hashed(thing)
    except TypeError:
        # A module that holds an address is of use in this process all the same.
        return uuid.uuid4().hex


def _hashed(value: Any) -> object:
    """Not the pickle's bytes, which also show which of its strings are one object."""
    if isinstance(value, (GpuBuffer, SparseMatrix, Kernel, Module, Code)):
        value = value.__reduce_ex__(5)[1]
    if isinstance(value, bytes | pickle.PickleBuffer):
        return hash_buffer_hex(value)
    if isinstance(value, dict):
        value = list(value.items())
    return tuple(map(_hashed, value)) if isinstance(value, list | tuple) else value


def _numel(x: GpuBuffer, **options: Any) -> Any:
    """How many elements each result of a reduction has, on the device like the sums beside it."""
    counts = dispatch.numel_lookup.dispatch(np.ndarray)(x, **options)
    if not isinstance(counts, np.ndarray):
        return counts
    return x.device.full(counts.shape, counts.flat[0] if counts.size else 0, counts.dtype)


def _empty(shape: Any, dtype: Any = np.float64) -> GpuBuffer:
    return default.default_device().empty(shape, dtype)
