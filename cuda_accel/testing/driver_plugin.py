"""`pytest --cuda-accel-driver`: a finding fails its own test, and the next has a healthy driver."""

from __future__ import annotations

from collections.abc import Generator
from typing import Any

import pytest

from ..core.errors import NotSupported
from ..standin import install


class DriverPlugin:
    def __init__(self, gpu: str, step_budget: int) -> None:
        try:
            self._stand_in = install(gpu=gpu, step_budget=step_budget)
        except (NotSupported, ValueError) as error:
            raise pytest.UsageError(f"--cuda-accel-driver: {error}") from None

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self) -> Generator[None, Any, Any]:
        self._stand_in.finish()
        self._stand_in.recover()
        self._stand_in.reports.take()
        self._stand_in.reports.quiet = True
        try:
            return (yield)
        finally:
            self._stand_in.reports.quiet = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, Any]:
        """After each of setup, call and teardown, even if the test has caught the error."""
        report = yield
        self._stand_in.finish()
        fault, found = self._stand_in.recover(), self._stand_in.reports.take()
        if texts := found or ([fault] if fault else []):
            text = "\n\n".join(f"cuda_accel: {text}" for text in texts)
            if report.failed:
                report.sections.append(("what the mock found", text))
            else:
                report.outcome, report.longrepr = "failed", text
                vars(report).pop("wasxfail", None)
        return report

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        """For what was found during collection, or in a child process."""
        if self._stand_in.printed and session.exitstatus == pytest.ExitCode.OK:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        terminalreporter.write_line(f"cuda_accel: {self._stand_in.description}")
        for text in self._stand_in.printed:
            terminalreporter.write_line(f"cuda_accel: outside a test, or in a child: {text}")
