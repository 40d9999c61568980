"""Keeps pytest from loading files that cannot hold a unit's tests. A test's name starts with its file's path, which tells."""

from __future__ import annotations

import glob
import re
from collections.abc import Callable
from pathlib import Path

import pytest


def fits(segment: str, name: str) -> bool:
    return bool(re.fullmatch(".*".join(map(re.escape, segment.split("*"))), name, re.DOTALL))


def leads_to_file(folder: Path, segments: list[str]) -> bool:
    """Whether a pattern names a file or folder that exists, or something within such a file."""
    if not segments:
        return True
    first = "*".join(map(glob.escape, re.split(r"\*+", segments[0])))
    if not first or "/" in first:
        return False
    return any(folder.glob(first + ".py")) or any(
        inner.is_dir() and leads_to_file(inner, segments[1:]) for inner in folder.glob(first)
    )


class Files:
    def __init__(self, config: pytest.Config, dotted: Callable[[str], str]) -> None:
        self.root, self.dotted = config.rootpath, dotted
        self.patterns = [text.split(".") for text in config.getoption("confrun_within")]
        self.unwanted = re.compile("|".join(config.getoption("confrun_skip")) or "(?!)", re.DOTALL)
        # All is loaded for a pattern that leads nowhere, so that real names can be suggested.
        if not all(leads_to_file(self.root, segments) for segments in self.patterns):
            self.patterns = []
        # pytest refuses an argument that names a test which it does not find.
        self.names_tests = any("::" in argument for argument in config.args)

    def is_needless(self, path: str) -> bool:
        name = self.dotted(path)
        if "[" in name or self.names_tests:
            return False
        if self.unwanted.fullmatch(name):
            return True
        parts = name.split(".")
        return bool(self.patterns) and not any(all(map(fits, segments, parts)) for segments in self.patterns)

    def pytest_ignore_collect(self, collection_path: Path) -> bool | None:
        """Spares a folder's conftest.py too. None leaves the choice to the project."""
        if self.root in collection_path.parents and collection_path.is_dir():
            return self.is_needless(collection_path.relative_to(self.root).as_posix()) or None
        return None

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> pytest.CollectReport | None:
        """pytest never ignores a file that its arguments name, but it accepts one that is empty."""
        is_test_file = isinstance(collector, pytest.File) and collector.path.name != "__init__.py"
        if is_test_file and self.root in collector.path.parents and self.is_needless(collector.nodeid):
            return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None
