"""What to try after a query has failed: the nearest names, or the same SQL in the source's dialect."""

import re
from collections.abc import Iterator
from contextlib import suppress

from sqlglot.errors import ErrorLevel, SqlglotError

from evo.checks.query import CheckedQuery
from evo.errors import QueryError, nearest
from evo.ontology.names import Column, Table
from evo.sources.protocol import QueryTimeoutError, UnreadFileError
from evo.sql.capabilities import capabilities_of
from evo.sql.parse import parse_query
from evo.sql.write import qualified, quote, quote_table

MAX_TRANSLATED = 8000
# The dialects that a query may have been written in.
# Those that read "double quotes" as a name come first, or a column would turn into text.
_DIALECTS = ("postgres", "duckdb", "trino", "sqlite", "snowflake", "tsql", "oracle", "mysql", "bigquery")


def advised(query: CheckedQuery, error: QueryError) -> QueryError:
    """The error, with hints in place of its fix where there are any."""
    if isinstance(error, QueryTimeoutError | UnreadFileError):  # Its names and its dialect were right.
        return error
    hints = []
    with suppress(QueryError, SqlglotError, RecursionError):
        hints = list(dict.fromkeys(_name_hints(query, error.cause)))[:3]
    if not hints and len(query.sql) <= MAX_TRANSLATED and (translated := _translation(query)):
        hints = [f"This source speaks {query.dialect}. In that dialect: {translated}"]
    return QueryError(error.cause, " ".join(hints) or error.fix)


def _name_hints(query: CheckedQuery, cause: str) -> Iterator[str]:
    """A hint for each unknown table or column that the engine's message, `cause`, names."""
    catalog, dialect = query.served.sources[query.source].catalog, query.dialect
    visible = {table: list(map(table.column, names)) for table, names in catalog.columns.items()}

    def blamed(name: str) -> bool:
        return bool(name and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", cause, re.IGNORECASE))

    for name in query.live.unknown_tables:
        if blamed(name):
            yield _table_hint(query, name, list(visible))
    everywhere = [column for columns in visible.values() for column in columns]
    for unknown in query.live.unknown_columns:
        if not blamed(unknown.name) or unknown.tables is None:
            continue
        if unknown.owners:
            options = (f"{quote(alias, dialect)}.{quote(unknown.name, dialect)}" for alias in unknown.owners)
            yield f"Write {' or '.join(options)}."
        else:
            own = [column for table in unknown.tables for column in visible[table]]
            computed = {name: quote(name, dialect) for name in unknown.computed}
            yield _column_hint(query, unknown.name, computed, own, everywhere)


def _table_hint(query: CheckedQuery, name: str, tables: list[Table]) -> str:
    for other in query.served.sources:
        if other == query.source:
            continue
        table = query.graph.catalog(other).table(name)
        if table in query.graph.table_terms:
            return f"The table {table} is in the source `{other}`."
    known = {quote_table(own, query.dialect) for own in tables}
    close = nearest(name, known) or (sorted(known) if len(known) <= 12 else [])
    return f"For `{name}`, try: {', '.join(close)}." if close else f"Find the table for `{name}` with browse."


def _column_hint(
    query: CheckedQuery, name: str, derived: dict[str, str], own: list[Column], everywhere: list[Column]
) -> str:
    wanted, dialect = name.casefold(), query.dialect
    for columns in (own, everywhere):
        exact = [column for column in columns if column.name.casefold() == wanted]
        if exact:
            return f"That column is {' or '.join(qualified(column, dialect) for column in exact[:3])}."
    for term in query.graph.terms.values():
        if wanted in map(str.casefold, (term.id, *term.aliases)):
            return f"`{name}` is not a column but the {term.kind} `{term.id}`: resolve it for its SQL."
    names = derived | {column.name: qualified(column, dialect) for column in own}
    close = nearest(name, names) or (sorted(names) if len(names) <= 12 else [])
    listed = ", ".join(names[match] for match in close)
    return f"For `{name}`, try: {listed}." if close else f"Find the column for `{name}` with browse."


def _translation(query: CheckedQuery) -> str | None:
    """The query in the source's dialect, if the source accepts that and did not accept the original."""

    def accepted(sql: str) -> bool:
        return query.ask(f"SELECT * FROM (\n{sql}\n) t LIMIT 0") is not None

    original = query.sql.strip().rstrip(";")
    tried = {original}
    if accepted(original):
        return None
    translate = capabilities_of(query.dialect).translate
    for dialect in _DIALECTS:
        with suppress(QueryError, SqlglotError, RecursionError, ValueError):
            parsed = parse_query(original, dialect)
            tree = parsed.transform(translate) if translate else parsed
            written = tree.sql(query.dialect, unsupported_level=ErrorLevel.RAISE)
            if written not in tried and accepted(written):
                return written
            tried.add(written)
    return None
