"""Tells an exit status that quarantined failures explain from one that a hook of the session has set too."""

from __future__ import annotations

import re
from collections.abc import Callable, Generator

import pytest


class Quarantine:
    """Has the session's hooks see a run without those failures, so that any other status is their own doing."""

    def __init__(self, config: pytest.Config, dotted: Callable[[str], str], note: Callable[..., None]) -> None:
        self.names = re.compile("|".join(config.getoption("confrun_quarantine")), re.DOTALL)
        self.dotted, self.note = dotted, note
        self.failures = self.other_failures = 0
        self.is_hiding = False

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if not report.failed or hasattr(report, "wasxfail"):
            return
        if self.names.fullmatch(self.dotted(report.nodeid)):
            self.failures += 1
        else:
            self.other_failures += 1

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, object, object]:
        result = yield
        self.is_hiding = self.failures > 0 and self.other_failures == 0
        if self.is_hiding:
            session.testsfailed = max(0, session.testsfailed - self.failures)
        return result

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> Generator[None]:
        yield
        if self.is_hiding and session.exitstatus:
            status = int(session.exitstatus)
            self.note("crashed", text=f"only quarantined tests failed, and a hook set the exit status {status}")
        elif self.is_hiding:
            session.exitstatus = pytest.ExitCode.TESTS_FAILED
