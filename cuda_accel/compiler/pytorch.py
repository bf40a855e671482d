"""What nvcc needs for a PyTorch extension's source. PyTorch is found, and never imported."""

from __future__ import annotations

import importlib.util
import os
import sysconfig
from collections.abc import Iterable

from cuda_accel.compiler.options import Options

HEADERS = ("torch/", "ATen/", "c10/")
# Only a build of PyTorch for CUDA has this, and no kernel depends on what it says.
_CUDA_BUILD = "c10/cuda/impl/cuda_cmake_macros.h"


def for_extension(options: Options, headers: Iterable[str]) -> Options:
    """With its folders after the user's, if those `headers` include one of PyTorch's."""
    if not any(name.startswith(HEADERS) for name in headers) or not (root := _include_folder()):
        return options
    if any(os.path.isdir(os.path.join(folder, "torch")) for folder in options.folders):
        own: tuple[str, ...] = ()
    else:
        own = root, os.path.join(root, "torch", "csrc", "api", "include")
    folders = (*options.folders, *own, sysconfig.get_path("include"))
    # PyTorch's own build gives every extension these.
    flags = ["--expt-relaxed-constexpr"]
    if not any(flag.lstrip("-").startswith("std=") for flag in options.flags):
        flags.append("-std=c++20" if _needs_cxx20(root) else "-std=c++17")
    if not any(os.path.isfile(os.path.join(folder, _CUDA_BUILD)) for folder in folders):
        flags.append("-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE")
    return options._replace(folders=folders, flags=(*options.flags, *flags))


def _include_folder() -> str | None:
    try:
        spec = importlib.util.find_spec("torch")
    except ValueError:
        return None  # What stands in sys.modules under that name is no package.
    for package in (spec and spec.submodule_search_locations) or ():
        if os.path.isdir(folder := os.path.join(package, "include")):
            return folder
    return None


def _needs_cxx20(root: str) -> bool:
    try:
        with open(os.path.join(root, "ATen", "ATen.h"), "rb") as file:
            return b"C++20" in file.read()
    except OSError:
        return False
