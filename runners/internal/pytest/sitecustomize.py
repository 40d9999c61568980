"""Python imports this as it starts: in pytest, in its workers, and in the Python programs that tests start."""

import importlib
import os
import sys


def import_hidden_one() -> None:
    """Imports the module of this name that Python would have found without this folder."""
    own, path = sys.modules.pop(__name__), sys.path[:]
    sys.path[:] = [entry for entry in path if entry != os.path.dirname(__file__)]
    try:
        importlib.import_module(__name__)
    except ImportError as error:
        sys.modules[__name__] = own
        if error.name != __name__:
            raise
    finally:
        sys.path.insert(path.index(os.path.dirname(__file__)), os.path.dirname(__file__))


if sys.version_info >= (3, 9):  # noqa: UP036 - a test may start any Python
    importlib.import_module("confrun_sources")
import_hidden_one()
