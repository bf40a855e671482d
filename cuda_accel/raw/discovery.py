"""Find and open NVIDIA's shared libraries."""

from __future__ import annotations

import functools
import os
import sys
from typing import Any, NamedTuple

from cuda_accel.core.errors import LibraryNotFound
from cuda_accel.raw.declarations import declarations


class DriverAbsent(LibraryNotFound):
    """There is no NVIDIA driver library at all, as opposed to one that fails to load."""


class Loaded(NamedTuple):
    """An open library: what `ffi.dlopen` returned, and the file that it came from."""

    handle: Any
    path: str


@functools.cache
def open_library(name: str) -> Loaded:
    """Open the library `name`, for the life of the process."""
    ffi = declarations(name).ffi
    if name == "cuda":
        file = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
        try:
            return Loaded(ffi.dlopen(file), file)
        except OSError as error:
            if f"{file}: cannot open shared object file: No such file" in str(error):
                raise DriverAbsent(f"no NVIDIA driver is installed: {error}") from None
            raise LibraryNotFound(f"the NVIDIA driver does not load: {error}") from None
    from cuda import pathfinder

    try:
        path = pathfinder.load_nvidia_dynamic_lib(name).abs_path
    except RuntimeError as error:
        raise LibraryNotFound(f"{name} was not found: {error}") from None
    return Loaded(ffi.dlopen(path), str(path))


def include_dirs() -> list[str]:
    """The CUDA header folders that belong with the NVRTC in use."""
    root = os.path.dirname(os.path.dirname(open_library("nvrtc").path))
    folders = [os.path.join(root, "include"), os.path.join(root, "include", "cccl")]
    return [folder for folder in folders if os.path.isdir(folder)]
