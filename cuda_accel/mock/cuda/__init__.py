"""The mock of the driver API."""

from __future__ import annotations

from ..lib import Status
from .captures import Captures
from .devices import Devices
from .executables import Executables
from .ipc import Ipc
from .linker import Linker
from .managed import Managed
from .pointers import Pointers
from .tensor_maps import TensorMaps
from .textures import Textures
from .virtual import Virtual

_ALWAYS = ("cuInit", "cuGetError", "cuDriverGetVersion")
# Bookkeeping on the host, which a fault leaves working.
_AFTER_A_FAULT = ("cuDeviceGet", "cuDeviceTotalMem", "cuCtxPush", "cuCtxPop", "cuCtxGetCurrent")
_UNSAFE_IN_CAPTURE = (
    *("cuMemAlloc_v2", "cuMemAllocHost", "cuMemHostAlloc", "cuMemFree_v2"),
    *("cuArrayCreate", "cuArray3DCreate", "cuArrayDestroy"),
)


class MockDriver(
    Ipc, Devices, Executables, Captures, Managed, Pointers, Virtual, Linker, TensorMaps, Textures
):
    library = "cuda"

    def before(self, function: str) -> None:
        if function.startswith(_ALWAYS):
            return
        if not self.machine.initialised:
            raise Status("CUDA_ERROR_NOT_INITIALIZED", "call cuInit first")
        if not function.startswith(_AFTER_A_FAULT):
            self.machine.engine.check()
            self.machine.retire_returned()
        if function.startswith(_UNSAFE_IN_CAPTURE):
            self.machine.unsafe_in_capture(function)
