"""Hands buffers to code that the device cannot see: raw calls, or the host itself."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from ..actors.port import Port
from ..core.buffer import GpuBuffer
from ..core.errors import KernelFault, LibraryError
from ..core.host import HostMemory
from ..core.protocols import KernelOp
from .control import ControlActor, Stream
from .foreign import local
from .resources import Resource

Buffers = GpuBuffer | Iterable[GpuBuffer]


def _each(buffers: Buffers) -> Iterable[GpuBuffer]:
    return (buffers,) if isinstance(buffers, GpuBuffer) else buffers


@contextlib.contextmanager
def external(port: Port, stream: Stream, reads: Buffers, writes: Buffers) -> Iterator[Stream]:
    session = local(port, "dev.external")
    port.refuse_capture("dev.external")
    read = tuple(port.read(buffer, "each of reads") for buffer in _each(reads))
    written = tuple(port.write(buffer, "each of writes") for buffer in _each(writes))
    op = KernelOp("external work", ControlActor, ControlActor.nothing, (), read, written)
    op.stream = stream.handle
    port.run(op)
    with session.context.current():
        try:
            yield stream
        except (KernelFault, LibraryError) as error:
            port.failures.seen(fault := session.context.diagnose(error))
            if fault is error:
                raise
            raise fault from None
        finally:
            if not session.context.error:
                port.run(op)


def host_view(port: Port, buffer: GpuBuffer) -> NDArray[Any]:
    session, block = local(port, "dev.host_view"), port.read(buffer, "buffer")
    port.refuse_capture("dev.host_view", "look at the buffer after graph.launch()")
    if not block.managed:
        raise ValueError("only a buffer from managed_empty can be viewed on the host: use numpy()")
    # Some systems forbid the host to touch managed memory while any kernel runs.
    port.device.synchronize()
    session.resources.outlive(cast(Resource, block))
    interface = {
        "data": (buffer._address, buffer.readonly),
        "shape": buffer.shape,
        "strides": buffer.strides,
        "typestr": f"|V{buffer.itemsize}",
    }
    return np.asarray(HostMemory(interface, block)).view(buffer.dtype)
