"""What one row of a table stands for. A key is written only if it is declared or plausibly meant."""

import math
from collections.abc import Collection, Iterator
from itertools import combinations, islice

from evo.errors import QueryError
from evo.sources.profile import ColumnProfile, TableProfile
from evo.sources.source import Source
from evo.sql.write import quote_table, ref
from evo.text.english import vocabulary
from evo.text.identifiers import KEY_WORDS, may_name_a_key, names_a_key, stem, subject, words

MAX_CANDIDATES = 8
MAX_KEY_LENGTH = 64
FEW_ROWS = 20  # With fewer, a column is easily unique by chance.
_STEPS = vocabulary("date day dt week month quarter year period line seq sequence position version")
_ROW_WORDS = vocabulary(
    """row rownum rownumber rowid rn record rec recno recid seq seqno sequence serial index idx counter auto surrogate
    unnamed objectid oid fid gid ogc"""
)


def find_key(source: Source, profile: TableProfile, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """The columns of the table's key, or () if it has none.

    `known` is the key of an earlier probe. If that is no longer unique, no weaker one takes its place.
    """
    meant = [key for key in (profile.info.primary_key, known) if key and set(key) <= profile.columns.keys()]
    for key in meant or islice(_candidates(profile), MAX_CANDIDATES):
        try:
            if is_unique(source, profile, key):
                return key
        except QueryError as error:
            profile.failures.setdefault(key[0], error.cause)
            return key if key == known else ()
    return ()


def is_unique_by_chance(profile: TableProfile, joined: Collection[str]) -> bool:
    """Whether the key is only a pointer to another table that has not had the rows to repeat yet."""
    pointer = len(profile.key) == 1 and profile.key[0] in joined and not names_own_rows(profile.columns[profile.key[0]])
    return pointer and profile.rows < FEW_ROWS and profile.key != profile.info.primary_key


def names_own_rows(column: ColumnProfile) -> bool:
    """Whether a column is named as its own table's id, as `id` and `order_id` are in `orders`."""
    about, table = stem(column.name), subject(column.column.table.name)
    if not about:
        return words(column.name) in (("id",), ("pk",), ("uuid",), ("uid",)) or (
            column.kind == "text" and len(words(column.name)) == 1
        )
    return about == table[-len(about) :] or "".join(about) == "".join(table)


def is_row_number(column: ColumnProfile) -> bool:
    """Whether the name of a column of numbers says no more than `row_id` or `index` do."""
    said = {word for word in words(column.name) if word not in KEY_WORDS and not word.isdigit()}
    return column.numeric and bool(said) and said <= _ROW_WORDS


def is_unique(source: Source, profile: TableProfile, columns: tuple[str, ...]) -> bool:
    """Whether no two rows have the same values in these columns, in the whole table even if it was sampled."""
    first = profile.columns[columns[0]]
    if len(columns) == 1 and first.measured and not (profile.sampled and first.distinct == profile.rows):
        return first.distinct == profile.rows
    listed = ", ".join(ref(name, source.dialect) for name in columns)
    rows = quote_table(profile.table, source.dialect)
    return not source.query(f"SELECT 1 FROM {rows} t GROUP BY {listed} HAVING COUNT(*) > 1 LIMIT 1").rows


def _candidates(profile: TableProfile) -> Iterator[tuple[str, ...]]:
    """The likely keys, best first: single columns if any is unique, and otherwise groups of two or three."""
    columns = list(profile.columns.values())
    filled = [column for column in columns if column.filled == profile.rows > 0 and column.kind != "other"]
    identifiers = {column.name for column in filled if _is_identifier(column, profile, column is columns[0])}
    unique = [column for column in filled if column.name in identifiers and column.distinct == profile.rows]
    # Among many columns some are unique by chance, so past its own id only the first, where keys are put, are tried.
    single = [column for column in unique if names_own_rows(column)]
    if not single and profile.rows > 2:
        single = [column for column in unique if column is columns[0]]
    if single:
        for column in sorted(single, key=lambda column: words(column.name)[-1:] != ("id",)):
            yield (column.name,)
        return
    leading = {column.name for column in columns[:4]}
    repeating = [column for column in filled if column.name in leading and 1 < column.distinct < profile.rows]
    parts = [column for column in repeating if column.name in identifiers or _is_step(column)]
    for size in (2, 3):
        for group in combinations(parts, size):
            names = tuple(column.name for column in group)
            possible = math.prod(column.distinct for column in group)
            if possible >= profile.rows and identifiers.intersection(names) and _is_meant(group, profile):
                yield names


def _is_meant(group: tuple[ColumnProfile, ...], profile: TableProfile) -> bool:
    """Whether a group of columns that proved unique would be so by design.

    It would if it has a line number or a period, if the table holds little else, or if chance would repeat a row.
    """
    possible = math.prod(column.distinct for column in group)
    return any(map(_is_step, group)) or len(profile.columns) <= len(group) + 1 or profile.rows**2 >= 10 * possible


def _is_identifier(column: ColumnProfile, profile: TableProfile, first: bool) -> bool:
    if column.kind not in ("integer", "text", "number") or column.longest > MAX_KEY_LENGTH:
        return False
    counts_rows = column.kind == "integer" and column.low in (0, 1) and column.high == column.low + profile.rows - 1
    if profile.percent:
        counts_rows = column.kind == "integer" and column.head[:3] in ([0, 1, 2], [1, 2, 3])
    declared = any(column.name in key.columns for key in profile.info.foreign_keys)
    named = names_a_key(column.name) or (may_name_a_key(column.name) and column.kind != "number")
    return named or declared or (first and counts_rows and profile.rows >= FEW_ROWS)


def _is_step(column: ColumnProfile) -> bool:
    """Whether a column holds a period or a position, such as a day or a line number."""
    has_time_of_day = any(getattr(value, "hour", 0) or getattr(value, "minute", 0) for value in column.head)
    return bool(set(words(column.name)) & _STEPS) and column.longest <= 10 and not has_time_of_day
