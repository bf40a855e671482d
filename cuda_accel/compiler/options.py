"""NVRTC's options: what the user gave, and the architecture to compile for."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from cuda_accel.core.errors import NotSupported
from cuda_accel.core.files import absolute

Folder = str | os.PathLike[str]

_ARCH = ("-arch", "--gpu-architecture")
_INCLUDE_PATH = ("-I", "--include-path")
_PRE_INCLUDE = ("-include", "--pre-include")
_MACRO = ("-D", "--define-macro", "-U", "--undefine-macro")
_WITH_VALUE = (*_ARCH, *_INCLUDE_PATH, *_PRE_INCLUDE, *_MACRO, "-std", "--std")
_NO_IMAGE = ("-dlto", "--dlink-time-opt", "-optix-ir", "--optix-ir")
# NVRTC reuses an automatic precompiled header even after the files that it was made from change.
_DROPPED = ("-pch", "--pch")
_WRITES_A_FILE = re.compile(r"--?(create-pch|time|f?device-time-trace)\b")
_READS_A_FILE = re.compile(r"--?(use-pch|use-bundled-headers)\b|.*-(options-file|optf)\b")


class Options(NamedTuple):
    arch: str
    folders: tuple[str, ...]
    """The user's include folders, as absolute paths."""
    pre_includes: tuple[str, ...]
    flags: tuple[str, ...]
    """Everything but the architecture and the folders."""

    @property
    def cacheable(self) -> bool:
        """Whether the compiler would touch no files but headers."""
        return not any(writes_a_file(flag) or _READS_A_FILE.match(flag) for flag in self.flags)


def writes_a_file(flag: str) -> bool:
    return bool(_WRITES_A_FILE.match(flag))


def read_options(
    arch: str, options: str | Iterable[str], include_dirs: Folder | Iterable[Folder]
) -> Options:
    """Sorts the options. An `-arch` among them wins over `arch`."""
    if isinstance(include_dirs, str | os.PathLike):
        include_dirs = [include_dirs]
    folders = [os.fsdecode(folder) for folder in include_dirs]
    pre_includes, flags = [], []
    words = iter(_words(options))
    for word in words:
        flag, value = (word[:2], word[2:].lstrip("=")) if word[:2] == "-I" else _split(word)
        if flag in _WITH_VALUE and not value:
            # NVRTC does not take a value as a separate word, as nvcc does.
            value = next(words, "")
            if not value:
                raise ValueError(f"the option {flag} needs a value")
            word = f"{flag}={value}" if len(flag) > 2 else flag + value
        if flag in _NO_IMAGE:
            raise NotSupported(f"the option {flag} yields no PTX or cubin that could be loaded")
        if flag in _ARCH:
            arch = value
        elif flag in _INCLUDE_PATH:
            folders.append(value)
        elif flag not in _DROPPED:
            flags.append(word)
            if flag in _PRE_INCLUDE:
                pre_includes.append(value)
    _arch_number(arch)
    return Options(arch, tuple(map(absolute, folders)), tuple(pre_includes), tuple(flags))


def _words(options: str | Iterable[str]) -> list[str]:
    words = shlex.split(options) if isinstance(options, str) else list(options)
    for word in words:
        if not isinstance(word, str):
            raise TypeError(f"each of options must be a str, not {word!r}")
        if "\0" in word or "\n" in word:
            raise ValueError(f"the option {word!r} holds a NUL or a line break")
    return [word.strip() for word in words if word.strip()]


def _split(word: str) -> tuple[str, str]:
    flag, value = re.split(r"[=\s]|$", word, maxsplit=1)
    return flag, value


def _arch_number(arch: str) -> int:
    match = re.fullmatch(r"(?:sm|compute)_(\d{2,4})[af]?", arch) if isinstance(arch, str) else None
    if not match:
        raise ValueError(f"{arch!r} is not an architecture such as 'sm_90' or 'compute_80'")
    return int(match[1])


def virtual(arch: str) -> str:
    """The architecture that yields PTX alone."""
    return arch.replace("sm_", "compute_")


def choose_target(arch: str, known: Sequence[int], version: tuple[int, int]) -> str:
    """`arch`, or if NVRTC does not know it, the newest PTX that the driver can compile for it."""
    number = _arch_number(arch)
    if number in known:
        return arch
    older = [candidate for candidate in known if candidate < number]
    if older:
        return f"compute_{max(older)}"
    cure = (
        "CUDA 12's reaches back to sm_50: install cuda-accel[cu12] in place of CUDA 13's wheels"
        if version[0] > 12 and number >= 50
        else "no NVRTC that cuda_accel can use does"
    )
    raise NotSupported(
        f"NVRTC {version[0]}.{version[1]} does not compile for {arch}, only for "
        f"sm_{min(known)} and later; {cure}."
    )
