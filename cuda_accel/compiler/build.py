"""`compile_source`: the choice of compiler, and the cache in front of it."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal

from cuda_accel import raw
from cuda_accel.compiler import cache as kernel_cache
from cuda_accel.compiler import dialect, pytorch
from cuda_accel.compiler.compiled import Compiled
from cuda_accel.compiler.diagnostics import explain, refused_names
from cuda_accel.compiler.directives import requests_in
from cuda_accel.compiler.includes import Includes, scan
from cuda_accel.compiler.names import checked_names
from cuda_accel.compiler.options import (
    Folder,
    Options,
    option_words,
    read_options,
    specific,
    virtual,
)
from cuda_accel.compiler.program import version_of
from cuda_accel.compiler.source import Source, read_source
from cuda_accel.core.errors import CompileError, LibraryNotFound
from cuda_accel.raw import discovery, programs
from cuda_accel.raw.platform import requested_backend

if TYPE_CHECKING:
    from cuda_accel.raw.library import Library

Compiler = Literal["nvrtc", "nvcc"] | None


def compile_source(
    source: str | os.PathLike[str] | Source,
    *,
    arch: str,
    output: Literal["cubin", "ptx", "lto"] = "cubin",
    names: str | Iterable[str] = (),
    options: str | Iterable[str] = (),
    include_dirs: Folder | Iterable[Folder] = (),
    compiler: Compiler = "nvrtc",
    nvrtc: Library | None = None,
    cache: bool = True,
    typed: bool = True,
) -> Compiled:
    """Compiles CUDA C++ for `arch`, such as "sm_90". Any thread may call it.

    The image is PTX if `output` says so, if the architecture is virtual ("compute_90"), or if it
    is too new for this NVRTC. `names` lists template instances and other C++ names to look up. An
    `-arch` in `options` wins over `arch`. For "lto" it is LTO-IR, for a library to link into its
    own kernels, and the result lists no kernels or symbols. Without `typed`, signatures hold only
    the widths that PTX shows, which saves a second compilation. A `compiler` of None is NVRTC, or
    nvcc for source that has host code. nvcc's cubin comes in a fatbin.

    Raises `CompileError` for bad code or options, `LibraryNotFound` for a missing NVRTC or NVIDIA
    header, and `NotSupported` for an architecture that is too old.
    """
    if output not in ("cubin", "ptx", "lto"):
        raise ValueError(f"output must be 'cubin', 'ptx' or 'lto', not {output!r}")
    if compiler not in ("nvrtc", "nvcc", None):
        raise ValueError(f"compiler must be 'nvrtc', 'nvcc' or None, not {compiler!r}")
    source = read_source(source)
    names = checked_names(names)
    chosen = read_options(arch, options, include_dirs)
    if output != "cubin":
        chosen = chosen._replace(arch=virtual(chosen.arch))
    if output == "lto":
        chosen = chosen._replace(flags=(*chosen.flags, "-dlto", "-rdc=true"))
    request = _Request(source, names, chosen, cache, typed)
    if compiler == "nvcc":
        return _by_nvcc(request)
    nvrtc = nvrtc or raw.load("nvrtc", requested_backend(None) or "cuda")
    return _by_nvrtc(request, nvrtc, may_switch=compiler is None)


def compile_sources(
    sources: Sequence[Source],
    *,
    names: str | Iterable[str],
    options: str | Iterable[str],
    **rest: Any,
) -> list[Compiled]:
    """Several are made relocatable. Each of `names` is looked for in all of them."""
    if len(sources) == 1:
        return [compile_source(sources[0], names=names, options=options, **rest)]
    words, names = [*option_words(options), "-rdc=true"], checked_names(names)
    built, unmet = [], dict.fromkeys(names)
    for source in sources:
        own = list(names)
        while True:
            try:
                built.append(compile_source(source, names=own, options=words, **rest))
                break
            except CompileError as error:
                if not (refused := refused_names(error.log, own)):
                    raise
                own = [name for name in own if name not in refused]
        unmet = {name: None for name in unmet if name not in own}
    if unmet:
        raise CompileError(f"none of the sources has {', '.join(unmet)}, as a kernel or variable")
    return built


@dataclass(frozen=True)
class _Request:
    source: Source
    names: tuple[str, ...]
    options: Options
    cache: bool
    typed: bool

    def scan(self, vendor_folders: list[str]) -> Includes:
        return scan(self.source, self.options, vendor_folders, keep=self.cache)

    def key(self, includes: Includes, *compiler: object) -> str | None:
        """None if the result may not be kept."""
        if not (self.cache and self.options.cacheable and includes.fingerprint):
            return None
        inputs = self.source.text, self.source.name, self.options, self.names, self.typed
        return kernel_cache.key_for(compiler, *inputs, includes.fingerprint)

    def is_as_scanned(self, includes: Includes) -> bool:
        """A header saved during the compilation would leave the new code under the old key."""
        return self.scan(includes.vendor_folders) == includes

    def targeted(self, includes: Includes) -> Options:
        options, texts = self.options, (self.source.text, *includes.headers.values())
        if options.arch_given or not dialect.asks_for_specific(texts):
            return options
        return options._replace(arch=specific(options.arch))


def _by_nvrtc(original: _Request, nvrtc: Library, may_switch: bool) -> Compiled:
    request, source, version = original, original.source, version_of(nvrtc)
    # Patch releases have the same path and version.
    build = nvrtc.path, version, kernel_cache.stamp(discovery.open_library("nvrtc").path)
    while True:
        options = request.options
        needs_headers = options.pre_includes or requests_in(source.text) != ((), True)
        includes = request.scan(discovery.include_dirs() if needs_headers else [])
        if (key := request.key(includes, build)) and (found := kernel_cache.load(key)):
            return replace(found, includes=includes)
        # A failure that leads to another attempt is kept too.
        failure = key and kernel_cache.key_for("failure", key)
        if not (log := failure and (kernel_cache.get(failure) or b"").decode()):
            # Imported here, since a cache hit needs none of it.
            from cuda_accel.compiler.translate import by_nvrtc

            try:
                targeted = request.targeted(includes)
                built = by_nvrtc(nvrtc, source, targeted, request.names, includes, request.typed)
            except CompileError as error:
                log = error.log
            else:
                if key and request.is_as_scanned(includes):
                    kernel_cache.store(key, built)
                return replace(built, includes=includes)
        else:
            failure = None
        needs_nvcc = dialect.needs_nvcc(log, options.flags, includes.names)
        switches = may_switch and needs_nvcc and _has_nvcc()
        request = replace(request, options=dialect.amended(options, log, declares=True))
        if not switches and request.options == options:
            raise explain(source.name, log, version[0], includes, needs_nvcc) from None
        if failure and replace(request, options=options).is_as_scanned(includes):
            kernel_cache.put(failure, log.encode())
        if switches:
            return _by_nvcc(original)


def _has_nvcc() -> bool:
    try:
        return bool(programs.program("nvcc"))
    except LibraryNotFound:
        return False


def _by_nvcc(request: _Request) -> Compiled:
    from cuda_accel.compiler.nvcc import VARIABLES, Nvcc

    path, includes = programs.program("nvcc"), request.scan([])
    settings = [os.environ.get(name) for name in VARIABLES]
    options = pytorch.for_extension(request.targeted(includes), includes.names)
    key = request.key(includes, path, kernel_cache.stamp(path), settings, options)
    # The scan knows the user's folders. Of the other headers, nvcc tells which it has read.
    listing = kernel_cache.key_for("headers", key)
    if key and (known := kernel_cache.get(listing)):
        stamps = {header: kernel_cache.stamp(header) for header in json.loads(known)}
        if found := kernel_cache.load(kernel_cache.key_for(key, stamps)):
            return replace(found, includes=includes)

    from cuda_accel.compiler.translate import by_nvcc

    source, begun = request.source, time.time_ns()
    with tempfile.TemporaryDirectory(prefix="cuda_accel-") as folder:
        nvcc = Nvcc(path, folder)
        while True:
            try:
                built = by_nvcc(nvcc, source, options, request.names, request.typed)
            except CompileError as error:
                tried, options = options, dialect.amended(options, error.log, declares=False)
                if (options := dialect.with_flags_asked_for(options, error.log)) == tried:
                    raise explain(source.name, error.log, nvcc.version()[0], includes) from None
            else:
                tried, options = options, dialect.with_flags_asked_for(options, built.log)
                if options == tried:
                    break
    stamps = {header: kernel_cache.stamp(header) for header in nvcc.headers}
    untouched = all(stamp and stamp >> 64 < begun for stamp in stamps.values())
    if key and untouched and request.is_as_scanned(includes):
        kernel_cache.store(kernel_cache.key_for(key, stamps), built)
        kernel_cache.put(listing, json.dumps(list(stamps)).encode())
    return replace(built, includes=includes)
