"""What one row of a table stands for. A key is claimed only if it is declared or plausibly meant."""

from collections.abc import Iterator
from itertools import combinations, islice

from evo.build.profile import ColumnProfile, TableProfile, ref
from evo.build.words import KEY_WORDS, names_a_key, words
from evo.errors import QueryError
from evo.sources.source import Source
from evo.sources.sql import quote_table

MAX_TRIALS = 8
_PERIODS = frozenset(["date", "day", "dt", "week", "month", "quarter", "year", "period"])
_POSITIONS = frozenset(["line", "seq", "sequence", "position", "version"])


def find_key(source: Source, profile: TableProfile, known: tuple[str, ...] = ()) -> tuple[str, ...]:
    """`known` is the key of an earlier probe. If that is no longer unique, no weaker one takes its place."""
    declared = profile.info.primary_key
    meant = [key for key in (declared, known) if key and set(key) <= profile.columns.keys()]
    for key in meant or islice(_candidates(profile), MAX_TRIALS):
        if is_unique(source, profile, key):
            return key
    return ()


def is_unique(source: Source, profile: TableProfile, columns: tuple[str, ...]) -> bool:
    """Of the whole table, never of a sample."""
    first = profile.columns[columns[0]]
    if len(columns) == 1 and first.measured and not (profile.sampled and first.distinct == profile.rows):
        return first.distinct == profile.rows
    listed = ", ".join(ref(name, source.dialect) for name in columns)
    rows = quote_table(profile.table, source.dialect)
    try:
        return not source.query(f"SELECT 1 FROM {rows} t GROUP BY {listed} HAVING COUNT(*) > 1 LIMIT 1").rows
    except QueryError:
        return False


def _candidates(profile: TableProfile) -> Iterator[tuple[str, ...]]:
    whole = [c for c in profile.columns.values() if c.filled == profile.rows > 1 and c.kind != "other"]
    named = [c for c in whole if _is_identifier(c, profile)]
    unique = [c for c in named if c.distinct == profile.rows]
    own = [c for c in unique if _names_own_rows(c, profile)]
    leading = [c for c in unique if c.info == profile.info.columns[0]]
    yield from ((column.name,) for column in own or leading)
    if own or leading or profile.rows < 4:
        return
    # Among many columns some pair is unique by chance, so only the leading ones, where keys are put, are tried.
    front = profile.info.columns[:4]
    parts = [c for c in whole if c.info in front and 1 < c.distinct < profile.rows and (c in named or _is_step(c))]
    for size in (2, 3):
        for group in combinations(parts, size):
            room = 1
            for column in group:
                room *= column.distinct
            if room >= profile.rows and any(column in named for column in group):
                yield tuple(column.name for column in group)


def _is_identifier(column: ColumnProfile, profile: TableProfile) -> bool:
    if column.kind not in ("integer", "text", "number") or column.longest > 64:
        return False
    first = column.info == profile.info.columns[0]
    counts_rows = column.kind == "integer" and column.low in (0, 1) and column.high == column.low + profile.rows - 1
    run_together = column.name.lower().endswith(("id", "key", "code", "no")) and column.kind != "number"
    declared = any(column.name in key.columns for key in profile.info.foreign_keys)
    return (
        names_a_key(column.name)
        or declared
        or (first and counts_rows)
        or (run_together and column.info in profile.info.columns[:3])
    )


def _names_own_rows(column: ColumnProfile, profile: TableProfile) -> bool:
    rest = [word for word in words(column.name) if word not in KEY_WORDS]
    table = list(words(profile.table.name))
    return rest == table[-len(rest) :] if rest else words(column.name) in (("id",), ("pk",), ("uuid",))


def _is_step(column: ColumnProfile) -> bool:
    return bool(set(words(column.name)) & (_PERIODS | _POSITIONS)) and column.longest <= 10
