"""Trino, through its own client. A URL's path is `catalog` or `catalog/schema`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import pairwise
from typing import Any

from evo.errors import QueryError, UnreachableError
from evo.sources.fetching import fetched
from evo.sources.protocol import Engine, Rows, TableInfo
from evo.sources.servers.listing import assemble
from evo.sources.servers.urls import Address, resolve
from evo.sql.capabilities import Capabilities, DateTemplates, JsonTemplates

_TABLES = """
    SELECT t.table_name, t.table_schem, t.table_cat, c.comment, t.table_type = 'VIEW' OR m.name IS NOT NULL
    FROM system.jdbc.tables t
    LEFT JOIN system.metadata.materialized_views m
        ON m.catalog_name = t.table_cat AND m.schema_name = t.table_schem AND m.name = t.table_name
    LEFT JOIN system.metadata.table_comments c
        ON c.catalog_name = t.table_cat AND c.schema_name = t.table_schem AND c.table_name = t.table_name
    WHERE {}"""
_COLUMNS = """
    SELECT table_name, table_schem, table_cat, column_name, type_name, remarks
    FROM system.jdbc.columns WHERE {} ORDER BY ordinal_position"""


class Trino(Engine):
    dialect = "trino"
    schemes = ("trino",)
    extra = "trino"
    capabilities = Capabilities(
        date_templates=DateTemplates(
            in_utc="CAST({0} AT TIME ZONE 'UTC' AS TIMESTAMP(6))",
            between_zones="CAST(WITH_TIMEZONE({0}, {1}) AT TIME ZONE {2} AS TIMESTAMP(6))",
        ),
        json=JsonTemplates(
            printed="JSON_FORMAT({0})",
            if_valid="TRY(JSON_PARSE({0}))",
            odd_step='["{0}"]',
            text="JSON_EXTRACT_SCALAR({0}, '${1}')",
        ),
    )
    views_query = """
        SELECT table_schema, table_name, view_definition FROM {catalog}.information_schema.views
        UNION ALL SELECT schema_name, name, definition FROM system.metadata.materialized_views
        WHERE catalog_name = {catalog_text}"""
    functions_query = ""  # Its functions cannot read a table.

    def connect(self) -> "TrinoConnection":
        with self.needing_driver():
            return TrinoConnection(self.location.name, resolve(self.location.config.url))


ENGINE = Trino


class TrinoConnection:
    def __init__(self, source: str, address: Address) -> None:
        import requests
        from trino import auth, dbapi

        self._source, self._address = source, address
        self._catalog, _, self._schema = address.path.lower().partition("/")
        options, user = address.only("http_scheme", "verify", "access_token"), address.user or "evo"
        login: Any = None
        if "access_token" in options:
            login = auth.JWTAuthentication(options["access_token"])
        elif address.password:
            login = auth.BasicAuthentication(user, address.password)
        scheme = options.get("http_scheme") or ("https" if login or address.port == 443 else "http")
        if not address.host or scheme not in ("http", "https"):
            raise UnreachableError("A Trino URL needs a host, and `http_scheme` is http or https.", "Correct it.")
        # Set on the session, as the driver would set it, a CA file gives way to REQUESTS_CA_BUNDLE.
        session: Any = requests.Session()
        session.request = partial(session.request, verify=options.get("verify", True))
        with self._errors():
            self._db = dbapi.connect(
                host=address.host,
                port=address.port or (443 if scheme == "https" else 8080),
                user=user,
                source="evo",
                catalog=self._catalog or None,
                schema=self._schema or None,
                http_scheme=scheme,
                auth=login,
                http_session=session,
                timezone="UTC",  # The driver would send the machine's.
            )
            self._cursor = self._db.cursor()

    def tables(self) -> list[TableInfo]:
        from evo.sql.write import literal

        tests = ["table_cat NOT IN ('system', 'jmx')", "table_schem <> 'information_schema'"]
        chosen = {"table_cat": self._catalog, "table_schem": self._schema}
        tests += [f"{column} = {literal(name, 'trino')}" for column, name in chosen.items() if name]
        with self._errors():
            listed = [
                self._db.cursor().execute(sql.format(" AND ".join(tests))).fetchall() for sql in (_TABLES, _COLUMNS)
            ]
        return assemble(self._source, *listed)

    def run(self, sql: str, max_rows: int) -> Rows:
        from evo.sql.tokens import unambiguous

        sql = unambiguous(sql, "trino")
        _screen(sql)
        with self._errors():
            self._cursor = self._db.cursor()
            try:
                cursor = self._cursor.execute(sql)
                return fetched((column[0] for column in cursor.description or ()), cursor.fetchmany, max_rows)
            finally:
                self.interrupt()  # The server would go on making the rows that nobody fetches.

    @contextmanager
    def _errors(self) -> Iterator[None]:
        """Turns the driver's errors into ours."""
        from trino import exceptions

        try:
            yield
        except (exceptions.TrinoConnectionError, exceptions.TrinoAuthError, exceptions.HttpError, OSError) as error:
            raise self._address.unreachable(self._source, error) from None
        except exceptions.Error as error:
            raise QueryError(f"{getattr(error, 'message', error)}.") from None

    def interrupt(self) -> None:
        with suppress(QueryError, UnreachableError), self._errors():
            self._cursor.cancel()

    def close(self) -> None:
        self._db.close()


def _screen(sql: str) -> None:
    """Refuses all but a query, and also table functions, which can hand any text to the database behind Trino."""
    from sqlglot.tokens import TokenType

    from evo.sql.tokens import tokenize

    kinds = [token.token_type for token in tokenize(sql, "trino")]
    if not kinds or kinds[0] not in (TokenType.SELECT, TokenType.WITH, TokenType.L_PAREN):
        raise QueryError("Sources are only ever read.", "Send one SELECT that changes nothing.")
    if (TokenType.TABLE, TokenType.L_PAREN) in pairwise(kinds):
        raise QueryError("A table function may do more than read the source.", "Select from its tables.")
