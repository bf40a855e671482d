"""Buffers to and from other libraries in this process, with no copy.

Memory that has been shared is ordered both ways with CUDA's default stream at each later use: see
`ordering.hand_over`. So a hand-over has only to connect the other library's stream to that one.
`foreign.Sharing` adds the streams that are current at each use.

That costs two events for each stream. Two imports of the same memory are ordered as two views. The
mock's memory has DLPack's device type 12, so only the devices of its own `System` take it.
"""

from __future__ import annotations

import operator
import weakref
from typing import Any

from ..actors.port import Port
from ..core.buffer import GpuBuffer
from ..core.errors import NotSupported
from ..core.layout import Layout, layout_of
from ..core.memory import EVERY_USE, Block
from ..core.protocols import KernelOp
from ..driver.control import capsules
from ..driver.control.array_interface import (
    bytes_held,
    capsule_of,
    described,
    library_of,
    read_interface,
)
from ..driver.control.foreign import Sharing, joinable, local
from ..driver.memory.copies import MemoryActor
from ..driver.session import Session
from ..driver.session.actor import Actor
from ..driver.session.resources import Resource
from ..driver.session.tracker import LEGACY_STREAM
from ..raw import platform

_NO_ORDER = -1


def _share(actor: Actor, block: Block) -> None:
    block.shared = True
    if isinstance(block, Resource):
        actor.session.resources.outlive(block)
    elif block.nbytes:
        actor.session.pool.lend(block)


class Exchange:
    def __init__(self, port: Port) -> None:
        self._port = port
        # The array interface's consumers hold the buffer, which `free` would leave without memory.
        self._held: dict[int, tuple[Block, object]] = {}

    def dlpack_device(self, buffer: GpuBuffer) -> tuple[int, int]:
        self._port.read(buffer, "the buffer")
        return self._device()

    def _device(self) -> tuple[int, int]:
        # Addresses of any other backend would crash a consumer that took them for CUDA's.
        backend = self._port.backend
        stands_in = isinstance(backend, Session) and backend.platform is platform.stand_in
        kind = capsules.CUDA if backend.name == "cuda" or stands_in else capsules.OTHER_DEVICE
        return kind, backend.properties.device_id

    def dlpack(
        self,
        buffer: GpuBuffer,
        stream: int | None,
        max_version: tuple[int, int] | None,
        dl_device: tuple[int, int] | None,
        copy: bool | None,
    ) -> Any:
        device = self.dlpack_device(buffer)
        if dl_device is not None and tuple(dl_device) != device:
            if dl_device[0] != capsules.CPU or copy is False:
                raise BufferError(f"the buffer is on DLPack's device {device}, not {dl_device}")
            return capsules.of_host_copy(buffer.numpy(), max_version)
        session = self._session("DLPack")
        stream = LEGACY_STREAM if stream is None else operator.index(stream)
        if stream < _NO_ORDER:
            raise ValueError(f"{stream} is not a stream's handle")
        joinable(session, stream)
        buffer = buffer.copy() if copy else buffer
        capsules.check_exportable(buffer._layout, max_version)
        block = self._shared(session, buffer)
        if stream > LEGACY_STREAM:
            session.context.call(session.tracker.bridge, stream, LEGACY_STREAM)
        what = capsules.Described(block.ptr + buffer._offset, buffer._layout, device)
        return capsules.pack(what, block, max_version, bool(copy))

    def array_interface(self, buffer: GpuBuffer) -> dict[str, Any]:
        try:
            session = self._session("the CUDA Array Interface")
        except NotSupported as error:
            # Libraries look for it with `hasattr`.
            raise AttributeError(str(error)) from None
        block, layout = self._shared(session, buffer), buffer._layout
        held, key = self._held, id(buffer)
        held[key] = block, weakref.ref(buffer, lambda _: held.pop(key))
        return {
            "version": 3,
            "data": (block.ptr + buffer._offset if layout.size else 0, not layout.writable),
            "shape": layout.shape,
            "strides": None if layout.c_contiguous else layout.strides,
            **described(layout.dtype),
            "stream": LEGACY_STREAM,
        }

    def _session(self, what: str) -> Session:
        self._port.refuse_capture(what, "share the array before the capture, or after it")
        return local(self._port, what)

    def _shared(self, session: Session, buffer: GpuBuffer) -> Block:
        block = self._port.read(buffer, "the buffer")
        if EVERY_USE not in (block.watchers or ()):
            block.watch(EVERY_USE, Sharing(session))
        self._port.run_now(KernelOp("export", MemoryActor, _share, (block,), writes=(block,)))
        return block

    def from_dlpack(self, array: Any) -> GpuBuffer:
        if isinstance(array, GpuBuffer) and array.device is self._port.device:
            return array[...]
        session, ours = self._importer(array, "__dlpack__", "from_dlpack"), self._device()
        kind, ordinal = map(int, array.__dlpack_device__())
        if kind in (capsules.CPU, capsules.PINNED):
            raise TypeError("the array is in the host's memory: copy it with dev.upload")
        # DLPack gives all managed memory the number 0, so only its address can tell.
        if kind != capsules.CUDA_MANAGED and (kind, ordinal) != ours:
            raise ValueError(f"the array is on DLPack's device {kind, ordinal}, and this is {ours}")
        sharing = Sharing(session, array)
        sharing.streams()  # Refuses before the producer draws the legacy stream into a capture.
        address, layout, _ = capsules.read(capsule := capsule_of(array))
        return self._wrap(sharing, array, capsule, address, layout)

    def from_interface(self, array: Any) -> GpuBuffer:
        if isinstance(array, GpuBuffer) and array.device is self._port.device:
            return array[...]
        session = self._importer(array, "__cuda_array_interface__", "from_cuda_array_interface")
        address, layout, stream, owner = read_interface(array, array.__cuda_array_interface__)
        if joinable(session, stream) != LEGACY_STREAM:
            session.context.call(session.tracker.bridge, LEGACY_STREAM, stream)
        return self._wrap(Sharing(session, array), array, owner, address, layout)

    def _importer(self, array: Any, protocol: str, what: str) -> Session:
        session = self._session(f"dev.{what}")
        if isinstance(array, GpuBuffer):
            # Addresses alone would not show it: two processes may use the same ones.
            if local(array._device._port, f"dev.{what}").platform is not session.platform:
                raise ValueError(
                    f"the buffer's device, {array.device!r}, shares no memory with this"
                )
        elif not hasattr(array, protocol):
            raise TypeError(f"{what} takes an array with {protocol}, not {type(array).__name__}")
        return session

    def _wrap(
        self, sharing: Sharing, array: Any, owner: object, address: int, layout: Layout
    ) -> GpuBuffer:
        # A device needs complex numbers aligned to their whole size, unlike the host.
        dtype = layout.dtype
        alignment = dtype.itemsize if dtype.kind == "c" else dtype.alignment
        steps = [step for n, step in zip(layout.shape, layout.strides, strict=True) if n > 1]
        if layout.size and any(value % alignment for value in (address, *steps)):
            raise ValueError(f"the array is not aligned to {alignment} bytes, as {dtype} needs")
        # Writing a broadcast array would be a race. JAX relies on its arrays never changing.
        if (layout.size and 0 in steps) or library_of(array) == "jax":
            layout = layout_of(layout.shape, layout.strides, dtype, False)
        low, high = layout.extent()
        session = sharing.session
        resources, device_id = session.resources, session.properties.device_id
        block = session.context.call(
            resources.imported,
            owner,
            address + low,
            high - low,
            bytes_held(array, layout),
            device_id,
        )
        block.watch(EVERY_USE, sharing)
        return self._port.wrap(block, layout, -low)
