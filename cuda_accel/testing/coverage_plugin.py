"""`pytest --cuda-accel-cov`: which lines of kernels the tests have run on the mock."""

from __future__ import annotations

import itertools
import json
import os
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from ..core.counts import COVERAGE_VARIABLE
from ..measuring import lcov
from ..measuring.profile_text import printable


class CoveragePlugin:
    """Every mock finds the folder for its notes in the environment, also in another process."""

    def __init__(self, config: pytest.Config, path: str) -> None:
        self._root, self._path = config.rootpath, config.invocation_params.dir / path
        self._files: lcov.Covered | None = None
        self._leads = not ("PYTEST_XDIST_WORKER" in os.environ and COVERAGE_VARIABLE in os.environ)
        if self._leads:
            _check_report(self._path)
            folder, patch = tempfile.mkdtemp(prefix="cuda_accel-"), pytest.MonkeyPatch()
            patch.setenv(COVERAGE_VARIABLE, folder)
            config.add_cleanup(patch.undo)
            config.add_cleanup(lambda: shutil.rmtree(folder, ignore_errors=True))
        self._notes = Path(os.environ[COVERAGE_VARIABLE])

    def _python_files(self) -> Iterator[str]:
        """Those of the project that this process has imported."""
        for module in list(sys.modules.values()):
            path = str(getattr(module, "__dict__", {}).get("__file__"))
            own = "-packages" not in path and Path(path).is_relative_to(self._root)
            if own and path.endswith(".py"):
                yield path

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self) -> None:
        (self._notes / f"{os.getpid()}.json").write_text(json.dumps(list(self._python_files())))
        if self._leads:
            lists = (json.loads(path.read_text()) for path in self._notes.glob("*.json"))
            python_files = sorted({path for paths in lists for path in paths})
            texts = self._path.with_name(f"{self._path.name}.sources")
            self._files = lcov.covered(self._notes, python_files, texts)
            lcov.write_lcov(self._path, self._files)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._files is None:
            return
        terminalreporter.section("coverage of kernels")
        for name, lines in sorted(self._files.items()):
            path, ran = Path(name), sum(lines.values())
            shown = path.relative_to(self._root) if path.is_relative_to(self._root) else path
            missed = f", not {_missed(lines)}" if ran < len(lines) else ""
            terminalreporter.write_line(
                f"{printable(str(shown))}: {ran} of {len(lines)} lines{missed}"
            )
        if not self._files:
            terminalreporter.write_line(
                "no kernel of yours was loaded on the mock. A GPU counts nothing"
            )
        terminalreporter.write_line(f"written to {self._path}")


def _check_report(path: Path) -> None:
    if path.is_dir() or not path.parent.is_dir():
        raise pytest.UsageError(
            f"--cuda-accel-cov takes a file in a folder that exists, not {path}"
        )
    # Without a value of its own, the option takes the name of the test file that follows it.
    if path.is_file() and path.read_bytes()[:3] not in (b"", b"SF:", b"TN:"):
        raise pytest.UsageError(
            f"--cuda-accel-cov would overwrite {path}, which is no LCOV file: name the report, as "
            "in --cuda-accel-cov=kernels.info"
        )


def _missed(lines: dict[int, bool]) -> str:
    runs = itertools.groupby(sorted(lines), key=lines.__getitem__)
    gaps = (list(numbers) for ran, numbers in runs if not ran)
    return ", ".join(f"{gap[0]}-{gap[-1]}" if len(gap) > 1 else str(gap[0]) for gap in gaps)
