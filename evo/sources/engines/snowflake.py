"""Snowflake, through its own connector. A URL's host is the account, and its path `database` or `database/schema`."""

import json
import re
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from evo.errors import QueryError, UnreachableError
from evo.sources.fetching import fetched
from evo.sources.protocol import MAX_HISTORY, TAG, Engine, Location, Rows, TableInfo
from evo.sources.servers.listing import assemble
from evo.sources.servers.screening import beyond_the_source, not_a_read, query_tokens, refuse_functions
from evo.sources.servers.urls import Address, resolve
from evo.sql.capabilities import Capabilities, DateTemplates, JsonTemplates

_OPTIONS = ("warehouse", "role", "authenticator", "token", "private_key_file", "private_key_file_pwd")
_PLACES = ("connection_name", "account", "protocol")
_SESSION = {"QUERY_TAG": TAG, "TIMEZONE": "UTC", "ABORT_DETACHED_QUERY": True, "CLIENT_TELEMETRY_ENABLED": False}
_SESSION_GONE = (390111, 390112, 390114)

_TABLES = """
    SELECT table_name, table_schema, comment, table_type, row_count, bytes, last_altered
    FROM information_schema.tables WHERE table_type <> 'VIEW' AND {}"""
_VIEWS = "SELECT table_name, table_schema, comment, view_definition FROM information_schema.views WHERE {}"
_COLUMNS = """
    SELECT table_name, table_schema, column_name, data_type, numeric_precision, numeric_scale, comment
    FROM information_schema.columns WHERE {} ORDER BY ordinal_position"""
_HISTORY = f"""
    SELECT query_text, COUNT(*) FROM {{view}}
    WHERE start_time > DATEADD(day, -{{days}}, CURRENT_TIMESTAMP()) AND database_name = CURRENT_DATABASE()
      AND UPPER(execution_status) = 'SUCCESS' AND query_type IN ('SELECT', 'CREATE_TABLE_AS_SELECT', 'INSERT')
      AND COALESCE(query_tag, '') <> '{TAG}'
    GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {MAX_HISTORY}"""

# These act on the account, read files or other queries' results, take a name or SQL as text, or call a model.
_UNSAFE = re.compile(
    r"system\$.*|ai_\w+|identifier|to_query|result_scan|getnextval|get_ddl|get_query_operator_stats|infer_schema"
    r"|(try_)?to_file|directory|get_(presigned_url|stage_location|absolute_path|relative_path)|build_\w+_url"
)
_MAKES_ROWS = ("flatten", "generator", "split_to_table", "strtok_split_to_table")


class Snowflake(Engine):
    dialect = "snowflake"
    schemes = ("snowflake",)
    extra = "snowflake"
    estimates = True
    idle_seconds = 300
    capabilities = Capabilities(
        enforces_keys=False,
        # DATE_TRUNC would follow the account's WEEK_START.
        date_truncation={"week": "DATEADD(DAY, 1 - DAYOFWEEKISO(CAST({0} AS DATE)), CAST({0} AS DATE))"},
        date_templates=DateTemplates(
            add_days="CAST(DATEADD(DAY, {1}, {0}) AS DATE)",
            add_months="CAST(DATEADD(MONTH, {1}, {0}) AS DATE)",
            add_minutes="DATEADD(MINUTE, {1}, {0})",
            in_utc="CAST(CONVERT_TIMEZONE('UTC', {0}) AS TIMESTAMP_NTZ)",
            between_zones="CONVERT_TIMEZONE({1}, {2}, {0})",
        ),
        json=JsonTemplates(
            printed="TO_JSON({0})",
            parsed="PARSE_JSON({0})",
            if_valid="CASE WHEN TRY_PARSE_JSON({0}) IS NOT NULL THEN {0} END",
            step="['{0}']",
            odd_step="['{0}']",
            text="CAST({0}{1} AS VARCHAR)",
        ),
        sample="{table} t TABLESAMPLE SYSTEM ({percent}) SEED (1)",
    )
    views_query = ""
    functions_query = ""  # With `hidden`, the connection refuses them all.

    @classmethod
    def screen(cls, sql: str) -> None:
        from sqlglot import exp
        from sqlglot.tokens import TokenType

        from evo.sql.parse import parse_query
        from evo.sql.tokens import attributes

        tokens = query_tokens(sql, cls.dialect)
        refuse_functions(tokens, _UNSAFE)
        words = ["" if token.token_type == TokenType.STRING else token.text.lower() for token in tokens]
        if "->>" in words or ("as", "procedure") in pairwise(words):  # Both run further statements.
            raise not_a_read()
        if "nextval" in attributes(tokens):
            raise beyond_the_source("A sequence")
        if any(token.token_type == TokenType.PARAMETER and token.text == "@" for token in tokens):
            raise beyond_the_source("A stage")
        for word, bracket, function in zip(words, words[1:], words[2:]):
            if (word, bracket) == ("table", "(") and function not in _MAKES_ROWS:
                raise beyond_the_source("A table function")
        for table in parse_query(sql, cls.dialect).find_all(exp.Table):
            if isinstance(table.this, exp.Literal | exp.Var):
                raise beyond_the_source("A stage")
            if table.catalog.lower() == "snowflake":
                raise beyond_the_source("The account's own database")

    def connect(self) -> "SnowflakeConnection":
        with self.needing_driver():
            return SnowflakeConnection(self.location)


ENGINE = Snowflake


class SnowflakeConnection:
    def __init__(self, location: Location) -> None:
        from snowflake.connector import Error, connect

        self._source, self._address = location.name, resolve(location.config.url)
        self._hides = bool(location.config.hidden)
        self._running: tuple[str, uuid.UUID] | None = None
        settings = _login(self._address, location.root)
        try:
            self._db: Any = connect(
                **settings,
                application="evo",
                autocommit=False,  # And nothing is ever committed.
                login_timeout=30,
                backoff_policy=_few_retries,
                session_parameters=dict(_SESSION),
                platform_detection_timeout_seconds=0.0,  # It would ask each cloud's metadata service where it runs.
                log_imported_packages_in_telemetry=False,
            )
        except (Error, OSError, ValueError, TypeError) as error:  # The last two are for a key that cannot be read.
            raise self._address.unreachable(self._source, error) from None

    def tables(self) -> list[TableInfo]:
        from evo.sql.write import literal

        test, schema = "table_schema <> 'INFORMATION_SCHEMA'", self._address.path.partition("/")[2]
        if schema:
            test = f"table_schema = {literal(_stored_name(schema), 'snowflake')}"
        try:
            tables, views, columns = (self._execute(sql.format(test)).rows for sql in (_TABLES, _VIEWS, _COLUMNS))
        except QueryError as error:  # Such as a database that the role cannot see, or no warehouse.
            raise self._address.unreachable(self._source, error.cause) from None
        details: dict[tuple[str, str], dict[str, Any]] = {}
        for name, schema, comment, kind, rows, size, altered in tables:
            details[name, schema] = {"comment": comment or "", "view": "VIEW" in kind, "rows": rows, "size": size}
            if kind == "BASE TABLE" and altered and rows is not None:  # A hybrid table has no count of rows.
                details[name, schema]["changed"] = str(altered)
        for name, schema, comment, definition in views:
            is_plain = definition and not (self._hides and self._may_call_untrusted(definition))
            details[name, schema] = {
                "comment": comment or "",
                "view": True,
                "definition": definition if is_plain else "",
            }
        infos = assemble(
            self._source,
            [(name, schema, "", "", False) for name, schema in details],
            [(table, schema, "", name, _type_of(*kind), comment) for table, schema, name, *kind, comment in columns],
            self._keys(),
        )
        return [replace(info, **details[info.table.name, info.table.schema]) for info in infos]

    def _keys(self) -> Iterator[tuple[str | None, ...]]:
        """The declared keys, as `assemble` takes them. INFORMATION_SCHEMA does not have their columns."""
        scope = "SCHEMA" if "/" in self._address.path else "DATABASE"
        for row in sorted(self._show(f"PRIMARY KEYS IN {scope}"), key=lambda row: row["key_sequence"]):
            yield row["table_name"], row["schema_name"], "", "", row["column_name"], None, None, None
        for row in sorted(self._show(f"IMPORTED KEYS IN {scope}"), key=lambda row: row["key_sequence"]):
            if row["pk_database_name"] == row["fk_database_name"]:
                own = row["fk_table_name"], row["fk_schema_name"], "", row["fk_name"], row["fk_column_name"]
                yield *own, row["pk_table_name"], row["pk_schema_name"], row["pk_column_name"]

    def _show(self, what: str) -> list[dict[str, Any]]:
        result = self._execute(f"SHOW {what}")
        return [dict(zip(map(str.lower, result.columns), row)) for row in result.rows]

    @cached_property
    def _untrusted(self) -> set[str]:
        """The users' functions that may call a service outside, as they are not SQL, or may read what is hidden."""
        return {
            row["name"].lower()
            for row in self._show("USER FUNCTIONS IN DATABASE")
            if self._hides or row["language"] != "SQL"
        }

    def _may_call_untrusted(self, sql: str) -> bool:
        return any(name in sql.lower() for name in self._untrusted)

    def estimate(self, sql: str) -> int | None:
        """The bytes of the partitions that the plan has not pruned, whichever columns are read."""
        plan = self._execute(f"EXPLAIN USING JSON {self._screened(sql)}").rows
        try:
            return int(json.loads(plan[0][0])["GlobalStats"]["bytesAssigned"])
        except (LookupError, TypeError, ValueError):
            return None

    def run(self, sql: str, max_rows: int, max_bytes: int | None = None) -> Rows:
        return self._execute(self._screened(sql), max_rows)

    def _screened(self, sql: str) -> str:
        from evo.sql.tokens import calls, tokenize, unambiguous

        sql = unambiguous(sql, "snowflake")
        Snowflake.screen(sql)
        if called := calls(tokenize(sql, "snowflake")) & self._untrusted:
            raise beyond_the_source(f"The function `{min(called)}`")
        return sql

    def history(self, days: int) -> Counter[str]:
        """The account's history if the role may read it, and otherwise the last week of what it can see."""
        try:
            result = self._execute(_HISTORY.format(view="snowflake.account_usage.query_history", days=days))
        except QueryError:
            recent = "TABLE(information_schema.query_history(result_limit => 10000))"
            result = self._execute(_HISTORY.format(view=recent, days=days))
        return Counter(dict(result.rows))

    def _execute(self, sql: str, max_rows: int = 0) -> Rows:
        request = uuid.uuid4()
        settings = {"requestId": str(request), "ROWS_PER_RESULTSET": max_rows}
        self._running = sql, request
        try:
            with self._errors(), self._db.cursor() as cursor:
                cursor.execute(sql, num_statements=1, _statement_params=settings)
                names = tuple(column.name for column in cursor.description)
                return fetched(names, cursor.fetchmany, max_rows) if max_rows else Rows(names, cursor.fetchall())
        finally:
            self._running = None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turns the driver's errors into ours."""
        from snowflake.connector import errors

        try:
            yield
        except (errors.Error, OSError) as error:
            if isinstance(error, errors.ProgrammingError) and error.errno not in _SESSION_GONE:
                raise QueryError(f"{' '.join(str(error.raw_msg).split()).rstrip('.')}.") from None
            raise self._address.unreachable(self._source, error) from None

    def interrupt(self) -> None:
        # The public `abort_query` needs the query's id, which comes only with its result.
        if running := self._running:
            with suppress(QueryError, UnreachableError), self._errors():
                self._db._cancel_query(*running)

    def close(self) -> None:
        with suppress(QueryError, UnreachableError), self._errors():
            self._db.close(retry=False)


def _login(address: Address, root: Path) -> dict[str, Any]:
    """The connector's arguments. With the option `account`, the URL's host is a host and not the account."""
    options: dict[str, Any] = dict(address.only(*_OPTIONS, *_PLACES))
    database, _, schema = address.path.partition("/")
    if not database or not (address.host or "connection_name" in options):
        raise UnreachableError("A Snowflake URL is snowflake://USER@ACCOUNT/DATABASE/SCHEMA.", "Correct it.")
    if "private_key_file" in options:
        key = options["private_key_file"]
        if "PRIVATE KEY" in key:  # An error about the path would quote it.
            raise UnreachableError("`private_key_file` holds a key.", "Give it the path of the key's file.")
        options["private_key_file"] = str(root / Path(key).expanduser())
    if "token" in options:
        options.setdefault("authenticator", "oauth")
    if "account" in options:
        place = {"host": address.host, "port": address.port}
    else:
        place = {"account": address.host.removesuffix(".snowflakecomputing.com")}
    given = place | {"user": address.user, "password": address.password, "database": database, "schema": schema}
    return {name: value for name, value in given.items() if value} | options


def _few_retries() -> Iterator[int]:
    """The seconds before each new try of a request. The connector would never give up, nor heed the time limit."""
    yield from (0, 1, 2)
    raise ConnectionError("the server does not answer, or keeps failing")


def _stored_name(name: str) -> str:
    return name.strip('"') if name.startswith('"') else name.upper()


def _type_of(name: str, precision: int | None, scale: int | None) -> str:
    """Snowflake lists every integer type as a NUMBER with no decimals."""
    if name != "NUMBER":
        return name
    return f"NUMBER({precision},{scale})" if scale else "INTEGER"
