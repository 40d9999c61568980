"""confrun's pytest plugin: selects a unit's tests and keeps a journal of what they do."""

from __future__ import annotations

import faulthandler
import inspect
import json
import os
import re
import signal
import sys
import traceback
from collections.abc import Callable, Generator
from types import CodeType
from typing import Any

import pytest

TEXT_LIMIT = 16384
LIBRARY = re.compile(r"/(site-packages|dist-packages|lib/python[\d.]+)/")


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--confrun-test", action="append", default=[], metavar="REGEX")
    parser.addoption("--confrun-journal", metavar="FILE")


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.option.maxfail = 0
    for name in ("stepwise", "stepwise_skip", "stepwise_reset", "reruns", "force_reruns", "usepdb"):
        if hasattr(config.option, name):
            setattr(config.option, name, 0)
    # confrun sends SIGQUIT at the end of a budget; the stacks show where the test hung.
    faulthandler.register(signal.SIGQUIT, file=os.dup(2), chain=True)
    config.pluginmanager.register(Journal(config))


def dotted(node_id: str) -> str:
    """Names a test as pytest's JUnit report does: tests.test_kafka.TestClassic.test_nack[row]."""
    address, bracket, row = node_id.partition("[")
    path, *names = address.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *names]) + bracket + row


def describe(report: pytest.TestReport | pytest.CollectReport) -> dict[str, Any]:
    if hasattr(report, "wasxfail"):
        return {"text": f"expected to fail: {report.wasxfail}"}
    if isinstance(report.longrepr, tuple):
        file, line, reason = report.longrepr
        return {"file": file, "line": line, "text": reason.removeprefix("Skipped: ")[:TEXT_LIMIT]}
    if crash := getattr(report.longrepr, "reprcrash", None):
        entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", [])
        places = [place for entry in entries if (place := getattr(entry, "reprfileloc", None))]
        place = next((place for place in reversed(places) if not LIBRARY.search(place.path)), crash)
        return {"file": place.path, "line": place.lineno, "text": crash.message[:TEXT_LIMIT]}
    return {"text": report.longreprtext[-TEXT_LIMIT:]}


class Journal:
    """Under xdist each worker has one, and notes the tests that it runs."""

    def __init__(self, config: pytest.Config) -> None:
        self.path: str = config.getoption("confrun_journal")
        self.wanted = re.compile("|".join(config.getoption("confrun_test")), re.DOTALL)
        self.is_worker = hasattr(config, "workerinput")
        self.reports: list[pytest.TestReport] = []
        self.first_error: pytest.TestReport | None = None
        self.unfinished: set[str] = set()
        self.shared_fixtures: dict[CodeType, str] = {}  # what each one is shared by
        self.shared_faults: dict[str, str] = {}  # the same, by the phase of this test in which one failed

    def note(self, event: str, **entry: Any) -> None:
        # One unbuffered write, so that a kill loses nothing and workers do not mix their lines.
        with open(self.path, "ab", buffering=0) as journal:
            journal.write(json.dumps({"event": event, **entry}).encode() + b"\n")

    def pytest_sessionstart(self) -> None:
        # pytest-timeout's thread method ends the process, and a test can catch what its signal raises.
        if timeouts := sys.modules.get("pytest_timeout"):
            for name in ("timeout_sigalrm", "timeout_timer"):
                setattr(timeouts, name, self.noting_timeout(getattr(timeouts, name)))
        if not self.is_worker:
            self.note("began")

    def noting_timeout(self, stop: Callable[..., None]) -> Callable[..., None]:
        def noted(item: pytest.Item, *details: Any) -> None:
            self.note("timed-out", name=dotted(item.nodeid), text="pytest-timeout stopped it")
            stop(item, *details)

        return noted

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            last_line = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self.note("unbuilt", text=f"{report.nodeid} could not be collected: {last_line}")
        elif report.skipped:
            self.note("skipped-file", name=dotted(report.nodeid), **describe(report))

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        items[:] = selected = [item for item in items if self.wanted.fullmatch(dotted(item.nodeid))]
        yield
        kept = set(items)
        for item in selected:
            if item not in kept:
                self.note("skipped", name=dotted(item.nodeid), text="deselected by the project's options")
        if not self.is_worker:
            self.unfinished = {item.nodeid for item in items}

    @pytest.hookimpl(tryfirst=True)
    def pytest_fixture_setup(self, fixturedef: pytest.FixtureDef[Any], request: pytest.FixtureRequest) -> None:
        if request.scope != "function" and (code := getattr(inspect.unwrap(fixturedef.func), "__code__", None)):
            self.shared_fixtures[code] = dotted(request.node.nodeid) or "the session"

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(
        self, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        # Plugins that retry a test keep its failed tries from pytest_runtest_logreport.
        report = yield
        if report.failed and self.first_error is None:
            self.first_error = report
        if report.failed and call.excinfo:
            for frame, _ in traceback.walk_tb(call.excinfo.tb):
                if frame.f_code in self.shared_fixtures:
                    self.shared_faults[call.when] = self.shared_fixtures[frame.f_code]
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.reports.append(report)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, object, object]:
        name = dotted(item.nodeid)
        self.reports, self.first_error, self.shared_faults = [], None, {}
        self.note("started", name=name)
        result = yield
        self.note_result(name)
        self.unfinished.discard(item.nodeid)
        return result

    def note_result(self, name: str) -> None:
        seconds = sum(report.duration for report in self.reports)
        own = [report for report in self.reports if report.when != "teardown"]
        cleanups = [report for report in self.reports if report.when == "teardown" and report.failed]
        if failed := [report for report in own if report.failed]:
            self.note("failed", name=name, seconds=seconds, **describe(failed[0]))
            if "setup" in self.shared_faults:
                self.note("failed", name=self.shared_faults["setup"], parent=True, **describe(failed[0]))
            if "teardown" not in self.shared_faults:
                return
        elif skipped := [report for report in own if report.skipped]:
            self.note("skipped", name=name, seconds=seconds, **describe(skipped[0]))
        elif not any(report.when == "call" and report.passed for report in own):
            self.note("skipped", name=name, text="pytest did not call it")
        elif self.first_error and self.first_error not in cleanups:
            self.note("passed", name=name, seconds=seconds, retried=True, **describe(self.first_error))
        else:
            self.note("passed", name=name, seconds=seconds)
        # A shared fixture is torn down with whichever test happens to be last, so that is not the test's failure.
        for cleanup in cleanups:
            owner = self.shared_faults.get("teardown", f"teardown after {name}")
            self.note("failed", name=owner, parent=True, **describe(cleanup))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        reason = str(session.shouldfail or session.shouldstop or "")
        if reason.startswith("session-timeout"):
            self.note("timed-out", text=f"pytest-timeout stopped the run: {reason}")
        elif self.unfinished:
            self.note("crashed", text=f"pytest stopped before the end of {dotted(min(self.unfinished))}")
        if not self.is_worker:
            self.note("ended")
