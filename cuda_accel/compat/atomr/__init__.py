"""atomr-accel 0.10's Python interface, on a GPU or on the mock.

Import this in place of `atomr_accel`, or call `install()` and leave the program's imports as they
are. A system, device, buffer, library or kernel has cuda_accel's own object as `native`.

An expired timeout raises `AskTimeout`, a `GpuRuntimeError`. atomr-accel's cuBLASLt, sparse and
tensor actors have no Python interface: ours are `dev.blaslt`, `dev.sparse` and `dev.tensor`.
"""

import sys
from typing import Any

from ...core.overrides import above
from . import _absent

__version__ = "0.10.0"

#: Each submodule's share of the top level. It is imported on first use.
_EXPORTS = {
    "system": "System",
    "device": """Device DeviceLoad GpuBuffer GpuBufferF32 GpuBufferF64 GpuBufferI32 GpuBufferU32
        GpuBufferU8 GpuBufferC64 GpuBufferC128""",
    "blas": "Blas",
    "rng": "RngGenerator",
    "fft": "Fft",
    "solver": "Solver",
    "cudnn": "Cudnn RnnBwdInputs MultiHeadAttnBwdInputs",
    "nvrtc": "NvrtcKernel KernelArg",
    "graph": "GraphCapture GraphHandle GraphScript",
    "memory": """Memory ManagedBufferF32 IpcMemHandle IpcOpenedMem ipc_get_mem_handle
        ipc_open_mem_handle""",
    "collective": "Collective",
    "errors": """GpuRuntimeError ContextPoisoned OutOfMemory Unrecoverable GpuRefStale LibraryError
        AskTimeout""",
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names.split()}
#: At the top of `cuda_accel`, these name the classes that its own devices give.
_NATIVE = {
    "Blas": ("libs.blas", "Blas"),
    "Fft": ("libs.fft", "Fft"),
    "Solver": ("libs.solver", "Solver"),
    "NvrtcKernel": ("driver.launch.kernel", "Kernel"),
}

__all__ = ["__version__", "install"]
__all__ += _MODULE_OF


def install() -> None:
    """Make `import atomr_accel`, and its submodules, give this package from now on."""
    package = sys.modules[__name__]
    if (present := sys.modules.get("atomr_accel")) not in (None, package):
        raise RuntimeError(f"{present!r} is already imported: call install() before importing it")
    modules = {f"atomr_accel.{name}": __getattr__(name) for name in (*_EXPORTS, "_native")}
    sys.modules.update(modules, atomr_accel=package)
    if _absent.FINDER not in sys.meta_path:
        sys.meta_path.insert(0, _absent.FINDER)


def __getattr__(name: str) -> Any:
    if name in _MODULE_OF:
        globals()[name] = found = getattr(__getattr__(_MODULE_OF[name]), name)
        return found
    if name in _EXPORTS:
        return above(f"compat.atomr.{name}")
    if name == "_native":
        return sys.modules[__name__]
    if name in _absent.UNBUILT:
        return None
    _absent.refuse(name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, *_EXPORTS]


def _for_top_level(name: str) -> Any:
    """What one of atomr-accel's classes is as `cuda_accel.NAME`. None for any other name."""
    if name in _NATIVE:
        module, own_name = _NATIVE[name]
        return getattr(above(module), own_name)
    _absent.refuse(name)
    return __getattr__(name) if name in _MODULE_OF else None
