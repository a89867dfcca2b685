"""MariaDB and MySQL, through PyMySQL."""

import re
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import pairwise
from typing import Any

from evo.errors import QueryError
from evo.sources.fetching import fetched
from evo.sources.protocol import Engine, Rows, TableInfo
from evo.sources.servers.listing import assemble
from evo.sources.servers.urls import Address, resolve
from evo.sql.capabilities import Capabilities, DateTemplates, JsonTemplates

_OURS = """(table_schema = DATABASE()
    OR DATABASE() IS NULL AND table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema'))"""
_TABLES = f"""
    SELECT table_name, table_schema, '', IF(table_type = 'VIEW', '', table_comment), table_type = 'VIEW'
    FROM information_schema.tables WHERE {_OURS} AND table_type <> 'SEQUENCE'"""
_COLUMNS = f"""
    SELECT table_name, table_schema, '', column_name, column_type, column_comment
    FROM information_schema.columns WHERE {_OURS} AND FIND_IN_SET('select', privileges) ORDER BY ordinal_position"""
_KEYS = f"""
    SELECT table_name, table_schema, '', constraint_name, column_name,
        referenced_table_name, referenced_table_schema, referenced_column_name
    FROM information_schema.key_column_usage
    WHERE {_OURS} AND (constraint_name = 'PRIMARY' OR referenced_table_name IS NOT NULL)
    ORDER BY constraint_name, ordinal_position"""

# A read-only session still lets these read files, hold locks, wait, or run the commands of a plug-in.
_UNSAFE = re.compile(
    r"load_file|sleep|benchmark|(get|release)_lock|release_all_locks|nextval|setval|last_insert_id"
    r"|(master|source)_\w+_wait|wait_\w+|(sys|spider|service|keyring|audit_log|group_replication|version_tokens)_\w+"
)
_MAY_WRITE = """
    SELECT LOWER(routine_name) FROM information_schema.routines
    WHERE routine_type = 'FUNCTION' AND sql_data_access NOT IN ('NO SQL', 'READS SQL DATA')"""
# Under these modes the server would read quotes and backslashes otherwise than the guard does.
_OTHER_SYNTAX = {"ANSI_QUOTES", "NO_BACKSLASH_ESCAPES", "ANSI", "DB2", "MAXDB", "MSSQL", "ORACLE", "POSTGRESQL"}
_SHAPES = (
    "point",
    "linestring",
    "polygon",
    "multipoint",
    "multilinestring",
    "multipolygon",
    "geometrycollection",
    "geomcollection",
)


class MySQL(Engine):
    dialect = "mysql"
    schemes = ("mysql", "mariadb")
    extra = "mysql"
    capabilities = Capabilities(
        row_hash="CONV(LEFT(MD5(JSON_ARRAY({0})), 8), 16, 10)",
        type_aliases=dict.fromkeys(_SHAPES, "GEOMETRY"),
        runs_comments=True,
        dummy_tables=("dual",),
        # sqlglot counts whole periods since the year 0, so its weeks do not start on Monday.
        date_truncation={
            "day": "DATE({0})",
            "week": "DATE({0}) - INTERVAL (WEEKDAY({0})) DAY",
            "month": "DATE({0}) - INTERVAL (DAYOFMONTH({0}) - 1) DAY",
            "quarter": "MAKEDATE(YEAR({0}), 1) + INTERVAL (QUARTER({0}) - 1) QUARTER",
            "year": "MAKEDATE(YEAR({0}), 1)",
        },
        date_templates=DateTemplates(
            add_days="DATE({0} + INTERVAL {1} DAY)",
            add_months="DATE({0} + INTERVAL {1} MONTH)",
            add_minutes="({0} + INTERVAL {1} MINUTE)",
            in_utc="CONVERT_TZ({0}, @@session.time_zone, '+00:00')",
            between_zones="",  # A named zone gives NULL until the server's tables of zones have been loaded.
        ),
        json=JsonTemplates(
            text="NULLIF(JSON_UNQUOTE(JSON_EXTRACT({0}, '${1}')), 'null')", integer="CAST({0} AS SIGNED)"
        ),
        # A seed gives the same numbers each time. With no index, each query meets the rows in the same order.
        sample="{table} t USE INDEX () WHERE RAND(1) * 100 < {percent}",
    )
    views_query = """
        SELECT table_schema, table_name, view_definition FROM information_schema.views
        WHERE table_schema NOT IN ('mysql', 'sys')"""
    functions_query = "SELECT routine_name FROM information_schema.routines WHERE routine_type = 'FUNCTION'"

    def connect(self) -> "MySQLConnection":
        with self.needing_driver():
            return MySQLConnection(self.location.name, resolve(self.location.config.url))


ENGINE = MySQL


class MySQLConnection:
    def __init__(self, source: str, address: Address) -> None:
        import pymysql

        self._source, self._address = source, address
        try:
            self._db = self._connect()
        except (pymysql.Error, OSError, RuntimeError) as error:
            raise address.unreachable(source, error.args[-1]) from None
        with self._errors():
            [(modes, self._id)] = self._fetch("SELECT @@sql_mode, CONNECTION_ID()")
            self._fetch("SET sql_mode = %s", ",".join(mode for mode in modes.split(",") if mode not in _OTHER_SYNTAX))
            self._fetch("SET SESSION TRANSACTION READ ONLY")
            self._may_write = {name for (name,) in self._fetch(_MAY_WRITE)}

    def _connect(self) -> Any:
        import pymysql
        from pymysql.constants import FIELD_TYPE

        address = self._address
        options: dict[str, Any] = dict(address.only("unix_socket", "ssl_ca", "ssl_cert", "ssl_key", "charset"))
        options["charset"] = "utf8mb4"  # In some others, the second byte of a character can pass for a backslash.
        options["conv"] = pymysql.converters.conversions | {FIELD_TYPE.BIT: int.from_bytes}
        if "ssl_ca" in options:
            options |= {"ssl_verify_cert": True, "ssl_verify_identity": True}
        return pymysql.connect(
            host=address.host,
            port=address.port or 3306,
            user=address.user,
            password=address.password.encode(),
            database=address.path or None,
            autocommit=True,
            **options,
        )

    def tables(self) -> list[TableInfo]:
        with self._errors():
            self._fetch("SET sql_select_limit = DEFAULT")
            return assemble(self._source, *map(self._fetch, (_TABLES, _COLUMNS, _KEYS)))

    def run(self, sql: str, max_rows: int) -> Rows:
        import pymysql

        from evo.sql.tokens import unambiguous

        sql = unambiguous(sql, "mysql")
        self._screen(sql)
        with self._errors():
            self._fetch("SET sql_select_limit = %s", max_rows)
            cursor = self._db.cursor(pymysql.cursors.SSCursor)
            cursor.execute(sql)
            result = fetched((column[0] for column in cursor.description or ()), cursor.fetchmany, max_rows)
            if cursor.fetchone() is not None:  # The query's own LIMIT outranks the session's.
                self.interrupt()
            with suppress(pymysql.OperationalError):
                cursor.close()
            return result

    def _screen(self, sql: str) -> None:
        """Refuses what a read-only session would allow, but is more than reading the source."""
        from sqlglot.tokens import TokenType

        from evo.sql.tokens import calls, tokenize

        tokens = tokenize(sql, "mysql")
        for name in calls(tokens):
            if _UNSAFE.fullmatch(name) or name in self._may_write:
                fix = "Do without it. A function of your own that only reads can be declared READS SQL DATA."
                raise QueryError(f"The function `{name}` may do more than read the source.", fix)
        for token, after in pairwise(tokens):
            if token.token_type in (TokenType.INTO, TokenType.COLON_EQ):
                raise QueryError("Sources are only ever read.", f"Leave out `{token.text}`.")
            if token.text.lower() == "mysql" and after.token_type == TokenType.DOT:
                raise QueryError("The schema `mysql` is about the server, not its data.", "Read the source's tables.")

    def _fetch(self, sql: str, *values: object) -> list[tuple[Any, ...]]:
        with self._db.cursor() as cursor:
            cursor.execute(sql, values or None)
            return list(cursor.fetchall())

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turns the driver's errors into ours. A ping tells a failed query from a lost connection."""
        import pymysql

        try:
            yield
        except pymysql.Error as error:
            try:
                self._db.ping(reconnect=False)
            except pymysql.Error:
                raise self._address.unreachable(self._source, error.args[-1] or "the connection was lost") from None
            raise QueryError(f"{error.args[-1]}.") from None

    def interrupt(self) -> None:
        import pymysql

        with suppress(pymysql.Error, OSError), closing(self._connect()) as other:
            other.cursor().execute("KILL QUERY %s", [self._id])

    def close(self) -> None:
        import pymysql

        with suppress(pymysql.Error):
            self._db.close()
