"""CUDA from plain Python. Start with `open_device`. Importing this touches no CUDA."""

from typing import TYPE_CHECKING as _TYPE_CHECKING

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
    KernelFault,
    LibraryError,
    LibraryNotFound,
    LinAlgError,
    MockFallbackWarning,
    NotSupported,
    OutOfMemory,
    Unrecoverable,
)
from .core.info import DeviceLoad, DeviceProperties
from .core.options import RestartPolicy
from .core.protocols import Backend, CompletionStrategy, FftKind, GemmShape, KernelOp
from .device import Device
from .driver.arguments import Pointer
from .driver.control import Event, Stream, Timer
from .driver.kernel import Kernel
from .driver.module import Module
from .mock.lib import MockLib
from .mock.options import MockOptions
from .system import System, devices, gpu_available, open_device, webgpu_available

if _TYPE_CHECKING:
    from .libs.fft import FftCallback, FftPlan
    from .libs.rng import RngGenerator
    from .libs.sparse import SparseMatrix
else:
    _LIBRARY_OF = {
        "FftCallback": "fft",
        "FftPlan": "fft",
        "RngGenerator": "rng",
        "SparseMatrix": "sparse",
    }

    def __getattr__(name: str) -> object:
        # Library actors are imported on first use.
        if name not in _LIBRARY_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        from importlib import import_module

        return getattr(import_module(f".libs.{_LIBRARY_OF[name]}", __name__), name)


__version__ = "0.1.0"

#: atomr-accel's name.
NvrtcKernel = Kernel

__all__ = [
    "AskTimeout",
    "Backend",
    "CaptureError",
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
    "GemmShape",
    "GpuBuffer",
    "GpuRefStale",
    "GpuRuntimeError",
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
    "System",
    "Timer",
    "Unrecoverable",
    "devices",
    "gpu_available",
    "open_device",
    "raw",
    "webgpu_available",
]
