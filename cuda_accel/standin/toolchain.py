"""Lets the programs that this one starts find nvcc, and link to the driver, with no toolkit."""

from __future__ import annotations

import contextlib
import os
import shutil
from pathlib import Path

from ..core.errors import LibraryNotFound
from ..raw import discovery, programs


def extend(variable: str, folder: str | Path, first: bool = False) -> None:
    paths = [path for path in os.environ.get(variable, "").split(os.pathsep) if path]
    paths.insert(0 if first else len(paths), str(folder))
    os.environ[variable] = os.pathsep.join(dict.fromkeys(paths))


def offer_toolchain(folder: Path) -> None:
    """Wheels have no `libNAME.so`, which is what a linker looks for."""
    (links := folder / "link").mkdir()
    (links / "libcuda.so").symlink_to(folder / discovery.DRIVER_FILE)
    if curand := discovery.installed_file("curand"):
        (links / "libcurand.so").symlink_to(curand)
    extend("LIBRARY_PATH", links)
    with contextlib.suppress(LibraryNotFound):
        if (nvcc := programs.program("nvcc")) != shutil.which("nvcc"):
            extend("PATH", os.path.dirname(nvcc), first=True)
