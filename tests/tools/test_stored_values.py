"""The index of stored values, when only some tables are read again."""

import sqlite3
from contextlib import closing

import pytest
from support import probed

from evo.ontology.names import Table
from evo.search.stored_values import Values, rebuild
from evo.workspace.workspace import Workspace

SCRIPT = """
CREATE TABLE city (name TEXT); INSERT INTO city VALUES ('Zurich'), ('New York');
CREATE TABLE lake (name TEXT); INSERT INTO lake VALUES ('Lake Zurich');
CREATE TABLE peak (name TEXT); INSERT INTO peak VALUES ('Eiger');
"""


@pytest.fixture
def folder(tmp_path):
    return probed(tmp_path, SCRIPT)


def rebuilt(folder, script, names):
    """Change the data, and read the tables of these names again."""
    with closing(sqlite3.connect(folder.parent / "db.sqlite")) as db:
        db.executescript(script)
    workspace = Workspace(folder)
    rebuild(workspace, workspace.at(), None if names is None else [Table("db", name) for name in names])
    return Values(workspace, workspace.at().config).starting_with("")


def stored(folder):
    (path,) = folder.glob(".evo/values/[!.]*")
    with closing(sqlite3.connect(path)) as db:
        return list(db.iterdump())


def test_only_the_named_tables_are_read_again(folder):
    found = rebuilt(folder, "UPDATE lake SET name = 'Como'; UPDATE peak SET name = 'Etna'", ["lake"])
    assert {each.value for each in found} == {"Zurich", "New York", "Como", "Eiger"}


@pytest.mark.parametrize(
    ("script", "names"),
    [
        ("INSERT INTO lake VALUES ('Como')", ["lake"]),
        ("DROP TABLE city", []),
        ("ALTER TABLE city ADD canton TEXT DEFAULT 'Uri'", []),
        ("ALTER TABLE city RENAME name TO title", []),
        ("CREATE TABLE bay (name TEXT); INSERT INTO bay VALUES ('Biscay')", []),
    ],
)
def test_keeping_the_other_tables_gives_what_reading_all_does(folder, script, names):
    rebuilt(folder, script, names)
    with_kept = stored(folder)
    rebuilt(folder, "", None)
    assert with_kept == stored(folder)


def test_nothing_is_kept_from_a_damaged_file(folder):
    whole = stored(folder)
    next(folder.glob(".evo/values/[!.]*")).write_bytes(b"damaged")
    rebuilt(folder, "", [])
    assert stored(folder) == whole


def test_nothing_is_kept_from_a_file_whose_entries_alone_are_lost(folder):
    whole = stored(folder)
    with closing(sqlite3.connect(next(folder.glob(".evo/values/[!.]*")))) as db:
        db.execute("DROP TABLE entries")
    rebuilt(folder, "", [])
    assert stored(folder) == whole
