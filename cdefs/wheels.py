"""Fetch NVIDIA's pinned wheels with pip and keep only their headers."""

from __future__ import annotations

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from cdefs.libraries import WHEELS, Library

# One platform for everyone, so that the output does not depend on who generates it.
_PLATFORMS = ("2010", "2014", "_2_12", "_2_17", "_2_18", "_2_25", "_2_27", "_2_28")


def include_dirs(library: Library, major: int, cache: Path) -> list[Path]:
    """The folders that hold `library`'s headers for one CUDA major, downloaded if need be."""
    folders = [_headers(WHEELS[wheel][major], cache) for wheel in library.wheels]
    return folders + [folder / "cccl" for folder in folders if (folder / "cccl").is_dir()]


def _headers(requirement: str, cache: Path) -> Path:
    folder = cache / requirement.replace("==", "-")
    if folder.is_dir():
        return folder
    cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=cache) as scratch:
        command = [sys.executable, "-m", "pip", "download", "--quiet", "--no-cache-dir"]
        command += ["--no-deps", "--only-binary=:all:", "--dest", scratch, requirement]
        command += [f"--platform=manylinux{tag}_x86_64" for tag in _PLATFORMS]
        subprocess.run(command, check=True)
        (wheel,) = Path(scratch).glob("*.whl")
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(
                scratch, [name for name in archive.namelist() if "/include/" in name]
            )
        min(Path(scratch).glob("**/include"), key=lambda path: len(path.parts)).rename(folder)
    return folder
