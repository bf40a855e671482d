"""`x[key]` and `x[key] = value`, for keys with masks and arrays of integers."""

from __future__ import annotations

import functools
import math
import struct
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...actors.port import Port
from ...core.buffer import GpuBuffer, as_result, overlap
from ...core.layout import Layout, Shape, broadcast_shapes, packed, reshaped
from ...driver.control.reports import token
from ...driver.memory.arrays import Arrays
from ..structure.lookups import OUT_OF_BOUNDS
from ..structure.results import copy
from .fields import get_field, set_field
from .jobs import Job, before_wait, is_aligned
from .keys import Array, Key, as_array, check_bounds, parse
from .marks import marked
from .places import Indexed, plan_gather, plan_places, plan_put, plan_scatter
from .sorting import INT64, Sorting

_MOST_KNOWN = 1024
_PLAIN = frozenset((bool, int, float, complex))
#: Stands for the value when there is none to assign.
_GET = object()
_WORDS = struct.Struct("<2Q")
_CURE = "use np.where(mask, a, b), x[mask] = number, or indices in a buffer"

#: What is to be written: a buffer, or the bytes of one element.
Values = GpuBuffer | bytes
Buffers = tuple[GpuBuffer, ...]
#: A view, and a buffer of integers for each of its axes that is indexed.
Selected = tuple[GpuBuffer, Buffers, Indexed]


class Subscripts(Sorting):
    """An index that is out of range raises `IndexError`, and then nothing is written.

    For an index in a buffer the next wait raises it, and the call itself does not wait.
    """

    def __init__(self, port: Port) -> None:
        super().__init__(port)
        #: By `_signature`, the job of a call that passed its own arguments straight on.
        self._known: dict[tuple[Any, ...], Job] = {}

    def _get(self, x: GpuBuffer, key: Any) -> GpuBuffer:
        port, layout = self._port, x._layout
        if type(key) is GpuBuffer and layout.shape:
            if key._layout.dtype.kind in "iu" and layout.size:
                return self.take(x, key, 0)
            if key._layout.shape == layout.shape and self._compacts(x, key):
                return marked(port, key).take(x)
        if type(key) is tuple and (job := self._known.get(_signature(x, key, _GET))):
            result = self._jobs.again(job, (x, *key, *self._tokens(key[:1])), None)
            if result is not None:
                return result
        port.read(x, "the buffer")
        if isinstance(key, str) and x.dtype.names:
            return get_field(port, x, key)
        if selection := self._leading(x, key):
            return as_result(self._gathered(*selection))
        if not (parsed := parse(port, x, key)).arrays:
            return parsed.view[()] if parsed.scalar else parsed.view
        view, mask = parsed.view, _only_mask(parsed)
        if mask is not None and mask.shape == view.shape and self._compacts(view, mask):
            return marked(port, mask).take(view)
        result = self._gathered(*self._indexed(parsed))
        return as_result(result) if parsed.scalar else result if result.shape else result[...]

    def _set(self, x: GpuBuffer, key: Any, value: GpuBuffer | ArrayLike) -> None:
        port, at = self._port, key if type(key) is tuple else (key,)
        if job := self._known.get(_signature(x, at, value)):
            tokens = () if at[0]._layout.dtype.kind == "b" else self._tokens(at)
            if type(value) is GpuBuffer:
                args = (*at, value, *tokens)
            else:
                args = (*at, *tokens, *_words(np.asarray(value, x._layout.dtype).tobytes()))
            if self._jobs.again(job, args, x) is not None:
                return None
        port.write(x, "the destination")
        if isinstance(key, str) and x.dtype.names:
            return set_field(port, x, key, value)
        if type(key) is GpuBuffer and key._layout.dtype.kind == "b":
            whole = key._layout.shape == x._layout.shape != ()
            parsed = Key(x, 0, [key], True) if whole else parse(port, x, key)
        elif selection := self._leading(x, key):
            job = self._assign(*selection, values := self._values(value, x), False)
            return self._learn(x, at, value, job if _is_own(values, value) else None)
        elif not (parsed := parse(port, x, key)).arrays:
            return port.parts[Arrays].assign(parsed.view, value, "unsafe")
        view, axis, mask = parsed.view, parsed.axis, _only_mask(parsed)
        values = self._values(value, view)
        if mask is None or (spread := _along_mask(values, view, axis, mask)) is None:
            self._assign(*self._indexed(parsed), values, mask is not None)
            return None
        port.read(mask, "the mask")
        if view._layout.size:
            mask = self._apart(mask, view)
            job = self._write(
                plan_put, (view._layout, axis, mask._layout), (mask,), spread, view, ()
            )
            if view is x and mask is key and isinstance(spread, bytes):
                self._learn(x, at, value, job)
        return None

    def _leading(self, x: GpuBuffer, key: Any) -> Selected | None:
        """The quick way for a key that has nothing but buffers of integers."""
        arrays, layouts = key if type(key) is tuple else (key,), []
        for array in arrays:
            if type(array) is not GpuBuffer:
                return None
            self._port.read(array, "the index")
            layouts.append(array._layout)
        indexed = _from_the_first_axis(x._layout, *layouts)
        return (x, arrays, indexed) if indexed else None

    def _gathered(self, view: GpuBuffer, arrays: Buffers, indexed: Indexed) -> GpuBuffer:
        if 0 in (shape := indexed.result):
            self._check(indexed, arrays)
            return self._port.empty(packed(shape, view.dtype))
        if len(arrays) == 1:
            return self.take(view, arrays[0], indexed.axis)
        if len({layout.dtype for layout in indexed.indices}) > 1:
            arrays = tuple([self._as(array, INT64) for array in arrays])
            indexed = indexed._replace(indices=tuple([array._layout for array in arrays]))
        result = self._port.empty(packed(shape, view._layout.dtype))
        job = plan_gather(indexed, math.gcd(16, view._address))
        self._jobs.post(job, (view, *arrays), (result,), self._tokens(arrays[:1]))
        if not indexed.axis:
            self._learn(view, arrays, _GET, job)
        return result

    def _assign(
        self, view: GpuBuffer, arrays: Buffers, indexed: Indexed, values: Values, distinct: bool
    ) -> Job | None:
        """The indices are `distinct`, and in range, if they came from a mask."""
        shape = indexed.result
        values = fitted(values, shape) if isinstance(values, GpuBuffer) else values
        if 0 in shape:
            self._check(indexed, arrays)
            return None
        if distinct and len(arrays) == 1:
            layouts = view._layout, indexed.axis, arrays[0]._layout
            return self._write(plan_put, layouts, arrays, values, view, ())
        tokens = self._tokens(arrays)
        return self._write(plan_scatter, ("SET", indexed), arrays, values, view, tokens)

    def _write(
        self, plan: Callable[..., Job], args: tuple[Any, ...], at: Buffers, values: Values,
        view: GpuBuffer, tokens: tuple[int, ...],
    ) -> Job:  # fmt: skip
        """`plan` takes `args`, the values' layout and the alignment."""
        if isinstance(values, GpuBuffer):
            job = plan(*args, values._layout, math.gcd(16, view._address, values._address))
            self._jobs.post(job, (*at, values), (view,), tokens, False)
        else:
            job = plan(*args, None, len(values))
            self._jobs.post(job, at, (view,), tokens + _words(values), False)
        return job

    def _learn(self, x: GpuBuffer, at: Buffers, value: Any, job: Job | None) -> None:
        if job and (signature := _signature(x, at, value)):
            if len(self._known) >= _MOST_KNOWN:
                self._known.clear()
            self._known[signature] = job

    def _compacts(self, x: GpuBuffer, mask: GpuBuffer) -> bool:
        """Whether `x[mask]` can go straight from the marks to the elements."""
        if mask._layout.dtype.kind != "b" or not is_aligned(x._layout, x._address):
            return False
        self._port.read(mask, "the mask")
        before_wait(self._port, "indexing by a mask", _CURE)
        return True

    def _indexed(self, key: Key) -> Selected:
        view, found = key.view, list[Array]()
        for array in key.arrays:
            if isinstance(array, GpuBuffer):
                self._port.read(array, "the index")
            if array.dtype.kind != "b":
                found.append(array)
                continue
            # If the axes that a mask covers can be one, so can its indices.
            at, shape = key.axis + len(found), array.shape
            flat = (*view.shape[:at], array.size, *view.shape[at + len(shape) :])
            if len(shape) > 1 and (layout := reshaped(view._layout, flat)):
                view, shape = view._view(layout), (array.size,)
            if isinstance(array, GpuBuffer):
                before_wait(self._port, "indexing by a mask", _CURE)
                found.extend(marked(self._port, array).indices(shape))
            else:
                found += np.nonzero(array.reshape(shape))
        shapes = [array.shape for array in found]
        if (common := shapes[0] if len(shapes) == 1 else broadcast_shapes(*shapes)) is None:
            raise IndexError(f"indices of shapes {', '.join(map(str, shapes))} do not broadcast")
        for length, array in zip(view.shape[key.axis :], found, strict=False):
            if 0 in common and array.shape:
                continue
            if isinstance(array, np.ndarray):
                check_bounds(array, length)
            elif not length:
                raise IndexError("an index is out of bounds for an axis of size 0")
        upload = self._port.parts[Arrays].upload
        arrays = tuple([each if isinstance(each, GpuBuffer) else upload(each) for each in found])
        layouts = tuple([array._layout for array in arrays])
        return view, arrays, Indexed(view._layout, key.axis, layouts, common)

    def _tokens(self, arrays: Buffers) -> tuple[int, ...]:
        port = self._port
        if not port.failures.reports:
            port.require("kernels", "indexing by an array")
        return tuple([token(port, OUT_OF_BOUNDS[array._layout.dtype.kind]) for array in arrays])

    def _places(self, indexed: Indexed, arrays: Buffers) -> GpuBuffer:
        places = self._port.empty(packed((math.prod(indexed.shape),), INT64))
        self._jobs.post(plan_places(indexed), arrays, (places,), self._tokens(arrays))
        return places

    def _check(self, indexed: Indexed, arrays: Buffers) -> None:
        """An index must be in range even if it selects nothing."""
        if 0 not in indexed.shape:
            self._places(indexed, arrays)

    def _values(self, value: GpuBuffer | ArrayLike, view: GpuBuffer) -> Values:
        """In the view's dtype, and safe from writes to it."""
        dtype = view._layout.dtype
        array = value if isinstance(value, GpuBuffer) else as_array(self._port, value, dtype)
        if isinstance(array, GpuBuffer):
            self._port.read(array, "the value")
            return self._apart(self._as(array, dtype), view)
        array = array.astype(dtype, copy=False)
        if array.size == 1 and is_aligned(view._layout, view._address):
            return array.tobytes()
        return self._port.parts[Arrays].upload(array)

    def _apart(self, x: GpuBuffer, view: GpuBuffer) -> GpuBuffer:
        if not overlap(x, view):
            return x
        copy(self._port, spare := self._port.empty(packed(x.shape, x.dtype)), x)
        return spare


@functools.lru_cache(maxsize=1024)
def _from_the_first_axis(x: Layout, *indices: Layout) -> Indexed | None:
    """None where there is more to do or to say."""
    if not x.size or len(indices) > len(x.shape) or any(i.dtype.kind not in "iu" for i in indices):
        return None
    shape = broadcast_shapes(*(each.shape for each in indices))
    return None if shape is None else Indexed(x, 0, indices, shape)


def _signature(x: GpuBuffer, arrays: tuple[Any, ...], value: Any) -> tuple[Any, ...]:
    """All that a job depends on, for a key of buffers. Empty for any other key or value."""
    if type(value) is GpuBuffer:
        found: tuple[Any, ...] = x._layout, x._offset & 15, value._layout, value._offset & 15
    elif type(value) in _PLAIN or value is _GET:
        found = x._layout, x._offset & 15, type(value)
    else:
        return ()
    for array in arrays:
        if type(array) is not GpuBuffer:
            return ()
        found += (array._layout,)
    return found


def _is_own(values: Values, value: Any) -> bool:
    """Whether no copy was made."""
    return values is value or isinstance(values, bytes)


def _words(item: bytes) -> tuple[int, ...]:
    return _WORDS.unpack(item.ljust(16, b"\0"))


def _only_mask(key: Key) -> GpuBuffer | None:
    """The key's one array, if that is a mask on the device."""
    first = key.arrays[0]
    if len(key.arrays) == 1 and isinstance(first, GpuBuffer) and first._layout.dtype.kind == "b":
        return first
    return None


def fitted(values: GpuBuffer, shape: Shape) -> GpuBuffer:
    """Broadcast, as for an assignment, which drops leading axes of length one."""
    given = own = values._layout.shape
    if given == shape:
        return values
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    if broadcast_shapes(own, shape) != shape:
        raise ValueError(f"values of shape {given} do not fit the selection, of shape {shape}")
    return values.reshape(own).broadcast_to(shape)


def _along_mask(values: Values, view: GpuBuffer, axis: int, mask: GpuBuffer) -> Values | None:
    """Values in the view's shape, if they do not depend on how many elements a mask selects."""
    if isinstance(values, bytes):
        return values
    rank = mask.ndim
    before, after = view.shape[:axis], view.shape[axis + rank :]
    if values.ndim > len(after) and values.shape[-1 - len(after)] != 1:
        return None
    spread = fitted(values, (*before, 1, *after))
    return spread[*[slice(None)] * axis, *[None] * (rank - 1), ...].broadcast_to(view.shape)
