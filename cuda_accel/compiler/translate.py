"""Compiles for real: one pass for the image, and one with debugging records for the C types."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from cuda_accel.compiler import program, ptx
from cuda_accel.compiler.compiled import Compiled
from cuda_accel.compiler.debug_types import with_c_types
from cuda_accel.compiler.diagnostics import explain
from cuda_accel.compiler.includes import Includes
from cuda_accel.compiler.names import symbol_table
from cuda_accel.compiler.options import Options, choose_target, virtual
from cuda_accel.compiler.shims import shim_headers
from cuda_accel.compiler.source import Source
from cuda_accel.core.errors import CompileError

if TYPE_CHECKING:
    from cuda_accel.raw.library import Library

_DEBUG = ("-G", "--device-debug")
# These conflict with -G, or let the optimizer drop parameters from its records.
_NOT_WITH_DEBUG = (
    *_DEBUG, "-lineinfo", "--generate-line-info", "-dopt", "--dopt", "-Ofc", "--Ofast-compile",
)  # fmt: skip


def translate(
    nvrtc: Library,
    source: Source,
    options: Options,
    names: Sequence[str],
    includes: Includes,
    vendor_folders: list[str],
) -> Compiled:
    version = program.version_of(nvrtc)
    target = choose_target(options.arch, program.known_architectures(nvrtc), version)
    folders = [*options.folders, *vendor_folders]
    # NVRTC looks beside the program's name by itself, which for a bare name is the working folder.
    elsewhere = source.folder not in (None, os.path.dirname(os.path.abspath(source.name)))
    if source.folder and elsewhere:
        folders.insert(0, source.folder)
    headers = shim_headers(folders) if includes.names else {}
    common = [f"-I{folder}" for folder in folders]
    if version >= (12, 9):
        # NVRTC's own cache calls cuInit, after which a forked child could not use CUDA.
        common.append("--no-cache")
    if "cuda.h" in includes.names:
        # It declares host functions, which NVRTC otherwise refuses even if nothing calls them.
        common.append("-default-device")
    common = [flag for flag in common if flag not in options.flags]

    try:
        flags = [f"-arch={target}", *common, *options.flags]
        output = program.run(nvrtc, source, flags, names, headers)
    except CompileError as error:
        raise explain(source.name, error.log, version[0], vendor_folders) from None

    code = ptx.without_comments(output.ptx)
    kernels = ptx.kernels_of(code)
    if any(kernels.values()):
        flags = [f"-arch={virtual(target)}", *common, *_debug_flags(options.flags)]
        # Code that builds only when optimized is still valid; it is checked by its PTX's widths.
        with contextlib.suppress(CompileError):
            kernels = with_c_types(kernels, program.run(nvrtc, source, flags, names, headers).ptx)
    symbols = symbol_table([*kernels, *ptx.variables_of(code)], output.lowered)
    return Compiled(output.cubin or output.ptx.encode(), output.ptx, output.log, kernels, symbols)


def _debug_flags(flags: Sequence[str]) -> list[str]:
    kept = [flag for flag in flags if not flag.startswith(_NOT_WITH_DEBUG)]
    if any(flag in _DEBUG for flag in flags):
        return [*kept, "-G"]
    # Both passes must see the same source.
    return [*kept, "-G", "-U__CUDACC_DEBUG__"]
