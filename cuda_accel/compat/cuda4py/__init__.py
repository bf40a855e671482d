"""cuda4py 1.4.4's interface, for today's CUDA and for the mock. It needs no nvcc.

Import this in place of `cuda4py`, or call `install()` and leave the program's imports as they are.

Unlike in cuda4py, allocating 0 bytes works, `Device.integrated` reads the right attribute, and an
RNN's backward pass can be repeated. An architecture too old for NVRTC becomes the oldest that it
has. For a cubin, only the sizes of a launch's arguments are checked, from CUDA 12.4's driver on.
"""

import importlib
import sys
from typing import Any

from . import _cffi, _constants, _py
from ._base import CU
from ._binding import CUDARuntimeError
from ._cffi import initialize
from ._constants import *  # noqa: F403
from ._context import Context
from ._devices import Device, Devices
from ._memory import MemAlloc, MemAllocManaged, MemHostAlloc, Memory
from ._module import Function, Module, skip

__all__ = [
    "CU",
    "CUDARuntimeError",
    "Context",
    "Device",
    "Devices",
    "Function",
    "MemAlloc",
    "MemAllocManaged",
    "MemHostAlloc",
    "Memory",
    "Module",
    "get_ffi",
    "initialize",
    "install",
    "skip",
]
__all__ += [name for name in vars(_constants) if name.startswith("CU")]


def get_ffi() -> Any:
    """A `cffi.FFI` that knows the driver's types as cuda4py declares them, with int handles."""
    return _cffi.ffi


def install() -> None:
    """Make `import cuda4py`, and its submodules, give this package from now on in this process."""
    package = sys.modules[__name__]
    if (present := sys.modules.get("cuda4py")) not in (None, package):
        raise RuntimeError(f"{present!r} is already imported: call install() before importing it")
    libraries = ("blas", "cudnn", "cufft", "curand")
    modules = [importlib.import_module(f"{__name__}.{name}") for name in libraries]
    for module in (package, _cffi, _py, *modules):
        sys.modules["cuda4py" + module.__name__.removeprefix(__name__)] = module
