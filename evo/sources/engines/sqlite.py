"""SQLite, on its own driver: DuckDB would give other results for the same SQL."""

import hashlib
import marshal
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from evo.errors import EvoError, QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.fetching import fetched
from evo.sources.files.layout import is_sqlite
from evo.sources.protocol import ColumnInfo, Engine, ForeignKey, Rows, TableInfo
from evo.sources.tabular import read_records
from evo.sql.capabilities import Capabilities, DateTemplates, JsonTemplates

if TYPE_CHECKING:
    from sqlglot.expressions import Expr

MAX_VALUE_BYTES = 50_000_000
LOCK_WAIT_SECONDS = 3
_READS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE}
# Opening a virtual table, such as json_each or a full-text index, asks for these. Neither writes to a read-only file.
_VIRTUAL = {(sqlite3.SQLITE_UPDATE, "sqlite_master"), (sqlite3.SQLITE_PRAGMA, "data_version")}
_FILE_FAULTS = ("SQLITE_CANTOPEN", "SQLITE_NOTADB", "SQLITE_CORRUPT", "SQLITE_IOERR", "SQLITE_READONLY")

_DATE_TRUNCATION = {
    "day": "DATE({0})",
    "week": "DATE({0}, '-6 days', 'weekday 1')",
    "month": "DATE({0}, 'start of month')",
    "quarter": "DATE({0}, 'start of month', '-' || ((STRFTIME('%m', {0}) - 1) % 3) || ' months')",
    "year": "DATE({0}, 'start of year')",
}
_DATE_PARTS = {"year": "%Y", "month": "%m", "day": "%d", "hour": "%H"}


def _translate_dates(node: "Expr") -> "Expr":
    """Rewrites an interval, DATE_TRUNC or EXTRACT. SQLite has none of them, and sqlglot leaves them as they are."""
    import sqlglot
    from sqlglot import exp

    def inner(part: exp.Expr) -> str:
        return part.transform(_translate_dates).sql("sqlite")

    if isinstance(node, exp.Add | exp.Sub) and isinstance(interval := node.expression, exp.Interval):
        unit = interval.text("unit").lower()
        sign = "-" if isinstance(node, exp.Sub) else "+"
        # An unknown modifier is no error in SQLite: it gives NULL.
        if interval.name.isdigit() and unit.removesuffix("s") in _DATE_PARTS:
            whole_days = isinstance(node.this, exp.CurrentDate) and not unit.startswith("hour")
            shifted = f"{'DATE' if whole_days else 'DATETIME'}({inner(node.this)}, '{sign}{interval.name} {unit}')"
            return sqlglot.parse_one(shifted, read="sqlite")
    if isinstance(node, exp.DateTrunc | exp.TimestampTrunc):
        grain = node.text("unit").lower()
        if grain in _DATE_TRUNCATION:
            return sqlglot.parse_one(_DATE_TRUNCATION[grain].format(inner(node.this)), read="sqlite")
    part, date = (node.name.lower(), node.expression) if isinstance(node, exp.Extract) else (node.key, node.this)
    if part in _DATE_PARTS:
        return sqlglot.parse_one(f"CAST(STRFTIME('{_DATE_PARTS[part]}', {inner(date)}) AS INTEGER)", read="sqlite")
    return node


class SQLite(Engine):
    dialect = "sqlite"
    capabilities = Capabilities(
        enforces_types=False,
        has_date_types=False,
        type_aliases={
            "num": "NUMERIC",
            "float64": "DOUBLE",
            "unsigned big int": "BIGINT",
            "native character": "TEXT",
            "varying character": "TEXT",
            "ntext": "TEXT",
            "datetime2": "DATETIME",
        },
        unknown_quoted_name_is_text=True,
        reads_table_after_in=True,
        ctes_are_always_recursive=True,
        casts={"DATE": "DATE", "DECIMAL": "NUMERIC"},  # sqlglot writes DATE(x) and REAL, which give other values.
        date_truncation=_DATE_TRUNCATION,
        date_templates=DateTemplates(
            add_days="DATE({0}, {1} || ' days')",
            add_months=(
                "MIN(DATE({0}, {1} || ' months'), DATE({0}, 'start of month', ({1} + 1) || ' months', '-1 day'))"
            ),
            add_minutes="DATETIME({0}, {1} || ' minutes')",
            greatest="MAX",
            between_zones="",
        ),
        translate=_translate_dates,
        json=JsonTemplates(text="JSON_EXTRACT({0}, '${1}')", integer="{0}", number="{0}", boolean="{0}"),
        # The cube of the row's number, modulo a prime, falls in step with no pattern of the rows.
        sample="{table} t WHERE (ABS(t._rowid_ % 2000003) + 7919) * (ABS(t._rowid_ % 2000003) + 7919) % 2000003"
        " * (ABS(t._rowid_ % 2000003) + 7919) % 2000003 < {percent} * 20000",
        row_hash="evo_row_hash({0})",
    )
    views_query = "SELECT 'main', name, sql FROM sqlite_master WHERE type = 'view'"
    functions_query = ""  # A SQLite file stores none.

    @classmethod
    def reads(cls, path: Path) -> bool:
        return is_sqlite(path)

    def connect(self) -> "SQLiteConnection":
        return SQLiteConnection(self.location.name, self.location.path)


ENGINE = SQLite


class SQLiteConnection:
    def __init__(self, source: str, path: Path) -> None:
        self._source, self._path = source, path
        self._open()

    def _open(self) -> None:
        self._inode = self._current_inode()
        with self._errors():
            uri = f"{self._path.resolve().as_uri()}?mode=ro"
            self._db = sqlite3.connect(uri, uri=True, check_same_thread=False, timeout=LOCK_WAIT_SECONDS)
        self._db.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_VALUE_BYTES)
        self._db.text_factory = lambda raw: raw.decode(errors="replace")
        self._db.create_function("evo_row_hash", -1, _row_hash, deterministic=True)

    def _current_inode(self) -> int:
        try:
            return self._path.stat().st_ino
        except OSError as error:
            raise UnreachableError(f"{error.strerror}.", "Correct its `path` in evo.yaml.", file=self._path) from None

    def _follow_replacement(self) -> None:
        """Opens the file again if another has been put in its place."""
        if self._current_inode() != self._inode:
            old = self._db
            self._open()
            old.close()

    def tables(self) -> list[TableInfo]:
        self._follow_replacement()
        self._db.set_authorizer(None)
        listed = "SELECT name, type FROM sqlite_master WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
        with self._errors():
            kinds = dict(self._db.execute(listed))
            for _, name, kind, *_ in self._db.execute("PRAGMA table_list").fetchall():
                if kind == "shadow":  # The inner workings of a full-text or spatial index.
                    del kinds[name]
        notes = {file.stem.lower(): file for file in sorted(self._path.parent.glob("database_description/*.csv"))}
        described = []
        for name, kind in kinds.items():
            with suppress(QueryError), self._errors():  # A view of a table that is gone has no columns to offer.
                described.append(self._describe(name, kind == "view", _comments(notes.get(name.lower()))))
        return described

    def _describe(self, name: str, view: bool, comments: dict[str, str]) -> TableInfo:
        listed = "SELECT name, type, pk FROM pragma_table_xinfo(?) WHERE hidden <> 1"
        columns = self._db.execute(listed, [name]).fetchall()
        key = tuple(own for own, _, place in sorted(columns, key=itemgetter(2)) if place)
        references = self._db.execute('SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?)', [name])
        keys = []
        for (_, target), group in groupby(references.fetchall(), key=lambda row: row[:2]):
            _, _, own, other = zip(*group)
            keys.append(ForeignKey(own, Table(self._source, target), other if all(other) else self._key(target)))
        described = tuple(ColumnInfo(own, type, comments.get(own.strip().lower(), "")) for own, type, _ in columns)
        return TableInfo(Table(self._source, name), described, "", key, tuple(keys), view)

    def _key(self, table: str) -> tuple[str, ...]:
        rows = self._db.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table])
        return tuple(name for (name,) in rows)

    def run(self, sql: str, max_rows: int) -> Rows:
        self._follow_replacement()
        self._db.set_authorizer(_authorize)
        cursor = self._db.cursor()
        try:
            with self._errors():
                cursor.execute(sql)
                return fetched((column[0] for column in cursor.description or ()), cursor.fetchmany, max_rows)
        finally:
            cursor.close()

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turns the driver's errors into ours. A fault of the file is no `QueryError`, which would fail evidence."""
        try:
            yield
        except (sqlite3.Error, UnicodeError) as error:
            code = getattr(error, "sqlite_errorname", "")
            if code.startswith("SQLITE_BUSY"):
                fix = "Try again when it has finished writing."
                raise UnreachableError("Another program has locked it.", fix, file=self._path) from None
            if code == "SQLITE_TOOBIG":
                cause = f"The query reads or makes a value of over {MAX_VALUE_BYTES // 10**6} MB."
                raise QueryError(cause, "Leave that column out.") from None
            if code.startswith(_FILE_FAULTS):
                fix = "Check that it is a whole SQLite database, and that you may read it."
                raise UnreachableError(f"Cannot read it as SQLite: {error}.", fix, file=self._path) from None
            raise QueryError(f"{error}.") from None

    def interrupt(self) -> None:
        self._db.interrupt()

    def close(self) -> None:
        self._db.close()


def _row_hash(*values: int | float | str | bytes | None) -> int:
    # From version 3 on, the bytes depend on which objects are shared. A CRC would not do: it is linear, so sums cancel.
    return int.from_bytes(hashlib.blake2b(marshal.dumps(values, 2), digest_size=4).digest())


def _authorize(action: int, subject: str | None, *_: object) -> int:
    """Allows only reading. Read-only mode alone still lets ATTACH and VACUUM INTO create files."""
    return sqlite3.SQLITE_OK if action in _READS or (action, subject) in _VIRTUAL else sqlite3.SQLITE_DENY


def _comments(file: Path | None) -> dict[str, str]:
    """By lower-case column, what a BIRD-style description file says. A broken one costs only its comments."""
    if not file or file.is_symlink():
        return {}
    comments = {}
    with suppress(EvoError, OSError):
        for _, row in read_records(file.read_bytes(), file):
            name = row.get("original_column_name", "").lower()
            texts = (" ".join(row.get(key, "").split()) for key in ("column_description", "value_description"))
            parts = [text for text in texts if text]
            long_name = row.get("column_name", "")
            if long_name.lower() not in (name.replace("_", " "), name) and long_name.lower() not in str(parts).lower():
                parts.insert(0, long_name)
            comments[name] = ". ".join(dict.fromkeys(part.rstrip(".") for part in parts))
    return comments
