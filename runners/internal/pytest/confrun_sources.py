"""Makes this Python run the code of the tree under test, and lists the files that it reads.

It is imported before pytest, and so uses little but what Python has loaded by then.
"""

from __future__ import annotations

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import CodeType, FrameType, ModuleType
    from typing import Any

TOP = os.environ.get("CONFRUN_PYTHON_TOP", "")
LIST = os.environ.get("CONFRUN_PYTHON_READS", "")
STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
PLUGINS = os.path.dirname(__file__) + os.sep
REMEMBERED = 100_000

# Tests may replace these.
write, close, open_descriptor, getcwd, realpath = os.write, os.close, os.open, os.getcwd, os.path.realpath
isfile, exists = os.path.isfile, os.path.exists


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path


def is_in_tree(path: str) -> bool:
    return (path + os.sep).startswith(TOP + os.sep)


def is_editable(path: str) -> bool:
    """Whether it is code that someone may be working on, rather than Python's own or an installed package."""
    return not is_installed(path) and not path.startswith((STANDARD_LIBRARY, PLUGINS))


def is_worktree(folder: str) -> bool:
    try:
        with open(os.path.join(folder, ".git"), "rb") as link:
            return b"/worktrees/" in link.read()
    except OSError:
        return False


def is_other_checkout(folder: str) -> bool:
    if is_in_tree(folder):
        return is_worktree(folder)
    if exists(os.path.join(folder, ".git")):
        return True
    return all(exists(os.path.join(top, "confrun.yaml")) for top in (folder, TOP))


def twin_in_tree(path: str) -> str | None:
    """Gives the tree's own file or folder in the place that a path has in another checkout."""
    folder = path = realpath(path)
    while folder not in (TOP, os.path.dirname(folder)):
        if is_other_checkout(folder):
            twin = os.path.normpath(os.path.join(TOP, os.path.relpath(path, folder)))
            if exists(twin):
                return twin
        folder = os.path.dirname(folder)
    return None


def shares_code(folder: str, twin: str) -> bool:
    """Tells a checkout of the same project from another project that has a src/ too."""
    try:
        names = set(os.listdir(folder)) & set(os.listdir(twin))
    except OSError:
        return False
    usual = {"tests", "test", "docs", "examples", "scripts", "tools", "src", "build", "dist", "setup", "conftest"}
    for name in names:
        module = name.removesuffix(".py")
        is_code = name != module or os.path.isdir(os.path.join(twin, name))
        if is_code and module.isidentifier() and not module.startswith("__") and module not in usual:
            return True
    return False


def put_tree_first() -> None:
    """An editable install leaves the absolute path of its checkout on sys.path."""
    for entry in [entry for entry in sys.path if entry and is_editable(entry + os.sep)]:
        if (twin := twin_in_tree(entry)) and shares_code(entry, twin):
            sys.path.insert(sys.path.index(entry), twin)


class TreeFinder:
    """Does the same for an editable install that maps packages to their paths with a finder of its own."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            if not hasattr(finder, "find_spec"):
                return None  # Python knows how to ask it
            if spec := finder.find_spec(name, path, target):
                return self.moved(spec)
        return None

    def moved(self, spec: ModuleSpec) -> ModuleSpec:
        if type(spec.loader) is not SourceFileLoader or not spec.origin or not is_editable(spec.origin):
            return spec
        theirs = spec.submodule_search_locations
        if twin := twin_in_tree(spec.origin):
            spec.origin, spec.loader = twin, SourceFileLoader(spec.name, twin)
            spec.submodule_search_locations = theirs and [os.path.dirname(twin), *theirs]
        elif theirs:
            # What its build generated, such as an extension or _version.py, lies only in the installed checkout.
            theirs += [other for entry in sys.path if (other := installed_twin(entry, theirs[0], spec.name))]
        return spec


def installed_twin(entry: str, folder: str, package: str) -> str | None:
    other = os.path.join(entry, *package.split("."))
    is_twin = entry and is_editable(other) and os.path.isdir(other) and twin_in_tree(other) == realpath(folder)
    return other if is_twin else None


def compile_from_source() -> None:
    """Python trusts a __pycache__ for any file of the same size and time."""
    from_cache = SourceFileLoader.get_code

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = loader.get_filename(fullname)
        if is_editable(path):
            return loader.source_to_code(loader.get_data(path), path)
        return from_cache(loader, fullname)

    SourceFileLoader.get_code = get_code  # type: ignore[assignment,method-assign]


seen: set[str] = set()


def note(name: object, is_folder: bool = False) -> None:
    """Lists what lies in the tree, and elsewhere the code that could be a copy of the tree's."""
    if not isinstance(name, (str, bytes, os.PathLike)):
        return
    path = os.fsdecode(name)
    if not path.startswith(os.sep):
        path = os.path.join(getcwd(), path)
    if path in seen or path.startswith(PLUGINS) or (path.startswith(STANDARD_LIBRARY) and not is_installed(path)):
        return
    folder, _, compiled = path.rpartition("/__pycache__/")
    source = f"{folder}/{compiled.partition('.')[0]}.py" if folder else path
    # os.open is also used on folders, and from a folder other than the working one.
    if not is_folder and not isfile(source):
        return
    if len(seen) > REMEMBERED:
        seen.clear()
    seen.add(path)
    if source.endswith((".py", ".so")) or is_installed(source) or is_in_tree(source) or is_in_tree(realpath(source)):
        add_to_list(os.path.normpath(source))


def note_written(name: object) -> None:
    if isinstance(name, (str, bytes, os.PathLike)) and (path := os.fsdecode(name)).endswith(".py"):
        add_to_list("+" + os.path.normpath(os.path.join(getcwd(), path)))


def add_to_list(entry: str) -> None:
    # A descriptor that stayed open could be closed by a test, and then stand for another file.
    descriptor = open_descriptor(LIST, os.O_WRONLY | os.O_APPEND)
    try:
        write(descriptor, os.fsencode(entry) + b"\0")
    finally:
        close(descriptor)


def project_asks(frame: FrameType | None) -> bool:
    """Imports, pytest and other libraries list folders to find files, which count once they are read."""
    while frame:
        file = frame.f_code.co_filename
        if "importlib" in file or is_installed(file):
            return False
        if not file.startswith(("<", STANDARD_LIBRARY)):
            return is_editable(file)
        frame = frame.f_back
    return False


def on_open(path: object, _mode: object, flags: int) -> None:
    if flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        note_written(path)
    else:
        note(path)


def on_listing(path: object) -> None:
    if project_asks(sys._getframe(2)):
        note(path or ".", is_folder=True)


def on_program(program: Any, args: Any, folder: Any, _env: object) -> None:
    """What another program reads cannot be seen, but it most likely reads the files that it is given."""
    for word in (program, *(args if isinstance(args, (list, tuple)) else ())):
        note(os.path.join(os.fsdecode(folder or ""), os.fsdecode(word)))


OBSERVERS: dict[str, Any] = {
    "open": on_open,
    "os.rename": lambda _old, new, *_: note_written(new),
    "os.listdir": on_listing,
    "os.scandir": on_listing,
    "subprocess.Popen": on_program,
    "import": lambda _module, extension, *_: note(extension),
    "ctypes.dlopen": note,
    "sqlite3.connect": note,
}


def audit(event: str, args: tuple[Any, ...]) -> None:
    if event in OBSERVERS:
        try:
            OBSERVERS[event](*args)
        except (OSError, TypeError, ValueError):
            return  # it would be raised in the test's own call, as for a working folder that is gone


if TOP and LIST:
    put_tree_first()
    sys.meta_path.insert(0, TreeFinder())
    compile_from_source()
    sys.addaudithook(audit)
    for module in list(sys.modules.values()):  # a .pth file may have imported some
        audit("open", (getattr(module, "__file__", None), "r", 0))
