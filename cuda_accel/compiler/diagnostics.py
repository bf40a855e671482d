"""Turns the log of a failed compilation into an error that says what to do."""

from __future__ import annotations

import os
import re

from cuda_accel.compiler.includes import Includes
from cuda_accel.core.errors import CompileError, LibraryNotFound

_MAX_LINES = 30
_THRUST_COMPLEX = (
    r'thrust[/\\](detail[/\\])?complex\b.*(open source file "\w+"|namespace "std" has no member)'
)

# NVIDIA's headers, and the wheel that has them for CUDA 13 and for CUDA 12.
_WHEELS = {
    r"(cub|thrust|cuda|nv)/.*": ("nvidia-cuda-cccl", "nvidia-cuda-cccl-cu12"),
    r"crt/.*": ("nvidia-cuda-crt", "nvidia-cuda-nvcc-cu12"),
    r"curand(_\w+)?\.h": ("nvidia-curand", "nvidia-curand-cu12"),
    r"(cuda|cuda_(fp\d+|bf16|runtime|runtime_api|pipeline|awbarrier)|cuComplex|mma|math_constants"
    r"|vector_types|device_launch_parameters|cooperative_groups(/\w+)?)\.h": (
        "nvidia-cuda-runtime",
        "nvidia-cuda-runtime-cu12",
    ),
}


def explain(name: str, log: str, cuda_major: int, includes: Includes) -> Exception:
    for path, problem in includes.damaged.items():
        if f"{os.path.basename(path)}(" in log:
            return ValueError(problem)
    installed = includes.vendor_folders
    lines = [line for line in log.splitlines() if line.strip()]
    first = next(
        (i for i, line in enumerate(lines) if re.search(r"\b(error|fatal)\b *[:#]", line)), 0
    )
    shown = lines[first : first + _MAX_LINES]
    if len(lines) > first + _MAX_LINES:
        shown.append("... (the error's .log has the rest)")
    message = "\n".join([f"{name} did not compile:", *shown])

    missing = re.search(r'(?:cannot|could not) open source file "([^"]+)"', log)
    if lines and re.search(_THRUST_COMPLEX, lines[first]):
        message = (
            f"{name} did not compile:\n{lines[first]}\nThis version of <thrust/complex.h> needs "
            "the host's library, which NVRTC lacks. Include <cuda/std/complex> and use "
            "cuda::std::complex, which has the same layout and functions."
        )
    elif missing:
        for pattern, wheels in _WHEELS.items():
            if re.fullmatch(pattern, missing[1]):
                return LibraryNotFound(
                    f"{message}\n{missing[1]} is not in {installed or 'any installed package'}. "
                    f"Install it with: pip install {wheels[cuda_major < 13]}"
                )
        message += (
            f"\nIf {missing[1]} is your header, add its folder to include_dirs. NVRTC has no host "
            "library: use <cuda/std/...> for C++'s, and single CUB headers for <cub/cub.cuh>."
        )
    elif "__nv_name_map" in log:
        message += (
            "\n__nv_name_map holds the names that were asked for. Each must be one __global__ "
            "function, or one __device__ or __constant__ variable, with its namespace."
        )
    return CompileError(message, log)
