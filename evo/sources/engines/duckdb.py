"""DuckDB, locked in: it reads one database file, or views over one source's flat files, and nothing else."""

import glob
import json
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from evo.errors import QueryError, UnreachableError
from evo.ontology.names import Table
from evo.sources.cells import MonthsInterval
from evo.sources.fetching import fetched
from evo.sources.files.cache import Stamp, stamp
from evo.sources.files.layout import PASSAGES, Entry, entries
from evo.sources.files.session import identifier, reason, session, text
from evo.sources.notices import Notice
from evo.sources.protocol import ColumnInfo, Engine, ForeignKey, Location, Rows, TableInfo
from evo.sql.capabilities import Capabilities, JsonTemplates

if TYPE_CHECKING:
    import duckdb

# The other built-in table functions read files, run SQL from a string, or switch on logs that write files.
_TABLE_FUNCTIONS = {
    *("range", "generate_series", "unnest", "repeat", "json_each", "json_tree", "pragma_table_info"),
    *("duckdb_tables", "duckdb_views", "duckdb_columns", "duckdb_constraints", "duckdb_schemas", "duckdb_functions"),
}
_OWN = "database_name = current_database() AND schema_name NOT IN ('information_schema', 'pg_catalog')"


class _Database:
    """The source as its files were at one moment. It closes with the last connection that uses it."""

    def __init__(self, location: Location, contents: list[Entry]) -> None:
        from evo.sources.files.flat import Views

        self._contents = contents
        self.flat = not any(entry.kind == "duckdb" for entry in contents)
        self._files = [file for entry in contents for file in entry.files]
        self._stamp: Stamp = stamp(self._files)
        self.db = session(location)
        try:
            views = Views(self.db, location, contents if self.flat else [])
            readable, self.notices = views.files, views.notices
            self.name = "memory" if self.flat else _attach(self.db, location)
            allowed = {spelling for path in map(str, readable) for spelling in (path, glob.escape(path))}
            self.db.execute("SET allowed_paths = ?", [list(allowed)])
            self.db.execute("SET enable_external_access = false; SET lock_configuration = true")
        except BaseException:
            self.db.close()
            raise
        weakref.finalize(self, self.db.close)
        self._files += readable
        self._stamp += stamp(readable)

    def is_current(self, contents: list[Entry]) -> bool:
        return contents == self._contents and stamp(self._files) == self._stamp


def _attach(db: "duckdb.DuckDBPyConnection", location: Location) -> str:
    """Attaches the source's file, and returns the name that it is attached under.

    That is the file's own name, which its views may use, unless a schema's name would make it ambiguous.
    """
    import duckdb

    path, name = location.path, location.path.stem
    try:
        db.execute(f"ATTACH {text(path)} AS evo_source (READ_ONLY, TYPE duckdb)")
        taken = db.execute("SELECT lower(unnest([database_name, schema_name])) FROM duckdb_schemas()").fetchall()
        if (name.lower(),) in taken:
            return "evo_source"
        db.execute(f"DETACH evo_source; ATTACH {text(path)} AS {identifier(name)} (READ_ONLY, TYPE duckdb)")
    except duckdb.Error as error:
        fix = "If another program is writing to it, try again when that is done."
        raise UnreachableError(f"Cannot open it as DuckDB: {reason(error)}", fix, file=path) from None
    return name


class DuckDB(Engine):
    dialect = "duckdb"
    capabilities = Capabilities(
        json=JsonTemplates(text="JSON_EXTRACT_STRING({0}, '${1}')"),
        sample="{table} t TABLESAMPLE BERNOULLI ({percent} PERCENT) REPEATABLE (1)",  # SYSTEM varies with the threads.
        row_hash="HASH({0})",
    )
    views_query = "SELECT schema_name, view_name, sql FROM duckdb_views() WHERE NOT internal"
    functions_query = "SELECT function_name FROM duckdb_functions() WHERE NOT internal"
    reads_any_file = True

    def __init__(self, location: Location) -> None:
        super().__init__(location)
        self._shared: Callable[[], _Database | None] = lambda: None
        self._lock = threading.Lock()

    def connect(self) -> "DuckDBConnection":
        return DuckDBConnection(self)

    def current(self) -> _Database:
        """The database that this source's connections share. It is opened afresh when a file has changed."""
        with self._lock:
            contents, database = entries(self.location), self._shared()
            if not database or not database.is_current(contents):
                database = _Database(self.location, contents)
                self._shared = weakref.ref(database)
            return database


ENGINE = DuckDB


class DuckDBConnection:
    def __init__(self, engine: DuckDB) -> None:
        self._engine, self._source = engine, engine.location.name
        self._database: _Database | None = None
        self._refresh()

    def _refresh(self) -> None:
        if (database := self._engine.current()) is not self._database:
            self._cursor, self._database, self._flat = database.db.cursor(), database, database.flat
            self._cursor.execute(f"USE {identifier(database.name)}")

    def tables(self) -> list[TableInfo]:
        self._refresh()
        columns, keys, foreign_keys = defaultdict(list), {}, defaultdict(list)
        for table, name, type, comment in self._listed("columns", "table_name, column_name, data_type, comment"):
            columns[table].append(ColumnInfo(name, type, comment or ""))
        fields = "table_name, constraint_type, constraint_column_names, referenced_table, referenced_column_names"
        for table, kind, own, target, other in self._listed("constraints", fields):
            if kind == "PRIMARY KEY":
                keys[table] = tuple(own)
            elif kind == "FOREIGN KEY":
                foreign_keys[table].append(ForeignKey(tuple(own), table._replace(name=target), tuple(other)))
        listed = self._listed("tables", "table_name, comment, false")
        listed += self._listed("views", "view_name, comment, true")
        if self._flat:
            return [
                TableInfo(table, tuple(columns[table]), documents=comment == PASSAGES) for table, comment, _ in listed
            ]
        return [
            TableInfo(
                table, tuple(columns[table]), comment or "", keys.get(table, ()), tuple(foreign_keys[table]), view
            )
            for table, comment, view in listed
        ]

    def notices(self) -> list[Notice]:
        return self._engine.current().notices

    def _listed(self, what: str, fields: str) -> list[Any]:
        """The rows of `duckdb_WHAT()`. The first of the fields names a table, and is returned as a `Table`."""
        import duckdb

        try:
            rows = self._cursor.execute(f"SELECT schema_name, {fields} FROM duckdb_{what}() WHERE {_OWN}").fetchall()
        except duckdb.Error as error:
            raise UnreachableError(f"Cannot list its tables: {reason(error)}", file=self._source) from None
        return [(Table(self._source, name, "" if self._flat else schema), *rest) for schema, name, *rest in rows]

    def run(self, sql: str, max_rows: int) -> Rows:
        import duckdb

        self._refresh()
        try:
            self._refuse_table_functions(sql)
            # A statement that DuckDB calls a SELECT can hold a COPY or a DELETE. query() takes none that does.
            self._cursor.execute(f"SELECT * FROM query(?) LIMIT {max_rows:d}", [sql])
            names = [column[0] for column in self._cursor.description]
            types = [str(column[1]) for column in self._cursor.description]
            if any("INTERVAL" in type for type in types):
                return self._with_whole_intervals(sql, names, types, max_rows)
            return fetched(names, self._cursor.fetchmany, max_rows)
        except duckdb.PermissionException:
            raise QueryError("SQL cannot reach a file outside its source.", "Select from its tables.") from None
        except (duckdb.Error, OverflowError, UnicodeError) as error:
            raise QueryError(reason(error)) from None

    def _with_whole_intervals(self, sql: str, names: list[str], types: list[str], max_rows: int) -> Rows:
        """Run the query again, with the text of each value that holds an interval beside that value."""
        selected = (
            f"(#{number}, CAST(#{number} AS VARCHAR))" if "INTERVAL" in type else f"#{number}"
            for number, type in enumerate(types, start=1)
        )
        self._cursor.execute(f"SELECT {', '.join(selected)} FROM query(?) LIMIT {max_rows:d}", [sql])
        found = fetched(names, self._cursor.fetchmany, max_rows)
        return replace(found, rows=[tuple(map(_whole_value, row, types)) for row in found.rows])

    def _refuse_table_functions(self, sql: str) -> None:
        called = set()

        def note(node: dict[str, Any]) -> dict[str, Any]:
            if node.get("type") == "TABLE_FUNCTION":
                called.add(node["function"].get("function_name", "").lower())
            return node

        ((tree,),) = self._cursor.execute("SELECT json_serialize_sql(?::VARCHAR)", [sql]).fetchall()
        try:
            json.loads(tree, object_hook=note)
        except RecursionError:
            raise QueryError("The query is nested too deeply.", "Simplify it.") from None
        built_in = "SELECT 1 FROM duckdb_functions() WHERE internal AND function_name = ?"
        for name in sorted(called - _TABLE_FUNCTIONS):
            if not name or self._cursor.execute(built_in, [name]).fetchall():
                raise QueryError(f"The table function {name} is not offered.", "Select from the source's tables.")

    def interrupt(self) -> None:
        import duckdb

        with suppress(duckdb.Error):
            self._cursor.interrupt()

    def close(self) -> None:
        self._cursor.close()
        self._database = None


def _whole_value(cell: Any, type: str) -> Any:
    if "INTERVAL" not in type:
        return cell
    value, written = cell
    if not written or not ("year" in written or "month" in written):
        return value
    return MonthsInterval(written) if type == "INTERVAL" else written
