"""SQLite, on its own driver: DuckDB would give other results for the same SQL."""

import sqlite3
from itertools import groupby

from evo.errors import QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.protocol import ColumnInfo, ForeignKey, Location, Rows, TableInfo

_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}


class SQLite:
    dialect = "sqlite"

    def __init__(self, location: Location) -> None:
        self._location = location

    def connect(self) -> "SQLiteConnection":
        path = self._location.path
        try:
            db = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, check_same_thread=False)
            db.execute("SELECT COUNT(*) FROM sqlite_master")
        except sqlite3.Error as error:
            raise UnreachableError(f"Cannot open it as SQLite: {error}.", "Check its path.", file=path) from None
        db.text_factory = lambda raw: raw.decode(errors="replace")
        return SQLiteConnection(self._location.name, db)


class SQLiteConnection:
    def __init__(self, source: str, db: sqlite3.Connection) -> None:
        self._source, self._db = source, db

    def tables(self) -> list[TableInfo]:
        self._db.set_authorizer(None)
        listed = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        found = self._db.execute(listed).fetchall()
        return [self._describe(name, kind == "view") for name, kind in found]

    def _describe(self, name: str, view: bool) -> TableInfo:
        columns = self._db.execute("SELECT name, type FROM pragma_table_info(?)", [name]).fetchall()
        links = self._db.execute('SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?)', [name])
        keys = []
        for (_, target), group in groupby(links.fetchall(), key=lambda row: row[:2]):
            _, _, own, other = zip(*group)
            keys.append(ForeignKey(own, Table(self._source, target), other if all(other) else self._key(target)))
        described = tuple(ColumnInfo(*column) for column in columns)
        return TableInfo(Table(self._source, name), described, "", self._key(name), tuple(keys), view)

    def _key(self, table: str) -> tuple[str, ...]:
        rows = self._db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
        return tuple(name for (name,) in rows)

    def run(self, sql: str, max_rows: int) -> Rows:
        # Read-only mode still lets ATTACH and VACUUM INTO create files.
        self._db.set_authorizer(lambda action, *_: sqlite3.SQLITE_OK if action in _READS else sqlite3.SQLITE_DENY)
        cursor = self._db.cursor()
        try:
            rows = cursor.execute(sql).fetchmany(max_rows)
            return Rows(tuple(column[0] for column in cursor.description), rows)
        except sqlite3.Error as error:
            raise QueryError(f"{error}.") from None
        finally:
            cursor.close()

    def interrupt(self) -> None:
        self._db.interrupt()

    def close(self) -> None:
        self._db.close()
