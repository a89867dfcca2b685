"""Testing a piece of evidence against today's data."""

import re
from dataclasses import dataclass
from typing import Any, Literal

from evo.errors import QueryError
from evo.ontology.nodes import Evidence, Expect
from evo.sources.cells import plain
from evo.sources.source import Source
from evo.sql.parse import as_subquery

TRIAL_ROWS = 1000
MAX_NEW_CODES = 1000
_MAX_COMPARED_ROWS = 1_000_000
_DIVISION_BY_ZERO = re.compile(r"(?i)divi\w+ by (zero|0)")


@dataclass(frozen=True)
class Verification:
    """What one test of a piece of evidence showed."""

    failed: Literal["", "runs", "unique", "contains", "codes", "min_match", "quote"] = ""  # The expectation not met.
    problem: str = ""
    observed: Any = None
    new_codes: tuple[Any, ...] = ()  # Values that a complete code list lacks. The evidence still holds.
    error: QueryError | None = None  # Why the query did not run. It may quote a stored value.

    @property
    def holds(self) -> bool:
        return not self.failed


def verify(evidence: Evidence, source: Source) -> Verification:
    """Run the evidence's query, and compare the result with what it expects.

    Raises `UnreachableError` if the source cannot be opened: that is neither a pass nor a failure.
    """
    try:
        return _verify(evidence, source)
    except QueryError as error:
        # A sound ratio may have nothing to divide by in a table's first rows.
        if evidence.sampled and evidence.expect == Expect(runs=True) and _DIVISION_BY_ZERO.search(error.cause):
            return Verification()
        return Verification("runs", f"Its query fails: {error.cause}", error=error)


def _verify(evidence: Evidence, source: Source) -> Verification:
    expect = evidence.expect
    if expect.unique and (repeated := _count_repeated_rows(evidence.query, source)):
        return Verification("unique", f"It is not unique: {repeated:,} rows repeat another.")
    rows = source.query(evidence.query, _rows_to_fetch(evidence)).rows

    missing, unexpected = _compare_values((*expect.contains, *expect.codes), rows)
    if missing:
        return Verification("codes" if expect.codes else "contains", f"No row holds {', '.join(map(repr, missing))}.")

    observed = None
    if expect.min_match is not None:
        if expect.min_match and (not rows or rows[0][0] is None):
            return Verification("min_match", "No row has a value to match.")
        observed = round(_share(rows), 4)
        if observed < expect.min_match:
            return Verification("min_match", f"{observed:.0%} match, and {expect.min_match:.0%} should.", observed)

    if expect.quote and not any(_single_spaced(expect.quote) in _single_spaced(str(row[0])) for row in rows):
        return Verification("quote", f"The text no longer says: {expect.quote}")
    return Verification(observed=observed, new_codes=tuple(unexpected[:MAX_NEW_CODES]) if expect.codes else ())


def _rows_to_fetch(evidence: Evidence) -> int:
    """How many rows the test needs. A trial's are all fetched, since an engine may compute only those that are."""
    expect = evidence.expect
    if expect.contains or expect.codes or expect.quote:
        return _MAX_COMPARED_ROWS
    return TRIAL_ROWS if evidence.sampled else 1


def _count_repeated_rows(sql: str, source: Source) -> int:
    query = as_subquery(sql, source.dialect)
    distinct = f"SELECT COUNT(*) FROM (SELECT DISTINCT * FROM ({query}) q) d"
    return int(source.value(f"SELECT (SELECT COUNT(*) FROM ({query}) q) - ({distinct})") or 0)


def _compare_values(expected: tuple[Any, ...], rows: list[tuple[Any, ...]]) -> tuple[list[Any], list[Any]]:
    """The expected values that the first column lacks, and the values in it that were not expected."""
    if not expected:
        return [], []
    stored = {_comparable(row[0]): plain(row[0]) for row in rows if row[0] is not None}
    missing = [value for value in expected if _comparable(value) not in stored]
    unexpected = stored.keys() - {_comparable(value) for value in expected}
    return missing, [stored[key] for key in sorted(unexpected)]


def _comparable(value: Any) -> str:
    """A value as text that is the same for 1, 1.0, true and '1', which drivers and YAML spell in different ways."""
    value = plain(value)
    return str(int(value)) if isinstance(value, int | float) and value == int(value) else str(value)


def _share(rows: list[tuple[Any, ...]]) -> float:
    if not rows:
        return 0.0
    try:
        return float(rows[0][0] or 0)
    except (TypeError, ValueError):
        raise QueryError("For `min_match` it must return one number from 0 to 1.") from None


def _single_spaced(text: str) -> str:
    return " ".join(text.split())
