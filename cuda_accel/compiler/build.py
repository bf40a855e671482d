"""`compile_source`: the cache in front of NVRTC."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal

from cuda_accel import raw
from cuda_accel.compiler import cache as kernel_cache
from cuda_accel.compiler.compiled import Compiled
from cuda_accel.compiler.directives import requests_in
from cuda_accel.compiler.includes import scan
from cuda_accel.compiler.names import checked_names
from cuda_accel.compiler.options import Folder, read_options, virtual
from cuda_accel.compiler.program import version_of
from cuda_accel.compiler.source import Source, read_source
from cuda_accel.raw import discovery
from cuda_accel.raw.platform import requested_backend

if TYPE_CHECKING:
    from cuda_accel.raw.library import Library


def compile_source(
    source: str | os.PathLike[str] | Source,
    *,
    arch: str,
    output: Literal["cubin", "ptx", "lto"] = "cubin",
    names: str | Iterable[str] = (),
    options: str | Iterable[str] = (),
    include_dirs: Folder | Iterable[Folder] = (),
    nvrtc: Library | None = None,
    cache: bool = True,
    typed: bool = True,
) -> Compiled:
    """Compiles CUDA C++ for `arch`, such as "sm_90". Any thread may call it.

    The image is PTX if `output` says so, if the architecture is virtual ("compute_90"), or if it
    is too new for this NVRTC. `names` lists template instances and other C++ names to look up. An
    `-arch` in `options` wins over `arch`. For "lto" it is LTO-IR, for a library to link into its
    own kernels, and the result lists no kernels or symbols. Without `typed`, signatures hold only
    the widths that PTX shows, which saves a second compilation.

    Raises `CompileError` for bad code or options, `LibraryNotFound` for a missing NVRTC or NVIDIA
    header, and `NotSupported` for an architecture that is too old.
    """
    if output not in ("cubin", "ptx", "lto"):
        raise ValueError(f"output must be 'cubin', 'ptx' or 'lto', not {output!r}")
    source = read_source(source)
    names = checked_names(names)
    chosen = read_options(arch, options, include_dirs)
    if output != "cubin":
        chosen = chosen._replace(arch=virtual(chosen.arch))
    if output == "lto":
        chosen = chosen._replace(flags=(*chosen.flags, "-dlto", "-rdc=true"))
    nvrtc = nvrtc or raw.load("nvrtc", requested_backend(None) or "cuda")
    needs_headers = chosen.pre_includes or requests_in(source.text) != ((), True)
    vendor_folders = discovery.include_dirs() if needs_headers else []
    includes = scan(source, chosen, vendor_folders, keep=cache)

    key = None
    if cache and chosen.cacheable and includes.fingerprint:
        # Patch releases have the same path and version.
        build = kernel_cache.stamp(discovery.open_library("nvrtc").path)
        compiler = nvrtc.path, version_of(nvrtc), build, typed
        inputs = source.text, source.name, chosen, names, includes.fingerprint
        key = kernel_cache.key_for(compiler, *inputs)
        if found := kernel_cache.load(key):
            return found

    # Imported here, since a cache hit needs none of it.
    from cuda_accel.compiler.translate import translate

    compiled = translate(nvrtc, source, chosen, names, includes, typed)
    # A header saved during the compilation would leave the new code under the old key.
    if key and scan(source, chosen, vendor_folders, keep=True) == includes:
        kernel_cache.store(key, compiled)
    return compiled
