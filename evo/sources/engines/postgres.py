"""PostgreSQL, through psycopg."""

import os
import re
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from evo.errors import EvoError, QueryError
from evo.sources.cells import MonthsInterval
from evo.sources.fetching import fetched
from evo.sources.protocol import MAX_HISTORY, Engine, Rows, TableInfo
from evo.sources.servers.listing import assemble
from evo.sources.servers.urls import Address, resolve
from evo.sql.capabilities import Capabilities, JsonTemplates

# A partition is read through its parent, and an extension's tables are not the user's data.
_OURS = """
    c.relkind IN ('r', 'p', 'v', 'm', 'f') AND c.relispopulated AND NOT c.relispartition
    AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema' AND has_schema_privilege(n.oid, 'USAGE')
    AND NOT EXISTS (
        SELECT FROM pg_depend d WHERE d.classid = 'pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')"""
_TABLES = f"""
    SELECT c.relname, n.nspname, '', obj_description(c.oid, 'pg_class'), c.relkind IN ('v', 'm')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE {_OURS}"""
_COLUMNS = f"""
    SELECT c.relname, n.nspname, '', a.attname, format_type(a.atttypid, a.atttypmod), col_description(c.oid, a.attnum)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace JOIN pg_attribute a ON a.attrelid = c.oid
    WHERE {_OURS} AND a.attnum > 0 AND NOT a.attisdropped AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY a.attnum"""
_KEYS = """
    SELECT c.relname, n.nspname, '', k.conname, a.attname, tc.relname, tn.nspname, ta.attname
    FROM pg_constraint k CROSS JOIN unnest(k.conkey, k.confkey) WITH ORDINALITY pair(own, other, place)
    JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = pair.own
    LEFT JOIN pg_class tc ON tc.oid = k.confrelid LEFT JOIN pg_namespace tn ON tn.oid = tc.relnamespace
    LEFT JOIN pg_attribute ta ON ta.attrelid = tc.oid AND ta.attnum = pair.other
    WHERE k.contype IN ('p', 'f') ORDER BY k.conname, pair.place"""
_HISTORY_SCHEMA = "SELECT extnamespace::regnamespace::text FROM pg_extension WHERE extname = 'pg_stat_statements'"
# Our queries are recorded as the cursors that they declare, and our listings read the system's tables.
_HISTORY = rf"""
    SELECT s.query, SUM(s.calls)::bigint FROM {{}}.pg_stat_statements s JOIN pg_database d ON d.oid = s.dbid
    WHERE d.datname = current_database() AND s.query ~* '\mselect\M' AND s.query !~* '^DECLARE "evo"|\mpg_[a-z]'
      AND COALESCE((to_jsonb(s) ->> 'toplevel')::boolean, TRUE)
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {MAX_HISTORY}"""

# A read-only transaction still lets a superuser read and write files, signal sessions and open new connections.
# Whatever may have an effect is VOLATILE, so the server itself says what to refuse, in extensions too. The pattern
# adds the STABLE functions that show the server's own state or run SQL given as text.
_UNSAFE = """
    SELECT p.proname FROM pg_proc p
    WHERE (lower(p.proname) = ANY(%(called)s) OR lower(p.proname) = ANY(%(attributes)s)
           AND NOT EXISTS (SELECT FROM pg_attribute a WHERE a.attname = p.proname))
      AND (p.provolatile = 'v' OR p.proname ~ '^pg_|_to_xml|^crosstab|^(connectby|xpath_table|current_setting)$')
      AND NOT (p.pronamespace = 'pg_catalog'::regnamespace AND p.proname = ANY(%(harmless)s))
    LIMIT 1"""
_HARMLESS = [
    *("random", "random_normal", "gen_random_uuid", "clock_timestamp", "timeofday", "system", "bernoulli"),
    *("pg_typeof", "pg_column_size", "pg_size_pretty", "pg_relation_size", "pg_table_size", "pg_total_relation_size"),
    *("pg_input_is_valid", "pg_get_constraintdef", "pg_get_viewdef", "pg_get_expr", "pg_table_is_visible"),
]
# System tables that show the server's files, its passwords, or what other sessions run.
_SERVER_TABLES = re.compile(
    r"_?pg_(\w*file_\w+|config|settings|authid|shadow|user_mappings?|subscription|largeobject|stat_(activity|statements))"
    r"|user_mapping_options"
)
_SETTINGS = (
    "SET LOCAL standard_conforming_strings = on; SET LOCAL cursor_tuple_fraction = 1; "
    "SET LOCAL synchronize_seqscans = off"  # Else a long table's first rows are wherever the last scan stopped.
)
_ENVIRONMENT = threading.Lock()


class Postgres(Engine):
    dialect = "postgres"
    schemes = ("postgresql", "postgres")
    extra = "postgres"
    capabilities = Capabilities(
        type_aliases={"citext": "TEXT", '"char"': "CHAR", "polygon": "GEOMETRY", "jsonpath": "JSON"},
        types_unions_pairwise=True,
        attributes_call_functions=True,
        json=JsonTemplates(
            parsed="CAST({0} AS JSONB)",
            if_valid="CASE WHEN {0} LIKE '{{%}}' THEN {0} END",
            step="->'{0}'",
            odd_step="->'{0}'",
            last_step="->>'{0}'",
            text="{0}{1}",
            number="CAST({0} AS NUMERIC)",
        ),
        sample="{table} t TABLESAMPLE SYSTEM ({percent}) REPEATABLE (1)",
        row_hash="HASHTEXTEXTENDED(ROW({0})::text, 0)",
    )
    views_query = """
        SELECT n.nspname, c.relname, pg_get_viewdef(c.oid)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        WHERE c.relkind IN ('v', 'm') AND n.nspname NOT IN ('pg_catalog', 'information_schema')"""
    functions_query = """
        SELECT p.proname FROM pg_proc p JOIN pg_namespace n ON n.oid = p.pronamespace
        WHERE n.nspname <> 'pg_catalog' AND NOT EXISTS (
            SELECT 1 FROM pg_depend d WHERE d.classid = 'pg_proc'::regclass AND d.objid = p.oid AND d.deptype = 'e')"""

    def connect(self) -> "PostgresConnection":
        with self.needing_driver():
            return PostgresConnection(self.location.name, resolve(self.location.config.url))


ENGINE = Postgres


class PostgresConnection:
    def __init__(self, source: str, address: Address) -> None:
        import psycopg

        self._source, self._address = source, address
        given = {"host": address.host, "port": address.port, "user": address.user, "password": address.password}
        settings: dict[str, Any] = {"connect_timeout": 10, "application_name": "evo"}
        settings |= {key: value for key, value in (given | {"dbname": address.path}).items() if value}
        try:
            conninfo = psycopg.conninfo.make_conninfo(**settings | address.options | {"client_encoding": "utf8"})
            # Prepared statements would not survive a pooler such as PgBouncer.
            with _without_pgtz():
                self._db = psycopg.connect(conninfo, prepare_threshold=None)
        except psycopg.Error as error:
            raise address.unreachable(source, error) from None
        self._db.read_only = True
        _register_loaders(self._db.adapters)

    def tables(self) -> list[TableInfo]:
        with self._transaction():
            return assemble(self._source, *(self._db.execute(sql).fetchall() for sql in (_TABLES, _COLUMNS, _KEYS)))

    def run(self, sql: str, max_rows: int) -> Rows:
        from evo.sql.tokens import unambiguous

        sql = unambiguous(sql, "postgres")
        with self._transaction():
            self._db.execute(_SETTINGS)
            self._screen(sql)
            # The server makes only the rows that are fetched, and declares a cursor for nothing but one SELECT.
            with self._db.cursor("evo") as cursor:
                cursor.execute(sql)
                return fetched((column.name for column in cursor.description or ()), cursor.fetchmany, max_rows)

    def history(self, days: int) -> Counter[str]:
        """All that pg_stat_statements holds. It has no dates, and `$1` in place of each constant."""
        with self._transaction():
            if not (schema := self._db.execute(_HISTORY_SCHEMA).fetchone()):
                fix = "Add it to `shared_preload_libraries`, and run CREATE EXTENSION pg_stat_statements."
                raise EvoError(f"The source `{self._source}` has no pg_stat_statements.", fix)
            return Counter(dict(self._db.execute(_HISTORY.format(schema[0])).fetchall()))

    def _screen(self, sql: str) -> None:
        """Refuses what a read-only transaction would allow, but is more than reading the source."""
        from evo.sql.tokens import attributes, calls, names, tokenize

        tokens = tokenize(sql, "postgres")
        if table := next(filter(_SERVER_TABLES.fullmatch, names(tokens)), None):
            raise QueryError(f"`{table}` is about the server, not its data.", "Read the source's own tables.")
        used = {"called": list(calls(tokens)), "attributes": list(attributes(tokens)), "harmless": _HARMLESS}
        if unsafe := self._db.execute(_UNSAFE, used).fetchone():
            fix = "Do without it. A function of your own that only reads can be declared STABLE."
            raise QueryError(f"The function `{unsafe[0]}` may do more than read the source.", fix)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        """Rolls back at the end, and turns the driver's errors into ours."""
        import psycopg

        try:
            yield
        except psycopg.Error as error:
            if self._db.closed:
                raise self._address.unreachable(self._source, error) from None
            raise QueryError(f"{error.diag.message_primary or error}.", error.diag.message_hint or "") from None
        finally:
            with suppress(psycopg.Error):
                self._db.rollback()

    def interrupt(self) -> None:
        import psycopg

        with suppress(psycopg.Error):
            self._db.cancel_safe(timeout=5)

    def close(self) -> None:
        self._db.close()


@contextmanager
def _without_pgtz() -> Iterator[None]:
    """Keeps PGTZ from libpq. It would become the session's default zone, and no SET could bring the server's back."""
    with _ENVIRONMENT:
        if zone := os.environ.pop("PGTZ", ""):
            try:
                yield
            finally:
                os.environ["PGTZ"] = zone
            return
    yield


def _register_loaders(adapters: Any) -> None:
    """Sets how values are read where psycopg's own way would fail, or would differ from the other engines'."""
    import psycopg
    from psycopg.adapt import Loader
    from psycopg.types.string import TextLoader

    class UnpaddedLoader(Loader):
        """Drops the spaces that fill a `char(n)`, as PostgreSQL does to compare or to cast one."""

        def load(self, data: Any) -> str:
            return bytes(data).decode().rstrip(" ")

    class TimeLoader(Loader):
        """Returns text for `infinity` and for years past 9999, which have no Python value."""

        def __init__(self, oid: int, context: Any = None) -> None:
            usual: Any = psycopg.adapters.get_loader(oid, self.format)
            self._usual = usual(oid, context)

        def load(self, data: Any) -> Any:
            try:
                return self._usual.load(data)
            except (psycopg.DataError, NotImplementedError):
                return bytes(data).decode()

    class IntervalLoader(TimeLoader):
        def load(self, data: Any) -> Any:
            text = bytes(data).decode()
            return MonthsInterval(text) if "year" in text or "mon" in text else super().load(data)

    for name in ("json", "jsonb"):
        adapters.register_loader(name, TextLoader)
    adapters.register_loader("interval", IntervalLoader)
    adapters.register_loader("bpchar", UnpaddedLoader)
    for name in ("date", "time", "timestamp", "timestamptz"):
        adapters.register_loader(name, TimeLoader)
