"""Load and store callbacks: from CUDA C++ to what cuFFT links into a plan."""

from __future__ import annotations

import dataclasses
import os
import re
from collections.abc import Iterable

from ....compiler import compile_source, read_source
from ....core.dtypes import DType
from ....core.errors import CompileError, NotSupported
from ....raw.library import Library
from ....raw.versions import dotted

PathLike = os.PathLike[str]

#: For each dtype, its C type and the end of its name in `cufftXtCallbackType`.
_TYPES = {
    "complex64": ("float2", "COMPLEX"),
    "complex128": ("double2", "COMPLEX_DOUBLE"),
    "float32": ("float", "REAL"),
    "float64": ("double", "REAL_DOUBLE"),
}

# cuFFT fixes a callback's data pointer when it makes the plan. So it is given this adapter, and a
# slot that holds the pointer for each execution. The assertion turns a wrong signature, which would
# convert silently or fail to link, into a compiler's error.
_ADAPTER = """
#line 1 "the adapter of the {role} callback"
__device__ char cuda_accel_expects({result} (*)(void*, unsigned long long, {element}void*, void*));
__device__ char cuda_accel_expects({result} (*)(void*, unsigned long, {element}void*, void*));
static_assert(sizeof(cuda_accel_expects({name})), "");
__device__ {result} cuda_accel_{role}(
    void* buffer, unsigned long long offset, {element}void* slot, void* shared
) {{
    return {name}(buffer, offset, {argument}*(void* const*)slot, shared);
}}
"""
_NAME = r"[A-Za-z_]\w*(::[A-Za-z_]\w*)*(<[\w:, <>-]*>)?"


class FftCallback:
    """A `__device__` function that loads each input, or stores each output, of an FFT plan.

    `source` is CUDA C++ as text or a path object, and `name` the function in it. `options` and
    `include_dirs` are those of `dev.compile`. It is compiled by `dev.fft.plan`.

    With T the plan's float, double, float2 or double2, the signatures are
    `T load(void* buffer, unsigned long long offset, void* data, void* shared)` and
    `void store(void* buffer, unsigned long long offset, T element, void* data, void* shared)`.

    - `offset` may be a size_t, and counts elements, gaps included. Calls come in any order.
    - `data` is the execution's `load_data` or `store_data`, or null. It counts as written unless it
      is read-only. `shared` has no memory behind it.
    - What both sources define must be static, inline or a template, since they are linked together.
    - A load for "C2R" or "Z2D" must give Hermitian data, or the result is undefined.
    - cuFFT may use `out` for intermediate values, even with a store callback.
    """

    def __init__(
        self,
        source: str | PathLike,
        name: str,
        *,
        options: str | Iterable[str] = (),
        include_dirs: str | PathLike | Iterable[str | PathLike] = (),
    ) -> None:
        if not isinstance(name, str):
            raise TypeError(f"name must be a str, not {type(name).__name__}")
        if not re.fullmatch(_NAME, name, re.ASCII):
            raise ValueError(f"{name!r} is not the name of a function, such as 'window<float>'")
        # Resolved now: a worker may compile it later, or in another folder.
        folders = [include_dirs] if isinstance(include_dirs, str | os.PathLike) else include_dirs
        self._source = read_source(source)
        self._name = name
        self._options = options if isinstance(options, str) else tuple(options)
        self._folders = tuple(os.path.abspath(folder) for folder in folders)

    def __repr__(self) -> str:
        return f"<FftCallback {self._name} in {self._source.name}>"


def compile_callback(
    callback: FftCallback, role: str, dtype: DType, arch: str, nvrtc: Library
) -> bytes:
    """LTO-IR that defines `cuda_accel_<role>`. The role is "load" or "store"."""
    ctype, name = _TYPES[dtype.name][0], callback._name
    result, element, argument = (
        (ctype, "", "") if role == "load" else ("void", f"{ctype} element, ", "element, ")
    )
    adapter = _ADAPTER.format(
        role=role, name=name, result=result, element=element, argument=argument
    )
    source = dataclasses.replace(callback._source, text=f"{callback._source.text}\n{adapter}")
    try:
        return compile_source(
            source, arch=arch, output="lto", nvrtc=nvrtc,
            options=callback._options, include_dirs=callback._folders,
        ).image  # fmt: skip
    except CompileError as error:
        raise CompileError(
            f"{error}\nThis plan's {role} callback must be: __device__ {result} {name}"
            f"(void* buffer, unsigned long long offset, {element}void* data, void* shared)",
            error.log,
        ) from None


def attach(lib: Library, plan: int, role: str, dtype: DType, image: bytes, slot: int) -> object:
    """Give a callback to a plan that has been created but not yet made.

    cuFFT keeps the pointers and reads them later, so keep what this returns as long as the plan.
    """
    kind = getattr(lib, f"CUFFT_CB_{'LD' if role == 'load' else 'ST'}_{_TYPES[dtype.name][1]}")
    name = f"cuda_accel_{role}".encode()
    info = lib.ffi.new("void*[]", [lib.ffi.cast("void*", slot)])
    getattr(lib, setter(lib))(plan, name, image, len(image), kind, info)
    return name, image, info


def setter(lib: Library) -> str:
    """CUDA 12's library exports the plain name too, but with other parameters."""
    symbol = "cufftXtSetJITCallback" if lib.version >= (12,) else "__cufftXtSetJITCallback_12_7"
    if not lib.has(symbol):
        raise NotSupported(
            f"callbacks need cuFFT 11.3 (CUDA 12.6 Update 2) or newer, but {lib.path} is "
            f"{dotted(lib.version)}: run `pip install --upgrade nvidia-cufft-cu12`",
            library=lib.name,
            function=symbol,
        )
    return symbol
