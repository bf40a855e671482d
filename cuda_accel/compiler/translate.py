"""Compiles for real: one pass for the image, and another for the kernels' C types."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cuda_accel.compiler import debug_types, probe, program, ptx
from cuda_accel.compiler.compiled import Compiled
from cuda_accel.compiler.diagnostics import explain
from cuda_accel.compiler.includes import Includes
from cuda_accel.compiler.names import symbol_table
from cuda_accel.compiler.options import Options, choose_target, virtual, writes_a_file
from cuda_accel.compiler.source import Source
from cuda_accel.core.errors import CompileError
from cuda_accel.core.files import working_folder
from cuda_accel.core.mangling import cxx_name
from cuda_accel.core.signature import Signature

if TYPE_CHECKING:
    from cuda_accel.raw.library import Library

_DEBUG = ("-G", "--device-debug")
# These conflict with -G, or let the optimizer drop parameters from its records.
_NOT_WITH_DEBUG = (
    *_DEBUG, "-lineinfo", "--generate-line-info", "-dopt", "--dopt", "-Ofc", "--Ofast-compile",
)  # fmt: skip


@dataclass(frozen=True)
class _Job:
    nvrtc: Library
    source: Source
    target: str
    flags: Sequence[str]
    names: Sequence[str]
    headers: dict[str, str]

    def run(self, *, checked: bool = False) -> program.Output:
        flags = [f"-arch={self.target}", *self.flags]
        return program.run(self.nvrtc, self.source, flags, self.names, self.headers, checked)


def translate(
    nvrtc: Library,
    source: Source,
    options: Options,
    names: Sequence[str],
    includes: Includes,
    typed: bool,
) -> Compiled:
    version = program.version_of(nvrtc)
    target = choose_target(options.arch, program.known_architectures(nvrtc), version)
    # NVRTC looks beside the program's name, which for a bare name is the working folder. That may
    # have changed since the call.
    elsewhere = source.folder != working_folder()
    if source.folder and elsewhere and (includes.names or not includes.fingerprint):
        source = replace(source, name=os.path.join(source.folder, source.name))
    flags = [f"-I{folder}" for folder in (*options.folders, *includes.vendor_folders)]
    if version >= (12, 9):
        # NVRTC's own cache calls cuInit, after which a forked child could not use CUDA.
        flags.append("--no-cache")
    if "cuda.h" in includes.names:
        # It declares host functions, which NVRTC otherwise refuses even if nothing calls them.
        flags.append("-default-device")
    flags = [flag for flag in flags if flag not in options.flags] + list(options.flags)
    job = _Job(nvrtc, source, target, flags, names, includes.supplied)

    try:
        output = job.run()
    except CompileError as error:
        raise explain(source.name, error.log, version[0], includes) from None
    if output.lto:
        return Compiled(output.lto, "", output.log, {}, {})

    code = ptx.without_comments(output.ptx)
    kernels = ptx.kernels_of(code)
    if typed:
        flags = [flag for flag in flags if not writes_a_file(flag)]
        job = replace(job, target=virtual(target), flags=flags)
        known = {symbol: signature for symbol, signature in kernels.items() if not signature}
        if len(known) < len(kernels) and _can_debug(version, source, includes):
            known |= _types_from_records(job, kernels)
        untyped = {symbol: kernels[symbol] for symbol in kernels if symbol not in known}
        kernels = kernels | known | _types_from_probe(job, untyped, output.lowered)

    symbols = symbol_table(kernels, ptx.variables_of(code), output.lowered)
    image = output.cubin or output.ptx.encode()
    return Compiled(image, output.ptx, output.log, kernels, symbols)


def _can_debug(version: tuple[int, int], source: Source, includes: Includes) -> bool:
    """Before 12.8, a function made by a macro spoils the records, with much noise on stderr."""
    texts = (source.text, *includes.headers.values())
    return version >= (12, 8) or not any(re.search(r"#\s*define\s+\w+\(", text) for text in texts)


def _types_from_records(job: _Job, kernels: dict[str, Signature]) -> dict[str, Signature]:
    flags = [*(flag for flag in job.flags if not flag.startswith(_NOT_WITH_DEBUG)), "-G"]
    if not any(flag in _DEBUG for flag in job.flags):
        flags.append("-U__CUDACC_DEBUG__")  # Both passes must see the same source.
    # Code that builds only when optimized is still valid.
    with contextlib.suppress(CompileError):
        return debug_types.signatures(kernels, replace(job, flags=flags).run(checked=True).ptx)
    return {}


def _types_from_probe(
    job: _Job, kernels: dict[str, Signature], lowered: dict[str, str]
) -> dict[str, Signature]:
    given = {symbol: name for name, symbol in lowered.items()}
    spellings = {symbol: given.get(symbol) or cxx_name(symbol) for symbol in kernels}
    source = replace(job.source, text=f"{job.source.text}\n{probe.TEMPLATES}")
    return probe.probe(
        kernels, spellings, lambda names: replace(job, source=source, names=names).run().lowered
    )
