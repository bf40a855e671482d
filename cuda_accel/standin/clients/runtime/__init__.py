"""The part of CUDA's runtime API that arrays and kernels need, over the mock's driver.

NVIDIA's runtime works through undocumented tables of the driver's. cuda-bindings, and CuPy through
it, reach that runtime by a table of C functions, whose entries are replaced with these.
"""

from __future__ import annotations

import ctypes
import re
from typing import TYPE_CHECKING, Any

from ...callbacks import address_of
from .images import Images
from .properties import Properties

if TYPE_CHECKING:
    from ...process import StandIn

#: The driver's type for each of the runtime's, by the first pattern that fits.
_TYPES = {
    r"\*": "uintptr_t",
    "cudaMemLocation$": "CUmemLocation",
    "cudaExtent$": "CUextent3D",
    "cudaIpcMemHandle_t": "CUipcMemHandle",
    "cudaIpcEventHandle_t": "CUipcEventHandle",
    "cudaError_t": "int",
    r"_t\b|LONG": "uintptr_t",
    "unsigned": "unsigned",
    "": "int",
}


class Runtime(Images, Properties):
    pass


def _prototype(signature: str) -> str:
    result, _, parameters = signature.removesuffix(")").partition("(")
    kinds = [
        next(kind for pattern, kind in _TYPES.items() if re.search(pattern, each))
        for each in (result, *parameters.split(", "))
        if each != "void"
    ]
    return f"{kinds[0]}(*)({', '.join(kinds[1:]) or 'void'})"


def replace_functions(module: Any, stand_in: StandIn) -> None:
    runtime, driver, table = Runtime(stand_in), stand_in.driver, module.__pyx_capi__
    void, anything = ctypes.c_void_p, ctypes.py_object
    name_of = ctypes.PYFUNCTYPE(void, anything)(("PyCapsule_GetName", ctypes.pythonapi))
    capsule = ctypes.PYFUNCTYPE(anything, void, void, void)(("PyCapsule_New", ctypes.pythonapi))
    for name in [name for name in table if name.startswith("cuda")]:
        signature = name_of(table[name])
        if function := runtime.function(name):
            prototype = _prototype(ctypes.string_at(signature).decode())
        elif ctypes.string_at(signature).startswith(b"cudaError_t"):
            why, prototype = f"the mock does not model the runtime's {name}", "int(*)(void)"
            function = lambda why=why: driver.refuse(why)  # noqa: E731
        else:
            continue
        table[name] = capsule(address_of(driver.ffi, prototype, function), signature, None)
