"""What to try after a query has failed: the nearest names, or the same SQL in the source's dialect."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from sqlglot.errors import ErrorLevel, SqlglotError

from evo.checks.query import CheckedQuery
from evo.errors import QueryError, nearest
from evo.graph.graph import Graph
from evo.graph.layers import spare_tables
from evo.graph.look_alikes import guessed_renames_in
from evo.ontology.names import Column, Table
from evo.sources.patterns import matches
from evo.sources.protocol import QueryTimeoutError, UnreadFileError
from evo.sql.capabilities import capabilities_of
from evo.sql.parse import parse_query
from evo.sql.write import qualified, quote, quote_table
from evo.text.deprecation import is_deprecated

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

    unfit = _not_to_be_read(query.served.graph)
    offered = [table for table in visible if table not in unfit]
    for name in query.live.unknown_tables:
        if blamed(name):
            yield _lost_table(query, name) or _table_hint(query, name, offered, unfit)
    everywhere = [column for table in offered for column in visible[table]]
    for unknown in query.live.unknown_columns:
        if not blamed(unknown.name) or unknown.tables is None:
            continue
        if unknown.owners:
            options = (f"{quote(alias, dialect)}.{quote(unknown.name, dialect)}" for alias in unknown.owners)
            yield f"Write {' or '.join(options)}."
        elif loss := _lost_column(query, unknown.name, unknown.tables):
            yield loss
        else:
            own = [column for table in unknown.tables for column in visible[table]]
            computed = {name: quote(name, dialect) for name in unknown.computed}
            yield _column_hint(query, unknown.name, computed, own, everywhere)


def _not_to_be_read(graph: Graph) -> set[Table]:
    """The tables that no hint may point at, since a query of one would run and give a wrong number."""
    deprecated = (table for table, term in graph.table_terms.items() if is_deprecated(term.definition))
    return {*spare_tables(graph), *deprecated}


def _lost_table(query: CheckedQuery, name: str) -> str:
    """What became of a table that the ontology knows. Empty if it knows none, or if the source still has it."""
    table = query.served.graph.catalog(query.source).table(name)
    return _loss(query, table) if table and not query.served.sources[query.source].catalog.table(name) else ""


def _lost_column(query: CheckedQuery, name: str, tables: Iterable[Table]) -> str:
    """What became of a column that the ontology knows on one of these tables. Empty if it knows none."""
    known = query.served.graph.catalog(query.source)
    for table in tables:
        if table in known.columns and (column := known.column(table, name)):
            return _loss(query, column)
    return ""


def _loss(query: CheckedQuery, lost: Table | Column) -> str:
    """The hint for a name that the ontology has and the source lacks. Empty if it is only hidden."""
    source = query.served.sources[query.source]
    if matches(source.config.hidden, lost) if isinstance(lost, Table) else matches(source.config.hidden, *lost):
        return ""
    new = guessed_renames_in(query.served.graph, source).get(lost)
    guess = f"It may have been renamed to `{new}`." if new else "It was dropped or renamed."
    return f"`{lost}` is no longer in `{source.name}`. {guess} `evo check` says how to mend the ontology."


def _table_hint(query: CheckedQuery, name: str, tables: list[Table], unfit: set[Table]) -> str:
    for other in query.served.sources:
        if other == query.source:
            continue
        table = query.graph.catalog(other).table(name)
        if table in query.graph.table_terms and table not in unfit:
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
