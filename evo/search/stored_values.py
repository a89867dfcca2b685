"""The index of stored values: "Zurich" finds `city = 'Zürich'`. One SQLite file for each source, under .evo/."""

import hashlib
import json
import os
import re
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import closing, suppress
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from evo.errors import EvoError, QueryError
from evo.ontology import nodes
from evo.ontology.names import Column, Table
from evo.text.words import joined, stem_of, words
from evo.workspace.config import Config
from evo.workspace.disk import replacing
from evo.workspace.revision import Revision
from evo.workspace.workspace import Workspace

if TYPE_CHECKING:
    from evo.sources.source import Source

FORMAT = 4
PER_COLUMN = 20_000
PER_SOURCE = 2_000_000
MAX_LENGTH = 80
ON_DEMAND_SECONDS = 20  # A client waits for a server to start, so only `evo probe` may take longer.
_LETTER = re.compile(r"[^\W\d_]")
_TABLES = """
    CREATE TABLE finished (catalog, schema, name, columns);
    CREATE TABLE places (place INTEGER PRIMARY KEY, catalog, schema, name, column, size);
    CREATE TABLE entries (key, place, value, share, PRIMARY KEY (key, place, value)) WITHOUT ROWID;
"""
Entry = tuple[str, str, float]  # The key, value and share of a `StoredValue`.


class StoredValue(NamedTuple):
    key: str  # The stem of its letters and digits, run together.
    value: str
    share: float  # 1 where the key is the whole value, and less where it is one word of it.
    column: Column
    among: int  # How many values the column has.


class _TableValues(NamedTuple):
    """What is stored of one table."""

    columns: list[str]  # Those that may hold text, and are not hidden.
    # By column, for each that has a value to look up: its entries, or its place in the last file, which has them.
    entries: dict[str, list[Entry] | int]
    sizes: dict[str, int]  # How many such values it has.
    is_finished: bool  # No query failed or ran out of time.


def rebuild(workspace: Workspace, revision: Revision, tables: Collection[Table] | None = None) -> None:
    """Read the values of these tables again, or of all. A source that cannot be reached keeps those that it had.

    Any other table is read too if it is new, if its text columns have changed, or if its last reading was cut short.
    """
    stores = _stores(workspace, revision.config)
    for store in stores:
        kept = {} if tables is None else store.finished_but_for(tables)
        store.build(time.monotonic() + revision.config.sources[store.name].probe_seconds, kept)
    for path in {*workspace.cache("values").glob("[!.]*")} - {store.path for store in stores}:
        path.unlink(missing_ok=True)  # It may hold a column that has since been hidden.
    # An index holds the words of documents, which change without the ontology.
    if tables is None or any(mapping.document for mapping in revision.ontology.all(nodes.Mapping).values()):
        for path in workspace.cache("index").glob("[!.]*"):
            path.unlink(missing_ok=True)


class Values:
    def __init__(self, workspace: Workspace, config: Config) -> None:
        self._stores = _stores(workspace, config)
        deadline = time.monotonic() + ON_DEMAND_SECONDS
        for store in self._stores:
            store.ensure(deadline)

    def find(self, keys: Collection[str]) -> list[StoredValue]:
        listed = sorted(keys)
        return self._select(f"key IN ({','.join('?' * len(listed))})", listed)

    def starting_with(self, prefix: str) -> list[StoredValue]:
        return self._select("key >= ? AND key < ? AND share = 1 LIMIT 300", [prefix, prefix + "\U0010ffff"])

    def _select(self, condition: str, arguments: list[str]) -> list[StoredValue]:
        return [entry for store in self._stores for entry in store.select(condition, arguments)]


class _Store:
    """One source's file. It is opened again when a probe replaces it, and built again when it proves damaged."""

    def __init__(self, workspace: Workspace, config: Config, name: str) -> None:
        digest = hashlib.sha256(repr((FORMAT, name, config.sources[name])).encode(errors="replace")).hexdigest()
        self.name, self.path = name, workspace.cache("values", f"{digest[:20]}.sqlite")
        self._uri = f"{self.path.as_uri()}?immutable=1&mode=ro"
        self._sources = workspace.sources(config)
        self._db: sqlite3.Connection | None = None
        self._places: dict[int, tuple[Column, int]] = {}
        self._opened: tuple[int, int] | None = None
        self._unreachable = False
        self._lock = threading.RLock()

    def ensure(self, deadline: float) -> None:
        with self._lock:
            try:
                self._open()
            except (OSError, sqlite3.Error):
                if not self._unreachable:
                    self.build(deadline)

    def select(self, condition: str, arguments: list[str], repair: bool = True) -> list[StoredValue]:
        with self._lock:
            try:
                with suppress(OSError):  # A file that was deleted stays readable for as long as it is open.
                    self._open()
                rows = (
                    self._db.execute(f"SELECT * FROM entries WHERE {condition}", arguments)
                    if self._db and self._places
                    else ()
                )
                return [StoredValue(key, value, share, *self._places[place]) for key, place, value, share in rows]
            except (sqlite3.DatabaseError, KeyError):
                if not repair or self._unreachable:
                    return []
                self.build(time.monotonic() + ON_DEMAND_SECONDS)
                return self.select(condition, arguments, repair=False)

    def finished_but_for(self, tables: Collection[Table]) -> dict[Table, _TableValues]:
        """What the file holds of each other table that was read to the end. Nothing, if it is missing or damaged."""
        try:
            with closing(self._connect()) as db:
                held = _finished(db, self.name)
        except (sqlite3.Error, KeyError, TypeError, ValueError):
            return {}
        return {table: held[table] for table in held.keys() - tables}

    def build(self, deadline: float, kept: Mapping[Table, _TableValues] | None = None) -> None:
        with self._lock:
            db = sqlite3.connect(":memory:", uri=True, check_same_thread=False)
            try:
                with self._sources[self.name].spending.as_one():
                    moved = _fill(db, _read(self._sources[self.name], deadline, kept or {}))
            except EvoError:
                self._unreachable = True
                db.close()
                return
            if moved and not _copy_entries(db, self._uri, moved):
                db.close()
                self.build(deadline)
                return
            try:
                with replacing(self.path) as draft, closing(sqlite3.connect(draft)) as file:
                    db.backup(file)
            except (OSError, sqlite3.Error):  # A read-only workspace is served from memory.
                self._use(db)
            else:
                db.close()

    def _open(self) -> None:
        status = os.stat(self.path)
        if (status.st_ino, status.st_mtime_ns) != self._opened:
            self._use(self._connect())
            self._opened = status.st_ino, status.st_mtime_ns

    def _connect(self) -> sqlite3.Connection:
        return sqlite3.connect(self._uri, uri=True, check_same_thread=False)

    def _use(self, db: sqlite3.Connection) -> None:
        rows = db.execute("SELECT * FROM places").fetchall()
        self._places = {
            place: (Table(self.name, name, schema, catalog).column(column), size)
            for place, catalog, schema, name, column, size in rows
        }
        self._db = db


def _stores(workspace: Workspace, config: Config) -> list[_Store]:
    known = _opened(workspace)
    stores = (_Store(workspace, config, name) for name in config.sources)
    return [known.setdefault(store.path, store) for store in stores]


@lru_cache(maxsize=1)
def _opened(workspace: Workspace) -> dict[Path, _Store]:
    """The open stores of a workspace. Every revision shares them, so an unreachable source is waited for once."""
    return {}


def _fill(db: sqlite3.Connection, tables: Iterable[tuple[Table, _TableValues]]) -> dict[int, int]:
    """Returns the new place of each column whose entries are still to be copied, by its place in the last file."""
    db.executescript(_TABLES)
    places: list[tuple[object, ...]] = []
    moved = {}
    for table, held in tables:
        where = table.catalog, table.schema, table.name
        if held.is_finished:
            db.execute("INSERT INTO finished VALUES (?, ?, ?, ?)", (*where, json.dumps(held.columns)))
        for column, entries in held.entries.items():
            place = len(places)
            places.append((place, *where, column, held.sizes[column]))
            if isinstance(entries, int):
                moved[entries] = place
            else:
                rows = ((key, place, value, share) for key, value, share in entries)
                db.executemany("INSERT OR IGNORE INTO entries VALUES (?, ?, ?, ?)", rows)
    db.executemany("INSERT INTO places VALUES (?, ?, ?, ?, ?, ?)", places)
    db.commit()
    return moved


def _copy_entries(db: sqlite3.Connection, last_file: str, moved: dict[int, int]) -> bool:
    """False if the last file is damaged."""
    try:
        db.execute("ATTACH ? AS last", [last_file])
        db.execute("CREATE TEMP TABLE moved (old INTEGER PRIMARY KEY, new)")
        db.executemany("INSERT INTO moved VALUES (?, ?)", moved.items())
        db.execute(
            "INSERT INTO entries SELECT key, new, value, share FROM last.entries CROSS JOIN moved ON old = place"
        )
        db.commit()
    except sqlite3.Error:
        return False
    return True


def _finished(db: sqlite3.Connection, source: str) -> dict[Table, _TableValues]:
    """The tables that `_fill` wrote as finished."""
    tables = {
        Table(source, name, schema, catalog): _TableValues(json.loads(columns), {}, {}, is_finished=True)
        for catalog, schema, name, columns in db.execute("SELECT * FROM finished")
    }
    for place, catalog, schema, name, column, size in db.execute("SELECT * FROM places ORDER BY place"):
        if held := tables.get(Table(source, name, schema, catalog)):
            held.entries[column], held.sizes[column] = int(place), int(size)
    return tables


def _entries(values: list[str]) -> Iterator[Entry]:
    """Each whole value, and for each word the shortest value that holds it: "Marvel" finds 'Marvel Comics'."""
    holders = defaultdict(list)
    for value in sorted(values):
        parts = words(value)
        yield stem_of(joined(value)), value, 1
        if len(parts) == 1:
            continue
        for part in parts:
            if len(part.folded) > 1 and not part.is_filler and not part.folded.isdigit():
                holders[part.stem].append((len(parts), value))
    for stem, found in holders.items():
        length, value = min(found)
        yield stem, value, 1 / length


def _read(
    source: "Source", deadline: float, kept: Mapping[Table, _TableValues]
) -> Iterator[tuple[Table, _TableValues]]:
    """The values of each table: those that are `kept` if it still has the same text columns, or else the source's."""
    from evo.sources.patterns import matches
    from evo.sql.datatypes import type_kind

    hidden, room = source.config.hidden, PER_SOURCE
    listed = source.last_listed() if kept else source.tables()  # Only a probe keeps any, and it has just listed them.
    infos = [info for info in listed if not matches(hidden, info.table)]
    for position, info in enumerate(infos):
        names = [c.name for c in info.columns if type_kind(c.type, source.dialect) in ("text", "unknown")]
        names = [name for name in names if not matches(hidden, info.table, name)]
        held = kept.get(info.table)
        if held is None or held.columns != names:
            held = _read_table(source, info.table, names, deadline, room, len(infos) - position)
        room -= sum(held.sizes.values())
        yield info.table, held


def _read_table(
    source: "Source", table: Table, names: list[str], deadline: float, room: int, sharing: int
) -> _TableValues:
    """There is `room` for so many more values, and `sharing` tables are still to be read."""
    from evo.sql.write import quote, quote_table

    is_finished = True

    def rows(sql: str, limit: int) -> list[tuple[object, ...]] | None:
        nonlocal is_finished
        left = deadline - time.monotonic()
        if left > 0:
            with suppress(QueryError):
                return source.query(f"{sql} LIMIT {limit}", limit, min(left, source.seconds), is_own=True).rows
        is_finished = False
        return None

    quoted = [f"t.{quote(name, source.dialect)}" for name in names]
    origin = f"{quote_table(table, source.dialect)} t"
    # One query reads a small table whole. A large one is asked column by column.
    head = rows(f"SELECT {', '.join(quoted)} FROM {origin}", 2000) if names else None
    entries: dict[str, list[Entry] | int] = {}
    sizes = {}
    for index, name in enumerate(names):
        found = [row[index] for row in head or ()]
        if head is None or (len(head) == 2000 and (_wordlike(found) or not any(found))):
            limit = max(min(PER_COLUMN, room // sharing // len(names)), 100)
            sample = f"(SELECT {quoted[index]} FROM {origin} LIMIT {source.config.sample_rows}) t"
            found += [row[0] for row in rows(f"SELECT DISTINCT * FROM {sample} ORDER BY 1", limit) or ()]
        if values := _wordlike(found)[:PER_COLUMN]:
            room -= len(values)
            entries[name], sizes[name] = list(_entries(values)), len(values)
    return _TableValues(names, entries, sizes, is_finished)


def _wordlike(values: list[object]) -> list[str]:
    """The values that are short text with a letter in it. A number or a date has no spelling to look up."""
    texts = dict.fromkeys(value for value in values if isinstance(value, str))
    return [text for text in texts if len(text) <= MAX_LENGTH and _LETTER.search(text) and text.isprintable()]
