"""Tells the user what the mock has found, since its clients pass on only a status."""

from __future__ import annotations

import contextlib
import json
import os
import sys
import sysconfig
from pathlib import Path
from types import FrameType

from ..actors.reentry import OURS
from ..core.findings import Finding, Findings

_CLIENTS = (
    "cuda",
    "numba",
    "numba_cuda",
    "triton",
    "cupy",
    "cupyx",
    "cupy_backends",
    "pycuda",
    "nvmath",
)
# These ask whether there is a GPU, and then use the CPU.
_DO_WITHOUT = ("torch", "jax", "jaxlib", "jax_plugins", "tensorflow")
_NO_RUNTIME = (
    "the mock does not model cuGetExportTable, so NVIDIA's runtime library cannot start, nor what "
    "is built on it, such as kernels that an extension launches with <<<>>>"
)


def _caller_outside(folders: tuple[str, ...]) -> FrameType:
    frame = sys._getframe(1)
    while frame.f_back and frame.f_code.co_filename.startswith(folders):
        frame = frame.f_back
    return frame


class Reports:
    """`tally` is a file, which child processes share, with a line for each one printed."""

    def __init__(self, tally: Path) -> None:
        self._tally = tally
        self._findings = Findings()
        self._said: set[str] = set()
        self._texts: list[str] = []
        self._launched_at = ""
        self._libraries = tuple(
            os.path.join(folder, client, "")
            for folder in {*sys.path, sysconfig.get_path("platlib")}
            if "-packages" in folder
            for client in _CLIENTS
        )
        #: Whether findings are kept for `take`, and not printed.
        self.quiet = False

    def launching(self) -> None:
        """Notes the line of the user's that the call comes from."""
        frame = _caller_outside((*OURS, *self._libraries))
        self._launched_at = f"{frame.f_code.co_filename}:{frame.f_lineno}"

    def add(self, finding: Finding) -> None:
        if finding.check == "incomplete" or not self._findings.add(finding):
            return
        where = f"\nThe last launch came from {self._launched_at}" if self._launched_at else ""
        self._texts.append(finding.message + where)
        if not self.quiet:
            self._print(self._texts[-1])
            with contextlib.suppress(OSError), self._tally.open("a") as file:
                file.write(json.dumps(self._texts[-1]) + "\n")

    def runtime_wanted(self) -> None:
        """Code that is built on it may ignore the error, and go on with nothing computed."""
        if _caller_outside(OURS).f_globals.get("__name__", "").partition(".")[0] in _DO_WITHOUT:
            return
        self.launching()
        self.add(Finding("fault", "", None, None, _NO_RUNTIME))

    def take(self) -> list[str]:
        """What has been found since the last call."""
        texts, self._texts = self._texts, []
        self._findings.all(clear=True)
        return texts

    def say_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self._print(text)

    def _print(self, text: str) -> None:
        print(f"cuda_accel: {text}", file=sys.stderr, flush=True)
