"""`total_rows`: rows of a file are added up or counted, and some may be totals, or some were left out in doubt."""

from collections.abc import Iterator

from evo.checks.query import CheckedQuery, SqlWarning
from evo.checks.sums import totalled_tables
from evo.errors import UnreachableError
from evo.sources.notices import Notice


def total_rows(query: CheckedQuery) -> Iterator[SqlWarning]:
    source = query.served.sources[query.source]
    try:
        doubts = [notice for notice in source.notices() if notice.kind == "rows"]
    except UnreachableError:
        return
    if not doubts:
        return
    for table in (table for select in query.live.selects for table in totalled_tables(select)):
        for notice in doubts:
            if notice.is_about(table.name) and not _is_heeded(notice, query.sql):
                yield SqlWarning(notice.message(quoted=not source.config.hidden), table.id)


def _is_heeded(notice: Notice, sql: str) -> bool:
    """Whether the query names each of the rows, to take it alone or to leave it out."""
    return bool(notice.quotes) and all("'" + label.replace("'", "''") + "'" in sql for label in notice.quotes)
