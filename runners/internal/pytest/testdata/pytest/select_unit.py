"""What a user of the command runner would write to run one unit with pytest."""

import os
import re

import pytest


def pytest_collection_modifyitems(items):
    def name(item):
        return item.nodeid.replace(".py::", ".").replace("/", ".")

    take, skip = os.environ["CONFRUN_FILTER"], os.environ["CONFRUN_SKIP"]
    items[:] = [item for item in items if re.match(take, name(item)) and not re.match(skip, name(item))]


def pytest_sessionfinish(session):
    if session.exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:
        session.exitstatus = pytest.ExitCode.OK
