"""Has pytest-cov measure a unit or stay off, and keeps what it measured in a form that holds no path of this machine."""

from __future__ import annotations

import json
import os

import confrun_sources
import pytest


def steer(config: pytest.Config) -> None:
    """pytest-cov starts before any conftest. Its floor and its reports are about the whole suite, so no unit has them."""
    options = config.known_args_namespace
    options.no_cov = not options.confrun_coverage
    if options.no_cov:
        return
    if not hasattr(options, "cov_source"):
        raise pytest.UsageError("coverage needs pytest-cov: install it beside pytest")
    options.cov_source = options.cov_source or [True]  # as a bare --cov, which leaves it to the project's config
    options.cov_report, options.cov_fail_under, options.cov_append = {"": None}, 0, False


def keep(config: pytest.Config) -> None:
    target, plugin = config.getoption("confrun_coverage"), config.pluginmanager.getplugin("_cov")
    controller = getattr(plugin, "cov_controller", None)
    if not target or not controller or hasattr(config, "workerinput"):
        return
    root, here = config.getoption("confrun_root"), os.path.realpath(config.invocation_params.dir)
    data = controller.cov.get_data()
    files = {}
    for name in data.measured_files():
        path = os.path.normpath(os.path.join(here, name))
        if os.path.dirname(path) != os.path.realpath(confrun_sources.PLUGINS):
            reached = data.arcs(name) if data.has_arcs() else [[line] for line in data.lines(name) or []]
            portable = os.path.relpath(path, root) if confrun_sources.is_in_tree(path) else path
            files[portable] = {"reached": reached or [], "tracer": data.file_tracer(name)}
    base = os.path.relpath(here, root) if controller.cov.get_option("run:relative_files") else None
    with open(target, "w", encoding="utf-8") as part:
        json.dump({"arcs": data.has_arcs(), "base": base, "files": files}, part)
