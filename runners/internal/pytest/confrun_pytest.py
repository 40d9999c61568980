"""confrun's pytest plugin: selects a unit's tests and keeps a journal of what they do."""

from __future__ import annotations

import faulthandler
import inspect
import json
import os
import re
import signal
import sys
import tempfile
import traceback
from collections.abc import Callable, Generator
from types import CodeType
from typing import Any, TextIO

import confrun_coverage
import confrun_hung
import confrun_sources  # a wrapper may have put its own sitecustomize before ours
import confrun_watched
import pytest
from _pytest.assertion import rewrite
from confrun_files import Files
from confrun_quarantine import Quarantine
from confrun_unrun import Unrun

TEXT_LIMIT = 16384
LIBRARY = re.compile(r"/(site-packages|dist-packages|lib/python[\d.]+)/|/confrun_\w+\.py$")


def distrust_rewritten_caches() -> None:
    """pytest keeps a __pycache__ of its own for tests, and goes by their size and time as Python does."""
    read_cache = rewrite._read_pyc

    def read_if_installed(source: Any, *args: Any, **kwargs: Any) -> CodeType | None:
        return None if confrun_sources.is_editable(str(source)) else read_cache(source, *args, **kwargs)

    rewrite._read_pyc = read_if_installed


distrust_rewritten_caches()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--confrun-test", action="append", default=[], metavar="REGEX")
    parser.addoption("--confrun-skip", action="append", default=[], metavar="REGEX")
    parser.addoption("--confrun-within", action="append", default=[], metavar="REGEX")
    parser.addoption("--confrun-rest", action="store_true")
    parser.addoption("--confrun-quarantine", action="append", default=[], metavar="REGEX")
    parser.addoption("--confrun-journal", metavar="FILE")
    parser.addoption("--confrun-said", metavar="FOLDER")
    parser.addoption("--confrun-print-limit", type=int, default=0, metavar="BYTES")
    parser.addoption("--confrun-coverage", metavar="FILE")
    parser.addoption("--confrun-root", metavar="FOLDER")


@pytest.hookimpl(wrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    confrun_coverage.steer(early_config)
    return (yield)


def pytest_unconfigure(config: pytest.Config) -> None:
    confrun_coverage.keep(config)


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    config.option.maxfail = 0
    retries = () if config.getoption("confrun_rest") else ("reruns", "force_reruns")
    for name in ("stepwise", "stepwise_skip", "stepwise_reset", "usepdb", *retries):
        if hasattr(config.option, name):
            setattr(config.option, name, 0)
    # confrun sends SIGQUIT at the end of a budget; the stacks show where the test hung.
    faulthandler.register(signal.SIGQUIT, file=os.dup(2), chain=True)
    divert_alarm(config.getoption("confrun_journal") + ".alarm")
    unrun = Unrun()
    config.pluginmanager.register(unrun)
    config.pluginmanager.register(Files(config, dotted))
    journal = Journal(config, unrun)
    config.pluginmanager.register(journal)
    if config.getoption("confrun_quarantine") and not journal.is_worker:
        config.pluginmanager.register(Quarantine(config, dotted, journal.note))


def divert_alarm(path: str) -> None:
    """faulthandler ends the process from C, so where it writes its stacks is the only sign that its limit fired."""
    arm = faulthandler.dump_traceback_later
    alarm = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644)

    def diverted(timeout: float, repeat: bool = False, file: Any = None, exit: bool = False, **more: Any) -> None:
        arm(timeout, repeat, alarm if exit else file, exit, **more)

    faulthandler.dump_traceback_later = diverted


def dotted(node_id: str) -> str:
    """Names a test as pytest's JUnit report does: tests.test_kafka.TestClassic.test_nack[row]."""
    address, bracket, row = node_id.partition("[")
    path, *names = address.split("::")
    return ".".join([path.removesuffix(".py").replace("/", "."), *names]) + bracket + row


def node_id_by_hand(item: pytest.Item) -> str:
    """pytest's own starts at its root folder, which need not be the one in which it is typed."""
    _, colons, names = item.nodeid.partition("::")
    return os.path.relpath(item.path, item.config.invocation_params.dir) + colons + names


def describe(report: pytest.TestReport | pytest.CollectReport) -> dict[str, Any]:
    if hasattr(report, "wasxfail"):
        return {"text": f"expected to fail: {report.wasxfail}", "imposed": True}
    if isinstance(report.longrepr, tuple):
        file, line, reason = report.longrepr
        return {"file": file, "line": line, "text": reason.removeprefix("Skipped: ")[:TEXT_LIMIT]}
    if crash := getattr(report.longrepr, "reprcrash", None):
        entries = getattr(getattr(report.longrepr, "reprtraceback", None), "reprentries", [])
        places = [place for entry in entries if (place := getattr(entry, "reprfileloc", None))]
        place = next((place for place in reversed(places) if not LIBRARY.search(place.path)), crash)
        return {"file": place.path, "line": place.lineno, "text": crash.message[:TEXT_LIMIT]}
    return {"text": report.longreprtext[-TEXT_LIMIT:]}


class Said:
    """Keeps all that one test says in a file, for confrun to search."""

    def __init__(self, folder: str, print_limit: int) -> None:
        os.makedirs(folder, exist_ok=True)
        descriptor, self.path = tempfile.mkstemp(dir=folder)
        self.file = os.fdopen(descriptor, "w", encoding="utf-8", errors="replace")
        # What an xdist worker prints never reaches the log, so the log's own limit would not end a flood.
        self.room = print_limit or sys.maxsize

    def add(self, text: str) -> None:
        self.file.write(f"\n{text}\n")

    def add_error(self, error: BaseException) -> None:
        # pytest's own account lists source lines that never ran, which the test did not say.
        self.add(str(error))
        self.add("".join(traceback.format_exception(type(error), error, error.__traceback__)))

    def close(self, keep: bool) -> str:
        """Gives the file's path, if it is kept."""
        self.file.close()
        if keep:
            return self.path
        os.remove(self.path)
        return ""

    def add_printed(self, text: str) -> None:
        if self.room > 0 and not self.file.closed:
            self.room -= self.file.write(text)


class Tee:
    """Stands in for a standard stream."""

    def __init__(self, stream: TextIO, copy: Callable[[str], None]) -> None:
        self.stream, self.copy = stream, copy

    def write(self, text: str) -> int:
        written = self.stream.write(text)
        self.copy(text)
        return written

    def __getattr__(self, name: str) -> Any:
        return getattr(self.stream, name)


class Journal:
    """Under xdist each worker has one, and notes the tests that it runs."""

    def __init__(self, config: pytest.Config, unrun: Unrun) -> None:
        self.unrun = unrun
        self.path: str = config.getoption("confrun_journal")
        self.patterns: list[str] = config.getoption("confrun_test")
        self.wanted = re.compile("|".join(self.patterns) or ".*", re.DOTALL)
        self.unwanted = re.compile("|".join(config.getoption("confrun_skip")), re.DOTALL)
        self.is_rest: bool = config.getoption("confrun_rest")
        self.is_worker = hasattr(config, "workerinput")
        self.said_folder: str | None = config.getoption("confrun_said")
        self.print_limit: int = config.getoption("confrun_print_limit")
        self.said: Said | None = None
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
        if self.said_folder:
            sys.stdout, sys.stderr = Tee(sys.stdout, self.printed), Tee(sys.stderr, self.printed)
        if not self.is_worker:
            self.note("began")

    def printed(self, text: str) -> None:
        if said := self.said:
            said.add_printed(text)

    def noting_timeout(self, stop: Callable[..., None]) -> Callable[..., None]:
        def noted(item: pytest.Item, *details: Any) -> None:
            __tracebackhide__ = True
            try:
                place = confrun_hung.where(item)
            except Exception:  # noqa: BLE001 - the limit must hold whatever state the test is in
                place = ""
            self.note("timed-out", name=dotted(item.nodeid), text=f"pytest-timeout stopped it{place}")
            stop(item, *details)

        return noted

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if report.failed:
            last_line = report.longreprtext.strip().rpartition("\n")[2].removeprefix("E").strip()
            self.note("unbuilt", text=f"{report.nodeid} could not be collected: {last_line}")

    def start_listening(self) -> None:
        self.said = Said(self.said_folder, self.print_limit) if self.said_folder else None

    def stop_listening(self, keep: bool) -> str:
        said, self.said = self.said, None
        return said.close(keep) if said else ""

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_make_collect_report(self) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        outer = self.said  # a plugin may collect from within a collector or a test
        self.start_listening()
        report = yield
        if self.said and report.skipped and (call := getattr(report, "call", None)) and call.excinfo:
            self.said.add_error(call.excinfo.value)
        said = self.stop_listening(keep=report.skipped)
        self.said = outer
        if report.skipped:
            self.note("skipped-file", name=dotted(report.nodeid), said=said, **describe(report))
        return report

    def takes(self, name: str) -> bool:
        return bool(self.wanted.fullmatch(name)) and not self.unwanted.fullmatch(name)

    def note_left_out(self, names: list[str]) -> None:
        """They are needed only to suggest a name for a pattern that takes nothing."""
        taken = [name for name in names if self.takes(name)]
        if not all(any(re.fullmatch(pattern, name, re.DOTALL) for name in taken) for pattern in self.patterns):
            for name in sorted(set(names) - set(taken)):
                self.note("left-out", name=name)

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Generator[None]:
        if not self.is_rest:
            self.note_left_out([dotted(item.nodeid) for item in items])
        items[:] = selected = [item for item in items if self.takes(dotted(item.nodeid))]
        for item in selected if confrun_watched.WATCHED else []:
            self.note("defined", name=dotted(item.nodeid), **confrun_watched.definition(item))
        yield
        kept = set(items)
        for item in selected:
            if item not in kept:
                # As a parent it is none of a rest unit's tests, yet init learns that no behaviour may take it.
                text = "deselected by the project's options"
                self.note("skipped", name=dotted(item.nodeid), parent=self.is_rest, imposed=True, text=text)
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
        raised = call.excinfo  # pytest replaces unittest's SkipTest with a skip of its own, which has no cause
        report = yield
        if report.failed and self.first_error is None:
            self.first_error = report
        if self.said and not report.passed:
            if raised and raised is not call.excinfo:
                self.said.add_error(raised.value)
            if call.excinfo:
                self.said.add_error(call.excinfo.value)
            else:
                self.said.add(report.longreprtext)
        if self.said and call.when == "teardown":
            self.said.add(report.caplog)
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
        confrun_watched.await_watcher(self.path)
        self.note("started", name=name)
        self.start_listening()
        result = yield
        in_doubt = self.first_error is not None or any(report.skipped for report in self.reports)
        self.note_result(name, node_id_by_hand(item), self.stop_listening(keep=in_doubt))
        self.unfinished.discard(item.nodeid)
        return result

    def note_result(self, name: str, node_id: str, said: str) -> None:
        seconds = sum(report.duration for report in self.reports)
        own = [report for report in self.reports if report.when != "teardown"]
        cleanups = [report for report in self.reports if report.when == "teardown" and report.failed]
        if self.unrun.reason:
            self.note("skipped", name=name, imposed=True, text=self.unrun.reason)
            if self.is_rest:  # which passes with skips
                self.note("crashed", text=f"{name}: {self.unrun.reason}")
        elif failed := [report for report in own if report.failed]:
            self.note("failed", name=name, address=[node_id], seconds=seconds, said=said, **describe(failed[0]))
            if "setup" in self.shared_faults:
                self.note("failed", name=self.shared_faults["setup"], parent=True, said=said, **describe(failed[0]))
            if "teardown" not in self.shared_faults:
                return
        elif skipped := [report for report in own if report.skipped]:
            self.note("skipped", name=name, seconds=seconds, said=said, **describe(skipped[0]))
            if any(report.passed and hasattr(report, "context") for report in own):
                self.note("passed", name=name)  # one of its subtests did, so it has run and can never be N/A
        elif not any(report.when == "call" and report.passed for report in own):
            self.note("skipped", name=name, imposed=True, text="pytest did not call it")
        elif self.first_error and self.first_error not in cleanups:
            self.note("passed", name=name, seconds=seconds, retried=True, said=said, **describe(self.first_error))
        else:
            self.note("passed", name=name, seconds=seconds)
        # A shared fixture is torn down with whichever test happens to be last, so that is not the test's failure.
        for cleanup in cleanups:
            owner = self.shared_faults.get("teardown", f"teardown after {name}")
            self.note("failed", name=owner, address=[node_id], parent=True, said=said, **describe(cleanup))

    @pytest.hookimpl(trylast=True)
    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        reason = str(session.shouldfail or session.shouldstop or "")
        if reason.startswith("session-timeout"):
            self.note("timed-out", text=f"pytest-timeout stopped the run: {reason}")
        elif self.unfinished:
            self.note("crashed", text=f"pytest stopped before the end of {dotted(min(self.unfinished))}")
        if not self.is_worker:
            self.note("ended")
