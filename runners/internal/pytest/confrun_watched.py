"""What `confrun init` asks of a run that it watches: where each test is defined, and a pause between tests."""

from __future__ import annotations

import inspect
import os
import sys
from os import stat  # tests may replace these
from time import sleep
from typing import Any

import pytest

WATCHED = os.environ.get("CONFRUN_WATCHED", "")
PATIENCE = 2000  # in milliseconds


def await_watcher(journal: str) -> None:
    """Returns once the watcher has seen all that the last test did."""
    if WATCHED:
        length = stat(journal).st_size
        for _ in range(PATIENCE):
            if stat(WATCHED).st_size >= length:
                return
            sleep(0.001)


def definition(item: pytest.Item) -> dict[str, Any]:
    """Gives the nearest base class that has the test, if possible one of another module, or else the test's function."""
    own, name = getattr(item, "cls", None), getattr(item, "originalname", "")
    bases = [base for base in own.__mro__[1:] if hasattr(base, name)] if own and name else []
    base = next((base for base in bases if own and base.__module__ != own.__module__), bases[0] if bases else None)
    function = getattr(base, name) if base else getattr(item, "function", None)
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    if code is None:
        return {}
    module = sys.modules.get(base.__module__ if base else function.__module__)
    file = getattr(module, "__file__", None) or code.co_filename
    return {"file": file, "line": code.co_firstlineno, "group": base.__name__ if base else ""}
