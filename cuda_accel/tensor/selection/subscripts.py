"""`x[key]`, `x[key] = value` and `ufunc.at`, for keys with masks and arrays of integers."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...core.buffer import GpuBuffer, as_result, overlap
from ...core.layout import Shape, broadcast_shapes, packed, reshaped
from ...core.overrides import is_numpys
from ...driver.control.reports import token
from ...driver.memory.arrays import Arrays, host_array
from ..execute import NEGATIVE_POWER
from ..functions import UFUNCS
from ..structure.lookups import OUT_OF_BOUNDS, Rule
from ..structure.results import copy
from .fields import get_field, set_field
from .jobs import Job, before_wait, is_aligned, post
from .keys import Array, Key, check_bounds, parse
from .marks import marked
from .places import Indexed, plan_move, plan_places, plan_put, repeated, span_of, with_constant
from .sorting import INT64, Sorting
from .updates import adds_atomically, plan_apply, program_of

_MASK, _CLAMP = Rule("MASK"), Rule("CLAMP")
_CURE = "use np.where(mask, a, b), x[mask] = number, or indices in a buffer"

#: What is to be written: a buffer, or the bytes of one element.
Values = GpuBuffer | bytes


class Subscripts(Sorting):
    """An index that is out of range raises `IndexError`, and then nothing is written.

    For an index in a buffer the next wait raises it, and the call itself does not wait.
    """

    def at(
        self, ufunc: np.ufunc, a: GpuBuffer, indices: Any, b: GpuBuffer | ArrayLike | None = None
    ) -> None:
        """`ufunc.at(a, indices, b)`: in place, and once for each time that an index occurs."""
        port = self._port
        port.write(a, "a")
        if not (is_numpys(ufunc) and ufunc.__name__ in UFUNCS and ufunc.nout == 1):
            raise TypeError(f"at takes one of NumPy's elementwise ufuncs of one result: {ufunc!r}")
        if (b is None) != (ufunc.nin == 1):
            raise ValueError(f"{ufunc.__name__}.at {'needs' if b is None else 'takes no'} b")
        name, updates = ufunc.__name__, None if b is None else self._on_device(b, "b")
        program_of(name, a.dtype, None if updates is None else updates.dtype)
        key = parse(a, indices)
        if not key.arrays:
            view = key.view[None]
            key = Key(view, 0, [np.zeros((), np.int64)], False)
        view, arrays, indexed = self._indexed(key)
        if updates is not None:
            updates = _fitted(self._apart(updates, view), indexed.result)
        if not math.prod(indexed.result):
            self._check(indexed, arrays)
        elif updates is not None and adds_atomically(name, view.dtype, updates.dtype):
            signed = self._as(_own(updates), view.dtype)
            updates = (signed if name == "add" else -signed).broadcast_to(indexed.result)
            job = plan_move("ADD", "write", indexed, updates._layout, _alignment(view, updates))
            post(port, job, (*arrays, updates), (view,), self._tokens(arrays), False)
        else:
            self._apply(name, view, arrays, indexed, updates)

    def _get(self, x: GpuBuffer, key: Any) -> GpuBuffer:
        port = self._port
        if type(key) is GpuBuffer and x._layout.shape:
            if key._layout.dtype.kind in "iu" and x._layout.size:
                return self.take(x, key, 0)
            if key._layout.shape == x._layout.shape and self._compacts(x, key):
                return marked(port, key).take(x)
        port.read(x, "the buffer")
        if isinstance(key, str) and x.dtype.names:
            return get_field(port, x, key)
        if not (parsed := parse(x, key)).arrays:
            return parsed.view[()] if parsed.scalar else parsed.view
        view, mask = parsed.view, _only_mask(parsed)
        if mask is not None and mask.shape == view.shape and self._compacts(view, mask):
            return marked(port, mask).take(view)
        view, arrays, indexed = self._indexed(parsed)
        if len(arrays) == 1 and 0 not in indexed.result:
            result = self.take(view, arrays[0], indexed.axis)
            return result if parsed.scalar else result[...]
        result = port.empty(packed(indexed.result, view.dtype))
        if result.size:
            job = plan_move("GATHER", "read", indexed, result._layout, _alignment(view, result))
            post(port, job, (*arrays, view), (result,), self._tokens(arrays))
        else:
            self._check(indexed, arrays)
        return as_result(result) if parsed.scalar else result

    def _set(self, x: GpuBuffer, key: Any, value: GpuBuffer | ArrayLike) -> None:
        port = self._port
        port.write(x, "the destination")
        if isinstance(key, str) and x.dtype.names:
            return set_field(port, x, key, value)
        if not (parsed := parse(x, key)).arrays:
            return port.parts[Arrays].assign(parsed.view, value, "unsafe")
        view, axis, mask = parsed.view, parsed.axis, _only_mask(parsed)
        values = self._values(value, view)
        if mask is not None and (spread := _along_mask(values, view, axis, mask.ndim)) is not None:
            port.read(mask, "the mask")
            return self._put(_MASK, view, axis, self._apart(mask, view), spread)
        view, arrays, indexed = self._indexed(parsed)
        shape, rank = indexed.result, len(indexed.shape)
        if isinstance(values, GpuBuffer):
            values = _fitted(values, shape)
        if not math.prod(shape):
            return self._check(indexed, arrays)
        if mask is not None and len(arrays) == 1:
            return self._put(_CLAMP, view, axis, arrays[0], values)
        layout = values._layout if isinstance(values, GpuBuffer) else repeated(shape, view._layout)
        differ = any(layout.strides[axis : axis + rank])
        job = plan_move(
            "SET", "last" if differ else "write", indexed, layout, _alignment(view, values)
        )
        return self._scatter(job, arrays, values, view, self._tokens(arrays))

    def _compacts(self, x: GpuBuffer, mask: GpuBuffer) -> bool:
        """Whether `x[mask]` can go straight from the marks to the elements."""
        if mask._layout.dtype.kind != "b" or not is_aligned(x._layout, x._address):
            return False
        self._port.read(mask, "the mask")
        before_wait(self._port, "indexing by a mask", _CURE)
        return True

    def _indexed(self, key: Key) -> tuple[GpuBuffer, list[GpuBuffer], Indexed]:
        """The view, and a buffer of integers for each of its axes that is indexed."""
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
                found.extend(marked(self._port, array).places(shape))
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
        arrays = [array if isinstance(array, GpuBuffer) else upload(array) for array in found]
        layouts = tuple([array._layout for array in arrays])
        return view, arrays, Indexed(view._layout, key.axis, layouts, common)

    def _tokens(self, arrays: Sequence[GpuBuffer]) -> tuple[int, ...]:
        port = self._port
        port.require("kernels", "indexing by an array")
        return tuple([token(port, OUT_OF_BOUNDS[array._layout.dtype.kind]) for array in arrays])

    def _places(self, indexed: Indexed, arrays: Sequence[GpuBuffer]) -> GpuBuffer:
        places = self._port.empty(packed((math.prod(indexed.shape),), INT64))
        post(self._port, plan_places(indexed), arrays, (places,), self._tokens(arrays))
        return places

    def _check(self, indexed: Indexed, arrays: Sequence[GpuBuffer]) -> None:
        """An index must be in range even if it selects nothing."""
        if 0 not in indexed.shape:
            self._places(indexed, arrays)

    def _values(self, value: GpuBuffer | ArrayLike, view: GpuBuffer) -> Values:
        """In the view's dtype, and safe from writes to it."""
        if isinstance(value, GpuBuffer):
            self._port.read(value, "the value")
            return self._apart(self._as(value, view.dtype), view)
        array = host_array(value, view.dtype).astype(view.dtype, copy=False)
        if array.size == 1 and is_aligned(view._layout, view._address):
            return array.tobytes()
        return self._port.parts[Arrays].upload(array)

    def _apart(self, x: GpuBuffer, view: GpuBuffer) -> GpuBuffer:
        if not overlap(x, view):
            return x
        copy(self._port, spare := self._port.empty(packed(x.shape, x.dtype)), x)
        return spare

    def _put(self, rule: Rule, view: GpuBuffer, axis: int, at: GpuBuffer, values: Values) -> None:
        whole = view._layout
        layout = values._layout if isinstance(values, GpuBuffer) else repeated(whole.shape, whole)
        if whole.size:
            job = plan_put(rule, whole, axis, at._layout, layout, _alignment(view, values))
            self._scatter(job, [at], values, view, ())

    def _scatter(
        self, job: Job, at: list[GpuBuffer], values: Values, view: GpuBuffer, tokens: Shape
    ) -> None:
        if isinstance(values, GpuBuffer):
            post(self._port, job, (*at, values), (view,), tokens, False)
        else:
            post(self._port, _with_constant(job, values), (*at, None), (view,), tokens, False)

    def _apply(
        self,
        name: str,
        view: GpuBuffer,
        arrays: list[GpuBuffer],
        indexed: Indexed,
        updates: GpuBuffer | None,
    ) -> None:
        port, span, axis = self._port, span_of(indexed), indexed.axis
        bits = span.layout.shape[axis].bit_length()
        places, order = self._sorted(self._places(indexed, arrays), False, True, True, bits)
        target = _to_front(view._view(span.layout, span.offset), axis, 1)
        if updates is not None:
            moved = _to_front(updates, axis, len(indexed.shape))
            updates = moved.reshape(places.size, *target.shape[1:])
        job = plan_apply(
            name, target._layout, None if updates is None else updates._layout, places.size
        )
        post(port, job, (updates, places, order), (target,), (token(port, NEGATIVE_POWER),), False)


_with_constant = functools.lru_cache(maxsize=256)(with_constant)


def _only_mask(key: Key) -> GpuBuffer | None:
    """The key's one array, if that is a mask on the device."""
    first = key.arrays[0]
    if len(key.arrays) == 1 and isinstance(first, GpuBuffer) and first._layout.dtype.kind == "b":
        return first
    return None


def _alignment(view: GpuBuffer, other: Values) -> int:
    if isinstance(other, bytes):
        return len(other)
    return math.gcd(16, view._address, other._address)


def _fitted(values: GpuBuffer, shape: Shape) -> GpuBuffer:
    """Broadcast, as for an assignment, which drops leading axes of length one."""
    given = own = values._layout.shape
    if given == shape:
        return values
    while len(own) > len(shape) and own[0] == 1:
        own = own[1:]
    if broadcast_shapes(own, shape) != shape:
        raise ValueError(f"values of shape {given} do not fit the selection, of shape {shape}")
    return values.reshape(own).broadcast_to(shape)


def _along_mask(values: Values, view: GpuBuffer, axis: int, rank: int) -> Values | None:
    """Values in the view's shape, if they do not depend on how many elements a mask selects."""
    if isinstance(values, bytes):
        return values
    before, after = view.shape[:axis], view.shape[axis + rank :]
    if values.ndim > len(after) and values.shape[-1 - len(after)] != 1:
        return None
    fitted = _fitted(values, (*before, 1, *after))
    return fitted[*[slice(None)] * axis, *[None] * (rank - 1), ...].broadcast_to(view.shape)


def _own(x: GpuBuffer) -> GpuBuffer:
    """Without the repetitions of a broadcast."""
    return x[*[slice(None if stride else 1) for stride in x.strides], ...]


def _to_front(x: GpuBuffer, axis: int, count: int) -> GpuBuffer:
    return x.transpose((*range(axis, axis + count), *range(axis), *range(axis + count, x.ndim)))
