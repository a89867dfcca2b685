"""What may be shown of a query's result or error in a finding, a refusal or a diff, all of which may be published."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from evo.errors import QueryError
from evo.ontology.names import Column
from evo.privacy.codes import look_like_codes
from evo.privacy.leaks import Privacy
from evo.privacy.personal import configured_as_personal, looks_personal
from evo.sources.protocol import QueryTimeoutError
from evo.sources.source import Source
from evo.sql.parse import parse_query
from evo.sql.reader import usage

WITHHELD_ERROR = "the engine's words are withheld, since they may quote a personal value"
_ABOUT_NAMES = re.compile(r"(?i)no such|not (exist|found)|unknown (column|table)|cannot be resolved")
_EXTREME = re.compile(r"(?i)\b(min|max)\s*\(")
_NUMBER_OR_NULL = re.compile(r"-?[\d.e+-]+|None")


def is_about_names(error: QueryError) -> bool:
    """Whether an engine's error says that a table, a column or a function is unknown."""
    return bool(_ABOUT_NAMES.search(error.cause.strip().split("\n")[0]))


def may_show_error(error: QueryError, query: str, source: Source, privacy: Privacy) -> bool:
    """Whether an engine's error cannot quote a personal value, as that of a failed cast would."""
    if isinstance(error, QueryTimeoutError) or is_about_names(error):
        return True
    try:
        parse_query(query, source.dialect)
    except QueryError:
        return True  # The query never reached the engine.
    return may_show_values(query, (), source, privacy)


def publishable_error(error: QueryError, query: str, source: Source, privacy: Privacy) -> str:
    """The engine's error, or a sentence in its place if it may quote a personal value."""
    return error.cause if may_show_error(error, query, source, privacy) else f"{WITHHELD_ERROR}."


def may_show_values(query: str, values: Sequence[object], source: Source, privacy: Privacy) -> bool:
    """Whether the query that returned these values reads no column whose values stay out of git.

    The values are judged too, since a column may have become personal after it was probed.
    """
    columns = _columns_that_may_be_read(query, source)
    if not privacy.withheld(source.name).isdisjoint(columns):
        return False
    if not values:
        return True
    unconfigured = [column for column in columns if configured_as_personal(source.config, column) is None]
    return all(look_like_codes(column, values) and not looks_personal(column, values) for column in unconfigured)


def may_show_metric(value: Any, query: str, columns: Collection[Column], privacy: Privacy) -> bool:
    """Whether the value of a metric over these columns tells nothing of one person.

    A sum or a count hides its rows. A minimum, a maximum or any text is the value of one row.
    """
    if not any(column in privacy.withheld(column.table.source) for column in columns):
        return True
    return not _EXTREME.search(query) and bool(_NUMBER_OR_NULL.fullmatch(str(value)))


def _columns_that_may_be_read(query: str, source: Source) -> list[Column]:
    """The columns that a query names. If it names none or selects `*`, every column of its tables."""
    catalog = source.catalog
    used = usage(query, catalog)
    if used.columns and not re.search(r"(?i)(select|distinct|[.,])\s*\*", query):
        return list(used.columns)
    return [table.column(name) for table in used.tables or catalog.columns for name in catalog.columns[table]]
