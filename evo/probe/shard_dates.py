"""Whether the numbers in tables' names are dates at all, going by the dates in their rows."""

import datetime

from evo.errors import QueryError
from evo.ontology.nodes import Shards
from evo.ontology.shards import Pattern, starts_of
from evo.probe.moments import moment
from evo.sources.protocol import ColumnInfo, TableInfo
from evo.sources.source import Source
from evo.sql.datatypes import type_kind
from evo.sql.write import quote_table, ref
from evo.text.english import vocabulary
from evo.text.identifiers import words

_NEAR = datetime.timedelta(days=366)
_DATED = vocabulary("date day dt time timestamp ts at on")
# These say when a row was copied, which may be years after its shard's period.
_BOOKKEEPING = vocabulary("load loaded ingested ingestion inserted imported synced extracted updated modified etl")


def rows_contradict_names(source: Source, shards: Shards, oldest: TableInfo) -> bool:
    """Whether the oldest shard has dates, and all of them are over a year from the period in its name.

    A copy of a table as it stood in some year may hold only earlier dates, such as those of birth. So earlier dates
    count only where no shard's period follows another's.
    """
    ranges = _date_ranges(source, oldest)
    start = min(starts_of(shards))
    end = Pattern.parse(shards.pattern).following(start)
    are_scattered = not any(".." in span for span in shards.spans)
    return bool(ranges) and all(
        first > end + _NEAR or (are_scattered and last < start - _NEAR) for first, last in ranges
    )


def _date_ranges(source: Source, info: TableInfo) -> list[tuple[datetime.date, datetime.date]]:
    """The first and the last day of each column of dates. Nothing, if the table cannot be read."""
    names = [ref(column.name, source.dialect) for column in info.columns if _may_date_rows(column, source.dialect)]
    if not names:
        return []
    listed = ", ".join(f"MIN({name}), MAX({name})" for name in names)
    try:
        (row,) = source.query(f"SELECT {listed} FROM {quote_table(info.table, source.dialect)} t").rows
    except QueryError:
        return []
    ends = list(map(moment, row))
    return [(first.date(), last.date()) for first, last in zip(ends[::2], ends[1::2]) if first and last]


def _may_date_rows(column: ColumnInfo, dialect: str) -> bool:
    kind, said = type_kind(column.type, dialect), words(column.name)
    holds_dates = kind in ("date", "timestamp") or (kind in ("text", "unknown") and not _DATED.isdisjoint(said))
    return holds_dates and _BOOKKEEPING.isdisjoint(said)
