"""Finds the line of the project's own code at which a test is waiting."""

from __future__ import annotations

import inspect
import linecache
import os
import sys
import threading
from collections.abc import Iterator
from types import FrameType
from typing import Any

import confrun_sources
import pytest


def awaited(coroutine: Any) -> Iterator[FrameType]:
    """Gives the frames of a suspended coroutine, from the outermost."""
    while frame := getattr(coroutine, "cr_frame", None):
        yield frame
        coroutine = coroutine.cr_await


def frames_of(item: pytest.Item) -> list[FrameType]:
    """Gives the main thread's frames from the outermost. A test that awaits something is on no thread's stack."""
    stack, frame = [], sys._current_frames().get(threading.main_thread().ident or 0)
    while frame:
        stack.append(frame)
        frame = frame.f_back
    function, asyncio = getattr(item, "function", None), sys.modules.get("asyncio")
    code = getattr(inspect.unwrap(function), "__code__", None) if callable(function) else None
    if asyncio and all(frame.f_code is not code for frame in stack):
        loops = [frame.f_locals.get("self") for frame in stack if frame.f_code.co_name == "run_forever"]
        for task in (task for loop in loops for task in asyncio.all_tasks(loop)):
            chain = list(awaited(task.get_coro()))
            if any(frame.f_code is code for frame in chain):
                return chain
    return stack[::-1]


def where(item: pytest.Item) -> str:
    """Gives the end of a sentence, such as " at tests/test_bus.py:12: await queue.get()", or nothing."""
    for frame in reversed(frames_of(item)):
        file = frame.f_code.co_filename
        if confrun_sources.is_editable(file) and confrun_sources.is_in_tree(file) and file.endswith(".py"):
            name = os.path.relpath(file, item.config.getoption("confrun_root"))
            return f" at {name}:{frame.f_lineno}: {linecache.getline(file, frame.f_lineno).strip()}"
    return ""
