"""An nvcc command line, carried out by NVRTC."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ... import raw
from ...compiler import Compiled, Source, compile_source, read_source
from ...compiler.program import known_architectures
from ...core.errors import GpuRuntimeError
from ...core.files import working_folder
from ...raw.resources import kernel_file
from ._binding import backend

StrPath = str | os.PathLike[str]

#: These concern the host compiler, the linker or the output, or NVRTC does the same unasked.
_DROPPED = re.compile(
    r"-[OlL].+|-m64|--?(g|debug|v|verbose|c|compile|keep|ptx|cubin|fatbin|dlink|device-link"
    r"|Wno-deprecated-\S+|expt-relaxed-constexpr|(expt-)?extended-lambda|res-usage|resource-usage)"
)
_DROPPED_WITH_VALUE = re.compile(
    r"--?(O|optimize|l|library|L|library-path|m|machine|x|o|output-file|ccbin|compiler-bindir"
    r"|Xcompiler|compiler-options|Xlinker|linker-options|Xnvlink|cudart|default-stream"
    r"|arch|gpu-architecture|code|gpu-code|gencode|generate-code|rdc|relocatable-device-code)"
)
#: nvcc takes the value as the next word too, and NVRTC only after "=".
_KEPT_WITH_VALUE = re.compile(
    r"--?(ftz|fmad|prec-div|prec-sqrt|maxrregcount|Xptxas|ptxas-options|diag-suppress|isystem"
    r"|std|I|include-path|include|pre-include|D|define-macro|U|undefine-macro)"
)
_RENAMED = {"-isystem": "-I", "-Xptxas": "--ptxas-options"}


def nvrtc_options(options: Iterable[str]) -> Iterator[str]:
    """Whatever is not known here is left for NVRTC to take or refuse."""
    words = iter(options)
    for word in words:
        flag, equals, value = word.partition("=")
        kept = _KEPT_WITH_VALUE.fullmatch(flag)
        if kept or _DROPPED_WITH_VALUE.fullmatch(flag):
            value = value if equals else next(words, "")
            if kept:
                yield f"{_RENAMED.get(flag, flag)}={value}"
        elif not _DROPPED.fullmatch(word):
            yield word


def build(
    source: str | None,
    source_file: StrPath | None,
    options: list[str],
    include_dirs: Iterable[StrPath],
    wanted: tuple[int, int] | None,
    device: tuple[int, int],
) -> Compiled:
    """Code that runs on `device`. Every failure is a `RuntimeError`, as from a failed nvcc."""
    try:
        nvrtc = raw.load("nvrtc", backend())
        own = 10 * device[0] + device[1]
        asked = own if wanted is None else 10 * wanted[0] + wanted[1]
        # Programs name architectures that no compiler has any more. Their code suits later ones.
        asked = min((n for n in known_architectures(nvrtc) if asked <= n <= own), default=asked)
        if source is None:
            text = read_source(Path(os.fsdecode(source_file or "")))
        else:
            text = Source(source, folder=working_folder())
        return compile_source(
            text,
            arch=f"sm_{asked}",
            output="cubin" if asked == own else "ptx",
            options=[
                f"--pre-include={kernel_file('nvcc.cuh')}",
                "-default-device",
                *nvrtc_options(options),
            ],
            include_dirs=[folder for folder in include_dirs if folder],
            nvrtc=nvrtc,
            typed=False,
        )
    except (GpuRuntimeError, OSError, ValueError) as error:
        message = f"{error}\nThe options were: {' '.join(options)}"
        if "-lcublas_device" in options:
            message += "\nKernels cannot call cuBLAS since CUDA 10: use blas.CUBLAS from the host."
        raise RuntimeError(message) from error
