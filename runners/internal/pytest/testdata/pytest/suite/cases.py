import os
import subprocess
import time
from pathlib import Path

import pytest

tries = []


def passes():
    assert os.environ["CONTRACT_WORD"] == "given", "the word was not given"


def passes_not():
    raise AssertionError("a longer name was selected")


@pytest.mark.parametrize("word", ["a.b", "c/d"])
def rows(word):
    assert len(word) == 3


def fails():
    raise AssertionError("no message arrived before the timeout")


def fails_too():
    raise AssertionError("no message arrived before the timeout")


def skips():
    pytest.skip("not on this broker")


def flakes():
    tries.append(1)
    assert len(tries) > 1, "the first try fails"


def hangs():
    with subprocess.Popen(["sleep", "600"], start_new_session=True):
        Path(os.environ["CONTRACT_MARK"]).touch()


@pytest.mark.timeout(0.2, func_only=True)
def overruns():
    time.sleep(600)


def crashes():
    os.abort()


def quits():
    os._exit(0)


def floods():
    while True:
        print("x" * 4096)
