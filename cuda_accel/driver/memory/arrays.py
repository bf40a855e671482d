"""Prepares what every buffer can do: transfers, copies, conversions and fills."""

from __future__ import annotations

import functools
import math
import warnings
from collections.abc import Callable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ...actors.port import Port
from ...core import layout as layouts
from ...core.buffer import GpuBuffer, overlap
from ...core.dtypes import DType, as_dtype
from ...core.host import is_pinned, steady
from ...core.layout import Layout, Shape, ShapeLike, fresh_layout, kept_order, packed
from ...core.protocols import KernelOp
from ..session.actor import Actor
from ..session.replay import Launch, Prepared, Replays, Routine
from . import copies
from .copies import MemoryActor
from .snapshots import Snapshot, copy_out, snapshot
from .transfers import DownloadActor, UploadActor
from .variables import Assignment, described, variables_in

Casting = Literal["same_kind", "unsafe"]


class Arrays:
    """Where a method takes `actor`, its work goes on that actor's stream."""

    def __init__(self, port: Port) -> None:
        self._port = port
        self._replays = Replays(port)

    def zeros(self, shape: ShapeLike, dtype: DTypeLike, order: str = "C") -> GpuBuffer:
        layout = fresh_layout(shape, dtype, order)
        key = layout, b"\0" * layout.dtype.itemsize, MemoryActor
        # With no axes, a replay's result would be a scalar.
        if self._replays and layout.shape:
            replay = self._replays.get(key)
            buffer = replay((), None) if replay else self._replays.resized(key, (), None)
            if buffer is not None:
                return buffer
        self.repeat(buffer := self._port.empty(layout, False), key[1])
        return buffer

    def full(
        self, shape: ShapeLike, value: Any, dtype: DTypeLike | None, order: str = "C"
    ) -> GpuBuffer:
        if dtype is None:
            dtype = value.dtype if isinstance(value, GpuBuffer) else np.asarray(value).dtype
        buffer = self._port.empty(fresh_layout(shape, dtype, order), False)
        if isinstance(value, list | np.ndarray | GpuBuffer) and np.shape(value):
            buffer[...] = value
        else:
            self.fill(buffer, value)
        return buffer

    def upload(self, source: ArrayLike, dtype: DType | None = None) -> GpuBuffer:
        if isinstance(source, GpuBuffer):
            raise TypeError(_advice_for(source, self._port))
        array = source if type(source) is np.ndarray else host_array(source, dtype)
        dtype = as_dtype(array.dtype) if dtype is None else dtype
        if self._port.recordings:
            array = self._as_it_is(array)
        flags = array.flags
        fortran = flags.f_contiguous and not flags.c_contiguous
        buffer = self._port.empty(packed(array.shape, dtype, "F" if fortran else "C"))
        if array.size:
            block = buffer._allocation.block
            args = (block.ptr, array.T if fortran else array, dtype)
            self._port.run(KernelOp("upload", UploadActor, UploadActor.upload, args, (), (block,)))
        return buffer

    def download(
        self,
        buffer: GpuBuffer,
        out: NDArray[Any] | None,
        finish: Callable[[NDArray[Any]], Any] | None = None,
    ) -> NDArray[Any]:
        value = buffer._allocation
        if type(value) is Snapshot and not self._port.recordings:  # noqa: SIM102
            if (source := value.source()) is not None:
                result = self.download(source, out, finish)
                if value.pending:  # Or else another thread may have written meanwhile.
                    return result
        block, layout = self._port.read(buffer, "the buffer"), buffer._layout
        if out is None and layout.c_contiguous:
            out = np.empty(layout.shape, layout.dtype)
        elif out is None:
            out = np.empty(layout.shape, layout.dtype, kept_order(layout))
        else:
            _check_out(out, layout)
        if not layout.size:
            return finish(out) if finish else out
        target = out
        if block.shared and self._port.recording():
            # `submit` waits for what uses shared memory, and this is queued sooner than a download.
            buffer = self.converted(buffer, layout.dtype, "K")
            block, layout = buffer._allocation.block, buffer._layout
        if not layout.c_contiguous:
            if (axes := _dense_order(layout)) is None:
                buffer = self.converted(buffer, layout.dtype, "C")
                block = buffer._allocation.block
            else:
                target = out.transpose(axes)
        args = (block.ptr + buffer._offset, target, layout.dtype)
        op = KernelOp("download", DownloadActor, DownloadActor.download, args, (block,))
        op.waits = True
        return self._port.fetch(op, lambda _: finish(out) if finish else out)

    def _as_it_is(self, array: NDArray[Any]) -> NDArray[Any]:
        """A submitted upload runs later. One in a capture runs at once."""
        return steady(array) if self._port.recording() and not self._port.capturing() else array

    snapshot, copy_out = staticmethod(snapshot), staticmethod(copy_out)

    def converted(
        self, buffer: GpuBuffer, dtype: DType, order: str, actor: type[Actor] = MemoryActor
    ) -> GpuBuffer:
        self._port.read(buffer, "the buffer")
        order = kept_order(buffer._layout) if order == "K" else order
        result = self._port.empty(packed(buffer.shape, dtype, order))
        self.copy(result, buffer, actor)
        return result

    def assign(self, dst: GpuBuffer, src: GpuBuffer | ArrayLike, casting: Casting) -> None:
        block, layout = self._port.write(dst, "the destination"), dst._layout
        if isinstance(src, GpuBuffer):
            # As at the end of `x[1:] += y`.
            same = src._layout is layout and src._allocation is dst._allocation
            if same and src._offset == dst._offset:
                return
            if casting != "unsafe" and src._layout.dtype is not layout.dtype:
                _check_cast(src.dtype, layout.dtype, casting)
            self.copy(dst, src)
            return
        if isinstance(src, int | float | complex) and casting == "same_kind":
            # A Python number has no width: it takes the buffer's, if it fits.
            _check_cast(np.result_type(src, layout.dtype), layout.dtype, casting)
            self.fill(dst, src)
            return
        array = host_array(src, layout.dtype if casting == "unsafe" else None)
        _check_cast(array.dtype, layout.dtype, casting)
        array = array.reshape(_fitted(array.shape, layout.shape))
        if not layout.size:
            return
        if array.size == 1 and layout.size > 1 and not is_pinned(array):
            self.fill(dst, array.reshape(()))
        elif array.size < layout.size or (axes := _dense_order(layout)) is None:
            self.copy(dst, self.upload(array, layout.dtype), values=array)
        else:
            if self._port.recordings:
                array = self._as_it_is(array)
            args = (dst._address, array.reshape(layout.shape).transpose(axes), layout.dtype)
            whole = layout.nbytes == block.nbytes
            op = KernelOp("upload", UploadActor, UploadActor.upload, args, (), (block,), whole)
            self._port.run(_assignment(op, dst, array) if block.watchers else op)

    def copy(
        self,
        dst: GpuBuffer,
        src: GpuBuffer,
        actor: type[Actor] = MemoryActor,
        values: NDArray[Any] | None = None,
    ) -> None:
        """Broadcasts and converts, and is right even if the two overlap.

        `values` are those of `src`, if the host knows them.
        """
        key = None
        if type(dst) is type(src) is GpuBuffer:
            key = dst._layout, src._layout, (dst._offset | src._offset) & 15, actor
            if self._replays.run(key, (src,), dst) is not None:
                return
        target, source = (
            self._port.write(dst, "the destination"),
            self._port.read(src, "the source"),
        )
        to, dtype = dst._layout, src.dtype
        axes = _copy_walk(to, src._layout)
        if to.dtype != dtype:
            _check_convertible(dtype, to.dtype)
        if not to.size:
            return
        if overlap(dst, src):
            if (dst._offset, to.shape, to.strides, to.dtype) == (
                src._offset, src.shape, src.strides, dtype,
            ):  # fmt: skip
                return
            key, src = None, self.converted(src, dtype, "K", actor)
            source, axes = src._block(), _copy_walk(to, src._layout)
        if to.dtype != dtype and src.shape == to.shape and copies.scatters(axes):
            order = layouts.memory_order(to)
            key, src = None, self.converted(src.transpose(order), dtype, "C", actor)
            source, axes = src._block(), _copy_walk(layouts.transposed(to, order), src._layout)
        ends = (target.ptr + dst._offset, source.ptr + src._offset)
        if to.dtype == dtype:
            op = KernelOp("copy", actor, copies.copy, (*ends, axes))
        else:
            op = KernelOp("astype", actor, copies.convert, (*ends, axes, to.dtype, dtype))
        op.reads, op.writes, op.replaces = (source,), (target,), to.nbytes == target.nbytes
        self._port.run(_assignment(op, dst, values) if target.watchers else op)
        # A cast from complex numbers warns each time.
        if key and (dtype.kind != "c" or to.dtype.kind in "cb"):
            self._remember_copy(key, op, to, src.shape == to.shape)

    def _remember_copy(self, key: object, op: KernelOp, layout: Layout, same_shape: bool) -> None:
        if not (session := self._replays.wanted(key, op.actor)):
            return
        dst, src, axes, *dtypes = op.args
        work: Launch | Routine | None
        if dtypes:
            unit, work = 1, copies.as_launch(session, copies.plan_conversion(tuple(axes), *dtypes))
        elif copies.is_dense(axes):
            unit, work = 1, Routine(copies.copy_bytes, axes[0][0] if axes else 1)
        else:
            unit, moves = copies.plan_copy(tuple(axes), math.gcd(16, dst, src))
            work = copies.as_launch(session, moves)
        measure = functools.partial(copies.measure_copy, math.gcd(16, dst, src))
        self._remember(key, op, work, (0,), layout, unit, measure if same_shape else None)

    def _remember(
        self, key: object, op: KernelOp, work: Launch | Routine | None, inputs: tuple[int, ...],
        layout: Layout, unit: int, measure: Callable[[Any], Any] | None = None,
    ) -> None:  # fmt: skip
        masks = (unit - 1,) * (len(inputs) + 1) if unit > 1 else ()
        if work:
            call = Prepared(op.name, op.actor, work, inputs, layout, (), masks, result_first=True)
            self._replays.remember(key, call, measure)

    def fill(self, dst: GpuBuffer, value: Any, actor: type[Actor] = MemoryActor) -> None:
        self._port.write(dst, "the buffer")
        if isinstance(value, GpuBuffer):
            if value.size != 1:
                raise ValueError(f"fill takes one value, not a buffer of shape {value.shape}")
            self.copy(dst, value.reshape(()), actor)
            return
        if type(value) is np.ndarray and value.size == 1 and is_pinned(value):
            self.assign(dst, value.reshape(()), "unsafe")
            return
        if value is None or (isinstance(value, str | bytes) and dst.dtype.kind not in "SUVMm"):
            raise TypeError(f"cannot fill a buffer of {dst.dtype} with {value!r}")
        # Into zeros, so that a struct's padding does not spoil a pattern.
        item = np.zeros((), dst._layout.dtype)
        item[...] = value
        self.repeat(dst, item.tobytes(), actor)

    def repeat(self, dst: GpuBuffer, item: bytes, actor: type[Actor] = MemoryActor) -> None:
        """Set every element to these bytes."""
        key = dst._layout, item, actor
        if self._replays and self._replays.run(key, (), dst) is not None:
            return
        block, layout, size = dst._block(), dst._layout, len(item)
        if not layout.size:
            return
        ptr = block.ptr + dst._offset
        width = _pattern_width(item)
        if width and not ptr % width and (layout.c_contiguous or _dense_order(layout) is not None):
            op = KernelOp("fill", actor, copies.memset, (ptr, layout.nbytes, item[:width]))
        elif not block.holds_data and _dense_order(layout) is not None:
            # A module's variable, which may be constant to a kernel.
            values = np.broadcast_to(np.frombuffer(item, layout.dtype), (layout.size,))
            op = KernelOp("upload", UploadActor, UploadActor.upload, (ptr, values, layout.dtype))
        elif size in copies.FILL_SIZES and not any(n % size for n in (ptr, *layout.strides)):
            axes = copies.walk(layout, layout.strides)
            op = KernelOp("fill", actor, copies.fill, (ptr, axes, item))
        else:
            value = np.frombuffer(item, layout.dtype).reshape(())
            self.copy(dst, self.upload(value), actor, value)
            return
        op.writes, op.replaces = (block,), layout.nbytes == block.nbytes
        if block.watchers:
            op = _assignment(op, dst, np.frombuffer(item, layout.dtype).reshape(()))
        self._port.run(op)
        if session := self._replays.wanted(key, actor):
            if op.run is copies.memset:
                routine = Routine(copies.set_bytes, copies.plan_memset(*op.args[1:]))
                measure = functools.partial(copies.measure_memset, op.args[2])
                sized = measure if layout.c_contiguous else None
                self._remember(key, op, routine, (), layout, width, sized)
            elif op.run is copies.fill:
                launch = copies.as_launch(session, copies.plan_fill(axes, item))
                self._remember(key, op, launch, (), layout, size)


def _pattern_width(item: bytes) -> int:
    """The shortest pattern of a `memset` that makes it, or zero."""
    for width in 1, 2, 4:
        if item == item[:width] * (len(item) // width):
            return width
    return 0


def _assignment(op: KernelOp, dst: GpuBuffer, values: NDArray[Any] | None) -> KernelOp:
    """Says what `op` writes, where that is a module's variable."""
    if not variables_in(op.writes[0]):
        return op
    values = None if values is None else steady(values)
    return described(op, Assignment, address=dst._address, layout=dst._layout, values=values)


@functools.lru_cache(maxsize=1024)
def _copy_walk(dst: Layout, src: Layout) -> copies.Axes:
    """In bytes if the dtypes are the same, and otherwise in elements."""
    shape = _fitted(src.shape, dst.shape)
    fitted = src.with_axes(shape, src.strides[len(src.shape) - len(shape) :])
    return copies.walk(dst, layouts.broadcast(fitted, dst.shape).strides, dst.dtype == src.dtype)


def _advice_for(buffer: GpuBuffer, port: Port) -> str:
    if buffer.device is port.device:
        return "upload takes a host array: for a GpuBuffer, use its copy()"
    return (
        f"upload takes a host array, and this is a buffer of {buffer.device!r}: pass its .numpy(), "
        "or for the devices of a System, use system.copy"
    )


def host_array(source: Any, dtype: DType | None) -> NDArray[Any]:
    if type(source).__name__ == "MaskedArray":
        raise TypeError("a masked array would lose its mask: pass its .filled(value)")
    return np.asarray(source) if isinstance(source, np.ndarray) else np.asarray(source, dtype)


def _dense_order(layout: Layout) -> list[int] | None:
    """The permutation of the axes that is C-contiguous, if there is one."""
    if layout.c_contiguous:
        return list(range(len(layout.shape)))
    axes = layouts.memory_order(layout)
    return axes if layouts.transposed(layout, axes).c_contiguous else None


def _fitted(shape: Shape, target: Shape) -> Shape:
    """`shape` without surplus leading ones, checked to broadcast to `target`."""
    fitted = shape
    while len(fitted) > len(target) and fitted[0] == 1:
        fitted = fitted[1:]
    pairs = zip(reversed(fitted), reversed(target), strict=False)
    if len(fitted) > len(target) or any(n not in (1, m) for n, m in pairs):
        raise ValueError(f"cannot copy from shape {shape} into shape {target}")
    return fitted


def _check_cast(source: DType, target: DType, casting: Casting) -> None:
    if not np.can_cast(source, target, casting):
        raise TypeError(f"cannot copy {source} into {target} without loss: use astype first")


def _check_convertible(source: DType, target: DType) -> None:
    for dtype in (source, target):
        if dtype.name not in copies.CONVERTIBLE:
            raise TypeError(f"cannot convert {source} to {target}: a device does not know {dtype}")
    if source.kind == "c" and target.kind not in "cb":
        message = "casting complex values to real discards the imaginary part"
        warnings.warn(message, np.exceptions.ComplexWarning, stacklevel=5)


def _check_out(out: NDArray[Any], layout: Layout) -> None:
    if not isinstance(out, np.ndarray):
        raise TypeError(f"out must be a NumPy array, not {type(out).__name__}")
    if out.shape != layout.shape:
        raise ValueError(f"out has shape {out.shape}, but the buffer's is {layout.shape}")
    if as_dtype(out.dtype) != layout.dtype:
        raise TypeError(f"out has dtype {out.dtype}, but the buffer's is {layout.dtype}")
    if not out.flags.writeable:
        raise ValueError("out is read-only")
