"""SQLite, on its own driver: DuckDB would give other results for the same SQL."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from pathlib import Path

from evo.errors import EvoError, QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.protocol import ColumnInfo, ForeignKey, Location, Rows, TableInfo
from evo.sources.tabular import read_records

LOCK_WAIT_SECONDS = 3
_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# Opening a virtual table, such as json_each or a full-text index, asks for these. Neither writes to a read-only file.
_VIRTUAL = {(sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version")}
_FILE_FAULTS = ("SQLITE_CANTOPEN", "SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_READONLY")


class SQLite:
    dialect = "sqlite"

    def __init__(self, location: Location) -> None:
        self._location = location

    def connect(self) -> "SQLiteConnection":
        return SQLiteConnection(self._location.name, self._location.path)


class SQLiteConnection:
    def __init__(self, source: str, path: Path) -> None:
        self._source, self._path = source, path
        self._open()

    def _open(self) -> None:
        self._inode = self._current_inode()
        with self._errors():
            uri = f"{self._path.resolve().as_uri()}?mode=ro"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False, timeout=LOCK_WAIT_SECONDS)
        self._db.text_factory = lambda raw: raw.decode(errors="replace")

    def _current_inode(self) -> int:
        try:
            return self._path.stat().st_ino
        except OSError as error:
            raise UnreachableError(f"{error.strerror}.", "Correct its `path` in evo.yaml.", file=self._path) from None

    def _follow_replacement(self) -> None:
        if self._current_inode() != self._inode:
            old = self._db
            self._open()
            old.close()

    def tables(self) -> list[TableInfo]:
        self._follow_replacement()
        self._db.set_authorizer(None)
        listed = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        with self._errors():
            found = dict(self._db.execute(listed))
            for _, name, kind, *_ in self._db.execute("PRAGMA table_list").fetchall():
                if kind == "shadow":  # The inner workings of a full-text or spatial index.
                    del found[name]
        notes = {file.stem.lower(): file for file in sorted(self._path.parent.glob("database_description/*.csv"))}
        described = []
        for name, kind in found.items():
            with suppress(QueryError), self._errors():  # A view of a table that is gone has no columns to offer.
                described.append(self._describe(name, kind == "view", _comments(notes.get(name.lower()))))
        return described

    def _describe(self, name: str, view: bool, comments: dict[str, str]) -> TableInfo:
        columns = self._db.execute("SELECT name, type FROM pragma_table_xinfo(?) WHERE hidden <> 1", [name]).fetchall()
        links = self._db.execute('SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?)', [name])
        keys = []
        for (_, target), group in groupby(links.fetchall(), key=lambda row: row[:2]):
            _, _, own, other = zip(*group)
            keys.append(ForeignKey(own, Table(self._source, target), other if all(other) else self._key(target)))
        described = tuple(ColumnInfo(own, type, comments.get(own.strip().lower(), "")) for own, type in columns)
        return TableInfo(Table(self._source, name), described, "", self._key(name), tuple(keys), view)

    def _key(self, table: str) -> tuple[str, ...]:
        rows = self._db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
        return tuple(name for (name,) in rows)

    def run(self, sql: str, max_rows: int) -> Rows:
        self._follow_replacement()
        self._db.set_authorizer(_authorize)
        cursor = self._db.cursor()
        try:
            with self._errors():
                rows = cursor.execute(sql).fetchmany(max_rows)
            return Rows(tuple(column[0] for column in cursor.description or ()), rows)
        finally:
            cursor.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """A fault of the file says nothing about the query, so it must not count against a claim."""
        try:
            yield
        except (sqlite3.Error, UnicodeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith("SQLITE_BUSY"):
                fix = "Try again when it has finished writing."
                raise UnreachableError("Another program has locked it.", fix, file=self._path) from None
            if code.startswith(_FILE_FAULTS):
                fix = "Check that it is a whole SQLite database, and that you may read it."
                raise UnreachableError(f"Cannot read it as SQLite: {error}.", fix, file=self._path) from None
            raise QueryError(f"{error}.") from None

    def interrupt(self) -> None:
        self._db.interrupt()

    def close(self) -> None:
        self._db.close()


def _authorize(action: int, subject: str | None, *_: object) -> int:
    """Read-only mode alone still lets ATTACH and VACUUM INTO create files."""
    return sqlite3.SQLITE_OK if action in _READS or (action, subject) in _VIRTUAL else sqlite3.SQLITE_DENY


def _comments(file: Path | None) -> dict[str, str]:
    """By lower-case column, what a BIRD-style description file says. A broken one costs only its comments."""
    comments = {}
    with suppress(EvoError, OSError):
        for _, row in read_records(file.read_bytes(), file) if file and not file.is_symlink() else ():
            name = row.get("original_column_name", "").lower()
            parts = (" ".join(row.get(key, "").split()) for key in ("column_description", "value_description"))
            spelt_out = row.get("column_name", "")
            said = [part for part in parts if part]
            if spelt_out.lower() not in (name.replace("_", " "), name) and spelt_out.lower() not in str(said).lower():
                said.insert(0, spelt_out)
            comments[name] = ". ".join(dict.fromkeys(part.rstrip(".") for part in said))
    return comments
