"""CUDA from plain Python. Importing this touches no CUDA.

    with cuda_accel.open_device() as dev:        # the GPU, or the mock where there is no driver
        x = dev.upload(array)                    # a GpuBuffer, which works as NumPy's arrays do
        dev.compile(source)["name"](x, x.size, grid=4, block=256)
        result = (x * 2).numpy()

See the help of `Device`, `GpuBuffer` and `Kernel`. Of the submodules, `array_api`, `compat`,
`dask`, `errors`, `random`, `raw` and `testing` are public. `cuda-accel doctor` shows what is
installed.
"""

import typing as _typing

from . import raw
from .actors.future import DeviceFuture
from .core.buffer import GpuBuffer
from .core.errors import (
    AskTimeout,
    CaptureError,
    CompileError,
    ContextPoisoned,
    GpuRefStale,
    GpuRuntimeError,
    IncompleteCheckWarning,
    JitWarning,
    KernelFault,
    LibraryError,
    LibraryNotFound,
    LinAlgError,
    MockFallbackWarning,
    NotSupported,
    OutOfMemory,
    Unrecoverable,
)
from .core.findings import Finding
from .core.info import DeviceLoad, DeviceProperties
from .core.options import RestartPolicy
from .core.overrides import above as _above
from .core.protocols import Backend, CompletionStrategy, FftKind, GemmShape, KernelOp
from .default import default_device, set_default_device
from .device import Device
from .driver.control.streams import Event, Stream, Timer
from .driver.launch.arguments import Pointer
from .driver.launch.kernel import Kernel
from .driver.launch.module import Module
from .driver.launch.tensor_maps import TensorMap
from .driver.launch.textures import Surface, Texture
from .mock.lib import MockLib
from .mock.options import MockOptions
from .opening import devices, gpu_available, open_device, webgpu_available
from .system import System

if _typing.TYPE_CHECKING:
    from . import array_api as array_api
    from . import errors as errors
    from . import random as random
    from . import testing as testing
    from .driver.graph import Graph
    from .exchange.ipc import IpcHandle
    from .jitting import jit
    from .libs.fft import FftCallback, FftPlan
    from .libs.nccl import Communicator
    from .libs.rng import RngGenerator
    from .libs.sparse import SparseMatrix
    from .measuring.bench import Timing
    from .tensor.fusion import fuse
    from .tuning import Trial, Tuning, tune

    NvrtcKernel = Kernel
else:
    _MODULE_OF = {
        "Communicator": "libs.nccl",
        "FftCallback": "libs.fft",
        "FftPlan": "libs.fft",
        "Graph": "driver.graph",
        "IpcHandle": "exchange.ipc",
        "RngGenerator": "libs.rng",
        "SparseMatrix": "libs.sparse",
        "Timing": "measuring.bench",
        "Trial": "tuning",
        "Tuning": "tuning",
        "fuse": "tensor.fusion",
        "jit": "jitting",
        "tune": "tuning",
    }
    _MAKING = ": a device makes buffers, as in dev = open_device(); dev.upload(a) or dev.zeros(n)"

    def __getattr__(name: str) -> object:
        # Library actors are imported on first use.
        if name in ("array_api", "errors", "random", "testing"):
            return _above(name)
        if name not in _MODULE_OF:
            if name[:1].isupper() and (found := _above("compat.atomr")._for_top_level(name)):
                return found
            advice = _MAKING * (name in ("array", "asarray", "empty", "full", "ones", "zeros"))
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}{advice}")
        from importlib import import_module

        from .core import imports

        with imports.lock:
            return getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]


__version__ = "0.1.0"

__all__ = [
    "AskTimeout",
    "Backend",
    "CaptureError",
    "Communicator",
    "CompileError",
    "CompletionStrategy",
    "ContextPoisoned",
    "Device",
    "DeviceFuture",
    "DeviceLoad",
    "DeviceProperties",
    "Event",
    "FftCallback",
    "FftKind",
    "FftPlan",
    "Finding",
    "GemmShape",
    "GpuBuffer",
    "GpuRefStale",
    "GpuRuntimeError",
    "Graph",
    "IncompleteCheckWarning",
    "IpcHandle",
    "JitWarning",
    "Kernel",
    "KernelFault",
    "KernelOp",
    "LibraryError",
    "LibraryNotFound",
    "LinAlgError",
    "MockFallbackWarning",
    "MockLib",
    "MockOptions",
    "Module",
    "NotSupported",
    "NvrtcKernel",
    "OutOfMemory",
    "Pointer",
    "RestartPolicy",
    "RngGenerator",
    "SparseMatrix",
    "Stream",
    "Surface",
    "System",
    "TensorMap",
    "Texture",
    "Timer",
    "Timing",
    "Trial",
    "Tuning",
    "Unrecoverable",
    "default_device",
    "devices",
    "fuse",
    "gpu_available",
    "jit",
    "open_device",
    "raw",
    "set_default_device",
    "tune",
    "webgpu_available",
]
