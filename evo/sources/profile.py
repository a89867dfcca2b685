"""What a table holds, from a look at its first rows and a few aggregate queries."""

import datetime
import math
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from functools import cached_property
from typing import Any, Literal

from evo.errors import QueryError
from evo.ontology.names import Column, Table
from evo.sources.protocol import CapError, ColumnInfo, TableInfo
from evo.sources.sampling import Sample, choose_sample, rows_of
from evo.sources.source import Source
from evo.sql.capabilities import capabilities_of
from evo.sql.datatypes import TypeKind, type_kind
from evo.sql.write import as_text, quote_table, ref

Kind = Literal["integer", "number", "text", "time", "boolean", "other"]
PEEK_ROWS = 200
MAX_CODES = 30
MAX_CODE_LENGTH = 60
MAX_TEXT = 200  # Characters of a cell that are looked at.
BATCH = 50  # Columns in one query: engines cap the size of a SELECT list and of a UNION.
STAND_INS = ("", "-", "--", "?", "n/a", "na", "#n/a", "null", "(null)", "\\n", "none", "nan", "unknown", "undefined")

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+|\d{1,3}(,\d{3})+(\.\d+)?)")
# A value of an unknown type, such as a UUID, is profiled by its text.
_DECLARED: dict[TypeKind, Kind] = {
    "text": "text",
    "unknown": "text",
    "integer": "integer",
    "number": "number",
    "boolean": "boolean",
    "date": "time",
    "timestamp": "time",
    "opaque": "other",
}
_HELD: tuple[tuple[Kind, Any], ...] = (
    ("boolean", bool),
    ("integer", int),
    ("number", int | float | Decimal),
    ("time", datetime.date),
    ("text", str | int | float),
)


@dataclass
class ColumnProfile:
    column: Column
    info: ColumnInfo
    kind: Kind
    head: list[Any] = field(default_factory=list)  # Its values in the first rows, without NULL.
    measured: bool = False
    filled: int = 0  # Rows in which it is not NULL.
    distinct: int = 0
    low: Any = None
    high: Any = None
    longest: int = 0
    padded: int = 0  # Rows in which it starts or ends with a space.
    common: dict[Any, int] = field(default_factory=dict)  # The most frequent values, or all if there are few.
    lowest: list[Any] | None = None  # Its lowest values, once a search for joins has read them.
    personal: bool = False
    share: float = 1  # Of the rows between `low` and `high`, how many were counted.

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def seen(self) -> list[Any]:
        """The distinct values that the profile holds: those of the first rows, and the common ones."""
        return list(dict.fromkeys([*self.head, *self.common]))

    @property
    def texts(self) -> list[str]:
        """The values seen, as trimmed text, without those that stand for a missing value."""
        trimmed = (str(value).strip() for value in self.seen)
        return [text for text in trimmed if text.lower() not in STAND_INS]

    @cached_property
    def numeric(self) -> bool:
        """Whether it holds numbers, if only as text."""
        if self.kind != "text":
            return self.kind in ("integer", "number")
        return bool(self.texts) and all(_NUMBER.fullmatch(text) for text in self.texts)

    @property
    def has_leading_zeros(self) -> bool:
        """Whether it holds text such as '01', which is a code and not an amount."""
        return self.kind == "text" and self.numeric and any(re.fullmatch(r"0\d+", text) for text in self.texts)


@dataclass
class TableProfile:
    info: TableInfo
    columns: dict[str, ColumnProfile]
    rows: int = 0  # Of the sample, if there is one.
    sampled: bool = False
    percent: float = 0  # Of a sample from all over the table. With 0, a sample is the first rows.
    key: tuple[str, ...] = ()
    failures: dict[str, str] = field(default_factory=dict)  # By column.
    over_cap: str = ""  # Why the cap on bytes refused its columns, if it did.

    @property
    def table(self) -> Table:
        return self.info.table

    def unique(self, name: str) -> bool:
        return 0 < self.columns[name].distinct == self.columns[name].filled


def profiled_rows(source: Source, profile: TableProfile, columns: Sequence[str]) -> str:
    """What follows FROM to read the rows that a table is profiled from."""
    return rows_of(source, profile.table, profile.sampled, columns, profile.percent)


def empty_profile(info: TableInfo, dialect: str) -> TableProfile:
    """What is known of a table without reading it."""
    columns = {}
    for column in info.columns:
        kind = _DECLARED[type_kind(column.type, dialect)]
        columns[column.name] = ColumnProfile(info.table.column(column.name), column, kind)
    return TableProfile(info, columns, key=info.primary_key)


def peek(source: Source, info: TableInfo, percent: float = 0) -> TableProfile:
    """A profile with only each column's kind and first values: those of the table, or of a sample of `percent`."""
    dialect, limit = source.dialect, min(PEEK_ROWS, source.config.sample_rows)
    profile = empty_profile(info, dialect)
    enforces_types = capabilities_of(dialect).enforces_types

    def cell(column: ColumnProfile) -> str:
        name = ref(column.name, dialect)
        if not enforces_types and column.kind == "text":  # It may hold any type, which a cast would hide.
            return f"CASE WHEN LENGTH({name}) > {MAX_TEXT} THEN SUBSTR({name}, 1, {MAX_TEXT}) ELSE {name} END"
        return f"SUBSTR({as_text(name, dialect)}, 1, {MAX_TEXT})" if column.kind == "text" else name

    def read(batch: list[ColumnProfile]) -> None:
        rows = rows_of(source, info.table, percent > 0, [column.name for column in batch], percent)
        sql = f"SELECT {', '.join(map(cell, batch))} FROM {rows} t LIMIT {limit}"
        for column, values in zip(batch, zip(*source.query(sql, is_own=True).rows)):
            column.head = [value for value in values if value is not None]
            if column.head and not enforces_types:
                column.kind = _held_kind(column)

    _in_batches(profile, [column for column in profile.columns.values() if column.kind != "other"], read)
    return profile


def profile_table(source: Source, info: TableInfo) -> TableProfile:
    """Measures every column of a table, and lists the common values of those that may be codes.

    Raises `QueryError` if the table cannot be read at all. A column that fails is listed in `failures`.
    """
    limit = source.config.sample_rows
    listed_rows = info.rows if info.rows and info.rows > limit else None  # A small count may be out of date.
    first_rows = f"SELECT 1 AS x FROM {quote_table(info.table, source.dialect)} LIMIT {limit + 1}"
    rows = listed_rows or source.query(f"SELECT COUNT(*) FROM ({first_rows}) t", is_own=True).rows[0][0]
    sample = choose_sample(source, info.table, listed_rows) if rows > limit else Sample(rows)
    # A warehouse may bill the first rows as it does the whole table.
    profile = peek(source, info, sample.percent if listed_rows else 0)
    profile.rows, profile.percent, profile.sampled = sample.rows, sample.percent, rows > limit
    if profile.sampled:
        for column in profile.columns.values():
            column.share = profile.percent / 100 or 1
    if rows:
        _in_batches(profile, list(profile.columns.values()), lambda batch: _aggregate(source, profile, batch))
        listed = [column for column in profile.columns.values() if _worth_listing(column)]
        _in_batches(profile, listed, lambda batch: _count_values(source, profile, batch))
    return profile


def query_count(info: TableInfo) -> int:
    """The most queries that `profile_table` takes when none fails, and the table needs no sample."""
    return 1 + 3 * math.ceil(len(info.columns) / BATCH)


def _held_kind(column: ColumnProfile) -> Kind:
    """The kind of a column's first values, for an engine that lets any column hold any value."""
    values = [value for value in column.head if value != ""] or column.head
    found = set(map(type, values))
    held: Kind = next((kind for kind, types in _HELD if all(issubclass(each, types) for each in found)), "other")
    # A decimal column may happen to start with whole numbers. NUM is no declaration: CREATE TABLE AS writes it.
    if held == "integer" and column.kind == "number" and column.info.type != "NUM":
        return "number"
    return held


def _in_batches(
    profile: TableProfile, columns: list[ColumnProfile], run: Callable[[list[ColumnProfile]], None]
) -> None:
    """Calls `run` on the columns in batches. One that fails is tried a column at a time, to save the others."""
    columns = [column for column in columns if column.name not in profile.failures]
    for start in range(0, len(columns), BATCH):
        try:
            run(columns[start : start + BATCH])
        except CapError as error:  # A column at a time, one table could use up what is left for all.
            profile.over_cap = error.cause
            profile.failures |= {column.name: error.cause for column in columns[start:]}
            return
        except QueryError:
            for column in columns[start : start + BATCH]:
                try:
                    run([column])
                except QueryError as error:
                    profile.failures[column.name] = error.cause


def _measures(column: ColumnProfile, dialect: str) -> Iterator[tuple[str, str]]:
    """The aggregates to run on a column, each with the field of its profile that it fills."""
    name = ref(column.name, dialect)
    yield "filled", f"COUNT({name})"
    if column.kind == "text":
        name = as_text(name, dialect)
        yield "longest", f"MAX(LENGTH({name}))"
        yield "padded", f"COUNT(CASE WHEN LENGTH(TRIM({name})) BETWEEN 1 AND LENGTH({name}) - 1 THEN 1 END)"
    if column.kind != "other":
        yield "distinct", f"COUNT(DISTINCT {name})"
    if column.kind == "text":
        yield "low", f"SUBSTR(MIN({name}), 1, {MAX_TEXT})"
    if column.kind in ("integer", "number", "time"):
        yield "low", f"MIN({name})"
        yield "high", f"MAX({name})"


def _aggregate(source: Source, profile: TableProfile, batch: list[ColumnProfile]) -> None:
    wanted = [(column, name, sql) for column in batch for name, sql in _measures(column, source.dialect)]
    rows = profiled_rows(source, profile, [column.name for column in batch])
    measures = ", ".join(sql for _, _, sql in wanted)
    ((counted, *values),) = source.query(f"SELECT COUNT(*), {measures} FROM {rows} t", is_own=True).rows
    for (column, name, _), value in zip(wanted, values):
        column.measured = True
        if value is not None:
            setattr(column, name, value)
    if profile.percent and counted and counted != profile.rows:  # The engine draws another sample each time.
        for column in batch:
            filled = round(column.filled * profile.rows / counted)
            column.distinct = filled if column.distinct == column.filled else min(column.distinct, filled)
            column.filled = filled


def _worth_listing(column: ColumnProfile) -> bool:
    few = column.kind == "integer" and column.distinct <= MAX_CODES
    return column.filled > 0 and (few or column.kind == "text")


def _count_values(source: Source, profile: TableProfile, batch: list[ColumnProfile]) -> None:
    """Fills in the most frequent values of each column, with one query for them all."""
    parts = []
    for number, column in enumerate(batch):
        if len(column.head) == column.filled and not profile.percent:  # The first rows held them all.
            held = Counter(column.head if column.kind == "integer" else map(str, column.head))
            column.common = dict(sorted(held.items(), key=lambda item: (-item[1], str(item[0])))[:MAX_CODES])
            continue
        name = ref(column.name, source.dialect)
        value = f"SUBSTR({as_text(name, source.dialect)}, 1, {MAX_TEXT})"
        rows = profiled_rows(source, profile, [column.name])
        counts = f"SELECT {value} AS v, COUNT(*) AS n FROM {rows} t WHERE {name} IS NOT NULL GROUP BY 1"
        parts.append(f"SELECT {number} AS c, v, n FROM ({counts} ORDER BY 2 DESC, 1 LIMIT {MAX_CODES}) p{number}")
    if not parts:
        return
    counted = source.query(" UNION ALL ".join(parts), is_own=True).rows
    for number, value, count in sorted(counted, key=lambda row: (-row[2], row[1])):
        whole = batch[number].kind == "integer" and re.fullmatch(r"-?\d+", value)
        batch[number].common[int(value) if whole else value] = count
