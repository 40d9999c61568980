"""Notices a test whose body never ran, because nothing awaited it or iterated over it."""

from __future__ import annotations

import functools
import inspect
import traceback
import unittest
from collections.abc import Callable, Generator
from typing import Any

import pytest

NO_PLUGIN = "no plugin ran this async test or its async fixture: install one, such as pytest-asyncio, and mark the test"
NOT_AWAITED = (
    "it is async and nothing awaited it, so its body never ran: use an async plugin or IsolatedAsyncioTestCase"
)
NOT_ITERATED = "it is a generator, so its body never ran: remove its `yield`"


def is_plain(function: object) -> bool:
    kinds = (inspect.iscoroutinefunction, inspect.isasyncgenfunction, inspect.isgeneratorfunction)
    return inspect.isroutine(function) and not any(is_kind(function) for is_kind in kinds)


def was_given_up(error: BaseException) -> bool:
    """pytest 8 skips an async test that no plugin takes, and later versions fail it, or its async fixture."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        place = frame.f_globals.get("__name__"), frame.f_code.co_name
        if place in (("_pytest.python", "async_warn_and_skip"), ("_pytest.python", "async_fail")):
            return True
    return isinstance(error, (Warning, pytest.fail.Exception)) and "requested an async fixture" in str(error)


def why_unstarted(returned: object) -> str:
    if inspect.iscoroutine(returned) and inspect.getcoroutinestate(returned) == inspect.CORO_CREATED:
        returned.close()  # or Python would warn of it during some later test
        return NOT_AWAITED
    if inspect.isasyncgen(returned) and returned.ag_frame is not None:
        return NOT_ITERATED
    if inspect.isgenerator(returned) and inspect.getgeneratorstate(returned) == inspect.GEN_CREATED:
        return NOT_ITERATED
    return ""


class Unrun:
    """A plugin that turns such a test into a skip, and keeps the reason while the test is the current one."""

    def __init__(self) -> None:
        self.reason = ""
        self.returned: object = None

    def watched(self, function: Callable[..., object]) -> Callable[..., object]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> object:
            __tracebackhide__ = True
            self.returned = function(*args, **kwargs)
            return self.returned

        return call

    def watch_methods(self, case: Any, applies: Callable[[object], bool]) -> None:
        call_method = case._callTestMethod

        def call(test: unittest.TestCase, method: Callable[..., object]) -> object:
            __tracebackhide__ = True
            return call_method(test, self.watched(method) if applies(method) else method)

        case._callTestMethod = call

    def pytest_collection_finish(self) -> None:
        self.watch_methods(unittest.TestCase, lambda _: True)
        # Asking for this class would import asyncio.
        if case := vars(unittest).get("IsolatedAsyncioTestCase"):
            self.watch_methods(case, lambda method: not inspect.iscoroutinefunction(method))

    def pytest_runtest_logstart(self) -> None:
        self.reason, self.returned = "", None

    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_pyfunc_call(self, pyfuncitem: pytest.Function) -> Generator[None, object, object]:
        __tracebackhide__ = True
        function = pyfuncitem.obj
        if not is_plain(function):  # plugins choose by its kind, and pytest itself refuses those that none takes
            return (yield)
        pyfuncitem.obj = self.watched(function)
        try:
            return (yield)
        finally:
            pyfuncitem.obj = function

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        reason, self.returned = why_unstarted(self.returned), None
        if not reason and call.excinfo and was_given_up(call.excinfo.value):
            reason = NO_PLUGIN
        if reason:
            self.reason = reason
            report.outcome = "skipped"
            report.longrepr = (str(item.path), (item.location[1] or 0) + 1, reason)
        return report
