"""Writes one coverage.py database from the parts that standard input names, for the checkout at a root."""

from __future__ import annotations

import json
import os
import sqlite3
import sys
from typing import Any

# Version 7 of coverage.py's schema, which it has read since its release 5.0.
SCHEMA = """
create table coverage_schema (version integer);
create table meta (key text unique, value text);
create table file (id integer primary key, path text unique);
create table context (id integer primary key, context text unique);
create table line_bits (file_id integer, context_id integer, numbits blob, unique (file_id, context_id));
create table arc (file_id integer, context_id integer, fromno integer, tono integer,
                  unique (file_id, context_id, fromno, tono));
create table tracer (file_id integer primary key, tracer text);
insert into coverage_schema values (7);
insert into context values (1, '');
"""


class Total:
    def __init__(self) -> None:
        self.reached: dict[str, set[tuple[int, ...]]] = {}  # arcs, or else single lines
        self.tracers: dict[str, str] = {}
        self.kinds: set[bool] = set()  # whether each part has arcs
        self.bases: set[str | None] = set()  # the folder from which each part's project wants its paths

    def add(self, part: dict[str, Any]) -> None:
        self.bases.add(part["base"])
        for name, file in part["files"].items():
            self.kinds.add(part["arcs"])
            self.reached.setdefault(name, set()).update(map(tuple, file["reached"]))
            if file["tracer"]:
                self.tracers[name] = file["tracer"]

    def spell(self, path: str, root: str) -> str:
        """Gives a path as coverage.py would have in this checkout."""
        if None in self.bases:
            return path
        base = next(iter(self.bases)) if len(self.bases) == 1 else None
        relative = os.path.relpath(path, os.path.join(root, base or "."))
        return path if relative.startswith(os.pardir + os.sep) else relative

    def write(self, database: sqlite3.Connection, root: str) -> None:
        database.executescript(SCHEMA)
        has_arcs = True in self.kinds
        database.execute("insert into meta values ('has_arcs', ?)", (str(int(has_arcs)),))
        for number, (name, reached) in enumerate(sorted(self.reached.items()), 1):
            path = os.path.normpath(os.path.join(root, name))
            if not os.path.exists(path):
                continue  # such as one that a test generated; no report could be made with it
            database.execute("insert into file values (?, ?)", (number, self.spell(path, root)))
            if name in self.tracers:
                database.execute("insert into tracer values (?, ?)", (number, self.tracers[name]))
            if has_arcs:
                database.executemany("insert into arc values (?, 1, ?, ?)", [(number, *arc) for arc in sorted(reached)])
            elif reached:
                bits = sum(1 << line for (line,) in reached)
                blob = bits.to_bytes((bits.bit_length() + 7) // 8, "little")
                database.execute("insert into line_bits values (?, 1, ?)", (number, blob))


def main(target: str, root: str) -> None:
    total = Total()
    for path in sys.stdin.buffer.read().split(b"\0"):
        try:
            with open(path, "rb") as file:
                if content := file.read():
                    total.add(json.loads(content))
        except (ValueError, KeyError, TypeError) as error:
            sys.exit(f"{os.fsdecode(path)} is damaged, so run its unit again: {error!r}")
    if len(total.kinds) > 1:
        sys.exit("some units measured branches and others did not; give every transport the same coverage settings")
    database = sqlite3.connect(target)
    with database:
        total.write(database, os.path.realpath(root))
    database.close()


main(*sys.argv[1:])
