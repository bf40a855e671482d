"""The kernel sources and PTX that ship with the package."""

from __future__ import annotations

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent


def kernel_file(relative_name: str) -> Path:
    """The path of a file under kernels/, such as "generated/fill.ptx".

    A wheel carries a copy of that folder. A source checkout uses the folder itself, so that edits
    need no rebuild.
    """
    installed = _PACKAGE / "_kernels"
    return (installed if installed.is_dir() else _PACKAGE.parent / "kernels") / relative_name
