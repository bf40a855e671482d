"""Turns the log of a failed compilation into an error that says what to do."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence

from cuda_accel.compiler import pytorch
from cuda_accel.compiler.includes import Includes
from cuda_accel.core.errors import CompileError, LibraryNotFound

_MAX_LINES = 30
_THRUST_COMPLEX = (
    r'thrust[/\\](detail[/\\])?complex\b.*(open source file "\w+"|namespace "std" has no member)'
)
_NEEDS_SPECIFIC = "not supported on .target"
_NEEDS_NVCC = (
    "NVRTC takes no host code, and has no host library. Source with either needs nvcc, which "
    "compiler=None chooses once it is there: pip install nvidia-cuda-nvcc. Or else mark functions "
    "as __device__, and use <cuda/std/...> and single CUB headers."
)

# NVIDIA's headers, and the wheel that has them for CUDA 13 and for CUDA 12.
_WHEELS = {
    r"(cub|thrust|cuda|nv)/.*": ("nvidia-cuda-cccl", "nvidia-cuda-cccl-cu12"),
    r"crt/.*": ("nvidia-cuda-crt", "nvidia-cuda-nvcc-cu12"),
    r"cublas(Lt|_\w+)?\.h": ("nvidia-cublas", "nvidia-cublas-cu12"),
    r"cufft(Xt)?\.h": ("nvidia-cufft", "nvidia-cufft-cu12"),
    r"cusolver\w+\.h": ("nvidia-cusolver", "nvidia-cusolver-cu12"),
    r"cusparse(_v2)?\.h": ("nvidia-cusparse", "nvidia-cusparse-cu12"),
    r"cuda_profiler_api\.h": ("nvidia-cuda-profiler-api", "nvidia-cuda-profiler-api-cu12"),
    r"nvtx3/.*": ("nvidia-nvtx", "nvidia-nvtx-cu12"),
    r"curand(_\w+)?\.h": ("nvidia-curand", "nvidia-curand-cu12"),
    r"(cuda|cuda_(fp\d+|bf16|runtime|runtime_api|pipeline|awbarrier)|cuComplex|mma|math_constants"
    r"|vector_types|device_launch_parameters|cooperative_groups(/\w+)?)\.h": (
        "nvidia-cuda-runtime",
        "nvidia-cuda-runtime-cu12",
    ),
}


def refused_names(log: str, names: Sequence[str]) -> set[str]:
    """Those that the compiler found fault with. It had them one to a line."""
    lines = map(int, re.findall(r"__nv_name_map\((\d+)\): error", log))
    return {names[line - 1] for line in lines if line <= len(names)}


def explain(
    name: str, log: str, cuda_major: int, includes: Includes, needs_nvcc: bool = False
) -> Exception:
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

    missing = re.search(r'(?:open source file "|fatal error: )([^"\n]+)(?:"|: No such file)', log)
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
        if missing[1] == "Python.h":
            message += "\nInstall Python's headers, which Debian has in python3-dev."
        elif missing[1].startswith(pytorch.HEADERS) and not needs_nvcc:
            message += "\nInstall PyTorch, for the CPU or for CUDA, or give its include_dirs."
        else:
            message += f"\nIf {missing[1]} is your header, add its folder to include_dirs."
    elif "__nv_name_map" in log:
        message += (
            "\n__nv_name_map holds the names that were asked for. Each must be one __global__ "
            "function, or one __device__ or __constant__ variable, with its namespace."
        )
    if needs_nvcc:
        message += f"\n{_NEEDS_NVCC}"
    elif _NEEDS_SPECIFIC in log:
        message += "\nSuch instructions need a later GPU, or its very own architecture, as sm_90a."
    return CompileError(message, log)
