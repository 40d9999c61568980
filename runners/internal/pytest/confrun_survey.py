"""A pytest plugin that runs no test. It tells where pytest would look by itself, or what it finds outside some claims."""

from __future__ import annotations

import glob
import json
import os
import sys
from collections.abc import Generator
from pathlib import Path
from typing import Any, NoReturn

import pytest

with open(os.environ["CONFRUN_SURVEY"], encoding="utf-8") as settings_file:
    SETTINGS = json.load(settings_file)

# A claim is a path, or the id of a node within a file.
CLAIMS: set[str] = set(SETTINGS["claims"] or [])
unread: set[str] = set()


def answer(entries: list[str]) -> NoReturn:
    print("\nconfrun found", json.dumps(entries), flush=True)
    os._exit(0)  # a module may have started a thread as it loaded


def is_claimed(path: Path) -> bool:
    return any(str(above) in CLAIMS for above in (path, *path.parents))


def default_paths(config: pytest.Config) -> list[str]:
    here = Path.cwd()
    patterns = config.getini("testpaths") if here == config.rootpath else []
    found = [
        path
        for pattern in patterns
        for path in glob.glob(os.path.join(glob.escape(str(here)), pattern), recursive=True)
    ]
    return [os.path.normpath(path) for path in found] or [str(here)]


def spare_claimed_conftests(manager: Any) -> None:
    """pytest loads those of `testpaths` and of each test* folder before any hook could leave them out."""
    load = manager._loadconftestmodules

    def load_unclaimed(path: Path, *args: Any, **kwargs: Any) -> None:
        while is_claimed(path) and path != path.parent:
            path = path.parent
        load(path, *args, **kwargs)

    manager._loadconftestmodules = load_unclaimed


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    paths = default_paths(early_config)
    if SETTINGS["onlyDefaults"]:
        answer(paths)
    if all(is_claimed(Path(path)) for path in paths):
        answer([])
    early_config.known_args_namespace.no_cov = True
    if SETTINGS["spareConftests"]:
        spare_claimed_conftests(early_config.pluginmanager)
    return (yield)


@pytest.hookimpl(tryfirst=True)
def pytest_collection(session: pytest.Session) -> None:
    session.config.option.maxfail = 0
    session.config.args[:] = [arg for arg in session.config.args if not is_claimed(Path(arg).absolute())]
    if not session.config.args:
        answer([])


@pytest.hookimpl(tryfirst=True)
def pytest_ignore_collect(collection_path: Path) -> bool | None:
    return is_claimed(collection_path) or None


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(
    collector: pytest.Collector,
) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
    report = yield
    if not report.passed:  # a module that skips itself here may have tests to run elsewhere
        unread.add(os.path.relpath(collector.path))
    return report


def untaken_entry(item: pytest.Item) -> str | None:
    """Gives the item's file, or its own id where a claim takes another part of that file."""
    _, separator, names = item.nodeid.partition("::")
    node = f"{item.path}{separator}{names}"
    parts = [claim for claim in CLAIMS if claim.startswith(f"{item.path}::")]
    if is_claimed(item.path) or any(node == part or node.startswith((f"{part}::", f"{part}[")) for part in parts):
        return None
    path = os.path.relpath(item.path)
    return f"{path}::{names.partition('[')[0]}" if parts else path


def pytest_collection_finish(session: pytest.Session) -> None:
    if sys.exc_info()[1] is None:  # pytest calls this after a collection that broke off too
        answer([*unread, *filter(None, map(untaken_entry, session.items))])
