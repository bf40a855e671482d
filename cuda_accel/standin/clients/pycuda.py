"""PyCUDA, which runs nvcc itself.

Each source is kept in the kernel cache, for findings to name.
"""

from __future__ import annotations

import ctypes
import functools
import hashlib
import os
import re
from typing import TYPE_CHECKING, Any

from ...compiler import cache
from ...core.files import replacing
from ...raw import discovery, programs

if TYPE_CHECKING:
    from ..process import StandIn

# Its reductions end with a warp in lockstep and no `__syncwarp`. That is a race, and not one that
# its users can mend.
_LAST_WARP = re.compile(r"if \(BLOCK_SIZE >= \d+\) +smem\[tid\] = REDUCE\(smem\[tid\], .*;$", re.M)


def load_curand(pycuda: Any, stand_in: StandIn) -> None:
    """It links to it for tables of numbers, which need no GPU, and does not look in wheels."""
    if file := discovery.installed_file("curand"):
        ctypes.CDLL(file)


def adapt(compiler: Any, stand_in: StandIn) -> None:
    """In place of a cubin it gets a fatbin, which has the PTX too."""
    compile_plain = compiler.compile_plain

    @functools.wraps(compile_plain)
    def with_ptx(
        source: str,
        options: list[str],
        keep: bool,
        nvcc: str,
        cache_dir: Any,
        target: str = "cubin",
    ) -> Any:
        if target == "cubin":
            target, options = "fatbin", [*options, "-Xfatbin=-compress=false"]
        lines = [] if "-G" in options else ["-lineinfo"]
        source = _kept(_LAST_WARP.sub(r"\g<0>  // cuda_accel: ignore[races]", str(source)))
        return compile_plain(source, [*options, *lines], keep, nvcc, cache_dir, target)

    compiler.compile_plain = with_ptx
    # It looks in lib64, which wheels lack.
    compiler.DynamicModule._locate_cuda_libdir = _static_libraries


def _static_libraries(module: object) -> tuple[str, str]:
    return os.path.dirname(programs.device_runtime()), "lib%s.a"


def _kept(source: str) -> str:
    """PyCUDA deletes the file that it compiles. Findings and waivers need one that stays."""
    folder, text = os.path.abspath(os.path.join(cache.folder(), "pycuda")), source.encode()
    path = os.path.join(folder, f"{hashlib.sha256(text).hexdigest()[:16]}.cu")
    try:
        os.makedirs(folder, mode=0o700, exist_ok=True)
        with replacing(path) as file:
            file.write(text)
    except OSError:
        return source
    return source if re.search(r'["\\\n]', path) else f'#line 1 "{path}"\n{source}'
