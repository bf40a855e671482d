"""NCCL's own communicators, and the C calls on them.

A blocking communicator cannot be interrupted while it joins, and aborting it frees it under any
thread that is still in a call. A non-blocking one starts a thread for every collective, which
costs more than the collective. So each rank joins with a non-blocking parent, and splits from it
a blocking child that does the work. The two share their abort flag: aborting the parent ends the
child's calls and kernels, and leaves it whole.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

from ....actors.waiting import poll
from ....core.errors import GpuRuntimeError
from ....raw.library import Library

ID_BYTES = 128

_IN_PROGRESS = 7
_CONFIG_MAGIC = 0xCAFEBEEF

#: One of NCCL's functions that moves data. After its name come:
#: - the count, the data type, then any reduction, and any root or peer;
#: - its buffers' addresses;
#: - for a pre-multiplied sum, the factor's bytes or its device address.
Call = tuple[str, tuple[int, ...], tuple[int, ...], bytes | int | None]


def new_unique_id(lib: Library) -> bytes:
    out = lib.ffi.new("ncclUniqueId*")
    lib.ncclGetUniqueId(out)
    return bytes(lib.ffi.buffer(out))


class Handles:
    """One thread joins, asks for errors and ends them. Any one other at a time may `issue`."""

    def __init__(self, lib: Library) -> None:
        self._lib = lib
        self._parent = lib.ffi.new("ncclComm_t*")
        self._child = lib.ffi.new("ncclComm_t*")
        #: Held during any call on the child.
        self.in_use = threading.RLock()
        self._all_reduce = lib.unchecked("ncclAllReduce")

    def join(self, unique_id: bytes, rank: int, size: int, check: Callable[[], None]) -> None:
        """Wait for the other ranks, for as long as `check` does not raise."""
        lib, ffi = self._lib, self._lib.ffi
        token = ffi.new("ncclUniqueId*")
        ffi.memmove(token, unique_id, ID_BYTES)

        def done() -> bool:
            check()
            return self._idle(self._parent[0])

        config = self._config(blocking=0, splitShare=1)
        self._begin(lib.ncclCommInitRankConfig, self._parent, size, token[0], rank, config)
        poll(done)
        config = self._config(blocking=1)
        self._begin(lib.ncclCommSplit, self._parent[0], 0, rank, self._child, config)
        poll(done)

    def check(self) -> None:
        """Raise what NCCL's own threads have met, such as a closed connection."""
        self._idle(self._child[0])

    def issue(self, calls: Sequence[Call], stream: int) -> None:
        """Put the calls on the stream, as one group. After an error, only `abort` is left."""
        with self.in_use:
            if not (comm := self._child[0]):
                raise GpuRuntimeError("the communicator is gone")
            function, details, buffers, scale = calls[0]
            if len(calls) > 1 or scale is not None:
                self._issue_group(calls, comm, stream)
            elif status := self._lib.unchecked(function)(*buffers, *details, comm, stream):
                self._settle(function, status)

    def all_reduce(self, source: int, result: int, details: tuple[int, ...], stream: int) -> None:
        """As `issue`, for a caller that holds `in_use`."""
        if status := self._all_reduce(source, result, *details, self._child[0], stream):
            self._settle("ncclAllReduce", status)

    def destroy(self) -> None:
        """Deliver what is still on its way. This may wait for the other ranks on this machine."""
        self._end(self._lib.unchecked("ncclCommDestroy"), self._child, self._parent)

    def abort(self) -> None:
        self._end(self._lib.unchecked("ncclCommAbort"), self._parent, self._child)

    def _end(self, function: Callable[[int], int], *order: Any) -> None:
        # Their statuses repeat errors that are already known, and the handles are gone anyway.
        for holder in order:
            if holder is self._child:
                with self.in_use:
                    handle, holder[0] = holder[0], 0
            else:
                handle, holder[0] = holder[0], 0
            if handle:
                function(handle)

    def _issue_group(self, calls: Sequence[Call], comm: int, stream: int) -> None:
        lib, made = self._lib, list[int]()
        try:
            lib.unchecked("ncclGroupStart")()
            for function, details, buffers, scale in calls:
                if scale is not None:
                    count, data_type, _, *root = details
                    made.append(self._premultiplied(scale, data_type, comm))
                    details = (count, data_type, made[-1], *root)
                if status := lib.unchecked(function)(*buffers, *details, comm, stream):
                    raise self._explained(lib.error(function, status))
        finally:
            # An open group would swallow this thread's later calls, other libraries' too.
            status = lib.unchecked("ncclGroupEnd")()
        if status:
            self._settle("ncclGroupEnd", status)
        for reduction in made:
            lib.ncclRedOpDestroy(reduction, comm)

    def _premultiplied(self, scale: bytes | int, data_type: int, comm: int) -> int:
        lib, out = self._lib, self._lib.ffi.new("ncclRedOp_t*")
        if isinstance(scale, bytes):
            factor, where = lib.ffi.new("char[]", scale), lib.ncclScalarHostImmediate
        else:
            factor, where = scale, lib.ncclScalarDevice
        lib.ncclRedOpCreatePreMulSum(out, factor, data_type, where, comm)
        return int(out[0])

    def _settle(self, function: str, status: int) -> None:
        if status != _IN_PROGRESS:
            raise self._explained(self._lib.error(function, status))
        # NCCL_COMM_BLOCKING=0 in the environment overrides the configuration.
        poll(lambda: self._idle(self._child[0]))

    def _config(self, **fields: int) -> Any:
        lib = self._lib
        members = lib.ffi.typeof("ncclConfig_t").fields
        unset = {name: lib.NCCL_CONFIG_UNDEF_INT for name, m in members if m.type.cname == "int"}
        size = lib.ffi.sizeof("ncclConfig_t")
        header = {"size": size, "magic": _CONFIG_MAGIC, "version": lib.NCCL_VERSION_CODE}
        return lib.ffi.new("ncclConfig_t*", unset | header | fields)

    def _begin(self, function: Callable[..., int], *args: Any) -> None:
        try:
            function(*args)
        except GpuRuntimeError as error:
            if error.code != _IN_PROGRESS:
                raise self._explained(error) from None

    def _idle(self, comm: int) -> bool:
        state = self._lib.ffi.new("ncclResult_t*")
        self._lib.ncclCommGetAsyncError(comm, state)
        if state[0] not in (0, _IN_PROGRESS):
            raise self._explained(self._lib.error("ncclCommGetAsyncError", state[0]))
        return not state[0]

    def _explained(self, error: GpuRuntimeError) -> GpuRuntimeError:
        text = self._lib.ncclGetLastError(self._child[0])
        if detail := self._lib.ffi.string(text).decode(errors="replace").strip():
            error.args = (f"{error}. NCCL's last warning: {detail}",)
        return error
